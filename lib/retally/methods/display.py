"""Tables of rules and explanations, whose text pandas would cut off at 50 characters."""

from contextlib import AbstractContextManager
from typing import Any

import pandas as pd


def _uncut() -> AbstractContextManager[Any]:
    """pandas takes these as options only, so they are set for one rendering and then restored."""
    return pd.option_context("display.max_colwidth", None, "display.max_columns", None)


class ReadableFrame(pd.DataFrame):
    """A DataFrame that displays all its columns and the whole of each cell, as do its slices.

    A long table still shows only its first and last rows.
    """

    @property
    def _constructor(self) -> type["ReadableFrame"]:
        return ReadableFrame

    @property
    def _constructor_sliced(self) -> type["ReadableSeries"]:
        return ReadableSeries

    def __repr__(self) -> str:
        with _uncut():
            return super().__repr__()

    def _repr_html_(self) -> str | None:
        with _uncut():
            html: str | None = super()._repr_html_()  # type: ignore[misc]
        if html is None:
            return None
        # Sentences read from the left, and two $ signs in a rule are no formula.
        for tag in "<td", "<th":
            html = html.replace(f"{tag}>", f'{tag} style="text-align: left">')
        return f'<div class="tex2jax_ignore mathjax_ignore">{html}</div>'


class ReadableSeries(pd.Series):
    """A Series that displays the whole of each cell."""

    @property
    def _constructor(self) -> type["ReadableSeries"]:
        return ReadableSeries

    @property
    def _constructor_expanddim(self) -> type[ReadableFrame]:
        return ReadableFrame

    def __repr__(self) -> str:
        with _uncut():
            return super().__repr__()

    def _repr_html_(self) -> str | None:
        return ReadableFrame({self.name or "": self})._repr_html_()
