"""The wide view, with one row for each object."""

from sedcat.schemas.table import Column, View
from sedcat.schemas.tables import features, fits, inputs, network


def add_percentile_columns(column: Column) -> tuple[Column, Column, Column]:
    low, high = (
        Column(
            f"{column.name}_p{n}", column.type, f"{n}th percentile of {column.name}", column.unit
        )
        for n in (16, 84)
    )
    return column, low, high


LOG_LIR = Column("log_lir", "DOUBLE", "Luminosity at rest-frame 8-1000 um", "dex(solLum)")
AGN_FRACTION = Column("agn_fraction", "DOUBLE", "Share of the 8-1000 um luminosity from the AGN")
FITTED_REDSHIFT = Column("fitted_redshift", "DOUBLE", "Posterior median of a free redshift")
PHYSICAL_PROPERTIES = tuple(
    Column(name, "DOUBLE", description, unit)
    for name, description, unit in (
        ("log_sfr_ir", "Star formation rate from the host's 8-1000 um light", "dex(solMass / yr)"),
        ("log_dust_mass", "Dust mass", "dex(solMass)"),
        ("peak_wavelength_um", "Rest wavelength at which the host's dust L_nu peaks", "um"),
        ("log_stellar_mass", "Mass of living stars and remnants", "dex(solMass)"),
        ("log_sfr", "Star formation rate over the last 100 Myr", "dex(solMass / yr)"),
        ("log_agn_bolometric", "Bolometric luminosity of the AGN", "dex(solLum)"),
        ("attenuation_v", "Effective attenuation of the starlight in the V band", "mag"),
        ("mass_weighted_age_gyr", "Mass-weighted age of the stars", "Gyr"),
    )
)

OVERVIEW = View(
    "overview",
    "One row for each object: its own columns, its best model, its luminosity and AGN fraction "
    "averaged over the models, its features and its place in the network. "
    "A column of yours that has a result's name gets the prefix `user_`.",
    (
        *inputs.OBJECTS.columns,
        *fits.EVIDENCES.columns,
        *(column for column in fits.MODEL_COMPARISON.columns if column.name == "winner"),
        *fits.AGN_VERDICTS.columns,
        *features.FEATURES.columns,
        *network.NODES.columns,
        Column("redshift", "DOUBLE", "Redshift, as it was given"),
        Column("best_model", "VARCHAR", "The model with the highest evidence"),
        Column("ln_bayes_factor", "DOUBLE", "ln Z of the best model minus that of the next best"),
        Column("ln_bayes_factor_error", "DOUBLE", "One-sigma sampling error of `ln_bayes_factor`"),
        Column(
            "strength",
            "VARCHAR",
            "Evidence for the best model: inconclusive, weak, moderate or strong",
        ),
        *add_percentile_columns(LOG_LIR),
        *add_percentile_columns(AGN_FRACTION),
        *add_percentile_columns(FITTED_REDSHIFT),
        *(column for entry in PHYSICAL_PROPERTIES for column in add_percentile_columns(entry)),
    ),
)
