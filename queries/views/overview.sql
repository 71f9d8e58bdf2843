WITH best AS (
    SELECT object, model, ln_bayes_factor, ln_bayes_factor_error, strength, winner
    FROM model_comparison
    WHERE rank = 1
),
-- Averaged, because a narrow win by a model with no AGN does not make the AGN fraction 0 +- 0.
properties AS (
    SELECT COLUMNS('^(.*?)(?:_median)?$') AS '\1'
    FROM (
        PIVOT (SELECT object, parameter, median, p16, p84 FROM averaged_summaries)
        ON parameter IN (
            'log_lir', 'agn_fraction', 'redshift' AS fitted_redshift,
            'log_sfr_ir', 'log_dust_mass', 'peak_wavelength_um', 'log_stellar_mass', 'log_sfr',
            'log_agn_bolometric', 'attenuation_v', 'mass_weighted_age_gyr'
        )
        USING any_value(median) AS median, any_value(p16) AS p16, any_value(p84) AS p84
        GROUP BY object
    )
)
SELECT
    own.*,
    verdict.agn_probability, verdict.agn_verdict, verdict.agn_fraction_limit,
    best.model AS best_model, best.ln_bayes_factor, best.ln_bayes_factor_error, best.strength,
    best.winner, fit.ln_z, fit.ln_z_error, fit.chi2, fit.n_data, fit.n_detections, fit.converged,
    fit.poor_fit, fit.outlier, fit.at_prior_edge, fit.truncated,
    properties.* EXCLUDE (object),
    f.pah62_ew_um, f.pah62_ew_um_error, f.pah112_ew_um, f.pah112_ew_um_error,
    f.silicate_strength, f.silicate_strength_error, f.spoon_class,
    n.degree, n.n_compared, n.few_compared, n.betweenness, n.archetype, n.mean_neighbor_degree,
    n.clustering, n.community, n.x, n.y
FROM (
    -- Every column gains the prefix, and all but those with a result's name lose it again.
    SELECT COLUMNS(
        '(?is)^(?:(user_(?:best_model|ln_bayes_factor(?:_error)?|strength|winner|ln_z(?:_error)?'
        '|agn_probability|agn_verdict|agn_fraction_limit|outlier'
        '|chi2|n_data|n_detections|converged|poor_fit|at_prior_edge|truncated'
        '|(?:log_lir|agn_fraction|fitted_redshift|log_sfr_ir|log_dust_mass|peak_wavelength_um'
        '|log_stellar_mass|log_sfr|log_agn_bolometric|attenuation_v|mass_weighted_age_gyr'
        ')(?:_p16|_p84)?'
        '|(?:pah62_ew_um|pah112_ew_um|silicate_strength)(?:_error)?|spoon_class|degree|n_compared'
        '|few_compared|betweenness|archetype|mean_neighbor_degree|clustering|community|x|y))'
        '|user_(.*))$'
    ) AS '\1\2'
    FROM (SELECT COLUMNS('(?s).*') AS 'user_\0' FROM objects)
) AS own
LEFT JOIN agn_verdicts AS verdict ON verdict.object = own.object
LEFT JOIN best ON best.object = own.object
LEFT JOIN evidences AS fit ON fit.object = own.object AND fit.model = best.model
LEFT JOIN properties ON properties.object = own.object
LEFT JOIN features AS f ON f.object = own.object
LEFT JOIN nodes AS n ON n.object = own.object
ORDER BY own.object
