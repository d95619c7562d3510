"""The source notebooks: which there are, their cells and their parameters."""

import ast
import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.suggest import suggestion

PARAMETER_TAGS = frozenset({"parameters", "injected-parameters"})


def notebook_path(key: str, own_data: bool = False) -> Path:
    """Where a paper's replication is, or the notebook that tries its method on a user's data."""
    return paths.root() / "notebooks" / ("your-data" if own_data else "") / f"{key}.ipynb"


def chosen_keys(wanted: Sequence[str] = (), own_data: bool = False) -> list[str]:
    """The keys asked for, or else every notebook that has a folder in `data/papers/`."""
    folders = sorted((paths.root() / "data" / "papers").iterdir())
    known = [folder.name for folder in folders if notebook_path(folder.name, own_data).is_file()]
    place = notebook_path("", own_data).parent
    if not known:
        raise InputError(f"There is no paper's notebook in {place}.")
    for key in wanted:
        if key not in known:
            raise InputError(f"There is no notebook {key!r}. {suggestion(key, known)}")
    return list(dict.fromkeys(wanted)) or known


def read_cells(notebook: Path) -> list[dict[str, Any]]:
    """A notebook's cells, each with its source as one text."""
    try:
        cells = json.loads(notebook.read_bytes())["cells"]
        return [cell | {"source": "".join(cell["source"])} for cell in cells]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{notebook} is damaged: it cannot be read as a notebook.") from error


def tags(cell: Mapping[str, Any]) -> list[str]:
    """A cell's tags."""
    return list(cell["metadata"].get("tags", []))


def saved_parameters(notebook: Path) -> dict[str, Any]:
    """The literals in the cell tagged `parameters`."""
    source = "\n".join(c["source"] for c in read_cells(notebook) if "parameters" in tags(c))
    try:
        statements: list[Any] = ast.parse(source).body
        return {each.targets[0].id: ast.literal_eval(each.value) for each in statements}
    except (SyntaxError, ValueError, AttributeError) as error:
        message = f"The parameters cell of {notebook} may hold only `name = literal`."
        raise InputError(message) from error


def typed(text: str, default: Any) -> Any:
    """Read a value from the command line. Where text is expected, `007` stays text."""
    if isinstance(default, str) or default is None:
        return text
    for parse in json.loads, ast.literal_eval:
        with suppress(ValueError, SyntaxError, TypeError):
            return json.loads(json.dumps(parse(text)))
    return text
