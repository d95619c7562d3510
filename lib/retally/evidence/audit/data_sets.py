"""Tell a table's data sets apart, and give each score a result under its own data set's size."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass
from itertools import compress
from typing import TypeVar

import numpy as np
from scipy.special import bdtrc

from retally.errors import InputError
from retally.evidence.audit.findings import Audit, audit
from retally.evidence.audit.joint import check_together
from retally.evidence.audit.labels import SIZE, Kind, kind_of, plain
from retally.evidence.audit.lattice import SIGNIFICANT
from retally.evidence.audit.protocol import Protocol
from retally.evidence.audit.reading import Row, Table
from retally.evidence.audit.scores import Score, Side, size_in
from retally.readers.account import quoted
from retally.suggest import suggestion

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


@dataclass
class Part:
    """The scores of one data set. `doubt` says why a miss might not count."""

    name: str
    scores: list[Score]
    rows: int | None
    protocol: Protocol | None = None
    found: Audit | None = None
    doubt: str = ""

    @property
    def accuracies(self) -> list[Score]:
        return [score for score in self.scores if score.measure == "accuracy"]

    def check(self, positives: int | None) -> None:
        """Audit the accuracies, and then each model's scores together."""
        if own := self.accuracies:
            values, decimals, multipliers = zip(
                *((s.value, s.decimals, s.multiplier) for s in own), strict=True
            )
            self.found = audit(values, self.protocol, multipliers=multipliers, decimals=decimals)
        if self.protocol is None:
            for score in compress(own, self.found.off_lattice if self.found else ()):
                score.result, score.reason = "undecided", "it is off the other cells' lattice"
            return
        for score, missed in zip(own, self.found.unattainable if self.found else (), strict=True):
            score.result = "impossible" if missed else "possible"
            score.reason = f"{self.protocol} cannot give it" if missed else ""
        check_together(self.scores, self.protocol, positives)

    def suspend(self, doubt: str) -> None:
        """Leave each miss undecided, as what it rests on may not hold."""
        missed = [score for score in self.scores if score.result == "impossible"]
        for score in missed:
            score.result = "undecided"
        if not self.doubt and (missed or (self.found and self.found.contradicts_protocol)):
            self.doubt = doubt

    def is_one_data_set(self, side: Side) -> bool:
        """Whether the accuracies along a side show by their digits that they share one size."""
        if self.found is None:
            return False
        own = self.accuracies
        lines = grouped(range(len(own)), lambda i: own[i].labels[side]).values()
        if lattice := self.found.lattice:
            # Sizes of 40 and 50 share the lattice of 200, but each fills only a part of it.
            counts = np.rint((self.found.cells.values - lattice.offset) * lattice.size).astype(int)
            fill = [np.gcd.reduce([lattice.size, *counts[line]]) == 1 for line in lines]
            if np.mean(fill) > 0.5 and lattice.fitted > 2 / 3 * len(own):
                return True
        fits = ~self.found.unattainable
        are_most = np.mean([fits[line].mean() > 0.5 for line in lines]) > 2 / 3
        return bool(
            are_most and bdtrc(fits.sum() - 1, len(own), self.found.chance_of_fit) < SIGNIFICANT
        )


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def labels_on(side: Side, scores: Sequence[Score]) -> list[str]:
    return list({plain(score.labels[side]): score.labels[side] for score in scores}.values())


def kinds_of_sides(table: Table, scores: Sequence[Score]) -> dict[Side, Kind]:
    """What the labels stand for, on each side where they differ."""
    labels = {side: own for side in scores[0].labels if len(own := labels_on(side, scores)) > 1}
    kinds = {side: kind_of(own) for side, own in labels.items()}
    for side in (side for side in labels if side[0] == "column"):
        headed = kind_of(labels[side], table.name(side[1]))
        # The corner may name the columns instead of the rows.
        if headed not in (kind for other, kind in kinds.items() if other[0] == "header"):
            kinds[side] = headed
        if kinds[side] == "unknown" and side[1] > scores[0].position:
            del kinds[side]  # Remarks.
    return kinds


def size_names(table: Table, rows: Sequence[Row]) -> list[str]:
    """The columns and rows whose names suggest the sizes of data sets."""
    names = [*map(table.name, table.positions), *(row.label for row in rows)]
    return [name for name in names if SIZE.fullmatch(plain(name))]


def sizes_from(table: Table, rows: Sequence[Row], scores: Sequence[Score], name: str) -> list[int]:
    """Each score's size: from a column or, in a transposed table, from one of `rows`."""
    if columns := table.named(name):
        cells = [(score.row.cells.get(columns[0], ""), score.row.label) for score in scores]
        if not any(size_in(text) for text, _ in cells):
            # The name is in the corner, and the sizes are in the header.
            above = [[p for p in table.parts(score.position) if size_in(p)] for score in scores]
            cells = [(own[0], "") if own else cell for own, cell in zip(above, cells, strict=True)]
    elif row := next((row for row in rows if plain(row.label) == plain(name)), None):
        cells = [(row.cells.get(s.position, ""), s.labels["header", 0]) for s in scores]
    else:
        advice = suggestion(name, [*map(table.name, table.positions), *size_names(table, rows)])
        raise InputError(f"{table.file} has no column or row {name!r} for --rows-column. {advice}")
    sizes = []
    # In a merged cell, a size stands only once for its label.
    last: dict[str, str] = {}
    for score, (text, label) in zip(scores, cells, strict=True):
        last[label] = text or last.get(label, "")
        size = size_in(last[label])
        if size is None or size < 2:
            raise InputError(
                f"{table.file}: the size for {table.place(score.row, score.position)} must be a "
                f"whole number of at least 2, not {quoted(text)}."
            )
        sizes.append(size)
    return sizes
