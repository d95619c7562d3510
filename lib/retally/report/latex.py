"""Tables and figures as LaTeX files that compile as they are, in one column or in two."""

import math
import textwrap

import pandas as pd

from retally.escape import for_latex
from retally.report.tables import kind_of, texts

# In letters of small type: what fits a column of a two-column page, and what fits a page.
_COLUMN, _PAGE, _GAP = 46, 100, 2
_LINES_A_PAGE = 38
_SHRINK_TO_FIT = r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}"


def table(frame: pd.DataFrame, digits: int, caption: str, label: str) -> str:
    """A table as one float or, if it is too long for a page, as several.

    `longtable` would break it too, but refuses a page with two columns.
    """
    rows = texts(frame, digits)
    columns = [[row[j] for row in rows] for j in range(frame.shape[1])]
    kinds = [kind_of(frame.iloc[:, j], cells) for j, cells in enumerate(columns)]
    widths = _widths(list(frame.columns), columns, kinds)
    page = max(_PAGE, sum(widths) + _GAP * len(widths))
    layout = "".join(
        {"number": "r", "prose": rf"p{{{width / page:.2f}\textwidth}}"}.get(kind, "l")
        for kind, width in zip(kinds, widths, strict=True)
    )
    head = " & ".join(map(_heading, frame.columns, widths, kinds)) + r" \\"
    floating = "table" if sum(widths) + _GAP * len(widths) <= _COLUMN else "table*"
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    for number, part in enumerate(_parts(rows, widths)):
        lines += [rf"\begin{{{floating}}}", r"\centering\small\setlength{\tabcolsep}{4pt}"]
        if number:
            lines += [r"\addtocounter{table}{-1}\caption[]{Continued.}"]
        else:
            lines += [rf"\caption{{{for_latex(caption)}}}", rf"\label{{{label}}}"]
        lines += [
            r"\smallskip" + _SHRINK_TO_FIT + "{%",
            rf"\begin{{tabular}}{{{layout}}}",
            r"\toprule",
            head,
        ]
        lines += [r"\midrule", *map(_row, part), r"\bottomrule"]
        lines += [r"\end{tabular}}", rf"\end{{{floating}}}"]
    return "\n".join([*lines, ""])


def figure(name: str, caption: str, label: str) -> str:
    """A float that shows `NAME.pdf`, from whichever folder holds the two files."""
    lines = [
        rf"% Needs \usepackage{{graphicx}}, and {name}.pdf beside this file.",
        r"\begin{figure*}",
        r"\centering\graphicspath{{\CurrentFilePath/}}",
        rf"\includegraphics[width=\linewidth,height=0.8\textheight,keepaspectratio]{{{name}.pdf}}",
        rf"\caption{{{for_latex(caption)}}}",
        rf"\label{{{label}}}",
        r"\end{figure*}",
    ]
    return "\n".join([*lines, ""])


def _widths(headings: list[str], columns: list[list[str]], kinds: list[str]) -> list[int]:
    """Each column's width in letters. Prose shares what the other columns leave of a page."""
    widths = [
        max(1, *map(len, cells), *map(len, heading.split()), min(len(heading), 10))
        for heading, cells in zip(headings, columns, strict=True)
    ]
    prose = sum(width for width, kind in zip(widths, kinds, strict=True) if kind == "prose")
    spare = _PAGE - _GAP * len(widths) - (sum(widths) - prose)
    return [
        min(width, max(22, spare * width // prose)) if kind == "prose" else width
        for width, kind in zip(widths, kinds, strict=True)
    ]


def _heading(text: str, width: int, kind: str) -> str:
    lines = [for_latex(line) for line in textwrap.wrap(text, width, break_on_hyphens=False)]
    if len(lines) < 2 or kind == "prose":
        return for_latex(text)
    stacked, side = r"\\".join(lines), "r" if kind == "number" else "l"
    return rf"\begin{{tabular}}[b]{{@{{}}{side}@{{}}}}{stacked}\end{{tabular}}"


def _row(cells: list[str]) -> str:
    return " & ".join(map(for_latex, cells)) + r" \\"


def _parts(rows: list[list[str]], widths: list[int]) -> list[list[list[str]]]:
    parts: list[list[list[str]]] = [[]]
    used = 0
    for row in rows:
        # A narrow page holds fewer letters to the line than we reckon with, hence the margin.
        needed = max(
            math.ceil(1.3 * len(text) / width) if len(text) > width else 1
            for text, width in zip(row, widths, strict=True)
        )
        if parts[-1] and used + needed > _LINES_A_PAGE:
            parts, used = [*parts, []], 0
        parts[-1].append(row)
        used += needed
    return parts
