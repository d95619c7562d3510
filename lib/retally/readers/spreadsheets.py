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
from retally.readers.grid import Grid, as_text, caseless, to_columns
from retally.readers.options import Options
from retally.suggest import suggestion

_ZIP = b"PK\x03\x04"
SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
_REMEDY = "Open the workbook in a spreadsheet and save it to compute them."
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
        grid.notes.append(f"{file}: formulas without saved results are read as empty. {_REMEDY}")
    return grid


def _checked(file: str, content: bytes) -> tuple[bytes, bool]:
    """A workbook within the limits and mended, and whether it has formulas never computed."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    files.check_bytes(file, sum(member.file_size for member in archive.infolist()))
    members = {name: archive.read(name) for name in archive.namelist()}
    # XlsxWriter stores 0 for every formula, and asks the spreadsheet to compute them all.
    is_stale = b'fullCalcOnLoad="1"' in members.get("xl/workbook.xml", b"")
    has_unsaved = False
    with zipfile.ZipFile(copy := io.BytesIO(), "w") as mended:
        for name, xml in members.items():
            if name.startswith("xl/worksheets/"):
                # One stray cell in a far corner makes the reader allocate the whole rectangle.
                if span := re.search(rb'<dimension ref="\w+:([A-Z]+)(\d+)"', xml[:4096]):
                    files.check_shape(file, int(span[2]), _column_number(span[1]))
                xml, is_unsaved = _without_false_results(file, _with_column_formats(xml), is_stale)
                has_unsaved |= is_unsaved
            mended.writestr(name, xml)
    return copy.getvalue(), has_unsaved


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**k for k, letter in enumerate(letters[::-1]))


def _with_column_formats(xml: bytes) -> bytes:
    """Give a cell with no format its column's, which may say that its number is a date."""
    styles: dict[int, bytes] = {}
    for tag in re.findall(rb"<col [^>]*style=[^>]*>", xml):
        own = dict(re.findall(rb'(\w+)="(\d{1,5})"', tag))
        columns = range(int(own[b"min"]), int(own[b"max"]) + 1)
        styles |= dict.fromkeys(columns, b' s="%b"' % own[b"style"])
    bare = re.compile(rb'<c r="([A-Z]+)\d+"(?![^>]* s=)')
    return bare.sub(lambda m: m[0] + styles.get(_column_number(m[1]), b""), xml) if styles else xml


def _without_false_results(file: str, xml: bytes, is_stale: bool) -> tuple[bytes, bool]:
    """Empty the formulas of each column in which none has a real result."""
    found = _FORMULA.findall(xml) if b"<f" in xml else []
    computed = {column for _, column, result in found if result not in (b"", b"0" * is_stale)}
    unsaved = [cell for cell, column, result in found if not result or column not in computed]
    if any(b't="array"' in cell for cell in unsaved):
        raise InputError(f"{file} has array formulas without saved results. {_REMEDY}")
    xml = _FORMULA.sub(lambda m: m[0] if m[2] in computed else m[1], xml) if unsaved else xml
    return xml, bool(unsaved)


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
        by_name = {caseless(name): name for name in names} if isinstance(wanted, str) else {}
        if name := (by_position | by_name).get(caseless(str(wanted))):
            return name
        raise InputError(f"{file} has no sheet {wanted!r}. {suggestion(str(wanted), names)}")
    visible = [m.name for m in book.sheets_metadata if m.visible == SheetVisibleEnum.Visible]
    if len(visible) == 1:
        return visible[0]
    words = {
        name: {caseless(cell) for row in islice(_rows(sheet), 100) for cell in row}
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
