"""Results of fitting models to objects."""

from sedcat.schemas.table import MODEL, OBJECT, Column, Table, View

PARAMETER = Column(
    "parameter",
    "VARCHAR",
    "`component.parameter`, or a whole-model quantity: `log_lir` (8-1000 um), `log_lir_1_1000`, "
    "`agn_fraction`, `redshift`, `calibration`, `extra_error`. Luminosities are log10 of "
    "solar units",
)
LN_Z = Column("ln_z", "DOUBLE", "Natural logarithm of the evidence")
LN_Z_ERROR = Column("ln_z_error", "DOUBLE", "One-sigma sampling error of ln Z")
CONVERGED = Column(
    "converged", "BOOLEAN", "The sampler reached `n_eff` within its budget, with sound weights"
)
POOR_FIT = Column("poor_fit", "BOOLEAN", "The model does not describe the data: `p_value` < 0.01")
QUANTILES = (
    Column("median", "DOUBLE", "Posterior median"),
    Column("p16", "DOUBLE", "16th percentile"),
    Column("p25", "DOUBLE", "25th percentile"),
    Column("p75", "DOUBLE", "75th percentile"),
    Column("p84", "DOUBLE", "84th percentile"),
)

EVIDENCES = Table(
    "evidences",
    "One row for each fit of a model to an object.",
    (
        LN_Z,
        LN_Z_ERROR,
        Column("n_eff", "DOUBLE", "Effective number of posterior samples"),
        Column("chi2", "DOUBLE", "Generalised chi-square at the MAP; a limit adds -2 ln Phi"),
        Column("n_data", "INTEGER", "Points used: fluxes, upper limits and bins of the spectrum"),
        Column("n_detections", "INTEGER", "Points used whose flux is above three times its error"),
        Column("n_parameters", "INTEGER", "Free parameters"),
        Column("degrees_of_freedom", "DOUBLE", "The chi-square that the true model would have"),
        Column("p_value", "DOUBLE", "Posterior predictive chance of a larger chi-square"),
        CONVERGED,
        POOR_FIT,
        Column("outlier", "VARCHAR", "The band or wavelength of a point that the fit excluded"),
        Column("has_agn", "BOOLEAN", "The model has a component with the role `agn`"),
        Column("agn_fraction_limit", "DOUBLE", "95% upper limit on the AGN fraction"),
        Column(
            "truncated",
            "BOOLEAN",
            "A library ends within 8-1000 um while still bright, so that `log_lir` is too low, or "
            "none of the model's libraries reaches one of the points",
        ),
        Column("at_prior_edge", "BOOLEAN", "Some parameter is piled at an edge of its prior"),
        Column("n_unconstrained", "INTEGER", "Free parameters that the data do not constrain"),
        Column("pareto_k", "DOUBLE", "Tail index of the sampler's weights; above 0.7 is heavy"),
        Column("n_calls", "BIGINT", "Likelihood calls"),
        Column("seconds", "DOUBLE", "Processor time of the fit", "s"),
    ),
    labels=(OBJECT, MODEL),
)

POSTERIOR_SUMMARIES = Table(
    "posterior_summaries",
    "One row for each parameter and derived quantity of each fit.",
    (
        PARAMETER,
        *QUANTILES,
        Column("map", "DOUBLE", "Value at the maximum of the posterior"),
        Column(
            "at_prior_edge",
            "BOOLEAN",
            "The posterior touches an edge, with over 30% in the prior's last 5%; NULL unless free",
        ),
        Column(
            "unconstrained",
            "BOOLEAN",
            "The posterior's cumulative curve stays within 0.15 of the prior's; NULL unless free",
        ),
    ),
    labels=(OBJECT, MODEL),
)

POSTERIOR_ARRAYS = Table(
    "posterior_arrays",
    "The samples of `posterior_samples` as they are stored: one list for each parameter.",
    (PARAMETER, Column("samples", "FLOAT[]", "Equally weighted samples, aligned within a fit")),
    quantized="samples",
    labels=(OBJECT, MODEL),
)

PRIORS = Table(
    "priors",
    "The prior that each fit put on each parameter. Evidences depend on them.",
    (
        PARAMETER,
        Column("kind", "VARCHAR", "uniform, log_uniform, normal, fixed or uniform_share"),
        Column("low", "DOUBLE", "Lowest value"),
        Column("high", "DOUBLE", "Highest value"),
        Column("mean", "DOUBLE", "Centre of a normal prior"),
        Column("sigma", "DOUBLE", "Width of a normal prior"),
    ),
    labels=(OBJECT, MODEL),
)

RESIDUALS = Table(
    "residuals",
    "Each data point beside each fit's prediction of it, reddening and calibration included.",
    (
        Column("kind", "VARCHAR", "photometry, or spectrum for a bin of the spectrum"),
        Column("band", "VARCHAR", "Filter; NULL for a single wavelength or a bin"),
        Column("wavelength_um", "DOUBLE", "Observed wavelength; a filter's nominal one", "um"),
        Column("flux_jy", "DOUBLE", "Observed flux density, or the upper limit on it", "Jy"),
        Column("error_jy", "DOUBLE", "Observed error; for a limit, the limit over its sigma", "Jy"),
        Column("is_limit", "BOOLEAN", "The point is an upper limit"),
        Column("used", "BOOLEAN", "The point is in range, not masked and not the outlier"),
        Column("is_outlier", "BOOLEAN", "The fit excluded this point as an outlier"),
        Column("weight", "DOUBLE", "Its weight in ln L: below 1 for bins, 0 if unused"),
        Column("predicted_jy", "DOUBLE", "Prediction at the MAP; NULL beyond the libraries", "Jy"),
        Column("predicted_median_jy", "DOUBLE", "Posterior median of the prediction", "Jy"),
        Column("predicted_p16_jy", "DOUBLE", "16th percentile of the prediction", "Jy"),
        Column("predicted_p84_jy", "DOUBLE", "84th percentile of the prediction", "Jy"),
        Column("total_error_jy", "DOUBLE", "Error with the floor, model and emulator terms", "Jy"),
        Column(
            "residual",
            "DOUBLE",
            "(flux - predicted) / total error at the MAP; 0 for a limit that is respected",
        ),
        Column("calibration", "DOUBLE", "For a bin, its spectrum's calibration factor at the MAP"),
    ),
    labels=(OBJECT, MODEL),
)

POSTERIOR_SAMPLES = View(
    "posterior_samples",
    "Equally weighted posterior samples. `PIVOT` on `parameter` gives a column for each.",
    (
        OBJECT,
        MODEL,
        Column("sample", "BIGINT", "Number of the sample within its fit, from 1"),
        PARAMETER,
        Column("value", "FLOAT", "Value of the parameter"),
    ),
)

MODEL_COMPARISON = View(
    "model_comparison",
    "The models of each object, weighed by their evidence, with equal prior odds.",
    (
        OBJECT,
        MODEL,
        Column("rank", "BIGINT", "1 for the model with the highest evidence"),
        LN_Z,
        LN_Z_ERROR,
        Column("rival", "VARCHAR", "The best of the object's other models"),
        Column("ln_bayes_factor", "DOUBLE", "ln Z minus the rival's: positive only for rank 1"),
        Column("ln_bayes_factor_error", "DOUBLE", "One-sigma sampling error of that difference"),
        Column("probability", "DOUBLE", "Posterior probability of the model"),
        Column(
            "strength",
            "VARCHAR",
            "Size of the difference: inconclusive (below 1, or within twice its error), weak "
            "(below 2.5), moderate (below 5) or strong",
        ),
        Column(
            "winner",
            "BOOLEAN",
            "Rank 1, not inconclusive, and all of the object's models are fitted and converged",
        ),
        CONVERGED,
        POOR_FIT,
    ),
)

AGN_VERDICTS = View(
    "agn_verdicts",
    "Whether each object has an AGN: the models with one against those without, at even odds.",
    (
        OBJECT,
        Column("agn_probability", "DOUBLE", "Probability of an AGN; NULL if every model has one"),
        Column(
            "agn_verdict",
            "VARCHAR",
            "AGN (probability above 0.99), probable AGN (above 0.9), no AGN (below 0.5, with a "
            "limit below 0.25), or undetermined: the data cannot tell, or no model describes them",
        ),
        Column(
            "agn_fraction_limit",
            "DOUBLE",
            "95% upper limit on the AGN fraction, if there is an AGN",
        ),
        Column("agn_ln_bayes_factor", "DOUBLE", "ln of the odds in favour of an AGN"),
    ),
)

AVERAGED_SUMMARIES = View(
    "averaged_summaries",
    "Posteriors averaged, by their evidence, over the object's models that have the parameter.",
    (
        OBJECT,
        PARAMETER,
        *QUANTILES,
        Column("map", "DOUBLE", "MAP value in the most probable of those models"),
        Column("probability", "DOUBLE", "Summed probability of those models"),
    ),
)
