"""The examples and links in the README and the docs are real."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

import retally
from retally.cli import main, make_parser

REPOSITORY = Path(__file__).parents[1]
PAGES = [*sorted(REPOSITORY.glob("*.md")), *sorted((REPOSITORY / "docs").rglob("*.md"))]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands():
    text = "".join(block for page in PAGES for block in blocks(page, "(?:sh|bash|console)"))
    lines = (line.removeprefix("$ ") for line in text.replace("\\\n", " ").splitlines())
    return sorted({line for line in lines if line.startswith("retally ")})


# The study in conftest.py runs that page's cells as a notebook.
SCRIPTS = [page for page in PAGES if blocks(page, "python") and page.stem != "adding-a-paper"]


@pytest.mark.parametrize("page", SCRIPTS, ids=lambda page: page.stem)
def test_python_examples_run(page, tmp_path):
    (tmp_path / "example.py").write_text("\n".join(blocks(page, "python")), encoding="utf-8")
    result = subprocess.run([sys.executable, "example.py"], cwd=tmp_path, capture_output=True)
    assert result.returncode == 0, result.stderr.decode()


@pytest.mark.parametrize("line", commands())
def test_commands_parse_and_those_that_only_read_succeed(line, monkeypatch):
    monkeypatch.chdir(REPOSITORY)
    arguments = shlex.split(line, comments=True)[1:]
    options = make_parser().parse_args(arguments)
    audits_own_table = arguments[0] == "audit" and Path(options.file).exists()
    if arguments[0] == "cite" or arguments in (["verify"], ["data"]) or audits_own_table:
        assert main(arguments) == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:)([^)\s]+)\)", page.read_text(encoding="utf-8")):
        name, _, anchor = target.partition("#")
        file = page.parent / name if name else page
        assert file.exists(), target
        if anchor and file.suffix == ".md":
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).lower().replace(" ", "-") for h in headings]


def test_the_citation_file_and_the_codecheck_manifest_are_current():
    citation, codecheck = (
        yaml.safe_load((REPOSITORY / name).read_bytes())
        for name in ("CITATION.cff", "codecheck.yml")
    )
    assert citation["version"] == retally.__version__
    assert [
        each for each in codecheck["manifest"] if not (REPOSITORY / each["file"]).exists()
    ] == []
