"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from retally.errors import InputError
from retally.readers import files
from retally.readers.account import quoted
from retally.readers.grid import Grid, as_text, fold, to_columns
from retally.readers.layout import drop_extra_rows, find_layout, head
from retally.readers.options import Options
from retally.suggest import suggestion

_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")


def _open(
    file: str, content: bytes, options: Options, expected: Sequence[str]
) -> tuple[str, CalamineSheet]:
    try:
        tells_merges = True
        if content.startswith(_ZIP):
            archive = zipfile.ZipFile(io.BytesIO(content))
            _check_workbook(file, archive)
            tells_merges = "content.xml" not in archive.namelist()  # OpenDocument does not.
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        read = partial(book.get_sheet_by_name, load_merged_cells=tells_merges)
        sheet = _choose_sheet(file, book, read, options.sheet, expected)
    except (CalamineError, zipfile.BadZipFile) as why:
        raise InputError(f"{file} cannot be read as a spreadsheet: {why}") from None
    return f"{file}, sheet {sheet.name!r}" if len(book.sheet_names) > 1 else file, sheet


def spreadsheet_cells(file: str, content: bytes, options: Options) -> Iterator[list[str]]:
    """A sheet's rows as text, titles and header included."""
    return _sheet_rows(_open(file, content, options, ())[1])


def read_spreadsheet(file: str, content: bytes, options: Options, expected: Sequence[str]) -> Grid:
    """Read the table on one sheet."""
    file, sheet = _open(file, content, options, expected)
    rows = head(_sheet_rows(sheet))
    layout = find_layout(file, rows, options, expected)
    body = (row for i, row in enumerate(_sheet_rows(sheet)) if i >= layout.start)
    columns = to_columns(file, body, len(rows[0]))
    grid = Grid(
        file,
        "spreadsheet",
        layout.header or [""] * len(columns),
        columns,
        np.arange(len(columns[0])) + layout.start + 1,
        has_header=layout.header is not None,
        decimal=".",
        notes=layout.notes,
    )
    if _has_unsaved_results(content):
        grid.notes.append(
            f"{file}: the workbook has formulas without saved results, which are read as empty. "
            "Open it in a spreadsheet and save it to compute them."
        )
    drop_extra_rows(grid)
    return grid


def _check_workbook(file: str, archive: zipfile.ZipFile) -> None:
    files.check_bytes(file, sum(member.file_size for member in archive.infolist()))
    for name in archive.namelist():
        if name.startswith("xl/worksheets/"):
            # One stray cell in a far corner makes the reader allocate the whole rectangle.
            with archive.open(name) as sheet:
                span = re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', sheet.read(4096))
            if span:
                width = sum((letter - 64) * 26**k for k, letter in enumerate(span[1][::-1]))
                files.check_shape(file, int(span[2]), width)


def _has_unsaved_results(content: bytes) -> bool:
    """Whether a script wrote formulas that no spreadsheet has computed since."""
    if not content.startswith(_ZIP):
        return False
    archive = zipfile.ZipFile(io.BytesIO(content))
    sheets = (name for name in archive.namelist() if name.startswith("xl/worksheets/"))
    # A formula whose result is an empty text is marked t="str", and has been computed.
    unsaved = re.compile(rb'(?<!t="str")><f>[^<]*</f>(<v ?/>|<v></v>)?</c>')
    return any(unsaved.search(archive.read(name)) for name in sheets)


def _sheet_rows(sheet: CalamineSheet) -> Iterator[list[str]]:
    """Rows from the first, as text. A cell merged down several rows counts in each."""
    if sheet.start is None:
        return
    try:
        merged = [(a, b) for a, b in sheet.merged_cell_ranges or () if a[1] == b[1]]
    except CalamineError:
        merged = []  # The library does not read them from OpenDocument files.
    copies: dict[int, list[int]] = {}
    for (top, column), (bottom, _) in merged:
        for i in range(top + 1, min(bottom, sheet.total_height) + 1):
            copies.setdefault(i, []).append(column - sheet.start[1])
    above: list[str] = []
    for i, cells in enumerate(sheet.iter_rows()):
        row = list(map(as_text, cells))
        for j in copies.get(i, ()):
            if 0 <= j < len(row):
                row[j] = above[j]
        yield (above := row)


def _choose_sheet(
    file: str,
    book: CalamineWorkbook,
    read: Callable[[str], CalamineSheet],
    wanted: str | int | None,
    expected: Sequence[str],
) -> CalamineSheet:
    """The sheet asked for, else the only one with data, else the only one with a known name."""
    names = book.sheet_names
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names)}
        by_name = {fold(name): name for name in names} if isinstance(wanted, str) else {}
        if name := (by_position | by_name).get(fold(str(wanted))):
            return read(name)
        raise InputError(f"{file} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")
    visible = [m.name for m in book.sheets_metadata if m.visible == SheetVisibleEnum.Visible]
    sheets = [sheet for sheet in map(read, visible) if sheet.start is not None]
    if not sheets:
        raise InputError(f"{file} is empty.")
    known = set(map(fold, expected))
    with_names = [
        sheet
        for sheet in sheets
        if any(known & set(map(fold, row)) for row in head(_sheet_rows(sheet))[:30])
    ]
    if len(sheets := with_names or sheets) > 1:
        raise InputError(
            f"{file} has data in the sheets {quoted([s.name for s in sheets], most=20)}. "
            "Choose one with the option sheet."
        )
    return sheets[0]
