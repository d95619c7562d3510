"""One table as HTML, plain text, CSV and LaTeX. Cells are always text, never markup."""

from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from retally.escape import for_latex, for_spreadsheet

_SHORT_CELL, _LONG_CELL = 22, 40
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def flat(table: pd.DataFrame) -> pd.DataFrame:
    """One row of headings, with a meaningful index turned into columns."""
    table = table.set_axis([_heading(column) for column in table.columns], axis="columns")
    if table.index.names == [None] and pd.api.types.is_integer_dtype(table.index):
        return table.reset_index(drop=True)
    names = [name or "" for name in table.index.names]
    return table.reset_index(names=names, allow_duplicates=True)


def as_html(table: pd.DataFrame, digits: int) -> str:
    """A `<table>` with numbers on the right."""
    cells = _cells(table, digits)
    kinds = [_kind(table.iloc[:, j], [row[j] for row in cells]) for j in range(table.shape[1])]

    def row(tag: str, texts: Any) -> str:
        pairs = zip(kinds, texts, strict=True)
        return "<tr>" + "".join(f"<{tag}{k}>{escape(t)}</{tag}>" for k, t in pairs) + "</tr>\n"

    body = "".join(row("td", texts) for texts in cells)
    return f"<table>\n<thead>{row('th', table.columns)}</thead>\n<tbody>\n{body}</tbody></table>"


def as_text(table: pd.DataFrame, digits: int) -> str:
    """Every cell, none elided, since this is what nbval compares."""
    return "\n".join(" | ".join(row) for row in [list(table.columns), *_cells(table, digits)])


def as_latex(table: pd.DataFrame, digits: int, caption: str, label: str) -> str:
    """A `table` environment that needs booktabs and graphicx."""
    cells = _cells(table, digits)
    wide = [any(len(row[j]) > _LONG_CELL for row in cells) for j in range(table.shape[1])]
    paragraph = rf"p{{{0.9 / max(sum(wide), 1):.2f}\linewidth}}"
    layout = "".join(
        paragraph if wide[j] else "r" if _numeric(table.iloc[:, j]) else "l"
        for j in range(table.shape[1])
    )
    head, *body = (" & ".join(map(for_latex, row)) + r" \\" for row in [[*table.columns], *cells])
    lines = [r"\begin{table}", r"\centering\small", rf"\caption{{{for_latex(caption)}}}"]
    lines += [rf"\label{{{label}}}", _SHRINK_TO_FIT + "{%", rf"\begin{{tabular}}{{{layout}}}"]
    lines += [r"\toprule", head, r"\midrule", *body, r"\bottomrule"]
    lines += [r"\end{tabular}}", r"\end{table}", ""]
    return "\n".join(lines)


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


def _kind(column: pd.Series, texts: list[str]) -> str:
    if _numeric(column):
        return ' class="number"'
    longest = max(map(len, texts), default=0)
    kind = "prose" if longest > _LONG_CELL else "phrase" if longest > _SHORT_CELL else "label"
    return f' class="{kind}" style="text-align:left"'


def _cells(table: pd.DataFrame, digits: int) -> list[list[str]]:
    return [[_cell(value, digits) for value in row] for row in table.itertuples(index=False)]


def _cell(value: Any, digits: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, float | np.floating):
        return f"{round(float(value), 10):z.{digits}f}"
    return f"{value}"
