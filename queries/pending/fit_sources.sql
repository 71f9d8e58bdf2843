-- The fit inputs of each of the `$objects`.
WITH chosen AS (SELECT unnest($objects::VARCHAR[]) AS object),
points AS (
    SELECT
        object,
        list({
            'band': band, 'wavelength_um': wavelength_um, 'flux_jy': flux_jy,
            'error_jy': error_jy, 'limit_sigma': limit_sigma
        }) AS photometry
    FROM stored.photometry SEMI JOIN chosen USING (object)
    GROUP BY object
),
spectra_of AS (
    SELECT object, list([wavelength_um, flux_jy, error_jy] ORDER BY digest) AS segments
    FROM internal.spectra SEMI JOIN chosen USING (object)
    -- A rest-frame spectrum has no observed values until its object has a redshift.
    WHERE $with_spectra AND wavelength_um[1] IS NOT NULL AND flux_jy[1] IS NOT NULL
    GROUP BY object
)
SELECT
    object, redshift, redshift_error, redshift_min, redshift_max, distance_mpc, ebv,
    coalesce(photometry, []) AS photometry,
    coalesce(segments, []) AS segments
FROM internal.objects
SEMI JOIN chosen USING (object)
LEFT JOIN points USING (object)
LEFT JOIN spectra_of USING (object)
ORDER BY object
