"""The ways in which people write a number, or a gap in place of one."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

GAPS = frozenset(
    {"", "?", "NA", "<NA>", "NaN", "nan", "NAN", "NaT", "NULL", "null", "\\N"}
    | {"n/a", "N/A", "N/a", "n.a.", "N.A.", "#N/A", "#NV", "#WERT!", "#VALEUR!", "#¡VALOR!"}
    | {"#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!", "#ERROR!"}
)
# Among words, each of the further ones may be a category.
GAPS_AMONG_NUMBERS = GAPS | {
    written(word)
    for word in ("none", "na", "nan", "null", "missing", "-", "--", "–", "—", ".")
    for written in (str.lower, str.upper, str.title)
}
_PARTS = re.compile(
    r"(?P<sign>[+(-]?) ?(?P<before>(?:R|US)?[$€£¥₹]|USD|EUR|GBP|CHF|Rs\.?)? ?(?P<late_sign>[(-]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,'’]| [0-9])*+)(?P<exponent>(?:[eE][+-]?[0-9]+)?)"
    r" ?(?P<after>(?:[^\W\d_]|[%‰°/$€£¥₹]){1,12}[23]?\.?)?(?P<close>\)?)"
)
_DIGITS = {
    point: re.compile(
        rf"(?:[1-9]\d?\d?(?:(?:,\d\d)*[{other} '’]\d{{3}})+|\d+)(?:[{point}]\d*)?|[{point}]\d+"
    )
    for point, other in (".,", ",.")
}
_TO_PLAIN = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class Number(NamedTuple):
    """What a cell says: 1,234 is one number if the comma is the decimal mark, and else another."""

    by_mark: dict[str, str]
    """The number as Python writes it, under each decimal mark that fits."""
    unit: str


def parse_number(cell: str) -> Number | None:
    """Read a trimmed cell such as '-1.082,25', '$5', '233mg/dL' or an accountant's '(704)'."""
    parts = _PARTS.fullmatch(unicodedata.normalize("NFKC", cell).replace("−", "-"))
    if not parts:
        return None
    sign, digits = parts["sign"] + parts["late_sign"], parts["digits"]
    if len(sign) > 1 or (sign == "(") != bool(parts["close"]):
        return None
    by_mark = {
        mark: sign.replace("(", "-") + digits.translate(_TO_PLAIN[mark]) + parts["exponent"]
        for mark, pattern in _DIGITS.items()
        if pattern.fullmatch(digits)
    }
    unit = (parts["before"] or "") + (parts["after"] or "")
    return Number(by_mark, unit and plain_unit(unit)) if by_mark else None


def plain_unit(written: str) -> str:
    """One form for KG and (kg), or for days and day. The M of MW stays, as it is not mW's."""
    unit = re.sub(r"[\s.:()\[\]-]", "", written)
    unit = "M" + unit[1:].lower() if re.match("M[A-Z]", unit) else unit.lower()
    return re.sub(r"(?<=[a-z]{2})s$", "", unit)


def proven_marks(numbers: Iterable[Number | None]) -> set[str]:
    """The decimal marks without which some of these would be no number."""
    return {mark for each in numbers if each and len(each.by_mark) == 1 for mark in each.by_mark}
