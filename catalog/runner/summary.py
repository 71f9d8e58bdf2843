"""The counts and times of a run."""

from dataclasses import dataclass

from sedcat.runner.estimates import RunEstimate
from sedcat.store.snapshot import Snapshot
from sedcat.text import format_table


@dataclass(frozen=True)
class ProcessorRun:
    processor: str
    n_computed: int
    n_skipped: int
    n_failed: int
    seconds: float


@dataclass(frozen=True, repr=False)
class RunSummary:
    run_id: int
    processors: tuple[ProcessorRun, ...]
    n_skipped: int
    """Currently skipped results, from this run or an earlier one."""
    n_failures: int
    """Current failures, from this run or an earlier one."""
    estimate: RunEstimate | None = None
    """After a trial with `where` or `limit`, the cost of the other objects."""

    @property
    def n_computed(self) -> int:
        return sum(processor.n_computed for processor in self.processors)

    @property
    def ok(self) -> bool:
        return self.n_failures == 0

    def __repr__(self) -> str:
        rows = [
            (p.processor, p.n_computed, p.n_skipped, p.n_failed, p.seconds)
            for p in self.processors
            if p.n_computed or p.n_skipped or p.n_failed
        ]
        header = ("processor", "computed", "skipped", "failed", "seconds")
        lines = [format_table(header, rows) if rows else "Nothing to compute."]
        if self.n_skipped:
            lines.append(f"{self.n_skipped:,} left out: the view `skipped` says why.")
        if self.n_failures:
            lines.append(
                f"{self.n_failures:,} failed: see the view `failures`. "
                "`run --retry-failed` tries again."
            )
        if self.estimate:
            lines.append(repr(self.estimate))
        return "\n".join(lines)


def summarize_run(snapshot: Snapshot, run_id: int, names: list[str]) -> RunSummary:
    rows = snapshot.fetch_rows(
        "SELECT processor, n_computed, n_skipped, n_failed, seconds FROM runs "
        f"WHERE run_id = {run_id}"
    )
    by_name = {row[0]: ProcessorRun(*row) for row in rows}

    def count_current(view: str) -> int:
        counts = snapshot.fetch_rows(f"SELECT processor, count(*) FROM {view} GROUP BY processor")
        return sum(count for name, count in counts if name in names)

    processors = tuple(by_name[name] for name in names)
    return RunSummary(run_id, processors, count_current("skipped"), count_current("failures"))
