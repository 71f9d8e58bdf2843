"""Tables of expected results, job outcomes, settings and runs."""

from sedcat.schemas.table import KEY, LIBRARY, MODEL, OBJECT, Column, Table, View

PROCESSOR = Column("processor", "VARCHAR", "Name of the processor")
SETTINGS_ID = Column("settings_id", "VARCHAR", "Identifies the settings used; see `settings`")
RUN_ID = Column("run_id", "INTEGER", "Number of the run, counting from 1")
REASON = Column("reason", "VARCHAR", "Why there is no result")
STATE = Column("state", "VARCHAR", "pending, done, skipped or failed")
TRACEBACK = Column("traceback", "VARCHAR", "Python traceback of the failure")
OUTDATED = Column(
    "outdated",
    "BOOLEAN",
    "Computed with an earlier method, default or budget; the next run replaces it",
)
BUDGET = Column("budget", "BIGINT", "Limit on the work of one job, such as `fit.max_calls`")
SUBJECT = (PROCESSOR, OBJECT, MODEL, LIBRARY)

SETTINGS = Table(
    "settings",
    "The settings that each processor uses now, and all that it used before.",
    (
        PROCESSOR,
        Column("scope", "VARCHAR", "The model or library that they apply to; empty for all"),
        SETTINGS_ID,
        Column("settings", "VARCHAR", "The values, as JSON"),
        Column("is_current", "BOOLEAN", "Whether the public views show results under them"),
        BUDGET,
        Column("min_run_id", "INTEGER", "Results of earlier runs used other defaults"),
    ),
)

EXPECTED = Table(
    "expected",
    "The key of every result that the present inputs and settings call for.",
    (
        KEY,
        *SUBJECT,
        SETTINGS_ID,
        Column("skip_reason", "VARCHAR", "Why it cannot be computed, where that is known at once"),
        Column("optional", "BOOLEAN", "Computed only when its step is asked for by name"),
    ),
)

PREDECESSORS = Table(
    "predecessors",
    "Keys that an upgrade of sedcat changed, with the results to show until they are computed.",
    (KEY, Column("previous_key", "VARCHAR", "Key of the outdated result; NULL if there is none")),
)

LEDGER = Table(
    "ledger",
    "The outcome of every job, current or not. A key has at most one result and one failure.",
    (
        KEY,
        *SUBJECT,
        SETTINGS_ID,
        STATE,
        REASON,
        TRACEBACK,
        Column("tables", "VARCHAR[]", "The stored tables that hold its rows"),
        Column("version", "VARCHAR", "Version of the method"),
        RUN_ID,
        BUDGET,
        Column("required_budget", "BIGINT", "Every budget above this gives the same result"),
    ),
)

RUNS = Table(
    "runs",
    "What each processor did in each run. Every commit adds a row with the counts since the last.",
    (
        RUN_ID,
        PROCESSOR,
        Column("started", "TIMESTAMP", "When the run began (UTC)"),
        Column("seconds", "DOUBLE", "Wall time that the processor took", "s"),
        Column("n_computed", "BIGINT", "Results computed; for `similarity`, pairs"),
        Column("n_skipped", "BIGINT", "Results that turned out not to be supported by the data"),
        Column("n_failed", "BIGINT", "Jobs that failed"),
        Column("sedcat_version", "VARCHAR", "Version of sedcat"),
        Column("packages", "VARCHAR", "Versions of Python and the main packages, as JSON"),
    ),
)

SETTINGS_VIEW = View("settings", SETTINGS.description, SETTINGS.columns[:-2])
RUNS_VIEW = View("runs", "What each processor did in each run.", RUNS.columns)
SKIPPED = View("skipped", "Results that were skipped, with the reason.", (*SUBJECT, REASON))
FAILURES = View(
    "failures",
    "Jobs that failed. `run --retry-failed` retries them.",
    (*SUBJECT, REASON, TRACEBACK, RUN_ID),
)
PROVENANCE = View(
    "provenance",
    "The run, settings and package versions behind every current result.",
    (*SUBJECT, OUTDATED, *SETTINGS.columns, *RUNS.columns),
)
