"""One figure style, and a figure as PNG, PDF and the numbers that it plots."""

import hashlib
import io
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from PIL import Image

# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = BLUE, RED, GREEN, ORANGE, PURPLE, SKY, GREY = (
    *("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#666666"),
)
DPI = 150
_MOST_LISTED = 120
_STYLE: dict[Any, Any] = {
    "figure.figsize": (8, 3.4),
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "axes.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    # A "$" in a user's column name is not mathematics.
    "text.parse_math": False,
}


def use_style() -> None:
    """Apply the compendium's figure style."""
    mpl.rcParams.update(_STYLE)


def as_png(figure: Figure) -> bytes:
    """A PNG with a palette, a third the size of a true-colour one."""
    image = Image.open(io.BytesIO(_saved(figure, format="png", dpi=DPI, facecolor="white")))
    small = io.BytesIO()
    image.convert("RGB").quantize(256, method=Image.Quantize.MAXCOVERAGE).save(small, "png")
    return small.getvalue()


def as_pdf(figure: Figure) -> bytes:
    """A PDF with no date in it, so that it repeats byte for byte."""
    return _saved(figure, format="pdf", dpi=DPI, metadata={"CreationDate": None})


def plotted_numbers(figure: Figure) -> str:
    """What the figure shows, as text: nbval compares this, as it cannot compare pictures."""
    lines = []
    for position, axes in enumerate(figure.axes, start=1):
        if axes.get_label() == "<colorbar>":
            continue
        series: list[Any] = [np.ma.asarray(each, float).filled(np.nan) for each in _series(axes)]
        numbers = [f"{x:z.4g}" for values in series for x in np.round(values, 8).flat]
        items = numbers + [text.get_text() for text in axes.texts]
        digest = hashlib.sha256(" ".join(items).encode()).hexdigest()[:12]
        rest = f" ... ({len(items)} in all, digest {digest})" if len(items) > _MOST_LISTED else ""
        lines.append(f"panel {position}: {' '.join(items[:_MOST_LISTED])}{rest}")
    return "\n".join(lines)


def _series(axes: Axes) -> Iterator[Any]:
    yield from (line.get_xydata() for line in axes.lines)
    yield from (image.get_array() for image in axes.images)
    for patch in axes.patches:
        if isinstance(patch, Rectangle):
            yield patch.get_bbox().bounds
        elif isinstance(patch, mpl.patches.Polygon | mpl.patches.PathPatch):
            yield patch.get_path().vertices
    for collection in axes.collections:
        yield collection.get_offsets()
        if collection.get_array() is not None:
            yield collection.get_array()
        if isinstance(collection, LineCollection | PolyCollection):
            yield from (path.vertices for path in collection.get_paths())


def _saved(figure: Figure, **options: Any) -> bytes:
    buffer = io.BytesIO()
    with warnings.catch_warnings():
        # A script that the font lacks is drawn as boxes; the tables carry the same names.
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure.savefig(buffer, **options)
    return buffer.getvalue()
