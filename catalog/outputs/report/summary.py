"""The statistics and warnings on the report's first page."""

from dataclasses import dataclass

from sedcat import queries
from sedcat.store.snapshot import Snapshot

_MAX_EXAMPLES = 200
_MAX_OVERLAP_MISMATCH = 0.2

_STATISTIC_QUERIES = {
    "objects": "SELECT count(*) FROM objects",
    "fitted": "SELECT nullif(count(DISTINCT object), 0) FROM evidences",
    "spectra compared": "SELECT n_nodes FROM network",
    "pairs": "SELECT n_compared FROM network",
    "links": "SELECT n_edges FROM network",
    "communities": "SELECT n_communities FROM network",
    "mean degree": "SELECT mean_degree FROM network",
    "mean path length": "SELECT mean_path_length FROM network",
    "assortativity": "SELECT assortativity FROM network",
}
_SUBJECT = "concat_ws(': ', processor, model, library, reason)"
_BEST_FITS = "FROM evidences SEMI JOIN (FROM model_comparison WHERE rank = 1) USING (object, model)"


@dataclass(frozen=True)
class WarningKind:
    title: str
    label: str
    """The short form, for one object."""
    sql: str
    """Selects the object, or NULL if there is none, and a remark."""
    is_minor: bool = False
    """Shown on an object's page, but not in the table of objects."""


_WARNING_KINDS = (
    WarningKind("Failures", "failed", f"SELECT object, {_SUBJECT} FROM failures"),
    WarningKind(
        "Waiting for the next run",
        "pending",
        f"SELECT object, {_SUBJECT} FROM internal.work "
        "WHERE (state = 'pending' AND NOT optional) OR outdated",
    ),
    WarningKind(
        "Fits that did not converge",
        "not converged",
        "SELECT object, model FROM evidences WHERE NOT converged",
    ),
    WarningKind(
        "Objects that even the best model fits poorly",
        "poor fit",
        "SELECT object, printf('%s: χ² = %.1f for %d points', model, chi2, n_data) "
        f"{_BEST_FITS} WHERE poor_fit",
    ),
    WarningKind(
        "Objects with a point that was excluded as an outlier",
        "outlier",
        f"SELECT object, outlier {_BEST_FITS} WHERE outlier IS NOT NULL",
    ),
    WarningKind(
        "Objects with no detection, whose luminosities come from the prior",
        "no detection",
        f"SELECT object, model {_BEST_FITS} WHERE n_detections = 0",
    ),
    WarningKind(
        "Best fits with a library that ends too soon",
        "truncated library",
        f"SELECT object, model {_BEST_FITS} WHERE truncated",
    ),
    WarningKind(
        "Best fits with a parameter at the edge of its prior",
        "at the prior's edge",
        "SELECT object, string_agg(parameter, ', ' ORDER BY parameter) FROM posterior_summaries "
        "JOIN model_comparison USING (object, model) WHERE rank = 1 AND at_prior_edge "
        "GROUP BY object",
        is_minor=True,
    ),
    WarningKind(
        "Spectra whose segments disagree where they overlap",
        "segments disagree",
        "SELECT object, printf('by %.0f%%', 100 * overlap_mismatch) FROM binned_spectra "
        f"WHERE overlap_mismatch > {_MAX_OVERLAP_MISMATCH}",
    ),
    WarningKind(
        "Spectra compared with under half of the others",
        "few comparisons",
        "SELECT object, 'compared with ' || n_compared FROM nodes WHERE few_compared",
    ),
    WarningKind(
        "Left out",
        "left out",
        "SELECT object, concat_ws(': ', string_agg(DISTINCT processor, ', ' ORDER BY processor), "
        "library, reason) FROM skipped GROUP BY object, library, reason",
    ),
)


@dataclass(frozen=True)
class WarningGroup:
    kind: WarningKind
    rows: list[tuple[str | None, str]]

    @property
    def examples(self) -> list[tuple[str | None, str]]:
        return self.rows[:_MAX_EXAMPLES]


def compute_statistics(snapshot: Snapshot) -> list[tuple[str, str]]:
    subqueries = ", ".join(f"({sql})" for sql in _STATISTIC_QUERIES.values())
    [values] = snapshot.fetch_rows(f"SELECT {subqueries}")
    return [
        (label, f"{value:,}" if isinstance(value, int) else f"{value:,.2f}")
        for label, value in zip(_STATISTIC_QUERIES, values, strict=True)
        if value is not None
    ]


def count_best_models(snapshot: Snapshot) -> list[tuple[str, int, int]]:
    """Return each model, the number of objects that it is best for, and its clear wins."""
    return snapshot.fetch_rows(
        "SELECT model, count(*), "
        "count(*) FILTER (winner AND strength IN ('moderate', 'strong') AND NOT poor_fit) "
        "FROM model_comparison WHERE rank = 1 GROUP BY model ORDER BY 2 DESC, 1"
    )


def list_communities(snapshot: Snapshot) -> list[tuple[int, int, str, str | None]]:
    profiles = queries.read_query("science", "communities")
    return snapshot.fetch_rows(
        f"SELECT community, n_members, most_linked, spoon_class FROM ({profiles}) LIMIT 6",
        min_members=2,
    )


def find_warnings(snapshot: Snapshot) -> list[WarningGroup]:
    return [
        WarningGroup(kind, rows)
        for kind in _WARNING_KINDS
        if (rows := snapshot.fetch_rows(f"FROM ({kind.sql}) ORDER BY 1, 2"))
    ]
