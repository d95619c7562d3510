"""`run.json`: what a report was made from, and what it consists of."""

import csv
import io
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.escape import for_spreadsheet, from_spreadsheet
from retally.publish import checksums
from retally.publish.notebooks import notebook_path, read_cells
from retally.suggest import suggestion

Record = dict[str, Any]
Row = dict[str, str]

FORMAT = 2
RECORD, NOTEBOOK, PAGE = "run.json", "report.ipynb", "index.html"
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
_PAGE_MAKERS = (
    *("templates/[!.]*", "page.py", "site.py", "markup.py", "cite.py", "references.py"),
    *("seeds.py", "summary.py", "overview.py", "opening.py"),
)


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
    """The reports in a folder, by key. A renamed copy, or another program's run.json, is none."""
    found = {}
    for file in sorted(reports.glob(f"[!.]*/{RECORD}")):
        with suppress(OSError, ValueError, KeyError, TypeError):
            if json.loads(file.read_bytes())["paper"]["key"] == file.parent.name:
                found[file.parent.name] = file.parent
    return found


def chosen_reports(path: Path, keys: Sequence[str] = ()) -> dict[str, Path]:
    """The reports with these keys, or all; `path` is one report or a folder of them."""
    single = (path / RECORD).exists() and not (path / SITE_RECORD).exists()
    found = {read_record(path)["paper"]["key"]: path} if single else report_folders(path)
    if not found:
        raise InputError(f"There are no reports in {path}; `retally build` makes them.")
    for key in keys:
        if key not in found:
            raise InputError(f"There is no report {key!r} in {path}. {suggestion(key, found)}")
    return {key: found[key] for key in keys or found}


def read_rows(path: Path) -> list[Row]:
    """An exported CSV file as text; a report on a user's data has no claims, hence no rows."""
    if not path.exists():
        return []
    with path.open(encoding="utf-8", newline="") as file:
        return [{k: from_spreadsheet(v) for k, v in row.items()} for row in csv.DictReader(file)]


def as_csv(rows: Sequence[Row], columns: Sequence[str]) -> str:
    """These columns of the rows, safe to open in a spreadsheet."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(columns)
    writer.writerows([for_spreadsheet(row.get(name, "")) for name in columns] for row in rows)
    return text.getvalue()


def is_close(was: str, now: str, tolerance: Mapping[str, float]) -> bool:
    """Whether two cells are the same text, or numbers within a record's tolerance."""
    margins = {"abs_tol": tolerance["absolute"], "rel_tol": tolerance["relative"]}
    try:
        return was == now or math.isclose(float(was), float(now), **margins)
    except ValueError:
        return False


def untimed_results(report: Path, run: Record) -> dict[str, dict[int, list[str]]]:
    """The rows that a rerun should repeat, by file and by line, from 0."""
    tables = (e for e in run["exhibits"] if e["kind"] == "table" and not e["timing"])
    # The verdicts table holds rounded numbers within sentences; comparisons.csv has them in full.
    names = {f"tables/{each['name']}.csv" for each in tables} - {"tables/verdicts.csv"}
    results = {}
    for name in sorted(names | {"comparisons.csv"}):
        if not (report / name).exists():
            continue
        with (report / name).open(encoding="utf-8", newline="") as file:
            rows = list(csv.reader(file)) or [[]]
        lines = list(enumerate(rows))
        if name == "comparisons.csv":
            # By claim, reading and comparison, as the order in which they were judged is no result.
            untimed = (line for line in lines[1:] if line[1][-1] != "True")
            lines[1:] = sorted(untimed, key=lambda line: line[1][:3])
        results[name] = dict(lines)
    return results


def written_files(report: Path) -> dict[str, str]:
    """The checksum of each file as retally wrote it, that of the record included."""
    run = read_record(report)
    unedited = run.pop("checksum", None) in (None, checksums.digest(run))
    return {**run["files"], RECORD: paths.sha256(report / RECORD) if unedited else ""}


def altered(base: Path, written: Mapping[str, str]) -> Iterator[str]:
    """A line for each of these files that is not as it was written."""
    for name, checksum in written.items():
        if not checksums.is_unaltered(base / name, checksum):
            yield f"{name} {'has changed' if (base / name).exists() else 'is missing'}"


def altered_results(report: Path, run: Record) -> list[str]:
    """`altered`, for the files that only a run can give back: all but the page."""
    return list(altered(report, {name: c for name, c in run["files"].items() if name != PAGE}))


def sources(key: str, own_data: bool) -> dict[str, str]:
    """Checksums of the notebook's code, and of its paper's claims and printed tables."""
    root = paths.root()
    files = [notebook_path(key, own_data), *paths.paper_folder(key).rglob("*")]
    names = sorted(file.relative_to(root).as_posix() for file in files if file.is_file())
    # Editors leave checkpoints and backups beside a file.
    kept = (name for name in names if "/." not in name and not name.endswith("~"))
    return {name: checksums.of_input(root / name) for name in kept}


def presentation(run: Record) -> str:
    """A checksum of what shapes a page and no result: the templates and the notebook's prose."""
    notebook = notebook_path(run["paper"]["key"], run["standing"] == OWN_DATA)
    cells = read_cells(notebook) if notebook.is_file() else []
    cells = [cell for cell in cells if checksums.is_code(cell) or cell["cell_type"] == "markdown"]
    prose = [cell["source"] if cell["cell_type"] == "markdown" else None for cell in cells]
    files = (file for each in _PAGE_MAKERS for file in sorted(Path(__file__).parent.glob(each)))
    return checksums.digest([prose, [checksums.of_input(file) for file in files]])


def result_parameters(parameters: dict[str, Any]) -> dict[str, Any]:
    """The parameters that can change a result."""
    return {name: value for name, value in parameters.items() if name not in paths.WHERE_IT_RUNS}


def changed_parameters(parameters: dict[str, Any], usual: dict[str, Any]) -> dict[str, Any]:
    """Those that can change a result and depart from `usual`."""
    return {k: v for k, v in result_parameters(parameters).items() if v != usual.get(k)}


def kind_of_run(parameters: dict[str, Any], changed: dict[str, Any]) -> str:
    """Whether a run is the replication, and if not, why not."""
    if "data" in parameters:
        return OWN_DATA
    if parameters["profile"] == "quick":
        return QUICK
    return OTHER_PARAMETERS if changed else REPLICATION


def caveat(record: Record) -> str:
    """What a reader must be told before citing a run; nothing for the replication."""
    changed = ", ".join(f"{name} = {value}" for name, value in record["changed"].items())
    return {
        REPLICATION: "",
        QUICK: "a quick run with cut-down experiments, not the replication",
        OTHER_PARAMETERS: f"a run with other parameters ({changed}), not the replication",
        OWN_DATA: "a run on other data, which passes no verdict on the paper",
    }[record["standing"]]


def fingerprint(report: Path, run: Record) -> str:
    """Twelve digits that identify a report's parameters, data, claims and untimed results."""
    claims = [each for name, each in run["sources"].items() if name.endswith("/claims.toml")]
    inputs = [result_parameters(run["parameters"]), run["data"], claims]
    return checksums.digest([*inputs, untimed_results(report, run)])[:12]


def as_json(record: Record) -> str:
    """A record as it is stored, with a checksum of its own."""
    content = {name: value for name, value in record.items() if name != "checksum"}
    return (
        json.dumps(content | {"checksum": checksums.digest(content)}, indent=1, ensure_ascii=False)
        + "\n"
    )
