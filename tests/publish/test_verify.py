import json
import os
import shutil

import nbformat
import pandas as pd
import pytest

from retally import paths
from retally.publish import record
from retally.publish.verify import problems


def append(path, text="\n"):
    path.write_bytes(path.read_bytes() + text.encode())


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def recorded(study):
    return json.loads((study.report / "run.json").read_bytes())


@pytest.fixture
def library(tmp_path, monkeypatch):
    copy = shutil.copytree(paths.PACKAGE, tmp_path / "lib", ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(paths, "PACKAGE", copy)
    return copy


def test_a_fresh_report_is_current(study, retally):
    assert retally("verify") == (0, "forests: current\nindex: current\n")


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (
            "reports/forests/tables/table-01.csv",
            "the exported tables/table-01.csv has changed\n  Run `retally build forests`",
        ),
        ("reports/forests/index.html", "index.html has changed\n  Run `retally pages`"),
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
    edit(study.notebook, "trees = 20", "trees = (20)  # a remark")
    assert retally("verify")[0] == 0
    study.add_cell("trees = 21")
    assert problems(study.report) == ["notebooks/forests.ipynb has changed"]
    study.notebook.write_text("<<<<<<< HEAD")
    assert "forests.ipynb is damaged" in retally("verify")[1]


def test_only_library_code_that_the_notebook_used_counts(study, library):
    intervals = library / "evidence" / "intervals.py"
    append(library / "methods" / "pairwise" / "rules.py", "changed = True")
    append(intervals, "# A remark.\n")
    edit(intervals, "A value and its interval.", "Another docstring.")
    assert problems(study.report) == []
    edit(intervals, "LEVEL = 0.95", "LEVEL = 0.9")
    assert problems(study.report) == ["the library's evidence/intervals.py has changed"]


def test_an_edit_during_a_run_is_not_certified(study, retally, tmp_path):
    package = tmp_path / "lib" / "retally"
    shutil.copytree(paths.PACKAGE, package, ignore=lambda *_: ["__pycache__"])
    file, own = package / "evidence" / "intervals.py", {"PYTHONPATH": str(package.parent)}
    study.add_cell(f"open({str(file)!r}, 'a').write('LEVEL = 0.5');")
    assert study.run("build", "--quick", "--jobs", "1", env=os.environ | own).returncode == 0
    assert "intervals.py has changed" in study.run("verify", env=os.environ | own).stdout


def test_a_claim_counts_but_no_comment_or_checkpoint_beside_it(study):
    claims = study.folder / "data" / "papers" / "forests" / "claims.toml"
    append(claims, "# A remark.\n")
    (claims.parent / ".ipynb_checkpoints").mkdir()
    shutil.copy(claims, claims.parent / ".ipynb_checkpoints" / "claims-checkpoint.toml")
    assert problems(study.report) == []
    edit(claims, "printed = 0.8", "printed = 0.9")
    assert problems(study.report) == ["data/papers/forests/claims.toml has changed"]


def test_a_report_is_altered_by_an_output_but_not_by_its_view(study):
    path = study.report / "report.ipynb"
    notebook = nbformat.read(path, as_version=4)
    notebook.cells[3].metadata["jp-MarkdownHeadingCollapsed"] = True
    notebook.metadata.language_info = {"name": "python", "version": "3.99"}
    nbformat.write(notebook, path)
    assert problems(study.report) == []
    edit(path, "Contradicted", "Supported")
    assert problems(study.report) == ["the exported report.ipynb has changed"]


def test_new_prose_needs_no_run_and_keeps_the_fingerprint(study, retally):
    before, notebook = recorded(study), nbformat.read(study.notebook, as_version=4)
    notebook.cells.insert(2, nbformat.v4.new_markdown_cell("## A fresh heading"))
    nbformat.write(notebook, study.notebook)
    status, said = retally("verify")
    assert (status, "retally pages" in said, "retally build" in said) == (1, True, False)
    assert retally("pages")[0] == retally("verify")[0] == 0
    page = (study.report / "index.html").read_text("utf-8")
    assert page.index("Table R2") < page.index("A fresh heading</h2>") < page.index("The forest sc")
    assert recorded(study)["fingerprint"] == before["fingerprint"]


def test_a_new_template_needs_no_run(study, library):
    own = os.environ | {"PYTHONPATH": str(library.rename(library.with_name("retally")).parent)}
    append(library.with_name("retally") / "publish" / "templates" / "style.css", "b{color:red}")
    assert "retally pages" in study.run("verify", env=own).stdout
    assert "skipped" in study.run("build", env=own).stdout
    assert "b{color:red}" in (study.report / "index.html").read_text("utf-8")
    assert study.run("verify", env=own).returncode == 0


def test_no_page_is_rendered_from_altered_results(study, retally):
    edit(study.report / "claims.csv", "contradicted", "supported")
    before = (study.report / "index.html").read_bytes()
    status, said = retally("pages")
    assert (status, "claims.csv has changed" in said) == (2, True)
    assert (study.report / "index.html").read_bytes() == before


def test_the_fingerprint_follows_the_results_and_not_the_code(study, retally):
    before = recorded(study)["fingerprint"]
    study.add_cell("unused = 1")
    study.add_cell('report.table("time", scores.head(1), "A timing.")', tags=["timing"])
    assert "built" in retally("build", "--jobs", "1")[1]
    assert recorded(study)["fingerprint"] == before
    study.add_cell('report.judge("headline", corrected(scores["guess"]))')
    assert "built" in retally("build", "--jobs", "1")[1]
    assert recorded(study)["fingerprint"] != before


def test_an_edited_data_file_is_named(study):
    study.add_cell('report.load("pima");')
    assert study.run("build", "--quick", "--jobs", "1").returncode == 0
    append(study.folder / "data" / "tables" / "pima.csv")
    assert problems(study.report) == ["data/tables/pima.csv has changed"]


def test_a_deleted_report_is_noticed(study, retally):
    edit(study.report.rename(study.reports / "other") / "run.json", '"forests"', '"other"')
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
    run["fingerprint"] = record.fingerprint(study.report, run)
    (study.report / "run.json").write_text(json.dumps(run))
    assert problems(study.report) == []
    result = study.run("verify", "forests", "--rerun", "--jobs", "1")
    assert result.returncode == 1
    assert "forests: 1 CHANGED\n  tables/table-01.csv, line 42 (8), forest" in result.stdout


@pytest.mark.parametrize(("timing", "status"), [(False, 1), (True, 0)])
def test_diff_shows_each_changed_verdict_but_fails_on_untimed_ones(study, retally, timing, status):
    other = shutil.copytree(study.reports, study.folder / "other")
    found, said = retally("diff", study.reports, other)
    assert (found, said.splitlines()[0]) == (0, "No verdict changed.")
    claims = pd.read_csv(other / "forests" / "claims.csv")
    claims.assign(verdict="supported", timing=timing).to_csv(other / "forests" / "claims.csv")
    found, said = retally("diff", study.reports, other / "forests")
    assert (found, "forests.headline: contradicted -> supported" in said) == (status, True)
    assert said.startswith("1 verdict changed: forests.headline.\n")


def test_a_pipe_gets_utf8_where_the_system_would_use_a_legacy_encoding(study):
    result = study.run("init", "Łódź", env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Created Łódź.")
