"""The committed reports, in a real browser and through a real LaTeX."""

import shutil
import subprocess
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest
from playwright.sync_api import sync_playwright

from retally.publish import cite, record
from retally.publish.notebooks import chosen_keys

REPORTS = Path(__file__).parents[2] / "reports"
PAGES = [REPORTS / "index.html", *(REPORTS / key / "index.html" for key in chosen_keys())]
CLAIMS = record.read_rows(REPORTS / "claims.csv")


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


@pytest.fixture
def hosted():
    """The address of the reports, served on loopback under a sub-path."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=REPORTS.parent))
    threading.Thread(target=server.serve_forever, daemon=True).start()
    yield f"http://127.0.0.1:{server.server_port}/{REPORTS.name}"
    server.shutdown()
    server.server_close()


# With each table scrolled to its end, the row labels that are out of view or overflow their cell.
HIDDEN_LABELS = """() => {
    document.querySelectorAll('.scroll').forEach(e => e.scrollLeft = e.scrollWidth);
    const labels = 'tr > :first-child, [data-heading], .line a, .line .badge, .line text';
    return [...document.querySelectorAll(labels)].filter(e => {
        const box = e.getBoundingClientRect();
        const overflows = e.matches('td, th') && e.scrollWidth > e.clientWidth + 1;
        return box.left < 0 || box.right > innerWidth || overflows;
    }).map(e => e.textContent);
}"""


@needs("chromium")
@pytest.mark.parametrize(("width", "scheme"), [(1280, "light"), (390, "dark")])
def test_citations_land_on_their_claims_and_no_label_is_cut_off(hosted, width, scheme):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": width, "height": 800}, color_scheme=scheme)
        for claim in CLAIMS:
            tab.goto(cite.cite(REPORTS, [claim["id"]], url=hosted).split("\n")[0].split()[-1])
            assert claim["claim"] in tab.inner_text(":target")
            assert 0 <= tab.locator(":target").bounding_box()["y"] < 700, claim["id"]
        for page in PAGES:
            tab.goto(f"{hosted}/{page.relative_to(REPORTS).as_posix()}")
            assert tab.evaluate(HIDDEN_LABELS) == [], page
            background = tab.evaluate("getComputedStyle(document.body).backgroundColor")
            assert (background == "rgb(255, 255, 255)") == (scheme == "light")


@needs("chromium")
def test_the_ledger_is_filtered_by_paper_verdict_and_basis():
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(PAGES[0].as_uri())
        left = CLAIMS
        for name in "paper", "verdict", "basis":
            tab.select_option(f"#by-{name}", label=CLAIMS[0][name])
            left = [claim for claim in left if claim[name] == CLAIMS[0][name]]
            shown = tab.locator(".ledger a:visible").all_inner_texts()
            assert sorted(shown) == sorted(claim["claim"] for claim in left)


def test_citations_are_short():
    sentences = (cite.cite(REPORTS, [claim["id"]], url="").split("\n")[0] for claim in CLAIMS)
    lengths = sorted(len(sentence.split()) for sentence in sentences)
    assert (lengths[len(lengths) // 2] <= 45, lengths[-1] <= 60) == (True, True), lengths


@needs("pdflatex")
@pytest.mark.parametrize("columns", ["onecolumn", "twocolumn"])
def test_every_table_figure_and_citation_compiles_and_fits_its_page(tmp_path, columns):
    files = sorted(REPORTS.glob("*/*/*.tex"))
    body = [rf"\input{{{file.as_posix()}}}\clearpage" for file in files]
    options = {"url": "https://example.org/~us/", "bib": tmp_path / "all.bib", "long": True}
    body.append(cite.cite(REPORTS, [claim["id"] for claim in CLAIMS], "latex", **options))
    head = (
        rf"\documentclass[{columns}]{{article}}\usepackage{{booktabs,graphicx}}\begin{{document}}"
    )
    tail = r"\bibliographystyle{plain}\bibliography{all}\end{document}"
    (tmp_path / "all.tex").write_text("\n\n".join([head, *body, tail]), encoding="utf-8")
    latex = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "all"]
    for command in latex, ["bibtex", "all"], latex, latex:
        result = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace")
        assert result.returncode == 0, result.stdout[-2000:]
    for warning in "undefined", "multiply", "Float too large":
        assert warning not in result.stdout
