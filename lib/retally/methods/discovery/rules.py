"""A set of if-then rules in a table's own names and units: matching, voting and reading them."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy import sparse

from retally.errors import InputError
from retally.methods.columns import Columns
from retally.methods.compiling import kernel
from retally.methods.display import ReadableFrame
from retally.methods.shared import Codes, Flags, Floats, Integers

ROWS_AT_ONCE = 512


def checked_codes(columns: Columns, X: Any) -> Floats:
    """The codes of `X`, which is refused if its columns are not those that the rules speak of."""
    named = isinstance(X, pd.DataFrame) and all(isinstance(name, str) for name in X.columns)
    if np.shape(X)[1:] != (len(columns.names),) or (named and tuple(X.columns) != columns.names):
        raise InputError(f"Expected rows with the columns {', '.join(columns.names)}, in order.")
    return columns.codes(X)


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet:
    """Rule r holds for a row if ``low[r] < row <= high[r]`` in every column that it mentions.

    An unmentioned column has infinite bounds. Category number v has the bounds v - 0.5 and
    v + 0.5. A gap or an unseen category meets no condition.
    """

    columns: Columns
    classes: NDArray[Any]
    low: Floats
    high: Floats
    support: Floats
    """(rules, classes): how many training rows of each class the rule matches."""
    class_sizes: Floats

    @classmethod
    def counted(
        cls,
        columns: Columns,
        classes: NDArray[Any],
        bounds: tuple[Floats, Floats],
        codes: Floats,
        labels: Integers,
    ) -> Self:
        """The distinct rules among `bounds`, in their first order, with support on these rows."""
        first = ~pd.DataFrame(np.hstack(bounds)).duplicated().to_numpy()
        support = np.zeros((first.sum(), len(classes)))
        sizes = np.bincount(labels, minlength=len(classes)).astype(float)
        rules = cls(columns, classes, bounds[0][first], bounds[1][first], support, sizes)
        for rows, matches in rules.matches(codes):
            _count(matches.indptr, matches.indices, labels[rows], support)
        return rules

    def __len__(self) -> int:
        return len(self.low)

    def __repr__(self) -> str:
        return f"<RuleSet: {len(self):,} rules, {len(self.classes)} classes>"

    def take(self, rules: Integers | Flags) -> Self:
        """The rules at these positions, or under this mask."""
        return replace(
            self, low=self.low[rules], high=self.high[rules], support=self.support[rules]
        )

    @property
    def mentions(self) -> Flags:
        """(rules, columns): whether the rule has a condition on the column."""
        return np.asarray(np.isfinite(self.low) | np.isfinite(self.high))

    @property
    def decisions(self) -> Integers:
        """The position of the class that each rule supports most; a tie goes to the first."""
        return np.asarray(self.support.argmax(axis=1))

    @property
    def consistency(self) -> Floats:
        """(rules, classes): the share of the rule's matches that are of the class."""
        return np.asarray(self.support / np.maximum(self.support.sum(axis=1, keepdims=True), 1))

    @property
    def coverage(self) -> Floats:
        """(rules, classes): the share of the class that the rule matches."""
        return self.support / np.maximum(self.class_sizes, 1)

    @cached_property
    def _conditions(self) -> tuple[Integers, Floats, Integers, Integers]:
        """The distinct one-sided tests (side and column, bound), and each rule's list of them."""
        bounds = np.hstack([self.low, self.high])
        rule, place = np.nonzero(np.isfinite(bounds))
        test, distinct = pd.factorize(place + 1j * bounds[rule, place])
        starts = np.searchsorted(rule, np.arange(len(self) + 1))
        return distinct.real.astype(np.intp), distinct.imag.copy(), starts, test

    def matches(
        self, codes: Floats, gaps_match: bool = False, values_match: bool = True
    ) -> Iterator[tuple[slice, Any]]:
        """For one slice of the rows at a time, a sparse (rules, rows) table of which match.

        With `gaps_match` a gap meets every condition; without `values_match` no value meets any.
        """
        place, bound, starts, tests = self._conditions
        is_upper, column = np.divmod(place, codes.shape[1])
        for start in range(0, len(codes), ROWS_AT_ONCE):
            rows = slice(start, start + ROWS_AT_ONCE)
            values = codes[rows].T[column]
            passes = (values > bound[:, None]) != is_upper[:, None].astype(bool)
            passes = np.where(np.isnan(values), gaps_match, passes & values_match)
            ends, matched = _match(passes, starts, tests)
            layout = np.ones(len(matched), dtype=bool), matched, ends
            yield rows, sparse.csr_array(layout, shape=(len(self), values.shape[1]))

    def votes(self, codes: Floats, weights: Floats | None = None) -> Floats:
        """(rows, classes): the sum of `weights`, by default the support, of the matching rules."""
        weights = self.support if weights is None else weights
        return np.vstack([matches.T @ weights for _, matches in self.matches(codes)])

    def shares(self, votes: Floats) -> Floats:
        """Votes as probabilities. A row without any gets the training class shares."""
        votes = np.where(votes.any(axis=1, keepdims=True), votes, self.class_sizes)
        return np.asarray(votes / votes.sum(axis=1, keepdims=True))

    def predict_proba(self, X: Any) -> Floats:
        """Let the matching rules vote by their support. Columns are in the training order."""
        return self.shares(self.votes(checked_codes(self.columns, X)))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with most votes."""
        return np.asarray(self.classes[self.predict_proba(X).argmax(axis=1)])

    def sentences(self) -> list[str]:
        """Each rule as ``IF cell_size > 3.5 AND sex = female THEN malignant``."""
        clauses: list[list[str]] = [[] for _ in range(len(self))]
        for j, mentioned in enumerate(self.mentions.T):
            rules = np.flatnonzero(mentioned)
            spans = list(
                zip(self.low[rules, j].tolist(), self.high[rules, j].tolist(), strict=True)
            )
            words = {span: self._condition(j, *span) for span in set(spans)}
            for rule, span in zip(rules.tolist(), spans, strict=True):
                clauses[rule].append(words[span])
        return [
            f"IF {' AND '.join(conditions) or 'anything'} THEN {decision}"
            for conditions, decision in zip(clauses, self.classes[self.decisions], strict=True)
        ]

    def _condition(self, j: int, low: float, high: float) -> str:
        name, categories = self.columns.names[j], self.columns.categories[j]
        if categories is not None:
            return f"{name} = {categories[round(low + 0.5)]}"
        above, upto = (repr(bound).removesuffix(".0") for bound in (low, high))
        if low == -np.inf:
            return f"{name} <= {upto}"
        return f"{name} > {above}" if high == np.inf else f"{above} < {name} <= {upto}"

    def frame(self) -> pd.DataFrame:
        """One line a rule, with the support, consistency and coverage of its decision."""
        own = np.arange(len(self)), self.decisions
        return ReadableFrame(
            {
                "rule": self.sentences(),
                "decision": self.classes[self.decisions],
                "length": self.mentions.sum(axis=1),
                "matches": self.support.sum(axis=1).astype(int),
                "support": self.support[own].astype(int),
                "consistency": self.consistency[own],
                "coverage": self.coverage[own],
            }
        )

    def to_csv(self, path: str | Path) -> None:
        """Save the rules. Every cell is a number or starts with IF, so no spreadsheet runs one."""
        self.frame().drop(columns="decision").to_csv(path, index=False, lineterminator="\n")


@kernel
def _match(passes: Flags, starts: Integers, tests: Integers) -> tuple[Integers, Codes]:
    """The rows that pass all of each rule's tests, 64 rows at a time."""
    n_rules, n_rows = len(starts) - 1, passes.shape[1]
    one, n_words = np.uint64(1), (n_rows + 63) // 64
    passing = np.zeros((len(passes), n_words), dtype=np.uint64)
    everyone = np.zeros(n_words, dtype=np.uint64)
    for row in range(n_rows):
        everyone[row // 64] |= one << np.uint64(row % 64)
    for test in range(len(passes)):
        for row in range(n_rows):
            passing[test, row // 64] |= np.uint64(passes[test, row]) << np.uint64(row % 64)
    # Multiplying by a de Bruijn number sends each single bit to a slot of its own.
    de_bruijn, top = np.uint64(0x03F79D71B4CB0A89), np.uint64(58)
    position = np.empty(64, dtype=np.int32)
    for bit in range(64):
        position[((one << np.uint64(bit)) * de_bruijn) >> top] = bit
    ends = np.zeros(n_rules + 1, dtype=np.intp)
    matched = np.empty(n_rules * n_rows, dtype=np.int32)  # pages never written take no memory
    found = 0
    for rule in range(n_rules):
        for w in range(n_words):
            bits = everyone[w]
            for k in range(starts[rule], starts[rule + 1]):
                bits &= passing[tests[k], w]
            while bits:
                lowest = bits & (~bits + one)
                matched[found] = 64 * w + position[(lowest * de_bruijn) >> top]
                found += 1
                bits ^= lowest
        ends[rule + 1] = found
    return ends, matched[:found].copy()


@kernel
def _count(ends: Integers, matched: Integers, labels: Integers, support: Floats) -> None:
    for rule in range(len(support)):
        for k in range(ends[rule], ends[rule + 1]):
            support[rule, labels[matched[k]]] += 1
