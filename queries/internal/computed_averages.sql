-- Model averages of the objects that have none stored. Samples are stored shuffled, so each model
-- contributes a prefix of them in proportion to its evidence.
WITH weighted AS (
    SELECT
        object, parameter, model, rank, probability, samples,
        exp(ln_z - max(ln_z) OVER (PARTITION BY object, parameter)) AS odds
    FROM posterior_arrays
    JOIN (FROM model_comparison ANTI JOIN internal.stored_average_keys USING (object))
        USING (object, model)
),
pooled AS (
    SELECT
        object, parameter,
        arg_min(model, rank) AS model,
        least(sum(probability), 1) AS probability,
        count(*) FILTER (odds * len(samples) >= 0.5) = 1 AS alone,
        list_aggregate(
            flatten(list(samples[1:round(odds * len(samples))::BIGINT])),
            'quantile_cont', [0.5, 0.16, 0.25, 0.75, 0.84]
        )::DOUBLE[] AS quantiles
    FROM weighted
    GROUP BY object, parameter
    -- If no model has an AGN, a fraction of zero is not a measurement.
    HAVING parameter <> 'agn_fraction' OR bool_or(samples[1] > 0)
)
-- Where one model has all the weight, its own summary rests on more samples than are stored.
SELECT
    object, parameter,
    if(alone, best.median, quantiles[1]) AS median,
    if(alone, best.p16, quantiles[2]) AS p16,
    if(alone, best.p25, quantiles[3]) AS p25,
    if(alone, best.p75, quantiles[4]) AS p75,
    if(alone, best.p84, quantiles[5]) AS p84,
    best.map,
    probability
FROM pooled
JOIN posterior_summaries AS best USING (object, model, parameter)
