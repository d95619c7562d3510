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
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from retally.methods.columns import AcceptsTables, TableEncoder
from retally.methods.dynamic import closed_form
from retally.methods.dynamic.closed_form import NeighbourVote
from retally.methods.dynamic.folds import Folds
from retally.methods.dynamic.neighbours import Neighbours
from retally.methods.shared import Floats, Integers, seeded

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

    def __init__(self, owner: Any, X: Any, y: Integers, classes: Any) -> None:
        """`owner` is the estimator whose `estimators`, `random_state` and `n_jobs` apply."""
        self._n_jobs, default = owner.n_jobs, owner.estimators is None
        unfitted = default_pool(owner.n_jobs) if default else named(owner.estimators)
        if owner.random_state is not None and not default:
            seed = check_random_state(owner.random_state).randint(2**31)
            unfitted = {name: seeded(learner, seed) for name, learner in unfitted.items()}
        self._unfitted = unfitted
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

    def held_out(self, X: Any, folds: Folds) -> tuple[Integers, Floats]:
        """`answers` and `opinions` on the training rows, each from learners that never saw it."""
        inputs, learners = self._inputs(X), enumerate(self._unfitted.values())
        said = [self._cross_predict(one, self._input_for(i, inputs), folds) for i, one in learners]
        answers, opinions = zip(*said, strict=True)
        return np.column_stack(answers), np.stack(opinions, axis=1)

    def answers(self, X: Any) -> Integers:
        """The classes that all learners give, (queries, learners)."""
        inputs = self._inputs(X)
        return np.column_stack([self._answer(i, inputs) for i in range(len(self.learners))])

    def opinions(self, X: Any) -> Floats:
        """Each learner's own class probabilities, (queries, learners, classes)."""
        inputs, learners = self._inputs(X), enumerate(self.learners.values())
        return np.stack(
            [_opinion(one, self._input_for(i, inputs), self._labels) for i, one in learners], axis=1
        )

    def _inputs(self, X: Any) -> Inputs:
        return Inputs(X if any(self._raw) else None, self._encoder.matrix(X))

    def _answer(self, i: int, inputs: Inputs) -> Integers:
        learner = list(self.learners.values())[i]
        shares = np.full((len(inputs.numbers), 1), np.nan)
        if self._index is not None and closed_form.is_plain_knn(learner):
            shares = closed_form.knn_probabilities(
                self._index, self._y, inputs.numbers, learner.n_neighbors, None, self._n_jobs
            )
        answers: Integers = shares.argmax(axis=1)
        if (unsure := np.isnan(shares[:, 0])).any():
            rest = self._input_for(i, inputs if unsure.all() else inputs.take(unsure))
            answers[unsure] = np.searchsorted(self._labels, learner.predict(rest))
        return answers

    def _input_for(self, i: int, inputs: Inputs) -> Any:
        return inputs.table if self._raw[i] else inputs.numbers

    def _cross_predict(self, learner: Any, X: Any, folds: Folds) -> tuple[Integers, Floats]:
        y, n_jobs = self._y, self._n_jobs
        shares = np.full((len(y), len(self._labels)), np.nan)
        if folds.trains is None:
            shares = closed_form.held_out_probabilities(learner, X, y, folds.of_row, n_jobs)
        unsure = np.isnan(shares[:, 0])
        # A row that leaves nothing to train on keeps these: no answer, and no opinion.
        answers = np.where(unsure, -1, shares.argmax(axis=1))
        shares[unsure] = 1 / len(self._labels)
        if len(todo := np.unique(folds.of_row[unsure])):
            batches = np.array_split(todo, min(effective_n_jobs(n_jobs), len(todo)))
            work = (delayed(_refit)(learner, X, y, self._labels, folds, b) for b in batches)
            # Unlike bare threads, these inherit the user's scikit-learn settings.
            for batch in Parallel(len(batches), prefer="threads")(work):
                for rows, labels, opinion in batch:
                    answers[rows], shares[rows] = np.searchsorted(self._labels, labels), opinion
        return answers, shares


def _has_part(learner: Any, kinds: tuple[type, ...]) -> bool:
    return any(isinstance(part, kinds) for part in (learner, *learner.get_params().values()))


def _fit(learner: Any, X: Any, y: Any, **options: Any) -> Any:
    # Most learners refuse a single class, or rows that are all alike; the majority is the answer.
    alike = isinstance(X, np.ndarray) and (X[0] == X[-1]).all() and (X[0] == X).all()
    too_few = isinstance(learner, LinearDiscriminantAnalysis) and len(set(y)) == len(y)
    if alike or too_few or (y == y[0]).all():
        return DummyClassifier().fit(X, y)
    return learner.fit(X, y, **options)


def _opinion(fitted: Any, X: Any, labels: Any, **options: Any) -> Floats:
    """A learner's probabilities for all `labels`; all on its answer if it offers none."""
    if not hasattr(fitted, "predict_proba"):
        return np.asarray(np.asarray(fitted.predict(X))[:, None] == labels, dtype=float)
    own = np.nan_to_num(fitted.predict_proba(X, **options))
    shares = np.zeros((len(own), len(labels)))
    shares[:, np.searchsorted(labels, fitted.classes_)] = own
    return shares


def _refit(
    learner: Any, X: Any, y: Integers, labels: Any, folds: Folds, batch: Integers
) -> list[tuple[Integers, Any, Floats]]:
    """Each fold's test rows, and the answers and opinion of a fresh copy trained without them."""
    # The fit on all rows has already checked the parameters and the numbers.
    blank, options, said = clone(learner), {}, []
    if type(learner) is DecisionTreeClassifier:
        X, options = X.astype(np.float32), {"check_input": False}
    with config_context(skip_parameter_validation=True, assume_finite=isinstance(X, np.ndarray)):
        for train, test in map(folds.split, batch):
            if len(train):
                fitted = _fit(deepcopy(blank), take(X, train), labels[y[train]], **options)
                rows, unchecked = take(X, test), options if type(fitted) is type(learner) else {}
                answers = fitted.predict(rows, **unchecked)
                said.append((test, answers, _opinion(fitted, rows, labels, **unchecked)))
    return said
