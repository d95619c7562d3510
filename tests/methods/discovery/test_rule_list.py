import operator
import re

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score, recall_score
from sklearn.model_selection import train_test_split
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.methods.baselines import encoded
from retally.methods.discovery import (
    BaggedRoughSetClassifier,
    DiscoveryPipeline,
    RuleListClassifier,
)
from retally.methods.discovery.annealing import Cases, class_weights
from retally.methods.discovery.conditions import Condition


def quick(n_steps=20_000, n_bags=3, **settings):
    pipeline = DiscoveryPipeline(inducer=BaggedRoughSetClassifier(n_bags=n_bags))
    return RuleListClassifier(pipeline=pipeline, n_steps=n_steps, random_state=0, **settings)


@parametrize_with_checks([quick(n_steps=2000, n_bags=1)])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.fixture(scope="module")
def heart():
    data = load("heart")
    X, X_new, y, y_new = train_test_split(data.X, data.y, test_size=0.4, random_state=0)
    return RuleListClassifier(random_state=0).fit(X, y), X, np.asarray(y), X_new, y_new


def meets(row, words):
    """Read one condition as a person would."""
    if words.endswith(" or missing)"):
        return pd.isna(row[words[1:].split()[0]]) or meets(row, words[1 : -len(" or missing)")])
    name, verb, rest = re.fullmatch(r"(\w+) (<=|>|is not|is) (.+)", words).groups()
    if rest in ("missing", "known"):
        return pd.isna(row[name]) == (rest == "missing")
    if pd.isna(row[name]):
        return False
    if verb in ("<=", ">"):
        return {"<=": operator.le, ">": operator.gt}[verb](row[name], float(rest))
    named = rest[4:-1].split(", ") if rest.startswith("in {") else [rest]
    return (str(row[name]) in named) == (verb == "is")


def follow(rules, row):
    for rule in rules[:-1]:
        tests, decision = re.fullmatch(r"(?:ELSE )?IF (.+) THEN (.+)", rule).groups()
        if all(meets(row, words) for words in tests.split(" AND ")):
            return rule, decision
    return rules[-1], rules[-1].removeprefix("ELSE ")


def test_the_words_are_the_model_even_on_gaps_and_new_categories(heart):
    model, _, _, X, _ = heart
    X = X.mask(np.random.default_rng(0).random(X.shape) < 0.15).astype({"chest_pain": object})
    X.loc[X.index[::7], "chest_pain"] = "never seen"
    rules, decisions = zip(
        *(follow(list(model.rules_.rule), row) for _, row in X.iterrows()), strict=True
    )
    assert list(rules) == list(model.explain(X))
    assert list(decisions) == list(model.predict(X))
    assert model.explain(X).index.equals(X.index)


def test_support_and_accuracy_count_the_rows_that_each_rule_decides(heart):
    model, X, y, _, _ = heart
    fired = model.explain(X).to_numpy()
    for line in model.rules_.itertuples():
        assert line.support == (fired == line.rule).sum() > 0
        assert line.accuracy == pytest.approx((y[fired == line.rule] == line.decision).mean())


def test_it_is_shorter_than_a_tree_and_as_accurate(heart):
    model, X, y, X_new, y_new = heart
    tree = encoded(DecisionTreeClassifier(max_leaf_nodes=12, random_state=0)).fit(X, y)
    assert model.score(X_new, y_new) >= tree.score(X_new, y_new) - 0.02
    assert len(model.rules_) <= 12
    assert sum(map(len, model.conditions_)) <= 24


def test_a_planted_rule_comes_back_in_round_numbers_with_its_set_and_its_gap():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "ward": rng.choice(list("abcdef"), 800),
            "lactate": np.where(rng.random(800) < 0.2, np.nan, rng.uniform(0, 8, 800)),
            "noise": rng.normal(size=800),
        }
    )
    y = np.where(X.ward.isin(["b", "e"]) & ~(X.lactate <= 4), "refer", "home")
    rules = quick(n_steps=100_000, max_rules=2).fit(X, y).rules_
    assert list(rules.rule) == [
        "IF ward is in {b, e} AND (lactate > 4 or missing) THEN refer",
        "ELSE home",
    ]
    assert list(rules.on_gap) == ["skipped without ward", "applies"]


def test_balanced_weights_give_a_rare_class_its_rules():
    rng = np.random.default_rng(0)
    y = (rng.random(6000) < 0.04).astype(int)
    X = rng.normal(size=(6000, 5)) + np.outer(y, [1.1, 0.7, 0, 0, 0])  # an AUC of 0.82
    answers = quick(class_weight="balanced").fit(X[:1400], y[:1400]).predict(X[1400:])
    assert recall_score(y[1400:], answers) > 0.5
    assert balanced_accuracy_score(y[1400:], answers) > 0.67


def test_no_rule_quotes_an_id_or_fails_on_an_empty_column():
    iris = load("iris")
    X = iris.X.assign(
        name=[f"person {i}" for i in range(150)], empty=np.nan, blank=None, constant=1.0
    )
    model = quick(n_bags=12).fit(X, iris.y)
    assert not model.rules_.rule.str.contains("person|empty|blank|constant").any()
    assert model.score(X, iris.y) > 0.9


@pytest.mark.parametrize("scale", [1e-9, 1, 1e12])
def test_units_do_not_matter(scale):
    iris = load("iris")
    assert quick().fit(iris.X * scale, iris.y).score(iris.X * scale, iris.y) > 0.95


def test_with_nothing_to_go_on_only_the_default_is_left():
    y = ["a"] * 5 + ["b"] * 15
    assert list(quick().fit(np.ones((20, 2)), y).rules_.rule) == ["ALWAYS b"]
    assert list(quick(max_rules=1).fit(np.arange(20)[:, None], y).rules_.rule) == ["ALWAYS b"]


@pytest.mark.parametrize(
    "settings",
    [
        {"max_rules": 0},
        {"n_steps": 0},
        {"class_weight": "even"},
        {"class_weight": {0: -1, 1: 1}},
        {"class_weight": {0: 0, 1: 0}},
    ],
)
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=next(iter(settings))):
        quick(**settings).fit(np.arange(20)[:, None], [0, 1] * 10)


@pytest.mark.parametrize("seed", range(5))
def test_counting_by_bits_agrees_with_counting_row_by_row(seed):
    rng = np.random.default_rng(seed)
    codes, blocks, weights = rng.random((500, 4)), rng.integers(5, size=500), rng.random((3, 2))
    conditions = [Condition(j, 0.5, negated=above) for j in range(4) for above in (False, True)]
    rules = rng.integers(9, size=(5, 6)) * (rng.random((5, 6)) < 0.3)
    expected = np.zeros((6, 3))
    for row, block in zip(codes, blocks, strict=True):
        met = [True] + [c.holds(row[None])[0] for c in conditions]
        fired = [rule.any() and all(met[k] for k in rule) for rule in rules]
        expected[[*fired, True].index(True), block // 2] += weights.flat[block]
    assert class_weights(rules, Cases.of(conditions, codes, blocks, weights)) == pytest.approx(
        expected
    )
