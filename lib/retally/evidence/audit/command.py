"""`retally audit FILE`: from a file to a result for each cell, and a summary in words."""

import csv as csv_module
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from retally.errors import InputError
from retally.escape import for_spreadsheet
from retally.evidence.audit import markup
from retally.evidence.audit.cells import MOST_CELLS
from retally.evidence.audit.data_sets import (
    Part,
    grouped,
    kinds_of_sides,
    labels_on,
    size_names,
    sizes_from,
)
from retally.evidence.audit.labels import plain
from retally.evidence.audit.protocol import Protocol
from retally.evidence.audit.reading import SPREAD, Row, Table
from retally.evidence.audit.results import report
from retally.evidence.audit.scores import Score, Side, find_scores, set_multipliers, set_values
from retally.readers import files
from retally.readers.account import quoted
from retally.readers.formats import read_cells
from retally.readers.options import Options

MOST_BYTES = 5_000_000


def audit_file(
    file: str | Path,
    *,
    rows: int | None = None,
    rows_column: str | None = None,
    folds: int | None = None,
    repeats: int | None = None,
    test_share: float | None = None,
    positives: int | None = None,
    one_data_set: bool | None = None,
    column: Sequence[str] | None = None,
    where: Sequence[str] | None = None,
    multiplier: str | None = None,
    decimals: int | None = None,
    percent: bool | None = None,
    table: int | None = None,
    csv: str | Path | None = None,
    sheet: str | None = None,
    encoding: str | None = None,
    separator: str | None = None,
) -> str:
    """Audit a file's table of scores. The arguments are the command's options."""
    is_stated = folds is not None or test_share is not None
    _check_options(rows, rows_column, is_stated, repeats)
    path = Path(file).expanduser()
    options = Options.of(sheet=sheet, encoding=encoding, separator=separator)
    printed = Table(path.name, _lines(path, options, table), column or ())
    all_rows = printed.rows
    for condition in where or ():
        printed.keep(condition)
    scores = find_scores(printed, column or (), rows_column)
    set_values(printed, scores, bool(percent), decimals)
    if multiplier:
        set_multipliers(printed, scores, multiplier)

    kinds = {} if one_data_set else kinds_of_sides(printed, scores)
    naming = [side for side, kind in kinds.items() if kind == "data sets"]
    unknown = [side for side, kind in kinds.items() if kind == "unknown"]
    sizes: Sequence[int | None] = [rows] * len(scores)
    if rows_column:
        sizes = sizes_from(printed, all_rows, scores, rows_column)
    elif rows and (naming or unknown):
        sizes = _sizes_beside(printed, all_rows, scores, rows) or sizes
        if naming and len(set(sizes)) == 1 and not one_data_set:
            raise _several_data_sets(printed, scores, naming[0])
    parts = _parts(scores, sizes, naming, unknown)

    for part in parts:
        if part.rows is not None:
            protocol = Protocol(part.rows, folds, 1 if repeats is None else repeats, test_share)
            part.protocol = protocol if is_stated or rows_column else None
        if positives is not None:
            _check_positives(positives, part.protocol, len(parts) == 1)
        part.check(positives)
    are_means = test_share and repeats is None and _are_means(scores)
    for part in parts:
        if rows_column and not is_stated and "test" not in plain(rows_column):
            part.suspend(
                "No protocol is stated, so each size was tried as a number of test rows. Add "
                "--test-share (1 if that is right) or --folds."
            )
        if are_means:
            part.suspend("The cells have spreads, so they may be means of runs. Give --repeats.")
        for side in unknown if len(parts) == 1 and not rows_column and part.protocol else ():
            if not part.is_one_data_set(side):
                part.suspend(
                    f"{quoted(labels_on(side, scores), most=3)} may be data sets of different "
                    "sizes. If they are, give --rows-column; if not, add --one-data-set."
                )
    if csv is not None:
        _write_csv(Path(csv).expanduser(), path, printed, scores)
    return report(printed, parts)


def _check_options(
    rows: int | None, rows_column: str | None, is_stated: bool, repeats: int | None
) -> None:
    if rows is not None and rows_column:
        raise InputError("Give either --rows or --rows-column, not both.")
    if rows is None and not rows_column and is_stated:
        raise InputError("A protocol needs the size of the data set: add --rows or --rows-column.")
    if repeats is not None and not is_stated:
        raise InputError("--repeats needs --folds or --test-share (1 if every row is tested).")


def _check_positives(positives: int, protocol: Protocol | None, is_alone: bool) -> None:
    if protocol is None or not is_alone:
        raise InputError("--positives needs one data set, with --folds or --test-share.")
    if not 0 < positives < (tests := protocol.test_rows[0]):
        raise InputError(f"--positives counts test rows: from 1 to {tests - 1:,}, not {positives}.")


def _lines(path: Path, options: Options, table: int | None) -> list[list[str]]:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    too_large = InputError(
        f"{path.name} is too large to audit: the limits are {MOST_BYTES / 1e6:g} MB and "
        f"{MOST_CELLS:,} cells. A few hundred accuracies tell as much."
    )
    if path.stat().st_size > MOST_BYTES:
        raise too_large
    content, suffix = files.unpack(path)
    if len(content) > MOST_BYTES:
        raise too_large
    text = ""
    with suppress(InputError):  # The readers say what is wrong, if it is no workbook.
        text = files.decode(path.name, content, options)[0]
    text = "" if files.is_binary(text) else text
    if text and (suffix == ".tex" or options.separator == "&" or markup.is_latex(text)):
        lines = markup.latex_rows(path.name, text, table)
    elif table is not None:
        raise InputError(f"--table chooses among LaTeX tables, and {path.name} has none.")
    else:
        pasted = markup.pasted_rows(text) if options.separator in (None, " ") else None
        lines = pasted or read_cells(path, options)
    if sum(bool(cell) for line in lines for cell in line) > MOST_CELLS:
        raise too_large
    return lines


def _sizes_beside(table: Table, rows: Sequence[Row], scores: list[Score], stated: int) -> list[int]:
    """The table's own sizes, if the stated one is only one of them."""
    for name in size_names(table, rows):
        with suppress(InputError):
            if stated in (sizes := sizes_from(table, rows, scores, name)) and len(set(sizes)) > 1:
                table.notes.append(
                    f"Took each size from {name!r}, as {stated:,} is only one of them."
                )
                return sizes
    return []


def _several_data_sets(table: Table, scores: list[Score], side: Side) -> InputError:
    one = f"--where '{table.name(side[1])}=VALUE', " if side[0] == "column" else ""
    one = "--column NAME, " if side[0] == "header" else one
    return InputError(
        f"{table.file} covers several data sets ({quoted(labels_on(side, scores))}), and --rows "
        f"gives one size. Use {one}--rows-column with a column of sizes, or --one-data-set if all "
        "have that size."
    )


def _parts(
    scores: list[Score], sizes: Sequence[int | None], naming: list[Side], unknown: list[Side]
) -> list[Part]:
    """One part for each size and name of a data set."""
    size_of = dict(zip(scores, sizes, strict=True))
    groups = grouped(scores, lambda s: (size_of[s], *(plain(s.labels[side]) for side in naming)))
    parts = []
    for own in groups.values():
        names = (labels_on(side, own) for side in naming or unknown)
        name = " ".join(each[0] for each in names if len(each) == 1)
        parts.append(Part(name or own[0].row_name, own, size_of[own[0]]))
    return parts


def _are_means(scores: Sequence[Score]) -> bool:
    """Whether most accuracies have a spread, and miss the lattice of a single run too."""
    own = [score for score in scores if score.measure == "accuracy"]
    spreads = sum(bool(SPREAD.search(score.row.cells[score.position])) for score in own)
    return 2 * spreads > len(own) and 3 * sum(s.result == "impossible" for s in own) > len(own)


def _write_csv(target: Path, source: Path, table: Table, scores: Sequence[Score]) -> None:
    if target.exists() and target.samefile(source):
        raise InputError(f"--csv would overwrite {source.name}. Give it another name.")
    with files.reading(target, "written"), target.open("w", encoding="utf-8", newline="") as file:
        writer = csv_module.writer(file)
        writer.writerow(["row", "column", "value", "result", "reason"])
        for score in scores:
            names = map(for_spreadsheet, (score.row_name, table.name(score.position)))
            writer.writerow([*names, score.number.value, score.result, score.reason])
