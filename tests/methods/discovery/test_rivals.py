import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.methods.discovery import RoughSetClassifier, RuleFilter
from retally.methods.discovery.rivals import (
    ForestWithGaps,
    RandomFilter,
    TunedFilter,
    hide,
    partial_answers,
    partial_votes,
)


def test_hiding_takes_each_rows_own_share_and_leaves_the_rest():
    X = pd.DataFrame(np.arange(5000.0).reshape(-1, 5))
    shares = np.tile([0, 0.4, 0.5, 1], 250)
    hidden = hide(X, shares, seed=0)
    gaps = hidden.isna().sum(axis=1).groupby(shares)
    assert gaps.agg(set).tolist() == [{0}, {2}, {2, 3}, {5}]
    assert gaps.mean()[0.5] == pytest.approx(2.5, abs=0.1)
    assert np.allclose(hidden.isna().mean(), shares.mean(), atol=0.05)
    assert hidden.fillna(X).equals(X)


def test_rules_vote_in_part_only_where_none_matches():
    X = pd.DataFrame({"fever": [37, 37, 37, 39, 39, 37], "pulse": [70, 70, 70, 70, 70, 110]})
    model = RoughSetClassifier().fit(X, 3 * ["well"] + 3 * ["ill"])
    assert dict(zip(model.rules_["rule"], model.rules_["support"], strict=True)) == {
        "IF fever <= 38 AND pulse <= 90 THEN well": 3,
        "IF fever > 38 THEN ill": 2,
        "IF pulse > 90 THEN ill": 1,
    }
    queries = pd.DataFrame({"fever": [39, 37, np.nan], "pulse": [70, np.nan, np.nan]})
    assert partial_votes(model.rule_set_, queries.to_numpy()).tolist() == [
        [1, 0],
        [0, 1],
        [0.5, 0.5],
    ]
    assert partial_answers(model.rule_set_, queries[:2]).tolist() == ["ill", "well"]


def test_a_random_filter_keeps_other_rules_but_as_many_of_each_class():
    data = load("pima")
    rough = RoughSetClassifier(reducer="greedy").fit(data.X, data.y)
    best, random = RuleFilter().fit(rough), RandomFilter(random_state=0).fit(rough)
    counts = [np.bincount(each.rule_set_.decisions).tolist() for each in (best, random)]
    assert counts[0] == counts[1]
    assert random.rules_["quality"].mean() < best.rules_["quality"].mean()


def test_a_tuned_filter_drops_the_rules_that_noise_made():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.random((600, 3)), columns=["fever", "noise", "more noise"])
    y = (X["fever"] > 0.5) ^ (rng.random(600) < 0.1)
    rough = RoughSetClassifier(random_state=0).fit(X, y)
    tuned = TunedFilter("roc", random_state=0).fit(rough, X, y)
    assert 0.75 < tuned.curve_["auc"].max() < 0.95  # a tenth of the held-out labels are noise
    assert len(tuned.rule_set_) < len(rough.rule_set_) / 2


def test_a_forest_trained_with_gaps_answers_from_any_one_input():
    y = np.repeat(["ill", "well"], [30, 70])
    X = pd.DataFrame({"fever": np.where(y == "ill", 39.0, 37.0), "looks": y})
    forest = ForestWithGaps(n_estimators=20, random_state=0).fit(X, y)
    for missing in X:
        assert (forest.predict(X.assign(**{missing: np.nan})) == y).all()
