"""Exact k nearest neighbours by cosine similarity."""

import threading
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from retally.methods.columns import read_labels
from retally.methods.shared import Floats, Integers, in_threads, tally
from retally.methods.text.search import (
    MOST_DOCUMENTS,
    build_shard,
    search,
    to_unit_length,
)
from retally.methods.text.vectors import AcceptsSparse, read_vectors

_QUERIES_PER_TASK = 256
_scratch = threading.local()


class CosineIndex:
    """Documents ready for search. Memory grows with their entries, and with queries times k."""

    def __init__(self, X: Any) -> None:
        self.size, width = X.shape
        self.shards = [
            (start, tuple(build_shard(*_rows(X, start, start + MOST_DOCUMENTS), width)))
            for start in range(0, self.size, MOST_DOCUMENTS)
        ]

    def __sizeof__(self) -> int:
        # Told the true size, Dask sends queries to an index and not the index to them.
        return sum(np.asarray(field).nbytes for _, shard in self.shards for field in shard)

    def nearest(self, queries: Any, k: int, n_jobs: int | None = None) -> tuple[Floats, Integers]:
        """Similarities and positions of each query's k nearest documents, the nearest first."""
        n_queries = queries.shape[0]
        similarities = np.full((n_queries, min(k, self.size)), -np.inf)
        neighbours = np.zeros(similarities.shape, np.int64)

        def fill(start: int) -> None:
            rows = slice(start, start + _QUERIES_PER_TASK)
            indptr, terms, weights = _rows(queries, rows.start, rows.stop)
            weights = to_unit_length(indptr, weights)
            found, zeros = (similarities[rows], neighbours[rows]), _zeros(queries.shape[1])
            for offset, shard in self.shards:
                search(shard, offset, indptr, terms, weights, *found, zeros)

        in_threads(fill, range(0, n_queries, _QUERIES_PER_TASK), n_jobs)
        return similarities, neighbours


def _zeros(width: int) -> Floats:
    # Kept for each thread: a fresh array would cost more than the search for one query.
    if len(getattr(_scratch, "zeros", ())) < width:
        _scratch.zeros = np.zeros(width)
    return np.asarray(_scratch.zeros)


def _rows(X: Any, start: int, stop: int) -> tuple[Integers, NDArray[np.uint32], Floats]:
    indptr = X.indptr[start : stop + 1].astype(np.int64)
    first, last = indptr[0], indptr[-1]
    return indptr - first, X.indices[first:last].astype(np.uint32), X.data[first:last]


def vote(similarities: Floats, labels: Integers, prior: Floats, weights: str) -> Floats:
    """Each class's share of the votes, from the neighbours' similarities and class positions.

    A neighbour with no term in common has no vote. Without votes, the shares are the prior's.
    """
    strength = similarities != 0 if weights == "uniform" else np.maximum(similarities, 0)
    votes = tally(labels, len(prior), strength)
    total = votes.sum(axis=1, keepdims=True)
    if not total.all():
        votes, total = np.where(total > 0, votes, prior), np.where(total > 0, total, 1)
    return np.asarray(votes / total)


class CosineKNNClassifier(AcceptsSparse, ClassifierMixin, BaseEstimator):
    """Let the k training documents with the highest cosine similarity vote.

    The search is exact. Of equally similar documents the earlier is nearer, and of classes with
    equal votes the first in `classes_` wins. A document that shares no term with any training
    document gets the most frequent class.

    Parameters
    ----------
    n_neighbors : int
        The paper's k. With fewer training documents than this, all of them vote.
    weights : {"uniform", "similarity"}
        Whether a vote counts one, or the neighbour's similarity.
    n_jobs : int, optional
        Threads for the search; -1 uses every core. The result does not depend on it.

    References
    ----------
    "Application of Parallel/Distributed Data Mining Algorithms for Text Classification",
    section "k-NN Classifier". An unsigned sample on an essay site (samplius.com), which
    may retell a paper that we have not seen.

    Examples
    --------
    >>> model = CosineKNNClassifier(n_neighbors=1).fit([[3, 1], [0, 2]], ["sport", "tech"])
    >>> model.predict([[1, 9]]).tolist()
    ['tech']
    """

    def __init__(
        self, n_neighbors: int = 10, weights: str = "uniform", n_jobs: int | None = None
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Refuse settings that have no meaning."""
        _check_k(self.n_neighbors)
        if self.weights not in ("uniform", "similarity"):
            raise ValueError(f"weights must be 'uniform' or 'similarity', got {self.weights!r}")

    def fit(self, X: Any, y: Any) -> Self:
        """Index the training documents."""
        self.check_parameters()
        X = read_vectors(self, X, reset=True)
        self.labels_ = read_labels(self, X, y)
        self.class_prior_ = np.bincount(self.labels_) / len(self.labels_)
        self.index_ = CosineIndex(X)
        return self

    def kneighbors(self, X: Any, n_neighbors: int | None = None) -> tuple[Floats, Integers]:
        """Cosine distances (1 - similarity) and positions of the nearest training documents."""
        similarities, neighbours = self.most_similar(X, n_neighbors)
        return np.maximum(1 - similarities, 0), neighbours

    def most_similar(self, X: Any, n_neighbors: int | None = None) -> tuple[Floats, Integers]:
        """Similarities and positions of the nearest training documents, the nearest first."""
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        _check_k(k)
        X = read_vectors(self, X, reset=False)
        return self.index_.nearest(X, k, self.n_jobs)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes."""
        similarities, neighbours = self.most_similar(X)
        return vote(similarities, self.labels_[neighbours], self.class_prior_, self.weights)

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the most votes."""
        winners = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])


def _check_k(k: Any) -> None:
    if not isinstance(k, Integral) or k < 1:
        raise ValueError(f"n_neighbors must be a whole number of at least 1, got {k!r}")
