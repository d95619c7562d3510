"""The kinds of picture that several notebooks draw. Each takes numbers and gives a figure."""

import math
from collections.abc import Mapping, Sequence
from itertools import cycle, pairwise
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, NullFormatter

from retally import badges
from retally.evidence.intervals import Estimate
from retally.report.figures import BLUE, COLOURS, GREY

Line = Mapping[Any, Estimate] | Mapping[Any, float] | pd.Series
Reference = float | Mapping[str, float] | None
"""Where a dashed line stands: in every panel, or by the panel's title."""

_WIDTH = 8.4
_DASHED: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--"}


def interval_panels(
    panels: Mapping[str, Mapping[Any, Estimate]],
    x: str,
    *,
    reference: Reference = 0,
    scale: float = 1,
) -> Figure:
    """A dot and an interval for each estimate, in panels by title; `scale=100` gives points."""
    rows = list(dict.fromkeys(name for estimates in panels.values() for name in estimates))
    figure, grid = _grid(list(panels), None, 0.9 + 0.24 * len(rows), sharex=True, sharey=True)
    for axes, (title, estimates) in zip(grid, panels.items(), strict=True):
        plot_intervals(axes, estimates, reference=_at(reference, title), scale=scale, rows=rows)
    figure.supxlabel(x, size="medium")
    return figure


def plot_intervals(
    axes: Axes,
    estimates: Mapping[Any, Estimate],
    *,
    reference: float | None = None,
    scale: float = 1,
    rows: Sequence[Any] = (),
) -> None:
    """One panel of `interval_panels`. `rows` names every row, if some have no estimate."""
    rows = list(rows or estimates)
    value, low, high = scale * _ends(estimates)
    heights = [rows.index(name) for name in estimates]
    axes.hlines(heights, low, high, color=BLUE, linewidth=1.6)
    axes.plot(value, heights, "o", color=BLUE, markersize=5)
    if reference is not None:
        axes.axvline(reference, **_DASHED)
    axes.set_yticks(range(len(rows)), [str(name) for name in rows])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def line_panels(
    panels: Mapping[str, Mapping[str, Line]],
    x: str,
    y: str,
    *,
    reference: Reference = None,
    log: str = "",
    columns: int | None = None,
    share_y: bool = True,
) -> Figure:
    """Named lines, in panels by title. A line maps x to a number, or to an estimate with a band.

    `log` names the logarithmic axes: "x", "y" or "xy".
    """
    names: dict[str, Any] = dict.fromkeys(name for lines in panels.values() for name in lines)
    styles = dict(zip(names, zip(cycle(COLOURS), cycle("osD^vPX*")), strict=False))
    figure, grid = _grid(list(panels), columns, 2.5, sharey=share_y)
    for axes, (title, lines) in zip(grid, panels.items(), strict=True):
        for name, line in lines.items():
            names[name] = _plot_line(axes, dict(sorted(line.items())), *styles[name])
        if (level := _at(reference, title)) is not None:
            axes.axhline(level, **_DASHED)
        for which in log:
            _plain_log_axis(axes, which)
        if len(ticks := sorted({at for line in lines.values() for at in dict(line)})) <= 7:
            # On a logarithmic axis, the labels of close neighbours would overlap.
            crowded = [a for a, b in pairwise(ticks) if "x" in log and b < 1.25 * a]
            axes.set_xticks([at for at in ticks if at not in crowded])
            axes.set_xticks([], minor=True)
        axes.set_xlabel(x if axes in grid[-(columns or len(grid)) :] else "")
    figure.supylabel(y, size="medium")
    if len(names) > 1:
        figure.legend(names.values(), names, loc="outside lower center", ncols=min(len(names), 4))
    return figure


def heat_maps(
    panels: Mapping[str, pd.DataFrame], label: str, *, columns: int, digits: int | None = None
) -> Figure:
    """Tables as colours on one scale, with axes named by theirs. `digits` writes in each cell."""
    values = np.concatenate([table.to_numpy().ravel() for table in panels.values()])
    scale = plt.Normalize(values.min(), values.max())  # type: ignore[attr-defined]
    figure, grid = _grid(list(panels), columns, 2.7)
    for axes, table in zip(grid, panels.values(), strict=True):
        image = axes.imshow(table, cmap="viridis", norm=scale, aspect="auto")
        slant: Any = {"rotation": 30, "ha": "right"} if table.columns.dtype.kind == "O" else {}
        axes.set_xticks(range(table.shape[1]), table.columns, **slant)
        axes.set_yticks(range(table.shape[0]), table.index)
        axes.set(xlabel=table.columns.name, ylabel=table.index.name)
        for (row, column), value in np.ndenumerate(table.to_numpy() if digits is not None else []):
            colour = "black" if scale(value) > 0.6 else "white"
            axes.text(column, row, f"{value:.{digits}f}", ha="center", va="center", color=colour)
    figure.colorbar(image, ax=grid, label=label, shrink=0.7)
    return figure


def flow_chart(
    boxes: Mapping[str, tuple[float, float]], arrows: Sequence[tuple[str, str]]
) -> Figure:
    """`boxes` maps a box's text to its (x, y), and `arrows` joins pairs of those texts."""
    x, y = np.array(list(boxes.values())).T
    figure, axes = plt.subplots(figsize=(_WIDTH, 0.95 * (np.ptp(y) + 1.1)))
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "#eaf3f9", "edgecolor": BLUE}
    drawn = {
        text: axes.text(*place, text, ha="center", va="center", size=9, bbox=frame).get_bbox_patch()
        for text, place in boxes.items()
    }
    for start, end in arrows:
        style = {"arrowstyle": "-|>", "color": GREY, "patchA": drawn[start], "patchB": drawn[end]}
        axes.annotate("", boxes[end], boxes[start], arrowprops=style)
    axes.set(xlim=(x.min() - 0.5, x.max() + 0.5), ylim=(y.min() - 0.5, y.max() + 0.5))
    axes.set_axis_off()
    return figure


def verdict_grid(verdicts: pd.DataFrame) -> Figure:
    """A sign for each verdict, by claim (rows) and reading (columns)."""
    n_claims, n_readings = verdicts.shape
    figure, axes = plt.subplots(figsize=(_WIDTH, 1.6 + 0.27 * n_claims))
    for (row, column), verdict in np.ndenumerate(verdicts.to_numpy()):
        if verdict in badges.MARKS:
            mark, colour = badges.MARKS[verdict], badges.COLOURS[verdict]
            corner = (column - 0.46, row - 0.44)
            axes.add_patch(Rectangle(corner, 0.92, 0.88, color=colour, alpha=0.14, linewidth=0))
            axes.text(column, row, mark, color=colour, ha="center", va="center", size=11)
    axes.set(xlim=(-0.5, n_readings - 0.5), ylim=(n_claims - 0.5, -0.5))
    axes.set_xticks(range(n_readings), verdicts.columns, rotation=35, ha="right")
    axes.set_yticks(range(n_claims), verdicts.index)
    axes.set_title("     ".join(f"{mark} {word}" for word, mark in list(badges.MARKS.items())[:-1]))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return figure


def verdicts_by_value(
    claims: Mapping[str, Mapping[str, Mapping[str, str]]], parameter: str, values: Sequence[str]
) -> Figure:
    """A panel for each claim, from its row of `claims.csv` at each value of a parameter."""
    figure, grid = _grid(list(claims), min(len(claims), 3), 1.8)
    for axes, rows in zip(grid, claims.values(), strict=True):
        for text, row in rows.items():
            x, colour = values.index(text), badges.COLOURS[row["verdict"]]
            scale = 100 if row["unit"] == "points" else 1
            value, low, high = (scale * float(row[name]) for name in ("ours", "low", "high"))
            axes.vlines(x, low, high, color=colour, linewidth=1.6)
            axes.plot(x, value, "o", color=colour, markersize=4)
            mark = badges.MARKS[row["verdict"]]
            axes.text(x, high, mark, color=colour, ha="center", va="bottom")
        if row["unit"] in ("points", "ratio") or row["printed"]:
            axes.axhline(float(row["printed"] or row["unit"] == "ratio"), **_DASHED)
        slant: Any = {"rotation": 30, "ha": "right"} if len("".join(values)) > 20 else {}
        axes.set_xticks(range(len(values)), values, **slant)
        axes.set(xlim=(-0.5, len(values) - 0.5), ylabel=row["unit"].replace("number", ""))
        axes.margins(y=0.25)
    figure.supxlabel(parameter, size="medium")
    plt.close(figure)
    return figure


def _grid(
    titles: list[str], columns: int | None, row_height: float, **sharing: Any
) -> tuple[Figure, list[Axes]]:
    columns = columns or len(titles)
    rows = math.ceil(len(titles) / columns)
    size = _WIDTH, 0.5 + rows * row_height
    figure, grid = plt.subplots(rows, columns, figsize=size, squeeze=False, **sharing)
    for axes, title in zip(grid.flat, titles, strict=False):
        axes.set_title(title)
    for spare in grid.flat[len(titles) :]:
        spare.remove()
    return figure, list(grid.flat[: len(titles)])


def _plot_line(axes: Axes, line: dict[Any, Any], colour: str, marker: str) -> Any:
    values: Any = list(line.values())
    if isinstance(values[0], Estimate):
        values, low, high = _ends(line)
        axes.fill_between(list(line), low, high, color=colour, alpha=0.13, linewidth=0)
    return axes.plot(list(line), values, color=colour, marker=marker, ms=3.5, linewidth=1.3)[0]


def _ends(estimates: Mapping[Any, Estimate]) -> Any:
    return np.array([(each.value, each.low, each.high) for each in estimates.values()]).T


def _at(reference: Reference, title: str) -> float | None:
    return reference.get(title) if isinstance(reference, Mapping) else reference


def _plain_log_axis(axes: Axes, which: str) -> None:
    # The usual 10^n labels need mathematics, which is off.
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.10g}"))
    axis.set_minor_formatter(NullFormatter())
