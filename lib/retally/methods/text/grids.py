"""Predictions for a whole grid of settings, from the work that those settings share.

Each function takes sparse training rows, their labels and sparse queries, and gives the predicted
labels by setting.
"""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
from numpy.typing import NDArray

from retally.methods.text.centroid import class_sums
from retally.methods.text.distances import all_distances
from retally.methods.text.knn import CosineKNNClassifier, vote

Predictions = dict[Any, NDArray[Any]]


def bayes_predictions(counts: Any, y: Any, queries: Any, alphas: Sequence[float]) -> Predictions:
    """What `MultinomialNB(alpha=alpha)` predicts, for each alpha."""
    classes, labels = np.unique(y, return_inverse=True)
    sums, predicted = class_sums(counts, labels, len(classes)).toarray(), {}
    for alpha in alphas:
        smoothed = sums + alpha
        log_chances = np.log(smoothed / smoothed.sum(axis=1, keepdims=True))
        scores = queries @ log_chances.T + np.log(np.bincount(labels))
        predicted[alpha] = classes[scores.argmax(axis=1)]
    return predicted


def cosine_predictions(X: Any, y: Any, queries: Any, ks: Sequence[int]) -> Predictions:
    """What `CosineKNNClassifier(k, weights)` predicts, for each k and kind of vote."""
    model = CosineKNNClassifier(max(ks)).fit(X, y)
    similarities, neighbours = model.most_similar(queries)
    labels, predicted = model.labels_[neighbours], {}
    for k, weights in product(ks, ("uniform", "similarity")):
        shares = vote(similarities[:, :k], labels[:, :k], model.class_prior_, weights)
        predicted[k, weights] = model.classes_[shares.argmax(axis=1)]
    return predicted


def distance_predictions(X: Any, y: Any, queries: Any, ks: Sequence[int]) -> Predictions:
    """The plain vote of the k nearest documents, for each of `all_distances` and each k."""
    classes, labels = np.unique(y, return_inverse=True)
    predicted = {}
    for name, distances in all_distances(queries, X).items():
        votes = np.eye(len(classes))[labels[nearest_first(distances)[:, : max(ks)]]].cumsum(axis=1)
        for k in ks:
            predicted[name, k] = classes[votes[:, min(k, len(labels)) - 1].argmax(axis=1)]
    return predicted


def nearest_first(distances: NDArray[np.float64]) -> NDArray[np.int64]:
    """Each row's positions by distance. To eight decimals, a tie goes to the earlier position."""
    # Sorting one integer that holds both is several times faster than a stable argsort.
    n = distances.shape[1]
    keys = np.rint(distances * 1e8).astype(np.int64) * n + np.arange(n)
    return np.asarray(np.sort(keys) % n)
