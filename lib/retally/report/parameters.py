"""Check a notebook's parameters before anything is computed from them."""

import ast
import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from itertools import takewhile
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


def optional(description: str, *kinds: type) -> Allowed:
    """None, or a value of one of these types."""
    return Allowed(description, lambda value: value is None or type(value) in kinds)


def _one_of(options: tuple[Any, ...]) -> Allowed:
    typed = [(type(option), option) for option in options]
    text = "one of " + ", ".join(map(repr, options))
    return Allowed(text, lambda value: (type(value), value) in typed)


_COMMON = {
    "profile": _one_of(("full", "quick")),
    "seed": whole(0, 2**31 - 1),
    "n_jobs": Allowed(
        "-1 or a positive whole number", lambda v: v == -1 or whole(1, 9999).accepts(v)
    ),
    "scheduler": optional("a Dask scheduler's address", str),
}


def checked_parameters(
    namespace: Mapping[str, Any], choices: Mapping[str, Allowed | tuple[Any, ...]]
) -> dict[str, Any]:
    """The common parameters and the notebook's own `choices`, read from its globals."""
    allowed = _COMMON | {k: _one_of(v) if isinstance(v, tuple) else v for k, v in choices.items()}
    for name in sorted(_names_set(namespace.get("In", [])) - allowed.keys()):
        if namespace.get(name) in (None, {}):
            continue
        if name == "data":
            raise InputError("To study your own data, use the notebook in notebooks/your-data/.")
        raise InputError(f"There is no parameter {name!r}. {suggestion(name, allowed)}")
    for name, values in allowed.items():
        if name not in namespace:
            raise InputError(f"The parameter {name} is not set: run the first cell of code.")
        if not values.accepts(namespace[name]):
            raise InputError(f"{name} must be {values.description}, not {namespace[name]!r}.")
    return {name: namespace[name] for name in allowed}


def _names_set(history: list[str]) -> set[str]:
    """The names in the parameters cell as it was last run, and in any that papermill added.

    Only the kernel's history shows a slip that was typed in JupyterLab and never saved.
    """
    cells = [_assigned(cell) for cell in history]
    starts = [position for position, names in enumerate(cells) if names >= _COMMON.keys()]
    return set().union(*takewhile(bool, cells[starts[-1] :])) if starts else set()


def _assigned(cell: str) -> set[str]:
    """The names that a cell sets, if that is all that it does."""
    try:
        module = ast.parse(cell)
    except SyntaxError:
        return set()
    nodes = list(ast.walk(module))
    only_sets = all(isinstance(each, ast.Assign | ast.AnnAssign) for each in module.body)
    if not only_sets or any(isinstance(node, ast.Call) for node in nodes):
        return set()
    return {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
