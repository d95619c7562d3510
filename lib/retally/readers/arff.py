"""Weka's ARFF files. SciPy's reader takes no strings, sparse rows or letters beyond ASCII."""

import io
import re
from collections.abc import Iterator

import numpy as np

from retally.errors import InputError
from retally.readers.account import counted
from retally.readers.files import decode
from retally.readers.grid import Grid, to_columns
from retally.readers.options import Options

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S.*)", re.I)
_UP_TO_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+")
_VALUE = re.compile(rf"(?:^|[,\t])\s*((?:\d+\s+)?(?:{_QUOTED})|[^,\t]*)")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}


def read_arff(file: str, content: bytes, options: Options) -> Grid:
    """Read dense or sparse rows. Attributes declared nominal stay so, even if they are digits."""
    text, encoding = decode(content, options.encoding)
    lines = _lines(text)
    kinds: list[tuple[str, str]] = []
    for number, line in lines:
        if line.lower() == "@data":
            break
        if (match := _ATTRIBUTE.fullmatch(line)) and match[2].lower() != "relational":
            kinds.append((_unquote(match[1]), match[2]))
        elif not line.lower().startswith("@relation"):
            raise InputError(f"{file}, line {number} is neither @data nor a plain @attribute.")
    if not kinds:
        raise InputError(f"{file} declares no @attribute.")
    # A sparse row leaves out zeros, and the first value of each nominal attribute.
    unstated = [_unquote(_values(k.strip("{}"))[0]) if k[0] == "{" else "0" for _, k in kinds]
    numbers: list[int] = []

    def rows() -> Iterator[list[str]]:
        for number, line in lines:
            numbers.append(number)
            yield _row(f"{file}, line {number}", line, unstated)

    columns = to_columns(file, rows(), len(kinds))
    return Grid(
        file,
        "ARFF",
        [name for name, _ in kinds],
        columns,
        np.array(numbers),
        encoding,
        decimal=".",
        nominal={name for name, kind in kinds if kind[0] == "{"},
    )


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8"), 1):
        if "%" in line and (code := _UP_TO_COMMENT.match(line)):
            line = code[0]
        if line := line.strip():
            yield number, line


def _values(line: str) -> list[str]:
    return _VALUE.findall(line) if re.search("['\"\t]", line) else line.split(",")


def _unquote(value: str) -> str:
    value = value.strip()
    if len(value) < 2 or value[0] not in "'\"" or value[-1] != value[0]:
        return value
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), value[1:-1])


def _row(place: str, line: str, unstated: list[str]) -> list[str]:
    if line[0] != "{":
        row = list(map(_unquote, _values(line)))
        if len(row) != len(unstated):
            found = counted(len(row), "value")
            raise InputError(f"{place} has {found} for {counted(len(unstated), 'attribute')}.")
        return row
    row = unstated.copy()
    for entry in filter(str.strip, _values(line[1:].removesuffix("}"))):
        index, _, value = entry.strip().partition(" ")
        if not index.isdecimal() or int(index) >= len(row) or not line.endswith("}"):
            raise InputError(f"{place}: {entry!r} is not an attribute's index and a value.")
        row[int(index)] = _unquote(value)
    return row
