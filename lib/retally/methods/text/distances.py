"""The four distances that the text paper names, between sparse rows of non-negative weights."""

from typing import Any

import numpy as np
from sklearn.preprocessing import normalize
from sklearn.utils.extmath import row_norms

from retally.methods.compiling import kernel
from retally.methods.shared import Floats


def all_distances(queries: Any, documents: Any) -> dict[str, Floats]:
    """Each distance by name, with the shape (queries, documents).

    Manhattan distance is between the rows scaled to sum to one, and Jaccard's between their sets
    of terms.
    """
    products = (queries @ documents.T).toarray()
    lengths = row_norms(queries), row_norms(documents)
    squares = np.add.outer(lengths[0] ** 2, lengths[1] ** 2) - 2 * products
    shared, total = _overlap(queries.sign(), documents.sign())
    shared_weight, total_weight = _overlap(normalize(queries, "l1"), normalize(documents, "l1"))
    return {
        "cosine": 1 - products / np.maximum(np.outer(*lengths), np.finfo(float).tiny),
        "Euclidean": np.sqrt(np.maximum(squares, 0)),
        # |a - b| = a + b - 2 min(a, b), so only the terms that both hold need a visit.
        "Manhattan": total_weight - 2 * shared_weight,
        "Jaccard": 1 - shared / np.maximum(total - shared, 1),
    }


def _overlap(queries: Any, documents: Any) -> tuple[Floats, Floats]:
    """For each pair of rows: the sum of each term's smaller weight, and the sum of all weights."""
    shared = np.zeros((queries.shape[0], documents.shape[0]))
    by_term = queries.tocsc(), documents.tocsc()
    _add_minima(*((each.indptr, each.indices, each.data) for each in by_term), shared)
    return shared, np.add.outer(np.ravel(queries.sum(axis=1)), np.ravel(documents.sum(axis=1)))


@kernel
def _add_minima(queries: Any, documents: Any, shared: Floats) -> None:
    query_starts, query_rows, query_weights = queries
    starts, rows, weights = documents
    for term in range(len(starts) - 1):
        for i in range(query_starts[term], query_starts[term + 1]):
            for j in range(starts[term], starts[term + 1]):
                shared[query_rows[i], rows[j]] += min(query_weights[i], weights[j])
