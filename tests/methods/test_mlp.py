import os
import subprocess
import sys

import numpy as np
import pytest
from scipy.special import softmax
from sklearn.neural_network import MLPClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally.methods.mlp import NetworkClassifier, Networks

HIDDEN = 5  # odd, as the kernel takes units two at a time


@parametrize_with_checks([NetworkClassifier()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def problem(n_classes, rows=150, columns=5):
    rng = np.random.default_rng(n_classes)
    X = rng.normal(size=(rows, columns))
    return X, (X @ rng.normal(size=(columns, n_classes))).argmax(axis=1)


def obvious_probabilities(weights, mask, skip, X):
    width = X.shape[1]
    first, second = weights[:HIDDEN], weights[HIDDEN:]
    hidden = np.tanh(X @ (first[:, :width].T * mask) + first[:, width])
    logits = hidden @ second[:, width + 1 :].T + second[:, width]
    if skip:
        logits += (X * mask.max(axis=1)) @ second[:, :width].T
    if logits.shape[1] == 1:
        logits = np.column_stack([np.zeros(len(X)), logits])
    return softmax(logits, axis=1)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("skip", [False, True])
def test_gradient_matches_finite_differences(n_classes, skip):
    X, y = problem(n_classes)
    rng = np.random.default_rng(0)
    masks = rng.random((2, 5, HIDDEN)) * (rng.random((2, 5, HIDDEN)) < 0.7)
    row_weights = rng.poisson(1.0, (2, len(y)))
    networks = Networks(masks, n_classes, hidden=HIDDEN, skip=skip, optimiser="plain", rate=1.0)
    before = networks.weights.astype(float)
    gradient = before - networks.train(X, y, 1, row_weights).weights

    def loss(i, weights):
        right = obvious_probabilities(weights, masks[i], skip, X)[np.arange(len(y)), y]
        return -np.average(np.log(right), weights=row_weights[i])

    numerical = np.zeros_like(before)
    for i, *cell in np.ndindex(before.shape):
        nudge = np.zeros_like(before[i])
        nudge[tuple(cell)] = 1e-6
        numerical[i, *cell] = (loss(i, before[i] + nudge) - loss(i, before[i] - nudge)) / 2e-6
    assert np.abs(numerical).max() > 0.05
    np.testing.assert_allclose(gradient, numerical, atol=3e-6)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("optimiser", ["momentum", "plain", "adam"])
def test_follows_scikit_learn_from_the_same_start(n_classes, optimiser):
    X, y = problem(n_classes)
    ours = Networks(np.ones((1, 5)), n_classes, hidden=HIDDEN, optimiser=optimiser, rate=0.05)
    theirs = MLPClassifier(
        (HIDDEN,),
        activation="tanh",
        solver="adam" if optimiser == "adam" else "sgd",
        momentum=0.9 * (optimiser == "momentum"),
        nesterovs_momentum=False,
        learning_rate_init=0.05,
        alpha=0,
        batch_size=len(y),
        max_iter=1,
        warm_start=True,
        n_iter_no_change=100,
    ).fit(X, y)
    first, second = np.split(ours.weights[0].astype(float), [HIDDEN])
    theirs.coefs_ = [first[:, :5].T.copy(), second[:, 6:].T.copy()]
    theirs.intercepts_ = [first[:, 5].copy(), second[:, 5].copy()]
    theirs.set_params(max_iter=60).fit(X, y)
    ours.train(X, y, 60)
    np.testing.assert_allclose(ours.predict_proba(X)[0], theirs.predict_proba(X), atol=1e-4)


def obvious_adaptive_descent(weights, mask, X, y, row_weights, rate, decay, epochs):
    """The weights, the last rate and the steps taken back, with gradients by finite differences."""

    def loss(weights):
        right = obvious_probabilities(weights, mask, False, X)[np.arange(len(y)), y]
        return -np.average(np.log(right), weights=row_weights) + decay / 2 * np.sum(weights**2)

    nudges = 1e-6 * np.eye(weights.size).reshape(-1, *weights.shape)
    step, taken_back = 0, 0
    for _ in range(epochs):
        slope = [(loss(weights + nudge) - loss(weights - nudge)) / 2e-6 for nudge in nudges]
        step = 0.9 * step + 0.1 * rate * np.reshape(slope, weights.shape)
        change = loss(weights - step) / loss(weights)
        if change > 1.04:
            step, rate, taken_back = 0, 0.7 * rate, taken_back + 1
        else:
            weights, rate = weights - step, 1.05 * rate if change < 1 else rate
    return weights, rate, taken_back


@pytest.mark.parametrize(("n_classes", "decay"), [(2, 0), (3, 0.01)])
def test_the_adaptive_rate_follows_plain_numpy(n_classes, decay):
    X, y = problem(n_classes)
    rng = np.random.default_rng(0)
    y = np.where(rng.random(len(y)) < 0.3, 0, y)
    mask, row_weights = rng.random((5, HIDDEN)), rng.poisson(2.0, len(y))
    settings = {"optimiser": "adaptive", "rate": 100.0, "decay": decay, "batch_size": 64}
    networks = Networks(mask[None], n_classes, hidden=HIDDEN, **settings)
    start = networks.weights[0].astype(float)
    weights, rate, taken_back = obvious_adaptive_descent(
        start, mask, X, y, row_weights, 100.0, decay, epochs=25
    )
    networks.train(X, y, 25, row_weights)
    assert 0 < taken_back < 15
    assert networks.adapted_rates[0] == pytest.approx(rate)
    np.testing.assert_allclose(networks.weights[0], weights, atol=2e-3)


def test_an_adaptive_rate_recovers_from_a_start_that_is_far_too_slow():
    X, y = problem(3)
    fixed, adaptive = (
        Networks(np.ones((1, 5)), 3, optimiser=name, rate=1e-5).train(X, y, 400).predict_proba(X)
        for name in ("momentum", "adaptive")
    )
    assert (adaptive[0].argmax(axis=1) == y).mean() > 0.97 > 0.7 > (fixed[0].argmax(1) == y).mean()


@pytest.mark.parametrize("optimiser", ["momentum", "adam", "adaptive"])
def test_prefixes_pauses_and_threads_change_no_bit(optimiser):
    X, y = problem(3, rows=300)
    masks = np.random.default_rng(0).random((6, 5))
    settings = {"optimiser": optimiser, "batch_size": 128}
    whole = Networks(masks, 3, n_jobs=2, **settings).train(X, y, 30)
    paused = Networks(masks[:2], 3, **settings).train(X, y, 10).train(X, y, 20)
    np.testing.assert_array_equal(whole.weights[:2], paused.weights)


def test_batches_learn_from_a_table_sorted_by_class():
    X, y = problem(3, rows=2000)
    order = np.argsort(y)
    networks = Networks(np.ones((1, 5)), 3, batch_size=128).train(X[order], y[order], 10)
    assert (networks.predict_proba(X)[0].argmax(axis=1) == y).mean() > 0.97


def test_decay_pulls_each_weight_towards_zero():
    X, y = problem(2)
    free, decayed = (Networks(np.ones((1, 5)), 2, rate=0.1, decay=d) for d in (0, 0.5))
    start = free.weights.copy()
    gap = free.train(X, y, 1).weights - decayed.train(X, y, 1).weights
    np.testing.assert_allclose(gap, 0.05 * start, atol=1e-6)


def test_refuses_the_wrong_shape():
    X, y = problem(2)
    with pytest.raises(ValueError, match="must have 4 columns"):
        Networks(np.ones((1, 4)), 2).train(X, y, 1)
    with pytest.raises(ValueError, match="same rows"):
        Networks(np.ones((1, 5)), 2).train(X, y[:-1], 1)


def test_same_bits_when_compiled_for_a_processor_without_wide_vectors(tmp_path):
    script = (
        "import numpy as np; from retally.methods.mlp import Networks;"
        "X = np.random.default_rng(0).random((99, 3)); y = (3 * X[:, 0]).astype(int);"
        "print(Networks(np.ones((1, 3)), 3, optimiser='adam').train(X, y, 50).weights.tolist())"
    )
    generic = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_DIR": str(tmp_path)}
    native, other = (
        subprocess.check_output([sys.executable, "-c", script], env=os.environ | extra)
        for extra in ({}, generic)
    )
    assert native == other
