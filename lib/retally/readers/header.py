"""Which of a table's first rows are titles, the header and units, and which are data."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from functools import cache
from itertools import pairwise

from retally.readers.grid import caseless
from retally.readers.numbers import GAPS_AMONG_NUMBERS, parse_number
from retally.readers.options import Expected

Row = dict[int, str]
_MOST_TITLE_ROWS = 100
_YEAR = re.compile(r"(19|20)\d\d")


class Head:
    """The filled cells of the first rows, by row number and column."""

    def __init__(
        self, rows: dict[int, Row], expected: Expected, gaps: Collection[str] = ()
    ) -> None:
        self.rows, self.expected, self.gaps = rows, expected, GAPS_AMONG_NUMBERS | set(gaps)
        self.number = cache(parse_number)
        # The later half is clear of titles, so it shows what data looks like.
        body = list(rows.values())[len(rows) // 2 :][-60:]
        self.below: dict[int, list[str]] = defaultdict(list)
        for j, cell in (item for row in body for item in row.items() if item[1] not in self.gaps):
            self.below[j].append(cell)
        self.numeric = {
            j for j, own in self.below.items() if 2 * sum(map(self._is_number, own)) > len(own)
        }
        self.counts = Counter(item for row in rows.values() for item in row.items())
        self.repeating = {j for (j, _), n in self.counts.items() if n > 1} - self.numeric
        typical = sorted(map(len, body))[len(body) // 2]
        self.first = next(i for i, row in rows.items() if 2 * len(row) > typical or self._named(i))

    def header(self) -> int | None:
        """The fullest of the rows above the data."""
        candidates: list[tuple[int, ...]] = []
        for i, row in [item for item in self.rows.items() if item[0] >= self.first][
            :_MOST_TITLE_ROWS
        ]:
            named = self._named(i)
            if not named and self._is_data(row):
                # "Version, 2" above a narrow table looks like data, but a blank row follows it.
                if candidates or i + 1 in self.rows or i > 11 or len(self.rows) == 1:
                    break
                continue
            # Of two rows as full, the header is the one that follows a title's blank row.
            after_blank = i > 1 and i - 1 not in self.rows and bool(named or self._has_words(row))
            is_comment = next(iter(row.values())).startswith("# ")
            candidates.append((named, len(set(row.values())), after_blank, not is_comment, -i))
        return -max(candidates)[-1] if candidates else None

    def first_data(self) -> int:
        """Without a header, rows with many gaps may come before the first full one."""
        i = self.first
        while (row := self.rows.get(i - 1)) and all(
            self._is_number(cell) or cell in self.gaps or self._recurs(j, cell)
            for j, cell in row.items()
        ):
            i -= 1
        return i

    def is_subheading(self, i: int) -> bool:
        """Whether a row below the header has no category of the data, and words over numbers."""
        whole, above = self.rows.get(i, {}), self.rows.get(i - 1, {})
        # A name in a merged cell stands in both rows.
        row = {j: cell for j, cell in whole.items() if cell != above.get(j)}
        if self._recurring(row) or self.expected.categories & set(row.values()):
            return False
        words = [cell for j, cell in row.items() if j in self.numeric and cell not in self.gaps]
        # A lone word in a full row is more likely a slip in the data, which must be reported.
        is_sparse = len(whole) < len(above)
        is_enough = len(words) + is_sparse > 1 or self._strangers(row) > 2
        return is_enough and not any(re.match(r"\W{0,3}\d", w) for w in words)

    def _named(self, i: int) -> int:
        """How many cells of a row are expected names, rather than data that spell one."""
        row = self.rows[i]
        names = [j for j, cell in row.items() if caseless(cell) in self.expected.names]
        if not names or (len(row) == 1 and len(self.below) > 2):
            return 0
        # A column called spam holds the word spam.
        recurs = self._recurs_elsewhere(row)
        is_top = all(len(above) < len(row) for k, above in self.rows.items() if k < i)
        if is_top and recurs <= set(names) and not any(map(self._is_number, row.values())):
            return len(names)
        return sum(self.counts[j, row[j]] == 1 for j in names)

    def _is_data(self, row: Row) -> bool:
        numbers = {
            j: cell for j, cell in row.items() if j in self.numeric and self._is_number(cell)
        }
        recurring = self._recurring(row)
        if self._has_words(row):
            return bool(numbers) and recurring > 0
        if numbers and (recurring or not self._are_names(numbers, self._strangers(row))):
            return True
        if any(cell in self.gaps for j, cell in row.items() if j in self.numeric):
            return True
        return recurring > 0 and 2 * recurring >= len(self.repeating & row.keys())

    def _are_names(self, numbers: Row, strangers: int) -> bool:
        """Whether numbers are years above other values, or rise as 0, 1, 2 or wavelengths do."""
        cells = list(numbers.values())
        below = [cell for j in numbers for cell in self.below[j]]
        if all(map(_YEAR.fullmatch, cells)):
            return strangers > 0 or 2 * len(list(filter(_YEAR.fullmatch, below))) < len(below)
        values = [
            float(min(number.by_mark.values())) for number in map(self.number, cells) if number
        ]
        steps = {b - a for a, b in pairwise(values)}
        is_apart = cells[0] == "0" or not any(map(str.isdecimal, below)) or len(cells) > 5
        is_even = len(steps) == 1 and is_apart and "".join(cells).isdecimal()
        return len(cells) > 2 and min(steps) > 0 and (is_even or strangers > 0)

    def _strangers(self, row: Row) -> int:
        """How many cells are alone in a column whose other words all recur."""
        closed = (
            j for j in self.repeating if all(self._recurs(j, w) for w in self.below.get(j, ()))
        )
        return sum(j in row and not self._recurs(j, row[j]) for j in closed) * (len(self.rows) > 15)

    def _has_words(self, row: Row) -> bool:
        own = {j for j, cell in row.items() if j in self.numeric and cell not in self.gaps}
        words = sum(
            not (self._is_number(row[j]) or row[j][0] in "<>")
            for j in own - self._recurs_elsewhere(row)
        )
        return words > 0 and 3 * words >= len(own)

    def _recurs_elsewhere(self, row: Row) -> set[int]:
        """The cells that other rows share. A copy does not count: joined files repeat a header."""
        copies = list(self.rows.values()).count(row)
        return {j for j, cell in row.items() if self.counts[j, cell] > copies}

    def _is_number(self, cell: str) -> bool:
        return self.number(cell) is not None

    def _recurs(self, j: int, cell: str) -> bool:
        return self.counts[j, cell] > 1 or cell in self.expected.categories

    def _recurring(self, row: Row) -> int:
        return sum(self._recurs(j, cell) for j, cell in row.items() if j in self.repeating)
