"""Check a notebook's parameters before anything is computed from them."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from retally.errors import InputError
from retally.suggest import suggestion


@dataclass(frozen=True)
class Allowed:
    """The values that a parameter may take."""

    description: str
    accepts: Callable[[Any], bool]


def whole(low: int, high: int) -> Allowed:
    """A whole number from `low` to `high`."""
    text = f"a whole number from {low} to {high}"
    return Allowed(text, lambda value: type(value) is int and low <= value <= high)


def number(low: float, high: float = math.inf) -> Allowed:
    """A number strictly between `low` and `high`."""
    text = f"a number above {low:g}" + (f" and below {high:g}" if high < math.inf else "")
    return Allowed(text, lambda value: type(value) in (int, float) and low < value < high)


def _one_of(options: tuple[Any, ...]) -> Allowed:
    typed = [(type(option), option) for option in options]
    text = "one of " + ", ".join(map(repr, options))
    return Allowed(text, lambda value: (type(value), value) in typed)


def _optional(description: str, *kinds: type) -> Allowed:
    return Allowed(description, lambda value: value is None or type(value) in kinds)


_FIRST = {
    "profile": _one_of(("full", "quick")),
    "seed": whole(0, 2**31 - 1),
    "n_jobs": Allowed(
        "-1 or a positive whole number", lambda v: v == -1 or whole(1, 9999).accepts(v)
    ),
    "data": _optional("a path, or a list of paths", str, list),
    "target": _optional("a column's name or position", str, int),
}
_LAST = {
    "predict": _optional("a path", str),
    "groups": _optional("a column's name or position", str, int),
    "load_options": _optional("a dictionary of options for load", dict),
    "scheduler": _optional("a Dask scheduler's address", str),
}


def checked_parameters(
    namespace: Mapping[str, Any], choices: Mapping[str, Allowed | tuple[Any, ...]]
) -> dict[str, Any]:
    """The common parameters and the paper's own `choices`, read from a notebook's globals."""
    own = {k: _one_of(v) if isinstance(v, tuple) else v for k, v in choices.items()}
    allowed = _FIRST | own | _LAST
    for name in _injected_names(namespace):
        if name not in allowed:
            raise InputError(f"There is no parameter {name!r}. {suggestion(name, allowed)}")
    values = {name: namespace[name] for name in allowed}
    for name, value in values.items():
        if not allowed[name].accepts(value):
            raise InputError(f"{name} must be {allowed[name].description}, not {value!r}.")
    for name in "target", "predict", "groups", "load_options":
        if values["data"] is None and values[name] not in (None, {}):
            raise InputError(f"{name} applies to your own data, so data must be given too.")
    return values


def _injected_names(namespace: Mapping[str, Any]) -> list[str]:
    """What papermill set. It only warns of a misspelt name, and would run with the default."""
    cells = [cell for cell in namespace.get("In", []) if cell.startswith("# Parameters\n")]
    nodes = (node for cell in cells[-1:] for node in ast.walk(ast.parse(cell)))
    return [n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)]
