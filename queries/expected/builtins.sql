-- Built-in libraries are optional while there is nothing to fit.
WITH needed AS (
    SELECT
        EXISTS (FROM stored.photometry)
        OR (
            EXISTS (FROM stored.spectra)
            AND EXISTS (
                FROM internal.scopes
                WHERE processor = 'fits'
                    AND list_contains(json_extract_string(settings, '$..spectra'), 'always')
            )
        ) AS by_fits
)
SELECT scope AS library, settings_id, '' AS depends, NOT needed.by_fits AS optional
FROM internal.scopes, needed
WHERE processor = 'builtins'
