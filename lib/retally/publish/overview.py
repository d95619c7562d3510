"""The picture of every claim's effect, interval and verdict, laid out for a page or a notebook."""

import math
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from retally.publish import record, summary
from retally.publish.record import Row

_TITLES = {
    "points": "Differences in points (further right favours the paper)",
    "share": "Accuracies and other shares",
    "ratio": "Ratios (further right favours the paper)",
    "number": "Other measures",
    "": "Without an interval",
}
_ON_THE_AXIS = "low", "high", "printed", "bar"
_STEPS = [digit * 10.0**power for power in range(-4, 7) for digit in (1, 3)]
CAPTION = (
    "Each claim's deciding estimate (●) with its 95% interval. A dashed line is the bar to clear, "
    "a ring is the paper's figure, and a thin line is the result if the paper is read another way. "
    "The axis of differences is stretched near zero."
)


class Line(NamedTuple):
    """One claim. Positions run from 0 to 1 across the axis."""

    claim: Row
    intervals: list[tuple[float, float, float]]
    """(value, low, high) under the primary reading, and under one that says otherwise."""
    printed: float | None
    bar: float | None


class Panel(NamedTuple):
    """The claims that share a unit, and hence an axis."""

    title: str
    ticks: dict[str, float]
    lines: list[Line]


def panels(report: Path, claims: Sequence[Row]) -> list[Panel]:
    """A panel for each unit, with the claims that follow by construction apart."""
    comparisons = record.read_rows(report / "comparisons.csv")
    found = []
    for constructed, group in summary.apart(claims):
        for unit, title in _TITLES.items():
            these = [claim for claim in group if (claim["unit"] if claim["low"] else "") == unit]
            if these:
                heading = "By construction. " * constructed + title
                found.append(_panel(heading, unit, these, comparisons))
    return found


def _panel(title: str, unit: str, claims: list[Row], comparisons: list[Row]) -> Panel:
    if not unit:
        return Panel(title, {}, [Line(claim, [], None, None) for claim in claims])
    readings = [[claim, *_other_reading(claim, comparisons)] for claim in claims]
    cells = (row.get(n) for rows in readings for row in rows for n in _ON_THE_AXIS)
    ends = [float(cell) for cell in cells if cell]
    place, ticks = _axis(unit, min(ends), max(ends))

    def at(row: Row, name: str) -> Any:
        return place(float(row[name])) if row.get(name) else None

    lines = [
        Line(
            rows[0],
            [(at(row, "ours"), at(row, "low"), at(row, "high")) for row in rows],
            at(rows[0], "printed"),
            at(rows[0], "bar"),
        )
        for rows in readings
    ]
    scale = 100 if unit == "points" else 1
    return Panel(title, {f"{scale * t:g}".replace("-", "−"): place(t) for t in ticks}, lines)


def _other_reading(claim: Row, comparisons: list[Row]) -> list[Row]:
    """The same comparison under an equal reading that gives another verdict."""
    rows = [
        row
        for row in comparisons
        if f"{claim['paper']}.{row['claim']}" == claim["id"]
        if row["reading"] == claim.get("depends_on")
    ]
    return sorted(rows, key=lambda row: row["comparison"] != claim["comparison"])[:1]


def _axis(unit: str, low: float, high: float) -> tuple[Callable[[float], float], list[float]]:
    """Where a value stands between 0 and 1, and the values to label."""
    stretch: Callable[[float], float] = float
    if unit == "points":
        # Half a point and thirty points must both be legible.
        stretch, steps = lambda x: math.asinh(x / 0.01), [s for s in _STEPS if s >= 0.01]
        ticks = [*(-step for step in reversed(steps)), 0.0, *steps]
        low, high = min(low, -0.01), max(high, 0.01)
    elif unit == "ratio" and low > 0:
        stretch, ticks = math.log, _STEPS if high / low < 1000 else _STEPS[::2]
        low, high = min(low, 0.8), max(high, 3.0)
    else:
        sizes = (digit * 10.0**power for power in range(-2, 12) for digit in (1, 2, 5))
        step = next(size for size in sizes if high - low <= 5 * size)
        ticks = [step * n for n in range(math.floor(low / step), math.floor(high / step) + 2)]
        ticks = ticks[:-1] if len(ticks) > 2 and ticks[-2] >= high - 1e-9 else ticks
        low, high = ticks[0], ticks[-1]
    start, span = stretch(low), stretch(high) - stretch(low)
    shown = [tick for tick in ticks if low <= tick <= high]
    return lambda value: 0.06 + 0.88 * (stretch(value) - start) / span, shown
