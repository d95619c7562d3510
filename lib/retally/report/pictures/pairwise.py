"""The pictures that only the pairwise notebook draws."""

from collections.abc import Mapping, Sequence

import matplotlib.pyplot as plt
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from retally.evidence.intervals import Estimate
from retally.report.figures import GREY, RED
from retally.report.plots import Line, flow_chart, interval_panels, line_panels


def method_chart() -> Figure:
    """The paper's Fig. 1, from its text."""
    boxes = {
        "Labelled\nrows": (0, 1),
        "Weight by each\nmask w and by 1 − w": (1, 1),
        "Training part": (2, 2),
        "Validation part": (2, 1),
        "Test part": (2, 0),
        "One network\nfor each mask": (3, 2),
        "Rule table: answers\nagainst true classes": (3, 1),
        "Look up each\npair's answer": (3, 0),
        "Eq. 1 picks\nthe class": (4, 0),
    }
    rows, masks, train, validate, test, networks, table, match, decide = boxes
    arrows = [(rows, masks), (masks, train), (masks, validate), (masks, test), (train, networks)]
    arrows += [(validate, table), (test, match), (networks, table), (table, match), (match, decide)]
    return flow_chart(boxes, arrows)


def lattice_panels(panels: Mapping[str, Sequence[ArrayLike]]) -> Figure:
    """Each cell's distance to the nearest step, printed and ours, in panels by title."""
    figure, grid = plt.subplots(1, len(panels), figsize=(8.4, 2.9), sharey=True)
    for axes, (title, (printed, ours)) in zip(grid, panels.items(), strict=True):
        axes.plot(ours, "x", markersize=3, color=GREY, label="ours")
        axes.plot(printed, "o", markersize=3, color=RED, label="printed")
        axes.set(title=title, xlabel="cell")
    grid[0].set(ylabel="distance to the nearest step", ylim=(-0.53, 0.53))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside right center")
    # The picture is shown and copied without its caption.
    caveat = (
        "The cause of the printed cells' offset is unknown, and the authors were not contacted."
    )
    figure.supxlabel(caveat, size="small", color=GREY)
    return figure


def effect_panels(panels: Mapping[str, Mapping[str, Estimate]], x: str, bar: float) -> Figure:
    """Shares as points or percent, with room for labels of two lines and a line at `bar`."""
    figure = interval_panels(panels, x, reference=bar, scale=100)
    figure.set_figheight(1.1 + 0.4 * max(map(len, panels.values())))
    return figure


def size_panels(panels: Mapping[str, Mapping[str, Line]]) -> Figure:
    """Accuracy by the number of networks, with a tick at each size that the paper tries."""
    figure = line_panels(panels, "networks", "accuracy", columns=3, share_y=False)
    for axes in figure.axes:
        axes.set_xticks(range(2, 21, 2))
    return figure
