"""What each character contributes to a term: the rules of tokenising, as a table.

An entry is one 64-bit number per code point: the UTF-8 bytes that the character is spelt with
inside a term (low 48 bits), their number (next 8 bits), and flags. Entries are worked out when
a character is first met, since a corpus uses few of the million code points.
"""

import re
import sys
import unicodedata
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.methods.text.scanning import (
    FLAG_SHIFT,
    JOINS,
    KNOWN,
    LENGTH_SHIFT,
    LETTER,
    SEPARATOR,
    UNSPACED,
)

_MOST_BYTES = LENGTH_SHIFT // 8

_UNSPACED_SCRIPTS = (
    *("CJK", "IDEOGRAPHIC", "HIRAGANA", "KATAKANA", "HALFWIDTH KATAKANA"),
    *("THAI", "LAO", "KHMER", "MYANMAR"),
)
_COMPATIBILITY_FORMS = re.compile("[\ufb00-\ufb06\uff00-\uff9f]")  # ligatures, CJK widths
_VOICING_MARKS = "\u3099\u309a\uff9e\uff9f"
_VOICED_KANA = re.compile(f"[\u3041-\u30ff\uff66-\uff9d][{_VOICING_MARKS}]")


class Spelling:
    """Words of any script: the rules behind `TermCounter(tokens="unicode")`."""

    awkward = _VOICING_MARKS
    """The characters whose documents must go through `prepare`."""

    def __init__(self) -> None:
        self.table = np.zeros(sys.maxunicode + 1, dtype=np.uint64)

    def learn(self, code_points: NDArray[np.uint32]) -> None:
        """Fill in the table for these characters."""
        for point in np.unique(code_points[self.table[code_points] == 0]).tolist():
            letters, flags = self.spell(chr(point))
            spelt = letters.encode()
            assert len(spelt) <= _MOST_BYTES
            self.table[point] = (
                int.from_bytes(spelt, "little")
                | len(spelt) << LENGTH_SHIFT
                | (flags | KNOWN) << FLAG_SHIFT
            )

    def spell(self, character: str) -> tuple[str, int]:
        """The letters that a character adds to the current term, and its flags."""
        category, name = unicodedata.category(character), unicodedata.name(character, "")
        # Soft hyphens, joiners and direction marks are invisible; a zero-width space divides.
        if (category == "Cf" and character != "\u200b") or "VARIATION SELECTOR" in name:
            return "", JOINS
        if not (category[0] == "M" or character.isalnum() or character == "_"):
            return "", SEPARATOR
        if _COMPATIBILITY_FORMS.match(character):
            character = unicodedata.normalize("NFKC", character)
        if name.startswith(_UNSPACED_SCRIPTS):
            return character, UNSPACED
        if category[0] == "M":
            return character, JOINS
        # A capital sigma's small form depends on its place in the word: `finish` lowers it.
        return (character if character == "Σ" else character.lower()), LETTER

    def prepare(self, document: str) -> str:
        """Join kana with their voicing marks, before pairs of characters are cut."""
        return _VOICED_KANA.sub(lambda pair: unicodedata.normalize("NFKC", pair[0]), document)

    def finish(self, terms: str) -> str:
        """The final form of the distinct terms, given and returned with spaces between them."""
        if terms.isascii():
            return terms
        terms = terms.lower() if "Σ" in terms else terms
        # Lowering the Turkish İ leaves a second dot on the i.
        return unicodedata.normalize("NFC", terms).replace("i\u0307", "i")

    def length(self, terms: pa.Array) -> NDArray[np.int64]:
        """Terms of length one are dropped. Counting bytes keeps all but lone ASCII characters."""
        return np.asarray(pc.binary_length(terms))


class ScikitLearnSpelling(Spelling):
    r"""`CountVectorizer`'s default: lower the text, then find `\b\w\w+\b`."""

    # The only two characters that `str.lower` does not map one to one.
    awkward = "Σİ"

    def spell(self, character: str) -> tuple[str, int]:
        small = character.lower()
        return (small, LETTER) if small.isalnum() or small == "_" else ("", SEPARATOR)

    def prepare(self, document: str) -> str:
        return document.lower()

    def finish(self, terms: str) -> str:
        return terms

    def length(self, terms: pa.Array) -> NDArray[np.int64]:
        return np.asarray(pc.utf8_length(terms))


@cache
def spelling_for(tokens: str) -> Spelling:
    """The one shared table for a value of `TermCounter`'s `tokens`."""
    kinds = {"unicode": Spelling, "scikit-learn": ScikitLearnSpelling}
    if tokens not in kinds:
        raise ValueError(f"tokens must be 'unicode' or 'scikit-learn', got {tokens!r}")
    return kinds[tokens]()
