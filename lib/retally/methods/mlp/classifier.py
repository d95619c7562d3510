"""One network as an estimator: the plain back-propagation that ensembles are compared with."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from retally.methods.columns import read_labels
from retally.methods.mlp.networks import Networks


class NetworkClassifier(ClassifierMixin, BaseEstimator):
    """A single network with the defaults of `Networks`, on numeric inputs that are scaled already.

    Parameters
    ----------
    hidden : int
    epochs : int
    random_state : int, RandomState or None
    """

    def __init__(self, hidden: int = 10, epochs: int = 500, random_state: Any = None) -> None:
        self.hidden, self.epochs, self.random_state = hidden, epochs, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train on all rows at once."""
        X = validate_data(self, X)
        labels = read_labels(self, X, y)
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        network = Networks(
            np.ones((1, X.shape[1])), len(self.classes_), hidden=self.hidden, seed=seed
        )
        self.network_ = network.train(X, labels, self.epochs)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """The most probable class."""
        check_is_fitted(self)
        best = self.network_.predict_proba(validate_data(self, X, reset=False))[0].argmax(axis=1)
        return np.asarray(self.classes_[best])
