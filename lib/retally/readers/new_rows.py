"""Rows to predict, read into the columns and categories that a model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.paths import sha256
from retally.readers import files
from retally.readers.account import counted, quoted
from retally.readers.folders import FOLDER
from retally.readers.grid import Grid, fold
from retally.readers.kinds import CATEGORY, ID, NUMBER, TEXT, Column, spelling
from retally.readers.options import Options
from retally.readers.sources import (
    FEATURE,
    account_of,
    checksums_of,
    describe,
    gather,
    origin_of,
    read_grids,
    texts_of,
)


def read_like(paths: Sequence[Path], like: Dataset, given: dict[str, Any]) -> Dataset:
    """Read rows with the features of `like`. No row is set aside, whatever it lacks."""
    account = like.account
    trained = account.options if account else Options()
    has_header = account is None or account.has_header
    inherited = {"missing": trained.missing, "header": None if has_header else 0}
    is_corpus = like.X.ndim == 1
    nominal = [] if is_corpus else list(like.X.select_dtypes("category"))
    options = Options.of(**inherited | given | {"categorical": nominal})
    wanted = [str(like.X.name or "text")] if is_corpus else list(like.X.columns)
    known = list(account.columns["column"]) if account else wanted
    if is_corpus and all(path.suffix.lower() == ".txt" and path.is_file() for path in paths):
        grids = [_documents(paths, options)]
    else:
        grids = read_grids(paths, options, [*known, *wanted])
    for grid in grids:
        if is_corpus:
            _name_text(grid, wanted[0], options)
        elif not grid.has_header:
            _name_by_position(grid, like, known, wanted)

    columns = gather(grids, wanted, options)
    described = []
    values: dict[str, Any] = {}
    for name, column in columns.items():
        if is_corpus:
            kind, values[name] = TEXT, texts_of(column)
        elif isinstance(like.X[name].dtype, pd.CategoricalDtype):
            kind, values[name] = CATEGORY, _matched(column, like.X[name].cat.categories)
        else:
            kind, values[name] = NUMBER, pd.Series(column.numbers)
        shown = describe(column, None if is_corpus else values[name])
        described.append({"column": name, "kind": kind, "use": FEATURE} | shown)

    present = set.intersection(*(set(map(fold, grid.names)) for grid in grids))
    ids = ["file"] if grids[0].format == FOLDER else []
    if account and not ids:
        table = account.columns
        ids = list(table["column"][(table["kind"] == ID) | (table["use"] == "groups")])
    ids = [name for name in ids if fold(name) in present]
    notes = [note for column in columns.values() for note in column.notes]
    return Dataset(
        " + ".join(grid.file for grid in grids),
        values[wanted[0]] if is_corpus else pd.DataFrame(values),
        checksums=checksums_of(grids),
        origin=origin_of(grids, list(gather(grids, ids, options).values())),
        account=account_of(grids, described, notes, replace(options, header=None)),
    )


def _documents(paths: Sequence[Path], options: Options) -> Grid:
    """Each text file is one document."""
    texts = [files.decode(files.unpack(path)[0], options.encoding) for path in paths]
    columns = [[path.name for path in paths], [text for text, _ in texts]]
    return Grid(
        paths[0].name,
        FOLDER,
        ["file", "text"],
        [pa.chunked_array([column]) for column in columns],
        np.arange(len(paths)) + 1,
        texts[0][1],
        checksums={str(path.absolute()): sha256(path) for path in paths},
    )


def _name_text(grid: Grid, name: str, options: Options) -> None:
    """Give the column of documents its name in training, which a folder does not share."""
    if options.text is not None and not isinstance(options.text, bool):
        own = grid.find(options.text, "the text")
    elif grid.has_header and fold(name) in map(fold, grid.names):
        return
    else:
        columns = gather([grid], grid.names, options).values()
        is_folder = grid.format == FOLDER
        own = "text" if is_folder else max(columns, key=lambda column: column.mean_length).name
        if len(grid.names) > 1 and not is_folder:
            grid.notes.append(f"{grid.file}: column {own!r} is taken for the text.")
    grid.names = [name if each == own else "" if each == name else each for each in grid.names]


def _name_by_position(grid: Grid, like: Dataset, known: list[str], wanted: list[str]) -> None:
    """Without a header, columns stand as in training, with or without the target."""
    if like.account is None or like.account.has_header:
        raise InputError(
            f"{grid.file} has no header with the names of the training columns ({quoted(wanted)})."
        )
    without_target = [name for name in known if like.y is None or name != like.y.name]
    for names in (known, without_target):
        if len(names) == len(grid.names):
            grid.names = names
            return
    raise InputError(
        f"{grid.file} has {counted(len(grid.names), 'column')} and no header, where the training "
        f"file has {len(known)} with its target."
    )


def _matched(column: Column, levels: "pd.Index[Any]") -> "pd.Series[Any]":
    """Categories in their training spelling. Unseen ones stay as they are, and are noted."""
    own = pd.Series(column.categories(as_written=True))
    by_spelling = {spelling(str(level)): level for level in levels}
    if len(by_spelling) < len(levels):
        by_spelling = {}
    exact = {str(level): level for level in levels}
    renamed = {w: exact.get(w, by_spelling.get(spelling(w), w)) for w in own.cat.categories}
    unseen = sorted(set(renamed.values()) - set(levels))
    values = own.astype(object).map(renamed)
    if unseen:
        rows = counted(int(values.isin(unseen).sum()), "row")
        column.notes.append(f"Column {column.name!r}: {quoted(unseen)} not in training ({rows}).")
    return values.astype(pd.CategoricalDtype([*levels, *unseen]))
