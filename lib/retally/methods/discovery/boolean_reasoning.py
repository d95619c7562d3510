"""Stage 3: cuts by Boolean reasoning."""

from typing import Any

import numpy as np

from retally.methods.columns import Columns
from retally.methods.compiling import kernel
from retally.methods.discovery.discernibility import leaders
from retally.methods.discovery.discretizers import Discretizer, midpoints
from retally.methods.discovery.fill import filled
from retally.methods.shared import Codes, Floats, Integers


class BooleanReasoningDiscretizer(Discretizer):
    """Keep taking the cut that separates most pairs of rows of different class not yet separated.

    The cuts so far divide the rows into blocks. A new cut separates, in each block,
    ``L R - sum_j l_j r_j`` pairs, where L and R rows fall on its two sides and l_j and r_j of
    them are of class j. One sweep along a column scores all its cuts, so no pair is listed.
    Candidates lie midway between neighbouring values where the class changes. Ties go to the
    first column, then to the lowest cut. Pairs that a nominal column separates need no cut, and
    gaps count as their column's mean or mode.

    Parameters
    ----------
    max_cuts : int, optional
        Stop after this many. By default every pair that can be separated is.

    Attributes
    ----------
    cuts_ : list of ndarray
        One sorted array for each column.

    References
    ----------
    Nguyen and Skowron (1995), "Quantization of real value attributes: rough set and Boolean
    reasoning approach", Joint Conference on Information Sciences, 34-37.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> BooleanReasoningDiscretizer().fit(*load_iris(return_X_y=True)).cuts_[2]
    array([2.45, 4.95])
    """

    def __init__(self, max_cuts: int | None = None) -> None:
        self.max_cuts = max_cuts

    def find_cuts(self, codes: Floats, labels: Integers, columns: Columns) -> list[Floats]:
        """Choose cuts over all the numeric columns at once."""
        codes = filled(codes, columns)
        cuts = [np.empty(0) for _ in columns.names]
        numeric = np.flatnonzero(~columns.nominal)
        if not len(numeric):
            return cuts
        values = np.ascontiguousarray(codes[:, numeric].T)
        order = np.argsort(values, axis=1)
        values = np.take_along_axis(values, order, axis=1)
        known = np.column_stack([codes[:, columns.nominal], labels]).astype(np.int32)
        every = np.arange(known.shape[1])
        chosen = _choose_cuts(
            order.astype(np.int32),
            _candidates(values, labels[order]),
            leaders(known, every[:-1]),
            leaders(known, every),
            values.size if self.max_cuts is None else self.max_cuts,
        )
        for j, column, marks in zip(numeric, values, chosen, strict=True):
            below = np.flatnonzero(marks)
            cuts[j] = midpoints(column[below], column[below + 1])
        return cuts


@kernel
def _candidates(values: Floats, labels: Integers) -> Codes:
    """For each place in each sorted column, the last place below the next candidate cut."""
    n_columns, n = values.shape
    following = np.empty((n_columns, n), dtype=np.int32)
    mixed = -1
    for j in range(n_columns):
        stop, candidate, class_above = n, n - 1, mixed
        while stop > 0:
            start, own_class = stop - 1, labels[j, stop - 1]
            while start > 0 and values[j, start - 1] == values[j, start]:
                start -= 1
                if labels[j, start] != own_class:
                    own_class = mixed
            if own_class == mixed or own_class != class_above:
                candidate = stop - 1
            following[j, start:stop] = candidate
            stop, class_above = start, own_class
    return following


@kernel
def _choose_cuts(
    order: Codes, following: Codes, block: Integers, cell: Integers, limit: int
) -> Any:
    """Mark the chosen cuts. A cell is the rows of one class in one block; a row names each."""
    n_columns, n = order.shape
    chosen = np.zeros((n_columns, n), dtype=np.bool_)
    in_block, in_cell = np.zeros(n, dtype=np.int32), np.zeros(n, dtype=np.int32)
    opponents = np.zeros(n, dtype=np.int32)
    active = n
    for _ in range(limit):
        rows = order[0, :active].copy()
        _clear(rows, in_block, in_cell)
        for row in rows:
            in_block[block[row]] += 1
            in_cell[cell[row]] += 1
        for row in rows:
            opponents[row] = in_block[block[row]] - in_cell[cell[row]]
        most, best_column, best_cut, kept = 0, 0, 0, 0
        for j in range(n_columns):
            _clear(rows, in_block, in_cell)  # they now count the rows left of the sweep
            separated, kept, cut = 0, 0, -1
            for i in range(active):
                row = order[j, i]
                if opponents[row] == 0:
                    continue  # its block is settled, so it leaves every later sweep
                if following[j, i] != cut and separated > most:
                    most, best_column, best_cut = separated, j, cut
                cut = following[j, i]
                order[j, kept], following[j, kept] = row, cut
                kept += 1
                separated += opponents[row] - 2 * (in_block[block[row]] - in_cell[cell[row]])
                in_block[block[row]] += 1
                in_cell[cell[row]] += 1
        if most == 0:
            break
        active = kept
        chosen[best_column, best_cut] = True
        below = np.searchsorted(following[best_column, :active], best_cut, side="right")
        for side in (order[best_column, :below], order[best_column, below:active]):
            _rename(side, block, in_block)
            _rename(side, cell, in_cell)
    return chosen


@kernel
def _clear(rows: Codes, in_block: Codes, in_cell: Codes) -> None:
    for row in rows:
        in_block[row] = in_cell[row] = 0


@kernel
def _rename(side: Codes, group: Integers, new_name: Codes) -> None:
    """Name the part of each group that lies on this side after one of its own rows."""
    for row in side:
        new_name[group[row]] = row
    for row in side:
        group[row] = new_name[group[row]]
