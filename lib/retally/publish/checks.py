"""`retally verify` and `retally diff`: run the checks, and say what they found."""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from retally.errors import InputError
from retally.publish import record
from retally.publish.compare import changed_inputs, changes
from retally.publish.notebooks import chosen_keys
from retally.publish.verify import problems, site_problems
from retally.suggest import suggestion


def verify(reports: Path, keys: Sequence[str], rerun: bool, jobs: int | None) -> bool:
    """Check the reports by checksum and, with `rerun`, by running their notebooks again."""
    folders = _reports_in(reports, keys)
    passed = True
    for key, folder in folders.items():
        found = problems(folder)
        caveat = "" if found else record.caveat(record.read_record(folder))
        _say(key, "NOT CURRENT" if found else f"current{caveat and f' ({caveat})'}", found)
        passed &= not found
    if not keys and not (reports / record.RECORD).exists():
        found = site_problems(reports)
        _say("index", "NOT CURRENT" if found else "current", found)
        passed &= not found
    return (_rerun(folders, jobs) if rerun else True) and passed


def diff(old: Path, new: Path) -> bool:
    """List what differs between two reports, or two folders of reports; say if nothing does."""
    before, after = _reports_in(old), _reports_in(new)
    if not before.keys() & after.keys():
        raise InputError(f"{old} and {new} hold no report of the same paper.")
    for key in sorted(before.keys() ^ after.keys()):
        print(f"{key}: only in {old if key in before else new}")
    same = [_compare(key, before[key], after[key]) for key in before if key in after]
    return all(same)


def _rerun(folders: dict[str, Path], jobs: int | None) -> bool:
    from retally.publish.build import build

    chosen_keys(list(folders))
    records = {key: record.read_record(folder) for key, folder in folders.items()}
    longest_first = sorted(records, key=lambda key: -records[key]["duration_seconds"])
    runs = {key: record.result_parameters(records[key]["parameters"]) for key in longest_first}
    with tempfile.TemporaryDirectory(prefix="retally-") as scratch:
        built = build(runs, Path(scratch), jobs)
        again = record.report_folders(Path(scratch))
        same = [_compare(key, folders[key], folder) for key, folder in again.items()]
    return built and all(same)


def _compare(key: str, old: Path, new: Path) -> bool:
    found = changes(old, new)
    count = sum(not change.timing for change in found)
    lines = [f"(input) {text}" for text in changed_inputs(old, new)]
    lines += [f"(timing, not counted) {c.text}" if c.timing else c.text for c in found]
    _say(key, f"{count} CHANGED" if count else "the same numbers and verdicts", lines)
    return not count


def _reports_in(path: Path, keys: Sequence[str] = ()) -> dict[str, Path]:
    single = (path / record.RECORD).exists()
    found = (
        {record.read_record(path)["paper"]["key"]: path} if single else record.report_folders(path)
    )
    if not found:
        raise InputError(f"There are no reports in {path}; `retally build` makes them.")
    for key in keys:
        if key not in found:
            raise InputError(f"There is no report {key!r} in {path}. {suggestion(key, found)}")
    return {key: found[key] for key in keys or found}


def _say(key: str, outcome: str, details: Iterable[str]) -> None:
    print(f"{key}: {outcome}", *details, sep="\n  ")
