"""The centroid classifier: one mean vector for each class, compared by cosine."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.extmath import row_norms

from retally.methods.columns import read_labels
from retally.methods.shared import Floats, Integers
from retally.methods.text.vectors import AcceptsSparse, read_vectors


def class_sums(X: Any, labels: Integers, n_classes: int) -> csr_array:
    """The sum of each class's rows, given each row's class position."""
    rows = np.arange(len(labels))
    return csr_array((np.ones(len(labels)), (labels, rows)), (n_classes, len(labels))) @ X


def on_grid(X: Any) -> csr_array:
    """Round to about ten digits, to a grid on which sums are exact and so free of their order.

    Rows of unit length always get the grid 2^-32, and sums on it are exact up to 2^21. The
    shortest row sets the grid, so that a huge one cannot round the others away.
    """
    lengths = row_norms(X)
    shortest = lengths[lengths > 0].min() if lengths.any() else 1
    step = 2.0 ** (np.round(np.log2(shortest)) - 32)
    return csr_array((np.round(X.data / step) * step, X.indices, X.indptr), X.shape)


def _lengths(X: Any) -> Floats:
    """The rows' lengths, with 1 for a row of zeros so that it can be divided by."""
    lengths = row_norms(X)
    return np.where(lengths > 0, lengths, 1)


class CentroidClassifier(AcceptsSparse, ClassifierMixin, BaseEstimator):
    """Choose the class whose mean vector has the highest cosine similarity to a document.

    A document that shares no term with any class gets the most frequent class.

    Attributes
    ----------
    centroids_ : ndarray of shape (classes, terms)
        The mean of each class's training vectors.

    References
    ----------
    "Application of Parallel/Distributed Data Mining Algorithms for Text Classification",
    section "Centroid Classifier". An unsigned sample on an essay site (samplius.com), which
    may retell a paper that we have not seen.

    Examples
    --------
    >>> model = CentroidClassifier().fit([[3, 1], [1, 1], [0, 2]], ["sport", "sport", "tech"])
    >>> model.centroids_.tolist()
    [[2.0, 1.0], [0.0, 2.0]]
    >>> model.predict([[9, 3]]).tolist()
    ['sport']
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Average each class's vectors."""
        X = read_vectors(self, X, reset=True)
        labels = read_labels(self, X, y)
        sums = class_sums(on_grid(X), labels, len(self.classes_))
        return self.fit_sums(sums, np.bincount(labels), self.classes_)

    def fit_sums(self, sums: Any, sizes: Integers, classes: NDArray[Any]) -> Self:
        """Fit from each class's sum of vectors and number of documents."""
        self.classes_, self.n_features_in_ = classes, sums.shape[1]
        self.class_prior_ = sizes / sizes.sum()
        # Stored term by term, the layout in which a sparse product makes no copy.
        self.centroids_ = sums.toarray(order="F")
        self.centroids_ /= sizes[:, None]
        self.lengths_ = _lengths(self.centroids_)
        return self

    def similarities(self, X: Any) -> Floats:
        """The cosine of each document with each centroid."""
        X = read_vectors(self, X, reset=False)
        return np.asarray(X @ self.centroids_.T / self.lengths_ / _lengths(X)[:, None])

    def _scores(self, X: Any) -> Floats:
        similarities = self.similarities(X)
        # Just enough of the prior to break the tie: a calibration must not read it as confidence.
        tie_break = self.class_prior_ * 1e-9
        return np.where(similarities.any(axis=1, keepdims=True), similarities, tie_break)

    def decision_function(self, X: Any) -> Floats:
        """The similarity to each centroid; for two classes, the second minus the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the most similar centroid."""
        winners = self._scores(X).argmax(axis=1)
        return np.asarray(self.classes_[winners])
