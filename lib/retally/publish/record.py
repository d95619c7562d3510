"""`run.json`: what a report was made from, and what it consists of."""

import csv
import hashlib
import json
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.escape import from_spreadsheet
from retally.publish.notebooks import cells_checksum, notebook_path

Record = dict[str, Any]

FORMAT = 1
RECORD = "run.json"
SITE_RECORD = "retally.json"
SITE_FILES = ("index.html", "README.md", "claims.csv")
TOLERANCE = {"absolute": 0.002, "relative": 0.002}
"""How far a number may move in a rerun, on any machine."""

REPLICATION, QUICK, OTHER_PARAMETERS, OWN_DATA = (
    "replication",
    "quick run",
    "other parameters",
    "own data",
)
_WHERE_IT_RUNS = ("n_jobs", "scheduler")


def read_record(folder: Path, name: str = RECORD) -> Record:
    """Read a report's record."""
    try:
        record: Record = json.loads((folder / name).read_bytes())
        newer = record["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(f"{folder / name} is missing or damaged.") from error
    if newer:
        raise InputError(f"{folder} was written by a newer retally.")
    return record


def report_folders(reports: Path) -> dict[str, Path]:
    """The reports in a folder, by key."""
    return {file.parent.name: file.parent for file in sorted(reports.glob(f"[!.]*/{RECORD}"))}


def read_rows(path: Path) -> list[dict[str, str]]:
    """An exported CSV file as text; a report on a user's data has no claims, hence no rows."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return [{k: from_spreadsheet(v) for k, v in row.items()} for row in csv.DictReader(file)]


def sources(key: str) -> dict[str, str]:
    """Checksums of the notebook's cells and of its paper's claims and printed tables."""
    root, notebook = paths.root(), notebook_path(key)
    found = checksums(root, list((root / "data" / "papers" / key).rglob("[!.]*")))
    if notebook.is_file():
        found[notebook.relative_to(root).as_posix()] = cells_checksum(notebook)
    return found


def checksums(base: Path, files: list[Path]) -> dict[str, str]:
    """SHA-256 by path, relative to `base`."""
    names = {file.relative_to(base).as_posix(): file for file in files if file.is_file()}
    return {name: paths.sha256(names[name]) for name in sorted(names)}


def result_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters that can change a result."""
    return {name: value for name, value in parameters.items() if name not in _WHERE_IT_RUNS}


def changed_parameters(parameters: dict[str, Any], defaults: dict[str, Any]) -> dict[str, Any]:
    """Those that depart from the notebook's own."""
    return {k: v for k, v in result_parameters(parameters).items() if v != defaults.get(k)}


def standing(parameters: dict[str, Any], defaults: dict[str, Any]) -> str:
    """Whether a run is the replication, and if not, why not."""
    if parameters["data"] is not None:
        return OWN_DATA
    if parameters["profile"] == "quick":
        return QUICK
    return OTHER_PARAMETERS if changed_parameters(parameters, defaults) else REPLICATION


def caveat(record: Record) -> str:
    """What a reader must be told before citing a run; nothing for the replication."""
    changed = ", ".join(f"{name} = {value}" for name, value in record["changed"].items())
    return {
        REPLICATION: "",
        QUICK: "a quick run with cut-down experiments, not the replication",
        OTHER_PARAMETERS: f"a run with other parameters ({changed}), not the replication",
        OWN_DATA: "a run on other data, which passes no verdict on the paper",
    }[record["standing"]]


def fingerprint(record: Record) -> str:
    """Twelve digits that identify a report's code, data and parameters."""
    inputs = [record[name] for name in ("sources", "library", "data")]
    text = json.dumps([*inputs, result_parameters(record["parameters"])], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def as_json(record: Record) -> str:
    """A record as it is stored."""
    return json.dumps(record, indent=1, ensure_ascii=False) + "\n"
