"""Splits that every method in a comparison shares."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.model_selection import train_test_split

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.methods.shared import deal_folds, number_groups, stratified_sample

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

    Fewer repeats give the first folds of more. With one group to a fold, a repeat could only be
    the same folds again and would narrow an interval for nothing, so none is made.
    """
    group = np.arange(len(data)) if data.groups is None else number_groups(data.groups)
    label = np.zeros(len(data), dtype=np.intp) if data.y is None else number_groups(data.y)
    n_groups = len(np.unique(group))
    if n_groups < n_splits:
        raise InputError(f"{n_splits} folds need as many separate rows or groups, not {n_groups}.")
    if data.groups is not None and n_groups == n_splits:
        repeats = 1
    # A group counts as its rarest class, which spreads that class over the folds.
    rarest_row = pd.Series(np.bincount(label)[label]).groupby(group).idxmin().to_numpy()
    folds = []
    for repeat in range(repeats):
        rng = np.random.default_rng([seed, repeat])
        hand = deal_folds(group, label[rarest_row][group], n_splits, rng.permutation(n_groups))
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


def capped(data: Dataset, max_rows: int, min_class_rows: int, seed: int = 0) -> Dataset:
    """A stratified sample of about `max_rows` at most, without the classes too rare to test.

    A class is set aside if the sample would hold fewer than `min_class_rows` of it.
    """
    label = number_groups(data.y)
    sizes = np.bincount(label)
    common = sizes * min(1, max_rows / len(data)) >= min_class_rows
    data, label = data.take(common[label]), label[common[label]]
    if len(data) <= max_rows:
        return data
    return data.take(stratified_sample(label, max_rows / len(data), np.random.default_rng(seed)))
