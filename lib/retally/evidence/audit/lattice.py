"""Search printed accuracies for a lattice `offset + k / (size * multiplier)`.

An accuracy is a count over a number of tests, so the cells of a table can take only evenly
spaced values. One cell says little about the spacing; a few dozen fix it.
"""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from retally.evidence.audit.cells import Cells, Floats, Integers

SIGNIFICANT = 0.001
FEWEST_VALUES = 5
LARGEST_SIZE = 100_000
# A lattice that holds more than this share of the printable values is not searched.
DENSEST = 0.9
# A fit may miss this share of the cells that an arbitrary lattice of its size would miss.
MOST_STRAYS = 0.1
# The share of misprints that the likelihood expects.
MISPRINTS = 0.02
# A value half-way between two printed ones may be rounded either way. In units of the last digit.
TIE = 1e-5
# Rounds of screening, as (most arcs, share of strays): a few cells rule out most sizes.
SCREENS = ((24, 0.3), (400, MOST_STRAYS))
MOST_CANDIDATES = 20
BLOCK = 1 << 15


@dataclass(frozen=True)
class Lattice:
    """A lattice that fits a table.

    Attributes
    ----------
    size : int
        The number of tests behind a cell: the step is `1 / size`.
    multiplied : bool
        Whether a cell's step is also divided by its multiplier.
    offset, offset_range : float, (float, float)
        The shift nearest to zero, and the shifts that fit as well. It is known only up to whole
        steps, and is exactly 0 where none is needed.
    fitted : int
        How many cells of the table lie on the lattice, within their rounding.
    chance, log10_chance : float
        An upper bound on the chance of so good a fit anywhere in the search.
    """

    size: int
    multiplied: bool
    offset: float
    offset_range: tuple[float, float]
    fitted: int
    log10_chance: float

    @property
    def chance(self) -> float:
        return math.pow(10, self.log10_chance)

    @property
    def round_offset(self) -> float | None:
        """The smallest shift in whole hundredths, up to 0.1, that gives the same lattice."""
        low, high = self.offset_range
        for shift in sorted(np.arange(10, -11, -1) / 100, key=abs):
            if (shift - low) % (1 / self.size) <= high - low:
                return float(shift)
        return None


def residuals(values: Floats, sizes: Integers, offset: float = 0.0) -> Floats:
    """The signed distance from each value to the nearest `offset + k / size`."""
    counts = (values - offset) * sizes
    return (counts - np.rint(counts)) / sizes


def search(cells: Cells, stated_step: float = 0.0) -> list[Lattice]:
    """The lattices that fit beyond chance, best first, without the multiples of a better one.

    Chance means that the last digits are arbitrary. With `stated_step` it means that the cells
    are arbitrary multiples of that step, so that only a coarser lattice can stand out.
    """
    forms = [cells.without_multipliers(), cells][: 1 + _has_multipliers(cells)]
    found = []
    for form in forms:
        distinct = form.distinct()
        if len(distinct) < FEWEST_VALUES:
            return []
        sizes = _sizes(distinct)
        for shifted in (False, True):
            trials = 2 * len(forms) * len(sizes)
            for size in _screen(distinct, sizes, shifted, stated_step):
                offsets = _fit_offset(distinct, size) if shifted else (0.0, 0.0)
                offset = sum(offsets) / 2
                evidence = _log10_evidence(distinct, size, offset, shifted, stated_step)
                log10_chance = math.log10(trials) - evidence
                if log10_chance < math.log10(SIGNIFICANT):
                    fitted = int(on_lattice(form, size, offset).sum())
                    multiplied = form is cells
                    found.append(Lattice(size, multiplied, offset, offsets, fitted, log10_chance))
    kept: list[Lattice] = []
    for lattice in sorted(found, key=lambda lattice: lattice.log10_chance):
        # A thousand times less likely than the best is no rival to it.
        is_rival = not kept or lattice.log10_chance < kept[0].log10_chance + 3
        if is_rival and all(lattice.size % better.size for better in kept):
            kept.append(lattice)
    return kept


def smallest_fit(cells: Cells) -> int | None:
    """The smallest size that fits every cell with no offset, however easily by chance."""
    distinct = cells.without_multipliers().distinct()
    sizes = _sizes(distinct) if len(distinct) else np.arange(0)
    for position in range(len(distinct)):
        sizes = sizes[on_lattice(distinct[position : position + 1], sizes, 0)]
        if not sizes.size:
            break
    return int(sizes[0]) if sizes.size else None


def reach(cells: Cells) -> int:
    """About the largest size whose plain lattice these cells could reveal; 0 if none."""
    distinct = cells.without_multipliers().distinct()
    sizes = _sizes(distinct) if len(distinct) >= FEWEST_VALUES else np.arange(0)
    if not sizes.size:
        return 0
    needed = math.log(2 * (1 + _has_multipliers(cells)) * len(sizes) / SIGNIFICANT)
    evidence = np.zeros(len(sizes))
    for unit, count in zip(*np.unique(distinct.units, return_counts=True), strict=True):
        evidence += count * np.log(_likelihood_ratio(np.minimum(sizes * unit, 1)))
    return int(sizes[evidence > needed].max(initial=0))


def _has_multipliers(cells: Cells) -> bool:
    return bool(cells.multipliers.max() > 1)


def _sizes(cells: Cells) -> Integers:
    largest = DENSEST / (cells.units * cells.multipliers).min()
    return np.arange(2, min(round(largest), LARGEST_SIZE) + 1)


def on_lattice(cells: Cells, size: int | Integers, offset: float) -> NDArray[np.bool_]:
    distance = np.abs(residuals(cells.values, size * cells.multipliers, offset))
    return distance <= cells.units * (0.5 + TIE)


def _screen(cells: Cells, sizes: Integers, shifted: bool, stated_step: float) -> list[int]:
    """The smallest sizes whose lattice leaves few strays. Larger ones are weaker evidence."""
    for most_arcs, strays in SCREENS:
        some = _first_cells(cells, most_arcs) if shifted else cells[:most_arcs]
        if not len(some):
            continue
        passed = [sizes[:0]]
        for start in range(0, len(sizes), BLOCK // most_arcs):
            block = sizes[start : start + BLOCK // most_arcs, None]
            misses = _sweep(some, block)[0] if shifted else (~on_lattice(some, block, 0)).sum(1)
            shares = block * (some.multipliers * np.maximum(some.units, stated_step))
            expected = np.maximum(1 - shares, 0).sum(axis=1)
            passed.append(block[(misses <= strays * expected) & (expected > 0), 0])
        sizes = np.concatenate(passed)
    return [int(size) for size in sizes[:MOST_CANDIDATES]] if len(some) else []


def _arcs(cells: Cells) -> Integers:
    """How many times each cell's own step goes into the step that all cells share."""
    return cells.multipliers // int(np.gcd.reduce(cells.multipliers))


def _first_cells(cells: Cells, most_arcs: int) -> Cells:
    return cells[np.cumsum(_arcs(cells)) <= most_arcs]


def _sweep(cells: Cells, sizes: Integers) -> tuple[Integers, Floats, Floats]:
    """For a column of sizes: the fewest misses at any offset, and the ends of the best range.

    Offsets wrap around at one step. On that circle each cell allows one arc for each of its own
    steps, and the best offset is where most arcs overlap.
    """
    arcs = _arcs(cells)
    turns = sizes * (cells.multipliers[0] // arcs[0])
    owner = np.repeat(np.arange(len(cells)), arcs)
    copy = np.arange(len(owner)) - (np.cumsum(arcs) - arcs)[owner]
    widths = cells.units * (1 + TIE)
    # A cell whose arcs cover the circle fits anywhere.
    telling = (sizes * (cells.multipliers * widths) < 1).astype(np.int64)
    weights = telling[:, owner]
    starts = turns * (cells.values - widths / 2)[owner] + copy / arcs[owner]
    starts -= np.floor(starts)
    ends = starts + turns * widths[owner] * weights
    wraps = ends >= 1
    edges = np.hstack([starts, ends - wraps])
    order = np.argsort(edges, axis=1, kind="stable")
    depth = np.take_along_axis(np.hstack([weights, -weights]), order, axis=1).cumsum(axis=1)
    row, deepest = np.arange(len(sizes)), depth.argmax(axis=1)
    hits = depth[row, deepest] + wraps.sum(axis=1)
    low = edges[row, order[row, deepest]]
    length = (edges[row, order[row, (deepest + 1) % edges.shape[1]]] - low) % 1
    low -= np.rint(low + length / 2)
    return telling.sum(axis=1) - hits, low / turns[:, 0], (low + length) / turns[:, 0]


def _fit_offset(cells: Cells, size: int) -> tuple[float, float]:
    telling = cells[size * cells.multipliers * cells.units < 1]
    _, low, high = _sweep(_first_cells(telling, BLOCK), np.array([[size]]))
    return float(low[0]), float(high[0])


def _likelihood_ratio(shares: Floats) -> Floats:
    """How much likelier a hit is on a true lattice than where it has the chance `shares`."""
    return (1 - MISPRINTS) / shares + MISPRINTS


def _log10_evidence(
    cells: Cells, size: int, offset: float, shifted: bool, stated_step: float
) -> float:
    """The likelihood ratio of one lattice against chance, less the cost of fitting its offset.

    Under chance the ratio has a mean of at most 1, so by Markov's inequality it reaches L with
    a probability of at most 1 / L.
    """
    sizes = size * cells.multipliers
    # Printed values are a lattice too: they fall on multiples of `grain` along one step.
    grain = np.gcd(sizes, 10**cells.decimals)
    printable = sizes + grain if shifted else (sizes // (2 * grain) * 2 + 1) * grain
    shares = np.minimum(np.maximum(printable * cells.units, sizes * stated_step), 1)
    hit = on_lattice(cells, size, offset)
    if not hit.any() or np.sum(~hit) > MOST_STRAYS * np.sum(1 - shares):
        return -math.inf
    # Two neighbouring values can round from one point of the lattice; it counts once.
    points = np.rint((cells.values - offset) * sizes) / sizes
    _, first = np.unique(points[hit], return_index=True)
    ratios = np.log10(_likelihood_ratio(shares[hit][first]))
    evidence = ratios.sum() + np.sum(~hit) * math.log10(MISPRINTS)
    if shifted:
        # The best range of offsets starts at some arc, whose cell then fits for nothing.
        evidence -= ratios.max() + math.log10(_arcs(cells)[shares < 1].sum(initial=1))
    return float(evidence)
