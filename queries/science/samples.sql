-- Equally weighted posterior samples, with a column for each parameter.
-- $object = NULL: One object, or else all of them
-- $model = NULL: One model, or else each object's best
-- @sample: Number of the sample within its fit
WITH fits AS (
    SELECT object, model
    FROM evidences
    LEFT JOIN model_comparison USING (object, model)
    WHERE coalesce(object = $object, true) AND coalesce(model = $model, rank = 1)
    UNION ALL
    SELECT error('there is no fit of the model ' || $model), ''
    WHERE $model NOT IN (SELECT model FROM evidences) AND $model IS NOT NULL
),
long_samples AS (
    SELECT
        object, model, parameter,
        generate_subscripts(samples, 1) AS sample, unnest(samples) AS value
    FROM posterior_arrays SEMI JOIN fits USING (object, model)
)
PIVOT long_samples
ON parameter
USING first(value)
GROUP BY object, model, sample
ORDER BY object, model, sample
