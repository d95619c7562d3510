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
    """Score each class by Eq. 1, S / sqrt(std + eps); `counts` is (pairs, rows, classes)."""
    # One pair has no spread, so its counts decide alone.
    spread = counts.std(axis=0, ddof=1) if len(counts) > 1 else 0.0
    return np.asarray(counts.sum(axis=0) / np.sqrt(spread + eps))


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
