"""A progress bar with the time remaining, or periodic lines if stderr is not a terminal."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import timedelta
from importlib.util import find_spec

from sedcat.processors.contract import Job

LOG_SECONDS = 30.0
# After this long without a result, the measured rate no longer predicts the time remaining.
STALL_SECONDS = 20.0


@contextmanager
def show_progress(
    name: str, jobs: Sequence[Job], *, show: bool
) -> Iterator[Callable[[Sequence[Job]], None]]:
    """Yield a callback that takes the newly finished jobs, if any, and refreshes the display."""
    from rich.console import Console
    from rich.progress import BarColumn, Progress

    console = Console(stderr=True, quiet=not show)
    is_live = console.is_terminal or (console.is_jupyter and bool(find_spec("ipywidgets")))
    total = sum(job.size for job in jobs)
    columns = (f"{name:<11}", BarColumn(), f"{{task.fields[done]:,}} of {total:,}")
    bar = Progress(
        *columns,
        "{task.fields[estimate]}",
        console=console,
        transient=True,
        disable=not (show and is_live),
        speed_estimate_period=300,
    )
    bar.add_task(name, total=sum(job.seconds for job in jobs), done=0, estimate="")
    [task] = bar.tasks
    last_log_time = last_result_time = time.monotonic()

    def advance_progress(finished: Sequence[Job]) -> None:
        nonlocal last_log_time, last_result_time
        now = time.monotonic()
        if finished:
            last_result_time = now
            done = task.fields["done"] + sum(job.size for job in finished)
            bar.update(task.id, advance=sum(job.seconds for job in finished), done=done)
        estimate = _format_estimate(task.time_remaining, now - last_result_time)
        bar.update(task.id, estimate=estimate)
        if not is_live and now - last_log_time > LOG_SECONDS:
            last_log_time = now
            line = f"{name}: {task.fields['done']:,} of {total:,}, {estimate}"
            console.print(line.removesuffix(", "), highlight=False)

    bar.start()
    try:
        yield advance_progress
    finally:
        if not bar.disable:
            bar.stop()


def _format_estimate(remaining_seconds: float | None, idle_seconds: float) -> str:
    if idle_seconds > STALL_SECONDS:
        return f"no result for {timedelta(seconds=round(idle_seconds))}"
    return f"about {timedelta(seconds=round(remaining_seconds))} left" if remaining_seconds else ""
