import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score

from retally import load
from retally.methods.discovery import BoostedSOM


@pytest.mark.parametrize("weighting", ["uncertainty", "disagreement", "uniform"])
@pytest.mark.parametrize("k", [2, 4])
def test_planted_clusters_and_their_number_are_found(weighting, k):
    X, truth = make_blobs(400, centers=8 * np.eye(k), random_state=1)
    som = BoostedSOM(weighting=weighting, random_state=1).fit(X)
    assert som.n_clusters_ == k
    assert adjusted_rand_score(truth, som.labels_) > 0.99
    np.testing.assert_array_equal(som.predict(X), som.labels_)
    for each in som.rounds_:  # every round uses the same name for the same cluster
        named = each.unit_clusters[each.som.winners(som.encoder_.transform(X))]
        assert (named == som.labels_).mean() > 0.9


def test_nominal_and_mixed_tables_with_gaps():
    voting = load("voting")
    mixed = voting.X.assign(noise=np.random.default_rng(1).normal(size=435), empty=np.nan)
    for X in (voting.X, mixed):
        assert adjusted_rand_score(voting.y, BoostedSOM(random_state=1).fit_predict(X)) > 0.45


def test_boosting_draws_the_maps_towards_the_boundary():
    X = np.random.default_rng(1).uniform(-1, 1, size=(2000, 1))
    boosted, bagged = (
        BoostedSOM(2, weighting=weighting, random_state=1).fit(X).rounds_[-1].som.weights
        for weighting in ("uncertainty", "uniform")
    )
    assert np.abs(boosted).mean() < 0.8 * np.abs(bagged).mean()


def test_identical_rows_are_one_cluster():
    som = BoostedSOM().fit(pd.DataFrame({"a": [1.0] * 9, "b": "x"}))
    assert (som.n_clusters_, set(som.labels_)) == (1, {0})
