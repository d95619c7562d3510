"""What each cell of a column is: a gap, a number in one of its spellings, or a word."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.grid import Grid
from retally.readers.options import Options

GAPS = frozenset(
    {"", "?", "NA", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null", "\\N"}
    | {"n/a", "N/A", "N/a", "n.a.", "N.A.", "#N/A", "#NV", "#WERT!", "#VALEUR!", "#¡VALOR!"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
)
# Among numbers these can only mean a gap, but among words each may be a category.
GAPS_AMONG_NUMBERS = frozenset({"none", "na", "nan", "null", "missing", "-", "--", "–", "—", "."})
_SAMPLE = 300


def _number(point: str, thousands: str) -> str:
    grouped = f"[1-9][0-9]{{0,2}}(?:[{thousands} '’][0-9]{{3}})+"
    digits = f"(?:(?:{grouped}|[0-9]+)(?:[{point}][0-9]*)?|[{point}][0-9]+)"
    return f"^[+-]?{digits}(?:[eE][+-]?[0-9]+)?$"


_BY_MARK = {".": _number(".", ","), ",": _number(",", ".")}
_MATCHERS = {mark: re.compile(pattern).match for mark, pattern in _BY_MARK.items()}
_UNIT = r"^(?P<before>[$€£¥]) ?-?[0-9]|[0-9](?P<after> ?[$€£¥%]| [\pL°/²]{1,6}|[mck][gml])$"


def is_gap(cell: str) -> bool:
    """Whether a cell, trimmed of spaces, stands for a missing value in any column."""
    return cell in GAPS


def is_number(cell: str) -> bool:
    """Whether a cell, trimmed of spaces, is a number with either decimal mark."""
    cell = cell.strip("$€£¥% ").replace("\xa0", " ").replace("\u202f", " ")
    return any(match(cell) for match in _MATCHERS.values())


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The marks that a column's first cells prove, if they are mostly numbers."""
    values = {cell.strip() for cell in cells} - GAPS
    fits = [[mark for mark, match in _MATCHERS.items() if match(value)] for value in values]
    are_numbers = 2 * sum(map(bool, fits)) > len(fits)
    return {fit[0] for fit in fits if len(fit) == 1 and are_numbers}


@dataclass
class Cells:
    """One column of one file. The work on words is done once for each distinct one."""

    grid: Grid
    name: str
    raw: pa.ChunkedArray
    options: Options

    @cached_property
    def _gaps(self) -> pa.Array:
        return pa.array(sorted(GAPS | set(map(str, self.options.missing))))

    @cached_property
    def _encoded(self) -> pa.DictionaryArray:
        return self.raw.cast(pa.string()).fill_null("").dictionary_encode().combine_chunks()

    @cached_property
    def codes(self) -> NDArray[np.int32]:
        """Each row's position in `words`."""
        return np.asarray(self._encoded.indices)

    @cached_property
    def words(self) -> pa.Array:
        """The distinct cells without outer spaces; null for a gap."""
        words = pc.utf8_trim_whitespace(self._encoded.dictionary)
        gaps = pc.is_in(words, self._gaps)
        # Among codes such as EU and US, NA is North America or Namibia.
        others = words.filter(pc.invert(gaps))
        if 1 < len(others) < 700 and "NA" not in self.options.missing:
            is_code = pc.match_substring_regex(others, "^[A-Z]{2}$")
            gaps = pc.and_(gaps, pc.not_equal(words, "NA")) if pc.all(is_code).as_py() else gaps
        return pc.if_else(gaps, None, words)

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many rows hold each of `words`."""
        return np.bincount(self.codes, minlength=len(self.words))

    @cached_property
    def plain(self) -> NDArray[np.float64] | None:
        """The numbers, if the column has only gaps and numbers that need no interpreting."""
        if not pa.types.is_string(self.raw.type):
            numbers = self.raw.cast(pa.float64(), safe=False)
        elif self._mark is None or (numbers := self._cast()) is None:
            return None
        values = np.require(numbers.to_numpy(), float, "W")
        return None if np.isinf(values).any() else self._without_gap_codes(values)

    @property
    def _mark(self) -> str | None:
        unsure = self.grid.may_group_by_points
        return self.options.decimal or self.grid.decimal or (None if unsure else ".")

    def _cast(self) -> pa.ChunkedArray | None:
        def cleaned(column: pa.ChunkedArray) -> pa.ChunkedArray:
            column = pc.ascii_trim_whitespace(column)
            column = pc.if_else(pc.is_in(column, self._gaps), None, column)
            if self._mark == ",":
                # A point then parts thousands, and is made to fail the cast.
                column = pc.replace_substring(pc.replace_substring(column, ".", "_"), ",", ".")
            return column

        for clean in (True,) if self._mark == "," else (False, True):
            try:
                # A cast that fails still runs to the end, so try it on a few rows first.
                for column in (self.raw[:_SAMPLE], self.raw):
                    numbers = (cleaned(column) if clean else column).cast(pa.float64())
                return numbers
            except pa.ArrowInvalid:
                continue
        return None

    def _without_gap_codes(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        codes = [
            float(c) for c in map(str, self.options.missing) if re.fullmatch(r"-?\d+\.?\d*", c)
        ]
        return np.where(np.isin(values, codes), np.nan, values) if codes else values

    @cached_property
    def _bare(self) -> pa.Array:
        """`words` with ASCII digits, signs and spaces, and no unit."""
        words = pc.replace_substring(self.words, self.unit, "") if self.unit else self.words
        if not pc.all(pc.string_is_ascii(words)).as_py():
            words = pc.replace_substring(pc.utf8_normalize(words, "NFKC"), "−", "-")
        return pc.utf8_trim_whitespace(words)

    @cached_property
    def unit(self) -> str:
        """The currency, per cent sign or unit, if every number but 0 carries the same."""
        # Beside bare numbers, "3 weeks" or "50%" is likely on another scale than they are.
        if pc.any(pc.match_substring_regex(self.words, "^[-+0-9.,]*[1-9][0-9.,]*$")).as_py():
            return ""
        signs = pc.extract_regex(pc.replace_substring(self.words, "\xa0", " "), _UNIT).drop_null()
        found = {s.strip() for part in signs.flatten() for s in part.unique().to_pylist() if s}
        return str(found.pop()) if len(found) == 1 else ""

    @cached_property
    def _fits(self) -> dict[str, NDArray[np.bool_]]:
        return {m: _flags(pc.match_substring_regex(self._bare, p)) for m, p in _BY_MARK.items()}

    @cached_property
    def is_number(self) -> NDArray[np.bool_]:
        """Which of `words` are numbers."""
        return self._fits["."] | self._fits[","]

    @cached_property
    def is_stray(self) -> NDArray[np.bool_]:
        """Which of `words` could not stand in a column of numbers."""
        as_gap = pc.is_in(pc.utf8_lower(self.words), pa.array(sorted(GAPS_AMONG_NUMBERS)))
        return ~(self.is_number | _flags(as_gap) | _flags(self.words.is_null()))

    def first(self, which: NDArray[np.bool_]) -> str:
        """The place and content of the first cell among these of `words`, for a message."""
        row = int(np.argmax(which[self.codes]))
        cell = self.words[self.codes[row]].as_py()
        return f"{self.grid.where(row, self.name)}: {cell[:60]!r}"

    def numbers(self) -> NDArray[np.float64]:
        """One number or NaN for each row; a stray word is an error."""
        if self.plain is not None:
            return self.plain
        if self.is_stray.any():
            raise InputError(
                f"{self.first(self.is_stray)} is not a number, as the column's values are. "
                "Correct it, list it in the option missing, or list the column in categorical."
            )
        by_comma = self._fits[","] & (~self._fits["."] | (self._column_mark() == ","))
        bare = pc.if_else(self.is_number, self._bare, None)
        with_point = pc.replace_substring(pc.replace_substring(bare, ".", ""), ",", ".")
        digits = pc.replace_substring_regex(pc.if_else(by_comma, with_point, bare), "[, '’]", "")
        values = digits.cast(pa.float64()).to_numpy(zero_copy_only=False)
        if np.isinf(values).any():
            raise InputError(f"{self.first(np.isinf(values))} is too large a number.")
        return np.asarray(self._without_gap_codes(values)[self.codes])

    def _column_mark(self) -> str | None:
        """The decimal mark for cells such as 1,234 that are a number under either."""
        point, comma = self._fits["."], self._fits[","]
        unclear = point & comma & _flags(pc.match_substring_regex(self._bare, "[.,]"))
        if self.options.decimal or not unclear.any():
            return self.options.decimal
        marks = {m for m, only in ((".", point & ~comma), (",", comma & ~point)) if only.any()}
        marks |= {self.grid.decimal} if self.grid.decimal else set()
        if not marks and not (unclear & _flags(pc.match_substring(self._bare, ","))).any():
            marks = {self._mark} if self._mark else set()
        if len(marks) != 1:
            raise InputError(
                f"{self.first(unclear)} could have decimals or thousands. "
                "Set the option decimal to '.' or ','."
            )
        return marks.pop()


def _flags(array: Any) -> NDArray[np.bool_]:
    return np.asarray(array.fill_null(False))
