-- Each object's AGN verdict and best model, with its infrared luminosity and AGN fraction.
-- Those two are averaged over the models by their evidence.
-- @redshift: Redshift; the posterior median where it is free
SELECT
    object, coalesce(fitted_redshift, redshift) AS redshift,
    fitted_redshift_p16 AS redshift_p16, fitted_redshift_p84 AS redshift_p84,
    agn_verdict, agn_probability,
    agn_fraction, agn_fraction_p16, agn_fraction_p84, agn_fraction_limit,
    log_lir, log_lir_p16, log_lir_p84,
    best_model, ln_bayes_factor, ln_bayes_factor_error, strength,
    n_detections, converged, poor_fit, outlier
FROM overview
WHERE best_model IS NOT NULL
ORDER BY object
