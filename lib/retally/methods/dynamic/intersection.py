"""Where databases meet: in shared objects, and in regions that more than one of them covers."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from retally.methods.dynamic.neighbours import Neighbours, heom_spans
from retally.methods.shared import Flags, Floats, Integers, number_groups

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

    @cached_property
    def statements(self) -> Integers:
        """Records that give the same object the same label have the same number."""
        return number_groups(self.objects * (self.labels.max() + 1) + self.labels)

    def backers(self, counted: Flags) -> Integers:
        """For each record, how many databases give its object its label in a `counted` record."""
        statement = self.statements
        given = np.zeros((len(self.holds), statement.max() + 1), dtype=bool)
        given[self.source[counted], statement[counted]] = True
        return np.asarray(given.sum(axis=0)[statement])

    @cached_property
    def disputed(self) -> Flags:
        """The data conflicts: objects with a label that not all of their databases give."""
        return self.disputed_among(np.ones(len(self.source), dtype=bool))

    def disputed_among(self, counted: Flags) -> Flags:
        """The objects that are disputed if only the `counted` records speak."""
        holds = np.zeros_like(self.holds)
        holds[self.source[counted], self.objects[counted]] = True
        lacking = self.backers(counted) < holds.sum(axis=0)[self.objects]
        return np.bincount(self.objects, counted & lacking) > 0


def _occurs(rows: Integers, columns: Integers) -> Flags:
    found = np.zeros((rows.max() + 1, columns.max() + 1), dtype=bool)
    found[rows, columns] = True
    return found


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
