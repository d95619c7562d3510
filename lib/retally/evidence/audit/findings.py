"""Audit one table: the lattices that fit it, and whether the stated protocol can have made it."""

from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from retally.evidence.audit.cells import Cells, Floats
from retally.evidence.audit.lattice import (
    MOST_STRAYS,
    Lattice,
    on_lattice,
    reach,
    residuals,
    search,
)
from retally.evidence.audit.protocol import Protocol

Outcome = Literal[
    "incompatible", "impossible cells", "compatible", "lattice", "no lattice", "cannot tell"
]

# With no protocol to go by, a table that could not reveal a test set of this size tells nothing.
SMALL_TEST_SET = 100


@dataclass(frozen=True)
class Audit:
    """What `audit` found.

    Attributes
    ----------
    lattices : list of Lattice
        The lattices that fit with a search-corrected chance under 0.001, best first.
    reach : int
        About the largest size that so many cells with so many digits could reveal.
    coarser : Lattice or None
        The best lattice whose fit the stated protocol leaves a chance under 0.001.
    unattainable : array of bool
        The cells that the stated protocol cannot give, in the order of the flattened table.
    """

    cells: Cells = field(repr=False)
    protocol: Protocol | None
    lattices: list[Lattice]
    reach: int
    coarser: Lattice | None
    unattainable: NDArray[np.bool_] = field(repr=False)

    @property
    def lattice(self) -> Lattice | None:
        """The lattice that fits best, if any does."""
        return self.lattices[0] if self.lattices else None

    @property
    def off_lattice(self) -> NDArray[np.bool_]:
        """The cells that the best lattice leaves out; none if no lattice fits."""
        if (best := self.lattice) is None:
            return np.zeros(len(self.cells), dtype=bool)
        cells = self.cells if best.multiplied else self.cells.without_multipliers()
        return ~on_lattice(cells, best.size, best.offset)

    @property
    def misses_protocol(self) -> bool:
        """Whether more values are out of the protocol's range than misprints would explain."""
        missed = len(self.cells[self.unattainable].distinct())
        return missed > MOST_STRAYS * len(self.cells.distinct())

    @property
    def contradicts_protocol(self) -> bool:
        """Whether the cells miss the stated protocol's lattice, or fit a coarser one."""
        return self.misses_protocol or self.coarser is not None

    @property
    def outcome(self) -> Outcome:
        """The finding in a word or two; the first three need a protocol."""
        if self.protocol is None:
            if self.lattices:
                return "lattice"
            return "no lattice" if self.reach >= SMALL_TEST_SET else "cannot tell"
        if self.contradicts_protocol:
            return "incompatible"
        if self.unattainable.any():
            return "impossible cells"
        could_fail = self.reach >= self.protocol.test_rows[0] or self._could_miss
        return "compatible" if could_fail else "cannot tell"

    @property
    def chance_of_fit(self) -> float:
        """About how often the stated protocol can give a cell with other last digits."""
        missed = self._missed_with_other_digits()
        return 1 - float(missed.mean()) if missed.size else 1.0

    @property
    def _could_miss(self) -> bool:
        """Whether tables like this one, with other last digits, would mostly have missed."""
        missed = self._missed_with_other_digits()
        return bool(np.mean(missed.sum(axis=1) > MOST_STRAYS * missed.shape[1]) >= 0.9)

    def _missed_with_other_digits(self) -> NDArray[np.bool_]:
        assert self.protocol is not None
        cells = self.cells.distinct()[:100]
        shifts = np.random.default_rng(0).integers(-50, 50, (40, len(cells)))
        moved = (np.clip(cells.values + shift * cells.units, 0, 1) for shift in shifts)
        return np.array([~self.protocol.can_give(replace(cells, values=each)) for each in moved])

    def residuals(self, size: int | None = None, offset: float = 0.0) -> Floats:
        """Each cell's signed distance to the nearest `offset + k / size`, in steps (-0.5 to 0.5).

        `size` defaults to the best lattice's. Its cells gather at `lattice.offset * size`; on a
        lattice that does not fit they scatter. Multipliers apply if the best lattice uses them.
        """
        if size is None:
            if self.lattice is None:
                raise ValueError("No lattice fits this table, so give a size.")
            size = self.lattice.size
        multiplied = self.lattice is not None and self.lattice.multiplied
        sizes = size * (self.cells if multiplied else self.cells.without_multipliers()).multipliers
        return residuals(self.cells.values, sizes, offset) * sizes


def audit(
    accuracies: ArrayLike,
    protocol: Protocol | None = None,
    *,
    multipliers: ArrayLike | None = None,
    decimals: ArrayLike | None = None,
) -> Audit:
    """Find the test-set sizes and offsets that fit a table of accuracies from one data set.

    Parameters
    ----------
    accuracies : array-like
        The printed values, as fractions, in any shape.
    protocol : Protocol, optional
        How the table is said to have been made.
    multipliers : array-like of int, optional
        For each cell, how many models it may be the mean accuracy of, such as the ensemble size.
        Lattices are tried both with and without them.
    decimals : int or array-like of int, optional
        The decimals printed, as a fraction has them (4 for 76.25%); by default, as the values do.

    Examples
    --------
    >>> right = [431, 447, 452, 470, 478, 495, 503, 511, 524, 538, 540, 557]
    >>> printed = [round(count / 585, 4) for count in right]
    >>> found = audit(printed, Protocol(rows=351, folds=10, repeats=15))
    >>> found.lattice.size, found.outcome
    (585, 'incompatible')
    """
    written = Cells.checked(accuracies, decimals, multipliers)
    cells = written.with_zeros_restored()
    lattices = search(cells)
    coarser, unattainable = None, np.zeros(len(cells), dtype=bool)
    if protocol is not None:
        # One cell can count against a protocol, so here no digit is assumed that was not written.
        unattainable = ~protocol.can_give(written)
        coarser = next(iter(search(cells, 1 / protocol.size)), None) if lattices else None
    return Audit(cells, protocol, lattices, reach(cells), coarser, unattainable)
