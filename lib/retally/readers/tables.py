"""From a user's files to a Dataset and its schema: which column plays which part."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.methods.shared import number_groups
from retally.readers import labels, sources
from retally.readers.account import counted, quoted
from retally.readers.column import Column
from retally.readers.folders import FOLDER
from retally.readers.grid import Grid, caseless
from retally.readers.options import Expected, Options
from retally.readers.roles import decide, with_use
from retally.readers.schema import Schema


def read_tables(paths: Sequence[Path], options: Options) -> Dataset:
    """Read one or more files with the same columns."""
    asked = (options.target, options.groups, options.database, options.text)
    names = {caseless(n) for n in asked if isinstance(n, str) and not re.fullmatch(r"-?\d+", n)}
    grids = sources.read_grids(paths, replace(options, expected=Expected(frozenset(names))))
    if grids[0].format == FOLDER:
        has_classes = any(grids[0].columns[2].to_pylist())
        options = replace(options, target="class" if has_classes else None, text="text")
    columns = decide(grids, options, lacking=_unite(grids))

    ids = [column for column in columns if column.field.kind == "id"]
    rows, values = sources.read_rows(grids, columns, ids)
    lacks = {}
    if len(grids) > 1:
        sizes = [len(grid.rows) for grid in grids]
        rows["database"] = pd.Series(np.repeat(_short_names(grids), sizes), name="file")
    for column in with_use(columns, "database"):
        sites = values[column.name] = column.categories()
        rows["database"] = pd.Series(sites, name=column.name).astype("str").fillna("unknown")
    for column in with_use(columns, "groups"):
        rows["groups"] = _groups(column)
    for column in with_use(columns, "target"):
        as_written = column.name in {grids[0].find(each, "") for each in options.categorical}
        rows["y"] = values[column.name] = labels.read_labels(column, as_written)
        lacks["without a label"] = rows["y"].isna()
        _check_target(column, rows["y"], None if as_written else rows.get("database"))
    if with_use(columns, "text"):
        lacks["without text"] = rows["X"] == ""
    for column in with_use(columns, "feature", "target") if "database" in rows else ():
        if column.field.kind == "category":
            labels.note_lone_categories(column, values[column.name], rows["database"])

    rows = _set_aside(grids, rows, lacks)
    for column in columns:
        column.field.decimal = min(column.marks) if len(column.marks) == 1 else None
    fields = {column.name: column.field for column in columns}
    formats = tuple(grid.format for grid in grids)
    schema = Schema(fields, grids[0].has_header, formats, options.encoding)
    return Dataset(**rows, **sources.record_of(grids, columns, values, schema))


def _unite(grids: list[Grid]) -> dict[str, str]:
    """Give each file the others' columns as gaps. Name a file that lacks it for each such one."""
    first, names, lacking = grids[0], dict[str, None](), dict[str, str]()
    for grid in grids:
        sources.adopt_names(grid, names)
        extra = [name for name in grid.names if name not in names]
        fits = len(grid.names) - len(extra) > 1 if first.has_header else grid.names == first.names
        if grid is not first and (grid.has_header != first.has_header or not fits):
            raise InputError(f"{grid.file} and {first.file} do not have the same columns.")
        for name in sorted(names.keys() - set(grid.names))[:100]:
            if near := get_close_matches(caseless(name), map(caseless, extra), n=1, cutoff=0.8):
                raise InputError(
                    f"{grid.file} lacks the column {name!r} but has {near[0]!r}. Give them one "
                    "name if they are the same, or else names further apart."
                )
        names |= dict.fromkeys(extra)
    for grid in grids:
        own = set(grid.names)
        if added := [name for name in names if name not in own]:
            grid.names += added
            grid.columns += [pa.chunked_array([pa.nulls(len(grid.rows), "str")])] * len(added)
            grid.notes.append(f"{grid.file} lacks {quoted(added)}, read as gaps in its rows.")
            lacking |= dict.fromkeys(added, grid.file)
    return lacking


def _check_target(column: Column, y: "pd.Series[Any]", sites: "pd.Series[str] | None") -> None:
    if y.nunique() == 1:
        raise InputError(
            f"{column.place} has one class only ({quoted(y.dropna().unique())}), so there is "
            "nothing to tell apart."
        )
    if sites is not None and y.nunique():
        labels.check_same_classes(column, y, sites)


def _set_aside(grids: list[Grid], rows: dict[str, Any], lacks: dict[str, Any]) -> dict[str, Any]:
    """Drop the rows under each mask, and note how many they were."""
    keep = np.ones(len(origin := rows["origin"]), dtype=bool)
    for why, mask in lacks.items():
        if (lost := mask.to_numpy() & keep).any():
            first = origin[lost].iloc[0].tolist()
            place = f", first row {first[1]} of {first[0]}" if "source row" in origin else ""
            grids[-1].notes.append(f"Set aside {counted(lost.sum(), 'row')} {why}{place}.")
            keep &= ~lost
        if not keep.any():
            source = " + ".join(grid.file for grid in grids)
            raise InputError(" ".join([f"{source} has only rows {why}.", *grids[0].notes[:-1]]))
    if not keep.all():
        rows = {name: values[keep].reset_index(drop=True) for name, values in rows.items()}
    if "y" in rows and rows["y"].dtype == "Int64":
        rows["y"] = rows["y"].astype("int64")
    return rows


def _groups(column: Column) -> "pd.Series[Any]":
    """Group numbers. A row with a gap is a group of its own."""
    keys = column.texts.to_pandas().str.lower().str.replace(r"\.0+$", "", regex=True)
    return pd.Series(number_groups(keys.mask(keys == "")), name=column.name)


def _short_names(grids: list[Grid]) -> list[str]:
    """'north' and 'south' for north.csv and south.csv: the files' names less what they share."""
    parts = [grid.file.split(".") for grid in grids]
    for end in (-1, 0):
        while min(map(len, parts)) > 1 and len({each[end] for each in parts}) == 1:
            parts = [each[:-1] if end else each[1:] for each in parts]
    return [".".join(each) for each in parts]
