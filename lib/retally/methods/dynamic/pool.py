"""The learners of an ensemble: what each is fed, its held-out answers, and its final fit."""

import warnings
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from joblib import effective_n_jobs
from sklearn import config_context
from sklearn.base import RegressorMixin, clone
from sklearn.compose import ColumnTransformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.impute import KNNImputer, SimpleImputer
from sklearn.naive_bayes import GaussianNB
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, TargetEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.parallel import Parallel, delayed

from retally.methods.columns import AcceptsTables, TableEncoder
from retally.methods.dynamic import closed_form
from retally.methods.dynamic.closed_form import UNSURE, NeighbourVote
from retally.methods.dynamic.folds import Folds
from retally.methods.dynamic.neighbours import Neighbours
from retally.methods.shared import Floats, Integers

READS_TABLES = (AcceptsTables, ColumnTransformer, OneHotEncoder, OrdinalEncoder, TargetEncoder)
READS_GAPS = (SimpleImputer, KNNImputer)


def default_pool(n_jobs: int | None = None) -> dict[str, Any]:
    """Four quick learners that err in different ways. They expect standardised numbers."""
    return {
        "linear": LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05),
        "naive Bayes": GaussianNB(var_smoothing=0.01),
        "tree": DecisionTreeClassifier(max_depth=10, min_samples_leaf=3, random_state=0),
        "5-NN": NeighbourVote(5, n_jobs),
    }


def named(estimators: Any) -> dict[str, Any]:
    """Read a dict, a list of (name, learner), or a list of learners."""
    if not isinstance(estimators, Mapping | list | tuple) or not estimators:
        raise ValueError(f"estimators must be a list or dict of classifiers, not {estimators!r}")
    learners: dict[str, Any] = {}
    for entry in estimators.items() if isinstance(estimators, Mapping) else estimators:
        name, learner = entry if isinstance(entry, tuple) else (type(entry).__name__, entry)
        learns = hasattr(learner, "fit") and hasattr(learner, "predict")
        if not learns or isinstance(learner, type | RegressorMixin):
            raise ValueError(f"estimators holds {learner!r}, which is not a classifier")
        learners[f"{name} {len(learners) + 1}" if name in learners else str(name)] = learner
    return learners


class TunesLearners:
    """Lets a grid search reach into `estimators`. List it before `BaseEstimator`."""

    estimators: Any

    def set_params(self, **params: Any) -> Self:
        """Set parameters; `tree__max_depth` sets one of the learner named `tree`."""
        own = {key: value for key, value in params.items() if "__" not in key}
        super().set_params(**own)  # type: ignore[misc]
        for key in (key for key in params if key not in own):
            name, parameter = key.split("__", 1)
            learners = {} if self.estimators is None else named(self.estimators)
            if name not in learners:
                raise ValueError(f"Cannot set {key}: estimators has no learner named {name!r}")
            learners[name].set_params(**{parameter: params[key]})
        return self


@dataclass(frozen=True)
class Inputs:
    """The same rows as the user gave them and as finite numbers."""

    table: Any
    numbers: Floats

    def take(self, rows: Any) -> "Inputs":
        """The rows at these positions, or under this mask."""
        return Inputs(None if self.table is None else take(self.table, rows), self.numbers[rows])


def take(X: Any, rows: Any) -> Any:
    """Rows of a DataFrame or an array, by position."""
    return (
        X.iloc[rows]
        if isinstance(X, pd.DataFrame)
        else np.asarray(X, dtype=object if isinstance(X, list) else None)[rows]
    )


class Pool:
    """Learners fitted to one table. Labels go in and come out as positions in `classes`.

    `learners` holds each by name, fitted on all rows.
    """

    def __init__(
        self, estimators: Any, X: Any, y: Integers, classes: Any, n_jobs: int | None
    ) -> None:
        self._n_jobs = n_jobs
        default = estimators is None
        self._unfitted = unfitted = default_pool(n_jobs) if default else named(estimators)
        self._encoder = TableEncoder(scale=default).fit(X)
        readers = READS_TABLES + (() if self._encoder.columns_.nominal.any() else READS_GAPS)
        self._raw = [_has_part(learner, readers) for learner in unfitted.values()]
        # A user's learner may name classes in its parameters, so it gets the real labels.
        self._labels, self._y = np.arange(len(classes)) if default else classes, y
        inputs = self._inputs(X)
        with warnings.catch_warnings():
            # The discriminant says this of a class with one row, and then handles it well.
            warnings.filterwarnings("ignore", "Only one sample available")
            self.learners = {
                name: _fit(clone(learner), self._input_for(i, inputs), self._labels[y])
                for i, (name, learner) in enumerate(unfitted.items())
            }
        plain = any(map(closed_form.is_plain_knn, self.learners.values()))
        self._index = Neighbours(inputs.numbers) if plain else None

    def held_out(self, X: Any, folds: Folds) -> Integers:
        """What each learner says about each training row when trained without the row's fold."""
        inputs, learners = self._inputs(X), enumerate(self._unfitted.values())
        return np.column_stack(
            [self._cross_predict(one, self._input_for(i, inputs), folds) for i, one in learners]
        )

    def answers(self, X: Any) -> Integers:
        """The classes that all learners give, (queries, learners)."""
        inputs = self._inputs(X)
        return np.column_stack([self._answer(i, inputs) for i in range(len(self.learners))])

    def chosen_probabilities(self, chosen: Integers, X: Any) -> Floats:
        """The chosen learner's probabilities; all on its answer if it offers none."""
        inputs, shares = self._inputs(X), np.zeros((len(chosen), len(self._labels)))
        for i, learner in enumerate(self.learners.values()):
            rows = np.flatnonzero(chosen == i)
            if len(rows) and hasattr(learner, "predict_proba"):
                shares[rows] = learner.predict_proba(self._input_for(i, inputs.take(rows)))
            elif len(rows):
                shares[rows, self._answer(i, inputs.take(rows))] = 1.0
        return shares

    def _inputs(self, X: Any) -> Inputs:
        return Inputs(X if any(self._raw) else None, self._encoder.matrix(X))

    def _answer(self, i: int, inputs: Inputs) -> Integers:
        learner = list(self.learners.values())[i]
        answers = np.full(len(inputs.numbers), UNSURE)
        if self._index is not None and closed_form.is_plain_knn(learner):
            k = learner.n_neighbors
            answers = closed_form.knn_answers(
                self._index, self._y, inputs.numbers, k, None, self._n_jobs
            )
        if (unsure := answers == UNSURE).any():
            rest = self._input_for(i, inputs if unsure.all() else inputs.take(unsure))
            answers[unsure] = np.searchsorted(self._labels, learner.predict(rest))
        return answers

    def _input_for(self, i: int, inputs: Inputs) -> Any:
        return inputs.table if self._raw[i] else inputs.numbers

    def _cross_predict(self, learner: Any, X: Any, folds: Folds) -> Integers:
        answers = np.full(len(self._y), UNSURE)
        if folds.trains is None:
            answers = closed_form.held_out_answers(learner, X, self._y, folds.of_row, self._n_jobs)
        todo = np.unique(folds.of_row[answers == UNSURE])
        if not len(todo):
            return answers
        batches = np.array_split(todo, min(effective_n_jobs(self._n_jobs), len(todo)))
        work = (delayed(_refit)(learner, X, self._labels[self._y], folds, b) for b in batches)
        for batch in Parallel(len(batches), prefer="threads")(work):
            for rows, labels in batch:
                answers[rows] = np.searchsorted(self._labels, labels)
        return answers


def _has_part(learner: Any, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in (learner, *learner.get_params().values()))


def _fit(learner: Any, X: Any, y: Any, **options: Any) -> Any:
    # Most learners refuse a single class, or rows that are all alike; the majority is the answer.
    alike = isinstance(X, np.ndarray) and (X[0] == X[-1]).all() and (X[0] == X).all()
    too_few = isinstance(learner, LinearDiscriminantAnalysis) and len(set(y)) == len(y)
    if alike or too_few or (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    return learner.fit(X, y, **options)


def _refit(learner: Any, X: Any, y: Any, folds: Folds, batch: Integers) -> list[tuple[Any, Any]]:
    """Each fold's test rows, and what a fresh copy trained without them says about them."""
    # The fit on all rows has already checked the parameters and the numbers.
    blank, options, answers = clone(learner), {}, []
    if type(learner) is DecisionTreeClassifier:
        X, options = X.astype(np.float32), {"check_input": False}
    with config_context(skip_parameter_validation=True, assume_finite=isinstance(X, np.ndarray)):
        for train, test in map(folds.split, batch):
            if len(train):
                fitted = _fit(deepcopy(blank), take(X, train), y[train], **options)
                unchecked = options if type(fitted) is type(learner) else {}
                answers.append((test, fitted.predict(take(X, test), **unchecked)))
    return answers
