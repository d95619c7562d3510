"""Time rival jobs in turn, so that a slow spell of the machine falls on all of them."""

from collections.abc import Callable, Mapping
from time import perf_counter, process_time
from typing import Any, NamedTuple

import pandas as pd

Job = Callable[[], Any]


class Timings(NamedTuple):
    """`seconds` has a row a round and a column a job; `results` are those of the last round."""

    seconds: pd.DataFrame
    results: dict[Any, Any]


def time_in_turn(
    jobs: Mapping[Any, Job], rounds: int, warm_up: int = 0, *, cpu: bool = False
) -> Timings:
    """Run every job once in each round. The `warm_up` rounds come first, and are not recorded.

    Tuples as the jobs' names give columns with several levels. With `cpu`, the seconds are those
    that this process spends computing, which other work on the machine changes far less.
    """
    clock = process_time if cpu else perf_counter
    rows = []
    for _ in range(warm_up + rounds):
        seconds, results = {}, {}
        for name, job in jobs.items():
            start = clock()
            results[name] = job()
            seconds[name] = clock() - start
        rows.append(pd.Series(seconds))
    return Timings(pd.DataFrame(rows[warm_up:]), results)
