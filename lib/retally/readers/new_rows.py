"""Rows to predict, read through the schema of the data that a model was trained on."""

from collections.abc import Container, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.readers import sources
from retally.readers.account import counted, quoted
from retally.readers.folders import FOLDER
from retally.readers.grid import Grid, caseless
from retally.readers.inference import ID_NAME
from retally.readers.options import Expected, Options
from retally.readers.roles import mean_length
from retally.readers.schema import Field, Schema


def read_like(paths: Sequence[Path], schema: Schema, given: dict[str, Any]) -> Dataset:
    """Read rows with the schema's features. No row is set aside, whatever it lacks."""
    if not isinstance(schema, Schema):
        raise InputError("New rows are read like a data set from `load`, or like its `schema`.")
    options = Options.of(**{"header": None if schema.has_header else 0} | given)
    missing = {word for field in schema.fields.values() for word in field.missing}
    options = replace(options, missing=sorted(missing | set(options.missing)))
    wanted = {
        name: replace(field, missing=tuple(options.missing), recode=dict(field.recode))
        for name, field in schema.fields.items()
        if field.use in ("feature", "text")
    }
    text = next((name for name, field in wanted.items() if field.use == "text"), None)
    expected = Expected(
        frozenset(map(caseless, schema.fields)),
        frozenset(word for field in schema.fields.values() for word in field.spellings),
        schema.encoding or Expected.code_page,
        widths=(len(schema.fields), len(schema.fields) - 1),
        documents=text is not None,
    )
    grids = sources.read_grids(paths, replace(options, expected=expected))
    for grid in grids:
        grid.is_like_training = grid.format in schema.formats
        sources.adopt_names(grid, schema.fields)
        if text:
            _name_text(grid, text, schema.fields, options)
        elif not grid.has_header:
            _name_by_position(grid, schema, list(wanted))
    for name, old, new in options.recode:
        # One option serves training and new rows, which may lack the target that it names.
        is_spare = name in schema.fields and name not in wanted
        if not is_spare and (own := wanted.get(grids[0].find(name, "the option recode"))):
            own.recode[old] = new

    ids = [
        Field(name, "id")
        for name in grids[0].names
        if name not in wanted and all(name in grid.names for grid in grids[1:])
        if _is_id(name, schema, grids[0])
    ]
    columns = sources.gather(grids, wanted.values())
    rows, values = sources.read_rows(grids, columns, sources.gather(grids, ids))
    return Dataset(**rows, **sources.record_of(grids, columns, values, schema))


def _is_id(name: str, schema: Schema, grid: Grid) -> bool:
    if grid.format == FOLDER:
        return name == "file"
    return schema.fields[name].kind == "id" if name in schema.fields else bool(ID_NAME.search(name))


def _name_text(grid: Grid, name: str, known: Container[str], options: Options) -> None:
    """Give the column of documents its name in training, which a folder does not share."""
    if options.text is not None and not isinstance(options.text, bool):
        own = grid.find(options.text, "the text")
    elif grid.format == FOLDER:
        own = grid.names[1]
    elif grid.has_header and name in grid.names:
        return
    else:
        # Neither a column of numbers nor one with another part in training holds the texts.
        others = [Field(each) for each in grid.names if not (grid.has_header and each in known)]
        worded = [column for column in sources.gather([grid], others) if column.plain[0] is None]
        if not worded:
            raise InputError(f"{grid.file} lacks the column {name!r}, the text.")
        own = max(worded, key=mean_length).name
        if len(grid.names) > 1:
            grid.notes.append(f"{grid.file}: column {own!r} is taken for the text.")
    grid.names = [name if each == own else "" if each == name else each for each in grid.names]


def _name_by_position(grid: Grid, schema: Schema, wanted: list[str]) -> None:
    """Without a header, columns stand as in training, with or without the target."""
    if schema.has_header:
        raise InputError(
            f"{grid.file} has no header with the names of the training columns ({quoted(wanted)})."
        )
    without_target = [name for name, field in schema.fields.items() if field.use != "target"]
    for names in (list(schema.fields), without_target):
        if len(names) == len(grid.names):
            grid.names = names
            return
    raise InputError(
        f"{grid.file} has {counted(len(grid.names), 'column')} and no header, where the training "
        f"file has {len(schema.fields)} with its target."
    )
