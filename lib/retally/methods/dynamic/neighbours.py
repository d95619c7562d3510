"""Exact nearest rows under HEOM or Euclidean distance, without a rows x rows matrix.

HEOM is the heterogeneous Euclidean-overlap metric of Wilson and Martinez (1997): a numeric
column adds its squared difference over the range, a nominal one adds 0 or 1, and a gap adds 1.
The rows sit in a k-d tree whose leaves are stored column by column, so that a leaf is compared
with a query in vector instructions. Equally distant rows come in the order of their positions.
"""

from typing import Self

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Flags = NDArray[np.bool_]

LEAF = 64


class Neighbours:
    """An index of `rows` (numbers, category codes, NaN), each column divided by its `spans`.

    A column whose span is infinite is ignored. Without `spans`, distance is Euclidean.
    """

    def __init__(
        self, rows: Floats, spans: Floats | None = None, nominal: Flags | None = None
    ) -> None:
        spans = np.ones(rows.shape[1]) if spans is None else spans
        nominal = np.zeros(rows.shape[1], dtype=bool) if nominal is None else nominal
        self.size = len(rows)
        self._used = np.flatnonzero(np.isfinite(spans))
        self._spans = spans[self._used]
        self._caps = np.where(nominal[self._used], 1.0, np.inf)
        self._tree = _grow(self._scaled(rows), self._caps)

    @classmethod
    def heom(cls, rows: Floats, nominal: Flags) -> Self:
        """Index `rows` under HEOM, with the ranges that they show."""
        return cls(rows, heom_spans(rows, nominal), nominal)

    def nearest(
        self, queries: Floats, k: int, apart: tuple[Integers, Integers] | None = None
    ) -> tuple[Floats, Integers]:
        """Distances and positions of each query's `k` nearest rows, both (queries, k).

        `apart` gives a group to each query and each row; a query never meets its own group.
        Where fewer than `k` rows are left, the rest have distance infinity and position -1.
        """
        if apart is None:
            apart = np.full(len(queries), -1), np.zeros(self.size, dtype=np.intp)
        squares = np.full((len(queries), min(k, self.size)), np.inf)
        positions = np.full(squares.shape, -1, dtype=np.intp)
        query_groups, row_groups = (np.ascontiguousarray(g, dtype=np.intp) for g in apart)
        scaled = self._scaled(queries)
        _search(scaled, query_groups, row_groups, self._caps, *self._tree, squares, positions)
        return np.sqrt(squares), positions

    def _scaled(self, rows: Floats) -> Floats:
        return np.ascontiguousarray(rows[:, self._used] / self._spans)


def heom_spans(rows: Floats, nominal: Flags) -> Floats:
    """Each numeric column's range; infinite for a column that holds no value at all."""
    spans = np.fmax.reduce(rows, axis=0) - np.fmin.reduce(rows, axis=0)
    return np.where(np.isnan(spans), np.inf, np.where(nominal | (spans == 0), 1.0, spans))


def _grow(rows: Floats, caps: Floats) -> tuple[Floats, Integers, Floats, Integers]:
    """Give the leaves, their rows' positions, each node's box, and each node's first child.

    A box is (low, high, cap) by column. A leaf's "child" is the bitwise inverse of its number.
    """
    order = np.arange(len(rows))
    filled = np.where(np.isnan(rows), np.nan_to_num(np.fmin.reduce(rows, axis=0)) - 1, rows)
    extents, children = [(0, -(-len(rows) // LEAF))], []
    for first, last in extents:  # grows as nodes are split
        if last - first == 1:
            children.append(~first)
            continue
        members = order[first * LEAF : last * LEAF]
        spread = filled[members[:: len(members) // LEAF]].var(axis=0)
        middle = (first + last) // 2
        if len(spread):
            values = filled[members, np.minimum(spread, caps / 4).argmax()]
            members[:] = members[np.argpartition(values, (middle - first) * LEAF)]
        children.append(len(extents))
        extents += [(first, middle), (middle, last)]

    # The last leaf is padded with copies of its last row, marked by position -1.
    padding = -len(rows) % LEAF
    positions = np.append(order, np.full(padding, -1)).reshape(-1, LEAF)
    padded = rows[np.append(order, np.full(padding, order[-1]))]
    leaves = padded.reshape(len(positions), LEAF, rows.shape[1]).transpose(0, 2, 1).copy()
    low, high = np.fmin.reduce(leaves, axis=2), np.fmax.reduce(leaves, axis=2)
    cap = np.where(np.isnan(leaves).any(axis=2), 1.0, caps)
    # Negating the upper edge lets one minimum merge all three.
    edges = np.stack([low, -high, cap], axis=1)
    edges[np.isnan(edges)] = np.inf
    boxes = np.array([edges[first:last].min(axis=0) for first, last in extents])
    boxes[:, 1] *= -1
    return leaves, positions, boxes, np.array(children, dtype=np.intp)


@numba.njit(nogil=True, cache=True)
def _search(
    queries: Floats,
    query_groups: Integers,
    row_groups: Integers,
    caps: Floats,
    leaves: Floats,
    positions: Integers,
    boxes: Floats,
    children: Integers,
    squares: Floats,
    found: Integers,
) -> None:
    """Fill `squares` and `found`, depth first, skipping boxes that are too far to matter."""
    width, last = queries.shape[1], squares.shape[1] - 1
    sums = np.empty(LEAF)
    nodes, bounds = np.empty(128, dtype=np.intp), np.empty(128)
    for q in range(len(queries)):
        nodes[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            worst = squares[q, last]
            if bounds[depth] > worst:
                continue
            child = children[nodes[depth]]
            if child >= 0:
                left = right = 0.0
                for j in range(width):
                    x = queries[q, j]
                    if x != x:
                        left, right = left + 1.0, right + 1.0
                        continue
                    a = max(boxes[child, 0, j] - x, x - boxes[child, 1, j], 0.0)
                    b = max(boxes[child + 1, 0, j] - x, x - boxes[child + 1, 1, j], 0.0)
                    left += min(a * a, boxes[child, 2, j])
                    right += min(b * b, boxes[child + 1, 2, j])
                nearer = int(right < left)
                nodes[depth], bounds[depth] = child + 1 - nearer, max(left, right)
                nodes[depth + 1], bounds[depth + 1] = child + nearer, min(left, right)
                depth += 2
                continue

            leaf = ~child
            for i in range(LEAF):
                sums[i] = 0.0
            for j in range(width):
                x, cap = queries[q, j], caps[j]
                for i in range(LEAF):
                    term = (leaves[leaf, j, i] - x) * (leaves[leaf, j, i] - x)
                    # False for a gap, and for category codes more than one apart.
                    sums[i] += term if term <= cap else 1.0
            close = 0
            for i in range(LEAF):
                close += sums[i] <= worst
            if not close:
                continue
            for i in range(LEAF):
                square, row = sums[i], positions[leaf, i]
                if square > worst or row < 0 or row_groups[row] == query_groups[q]:
                    continue
                if square == worst and 0 <= found[q, last] < row:
                    continue
                slot = last
                while slot and (
                    square < squares[q, slot - 1]
                    or (square == squares[q, slot - 1] and not 0 <= found[q, slot - 1] < row)
                ):
                    squares[q, slot], found[q, slot] = squares[q, slot - 1], found[q, slot - 1]
                    slot -= 1
                squares[q, slot], found[q, slot] = square, row
                worst = squares[q, last]
