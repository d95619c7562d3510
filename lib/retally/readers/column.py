"""One column of all the files, and its values as its `Field` says to read them."""

from collections import Counter
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.grid import Grid, caseless, tidy
from retally.readers.numbers import parse_number
from retally.readers.quantities import BLANK, blanked, plain_numbers, trimmed, written_numbers
from retally.readers.schema import Field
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

    def _cleaned(self, grid: Grid, cells: Any) -> Any:
        """Trimmed, and empty for a gap. What a file declares is taken as it stands."""
        if grid.declared.get(self.name) == "category":
            return blanked(cells, frozenset(), self.field.missing, BLANK)
        return blanked(trimmed(cells), self.field.gaps, self.field.missing, BLANK)

    @property
    def texts(self) -> pa.ChunkedArray:
        """Each row's cell."""
        return pa.chunked_array(
            [c for part in self.parts for c in self._cleaned(*part).chunks], "str"
        )

    @cached_property
    def _encoded(self) -> tuple[pa.Array, NDArray[np.int32], NDArray[np.intp]]:
        """The distinct cells, each row's position among them, and their counts."""
        written = [c.combine_chunks().dictionary_encode("encode") for _, c in self.parts]
        cleaned = [
            self._cleaned(g, e.dictionary) for (g, _), e in zip(self.parts, written, strict=True)
        ]
        merged = pa.chunked_array(cleaned).dictionary_encode().chunks
        codes = np.concatenate(
            [m.indices.take(e.indices) for m, e in zip(merged, written, strict=True)]
        )
        return merged[-1].dictionary, codes, np.bincount(codes)

    @cached_property
    def sample(self) -> dict[str, int]:
        """The first distinct words, and how many rows hold each."""
        words, _, counts = self._encoded
        return {w: int(n) for w, n in zip(words[:1000].to_pylist(), counts, strict=False) if w}

    @cached_property
    def tally(self) -> tuple[int, int]:
        """How many distinct words there are, and how many cells that are not gaps."""
        words, codes, counts = self._encoded
        gap = words.index(BLANK).as_py()
        return len(words) - (gap >= 0), len(codes) - (int(counts[gap]) if gap >= 0 else 0)

    @property
    def gaps(self) -> int:
        """How many cells are gaps."""
        return int(pc.sum(pc.equal(self.texts, "")).as_py())

    def reread_gaps(self) -> None:
        """Read the cells afresh, after a word has left the field's gaps."""
        if self.tally[1] < len(self._encoded[1]):
            del self._encoded, self.sample, self.tally

    @cached_property
    def plain(self) -> list[NDArray[np.float64] | None]:
        """For each file, its numbers if they need no interpreting."""
        return [plain_numbers(grid, cells, self.field) for grid, cells in self.parts]

    @cached_property
    def numbers(self) -> NDArray[np.float64]:
        """Each row's number, or NaN for a gap. A word, or another unit, is an error."""
        parts = []
        for (grid, cells), values in zip(self.parts, self.plain, strict=True):
            if grid.units and (stated := grid.units.get(caseless(self.name))):
                self._check_unit(grid, stated)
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

    def _check_unit(self, grid: Grid, stated: str) -> None:
        self.field.stated_unit = self.field.stated_unit or self.field.unit or stated
        if stated != self.field.stated_unit:
            raise InputError(
                f"{grid.file}, column {self.name!r} is headed {stated!r}, but its other values are "
                f"in {self.field.stated_unit!r}. Convert them to one unit, and write it alike."
            )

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

    def categories(self) -> pd.Categorical:
        """Each row's category. The first reading, in training, settles the field's spellings."""
        dictionary, codes, counts = self._encoded
        words = dictionary.to_pylist()
        words = words if "category" in self.declared else list(map(tidy, words))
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
        return pd.Categorical.from_codes(codes, dtype=_category_type(*levels), validate=False)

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
        if self.field.kind == "two numbers":
            return {half.name: half.numbers for half in self.halves()}
        return {self.name: self.numbers if self.field.kind == "number" else self.categories()}


@lru_cache(maxsize=64)
def _category_type(*levels: str) -> pd.CategoricalDtype:
    """Making one takes longer than reading a short column, and wide tables share a few."""
    return pd.CategoricalDtype(pd.Index(levels, dtype="str"))


def _recoded(cells: pa.ChunkedArray, recode: dict[str, str]) -> pa.ChunkedArray:
    if not recode:
        return cells
    cells = cells.cast(pa.string())
    found = pc.index_in(pc.utf8_trim_whitespace(cells), pa.array(list(recode)))
    return pc.coalesce(pa.array(list(recode.values())).take(found), cells)
