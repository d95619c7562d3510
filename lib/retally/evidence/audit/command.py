"""`retally audit FILE`: from a file to the audit's findings in words."""

import re
import textwrap
from collections.abc import Sequence
from decimal import Decimal
from pathlib import Path

from retally.errors import InputError
from retally.evidence.audit.cells import LARGEST_MULTIPLIER, MOST_CELLS
from retally.evidence.audit.findings import audit
from retally.evidence.audit.protocol import Protocol
from retally.evidence.audit.reading import Row, Table, parse
from retally.evidence.audit.wording import describe
from retally.readers import files
from retally.readers.account import quoted
from retally.readers.formats import read_cells
from retally.readers.options import Options

MOST_BYTES = 5_000_000
Places = list[tuple[Row, int]]


def audit_file(
    file: str | Path,
    *,
    rows: int | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    column: Sequence[str] | None = None,
    where: Sequence[str] | None = None,
    multiplier: str | None = None,
    decimals: int | None = None,
    percent: bool | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> str:
    """Audit a file's table of accuracies. The arguments are the command's options."""
    protocol = _protocol(rows, folds, repeats, test_share)
    options = Options.of(sheet=sheet, encoding=encoding, separator=separator)
    table = _open(Path(file).expanduser(), options, column or ())
    for condition in where or ():
        table.keep(condition)
    table.drop_summaries()
    table.check_one_data_set()
    asked = {position for name in column or () for position in table.find(name, "column")}
    positions = sorted(asked) or table.accuracy_columns()
    places = table.cells_in(positions)
    values = _fractions(table, places, bool(percent), decimals)
    found = audit(
        [float(value) for value in values],
        protocol,
        multipliers=_multipliers(table, places, multiplier) if multiplier else None,
        decimals=_decimals(table, values, stated=decimals is not None),
    )
    source = [f"{table.file}: accuracies from {_columns(table, positions)}."]
    if unused := [j for j in table.positions if j not in positions]:
        source.append(f"Not taken for accuracies: {_columns(table, unused)}.")
    text = describe(found, [table.place(*place) for place in places], rows)
    if protocol is None:
        text += " To check a protocol, give --rows with --folds or --test-share."
    paragraphs = [" ".join(source + table.notes), *text.split("\n\n")]
    return "\n\n".join(textwrap.fill(each, 88, break_on_hyphens=False) for each in paragraphs)


def _protocol(
    rows: int | None, folds: int | None, repeats: int | None, test_share: float | None
) -> Protocol | None:
    """The stated protocol. A data set's size alone states none, so nothing is held against it."""
    is_stated = folds is not None or test_share is not None
    if rows is None and is_stated:
        raise InputError("A protocol needs the size of the data set: add --rows.")
    if repeats is not None and not is_stated:
        raise InputError("--repeats needs --folds or --test-share (1 if every row is tested).")
    if rows is None:
        return None
    protocol = Protocol(rows, folds, 1 if repeats is None else repeats, test_share)
    return protocol if is_stated else None


def _open(path: Path, options: Options, named: Sequence[str]) -> Table:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    with files.reading(path):
        size = path.stat().st_size
        size = size if size > MOST_BYTES else len(files.unpack(path)[0])
    lines = read_cells(path, options) if size <= MOST_BYTES else []
    if size > MOST_BYTES or sum(map(bool, (c for line in lines for c in line))) > MOST_CELLS:
        raise InputError(
            f"{path.name} is too large to audit: the limits are {MOST_BYTES / 1e6:g} MB and "
            f"{MOST_CELLS:,} cells. A few hundred accuracies tell as much."
        )
    return Table(path.name, lines, named)


def _columns(table: Table, positions: Sequence[int]) -> str:
    plural = "s" if len(positions) > 1 else ""
    return f"column{plural} {quoted(map(table.name, positions), most=12)}"


def _fractions(table: Table, places: Places, percent: bool, decimals: int | None) -> list[Decimal]:
    """Each cell as a fraction, with as many decimals as that takes: four for 76.25%."""
    if decimals is not None and not 0 <= decimals <= 20:
        raise InputError(f"--decimals is from 0 to 20, not {decimals}.")
    numbers = [row.numbers[position] for row, position in places]

    def shown(i: int) -> str:
        row, position = places[i]
        return f"{quoted(row.cells[position])} ({table.place(row, position)})"

    for i, number in enumerate(numbers):
        if not 0 <= number.value <= 100:
            raise InputError(
                f"{table.file}: {shown(i)} is no accuracy. Correct it, or name the columns of "
                "accuracies with --column."
            )
    bare = [i for i, number in enumerate(numbers) if not number.has_percent_sign]
    large = [i for i in bare if numbers[i].value > 1]
    small = [i for i in bare if 0 < numbers[i].value <= 1]
    if large and small and not percent:
        raise InputError(
            f"{table.file}: {shown(large[0])} looks like a percentage and {shown(small[0])} like a "
            "fraction. Correct one, choose columns with --column, or add --percent."
        )
    return [
        (number.value if decimals is None else round(number.value, decimals)).scaleb(
            -2 if percent or large or number.has_percent_sign else 0
        )
        for number in numbers
    ]


def _decimals(table: Table, values: Sequence[Decimal], stated: bool) -> list[int]:
    written = [-int(value.as_tuple().exponent) for value in values]
    needed = max(-int(value.normalize().as_tuple().exponent) for value in values)
    # 0.76 in a column formatted as 0.7600 would otherwise look like a test set of 100.
    if not stated and len(values) > 1 and needed < max(written):
        table.notes.append(
            "Every value ends in zero, which is taken for padding; --decimals overrides that."
        )
        written = [min(decimals, needed) for decimals in written]
    return [max(decimals, 0) for decimals in written]


def _multipliers(table: Table, places: Places, source: str) -> list[int]:
    """Each cell's multiplier, from a column or, for 'columns', from the header above it."""
    if source == "columns":
        texts = [table.header.get(position, "") for _, position in places]
    else:
        position = table.find(source, "multiplier")[0]
        texts = [row.cells.get(position, "") for row, _ in places]
    multipliers = []
    for text, place in zip(texts, places, strict=True):
        number = parse(re.sub(r"^[^\d.,-]*| [^\W\d]+$", "", text))  # Also "M = 4" and "4 networks".
        if number is None or not number.is_whole or not 1 <= number.value <= LARGEST_MULTIPLIER:
            raise InputError(
                f"{table.file}: the multiplier for {table.place(*place)} must be a whole number "
                f"from 1 to {LARGEST_MULTIPLIER:,}, not {quoted(text)}."
            )
        multipliers.append(int(number.value))
    return multipliers
