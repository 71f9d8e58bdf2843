-- The SEDs that an emulator trains on.
SELECT point, flux, property_values
FROM stored.library_seds
WHERE key = $key AND sed IN (SELECT unnest($seds))
ORDER BY sed
