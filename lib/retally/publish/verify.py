"""`retally verify`: is a report what its notebook, library, data and parameters would give?"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.publish import checksums, record, seeds
from retally.publish.notebooks import notebook_path, saved_parameters
from retally.publish.record import Record

_RENDER = "Run `retally pages`, which runs no notebook."


def verify(reports: Path, keys: Sequence[str] = ()) -> bool:
    """Say of each report and of the index whether it is current, and if not, why and what to do."""
    passed = True
    for key, folder in record.chosen_reports(reports, keys).items():
        run = record.read_record(folder)
        caveat = record.caveat(run)
        if found := problems(folder):
            again = "Build it again as before" if caveat else f"Run `retally build {key}`"
            found.append(f"{again}. Files that you edited will be kept.")
        elif found := _page_problems(folder, run):
            found.append(_RENDER)
        passed &= _say(key, found, f" ({caveat})" if caveat else "")
        if _lacks_seeds(folder):
            print(
                f"  {seeds.FILE} does not belong to these results, so the pages leave it out. "
                f"Run `retally seeds {key}`."
            )
    if not keys and not (reports / record.RECORD).exists():
        found = _site_problems(reports)
        passed &= _say("index", [*found, _RENDER] if found else [])
    return passed


def problems(report: Path) -> list[str]:
    """Each reason why this report's notebook must run again, from checksums alone."""
    run = record.read_record(report)
    found = [f"the exported {each}" for each in record.altered_results(report, run)]
    if run["format"] < record.FORMAT:
        return [*found, "an earlier release of retally built it"]
    if not found and record.fingerprint(report, run) != run["fingerprint"]:
        found.append(f"{record.RECORD} does not match its fingerprint")
    now = record.sources(run["paper"]["key"], run["standing"] == record.OWN_DATA)
    found += [f"{name} has changed" for name in now if now[name] != run["sources"].get(name)]
    found += [f"{name} is missing" for name in run["sources"] if name not in now]
    found += [f"the library's {each}" for each in _changed(paths.PACKAGE, run["library"])]
    return [*found, *_changed_data(run)]


def is_current(report: Path, parameters: dict[str, Any]) -> bool:
    """Whether building with these parameters would only repeat the report."""
    # A user's files can change unseen, and a run on them is always wanted.
    if "data" in parameters or not (report / record.RECORD).exists() or problems(report):
        return False
    run = record.read_record(report)
    wanted = saved_parameters(notebook_path(report.name)) | parameters
    same_parameters = not record.changed_parameters(run["parameters"], wanted)
    return same_parameters and run["standing"] != record.OWN_DATA


def _lacks_seeds(report: Path) -> bool:
    both_there = (report.parent / seeds.FILE).exists() and (report / "claims.csv").exists()
    intact = both_there and not record.altered_results(report, record.read_record(report))
    return intact and not seeds.verdicts(report, report.parent)


def _page_problems(report: Path, run: Record) -> list[str]:
    found = list(record.altered(report, {record.PAGE: run["files"][record.PAGE]}))
    if run["presentation"] != record.presentation(run):
        found.append("the notebook's prose or the pages' templates have changed")
    return found


def _site_problems(reports: Path) -> list[str]:
    try:
        site = record.read_record(reports, record.SITE_RECORD)
    except InputError as error:
        return [str(error)]
    unlisted = record.report_folders(reports).keys() - {n.partition("/")[0] for n in site["files"]}
    return [*record.altered(reports, site["files"]), *(f"{key} is not listed" for key in unlisted)]


def _changed(
    base: Path, recorded: Mapping[str, str], checksum: Callable[[Path], str] = checksums.of_input
) -> Iterator[str]:
    for name in recorded:
        if not (base / name).is_file():
            yield f"{name} is missing"
        elif checksum(base / name) != recorded[name]:
            yield f"{name} has changed"


def _changed_data(run: Record) -> Iterator[str]:
    catalogue = paths.catalogue()
    for name, checksum in run["data"].items():
        if name not in catalogue:
            # A user's file is recorded by its name alone, so it can be checked only from beside it.
            if Path(name).is_file():
                yield from _changed(Path(), {name: checksum}, paths.sha256)
        elif catalogue[name]["sha256"] != checksum:
            yield f"the catalogue's checksum for {name} has changed"
        elif catalogue[name]["kind"] == "table":
            file = paths.table_file(name).relative_to(paths.root()).as_posix()
            yield from _changed(paths.root(), {file: checksum})


def _say(name: str, found: list[str], remark: str = "") -> bool:
    print(f"{name}: {'NOT CURRENT' if found else 'current' + remark}", *found, sep="\n  ")
    return not found
