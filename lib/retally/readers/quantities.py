"""One file's column as numbers, in the unit and with the decimal mark that it should have."""

from contextlib import suppress
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.grid import Grid, tidy
from retally.readers.numbers import GAPS_AMONG_NUMBERS, Number, parse_number, proven_marks
from retally.readers.schema import Field

BLANK, _NULL = pa.scalar(""), pa.scalar(None, pa.string())


@lru_cache(maxsize=16)
def _as_array(words: frozenset[str], more: tuple[str, ...]) -> pa.Array:
    return pa.array([*words, *more, None], pa.string())


def trimmed(cells: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.utf8_trim_whitespace(cells.cast(pa.string()))


def blanked(cells: Any, gaps: frozenset[str], more: tuple[str, ...], blank: pa.Scalar) -> Any:
    """The cells as text, with `blank` in place of each gap."""
    is_gap = pc.is_in(cells := cells.cast(pa.string()), _as_array(gaps, more))
    return pc.if_else(is_gap, blank, cells)


def _hints(grid: Grid, field: Field) -> set[str]:
    """The decimal marks that the file shows, or that training in the same format does."""
    trained = field.decimal if grid.is_like_training and not grid.is_decimal_given else None
    return {mark for mark in (grid.decimal, trained) if mark}


def plain_numbers(grid: Grid, cells: pa.ChunkedArray, field: Field) -> NDArray[np.float64] | None:
    """The numbers if there are only gaps and bare digits, which Arrow converts at once."""
    hints = _hints(grid, field) or {field.decimal or grid.usual_decimal or ""}
    mark = hints.pop() if len(hints) == 1 else ""

    def converted(own: pa.ChunkedArray, has_gaps: bool) -> pa.ChunkedArray:
        own = blanked(trimmed(own), GAPS_AMONG_NUMBERS, field.missing, _NULL) if has_gaps else own
        if mark != "." and own.type == pa.string():
            # A point may then part thousands, and is made to fail. Bytes are the quickest to swap.
            valid, offsets, data = (own := own.combine_chunks()).buffers()
            data = data.to_pybytes().translate(bytes.maketrans(b".,", b"_." if mark else b"__"))
            own = own.from_buffers(len(own), offsets, pa.py_buffer(data), valid, -1, own.offset)
        return own.cast(pa.float64())

    for has_gaps in (False, True):
        with suppress(pa.ArrowInvalid):
            # A conversion that fails still runs to the end, so try it on a few rows first.
            if len(cells) > 1000:
                converted(cells[:300], has_gaps)
            values: NDArray[np.float64] = np.asarray(converted(cells, has_gaps))
            return None if np.isinf(values).any() else values
    return None


def written_numbers(
    grid: Grid, cells: pa.ChunkedArray, field: Field
) -> tuple[NDArray[np.float64], set[str]]:
    """The numbers however they are written, and the decimal marks that they prove."""
    cells = blanked(trimmed(cells), GAPS_AMONG_NUMBERS, field.missing, BLANK)
    encoded = cells.combine_chunks().dictionary_encode()
    codes, words = np.asarray(encoded.indices), encoded.dictionary.to_pylist()

    def refuse(code: int, why: str) -> NoReturn:
        place = f"{grid.file}, row {grid.rows[np.argmax(codes == code)]}, column {field.name!r}"
        raise InputError(f"{place}: {quoted(words[code])} {why}")

    numbers: dict[int, Number] = {}
    for code, word in enumerate(map(tidy, words)):
        if number := parse_number(word):
            numbers[code] = number
        elif word:
            refuse(
                code,
                "is not a number, as the column's values are. Correct it, give its value with "
                "the option recode, list it in missing, or list the column in categorical.",
            )
    # A file may leave the unit out altogether, but 0.15 could be 15% or 0.15%.
    unit = field.unit if field.unit == "%" or any(n.unit for n in numbers.values()) else ""
    for code, number in numbers.items():
        if number.unit != unit and any(map(float, number.by_mark.values())):
            usual = f"is not in {unit!r}, as" if unit else "has a unit, unlike"
            refuse(code, f"{usual} the column's other values. Convert them all to one unit.")

    proven = proven_marks(numbers.values())
    marks = {grid.decimal} if grid.is_decimal_given else proven | {grid.decimal} - {None}
    marks |= set() if proven else _hints(grid, field)
    values = np.full(len(words), np.nan)
    for code, number in numbers.items():
        readings = set(number.by_mark.values())
        if len(readings) > 1:
            # With nothing else to go by, a mark is taken for decimals but never for thousands.
            presumed = {field.decimal or grid.usual_decimal} & set(words[code])
            readings = {number.by_mark[mark] for mark in marks or presumed if mark}
        if len(readings) != 1:
            refuse(code, "could have decimals or thousands. Set the option decimal to '.' or ','.")
        values[code] = float(readings.pop())
    if np.isinf(values).any():
        refuse(int(np.isinf(values).argmax()), "is too large a number.")
    return values[codes], proven
