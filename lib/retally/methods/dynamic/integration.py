"""Dynamic integration on one database: trust each learner where it has been right."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin

from retally.methods.columns import AcceptsTables, TableEncoder, read_labels, read_table
from retally.methods.display import ReadableFrame
from retally.methods.dynamic.calibration import Calibration, calibration_rows
from retally.methods.dynamic.folds import make_folds
from retally.methods.dynamic.neighbours import Neighbours
from retally.methods.dynamic.pool import Pool, TunesLearners, take
from retally.methods.shared import Flags, Floats, Integers, tally

CHOICES = {
    "strategy": ("selection", "voting", "voting_with_selection"),
    "weights": ("distance", "uniform"),
    "metric": ("heom", "euclidean"),
}
TIE = 1e-12
"""Local errors this close are equal: they differ only by the order of a sum."""


def local_errors(performance: Any, distances: Floats, rows: Integers, weights: str) -> Floats:
    """E[i] = sum_j w[j] Q[j, i] / sum_j w[j] over a query's neighbours j: (queries, learners)."""
    w = (rows >= 0).astype(float)
    if weights == "distance":
        # As in scikit-learn, neighbours at distance zero take all the weight.
        np.divide(w, distances, out=w, where=distances > 0)
        w = np.where(distances[:, :1] == 0, distances == 0, w)
    w[w.sum(axis=1) == 0] = 1.0
    return np.asarray((w[:, :, None] * performance[rows]).sum(axis=1) / w.sum(axis=1)[:, None])


def best_learners(errors: Floats) -> Flags:
    """Which learners have the least local error, (queries, learners)."""
    return np.asarray(errors <= errors.min(axis=1, keepdims=True) + TIE)


def select(errors: Floats, global_errors: Floats) -> Integers:
    """The learner with the least local error; ties go to the least global error, then the first."""
    return np.asarray(np.where(best_learners(errors), global_errors, np.inf).argmin(axis=1))


def vote_weights(errors: Floats, global_errors: Floats, strategy: str) -> Floats:
    """Each learner's share of the say, (queries, learners)."""
    if strategy == "selection":
        return np.eye(errors.shape[1])[select(errors, global_errors)]
    # The small term settles tied votes, and queries where all have erred, by global error.
    weights = np.maximum(1 - errors, 0) + 1e-9 * (2 - global_errors)
    if strategy == "voting_with_selection":
        middle = (errors.min(axis=1, keepdims=True) + errors.max(axis=1, keepdims=True)) / 2
        weights *= errors <= middle + TIE
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


@dataclass(frozen=True, repr=False)
class Explanation:
    """Why each query got its answer. Every field has one row a query."""

    prediction: pd.Series
    chosen: pd.Series
    """The learner with the least local error: it answers alone under selection."""
    local_errors: pd.DataFrame
    answers: pd.DataFrame
    """What each learner says."""
    weights: pd.DataFrame
    """Each learner's share of the say under the strategy."""
    neighbours: Integers
    """Positions of the nearest training rows, nearest first."""
    distances: Floats

    def to_frame(self) -> pd.DataFrame:
        """All of it but the distances and weights, as one table."""
        near = [" ".join(map(str, rows)) for rows in self.neighbours.tolist()]
        parts = [self.local_errors.add_prefix("local error: "), self.answers.add_prefix("says: ")]
        table = pd.concat([self.prediction, self.chosen, *parts], axis=1)
        return ReadableFrame(table.assign(neighbours=near))

    def __repr__(self) -> str:
        return repr(self.to_frame().round(2))

    def _repr_html_(self) -> str | None:
        return ReadableFrame(self.to_frame().round(2))._repr_html_()


class DynamicIntegrationClassifier(TunesLearners, AcceptsTables, ClassifierMixin, BaseEstimator):
    """Answer each query with the learners that were right about its nearest training rows.

    Fitting records which learner gets which held-out row wrong, then refits all learners on all
    rows. A query's local errors are the weighted means of that record over its neighbours.
    `n_neighbors`, `strategy` and `weights` can be changed after fitting.

    Parameters
    ----------
    estimators : list or dict of unfitted classifiers, optional
        Also a list of (name, classifier). Categories reach a learner one-hot and gaps filled
        with the mean, unless it holds an encoder, an imputer or a `ColumnTransformer` of its own.
        By default `default_pool()`, on standardised numbers.
    n_neighbors : int
    strategy : {"selection", "voting", "voting_with_selection"}
        Take the least local error E, as in the paper; weigh votes by 1 - E; or do so after
        dropping the learners in the upper half of the range of E.
    weights : {"distance", "uniform"}
        A neighbour counts 1/distance, or 1.
    metric : {"heom", "euclidean"}
        HEOM scales numbers by their range and takes categories and gaps. Euclidean is unscaled.
    cv : "auto", "jackknife", int or splitter
        "auto" is the jackknife up to 100 rows and 10 folds above. A splitter must hold out each
        row exactly once.
    n_jobs : int, optional
        Threads that fit the folds and search for neighbours.
    random_state : int, optional
        Seeds the learners whose own `random_state` is unset.

    Attributes
    ----------
    performance_ : ndarray of shape (rows, learners)
        The paper's Q: 1 where the learner, trained without the row, got it wrong.
    held_out_ : ndarray of shape (rows, learners)
        The answers behind Q, as positions in `classes_`.
    global_errors_ : ndarray of shape (learners,)
    estimators_ : dict
        The fitted learners, by name.

    References
    ----------
    Puuronen, Terziyan and Logvinovsky. Mining several databases with an ensemble of classifiers.

    Examples
    --------
    >>> from retally import load
    >>> heart = load("heart")
    >>> model = DynamicIntegrationClassifier().fit(heart.X, heart.y)
    >>> why = model.explain(heart.X.head(3))
    >>> why.neighbours.shape, list(why.local_errors)
    ((3, 15), ['linear', 'naive Bayes', 'tree', '5-NN'])
    """

    def __init__(
        self,
        estimators: Any = None,
        n_neighbors: int = 15,
        strategy: str = "selection",
        weights: str = "distance",
        metric: str = "heom",
        cv: Any = "auto",
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.estimators = estimators
        self.n_neighbors = n_neighbors
        self.strategy = strategy
        self.weights = weights
        self.metric = metric
        self.cv = cv
        self.n_jobs = n_jobs
        self.random_state = random_state

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fill the performance matrix and fit the learners. A group is held out as a whole."""
        self._check_parameters()
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        folds = make_folds(self.cv, codes, labels, groups)
        self.pool_ = Pool(self, X, labels, self.classes_)
        self.held_out_, opinions = self.pool_.held_out(X, folds)
        self.estimators_ = self.pool_.learners
        self.performance_ = (self.held_out_ != labels[:, None]).astype(np.int8)
        self.global_errors_ = self.performance_.mean(axis=0)
        if self.metric == "heom":
            self.encoder_, self.index_ = None, Neighbours.heom(codes, self.columns_.nominal)
        else:
            self.encoder_ = TableEncoder(scale=False).fit(X)
            self.index_ = Neighbours(self.encoder_.matrix(X))
        rows, group = calibration_rows(labels), folds.group
        errors = self.local_errors(take(X, rows), apart=(group[rows], group))
        say = vote_weights(errors, self.global_errors_, self.strategy)
        self.calibration_ = Calibration(opinions[rows], say, labels[rows])
        return self

    def kneighbors(
        self, X: Any, apart: tuple[Integers, Integers] | None = None
    ) -> tuple[Floats, Integers]:
        """Distances and positions of the nearest training rows; see `Neighbours.nearest`."""
        self._check_parameters()
        codes = read_table(self, X, reset=False)
        points = codes if self.encoder_ is None else self.encoder_.matrix(X)
        return self.index_.nearest(points, self.n_neighbors, apart, self.n_jobs)

    def local_errors(self, X: Any, apart: tuple[Integers, Integers] | None = None) -> Floats:
        """Each learner's error around each query, (queries, learners)."""
        distances, rows = self.kneighbors(X, apart)
        return local_errors(self.performance_, distances, rows, self.weights)

    def predict(self, X: Any) -> Any:
        """The class of each query."""
        self._check_parameters()
        read_table(self, X, reset=False)
        answers = self.pool_.answers(X)
        best = answers[:, 0].copy()
        # Where the learners agree, it does not matter who is competent.
        if (split := (answers != answers[:, :1]).any(axis=1)).any():
            errors = self.local_errors(take(X, split))
            weights = vote_weights(errors, self.global_errors_, self.strategy)
            best[split] = tally(answers[split], len(self.classes_), weights).argmax(axis=1)
        return self.classes_[best]

    def predict_proba(self, X: Any) -> Floats:
        """Class probabilities, calibrated on held-out rows, that rank `predict`'s class first."""
        say = vote_weights(self.local_errors(X), self.global_errors_, self.strategy)
        best = tally(self.pool_.answers(X), len(self.classes_), say).argmax(axis=1)
        return self.calibration_.probabilities(self.pool_.opinions(X), say, best)

    def explain(self, X: Any) -> Explanation:
        """The neighbours, local errors and choice behind each prediction."""
        distances, rows = self.kneighbors(X)
        errors = local_errors(self.performance_, distances, rows, self.weights)
        weights = vote_weights(errors, self.global_errors_, self.strategy)
        answers = self.pool_.answers(X)
        best = tally(answers, len(self.classes_), weights).argmax(axis=1)
        index, names = X.index if isinstance(X, pd.DataFrame) else None, list(self.estimators_)
        chosen = np.array(names)[select(errors, self.global_errors_)]
        return Explanation(
            prediction=pd.Series(self.classes_[best], index, name="prediction"),
            chosen=pd.Series(chosen, index, name="chosen"),
            local_errors=pd.DataFrame(errors, index, names),
            answers=pd.DataFrame(self.classes_[answers], index, names),
            weights=pd.DataFrame(weights, index, names),
            neighbours=rows,
            distances=distances,
        )

    def _check_parameters(self) -> None:
        for name, choices in CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        if not isinstance(self.n_neighbors, Integral) or self.n_neighbors < 1:
            raise ValueError(f"n_neighbors must be a positive integer, not {self.n_neighbors!r}")
