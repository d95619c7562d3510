"""A table as someone typed or saved it: its header, its labels and its numbers."""

import re
import statistics
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from retally.errors import InputError
from retally.evidence.audit.labels import CAPTION, measure_of, plain
from retally.readers.account import quoted
from retally.readers.grid import tidy
from retally.readers.header import Head
from retally.readers.numbers import GAPS_AMONG_NUMBERS, parse_number
from retally.readers.options import Expected
from retally.suggest import suggestion

SPREAD = re.compile(r"±|\+/?-|\\pm|\(|\[")
# A per cent sign, a spread or a footnote may follow a score.
_TAIL = re.compile(rf"(?<=[\d.,])[^\w.,/:-]*?(?:(?:{SPREAD.pattern}).*|[a-z]?)$", re.ASCII)
_MARKUP = re.compile(
    r"\\(?:textbf|mathbf|bf|underline|emph)|\\(?=%)|<sup>.*?</sup>|</?[a-z]+>|[${}*'\"`†‡•¹²³⁰⁴-⁹]"
    r"|^=|\\\\.*|\\d?dag(?:ger)?"
)


@dataclass(frozen=True)
class Number:
    """A number with its digits as written."""

    value: Decimal
    has_percent_sign: bool

    @property
    def is_whole(self) -> bool:
        return self.value == int(self.value) and not self.has_percent_sign

    @property
    def significant_digits(self) -> int:
        return 0 if self.is_whole else len(self.value.normalize().as_tuple().digits)


def parse(cell: str) -> Number | None:
    """The number that a cell such as '0.7625', '76,25 %' or '76.25* ± 1.2' opens with."""
    bare = plain(_MARKUP.sub("", cell.replace("·", ".")))
    if SPREAD.match(bare):
        return None
    number = parse_number(digits := _TAIL.sub("", bare))
    if not number or number.unit or re.search(r"e[+-]?\d{3}|\d{61}|\d ", digits):
        return None
    # No accuracy reaches a thousand, so a comma is a decimal mark.
    if not (written := number.by_mark.get("," if "," in digits else ".")):
        return None
    value = Decimal(written)
    if len(value.as_tuple().digits) > 12:
        # A spreadsheet's 74.33999999999999 was typed as 74.34.
        value = Decimal(f"{float(value):.12g}")
    return Number(value, "%" in bare)


@dataclass(frozen=True)
class Row:
    """A row's number in the file, and its filled cells by position."""

    line: int
    cells: dict[int, str]
    numbers: dict[int, Number]

    @property
    def label(self) -> str:
        return self.cells[min(self.cells)]

    @property
    def has_fraction(self) -> bool:
        return not all(number.is_whole for number in self.numbers.values())


class Table:
    """The rows below a table's header. `notes` says what is left out, a sentence each."""

    def __init__(self, file: str, lines: Iterable[Sequence[str]], named: Sequence[str]) -> None:
        self.file = file
        self.notes: list[str] = []
        rows = []
        for line, raw in enumerate(lines, 1):
            cells = {j: text for j, cell in enumerate(raw) if (text := tidy(cell))}
            if (whole := " ".join(cells.values())).strip("-=:+ ") and not CAPTION.match(whole):
                numbers = {j: number for j, cell in cells.items() if (number := parse(cell))}
                rows.append(Row(line, cells, numbers))
        if not any(row.numbers for row in rows):
            raise InputError(f"{file} holds no numbers. If it should, set the option separator.")
        top, start = _find_header(rows, named)
        self.headers = [dict(row.cells) for row in rows[top:start]]
        self.rows = [row for row in rows[start:] if row.cells not in self.headers]
        self.positions = sorted({j for row in rows[top:] for j in row.cells})
        last = max((max(header) for header in self.headers), default=self.positions[-1])
        if any(max(row.numbers, default=0) > last for row in self.rows):
            self._check_width(last, rows[start - 1].line)
        self._fill_spans()

    def _check_width(self, last: int, header_line: int) -> None:
        """Deal with numbers to the right of the last name."""
        ends = {row.line: max(row.cells) for row in self.rows if row.numbers}
        longer = [line for line, end in ends.items() if end > last]
        has_fractions = any(row.has_fraction for row in self.rows if row.line == longer[0])
        if has_fractions and set(ends.values()) == {last + 1} and 0 in self.headers[-1]:
            # R, and people who type a grid, leave out the corner above the rows' labels.
            self.headers = [{j + 1: name for j, name in each.items()} for each in self.headers]
            self.positions = sorted({*self.positions, *self.headers[-1]})
        else:
            raise InputError(
                f"{self.file}, row {longer[0]} has more fields than the header in row "
                f"{header_line}. Name every column, and quote a number that has a decimal comma."
            )

    def _fill_spans(self) -> None:
        """Copy a merged cell's text: to the right in the header, and down among the labels."""
        for header in self.headers[:-1]:
            for left, j in pairwise(self.positions):
                if left in header and left != self.positions[0]:
                    header.setdefault(j, header[left])
        for above, row in pairwise(row for row in self.rows if row.numbers):
            first = min(row.cells)
            if first not in row.numbers and row.cells[first] not in GAPS_AMONG_NUMBERS:
                row.cells.update({j: cell for j, cell in above.cells.items() if j < first})

    def parts(self, position: int) -> list[str]:
        """What each row of the header says of a column."""
        return [header.get(position, "").strip("*") for header in self.headers]

    def name(self, position: int) -> str:
        """A column's name, or its position from 1 if it has none."""
        return " ".join(dict.fromkeys(filter(None, self.parts(position)))) or str(position + 1)

    def place(self, row: Row, position: int) -> str:
        return f"row {row.line}, column {quoted(self.name(position))}"

    def named(self, name: str) -> list[int]:
        """The positions of the columns that have this name, in any case, or stand under it."""
        names = {j: map(plain, [self.name(j), *self.parts(j)]) for j in self.positions}
        return [j for j, own in names.items() if plain(name) in own]

    def find(self, name: str, option: str) -> list[int]:
        """The same, for an option that must name some."""
        if found := self.named(name):
            return found
        advice = suggestion(name, map(self.name, self.positions))
        raise InputError(f"{self.file} has no column {name!r} for --{option}. {advice}")

    def keep(self, condition: str) -> None:
        """Keep the rows that meet a condition such as 'data=pima'."""
        name, equals, wanted = condition.partition("=")
        if not equals:
            raise InputError(f"--where takes NAME=VALUE, not {condition!r}.")
        position = self.find(name, "where")[0]
        values = [row.cells.get(position, "") for row in self.rows]
        self.rows = [r for r, v in zip(self.rows, values, strict=True) if plain(v) == plain(wanted)]
        if not self.rows:
            advice = suggestion(wanted, values)
            raise InputError(f"{self.file} has no row with {name} = {wanted!r}. {advice}")

    def numbers_in(self, position: int) -> list[Number]:
        return [row.numbers[position] for row in self.rows if position in row.numbers]

    def cells_in(self, positions: Sequence[int]) -> list[tuple[Row, int]]:
        """Where the numbers of these columns are. A mistyped number is an error."""
        found, words = [], []
        for row in self.rows:
            for position in (j for j in positions if j in row.cells):
                cell = row.cells[position]
                if position in row.numbers:
                    found.append((row, position))
                elif re.match(r"[^\w#]*\d|[OoIl][.,]\d", cell) and not SPREAD.match(cell):
                    raise InputError(
                        f"{self.file}, {self.place(row, position)}: {quoted(cell)} is not a "
                        "number. Correct it or empty the cell."
                    )
                elif cell not in GAPS_AMONG_NUMBERS:
                    words.append(cell)
        if not found:
            raise InputError(f"{self.file} has no numbers in {quoted(map(self.name, positions))}.")
        if words:
            self.notes.append(f"Left out the text {quoted(dict.fromkeys(words), most=3)}.")
        return found


def usual_digits(numbers: Iterable[Number]) -> int:
    """How many significant digits the numbers with decimals mostly have."""
    digits = [number.significant_digits for number in numbers if not number.is_whole]
    return statistics.median_high(digits) if digits else 0


def is_axis(numbers: Collection[Number], usual: int) -> bool:
    """Whether these are settings such as 50 or 0.01, which are rounder than a table's results."""
    # A lone result may be round by chance.
    fewer_than = min(max(usual, 1), 3) if len(numbers) > 1 else 1
    return all(number.significant_digits < fewer_than for number in numbers)


def _find_header(rows: list[Row], named: Sequence[str]) -> tuple[int, int]:
    """The positions of the header's first row and of the first row below it; equal if none."""
    # The readers see the first rows, down to the last with a number, and each number bare.
    last = max(i for i, row in enumerate(rows[:200]) if row.numbers or not i)
    cells = {
        row.line: row.cells | {j: str(number.value) for j, number in row.numbers.items()}
        for row in rows[: last + 1]
    }
    wordy = (r for r in rows[:last] if not r.numbers or (r is rows[0] and not r.has_fraction))
    words = (cell for row in wordy for cell in row.cells.values())
    short = (word for word in words if word.count(" ") < 3 and measure_of(word) == "accuracy")
    head = Head(cells, Expected(frozenset(map(plain, [*named, *short]))))
    top = list(cells).index(line := head.header() or head.first_data())
    # A grid's header may be nothing but settings.
    usual = usual_digits(n for row in rows[top + 1 :] for n in row.numbers.values())
    are_settings = len(rows[top].cells) > 2 and is_axis(rows[top].numbers.values(), usual)
    if line != head.header() and not are_settings:
        return top, top
    start = top + 1
    while start < last and _is_subheader(rows[start], rows[start - 1], rows[last], usual):
        start += 1
    while top and _names_groups(rows[top - 1], rows[top]):
        top -= 1
    return top, start


def _is_subheader(row: Row, above: Row, data: Row, usual: int) -> bool:
    """Whether a row below the header names its columns further, as the measures under a method."""
    if len(row.cells) < 2 or not GAPS_AMONG_NUMBERS.isdisjoint(row.cells.values()):
        return False
    corner = min(data.cells)
    has_no_label = row.cells.get(corner) in (None, above.cells.get(corner))
    if row.numbers:
        return has_no_label and corner not in data.numbers and is_axis(row.numbers.values(), usual)
    return has_no_label or len(set(above.cells.values())) < len(data.cells)


def _names_groups(row: Row, below: Row) -> bool:
    """Whether a row above the header gives one name to several columns, as no title does."""
    if row.has_fraction or row.line + 1 < below.line or max(row.cells) > max(below.cells):
        return False
    spans_blanks = len(row.cells) <= max(row.cells)
    has_twins = any(len(set(each.cells.values())) < len(each.cells) for each in (row, below))
    return spans_blanks or (has_twins and len(row.cells) > 1)
