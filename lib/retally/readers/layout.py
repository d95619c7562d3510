"""Where the table is in a sheet or a text file: below titles and the header, above totals."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.cells import is_gap, is_number
from retally.readers.grid import Grid, as_text, fold, tidy
from retally.readers.options import Options

Rows = list[list[str]]
_MOST_TITLE_ROWS = 100
_SUMMARY = re.compile(
    r"(grand |sub)?(totals?|totale?|sum|summe|gesamt|somme|average|mean|median|count):?", re.I
)


@dataclass
class Layout:
    """The header's cells, if there is one, and the position of the first row of data."""

    header: list[str] | None
    start: int
    notes: list[str] = field(default_factory=list)


def head(rows: Iterable[list[str]]) -> Rows:
    """Enough rows to tell the layout by, and few enough to look at each cell."""
    taken: Rows = []
    cells = 0
    for row in rows:
        taken.append(row)
        cells += len(row) + 10 if any(row) else 0
        if (cells > 10_000 and len(taken) >= 30) or len(taken) > 10_000:
            break
    return taken


def find_layout(file: str, rows: Rows, options: Options, expected: Sequence[str]) -> Layout:
    """Tell titles, the header and a row of units from data; `expected` are likely names."""
    filled = {
        i: cells
        for i, row in enumerate(rows)
        if (cells := {j: cell.strip() for j, cell in enumerate(row) if cell.strip()})
    }
    if not filled:
        raise InputError(f"{file} is empty.")
    table = _Head(filled)
    if options.header is None:
        header = table.header({fold(name) for name in expected})
    elif options.header is True:
        header = table.first
    else:
        header = options.header - 1 if options.header else None
        if header is not None and header not in filled:
            raise InputError(f"{file}, row {options.header} is empty, so it is not the header.")
    start = table.first_data() if header is None else header + 1
    above = [i for i in filled if i < (start if header is None else header)]
    notes = [f"{file}: row {i + 1} is above the table ({_glimpse(filled[i])})." for i in above[:5]]
    if header is not None and table.holds_units(start):
        notes.append(f"{file}: row {start + 1} is taken for units ({_glimpse(filled[start])}).")
        start += 1
    return Layout(None if header is None else rows[header], start, notes)


def _glimpse(cells: dict[int, str]) -> str:
    return quoted(cells.values(), most=3)


class _Head:
    """The filled cells of the first rows, by row and column."""

    def __init__(self, rows: dict[int, dict[int, str]]) -> None:
        self.rows = rows
        # The later half is clear of titles, so it shows what data looks like.
        body = list(rows.values())[len(rows) // 2 :][-60:]
        known: dict[int, list[bool]] = {}
        for row in body:
            for j, cell in row.items():
                known.setdefault(j, []).extend([] if is_gap(cell) else [is_number(cell)])
        self.numeric = {j for j, numbers in known.items() if 2 * sum(numbers) > len(numbers)}
        self.counts = Counter((j, cell) for row in rows.values() for j, cell in row.items())
        self.repeating = {j for (j, _), n in self.counts.items() if n > 1} - self.numeric
        typical = sorted(map(len, body))[len(body) // 2]
        self.first = next(i for i, row in rows.items() if 2 * len(row) > typical)

    def header(self, expected: set[str]) -> int | None:
        """The fullest of the rows above the data."""
        candidates: list[tuple[int, ...]] = []
        for i, row in list(self.rows.items())[:_MOST_TITLE_ROWS]:
            if i < self.first:
                continue
            named = self._named(i, expected)
            if not named and self._is_data(row):
                # "Version, 2" above a narrow table looks like data, but a blank row follows it.
                if candidates or i + 1 in self.rows or i > 10 or len(self.rows) == 1:
                    break
                continue
            # Of two rows as full, the header is the one that follows a title's blank row.
            after_blank = i > 0 and i - 1 not in self.rows and bool(named or self._has_words(row))
            is_comment = next(iter(row.values())).startswith("# ")
            candidates.append((named, len(set(row.values())), after_blank, not is_comment, -i))
        return -max(candidates)[-1] if candidates else None

    def first_data(self) -> int:
        """Without a header, rows with many gaps may come before the first full one."""
        i = self.first
        while (row := self.rows.get(i - 1)) and all(
            is_number(cell) if j in self.numeric else self.counts[j, cell] > 1
            for j, cell in row.items()
        ):
            i -= 1
        return i

    def _named(self, i: int, expected: set[str]) -> int:
        """How many cells of a row are expected names, rather than data that spell one."""
        row = self.rows[i]
        names = [j for j, cell in row.items() if fold(cell) in expected]
        if not names:
            return 0
        # Joined files repeat their header, and a column called spam holds the word spam.
        copies = list(self.rows.values()).count(row)
        recurs = {j for j, cell in row.items() if self.counts[j, cell] > copies}
        if i == self.first and recurs <= set(names) and not any(map(is_number, row.values())):
            return len(names)
        return sum(self.counts[j, row[j]] == 1 for j in names)

    def holds_units(self, i: int) -> bool:
        """Whether a row has words under every number's name, and no category of the data."""
        row = self.rows.get(i, {})
        below = [cell for j, cell in row.items() if j in self.numeric and not is_gap(cell)]
        # A lone word in a full row is more likely a slip in the data, which must be reported.
        sparse = len(row) < len(self.rows.get(i - 1, {}))
        enough = len(below) > 1 or (len(below) == 1 and sparse)
        return enough and not any(map(is_number, below)) and not self._recurring(row)

    def _is_data(self, row: dict[int, str]) -> bool:
        numbers = [row[j] for j in sorted(self.numeric) if j in row and is_number(row[j])]
        recurring = self._recurring(row)
        if self._has_words(row):
            return bool(numbers) and recurring > 0
        # pandas writes 0, 1, 2, ... for columns without names.
        if numbers and (len(numbers) < 3 or numbers != [str(j) for j in range(len(numbers))]):
            return True
        if any(is_gap(row[j]) for j in self.numeric if j in row):
            return True
        return recurring > 0 and 2 * recurring >= len(self.repeating & row.keys())

    def _has_words(self, row: dict[int, str]) -> bool:
        cells = [row[j] for j in self.numeric if j in row]
        words = sum(not (is_number(cell) or is_gap(cell)) for cell in cells)
        return words > 0 and 2 * words >= sum(map(is_number, cells))

    def _recurring(self, row: dict[int, str]) -> int:
        return sum(self.counts[j, cell] > 1 for j, cell in row.items() if j in self.repeating)


def drop_extra_rows(grid: Grid) -> None:
    """Set aside empty rows, repeats of the header, and the totals and remarks below the data."""
    grid.drop_empty_rows()
    again = np.full(len(grid.rows), grid.has_header)
    for name, column in zip(grid.names, grid.columns, strict=True):
        if name and again.any():
            again &= np.asarray(pc.equal(column.cast("string"), name).fill_null(False))
    if again.any():
        grid.notes.append(f"{grid.file}: the header repeats, first in row {grid.rows[again][0]}.")
        grid.keep(~again)
    end = len(grid.rows)
    while end > 1 and len(grid.columns) > 1:
        cells = {j: tidy(as_text(c[end - 1].as_py())) for j, c in enumerate(grid.columns)}
        cells = {j: cell for j, cell in cells.items() if cell}
        j, first = next(iter(cells.items()), (0, ""))
        above = list(map(as_text, grid.columns[j][: end - 1][:200].to_pylist()))
        # Where such a word could be a category, the other cells must all be numbers.
        is_total = _SUMMARY.fullmatch(first) and first not in above
        is_total = is_total and all(is_number(c) or is_gap(c) for c in list(cells.values())[1:])
        has_phrases = any(" " in cell.strip() for cell in above[: len(above) // 2 + 1])
        is_remark = len(cells) == 1 and (first == "```" or (" " in first and not has_phrases))
        if cells and not (is_total or is_remark):
            break
        end -= 1
        grid.notes.append(
            f"{grid.file}: row {grid.rows[end]} is below the table ({_glimpse(cells)})."
        )
    grid.keep(np.arange(len(grid.rows)) < end)
