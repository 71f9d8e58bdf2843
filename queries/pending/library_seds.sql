SELECT point, flux, property_values FROM stored.library_seds WHERE key = $key ORDER BY sed
