WITH models AS (
    SELECT
        scope AS model, settings_id,
        json_extract_string(settings, '$.fit.spectra') AS use_spectra,
        json_extract_string(settings, '$.libraries[*]') AS libraries
    FROM internal.scopes
    WHERE processor = 'fits'
),
emulator_keys AS (
    SELECT model, string_agg(work.key, ',' ORDER BY work.library) AS emulators
    FROM (SELECT model, unnest(libraries) AS library FROM models) AS used
    LEFT JOIN (
        SELECT library, key FROM internal.work WHERE processor = 'emulators'
        UNION ALL
        SELECT library, key FROM internal.library_sources WHERE NOT is_emulated
    ) AS work USING (library)
    GROUP BY model
),
points AS (
    SELECT
        object,
        md5(list_sort(list(
            json_array(band, f.digest, p.wavelength_um, flux_jy, error_jy, limit_sigma)::VARCHAR
        ))::VARCHAR) AS photometry
    FROM stored.photometry AS p
    LEFT JOIN stored.filters AS f USING (band)
    GROUP BY object
),
sources AS (
    SELECT object, photometry, digest AS spectra
    FROM points FULL JOIN internal.spectrum_sets USING (object)
)
SELECT
    s.object, model, settings_id,
    json_array(
        o.redshift, o.redshift_error, o.redshift_min, o.redshift_max, o.distance_mpc, o.ebv,
        s.photometry, if(use_spectra = 'never', NULL, s.spectra), emulators
    )::VARCHAR AS depends,
    CASE WHEN o.object IS NULL THEN 'not in objects, so it has no redshift' END AS skip_reason
FROM sources AS s
LEFT JOIN internal.objects AS o USING (object)
JOIN models ON s.photometry IS NOT NULL OR use_spectra = 'always'
JOIN emulator_keys USING (model)
