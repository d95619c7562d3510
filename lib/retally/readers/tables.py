"""From a user's files to a Dataset: which column plays which part, and which rows stay."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.folders import FOLDER
from retally.readers.grid import Grid, fold
from retally.readers.kinds import CATEGORY, EMPTY, ID, NUMBER, TEXT, Column
from retally.readers.options import Options
from retally.readers.sources import (
    FEATURE,
    LEFT_OUT,
    account_of,
    checksums_of,
    describe,
    gather,
    origin_of,
    read_grids,
    texts_of,
    unite,
)

_ARTICLE = 200
"""Texts that average more characters than this are the point of their table."""


def read_tables(paths: Sequence[Path], options: Options) -> Dataset:
    """Read one or more files with the same columns."""
    asked = (options.target, options.groups, options.database, options.text)
    expected = [each for each in asked if isinstance(each, str) and not each.lstrip("-").isdigit()]
    grids = read_grids(paths, options, expected)
    if grids[0].format == FOLDER:
        has_classes = any(grids[0].columns[2].to_pylist())
        options = replace(options, target="class" if has_classes else None, text="text")
    return _Table(grids, options).dataset()


class _Table:
    """The columns of all files, each with its kind and its use."""

    def __init__(self, grids: list[Grid], options: Options) -> None:
        self.grids, self.options = grids, options
        self.source = " + ".join(grid.file for grid in grids)
        self.notes: list[str] = []
        first = grids[0]
        lacking = unite(grids)
        listed = {
            option: {first.find(each, f"the option {option}") for each in getattr(options, option)}
            for option in ("drop", "numeric", "categorical")
        }
        self.as_written = listed["categorical"]
        self.uses = dict.fromkeys(listed["drop"], LEFT_OUT)
        for part in ("database", "groups", "text", "target"):
            if (given := getattr(options, part)) is not None and not isinstance(given, bool):
                name = first.find(given, f"the {part}")
                if self.uses.setdefault(name, part) != part:
                    raise InputError(f"Column {name!r} cannot be {part} and {self.uses[name]}.")
        for file, name in lacking:
            if self.uses.get(name, LEFT_OUT) != LEFT_OUT:
                raise InputError(f"{file} lacks the column {name!r}, the {self.uses[name]}.")
        self.columns = gather(grids, [n for n in first.names if n not in listed["drop"]], options)
        self.kinds = dict.fromkeys(listed["numeric"], NUMBER)
        self.kinds |= dict.fromkeys(listed["categorical"], CATEGORY)
        self.kinds |= {name: TEXT if use == "text" else CATEGORY for name, use in self.uses.items()}
        self.kinds |= dict.fromkeys(listed["drop"], "dropped")
        if first.format == FOLDER:
            self.kinds["file"] = ID
        # Arrow's kernels release the interpreter's lock, so columns are read side by side.
        undecided = [name for name in self.columns if name not in self.kinds]
        with ThreadPoolExecutor(os.cpu_count() if len(first.rows) > 10_000 else 1) as pool:
            kinds = pool.map(lambda n: self.columns[n].kind(n == first.names[0]), undecided)
            self.kinds |= dict(zip(undecided, kinds, strict=True))
        self._choose_text()
        self._choose_groups()

    def _with_use(self, use: str) -> Column | None:
        return next((self.columns[name] for name, its in self.uses.items() if its == use), None)

    def _unused(self, *kinds: str) -> list[Column]:
        return [c for n, c in self.columns.items() if self.kinds[n] in kinds and n not in self.uses]

    def _choose_text(self) -> None:
        """Make it a corpus if asked, or if the text is long, all there is, or called `text`."""
        if self.options.text is False or self._with_use("text"):
            return
        prose = self._unused(TEXT)
        phrases = [
            column
            for column in self._unused(ID, CATEGORY)
            if not column.is_numeric
            and any(" " in value for value in column.distinct[:100].to_pylist())
        ]
        named = [column for column in prose or phrases if fold(column.name) == "text"]
        are_articles = any(column.mean_length > _ARTICLE for column in prose)
        if self.options.text or named or are_articles or not self._unused(NUMBER, CATEGORY):
            if candidates := named or prose or phrases:
                name = max(candidates, key=lambda column: column.mean_length).name
                self.uses[name], self.kinds[name] = "text", TEXT
            elif self.options.text:
                raise InputError(
                    f"{self.source} has no column of free text. Name one with the option text."
                )

    def _choose_groups(self) -> None:
        """An id that repeats marks rows of one patient or customer, which a split must not part."""
        if self._with_use("groups"):
            return
        repeating = [column for column in self._unused(ID) if column.repeats]
        if repeating:
            name = repeating[0].name
            self.uses[name] = "groups"
            self.notes.append(
                f"The id {name!r} repeats, so rows that share it stay on one side of each split. "
                "The option drop ignores it, and categorical or numeric makes it a feature."
            )

    def dataset(self) -> Dataset:
        """Read the columns that have a use, and set aside the rows that cannot be used."""
        values: dict[str, Any] = {}
        keep = np.ones(sum(len(grid.rows) for grid in self.grids), dtype=bool)
        origin = origin_of(self.grids, [c for n, c in self.columns.items() if self.kinds[n] == ID])
        y = groups = database = None
        if column := self._with_use("target"):
            declared = column.name in self.grids[0].nominal
            y = values[column.name] = column.labels(
                self.source, declared, column.name in self.as_written
            )
            self._set_aside(keep, y.isna().to_numpy(), "without a label", origin)
        if column := self._with_use("text"):
            X: Any = texts_of(column)
            self._set_aside(keep, (X == "").to_numpy(), "without text", origin)
        else:
            X = self._features()
            values |= dict(X.items())
        if column := self._with_use("groups"):
            groups = _groups(column)
        if column := self._with_use("database"):
            database = pd.Series(column.categories(), name=column.name).astype("str")
            database = values[column.name] = database.fillna("unknown")
        elif len(self.grids) > 1:
            sizes = [len(grid.rows) for grid in self.grids]
            database = pd.Series(np.repeat(_short_names(self.grids), sizes), name="file")

        described = [self._describe(name, values.get(name)) for name in self.grids[0].names]
        notes = [note for column in self.columns.values() for note in column.notes] + self.notes
        rows = {"X": X, "y": y, "groups": groups, "database": database, "origin": origin}
        if not keep.all():
            rows = {k: v if v is None else v[keep].reset_index(drop=True) for k, v in rows.items()}
        if y is not None:
            rows["y"] = self._checked_labels(rows["y"])
        return Dataset(
            self.source,
            checksums=checksums_of(self.grids),
            account=account_of(self.grids, described, notes, self.options),
            **rows,
        )

    def _features(self) -> pd.DataFrame:
        features = {
            column.name: column.numbers
            if self.kinds[column.name] == NUMBER
            else column.categories(column.name in self.as_written)
            for column in self._unused(NUMBER, CATEGORY)
        }
        if not features:
            found = [f"{name} ({self.uses.get(name, self.kinds[name])})" for name in self.columns]
            raise InputError(
                f"{self.source} has no column of numbers or categories to learn from, only "
                f"{quoted(found)}."
            )
        self.uses |= dict.fromkeys(features, FEATURE)
        # Copying packs the columns into one block, which pays only if there are many.
        return pd.DataFrame(features, copy=len(features) > 50)

    def _set_aside(
        self, keep: NDArray[np.bool_], rows: NDArray[np.bool_], why: str, origin: pd.DataFrame
    ) -> None:
        if (rows := rows & keep).any():
            first = origin[rows].iloc[0].tolist()
            place = f"row {first[1]} of {first[0]}" if "source row" in origin else first[0]
            self.notes.append(f"Set aside {counted(rows.sum(), 'row')} {why}, first {place}.")
            keep &= ~rows
        if not keep.any():
            raise InputError(f"{self.source} has only rows {why}.")

    def _checked_labels(self, y: Any) -> Any:
        if y.nunique() < 2:
            raise InputError(
                f"{self.source}, column {y.name!r} has one class only ({quoted(str(y[0]))}), "
                "so there is nothing to tell apart."
            )
        return y.astype("int64") if y.dtype == "Int64" else y

    def _describe(self, name: str, values: Any) -> dict[str, Any]:
        kind, use = self.kinds[name], self.uses.get(name, LEFT_OUT)
        return {"column": name, "kind": kind, "use": use} | describe(
            self.columns.get(name) if kind != EMPTY else None, values
        )


def _groups(column: Column) -> "pd.Series[Any]":
    """Group numbers. A row with a gap is a group of its own."""
    keys = column.texts.to_pandas().str.lower().str.replace(r"\.0+$", "", regex=True)
    codes = pd.factorize(keys)[0]
    return pd.Series(
        np.where(codes < 0, len(codes) + np.arange(len(codes)), codes), name=column.name
    )


def _short_names(grids: list[Grid]) -> list[str]:
    """'north' and 'south' for north.csv and south.csv: the files' names less what they share."""
    parts = [grid.file.split(".") for grid in grids]
    for end in (-1, 0):
        while min(map(len, parts)) > 1 and len({each[end] for each in parts}) == 1:
            parts = [each[:-1] if end else each[1:] for each in parts]
    return [".".join(each) for each in parts]
