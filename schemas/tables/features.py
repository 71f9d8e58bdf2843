"""Mid-infrared features of each spectrum."""

from sedcat.schemas.table import OBJECT, Column, Table

FEATURES = Table(
    "features",
    "PAH and silicate features in the rest frame. What a spectrum does not cover is NULL.",
    (
        Column("pah62_ew_um", "DOUBLE", "Equivalent width of the 6.2 um PAH band", "um"),
        Column("pah62_ew_um_error", "DOUBLE", "One-sigma error of that width", "um"),
        Column("ice_correction", "DOUBLE", "That width was divided by this, for 6 um water ice"),
        Column("pah112_ew_um", "DOUBLE", "Equivalent width of the 11.2 um PAH band", "um"),
        Column("pah112_ew_um_error", "DOUBLE", "One-sigma error of that width", "um"),
        Column("silicate_strength", "DOUBLE", "ln(flux / continuum) near 9.7 um; < 0 if absorbed"),
        Column("silicate_strength_error", "DOUBLE", "One-sigma error of that strength"),
        Column(
            "silicate_continuum",
            "VARCHAR",
            "What dominates the spectrum, and so its continuum: `pah`, `continuum` or `absorption`",
        ),
        Column("spoon_class", "VARCHAR", "1 to 3 by silicate depth, then A to C by PAH width"),
        Column("spoon_class_probability", "DOUBLE", "Chance of that class, given the errors"),
        Column("errors_estimated", "BOOLEAN", "A spectrum had no errors, so its scatter was used"),
    ),
    labels=(OBJECT,),
)
