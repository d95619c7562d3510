import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.datasets import catalogue, corpora
from retally.methods.text import CentroidClassifier, CosineKNNClassifier, knn, text_pipeline


def documents(rng, n, width=2000, length=30):
    """Rows with a few common terms and many rare ones."""
    terms = rng.zipf(1.3, n * length) % width
    return sparse.csr_array(
        (rng.random(n * length), (np.arange(n).repeat(length), terms)), (n, width)
    )


@parametrize_with_checks([CentroidClassifier(), CosineKNNClassifier()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


MATRICES = {
    "text": documents,
    "short": lambda rng, n: documents(rng, n, length=2),
    "signed": lambda rng, n: rng.normal(size=(n, 6)),
    "signed and sparse": lambda rng, n: rng.integers(-1, 2, (n, 40)) * (rng.random((n, 40)) < 0.05),
    "nearly parallel": lambda rng, n: 1 + 1e-4 * rng.random((n, 5)),
    "all magnitudes": lambda rng, n: documents(rng, n).power(40),
}


@pytest.mark.parametrize("kind", MATRICES)
@pytest.mark.parametrize(("n", "k"), [(3, 5), (700, 1), (700, 10), (700, 300), (3000, 10)])
def test_neighbours_equal_brute_force(kind, n, k):
    rng = np.random.default_rng(n + k)
    X, queries = MATRICES[kind](rng, n), MATRICES[kind](rng, 40)
    model = CosineKNNClassifier(k).fit(X, np.arange(n) % 2)
    similarities, neighbours = model.most_similar(queries)
    truth = cosine_similarity(
        sparse.csr_array(queries, dtype=float), sparse.csr_array(X, dtype=float)
    )
    np.testing.assert_allclose(similarities, -np.sort(-truth)[:, :k], rtol=0, atol=1e-14)
    np.testing.assert_allclose(similarities, np.take_along_axis(truth, neighbours, 1), 0, 1e-14)
    assert all(len(set(row)) == min(k, n) for row in neighbours)


def test_shards_threads_and_batches_change_nothing(monkeypatch):
    rng = np.random.default_rng(1)
    X, queries, y = (
        sparse.vstack([documents(rng, 300)] * 3),
        documents(rng, 600),
        np.arange(900) % 3,
    )
    whole = CosineKNNClassifier().fit(X, y).most_similar(queries)
    monkeypatch.setattr(knn, "MOST_DOCUMENTS", 128)
    model = CosineKNNClassifier(n_jobs=2).fit(X, y)
    assert len(model.index_.shards) == 8
    np.testing.assert_array_equal(model.most_similar(queries), whole)
    np.testing.assert_array_equal(model.most_similar(queries[[7]])[1], whole[1][[7]])
    # Each document is there three times, and the earlier copy comes first.
    assert (np.diff(whole[1][:, :3]) == 300).all()


@pytest.mark.parametrize(
    ("ours", "theirs"), [("uniform", "uniform"), ("similarity", lambda d: 1 - d)]
)
def test_votes_equal_scikit_learns(ours, theirs):
    rng = np.random.default_rng(2)
    X, queries, y = documents(rng, 400), documents(rng, 100), rng.choice(list("abc"), 400)
    model = CosineKNNClassifier(6, ours).fit(X, y)
    peer = KNeighborsClassifier(6, weights=theirs, metric="cosine").fit(X, y)
    np.testing.assert_allclose(model.predict_proba(queries), peer.predict_proba(queries))
    np.testing.assert_array_equal(model.predict(queries), peer.predict(queries))
    np.testing.assert_allclose(model.kneighbors(queries), peer.kneighbors(queries))


def test_repeated_entries_are_added_and_the_input_is_left_alone():
    X = sparse.csr_array(([1.0, 1.0, 2.0, 1.0], [1, 0, 1, 0], [0, 3, 4]))
    similarities, _ = CosineKNNClassifier(1).fit(X, [0, 1]).most_similar([[1, 3]])
    assert similarities[0, 0] == pytest.approx(1)
    assert X.indices.tolist() == [1, 0, 1, 0]


def test_memory_does_not_grow_with_queries_times_documents():
    X = documents(np.random.default_rng(3), 10_000, length=10)
    model = CosineKNNClassifier().fit(X, np.arange(10_000) % 2)
    model.predict(X[:1])
    tracemalloc.start()
    model.predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 10e6  # all the similarities would take 800 MB


@pytest.mark.parametrize("scale", [1e-12, 1, 1e12])
def test_centroids_are_class_means_compared_by_cosine(scale):
    rng = np.random.default_rng(4)
    X, queries, y = documents(rng, 200) * scale, documents(rng, 100), rng.integers(4, size=200)
    means = np.array([X[y == label].mean(axis=0) for label in range(4)]) / scale
    model = CentroidClassifier().fit(X, y)
    np.testing.assert_allclose(model.centroids_ / scale, means, atol=1e-9)
    truth = cosine_similarity(queries, means)
    np.testing.assert_allclose(model.similarities(queries), truth, atol=1e-9)
    np.testing.assert_array_equal(model.predict(queries), truth.argmax(axis=1))


def test_a_huge_row_does_not_erase_the_other_centroids():
    model = CentroidClassifier().fit([[1e12, 0], [0, 1], [0, 0]], ["a", "b", "b"])
    assert model.centroids_.tolist() == [[1e12, 0], [0, 0.5]]


def test_centroids_do_not_depend_on_the_order_of_documents():
    X, y = documents(np.random.default_rng(5), 500), np.arange(500) % 2
    forwards, backwards = CentroidClassifier().fit(X, y), CentroidClassifier().fit(X[::-1], y[::-1])
    np.testing.assert_array_equal(forwards.centroids_, backwards.centroids_)


@pytest.mark.parametrize(
    "classifier",
    [
        CentroidClassifier(),
        CosineKNNClassifier(1),
        CosineKNNClassifier(3, "similarity"),
        MultinomialNB(),
    ],
)
def test_a_document_with_no_known_term_gets_the_most_frequent_class(classifier):
    model = text_pipeline(classifier).fit(["goal goal", "chip", "code"], ["sport", "tech", "tech"])
    assert model.predict(["", "zebra", "goal"]).tolist() == ["tech", "tech", "sport"]


def test_a_neighbour_with_no_term_in_common_has_no_vote():
    model = text_pipeline(CosineKNNClassifier(3)).fit(["goal", "chip", "code"], [0, 1, 1])
    assert model.predict_proba(["goal"]).tolist() == [[1, 0]]


def test_a_grid_search_over_raw_texts():
    texts, y = ["goal match", "chip code", "goal team", "chip phone"] * 2, [0, 1] * 4
    grid = {"classifier__n_neighbors": [1, 3], "counts__tokens": ["unicode", "scikit-learn"]}
    assert (
        GridSearchCV(text_pipeline(CosineKNNClassifier()), grid, cv=2).fit(texts, y).best_score_
        == 1
    )


@pytest.mark.parametrize("settings", [{"n_neighbors": 0}, {"n_neighbors": 1.5}, {"weights": "far"}])
def test_bad_settings_are_named(settings):
    with pytest.raises(ValueError, match=f"{next(iter(settings))} must be"):
        CosineKNNClassifier(**settings).fit([[1], [2]], [0, 1])


@pytest.mark.parametrize("classifier", [CentroidClassifier(), CosineKNNClassifier()])
def test_sparse_queries_are_validated_too(classifier):
    classifier.fit([[1, 0], [0, 1]], [0, 1])
    with pytest.raises(ValueError, match="NaN"):
        classifier.predict(sparse.csr_array([[np.nan, 1]]))
    with pytest.raises(ValueError, match="3 features"):
        classifier.predict(sparse.csr_array([[1.0, 1, 1]]))


# Centroid, naive Bayes and k-NN (k = 10) on the published splits, computed beforehand with
# scikit-learn's default tokens and TF-IDF and without this package.
REFERENCE = {
    "r8": (0.9137, 0.9534, 0.9041),
    "r52": (0.8754, 0.8512, 0.8680),
    "20ng": (0.7667, 0.7989, 0.6880),
}


@pytest.mark.parametrize("name", REFERENCE)
def test_accuracy_on_the_published_splits(name):
    if not corpora.is_cached(catalogue()[name]):
        pytest.skip("run `retally data --fetch` first")
    corpus = load(name)
    train, test = corpus.take(~corpus.is_test.to_numpy()), corpus.take(corpus.is_test.to_numpy())
    accuracies = [
        text_pipeline(classifier, "scikit-learn").fit(train.X, train.y).score(test.X, test.y)
        for classifier in (CentroidClassifier(), MultinomialNB(), CosineKNNClassifier(10))
    ]
    assert accuracies == pytest.approx(REFERENCE[name], abs=0.003)
