"""nbval replays each notebook's quick run, and is itself shown to notice a change."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

from retally.publish import checksums
from retally.publish.notebooks import chosen_keys, notebook_path, read_cells, tags

BASELINES = Path(__file__).with_name("baselines")


def nbval(notebook):
    command = [sys.executable, "-m", "pytest", "--nbval", "--nbval-current-env", "-q", "-rf"]
    command += ["-o", "addopts=", "-p", "no:cacheprovider", notebook.name]
    return subprocess.run(command, cwd=notebook.parent, capture_output=True, encoding="utf-8")


def cells(path):
    return [
        (checksums.code_of(cell["source"]), set(tags(cell)) - {"nbval-ignore-output"})
        for cell in read_cells(path)
        if checksums.is_code(cell) and "injected-parameters" not in tags(cell)
    ]


@pytest.mark.parametrize("key", chosen_keys())
def test_the_quick_run_repeats(key):
    result = nbval(BASELINES / f"{key}.ipynb")
    assert result.returncode == 0, result.stdout[-5000:]


@pytest.mark.parametrize("key", chosen_keys())
def test_the_baseline_is_of_the_present_notebook(key):
    assert cells(BASELINES / f"{key}.ipynb") == cells(notebook_path(key)), "run `make baselines`"


@pytest.mark.parametrize("key", chosen_keys())
def test_the_baseline_has_no_warning_and_no_output_that_nbval_would_pass_over(key):
    baseline = nbformat.read(BASELINES / f"{key}.ipynb", as_version=4)
    outputs = [output for cell in baseline.cells for output in cell.get("outputs", [])]
    assert len(outputs) > 20
    others = [each for each in outputs if "retally" not in each.get("metadata", {})]
    assert [each for each in others if each.get("name") != "stdout"] == []


def test_an_edited_notebook_no_longer_matches_its_baseline(study):
    assert cells(study.report / "report.ipynb") == cells(study.notebook)
    study.add_cell("trees = 21")
    assert cells(study.report / "report.ipynb") != cells(study.notebook)


def test_nbval_notices_one_number_in_a_long_table_and_one_in_a_figure(study):
    path = study.report / "report.ipynb"
    assert nbval(path).returncode == 0
    notebook = nbformat.read(path, as_version=4)
    table, figure = notebook.cells[4:6]
    # Row 35 of 70 is one that pandas would elide.
    table.source = table.source.replace(
        'report.table("table-01", scores,',
        'changed = scores.copy()\nchanged.iloc[35, 0] -= 0.001\nreport.table("table-01", changed,',
    )
    figure.source = figure.source.replace("scores[name])", "scores[name] - 0.001)")
    nbformat.write(notebook, path)
    summary = nbval(path).stdout
    assert "2 failed" in summary
    assert "::Cell 3" in summary
    assert "::Cell 4" in summary
