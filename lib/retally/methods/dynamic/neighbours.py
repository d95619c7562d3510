"""Exact nearest rows under HEOM or Euclidean distance, without a rows x rows matrix.

HEOM is the heterogeneous Euclidean-overlap metric of Wilson and Martinez (1997): a numeric
column adds its squared difference over the range, a nominal one adds 0 or 1, and a gap adds 1.

The rows sit in a k-d tree whose leaves are stored column by column in single precision, so that
a leaf is screened in vector instructions. The screen allows for its own rounding and only rules
rows out; those left are measured in double precision, in a fixed order. So the result is the
same on any processor. Equally distant rows come in the order of their positions.
"""

from typing import Self

import numpy as np

from retally.methods.compiling import kernel
from retally.methods.shared import Flags, Floats, Integers, Singles, in_threads

LEAF = 128
ROUNDING = 2.0**-21
"""A safe multiple of single precision's relative error."""
THREADED_FROM = 2_000_000
"""Pairs of a query and a row; a smaller search is over before a thread has started."""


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
        self._rows = self._scaled(rows)
        # Single precision is spent on the spread of a column, not on its offset.
        self._origin = np.nan_to_num(np.fmin.reduce(self._rows, axis=0))
        self._tree = _grow(self._rough(self._rows), self._caps.astype(np.float32))

    @classmethod
    def heom(cls, rows: Floats, nominal: Flags) -> Self:
        """Index `rows` under HEOM, with the ranges that they show."""
        return cls(rows, heom_spans(rows, nominal), nominal)

    def nearest(
        self,
        queries: Floats,
        k: int,
        apart: tuple[Integers, Integers] | None = None,
        n_jobs: int | None = None,
    ) -> tuple[Floats, Integers]:
        """Distances and positions of each query's `k` nearest rows, both (queries, k).

        `apart` gives a group to each query and each row; a query never meets its own group.
        Where fewer than `k` rows are left, the rest have distance infinity and position -1.
        """
        if apart is None:
            apart = np.full(len(queries), -1), np.zeros(self.size, dtype=np.intp)
        squares = np.full((len(queries), min(k, self.size)), np.inf)
        found = np.full(squares.shape, -1, dtype=np.intp)
        query_groups, row_groups = (np.ascontiguousarray(g, dtype=np.intp) for g in apart)
        exact = self._scaled(queries)
        per_query = (exact, self._rough(exact), query_groups, squares, found)

        threaded = len(queries) * self.size >= THREADED_FROM
        step = 256 if threaded else max(len(queries), 1)

        def search(start: int) -> None:
            index = (self._rows, row_groups, self._caps, *self._tree)
            _search(*(values[start : start + step] for values in per_query), *index)

        in_threads(search, range(0, len(queries), step), n_jobs)
        return np.sqrt(squares), found

    def _scaled(self, rows: Floats) -> Floats:
        return np.ascontiguousarray(rows[:, self._used] / self._spans)

    def _rough(self, scaled: Floats) -> Singles:
        # Clipping only shortens distances, and keeps their squares finite.
        return np.asarray((scaled - self._origin).clip(-1e15, 1e15), dtype=np.float32)


def heom_spans(rows: Floats, nominal: Flags) -> Floats:
    """Each numeric column's range; infinite for a column that holds no value at all."""
    spans = np.fmax.reduce(rows, axis=0) - np.fmin.reduce(rows, axis=0)
    return np.where(np.isnan(spans), np.inf, np.where(nominal | (spans == 0), 1.0, spans))


def _grow(rows: Singles, caps: Singles) -> tuple[Singles, Integers, Singles, Integers]:
    """Give the leaves, their rows' positions, each node's box, and each node's first child.

    A box is (low, high, cap) by column. A leaf's "child" is the bitwise inverse of its number.
    """
    order = np.arange(len(rows))
    filled = np.nan_to_num(rows, nan=-1)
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


@kernel(fastmath={"reassoc", "contract"})
def _box_bound(rough: Singles, q: int, boxes: Singles, node: int) -> float:
    """No row in the box is nearer than this squared distance."""
    total = np.float32(0)
    for j in range(rough.shape[1]):
        below, above = boxes[node, 0, j] - rough[q, j], rough[q, j] - boxes[node, 1, j]
        gap = below if below > above else above
        gap = np.float32(0) if gap < 0 else gap
        term = gap * gap if gap * gap < boxes[node, 2, j] else boxes[node, 2, j]
        total += term if rough[q, j] == rough[q, j] else np.float32(1)
    return float(total)


@kernel
def _search(
    queries: Floats,
    rough: Singles,
    query_groups: Integers,
    squares: Floats,
    found: Integers,
    rows: Floats,
    row_groups: Integers,
    caps: Floats,
    leaves: Singles,
    positions: Integers,
    boxes: Singles,
    children: Integers,
) -> None:
    """Fill `squares` and `found`, depth first, skipping boxes that are too far to matter."""
    width, last = queries.shape[1], squares.shape[1] - 1
    sums = np.empty(LEAF, dtype=np.float32)
    nodes, bounds = np.empty(128, dtype=np.intp), np.empty(128)
    for q in range(len(queries)):
        slack = 1e-18
        for x in rough[q]:
            slack += ROUNDING * abs(x) if x == x else 0.0
        worst, limit = np.inf, np.float32(np.inf)
        nodes[0], bounds[0], depth = 0, 0.0, 1
        while depth:
            depth -= 1
            if bounds[depth] > limit:
                continue
            node = nodes[depth]
            child = children[node]
            if child >= 0:
                left = _box_bound(rough, q, boxes, child)
                right = _box_bound(rough, q, boxes, child + 1)
                nearer = int(right < left)
                nodes[depth], bounds[depth] = child + 1 - nearer, max(left, right)
                nodes[depth + 1], bounds[depth + 1] = child + nearer, min(left, right)
                depth += 2
                continue

            leaf = ~child
            for i in range(LEAF):
                sums[i] = 0
            for j in range(width):
                x = rough[q, j]
                cap = boxes[node, 2, j] if x == x else np.float32(1)
                for i in range(LEAF):
                    near = (leaves[leaf, j, i] - x) * (leaves[leaf, j, i] - x)
                    sums[i] += near if near < cap else cap
            close = np.int32(0)
            for i in range(LEAF):
                close = np.int32(close + (sums[i] <= limit))
            if not close:
                continue

            for i in range(LEAF):
                if sums[i] > limit:
                    continue
                row = positions[leaf, i]
                if row < 0 or row_groups[row] == query_groups[q]:
                    continue
                square = 0.0
                for j in range(width):
                    term = (rows[row, j] - queries[q, j]) * (rows[row, j] - queries[q, j])
                    # False for a gap, and for category codes more than one apart.
                    square += term if term <= caps[j] else 1.0
                if square > worst or (square == worst and 0 <= found[q, last] < row):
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
                limit = np.float32((np.sqrt(worst) + slack) ** 2 * (1 + (width + 4) * ROUNDING))
