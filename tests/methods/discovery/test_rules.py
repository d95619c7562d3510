import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from retally import load
from retally.methods.discovery import (
    BaggedRoughSetClassifier,
    MeanModeFill,
    RoughSetClassifier,
    RuleFilter,
)
from retally.methods.discovery.filtering import _mean_auc


@pytest.fixture
def johnson(oracle_input):
    return lambda name: RoughSetClassifier(reducer="johnson").fit(*oracle_input(name, str))


@pytest.mark.parametrize("name", ["zoo", "clash9", "wbc_coarse_train"])
def test_rules_equal_rosetta(name, oracle, johnson):
    theirs = oracle("rules")[name]
    theirs = theirs["rules"] if isinstance(theirs, dict) else theirs
    ours = johnson(name).rule_set_
    conditions = [" AND ".join(f"{k} = {v}" for k, v in rule["if"].items()) for rule in theirs]
    assert [s[3:].split(" THEN ")[0] for s in ours.sentences()] == conditions
    for measure in ("support", "consistency", "coverage"):
        expected = [[rule[measure].get(c, 0) for c in ours.classes] for rule in theirs]
        np.testing.assert_allclose(getattr(ours, measure), expected, atol=1e-6)


def test_filters_and_votes_equal_rosetta(oracle, oracle_input, johnson):
    theirs, rough = oracle("rules")["wbc_coarse_train"], johnson("wbc_coarse_train")
    for rule_filter, key in [
        (RuleFilter(0.72, mu=0.7, min_support=1), "kept_michalski_mu_0_7_threshold_0_72"),
        (RuleFilter(0.78, mu="torgo", min_support=1), "kept_torgo_threshold_0_78"),
    ]:
        assert np.flatnonzero(rule_filter.fit(rough).kept_).tolist() == theirs[key]
    expected = [[row.get(c, 0) for c in "01"] for row in theirs["test_certainties"]]
    votes = rough.predict_proba(oracle_input("wbc_coarse_test", str)[0])
    np.testing.assert_allclose(votes, expected, atol=1e-6)


@pytest.mark.parametrize(
    "inducer",
    [
        RoughSetClassifier(random_state=1),
        RoughSetClassifier(shorten=None, reducer="greedy"),
        BaggedRoughSetClassifier(n_bags=2, random_state=1),
    ],
)
def test_a_printed_rule_run_as_a_query_gives_its_printed_support(inducer):
    heart = load("heart")
    X = MeanModeFill().fit_transform(heart.X)
    rules = inducer.fit(heart.X, heart.y).rules_
    for rule in rules.sample(25, random_state=1).itertuples():
        conditions = rule.rule.removeprefix("IF ").split(" THEN ")[0].split(" AND ")
        query = " and ".join(re.sub(r" = (.*)", r" == '\1'", c) for c in conditions)
        matched = heart.y[X.eval(query)]
        assert (len(matched), (matched == rule.decision).sum()) == (rule.matches, rule.support)


@pytest.mark.parametrize("shorten", ["intervals", "cuts", None])
def test_rules_reproduce_a_consistent_table(shorten):
    wdbc = load("wdbc")
    rough = RoughSetClassifier(shorten=shorten, random_state=1).fit(wdbc.X, wdbc.y)
    assert rough.score(wdbc.X, wdbc.y) == 1
    assert (rough.rules_.consistency == 1).all()


def test_gaps_and_unseen_categories_match_no_condition():
    X = pd.DataFrame({"kind": list("aaab"), "empty": np.nan, "same": 1.0, "blank": None})
    rough = RoughSetClassifier().fit(X, list("xxxy"))
    assert rough.reducts_ == [("kind",)]
    shares = rough.predict_proba(X.assign(kind=["b", None, "new", "a"]))
    assert shares.tolist() == [[0, 1], [0.75, 0.25], [0.75, 0.25], [1, 0]]


def test_a_table_that_tells_nothing_gives_one_rule():
    rough = RoughSetClassifier().fit(np.ones((3, 2)), list("xyy"))
    assert rough.reducts_ == [()]
    assert rough.rules_.rule.tolist() == ["IF anything THEN y"]


def test_csv_holds_no_formula(tmp_path):
    rough = RoughSetClassifier().fit(pd.DataFrame({"=A1": [1, 2]}), ["=1+1", "@b"])
    rough.rule_set_.to_csv(tmp_path / "rules.csv")
    saved = pd.read_csv(tmp_path / "rules.csv")
    assert saved.rule.tolist() == ["IF =A1 <= 1.5 THEN =1+1", "IF =A1 > 1.5 THEN @b"]
    assert saved.select_dtypes(exclude="number").columns.tolist() == ["rule"]


def test_mean_threshold_and_least_support(johnson):
    rough = johnson("wbc_coarse_train")
    quality = 0.7 * rough.rules_.consistency + 0.3 * rough.rules_.coverage
    kept = RuleFilter(min_support=3).fit(rough).kept_
    assert kept.tolist() == ((quality >= quality.mean()) & (rough.rules_.support >= 3)).tolist()


def test_no_class_loses_all_its_rules(johnson):
    rough = johnson("zoo")
    assert sorted(RuleFilter(threshold=2).fit(rough).rules_.decision) == list(rough.classes_)


def test_roc_threshold_has_the_best_area_on_rows_held_out():
    data = load("breast-cancer")
    rough = RoughSetClassifier(random_state=1).fit(data.X, data.y)
    roc = RuleFilter("roc", random_state=1).fit(rough, data.X, data.y)
    curve = roc.curve_.set_index("threshold")
    assert (
        curve.auc[roc.threshold_] == curve.auc.max() > curve.auc[curve.index > roc.threshold_].max()
    )
    assert curve.auc.max() < 0.995  # the rows that made the rules would score 1


def test_auc_equals_scikit_learn():
    rng = np.random.default_rng(1)
    labels, scores = rng.integers(3, size=90), rng.dirichlet([1, 1, 1], size=9).repeat(10, axis=0)
    assert _mean_auc(scores, labels) == pytest.approx(
        roc_auc_score(labels, scores, multi_class="ovr")
    )
