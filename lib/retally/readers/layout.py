"""Cut the table out of a sheet or a text file: below titles and the header, above totals."""

import re
from collections import Counter

import numpy as np
import pyarrow.compute as pc

from retally.errors import InputError
from retally.readers.account import counted
from retally.readers.grid import Grid, caseless, is_blank, tidy
from retally.readers.header import Head
from retally.readers.numbers import GAPS, parse_number, plain_unit, proven_marks
from retally.readers.options import Options

SUMMARY = re.compile(
    r"(grand |sub)?(totals?|totale?|sum|summe|gesamt|somme|average|avg|mean|median|count|overall"
    r"|sd|std|rank)\W*",
    re.I,
)


def cut_out_table(grid: Grid, options: Options) -> None:
    """Leave the grid with its names and its rows of data, and note what is set aside."""
    empty = np.ones(len(grid.rows), dtype=bool)
    for column in grid.columns:
        if not (empty := empty & is_blank(column)).any():
            break
    grid.keep(~empty)
    head = _head(grid, options)
    if options.header is None:
        header = head.header()
    else:
        header = head.first if options.header is True else options.header or None
    if header is not None and header not in grid.rows:
        raise InputError(f"{grid.file}, row {header} is empty, so it is not the header.")
    top = start = head.first_data() if header is None else header
    grid.names, grid.has_header = [""] * len(grid.columns), header is not None
    if header is not None:
        top, start = _take_names(grid, head, header, is_given=options.header is not None)
    if above := int((grid.rows < top).sum()):
        grid.notes.append(f"{grid.file}: set aside {counted(above, 'row')} above the table.")
    grid.keep(grid.rows >= start)
    _drop_extra_rows(grid, options)
    if grid.lengths is not None and len(grid.rows):
        _find_decimal(grid, head, start)
        _check_lengths(grid, head, int(grid.lengths[top - 1 : start - 1].max(initial=0)))


def _head(grid: Grid, options: Options) -> Head:
    """Enough cells to tell the layout by, and few enough to look at each."""
    width = len(grid.columns)
    seen = [j for j in range(width) if min(j, width - j) < 100]
    height = max(30, 4000 // (len(seen) + 10))
    numbers = grid.rows[:height].tolist()
    rows: dict[int, dict[int, str]] = {}
    for j in seen:
        for i, cell in zip(numbers, grid.columns[j][:height].to_pylist(), strict=True):
            if cell := tidy(cell or ""):
                rows.setdefault(i, {})[j] = cell
    if not rows:
        raise InputError(f"{grid.file} is empty.")
    return Head(dict(sorted(rows.items())), options.expected, options.missing)


def _row(grid: Grid, position: int) -> list[str]:
    return [tidy(column[position].as_py() or "") for column in grid.columns]


def _take_names(grid: Grid, head: Head, header: int, is_given: bool) -> tuple[int, int]:
    """Name the columns from one row or two. Give the header's first row, and the data's."""
    at, top, start = int(np.searchsorted(grid.rows, header)), header, header + 1
    while head.is_subheading(start):
        start += 1
    grid.names = _row(grid, at)
    own = [grid.names[j] for j in head.below]
    are_enough = len(set(own) - {""}) == len(own)
    # The parts of a name stand below it, or the groups of names above them.
    if not are_enough and start > header + 1:
        grid.names = _joined(grid.names, _row(grid, at + 1), are_parts=True)
    elif not (are_enough or is_given) and len(head.rows.get(header - 1, {})) > 1:
        grid.names, top = _joined(_row(grid, at - 1), grid.names, are_parts=False), header - 1
    if are_enough and start > header + 1:
        below = zip(grid.names, _row(grid, at + 1), strict=True)
        grid.units = {caseless(n): plain_unit(u) for n, u in below if len(u) <= 12 and u != n}
    if start - top > 1:
        grid.notes.append(f"{grid.file}: rows {top} to {start - 1} are taken for names and units.")
    return top, start


def _joined(upper: list[str], lower: list[str], are_parts: bool) -> list[str]:
    """Join two names where the main row's is not enough. An upper one spans the blanks after it."""
    left = ""
    groups = [left := name or left for name in upper]
    counts = Counter(main := groups if are_parts else lower)
    return [
        own if own and counts[own] == 1 else f"{group} {name}".strip() if name else top
        for own, top, group, name in zip(main, upper, groups, lower, strict=True)
    ]


def _drop_extra_rows(grid: Grid, options: Options) -> None:
    """Set aside repeats of the header, and the totals and remarks below the data."""
    again = np.full(len(grid.rows), grid.has_header)
    for name, column in zip(grid.names, grid.columns, strict=True):
        if name and again.any():
            again &= np.asarray(pc.equal(pc.utf8_trim_whitespace(column), name).fill_null(False))
    if again.any():
        grid.notes.append(f"{grid.file}: the header repeats, first in row {grid.rows[again][0]}.")
        grid.keep(~again)
    end = len(grid.rows)
    while end > 1 and len(grid.columns) > 1 and _is_footer(grid, end - 1, options):
        end -= 1
    if below := len(grid.rows) - end:
        grid.notes.append(f"{grid.file}: set aside {counted(below, 'row')} below the table.")
        grid.keep(grid.rows < grid.rows[end])


def _is_footer(grid: Grid, position: int, options: Options) -> bool:
    cells = [(j, cell) for j, cell in enumerate(_row(grid, position)) if cell]
    if not cells:
        return True
    (j, first), *others = cells
    above = [tidy(cell or "") for cell in grid.columns[j][:position][:200].to_pylist()]
    if first in above or first in options.expected.categories or parse_number(first):
        return False
    if SUMMARY.fullmatch(first):
        # Such a word could be a category, so the other cells must all be numbers.
        return all(cell in GAPS or parse_number(cell) for _, cell in others)
    has_phrases = any(" " in cell for cell in above[: len(above) // 2 + 1])
    is_apart = grid.rows[position] > grid.rows[position - 1] + 1
    is_short = grid.lengths is not None and grid.lengths[grid.rows[position] - 1] == 1
    is_remark = " " in first and (not has_phrases or (is_apart and is_short))
    return not others and (first == "```" or bool(is_remark))


def _find_decimal(grid: Grid, head: Head, start: int) -> None:
    """Take the mark from columns of numbers only: codes such as 250.1 and V45 prove nothing."""
    marks = set()
    for j in head.numeric:
        cells = {row[j] for i, row in head.rows.items() if i >= start and j in row} - head.gaps
        if all(map(head.number, cells)) and not cells & head.expected.categories:
            marks |= proven_marks(map(head.number, cells))
    grid.decimal = min(marks) if len(marks) == 1 else None
    grid.usual_decimal = None if "semicolons" in grid.format or "," in marks else "."


def _check_lengths(grid: Grid, head: Head, named: int) -> None:
    """Refuse rows with too many or too few fields. `named` is the header's number, or 0."""
    assert grid.lengths is not None
    lengths = grid.lengths[grid.rows - 1]
    width = named or int(np.bincount(lengths).argmax())
    if named and (lengths == named + 1).all() and not is_blank(grid.columns[named]).all():
        width += _place_short_header(grid, head, named)
    needed = max((j + 1 for j, name in enumerate(grid.names) if name), default=width)
    wrong = lengths < needed
    for column in grid.columns[width:]:
        wrong |= ~is_blank(column)
    for row, found in zip(grid.rows[wrong], lengths[wrong], strict=True):
        advice = "Quote a value that holds the separator" if found > width else "Fill in the row"
        raise InputError(
            f"{grid.file}, row {row} has {counted(found, 'field')} where the table has {width}. "
            f"{advice}, or set the option separator or header."
        )
    del grid.names[width:], grid.columns[width:]


def _place_short_header(grid: Grid, head: Head, last: int) -> bool:
    """Find which end of the header lacks a name: R's row names, or a column of classes."""
    digits = {j for j, cells in head.below.items() if all(map(str.isdecimal, cells))}
    may_be_split = any(j + 1 in digits for j in digits - ({0} if last > 1 else set()))
    if "commas" in grid.format and grid.decimal != "." and may_be_split:
        return False  # A decimal comma with no quotes around it.
    are_keys = len(grid.columns[0].unique()) == len(grid.rows) and 0 not in head.numeric - digits
    is_first = are_keys or (0 not in head.numeric and last in head.numeric)
    if is_first:
        grid.names = ["", *grid.names[:-1]]
    elif 0 not in head.numeric or last in head.numeric:
        return False
    end = "first" if is_first else "last"
    grid.notes.append(f"{grid.file}: the header is one name short, taken for the {end} column's.")
    return True
