"""A report's web page, from its executed notebook."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import Markup

from retally.errors import InputError
from retally.publish import checksums, cite, overview, record, seeds, summary
from retally.publish.markup import Prose, python_html, render
from retally.publish.notebooks import PARAMETER_TAGS, notebook_path, tags
from retally.publish.replacing import overwrite

Block = dict[str, Any]


def write_page(folder: Path, reports: Path) -> None:
    """Render a report's page, with the prose that its source notebook has now. Nothing runs."""
    run = record.read_record(folder)
    if altered := record.altered_results(folder, run):
        raise InputError(f"In {folder}, {altered[0]}, so build it again.")
    files, claims = run["files"], seeds.claims_with_seeds(folder, reports)
    if _reword(folder, run, claims):
        files[record.NOTEBOOK] = checksums.of_output(folder / record.NOTEBOOK)
    address = ""
    with suppress(InputError):  # a faulty address must not cost a finished run; `cite` names it
        address = cite.address(reports)
    page = render_page(folder, run, claims, address)
    overwrite(folder / record.PAGE, page, files.get(record.PAGE))
    files[record.PAGE] = checksums.of_output(folder / record.PAGE)
    run["presentation"] = record.presentation(run)
    overwrite(
        folder / record.RECORD, record.as_json(run), record.written_files(folder)[record.RECORD]
    )


def _reword(folder: Path, run: record.Record, claims: list[record.Row]) -> bool:
    """Give the executed notebook its findings and its source's prose, if the code is the same."""
    key, own_data = run["paper"]["key"], run["standing"] == record.OWN_DATA
    if record.sources(key, own_data) != run["sources"]:
        return False
    executed = nbformat.read(folder / record.NOTEBOOK, as_version=4)
    ran = [cell for cell in executed.cells if checksums.is_code(cell)]
    executed.cells = []
    for cell in nbformat.read(notebook_path(key, own_data), as_version=4).cells:
        if not checksums.is_code(cell):
            executed.cells.append(cell)
        elif "parameters" not in tags(cell):
            executed.cells.append(nbformat.from_dict(ran.pop(0) | {"source": cell.source}))
        while "parameters" in tags(cell) and ran and PARAMETER_TAGS.intersection(tags(ran[0])):
            executed.cells.append(ran.pop(0))
    if claims:
        from retally.publish.opening import findings_cell  # matplotlib is slow to import

        findings, panels = _findings(run, claims, executed), overview.panels(folder, claims)
        place = int(executed.cells[0].cell_type == "markdown")
        executed.cells.insert(place, findings_cell(run, claims, findings, panels))
    text = nbformat.writes(executed) + "\n"
    overwrite(folder / record.NOTEBOOK, text, run["files"][record.NOTEBOOK])
    return True


def _findings(run: record.Record, claims: list[record.Row], notebook: Any) -> list[summary.Finding]:
    outputs = (output for cell in notebook.cells for output in cell.get("outputs", []))
    said = (output.get("metadata", {}).get("retally", {}).get("finding") for output in outputs)
    return [*summary.findings(run, claims), *(summary.Finding(*each) for each in said if each)]


def render_page(
    folder: Path, run: record.Record, claims: list[record.Row], address: str = ""
) -> str:
    """The findings first, then the notebook with its code folded, then coverage and provenance."""
    notebook = nbformat.read(folder / record.NOTEBOOK, as_version=4)
    own_data, prose = run["standing"] == record.OWN_DATA, Prose()
    blocks: list[Block] = []
    opening = Markup()
    for cell in notebook.cells:
        if cell.cell_type == "markdown" and cell.source.startswith("# ") and not blocks:
            opening = prose.html(cell.source)
        elif cell.cell_type == "markdown" and "findings" not in tags(cell):
            blocks.append({"kind": "prose", "html": prose.html(cell.source)})
        elif cell.cell_type == "code":
            _add_code(blocks, cell.source)
            blocks += _outputs(cell)
    blocks = _with_claims(blocks, claims)
    downloads = [name for name in run["files"] if name.endswith(".csv")]
    return render(
        "report.html",
        run=run,
        paper=run["paper"],
        own_data=own_data,
        claims=claims,
        findings=_findings(run, claims, notebook),
        panels=overview.panels(folder, claims),
        address=address,
        opening=opening,
        blocks=blocks,
        headings=prose.headings,
        parameters={k: json.dumps(v, ensure_ascii=False) for k, v in run["parameters"].items()},
        downloads=[name for name in downloads if not name.startswith("tables/")],
    )


def _with_claims(blocks: list[Block], claims: list[record.Row]) -> list[Block]:
    """Give each verdict its row of the ledger. Of a claim judged twice, the last verdict counts."""
    last = {block["name"]: block for block in blocks if block["kind"] == "verdict"}
    for claim in claims:
        last[claim["id"].partition(".")[2]]["claim"] = claim
    return [block for block in blocks if block["kind"] != "verdict" or "claim" in block]


def _add_code(blocks: list[Block], source: str) -> None:
    # Cells with nothing to show between them share one fold.
    if not blocks or blocks[-1]["kind"] != "code":
        blocks.append({"kind": "code", "cells": []})
    blocks[-1]["cells"].append(python_html(source))


def _outputs(cell: Any) -> Iterator[Block]:
    for output in cell.outputs:
        data, tag = output.get("data", {}), output.get("metadata", {}).get("retally")
        if tag is None:
            # Not from Report, so not known to be escaped: only its picture or its text is shown.
            text = output.get("text") or data.get("text/plain", "")
            yield {"kind": "other", "text": text, "png": data.get("image/png")}
        elif tag.get("kind") == "table":
            table = re.findall(r"<table>.*</table>", data["text/html"], re.DOTALL)[0]
            yield {**tag, "html": Markup(table)}
        elif tag.get("kind") == "figure":
            # Embedded, as JupyterLab lets a page load no file beside it.
            png = "".join(data["image/png"].split())
            yield {**tag, "png": png, "width": output.metadata["image/png"]["width"]}
        elif tag.get("kind") == "verdict":
            details = re.findall(r"</summary>(.*)</details>", data["text/html"], re.DOTALL)
            yield {**tag, "details": Markup("".join(details))}
        elif tag.get("kind") != "caption":
            yield {"kind": "prose", **tag, "html": Markup(data["text/html"])}
