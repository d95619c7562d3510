"""`retally build`: run notebooks side by side and publish each one that succeeds."""

import json
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import nbformat
from joblib import cpu_count
from tqdm import tqdm

from retally import paths
from retally.errors import InputError
from retally.publish import folders, record
from retally.publish.execute import Execution, NotebookError
from retally.publish.notebooks import chosen_keys, default_parameters, tags, typed
from retally.publish.page import render_page
from retally.publish.site import write_site
from retally.publish.turns import Turns
from retally.publish.verify import is_current
from retally.suggest import suggestion

Plan = dict[str, dict[str, Any]]


def plan(keys: Sequence[str], texts: dict[str, str], values: dict[str, Any]) -> Plan:
    """Each notebook's parameters: `values` as given, and `texts` for those that have the name."""
    defaults = {key: default_parameters(key) for key in chosen_keys(keys)}
    known = [name for each in defaults.values() for name in each]
    for name in texts:
        if name not in known:
            raise InputError(f"There is no parameter {name!r}. {suggestion(name, known)}")
    return {
        key: values | {name: typed(text, own[name]) for name, text in texts.items() if name in own}
        for key, own in defaults.items()
    }


def build(runs: Plan, out: Path, jobs: int | None = None, force: bool = False) -> bool:
    """Build each report into `out/KEY` on `jobs` cores in all; say whether all succeeded."""
    out = out.resolve()
    own_data = any(parameters.get("data") is not None for parameters in runs.values())
    if own_data and out.is_relative_to(paths.reports().resolve()):
        raise InputError("A run on your own data needs --out, outside the compendium's reports.")
    folders.prepare(out, list(runs))
    due = {key: p for key, p in runs.items() if force or not is_current(out / key, p)}
    for key in sorted(runs.keys() - due.keys()):
        print(f"{key}: current, so skipped (--force rebuilds it)")
    try:
        return _run_all(due, out, jobs or cpu_count()) if due else True
    finally:
        write_site(out)


def _run_all(runs: Plan, out: Path, jobs: int) -> bool:
    side_by_side = min(jobs, len(runs))
    turns, executions, succeeded = Turns(side_by_side), list[Execution](), True

    def build_one(key: str) -> float:
        with folders.replacing(out / key) as folder:
            execution = Execution(key, {"n_jobs": jobs // side_by_side} | runs[key], folder)
            executions.append(execution)
            return _publish(execution, turns)

    with ThreadPoolExecutor(side_by_side) as pool:
        longest_first = sorted(runs, key=lambda key: -_last_duration(out / key))
        futures = {pool.submit(build_one, key): key for key in longest_first}
        try:
            for future in as_completed(futures):
                key = futures[future]
                page = out / key / "index.html"
                try:
                    tqdm.write(f"{key}: built in {future.result():.0f} s, {page}")
                    if (predictions := out / key / "predictions.csv").exists():
                        tqdm.write(f"{key}: predictions in {predictions}")
                except (InputError, NotebookError, OSError) as error:
                    tqdm.write(f"retally: {key}: {error}", file=sys.stderr)
                    succeeded = False
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for execution in executions:
                execution.stop()
    return succeeded


def _publish(execution: Execution, turns: Turns) -> float:
    """Run a notebook, and complete its folder with the page and the record."""
    key, folder, started = execution.key, execution.folder, time.monotonic()
    sources, defaults = record.sources(key), default_parameters(key)
    layout = "{desc}: {percentage:3.0f}%|{bar:24}| {elapsed}{postfix}"
    with tqdm(desc=key, total=1, bar_format=layout, leave=False, disable=None) as bar:

        def before_cell(cell: Any, total: int) -> None:
            bar.total = total
            bar.update()
            if cell.cell_type == "code":
                turns.take(alone="timing" in tags(cell))
            elif cell.source.startswith("## "):
                bar.set_postfix_str(cell.source.splitlines()[0][3:])

        try:
            notebook = execution.run(before_cell)
        finally:
            turns.leave()
    nbformat.write(notebook, folder / "report.ipynb")
    run = json.loads((folder / record.RECORD).read_bytes()) | {"sources": sources}
    timed = _timed_exhibits(notebook)
    run = {
        "format": record.FORMAT,
        "standing": record.standing(run["parameters"], defaults),
        "changed": record.changed_parameters(run["parameters"], defaults),
        "fingerprint": record.fingerprint(run),
        "duration_seconds": round(time.monotonic() - started, 1),
        "tolerance": record.TOLERANCE,
        **run,
        "exhibits": [each | {"timing": each["anchor"] in timed} for each in run["exhibits"]],
    }
    (folder / "index.html").write_bytes(render_page(folder, run).encode())
    (folder / record.RECORD).unlink()
    run["files"] = record.checksums(folder, list(folder.rglob("*")))
    (folder / record.RECORD).write_bytes(record.as_json(run).encode())
    return float(run["duration_seconds"])


def _timed_exhibits(notebook: Any) -> set[str]:
    outputs = (o for cell in notebook.cells if "timing" in tags(cell) for o in cell.outputs)
    return {output.get("metadata", {}).get("retally", {}).get("anchor") for output in outputs}


def _last_duration(report: Path) -> float:
    exists = (report / record.RECORD).exists()
    return float(record.read_record(report)["duration_seconds"]) if exists else 0.0
