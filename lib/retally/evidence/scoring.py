"""Run methods on shared folds and keep one row of scores for each fold."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from retally.datasets.dataset import Dataset
from retally.evidence.folds import Fold, make_folds
from retally.evidence.parallel import parallel_map
from retally.methods.shared import seeded as seeded

Metric = Callable[[Any, Any], float]
Trial = Callable[[Dataset, Dataset, int], Mapping[Any, Any] | pd.Series]


def accuracy(truth: Any, predicted: Any) -> float:
    """The share of rows that are right."""
    return float(np.mean(np.asarray(truth) == np.asarray(predicted)))


def balanced_accuracy(truth: Any, predicted: Any) -> float:
    """The mean recall over the classes that occur in `truth`."""
    right = np.asarray(truth) == np.asarray(predicted)
    classes = pd.factorize(np.asarray(truth))[0]
    return float(np.mean(np.bincount(classes, right) / np.bincount(classes)))


def over_folds(
    trial: Trial, data: Dataset, folds: Sequence[Fold], counting: str = ""
) -> pd.DataFrame:
    """Call `trial(train, test, seed)` on each fold; its named numbers become the columns.

    Tuples as names give columns with several levels. The index holds each fold's sizes, which
    the corrected interval needs, so any arithmetic on the columns keeps them. `counting` tells
    the progress bar what the folds are for.
    """
    tasks = [(data.name, data, fold) for fold in folds]
    return _run(trial, tasks, counting or data.name).droplevel("data")


def over_tables(
    trial: Trial, tables: Mapping[str, Dataset], n_splits: int, seed: int, counting: str = ""
) -> pd.DataFrame:
    """`over_folds` on `n_splits` folds of each table, with its name as the index's level "data"."""
    tasks = [
        (name, table, fold)
        for name, table in tables.items()
        for fold in make_folds(table, n_splits, seed=seed)
    ]
    return _run(trial, tasks, counting or f"{len(tables)} tables")


def score_each(
    models: Mapping[str, Any], train: Dataset, test: Dataset, seed: int, metric: Metric = accuracy
) -> dict[str, float]:
    """The plainest trial: fit a fresh copy of each model, and score it on the test rows."""
    return {
        name: metric(test.y, seeded(model, seed).fit(train.X, train.y).predict(test.X))
        for name, model in models.items()
    }


def evaluate(
    models: Mapping[str, Any], data: Dataset, folds: Sequence[Fold], metric: Metric = accuracy
) -> pd.DataFrame:
    """`score_each` on every fold: one column a model."""
    return over_folds(partial(score_each, models, metric=metric), data, folds)


def _run(trial: Trial, tasks: list[tuple[str, Dataset, Fold]], counting: str) -> pd.DataFrame:
    rows = parallel_map(partial(_on_fold, trial), tasks, f"folds: {counting}")
    index = pd.MultiIndex.from_tuples(
        [(name, f.repeat, f.number, len(f.train), len(f.test)) for name, _, f in tasks],
        names=["data", "repeat", "fold", "n_train", "n_test"],
    )
    return pd.DataFrame(rows).set_axis(index)


def _on_fold(trial: Trial, task: tuple[str, Dataset, Fold]) -> pd.Series:
    _, data, fold = task
    return pd.Series(trial(data.take(fold.train), data.take(fold.test), fold.seed), dtype=float)
