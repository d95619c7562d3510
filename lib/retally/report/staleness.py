"""Keep results and parameters together in a kernel whose cells may run in any order."""

import inspect
from collections.abc import Iterable
from typing import Any

from IPython.core.getipython import get_ipython

from retally.errors import InputError

_SLOT = "_retally_parameter_watch"


class ParameterWatch:
    """Notices a change to any of `names` in a notebook's globals, even one that is undone later.

    If the previous watch on these globals saw a change, all that was computed since then moves to
    `set_aside`. A cell that needs such a result then fails, where it would have used an old one.
    """

    def __init__(self, namespace: dict[str, Any], names: Iterable[str]) -> None:
        self._namespace = namespace
        self._values = {name: repr(namespace[name]) for name in names}
        self._changed: set[str] = set()
        previous: ParameterWatch | None = namespace.get(_SLOT)
        self._given: set[str] = (previous._given if previous else set(namespace)) | {*self._values}
        self.set_aside: dict[str, Any] = {}
        if previous and previous._look():
            stale = [name for name in namespace if self._is_result(name)]
            self.set_aside = {name: namespace.pop(name) for name in stale}
        namespace[_SLOT] = self
        if shell := get_ipython():
            if previous:
                shell.events.unregister("post_run_cell", previous._look)
            shell.events.register("post_run_cell", self._look)

    def check(self) -> None:
        """Refuse to go on if a parameter has changed."""
        if changed := self._look():
            raise InputError(
                f"{', '.join(sorted(changed))} changed after the report began, so these results "
                "are stale. Choose Run > Run All Cells."
            )

    def _look(self, _result: Any = None) -> set[str]:
        now = self._namespace
        self._changed |= {name for name, was in self._values.items() if repr(now.get(name)) != was}
        return self._changed

    def _is_result(self, name: str) -> bool:
        value = self._namespace[name]
        defined = inspect.isclass(value) or inspect.isfunction(value)
        imported = inspect.ismodule(value) or (defined and value.__module__ != "__main__")
        return not (imported or name in self._given or name.startswith("_"))
