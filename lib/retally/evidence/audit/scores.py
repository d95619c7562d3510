"""Pick the scores out of a table, each with its measure, its labels and its value."""

import re
import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from retally.errors import InputError
from retally.evidence.audit.cells import LARGEST_MULTIPLIER
from retally.evidence.audit.labels import (
    APART,
    COUNT,
    SIZE,
    is_summary,
    measure_of,
    plain,
    without_measure,
)
from retally.evidence.audit.reading import Number, Row, Table, is_axis, parse, usual_digits
from retally.readers.account import quoted

Result = Literal["possible", "impossible", "undecided", "not checked"]
# Where labels stand: in a column, in a row of the header, or in headings between the rows.
Side = tuple[Literal["column", "header", "section"], int]


@dataclass(eq=False)
class Score:
    """One printed cell, and the audit's result for it."""

    row: Row
    position: int
    row_name: str
    measure: str
    labels: dict[Side, str]
    value: float = 0.0
    """As a fraction, which has `decimals` decimals."""
    decimals: int = 0
    multiplier: int = 1
    result: Result = "not checked"
    reason: str = ""

    @property
    def number(self) -> Number:
        return self.row.numbers[self.position]


def find_scores(table: Table, asked: Sequence[str], sizes: str | None) -> list[Score]:
    """The scores in the columns asked for, else in those that hold results."""
    sections, section = {}, ""
    for row in table.rows:
        if len(row.cells) == 1 and not row.numbers:
            section = row.label
        sections[row.line] = section
    _drop_other_rows(table, sizes)
    chosen = sorted({j for name in asked for j in table.find(name, "column")})
    positions = chosen or _result_columns(table, table.named(sizes) if sizes else [])
    measures = {j: _column_measure(table, j) for j in positions}
    if len(set(measures.values())) == 1 and chosen:
        measures = dict.fromkeys(positions)
    others = [j for j in table.positions if j not in positions]
    words = [
        j for j in others if 2 * len(table.numbers_in(j)) < sum(j in r.cells for r in table.rows)
    ]
    leading = [j for j in others if j < positions[0]]
    naming = next((j for j in words if _names_measures(table, j)), None)
    scores = []
    for row, j in table.cells_in(positions):
        labels: dict[Side, str] = {("column", k): row.cells.get(k, "") for k in words + leading}
        labels |= {("header", i): without_measure(part) for i, part in enumerate(table.parts(j))}
        labels["section", 0] = without_measure(sections[row.line])
        measure = measures[j] or measure_of(sections[row.line]) or "accuracy"
        if naming is not None:
            measure = measure_of(labels.pop(("column", naming))) or "other"
        if not table.headers:
            labels["header", 0] = table.name(j)
        shown = [k for k in leading if k in words] or leading or words
        name = " ".join(row.cells[k].strip("*") for k in shown if k in row.cells)
        scores.append(Score(row, j, name or str(row.line), measure, labels))
    left_out = {score.row_name for score in scores if score.measure == "other"}
    scores = [score for score in scores if score.measure != "other"]
    if not scores:
        raise InputError(f"{table.file} has no accuracies. Name their columns with --column.")
    if left_out:
        table.notes.append(f"Left out other measures: {quoted(sorted(left_out))}.")
    return scores


def _drop_other_rows(table: Table, sizes: str | None) -> None:
    """Leave out the rows of means and ranks, and those that describe the data sets."""
    others = {}
    for row in table.rows:
        words = [cell for j, cell in row.cells.items() if j < min(row.numbers, default=1)]
        label = plain(row.label)
        describes = SIZE.fullmatch(label) or COUNT.fullmatch(label) or label == plain(sizes or "")
        is_count = describes and all(size_in(row.cells[j]) for j in row.numbers)
        # An "overall accuracy" in the first row has nothing above it to sum up.
        is_measure = row is table.rows[0] and measure_of(label) == "accuracy"
        if is_count or (any(map(is_summary, words)) and not is_measure):
            others[row.line] = " ".join(dict.fromkeys(words))
    if others and any(row.numbers and row.line not in others for row in table.rows):
        table.rows = [row for row in table.rows if row.line not in others]
        table.notes.append(f"Left out the summary rows {quoted(dict.fromkeys(others.values()))}.")


def _column_measure(table: Table, position: int) -> str | None:
    # Se is a standard error, except beside Sp.
    if "se" in map(plain, table.parts(position)) and table.named("sp"):
        return "sensitivity"
    return measure_of(table.name(position))


def _names_measures(table: Table, position: int) -> bool:
    """Whether the rows are measures, as in a transposed table."""
    measures = [measure_of(row.cells.get(position, "")) for row in table.rows if row.numbers]
    return len(set(measures) - {None}) > 1 and 2 * measures.count(None) <= len(measures)


def _result_columns(table: Table, sizes: Sequence[int]) -> list[int]:
    """The columns that are named as scores, else those of a grid's body."""
    numbers = {j: found for j in table.positions if (found := table.numbers_in(j))}
    usual = usual_digits(number for column in numbers.values() for number in column)
    measures = {j: _column_measure(table, j) for j in numbers if j not in sizes}
    usable = [
        j for j, measure in measures.items() if measure != "other" and not _describes(table, j)
    ]
    body = [j for j in usable if not is_axis(numbers[j], usual)]
    results = [number for j in body for number in numbers[j]]
    body = [j for j in usable if j in body or _are_like(numbers[j], results)]
    parts = [j for j in body if not any(map(is_summary, table.parts(j)))]
    # A grid may have the word in its corner, or above its means.
    is_grid = len([j for j in parts if not measures[j]]) > 1
    corner = table.positions[0] if usual and table.positions[0] not in body else None
    named = [j for j in usable if measures[j] and j != corner]
    single = [j for j in named if not any(map(is_summary, table.parts(j)))]
    named = single if single or is_grid else named
    accuracies = [table.name(j) for j in named if measures[j] == "accuracy"]
    if len({tuple(APART.findall(plain(name))) for name in accuracies}) > 1:
        raise InputError(
            f"{table.file} has several columns of accuracies ({quoted(accuracies)}). "
            "Choose those from the same test rows with --column."
        )
    if not accuracies and len({measures[j] for j in named}) < 2:
        named = []
    if not (chosen := named or parts or body):
        raise InputError(
            f"{table.file} has no column of numbers with decimals. Name the accuracies with "
            "--column, or set the option separator."
        )
    return chosen


def _are_like(numbers: Sequence[Number], results: Sequence[Number]) -> bool:
    """Whether round numbers, such as 0.90 and 1.00, have the decimals and the size of results."""
    decimals = {number.value.as_tuple().exponent for number in [*numbers, *results]}
    least, usual = (min((n.value for n in each), default=0) for each in (numbers, results))
    return len(decimals) == 1 and 2 * least > usual > 0


def _describes(table: Table, position: int) -> bool:
    """Whether a column holds a size, such as 1,728, or the spreads of the column before it."""
    name, own = plain(table.name(position)), table.numbers_in(position)
    if SIZE.fullmatch(name) or COUNT.fullmatch(name):
        return all(size_in(row.cells[position]) for row in table.rows if position in row.numbers)
    left = max((j for j in table.positions if j < position and table.numbers_in(j)), default=None)
    if left is None or not table.headers:
        return False
    is_unnamed = table.parts(position)[-1] in ("", "±", table.parts(left)[-1])
    typical, before = (
        statistics.median(n.value for n in each) for each in (own, table.numbers_in(left))
    )
    return is_unnamed and 4 * typical < before


def size_in(cell: str) -> int | None:
    """The number of rows in '768', '1,728' or 'Pima (n = 768)'."""
    digits = r"([1-9]\d{0,2}(?:[,. '’]\d{3})+|\d{1,12})(?:\.0)?"
    found = re.fullmatch(rf"(?:n ?= ?)?{digits}|.*\((?:n ?= ?)?{digits}(?: [a-z]+)?\)", plain(cell))
    return int(re.sub(r"\D", "", found[1] or found[2])) if found else None


def set_values(table: Table, scores: Sequence[Score], percent: bool, decimals: int | None) -> None:
    """Give each score its value as a fraction, and the decimals that takes: four for 76.25%."""
    if decimals is not None and not 0 <= decimals <= 20:
        raise InputError(f"--decimals is from 0 to 20, not {decimals}.")
    values: dict[Score, Decimal] = {}
    # F1 is often a fraction beside accuracies in per cent.
    for measure in dict.fromkeys(score.measure for score in scores):
        own = [score for score in scores if score.measure == measure]
        values |= zip(own, _fractions(table, own, percent, decimals), strict=True)
    written = [-int(values[score].as_tuple().exponent) for score in scores]
    needed = max(-int(value.normalize().as_tuple().exponent) for value in values.values())
    # 0.76 in a column formatted as 0.7600 would otherwise look like a test set of 100.
    if decimals is None and len(values) > 1 and needed < max(written):
        table.notes.append(
            "Every value ends in zero, which is taken for padding; --decimals overrides that."
        )
        written = [min(digits, needed) for digits in written]
    for score, digits in zip(scores, written, strict=True):
        score.value, score.decimals = float(values[score]), max(digits, 0)


def _fractions(
    table: Table, scores: Sequence[Score], percent: bool, decimals: int | None
) -> list[Decimal]:
    def shown(score: Score) -> str:
        return (
            f"{quoted(score.row.cells[score.position])} ({table.place(score.row, score.position)})"
        )

    for score in scores:
        if not 0 <= score.number.value <= 100:
            raise InputError(
                f"{table.file}: {shown(score)} is no {score.measure}. Correct it, or name the "
                "columns of accuracies with --column."
            )
    bare = [score for score in scores if not score.number.has_percent_sign]
    large = [score for score in bare if score.number.value > 1]
    small = [score for score in bare if 0 < score.number.value <= 1]
    if large and small and not percent:
        raise InputError(
            f"{table.file}: {shown(large[0])} looks like a percentage and {shown(small[0])} like a "
            "fraction. Correct one, choose columns with --column, or add --percent."
        )
    return [
        (number.value if decimals is None else round(number.value, decimals)).scaleb(
            -2 if percent or large or number.has_percent_sign else 0
        )
        for number in (score.number for score in scores)
    ]


def set_multipliers(table: Table, scores: Sequence[Score], source: str) -> None:
    """Give each score its multiplier, from a column or, for 'columns', from the header above it."""
    position = None if source == "columns" else table.find(source, "multiplier")[0]
    for score in scores:
        above = table.name(score.position) if table.headers else ""
        text = above if position is None else score.row.cells.get(position, "")
        number = parse(re.sub(r"^[^\d.,-]*| [^\W\d]+$", "", text))  # Also "M = 4" and "4 networks".
        if number is None or not number.is_whole or not 1 <= number.value <= LARGEST_MULTIPLIER:
            raise InputError(
                f"{table.file}: the multiplier for {table.place(score.row, score.position)} must "
                f"be a whole number from 1 to {LARGEST_MULTIPLIER:,}, not {quoted(text)}."
            )
        score.multiplier = int(number.value)
