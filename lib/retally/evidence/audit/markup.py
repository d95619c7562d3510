"""Rows of cells from the two forms that only printed tables have: LaTeX, and text from a PDF."""

import re

from retally.errors import InputError
from retally.evidence.audit.labels import CAPTION, is_summary

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*+\})*+\})*+\}"
_OPTION = r"(?:\s*\[[^\[\]]*\])*\s*"
_KINDS = r"(tabular[*xy]?|longtable|tabu|(?:long)?tblr|NiceTabular|array)"
_TABULAR = re.compile(
    rf"\\begin\{{{_KINDS}\}}(?:{_OPTION}{_GROUP})"
    # After a width comes the columns' layout.
    rf"(?:(?:(?<=width\}})|(?<=[cm]m\}})|(?<=in\}})){_OPTION}{_GROUP})?"
    rf"((?:(?!\\begin\{{{_KINDS}\}}).)*?)\\end\{{\1\}}",
    re.DOTALL,
)
_NO_CONTENT = re.compile(
    r"\\(?:(?:cell|row|text|arrayrule)?color|colorbox|cite[a-z]*|ref|label|caption|footnote|tnote"
    r"|textsuperscript|[hv]?phantom|[hv]space|rotatebox|scalebox|parbox|cline|cdashline|hhline"
    rf"|cmidrule|noalign|Xhline)\*?{_OPTION}(?:\([lr]*\))?{_GROUP}"
    rf"|\\(?:rule|specialrule|setlength)(?:{_OPTION}{_GROUP})+"
    r"|\\(?:(?:top|mid|bottom)rule|hline|hdashline|addlinespace|end[a-z]*(?:head|foot)"
    rf"|footnotemark|makecell|thead|shortstack|dag(?:ger)?|ddag(?:ger)?|ast|star)\b{_OPTION}"
    rf"|\^(?:{_GROUP}|\\[a-z]+|[^\s$&])"
)
_SPAN = re.compile(
    rf"\\multi(column|row){_OPTION}\{{\s*(-?\d{{1,3}})[.\d]*\s*\}}{_OPTION}({_GROUP}|\*)"
)
_SYMBOLS = (
    (r"\\(?:textpm|pm)(?![a-z])", " ± "),
    (r"(?<=\d)[$}]*_\{(?=\s*[\d.]+\s*\})", " ± "),
    (r"\\(?:%|percent)", "%"),
    (r"\\(?:[,;: \\]|quad)|~", " "),
    (r"\\Delta", "Δ"),
    (r"\\[a-zA-Z]+|(?<!\\)[_$]|[{}\\]", ""),
)
_VALUE = (
    r"(?:[*†‡]*\d*[.,·]?\d+ ?%?[*†‡•◦a-z]*(?: ?(?:±|\+/?-) ?[\d.,]+%?| ?\([±\d.,% –-]+\))?[*†‡]*"
)
_VALUE += r"(?: [*†‡•◦]+)?|[-–—]+|n/a|N/A)"
_PASTED_ROW = re.compile(rf"([^,;|&\t\"]*?[^\W\d_][^,;|&\t\" ]*)((?: {_VALUE})+)")
_PASTED_NAME = re.compile(r"(?i:data sets?|naive bayes|random forest|\S+)(?i: score| \(\S+\))*")


def is_latex(text: str) -> bool:
    """Whether this is a tabular environment, or some rows of one."""
    return bool(re.search(rf"\\begin\{{{_KINDS}\}}|&.*\\\\\s*(?:\\\w+\s*)?$", text, re.MULTILINE))


def latex_rows(file: str, text: str, table: int | None) -> list[list[str]]:
    """The rows of one table. A cell that spans several columns or rows stands in each."""
    text = _NO_CONTENT.sub("", re.sub(r"(?<!\\)%.*", "", text.replace("\\\\%", "\\\\ %")))
    # A tabular of one column inside a cell only breaks its lines.
    text = _TABULAR.sub(lambda found: found[0] if "&" in found[2] else f"{{{found[2]}}}", text)
    bodies = [found[2] for found in _TABULAR.finditer(text)] or [text]
    if not 1 <= (table or 1) <= len(bodies) or (table is None and len(bodies) > 1):
        raise InputError(
            f"The tables in {file} are numbered 1 to {len(bodies)}. Choose one with --table."
        )
    body = bodies[(table or 1) - 1]
    lines = _split(
        body,
        r"\\\\\*?(?:\[[^\]]*\])?|\\tabularnewline"
        if "\\\\" in body or "\\tabularnewline" in body
        else "\n",
    )
    rows: list[list[str]] = []
    copies: dict[tuple[int, int], str] = {}
    for i, line in enumerate(lines):
        row: list[str] = []
        rows.append(row)
        cells = _split(line, "&")
        for cell in cells:
            spans = {kind: int(count) for kind, count, _ in _SPAN.findall(cell)}
            height, text = spans.get("row", 1), _plain(_SPAN.sub("", cell))
            # A heading across the whole table belongs to no column.
            for _ in range(spans.get("column", 1) if len(cells) > 1 else 1):
                others = range(i + height + 1, i) if height < 0 else range(i + 1, i + height)
                copies |= {(other, len(row)): text for other in others}
                row.append(text)
    return [[c or copies.get((i, j), "") for j, c in enumerate(row)] for i, row in enumerate(rows)]


def _split(text: str, mark: str) -> list[str]:
    """Part the text at each mark that is neither escaped nor in braces."""
    parts, start, depth = [], 0, 0
    for token in re.finditer(rf"({mark})|\\.|[{{}}]", text):
        depth += (token[0] == "{") - (token[0] == "}")
        if token[1] and depth <= 0:
            parts.append(text[start : token.start()])
            start = token.end()
    return [*parts, text[start:]]


def _plain(cell: str) -> str:
    # A macro with no text, such as \ours, goes by its name.
    if macro := re.fullmatch(r"\s*\\([a-zA-Z]+)(?:\{\})?\s*", cell):
        return "±" if macro[1] == "pm" else macro[1]
    for pattern, replacement in _SYMBOLS:
        cell = re.sub(pattern, replacement, cell)
    return " ".join(cell.split())


def pasted_rows(text: str) -> list[list[str]] | None:
    """The rows of a table with only spaces between its cells, which may hold spaces too."""
    lines = [line.strip() for line in text.splitlines()]
    found = {
        i: (row[1], re.findall(rf" ({_VALUE})(?= |$)", row[2]))
        for i, line in enumerate(lines)
        if len(line) < 1000
        and (row := _PASTED_ROW.fullmatch(re.sub(" +", " ", line)))
        and re.search(r"\d[.,·]\d", row[2])
        and not CAPTION.match(line)
    }
    with_decimals = [i for i, line in enumerate(lines) if re.search(r"\d[.,·]\d", line)]
    if 2 * len(found) <= len(with_decimals):
        return None
    # In "Model 2 76.25" the 2 belongs to the name.
    width = min((is_summary(label), len(values)) for label, values in found.values())[1]
    rows = [[line] for line in lines]
    for i in (i for i in with_decimals if i >= min(found) and i not in found):
        rows[i] = lines[i].split() if len(re.findall(r"\d[.,·]\d", lines[i])) >= width else rows[i]
    for i, (label, values) in found.items():
        extra = len(values) - width if "".join(values[:-width]).isdecimal() else 0
        rows[i] = [" ".join([label, *values[:extra]]), *values[extra:]]
    for i in reversed(range(min(found))):
        for names in (re.split(r"\s{2,}", lines[i]), _PASTED_NAME.findall(lines[i])):
            if len(names) in (width, width + 1):
                rows[i] = [""] * (len(names) == width) + names
                return rows
    return rows
