import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, softmax
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from retally.methods.dynamic import CompetenceAreaClassifier, DynamicIntegrationClassifier
from retally.methods.dynamic.calibration import Calibration

MODELS = [
    DynamicIntegrationClassifier(cv=5),
    DynamicIntegrationClassifier(cv=5, strategy="voting"),
    CompetenceAreaClassifier(cv=5),
]


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_probabilities_are_near_the_true_ones(model):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3000, 3))
    truth = expit(1.5 * X[:, 0] - X[:, 1] - 1)
    y = rng.random(3000) < truth
    shares = model.fit(X[:1000], y[:1000]).predict_proba(X[1000:])
    assert np.abs(shares[:, 1] - truth[1000:]).mean() < 0.08
    assert (model.classes_[shares.argmax(axis=1)] == model.predict(X[1000:])).all()


@pytest.mark.parametrize("model", MODELS, ids=repr)
def test_noise_gives_no_certainty(model):
    rng = np.random.default_rng(1)
    X, y = rng.normal(size=(600, 4)), rng.integers(3, size=600)
    assert model.fit(X[:300], y[:300]).predict_proba(X[300:]).max() < 0.55


def test_specialists_are_believed_where_they_are_chosen():
    X = np.random.default_rng(2).normal(size=(1500, 3))
    y = np.where(X[:, 2] > 0, X[:, 0], X[:, 1]) > 0
    only = (make_column_transformer(("passthrough", [j])) for j in (0, 1))
    pool = [make_pipeline(one, DecisionTreeClassifier(max_depth=1)) for one in only]
    model = DynamicIntegrationClassifier(pool, cv=3).fit(X[:700], y[:700])
    confidence = model.predict_proba(X[700:]).max(axis=1).mean()
    assert confidence == pytest.approx(model.score(X[700:], y[700:]), abs=0.03)


def test_the_answer_is_ranked_first_by_the_least_change():
    rng = np.random.default_rng(3)
    opinions, say = rng.dirichlet(np.ones(4), (40, 1)), np.ones((40, 1))
    calibration = Calibration(opinions, say, opinions[:, 0].argmax(axis=1))
    calibration.coefficients = np.array([1.0, 0, 0])
    free = softmax(calibration._evidence(opinions, say)[..., 0], axis=1)
    found = calibration.probabilities(opinions, say, np.zeros(40, dtype=int))
    first = {"type": "ineq", "fun": lambda p: p[0] - p}
    for before, after in zip(free, found, strict=True):
        nearest = minimize(lambda p, q: ((p - q) ** 2).sum(), before, before, constraints=first)
        np.testing.assert_allclose(after, nearest.x, atol=1e-3)
    assert (found.argmax(axis=1) == 0).all()
