"""The source notebooks: which there are, their parameters, and the cells that a run uses."""

import ast
import hashlib
import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retally import parts, paths
from retally.errors import InputError
from retally.suggest import suggestion


def notebook_path(key: str) -> Path:
    """Where a paper's notebook is."""
    return paths.root() / "notebooks" / f"{key}.ipynb"


def chosen_keys(wanted: Sequence[str] = ()) -> list[str]:
    """The keys asked for, or else every notebook that has a folder in `data/papers/`."""
    folders = sorted((paths.root() / "data" / "papers").iterdir())
    known = [folder.name for folder in folders if notebook_path(folder.name).is_file()]
    for key in wanted:
        if key not in known:
            raise InputError(f"There is no notebook {key!r}. {suggestion(key, known)}")
    return list(dict.fromkeys(wanted)) or known


def default_parameters(key: str) -> dict[str, Any]:
    """The literals in the cell tagged `parameters`."""
    cells = _cells(notebook_path(key))
    source = "\n".join("".join(cell["source"]) for cell in cells if "parameters" in tags(cell))
    try:
        statements: list[Any] = ast.parse(source).body
        return {each.targets[0].id: ast.literal_eval(each.value) for each in statements}
    except (SyntaxError, ValueError, AttributeError) as error:
        raise InputError(f"The parameters cell of {key} may hold only `name = literal`.") from error


def cells_checksum(notebook: Path) -> str:
    """Of what was written in a notebook: JupyterLab saves outputs and metadata on any run."""
    cells = [(cell["cell_type"], tags(cell), "".join(cell["source"])) for cell in _cells(notebook)]
    return hashlib.sha256(json.dumps([cell for cell in cells if cell[-1]]).encode()).hexdigest()


def _cells(notebook: Path) -> list[Any]:
    try:
        return list(json.loads(notebook.read_bytes())["cells"])
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{notebook} is damaged: it cannot be read as a notebook.") from error


def typed(text: str, default: Any) -> Any:
    """Read a value from the command line. Where text is expected, `007` stays text."""
    if isinstance(default, str) or default is None:
        return text
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError):
            return json.loads(json.dumps(parse(text)))
    return text


def tags(cell: Mapping[str, Any]) -> list[str]:
    """A cell's tags."""
    return list(cell["metadata"].get("tags", []))


def applicable_cells(cells: Sequence[Any], has_own_data: bool) -> Iterator[Any]:
    """The cells outside the part that this run skips."""
    part = parts.BOTH
    for cell in cells:
        if cell["cell_type"] == "code":
            part = parts.started_part(cell["source"]) or part
        if parts.applies(part, has_own_data):
            yield cell
