"""k-NN's predictions for many values of k from one search, by cosine or by any distance."""

from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from retally.methods.text.knn import CosineKNNClassifier, vote


def cosine_predictions(X: Any, y: Any, queries: Any, ks: Sequence[int]) -> pd.DataFrame:
    """What `CosineKNNClassifier(k, weights)` predicts: a column for each k and kind of vote."""
    model = CosineKNNClassifier(max(ks)).fit(X, y)
    similarities, neighbours = model.most_similar(queries)
    labels, predicted = model.labels_[neighbours], {}
    for k, weights in product(ks, ("uniform", "similarity")):
        shares = vote(similarities[:, :k], labels[:, :k], model.class_prior_, weights)
        predicted[k, weights] = model.classes_[shares.argmax(axis=1)]
    return pd.DataFrame(predicted)


def distance_predictions(distances: NDArray[Any], y: Any, ks: Sequence[int]) -> pd.DataFrame:
    """The plain vote for each k (columns), from distances of shape (queries, documents)."""
    classes, labels = np.unique(y, return_inverse=True)
    # Rounded, so that a tie goes to the earlier document on any machine.
    nearest = np.argsort(distances.round(8), kind="stable")[:, : max(ks)]
    votes = np.eye(len(classes))[labels[nearest]]
    return pd.DataFrame({k: classes[votes[:, :k].sum(axis=1).argmax(axis=1)] for k in ks})


def jaccard_distances(queries: Any, documents: Any) -> NDArray[np.float64]:
    """One minus the share of their terms that two documents both hold, for sparse rows."""
    asked, known = queries.sign(), documents.sign()
    shared = (asked @ known.T).toarray()
    either = np.add.outer(np.ravel(asked.sum(axis=1)), np.ravel(known.sum(axis=1))) - shared
    return np.asarray(1 - shared / np.maximum(either, 1))
