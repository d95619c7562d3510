"""One column of all the files, and its values as its `Field` says to read them."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.grid import Grid, tidy
from retally.readers.numbers import parse_number
from retally.readers.quantities import is_in, plain_numbers, written_numbers
from retally.readers.schema import CATEGORY, NUMBER, PAIR, Field
from retally.readers.spellings import choose_spellings, match_spellings

FEW = 10
"""Up to this many distinct values can be the levels of a scale."""


class Column:
    """The column's cells in each file. The work on words is done once for each distinct one."""

    def __init__(self, field: Field, parts: list[tuple[Grid, pa.ChunkedArray]]) -> None:
        self.field, self.name = field, field.name
        self.parts = [(grid, _recoded(cells, field.recode)) for grid, cells in parts]
        self.declared = {grid.declared.get(field.name) for grid, _ in parts}
        self.marks = {grid.decimal for grid, _ in parts if grid.decimal}
        self.notes: list[str] = []

    @property
    def place(self) -> str:
        """The files and the column, to open a message with."""
        return f"{' + '.join(grid.file for grid, _ in self.parts)}, column {self.name!r}"

    def note(self, text: str) -> None:
        self.notes.append(f"Column {self.name!r}: {text}")

    @cached_property
    def texts(self) -> pa.ChunkedArray:
        """Each row's cell, empty for a gap. What a file declares is taken as it stands."""
        chunks = []
        for grid, cells in self.parts:
            own, gaps = cells.cast(pa.string()), frozenset[str]()
            if grid.declared.get(self.name) != CATEGORY:
                own, gaps = pc.utf8_trim_whitespace(own), self.field.gaps
            chunks += pc.if_else(is_in(own, gaps, self.field.missing), "", own).fill_null("").chunks
        return pa.chunked_array(chunks, pa.string())

    @cached_property
    def _encoded(self) -> tuple[pa.Array, NDArray[np.int32], NDArray[np.intp]]:
        encoded = self.texts.dictionary_encode().combine_chunks()
        codes = np.asarray(encoded.indices)
        return encoded.dictionary, codes, np.bincount(codes)

    @cached_property
    def sample(self) -> dict[str, int]:
        """The first distinct words, and how many rows hold each."""
        words, _, counts = self._encoded
        return {w: int(n) for w, n in zip(words[:1000].to_pylist(), counts, strict=False) if w}

    @cached_property
    def tally(self) -> tuple[int, int]:
        """How many distinct words there are, and how many cells that are not gaps."""
        words, codes, counts = self._encoded
        gap = words.index("").as_py()
        return len(words) - (gap >= 0), len(codes) - (int(counts[gap]) if gap >= 0 else 0)

    @property
    def gaps(self) -> int:
        """How many cells are gaps."""
        return int(pc.sum(pc.equal(self.texts, "")).as_py())

    def forget_words(self) -> None:
        """Read the cells afresh, after a change to the field's gaps."""
        for name in ("texts", "_encoded", "sample", "tally"):
            self.__dict__.pop(name, None)

    @cached_property
    def plain(self) -> list[NDArray[np.float64] | None]:
        """For each file, its numbers if they need no interpreting."""
        return [plain_numbers(grid, cells, self.field) for grid, cells in self.parts]

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each row's number, or NaN for a gap. A word, or another unit, is an error."""
        parts = []
        for (grid, cells), values in zip(self.parts, self.plain, strict=True):
            if values is None or self.field.unit == "%":
                values, proven = written_numbers(grid, cells, self.field)
                self.marks |= proven
            elif self.field.unit and not np.isnan(values).all():
                self.note(f"{grid.file} gives no unit, so {self.field.unit!r} is presumed.")
            parts.append(values)
        numbers = np.concatenate(parts)
        for code in filter(None, map(parse_number, self.field.missing)):
            numbers[numbers == float(next(iter(code.by_mark.values())))] = np.nan
        return numbers

    def halves(self) -> list["Column"]:
        """A column of pairs such as 120/80, as two columns of numbers."""
        names = self.name, f"{self.name} (2)"
        patterns = r"^\s*(\d+) ?/ ?\d+", r"^\s*\d+(?: ?/ ?(\d+))?"
        return [
            Column(
                replace(self.field, name=name, recode={}),
                [(g, pc.replace_substring_regex(c.cast("str"), own, r"\1")) for g, c in self.parts],
            )
            for name, own in zip(names, patterns, strict=True)
        ]

    def categories(self) -> "pd.Series[Any]":
        """Each row's category. The first reading, in training, settles the field's spellings."""
        dictionary, codes, counts = self._encoded
        words = dictionary.to_pylist()
        words = words if CATEGORY in self.declared else list(map(tidy, words))
        tally = Counter[str]()
        for word, count in zip(words, counts.tolist(), strict=True):
            tally[word] += count
        del tally[""]
        is_training = not self.field.spellings
        known = {} if is_training else match_spellings(tally, self.field, self.place)
        unseen = Counter({word: count for word, count in tally.items() if word not in known})
        chosen, clash = choose_spellings(unseen, self.field.exact)
        if is_training:
            self.field.spellings = chosen
            self.field.exact |= bool(clash)
        elif unseen:
            self._report_unseen(unseen, fits_nowhere=not known)
        if clash:
            self.note(f"{quoted(clash)} look alike, and are kept apart as codes.")
        chosen = known | chosen
        for word in [word for word, level in chosen.items() if word != level][:5]:
            self.note(
                f"read {quoted(word)} as {quoted(chosen[word])} ({counted(tally[word], 'cell')})."
            )
        trained = set(self.field.spellings.values())
        levels = sorted(trained) + sorted(set(chosen.values()) - trained)
        position = {level: code for code, level in enumerate(levels)}
        codes = np.array([position[chosen[w]] if w else -1 for w in words], np.int32)[codes]
        values = pd.Categorical.from_codes(codes, pd.Index(levels, dtype="str"))
        return pd.Series(values, name=self.name)

    def _report_unseen(self, unseen: Counter[str], fits_nowhere: bool) -> None:
        levels = sorted(set(self.field.spellings.values()))
        if fits_nowhere and len(unseen) > 1 and len(levels) <= FEW:
            raise InputError(
                f"{self.place} has {quoted(sorted(unseen))} and none of training's "
                f"{quoted(levels)}. Match them with the option recode, or list them in missing."
            )
        shown = quoted(sorted(unseen)) if len(levels) <= 2 * FEW else counted(len(unseen), "value")
        self.note(f"{shown} not in training ({counted(unseen.total(), 'row')}).")

    def features(self) -> dict[str, Any]:
        """What the column adds to `X`, by name."""
        if self.field.kind == PAIR:
            return {half.name: half.numbers for half in self.halves()}
        return {self.name: self.numbers if self.field.kind == NUMBER else self.categories().array}


def _recoded(cells: pa.ChunkedArray, recode: dict[str, str]) -> pa.ChunkedArray:
    if not recode:
        return cells
    cells = cells.cast(pa.string())
    found = pc.index_in(pc.utf8_trim_whitespace(cells), pa.array(list(recode)))
    return pc.coalesce(pa.array(list(recode.values())).take(found), cells)
