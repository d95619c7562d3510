"""CSV, TSV and the UCI repository's files, whose fields are parted by commas or by spaces."""

import re
from codecs import BOM_UTF8
from collections import Counter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from retally.errors import InputError
from retally.readers import files
from retally.readers.grid import Grid
from retally.readers.options import Options

_SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_QUOTED = rb'"(?:[^"]++|"")*+"'


def read_delimited(file: str, content: bytes, suffix: str, options: Options) -> Grid:
    """Every row of a text file, titles and header included, padded to one width."""
    text, encoding = files.decode(file, content, options)
    if files.is_binary(text):
        raise InputError(
            f"{file} is not plain text. If it is compressed, give it that suffix; if it is UTF-16 "
            "with no byte-order mark, set the option encoding to utf-16-le."
        )
    if re.match(r"\s*<(html|table|!doctype|\?xml)", text, re.I):
        raise InputError(f"{file} is a web page or XML. Open it in a spreadsheet and save as CSV.")
    # Arrow wants UTF-8, which most files are already.
    content = (
        content.removeprefix(BOM_UTF8) if encoding == "utf-8" else text.encode(errors="replace")
    )
    del text
    if b"\r" in content:
        content = content.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    files.check_bytes(file, len(content))
    separator, width = _dialect(content, suffix, options)
    files.check_shape(file, lines := content.count(b"\n"), width)

    regular = _regular(content, separator)
    if (row := _unclosed_quote(regular, separator)) is None:
        table, lengths = _padded(file, regular, separator, width, quotes=True)
        row = _swallowing_quote(table, separator, width) if len(table) < lines else None
    if row is not None:
        if separator != "\t":
            raise InputError(
                f'{file}, row {row}: a field opens with a quote (") that does not close at its '
                "end. Close it, and double each quote inside the field."
            )
        # Many programs write tabs with no quoting, so that a quote is part of the text.
        table, lengths = _padded(file, content, separator, width, quotes=False)
    form = f"text with {_SEPARATORS.get(separator, repr(separator))}"
    rows = np.arange(len(table)) + 1
    return Grid(file, form, table.columns, rows, encoding=encoding, lengths=lengths)


def _parse(content: bytes, separator: str, width: int, quotes: bool) -> tuple[pa.Table, list[Any]]:
    """The rows that have this many fields or none, and Arrow's record of each other row."""
    odd: list[Any] = []

    def set_aside(row: Any) -> str:
        odd.append(row)
        return "skip"

    names = list(map(str, range(width)))
    table = csv.read_csv(
        pa.BufferReader(content or b"\n"),
        # One block, so that a row may be of any length; one thread, so that rows are numbered.
        csv.ReadOptions(column_names=names, use_threads=False, block_size=len(content) + 1),
        csv.ParseOptions(
            delimiter=separator,
            quote_char='"' if quotes else False,
            newlines_in_values=quotes,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        # Arrow would build a search tree of gap words for every column.
        csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[], check_utf8=False
        ),
    )
    return table, odd


def _padded(
    file: str, content: bytes, separator: str, width: int, quotes: bool
) -> tuple[pa.Table, Any]:
    """All rows at the width of the longest, and the number of fields that each had."""
    table, odd = _parse(content, separator, width, quotes)
    lengths = np.full(len(table) + len(odd), width)
    if not odd:
        return table, lengths
    lengths[[row.number - 1 for row in odd]] = [row.actual_columns for row in odd]
    files.check_shape(file, len(lengths), most := int(lengths.max()))
    padded = "".join(f"{row.text}{separator * (most - row.actual_columns)}\n" for row in odd)
    # The line end before them keeps Arrow from taking anything for a byte-order mark.
    rest = _parse(f"\n{padded}".encode(), separator, most, quotes)[0][1:]
    order = np.argsort(np.argsort(lengths != width, kind="stable"))
    return pa.concat_tables([table, rest], promote_options="default").take(order), lengths


def _dialect(content: bytes, suffix: str, options: Options) -> tuple[str, int]:
    """The separator that gives most of the first rows the same number of fields, and the number."""
    lines = content[: content.find(b"\n", 2**18) + 1 or None].split(b"\n")
    start = b"\n".join([line for line in lines if line.strip()][:300])
    bare = re.sub(_QUOTED, b"", start)
    given = options.separator
    found = [((0.25, False, 0, 0), given or ("\t" if suffix == ".tsv" else ","), 1)]
    for separator in (each for each in given or _SEPARATORS if each.encode() in bare):
        single, rows = _parse(_regular(start, separator), separator, 1, quotes=True)
        lengths = Counter(row.actual_columns for row in rows)
        width = max(lengths, key=lambda length: (lengths[length], length), default=1)
        share = lengths[width] / (len(single) + len(rows))
        if separator == " " and not given:
            # Sentences have spaces too, so these count only where nothing else comes close.
            most = 0.5 if re.search(rb"\t|\D,|,\D", bare) else 1
            share = min(share, most) if share > 0.6 and suffix not in (".csv", ".tsv") else 0
        # Commas and bars also turn up inside numbers, codes and sentences.
        rank = {"\t": 2, ";": 1, " ": -1}.get(separator, 0)
        found.append(((share, width in options.expected.widths, rank, width), separator, width))
    return max(found, key=lambda each: each[0])[1:]


def _regular(content: bytes, separator: str) -> bytes:
    """Without the spaces that Arrow would take for fields, or for text before a quote."""
    if separator == " ":
        fields = re.compile(_QUOTED + rb"(?!\S)|\S+").findall
        return b"\n".join(b" ".join(fields(line)) for line in content.split(b"\n"))
    if b'"' not in content or b' "' not in content:
        return content
    opening = rb"(?m)(^|%b) *+(%b)" % (re.escape(separator.encode()), _QUOTED)
    return re.sub(opening, rb"\1\2", content)


def _unclosed_quote(content: bytes, separator: str) -> int | None:
    """The line of the first field that opens with a quote and does not end with one."""
    if b'"' not in content:
        return None
    ends = re.escape(separator.encode()) + b"\n"
    sound = re.match(rb'(?:[^"]++|(?<=[^%b])"|%b *(?![^%b]))*+' % (ends, _QUOTED, ends), content)
    end = sound.end() if sound else 0
    return content.count(b"\n", 0, end) + 1 if end < len(content) else None


def _swallowing_quote(table: pa.Table, separator: str, width: int) -> int | None:
    """The first row in which two stray quotes enclose what are whole rows, by their separators."""
    cells = pa.chunked_array([c for column in table.columns for c in column.chunks]).fill_null("")
    breaks = np.asarray(pc.count_substring_regex(cells, r"\n\s*"))
    marks, most = np.asarray(pc.count_substring(cells, separator)), breaks * (width - 1)
    are_rows = (breaks > 0) & (marks >= 0.9 * most) & (marks <= most)
    # Real paragraphs have that many commas only by chance, and then not all of them.
    is_sure = separator == "\t" or (are_rows[breaks > 0].all() and (most + breaks).sum() > 3)
    at = np.flatnonzero(are_rows) % len(table)
    return int(at.min()) + 1 if len(at) and width > 1 and is_sure else None
