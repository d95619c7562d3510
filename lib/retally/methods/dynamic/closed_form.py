"""The class probabilities of common learners, computed without refitting them for every fold.

Each function gives what the literal loop would, or NaN for a row whose answer rounding or a tie
could decide. The caller refits for those rows, so a formula changes time and never a result.
"""

from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from retally.methods.dynamic.neighbours import Neighbours
from retally.methods.shared import Floats, Integers, tally

MARGIN = 1e-6


class NeighbourVote(ClassifierMixin, BaseEstimator):
    """The default pool's Euclidean k-NN. Its ties go by row order, on any processor."""

    def __init__(self, n_neighbors: int = 5, n_jobs: int | None = None) -> None:
        self.n_neighbors = n_neighbors
        self.n_jobs = n_jobs

    def fit(self, X: Floats, y: Any) -> Self:
        """Index the rows."""
        self.classes_, self.labels_ = np.unique(y, return_inverse=True)
        self.index_ = Neighbours(X)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Each class's share of the neighbours."""
        rows = self.index_.nearest(X, self.n_neighbors, None, self.n_jobs)[1]
        return _shares(self.labels_, rows)

    def predict(self, X: Floats) -> Any:
        """The most frequent class among the neighbours."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def is_plain_knn(learner: Any) -> bool:
    """Whether `learner` is scikit-learn's k-NN with equal votes and Euclidean distance."""
    return (
        type(learner) is KNeighborsClassifier
        and learner.weights == "uniform"
        and (learner.metric, learner.p, learner.metric_params) == ("minkowski", 2, None)
    )


def knn_probabilities(
    index: Neighbours,
    y: Integers,
    X: Floats,
    k: int,
    folds: Integers | None = None,
    n_jobs: int | None = None,
) -> Floats:
    """What a plain k-NN on the rows of `index` says about `X`, or about its own held-out rows.

    Asking scikit-learn instead about doubles the time of a pool's jackknife and of its answers.
    """
    if index.size <= k:
        return np.full((len(X), y.max() + 1), np.nan)
    distances, rows = index.nearest(X, k + 1, None if folds is None else (folds, folds), n_jobs)
    # scikit-learn expands the square, so its rounding grows with the rows' length.
    rounding = 1e-12 * ((X**2).sum(axis=1) + distances[:, k] ** 2)
    clear = distances[:, k] ** 2 > distances[:, k - 1] ** 2 + rounding
    return np.where(clear[:, None], _shares(y, rows[:, :k]), np.nan)


def held_out_probabilities(
    learner: Any, X: Floats, y: Integers, folds: Integers, n_jobs: int | None = None
) -> Floats:
    """What `learner`, trained on the other folds, says about each row."""
    if type(learner) is NeighbourVote:
        rows = Neighbours(X).nearest(X, learner.n_neighbors, (folds, folds), n_jobs)[1]
        return _shares(y, rows)
    if is_plain_knn(learner):
        return knn_probabilities(Neighbours(X), y, X, learner.n_neighbors, folds, n_jobs)
    if type(learner) is GaussianNB and learner.priors is None:
        jackknife, refit = _naive_bayes_jackknife, _naive_bayes
    elif _is_plain_discriminant(learner):
        jackknife, refit = _discriminant_jackknife, _discriminant
    else:
        return np.full((len(X), y.max() + 1), np.nan)
    alone = (np.bincount(folds)[folds] == 1) & (np.bincount(y)[y] > 2)
    X = X - X.mean(axis=0)
    with np.errstate(all="ignore"):
        scores = jackknife(learner, X, y) if alone.any() else np.full((len(X), y.max() + 1), np.nan)
        for fold in np.unique(folds[~alone]):
            test = folds == fold
            if not test.all():
                classes = np.unique(y[~test])
                scores[test] = -np.inf
                train = [X[~test & (y == c)] for c in classes]
                scores[np.ix_(test, classes)] = refit(learner, train, X[test])
        best = np.sort(np.column_stack([scores, np.full(len(X), -np.inf)]), axis=1)
        clear = best[:, -1] - best[:, -2] > MARGIN * (1 + np.abs(best[:, -1]))
        return np.where(clear[:, None], softmax(scores, axis=1), np.nan)


def _is_plain_discriminant(learner: Any) -> bool:
    return (
        type(learner) is LinearDiscriminantAnalysis
        and learner.solver == "lsqr"
        and learner.priors is None
        and learner.covariance_estimator is None
        and not isinstance(learner.shrinkage, str)
    )


def _shares(y: Integers, rows: Integers) -> Floats:
    """Each class's share of the neighbours in `rows`; NaN where there are none."""
    votes = tally(y[rows], int(y.max()) + 1, rows >= 0)
    return np.asarray(votes / np.where(rows[:, :1] < 0, np.nan, votes.sum(axis=1, keepdims=True)))


def _naive_bayes(learner: GaussianNB, train: list[Floats], X: Floats) -> Floats:
    """Log posteriors (rows, classes), from each class's training rows."""
    sizes = np.array([len(rows) for rows in train])
    means = np.array([rows.mean(axis=0) for rows in train])
    variances = np.array([rows.var(axis=0) for rows in train])
    overall = sizes @ (variances + (means - sizes @ means / sizes.sum()) ** 2) / sizes.sum()
    variances += learner.var_smoothing * overall.max()
    variances[variances <= 1e-20 * means**2] = np.nan
    squares = np.array([(X - m) ** 2 @ (1 / v) for m, v in zip(means, variances, strict=True)])
    return np.asarray(np.log(sizes) - (np.log(variances).sum(axis=1) + squares.T) / 2)


def _discriminant(learner: LinearDiscriminantAnalysis, train: list[Floats], X: Floats) -> Floats:
    """Log posteriors (rows, classes), from each class's training rows."""
    shrinkage, means = learner.shrinkage or 0.0, np.array([rows.mean(axis=0) for rows in train])
    centred = np.concatenate([rows - mean for rows, mean in zip(train, means, strict=True)])
    values, axes = np.linalg.eigh(centred.T @ centred / len(centred))
    values = (1 - shrinkage) * values + shrinkage * values.mean()
    if values.min() <= max(MARGIN * values.max(), 1e-20 * (means**2).max()):
        return np.full((len(X), len(train)), np.nan)
    slopes = means @ axes / values @ axes.T
    intercepts = np.log([len(rows) for rows in train]) - (means * slopes).sum(axis=1) / 2
    return np.asarray(X @ slopes.T + intercepts)


def _naive_bayes_jackknife(learner: GaussianNB, X: Floats, y: Integers) -> Floats:
    """Log posteriors (rows, classes), each row taken out of the means and variances."""

    def without(rows: Floats) -> tuple[Floats, Floats]:
        n, mean = len(rows), rows.mean(axis=0)
        whole = ((rows - mean) ** 2).sum(axis=0)
        squares = whole - (rows - mean) ** 2 * n / (n - 1)
        return mean - (rows - mean) / (n - 1), np.maximum(squares, 0) / (n - 1)

    smoothing = learner.var_smoothing * without(X)[1].max(axis=1, keepdims=True)
    scores = np.empty((len(X), y.max() + 1))
    for c in range(scores.shape[1]):
        own = y == c
        mean, variance = (np.tile(v, (len(X), 1)) for v in (X[own].mean(0), X[own].var(0)))
        mean[own], variance[own] = without(X[own])
        # A variance that all but vanishes with the row is mostly rounding error.
        variance += smoothing
        variance[variance < MARGIN * X[own].var(axis=0)] = np.nan
        spread = np.log(variance) + (X - mean) ** 2 / variance
        scores[:, c] = np.log(own.sum() - own) - spread.sum(axis=1) / 2
    return scores


def _discriminant_jackknife(learner: LinearDiscriminantAnalysis, X: Floats, y: Integers) -> Floats:
    """Log posteriors (rows, classes), each row taken out of the scatter by Sherman-Morrison."""
    n, counts = len(X), np.bincount(y)
    scores = np.empty((n, len(counts)))
    shrinkage = learner.shrinkage or 0.0
    means = np.array([X[y == c].mean(axis=0) for c in range(len(counts))])
    values, axes = np.linalg.eigh((X - means[y]).T @ (X - means[y]))
    X, means = X @ axes, means @ axes
    inflation = (counts / (counts - 1))[y, None]
    removed = (X - means[y]) * np.sqrt(inflation)
    trace = values.sum() - (removed**2).sum(axis=1, keepdims=True)
    diagonal = (1 - shrinkage) * values + shrinkage * trace / X.shape[1]
    slack = 1 - (1 - shrinkage) * (removed**2 / diagonal).sum(axis=1)
    for c in range(len(counts)):
        offset = (X - means[c]) * np.where((y == c)[:, None], inflation, 1.0)
        along = (offset * removed / diagonal).sum(axis=1)
        square = (offset**2 / diagonal).sum(axis=1) + (1 - shrinkage) * along**2 / slack
        scores[:, c] = np.log(counts[c] - (y == c)) - (n - 1) * square / 2
    well_posed = (slack > 1e-3) & (diagonal.min(axis=1) > MARGIN * values.max())
    return np.where(well_posed[:, None], scores, np.nan)
