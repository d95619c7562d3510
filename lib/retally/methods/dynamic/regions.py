"""Find regions where one database's labels are contradicted far more often than the others'.

This is a scan statistic. Candidate regions are cuts on a column and balls around an object, and
intersections of these. In each, one judge's errors on the database's records are tested against
its errors on everyone else's. A database may hold harder rows, or another mix of classes, and be
right all the same, so the excess must survive an adjustment for each.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from retally.methods.columns import Columns
from retally.methods.dynamic.neighbours import heom_spans
from retally.methods.shared import Flags, Floats, Integers

BINS = 16
ANCHORS = 48
MAX_CONDITIONS = 3
MIN_RECORDS = 8
FALSE_ALARM = 0.05
"""Bonferroni's level, over databases and single conditions."""
MIN_EXCESS = 0.1
"""With many rows any difference is significant; a smaller one than this is left alone."""


@dataclass(frozen=True)
class Region:
    """A set of objects, in words and as a mask, with the evidence against a database there."""

    where: str
    inside: Flags
    z: float


@dataclass(frozen=True)
class Sample:
    """The records that test one database; each field has one value a record."""

    objects: Integers
    own: Flags
    wrong: Flags
    """Whether the judge contradicts the record's label."""
    expected: Floats
    """How often it does so on records about which it is as confident."""
    class_weight: Floats
    """Weights that give the other databases this one's mix of classes."""

    def take(self, rows: Flags) -> "Sample":
        """The records under this mask."""
        return Sample(*(values[rows] for values in vars(self).values()))


class Candidates:
    """The conditions that a region can be made of. Each picks some bins of one axis."""

    def __init__(self, points: Floats, columns: Columns) -> None:
        self._points, self._columns = points, columns
        self._bins: list[Integers] = []
        self._picks: list[Flags] = []
        self._words: list[list[str]] = []
        self._add(np.zeros(len(points), dtype=np.intp), np.ones((1, 1), dtype=bool), ["anywhere"])
        for values, name, categories in zip(
            points.T, columns.names, columns.categories, strict=True
        ):
            if categories is None:
                self._add_cuts(values, f"{name} <= ", f"{name} > ")
            else:
                bins = np.where(np.isnan(values), len(categories), values).astype(np.intp)
                common = np.flatnonzero(np.bincount(bins)[: len(categories)] >= 2 * MIN_RECORDS)
                picks = common[:, None] == np.arange(len(categories) + 1)
                words = [
                    f"{name} {verb} {categories[int(c)]}"
                    for verb in ("is", "is not")
                    for c in common
                ]
                self._add(bins, np.vstack([picks, ~picks]), words)
        self._first_ball = len(self._words)
        scaled = points / heom_spans(points, columns.nominal)
        for anchor in np.unique(np.linspace(0, len(points) - 1, ANCHORS).astype(int)):
            # No column adds more than 1 within the rows' own range, and a gap adds exactly that.
            distances = np.sqrt(np.fmin((scaled - scaled[anchor]) ** 2, 1).sum(axis=1))
            self._add_cuts(distances, "", None)
        self.size = sum(map(len, self._words))

    def _add(self, bins: Integers, picks: Flags, words: list[str]) -> None:
        if words:
            self._bins.append(bins.astype(np.min_scalar_type(picks.shape[1])))
            self._picks.append(picks)
            self._words.append(words)

    def _add_cuts(self, values: Floats, below: str, above: str | None) -> None:
        known = np.sort(values[~np.isnan(values)])
        if len(known):
            cuts = np.unique(known[np.arange(1, BINS) * len(known) // BINS])
            bins = np.where(np.isnan(values), len(cuts) + 1, np.searchsorted(cuts, values))
            picks = np.arange(len(cuts) + 2) <= np.arange(len(cuts))[:, None]
            words = [f"{below}{cut:.6g}" for cut in cuts]
            if above:
                picks = np.vstack([picks, ~picks & (np.arange(len(cuts) + 2) <= len(cuts))])
                words += [f"{above}{cut:.6g}" for cut in cuts]
            self._add(bins, picks, words)

    def scan(self, sample: Sample, tests: int) -> Region | None:
        """The worst region, narrowed while that adds evidence, or None if chance explains it."""
        region = self._worst(sample)
        if region.z < -ndtri(FALSE_ALARM / (tests * self.size)):
            return None
        for _ in range(MAX_CONDITIONS - 1):
            part = self._worst(sample.take(region.inside[sample.objects]))
            # A further condition must pay for having been picked from so many.
            if part.z**2 - region.z**2 < np.log(self.size):
                break
            region = Region(f"{region.where} and {part.where}", region.inside & part.inside, part.z)
        return region

    def _worst(self, sample: Sample) -> Region:
        wrong, weight = sample.wrong.astype(float), sample.class_weight
        values = (None, wrong, sample.expected, weight, weight * wrong, weight**2)
        sums = []
        for bins, picks in zip(self._bins, self._picks, strict=True):
            cells, width = 2 * bins[sample.objects].astype(np.intp) + sample.own, picks.shape[1]
            totals = np.array([np.bincount(cells, value, 2 * width) for value in values])
            sums.append(picks @ totals.reshape(len(values), width, 2))
        # Each of these is (conditions, 2): the others' records, then the database's own.
        count, errors, expected, mass, weighted, squares = np.concatenate(sums, axis=1)
        with np.errstate(all="ignore"):
            rate = (errors.sum(axis=1) + 1) / (count.sum(axis=1) + 2)
            z = np.minimum(
                _z((errors - expected) / count, count, rate),
                _z(weighted / mass, mass**2 / squares, rate),
            )
        z[count.min(axis=1) < MIN_RECORDS] = 0
        best = int(z.round(9).argmax())
        starts = np.cumsum([0, *map(len, self._words)])
        axis = int(np.searchsorted(starts, best, side="right")) - 1
        condition = best - starts[axis]
        inside = self._picks[axis][condition][self._bins[axis]]
        words = self._words[axis][condition] if axis < self._first_ball else self._cluster(inside)
        return Region(words, inside, float(z[best]))

    def _cluster(self, inside: Flags) -> str:
        """A ball in words: what sets its objects apart. Naming its centre would give one away."""
        traits = []
        for values, name, categories in zip(
            self._points.T, self._columns.names, self._columns.categories, strict=True
        ):
            known, words = ~np.isnan(values), [f"low {name}", f"high {name}"]
            if not (known & inside).any():
                continue
            if categories is not None:
                commonest = int(np.bincount(values[known & inside].astype(np.intp)).argmax())
                values, words = 1.0 * (values == commonest), ["", f"{name} {categories[commonest]}"]
                if values.sum() < 2 * MIN_RECORDS:
                    continue
            shift = values[known & inside].mean() - values[known].mean()
            if np.ptp(values[known]) and (word := words[int(shift > 0)]):
                traits.append((-round(abs(shift) / values[known].std(), 9), word))
        listed = ", ".join(word for _, word in sorted(traits)[:MAX_CONDITIONS])
        return f"a cluster (mostly {listed})" if listed else "a cluster"


def _z(means: Floats, sizes: Floats, rate: Floats) -> Floats:
    excess = means[:, 1] - means[:, 0]
    error = np.sqrt(rate * (1 - rate) * (1 / sizes).sum(axis=1))
    return np.where(excess >= MIN_EXCESS, excess / error, 0.0)
