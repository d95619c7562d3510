"""A pool of weak learners that differ only in their bootstrap samples."""

from typing import Any, Self

import numpy as np
from scipy.stats import poisson
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.tree import DecisionTreeClassifier

from retally.methods.shared import Floats, Integers

_AT_MOST = poisson.cdf(np.arange(12), 1)
"""The chance that a large bootstrap sample holds a row at most 0, 1, 2, ... times."""


def bagged_pool(n_trees: int = 15, max_depth: int = 2, random_state: int = 0) -> dict[str, Any]:
    """Shallow trees, each on a bootstrap sample of its own, to pass as `estimators`."""
    seeds = np.random.default_rng(random_state).integers(2**31, size=n_trees).tolist()
    return {f"tree {n}": BaggedTree(max_depth, seed) for n, seed in enumerate(seeds, start=1)}


def bootstrap_counts(X: Floats, seed: int) -> Integers:
    """How often each row is drawn: a Poisson count that only its values and the seed decide."""
    bits = np.ascontiguousarray(X, dtype=np.float32).view(np.uint32).astype(np.uint64)
    salts = np.random.default_rng(seed).integers(2**64, size=bits.shape[1], dtype=np.uint64)
    hashes = _scrambled(_scrambled(bits + salts).sum(axis=1))
    return np.asarray(np.searchsorted(_AT_MOST, hashes / 2.0**64))


def _scrambled(words: Any) -> Any:
    """Spread each bit over the whole word, so that like rows get unlike counts."""
    for _ in range(2):
        words = (words ^ (words >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return words


class BaggedTree(ClassifierMixin, BaseEstimator):
    """A tree on a bootstrap sample that stays the same when other rows are held out.

    If each fit drew a new sample, the performance matrix would record the errors of other trees
    than the one that answers, and selection would have nothing to go on.
    """

    def __init__(self, max_depth: int = 2, random_state: int = 0) -> None:
        self.max_depth = max_depth
        self.random_state = random_state

    def fit(self, X: Floats, y: Any) -> Self:
        """Grow the tree on a finite, numeric array."""
        counts = bootstrap_counts(X, self.random_state)
        self.classes_, labels = np.unique(y, return_inverse=True)
        self.tree_ = DecisionTreeClassifier(
            max_depth=self.max_depth, random_state=self.random_state
        )
        self.tree_.fit(_singles(X), labels, counts if counts.any() else None, check_input=False)
        return self

    def predict_proba(self, X: Floats) -> Floats:
        """Each class's share of the sample in the row's leaf."""
        return np.asarray(self.tree_.predict_proba(_singles(X), check_input=False))

    def predict(self, X: Floats) -> Any:
        """The most frequent class in the row's leaf."""
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


def _singles(X: Floats) -> Any:
    return np.asarray(X, dtype=np.float32)
