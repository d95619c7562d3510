"""The text paper: counting terms, exact k-NN, whole pipelines, and one worker against two."""

import atexit
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Scaling, Work

K = 10
PAPER_SIZE = 49_034
TOPN = ["sparse_dot_topn==1.2.1"]
CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз")
Inputs = dict[str, Any]


def published_split(name: str, folder: Path) -> Inputs:
    from retally import load

    corpus = load(name)
    train, test = corpus.take(~corpus.is_test.to_numpy()), corpus.take(corpus.is_test.to_numpy())
    return {
        "train": train.X.tolist(),
        "labels": train.y.to_numpy(str),
        "test": test.X.tolist(),
        "truth": test.y.to_numpy(str),
    }


def larger_corpus(size: int) -> tuple[list[str], Any]:
    from retally import load
    from retally.methods.text.splicing import spliced

    posts = load("20ng")
    return spliced(posts.X, posts.y, size, seed=1)


# Counting terms


def documents(name: str, reshape: Callable[[list[str]], list[str]], folder: Path) -> Inputs:
    from retally import load

    return {"texts": reshape(load(name).X.tolist())}


def twelve_words_each(texts: list[str]) -> list[str]:
    words = " ".join(texts).split()
    return [" ".join(words[start : start + 12]) for start in range(0, len(words), 12)]


def in_cyrillic(texts: list[str]) -> list[str]:
    return [text.translate(CYRILLIC) for text in texts]


def term_counter(texts: list[str]) -> Work:
    from retally.methods.text import TermCounter

    return lambda: TermCounter(tokens="scikit-learn").fit_transform(texts)


def count_vectorizer(texts: list[str]) -> Work:
    from sklearn.feature_extraction.text import CountVectorizer

    return lambda: CountVectorizer().fit_transform(texts)


def checksum(counts: Any, texts: list[str]) -> float:
    """A number that changes if any count moves to another row or column."""
    cells = counts.tocoo()
    return int((cells.data * (cells.row + 1) % 9973 * (cells.col + 1)).sum() % 9973)


def counting(work: str, name: str, reshape: Callable[[list[str]], list[str]] = list) -> Comparison:
    return Comparison(
        f"Counting terms, {work}",
        inputs=partial(documents, name, reshape),
        ours=Contender("retally", term_counter),
        peers=[Contender("CountVectorizer", count_vectorizer, target=10, repeats=1)],
        figure="checksum",
        score=checksum,
    )


# Exact k-NN. A batch is timed with the indexing; single queries meet an index that is ready.


def vectors(name: str, singly: int, folder: Path) -> Inputs:
    from sklearn.feature_extraction.text import TfidfVectorizer

    split, weights = published_split(name, folder), TfidfVectorizer()
    matrices = weights.fit_transform(split["train"]), weights.transform(split["test"])
    train, test = (m.sorted_indices() for m in matrices)
    return {
        "train": ((train.data, train.indices, train.indptr), train.shape),
        "test": ((test.data, test.indices, test.indptr), test.shape),
        "singly": singly,
    }


def searching(
    index: Callable[[Any], Any], ask: Callable[[Any, Any], Any], train: Any, test: Any, singly: int
) -> Work:
    """The work of one contender; `ask` gives the similarities of the neighbours it finds."""
    from scipy.sparse import csr_matrix

    train, test = csr_matrix(*train), csr_matrix(*test)
    if not singly:
        return lambda: [ask(index(train), test)]
    ready, step = index(train), test.shape[0] // singly
    queries = [test[[row * step]] for row in range(singly)]
    return lambda: [ask(ready, query) for query in queries]


def our_search(**inputs: Any) -> Work:
    import numpy as np

    from retally.methods.text import CosineKNNClassifier

    return searching(
        lambda X: CosineKNNClassifier(K, n_jobs=-1).fit(X, np.zeros(X.shape[0], int)),
        lambda model, X: model.most_similar(X)[0],
        **inputs,
    )


def scikit_learn_search(**inputs: Any) -> Work:
    from sklearn.neighbors import NearestNeighbors

    # Threads pay for a batch, and only cost time for one query.
    model = NearestNeighbors(n_neighbors=K, metric="cosine", n_jobs=1 if inputs["singly"] else -1)
    return searching(model.fit, lambda model, X: 1 - model.kneighbors(X)[0], **inputs)


def topn_search(**inputs: Any) -> Work:
    import os

    from sparse_dot_topn import sp_matmul_topn

    threads = None if inputs["singly"] else os.cpu_count()
    return searching(
        lambda X: X.T.tocsr(),
        lambda by_term, X: sp_matmul_topn(X, by_term, K, sort=True, n_threads=threads).data,
        **inputs,
    )


def total_similarity(found: list[Any], **inputs: Any) -> float:
    return float(sum(each.sum() for each in found))


def neighbours(work: str, name: str, singly: int = 0) -> Comparison:
    return Comparison(
        f"Exact k-NN, {work}",
        inputs=partial(vectors, name, singly),
        ours=Contender("retally", our_search),
        peers=[
            Contender("scikit-learn", scikit_learn_search, target=6, repeats=0),
            Contender("sparse_dot_topn", topn_search, TOPN, target=6, repeats=2),
        ],
        figure="summed similarity",
        score=total_similarity,
        tolerance=1e-6,
    )


# Raw text to predictions


def our_classifier(method: str, n_jobs: int | None = None) -> Any:
    from sklearn.naive_bayes import MultinomialNB

    from retally.methods.text import CentroidClassifier, CosineKNNClassifier

    return {
        "centroid": CentroidClassifier(),
        "naive Bayes": MultinomialNB(),
        "k-NN": CosineKNNClassifier(K, n_jobs=n_jobs),
    }[method]


def our_pipeline(method: str, train: list[str], labels: Any, test: list[str], **_: Any) -> Work:
    from retally.methods.text import text_pipeline

    return lambda: text_pipeline(our_classifier(method, -1)).fit(train, labels).predict(test)


def scikit_learn_pipeline(
    method: str, train: list[str], labels: Any, test: list[str], **_: Any
) -> Work:
    import numpy as np
    from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import normalize

    def centroid() -> Any:
        # NearestCentroid has no cosine, and these lines are faster than it.
        weights, classes = TfidfVectorizer(), np.unique(labels)
        X = weights.fit_transform(train)
        means = np.vstack([np.asarray(X[labels == label].mean(axis=0)) for label in classes])
        return classes[(weights.transform(test) @ normalize(means).T).argmax(axis=1)]

    if method == "centroid":
        return centroid
    model = make_pipeline(CountVectorizer(), MultinomialNB())
    if method == "k-NN":
        model = make_pipeline(
            TfidfVectorizer(), KNeighborsClassifier(K, metric="cosine", n_jobs=-1)
        )
    return lambda: model.fit(train, labels).predict(test)


def accuracy(predicted: Any, truth: Any, **_: Any) -> float:
    return float((predicted == truth).mean())


def pipeline(method: str) -> Comparison:
    return Comparison(
        f"Raw text to predictions, {method} (20ng)",
        inputs=partial(published_split, "20ng"),
        ours=Contender("retally", partial(our_pipeline, method), repeats=3),
        peers=[
            Contender("scikit-learn", partial(scikit_learn_pipeline, method), target=4, repeats=0)
        ],
        figure="accuracy",
        score=accuracy,
        tolerance=0.001,
    )


# One worker against two: read files, fit on two thirds, and predict the rest.


def partition_files(folder: Path) -> Inputs:
    from retally.methods.text.cluster import on_disk, slices

    (texts, labels), cut = larger_corpus(PAPER_SIZE), PAPER_SIZE * 2 // 3
    # A partition for each worker suits either cluster best.
    readers = {
        n: (
            on_disk(slices(texts[:cut], labels[:cut], n_partitions=n), folder),
            on_disk(slices(texts[cut:], n_partitions=n), folder),
        )
        for n in (1, 2)
    }
    return {"readers": readers, "truth": labels[cut:]}


def on_cluster(method: str, n_workers: int, readers: dict[int, Any], **_: Any) -> Work:
    from retally.methods.text.cluster import DistributedCorpus, connect

    stack = ExitStack()
    client = stack.enter_context(connect(n_workers=n_workers))
    atexit.register(stack.close)

    def work() -> Any:
        train, test = (DistributedCorpus(client, each) for each in readers[n_workers])
        return train.fit(our_classifier(method)).predict(test)

    return work


def workers(method: str) -> Comparison:
    return Comparison(
        f"Two Dask workers, {method} ({PAPER_SIZE:,} documents)",
        inputs=partition_files,
        ours=Contender("retally", partial(on_cluster, method, 2)),
        peers=[Contender("one worker", partial(on_cluster, method, 1), target=1.6)],
        figure="agreement with labels",
        score=accuracy,
    )


def start_cluster(n_workers: int) -> Work:
    from retally.methods.text.cluster import DistributedCorpus, connect, slices

    def work() -> None:
        with connect(n_workers=n_workers) as client:
            readers = slices(["late goal", "new chip"], [0, 1], n_partitions=n_workers)
            DistributedCorpus(client, readers).fit(our_classifier("k-NN"))

    return work


def fit_and_query(size: int) -> Work:
    texts, labels = larger_corpus(size + 1000)
    return our_pipeline("k-NN", texts[:size], labels[:size], texts[size:])


def one_prediction(method: str, size: int) -> Work:
    from retally.methods.text import text_pipeline

    split = published_split("20ng", Path())
    model = text_pipeline(our_classifier(method)).fit(split["train"], split["labels"])
    return lambda: model.predict(split["test"][:1])


METHODS = ("centroid", "naive Bayes", "k-NN")
BENCHMARKS = [
    counting("18,821 posts (20ng)", "20ng"),
    counting("2,225 articles, some not ASCII (bbc)", "bbc"),
    counting("lines of 12 words (r52)", "r52", twelve_words_each),
    counting("9,100 stories in Cyrillic letters (r52)", "r52", in_cyrillic),
    neighbours("7,528 queries among 11,293 (20ng)", "20ng"),
    neighbours("2,568 queries among 6,532 (r52)", "r52"),
    neighbours("200 queries one at a time (20ng)", "20ng", singly=200),
    neighbours("200 queries one at a time (r52)", "r52", singly=200),
    *map(pipeline, METHODS),
    *map(workers, METHODS),
    Scaling("Starting, loading and closing a cluster", start_cluster, (2,), "workers", repeats=0),
    Scaling(
        "k-NN from raw text, fit and 1,000 queries",
        fit_and_query,
        sizes=(4_900, 49_000, 490_000),
        unit="documents",
        repeats=0,
    ),
    Scaling("One prediction from raw text, k-NN (20ng)", partial(one_prediction, "k-NN")),
]
