"""Tests of whether some rows are far more alike than a smooth measurement would make them.

Each pairs a row with a *sibling*, which may be the same subject's, and with a *control*, the next
best match. Rows of equal age are hardly more alike than rows a year apart, but rows with one
patient number are far more alike than rows whose numbers differ by one.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.neighbors import NearestNeighbors

from retally.methods.shared import Flags, Floats, Integers

CLEAR = 4.0
"""The z of a sign test that counts as evidence. It is high because many columns are tried."""
ALIKE, FIXED = 0.6, 0.1
"""Degrees of likeness: the siblings' distance as a share of the controls'."""
JUMP = 1.2
"""A clump of rows ends where the next neighbour is this many times as far as the last."""
_MOST_PAIRS, _MOST_IN_CLUMP, _MOST_QUERIES = 10, 50, 500


def ranks(column: pd.Series) -> Integers:
    """Each value's place among the column's distinct values, or -1 for a gap."""
    return np.asarray(pd.factorize(column, sort=True)[0])


@dataclass(frozen=True)
class Pairs:
    """Rows, each with a sibling and a control, as positions."""

    rows: Integers
    siblings: Integers
    controls: Integers

    @classmethod
    def sharing(cls, key: Integers, points: Floats | None = None) -> "Pairs":
        """Siblings share a rank in `key`; controls have the next, or the nearest of `points`."""
        order = np.argsort(key, kind="stable")[(key < 0).sum() :]
        _, start, value, size = np.unique(key[order], True, True, True)
        place = np.arange(len(order)) - start[value]
        following = np.where(value + 1 < len(size), value + 1, value - 1)
        if points is not None and len(size) > 1:
            search = NearestNeighbors(n_neighbors=1).fit(points[order[start]])
            following = search.kneighbors(return_distance=False)[value, 0]
        # A value that half the rows have, such as zero, must not outvote the rest.
        used = np.flatnonzero(
            place < np.minimum(size[value] - 1, size[following]).clip(0, _MOST_PAIRS)
        )
        return cls(order[used], order[used + 1], order[start[following[used]] + place[used]])

    @classmethod
    def clumped(cls, points: Floats, labels: Integers) -> "Pairs":
        """Siblings lie in one tight clump, and a control just outside it, if many rows have one."""
        queries = np.arange(min(len(points), _MOST_QUERIES))
        search = NearestNeighbors(n_neighbors=min(len(points), _MOST_IN_CLUMP), algorithm="brute")
        distances, nearest = search.fit(points).kneighbors(points[queries])
        jumps = distances[:, 2:] / np.maximum(distances[:, 1:-1], 1e-12)
        size = jumps.argmax(axis=1) + 2
        # A clump that is a whole class shows only that the classes lie well apart.
        used = (jumps.max(axis=1) > JUMP) & (size < np.bincount(labels)[labels[queries]] / 2)
        rows = queries[used & (used.mean() > 1 / 3)]
        return cls(rows, nearest[rows, 1], nearest[rows, size[rows]])

    def at(self, positions: Integers) -> "Pairs":
        """The same pairs in a larger table, where these rows stand at `positions`."""
        return Pairs(positions[self.rows], positions[self.siblings], positions[self.controls])

    def across(self, groups: Integers) -> "Pairs":
        """The pairs whose sibling is in another group, one for each two groups."""
        ends = pd.DataFrame(np.sort([groups[self.rows], groups[self.siblings]], axis=0).T)
        used = ((ends[0] != ends[1]) & ~ends.duplicated()).to_numpy()
        return Pairs(self.rows[used], self.siblings[used], self.controls[used])

    def share_class(self, labels: Integers, step: float = 0) -> bool:
        """Whether siblings have the row's class far more often than controls do.

        The difference must also reach `step` times the rate at which any two rows differ.
        """
        if not self._closer(labels, True, ALIKE):
            return False
        own = labels[self.rows]
        by_chance = 1 - np.bincount(labels)[own].mean() / len(labels)
        gain = (own == labels[self.siblings]).mean() - (own == labels[self.controls]).mean()
        return bool(gain >= step * by_chance)

    def close_columns(self, values: Integers, nominal: Flags, share: float) -> Any:
        """For each column, whether siblings are close while controls are not."""
        strangers = np.random.default_rng(0).integers(len(values), size=len(self.rows))
        # A year of birth is fixed by the age, but it also rises and falls with it.
        derived = Pairs(self.rows, self.controls, strangers)._closer(values, nominal, ALIKE)
        return self._closer(values, nominal, share) & ~derived

    def _closer(self, values: Integers, nominal: Flags | bool, share: float) -> Any:
        """Whether siblings are clearly within `share` of the controls' distance."""

        def distance(others: Integers) -> Any:
            apart = np.abs(values[self.rows] - values[others])
            return np.where(nominal, apart > 0, apart)

        near, far = distance(self.siblings), distance(self.controls)
        z = np.sign(far - near).sum(axis=0) / np.sqrt((far != near).sum(axis=0).clip(1))
        return (z > CLEAR) & (near.sum(axis=0) <= share * far.sum(axis=0))
