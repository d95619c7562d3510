"""`retally diff`: what differs between two runs of one notebook."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retally.errors import InputError
from retally.publish.record import chosen_reports, read_record, read_rows, untimed_results

_Lines = dict[int, list[str]]


@dataclass(frozen=True)
class Change:
    """One difference. Those that rest on timings are expected."""

    text: str
    timing: bool = False


def diff(old: Path, new: Path) -> bool:
    """List what differs between two reports, or two folders of reports; say if nothing does."""
    before, after = chosen_reports(old), chosen_reports(new)
    if not before.keys() & after.keys():
        raise InputError(f"{old} and {new} hold no report of the same paper.")
    for key in sorted(before.keys() ^ after.keys()):
        print(f"{key}: only in {old if key in before else new}")
    same = [diff_reports(key, before[key], after[key]) for key in before if key in after]
    return all(same)


def diff_reports(key: str, old: Path, new: Path) -> bool:
    """List each changed verdict, and each number that moved beyond `old`'s stated tolerance."""
    found = [*_verdicts(old, new), *_numbers(old, new)]
    count = sum(not change.timing for change in found)
    lines = [f"(input) {text}" for text in _inputs(old, new)]
    lines += [f"(timing, not counted) {c.text}" if c.timing else c.text for c in found]
    outcome = f"{count} CHANGED" if count else "the same numbers and verdicts"
    print(f"{key}: {outcome}", *lines, sep="\n  ")
    return not count


def _inputs(old: Path, new: Path) -> Iterator[str]:
    """The parameters, versions and data that differ, as the likely causes."""
    before, after = read_record(old), read_record(new)
    for section in "parameters", "versions", "data":
        for name in before[section] | after[section]:
            was, now = before[section].get(name), after[section].get(name)
            if was != now:
                yield f"{name}: {was} -> {now}"


def _verdicts(old: Path, new: Path) -> Iterator[Change]:
    before, after = ({r["id"]: r for r in read_rows(each / "claims.csv")} for each in (old, new))
    for id_, row in (before | after).items():
        was, now = (rows.get(id_, {}).get("verdict", "absent") for rows in (before, after))
        if was != now:
            yield Change(f"verdict of {id_}: {was} -> {now}", row["timing"] == "True")


def _numbers(old: Path, new: Path) -> Iterator[Change]:
    before, after = (untimed_results(each, read_record(each)) for each in (old, new))
    for name in sorted(before | after):
        if name in before and name in after:
            moved = _cells(before[name], after[name], read_record(old)["tolerance"])
            yield from (Change(f"{name}, {text}") for text in moved)
        else:
            yield Change(f"{name} is in only one of the two")


def _cells(before: _Lines, after: _Lines, tolerance: dict[str, float]) -> Iterator[str]:
    if before[0] != after[0] or len(before) != len(after):
        yield "its rows or columns differ"
        return
    for (line, old_row), new_row in zip(before.items(), after.values(), strict=True):
        for column, was, now in zip(before[0], old_row, new_row, strict=False):
            if was != now and not _close(was, now, tolerance):
                yield f"line {line + 1} ({old_row[0]}), {column}: {was} -> {now}"


def _close(was: str, now: str, tolerance: dict[str, float]) -> bool:
    try:
        return math.isclose(
            float(was), float(now), abs_tol=tolerance["absolute"], rel_tol=tolerance["relative"]
        )
    except ValueError:
        return False
