"""What the workers of a cluster do: steps on one partition, and steps that join their results.

Each join is exact (a union, a sum of whole numbers or of numbers on a grid, a merge of sorted
lists), so no partitioning can change a prediction. Nothing here knows about Dask.
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer

from retally.methods.columns import read_labels
from retally.methods.shared import Floats, Integers
from retally.methods.text.centroid import CentroidClassifier, class_sums, on_grid
from retally.methods.text.knn import CosineIndex, CosineKNNClassifier, vote
from retally.methods.text.spelling import spelling_for
from retally.methods.text.tokens import Tokens
from retally.methods.text.vocabulary import Vocabulary

Reader = Callable[[], Any]
"""Returns one partition: a pair (texts, labels), or a data set with `X` and `y`."""


@dataclass(frozen=True)
class Partition:
    """The tokens and labels of some documents. The texts themselves are not kept."""

    tokens: Tokens
    labels: NDArray[Any] | None

    def __sizeof__(self) -> int:
        # Dask goes by this when it decides what to move between workers and what to spill.
        return sys.getsizeof(self.tokens.terms) + self.tokens.ids.nbytes


@dataclass(frozen=True)
class Labels:
    """The classes, and each training document's position among them."""

    classes: NDArray[Any]
    positions: Integers
    starts: Integers
    """The number of each partition's first document, and at the end the number of documents."""


def read(reader: Reader, tokens: str) -> Partition:
    """Read and tokenise a partition."""
    source = reader()
    texts, labels = source if isinstance(source, tuple) else (source.X, source.y)
    read_tokens = Tokens.of(texts, spelling_for(tokens))
    if labels is not None and len(labels) != len(read_tokens):
        raise ValueError(f"A partition has {len(read_tokens)} texts but {len(labels)} labels.")
    return Partition(read_tokens, None if labels is None else np.asarray(labels))


def join_terms(terms: list[str], tokens: str) -> Vocabulary:
    """The vocabulary of the whole corpus."""
    return Vocabulary("".join(terms), spelling_for(tokens))


def join_labels(labels: list[NDArray[Any] | None]) -> Labels:
    """Validate and number the labels of the whole corpus, as `fit` does on one machine."""
    given = [each for each in labels if each is not None]
    if len(given) < len(labels):
        raise ValueError("Fitting needs labels, and a partition has none.")
    # An empty partition's array has no meaningful type.
    joined, found = np.concatenate([each for each in given if len(each)]), SimpleNamespace()
    positions = read_labels(found, joined, joined)
    return Labels(found.classes_, positions, np.cumsum([0, *map(len, given)]))


def count(partition: Partition, vocabulary: Vocabulary) -> Any:
    """A partition's rows of the matrix of counts."""
    return partition.tokens.count(vocabulary)


def document_frequency(counts: Any) -> tuple[int, Integers]:
    """How many documents a partition has, and how many of them hold each term."""
    return counts.shape[0], np.bincount(counts.indices, minlength=counts.shape[1])


def join_frequencies(frequencies: list[tuple[int, Integers]]) -> TfidfTransformer:
    """The transformer that `TfidfTransformer().fit` would give on the whole corpus."""
    n_documents, frequency = map(sum, zip(*frequencies, strict=True))
    weights = TfidfTransformer()
    weights.idf_ = np.log((n_documents + 1) / (frequency + 1)) + 1
    return weights


def weigh(counts: Any, weights: TfidfTransformer | None) -> Any:
    """TF-IDF vectors, or the counts if there are no weights."""
    return weights.transform(counts) if weights and counts.shape[0] else counts


def vectorise(
    partition: Partition, vocabulary: Vocabulary, weights: TfidfTransformer | None
) -> Any:
    """Count and weigh new documents."""
    return weigh(count(partition, vocabulary), weights)


def sum_by_class(counts: Any, weights: TfidfTransformer | None, labels: Labels, number: int) -> Any:
    """The share of the partition with this number in each class's sum."""
    vectors = on_grid(weigh(counts, weights)) if weights and counts.shape[0] else counts
    own = labels.positions[labels.starts[number] : labels.starts[number + 1]]
    return class_sums(vectors, own, len(labels.classes)).sorted_indices()


def join_sums(classifier: Any, sums: list[Any], labels: Labels) -> Any:
    """A fitted centroid or naive Bayes classifier."""
    total, sizes = sum(sums[1:], sums[0]), np.bincount(labels.positions)
    if isinstance(classifier, CentroidClassifier):
        return clone(classifier).fit_sums(total, sizes, labels.classes)
    # Naive Bayes sees the same totals in a class's sum plus empty rows for its other documents.
    rows, repeats = vstack([total, csr_array(total.shape)]), np.r_[np.ones(len(sizes)), sizes - 1]
    return clone(classifier).fit(rows, np.tile(labels.classes, 2), sample_weight=repeats)


def classify(vectors: Any, classifier: Any) -> NDArray[Any]:
    """A fitted classifier's predictions."""
    return np.asarray(classifier.predict(vectors) if vectors.shape[0] else classifier.classes_[:0])


def index(counts: Any, weights: TfidfTransformer) -> CosineIndex:
    """A training partition, ready for search."""
    return CosineIndex(weigh(counts, weights))


def join_neighbours(
    found: list[tuple[Floats, Integers]], classifier: CosineKNNClassifier, labels: Labels
) -> NDArray[Any]:
    """Let the best of every partition's nearest documents vote."""
    similarities = np.hstack([each for each, _ in found])
    neighbours = np.hstack([own + labels.starts[i] for i, (_, own) in enumerate(found)])
    # The lists stand in document order, which a stable sort keeps among ties.
    best = np.argsort(-similarities, axis=1, kind="stable")[:, : classifier.n_neighbors]
    shares = vote(
        np.take_along_axis(similarities, best, axis=1),
        labels.positions[np.take_along_axis(neighbours, best, axis=1)],
        np.bincount(labels.positions) / len(labels.positions),
        classifier.weights,
    )
    return np.asarray(labels.classes[shares.argmax(axis=1)])
