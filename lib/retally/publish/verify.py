"""Is a report still what its notebook, library, data and parameters would give?"""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.publish import record
from retally.publish.notebooks import default_parameters
from retally.publish.record import Record


def problems(report: Path) -> list[str]:
    """Each reason why this report is stale or altered, from checksums alone."""
    try:
        run = record.read_record(report)
    except InputError as error:
        return [str(error)]
    now = record.sources(run["paper"]["key"])
    found = [f"{name} has changed" for name in now if now[name] != run["sources"].get(name)]
    found += [f"{name} is missing" for name in run["sources"] if name not in now]
    found += [f"the library's {each}" for each in _differing(paths.PACKAGE, run["library"])]
    found += _changed_data(run)
    found += [f"the exported {each}" for each in _differing(report, run["files"])]
    if record.fingerprint(run) != run["fingerprint"]:
        found.append(f"{record.RECORD} does not match its fingerprint")
    return found


def site_problems(reports: Path) -> list[str]:
    """Each reason why the index and the joint ledger no longer fit the reports."""
    try:
        site = record.read_record(reports, record.SITE_RECORD)
    except InputError as error:
        return [str(error)]
    unlisted = record.report_folders(reports).keys() - {n.partition("/")[0] for n in site["files"]}
    return [*_differing(reports, site["files"]), *(f"{key} is not listed" for key in unlisted)]


def is_current(report: Path, parameters: dict[str, Any]) -> bool:
    """Whether building with these parameters would only repeat the report."""
    # A user's files can change unseen, and a run on them is always wanted.
    if parameters.get("data") is not None or problems(report):
        return False
    run = record.read_record(report)
    wanted = default_parameters(run["paper"]["key"]) | parameters
    return record.result_parameters(wanted) == record.result_parameters(run["parameters"])


def altered(report: Path, run: Record, name: str) -> bool:
    """Whether one exported file differs from what the run wrote."""
    return any(_differing(report, {name: run["files"][name]}))


def _differing(base: Path, recorded: dict[str, str]) -> Iterator[str]:
    for name, checksum in recorded.items():
        if not (base / name).is_file():
            yield f"{name} is missing"
        elif paths.sha256(base / name) != checksum:
            yield f"{name} has changed"


def _changed_data(run: Record) -> Iterator[str]:
    root = paths.root()
    catalogue = tomllib.loads((root / "data" / "catalogue.toml").read_text(encoding="utf-8"))
    for name, checksum in run["data"].items():
        if name not in catalogue:
            if not Path(name).is_dir():
                yield from _differing(Path(), {name: checksum})
        elif catalogue[name]["sha256"] != checksum:
            yield f"the catalogue's checksum for {name} has changed"
        elif catalogue[name]["kind"] == "table":
            yield from _differing(root, {f"data/tables/{name}.csv": checksum})
