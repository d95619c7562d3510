"""What differs between two runs of one notebook."""

import csv
import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retally.publish.record import Record, read_record, read_rows


@dataclass(frozen=True)
class Change:
    """One difference. Those that rest on timings are expected."""

    text: str
    timing: bool = False


def changes(old: Path, new: Path) -> list[Change]:
    """Each verdict that changed, and each number that moved beyond `old`'s stated tolerance."""
    before, after = read_record(old), read_record(new)
    found = list(_verdicts(old, new))
    for name in sorted(_compared_files(before) | _compared_files(after)):
        if (old / name).exists() and (new / name).exists():
            moved = _cells(old / name, new / name, before["tolerance"])
            found += [Change(f"{name}, {text}") for text in moved]
        else:
            found.append(Change(f"{name} is in only one of the two"))
    return found


def changed_inputs(old: Path, new: Path) -> Iterator[str]:
    """The parameters, versions and data that differ, as the likely causes."""
    before, after = read_record(old), read_record(new)
    for section in "parameters", "versions", "data":
        for name in before[section] | after[section]:
            if (was := before[section].get(name)) != (now := after[section].get(name)):
                yield f"{name}: {was} -> {now}"


def _verdicts(old: Path, new: Path) -> Iterator[Change]:
    before, after = ({r["id"]: r for r in read_rows(each / "claims.csv")} for each in (old, new))
    for id_, row in (before | after).items():
        was, now = (rows.get(id_, {}).get("verdict", "absent") for rows in (before, after))
        if was != now:
            yield Change(f"verdict of {id_}: {was} -> {now}", row["timing"] == "True")


def _compared_files(run: Record) -> set[str]:
    # The verdicts table holds rounded numbers within sentences; comparisons.csv has them in full.
    tables = (e for e in run["exhibits"] if e["kind"] == "table" and not e["timing"])
    names = {f"tables/{each['name']}.csv" for each in tables} - {"tables/verdicts.csv"}
    return names | {"comparisons.csv"}.intersection(run["files"])


def _cells(old: Path, new: Path, tolerance: dict[str, float]) -> Iterator[str]:
    before, after = _untimed_lines(old), _untimed_lines(new)
    if before[0] != after[0] or len(before) != len(after):
        yield "its rows or columns differ"
        return
    for (line, old_row), new_row in zip(before.items(), after.values(), strict=True):
        for column, was, now in zip(before[0], old_row, new_row, strict=False):
            if was != now and not _close(was, now, tolerance):
                yield f"line {line + 1} ({old_row[0]}), {column}: {was} -> {now}"


def _untimed_lines(path: Path) -> dict[int, list[str]]:
    with path.open(encoding="utf-8", newline="") as file:
        rows = list(csv.reader(file)) or [[]]
    marked = rows[0][-1:] == ["timing"]
    return {line: row for line, row in enumerate(rows) if not (marked and row[-1] == "True")}


def _close(was: str, now: str, tolerance: dict[str, float]) -> bool:
    try:
        return math.isclose(
            float(was), float(now), abs_tol=tolerance["absolute"], rel_tol=tolerance["relative"]
        )
    except ValueError:
        return False
