"""The picture of the discovery pipeline's self-organising maps."""

from collections.abc import Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray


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
