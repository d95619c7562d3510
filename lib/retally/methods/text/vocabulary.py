"""Terms and their columns, held in a compiled hash table rather than as Python strings.

A list of terms travels as one string with a space after each term, which is cheap to normalise,
to join and to send to a worker.
"""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.methods.shared import Integers
from retally.methods.text import scanning
from retally.methods.text.scanning import PADDING, Bytes, Ids, Offsets
from retally.methods.text.spelling import Spelling


class TermTable:
    """Numbers terms from 1 up. It holds the arrays of `scanning.number`, and grows them."""

    def __init__(self) -> None:
        self._clear(1, PADDING)

    def _clear(self, capacity: int, n_bytes: int) -> None:
        # At most half full, and a power of two.
        self.slots = np.zeros(2 << capacity.bit_length(), np.uint32)
        self.keys = np.zeros((capacity, 4), np.uint64)
        self.pool = np.zeros(n_bytes, np.uint8)
        self.n_terms = self.used = 0

    def add(self, letters: Bytes, bounds: Offsets) -> Ids:
        """The term number of each token; new terms get the next numbers."""
        capacity = self.n_terms + len(bounds)
        n_bytes = self.used + int(bounds[-1]) + len(bounds) + PADDING
        if capacity > len(self.keys) or n_bytes > len(self.pool):
            self._grow(capacity, n_bytes)
        ids, self.n_terms, self.used = scanning.number(
            letters, bounds, self.slots, self.keys, self.pool, self.n_terms, self.used, True
        )
        return np.asarray(ids)

    def _grow(self, capacity: int, n_bytes: int) -> None:
        if not self.n_terms:
            self._clear(capacity, n_bytes)
            return
        terms = self.terms()
        self._clear(max(2 * capacity, len(self.keys)), max(4 * n_bytes, len(self.pool)))
        # Entering the terms again in their old order gives them their old numbers.
        self.add(*_as_tokens(terms))

    def find(self, letters: Bytes, bounds: Offsets) -> Ids:
        """The term number of each token, or 0."""
        ids: Ids = scanning.number(letters, bounds, self.slots, self.keys, self.pool, 0, 0, False)[
            0
        ]
        return ids

    def terms(self) -> str:
        """Every term in order of number, with a space after each."""
        return self.pool[: self.used].tobytes().decode()

    def to_arrow(self) -> pa.Array:
        """The same as an array. A space sorts before any letter, so it does not alter the order."""
        offsets = np.append(self.keys[1 : self.n_terms + 1, 3].astype(np.int64), self.used)
        buffers = pa.py_buffer(offsets), pa.py_buffer(self.pool)
        return pa.LargeStringArray.from_buffers(self.n_terms, *buffers)

    def order(self) -> Integers:
        """The positions of the terms in order of code points."""
        # Sorting numbers is much the faster, and leaves the sort of strings little to do.
        rough = np.argsort(self.keys[1 : self.n_terms + 1, 0].byteswap())
        return np.asarray(rough[pc.sort_indices(self.to_arrow().take(rough)).to_numpy()])


class Vocabulary:
    """A column for each distinct one of the given terms, in order of code points."""

    def __init__(self, terms: str, spelling: Spelling) -> None:
        self._table = TermTable()
        self._table.add(*_as_tokens(terms))
        spaced, order = self._table.to_arrow(), self._table.order()
        self._order = order[spelling.length(spaced)[order] > len("a ")]
        if not len(self):
            raise InputError("The vocabulary is empty: no training document holds a term.")
        self._column_of = np.full(len(spaced) + 1, len(self), np.uint32)
        self._column_of[self._order + 1] = np.arange(len(self))

    def __len__(self) -> int:
        return len(self._order)

    def __reduce__(self) -> tuple[object, ...]:
        # The terms alone are a tenth of the table's size.
        return _restore, (self._table.terms(), self._order, self._column_of)

    def columns(self, terms: str) -> Ids:
        """The column of each term; `len(self)` for one that has none."""
        return self._column_of[self._table.find(*_as_tokens(terms))]

    def names(self) -> NDArray[np.object_]:
        """The term of each column."""
        return np.asarray(np.array(self._table.terms().split(" "), dtype=object)[self._order])

    @cached_property
    def mapping(self) -> dict[str, int]:
        """The column of each term, for look-ups from Python."""
        return {term: column for column, term in enumerate(self.names())}


def _restore(terms: str, order: Integers, column_of: Ids) -> Vocabulary:
    vocabulary = Vocabulary.__new__(Vocabulary)
    vocabulary._table, vocabulary._order, vocabulary._column_of = TermTable(), order, column_of
    vocabulary._table.add(*_as_tokens(terms))
    return vocabulary


def _as_tokens(terms: str) -> tuple[Bytes, Offsets]:
    letters, bounds = scanning.split(np.frombuffer(terms.encode(), np.uint8))
    return letters, bounds
