"""Find the accuracies in a table as someone typed or saved it: a grid, or one on each row."""

import re
import statistics
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.grid import caseless, tidy
from retally.readers.header import Head
from retally.readers.layout import SUMMARY
from retally.readers.numbers import GAPS_AMONG_NUMBERS, parse_number
from retally.readers.options import Expected
from retally.suggest import suggestion

# A per cent sign, a spread or a footnote may follow an accuracy.
_TAIL = re.compile(r"(?<=[\d.,])[^\w.,/:-]*?(?:(?:±|\+/?-|\\pm|\(|\[).*|[a-z]?)$", re.ASCII)
_MARKUP = re.compile(r"\\(?:textbf|mathbf|bf|underline|emph)|\\(?=%)|[${}*'\"]|^=|\\\\.*")
_ACCURACY = re.compile(r"accura|(?<![a-z])acc(?![a-z])")
_SPREAD = re.compile(r"(?<![a-z])(?:std|stdev|sd|se|stderr|deviation|variance|ci|rank)(?![a-z])")
_DATA_SET = re.compile(r"data[ _-]?sets?|data|corpus")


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
    bare = _MARKUP.sub("", caseless(cell.replace("·", "."))).strip(" _")
    number = parse_number(digits := _TAIL.sub("", bare))
    if not number or number.unit or re.search(r"e[+-]?\d{3}|\d{61}|\d ", digits):
        return None
    # No accuracy reaches a thousand, so a comma is a decimal mark.
    if not (plain := number.by_mark.get("," if "," in digits else ".")):
        return None
    value = Decimal(plain)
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
    def has_fraction(self) -> bool:
        return not all(number.is_whole for number in self.numbers.values())


class Table:
    """The rows below a table's header. `notes` says what is left out, a sentence each."""

    def __init__(self, file: str, lines: Iterable[Sequence[str]], named: Sequence[str]) -> None:
        self.file = file
        self.notes: list[str] = []
        rows = []
        for line, raw in enumerate(lines, 1):
            if cells := {j: text for j, cell in enumerate(raw) if (text := tidy(cell))}:
                numbers = {j: number for j, cell in cells.items() if (number := parse(cell))}
                rows.append(Row(line, cells, numbers))
        if not any(row.numbers for row in rows):
            raise InputError(f"{file} holds no numbers. If it should, set the option separator.")
        header, start = _find_header(rows, named)
        self.header = header.cells if header else {}
        self.rows = [row for row in rows[start:] if row.cells != self.header]
        self.positions = sorted({j for row in self.rows for j in row.cells} | set(self.header))
        if header and any(max(row.numbers, default=0) > max(header.cells) for row in self.rows):
            self._check_width(header)

    def _check_width(self, header: Row) -> None:
        """Deal with numbers to the right of the last name."""
        last = max(header.cells)
        ends = {row.line: max(row.cells) for row in self.rows if row.numbers}
        longer = [line for line, end in ends.items() if end > last]
        has_fractions = any(row.has_fraction for row in self.rows if row.line == longer[0])
        if has_fractions and set(ends.values()) == {last + 1} and 0 in header.cells:
            # R, and people who type a grid, leave out the corner above the rows' labels.
            self.header = {j + 1: name for j, name in header.cells.items()}
            self.positions = sorted({*self.positions, *self.header})
        else:
            raise InputError(
                f"{self.file}, row {longer[0]} has more fields than the header in row "
                f"{header.line}. Name every column, and quote a number that has a decimal comma."
            )

    def name(self, position: int) -> str:
        """A column's name, or its position from 1 if it has none."""
        return self.header.get(position, str(position + 1))

    def place(self, row: Row, position: int) -> str:
        return f"row {row.line}, column {quoted(self.name(position))}"

    def find(self, name: str, option: str) -> list[int]:
        """The positions of the columns with this name, in any case."""
        if found := [j for j in self.positions if caseless(self.name(j)) == caseless(name)]:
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
        self.rows = [
            r for r, v in zip(self.rows, values, strict=True) if caseless(v) == caseless(wanted)
        ]
        if not self.rows:
            advice = suggestion(wanted, values)
            raise InputError(f"{self.file} has no row with {name} = {wanted!r}. {advice}")

    def drop_summaries(self) -> None:
        """Leave out rows of means or totals, which lie on a finer lattice than their parts."""
        labels = {row.line: next(iter(row.cells.values())) for row in self.rows}
        summaries = {
            line: text for line, text in labels.items() if SUMMARY.fullmatch(caseless(text))
        }
        if summaries and len(summaries) < len(self.rows):
            self.rows = [row for row in self.rows if row.line not in summaries]
            self.notes.append(f"Left out the summary rows {quoted(summaries.values())}.")

    def check_one_data_set(self) -> None:
        for position, name in self.header.items():
            names = {caseless(row.cells.get(position, "")) for row in self.rows if row.numbers}
            if len(names - {""}) > 1 and _DATA_SET.fullmatch(caseless(name)):
                raise InputError(
                    f"{self.file} covers several data sets ({quoted(sorted(names))}), each with a "
                    f"lattice of its own. Choose one with --where '{name}=VALUE'."
                )

    def accuracy_columns(self) -> list[int]:
        """The column that is named as accuracies, else those of a grid's body."""
        numbers = {j: [r.numbers[j] for r in self.rows if j in r.numbers] for j in self.positions}
        usual = _usual_digits(number for column in numbers.values() for number in column)
        names = {j: caseless(self.name(j)) for j in self.positions if numbers[j]}
        names = {j: name for j, name in names.items() if not _SPREAD.search(name)}
        named = [j for j, name in names.items() if _ACCURACY.search(name)]
        # A grid may have the word in its corner, above the rows' labels.
        if named == self.positions[:1] and usual and _is_axis(numbers[named[0]], usual):
            named = []
        if len(named) > 1:
            raise InputError(
                f"{self.file} has several columns of accuracies ({quoted(map(self.name, named))}). "
                "Choose those from the same test rows with --column."
            )
        body = [j for j in names if not _is_axis(numbers[j], usual)]
        chosen = named or [j for j in body if not SUMMARY.fullmatch(names[j])] or body
        if not chosen:
            raise InputError(
                f"{self.file} has no column of numbers with decimals. Name the accuracies with "
                "--column, or set the option separator."
            )
        return chosen

    def cells_in(self, positions: Sequence[int]) -> list[tuple[Row, int]]:
        """Where the numbers of these columns are. A mistyped number is an error."""
        found, words = [], []
        for row in self.rows:
            for position in (j for j in positions if j in row.cells):
                cell = row.cells[position]
                if position in row.numbers:
                    found.append((row, position))
                elif re.match(r"[^\w#]*\d|[OoIl][.,]\d", cell):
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


def _usual_digits(numbers: Iterable[Number]) -> int:
    digits = [number.significant_digits for number in numbers if not number.is_whole]
    return statistics.median_high(digits) if digits else 0


def _is_axis(numbers: Collection[Number], usual_digits: int) -> bool:
    """Whether these are settings such as 50 or 0.01, which are rounder than a table's results."""
    # A lone result may be round by chance.
    fewer_than = min(max(usual_digits, 1), 3) if len(numbers) > 1 else 1
    return all(number.significant_digits < fewer_than for number in numbers)


def _find_header(rows: list[Row], named: Sequence[str]) -> tuple[Row | None, int]:
    """The header, if there is one, and the position of the first row below it."""
    # The readers see the first rows, down to the last with a number, and each number bare.
    last = max(i for i, row in enumerate(rows[:200]) if row.numbers or not i)
    cells = {
        row.line: row.cells | {j: str(number.value) for j, number in row.numbers.items()}
        for row in rows[: last + 1]
    }
    words = (caseless(cell) for row in cells.values() for cell in row.values())
    head = Head(
        cells, Expected(frozenset([*map(caseless, named), *filter(_ACCURACY.search, words)]))
    )
    at = list(cells).index(line := head.header() or head.first_data())
    # A grid's header may be nothing but settings.
    below = _usual_digits(n for row in rows[at + 1 :] for n in row.numbers.values())
    is_axis = len(rows[at].cells) > 2 and _is_axis(rows[at].numbers.values(), below)
    return (rows[at], at + 1) if is_axis or line == head.header() else (None, at)
