"""Kohonen's self-organising map, trained one row at a time, and a classifier built on it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state

from retally.methods.columns import AcceptsTables, TableEncoder, read_labels, read_table
from retally.methods.compiling import kernel
from retally.methods.shared import Floats, Integers


@dataclass(frozen=True)
class KohonenMap:
    """A rectangular grid of units, each with a weight vector in the space of the rows."""

    weights: Floats
    """(units, features), with the units in row-major order of the grid."""
    shape: tuple[int, int]

    @classmethod
    def sampled(cls, X: Floats, shape: tuple[int, int], rng: np.random.Generator) -> Self:
        """An untrained map whose units start at random rows."""
        if min(shape) < 1:
            raise ValueError(f"A map needs at least one unit each way, but its shape is {shape}.")
        units = shape[0] * shape[1]
        return cls(X[rng.choice(len(X), units, replace=units > len(X))], shape)

    def trained(self, X: Floats, order: Integers, sigma: float = 1.0, rate: float = 0.5) -> Self:
        """The map after Kohonen's rule has seen the rows `X[order]`, one at a time.

        Each row pulls every unit by ``rate * exp(-d**2 / (2 * sigma**2))`` of the way towards
        itself, where d is the grid distance from the nearest unit. At step t of T, both `rate`
        and `sigma` are divided by ``1 + 2 t / T``.
        """
        if sigma <= 0 or not 0 < rate <= 1:
            raise ValueError(f"Expected sigma > 0 and 0 < rate <= 1, not {sigma} and {rate}.")
        by_feature = np.array(self.weights.T, dtype=np.float64, order="C")
        order = np.ascontiguousarray(order, dtype=np.intp)
        if len(order) and not 0 <= order.min() <= order.max() < len(X):
            raise ValueError(f"order must hold row positions below {len(X)}.")
        _train(by_feature, self._rows(X), order, *self.shape, float(sigma), float(rate))
        return type(self)(by_feature.T, self.shape)

    def winners(self, X: Floats) -> Integers:
        """Each row's nearest unit."""
        return nearest(self._rows(X), self.weights)[0]

    def quantisation_error(self, X: Floats) -> float:
        """The mean distance from a row to its nearest unit."""
        return float(nearest(self._rows(X), self.weights)[1].mean())

    def _rows(self, X: Floats) -> Floats:
        if X.shape[1] != self.weights.shape[1]:
            raise ValueError(f"The map has {self.weights.shape[1]} features, not {X.shape[1]}.")
        return np.require(X, np.float64, ["C", "W"])


def nearest(X: Floats, points: Floats) -> tuple[Integers, Floats]:
    """For each row, the first of the nearest `points` and the distance to it."""
    found: tuple[Integers, Floats] = _nearest(
        np.require(X, np.float64, ["C", "W"]), np.array(points.T, dtype=np.float64, order="C")
    )
    return found


def customary_shape(n_rows: int) -> tuple[int, int]:
    """A square grid of about 5 sqrt(rows) units (Vesanto's rule), and at most 20 a side."""
    side = int(np.clip(round((5 * n_rows**0.5) ** 0.5), 2, 20))
    return side, side


def fit_map(
    X: Floats,
    shape: tuple[int, int],
    steps: int,
    rng: np.random.Generator,
    p: Floats | None = None,
) -> KohonenMap:
    """Train a map on `steps` rows drawn with probabilities `p`: ordering, then tuning."""
    order = rng.choice(len(X), steps, p=p)
    ordering, tuning = np.split(order, [steps // 3])
    ordered = KohonenMap.sampled(X, shape, rng).trained(X, ordering, sigma=max(shape) / 2)
    return ordered.trained(X, tuning, sigma=1.0, rate=0.2)


# The kernels keep weights as (features, units). Their inner loops then run over units, which
# vectorises without reordering any sum, so that every CPU finds the same winners.
@kernel
def _train(
    weights: Floats, X: Floats, order: Integers, height: int, width: int, sigma: float, rate: float
) -> None:
    n_features, n_units = weights.shape
    steps = len(order)
    squared = np.empty(n_units)
    pull = np.empty(n_units)
    bell = np.empty(max(height, width))
    across = np.empty(width)
    if steps:
        _squared_distances(X[order[0]], weights, squared)
    for t in range(steps):
        winner = _first_smallest(squared)
        decay = 1.0 + t / (steps / 2)
        # The Gaussian is separable, and one exp gives all of q ** (d * d) by recurrence.
        q = np.exp(-0.5 * (decay / sigma) ** 2)
        height_at, ratio = 1.0, q
        for d in range(len(bell)):
            bell[d] = height_at
            height_at *= ratio
            ratio *= q * q
            if height_at < 1e-20:  # no effect on a weight, and denormals are slow
                height_at = ratio = 0.0
        for b in range(width):
            across[b] = bell[abs(b - winner % width)]
        for a in range(height):
            down = rate / decay * bell[abs(a - winner // width)]
            line = pull[a * width : (a + 1) * width]
            for b in range(width):
                line[b] = down * across[b]
        # One pass over the weights both learns this row and measures the next.
        row, following = order[t], order[min(t + 1, steps - 1)]
        squared[:] = 0.0
        for j in range(n_features):
            now, then = X[row, j], X[following, j]
            for u in range(n_units):
                moved = weights[j, u] + pull[u] * (now - weights[j, u])
                weights[j, u] = moved
                squared[u] += (then - moved) * (then - moved)


@kernel
def _nearest(X: Floats, weights: Floats) -> tuple[Integers, Floats]:
    winners = np.empty(len(X), dtype=np.intp)
    distances = np.empty(len(X))
    squared = np.empty(weights.shape[1])
    for i in range(len(X)):
        _squared_distances(X[i], weights, squared)
        winners[i] = _first_smallest(squared)
        distances[i] = np.sqrt(squared[winners[i]])
    return winners, distances


@kernel
def _squared_distances(row: Floats, weights: Floats, out: Floats) -> None:
    out[:] = 0.0
    for j in range(len(row)):
        value = row[j]
        for u in range(len(out)):
            out[u] += (value - weights[j, u]) * (value - weights[j, u])


@kernel
def _first_smallest(squared: Floats) -> int:
    # Non-negative floats sort as their bits do, and an integer minimum vectorises.
    bits = squared.view(np.int64)
    least = bits[0]
    for u in range(len(bits)):
        least = min(least, bits[u])
    winner = 0
    while bits[winner] != least:
        winner += 1
    return winner


class KohonenClassifier(AcceptsTables, ClassifierMixin, BaseEstimator):
    """Train a map without labels, then let each unit answer as its training rows do.

    Parameters
    ----------
    shape : (int, int), optional
        The grid. By default a square of about 5 sqrt(rows) units.
    steps_per_unit : int
        Training length, in rows shown for each unit of the map.
    random_state : int, optional

    Attributes
    ----------
    map_ : KohonenMap
    unit_shares_ : ndarray of shape (units, classes)
        The class shares among each unit's rows. A unit without rows copies the nearest with some.

    References
    ----------
    Kohonen (1982), "Self-organized formation of topologically correct feature maps",
    Biological Cybernetics 43, 59-69.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> KohonenClassifier(random_state=0).fit(X, y).predict(X[[0, 60, 120]])
    array([0, 1, 2])
    """

    def __init__(
        self,
        shape: tuple[int, int] | None = None,
        steps_per_unit: int = 100,
        random_state: int | None = None,
    ) -> None:
        self.shape = shape
        self.steps_per_unit = steps_per_unit
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the map and label its units."""
        labels = read_labels(self, read_table(self, X, reset=True), y)
        self.encoder_ = TableEncoder().fit(X)
        rows = self.encoder_.matrix(X)
        shape = self.shape or customary_shape(len(rows))
        rng = np.random.default_rng(check_random_state(self.random_state).randint(2**31))
        self.map_ = fit_map(rows, shape, self.steps_per_unit * shape[0] * shape[1], rng)
        counts = np.zeros((len(self.map_.weights), len(self.classes_)))
        np.add.at(counts, (self.map_.winners(rows), labels), 1)
        used = np.flatnonzero(counts.any(axis=1))
        counts = counts[used[nearest(self.map_.weights, self.map_.weights[used])[0]]]
        self.unit_shares_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The class shares of each row's unit."""
        read_table(self, X, reset=False)
        return np.asarray(self.unit_shares_[self.map_.winners(self.encoder_.matrix(X))])

    def predict(self, X: Any) -> NDArray[Any]:
        """The majority class of each row's unit; a tie goes to the first class."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])
