"""The cells of a printed table: their values, and how precisely each was printed."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import bdtrc

from retally.errors import InputError

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

# Further digits tell no more about any size that is searched, and may be single-precision noise.
MOST_DECIMALS = 6
MOST_CELLS = 200_000
LARGEST_MULTIPLIER = 1_000_000


@dataclass(frozen=True)
class Cells:
    """Accuracies as fractions, with the decimals and the multiplier of each."""

    values: Floats
    decimals: Integers
    multipliers: Integers

    @classmethod
    def checked(
        cls, values: ArrayLike, decimals: ArrayLike | None, multipliers: ArrayLike | None
    ) -> Self:
        """Cells from a caller's arrays; `decimals` and `multipliers` broadcast to `values`."""
        try:
            table = np.asarray(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise InputError(f"The accuracies must be numbers: {error}") from error
        if not 0 < table.size <= MOST_CELLS:
            raise InputError(f"The audit takes 1 to {MOST_CELLS:,} cells, not {table.size:,}.")
        outside = table[~((table >= 0) & (table <= 1))]
        if outside.size:
            raise InputError(f"An accuracy is a fraction from 0 to 1, not {outside[0]:g}.")
        if decimals is None:
            decimals = decimals_needed(table)
        digits = _whole("decimals", decimals, table.shape, 0, 400)
        factors = 1 if multipliers is None else multipliers
        factors = _whole("multipliers", factors, table.shape, 1, LARGEST_MULTIPLIER)
        return cls(table.ravel(), np.minimum(digits, MOST_DECIMALS), factors)

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, chosen: slice | NDArray[np.intp] | NDArray[np.bool_]) -> Self:
        return type(self)(self.values[chosen], self.decimals[chosen], self.multipliers[chosen])

    @property
    def units(self) -> Floats:
        """The worth of each cell's last digit: the width of the range that rounds to it."""
        return 1.0 / 10**self.decimals

    def without_multipliers(self) -> Self:
        return type(self)(self.values, self.decimals, np.ones_like(self.multipliers))

    def with_zeros_restored(self) -> Self:
        """Give back the final zeros that a float or a spreadsheet drops (0.77 for 0.7700).

        About one value in ten ends in zero. Many more short cells than that were printed short.
        """
        distinct = self.distinct()
        most = self.decimals.max()
        short = int(np.sum(distinct.decimals < most))
        if short and bdtrc(short - 1, len(distinct), 0.1) < 0.001:
            return self
        return type(self)(self.values, np.full_like(self.decimals, most), self.multipliers)

    def distinct(self) -> Self:
        """Each value once, the smallest multipliers first, whatever the order of the table.

        A repeated value is no new evidence, and 0 and 1 lie on every lattice.
        """
        inner = self[(self.values > 0) & (self.values < 1)]
        inner = inner[np.lexsort((-inner.decimals, inner.multipliers))]
        _, first = np.unique(inner.values.round(MOST_DECIMALS), return_index=True)
        # Shuffled, so that the first few cells span the range of the table.
        once = inner[np.random.default_rng(0).permutation(first)]
        return once[np.argsort(once.multipliers, kind="stable")]


def decimals_needed(values: Floats) -> Integers:
    """The fewest decimals that write each value."""
    needed = np.full(values.shape, MOST_DECIMALS)
    for decimals in reversed(range(MOST_DECIMALS)):
        # The slack lets through a value that was kept in single precision.
        needed[np.abs(values - values.round(decimals)) < 6e-8] = decimals
    return needed


def _whole(name: str, given: ArrayLike, shape: tuple[int, ...], low: int, high: int) -> Integers:
    try:
        numbers = np.broadcast_to(np.asarray(given, dtype=np.float64), shape).ravel()
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} must be one number, or one for each cell.") from error
    wrong = numbers[~((numbers >= low) & (numbers <= high) & (numbers == numbers.round()))]
    if wrong.size:
        raise InputError(f"The {name} must be whole, from {low} to {high:,}, not {wrong[0]:g}.")
    return numbers.astype(np.int64)
