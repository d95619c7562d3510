"""What a column is, over all files: numbers, categories, labels, ids, dates or free text."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.cells import Cells
from retally.readers.grid import fold, tidy

NUMBER, CATEGORY, ID, DATE, TEXT, EMPTY = "number", "category", "id", "date", "free text", "empty"
FEW = 10
"""Up to this many distinct values can be the levels of a scale."""
_MOST_NUMBERED_CLASSES = 30
_SHORT_ANSWERS = {"no", "ok", "y", "n", "m", "f", "t", "ja", "si", "sí"}
_ID_NAME = re.compile(
    r"(?i:(^|[\W_])(id|uuid|guid|identifier|mrn)$|^id[\W_]|^(index|idx|row|unnamed: 0|#)$"
    r"|^__index_level|^(patient|subject|participant|record|case|customer|user|sample|serial|row)"
    r"[\W_]?(id|no\.?|nr\.?|num|number|code)$|^(patient|subject|participant)$)|[a-z]I[dD]$"
)
_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = (
    r"(?i)^(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(\d\d)?|(19|20)\d\d-[01]\d"
    rf"|\d\d?\.?[- ]{_MONTH}\.?[- ,]+\d{{2,4}}|{_MONTH}\.? (\d\d?,? )?\d{{4}}|\d\d?:\d\d(:\d\d)?)"
    r"([ T,].{0,30})?$"
)
_DATE_NAME = re.compile(r"(^|[\W_])(date|timestamp|datetime|dob)($|[\W_])", re.I)


def spelling(word: str) -> str:
    """The form in which two spellings of a category are equal: `Yes`, `yes.`; `1`, `1.0`."""
    return re.sub(r"(?<=[^\W\d])\.$|(?<=\d)[.,]0+$", "", fold(word))


@dataclass
class Column:
    """One column of the whole table, with a part from each file."""

    name: str
    parts: list[Cells]
    notes: list[str] = field(default_factory=list)

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        """Each row's cell as text; null for a gap."""
        return pa.chunked_array([part.words.take(part.codes) for part in self.parts])

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each row's cell as a number; NaN for a gap."""
        numbers = [part.numbers() for part in self.parts]
        return numbers[0] if len(numbers) == 1 else np.concatenate(numbers)

    @cached_property
    def distinct(self) -> pa.Array:
        """The values other than gaps."""
        return pa.chunked_array([part.words for part in self.parts]).unique().drop_null()

    @cached_property
    def filled(self) -> int:
        """How many cells are not gaps."""
        return sum(int(part.counts[np.asarray(part.words.is_valid())].sum()) for part in self.parts)

    @property
    def gaps(self) -> int:
        """How many cells are gaps."""
        if all(part.plain is not None for part in self.parts):
            return int(np.isnan(self.numbers).sum())
        return sum(len(part.raw) for part in self.parts) - self.filled

    @property
    def repeats(self) -> bool:
        """Whether a value occurs twice, other than by several files each counting its rows."""
        if len(self.parts) > 1 and not all(
            part.plain is not None and _numbers_the_rows(part.plain, False) for part in self.parts
        ):
            return len(self.distinct) < self.filled
        return any(
            part.counts[np.asarray(part.words.is_valid())].max(initial=0) > 1
            for part in self.parts
            if part.plain is None or not (np.diff(part.plain) > 0).all()
        )

    @cached_property
    def mean_length(self) -> float:
        """The mean number of characters in a distinct value."""
        return float(pc.mean(pc.utf8_length(self.distinct)).as_py() or 0)

    def kind(self, is_first: bool) -> str:
        """Decide from the column's name and values."""
        if any(self.name in part.grid.nominal for part in self.parts):
            return self._kind_of_words(declared=True)
        return self._kind_of_numbers(is_first) if self.is_numeric else self._kind_of_words()

    @cached_property
    def is_numeric(self) -> bool:
        """Whether the cells are numbers, but for slips that `numbers` will then report."""
        if all(part.plain is not None for part in self.parts):
            return True
        # Spare a long column of sentences or names the search for numbers in it.
        if not pc.any(pc.match_substring_regex(self.distinct[:1000], r"^\W{0,3}\p{Nd}")).as_py():
            return False
        numbers, strays = self._tally("is_number"), self._tally("is_stray")
        if any(part.unit for part in self.parts) and len(numbers) <= min(5, numbers.sum() / 2):
            return False
        if not len(strays):
            return bool(len(numbers))
        share = strays.sum() / (strays.sum() + numbers.sum())
        # "1, 2, 3, 4+" is a scale, and "1601, A/5 21171, PC 17599, ..." are codes.
        is_scale = len(numbers) <= FEW and strays.min() > 1 and share >= 0.05
        are_codes = len(strays) > 2 * FEW and share >= 0.1
        # Many numbers beside a few words are measurements, however common "<5" is among them.
        are_words = share > 0.5 and (len(numbers) <= FEW or len(strays) > FEW)
        if is_scale or are_codes or are_words:
            if share < 0.9 and len(numbers):
                part = next(part for part in self.parts if part.is_stray.any())
                self.notes.append(
                    f"{part.first(part.is_stray)} is one of {strays.sum():,} words among "
                    f"{counted(numbers.sum(), 'number')}, so the column is not read as numbers."
                )
            return False
        return True

    def _tally(self, which: str) -> NDArray[np.intp]:
        return np.concatenate([part.counts[getattr(part, which)] for part in self.parts])

    def _kind_of_numbers(self, is_first: bool) -> str:
        start = self.numbers[:1000]
        if units := {part.unit for part in self.parts if part.plain is None} - {""}:
            if len(units) > 1:
                raise InputError(f"Column {self.name!r} has the units {quoted(sorted(units))}.")
            self.notes.append(f"Column {self.name!r} is read as numbers in {quoted(units)}.")
            return NUMBER
        has_id_name = bool(_ID_NAME.search(self.name))
        if np.isnan(start).all() and np.isnan(self.numbers).all():
            return EMPTY
        if _DATE_NAME.search(self.name) and np.nanmin(self.numbers) > 10_000:
            return DATE
        if (start[~np.isnan(start)] % 1).any():
            return NUMBER
        # 1 January 2000 and 2040 in a spreadsheet's count of days.
        if not has_id_name and np.nanmin(self.numbers) >= 36526 and np.nanmax(self.numbers) < 51136:
            self.notes.append(
                f"Column {self.name!r} is used as numbers, but could be a spreadsheet's dates. "
                "If so, leave it out with the option drop."
            )
        if has_id_name:
            enough = min(FEW, len(self.numbers) / 2)
            is_id = any(len(pd.unique(values)) >= enough for values in (start, self.numbers))
            # Floats cannot tell apart ids of sixteen digits and more.
            return ID if is_id or np.nanmax(self.numbers) > 2**53 else CATEGORY
        is_unnamed = is_first and self.name == "x0"
        is_id = all(_numbers_the_rows(part.numbers(), is_unnamed) for part in self.parts)
        return ID if is_id else NUMBER

    def _kind_of_words(self, declared: bool = False) -> str:
        distinct, sample = len(self.distinct), self.distinct[:200]
        if not distinct:
            return EMPTY
        if not declared and pc.mean(pc.match_substring_regex(sample, _DATE)).as_py() > 0.7:
            return DATE
        spaces = pc.mean(pc.count_substring(sample, " ")).as_py()
        # Chinese and Japanese put no spaces between words.
        unspaced = pc.mean(pc.count_substring_regex(sample, r"[\p{Han}\p{Hiragana}\p{Thai}]"))
        is_prose = spaces >= 3 or unspaced.as_py() >= 8
        rarely_repeats = distinct > self.filled / 2 and (distinct > FEW or distinct == self.filled)
        if is_prose and (rarely_repeats or (distinct > 5 * FEW and not declared)):
            return TEXT
        if _ID_NAME.search(self.name) and distinct >= min(FEW, self.filled / 2):
            return ID
        return ID if rarely_repeats and distinct > FEW / 2 else CATEGORY

    def categories(self, as_written: bool = False) -> pd.Categorical:
        """Each row's category. Spellings of one word become the most common of them."""
        words = [[w and (tidy(w) or None) for w in part.words.to_pylist()] for part in self.parts]
        counts = Counter[str]()
        for part, own in zip(self.parts, words, strict=True):
            for word, count in zip(own, part.counts.tolist(), strict=True):
                if word is not None:
                    counts[word] += count
        chosen = {word: word for word in counts} if as_written else self._merge(counts)
        levels = sorted(set(chosen.values()))
        position = {level: code for code, level in enumerate(levels)}
        codes = [
            np.array([-1 if w is None else position[chosen[w]] for w in own], np.int32)[part.codes]
            for part, own in zip(self.parts, words, strict=True)
        ]
        return pd.Categorical.from_codes(np.concatenate(codes), pd.Index(levels, dtype="str"))

    def _merge(self, counts: Counter[str]) -> dict[str, str]:
        alike: dict[str, list[str]] = {}
        for word in sorted(counts, key=lambda word: (-counts[word], len(word), word.swapcase())):
            alike.setdefault(spelling(word), []).append(word)
        clashes = {key: words for key, words in alike.items() if len(words) > 1}
        # Case is the whole difference between the genotypes Aa and aa, or the letters a and A.
        codes = [k for k in clashes if len(k) <= 2 and k.isalpha() and k not in _SHORT_ANSWERS]
        if codes:
            self.notes.append(
                f"Column {self.name!r}: {quoted(clashes[codes[0]])} differ only in case, and are "
                "kept apart as codes."
            )
            return {word: word for word in counts}
        for first, *rest in list(clashes.values())[:5]:
            cells = counted(sum(counts[word] for word in rest), "cell")
            self.notes.append(f"Column {self.name!r}: read {quoted(rest)} as {first!r} ({cells}).")
        if len(clashes) > 5:
            self.notes.append(f"Column {self.name!r}: merged {len(clashes) - 5:,} more spellings.")
        return {word: words[0] for words in alike.values() for word in words}

    def labels(self, source: str, declared: bool, as_written: bool) -> "pd.Series[Any]":
        """Each row's class, as a whole number or a word; a gap for a row without one."""
        where = f"{source}, column {self.name!r}"
        is_numeric = not as_written and all(
            part.plain is not None or not (part.is_stray.any() or part.unit) for part in self.parts
        )
        has_none = any(word.lower() == "none" for word in self.distinct[:100].to_pylist())
        if is_numeric and not has_none and not np.isnan(self.numbers).all():
            labels = pd.Series(self.numbers, name=self.name)
            distinct, is_whole = labels.nunique(), not (labels.dropna() % 1).any()
            most = _MOST_NUMBERED_CLASSES if is_whole else FEW
            if not declared and distinct > min(most, max(labels.count() / 2, 3 + 2 * is_whole)):
                raise InputError(
                    f"{where} holds {distinct:,} different numbers from {labels.min():g} to "
                    f"{labels.max():g}: a continuous target, and these methods predict classes. "
                    "Cut it into bands or, if these are classes, list it in the option categorical."
                )
            if is_whole and labels.abs().max() < 2**53:
                return labels.astype("Int64")
            return labels.map(str, na_action="ignore").astype("str")
        if not as_written and len(self.distinct) > max(self.filled / 2, FEW):
            raise InputError(
                f"{where} has {len(self.distinct):,} different values in "
                f"{counted(self.filled, 'row')} ({quoted(self.distinct[:4].to_pylist(), 3)}), "
                "so it does not hold classes."
            )
        if not (declared or as_written) and len(self.distinct) > FEW and self.is_numeric:
            self.numbers  # noqa: B018 (reports the stray word in what is a continuous target)
        classes = self.categories(as_written)
        return pd.Series(
            classes.categories.array.take(classes.codes, allow_fill=True), name=self.name
        )


def _numbers_the_rows(values: NDArray[np.float64], is_unnamed: bool) -> bool:
    """Whether whole numbers count the rows, in any order, or are an unnamed first column's keys."""
    if len(values) < 5 or np.isnan(values).any():
        return False
    span = values.max() - values.min() + 1
    if span < 0.9 * len(values) or (span > 1.2 * len(values) and not is_unnamed):
        return False
    distinct = len(pd.unique(values))
    if span <= 1.2 * len(values) and distinct == len(values):
        return len(values) >= 2 * FEW or values.min() in (0, 1)
    are_keys = values.min() >= 1000 and distinct >= 0.9 * len(values)
    return is_unnamed and len(values) >= 2 * FEW and bool(are_keys or (np.diff(values) > 0).all())
