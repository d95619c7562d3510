import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, KFold, ShuffleSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import check_estimator

from retally import load
from retally.evidence.scoring import seeded
from retally.methods.dynamic import (
    CompetenceAreaClassifier,
    DynamicIntegrationClassifier,
    MultiDatabaseClassifier,
)
from retally.methods.dynamic.integration import local_errors, select, vote_weights

ORACLE = json.loads((Path(__file__).parents[2] / "oracles/dynamic_selection.json").read_text())
X, Y, QUERIES = (np.array(ORACLE[name]) for name in ("X_train", "y_train", "X_query"))
POOL = [
    DecisionTreeClassifier(max_depth=2, random_state=0),
    GaussianNB(),
    KNeighborsClassifier(n_neighbors=1),
    LinearDiscriminantAnalysis(),
]
STRATEGIES = ["selection", "voting", "voting_with_selection"]


@pytest.fixture(scope="module")
def model():
    return DynamicIntegrationClassifier(POOL, 7, metric="euclidean", cv="jackknife").fit(X, Y)


def test_q_equals_a_literal_leave_one_out_loop(model):
    def wrong(learner, j):
        fitted = clone(learner).fit(np.delete(X, j, axis=0), np.delete(Y, j))
        return int(fitted.predict(X[[j]])[0] != Y[j])

    literal = [[wrong(learner, j) for learner in POOL] for j in range(len(X))]
    assert model.performance_.tolist() == literal == ORACLE["Q"]


@pytest.mark.parametrize(("method", "weights"), [("ola", "uniform"), ("a_priori", "distance")])
def test_selection_agrees_with_deslib(model, method, weights):
    expected = ORACLE["expected"][method]
    why = model.set_params(strategy="selection", weights=weights).explain(QUERIES)
    assert why.neighbours.tolist() == ORACLE["neighbours"]
    np.testing.assert_allclose(why.distances, ORACLE["distances"], atol=1e-11)
    np.testing.assert_allclose(1 - why.local_errors, expected["local_accuracy"], atol=1e-9)
    untied = ~np.array(expected["best_is_tied"])
    chosen = why.local_errors.columns.get_indexer(why.chosen)
    assert untied.sum() > 30
    assert (chosen == expected["selected"])[untied].all()
    assert (model.predict(QUERIES) == expected["prediction"])[untied].all()


def test_voting_agrees_with_knora_u(model):
    expected = ORACLE["expected"]["knora_u"]
    predicted = model.set_params(strategy="voting", weights="uniform").predict(QUERIES)
    assert (predicted == expected["prediction"])[~np.array(expected["vote_is_tied"])].all()


def test_ties_go_to_the_least_global_error():
    errors = np.array([[0.2, 0.2, 0.5], [0.1, 0.2, 0.5]])
    assert select(errors, np.array([0.3, 0.2, 0.1])).tolist() == [1, 0]


def test_voting_with_selection_drops_the_upper_half_of_the_range():
    errors = np.array([[0.0, 0.4, 0.5, 0.8], [1.0, 1.0, 1.0, 1.0]])
    weights = vote_weights(errors, np.zeros(4), "voting_with_selection")
    np.testing.assert_allclose(weights, [[1 / 1.6, 0.6 / 1.6, 0, 0], [0.25] * 4])


def test_neighbours_at_distance_zero_take_all_the_weight():
    q, distances = np.array([[1], [0], [1]]), np.array([[0.0, 0.0, 1.0]])
    assert local_errors(q, distances, np.array([[0, 1, 2]]), "distance").tolist() == [[0.5]]


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize(
    "kind", [DynamicIntegrationClassifier, CompetenceAreaClassifier, MultiDatabaseClassifier]
)
def test_scikit_learn_checks(kind):
    check_estimator(kind(cv=2))


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_table_with_categories_and_gaps(strategy):
    heart = load("heart")
    model = DynamicIntegrationClassifier(strategy=strategy, cv=3).fit(heart.X[::2], heart.y[::2])
    queries = heart.X[1::2].astype({"chest_pain": object})
    queries.iloc[0, 2], queries.iloc[1, 0] = "never seen", np.nan
    predicted = pickle.loads(pickle.dumps(model)).predict(queries)
    assert (predicted == heart.y[1::2]).mean() > 0.75
    assert (model.classes_[model.predict_proba(queries).argmax(axis=1)] == predicted).all()
    why = model.explain(queries).to_frame()
    assert (why["prediction"] == predicted).all()
    assert why.index.equals(queries.index)


def test_a_learner_with_its_own_encoder_gets_the_table_and_the_real_labels():
    heart = load("heart")
    by_name = make_pipeline(
        make_column_transformer((OneHotEncoder(), ["chest_pain"])),
        LogisticRegression(class_weight={"absent": 3, "present": 1}),
    )
    folds = KFold(3, shuffle=True, random_state=0)
    pool = [("by name", by_name), ("no probabilities", RidgeClassifier())]
    model = DynamicIntegrationClassifier(pool, cv=folds).fit(heart.X, heart.y)
    literal = cross_val_predict(by_name, heart.X, heart.y, cv=folds) != heart.y
    assert (model.performance_[:, 0] == literal).all()
    np.testing.assert_allclose(model.predict_proba(heart.X).sum(axis=1), 1)
    assert not hasattr(by_name[-1], "coef_")


@pytest.mark.parametrize("cv", ["jackknife", 3, KFold(3), GroupKFold(3)], ids=str)
def test_a_group_never_trains_itself(cv):
    rng = np.random.default_rng(0)
    twice = np.tile(np.arange(80), 2)
    noise, labels = rng.random((80, 2))[twice], rng.integers(2, size=80)[twice]
    model = DynamicIntegrationClassifier([KNeighborsClassifier(1)], cv=cv)
    assert model.fit(noise, labels, groups=twice).global_errors_[0] > 0.3


def test_threads_change_nothing():
    one, two = (DynamicIntegrationClassifier(POOL, cv=5, n_jobs=n).fit(X, Y) for n in (1, 2))
    assert (one.performance_ == two.performance_).all()


@pytest.mark.filterwarnings("error")
def test_a_class_of_one_row_and_a_table_of_three():
    rare = np.where(np.arange(len(Y)) == 0, 7, Y)
    assert DynamicIntegrationClassifier(cv=5).fit(X, rare).performance_[0].all()
    assert DynamicIntegrationClassifier().fit(X[:3], Y[:3]).predict_proba(X).shape == (90, 3)


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"strategy": "best"}, "strategy must be one of"),
        ({"n_neighbors": 0}, "positive integer"),
        ({"cv": 1}, "at least 2"),
        ({"cv": "loo"}, "cv must be"),
        ({"cv": ShuffleSplit(5, random_state=0)}, "exactly once"),
        ({"estimators": []}, "list or dict"),
        ({"estimators": ["tree"]}, "not a classifier"),
    ],
)
def test_bad_parameters_are_named(parameters, message):
    with pytest.raises(ValueError, match=message):
        DynamicIntegrationClassifier(**parameters).fit(X, Y)


@pytest.mark.parametrize("kind", [DynamicIntegrationClassifier, CompetenceAreaClassifier])
def test_selection_beats_the_best_single_learner_on_planted_regions(kind):
    points = pd.DataFrame(np.random.default_rng(5).normal(size=(1500, 2)), columns=["a", "b"])
    points["side"] = np.where(np.arange(1500) % 2, 9.0, -9.0)
    labels = np.where(points["side"] > 0, points["a"] > 0, points["b"] > 0)
    pool = [
        make_pipeline(make_column_transformer(("passthrough", [name])), GaussianNB())
        for name in "ab"
    ]
    model = kind(pool, cv=3).fit(points[:500], labels[:500])
    singles = [one.score(points[500:], labels[500:]) for one in model.estimators_.values()]
    assert model.score(points[500:], labels[500:]) > max(singles) + 0.15


@pytest.mark.parametrize(
    "kind", [DynamicIntegrationClassifier, CompetenceAreaClassifier, MultiDatabaseClassifier]
)
def test_a_grid_search_tunes_a_learner_by_its_name(kind):
    iris, tree = load("iris"), DecisionTreeClassifier(max_depth=2, random_state=0)
    search = GridSearchCV(kind({"tree": tree}, cv=2), {"tree__max_depth": [1, 4]}, cv=2)
    assert search.fit(iris.X, iris.y).best_estimator_.estimators_["tree"].max_depth == 4
    assert tree.max_depth == 2
    with pytest.raises(ValueError, match="no learner named 'forest'"):
        kind({"tree": tree}).set_params(forest__max_depth=1)


@pytest.mark.parametrize("learner", [GaussianNB, Ridge()])
def test_a_class_or_a_regressor_is_no_learner(learner):
    with pytest.raises(ValueError, match="not a classifier"):
        DynamicIntegrationClassifier([learner]).fit([[0], [1], [2]], [0, 1, 1])


@pytest.mark.parametrize(
    "kind", [DynamicIntegrationClassifier, CompetenceAreaClassifier, MultiDatabaseClassifier]
)
def test_a_seed_reaches_the_learners_that_have_none(kind):
    nested = make_pipeline(RandomForestClassifier(2))
    model = kind({"nested": nested, "set": POOL[0]}, cv=2, random_state=None)
    first, again, other = (seeded(model, seed).fit(X, Y) for seed in (1, 1, 2))
    assert (first.predict_proba(QUERIES) == again.predict_proba(QUERIES)).all()
    assert (first.predict_proba(QUERIES) != other.predict_proba(QUERIES)).any()
    assert first.estimators_["set"].random_state == 0
    assert nested[0].random_state is None
