import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier

from retally.methods.text import CosineKNNClassifier
from retally.methods.text.many_k import cosine_predictions, distance_predictions, jaccard_distances

KS = (4, 1, 9)
rng = np.random.default_rng(0)
X, QUERIES = (rng.random((n, 30)) * (rng.random((n, 30)) < 0.3) for n in (60, 40))
Y = rng.choice(["tech", "politics", "sports"], 60)


def test_one_search_predicts_what_a_classifier_for_each_setting_does():
    predicted = cosine_predictions(X, Y, QUERIES, KS)
    assert list(predicted) == [(k, votes) for k in KS for votes in ("uniform", "similarity")]
    for setting, column in predicted.items():
        assert list(column) == list(CosineKNNClassifier(*setting).fit(X, Y).predict(QUERIES))


def test_votes_by_distance_equal_scikit_learns():
    predicted = distance_predictions(cdist(QUERIES, X), Y, KS)
    for k in KS:
        assert list(predicted[k]) == list(KNeighborsClassifier(k).fit(X, Y).predict(QUERIES))


def test_noise_in_the_last_bits_does_not_break_a_tie():
    assert distance_predictions(np.array([[0.1 + 0.2, 0.3]]), ["b", "a"], [1])[1].item() == "b"


def test_jaccard_distances_equal_scipys():
    ours = jaccard_distances(csr_array(QUERIES), csr_array(X))
    np.testing.assert_allclose(ours, cdist(QUERIES > 0, X > 0, "jaccard"))
