"""`retally diff`: what differs between two runs of one notebook."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from retally.errors import InputError
from retally.publish.record import chosen_reports, is_close, read_record, read_rows, untimed_results

_Lines = dict[int, list[str]]


@dataclass(frozen=True)
class Change:
    """A changed verdict. One that rests on timings may change on any machine."""

    text: str
    timing: bool


def diff(old: Path, new: Path) -> bool:
    """List what differs between two reports, or two folders of reports; say if nothing does."""
    before, after = chosen_reports(old), chosen_reports(new)
    if not before.keys() & after.keys():
        raise InputError(f"{old} and {new} hold no report of the same paper.")
    shared = [key for key in before if key in after]
    changed = [id_ for key in shared for id_ in _changed_verdicts(before[key], after[key])]
    count = "1 verdict" if len(changed) == 1 else f"{len(changed)} verdicts"
    print(f"{count} changed: {', '.join(changed)}." if changed else "No verdict changed.")
    for key in sorted(before.keys() ^ after.keys()):
        print(f"{key}: only in {old if key in before else new}")
    same = [diff_reports(key, before[key], after[key]) for key in shared]
    return all(same)


def diff_reports(key: str, old: Path, new: Path) -> bool:
    """List each changed verdict, and each number that moved beyond `old`'s stated tolerance."""
    verdicts, numbers = [*_changed_verdicts(old, new).values()], [*_numbers(old, new)]
    count = sum(not change.timing for change in verdicts) + len(numbers)
    lines = [f"(timing, not counted) {c.text}" if c.timing else c.text for c in verdicts]
    lines += [*(f"(input) {text}" for text in _inputs(old, new)), *numbers]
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


def _changed_verdicts(old: Path, new: Path) -> dict[str, Change]:
    before, after = ({r["id"]: r for r in read_rows(each / "claims.csv")} for each in (old, new))
    changes = {}
    for id_, row in (before | after).items():
        was, now = (rows.get(id_, {}).get("verdict", "absent") for rows in (before, after))
        if was != now:
            changes[id_] = Change(f"verdict of {id_}: {was} -> {now}", row["timing"] == "True")
    return changes


def _numbers(old: Path, new: Path) -> Iterator[str]:
    before, after = (untimed_results(each, read_record(each)) for each in (old, new))
    for name in sorted(before | after):
        if name in before and name in after:
            moved = _cells(before[name], after[name], read_record(old)["tolerance"])
            yield from (f"{name}, {text}" for text in moved)
        else:
            yield f"{name} is in only one of the two"


def _cells(before: _Lines, after: _Lines, tolerance: dict[str, float]) -> Iterator[str]:
    if before[0] != after[0] or len(before) != len(after):
        yield "its rows or columns differ"
        return
    for (line, old_row), new_row in zip(before.items(), after.values(), strict=True):
        for column, was, now in zip(before[0], old_row, new_row, strict=False):
            if not is_close(was, now, tolerance):
                yield f"line {line + 1} ({old_row[0]}), {column}: {was} -> {now}"
