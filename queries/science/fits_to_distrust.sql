-- Fits that did not converge, describe the data poorly, or rest on the prior.
-- The worst come first.
-- $best_only = true: Look only at each object's best model, if it has one
-- @problems: What is wrong with the fit
-- @worst_point: The band or wavelength that the model misses by the most
-- @worst_residual: Its residual, in units of the total error
WITH edge_parameters AS (
    SELECT object, model, string_agg(parameter, ', ' ORDER BY parameter) AS parameters
    FROM posterior_summaries
    WHERE at_prior_edge
    GROUP BY ALL
),
largest_residuals AS (
    SELECT
        object, model,
        arg_max(coalesce(band, printf('%.4g um', wavelength_um)), abs(residual)) AS worst_point,
        arg_max(residual, abs(residual)) AS worst_residual
    FROM residuals
    WHERE used
    GROUP BY ALL
)
SELECT
    object, model,
    concat_ws(
        '; ',
        if(rank IS NULL, 'no best model: another fit is pending, skipped or failed', NULL),
        if(fit.converged, NULL, 'not converged'),
        if(fit.poor_fit, 'poor fit', NULL),
        'excluded as an outlier: ' || outlier,
        if(fit.n_detections = 0, 'no detection, so luminosities come from the prior', NULL),
        if(fit.truncated, 'a library ends too soon', NULL),
        'at the edge of the prior: ' || parameters
    ) AS problems,
    chi2, degrees_of_freedom, n_data, p_value, worst_point, worst_residual
FROM evidences AS fit
LEFT JOIN model_comparison USING (object, model)
LEFT JOIN edge_parameters USING (object, model)
LEFT JOIN largest_residuals USING (object, model)
WHERE problems <> '' AND (rank = 1 OR rank IS NULL OR NOT $best_only)
ORDER BY fit.converged, fit.poor_fit DESC, p_value, object, model
