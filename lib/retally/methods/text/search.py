"""The compiled loops of exact cosine search: screen every document cheaply, then score a few.

Screening adds up single-precision products, with the common terms' weights rounded to one byte.
Its error has a known bound, so every document that could be among the k nearest is kept. Only
those are scored in double precision, in the order of their terms, so the result does not depend
on the rounding, on the processor, or on which other documents share the index.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit, uint64
from numpy.typing import NDArray

from retally.methods.compiling import kernel
from retally.methods.shared import Floats, Integers, Singles

MOST_DOCUMENTS = 1 << 15  # in a shard: its scores and common terms stay in the processor's cache
# A term in more than one document of this many is cheaper as a dense row than as postings.
_COMMON = 24
_LANES = 256
# Smaller weights are raised to this in screening, so that no product vanishes.
_TINY = 1e-15


class Shard(NamedTuple):
    """Up to `MOST_DOCUMENTS` unit vectors, by document and by term."""

    indptr: Integers
    terms: NDArray[np.uint32]
    weights: Floats
    dense_row: NDArray[np.int32]
    """For each term, its row in `dense`, or -1 if it has postings instead."""
    dense: NDArray[np.int8]
    """Common terms by documents: weights in units of the row's `steps`, rounded up."""
    steps: Floats
    starts: NDArray[np.uint32]
    """Where each term's postings start in `posted_documents` and `posted_weights`."""
    posted_documents: NDArray[np.uint16]
    posted_weights: Singles
    signed: bool


@kernel
def to_unit_length(indptr: Integers, weights: Floats) -> Floats:
    """The weights of CSR rows, scaled so that each row that is not zero has length one."""
    unit = np.zeros(len(weights))
    for row in range(len(indptr) - 1):
        entries = range(uint64(indptr[row]), uint64(indptr[row + 1]))
        largest = squares = 0.0
        for i in entries:
            largest = max(largest, abs(weights[i]))
        if largest > 0:
            for i in entries:
                unit[i] = weights[i] / largest  # or the squares could overflow
                squares += unit[i] * unit[i]
            length = np.sqrt(squares)
            for i in entries:
                unit[i] /= length
    return unit


@njit(inline="always")
def _screened(weight: float) -> Any:
    return np.float32(_TINY if 0 < weight < _TINY else weight)


def build_shard(indptr: Integers, terms: NDArray[np.uint32], weights: Floats, width: int) -> Shard:
    """Index the rows of a CSR matrix by term."""
    n_documents = len(indptr) - 1
    weights = to_unit_length(indptr, weights)
    frequency, largest = _survey(terms, weights, width)
    common = frequency * _COMMON > n_documents
    dense_row = np.where(common, common.cumsum() - 1, -1).astype(np.int32)
    # 126, not 127: rounding up must not overflow the byte.
    steps = np.maximum(largest[common], _TINY) / 126
    starts = np.append(0, np.where(common, 0, frequency).cumsum()).astype(np.uint32)
    # One spare row of zeros lets the screening take four rows at a time.
    dense = np.zeros((len(steps) + 1, -(-n_documents // _LANES) * _LANES), np.int8)
    posted = np.empty(starts[-1], np.uint16), np.empty(starts[-1], np.float32)
    _invert(indptr, terms, weights, dense_row, dense, steps, starts.copy(), *posted)
    signed = bool((weights < 0).any())
    return Shard(indptr, terms, weights, dense_row, dense, steps, starts, *posted, signed)


@kernel
def _survey(terms: NDArray[np.uint32], weights: Floats, width: int) -> tuple[Integers, Floats]:
    frequency, largest = np.zeros(width, np.int64), np.zeros(width)
    for i in range(len(terms)):
        frequency[terms[i]] += 1
        largest[terms[i]] = max(largest[terms[i]], abs(weights[i]))
    return frequency, largest


@kernel
def _invert(
    indptr: Integers,
    terms: NDArray[np.uint32],
    weights: Floats,
    dense_row: NDArray[np.int32],
    dense: NDArray[np.int8],
    steps: Floats,
    cursors: NDArray[np.uint32],
    posted_documents: NDArray[np.uint16],
    posted_weights: Singles,
) -> None:
    for document in range(len(indptr) - 1):
        for i in range(uint64(indptr[document]), uint64(indptr[document + 1])):
            term = terms[i]
            row = dense_row[term]
            if row >= 0:
                dense[row, document] = np.ceil(weights[i] / steps[row])
            else:
                posted_documents[cursors[term]] = document
                posted_weights[cursors[term]] = _screened(weights[i])
                cursors[term] += 1


@kernel(fastmath={"contract"})
def _screen(shard: Shard, terms: NDArray[np.uint32], weights: Floats, scores: Singles) -> float:
    """Fill `scores` with rough similarities; two of them err by at most the result, relatively."""
    dense, documents, posted = shard.dense, shard.posted_documents, shard.posted_weights
    rows, factors = np.full(len(terms) + 3, len(dense) - 1), np.zeros(len(terms) + 3, np.float32)
    scores[:] = 0
    n_common, rounding = 0, 0.0
    for i in range(len(terms)):
        term, weight = terms[i], _screened(weights[i])
        row = shard.dense_row[term]
        if row >= 0:
            rows[n_common], factors[n_common] = row, weight * shard.steps[row]
            rounding += abs(factors[n_common])
            n_common += 1
        else:
            for posting in range(uint64(shard.starts[term]), uint64(shard.starts[term + 1])):
                scores[documents[posting]] += weight * posted[posting]
    for i in range(0, n_common, 4):
        a, b, c, d = dense[rows[i]], dense[rows[i + 1]], dense[rows[i + 2]], dense[rows[i + 3]]
        fa, fb, fc, fd = factors[i], factors[i + 1], factors[i + 2], factors[i + 3]
        for j in range(dense.shape[1]):
            scores[j] = (
                scores[j]
                + fa * np.float32(a[j])
                + fb * np.float32(b[j])
                + fc * np.float32(c[j])
                + fd * np.float32(d[j])
            )
    # Each single-precision step errs by 2^-24 of a sum of at most 1 + rounding, in both scores.
    return rounding + (len(terms) + 8) * (1 + rounding) * 2.0**-22


@kernel
def _offer(best: Floats, holders: Integers, score: float, holder: int) -> None:
    """Insert into a list kept in order of falling score, and then of rising holder."""
    at = len(best)
    while at and (score > best[at - 1] or (score == best[at - 1] and holder < holders[at - 1])):
        at -= 1
        if at + 1 < len(best):
            best[at + 1], holders[at + 1] = best[at], holders[at]
    if at < len(best):
        best[at], holders[at] = score, holder


@kernel
def search(
    fields: tuple[Any, ...],
    offset: int,
    indptr: Integers,
    terms: NDArray[np.uint32],
    weights: Floats,
    similarities: Floats,
    neighbours: Integers,
    by_term: Floats,
) -> None:
    """Merge a shard's documents, numbered from `offset`, into each query's list of the best.

    The shard comes as a plain tuple, whose type numba recognises much faster. `by_term` is
    a zero for each term, used as scratch and left as it was.
    """
    shard = Shard(*fields)
    n_documents, k = len(shard.indptr) - 1, similarities.shape[1]
    own_terms, own_weights = shard.terms, shard.weights
    # Document d lies in lane d % lanes. The k-th best of the lanes' maxima is a floor under the
    # k-th best score, and only the few lanes that reach it need a closer look.
    lanes = _LANES * (1 + 4 * k // _LANES)
    scores = np.empty(-(-shard.dense.shape[1] // lanes) * lanes, np.float32)
    maxima, leaders, leading_lanes = np.empty(lanes, np.float32), np.empty(k), np.zeros(k, np.int64)
    for query in range(len(indptr) - 1):
        query_terms = terms[indptr[query] : indptr[query + 1]]
        query_weights = weights[indptr[query] : indptr[query + 1]]
        best, holders = similarities[query], neighbours[query]
        error = _screen(shard, query_terms, query_weights, scores)
        scores[n_documents:] = maxima[:] = leaders[:] = -np.inf
        for start in range(0, len(scores), lanes):
            stretch = scores[start : start + lanes]
            for lane in range(lanes):
                maxima[lane] = max(maxima[lane], stretch[lane])
        for lane in range(lanes):
            if maxima[lane] > leaders[k - 1]:
                _offer(leaders, leading_lanes, maxima[lane], lane)
        floor = max(leaders[k - 1], best[k - 1]) - error
        # Without negative weights, a rough score of zero means that no term is shared.
        may_cancel = shard.signed
        for i in range(len(query_terms)):
            may_cancel |= query_weights[i] < 0
            by_term[query_terms[i]] = query_weights[i]
        for lane in range(lanes):
            if maxima[lane] < floor:
                continue
            for document in range(lane, n_documents, lanes):
                if scores[document] < floor:
                    continue
                similarity = 0.0
                if may_cancel or scores[document] > 0:
                    first, stop = shard.indptr[document], shard.indptr[document + 1]
                    for i in range(uint64(first), uint64(stop)):
                        similarity += own_weights[i] * by_term[own_terms[i]]
                if similarity >= best[k - 1]:
                    _offer(best, holders, similarity, offset + document)
        for term in query_terms:
            by_term[term] = 0
