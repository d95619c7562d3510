"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
from python_calamine import CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from retally.errors import InputError
from retally.readers import files
from retally.readers.account import quoted
from retally.readers.grid import Grid, as_text, fold, to_columns
from retally.readers.options import Options
from retally.suggest import suggestion

_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
# A formula's column and its result. One whose result is a text has been computed.
_FORMULA = re.compile(rb'(<c r="([A-Z]+)\d+"[^>]*(?<!t="str")><f[^<]*(?:</f>)?)(?:<v>([^<]*)</v>)?')


def read_spreadsheet(file: str, content: bytes, options: Options) -> Grid:
    """Every row of one sheet, titles and header included."""
    with files.reading(file, "read as a spreadsheet"):
        has_unsaved = is_open_document = False
        if content.startswith(_ZIP):
            is_open_document = "content.xml" in zipfile.ZipFile(io.BytesIO(content)).namelist()
            content, has_unsaved = _checked(file, content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        name = _choose_sheet(file, book, options)
        sheet = book.get_sheet_by_name(name, load_merged_cells=not is_open_document)
        merged = () if is_open_document else sheet.merged_cell_ranges or ()
        file = f"{file}, sheet {name!r}" if len(book.sheet_names) > 1 else file
        columns = to_columns(file, _rows(sheet, merged, options.decimal), sheet.width)
    grid = Grid(file, "spreadsheet", columns, np.arange(len(columns[0]) if columns else 0) + 1)
    if has_unsaved:
        grid.notes.append(
            f"{file}: the workbook has formulas without saved results, which are read as empty. "
            "Open it in a spreadsheet and save it to compute them."
        )
    return grid


def _checked(file: str, content: bytes) -> tuple[bytes, bool]:
    """A workbook within the limits, and whether it has formulas that were never computed."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    files.check_bytes(file, sum(member.file_size for member in archive.infolist()))
    members = {name: archive.read(name) for name in archive.namelist()}
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them all.
    is_stale = re.search(rb'fullCalcOnLoad="(1|true)"', members.get("xl/workbook.xml", b""))
    unsaved = (b"", b"0") if is_stale else (b"",)
    has_unsaved = False
    for name, xml in ((n, xml) for n, xml in members.items() if n.startswith("xl/worksheets/")):
        # One stray cell in a far corner makes the reader allocate the whole rectangle.
        if span := re.search(rb'<dimension ref="\w+:([A-Z]{1,9})(\d{1,9})"', xml[:4096]):
            width = sum((letter - 64) * 26**k for k, letter in enumerate(span[1][::-1]))
            files.check_shape(file, int(span[2]), width)
        results = {found[1:] for found in _FORMULA.findall(xml)} if b"<f" in xml else set()
        computed = {column for column, result in results if result not in unsaved}
        if any(not result or column not in computed for column, result in results):
            members[name] = _FORMULA.sub(lambda m: m[0] if m[2] in computed else m[1], xml)  # noqa: B023
            has_unsaved = True
    if has_unsaved:
        with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
            for name, xml in members.items():
                mended.writestr(name, xml)
        content = copy.getvalue()
    return content, has_unsaved


def _rows(
    sheet: CalamineSheet, merged: Any = (), decimal: str | None = None
) -> Iterator[list[str]]:
    """Rows from the first, as text. A cell merged down several rows counts in each."""
    if sheet.start is None:
        return
    copies: dict[int, list[int]] = {}
    for (top, left), (bottom, right) in merged:
        if left == right and 0 <= left - sheet.start[1] < sheet.width:
            for i in range(top + 1, min(bottom, sheet.total_height) + 1):
                copies.setdefault(i, []).append(left - sheet.start[1])
    above: list[str] = []
    for i, cells in enumerate(sheet.iter_rows()):
        row = [as_text(cell, decimal) for cell in cells]
        for j in copies.get(i, ()):
            row[j] = above[j]
        yield (above := row)


def _choose_sheet(file: str, book: CalamineWorkbook, options: Options) -> str:
    """The sheet asked for, else the only one with data, else the only one with a known name."""
    names, wanted = book.sheet_names, options.sheet
    if wanted is not None:
        by_position = {str(position): name for position, name in enumerate(names)}
        by_name = {fold(name): name for name in names} if isinstance(wanted, str) else {}
        if name := (by_position | by_name).get(fold(str(wanted))):
            return name
        raise InputError(f"{file} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")
    visible = [m.name for m in book.sheets_metadata if m.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0]
    words = {
        name: {fold(cell) for row in islice(_rows(sheet), 100) for cell in row}
        for name in visible
        if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).start is not None
    }
    likely = [name for name in words if words[name] & options.expected.names] or list(words)
    if len(likely) > 1:
        raise InputError(
            f"{file} has data in the sheets {quoted(likely, most=20)}. "
            "Choose one with the option sheet."
        )
    if not likely:
        raise InputError(f"{file} is empty.")
    return likely[0]
