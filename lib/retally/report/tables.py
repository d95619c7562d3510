"""One table as HTML, plain text and CSV. Cells are always text, never markup."""

import re
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from retally.escape import for_spreadsheet

_SHORT_CELL, _LONG_CELL = 22, 40
_PRINTED = re.compile(r"(^|, )printed\b")


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """One row of headings, with a meaningful index turned into columns."""
    table = table.set_axis([_heading(column) for column in table.columns], axis="columns")
    if table.index.names == [None] and pd.api.types.is_integer_dtype(table.index):
        return table.reset_index(drop=True)
    names = [name or "" for name in table.index.names]
    return table.reset_index(names=names, allow_duplicates=True)


def as_html(table: pd.DataFrame, digits: int) -> str:
    """A `<table>` with numbers on the right, and what the paper printed in italics."""
    cells = texts(table, digits)
    kinds = [kind_of(table.iloc[:, j], [row[j] for row in cells]) for j in range(table.shape[1])]

    def cell(tag: str, column: int, text: str, is_printed: bool) -> str:
        kind, heading = kinds[column], table.columns[column]
        is_printed = is_printed or bool(_PRINTED.search(heading))
        style = "text-align:left;" * (kind != "number") + "font-style:italic" * is_printed
        attributes = f' class="{kind}{" printed" * is_printed}"' + f' style="{style}"' * bool(style)
        # A phone stacks a table of prose, and then each cell needs its heading.
        attributes += f' data-heading="{escape(heading)}"' * ("prose" in kinds and tag == "td")
        return f"<{tag}{attributes}>{escape(text)}</{tag}>"

    def row(tag: str, own: Any) -> str:
        labels = (text for text, kind in zip(own[:2], kinds, strict=False) if kind != "prose")
        is_printed = tag == "td" and any(map(_PRINTED.search, labels))
        return f"<tr>{''.join(cell(tag, j, text, is_printed) for j, text in enumerate(own))}</tr>\n"

    body = "".join(row("td", own) for own in cells)
    return f"<table>\n<thead>{row('th', table.columns)}</thead>\n<tbody>\n{body}</tbody></table>"


def as_text(table: pd.DataFrame, digits: int) -> str:
    """Every cell, none elided, since this is what nbval compares."""
    return "\n".join(" | ".join(row) for row in [list(table.columns), *texts(table, digits)])


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write `table` without its index, to six significant digits, safe to open in a spreadsheet."""
    safe = table.rename(columns=for_spreadsheet)
    for j, (_, column) in enumerate(table.items()):
        if pd.api.types.is_float_dtype(column):
            safe.isetitem(j, (column.round(10) + 0.0).array)
        elif not _numeric(column):
            safe.isetitem(j, column.astype(object).map(for_spreadsheet).array)
    path.parent.mkdir(parents=True, exist_ok=True)
    safe.to_csv(path, index=False, float_format="%.6g", lineterminator="\n")


def _heading(column: Any) -> str:
    levels = column if isinstance(column, tuple) else (column,)
    return ", ".join(str(level) for level in levels if level != "")


def _numeric(column: pd.Series) -> bool:
    return pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column)


def kind_of(column: pd.Series, cells: list[str]) -> str:
    """How to lay a column out: as a "number", a "label", a "phrase" or "prose"."""
    if _numeric(column):
        return "number"
    longest = max(map(len, cells), default=0)
    return "prose" if longest > _LONG_CELL else "phrase" if longest > _SHORT_CELL else "label"


def texts(table: pd.DataFrame, digits: int) -> list[list[str]]:
    """Each row's cells as they are shown."""
    return [[_cell(value, digits) for value in row] for row in table.itertuples(index=False)]


def _cell(value: Any, digits: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{round(float(value), 10):z.{digits}f}"
    return f"{value}"
