import numpy as np
import pytest
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier

from retally.methods.dynamic.closed_form import (
    NeighbourVote,
    held_out_probabilities,
    knn_probabilities,
)
from retally.methods.dynamic.neighbours import Neighbours

LEARNERS = [
    GaussianNB(),
    GaussianNB(var_smoothing=0.5),
    LinearDiscriminantAnalysis(solver="lsqr"),
    LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3),
    KNeighborsClassifier(3),
    NeighbourVote(3),
]


@pytest.mark.filterwarnings("ignore:Only one sample")
@pytest.mark.parametrize("learner", LEARNERS, ids=repr)
@pytest.mark.parametrize("n_folds", [4, 30, 40])
@pytest.mark.parametrize("coarse", [False, True])
def test_a_formula_says_what_refitting_says(learner, n_folds, coarse):
    # Labels are noise, so nearly every row is a close call that a wrong formula would miss.
    rng = np.random.default_rng(n_folds)
    X, y = rng.normal(50, [1, 2, 3, 1, 1], (40, 5)), rng.integers(3, size=40)
    y[:3] = 3, 4, 4
    if coarse:
        X = np.column_stack([X.round(), np.arange(40) == 9, np.ones(40)])
    folds = np.arange(40) % n_folds
    quick = held_out_probabilities(learner, X, y, folds)
    literal = np.zeros((40, 5))
    for train, test in PredefinedSplit(folds).split():
        fitted = clone(learner).fit(X[train], y[train])
        literal[np.ix_(test, fitted.classes_)] = fitted.predict_proba(X[test])
    sure = ~np.isnan(quick[:, 0])
    answers = cross_val_predict(learner, X, y, cv=PredefinedSplit(folds))
    assert quick[sure].argmax(axis=1).tolist() == answers[sure].tolist()
    np.testing.assert_allclose(quick[sure], literal[sure], atol=1e-6)
    assert coarse or sure.mean() > 0.9


@pytest.mark.parametrize(
    "learner",
    [
        GaussianNB(priors=[0.9, 0.1]),
        KNeighborsClassifier(weights="distance"),
        KNeighborsClassifier(p=1),
        LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto"),
    ],
    ids=repr,
)
def test_other_settings_are_refitted(learner):
    X = np.random.default_rng(0).random((20, 2))
    assert np.isnan(held_out_probabilities(learner, X, np.arange(20) % 2, np.arange(20))).all()


def test_both_neighbour_votes_equal_scikit_learn_on_new_rows():
    rng = np.random.default_rng(1)
    X, y, queries = rng.random((300, 3)), rng.integers(3, size=300), rng.random((99, 3))
    theirs = clone(KNeighborsClassifier(4)).fit(X, y)
    assert (knn_probabilities(Neighbours(X), y, queries, 4) == theirs.predict_proba(queries)).all()
    ours = NeighbourVote(4).fit(X, y)
    np.testing.assert_allclose(ours.predict_proba(queries), theirs.predict_proba(queries))
