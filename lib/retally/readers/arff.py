"""Weka's ARFF files. SciPy's reader takes no strings, sparse rows or letters beyond ASCII."""

import io
import re
from collections.abc import Iterator

import numpy as np

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.files import decode
from retally.readers.grid import Grid, to_columns
from retally.readers.options import Options

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(
    rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date)\b.*)",
    re.I,
)
_UP_TO_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+")
_VALUE = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")
_WEIGHT = re.compile(r"(?<=.)\{\s*[\d.eE+-]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"": "category", "string": "category", "date": "date"}


def read_arff(file: str, content: bytes, options: Options) -> Grid:
    """Read dense or sparse rows, with the types and values that the header declares."""
    text, encoding = decode(file, content, options)
    lines = _lines(text)
    grid = Grid(file, "ARFF", [], np.empty(0), encoding=encoding)
    nominal: dict[int, dict[str | None, None]] = {}
    for number, line in lines:
        if line.lower() == "@data":
            break
        if match := _ATTRIBUTE.fullmatch(line):
            if match[2] is not None:
                nominal[len(grid.names)] = dict.fromkeys(map(_value, _split(match[2])))
            grid.names.append(_value(match[1]) or "")
            grid.declared[grid.names[-1]] = _KINDS.get((match[3] or "").lower(), "number")
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{file}, line {number} is neither @data nor a plain @attribute.")
    if not grid.names:
        raise InputError(f"{file} declares no @attribute.")
    # A sparse row leaves out zeros, and the first value of each nominal attribute.
    unstated = [next(iter(nominal.get(j, "0"))) for j in range(len(grid.names))]
    numbers: list[int] = []

    def rows() -> Iterator[list[str | None]]:
        for number, line in lines:
            line, weights = _WEIGHT.subn("", line) if line[-1] == "}" else (line, 0)
            if weights and not grid.notes:
                grid.notes.append(f"{file} gives its rows weights, which no method here uses.")
            numbers.append(number)
            row = _row(place := f"{file}, line {number}", line.rstrip(", \t"), unstated)
            for j, values in nominal.items():
                if row[j] and row[j] not in values:
                    name = grid.names[j]
                    raise InputError(f"{place}: {quoted([row[j]])} is not declared for {name!r}.")
            yield row

    grid.columns, grid.rows = to_columns(file, rows(), len(unstated)), np.array(numbers)
    return grid


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.StringIO(text, newline=None), 1):
        if "%" in line and (code := _UP_TO_COMMENT.match(line)):
            line = code[0]
        if line := line.strip():
            yield number, line


def _split(line: str) -> list[str]:
    if "," not in line:
        return re.findall(rf"{_QUOTED}|\S+", line) or [""]
    return _VALUE.findall(line) if re.search("['\"\t]", line) else line.split(",")


def _value(written: str) -> str | None:
    """Only a bare question mark is a gap."""
    value = written.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return None if value == "?" else value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])


def _row(place: str, line: str, unstated: list[str | None]) -> list[str | None]:
    if not line.startswith("{"):
        row = list(map(_value, _split(line)))
        if len(row) != len(unstated):
            found = counted(len(row), "value")
            raise InputError(f"{place} has {found} for {counted(len(unstated), 'attribute')}.")
        return row
    row = unstated.copy()
    for entry in filter(str.strip, _VALUE.findall(line[1:].removesuffix("}"))):
        index, _, value = entry.strip().partition(" ")
        if not re.fullmatch(r"\d{1,9}", index) or int(index) >= len(row) or line[-1] != "}":
            raise InputError(f"{place}: {quoted(entry)} is not an attribute's index and a value.")
        row[int(index)] = _value(value)
    return row
