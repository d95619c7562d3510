import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.methods.som import KohonenClassifier, KohonenMap, fit_map, nearest

ORACLES = Path(__file__).parents[1] / "oracles"


def test_map_equals_minisom():
    oracle = json.loads((ORACLES / "som_iris.json").read_text())
    X = pd.read_csv(ORACLES / "inputs/iris.csv").iloc[:, :4].to_numpy()
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    som = KohonenMap(X[::25], (3, 2)).trained(X, np.arange(450) % 150)
    np.testing.assert_allclose(som.weights.reshape(3, 2, 4), oracle["weights"], atol=1e-10)
    assert som.winners(X).tolist() == oracle["winner_flat_index"]
    assert som.quantisation_error(X) == pytest.approx(oracle["quantization_error"])


def test_wide_map_equals_the_rule_written_out():
    rng = np.random.default_rng(1)
    X, order = rng.normal(size=(60, 5)), rng.integers(60, size=200)
    start = KohonenMap.sampled(X, (4, 13), rng)
    weights, grid = start.weights.copy(), np.indices((4, 13)).reshape(2, -1).T
    for t, row in enumerate(X[order]):
        decay = 1 + t / 100
        d2 = ((grid - grid[((weights - row) ** 2).sum(axis=1).argmin()]) ** 2).sum(axis=1)
        weights += (0.3 / decay * np.exp(-d2 / (2 * (2 / decay) ** 2)))[:, None] * (row - weights)
    np.testing.assert_allclose(start.trained(X, order, 2.0, 0.3).weights, weights, atol=1e-12)


def test_a_chain_orders_itself_along_a_line():
    rng = np.random.default_rng(1)
    steps = np.diff(fit_map(rng.random((500, 1)), (1, 8), 3000, rng).weights[:, 0])
    assert (steps > 0).all() or (steps < 0).all()


def test_ties_go_to_the_first_point():
    assert nearest(np.zeros((1, 1)), np.array([[2.0], [1.0], [-1.0]]))[0].tolist() == [1]


def test_rows_of_another_width_or_out_of_range_are_refused():
    som = KohonenMap(np.zeros((2, 3)), (1, 2))
    with pytest.raises(ValueError, match="3 features"):
        som.winners(np.zeros((1, 4)))
    with pytest.raises(ValueError, match="row positions"):
        som.trained(np.zeros((1, 3)), np.array([1]))


def test_classifier_learns_a_nominal_table_with_gaps():
    voting = load("voting")
    assert cross_val_score(KohonenClassifier(random_state=1), voting.X, voting.y).mean() > 0.88


@parametrize_with_checks([KohonenClassifier()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)
