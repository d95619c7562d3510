"""Rewrite the executed quick runs that nbval replays: `python regenerate.py [KEY...]`."""

import sys
import tempfile
from pathlib import Path

import nbformat

from retally.publish.build import build, plan
from retally.publish.notebooks import tags

if __name__ == "__main__":
    runs = plan(sys.argv[1:], {}, {"profile": "quick", "n_jobs": 1})
    with tempfile.TemporaryDirectory() as scratch:
        if not build(runs, Path(scratch)):
            sys.exit(1)
        for key in runs:
            notebook = nbformat.read(Path(scratch) / key / "report.ipynb", as_version=4)
            notebook.cells = [cell for cell in notebook.cells if "findings" not in tags(cell)]
            for cell in notebook.cells:
                for output in cell.get("outputs", []):
                    # nbval compares a figure's numbers, never its pixels.
                    output.get("data", {}).pop("image/png", None)
            nbformat.write(notebook, Path(__file__).with_name(f"{key}.ipynb"))
