"""Progress of a long import on stderr: a bar in a terminal, and periodic lines in a log."""

import sys
import time
from collections.abc import Iterable, Iterator, Sized

LOG_SECONDS = 10.0


def track_progress[T](
    label: str, steps: Iterable[T], total: int = 0, *, min_steps: int = 3
) -> Iterator[T]:
    """Yield `steps`. `total` estimates their number, if they have no length."""
    total = len(steps) if isinstance(steps, Sized) else total
    if total < min_steps:
        yield from steps
        return
    if sys.stderr.isatty():
        from rich.console import Console
        from rich.progress import track

        yield from track(steps, label, total, console=Console(stderr=True), transient=True)
        return
    last_logged = time.monotonic()
    for index, step in enumerate(steps):
        if time.monotonic() - last_logged > LOG_SECONDS:
            last_logged = time.monotonic()
            print(f"{label}: {min(index / total, 0.99):.0%}", file=sys.stderr, flush=True)
        yield step
