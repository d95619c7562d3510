"""The rule table: what the pairs' joint answers have meant, and the vote that Eq. 1 makes of it."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from retally.methods.shared import Floats, Integers

Counts = NDArray[np.int64]


def count_rules(votes: Integers, y: Integers, n_classes: int) -> Counts:
    """Count `votes` (networks, rows) as n[pair, first's label, second's label, true class]."""
    shape = (len(votes) // 2, n_classes, n_classes, n_classes)
    cells = np.ravel_multi_index((np.arange(shape[0])[:, None], votes[::2], votes[1::2], y), shape)
    return np.bincount(cells.ravel(), minlength=np.prod(shape)).reshape(shape)


def matched_counts(rule_table: Counts, votes: Integers) -> Counts:
    """What each pair's answer to each query has meant before, as (pairs, rows, classes)."""
    return np.asarray(rule_table[np.arange(len(rule_table))[:, None], votes[::2], votes[1::2]])


def pattern_counts(known_votes: Integers, y: Integers, votes: Integers, n_classes: int) -> Counts:
    """Count the known rows on which *all* networks answered as on the query: (1, rows, classes)."""
    together = np.ascontiguousarray(np.hstack([known_votes, votes]).T, dtype=np.uint8)
    pattern = np.unique(together.view(f"V{len(votes)}").ravel(), return_inverse=True)[1]
    table = np.zeros((pattern.max() + 1, n_classes), dtype=np.int64)
    np.add.at(table, (pattern[: len(y)], y), 1)
    return table[None, pattern[len(y) :]]


def total_value(counts: Counts, eps: float = 0.01) -> Floats:
    """Eq. 1, S / sqrt(std + eps), with the spread over `counts` (pairs, rows, classes)."""
    # One pair has no spread, so its counts decide alone.
    spread = counts.std(axis=0, ddof=1) if len(counts) > 1 else 0.0
    return np.asarray(counts.sum(axis=0) / np.sqrt(spread + eps))


def total_value_by_answers(counts: Counts, votes: Integers, eps: float = 0.01) -> Floats:
    """Eq. 1 with the spread over the classes^2 kinds of answer that a pair can give.

    Each kind has the summed `counts` (pairs, rows, classes) of the pairs whose `votes`
    (networks, rows) were of that kind, which is 0 for a kind that no pair gave.
    """
    n_pairs, n_rows, n_classes = counts.shape
    answers = (votes[::2] * n_classes + votes[1::2])[:n_pairs]
    # Most kinds are empty, so each sum is kept in the place of the first pair that gave its kind.
    places = (answers[:, None] == answers).argmax(axis=0)
    sums, rows = np.zeros_like(counts), np.arange(n_rows)
    for place, own in zip(places, counts, strict=True):
        sums[place, rows] += own
    total, n_kinds = counts.sum(axis=0), n_classes**2
    variance = ((sums**2).sum(axis=0) - total**2 / n_kinds) / (n_kinds - 1)
    return np.asarray(total / np.sqrt(np.sqrt(variance) + eps))


def shares(values: NDArray[Any], averaged: NDArray[Any]) -> Floats:
    """Each class's share of a row's total value.

    The networks' `averaged` outputs settle a tie, and answer a query that matches no rule.
    """
    nudged = values + 1e-7 * averaged.astype(float)
    return np.asarray(nudged / nudged.sum(axis=1, keepdims=True))


def bayes_fusion(rule_table: Counts, counts: Counts) -> Floats:
    """Log posteriors from the same counts by naive Bayes over the pairs, with add-one smoothing."""
    class_sizes, n_answers = rule_table[0].sum(axis=(0, 1)), rule_table.shape[1] ** 2
    likelihoods = (counts + 1) / (class_sizes + n_answers)
    # Rounded, so that equal products stay a tie whatever the processor's logarithm does.
    return np.asarray(np.log(class_sizes + 1) + np.log(likelihoods).sum(axis=0)).round(10)
