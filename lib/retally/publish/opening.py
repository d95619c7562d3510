"""The cell of findings with which an executed notebook opens."""

import base64
import textwrap
from collections.abc import Sequence
from typing import Any

import nbformat
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from retally import badges
from retally.publish import overview, summary
from retally.publish.markup import render
from retally.publish.record import Record, Row
from retally.report import figures

_ROW_HEIGHT = 0.25


def findings_cell(
    run: Record,
    claims: Sequence[Row],
    findings: Sequence[summary.Finding],
    panels: Sequence[overview.Panel],
) -> Any:
    """A Markdown cell with the picture attached, so that nbval and Run All leave it alone."""
    text = render("opening.md", run=run, claims=claims, findings=findings)
    png = base64.b64encode(figures.as_png(_picture(panels))).decode()
    cell = nbformat.v4.new_markdown_cell(text.strip(), id="findings")
    cell.update(metadata={"tags": ["findings"]}, attachments={"claims.png": {"image/png": png}})
    return cell


def _picture(panels: Sequence[overview.Panel]) -> Figure:
    figures.use_style()
    heights = [len(panel.lines) for panel in panels]
    figure = Figure(figsize=(9, _ROW_HEIGHT * sum(heights) + 0.55 * len(panels) + 0.1))
    grid = figure.subplots(len(panels), squeeze=False, height_ratios=heights)
    for axes, panel in zip(grid.flat, panels, strict=True):
        for row, line in enumerate(panel.lines):
            _draw_line(axes, row, line)
        labels = [textwrap.shorten(line.claim["gist"], 66, placeholder="…") for line in panel.lines]
        axes.set_yticks(range(len(labels)), labels, size=8.5)
        axes.set_xticks(list(panel.ticks.values()), list(panel.ticks), size=8.5)
        axes.set(xlim=(0, 1), ylim=(len(labels) - 0.5, -0.5))
        axes.set_title(panel.title, size=9, weight="bold").set_in_layout(True)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
        axes.grid(axis="x")
    return figure


def _draw_line(axes: Axes, row: int, line: overview.Line) -> None:
    verdict = summary.drawn_as(line.claim)
    colour = badges.COLOURS[verdict]
    for number, (value, low, high) in enumerate(line.intervals):
        height, is_primary = row + 0.25 * number, number == 0
        axes.hlines(height, low, high, color=colour, linewidth=2 if is_primary else 0.8)
        axes.plot(value, height, "o", color=colour, markersize=5 if is_primary else 2.5)
    if line.printed is not None:
        axes.plot(line.printed, row, "o", color="black", fillstyle="none", markersize=7)
    if line.bar is not None:
        axes.vlines(line.bar, row - 0.5, row + 0.5, color="black", linewidth=0.8, linestyle="--")
    words = f"{badges.MARKS[verdict]} {summary.outcome(line.claim)}"
    axes.text(1.02, row, words, color=colour, va="center", size=8.5)
