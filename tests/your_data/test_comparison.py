"""Folds, scores and advice."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_validate
from sklearn.neighbors import KNeighborsClassifier
from sklearn.svm import LinearSVC
from sklearn.tree import DecisionTreeClassifier

from retally.datasets import Dataset
from retally.errors import InputError
from retally.your_data import splits
from retally.your_data.leaderboard import Leaderboard
from retally.your_data.predictor import Predictor, fitted

LINEAR, TREE = LogisticRegression(), DecisionTreeClassifier(random_state=0)


def noise(rows, columns=2, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def dataset(X, y, **more):
    return Dataset("toy", X, pd.Series(y), **more)


def compare(method, baseline, data):
    plan = splits.cross_validation(data, 20_000, quick=True, seed=0)
    return Leaderboard.run({"ours": method, "theirs": baseline}, plan), plan


def test_repeated_records_cannot_be_remembered():
    once, labels = noise(150), np.random.default_rng(1).integers(2, size=150)
    data = dataset(pd.concat([once] * 3, ignore_index=True), np.tile(labels, 3))
    result, plan = compare(KNeighborsClassifier(1), LINEAR, data)
    assert result.estimate("ours").value < 0.6
    assert result.advice()[0] == "Use none of these models yet."
    assert "repeats (300 rows)" in " ".join(plan.notes)


def test_neither_groups_nor_records_lie_on_both_sides():
    X = noise(60).iloc[np.arange(120) % 60].reset_index(drop=True)
    groups = pd.Series(np.arange(120) // 7, name="site")
    plan = splits.cross_validation(dataset(X, np.arange(120) % 2, groups=groups), 1000, False, 0)
    for fold in plan.folds:
        assert not set(groups[fold.train]) & set(groups[fold.test])
        assert not set(X.x0[fold.train]) & set(X.x0[fold.test])


def test_texts_that_differ_in_case_or_spacing_are_one_record():
    assert splits.record_numbers(pd.Series(["A  b\n", "a b", "a c"])).tolist() == [0, 0, 1]


def test_records_that_are_bound_to_repeat_are_separate_cases():
    X = (noise(200) > 0).astype(float)
    result, _ = compare(TREE, LINEAR, dataset(X, X.x0 != X.x1))
    assert result.estimate("ours").value == 1


def test_few_groups_are_left_out_one_at_a_time_and_once():
    data = dataset(noise(90), np.arange(90) % 2, groups=pd.Series(np.arange(90) // 30))
    assert [len(fold.test) for fold in splits.cross_validation(data, 1000, False, 0).folds] == [
        30,
        30,
        30,
    ]
    with pytest.raises(InputError, match="only one class is left"):
        splits.cross_validation(
            dataset(data.X, data.groups == 0, groups=data.groups), 1000, False, 0
        )


def test_large_data_are_sampled_with_their_rare_classes_and_it_is_said():
    plan = splits.cross_validation(dataset(noise(50_000), np.arange(50_000) < 12), 6000, False, 0)
    assert plan.data.y.value_counts().tolist() == [5999, 10]
    assert len(plan.folds) == 5
    assert "a random 6,009 of the 50,000 rows" in plan.notes[1]


def test_balanced_accuracy_is_the_pooled_one_even_if_folds_lack_a_class():
    X = noise(120)
    data = dataset(X, np.where(X.x0.rank() <= 3, "rare", np.where(X.x1 > 0, "a", "b")))
    tree = DecisionTreeClassifier(class_weight="balanced", random_state=0)
    result, plan = compare(tree, LINEAR, data)
    predicted = data.y.copy()
    for fold in plan.folds:
        predicted[fold.test] = fitted(tree, data.take(fold.train), 0).predict(X.iloc[fold.test])
    assert result.metric == "balanced accuracy"
    assert result.estimate("ours").value == pytest.approx(
        balanced_accuracy_score(data.y, predicted)
    )
    assert result.estimate("majority class").value == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("method", "baseline", "choice", "reason"),
    [
        (TREE, LINEAR, "Use ours.", "is clear"),
        (LINEAR, TREE, "Use theirs.", "is clear"),
        (TREE, TREE, "Use ours.", "not firm"),
        (DummyClassifier(), DummyClassifier(), "Use none of these models yet.", "could be chance"),
    ],
)
def test_the_advice_follows_the_intervals(method, baseline, choice, reason):
    X = noise(400)
    advice = compare(method, baseline, dataset(X, X.x0 * X.x1 > 0))[0].advice()
    assert advice[0] == choice
    assert reason in advice[1]


def test_a_model_is_told_the_databases_if_it_takes_them():
    class Asks(ClassifierMixin, BaseEstimator):
        def fit(self, X, y, database=None):
            self.database_ = database
            return self

    data = dataset(noise(4), [0, 1, 0, 1], database=pd.Series([*"nnss"]))
    assert fitted(Asks(), data, 0).database_.tolist() == [*"nnss"]
    assert fitted(LINEAR, data, 0).classes_.tolist() == [0, 1]


def test_the_scores_are_scikit_learn_s(rng):
    X = noise(200)
    data = dataset(X, X.x0 + rng.normal(size=200) > 0.2)
    board, plan = compare(LINEAR, TREE, data)
    names = {"accuracy": "accuracy", "ROC AUC": "roc_auc", "recall": "recall"}
    cv = [(fold.train, fold.test) for fold in plan.folds]
    theirs = cross_validate(LINEAR, X, data.y, cv=cv, scoring=list(names.values()))
    for ours, name in names.items():
        expected = pytest.approx(theirs[f"test_{name}"].mean(), abs=0.002)
        assert board.tables()[0].loc["ours", ours] == expected


def rare_events(rng, rows):
    X = pd.DataFrame(rng.normal(size=(rows, 2))).add_prefix("x")
    risk = 1 / (1 + np.exp(4 - 1.6 * X.x0))
    return dataset(X, rng.random(rows) < risk), risk


def test_every_kind_of_model_finds_a_rare_class(rng):
    forest = RandomForestClassifier(15, min_samples_leaf=10)
    board, _ = compare(LinearSVC(), forest, rare_events(rng, 1500)[0])
    assert (board.recall.loc[True, ["ours", "theirs"]] > 0.5).all()
    assert min(board.estimate(name).value for name in board.ranking) > 0.68


@pytest.mark.parametrize("model", [LinearSVC(), LogisticRegression(class_weight="balanced")])
def test_probabilities_are_the_true_risks_though_a_rare_class_is_favoured(rng, model):
    data, risk = rare_events(rng, 6000)
    predictor = Predictor.calibrated(fitted(model, data, 0), data, 0, balance=True)
    predicted, probabilities = predictor.predict(data.X)
    assert np.abs(probabilities[:, 1] - risk).mean() < 0.01
    assert (predicted == (risk > risk.mean())).mean() > 0.95
