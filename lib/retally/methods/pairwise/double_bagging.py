"""Double bagging, the strongest rival in the paper's Table 13."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from retally.methods.columns import read_labels
from retally.methods.shared import Floats, Integers, Singles


class DoubleBaggingClassifier(ClassifierMixin, BaseEstimator):
    """Bagged trees, each of which also sees a linear discriminant fitted on its out-of-bag rows.

    Parameters
    ----------
    n_estimators : int
    random_state : int, RandomState or None

    References
    ----------
    Hothorn and Lausen (2003), "Double-bagging: Combining classifiers by bootstrap aggregation",
    Pattern Recognition 36, 1303-1309.

    Examples
    --------
    >>> from retally import load
    >>> wine = load("wine")
    >>> model = DoubleBaggingClassifier(10, random_state=0).fit(wine.X[::2], wine.y[::2])
    >>> model.score(wine.X[1::2], wine.y[1::2]) > 0.9
    True
    """

    def __init__(self, n_estimators: int = 50, random_state: Any = None) -> None:
        self.n_estimators, self.random_state = n_estimators, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Grow each tree on a bootstrap sample."""
        X = validate_data(self, X, dtype=np.float64)
        labels, rng = read_labels(self, X, y), check_random_state(self.random_state)
        self.members_ = []
        for _ in range(self.n_estimators):
            drawn = np.bincount(rng.randint(len(X), size=len(X)), minlength=len(X))
            axes = _discriminant_axes(X[drawn == 0], labels[drawn == 0])
            tree = DecisionTreeClassifier(random_state=rng.randint(2**31 - 1))
            tree.fit(_widened(X, axes), labels, sample_weight=drawn, check_input=False)
            self.members_.append((axes, tree))
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The mean of the trees' class probabilities."""
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        votes = [tree.predict_proba(_widened(X, axes), False) for axes, tree in self.members_]
        return np.asarray(np.mean(votes, axis=0))

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


def _discriminant_axes(X: Floats, y: Integers) -> Floats:
    classes = np.unique(y)
    # A discriminant needs two classes, and some spread within one.
    if len(classes) < 2 or not any(np.ptp(X[y == each], axis=0).any() for each in classes):
        return np.empty((X.shape[1], 0))
    with np.errstate(invalid="ignore"):
        return np.asarray(LinearDiscriminantAnalysis().fit(X, y).scalings_)


def _widened(X: Floats, axes: Floats) -> Singles:
    return np.hstack([X, X @ axes], dtype=np.float32)
