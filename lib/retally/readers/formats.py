"""From a path to a grid, by its format. Parquet and JSON Lines need little, and are here."""

import json
import re
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from retally import paths
from retally.errors import InputError
from retally.readers import files
from retally.readers.arff import read_arff
from retally.readers.delimited import delimited_cells, read_delimited
from retally.readers.folders import read_texts
from retally.readers.grid import Grid, as_text, fold, to_columns
from retally.readers.options import Options
from retally.readers.spreadsheets import SIGNATURES, read_spreadsheet, spreadsheet_cells


def read_grid(path: Path, name: str, options: Options, expected: Sequence[str]) -> Grid:
    """Read a file or folder that messages call `name`; `expected` are likely column names."""
    with files.reading(path):
        if path.is_dir():
            return read_texts(path, name, options)
        content, suffix = files.unpack(path)
    if not content or content.isspace():
        raise InputError(f"{name} is empty.")
    with ThreadPoolExecutor(1) as pool:
        checksum = pool.submit(paths.sha256, path)
        if content.startswith(SIGNATURES):
            grid = read_spreadsheet(name, content, options, expected)
        elif content.startswith(b"PAR1") and suffix not in (".csv", ".tsv"):
            grid = _parquet(name, content)
        elif suffix == ".arff":
            grid = read_arff(name, content, options)
        elif suffix in (".jsonl", ".ndjson", ".json"):
            grid = _json_lines(name, content, options)
        else:
            grid = read_delimited(name, content, suffix, options, expected)
    grid.checksums = {str(path): checksum.result()}
    if not len(grid.rows):
        raise InputError(f"{name} has a header but no rows.")
    grid.name_columns()
    return grid


def read_cells(path: Path, options: Options) -> list[list[str]]:
    """Every row of a small text table or sheet as it is written, titles and header included."""
    with files.reading(path):
        content, suffix = files.unpack(path)
    if content.startswith(SIGNATURES):
        return list(spreadsheet_cells(path.name, content, options))
    return delimited_cells(path.name, content, suffix, options)


def _parquet(file: str, content: bytes) -> Grid:
    try:
        metadata = pyarrow.parquet.read_metadata(pa.BufferReader(content))
        files.check_shape(file, metadata.num_rows, metadata.num_columns)
        groups = map(metadata.row_group, range(metadata.num_row_groups))
        files.check_bytes(file, sum(group.total_byte_size for group in groups))
        # Kept as dictionaries, since a few long strings may stand for gigabytes.
        source = pyarrow.parquet.ParquetFile(
            pa.BufferReader(content), read_dictionary=range(metadata.num_columns)
        )
        table, declared = source.read(), metadata.schema.to_arrow_schema()
    except (pa.ArrowException, OSError) as why:
        raise InputError(f"{file} cannot be read as Parquet: {why}") from None
    grid = Grid(file, "Parquet", [], [], np.arange(table.num_rows) + 1, decimal=".")
    size = 0
    for spec, column in zip(declared, table.columns, strict=True):
        for chunk in column.chunks if pa.types.is_dictionary(column.type) else ():
            lengths = pa.compute.binary_length(chunk.dictionary).take(chunk.indices)
            files.check_bytes(file, size := size + (pa.compute.sum(lengths).as_py() or 0))
        if pa.types.is_dictionary(spec.type) or pa.types.is_boolean(spec.type):
            grid.nominal.add(spec.name)
        try:
            is_number = pa.types.is_integer(spec.type) or pa.types.is_float64(spec.type)
            grid.columns.append(column if is_number else column.cast(pa.string()))
            grid.names.append(spec.name)
        except pa.ArrowException:
            grid.notes.append(f"{file}: column {spec.name!r} holds {spec.type}, and is left out.")
    return grid


def _json_lines(file: str, content: bytes, options: Options) -> Grid:
    text, encoding = files.decode(content, options.encoding)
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
    for line, record in records.items():
        if not isinstance(record, dict):
            raise InputError(f"{file}, record {line} is not a JSON object with named fields.")
        # Keys that differ in case are one field, unless a record has both.
        for key in [key for key in record if key not in names]:
            twin = next((k for k in names if fold(k) == fold(key) and k not in record), key)
            names[key] = names.get(twin, key)
        files.check_shape(file, len(records), len(names))
    fields = list(dict.fromkeys(names.values()))
    renamed = ({names[key]: value for key, value in each.items()} for each in records.values())
    # JSON can spell half a character, which Arrow refuses.
    rows = ([as_text(r.get(f)).encode(errors="replace").decode() for f in fields] for r in renamed)
    columns = to_columns(file, rows, len(fields))
    return Grid(file, "JSON", fields, columns, np.array(list(records)), encoding, decimal=".")
