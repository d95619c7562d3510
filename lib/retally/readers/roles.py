"""Decide, once, each training column's kind and use: by the options first, then by the data."""

import re
from statistics import fmean

from retally.errors import InputError
from retally.readers.account import quoted
from retally.readers.column import Column
from retally.readers.folders import FOLDER
from retally.readers.grid import Grid, caseless
from retally.readers.inference import INDEX_NAME, counts_rows, infer_kind, usual_unit
from retally.readers.numbers import GAPS, parse_number
from retally.readers.options import Options
from retally.readers.schema import Field, Kind, Use
from retally.readers.sources import gather

_KIND_BY_USE: dict[Use, Kind] = {
    "database": "category",
    "groups": "id",
    "text": "free text",
    "target": "category",
}
_FEATURE_KINDS: tuple[Kind, ...] = ("number", "two numbers", "category")
_ARTICLE = 200
"""Texts that average more characters than this are the point of their table."""


def with_use(columns: list[Column], *uses: Use) -> list[Column]:
    return [column for column in columns if column.field.use in uses]


def mean_length(column: Column) -> float:
    return fmean(map(len, column.sample or [""]))


def decide(grids: list[Grid], options: Options, lacking: dict[str, str]) -> list[Column]:
    """Every column with its field filled in. `lacking` names a file that has no such column."""
    first, fields = grids[0], _given_fields(grids[0], options)
    for name, file in lacking.items():
        if fields[name].use != "left out":
            raise InputError(f"{file} lacks the column {name!r}, the {fields[name].use}.")
    columns = [_decided(column, first, options) for column in gather(grids, fields.values())]
    if options.text is not False and not with_use(columns, "text"):
        _choose_text(columns, is_asked=bool(options.text))
    if options.groups is not False and not with_use(columns, "groups"):
        _choose_groups(columns, first)
    if not with_use(columns, "text"):
        for column in _unused(columns, *_FEATURE_KINDS):
            column.field.use = "feature"
    if not with_use(columns, "feature", "text"):
        found = [f"{c.name} ({c.field.use.replace('left out', c.field.kind)})" for c in columns]
        raise InputError(
            f"{first.file} has no column of numbers or categories to learn from, only "
            f"{quoted(found)}."
        )
    return columns


def _given_fields(grid: Grid, options: Options) -> dict[str, Field]:
    fields = {name: Field(name, missing=tuple(options.missing)) for name in grid.names}
    kinds: dict[str, Kind] = {"numeric": "number", "categorical": "category", "drop": "dropped"}
    for option, kind in kinds.items():
        for each in getattr(options, option):
            field = fields[grid.find(each, f"the option {option}")]
            field.kind = kind
            if kind == "category":
                field.exact, field.gaps = True, frozenset()
    for use, kind in _KIND_BY_USE.items():
        if (given := getattr(options, use)) is not None and not isinstance(given, bool):
            field = fields[grid.find(given, f"the {use}")]
            if field.use != "left out" or field.kind == "dropped":
                raise InputError(f"Column {field.name!r} cannot be {use} and {field.use}.")
            field.use, field.kind = use, kind
    for name, old, new in options.recode:
        fields[grid.find(name, "the option recode")].recode[old] = new
    if grid.format == FOLDER:
        fields["file"].kind = "id"
    return fields


def _decided(column: Column, grid: Grid, options: Options) -> Column:
    field = column.field
    if field.kind == "number":
        field.unit = usual_unit(column)
    is_unnamed = column.name in grid.unnamed or column.name.startswith("Unnamed: ")
    if is_unnamed and grid.has_header and not field.kind and column.gaps > 9 * column.tally[1]:
        column.note("left out, as it has no name and is nearly empty.")
        field.kind = "empty"
    try:
        field.kind = field.kind or infer_kind(column, is_unnamed and column.name == "x0")
    except InputError:
        if options.text is None or options.text is False:
            raise
        field.kind = "dropped"  # A corpus has no use for the numbers beside its texts.
    if field.kind != "category":
        return column
    field.exact |= "category" in column.declared
    words = column.sample.keys()
    if kept := sorted(words & GAPS):
        column.note(f"{quoted(kept)} is kept as a category. The option missing makes it a gap.")
        field.gaps -= set(kept)
    # Among codes such as EU and US, NA is North America or Namibia.
    if len(words) > 1 and "NA" in field.gaps and all(re.fullmatch("[A-Z]{2}", w) for w in words):
        field.gaps -= {"NA"}
        column.reread_gaps()
    return column


def _unused(columns: list[Column], *kinds: Kind) -> list[Column]:
    return [column for column in with_use(columns, "left out") if column.field.kind in kinds]


def _choose_text(columns: list[Column], is_asked: bool) -> None:
    """Make it a corpus if asked, or if the text is long, all there is, or called `text`."""
    prose = _unused(columns, "free text")
    phrases = [
        column
        for column in _unused(columns, "id", "category")
        if any(" " in word and not parse_number(word) for word in column.sample)
    ]
    named = [column for column in prose or phrases if caseless(column.name) == "text"]
    are_articles = any(mean_length(column) > _ARTICLE for column in prose)
    if is_asked or named or are_articles or not _unused(columns, *_FEATURE_KINDS):
        if candidates := named or prose or phrases:
            field = max(candidates, key=mean_length).field
            field.use, field.kind = "text", "free text"
        elif is_asked:
            file = columns[0].parts[0][0].file
            raise InputError(f"{file} has no column of free text. Name one with the option text.")


def _choose_groups(columns: list[Column], grid: Grid) -> None:
    """An id that repeats marks rows of one patient or customer, which a split must not part."""
    index = grid.unnamed & {"x0"} if grid.has_header else set()
    ids = [column for column in _unused(columns, "id") if not INDEX_NAME.fullmatch(column.name)]
    # A saved index repeats where tables were joined, and so does each file's count of its rows.
    ids = [c for c in ids if not (counts_rows(c) or c.name in index)]
    repeating = [column for column in ids if column.tally[0] < column.tally[1]]
    if len(repeating) == 1:
        repeating[0].field.use = "groups"
        repeating[0].note(
            "this id repeats, so rows that share it stay on one side of each split. The option "
            "drop ignores it, and categorical or numeric makes it a feature."
        )
    elif repeating:
        others = quoted(column.name for column in repeating[1:])
        repeating[0].note(f"this id repeats, as does {others}. The option groups chooses one.")
