"""Tasks on a user's Dask cluster, which either give their results or fail with the cause."""

import time
import warnings
from collections.abc import Callable, Sequence
from typing import Any

from distributed import Client, KilledWorker
from threadpoolctl import threadpool_limits

from retally.errors import InputError

PATIENCE_SECONDS = 20
"""How long a cluster may be without a worker."""
_PACKAGES = ("retally", "numpy", "scipy", "pandas", "sklearn", "numba")


class Cluster:
    """A connection to a scheduler whose machines have this one's packages."""

    def __init__(self, address: str) -> None:
        self.address = address
        try:
            with warnings.catch_warnings(action="ignore"):  # a mismatch gets an error below
                self._client: Any = Client(address, set_as_default=False, timeout=10)
        except (OSError, ValueError) as error:
            raise InputError(f"No Dask scheduler answers at {address!r}.") from error
        self._checked: set[str] = set()
        # Dask's scheduler unpacks every task, so it needs the packages too.
        self._compare("The scheduler", self._client.run_on_scheduler(_version_reader()))
        self._check_workers()

    def close(self) -> None:
        """Disconnect, and leave the cluster running."""
        self._client.close()

    def run(self, tasks: Sequence[Callable[[], Any]], on_done: Callable[[int], Any]) -> list[Any]:
        """Each task's result, in order. `on_done` hears how many more have ended."""
        with warnings.catch_warnings(action="ignore"):  # of a large graph: the rows travel in it
            futures = self._client.map(_on_one_thread, tasks, pure=False)
        try:
            pending = set(futures)
            while pending:
                # Dask itself would wait for ever on a cluster that has lost its workers.
                self._check_workers()
                time.sleep(0.1)
                pending -= (ended := {future for future in pending if future.done()})
                for failed in (future for future in ended if future.status != "finished"):
                    failed.result()
                on_done(len(ended))
            return list(self._client.gather(futures))
        except KilledWorker as error:
            raise InputError(
                f"A task killed {error.allowed_failures + 1} workers of {self.address} in turn. "
                "They may lack the memory for it: see their logs."
            ) from None
        finally:
            self._client.cancel(futures)

    def _check_workers(self) -> None:
        """Wait a while for there to be a worker, and check each one that has joined."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self._client.status == "running" and not (workers := self._client.nthreads()):
            if time.monotonic() > deadline:
                raise InputError(
                    f"The Dask cluster at {self.address} has had no worker for "
                    f"{PATIENCE_SECONDS} s. Start one or, if they died, see their logs."
                )
            time.sleep(0.2)
        if self._client.status != "running":
            raise InputError(f"The Dask scheduler at {self.address} no longer answers.")
        if new := sorted(workers.keys() - self._checked):
            # One that dies before it answers is left to the scheduler.
            found = self._client.run(_version_reader(), workers=new, on_error="ignore")
            for worker, versions in found.items():
                self._compare(f"The worker {worker}", versions)
            self._checked |= found.keys()

    def _compare(self, who: str, theirs: dict[str, str | None]) -> None:
        for name, ours in _version_reader()().items():
            if theirs[name] != ours:
                has = f"has {name} {theirs[name]}" if theirs[name] else f"cannot import {name}"
                raise InputError(f"{who} {has}. Install {name} {ours} there, as on this machine.")


def _version_reader() -> Callable[[], dict[str, str | None]]:
    """A function that travels as code, so that it runs where retally is not installed."""

    def read() -> dict[str, str | None]:
        import importlib
        import sys

        versions: dict[str, str | None] = {"Python": "{}.{}".format(*sys.version_info)}
        for name in _PACKAGES:
            try:
                versions[name] = importlib.import_module(name).__version__
            except (ImportError, AttributeError):
                versions[name] = None
        return versions

    return read


def _on_one_thread(task: Callable[[], Any]) -> Any:
    with threadpool_limits(1):
        return task()
