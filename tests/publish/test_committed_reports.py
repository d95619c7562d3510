"""The committed reports, in a real browser and through a real LaTeX."""

import shutil
import subprocess
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from retally.publish import cite, record
from retally.publish.notebooks import chosen_keys

REPORTS = Path(__file__).parents[2] / "reports"
PAGES = [REPORTS / "index.html", *(REPORTS / key / "index.html" for key in chosen_keys())]


def needs(program):
    return pytest.mark.skipif(not shutil.which(program), reason=f"{program} is not installed")


def test_each_is_the_replication_and_together_they_are_small():
    standings = {record.read_record(REPORTS / key)["standing"] for key in chosen_keys()}
    assert standings == {"replication"}
    assert sum(file.stat().st_size for file in REPORTS.rglob("*") if file.is_file()) < 11e6


@needs("chromium")
def test_pages_stay_in_their_folder_fit_their_window_and_have_no_broken_link():
    requests, links, anchors = [], set(), {}
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.on("request", lambda request: requests.append(request.url))

        def each(selector, expression):
            return tab.eval_on_selector_all(selector, f"all => all.map(e => {expression})")

        for page in PAGES:
            tab.goto(page.as_uri())
            anchors[page] = each("[id]", "e.id")
            assert len(anchors[page]) == len(set(anchors[page])), page
            links.update(each("a", "e.href"))
            assert all(each("img", "e.naturalWidth > 0 && e.alt.length > 10")), page
            each("details", "e.open = true")
            for width in 1280, 360:
                tab.set_viewport_size({"width": width, "height": 800})
                assert tab.evaluate("document.documentElement.scrollWidth") <= width, page
    assert [url for url in [*requests, *links] if not url.startswith(REPORTS.as_uri())] == []
    for link in map(urlsplit, links):
        file = Path(unquote(link.path))
        assert file.is_file(), link
        assert not link.fragment or link.fragment in anchors[file], link


@needs("pdflatex")
def test_every_table_and_citation_compiles(tmp_path):
    body = [f"{file.read_text('utf-8')}\\clearpage" for file in REPORTS.glob("*/tables/*.tex")]
    entries = set()
    for claim in record.read_rows(REPORTS / "claims.csv"):
        sentence, bibtex = cite.cite(REPORTS, claim["id"], "latex").split("\n\n")
        body.append(sentence)
        entries.add(bibtex)
    head = r"\documentclass{article}\usepackage{booktabs,graphicx}\begin{document}"
    tail = r"\bibliographystyle{plain}\bibliography{all}\end{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([head, *body, tail]), encoding="utf-8")
    (tmp_path / "all.bib").write_text("\n".join(entries), encoding="utf-8")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all"]
    for command in latex, ["bibtex", "all"], latex, latex:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert result.returncode == 0, result.stdout[-2000:]
    assert "undefined" not in result.stdout
