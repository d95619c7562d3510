"""The one error that stands for a user's mistake rather than a bug."""


class InputError(ValueError):
    """A file, parameter or name cannot be used. The message is one line that says why."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: in a notebook, show the line and no traceback.
        return [f"{type(self).__name__}: {self}"]
