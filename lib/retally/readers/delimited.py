"""CSV, TSV and the UCI repository's files, whose fields are parted by commas or by spaces."""

import csv
import io
import re
from codecs import BOM_UTF8
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.csv

from retally.errors import InputError
from retally.readers.account import counted
from retally.readers.cells import GAPS, decimal_marks
from retally.readers.files import MOST_BYTES, check_shape, decode, is_binary
from retally.readers.grid import Grid, to_columns
from retally.readers.layout import Rows, drop_extra_rows, find_layout, head
from retally.readers.options import Options

# In order of preference: commas also turn up inside numbers and sentences.
_SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", " ": "spaces"}


def read_delimited(
    file: str, content: bytes, suffix: str, options: Options, expected: Sequence[str]
) -> Grid:
    """Read a text file with one row on each line."""
    content, encoding, separator = _dialect(file, content, suffix, options)
    rows = head(_records(content, separator))
    layout = find_layout(file, rows, options, expected)
    header = layout.header or [""] * _usual_length(rows[layout.start :])
    width = len(header)
    check_shape(file, _count_lines(content), width)

    body = [row for row in rows[layout.start :][:100] if len(row) == width]
    marks = [decimal_marks(cells) for cells in zip(*body, strict=True)]
    proven = set[str]().union(*marks)
    decimal = options.decimal or (min(proven) if len(proven) == 1 else None)
    # Measurements are converted as they are parsed. Ids and codes must stay as written, and
    # the first column tells a row of gaps from an empty row.
    floats = [j for j, own in enumerate(marks) if j and own == {decimal}]
    floats = [] if options.categorical else floats

    short: dict[int, int] = {}
    columns = None
    if separator != " " and not any("\n" in cell for row in rows for cell in row):
        parse = partial(_regular, content, separator, layout.start, width)
        columns = (floats and parse(floats, decimal)) or parse([], None)
    if columns is None:
        records = islice(_checked_records(file, content, separator), layout.start, None)
        needed = max(j + 1 for j, name in enumerate(header) if name.strip() or not layout.header)
        columns = to_columns(file, _padded(file, records, width, needed, short), width)
    grid = Grid(
        file,
        f"text with {_SEPARATORS.get(separator, repr(separator))}",
        header,
        columns,
        np.arange(len(columns[0])) + layout.start + 1,
        encoding=encoding,
        has_header=layout.header is not None,
        decimal=decimal,
        may_group_by_points=separator == ";" or "," in proven,
        notes=layout.notes,
    )
    drop_extra_rows(grid)
    for row in grid.rows[np.isin(grid.rows, list(short))][:1]:
        raise _ragged(file, row, short[row], width)
    return grid


def delimited_cells(file: str, content: bytes, suffix: str, options: Options) -> Rows:
    """The rows as they are written, titles and header included."""
    content, _, separator = _dialect(file, content, suffix, options)
    return [cells for _, cells in _checked_records(file, content, separator)]


def _dialect(file: str, content: bytes, suffix: str, options: Options) -> tuple[bytes, str, str]:
    """The content as UTF-8, the encoding that it had, and its separator."""
    text, encoding = decode(content, options.encoding)
    if is_binary(text):
        raise InputError(
            f"{file} is not plain text. If it is compressed, give it that suffix; if it is UTF-16 "
            "with no byte-order mark, set the option encoding to utf-16-le."
        )
    if re.match(r"\s*<(html|table|!doctype|\?xml)", text, re.I):
        raise InputError(f"{file} is a web page or XML. Open it in a spreadsheet and save as CSV.")
    # Arrow wants UTF-8, which most files are already.
    content = content.removeprefix(BOM_UTF8) if encoding == "utf-8" else text.encode()
    del text
    first_line = io.TextIOWrapper(io.BytesIO(content), "utf-8").readline()
    check_shape(file, 1, max(map(first_line.count, ",;\t")) + 1)
    csv.field_size_limit(MOST_BYTES)
    return content, encoding, options.separator or _separator(content, suffix)


def _records(
    content: bytes, separator: str, *, strict: bool = False, quotes: bool = True
) -> Iterator[list[str]]:
    lines: Iterator[str] = io.TextIOWrapper(io.BytesIO(content), encoding="utf-8")
    if separator == " ":
        lines = (line.strip().replace("\t", " ") for line in lines)
    quote = '"' if quotes else None
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, strict=strict, quotechar=quote
    )


def _usual_length(rows: Rows) -> int:
    lengths = Counter(len(row) for row in rows if any(map(str.strip, row)))
    return max(lengths, key=lambda length: (lengths[length], length), default=1)


def _separator(content: bytes, suffix: str) -> str:
    """The one that gives most rows the same number of fields."""
    start = content[: 2**20].decode(errors="ignore").encode()

    def agreement(separator: str) -> float:
        rows = [row for row in islice(_records(start, separator), 100) if any(row)]
        length = _usual_length([row for row in rows if len(row) > 1])
        share = sum(len(row) == length > 1 for row in rows) / max(len(rows), 1)
        if separator == " ":
            # Sentences have spaces too, so these count only where nothing else comes close.
            return 0.5 if share > 0.8 and suffix not in (".csv", ".tsv") else 0.0
        return share if share > 0.25 else 0.0

    shares = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    return best if shares[best] else "\t" if suffix == ".tsv" else ","


def _count_lines(content: bytes) -> int:
    codes = np.frombuffer(content, np.uint8)
    mark = ord("\n" if b"\n" in content else "\r")
    blocks = (codes[at : at + 2**18] for at in range(0, len(codes), 2**18))
    return int(sum(np.count_nonzero(block == mark) for block in blocks) + (codes[-1] != mark))


def _regular(
    content: bytes, separator: str, start: int, width: int, floats: list[int], decimal: str | None
) -> list[pa.ChunkedArray] | None:
    """The columns by Arrow's fast parser, if every row is one line of the same width."""
    has_quotes = b'"' in content
    # Arrow takes a quote that follows a space for text.
    if has_quotes and f'{separator} "'.encode() in content:
        return None
    names = list(map(str, range(width)))
    block = max(2**20, 2000 * width)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(content),
            pyarrow.csv.ReadOptions(column_names=names, skip_rows=start, block_size=block),
            pyarrow.csv.ParseOptions(delimiter=separator, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.string())
                | {str(j): pa.float64() for j in floats},
                check_utf8=False,
                null_values=[space + gap for gap in GAPS for space in ("", " ")],
                decimal_point=decimal or ".",
            ),
        )
    except pa.ArrowInvalid:
        return None
    # A stray quote swallows the lines after it, and Arrow would not say so.
    swallowed = has_quotes and start + table.num_rows != _count_lines(content)
    return None if swallowed else list(table.columns)


def _checked_records(file: str, content: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Numbered records, once it is certain that no stray quote joins two of them."""
    row, quotes = 0, True
    try:
        for _ in _records(content, separator, strict=True) if b'"' in content else ():
            row += 1
    except csv.Error:
        if separator != "\t":
            raise InputError(
                f'{file}, row {row + 1}: a field opens with a quote (") that does not close at '
                "its end. Close it, and double each quote inside the field."
            ) from None
        # Many programs write tabs with no quoting, so that a quote is part of the text.
        quotes = False
    return enumerate(_records(content, separator, quotes=quotes), 1)


def _padded(
    file: str,
    records: Iterator[tuple[int, list[str]]],
    width: int,
    needed: int,
    short: dict[int, int],
) -> Iterator[list[str]]:
    """Rows of one width. The lengths of those with too few fields go into `short`."""
    for row, cells in records:
        if len(cells) != width:
            if any(map(str.strip, cells[width:])):
                raise _ragged(file, row, len(cells), width)
            if len(cells) < needed and any(map(str.strip, cells)):
                short[row] = len(cells)
            cells = cells[:width] + [""] * (width - len(cells))
        yield cells


def _ragged(file: str, row: int, found: int, width: int) -> InputError:
    advice = "Quote a value that holds the separator" if found > width else "Fill in the row"
    return InputError(
        f"{file}, row {row} has {counted(found, 'field')} where the table has {width}. "
        f"{advice}, or set the option separator or header."
    )
