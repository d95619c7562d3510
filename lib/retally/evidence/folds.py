"""Splits that every method in a comparison shares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from retally.datasets.dataset import Dataset
from retally.errors import InputError

Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Fold:
    """One split, with a seed of its own so that no result depends on which worker ran it."""

    repeat: int
    number: int
    train: Rows
    test: Rows
    seed: int


def make_folds(data: Dataset, n_splits: int = 10, repeats: int = 1, seed: int = 0) -> list[Fold]:
    """Repeated stratified cross-validation. Rows of one of `data.groups` stay together.

    Fewer repeats give the first folds of more.
    """
    group = np.arange(len(data)) if data.groups is None else _numbered(data.groups)
    label = np.zeros(len(data), dtype=np.intp) if data.y is None else _numbered(data.y)
    _, first_row, size = np.unique(group, return_index=True, return_counts=True)
    if len(size) < n_splits:
        raise InputError(f"{n_splits} folds need as many separate rows or groups, not {len(size)}.")
    folds = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        # Deal the groups out like cards: class by class, the largest first, otherwise at random.
        order = np.lexsort((rng.permutation(len(size)), -size, label[first_row]))
        hand = (np.argsort(order) % n_splits)[group]
        for number in range(n_splits):
            train, test = np.flatnonzero(hand != number), np.flatnonzero(hand == number)
            folds.append(Fold(repeat, number, train, test, int(rng.integers(2**31))))
    return folds


def holdouts(data: Dataset, test_size: float, repeats: int, seed: int = 0) -> list[Fold]:
    """Independent stratified splits; `test_size` is a share, or a whole number of rows."""
    if data.groups is not None:
        raise ValueError("Hold-outs would part a group's rows: use make_folds.")
    folds = []
    for repeat in range(repeats):
        split_seed, own_seed = np.random.default_rng([seed, repeat]).integers(2**31, size=2)
        train, test = train_test_split(
            np.arange(len(data)), test_size=test_size, stratify=data.y, random_state=split_seed
        )
        folds.append(Fold(repeat, 0, np.sort(train), np.sort(test), int(own_seed)))
    return folds


def _numbered(values: pd.Series) -> Rows:
    return pd.factorize(values, use_na_sentinel=False)[0]
