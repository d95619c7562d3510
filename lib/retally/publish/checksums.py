"""Checksums of what a file means, so that a comment or a folded heading changes none."""

import ast
import hashlib
import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.publish.notebooks import read_cells, tags


def digest(value: Any) -> str:
    """SHA-256 of anything that JSON can hold."""
    return hashlib.sha256(json.dumps(value, sort_keys=True, default=str).encode()).hexdigest()


def of_input(file: Path) -> str:
    """Of what a run can take from a file: its code or its values, without comments or prose."""
    if file.suffix == ".toml":
        # The order of the claims is that of the report.
        return digest(list(paths.read_toml(file).items()))
    if file.suffix == ".ipynb":
        cells = [cell for cell in read_cells(file) if is_code(cell)]
        return digest([(sorted(tags(cell)), code_of(cell["source"])) for cell in cells])
    return digest(code_of(file.read_bytes())) if file.suffix == ".py" else paths.sha256(file)


def of_output(file: Path) -> str:
    """Of a report's file. JupyterLab saves its view of a notebook in it, which does not count."""
    if file.suffix != ".ipynb":
        return paths.sha256(file)
    cells = (cell for cell in read_cells(file) if cell["source"])
    return digest([(cell["source"], list(map(_shown, cell.get("outputs", [])))) for cell in cells])


def of_outputs(base: Path, files: Iterable[Path]) -> dict[str, str]:
    """`of_output` by path, relative to `base`."""
    names = {file.relative_to(base).as_posix(): file for file in files if file.is_file()}
    return {name: of_output(names[name]) for name in sorted(names)}


def is_unaltered(file: Path, checksum: str | None) -> bool:
    """Whether a report's file is as it was written."""
    try:
        return file.is_file() and checksum in (paths.sha256(file), of_output(file))
    except InputError:
        return False


def is_code(cell: dict[str, Any]) -> bool:
    """Whether a cell holds more than prose or comments."""
    return bool(cell["cell_type"] == "code" and code_of(cell["source"]) != code_of(""))


def code_of(source: str | bytes) -> Any:
    """Code as nested lists, the same in any layout and under any version of Python."""
    try:
        return _tree(ast.parse(source))
    except SyntaxError:
        return source  # A cell with IPython's magics counts letter for letter.


def _tree(node: Any) -> Any:
    if isinstance(node, list):
        return [_tree(each) for each in node if not _says_nothing(each)]
    if not isinstance(node, ast.AST):
        return ascii(node)
    # Later versions add fields, which stay empty in code that earlier ones can read.
    fields = {name: _tree(value) for name, value in ast.iter_fields(node) if value is not None}
    return [type(node).__name__, {name: value for name, value in fields.items() if value != []}]


def _says_nothing(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _shown(output: dict[str, Any]) -> dict[str, str]:
    data = output.get("data", {"text": output.get("text", "")})
    return {kind: "".join(value).strip() for kind, value in data.items()}
