"""A small study, made by following docs/adding-a-paper.md, for the tests that run notebooks."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
import pytest

REPOSITORY = Path(__file__).parents[1]

# Tests run side by side, a process to a core.
os.environ.setdefault("OMP_NUM_THREADS", "1")


class Study:
    def __init__(self, folder):
        self.folder = folder
        self.notebook = folder / "notebooks" / "forests.ipynb"
        self.reports = folder / "reports"
        self.report = self.reports / "forests"

    @classmethod
    def create(cls, folder):
        page = (REPOSITORY / "docs" / "adding-a-paper.md").read_text(encoding="utf-8")
        study, paper = cls(folder), folder / "data" / "papers" / "forests"
        shutil.copytree(REPOSITORY / "data", folder / "data", ignore=lambda *_: ["papers"])
        paper.mkdir(parents=True)
        texts = re.findall(r"```toml\n(.*?)```", page, re.DOTALL)
        for name, text in zip(["paper.toml", "claims.toml"], texts, strict=True):
            (paper / name).write_text(text)
        sources = re.findall(r"```python\n(.*?)\n```", page, re.DOTALL)
        cells = [nbformat.v4.new_code_cell(text, id=f"c{i}") for i, text in enumerate(sources)]
        cells[0].metadata.tags, cells[-1].metadata.tags = ["parameters"], ["provenance"]
        kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
        study.notebook.parent.mkdir()
        notebook = nbformat.v4.new_notebook(cells=cells, metadata={"kernelspec": kernel})
        nbformat.write(notebook, study.notebook)
        return study

    def add_cell(self, source, **metadata):
        notebook = nbformat.read(self.notebook, as_version=4)
        notebook.cells.insert(-1, nbformat.v4.new_code_cell(source, metadata=metadata))
        nbformat.write(notebook, self.notebook)

    def start(self, *arguments, module="retally", **options):
        command = [sys.executable, "-m", module, *map(str, arguments)]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
        return subprocess.Popen(command, cwd=self.folder, **pipes, **options)

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate()
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def snapshot(self):
        files = (file for file in self.reports.glob("[!.]*/**/*") if file.is_file())
        return {file.relative_to(self.reports).as_posix(): file.read_bytes() for file in files}


@pytest.fixture(scope="session")
def built_study(tmp_path_factory):
    study = Study.create(tmp_path_factory.mktemp("built") / "a {study} ü")
    result = study.run("build", "--jobs", "1")
    assert result.returncode == 0, result.stderr
    return study


@pytest.fixture
def study(built_study, tmp_path, monkeypatch):
    """A copy of the built study to spoil, as the working folder."""
    copy = Study(shutil.copytree(built_study.folder, tmp_path / built_study.folder.name))
    monkeypatch.chdir(copy.folder)
    return copy


@pytest.fixture
def retally(capsys):
    """Run a command in this process; give its exit status and all that it printed."""
    from retally.cli import main

    def run(*arguments):
        status = main([str(each) for each in arguments])
        return status, "".join(capsys.readouterr())

    return run
