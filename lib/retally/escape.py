"""Keep text as text in LaTeX, Markdown and spreadsheets."""

import re
from typing import Any

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    **{"~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "\\": r"\textbackslash{}"},
    **{"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "\n": " ", "\r": " "},
    # After a row's closing \\, a bracket or a star would be read as its option.
    **{"[": "{[}", "]": "{]}", "*": "{*}"},
    **{"×": r"$\times$", "−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "≠": r"$\ne$", "±": r"$\pm$"},
    **{"→": r"$\to$", "≈": r"$\approx$", "′": "$'$", "✓": r"$\surd$", "✗": r"$\times$"},
}
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"[+-]?\d+(\.\d+)?([eE][+-]?\d+)?")


def as_sentence(clause: str) -> str:
    """With a full stop, and a capital unless it opens with a name such as k-NN."""
    keeps_case = not clause.partition(" ")[0].islower() or clause.startswith("k-")
    return (clause if keeps_case else clause[0].upper() + clause[1:]).removesuffix(".") + "."


def for_latex(text: str) -> str:
    """Text that LaTeX prints as it stands."""
    return text.translate(str.maketrans(_LATEX))


def for_markdown(text: str) -> str:
    """One line that Markdown prints as it stands, also in a table."""
    return re.sub(r"([\\`*_\[\]<>|$~&])", r"\\\1", " ".join(text.split()))


def for_spreadsheet(value: Any) -> Any:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    if isinstance(value, str) and _FORMULA.match(value) and not _NUMBER.fullmatch(value):
        return "'" + value
    return value


def from_spreadsheet(cell: str) -> str:
    """Undo `for_spreadsheet`."""
    return cell[1:] if cell == for_spreadsheet(cell[1:]) else cell
