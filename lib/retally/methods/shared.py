"""What the methods share: array types, threads, votes, samples and folds.

Other layers import this module too, so it loads neither numba nor scikit-learn.
"""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]
Codes = NDArray[np.int32]
"""A discrete table, (rows, columns), whose values count up from 0 in each column."""


def in_threads(work: Callable[[Any], None], items: Sequence[Any], n_jobs: int | None) -> None:
    """Call `work` on each item. Threads only gain where it runs kernels, which release the GIL."""
    if len(items) <= 1 or (threads := effective_n_jobs(n_jobs)) == 1:
        for item in items:
            work(item)
    else:
        with ThreadPoolExecutor(threads) as pool:
            list(pool.map(work, items))


def tally(votes: Integers, n_classes: int, weights: Floats | Flags) -> Floats:
    """Add up `votes` and their `weights`, both (rows, voters), into (rows, classes)."""
    slots = votes + n_classes * np.arange(len(votes))[:, None]
    totals = np.bincount(slots.ravel(), weights.ravel(), len(votes) * n_classes)
    return np.asarray(totals.reshape(len(votes), n_classes), dtype=float)


def generator(random_state: Any) -> np.random.Generator:
    """A NumPy generator from anything that scikit-learn takes as a `random_state`."""
    from sklearn.utils import check_random_state

    return np.random.default_rng(check_random_state(random_state).randint(2**31))


def seeded(model: Any, seed: int) -> Any:
    """A fresh copy of `model` in which every unset `random_state` is `seed`."""
    from sklearn.base import clone

    settings = model.get_params()
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))


def stratified_sample(labels: Integers, share: float, rng: np.random.Generator) -> Flags:
    """Choose a share of each class: never all its rows, and at least one if it can spare one."""
    chosen = np.zeros(len(labels), dtype=bool)
    for label in np.unique(labels):
        rows = rng.permutation(np.flatnonzero(labels == label))
        chosen[rows[: min(max(round(share * len(rows)), 1), len(rows) - 1)]] = True
    return chosen


def stratified_bootstrap(
    labels: Integers, rng: np.random.Generator, sizes: Integers | None = None
) -> Integers:
    """Draw rows with replacement: `sizes` from each class, or as many as it has."""
    sizes = np.bincount(labels) if sizes is None else sizes
    return np.concatenate([rng.choice(np.flatnonzero(labels == c), n) for c, n in enumerate(sizes)])


def number_groups(values: Any) -> Integers:
    """Number equal values 0, 1, ... by first appearance. Each gap is a group of its own."""
    codes = pd.factorize(pd.Series(values))[0]
    return np.asarray(pd.factorize(np.where(codes < 0, -1 - np.arange(len(codes)), codes))[0])


def deal_folds(groups: Integers, labels: Integers, n_folds: int, *keys: NDArray[Any]) -> Integers:
    """Each row's fold, from dealing the numbered groups out like cards, class by class.

    A group has the class of its first row. Within a class, `keys` (one value a group) set the
    order as in `numpy.lexsort`, and the groups' numbers settle what they leave open.
    """
    first_rows = np.unique(groups, return_index=True)[1]
    order = np.lexsort((*keys, labels[first_rows]))
    return np.asarray(np.argsort(order)[groups] % n_folds)
