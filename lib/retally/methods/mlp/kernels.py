"""Forward pass, back-propagation and weight update, fused so that a network stays in cache.

A network's *signals* are its inputs, a constant 1 and its hidden units' outputs, in that order.
Its *units* are the hidden units and then the outputs. `weights[u, s]` connects signal s to unit u,
for s in the range `spans[u]`. Two classes need one output: the first class's logit stays 0.
"""

from typing import Any

import numpy as np
from numba import njit

from retally.methods.compiling import kernel
from retally.methods.mlp.tiles import (
    LANES,
    TILE,
    add_products,
    fma,
    load,
    maximum,
    minimum,
    power_of_two,
    splat,
    store,
    take_total,
)
from retally.methods.shared import Integers, Singles

_kernel = kernel(error_model="numpy")
_inlined = njit(forceinline=True, error_model="numpy")

# Adding and subtracting this rounds a float32 to a whole number.
_ROUNDER = 1.5 * 2**23
# The customary constants of an adaptive rate.
_GROWTH, _SHRINKAGE, _TOLERATED_RISE = 1.05, 0.7, 1.04


@_inlined
def _exp(x: Any) -> Any:
    # Beyond 30 nothing changes at float32 precision, but denormal numbers would slow the loop.
    x = minimum(maximum(x, splat(-30.0)), splat(30.0))
    twos = fma(x, splat(np.log2(np.e)), splat(_ROUNDER)) - splat(_ROUNDER)
    rest = fma(twos, splat(-np.log(2.0)), x)
    series = fma(splat(1 / 120), rest, splat(1 / 24))
    series = fma(fma(series, rest, splat(1 / 6)), rest, splat(1 / 2))
    return fma(fma(series, rest, splat(1.0)), rest, splat(1.0)) * power_of_two(twos)


@_inlined
def _aligned(rows: int, width: int) -> Singles:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    memory = np.zeros(rows * width + LANES, np.float32)
    start = (-np.intp(memory.ctypes.data) // 4) % LANES
    return memory[start : start + rows * width].reshape(rows, width)


@_inlined
def _net_input(weights: Singles, spans: Integers, unit: int, signals: Singles) -> Any:
    total = splat(0.0)
    for s in range(np.uintp(spans[unit, 0]), np.uintp(spans[unit, 1])):
        total = fma(splat(weights[unit, s]), load(signals, s), total)
    return total


@_inlined
def _forward(
    inputs: Singles, weights: Singles, spans: Integers, signals: Singles, out: Singles
) -> None:
    """Fill `signals`, and `out` with each class's probability, for one tile of rows."""
    n_inputs, n_classes = len(inputs), len(out)
    hidden = len(signals) - n_inputs
    for s in range(n_inputs):
        store(signals, s, load(inputs, s))
    # Two loops, because short independent steps overlap in the processor and long ones don't.
    for unit in range(0, hidden, 2):
        # Two units at a time share each load and keep both multipliers busy.
        other = min(unit + 1, hidden - 1)
        first = second = splat(0.0)
        for s in range(np.uintp(n_inputs)):
            x = load(signals, s)
            first = fma(splat(weights[unit, s]), x, first)
            second = fma(splat(weights[other, s]), x, second)
        store(signals, n_inputs + unit, first)
        store(signals, n_inputs + other, second)
    for s in range(n_inputs, len(signals)):
        x = load(signals, s)
        store(signals, s, splat(1.0) - splat(2.0) / (_exp(x + x) + splat(1.0)))
    store(out, 0, splat(0.0))
    for unit in range(hidden, len(weights)):
        store(out, n_classes - len(weights) + unit, _net_input(weights, spans, unit, signals))
    largest, total = load(out, 0), splat(0.0)
    for k in range(1, n_classes):
        largest = maximum(largest, load(out, k))
    for k in range(n_classes):
        store(out, k, _exp(load(out, k) - largest))
        total = total + load(out, k)
    for k in range(n_classes):
        store(out, k, load(out, k) / total)


@_inlined
def _hidden_error(
    weights: Singles, signals: Singles, errors: Singles, hidden: int, unit: int
) -> Any:
    """d loss / d net input of a hidden unit."""
    own, delta = np.uintp(len(signals) - hidden + unit), splat(0.0)
    for output in range(hidden, len(weights)):
        error = load(errors, len(errors) - len(weights) + output)
        delta = fma(splat(weights[np.uintp(output), own]), error, delta)
    return delta * (splat(1.0) - load(signals, own) * load(signals, own))


@_inlined
def _backward(
    weights: Singles, spans: Integers, signals: Singles, errors: Singles, hidden: int, sums: Singles
) -> None:
    """Add one tile's share of the gradient to `sums`; `errors` is d loss / d logit per class."""
    n_units, n_signals = weights.shape
    for unit in range(0, hidden - 1, 2):
        first = _hidden_error(weights, signals, errors, hidden, unit)
        second = _hidden_error(weights, signals, errors, hidden, unit + 1)
        for s in range(n_signals - hidden):
            x = load(signals, s)
            add_products(sums, unit * n_signals + s, first, x)
            add_products(sums, (unit + 1) * n_signals + s, second, x)
    for unit in range(hidden - hidden % 2, n_units):
        if unit < hidden:
            delta = _hidden_error(weights, signals, errors, hidden, unit)
        else:
            delta = load(errors, len(errors) - n_units + unit)
        for s in range(spans[unit, 0], spans[unit, 1]):
            add_products(sums, unit * n_signals + s, delta, load(signals, s))


@_inlined
def _gradient(
    inputs: Singles,
    labels: Singles,
    row_weights: Singles,
    weights: Singles,
    spans: Integers,
    out: Singles,
) -> float:
    """The cross-entropy over all rows; its gradient goes to `out`, flattened."""
    n_units, n_signals = weights.shape
    signals, errors = _aligned(n_signals, TILE), _aligned(labels.shape[1], TILE)
    sums, loss = _aligned(weights.size, LANES), 0.0
    for tile in range(len(inputs)):
        _forward(inputs[tile], weights, spans, signals, errors)
        for k in range(len(errors)):
            for row in range(TILE):
                if labels[tile, k, row]:
                    loss -= row_weights[tile, row] * np.log(np.float64(errors[k, row]))
            error = load(errors, k) - load(labels, tile * len(errors) + k)
            store(errors, k, error * load(row_weights, tile))
        _backward(weights, spans, signals, errors, n_signals - inputs.shape[1], sums)
    for i in range(n_units * n_signals):
        out[i] = take_total(sums, i)
    return loss


@_kernel
def probabilities(inputs: Singles, weights: Singles, spans: Integers, out: Singles) -> None:
    """Run one network on `inputs` (tiles, inputs, TILE) into `out` (tiles, classes, TILE)."""
    signals = _aligned(weights.shape[1], TILE)
    for tile in range(len(inputs)):
        _forward(inputs[tile], weights, spans, signals, out[tile])


@_kernel
def descend(
    inputs: Singles,
    labels: Singles,
    row_weights: Singles,
    batches: Integers,
    state: Singles,
    gains: Singles,
    spans: Integers,
    rates: Singles,
    inertia: np.float32,
    decay: np.float32,
    adam: bool,
) -> None:
    """Take one step for each of `rates`, cycling through the batches, on one network.

    `labels` is one-hot (tiles, classes, TILE) and `row_weights` (tiles, TILE) sums to 1 in a
    batch. `state` stacks the weights, their velocity and Adam's second moment. A connection acts
    as weight x gain, which is how a mask on the inputs costs nothing.
    """
    n_units, n_signals = gains.shape
    hidden = n_signals - inputs.shape[1]
    signals, errors = _aligned(n_signals, TILE), _aligned(labels.shape[1], TILE)
    sums = _aligned(gains.size, LANES)
    acting, gradient = state[0] * gains, np.zeros(gains.size, np.float32)
    flat, flat_gains, flat_acting = state.reshape(3, -1), gains.ravel(), acting.ravel()
    weights, velocity, moment = flat[0], flat[1], flat[2]
    for step, rate in enumerate(rates):
        batch = step % (len(batches) - 1)
        for tile in range(batches[batch], batches[batch + 1]):
            _forward(inputs[tile], acting, spans, signals, errors)
            for k in range(len(errors)):
                error = load(errors, k) - load(labels, tile * len(errors) + k)
                store(errors, k, error * load(row_weights, tile))
            _backward(acting, spans, signals, errors, hidden, sums)
        for unit in range(n_units):
            for s in range(spans[unit, 0], spans[unit, 1]):
                gradient[np.uintp(unit * n_signals + s)] = take_total(sums, unit * n_signals + s)
        for i in range(len(weights)):
            slope = gradient[i] * flat_gains[i] + decay * weights[i]
            velocity[i] = inertia * velocity[i] + slope
            change = velocity[i]
            if adam:
                moment[i] = np.float32(0.999) * moment[i] + np.float32(0.001) * slope * slope
                change /= np.sqrt(moment[i]) + np.float32(1e-8)
            weights[i] -= rate * change
            flat_acting[i] = weights[i] * flat_gains[i]


@_kernel
def descend_adaptively(
    inputs: Singles,
    labels: Singles,
    row_weights: Singles,
    state: Singles,
    gains: Singles,
    spans: Integers,
    epochs: int,
    rate: float,
    inertia: np.float32,
    decay: np.float32,
) -> float:
    """Try one step an epoch on all rows, and give the rate that has been reached.

    A step that lowers the loss raises the rate. One that raises the loss by too much is taken
    back, with the momentum, and the rate is cut. The arrays are those of `descend`.
    """
    flat, flat_gains = state.reshape(3, -1), gains.ravel()
    weights, velocity, slope = flat[0], flat[1], flat[2]
    tried, gradient, loss = weights.copy(), np.zeros_like(weights), np.inf
    # The first pass only measures the weights as they stand.
    for epoch in range(epochs + 1):
        if epoch:
            for i in range(len(weights)):
                velocity[i] = inertia * velocity[i] + np.float32((1 - inertia) * rate) * slope[i]
                tried[i] = weights[i] - velocity[i]
        acting = (tried * flat_gains).reshape(gains.shape)
        new_loss = _gradient(inputs, labels, row_weights, acting, spans, gradient)
        if decay:
            new_loss += decay / 2 * (tried.astype(np.float64) ** 2).sum()
        if not new_loss <= _TOLERATED_RISE * loss:
            velocity[:] = 0
            rate *= _SHRINKAGE
            continue
        if epoch and new_loss < loss:
            rate *= _GROWTH
        loss = new_loss
        for i in range(len(weights)):
            weights[i] = tried[i]
            slope[i] = gradient[i] * flat_gains[i] + decay * tried[i]
    return rate
