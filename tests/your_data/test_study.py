import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from retally import paths
from retally.datasets import Dataset
from retally.errors import InputError
from retally.methods.baselines import encoded
from retally.report import Report, outputs
from retally.your_data import DATA_PARAMETERS, Study, splits
from retally.your_data.comparison import Leaderboard, fitted

LINEAR, TREE = LogisticRegression(), DecisionTreeClassifier(random_state=0)
ODD = ["<script>", "=1+1", "$5_{x}", "50%"]


def noise(rows, columns=2, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def dataset(X, y, **more):
    return Dataset("toy", X, pd.Series(y), **more)


def compare(method, baseline, data):
    plan = splits.plan(data, 20_000, quick=True, seed=0)
    return Leaderboard.run({"ours": method}, {"theirs": baseline}, plan), plan


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Start a study of a table; what it shows gathers in `study.shown`, as (HTML, text)."""
    (tmp_path / "out").mkdir()
    monkeypatch.setenv(paths.EXPORT_VARIABLE, str(tmp_path / "out"))

    def start(table, new=None, target="y", load_options=None, **options):
        table.to_csv(tmp_path / "data.csv", index=False)
        if new is not None:
            new.to_csv(tmp_path / "new.csv", index=False)
        parameters = dict.fromkeys(["groups", "scheduler"]) | {
            "load_options": load_options,
            **{"profile": "quick", "seed": 0, "n_jobs": 1, "target": target},
            "data": str(tmp_path / "data.csv"),
            "predict": None if new is None else str(tmp_path / "new.csv"),
        }
        return Study(Report("pairwise", parameters, **DATA_PARAMETERS), **options)

    start.shown = []
    monkeypatch.setattr(outputs, "publish_display_data", lambda data, _: start.shown.append(data))
    start.said = lambda kind="plain": " ".join(d.get(f"text/{kind}", "") for d in start.shown)
    return start


def test_repeated_records_cannot_be_remembered():
    once, labels = noise(150), np.random.default_rng(1).integers(2, size=150)
    data = dataset(pd.concat([once] * 3, ignore_index=True), np.tile(labels, 3))
    result, plan = compare(KNeighborsClassifier(1), LINEAR, data)
    assert result.estimate("ours").value < 0.6
    assert result.advice()[0] is None
    assert "repeats (300 rows)" in " ".join(plan.notes)


def test_neither_groups_nor_records_lie_on_both_sides():
    X = noise(60).iloc[np.arange(120) % 60].reset_index(drop=True)
    groups = pd.Series(np.arange(120) // 7, name="site")
    plan = splits.plan(dataset(X, np.arange(120) % 2, groups=groups), 1000, False, 0)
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
    assert [len(fold.test) for fold in splits.plan(data, 1000, False, 0).folds] == [30, 30, 30]
    with pytest.raises(InputError, match="only one class is left"):
        splits.plan(dataset(data.X, data.groups == 0, groups=data.groups), 1000, False, 0)


def test_large_data_are_sampled_with_their_rare_classes_and_it_is_said():
    plan = splits.plan(dataset(noise(50_000), np.arange(50_000) < 12), 6000, False, 0)
    assert plan.data.y.value_counts().tolist() == [5999, 10]
    assert len(plan.folds) == 5
    assert "a random 6,009 of the 50,000 rows" in plan.notes[0]


def test_balanced_accuracy_is_the_pooled_one_even_if_folds_lack_a_class():
    X = noise(120)
    data = dataset(X, np.where(X.x0.rank() <= 3, "rare", np.where(X.x1 > 0, "a", "b")))
    result, plan = compare(TREE, LINEAR, data)
    predicted = data.y.copy()
    for fold in plan.folds:
        predicted[fold.test] = fitted(TREE, data.take(fold.train), 0).predict(X.iloc[fold.test])
    assert result.metric == "balanced accuracy"
    assert result.estimate("ours").value == pytest.approx(
        balanced_accuracy_score(data.y, predicted)
    )
    assert result.estimate("majority class").value == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("method", "baseline", "choice", "reason"),
    [
        (TREE, LINEAR, "ours", "Its lead over that baseline is clear"),
        (LINEAR, TREE, "theirs", "The baseline's lead is clear"),
        (TREE, TREE, "theirs", "could be chance"),
        (DummyClassifier(), DummyClassifier(), None, "not shown to beat"),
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


def test_a_whole_study_keeps_a_user_s_text_as_text(study, tmp_path):
    table = noise(80).set_axis(ODD[:2], axis=1).assign(**{"50%": ODD * 20})
    table["y"] = np.where(table["=1+1"] > 0, "=1+1", "<script>")
    new = pd.DataFrame({"50%": ["unseen", None], "=1+1": [2.5, -2.5], "<script>": [None, 0.5]})
    own = study(table, new)
    own.compare({"ours": encoded(LINEAR)}, {"tree": encoded(TREE)})
    own.predict(own.fit(encoded(LINEAR)), lambda X: ["@why"] * len(X))

    written = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert written["source row"].tolist() == [2, 3]
    assert written.prediction.tolist() == ["'=1+1", "<script>"]
    assert written.explanation.tolist() == ["'@why"] * 2
    assert written["probability of =1+1"].round().tolist() == [1, 0]
    np.testing.assert_allclose(written.filter(like="probability").sum(axis=1), 1, atol=1e-5)
    assert "<script>" in study.said()
    assert "<script>" not in study.said("html")
    assert "'unseen' not in training" in study.said()
    latex = (tmp_path / "out" / "tables" / "columns.tex").read_text()
    assert r"\$5\_\{x\}" in latex
    assert r"50\%" in latex


def test_what_is_set_aside_or_suspect_is_said(study):
    y = ["a", "b"] * 200 + ["once"]
    towns = [f"town {i % 70}" for i in range(401)]
    own = study(noise(401).assign(town=towns, copy=[label.upper() for label in y], y=y))
    assert set(own.data.y) == {"a", "b"}
    assert own.data.X.town.nunique() == 51
    for note in ("Set aside 1 class", "most common categories of 'town'", "'copy' alone gives"):
        assert note in study.said()


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (40, {"target": None}, "Give the target.*one of 'x0', 'x1', 'y'"),
        (6, {}, "A comparison needs 10 rows"),
        (40, {"text": True}, "no column of free text"),
    ],
)
def test_data_that_cannot_be_studied(study, rows, options, cause):
    with pytest.raises(InputError, match=cause):
        study(noise(rows).assign(y=np.arange(rows) % 2), **options)


def test_a_database_that_lacks_a_class_is_noted(study):
    table = noise(30).assign(y=[0, 1, 2] * 5 + [0, 1, 1] * 5, site=["n"] * 15 + ["s"] * 15)
    study(table, load_options={"database": "site"})
    assert "Database 's' has no row of '2'" in study.said()
    assert "Database 'n'" not in study.said()


def test_without_a_target_there_is_no_comparison(study):
    own = study(noise(30), target=None, needs_target=False)
    assert own.compare({"ours": LINEAR}, {"tree": TREE}) is None
