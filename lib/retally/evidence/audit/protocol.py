"""A stated testing protocol, and which printed accuracies it can give."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np
from numpy.typing import NDArray

from retally.errors import InputError
from retally.evidence.audit.cells import Cells, Floats

MOST_ROWS = 10**9
MOST_REPEATS = 10**6
# Where the true value may lie around the printed one, in units of the last digit: rounded
# (perhaps twice, as 0.76345 to 0.7635 to 0.764), or cut off.
PRINTINGS = ((-0.5501, 0.5501), (-0.0001, 1.0001))


@dataclass(frozen=True)
class Protocol:
    """How a paper says that it tested.

    Parameters
    ----------
    rows : int
        The size of the data set. With neither `folds` nor `test_share`, all are test rows.
    folds : int, optional
        Cross-validation, in folds whose sizes differ by at most one row.
    repeats : int
        How many runs a cell is the mean of.
    test_share : float, optional
        The share of the rows that each run holds out, rounded up or down.
    """

    rows: int
    folds: int | None = None
    repeats: int = 1
    test_share: float | None = None

    def __post_init__(self) -> None:
        _check("rows", self.rows, 2, MOST_ROWS)
        _check("repeats", self.repeats, 1, MOST_REPEATS)
        if self.folds is not None and self.test_share is not None:
            raise InputError("State either folds or a test share, not both.")
        if self.folds is not None:
            _check("folds", self.folds, 2, self.rows)
        if self.test_share is not None and not 1 / self.rows <= self.test_share <= 1:
            raise InputError(
                f"The test share must be a fraction up to 1 that holds at least one row, "
                f"such as 0.3, not {self.test_share:g}."
            )

    def __str__(self) -> str:
        if self.folds is not None:
            times = f"{self.repeats} x " if self.repeats > 1 else ""
            return f"{times}{self.folds}-fold cross-validation on {self.rows:,} rows"
        runs = f"the mean of {self.repeats} runs" if self.repeats > 1 else "one run"
        share = (
            f"{self.test_share * 100:.3g}% of " if self.test_share and self.test_share < 1 else ""
        )
        return f"{runs} tested on {share}{self.rows:,} rows"

    @property
    def test_rows(self) -> list[int]:
        """The rows that one run tests: two numbers where a share can be rounded either way."""
        exact = round(self.rows * (self.test_share or 1), 6)
        return sorted({math.floor(exact), math.ceil(exact)})

    @property
    def size(self) -> int:
        """The tests behind one cell: one more right answer adds about `1 / size`."""
        return self.test_rows[0] * self.repeats

    def can_give(self, cells: Cells) -> NDArray[np.bool_]:
        """Which cells are attainable, under the way of averaging and printing that suits most."""
        runs = cells.multipliers.astype(np.float64) * self.repeats
        readings = []
        for below, above in PRINTINGS:
            # As error rates, since the fewest mistakes have the fewest ways to fall into folds.
            low = 1 - cells.values - above * cells.units
            high = 1 - cells.values - below * cells.units
            readings += [_holds_count(low, high, rows * runs) for rows in self.test_rows]
            if self.folds is not None and self.rows % self.folds:
                readings.append(_holds_fold_mean(low, high, self.rows, self.folds, runs))
        return max(readings, key=np.count_nonzero)


def _check(name: str, value: object, low: int, high: int) -> None:
    if not isinstance(value, Integral) or not low <= int(value) <= high:
        raise InputError(
            f"The number of {name} must be whole, from {low} to {high:,}, not {value}."
        )


def _holds_count(low: Floats, high: Floats, tests: Floats) -> NDArray[np.bool_]:
    """Whether some count of mistakes over `tests` lies from `low` to `high`."""
    return np.maximum(np.ceil(low * tests), 0) <= high * tests


def _holds_fold_mean(
    low: Floats, high: Floats, rows: int, folds: int, runs: Floats
) -> NDArray[np.bool_]:
    """Whether some mean of fold error rates lies from `low` to `high`, for unequal folds.

    With a mistakes in the folds of q rows and b in those of q + 1, the sum of the rates is
    a / q + b / (q + 1) = (a + b) / q - b / (q * (q + 1)). So each total a + b = t gives a comb of
    values that runs down from t / q. Only the nearest comb at or above `low` need be tried: below
    its top, a later one has the same teeth and ends sooner.
    """
    q = rows // folds
    low, high = low * folds * runs, high * folds * runs
    total = np.maximum(np.ceil(low * q), 0)
    fewest = np.maximum(np.ceil((total / q - high) * q * (q + 1)), 0)
    most = np.minimum((total / q - low) * q * (q + 1), total)
    return np.less_equal(fewest, most)
