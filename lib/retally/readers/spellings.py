"""Which words are one category spelt in two ways, and which are two codes."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.grid import tidy
from retally.readers.schema import Field

_SHORT_ANSWERS = {"no", "ok", "y", "n", "m", "f", "t", "ja", "si", "sí"}
_NUMERAL = re.compile(r"[+-]?[0-9]+([.,][0-9]*)?")


def _bare(word: str) -> str:
    return re.sub(r"(?<=[^\W\d])\.$", "", unicodedata.normalize("NFKC", tidy(word)))


def _likeness(word: str) -> str | float:
    word = _bare(word)
    return float(word.replace(",", ".")) if _NUMERAL.fullmatch(word) else word.lower()


def _alike(words: Iterable[str]) -> dict[str | float, list[str]]:
    groups = defaultdict(list)
    for word in words:
        groups[_likeness(word)].append(word)
    return groups


def _is_code(word: str) -> bool:
    """Whether case or zeros may carry meaning, as in Aa, AaBb, AABB, Cd4, 01 and 250.10."""
    if _NUMERAL.fullmatch(word := _bare(word)):
        return not re.fullmatch(r"[+-]?[1-9]?[0-9]([.,]0?)?", word)
    if word.lower() in _SHORT_ANSWERS:
        return False
    runs = re.findall(r"[^\W\d_]+", word)
    has_odd_case = any(run not in (run.lower(), run.upper(), run.title()) for run in runs)
    return has_odd_case or bool(re.fullmatch(r"\w\w?|((\w)\2)+|[^\W\d]+\d\w*", word.lower()))


def choose_spellings(counts: Counter[str], exact: bool) -> tuple[dict[str, str], list[str]]:
    """Each word's most common spelling, and any codes that show that none may be merged."""
    groups = _alike(sorted(counts, key=lambda word: (-counts[word], len(word), word.swapcase())))
    clashes = (words for words in groups.values() if len(set(map(_bare, words))) > 1)
    codes = [] if exact else next((words for words in clashes if any(map(_is_code, words))), [])
    as_written = exact or codes
    return {w: w if as_written else words[0] for words in groups.values() for w in words}, codes


def match_spellings(words: Collection[str], field: Field, place: str) -> dict[str, str]:
    """The training category of each word that has one."""
    known = {word: field.spellings[word] for word in words if word in field.spellings}
    if len(known) == len(words):
        return known
    levels, present = _alike(set(field.spellings.values())), set(known.values())
    are_whole = not any("." in level for level in field.spellings)
    doubtful = {}
    for word in (word for word in words if word not in known):
        if len(near := levels.get(_likeness(word), [])) != 1:
            continue
        # pandas writes 12 as 12.0 once a column has a gap.
        is_float = are_whole and word in (f"{near[0]}.0", f"{near[0]},0")
        if is_float or not (field.exact or _is_code(word) or _is_code(near[0])):
            known[word] = near[0]
        elif near[0] not in present:
            doubtful[word] = near[0]
    # Several codes that each replace their own match show that the whole column was rewritten.
    is_rewritten = len(set(doubtful.values())) == len(doubtful) > 1 and not field.exact
    if doubtful and not is_rewritten:
        raise InputError(
            f"{place} has {quoted(doubtful)} where training has {quoted(doubtful.values())}. "
            "If they are the same, say so with the option recode; if not, list them in missing."
        )
    return known | doubtful
