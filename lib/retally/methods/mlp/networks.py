"""A bank of one-hidden-layer networks that share their training rows."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retally.methods.mlp import kernels
from retally.methods.mlp.tiles import TILE
from retally.methods.shared import Singles, in_threads

OPTIMISERS = ("momentum", "plain", "adam", "adaptive")
_INERTIA = 0.9


class Networks:
    """Networks with tanh hidden units and softmax outputs, trained on cross-entropy.

    Each network's result depends only on its own position and connections, so the first few of a
    large bank equal a small bank, and training in several calls equals training in one.

    Parameters
    ----------
    masks : array of shape (networks, inputs) or (networks, inputs, hidden)
        What each network multiplies its inputs by. With three axes each hidden unit has its own
        mask, and zeros split a network into parallel branches.
    n_classes : int
    hidden : int
        Hidden units in each network.
    skip : bool, or one for each network
        Whether the inputs also feed the outputs directly.
    optimiser : {"momentum", "plain", "adam", "adaptive"}
        Gradient descent with momentum 0.9 or without, Adam, or momentum with a rate that grows
        while the loss falls and is cut when it jumps.
    rate : float
        The learning rate, or where an adaptive one starts.
    decay : float
        The strength of an L2 penalty on all weights.
    batch_size : int or None
        About how many rows make one step. None takes them all, and so does an adaptive rate.
    seed : int
    n_jobs : int or None
        Threads over which the networks are spread.

    Examples
    --------
    >>> X, y = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
    >>> networks = Networks(np.ones((3, 2)), n_classes=2, rate=0.3).train(X, y, epochs=300)
    >>> networks.predict_proba(X).argmax(axis=2).tolist()
    [[0, 1, 1, 0], [0, 1, 1, 0], [0, 1, 1, 0]]
    """

    def __init__(
        self,
        masks: ArrayLike,
        n_classes: int,
        *,
        hidden: int = 10,
        skip: ArrayLike = False,
        optimiser: str = "momentum",
        rate: float = 0.05,
        decay: float = 0.0,
        batch_size: int | None = None,
        seed: int = 0,
        n_jobs: int | None = None,
    ) -> None:
        if optimiser not in OPTIMISERS:
            raise ValueError(f"optimiser must be one of {OPTIMISERS}, not {optimiser!r}.")
        self.n_classes, self.optimiser, self.rate, self.decay = n_classes, optimiser, rate, decay
        self.batch_size, self.seed, self.n_jobs = batch_size, seed, n_jobs
        self.steps = 0
        masks = np.atleast_3d(np.asarray(masks, dtype=np.float32))
        n_networks, self.n_inputs = masks.shape[:2]
        self.adapted_rates = np.full(n_networks, float(rate))
        outputs = 1 if n_classes == 2 else n_classes
        shape = (n_networks, hidden + outputs, self.n_inputs + 1 + hidden)

        self.spans = np.empty((*shape[:2], 2), dtype=np.intp)
        self.spans[:, :hidden] = 0, self.n_inputs + 1
        self.spans[:, hidden:, 0] = np.where(skip, 0, self.n_inputs).reshape(-1, 1)
        self.spans[:, hidden:, 1] = shape[2]
        signal = np.arange(shape[2])
        connected = (self.spans[..., :1] <= signal) & (signal < self.spans[..., 1:])
        self.gains = connected.astype(np.float32)
        self.gains[:, :hidden, : self.n_inputs] = masks.transpose(0, 2, 1)
        self.gains[:, hidden:, : self.n_inputs] *= masks.max(axis=2)[:, None, :]

        # Glorot and Bengio's (2010) uniform start.
        fans = np.repeat([self.n_inputs + hidden, hidden + outputs], [hidden, outputs])
        start = np.random.default_rng(seed).uniform(-1, 1, shape) * np.sqrt(6 / fans)[:, None]
        self.state = np.zeros((n_networks, 3, *shape[1:]), dtype=np.float32)
        self.weights[:] = start * connected

    @property
    def weights(self) -> Singles:
        """(networks, hidden units then outputs, inputs then a bias then hidden units)."""
        return self.state[:, 0]

    def train(
        self, X: ArrayLike, y: ArrayLike, epochs: int, row_weights: ArrayLike | None = None
    ) -> Self:
        """Train further. `y` numbers the classes from 0; `row_weights` is (networks, rows)."""
        X, y = np.asarray(X), np.asarray(y)
        weights = np.atleast_2d(np.ones(len(y)) if row_weights is None else row_weights)
        if not len(X) == len(y) == weights.shape[1]:
            raise ValueError("X, y and row_weights must cover the same rows.")
        n_tiles = -(-len(y) // TILE)
        # An adaptive rate compares each loss with the last, so both must be on the same rows.
        adaptive = self.optimiser == "adaptive"
        n_batches = 1 if adaptive else min(-(-len(y) // (self.batch_size or len(y))), n_tiles)
        if n_batches > 1:
            # Tables often come sorted by class.
            order = np.random.default_rng(self.seed).permutation(len(y))
            X, y, weights = X[order], y[order], weights[:, order]
        batches = np.arange(n_batches + 1, dtype=np.intp) * n_tiles // n_batches
        inputs, labels = self._inputs(X), _tiled(y[:, None] == np.arange(self.n_classes))
        shares = _tiled((weights * n_batches / weights.sum(axis=1, keepdims=True)).T)
        rates = self._rates(epochs * n_batches)
        inertia = np.float32(0 if self.optimiser == "plain" else _INERTIA)
        decay = np.float32(self.decay)

        def train_one(i: int) -> None:
            own_shares = np.ascontiguousarray(shares[:, i if len(weights) > 1 else 0])
            rows = inputs, labels, own_shares
            network = self.state[i], self.gains[i], self.spans[i]
            if adaptive:
                self.adapted_rates[i] = kernels.descend_adaptively(
                    *rows, *network, epochs, self.adapted_rates[i], inertia, decay
                )
            else:
                adam = self.optimiser == "adam"
                kernels.descend(*rows, batches, *network, rates, inertia, decay, adam)

        in_threads(train_one, range(len(self.state)), self.n_jobs)
        self.steps += len(rates)
        if not np.isfinite(self.weights).all():
            raise ValueError("Training diverged. Scale the inputs or lower the learning rate.")
        return self

    def predict_proba(self, X: ArrayLike) -> Singles:
        """Each network's class probabilities, as (networks, rows, classes)."""
        X = np.asarray(X)
        inputs, acting = self._inputs(X), self.weights * self.gains
        out = np.empty((len(acting), len(inputs), self.n_classes, TILE), dtype=np.float32)
        for i, weights in enumerate(acting):
            kernels.probabilities(inputs, weights, self.spans[i], out[i])
        return out.transpose(0, 1, 3, 2).reshape(len(acting), -1, self.n_classes)[:, : len(X)]

    def _inputs(self, X: NDArray[Any]) -> Singles:
        # The kernels check no bounds.
        if X.ndim != 2 or X.shape[1] != self.n_inputs:
            raise ValueError(f"X must have {self.n_inputs} columns; its shape is {X.shape}.")
        return _tiled(np.column_stack([X.astype(np.float32), np.ones(len(X), dtype=np.float32)]))

    def _rates(self, n_steps: int) -> Singles:
        rates = np.full(n_steps, self.rate, dtype=float)
        if self.optimiser == "adam":
            # Adam's bias correction; the factor 1 - inertia makes the velocity a mean.
            step = self.steps + 1 + np.arange(n_steps)
            rates *= (1 - _INERTIA) * np.sqrt(1 - 0.999**step) / (1 - _INERTIA**step)
        return rates.astype(np.float32)


def _tiled(table: NDArray[Any]) -> Singles:
    """Lay (rows, columns) out as (tiles, columns, TILE), padded with rows of zeros."""
    padded = np.zeros((-(-len(table) // TILE) * TILE, table.shape[1]), dtype=np.float32)
    padded[: len(table)] = table
    return np.ascontiguousarray(padded.reshape(-1, TILE, table.shape[1]).transpose(0, 2, 1))
