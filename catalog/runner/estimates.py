"""Extrapolate the time and disk space of the remaining work from a trial run."""

from dataclasses import dataclass
from statistics import fmean, median

import pyarrow.parquet as pq

from sedcat.processors.contract import Processor
from sedcat.store.snapshot import Snapshot

# The first jobs of a process include imports and compilation, which are paid only once.
_MAX_MEDIAN_MULTIPLE = 20


@dataclass(frozen=True, repr=False)
class RunEstimate:
    """The per-object results that are still pending. Pairs of spectra are not included."""

    result_count: int
    core_seconds: float
    disk_bytes: float
    untimed: tuple[str, ...]
    """Processors with pending results that the trial did not run, and so are not included."""

    def __repr__(self) -> str:
        if not self.result_count and not self.untimed:
            return "No other object has pending results."
        lines = []
        if self.result_count:
            lines.append(
                f"Estimate for the other {self.result_count:,} results: "
                f"{_format_duration(self.core_seconds)} on one core, "
                f"and {_format_size(self.disk_bytes)} of disk."
            )
        if self.untimed:
            lines.append(f"Pending, but not timed by this trial: {', '.join(self.untimed)}.")
        return "\n".join(lines)


def estimate_remaining(
    snapshot: Snapshot, processors: list[Processor], job_seconds: dict[str, list[float]]
) -> RunEstimate:
    """Scale the processor time of the trial's jobs, and the size of stored results."""
    pending = dict(
        snapshot.fetch_rows("SELECT processor, count(*) FROM internal.pending GROUP BY 1")
    )
    result_count, core_seconds, disk_bytes, untimed = 0, 0.0, 0.0, []
    for processor in processors:
        if not processor.per_object or not (count := pending.get(processor.name)):
            continue
        if not (seconds := job_seconds.get(processor.name)):
            untimed.append(processor.name)
            continue
        cutoff = _MAX_MEDIAN_MULTIPLE * median(seconds)
        result_count += count
        core_seconds += count * fmean(value for value in seconds if value <= cutoff)
        disk_bytes += count * _measure_result_bytes(snapshot, processor)
    return RunEstimate(result_count, core_seconds, disk_bytes, tuple(untimed))


def _measure_result_bytes(snapshot: Snapshot, processor: Processor) -> float:
    """Return the mean stored size of a result, without the files' fixed overhead."""
    result_bytes = 0.0
    for table in processor.tables:
        files = snapshot.manifest.get_table_files(table.name)
        [(result_count,)] = snapshot.fetch_rows(
            "SELECT count(*) FROM stored.ledger WHERE list_contains(tables, $name)", name=table.name
        )
        footers = (pq.read_metadata(f.get_path(snapshot.directory)).serialized_size for f in files)
        result_bytes += (sum(file.size for file in files) - sum(footers)) / max(result_count, 1)
    return result_bytes


def _format_duration(seconds: float) -> str:
    """
    >>> [_format_duration(seconds) for seconds in (3.2, 400, 90_000)]
    ['3 s', '7 min', '25.0 h']
    """
    if seconds < 120:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _format_size(size: float) -> str:
    return f"{max(size / 1e6, 0.1):.1f} MB" if size < 1e9 else f"{size / 1e9:,.1f} GB"
