"""Tables that hold the output of slow views. Without them the views give the same rows."""

from sedcat.schemas.table import KEY, OBJECT, Table
from sedcat.schemas.tables.fits import AVERAGED_SUMMARIES

AVERAGES = Table(
    "averages",
    "Model-averaged posteriors. `key` identifies the set of fits that were averaged.",
    (KEY, *AVERAGED_SUMMARIES.columns),
    superseded="key NOT IN (SELECT key FROM internal.average_keys)",
)

OVERVIEW_CACHE = Table(
    "overview_cache",
    "The rows of `overview`. Any other change to the catalogue drops it.",
    (OBJECT,),
)
