"""Where independent tasks run: on this machine's cores, or on a Dask cluster."""

import os
import sys
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

from retally import paths

Item = TypeVar("Item")
Result = TypeVar("Result")

_workers: dict[str, Any] = {"n_jobs": 1}


def use_workers(n_jobs: int, scheduler: str | None = None) -> None:
    """Send later tasks to `n_jobs` local processes (-1: one a core), or to a scheduler's."""
    # One thread a task: sums keep their order, and workers don't fight over cores.
    threadpool_limits(1)
    if cluster := _workers.pop("cluster", None):
        cluster.close()
    _workers["n_jobs"] = n_jobs
    if scheduler is not None:
        from retally.evidence.cluster import Cluster

        _workers["cluster"] = Cluster(scheduler)


def parallel_map(
    function: Callable[[Item], Result], items: Iterable[Item], counting: str = "tasks"
) -> list[Result]:
    """`function` of each item, in order. `counting` tells the progress bar what the items are."""
    tasks = [partial(_alone, function, item) for item in items]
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
    local = parallel_config("loky", n_jobs=_workers["n_jobs"], inner_max_num_threads=1)
    with local, bar:
        if "cluster" in _workers:
            return list(_workers["cluster"].run(tasks, bar.update))
        results = []
        for result in Parallel(return_as="generator")(delayed(task)() for task in tasks):
            results.append(result)
            bar.update()
        return results


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    with parallel_config(backend="sequential"):
        return function(item)
