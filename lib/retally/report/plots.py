"""The kinds of picture that several notebooks draw."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from matplotlib.ticker import FuncFormatter, NullFormatter

from retally import marks
from retally.evidence.intervals import Estimate
from retally.report.figures import BLUE, GREY


def plot_intervals(
    axes: Axes,
    estimates: Mapping[Any, Estimate],
    *,
    reference: float | None = None,
    scale: float = 1.0,
    colour: str = BLUE,
    label: str | None = None,
) -> None:
    """A dot and its interval for each estimate, top to bottom; `scale=100` gives points."""
    value, low, high = scale * np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    rows = np.arange(len(estimates))
    axes.hlines(rows, low, high, color=colour, linewidth=1.6)
    axes.plot(value, rows, "o", color=colour, markersize=5, label=label)
    if reference is not None:
        axes.axvline(reference, color=GREY, linewidth=0.8, linestyle="--")
    axes.set_yticks(rows, [str(name) for name in estimates])
    axes.set_ylim(len(rows) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    axes.grid(axis="x")


def plot_band(axes: Axes, estimates: Mapping[Any, Estimate], label: str, **style: Any) -> None:
    """A line through estimates keyed by their x value, with the intervals as a band."""
    value, low, high = np.array([(e.value, e.low, e.high) for e in estimates.values()]).T
    style.setdefault("marker", ".")
    (line,) = axes.plot(list(estimates), value, label=label, **style)
    axes.fill_between(list(estimates), low, high, color=line.get_color(), alpha=0.13, linewidth=0)


def plot_readings(axes: Axes, verdicts: pd.DataFrame) -> None:
    """A grid of verdict signs, from `Ledger.readings`."""
    for (row, column), verdict in np.ndenumerate(verdicts.to_numpy()):
        if verdict in marks.MARKS:
            colour = marks.COLOURS[verdict]
            corner = (column - 0.46, row - 0.44)
            axes.add_patch(Rectangle(corner, 0.92, 0.88, color=colour, alpha=0.14, linewidth=0))
            axes.text(
                column, row, marks.MARKS[verdict], color=colour, ha="center", va="center", size=11
            )
    n_claims, n_readings = verdicts.shape
    axes.set(xlim=(-0.5, n_readings - 0.5), ylim=(n_claims - 0.5, -0.5))
    axes.set_xticks(range(n_readings), verdicts.columns, rotation=35, ha="right")
    axes.set_yticks(range(n_claims), verdicts.index)
    axes.set_title("     ".join(f"{mark} {word}" for word, mark in list(marks.MARKS.items())[:3]))
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)


def log_axes(axes: Axes, which: str = "xy") -> None:
    """Logarithmic axes with plain numbers: the usual 10^n labels need mathematics, which is off."""
    for name in which:
        axes.set(**{f"{name}scale": "log"})
        axis = getattr(axes, f"{name}axis")
        axis.set_major_formatter(FuncFormatter(lambda x, _: f"{x:,.10g}"))
        axis.set_minor_formatter(NullFormatter())


def draw_flow(
    axes: Axes, boxes: Mapping[str, tuple[float, float, str]], arrows: Sequence[tuple[str, str]]
) -> None:
    """A flow chart: `boxes` maps a name to (x, y, text), and `arrows` joins pairs of names."""
    frame = {"boxstyle": "round,pad=0.5", "facecolor": "#eaf3f9", "edgecolor": BLUE}
    drawn = {
        name: axes.text(x, y, text, ha="center", va="center", fontsize=9, bbox=frame)
        for name, (x, y, text) in boxes.items()
    }
    for start, end in arrows:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        style = {"arrowstyle": "-|>", "color": GREY, **ends}
        axes.annotate("", boxes[end][:2], boxes[start][:2], arrowprops=style)
    x, y = np.array([box[:2] for box in boxes.values()]).T
    axes.set(xlim=(x.min() - 0.5, x.max() + 0.5), ylim=(y.min() - 0.5, y.max() + 0.5))
    axes.set_axis_off()
