"""Which rows a set of columns tells apart, found by grouping rows and never by listing pairs."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from retally.methods.compiling import kernel
from retally.methods.shared import Codes, Flags, Integers


@dataclass(frozen=True)
class DecisionTable:
    """The distinct rows of a discrete table, each with its generalised decision.

    Identical rows may carry different labels. The generalised decision is the set of them, and
    two rows must be told apart when their sets differ. A *clause* is the set of columns in which
    such a pair differs; a *reduct* is a minimal set of columns that meets every clause.
    """

    codes: Codes
    decisions: Integers
    distinct_row: Integers
    """For each row of the original table, its position in `codes`."""
    labels: Integers
    """The label of each row of the original table."""

    @classmethod
    def of(cls, codes: Any, labels: Any) -> Self:
        """Merge the identical rows of a table of whole numbers from 0."""
        codes = np.ascontiguousarray(codes, dtype=np.int32)
        labels = np.array(labels, dtype=np.intp)
        leader = leaders(codes, np.arange(codes.shape[1]))
        leads = leader == np.arange(len(codes))
        distinct_row = (leads.cumsum() - 1)[leader]
        everyone = np.ones((1, len(codes)), dtype=bool)
        label_sets = _label_sets(distinct_row, labels, everyone)[0]
        decisions = np.unique(label_sets, return_inverse=True)[1]
        return cls(codes[leads], decisions, distinct_row, labels)

    @property
    def width(self) -> int:
        """The number of columns."""
        return int(self.codes.shape[1])

    def subtable(self, rows: Flags) -> Self:
        """The table of some of the original rows."""
        return self.of(self.codes[self.distinct_row[rows]], self.labels[rows])

    def seen_through(self, columns: Integers) -> Self:
        """The table with every other column made constant."""
        shown = np.isin(np.arange(self.width), columns)
        return self.of(self.codes[self.distinct_row] * shown, self.labels)

    def missed_clauses(self, columns: Integers, limit: int = 1) -> Flags:
        """Up to `limit` clauses that `columns` fails to meet, short ones first."""
        missed: Flags = _missed_clauses(self.codes, self.decisions, columns, limit)
        return missed

    def discerns(self, columns: Integers) -> bool:
        """Whether these columns tell apart all the rows that the whole table does."""
        return not len(self.missed_clauses(columns))

    def pruned(self, columns: Integers) -> Integers:
        """Drop each column that the others make needless, trying the last one first."""
        for column in columns[::-1]:
            if self.discerns(others := columns[columns != column]):
                columns = others
        return np.sort(columns)

    def reduct_in(self, candidates: list[Integers], subtables: Flags) -> Flags:
        """Whether each set is a reduct of each subtable, given as (subtables, original rows)."""
        decisions = _label_sets(self.distinct_row, self.labels, subtables)
        holds = np.empty((len(candidates), len(subtables)), dtype=bool)
        for i, columns in enumerate(candidates):
            holds[i] = ~_confuses(leaders(self.codes, columns), decisions)
            for column in columns:
                holds[i] &= _confuses(leaders(self.codes, columns[columns != column]), decisions)
        return holds


@kernel
def leaders(codes: Codes, columns: Integers) -> Integers:
    """For each row, the first row that agrees with it in all of `columns`."""
    n = len(codes)
    size = 4
    while size < 2 * n:
        size *= 2
    slots = np.full(size, -1, dtype=np.int32)
    weights = np.array([_scramble(np.uint64(j + 1)) for j in columns], dtype=np.uint64)
    leader = np.empty(n, dtype=np.intp)
    for row in range(n):
        key = np.uint64(0)
        for k in range(len(columns)):
            key += weights[k] * np.uint64(codes[row, columns[k]])
        slot = np.intp(_scramble(key) & np.uint64(size - 1))
        while True:
            other = slots[slot]
            if other < 0:
                slots[slot] = leader[row] = row
                break
            differences = 0
            for j in columns:
                differences |= codes[row, j] ^ codes[other, j]
            if differences == 0:
                leader[row] = other
                break
            slot = np.intp((slot + 1) & (size - 1))
    return leader


@kernel
def _scramble(key: np.uint64) -> np.uint64:
    """SplitMix64's mixing step: distinct numbers to distinct, random-looking ones."""
    key = (key ^ (key >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    key = (key ^ (key >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return key ^ (key >> np.uint64(31))


@kernel
def _label_sets(distinct_row: Integers, labels: Integers, subtables: Flags) -> Any:
    """A 64-bit signature of each distinct row's labels in each subtable; 0 if it is absent."""
    pairs = np.column_stack((distinct_row, labels)).astype(np.int32)
    same_pair = leaders(pairs, np.arange(2))
    signatures = np.zeros((len(subtables), distinct_row.max() + 1), dtype=np.uint64)
    for s in range(len(subtables)):
        counted = np.zeros(len(labels), dtype=np.bool_)
        for row in range(len(labels)):
            if subtables[s, row] and not counted[same_pair[row]]:
                counted[same_pair[row]] = True
                signatures[s, distinct_row[row]] += _scramble(np.uint64(labels[row] + 1))
    return signatures


@kernel
def _confuses(leader: Integers, decisions: Any) -> Flags:
    """Whether, in each subtable, some block holds two different decisions."""
    confused = np.zeros(len(decisions), dtype=np.bool_)
    for s in range(len(decisions)):
        seen = np.zeros(len(leader), dtype=np.uint64)
        for row in range(len(leader)):
            if decisions[s, row]:
                if seen[leader[row]] and seen[leader[row]] != decisions[s, row]:
                    confused[s] = True
                    break
                seen[leader[row]] = decisions[s, row]
    return confused


@kernel
def _missed_clauses(codes: Codes, decisions: Integers, columns: Integers, limit: int) -> Flags:
    leader = leaders(codes, columns)
    rows = np.flatnonzero(decisions != decisions[leader])[: 16 * limit]
    clauses = codes[rows] != codes[leader[rows]]
    return np.asarray(clauses[np.argsort(clauses.sum(axis=1), kind="mergesort")[:limit]])
