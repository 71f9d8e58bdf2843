"""Splits the work of one job across the workers of the run."""

import sys
from collections.abc import Callable, Sequence


def map_on_workers[Shared, Item, Result](
    function: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
) -> list[Result]:
    """`function(shared, item)` for each item, in order; serially unless on a Dask worker.

    `shared` is sent to each worker once.
    """
    if not _is_dask_task():
        return [function(shared, item) for item in items]
    import dask
    from distributed import worker_client

    # `shared` may be large, and is sent in one piece on purpose.
    no_warning = {"distributed.admin.large-graph-warning-threshold": "1TB"}
    with dask.config.set(no_warning), worker_client() as client:
        # A task, unlike scattered data, is recomputed if the worker that holds it dies.
        future = client.submit(lambda: shared, pure=False)
        return list(client.gather([client.submit(function, future, i, pure=False) for i in items]))


def _is_dask_task() -> bool:
    if "distributed" not in sys.modules:
        return False
    from distributed import get_worker

    try:
        get_worker()
    except ValueError:
        return False
    return True
