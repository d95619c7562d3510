"""A report's web page, from its executed notebook."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nbformat
from markupsafe import Markup

from retally import parts
from retally.publish import record
from retally.publish.markup import Prose, python_html, render
from retally.publish.notebooks import applicable_cells

Block = dict[str, Any]


def render_page(folder: Path, run: record.Record) -> str:
    """The verdicts first, then the notebook with its code folded, then coverage and provenance."""
    notebook = nbformat.read(folder / "report.ipynb", as_version=4)
    own_data, prose = run["standing"] == record.OWN_DATA, Prose()
    blocks: list[Block] = []
    opening = Markup()
    for cell in applicable_cells(notebook.cells, own_data):
        if cell.cell_type == "markdown" and cell.source.startswith("# ") and not blocks:
            opening = prose.html(cell.source)
        elif cell.cell_type == "markdown":
            blocks.append({"kind": "prose", "html": prose.html(cell.source)})
        elif cell.cell_type == "code" and not parts.started_part(cell.source):
            _add_code(blocks, cell.source)
            blocks += _outputs(cell)
    downloads = [p.relative_to(folder).as_posix() for p in sorted(folder.rglob("*.csv"))]
    return render(
        "report.html",
        run=run,
        paper=run["paper"],
        own_data=own_data,
        claims=record.read_rows(folder / "claims.csv"),
        opening=opening,
        blocks=blocks,
        headings=prose.headings,
        parameters={k: json.dumps(v, ensure_ascii=False) for k, v in run["parameters"].items()},
        downloads=[name for name in downloads if not name.startswith("tables/")],
    )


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
            yield {**tag, "width": output.metadata["image/png"]["width"]}
        elif tag.get("kind") != "caption":
            yield {"kind": "prose", **tag, "html": Markup(data["text/html"])}
