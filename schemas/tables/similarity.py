"""Binned spectra, and the Bayes factor of each pair of them."""

from sedcat.schemas.table import OBJECT, Column, Table, View

_CURRENT = "(SELECT spectrum_id FROM internal.compared_spectra)"
_LIST = "(SELECT coalesce(list(spectrum_id), []) FROM internal.compared_spectra)"

BINNED_SPECTRA = Table(
    "binned_spectra",
    "Each object's spectra, combined and averaged into the rest-frame bins that are compared.",
    (
        Column("spectrum_id", "INTEGER", "Number by which stored pairs refer to this row"),
        Column("n_bins", "SMALLINT", "Number of bins that the spectrum covers"),
        Column("median_snr", "DOUBLE", "Median signal-to-noise per bin, after the error floor"),
        Column("measured_snr", "DOUBLE", "The same before the floor; NULL if there are no errors"),
        Column(
            "overlap_mismatch",
            "DOUBLE",
            "Where segments overlap, the largest ratio of their fluxes, minus 1",
        ),
        Column("wavelength_um", "DOUBLE[]", "Rest-frame centres of the bins", "um"),
        Column("flux_jy", "DOUBLE[]", "Mean observed flux density in each bin", "Jy"),
        Column("error_jy", "DOUBLE[]", "Its one-sigma error, after the error floor", "Jy"),
    ),
    labels=(OBJECT,),
)

RESULT_COLUMNS = (
    Column("log10_r", "FLOAT", "log10 of P(different) / P(same); negative means alike"),
    Column("n_bins", "SMALLINT", "Number of bins that the two spectra share"),
    Column("chi2", "FLOAT", "Chi-squared of the best fit as one spectrum behind different dust"),
    Column("log10_ratio", "FLOAT", "log10 of that fit's flux ratio A / B, with the dust removed"),
    Column("column_difference", "FLOAT", "That fit's dust column of A minus that of B", "g / cm2"),
)

PAIRS = Table(
    "pairs",
    "One row for each compared pair of binned spectra.",
    (
        Column("a", "INTEGER", "The higher `spectrum_id`"),
        Column("b", "INTEGER", "The lower `spectrum_id`"),
        *RESULT_COLUMNS,
    ),
    is_large=True,
    superseded=f"a NOT IN {_CURRENT} OR b NOT IN {_CURRENT}",
)

PAIR_BLOCKS = Table(
    "pair_blocks",
    "Finished work. A block covers every pair of its two lists with b < a, compared or not.",
    (
        Column("a_ids", "INTEGER[]", "Ascending values of `spectrum_id`"),
        Column("b_ids", "INTEGER[]", "Ascending values of `spectrum_id`"),
    ),
    is_large=True,
    superseded=f"NOT (list_has_any(a_ids, {_LIST}) AND list_has_any(b_ids, {_LIST}))",
)

_GENERATION = Column("generation", "INTEGER", "Number of the search that computed the row")
_OWNER = Column("spectrum_id", "INTEGER", "The spectrum whose neighbours these are")
_SUPERSEDED_LIST = (
    f"spectrum_id NOT IN {_CURRENT} OR (spectrum_id, generation) NOT IN "
    "(SELECT (spectrum_id, generation) FROM internal.last_neighbor_lists)"
)

NEIGHBOR_SEARCHES = Table(
    "neighbor_searches",
    "One row for each finished search. After it, the latest lists hold for exactly these spectra.",
    (_GENERATION, Column("spectrum_ids", "INTEGER[]", "Ascending values of `spectrum_id`")),
    is_large=True,
    superseded="generation NOT IN (SELECT generation FROM internal.last_neighbor_search)",
)

NEIGHBOR_LISTS = Table(
    "neighbor_lists",
    "The candidates that screening selected for one spectrum.",
    (
        _GENERATION,
        _OWNER,
        Column("cutoff_score", "FLOAT", "Score of the last candidate; infinite if there is room"),
        Column("candidate_ids", "INTEGER[]", "Their values of `spectrum_id`"),
    ),
    is_large=True,
    superseded=_SUPERSEDED_LIST,
)

NEIGHBOR_PAIRS = Table(
    "neighbor_pairs",
    "The exact results of each spectrum's closest candidates.",
    (_GENERATION, _OWNER, *PAIRS.columns),
    is_large=True,
    superseded=_SUPERSEDED_LIST,
)

_PAIR = (
    Column("object_a", "VARCHAR", "The object whose name sorts first"),
    Column("object_b", "VARCHAR", "The other object"),
    *RESULT_COLUMNS,
)

SIMILARITIES = View("similarities", "The Bayes factor of each compared pair, once.", _PAIR)
SIMILARITIES_HISTORY = View(
    "similarities_history",
    "Every stored pair, under present and earlier settings and data.",
    (
        *_PAIR,
        Column("settings_id", "VARCHAR", "The similarity settings that it was computed under"),
        Column("is_current", "BOOLEAN", "Whether it is also in `similarities`"),
        Column("spectrum_id_a", "INTEGER", "A's row of `binned_spectra_history`"),
        Column("spectrum_id_b", "INTEGER", "B's row of `binned_spectra_history`"),
    ),
)
EDGES = View("edges", "The pairs with `log10_r` below the network's threshold.", _PAIR)
MATCHES = View(
    "matches",
    "Each pair both ways round, with `object` as A. Quick when filtered to one `object`.",
    (OBJECT, Column("other", "VARCHAR", "The object that it is compared with"), *RESULT_COLUMNS),
)
