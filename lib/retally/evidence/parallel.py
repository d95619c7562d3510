"""Where independent tasks run: on this machine's cores, or on a Dask cluster."""

import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from joblib import Parallel, delayed, parallel_config
from threadpoolctl import threadpool_limits
from tqdm import tqdm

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


def parallel_map(function: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """`function` of each item, in order."""
    tasks = [delayed(_alone)(function, item) for item in items]
    with parallel_config(**_workers):
        results = Parallel(return_as="generator")(tasks)
        shown = tqdm(
            results, total=len(tasks), file=sys.stdout, leave=False, disable=not _watched()
        )
        return list(shown)


def _alone(function: Callable[[Item], Result], item: Item) -> Result:
    with parallel_config(backend="sequential"):
        return function(item)


def _watched() -> bool:
    """Whether a person is running the notebook: papermill and nbval allow no input."""
    ipython = sys.modules.get("IPython")
    kernel = getattr(ipython and ipython.get_ipython(), "kernel", None)
    return kernel is not None and bool(kernel.get_parent()["content"].get("allow_stdin"))
