"""The rival that the paper's abstract mentions: cluster the domain into competence areas."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.cluster import KMeans

from retally.methods.columns import AcceptsTables, TableEncoder, read_labels, read_table
from retally.methods.dynamic.calibration import Calibration, calibration_rows
from retally.methods.dynamic.folds import make_folds
from retally.methods.dynamic.integration import select
from retally.methods.dynamic.neighbours import Neighbours
from retally.methods.dynamic.pool import Pool, TunesLearners, take
from retally.methods.shared import Floats, Integers


class CompetenceAreas:
    """k-means areas of a table, each given to the learner with the fewest errors in it."""

    def __init__(self, X: Any, performance: Any, n_clusters: int, random_state: Any) -> None:
        self._encoder = TableEncoder().fit(X)
        points = self._encoder.matrix(X)
        n_clusters = min(n_clusters, len(np.unique(points, axis=0)))
        # Categories put rows at equal distances, where each BLAS would round its own way.
        points = points + np.random.default_rng(0).normal(0, 1e-5, points.shape)
        centres = KMeans(n_clusters, random_state=random_state).fit(points).cluster_centers_
        self._centres = Neighbours(centres)
        members = self.area(X)[:, None] == np.arange(n_clusters)
        self.errors = members.T @ performance.astype(float) / members.sum(axis=0).clip(1)[:, None]
        self.experts = select(self.errors, performance.mean(axis=0))

    def area(self, X: Any) -> Integers:
        """The area of each row: that of the nearest centre."""
        return self._centres.nearest(self._encoder.matrix(X), 1)[1][:, 0]

    def chosen(self, X: Any) -> Integers:
        """The learner in charge of each row."""
        return self.experts[self.area(X)]


class CompetenceAreaClassifier(TunesLearners, AcceptsTables, ClassifierMixin, BaseEstimator):
    """Cluster the rows, and let each cluster's most accurate learner answer for it.

    The abstract names the idea and no details, so k-means on standardised, one-hot columns is
    our reconstruction.

    Parameters
    ----------
    estimators, cv, n_jobs
        As in `DynamicIntegrationClassifier`.
    n_clusters : int
        The number of areas.
    random_state : int, optional
        Seeds k-means, and the learners whose own `random_state` is unset.

    Attributes
    ----------
    areas_ : CompetenceAreas
        With `errors` (areas, learners), each area's learner in `experts`, and `area(X)`.
    estimators_ : dict
        The fitted learners, by name.

    References
    ----------
    Puuronen, Terziyan and Logvinovsky. Mining several databases with an ensemble of classifiers.

    Examples
    --------
    >>> from retally import load
    >>> wine = load("wine")
    >>> CompetenceAreaClassifier(n_clusters=3).fit(wine.X, wine.y).areas_.errors.shape
    (3, 4)
    """

    def __init__(
        self,
        estimators: Any = None,
        n_clusters: int = 8,
        cv: Any = "auto",
        random_state: Any = 0,
        n_jobs: int | None = None,
    ) -> None:
        self.estimators = estimators
        self.n_clusters = n_clusters
        self.cv = cv
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the learners and share out the areas. A group is held out as a whole."""
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        folds = make_folds(self.cv, codes, labels, groups)
        self.pool_ = Pool(self, X, labels, self.classes_)
        self.estimators_ = self.pool_.learners
        answers, opinions = self.pool_.held_out(X, folds)
        performance = answers != labels[:, None]
        self.areas_ = CompetenceAreas(X, performance, self.n_clusters, self.random_state)
        rows = calibration_rows(labels)
        self.calibration_ = Calibration(opinions[rows], self._say(take(X, rows)), labels[rows])
        return self

    def predict(self, X: Any) -> Any:
        """The class that each query's area's learner gives."""
        read_table(self, X, reset=False)
        chosen = self.areas_.chosen(X)
        return self.classes_[self.pool_.answers(X)[np.arange(len(chosen)), chosen]]

    def predict_proba(self, X: Any) -> Floats:
        """Class probabilities, calibrated on held-out rows, that rank `predict`'s class first."""
        answers = self.predict(X)
        best = np.searchsorted(self.classes_, answers)
        return self.calibration_.probabilities(self.pool_.opinions(X), self._say(X), best)

    def _say(self, X: Any) -> Floats:
        return np.eye(len(self.estimators_))[self.areas_.chosen(X)]
