"""Maps of the square on which the dynamic notebook shows its method and its conflicts."""

from collections.abc import Callable, Mapping
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.colors import ListedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Patch

from retally.report.figures import BLUE, GREEN, GREY, ORANGE, RED

_STEPS = np.linspace(-0.99, 0.99, 100)
GRID = pd.DataFrame({"east": np.tile(_STEPS, 100), "north": np.repeat(_STEPS, 100)})
_SQUARE: dict[str, Any] = {
    "xlim": (-1, 1),
    "ylim": (-1, 1),
    "xticks": [],
    "yticks": [],
    "aspect": 1,
}
_MARKS = {
    "none": ("no conflict", ".", "#bbbbbb", 16),
    "competence": ("competence conflict", "^", BLUE, 28),
    "data": ("data conflict", "s", ORANGE, 22),
    "both": ("both kinds", "X", "black", 70),
}


def competence_maps(X: pd.DataFrame, y: Any, why: Any, by_areas: Any) -> Figure:
    """Training rows, then over `GRID`: a two-learner model's explanation, and the areas' choice."""
    errors = why.local_errors
    figure, grid = plt.subplots(2, 3, figsize=(8, 5.8), subplot_kw=_SQUARE)
    learners = ListedColormap([GREEN, ORANGE])
    maps: list[Any] = [(f"Local error: {name}", errors[name], "Greys") for name in errors]
    maps += [("Selection's answers", why.prediction, ListedColormap([BLUE, RED]))]
    maps += [("Chosen by neighbours", why.chosen == errors.columns[1], learners)]
    maps += [("Chosen by competence areas", by_areas, learners)]
    grid[0, 0].scatter(X["east"], X["north"], 9, np.where(y, RED, BLUE))
    grid[0, 0].set_title("Training rows")
    for axes, (title, values, colours) in zip(grid.flat[1:], maps, strict=True):
        picture = np.asarray(values, dtype=float).reshape(100, 100)
        axes.imshow(picture, colours, vmin=0, vmax=1, origin="lower", extent=(-1, 1, -1, 1))
        axes.set_title(title)
    figure.colorbar(grid[0, 2].images[0], ax=grid[0, 2], shrink=0.8)
    key = zip(["class 0", "class 1", *errors], [BLUE, RED, GREEN, ORANGE], strict=True)
    patches = [Patch(color=colour, label=name) for name, colour in key]
    figure.legend(handles=patches, loc="outside lower center", ncols=4)
    return figure


def conflict_maps(
    X: pd.DataFrame,
    models: Mapping[str, Any],
    boundary: Callable[[Any], Any],
    centre: tuple[float, float],
    radius: float,
) -> Figure:
    """The conflicts that each model found among the rows `X`. The last panel shows the circle."""
    figure, grid = plt.subplots(1, len(models), figsize=(8, 4.2), subplot_kw=_SQUARE)
    for axes, (title, model) in zip(grid, models.items(), strict=True):
        objects = model.intersection_.join(X.groupby(model.objects_).first())
        for kind, (label, marker, colour, size) in _MARKS.items():
            own = objects[objects["kind"] == kind]
            axes.scatter(own["east"], own["north"], size, colour, marker=marker, label=label, lw=0)
        axes.plot(_STEPS, boundary(_STEPS), color="black", linewidth=0.8)
        axes.set_title(title)
    axes.add_patch(Circle(centre, radius, fill=False, color=GREY, linestyle="--"))
    figure.legend(*axes.get_legend_handles_labels(), loc="outside lower center", ncols=4)
    return figure
