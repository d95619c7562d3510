"""Where databases meet: in shared objects, and in regions that more than one of them covers."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from retally.methods.columns import Columns
from retally.methods.dynamic.neighbours import Neighbours, heom_spans
from retally.methods.shared import Flags, Floats, Integers, number_groups

LOOKALIKES = 0.01
"""Common columns identify objects if they confuse at most this share of a database's rows."""
COARSE = 2
"""If every database has more rows than this for each distinct one, equal rows are coincidence."""
REACH = 0.95
"""A database covers what is as close to it as this share of its own rows are."""


@dataclass(frozen=True)
class Records:
    """A record is one row of one database: here its database, object and class, as positions."""

    source: Integers
    objects: Integers
    labels: Integers

    @cached_property
    def holds(self) -> Flags:
        """Which database holds which object."""
        return _occurs(self.source, self.objects)

    @cached_property
    def knows(self) -> Flags:
        """Which database contains which class."""
        return _occurs(self.source, self.labels)

    @cached_property
    def shared(self) -> Flags:
        """Which objects are in more than one database."""
        return np.asarray(self.holds.sum(axis=0) > 1)

    def backers(self, counted: Flags) -> Integers:
        """For each record, how many databases give its object its label in a `counted` record."""
        statement = pd.factorize(self.objects * (self.labels.max() + 1) + self.labels)[0]
        given = np.zeros((len(self.holds), statement.max() + 1), dtype=bool)
        given[self.source[counted], statement[counted]] = True
        return np.asarray(given.sum(axis=0)[statement])

    @cached_property
    def disputed(self) -> Flags:
        """The data conflicts: objects with a label that not all of their databases give."""
        backers = self.backers(np.ones(len(self.source), dtype=bool))
        lacking = backers < self.holds.sum(axis=0)[self.objects]
        return np.bincount(self.objects, lacking) > 0


def _occurs(rows: Integers, columns: Integers) -> Flags:
    found = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
    found[rows, columns] = True
    return found


def shared_objects(X: Any, database: Any, key: Any = None) -> Integers:
    """Number the objects, so that rows describing the same one have the same number.

    Rows are one object if they have the same `key` or, without one, identical features. Two
    databases with different columns are compared on those that both have, provided that these
    still tell each database's own rows apart. Features so coarse that each database has over
    two rows for each distinct one identify nothing. Pass the result as `groups` to a splitter.

    Examples
    --------
    >>> shared_objects([[1, 2], [3, 4], [1, 2]], ["north", "north", "south"]).tolist()
    [0, 1, 0]
    """
    source = number_groups(database)
    members = [np.flatnonzero(source == s) for s in range(source.max() + 1)]
    if key is not None:
        _check_keys(pd.Series(key), members)
        return number_groups(key)
    codes = _common_precision(Columns.of(X).codes(X), members)
    objects = _identical(codes)
    if all(len(rows) > COARSE * len(np.unique(objects[rows])) for rows in members):
        return np.arange(len(codes))
    held = [~np.isnan(codes[rows]).all(axis=0) for rows in members]
    links = [np.zeros((2, 0), dtype=np.intp)]
    for s, t in combinations(range(len(members)), 2):
        if (held[s] != held[t]).any() and (held[s] & held[t]).any():
            rows = np.concatenate([members[s], members[t]])
            look = _identical(codes[np.ix_(rows, held[s] & held[t])])
            links.append(_matches(look, objects[rows], source[rows] == s))
    return number_groups(merge(objects.max() + 1, *np.concatenate(links, axis=1))[objects])


def merge(size: int, left: Integers, right: Integers) -> Integers:
    """Label 0 to `size` - 1 so that each `left` and its `right` get the same label."""
    graph = coo_array((np.ones(len(left)), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def _check_keys(key: pd.Series, members: list[Integers]) -> None:
    """Keys that cannot match would hide every data conflict."""
    known = [key.iloc[rows].dropna().tolist() for rows in members]
    if not all(known):
        raise ValueError("One database has no key at all. Leave out key to match by features")
    if len({all(isinstance(value, str) for value in own) for own in known}) > 1:
        raise ValueError("The key is text in one database and not in another")


def _common_precision(codes: Floats, members: list[Integers]) -> Floats:
    """Round a column to single precision if one database holds it so, or no copy would match."""
    # From 2**24 on, rounding would merge whole numbers.
    small = np.abs(codes) < 2**24
    single = np.where(small, np.where(small, codes, 0).astype(np.float32), codes)
    exact = ~small | (single == codes)
    held_so = [exact[rows].all(axis=0) & small[rows].any(axis=0) for rows in members]
    return np.where(np.any(held_so, axis=0), single, codes)


def _identical(codes: Floats) -> Integers:
    table = pd.DataFrame(codes + 0.0)  # -0.0 becomes 0.0
    return np.asarray(table.groupby(list(table), dropna=False, sort=False).ngroup())


def _matches(look: Integers, objects: Integers, in_first: Flags) -> Integers:
    """Pairs of objects, one from each side, that alone on their side have a certain look."""
    sides = []
    for side in (in_first, ~in_first):
        own = pd.Series(objects[side], look[side]).drop_duplicates()
        confused = own.index.duplicated(keep=False)
        sides.append(own[~confused] if confused.mean() <= LOOKALIKES else own.iloc[:0])
    return np.asarray(pd.concat(sides, axis=1, join="inner").to_numpy(dtype=np.intp).T)


def coverage(points: Floats, nominal: Flags, holds: Flags, k: int, n_jobs: int | None) -> Flags:
    """Which databases cover which objects; `holds` and the result are (databases, objects).

    Closeness is the HEOM distance to the k-th nearest other object of the database. It uses the
    columns that every database mostly fills, or a missing column would make all look far away.
    """
    common = np.all([np.isnan(points[own]).mean(axis=0) <= 0.5 for own in holds], axis=0)
    covers = holds.copy()
    if not common.any():
        return covers
    spans = np.where(common, heom_spans(points, nominal), np.inf)
    everyone = np.arange(len(points))
    for covered, own in zip(covers, holds, strict=True):
        if own.sum() > 1:
            index = Neighbours(points[own], spans, nominal)
            apart = everyone, everyone[own]
            far = index.nearest(points, min(k, own.sum() - 1), apart, n_jobs)[0][:, -1]
            covered |= far <= np.quantile(far[own], REACH)
    return covers
