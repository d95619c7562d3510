import numpy as np
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import normalize

from retally.methods.text import CosineKNNClassifier, grids
from retally.methods.text.distances import all_distances

KS = (4, 1, 9)
rng = np.random.default_rng(0)
X, QUERIES = (csr_array(rng.random((n, 30)) * (rng.random((n, 30)) < 0.3)) for n in (60, 40))
Y = rng.choice(["tech", "politics", "sports"], 60, p=[0.6, 0.3, 0.1])


def test_one_sum_predicts_what_naive_bayes_does_with_each_smoothing():
    predicted = grids.bayes_predictions(X, Y, QUERIES, (1, 0.01))
    assert list(predicted[1]) != list(predicted[0.01])
    for alpha, labels in predicted.items():
        assert list(labels) == list(MultinomialNB(alpha=alpha).fit(X, Y).predict(QUERIES))


def test_one_search_predicts_what_a_classifier_for_each_setting_does():
    predicted = grids.cosine_predictions(X, Y, QUERIES, KS)
    assert list(predicted) == [(k, votes) for k in KS for votes in ("uniform", "similarity")]
    for setting, labels in predicted.items():
        assert list(labels) == list(CosineKNNClassifier(*setting).fit(X, Y).predict(QUERIES))


def test_votes_by_distance_equal_scikit_learns():
    predicted = grids.distance_predictions(X, Y, QUERIES, (*KS, 100))
    for k in KS:
        expected = KNeighborsClassifier(k).fit(X, Y).predict(QUERIES)
        assert list(predicted["Euclidean", k]) == list(expected)
    assert set(predicted["Jaccard", 100]) == {"tech"}


def test_noise_in_the_last_bits_does_not_break_a_tie():
    assert grids.nearest_first(np.array([[0.5, 0.1 + 0.2, 0.3]])).tolist() == [[1, 2, 0]]


@pytest.mark.parametrize(
    ("name", "metric", "prepare"),
    [
        ("cosine", "cosine", np.asarray),
        ("Euclidean", "euclidean", np.asarray),
        ("Manhattan", "cityblock", lambda rows: normalize(rows, "l1")),
        ("Jaccard", "jaccard", lambda rows: rows > 0),
    ],
)
def test_distances_equal_scipys(name, metric, prepare):
    expected = cdist(prepare(QUERIES.toarray()), prepare(X.toarray()), metric)
    np.testing.assert_allclose(all_distances(QUERIES, X)[name], expected, atol=1e-12)


def test_a_query_with_no_term_has_finite_distances():
    assert np.isfinite(list(all_distances(csr_array((1, 30)), X).values())).all()
