"""`retally build`: run notebooks one after another, and publish each one that succeeds."""

import json
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import nbformat

from retally import paths
from retally.errors import InputError
from retally.publish import checksums, record
from retally.publish.execute import NotebookError, execute
from retally.publish.notebooks import chosen_keys, notebook_path, saved_parameters, tags, typed
from retally.publish.page import write_page
from retally.publish.replacing import replacing, writing_in
from retally.publish.site import write_site
from retally.publish.verify import is_current
from retally.suggest import suggestion

Runs = dict[str, dict[str, Any]]
"""The parameters to set in each paper's notebook."""

_FILES = ("data", "predict")
_NO_OPTIONS: dict[str, Any] = {"target": None, "predict": None, "groups": None, "load_options": {}}


def plan(keys: Sequence[str], texts: dict[str, str], values: dict[str, Any]) -> Runs:
    """Each notebook's parameters: `values` as given, and `texts` for those that have the name."""
    given = values | texts
    own_data = "data" in given
    if not own_data and (options := sorted(given.keys() & _NO_OPTIONS.keys())):
        raise InputError(f"{options[0]} applies to your own data, so --data must be given too.")
    saved = {k: saved_parameters(notebook_path(k, own_data)) for k in chosen_keys(keys, own_data)}
    known = [name for each in saved.values() for name in each]
    for name in texts:
        if name not in known:
            raise InputError(f"There is no parameter {name!r}. {suggestion(name, known)}")
    # What was saved in the notebook describes another file.
    values = _NO_OPTIONS | values if own_data else values
    return {
        key: values | {name: typed(text, own[name]) for name, text in texts.items() if name in own}
        for key, own in saved.items()
    }


def build(runs: Runs, out: Path, jobs: int | None = None, force: bool = False) -> bool:
    """Build each report into `out/KEY` on `jobs` cores; say whether all succeeded."""
    out = out.resolve()
    for key, parameters in runs.items():
        if "data" in parameters:
            _check_own_data(parameters, out / key)
    with writing_in(out, runs.keys()):
        try:
            built = [_build_one(out / key, runs[key], jobs, force) for key in runs]
        finally:
            write_site(out)
    return all(built)


def _check_own_data(parameters: dict[str, Any], report: Path) -> None:
    if report.is_relative_to(paths.reports().resolve()):
        raise InputError("A run on your own data needs --out, outside the compendium's reports.")
    is_report = report.name in record.report_folders(report.parent)
    written = record.read_record(report)["files"] if is_report else {}
    replaced = {(report / name).resolve() for name in written}
    for value in filter(None, map(parameters.get, _FILES)):
        for file in value if isinstance(value, list) else [value]:
            if Path(file).resolve() in replaced:
                raise InputError(f"This build would replace its own input, {file}: copy it first.")


def _build_one(report: Path, parameters: dict[str, Any], jobs: int | None, force: bool) -> bool:
    key = report.name
    try:
        if not force and is_current(report, parameters):
            write_page(report, report.parent)
            print(f"{key}: current, so skipped (--force rebuilds it)")
            return True
        with replacing(report) as folder:
            run = _run(key, ({"n_jobs": jobs} if jobs else {}) | parameters, folder)
            write_page(folder, report.parent)
    except (InputError, NotebookError, OSError) as error:
        print(f"retally: {key}: {error}", file=sys.stderr)
        return False
    print(f"{key}: built in {run['duration_seconds']:.0f} s, {report / record.PAGE}", flush=True)
    if "predictions.csv" in run["files"]:
        print(f"{key}: predictions in {report / 'predictions.csv'}")
    return True


def _run(key: str, parameters: dict[str, Any], folder: Path) -> record.Record:
    """Run a notebook, and complete its folder with the record."""
    own_data, started = "data" in parameters, time.monotonic()
    source = notebook_path(key, own_data)
    # Read before the run, so that an edit during it is not certified.
    sources, saved = record.sources(key, own_data), saved_parameters(source)
    library = {file: file.read_bytes() for file in paths.PACKAGE.rglob("*.py")}
    notebook = execute(source, parameters, folder)
    run = json.loads((folder / record.RECORD).read_bytes())
    (folder / record.RECORD).unlink()
    if own_data:
        _leave_out_folders(run["parameters"], notebook)
    nbformat.write(notebook, folder / record.NOTEBOOK)
    changed = record.changed_parameters(run["parameters"], saved | run["paper"]["parameters"])
    timed = _timed_outputs(notebook)
    run = {
        "format": record.FORMAT,
        "standing": record.kind_of_run(run["parameters"], changed),
        "changed": changed,
        "duration_seconds": round(time.monotonic() - started, 1),
        "year": time.gmtime().tm_year,
        "tolerance": record.TOLERANCE,
        **run,
        "exhibits": [each | {"timing": each["anchor"] in timed} for each in run["exhibits"]],
        "sources": sources,
        "library": {
            name: checksums.digest(checksums.code_of(library[paths.PACKAGE / name]))
            for name in run["library"]
        },
        "files": checksums.of_outputs(folder, folder.rglob("*")),
    }
    run["fingerprint"] = record.fingerprint(folder, run)
    (folder / record.RECORD).write_bytes(record.as_json(run).encode())
    return run


def _leave_out_folders(parameters: dict[str, Any], notebook: Any) -> None:
    """A report on a user's data is passed on, so it names their files without the folders."""
    for name in _FILES:
        if isinstance(value := parameters[name], list):
            parameters[name] = [Path(each).name for each in value]
        elif value:
            parameters[name] = Path(value).name
    notebook.cells = [cell for cell in notebook.cells if "injected-parameters" not in tags(cell)]
    for cell in notebook.cells:
        if cell.cell_type == "code":
            # A library's warning gives the path of its file.
            cell.outputs = [each for each in cell.outputs if each.get("name") != "stderr"]
        if "parameters" in tags(cell):
            cell.source = "\n".join(f"{name} = {value!r}" for name, value in parameters.items())


def _timed_outputs(notebook: Any) -> set[str]:
    outputs = (o for cell in notebook.cells if "timing" in tags(cell) for o in cell.outputs)
    return {output.get("metadata", {}).get("retally", {}).get("anchor") for output in outputs}
