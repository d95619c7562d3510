import json
import shutil
import signal
import sys
import time

import nbformat
import pandas as pd
import psutil
import pytest

from retally.cli import make_parser
from retally.publish.build import build
from retally.publish.notebooks import typed


def test_a_build_writes_every_export_and_lists_a_new_paper(built_study):
    expected = {"report.ipynb", "index.html", "run.json", "claims.csv", "scores/iris.csv"}
    expected |= {"tables/table-01.csv", "tables/table-01.tex"}
    expected |= {"figures/accuracy.png", "figures/accuracy.pdf"}
    assert {f"forests/{name}" for name in expected} <= built_study.snapshot().keys()
    ledger = pd.read_csv(built_study.reports / "claims.csv", index_col="id")
    assert ledger.verdict.to_dict() == {
        "forests.beats-guessing": "supported",
        "forests.headline": "contradicted",
    }
    scores = pd.read_csv(built_study.report / "scores" / "iris.csv")
    assert ledger.ours["forests.headline"] == pytest.approx(scores.forest.mean(), abs=1e-5)
    assert set(ledger.standing) == {"replication"}
    assert "Forests against trees" in (built_study.reports / "index.html").read_text("utf-8")


def test_another_number_of_jobs_changes_no_export_and_keeps_added_files(study):
    (study.report / "my notes.txt").write_text("mine")
    before = study.snapshot()
    assert study.run("build", "--jobs", "2", "--force").returncode == 0
    after = study.snapshot()
    differing = {name for name in before | after if before.get(name) != after.get(name)}
    assert differing == {"forests/run.json", "forests/index.html", "forests/report.ipynb"}
    assert after["forests/report.ipynb"] == before["forests/report.ipynb"].replace(
        b'"n_jobs = 1', b'"n_jobs = 2'
    )


def test_a_current_report_is_skipped(study, retally):
    before = study.snapshot()
    status, said = retally("build")
    assert (status, "skipped" in said) == (0, True)
    assert study.snapshot() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-p", "tres", "5"], "no parameter 'tres'. Did you mean 'trees'?"),
        (["-p", "trees", "many"], "trees must be a whole number from 1 to 500, not 'many'"),
        (["forest"], "no notebook 'forest'. Did you mean 'forests'?"),
        (["--jobs", "0"], "not a positive whole number"),
        (["--data", "iris"], "no paper's notebook in"),
        (["--target", "outcome"], "--data must be given"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_nothing(study, arguments, message):
    before, result = study.snapshot(), study.run("build", *arguments)
    assert result.returncode != 0
    assert message in result.stderr
    assert result.stderr.count("\n") == 1
    assert study.snapshot() == before


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("import sys; sys.exit(0)", "ended before its last cell"),
        ("import os; os._exit(1)", "kernel died"),
    ],
)
def test_a_failed_run_leaves_the_previous_report_whole(study, cell, message):
    study.add_cell(cell)
    before, result = study.snapshot(), study.run("build", "--quick", "--jobs", "1")
    assert (result.returncode, message in result.stderr) == (1, True)
    assert study.snapshot() == before
    assert not list(study.reports.glob(".*"))


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has neither signal")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_an_ended_build_leaves_the_previous_report_whole_and_no_kernel(study, ending):
    study.add_cell("import pathlib, time; pathlib.Path('reached').touch(); time.sleep(120)")
    before = study.snapshot()
    # A shell that starts us in the background has SIGINT ignored, which children inherit.
    listen = {"preexec_fn": lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)}
    process = study.start("build", "--quick", "--jobs", "1", **listen)
    while not (study.folder / "reached").exists():
        assert process.poll() is None
        time.sleep(0.1)
    (kernel,) = psutil.Process(process.pid).children()
    process.send_signal(getattr(signal, ending))
    assert "Traceback" not in process.communicate(timeout=30)[1]
    assert process.returncode != 0
    assert study.snapshot() == before
    deadline = time.monotonic() + 30
    while psutil.wait_procs([kernel], timeout=0.2)[1] and kernel.status() != psutil.STATUS_ZOMBIE:
        assert time.monotonic() < deadline
    assert study.run("pages").returncode == 0
    assert not list(study.reports.glob(".*"))


def test_plain_papermill_exports_nothing_and_refuses_a_misspelt_name(study):
    shutil.rmtree(study.reports)
    arguments = study.notebook.relative_to(study.folder), "out.ipynb", "-p", "profile", "quick"
    assert study.run(*arguments, "-p", "seed", "1", module="papermill").returncode == 0
    assert not study.reports.exists()
    misspelt = study.run(*arguments, "-p", "sede", "1", module="papermill")
    assert misspelt.returncode != 0
    assert "Did you mean 'seed'?" in misspelt.stderr


def test_timings_and_hostile_text(study):
    study.add_cell('report.table("time", scores.head(1), "<script>")', tags=["timing"])
    study.add_cell('report.say("<script>"); display({"text/html": "<script>"}, raw=True)')
    assert study.run("build", "--quick", "--jobs", "1").returncode == 0
    run = json.loads((study.report / "run.json").read_bytes())
    assert [each["name"] for each in run["exhibits"] if each["timing"]] == ["time"]
    cells = nbformat.read(study.report / "report.ipynb", as_version=4).cells
    assert cells[-3].metadata.tags == ["timing", "nbval-ignore-output"]
    page = (study.report / "index.html").read_text("utf-8")
    assert "<script>" not in page
    assert "&lt;script&gt;" in page
    assert "This is a quick run" in page
    assert "In a quick run" in study.run("cite", "headline").stdout


@pytest.mark.parametrize(
    ("text", "default", "value"),
    [("007", None, "007"), ("1e-3", 0.1, 0.001), ("false", True, False), ("(1, 2)", [], [1, 2])],
)
def test_command_line_values_take_the_type_of_their_default(text, default, value):
    assert typed(text, default) == value


def test_a_choice_saved_in_the_notebook_is_a_run_with_other_parameters(study, retally):
    study.notebook.write_text(study.notebook.read_text().replace("trees = 20", "trees = 3"))
    assert retally("build", "--jobs", "1")[0] == 0
    run = json.loads((study.report / "run.json").read_bytes())
    assert (run["standing"], run["changed"]) == ("other parameters", {"trees": 3})


def test_data_saved_in_a_replication_replaces_no_report(study, retally):
    saved = study.notebook.read_text().replace("trees = 20", "trees = 20\\ndata = 'ward.csv'")
    study.notebook.write_text(saved)
    before = study.snapshot()
    status, said = retally("build", "--jobs", "1")
    assert (status, "notebooks/your-data" in said, study.snapshot()) == (1, True, before)


def test_a_run_on_a_users_data_stays_out_of_the_compendiums_reports(retally):
    status, said = retally("build", "pairwise", "--data", "iris")
    assert (status, "needs --out" in said) == (2, True)


def test_init_copies_the_compendium_and_overwrites_nothing(tmp_path, retally):
    assert retally("init", tmp_path)[0] == 0
    assert (tmp_path / "notebooks" / "pairwise.ipynb").is_file()
    assert (tmp_path / "start.ipynb").is_file()
    assert (tmp_path / "data" / "tables" / "pima.csv").is_file()
    status, said = retally("init", tmp_path)
    assert (status, "exists already" in said) == (2, True)


def test_a_report_that_is_open_elsewhere_stops_no_other_build(study, monkeypatch, capsys):
    def run(key, parameters, folder):
        if key == "open":
            raise PermissionError("claims.csv is used by another process")  # as on Windows
        return {"duration_seconds": 0, "files": {}}

    monkeypatch.setattr("retally.publish.build._run", run)
    monkeypatch.setattr("retally.publish.build.write_page", lambda *_: None)
    assert not build({"open": {}, "closed": {}}, study.folder / "out", jobs=1)
    said = capsys.readouterr()
    assert "open: claims.csv is used" in said.err
    assert "closed: built" in said.out


def test_an_option_given_twice_keeps_both_values():
    line = ["build", "--data", "a", "--drop", "x", "--data", "b", "--drop", "y"]
    options = make_parser().parse_args(line)
    assert (options.data, options.drop) == (["a", "b"], ["x", "y"])
