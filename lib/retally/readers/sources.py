"""Several files as one set of columns, and the account of them: for training and new rows."""

import os
from collections.abc import Collection, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from retally.errors import InputError
from retally.readers.account import Account, quoted
from retally.readers.column import FEW, Column
from retally.readers.folders import FOLDER
from retally.readers.formats import read_grid
from retally.readers.grid import Grid, caseless
from retally.readers.options import Options
from retally.readers.schema import Field, Schema
from retally.suggest import suggestion

_MOST_NOTES = 100


def read_grids(paths: Sequence[Path], options: Options) -> list[Grid]:
    """Read each path, calling it by as much of its end as tells it from the others."""
    paths = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100 (keeps links' names)
    if len(set(paths)) < len(paths):
        raise InputError(f"{max(paths, key=paths.count).name} is given twice.")
    depth = next(n for n in range(1, 999) if len({p.parts[-n:] for p in paths}) == len(paths))
    return [read_grid(path, "/".join(path.parts[-depth:]), options) for path in paths]


def adopt_names(grid: Grid, names: Iterable[str]) -> None:
    """Spell the grid's names as these are spelt, where only their case differs."""
    own, known = set(grid.names), set(names)
    wanted = {caseless(name): name for name in sorted(known - own)}
    renamed = {name: wanted.pop(caseless(name), name) for name in grid.names if name not in known}
    grid.names = [renamed.get(name, name) for name in grid.names]
    grid.declared = {renamed.get(name, name): kind for name, kind in grid.declared.items()}


def gather(grids: list[Grid], fields: Collection[Field]) -> list[Column]:
    """Each field's column, with its part from every file."""
    tables = [(grid, dict(zip(grid.names, grid.columns, strict=True))) for grid in grids]
    for grid, own in tables:
        if lacking := [field.name for field in fields if field.name not in own]:
            spare = sorted(own.keys() - {field.name for field in fields})
            advice = suggestion(lacking[0], spare) if spare else ""
            raise InputError(f"{grid.file} lacks the column {lacking[0]!r}. {advice}".strip())
    return [Column(field, [(grid, own[field.name]) for grid, own in tables]) for field in fields]


def read_rows(
    grids: list[Grid], columns: list[Column], ids: Iterable[Column]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """A `Dataset`'s `X` and `origin`, and the values of each feature by name."""
    origin = {column.name: column.texts.to_pandas() for column in ids}
    if grids[0].format != FOLDER:
        codes = np.repeat(np.arange(len(grids)), [len(grid.rows) for grid in grids])
        files = pd.Categorical.from_codes(codes, pd.Index([grid.file for grid in grids]))
        rows = np.concatenate([grid.rows for grid in grids])
        origin = {"source file": files, "source row": rows} | origin
    values = {k: v for c in columns if c.field.use == "feature" for k, v in c.features().items()}
    if text := next((column for column in columns if column.field.use == "text"), None):
        X = text.texts.to_pandas().rename(text.name).str.strip().str.normalize("NFC")
        X = X.str.replace("\r\n", "\n").str.replace("\r", "\n")
    elif all(own.dtype == float for own in values.values()):
        # One block, since wide tables are mostly of numbers.
        X = pd.DataFrame(np.array(list(values.values())).T, columns=list(values), copy=False)
    else:
        X = pd.DataFrame(values, copy=len(values) > 50)
    return {"X": X, "origin": pd.DataFrame(origin)}, values


def record_of(
    grids: list[Grid], columns: Iterable[Column], values: dict[str, Any], schema: Schema
) -> dict[str, Any]:
    """A `Dataset`'s name, checksums and account. `values` are those read, by column."""
    files = [(grid.file, grid.format, grid.encoding, len(grid.rows)) for grid in grids]
    notes = [note for grid in grids for note in _notes_on(grid)]
    described = []
    for column in columns:
        notes += column.notes
        gaps, shown = _glimpse(column, values.get(column.name))
        described.append((column.name, column.field.kind, column.field.use, gaps, shown))
    if len(notes) > _MOST_NOTES:
        notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES:,} more notes."]
    account = Account(
        pd.DataFrame(files, columns=["file", "format", "encoding", "rows"]),
        pd.DataFrame(described, columns=["column", "kind", "use", "gaps", "values"]),
        tuple(notes),
        grids[0].has_header,
        schema,
    )
    checksums = {name: checksum for grid in grids for name, checksum in grid.checksums.items()}
    return {"name": " + ".join(g.file for g in grids), "checksums": checksums, "account": account}


def _notes_on(grid: Grid) -> Iterable[str]:
    yield from grid.notes
    if not grid.has_header:
        yield f"No header in {grid.file}: the columns are called x0, x1 and so on."
    if grid.decimal == ",":
        yield f"{grid.file} is read with a decimal comma."
    if grid.encoding == "windows-1252":
        yield f"{grid.file} is read as windows-1252; the option encoding sets another."


def _glimpse(column: Column, values: Any) -> tuple[Any, str]:
    """A column's gaps, and its range or first categories. Ids and texts stay out of reports."""
    if column.field.kind == "dropped":
        return "", ""
    if values is None:
        return column.gaps, ""
    gaps = np.count_nonzero(np.isnan(values) if values.dtype == float else values.isna())
    if values.dtype == float:
        return gaps, f"{np.fmin.reduce(values):g} to {np.fmax.reduce(values):g}"
    levels = sorted(pd.Categorical(values).categories.tolist())
    # A long list of categories may be one of people.
    is_short = len(levels) <= 2 * FEW or column.field.use == "target"
    return gaps, f"{len(levels):,}" + f": {quoted(levels, most=4)}" * is_short
