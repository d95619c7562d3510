"""What a study shows and writes."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from retally import load, paths
from retally.errors import InputError
from retally.methods.baselines import encoded
from retally.methods.text import TermCounter
from retally.your_data.privacy import common_terms

LINEAR, TREE = encoded(LogisticRegression()), encoded(DecisionTreeClassifier(random_state=0))
ODD = ["<script>", "=1+1", "$5_{x}", "50%"]


def noise(rows, columns=2, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, columns))).add_prefix("x")


def test_a_whole_study_keeps_a_user_s_text_as_text(study, tmp_path):
    table = noise(80).set_axis(ODD[:2], axis=1).assign(**{"50%": ODD * 20})
    table["y"] = np.where(table["=1+1"] > 0, "=1+1", "<script>")
    new = pd.DataFrame({"50%": ["unseen", None], "=1+1": [2.5, -2.5], "<script>": [None, 0.5]})
    own = study(table, new)
    own.compare({"ours": LINEAR}, {"tree": TREE})
    own.fit("ours")
    own.predict({"ours": lambda X: ["@why"] * len(X)})

    written = pd.read_csv(tmp_path / "out" / "predictions.csv")
    assert written["source row"].tolist() == [2, 3]
    assert written.prediction.tolist() == ["'=1+1", "<script>"]
    assert written["explanation (ours)"].tolist() == ["'@why"] * 2
    assert written["probability of =1+1"].round().tolist() == [1, 0]
    np.testing.assert_allclose(written.filter(like="probability").sum(axis=1), 1, atol=1e-5)
    assert "<script>" in study.said()
    assert "<script>" not in study.said("html")
    assert "'unseen' not in training" in study.said()
    latex = (tmp_path / "out" / "tables" / "columns.tex").read_text()
    assert r"\$5\_\{x\}" in latex
    assert r"50\%" in latex


def test_what_is_set_aside_or_suspect_is_said(study, rng):
    y = ["a", "b"] * 200 + ["once"]
    towns = [f"town {i}" for i in rng.integers(70, size=401)]
    own = study(noise(401).assign(town=towns, y=y))
    assert set(own.data.y) == {"a", "b"}
    assert own.data.X.town.nunique() == 51
    own.compare({"ours": LINEAR}, {"tree": TREE})
    for note in ("Set aside 1 class", "In 'town', a category counts as"):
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
    study(table, load_options={"database": "site"}).compare({"ours": LINEAR}, {"tree": TREE})
    assert "Database 's' has no row of '2'" in study.said()
    assert "Database 'n'" not in study.said()


def test_without_a_target_there_is_no_comparison(study):
    own = study(noise(30), target=None, needs_target=False)
    own.compare({"ours": LINEAR}, {"tree": TREE})
    assert own.leaderboard is None


def test_the_predictions_are_the_advised_model_s(study):
    table = noise(200).assign(y=lambda t: np.where(t.x0 > 0, "up", "down"))
    own = study(table, pd.DataFrame({"x0": [-2.0, 2.0], "x1": 0.5}))
    own.compare({"ours": DummyClassifier()}, {"linear": LINEAR})
    own.fit("ours")
    found = own.predict({"ours": lambda X: ["why"] * len(X)})
    assert "Use linear." in study.said(kind="advice")
    assert found.prediction.tolist() == ["down", "up"]
    assert found["probability of up"].round(1).tolist() == [0, 1]
    assert found["own answer (ours)"].nunique() == 1


def test_a_giveaway_stands_beside_the_advice_with_both_scores(study, rng):
    y = rng.permutation(["left", "stayed"] * 100)
    own = study(noise(200).assign(refund=np.where(y == "left", 1.5, 0), y=y))
    own.compare({"ours": LINEAR}, {"tree": TREE})
    advice = study.said(kind="advice")
    assert "'refund' alone" in advice
    assert "is 1.000 (1.000 to 1.000); without, 0." in advice
    assert float(advice.split("without, ")[1][:5]) < 0.62


@pytest.mark.parametrize("groups", [None, "account_id"])
def test_no_name_is_shown_or_learnt(study, orders, groups):
    table, who = orders()
    table = table.assign(account_id=who + 880_000, holder=[f"Hidden{i}" for i in who])
    table.loc[0, "holder"] = table.holder[0].lower()
    own = study(table, table.head(3).assign(holder="Hidden Newcomer"), groups=groups)
    own.compare({"ours": LINEAR}, {"tree": TREE})
    predictions = own.predict({})
    own.report.finish()
    shared = [study.out / "run.json", *study.out.glob("tables/*")]
    text = (study.said() + "".join(file.read_text() for file in shared)).lower()
    assert not re.search(r"hidden ?(\d|new)|8800\d\d", text)
    assert "holder" not in own.data.X
    assert predictions.account_id.astype(int).tolist() == table.account_id[:3].tolist()


def test_no_name_is_shown_where_a_subject_s_rows_are_copies(study, orders):
    table, who = orders()
    study(table[["tenure", "distance", "y"]].assign(holder=[f"Hidden{i}" for i in who]))
    assert "Hidden" not in study.said()


def test_new_rows_need_no_column_that_only_named_a_subject(study, orders):
    table, who = orders()
    own = study(table.assign(k=who + 5000), table.head(3))
    assert list(own.new.X) == list(own.data.X)


def test_a_term_that_may_be_a_name_is_not_common(study):
    texts = [f"Okafor saw the cough of case {i} and {'yusuf' * (i < 2)}" for i in range(20)]
    data = study(pd.DataFrame({"text": texts, "y": [0, 1] * 10}), text=True).data
    common = common_terms(TermCounter().fit(data.X), data)
    assert common == {"saw", "the", "cough", "of", "case", "and"}


def test_in_jupyterlab_a_path_is_found_from_the_compendium(study, monkeypatch):
    monkeypatch.delenv(paths.EXPORT_VARIABLE)
    monkeypatch.chdir(paths.shipped() / "notebooks" / "your-data")
    path, target = "data/tables/pima.csv", load("pima").y.name
    own = study(noise(1), data=path, predict=path, target=target)
    own.compare({"ours": LINEAR}, {"tree": TREE})
    assert len(own.predict({})) == 768
    assert 'study.files["predictions"].to_csv' in study.said()
