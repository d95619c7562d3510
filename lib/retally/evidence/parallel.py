"""Where independent tasks run: on this machine's cores, or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from retally import paths
from retally.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")

_workers: dict[str, Any] = {"n_jobs": 1}


def use_workers(n_jobs: int, scheduler: str | None = None) -> None:
    """Send later tasks to `n_jobs` local processes (-1: one a core), or to a scheduler's."""
    # One thread a task: sums keep their order, and workers don't fight over cores.
    threadpool_limits(1)
    _workers.clear()
    if scheduler is None:
        _workers.update(backend="loky", n_jobs=n_jobs, inner_max_num_threads=1)
        return
    from distributed import Client

    try:
        client = Client(scheduler, set_as_default=False, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"No Dask scheduler answers at {scheduler!r}.") from error
    _workers.update(backend="dask", n_jobs=-1, client=client)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], counting: str = "tasks"
) -> list[Result]:
    """`function` of each item, in order. `counting` tells the progress bar what the items are."""
    tasks = [delayed(_alone)(function, item) for item in items]
    # A bar would change a saved output at every run, so only Jupyter's own sessions get one.
    hidden = paths.SESSION_VARIABLE not in os.environ
    layout = "{n} of {total} {desc} |{bar:20}| {remaining} left"
    bar = tqdm(
        total=len(tasks),
        desc=counting,
        bar_format=layout,
        file=sys.stdout,
        leave=False,
        disable=hidden,
    )
    with parallel_config(**_workers), bar:
        results = []
        for result in Parallel(return_as="generator")(tasks):
            results.append(result)
            bar.update()
        return results


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    with parallel_config(backend="sequential"):
        return function(item)
