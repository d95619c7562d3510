"""Several files as one set of columns, and the account of them: for training and new rows."""

import os
from collections.abc import Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from retally.errors import InputError
from retally.readers.account import Account, quoted
from retally.readers.cells import Cells
from retally.readers.folders import FOLDER
from retally.readers.formats import read_grid
from retally.readers.grid import Grid, fold
from retally.readers.kinds import Column
from retally.readers.options import Options
from retally.suggest import suggestion

FEATURE, LEFT_OUT = "feature", "left out"


def read_grids(paths: Sequence[Path], options: Options, expected: Sequence[str]) -> list[Grid]:
    """Read each path, calling it by as much of its end as tells it from the others."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (keeps links' names)
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count).name} is given twice.")
    depth = next(n for n in range(1, 999) if len({p.parts[-n:] for p in paths}) == len(paths))
    return [read_grid(p, "/".join(p.parts[-depth:]), options, expected) for p in paths]


def unite(grids: list[Grid]) -> list[tuple[str, str]]:
    """Give each file the others' columns as gaps, and list each (file, column) so added."""
    first, names = grids[0], list(grids[0].names)
    for grid in grids[1:]:
        known = set(map(fold, names))
        extra = [name for name in grid.names if fold(name) not in known]
        fits = len(grid.names) - len(extra) > 1 if first.has_header else grid.names == first.names
        if grid.has_header != first.has_header or not fits:
            raise InputError(f"{grid.file} and {first.file} do not have the same columns.")
        own = set(map(fold, grid.names))
        for name in (name for name in names if fold(name) not in own):
            if near := get_close_matches(fold(name), list(map(fold, extra)), n=1, cutoff=0.8):
                raise InputError(
                    f"{grid.file} lacks the column {name!r} but has {near[0]!r}. Give them one "
                    "name if they are the same, or else names further apart."
                )
        names += extra
    added = []
    for grid in grids:
        own = set(map(fold, grid.names))
        if lacking := [name for name in names if fold(name) not in own]:
            grid.names += lacking
            grid.columns += [pa.chunked_array([pa.nulls(len(grid.rows), pa.string())])] * len(
                lacking
            )
            grid.notes.append(f"{grid.file} lacks {quoted(lacking)}, read as gaps in its rows.")
            added += [(grid.file, name) for name in lacking]
    return added


def gather(grids: list[Grid], names: Sequence[str], options: Options) -> dict[str, Column]:
    """Each named column with its part from every file, where it may be in another case."""
    columns = {name: Column(name, []) for name in names}
    for grid in grids:
        exact = dict(zip(grid.names, grid.columns, strict=True))
        folded = {fold(name): raw for name, raw in exact.items() if name not in columns}
        for name, column in columns.items():
            raw = exact.get(name, folded.get(fold(name)))
            if raw is None:
                spare = [other for other in grid.names if other not in columns]
                advice = f" {suggestion(name, spare)}" if spare and grid.has_header else ""
                raise InputError(f"{grid.file} lacks the column {name!r}.{advice}")
            column.parts.append(Cells(grid, name, raw, options))
    return columns


def origin_of(grids: list[Grid], ids: Sequence[Column]) -> pd.DataFrame:
    """The file and row that each row came from, and its ids as they are written there."""
    written = {
        column.name: pd.concat([p.raw.cast("string").to_pandas() for p in column.parts]).array
        for column in ids
    }
    if grids[0].format == FOLDER:
        return pd.DataFrame(written)
    files = np.repeat(np.arange(len(grids)), [len(grid.rows) for grid in grids])
    place = {
        "source file": pd.Categorical.from_codes(files, pd.Index([grid.file for grid in grids])),
        "source row": np.concatenate([grid.rows for grid in grids]),
    }
    return pd.DataFrame(place | written)


def account_of(
    grids: list[Grid], columns: list[dict[str, Any]], notes: list[str], options: Options
) -> Account:
    """Put together what the files' readers and the columns have noted."""
    files = pd.DataFrame(
        [(g.file, g.format, g.encoding, len(g.rows)) for g in grids],
        columns=["file", "format", "encoding", "rows"],
    )
    of_files = [note for grid in grids for note in grid.notes]
    if bare := ", ".join(grid.file for grid in grids if not grid.has_header):
        of_files.append(f"No header in {bare}: the columns are called x0, x1 and so on.")
    for grid in grids:
        if (options.decimal or grid.decimal) == ",":
            of_files.append(f"{grid.file} is read with a decimal comma.")
        if grid.encoding == "windows-1252" and not options.encoding:
            of_files.append(
                f"{grid.file} is not UTF-8 and is read as windows-1252. If its letters look "
                "wrong, set the option encoding."
            )
    return Account(files, pd.DataFrame(columns), (*of_files, *notes), grids[0].has_header, options)


def checksums_of(grids: list[Grid]) -> dict[str, str]:
    """The SHA-256 of each file or folder, by its path."""
    return {path: checksum for grid in grids for path, checksum in grid.checksums.items()}


def texts_of(column: Column) -> "pd.Series[str]":
    """A column of documents, with one kind of line end and an empty text for a gap."""
    texts: pd.Series[str] = column.texts.fill_null("").to_pandas().rename(column.name)
    return texts.str.replace("\r\n", "\n").str.replace("\r", "\n").str.normalize("NFC")


def describe(column: Column | None, values: Any) -> dict[str, Any]:
    """A column's gaps and range or first categories. Ids and texts stay out of reports."""
    if column is None:
        return {"gaps": "", "values": ""}
    if values is None:
        return {"gaps": column.gaps, "values": ""}
    if values.dtype == float:
        shown = f"{np.fmin.reduce(values.to_numpy()):g} to {np.fmax.reduce(values.to_numpy()):g}"
    else:
        levels = sorted(pd.Series(values.unique()).dropna())
        shown = f"{len(levels):,}: {quoted(levels, most=4)}"
    return {"gaps": int(values.isna().sum()), "values": shown}
