"""One file as columns of cells that are not yet interpreted, whatever its format was."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.files import check_shape
from retally.suggest import suggestion

Row = Sequence[str | None]
_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\x1a\u200b\u200e\u200f\ufeff]")
_POSITION = re.compile(r"-?\d+")


def tidy(text: str) -> str:
    """A name or a category without stray spaces and invisible characters."""
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def fold(text: str) -> str:
    """The form in which two spellings of a name are equal."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


@dataclass
class Grid:
    """Named columns of text (or of numbers, where the format stores them as such)."""

    file: str
    format: str
    names: list[str]
    columns: list[pa.ChunkedArray]
    rows: NDArray[Any]
    """Each row's number as a spreadsheet shows it, for messages."""
    encoding: str = ""
    has_header: bool = True
    decimal: str | None = None
    """The decimal mark, once the format or the file's own numbers have settled it."""
    may_group_by_points: bool = False
    """Whether 1.234 could be a thousand, as it can in a file with semicolons."""
    nominal: set[str] = field(default_factory=set)
    """The columns that the file itself declares to be categories."""
    notes: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    """SHA-256 by path."""

    def where(self, position: int, name: str) -> str:
        """The place of a cell, to open a message with."""
        return f"{self.file}, row {self.rows[position]}, column {name!r}"

    def keep(self, rows: NDArray[np.bool_]) -> None:
        """Drop the rows that are not under this mask."""
        if not rows.all():
            self.columns = [column.filter(rows) for column in self.columns]
            self.rows = self.rows[rows]

    def drop_empty_rows(self) -> None:
        """Drop the rows in which no cell holds anything."""
        empty = np.ones(len(self.rows), dtype=bool)
        for column in self.columns:
            if empty.any():
                empty &= is_blank(column)
        self.keep(~empty)

    def find(self, column: str | int, purpose: str) -> str:
        """The name of a column that a user gave by name, in any case, or by position."""
        if isinstance(column, str) and column in self.names:
            return column
        wanted = fold(str(column))
        matches = [name for name in self.names if fold(name) == wanted]
        if len(matches) == 1 and isinstance(column, str):
            return matches[0]
        wanted = {"first": "0", "last": "-1"}.get(wanted, wanted)
        width = len(self.names)
        if _POSITION.fullmatch(wanted):
            if -width <= int(wanted) < width:
                return self.names[int(wanted)]
            advice = f"Its positions run from 0 to {width - 1}, and -1 is the last."
        elif self.has_header:
            advice = suggestion(str(column), self.names)
        else:
            advice = "It has no header, so give a position: 0 is the first column, -1 the last."
        if self.encoding == "windows-1252" and not str(column).isascii():
            advice += " It was read as windows-1252; the option encoding sets another."
        raise InputError(f"{self.file} has no column {column!r} for {purpose}. {advice}")

    def name_columns(self) -> None:
        """Tidy the names, drop the columns with neither name nor values, and refuse twins."""
        kept = [
            (tidy(name), column)
            for name, column in zip(self.names, self.columns, strict=True)
            if tidy(name) or not is_blank(column).all()
        ]
        self.names = [name or f"x{j}" for j, (name, _) in enumerate(kept)]
        self.columns = [column for _, column in kept]
        self.nominal = {tidy(name) for name in self.nominal}
        if len(set(self.names)) < len(self.names):
            names, counts = np.unique(self.names, return_counts=True)
            raise InputError(
                f"{self.file} has more than one column called {quoted(names[counts > 1])}. "
                "Rename one, or set the option header to the row with the names (0 for none)."
            )


def as_text(value: object) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return "" if value is None else str(value)


def is_blank(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Which cells are empty or hold spaces only."""
    if not pa.types.is_string(column.type):
        return np.asarray(column.is_null())
    return np.asarray(pc.or_(pc.equal(column, ""), pc.utf8_is_space(column)).fill_null(True))


def to_columns(file: str, rows: Iterable[Row], width: int) -> list[pa.ChunkedArray]:
    """Turn rows of equal length into columns, holding few of them as Python objects at a time."""
    check_shape(file, 1, width)
    rows, chunks, height = iter(rows), [], 0
    while batch := list(islice(rows, max(100, 200_000 // max(width, 1)))):
        height += len(batch)
        check_shape(file, height, width)
        chunks.append([pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)])
    return [pa.chunked_array([chunk[j] for chunk in chunks], pa.string()) for j in range(width)]
