WITH fits AS (
    SELECT
        object, rank, ln_z, has_agn, agn_fraction_limit, converged,
        if(poor_fit, greatest(chi2 / degrees_of_freedom, 1), 1) AS variance_scale,
        ln_z - max(ln_z) OVER (PARTITION BY object) AS ln_odds,
        exp(ln_z - max(ln_z) OVER (PARTITION BY object, has_agn)) AS odds_in_group
    FROM evidences
    JOIN (SELECT object, model, rank FROM model_comparison) USING (object, model)
),
groups AS (
    SELECT
        object,
        -- Each group's models share half of the prior equally.
        max(ln_z) FILTER (has_agn) + ln(avg(odds_in_group) FILTER (has_agn))
            - max(ln_z) FILTER (NOT has_agn) - ln(avg(odds_in_group) FILTER (NOT has_agn))
            AS agn_ln_bayes_factor,
        -- A model with under 5% of the evidence hardly changes a 95% limit.
        max(agn_fraction_limit) FILTER (has_agn AND odds_in_group > 0.05) AS agn_fraction_limit,
        bool_and(converged OR ln_odds < -20) AS converged,
        arg_min(variance_scale, rank) AS variance_scale
    FROM fits
    GROUP BY object
    HAVING bool_or(has_agn) AND count(has_agn) = count(*)
)
SELECT
    object,
    (1 + tanh(agn_ln_bayes_factor / 2)) / 2 AS agn_probability,
    CASE
        WHEN NOT converged OR variance_scale > 10 THEN 'undetermined'
        -- If even the best model fits poorly, the errors are too small by its reduced chi-square.
        WHEN agn_ln_bayes_factor / variance_scale > ln(99) THEN 'AGN'
        WHEN agn_ln_bayes_factor / variance_scale > ln(9) THEN 'probable AGN'
        WHEN agn_probability < 0.5 AND agn_fraction_limit < 0.25 THEN 'no AGN'
        ELSE 'undetermined'
    END AS agn_verdict,
    agn_fraction_limit,
    agn_ln_bayes_factor
FROM groups
