"""The pictures of the discovery pipeline: its maps, and its accuracy table by table."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray

from retally.report.figures import COLOURS


def map_panels(
    maps: Mapping[str, tuple[NDArray[Any], NDArray[Any]]], labels: pd.Series, marked: str
) -> Figure:
    """Maps by title, each given as its grid of clusters and the unit of every row.

    A unit's dot counts its rows, and is coloured by the share of them whose label is `marked`.
    """
    figure, panels = plt.subplots(1, len(maps), figsize=(7.5, 3.2), squeeze=False)
    for axes, (title, (clusters, winners)) in zip(panels.flat, maps.items(), strict=True):
        units = (labels == marked).groupby(winners).agg(["size", "mean"])
        axes.imshow(clusters, cmap="Greys", vmin=0, vmax=4 * clusters.max())
        y, x = np.divmod(units.index, clusters.shape[1])
        dots = axes.scatter(x, y, 3 * units["size"], units["mean"], cmap="coolwarm", clip_on=False)
        dots.set(clim=(0, 1), edgecolor="black", linewidth=0.3)
        axes.set(title=title, xticks=[], yticks=[])
        axes.spines[:].set_visible(True)
    figure.colorbar(dots, ax=panels, label=f"share {marked}", shrink=0.8)
    return figure


def accuracy_by_table(scores: pd.DataFrame) -> Figure:
    """A row for each table, with a dot for each model (the columns of `scores`)."""
    figure, axes = plt.subplots(figsize=(8.4, 1.2 + 0.21 * len(scores)))
    rows = range(len(scores))
    axes.hlines(rows, scores.min(axis=1), scores.max(axis=1), color="0.85", linewidth=1)
    for (name, column), colour, marker in zip(scores.items(), COLOURS, "osD^v", strict=False):
        axes.plot(column, rows, marker, color=colour, markersize=4.5, label=name)
    axes.set_yticks(rows, scores.index)
    axes.set(xlabel="balanced accuracy", ylim=(len(scores) - 0.5, -0.5))
    figure.legend(loc="outside upper center", ncols=scores.shape[1])
    return figure
