-- The weights are relative to the best model that has the component, so they cannot underflow.
WITH weighted AS (
    SELECT
        object, component, template, model, templates.probability,
        exp(ln_z - max(ln_z) OVER (PARTITION BY object, component)) AS weight,
        models.probability AS model_probability
    FROM template_probabilities AS templates
    JOIN model_comparison AS models USING (object, model)
)
SELECT
    object, component, template,
    sum(weight * probability) / sum(weight) AS probability,
    least(sum(model_probability), 1) AS component_probability
FROM weighted
GROUP BY object, component, template
