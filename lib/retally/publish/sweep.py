"""`retally sweep` and `retally seeds`: the verdicts at several values of one parameter."""

import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from retally.errors import InputError
from retally.evidence.papers import read_paper
from retally.publish import checksums, record, seeds
from retally.publish.build import Runs
from retally.publish.execute import NotebookError, execute
from retally.publish.markup import render
from retally.publish.notebooks import notebook_path, saved_parameters, typed
from retally.publish.record import Row
from retally.publish.replacing import overwrite, write_whole
from retally.publish.site import write_pages
from retally.publish.verify import problems
from retally.report import figures, plots
from retally.suggest import suggestion

_RECORD = "sweep.json"


def sweep(runs: Runs, name: str, values: Sequence[str], out: Path, jobs: int | None) -> bool:
    """Judge each paper that has the parameter at each value; say whether every run succeeded."""
    saved = {key: saved_parameters(notebook_path(key)) for key in runs}
    keys, values = [key for key in runs if name in saved[key]], list(dict.fromkeys(values))
    if not keys:
        known = [each for own in saved.values() for each in own]
        raise InputError(f"There is no parameter {name!r}. {suggestion(name, known)}")
    if len(values) < 2:
        raise InputError("--vary takes a parameter's name and at least two different values.")
    if any(name in runs[key] for key in keys):
        raise InputError(f"{name} is both set and varied.")
    if (out / record.SITE_RECORD).exists() or (out / record.RECORD).exists():
        raise InputError(f"{out} holds reports, whose index would be replaced: use another --out.")
    out.mkdir(parents=True, exist_ok=True)
    for key in (key for key in runs if key not in keys):
        print(f"{key}: has no parameter {name}, so skipped")
    found = {
        (key, text): _judge(key, runs[key] | {name: typed(text, saved[key][name])}, name, jobs)
        for key in keys
        for text in values
    }
    rows = [row | {"value": text} for (_, text), claims in found.items() for row in claims]
    if rows:
        _write_sweep(out, name, values, rows, runs)
        print(f"{_moved(rows)} See {out / record.PAGE}")
    return all(found.values())


def sweep_seeds(reports: Path, keys: Sequence[str], jobs: int | None) -> bool:
    """Judge each report again at the other seeds, rewrite `seeds.csv`, and show it on the pages."""
    if (reports / record.RECORD).exists() and not (reports / record.SITE_RECORD).exists():
        raise InputError(f"{reports} is one report: give the folder above it, and the key.")
    folders = record.chosen_reports(reports, keys)
    for key, folder in folders.items():
        run = record.read_record(folder)
        if run["standing"] == record.OWN_DATA or run["parameters"]["seed"] not in seeds.SEEDS:
            raise InputError(f"{folder} is no run of a paper at one of seeds 0 to 4.")
        if problems(folder):
            raise InputError(f"The report {key} is not current: build it first.")
    if (reports / seeds.FILE).exists() and not seeds.read(reports):
        raise InputError(f"{reports / seeds.FILE} is no sweep over seeds, and would be replaced.")
    swept = [_sweep_seeds_of(reports, folder, jobs) for folder in folders.values()]
    return all(swept)


def _sweep_seeds_of(reports: Path, report: Path, jobs: int | None) -> bool:
    run = record.read_record(report)
    key, parameters = run["paper"]["key"], record.result_parameters(run["parameters"])
    rows = []
    for seed in seeds.SEEDS:
        if seed == parameters["seed"]:
            claims = record.read_rows(report / "claims.csv")
        elif not (claims := _judge(key, parameters | {"seed": seed}, "seed", jobs)):
            return False
        rows += [claim | {"value": str(seed)} for claim in claims]
    others = [row for row in seeds.read(reports) if not row["id"].startswith(f"{key}.")]
    write_whole(reports / seeds.FILE, _as_csv([*others, *rows]))
    write_pages(reports)
    print(f"{key}: {_moved(rows)}")
    return True


def _judge(key: str, parameters: dict[str, Any], varied: str, jobs: int | None) -> list[Row]:
    """One run's `claims.csv`. A run that fails is reported and gives no rows."""
    label, started = f"{key}, {varied} = {parameters[varied]}", time.monotonic()
    parameters = ({"n_jobs": jobs} if jobs else {}) | parameters
    with tempfile.TemporaryDirectory(prefix="retally-") as scratch:
        try:
            execute(notebook_path(key), parameters, Path(scratch), verdicts_only=True)
        except (InputError, NotebookError) as error:
            print(f"retally: {label}: {error}", file=sys.stderr)
            return []
        print(f"{label}: judged in {time.monotonic() - started:.0f} s", flush=True)
        return record.read_rows(Path(scratch, "claims.csv"))


def _by_claim(rows: Sequence[Row]) -> dict[str, dict[str, Row]]:
    claims: dict[str, dict[str, Row]] = {}
    for row in rows:
        claims.setdefault(row["id"], {})[row["value"]] = row
    return claims


def _moved(rows: Sequence[Row]) -> str:
    claims = _by_claim(rows)
    moved = [id_ for id_, at in claims.items() if len({r["verdict"] for r in at.values()}) > 1]
    if not moved:
        return f"None of the {len(claims)} verdicts moves."
    verb = "moves" if len(moved) == 1 else "move"
    return f"{len(moved)} of the {len(claims)} verdicts {verb}: {', '.join(moved)}."


def _as_csv(rows: Sequence[Row]) -> str:
    claims = sorted(_by_claim(rows).items(), key=lambda item: item[0].partition(".")[0])
    return record.as_csv([row for _, at in claims for row in at.values()], seeds.COLUMNS)


def _write_sweep(out: Path, name: str, values: list[str], rows: list[Row], runs: Runs) -> None:
    files: dict[str, str | bytes] = {"sweep.csv": _as_csv(rows)}
    papers = []
    for key in dict.fromkeys(row["paper"] for row in rows):
        own = [row for row in rows if row["paper"] == key]
        if picture := _picture(_by_claim(own), name, values):
            files[f"{key}.png"] = picture
        about = {"paper": read_paper(key), "claims": _by_claim(own), "moved": _moved(own)}
        papers.append(about | {"parameters": runs[key], "has_picture": bool(picture)})
    files[record.PAGE] = render("sweep.html", name=name, values=values, papers=papers)
    written = {}
    with suppress(InputError):
        written = record.read_record(out, _RECORD)["files"]
    for file, content in files.items():
        overwrite(out / file, content, written.get(file))
    own_files = written | checksums.of_outputs(out, (out / file for file in files))
    ours = checksums.of_output(out / _RECORD) if written else None
    overwrite(out / _RECORD, record.as_json({"format": record.FORMAT, "files": own_files}), ours)


def _picture(claims: Mapping[str, Mapping[str, Row]], name: str, values: list[str]) -> bytes:
    measured = (id_ for id_, at in claims.items() if all(row["low"] for row in at.values()))
    panels = {id_.partition(".")[2]: claims[id_] for id_ in measured}
    if not panels:
        return b""
    figures.use_style()
    return figures.as_png(plots.verdicts_by_value(panels, name, values))
