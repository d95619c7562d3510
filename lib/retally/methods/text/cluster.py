"""The three classifiers on `dask.distributed`.

Everything that a worker holds is the result of a task, never data sent to it directly. When a
worker dies, the scheduler can therefore make its share again, from the readers onwards.
"""

import logging
import pickle
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from operator import attrgetter
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from distributed import Client, Future, LocalCluster
from numpy.typing import NDArray
from sklearn.base import clone
from sklearn.naive_bayes import MultinomialNB

from retally.methods.text import tasks
from retally.methods.text.centroid import CentroidClassifier
from retally.methods.text.knn import CosineIndex, CosineKNNClassifier
from retally.methods.text.pipeline import takes_counts
from retally.methods.text.tasks import Reader
from retally.methods.text.tokens import as_texts

_LOOPBACK = "127.0.0.1"


@contextmanager
def connect(
    address: str | None = None, n_workers: int | None = None, *, quiet: bool = False
) -> Iterator[Client]:
    """A client of the scheduler at `address`, or else of a new cluster on this machine.

    The new cluster has `n_workers` processes (one a core by default), listens on loopback only,
    and ends with the `with` block. A cluster given by its address is left running. While a
    `quiet` new cluster lives, Dask logs only errors: a busy machine draws many warnings from it.
    """
    with ExitStack() as stack:
        cluster = address or stack.enter_context(
            LocalCluster(
                n_workers=n_workers,
                threads_per_worker=1,
                processes=True,
                host=_LOOPBACK,
                dashboard_address=f"{_LOOPBACK}:0",
                worker_dashboard_address=f"{_LOOPBACK}:0",
                silence_logs=logging.ERROR if quiet else logging.WARNING,
                scheduler_kwargs={"dashboard": False},
            )
        )
        yield stack.enter_context(Client(cluster, set_as_default=False))


def slices(texts: Any, labels: Any = None, *, n_partitions: int) -> list[Reader]:
    """Readers for a corpus that is in memory here: each carries its slice to a worker."""
    texts = as_texts(texts)
    if labels is not None and len(labels) != len(texts):
        raise ValueError(f"There are {len(texts)} texts but {len(labels)} labels.")
    labels = None if labels is None else np.asarray(labels)
    edges = np.linspace(0, len(texts), n_partitions + 1).astype(int)
    return [
        partial(tuple, [texts[start:stop], None if labels is None else labels[start:stop]])
        for start, stop in pairwise(edges)
    ]


def on_disk(readers: Sequence[Reader], folder: Path) -> list[Reader]:
    """Save each partition in a new file in `folder`, and give readers of those files."""
    saved: list[Reader] = []
    for reader in readers:
        path = folder.resolve() / f"{uuid4()}.pickle"
        path.write_bytes(pickle.dumps(reader()))
        saved.append(partial(_unpickle, path))
    return saved


def _unpickle(path: Path) -> Any:
    return pickle.loads(path.read_bytes())


class DistributedCorpus:
    """Documents that the workers of a cluster read, tokenise and keep, a partition at a time.

    Parameters
    ----------
    client : distributed.Client
        From `connect`, or your own.
    readers : sequence of functions
        One for each partition, in document order. A worker calls it without arguments, again if
        the partition is lost, for a pair (texts, labels or None) or a data set with `X` and `y`.
    tokens : {"unicode", "scikit-learn"}
        As in `TermCounter`.
    """

    def __init__(self, client: Client, readers: Sequence[Reader], tokens: str = "unicode") -> None:
        if not len(readers) or not all(map(callable, readers)):
            raise ValueError(
                "Expected a function for each partition; `slices` makes them of texts."
            )
        self.client, self.tokens = client, tokens
        self.partitions = [self.submit(tasks.read, reader, tokens) for reader in readers]

    def submit(self, task: Callable[..., Any], *arguments: Any) -> Future[Any]:
        """Run one task."""
        # Marked impure, a task is named at random and not by a hash of its arguments.
        return self.client.submit(task, *arguments, pure=False)

    def each(self, task: Callable[..., Any], parts: list[Any], *shared: Any) -> list[Any]:
        """Run a task on each of the parts, where that part is."""
        return [self.submit(task, part, *shared) for part in parts]

    def fit(self, classifier: Any) -> "DistributedModel":
        """Fit a `CentroidClassifier`, `CosineKNNClassifier` or `MultinomialNB`.

        The model predicts exactly what `text_pipeline(classifier)` does when fitted to the same
        documents. It lives on the cluster; `classifier` itself is left as it was.
        """
        if type(classifier) not in (CentroidClassifier, CosineKNNClassifier, MultinomialNB):
            raise ValueError(
                "A cluster fits CentroidClassifier, CosineKNNClassifier or MultinomialNB, "
                f"not {type(classifier).__name__}."
            )
        classifier = clone(classifier)  # or an earlier fit would travel to the workers
        terms = self.each(attrgetter("tokens.terms"), self.partitions)
        vocabulary = self.submit(tasks.join_terms, terms, self.tokens)
        labels = self.submit(tasks.join_labels, self.each(attrgetter("labels"), self.partitions))
        counts = self.each(tasks.count, self.partitions, vocabulary)
        weights = None
        if not takes_counts(classifier):
            frequencies = self.each(tasks.document_frequency, counts)
            weights = self.submit(tasks.join_frequencies, frequencies)
        if isinstance(classifier, CosineKNNClassifier):
            classifier.check_parameters()
            fitted = self.each(tasks.index, counts, weights)
        else:
            sums = [
                self.submit(tasks.sum_by_class, part, weights, labels, number)
                for number, part in enumerate(counts)
            ]
            fitted = [self.submit(tasks.join_sums, classifier, sums, labels)]
        for future in (vocabulary, labels, *fitted):
            # This waits for the task without fetching its result.
            if error := future.exception():
                raise error
        return DistributedModel(classifier, self.tokens, vocabulary, weights, labels, fitted)


@dataclass(frozen=True)
class DistributedModel:
    """A fitted classifier whose parts stay on the workers."""

    classifier: Any
    tokens: str
    vocabulary: Future[Any]
    weights: Future[Any] | None
    labels: Future[Any]
    fitted: list[Future[Any]]
    """One index for each training partition (k-NN), or else the one fitted classifier."""

    def predict(self, corpus: DistributedCorpus) -> NDArray[Any]:
        """The class of each document, in order. Only these come back to the client."""
        if corpus.tokens != self.tokens:
            raise ValueError(f"The model reads {self.tokens} tokens, the corpus {corpus.tokens}.")
        vectors = corpus.each(tasks.vectorise, corpus.partitions, self.vocabulary, self.weights)
        if isinstance(self.classifier, CosineKNNClassifier):
            k = self.classifier.n_neighbors
            found = [corpus.each(CosineIndex.nearest, self.fitted, part, k) for part in vectors]
            predictions = corpus.each(tasks.join_neighbours, found, self.classifier, self.labels)
            del found  # so that the workers may drop each list once it is merged
        else:
            predictions = corpus.each(tasks.classify, vectors, *self.fitted)
        return np.concatenate(corpus.client.gather(predictions))
