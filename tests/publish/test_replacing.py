"""A build destroys nothing that it did not write, or that has changed since it wrote it."""

import json
import shutil

import pytest

from retally.publish.build import build
from retally.publish.replacing import replacing, writing_in

EDITED = ["README.md", "claims.csv", "forests/tables/table-01.csv", "forests/index.html"]


def rebuild_without_running(report):
    """Swap in the files that the record lists, with new content."""
    names = json.loads((report / "run.json").read_bytes())["files"]
    with writing_in(report.parent, [report.name]), replacing(report) as new:
        shutil.copy(report / "run.json", new)
        for name in names:
            (new / name).parent.mkdir(exist_ok=True)
            (new / name).write_text("new")


def test_a_rebuild_keeps_each_edited_file_and_says_where(study, retally):
    for name in EDITED:
        (study.reports / name).write_text(f"my {name}")
    status, said = retally("build", "--jobs", "1")
    assert (status, retally("verify")[0]) == (0, 0)
    for name in EDITED:
        path = study.reports / name
        kept = path.with_suffix(f".kept{path.suffix}")
        assert (kept.read_text(), str(kept) in said) == (f"my {name}", True)


def test_a_kept_file_is_not_replaced_by_the_next(study):
    for edit in "first", "second":
        (study.report / "claims.csv").write_text(edit)
        rebuild_without_running(study.report)
    kept = {file.name: file.read_text() for file in study.report.glob("claims.*")}
    assert kept == {"claims.csv": "new", "claims.kept.csv": "first", "claims.kept-2.csv": "second"}


def test_an_edited_record_is_kept_too(study):
    rebuild_without_running(study.report)
    assert not (study.report / "run.kept.json").exists()
    run = json.loads((study.report / "run.json").read_bytes())
    (study.report / "run.json").write_text(json.dumps(run | {"note": "mine"}))
    rebuild_without_running(study.report)
    assert "mine" in (study.report / "run.kept.json").read_text()


def test_links_and_folders_of_the_users_stay_as_they_are(study, tmp_path):
    (tmp_path / "elsewhere").mkdir()
    (study.report / "tables" / "mine").mkdir()
    (study.report / "tables" / "run.json").write_text("mine")
    links = {"notes": tmp_path / "elsewhere", "broken": tmp_path / "nowhere"}
    for name, target in links.items():
        (study.report / name).symlink_to(target)
    moved = (study.report / "figures").rename(tmp_path / "figures")
    (study.report / "figures").symlink_to(moved)
    rebuild_without_running(study.report)
    assert {name: (study.report / name).readlink() for name in links} == links
    assert (study.report / "tables" / "mine").is_dir()
    assert (study.report / "tables" / "run.json").read_text() == "mine"
    assert (study.report / "figures.kept" / "accuracy.png").read_bytes().startswith(b"\x89PNG")


def test_a_report_folder_that_is_a_link_stays_one(study, tmp_path):
    study.report.symlink_to(real := study.report.rename(tmp_path / "real"))
    rebuild_without_running(study.report)
    assert (study.report.readlink(), (real / "claims.csv").read_text()) == (real, "new")


def test_a_build_refuses_to_replace_its_own_input(study, tmp_path):
    out = shutil.copytree(study.reports, tmp_path / "out")
    with pytest.raises(ValueError, match="its own input"):
        build({"forests": {"data": "iris", "predict": str(out / "forests" / "claims.csv")}}, out)


@pytest.mark.parametrize("swapped", [False, True])
def test_a_kill_during_the_swap_loses_nothing(study, retally, swapped):
    (study.report / "notes.txt").write_text("mine")
    before, scratch = study.snapshot(), study.reports / ".building-forests"
    scratch.mkdir()
    study.report.rename(scratch / "old")
    if swapped:
        shutil.copytree(scratch / "old", study.report, ignore=shutil.ignore_patterns("notes.txt"))
    assert retally("pages")[0] == 0
    assert (study.snapshot(), scratch.exists()) == (before, False)


@pytest.mark.parametrize("name", ["README.md", "forests/thesis.docx", "forests/run.json"])
def test_files_that_are_no_report_are_never_replaced(study, retally, tmp_path, name):
    theirs = tmp_path / "out" / name
    theirs.parent.mkdir(parents=True)
    theirs.write_text("{}")
    status, said = retally("build", "--out", tmp_path / "out")
    assert (status, "use another --out" in said, theirs.read_text()) == (2, True, "{}")


@pytest.mark.parametrize("content", ["[]", "not JSON", '{"format": 1, "paper": "mine"}'])
def test_an_unrelated_record_or_a_renamed_copy_is_left_out_of_the_index(study, retally, content):
    before = (study.reports / "claims.csv").read_bytes()
    shutil.copytree(study.report, study.reports / "forests-old")
    (study.reports / "training").mkdir()
    (study.reports / "training" / "run.json").write_text(content)
    assert retally("build")[0] == retally("verify")[0] == 0
    assert (study.reports / "claims.csv").read_bytes() == before


def test_a_second_build_waits_for_the_first(study):
    with writing_in(study.reports):
        second = study.start("build")
        assert "Waiting for another build" in second.stdout.readline()
        assert second.poll() is None
    assert "skipped" in second.communicate(timeout=60)[0]
    assert not list(study.reports.glob(".*"))
