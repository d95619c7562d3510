"""Run methods on shared folds and keep one row of scores for each fold."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from retally.datasets.dataset import Dataset
from retally.evidence.folds import Fold
from retally.evidence.parallel import parallel_map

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


def over_folds(trial: Trial, data: Dataset, folds: Sequence[Fold]) -> pd.DataFrame:
    """Call `trial(train, test, seed)` on each fold; its named numbers become the columns.

    Tuples as names give columns with several levels. The index holds each fold's sizes, which
    the corrected interval needs, so any arithmetic on the columns keeps them.
    """
    rows = parallel_map(partial(_on_fold, trial, data), folds)
    index = pd.MultiIndex.from_tuples(
        [(fold.repeat, fold.number, len(fold.train), len(fold.test)) for fold in folds],
        names=["repeat", "fold", "n_train", "n_test"],
    )
    return pd.DataFrame(rows).set_axis(index)


def evaluate(
    models: Mapping[str, Any], data: Dataset, folds: Sequence[Fold], metric: Metric = accuracy
) -> pd.DataFrame:
    """Fit a fresh copy of each model on each fold and score it on the fold's test rows."""
    return over_folds(partial(_score_each, models, metric), data, folds)


def seeded(model: Any, seed: int) -> Any:
    """A fresh copy of `model` in which every unset `random_state` is `seed`."""
    settings = model.get_params()
    unset = [name for name in settings if name.endswith("random_state") and settings[name] is None]
    return clone(model).set_params(**dict.fromkeys(unset, seed))


def _on_fold(trial: Trial, data: Dataset, fold: Fold) -> pd.Series:
    return pd.Series(trial(data.take(fold.train), data.take(fold.test), fold.seed), dtype=float)


def _score_each(
    models: Mapping[str, Any], metric: Metric, train: Dataset, test: Dataset, seed: int
) -> dict[str, float]:
    return {
        name: metric(test.y, seeded(model, seed).fit(train.X, train.y).predict(test.X))
        for name, model in models.items()
    }
