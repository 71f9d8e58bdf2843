-- The MAP values and samples of each up-to-date fit whose derived quantities are missing.
WITH posteriors AS (
    SELECT
        key, object, model,
        list(parameter ORDER BY parameter) AS parameters,
        list(map ORDER BY parameter) AS map,
        list(samples ORDER BY parameter) AS samples
    FROM (SELECT key, object, model FROM internal.pending WHERE processor = 'derived')
    JOIN (FROM posterior_summaries WHERE NOT outdated) USING (object, model)
    JOIN (FROM posterior_arrays WHERE NOT outdated) USING (object, model, parameter)
    GROUP BY key, object, model
)
SELECT
    key, model, parameters, map, samples,
    redshift, redshift_error, redshift_min, redshift_max, distance_mpc, ebv
FROM posteriors
JOIN internal.objects USING (object)
ORDER BY model, object
