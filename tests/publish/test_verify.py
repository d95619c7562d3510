import html
import json
import os
import shutil

import nbformat
import pandas as pd
import pytest

from retally import paths
from retally.publish.verify import problems


def append(path):
    path.write_bytes(path.read_bytes() + b"\n")


def test_a_fresh_report_is_current(study, retally):
    assert retally("verify") == (0, "forests: current\nindex: current\n")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        ("data/papers/forests/claims.toml", "claims.toml has changed"),
        ("reports/forests/tables/table-01.csv", "the exported tables/table-01.csv has changed"),
        ("reports/forests/index.html", "the exported index.html has changed"),
        ("reports/forests/run.json", "forests/run.json has changed"),
        ("reports/claims.csv", "claims.csv has changed"),
    ],
)
def test_an_edit_is_named(study, retally, file, cause):
    append(study.folder / file)
    status, said = retally("verify")
    assert (status, cause in said) == (1, True)


def test_a_notebook_is_changed_by_an_edit_but_not_by_saving_its_outputs(study, retally):
    notebook = nbformat.read(study.notebook, as_version=4)
    notebook.metadata.language_info = {"name": "python", "version": "3.99"}
    notebook.cells[1].update(execution_count=2, outputs=[nbformat.v4.new_output("stream")])
    notebook.cells.append(nbformat.v4.new_code_cell())
    nbformat.write(notebook, study.notebook)
    assert problems(study.report) == []
    study.add_cell("trees = 21")
    assert problems(study.report) == ["notebooks/forests.ipynb has changed"]
    study.notebook.write_text("<<<<<<< HEAD")
    assert "forests.ipynb is damaged" in retally("verify")[1]


def test_only_library_code_that_the_notebook_used_counts(study, tmp_path, monkeypatch):
    library = shutil.copytree(paths.PACKAGE, tmp_path / "lib", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(paths, "PACKAGE", library)
    append(library / "methods" / "pairwise" / "rules.py")
    assert problems(study.report) == []
    append(library / "evidence" / "intervals.py")
    assert problems(study.report) == ["the library's evidence/intervals.py has changed"]


def test_an_edited_data_file_is_named(study):
    study.add_cell('report.load("pima");')
    assert study.run("build", "--quick", "--jobs", "1").returncode == 0
    append(study.folder / "data" / "tables" / "pima.csv")
    assert problems(study.report) == ["data/tables/pima.csv has changed"]


def test_a_deleted_report_is_noticed(study, retally):
    shutil.copytree(study.report, study.reports / "another")
    shutil.rmtree(study.report)
    status, said = retally("verify")
    assert (status, "forests/run.json is missing" in said) == (1, True)


def test_a_rerun_finds_what_checksums_cannot(study):
    table = study.report / "tables" / "table-01.csv"
    scores = pd.read_csv(table)
    scores.loc[40, "forest"] -= 0.01
    scores.loc[41, "forest"] -= 0.001
    scores.to_csv(table, index=False)
    run = json.loads((study.report / "run.json").read_bytes())
    run["files"]["tables/table-01.csv"] = paths.sha256(table)
    (study.report / "run.json").write_text(json.dumps(run))
    assert problems(study.report) == []
    result = study.run("verify", "forests", "--rerun", "--jobs", "1")
    assert result.returncode == 1
    assert "forests: 1 CHANGED\n  tables/table-01.csv, line 42 (8), forest" in result.stdout


@pytest.mark.parametrize(("timing", "status"), [(False, 1), (True, 0)])
def test_diff_shows_each_changed_verdict_but_fails_on_untimed_ones(study, retally, timing, status):
    other = shutil.copytree(study.reports, study.folder / "other")
    assert retally("diff", study.reports, other)[0] == 0
    claims = pd.read_csv(other / "forests" / "claims.csv")
    claims.assign(verdict="supported", timing=timing).to_csv(other / "forests" / "claims.csv")
    found, said = retally("diff", study.reports, other / "forests")
    assert (found, "forests.headline: contradicted -> supported" in said) == (status, True)


def test_a_citation_carries_the_numbers_and_stands_on_the_page(study, retally):
    claim = pd.read_csv(study.reports / "claims.csv").iloc[1]
    sentence = retally("cite", "forests.headline")[1].splitlines()[0]
    numbers = f"{claim.ours:.3f} ({claim.low:.3f} to {claim.high:.3f}) against the printed 0.8"
    for piece in numbers, "contradicted on substitute data", claim.fingerprint, claim.anchor:
        assert piece in sentence
    assert sentence in html.unescape((study.report / "index.html").read_text("utf-8"))
    assert f"]({claim.anchor})" in retally("cite", "headline", "--format", "markdown")[1]
    assert "Did you mean 'forests.headline'?" in retally("cite", "forests.hedline")[1]
    assert "substitute data: +" in retally("cite", "beats-guessing")[1]
    assert pd.read_csv(study.reports / "claims.csv").finding[0].startswith("'+")
    append(study.report / "claims.csv")
    assert "altered" in retally("cite", "headline")[1]


def test_a_pipe_gets_utf8_where_the_system_would_use_a_legacy_encoding(study):
    result = study.run("init", "Łódź", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Created Łódź.")
