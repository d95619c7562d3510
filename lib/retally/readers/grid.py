"""One file as columns of cells that are not yet interpreted, whatever its format was."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import timedelta
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.files import check_shape
from retally.suggest import suggestion

_INVISIBLE = re.compile("\x1b\\[[0-9;]*m|[\x00\x1a\u200b\u200e\u200f\ufeff]")


def tidy(text: str) -> str:
    """A name or a category without stray spaces and invisible characters."""
    if text.isascii() and text.isprintable() and " " not in text:
        return text
    return " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())


def caseless(text: str) -> str:
    """The form in which two spellings of a name are equal."""
    return unicodedata.normalize("NFKC", tidy(text)).casefold()


@dataclass
class Grid:
    """Columns of text (or of numbers, where the format stores them as such)."""

    file: str
    format: str
    columns: list[pa.ChunkedArray]
    rows: NDArray[Any]
    """Each row's number as a spreadsheet shows it, for messages."""
    names: list[str] = field(default_factory=list)
    encoding: str = ""
    declared: dict[str, str] = field(default_factory=dict)
    """The kind of each column whose type the file states."""
    units: dict[str, str] = field(default_factory=dict)
    """What a row below the header says of each column, by its caseless name."""
    unnamed: set[str] = field(default_factory=set)
    """The names, such as x0, that were made up for columns without one."""
    lengths: NDArray[Any] | None = None
    """In a text file, the number of fields in each row, by its number less one."""
    has_header: bool = True
    decimal: str | None = "."
    """The decimal mark, if the format or the file's own numbers settle it."""
    usual_decimal: str | None = "."
    """The mark to presume otherwise; none in a file with semicolons."""
    is_decimal_given: bool = False
    is_like_training: bool = False
    notes: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)

    def keep(self, rows: NDArray[np.bool_]) -> None:
        """Drop the rows that are not under this mask."""
        at = np.flatnonzero(rows)
        is_run = len(at) and at[-1] - at[0] < len(at)
        self.columns = [c[at[0] : at[-1] + 1] if is_run else c.take(at) for c in self.columns]
        self.rows = self.rows[at]

    def find(self, column: str | int, purpose: str) -> str:
        """The name of a column that a user gave by name, in any case, or by position."""
        if isinstance(column, str) and column in self.names:
            return column
        wanted, width = caseless(str(column)), len(self.names)
        matches = [name for name in self.names if caseless(name) == wanted]
        if len(matches) == 1 and isinstance(column, str):
            return matches[0]
        wanted = {"first": "0", "last": "-1"}.get(wanted, wanted)
        is_position = re.fullmatch(r"-?\d{1,9}", wanted)
        if is_position and -width <= int(wanted) < width:
            return self.names[int(wanted)]
        advice = f"Its positions run from 0 to {width - 1}, and -1 is the last."
        if not self.has_header:
            advice = f"It has no header, so give a position. {advice}"
        elif not is_position:
            advice = suggestion(str(column), self.names)
        if self.encoding == "windows-1252" and not str(column).isascii():
            advice += " It was read as windows-1252; the option encoding sets another."
        raise InputError(f"{self.file} has no column {column!r} for {purpose}. {advice}")


def as_text(value: object, decimal: str | None = None) -> str:
    """A typed cell as a CSV file would hold it."""
    if isinstance(value, timedelta):
        value = value.total_seconds()
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else str(value).replace(".", decimal or ".")
    return "" if value is None else str(value)


def is_blank(column: pa.ChunkedArray) -> NDArray[np.bool_]:
    """Which cells are empty or hold spaces only."""
    cells = column.cast(pa.string())
    return np.asarray(pc.or_(pc.equal(cells, ""), pc.utf8_is_space(cells)).fill_null(True))


def to_columns(file: str, rows: Iterable[Sequence[Any]], width: int) -> list[pa.ChunkedArray]:
    """Turn rows of equal length into columns, holding few of them as Python objects at a time."""
    rows, chunks, height = iter(rows), [], 0
    while batch := list(islice(rows, max(100, 200_000 // max(width, 1)))):
        check_shape(file, height := height + len(batch), width)
        chunks.append([pa.array(cells, pa.string()) for cells in zip(*batch, strict=True)])
    return [pa.chunked_array([chunk[j] for chunk in chunks], pa.string()) for j in range(width)]
