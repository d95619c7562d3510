import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.dummy import DummyClassifier
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.tree import DecisionTreeClassifier

from retally.methods.dynamic import DynamicIntegrationClassifier, rival_answers

ORACLES = Path(__file__).parents[2] / "oracles"
CASE = json.loads((ORACLES / "dynamic_selection.json").read_text())
DESLIB = json.loads((ORACLES / "dynamic_rivals.json").read_text())["prediction"]
NAMES = np.array(["ash", "beech", "cedar"])


@pytest.mark.parametrize("rule", ["OLA", "LCA", "KNORA-U", "KNORA-E"])
def test_each_rule_gives_deslibs_answer_to_every_query(rule):
    pool = [
        DecisionTreeClassifier(max_depth=2, random_state=0),
        GaussianNB(),
        KNeighborsClassifier(n_neighbors=1),
        LinearDiscriminantAnalysis(),
    ]
    y = NAMES[CASE["y_train"]]
    model = DynamicIntegrationClassifier(pool, metric="euclidean").fit(CASE["X_train"], y)
    answers = rival_answers(model, y, CASE["X_query"])
    assert answers[rule].tolist() == NAMES[DESLIB[rule]].tolist()
    assert model.n_neighbors == 15


@pytest.mark.parametrize(
    ("constants", "winner"), [(["ash", "ash", "beech"], "ash"), (["ash", "beech"], "beech")]
)
def test_the_vote_follows_the_majority_and_a_tie_the_better_learner(constants, winner):
    X = pd.DataFrame({"height": np.arange(12.0)}, index=list("abcdefghijkl"))
    y = ["ash"] * 4 + ["beech"] * 8
    pool = [DummyClassifier(strategy="constant", constant=name) for name in constants]
    answers = rival_answers(DynamicIntegrationClassifier(pool).fit(X, y), y, X)
    assert answers["vote"].to_dict() == dict.fromkeys(X.index, winner)
