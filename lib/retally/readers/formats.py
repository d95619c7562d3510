"""From a path to a grid, by its format. Parquet and JSON Lines need little, and are here."""

import json
import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet

from retally import paths
from retally.errors import InputError
from retally.readers import files
from retally.readers.account import quoted
from retally.readers.arff import read_arff
from retally.readers.delimited import read_delimited
from retally.readers.folders import FOLDER, read_texts
from retally.readers.grid import Grid, as_text, caseless, is_blank, tidy, to_columns
from retally.readers.layout import cut_out_table
from retally.readers.options import Options
from retally.readers.spreadsheets import SIGNATURES, read_spreadsheet


def open_grid(path: Path, name: str, options: Options) -> Grid:
    """A file that messages call `name`. A sheet or text file still has its titles and header."""
    if path.is_dir():
        with files.reading(name):
            return read_texts(path, name, options)
    content, suffix = files.unpack(path)
    if suffix == ".txt" and options.expected.documents:
        text, encoding = files.decode(name, content, options)
        columns = to_columns(name, [[name, text]], 2)
        return Grid(name, FOLDER, columns, np.array([1]), ["file", "text"], encoding)
    if content.startswith(SIGNATURES):
        return read_spreadsheet(name, content, options)
    if content.startswith(b"PAR1") and suffix not in (".csv", ".tsv"):
        return _parquet(name, content)
    if suffix == ".arff":
        return read_arff(name, content, options)
    if suffix in (".jsonl", ".ndjson", ".json"):
        return _json_lines(name, content, options)
    return read_delimited(name, content, suffix, options)


def read_cells(path: Path, options: Options) -> list[list[str]]:
    """Every row of a small table as it is written, titles and header included."""
    grid = open_grid(path, path.name, options)
    rows = zip(*(column.to_pylist() for column in grid.columns), strict=True)
    return [grid.names] * bool(grid.names) + [list(map(as_text, row)) for row in rows]


def read_grid(path: Path, name: str, options: Options) -> Grid:
    """The table in a file, with a name of its own for each column."""
    grid = open_grid(path, name, options)
    grid.checksums = grid.checksums or {name: paths.sha256(path)}
    if grid.format.startswith(("text", "spreadsheet")):
        cut_out_table(grid, options)
    if not (len(grid.rows) and grid.columns):
        raise InputError(f"{name} {'has a header but no rows' if grid.names else 'is empty'}.")
    if options.decimal and not grid.declared:
        grid.decimal, grid.is_decimal_given = options.decimal, True
    grid.declared = {tidy(name): kind for name, kind in grid.declared.items()}
    is_whole = not grid.has_header and len(grid.columns) in options.expected.widths
    kept = [
        (tidy(name), column)
        for name, column in zip(grid.names, grid.columns, strict=True)
        if name.strip() or is_whole or not is_blank(column).all()
    ]
    grid.names = [name or f"x{j}" for j, (name, _) in enumerate(kept)]
    grid.unnamed = set(grid.names) - {name for name, _ in kept}
    grid.columns = [column for _, column in kept]
    if twins := [name for name, count in Counter(grid.names).items() if count > 1]:
        raise InputError(
            f"{grid.file} has more than one column called {quoted(twins)}. "
            "Rename one, or set the option header to the row with the names (0 for none)."
        )
    return grid


def _parquet(file: str, content: bytes) -> Grid:
    with files.reading(file, "read as Parquet"):
        metadata = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        files.check_shape(file, metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        files.check_bytes(file, sum(group.total_byte_size for group in groups))
        # Kept as dictionaries, since a few long strings may stand for gigabytes.
        table = pyarrow.parquet.ParquetFile(
            pa.BufferReader(content), read_dictionary=range(metadata.num_columns)
        ).read()
        table.validate(full=True)
        saved = (table.schema.pandas_metadata or {}).get("columns", ())
        categorical = {each["name"] for each in saved if each["pandas_type"] == "categorical"}
    grid, size = Grid(file, "Parquet", [], np.arange(table.num_rows) + 1), 0
    for name, column in zip(table.column_names, table.columns, strict=True):
        kind = column.type
        for chunk in column.chunks if pa.types.is_dictionary(kind) else ():
            lengths = pc.binary_length(chunk.dictionary).take(chunk.indices)
            files.check_bytes(file, size := size + (pc.sum(lengths).as_py() or 0))
        if pa.types.is_duration(kind):
            column = pa.chunked_array([column.to_pandas().dt.total_seconds()])
        try:
            grid.columns.append(column if column.type == pa.float64() else column.cast(pa.string()))
        except pa.ArrowException:
            grid.notes.append(f"{file}: column {name!r} holds {kind}, and is left out.")
            continue
        grid.names.append(name)
        if pa.types.is_dictionary(kind) or name in categorical:
            grid.declared[name] = "category"
        elif not pa.types.is_boolean(kind):
            grid.declared[name] = "date" if pa.types.is_temporal(column.type) else "number"
    return grid


def _json_lines(file: str, content: bytes, options: Options) -> Grid:
    text, encoding = files.decode(file, content, options)
    records: dict[int, Any] = {}
    line = 0
    try:
        if re.match(r"\s*\[", text):
            records = dict(enumerate(json.loads(text, strict=False), 1))
        else:
            for line, each in enumerate(re.split("\r\n|\r|\n", text), 1):
                if each.strip():
                    records[line] = json.loads(each, strict=False)
    except (ValueError, RecursionError) as why:
        raise InputError(
            f"{file}, line {line or getattr(why, 'lineno', 1)} is not a whole JSON record "
            f"({getattr(why, 'msg', why)}). Write one object on each line."
        ) from None
    names: dict[str, str] = {}
    first_spelt: dict[str, str] = {}
    for line, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{file}, record {line} is not a JSON object with named fields.")
        # Keys that differ in case are one field, unless a record has both.
        for key in (key for key in record if key not in names):
            twin = first_spelt.setdefault(caseless(key), key)
            names[key] = key if twin in record else twin
        files.check_shape(file, len(records), len(names))
    fields = list(dict.fromkeys(names.values()))
    renamed = ({names[key]: value for key, value in each.items()} for each in records.values())
    rows = (
        [_whole(as_text(record.get(name), options.decimal)) for name in fields]
        for record in renamed
    )
    columns = to_columns(file, rows, len(fields))
    return Grid(file, "JSON", columns, np.array(list(records)), list(map(_whole, fields)), encoding)


def _whole(text: str) -> str:
    """JSON can spell half a character, which Arrow refuses."""
    return text.encode(errors="replace").decode()
