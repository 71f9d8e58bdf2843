-- Posterior medians of a model's parameters.
-- With component=starburst and component=torus, these are Tables 2 and 3 of Han & Han (2012).
-- $model = NULL: The model, or else the one with the most parameters
-- $component = NULL: Keep only this component's parameters
WITH selected_model AS (
    SELECT coalesce($model, first(model ORDER BY n_parameters DESC, model)) AS model FROM evidences
),
summaries AS (
    SELECT object, parameter, median, p16, p84
    FROM posterior_summaries SEMI JOIN selected_model USING (model)
    WHERE $component IS NULL OR starts_with(parameter, $component || '.')
),
cells AS (
    SELECT
        object,
        parameter || unnest(['', '_p16', '_p84']) AS name,
        unnest([median, p16, p84]) AS value
    FROM summaries
    UNION ALL
    SELECT error('no fit of ' || model || coalesce(' has a component ' || $component, ' exists')), '', 0
    FROM selected_model
    WHERE NOT EXISTS (FROM summaries) AND EXISTS (FROM evidences)
)
PIVOT cells ON name USING first(value) GROUP BY object ORDER BY object
