"""What is done, pending, skipped and failed, and why."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass

from sedcat.processors.models import BUILTIN_LIBRARIES
from sedcat.processors.registry import PROCESSORS
from sedcat.runner.expected_keys import preview_settings
from sedcat.runner.planning import plan_jobs
from sedcat.schemas.settings.root import Settings
from sedcat.store.snapshot import Snapshot
from sedcat.text import format_table

MAX_REASONS = 10
INPUT_COUNTS = """
SELECT
    (SELECT count(*) FROM stored.objects) AS "objects",
    (SELECT count(*) FROM stored.spectra) AS "spectra",
    (SELECT count(*) FROM stored.photometry) AS "photometric points",
    (SELECT count(*) FROM libraries) AS "libraries"
"""


@dataclass(frozen=True)
class ProcessorStatus:
    done: int
    pending: int
    skipped: int
    failed: int
    why_pending: str


@dataclass(frozen=True, repr=False)
class Status:
    inputs: dict[str, int]
    processors: dict[str, ProcessorStatus]
    problems: list[tuple[str, str, int, str]]
    """For each kind of skip or failure: the state, the processor, how many, and an example."""
    missing_libraries: list[str]
    """Named in `sedcat.toml`, but not in the catalogue."""
    notices: list[str]

    @property
    def n_pending(self) -> int:
        return sum(processor.pending for processor in self.processors.values())

    def __repr__(self) -> str:
        header = ("processor", "done", "pending", "skipped", "failed", "why pending")
        rows = [(name, *vars(counts).values()) for name, counts in self.processors.items()]
        parts = [", ".join(f"{name}: {n:,}" for name, n in self.inputs.items())]
        parts.append(format_table(header, rows))
        parts += [
            f"sedcat.toml names the library {name!r}, which has not been added."
            for name in self.missing_libraries
        ]
        parts += self.notices
        if self.problems:
            header_of_problems = ("state", "processor", "count", "for example")
            parts.append(format_table(header_of_problems, self.problems[:MAX_REASONS]))
            parts[-1] += "\nThe views `skipped` and `failures` list them all."
        return "\n\n".join(parts)


def read_status(snapshot: Snapshot, settings: Settings) -> Status:
    """Return the status that a run with `settings` would start from, without writing."""
    with preview_settings(snapshot, settings) as preview:
        return _read_counts(preview, settings)


def _read_counts(snapshot: Snapshot, settings: Settings) -> Status:
    counts: Counter[tuple[str, str]] = Counter()
    for name, state, n in snapshot.fetch_rows(
        "SELECT processor, state, count(*) FROM internal.work WHERE NOT outdated "
        "AND state IN ('done', 'skipped') GROUP BY ALL "
        "UNION ALL SELECT processor, 'failed', count(*) FROM failures GROUP BY ALL"
    ):
        counts[name, state] = n
    reasons: dict[str, list[str]] = defaultdict(list)
    for name, reason, n in snapshot.fetch_rows(
        "SELECT processor, reason, count(*) FROM internal.pending_reasons GROUP BY ALL ORDER BY ALL"
    ):
        counts[name, "pending"] += n
        reasons[name].append(f"{n:,} {reason}")

    processors, notices = {}, []
    for processor in PROCESSORS.values():
        name = processor.name
        if processor.generates_keys:
            [(counts[name, "done"],)] = snapshot.fetch_rows(str(processor.done_query))
            jobs = plan_jobs(snapshot, processor)
            counts[name, "pending"] = sum(job.size for job in jobs)
            notices += [job.notice for job in jobs if job.notice]
            reasons[name] += ["not yet computed"] if counts[name, "pending"] else []
            reasons[name] += [f"more after {n}" for n in processor.upstream if reasons[n]]
        done, pending, skipped, failed = (
            counts[name, state] for state in ("done", "pending", "skipped", "failed")
        )
        processors[name] = ProcessorStatus(done, pending, skipped, failed, ", ".join(reasons[name]))
    inputs = snapshot.fetch_arrow(INPUT_COUNTS).to_pylist()[0]
    return Status(
        inputs,
        processors,
        _group_problems(snapshot),
        _find_missing_libraries(snapshot, settings),
        notices,
    )


def _find_missing_libraries(snapshot: Snapshot, settings: Settings) -> list[str]:
    known = {
        *BUILTIN_LIBRARIES,
        *(name for (name,) in snapshot.fetch_rows("SELECT library FROM libraries")),
    }
    return sorted({*settings.list_libraries(), *settings.emulator.libraries} - known)


def _group_problems(snapshot: Snapshot) -> list[tuple[str, str, int, str]]:
    """Group skips and failures by reason, ignoring the numbers in it."""
    label = "processor, concat_ws(' ', object, model, library), reason"
    kinds: dict[tuple[str, str, str], list[str]] = defaultdict(list)
    for state, processor, subject, reason in snapshot.fetch_rows(
        f"SELECT 'failed', {label} FROM failures "
        f"UNION ALL SELECT 'skipped', {label} FROM skipped ORDER BY ALL"
    ):
        example = f"{subject}: {reason}" if subject else reason
        kinds[state, processor, re.sub(r"-?\d[\d.]*", "", reason)].append(example)
    return [(state, name, len(seen), seen[0]) for (state, name, _), seen in kinds.items()]
