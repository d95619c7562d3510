"""The findings and the picture that a report opens with."""

import html

import nbformat
import pytest

from retally.publish import overview, seeds


def test_page_notebook_and_readmes_open_with_the_same_findings(study, retally):
    readme = study.folder / "README.md"
    marks = "<!-- findings: written with the reports -->old<!-- end of findings -->"
    readme.write_text(f"Mine.\n{marks}\nMine too.\n")
    assert retally("pages")[0] == 0
    finding = seeds.claims_with_seeds(study.report, study.reports)[1]["finding"][1:]
    first = nbformat.read(study.report / "report.ipynb", as_version=4).cells[0]
    assert first.attachments["claims.png"]["image/png"].startswith("iVBOR")
    files = readme, study.reports / "README.md", study.reports / "index.html"
    texts = [first.source, *(f.read_text("utf-8") for f in (*files, study.report / "index.html"))]
    for text in map(html.unescape, texts):
        assert text.index("Did not replicate") < text.index(finding) < text.index("Held:")
    assert texts[1].startswith("Mine.\n")
    assert texts[1].endswith("Mine too.\n")
    assert "-->old" not in texts[1]


def test_a_verdict_links_its_evidence_and_itself(built_study):
    page = (built_study.report / "index.html").read_text("utf-8")
    section = page.partition('id="claim-headline"')[2].partition("</section>")[0]
    assert '<a href="#table-01">Table R3</a>' in section
    assert 'href="#claim-headline"' in section


@pytest.mark.parametrize(
    ("unit", "low", "high", "bar"),
    [
        ("points", -0.3, 0.002, 0),
        ("ratio", 2, 5000, 1),
        ("share", 0.96, 0.97, 0.95),
        ("number", 1, 1, 1),
    ],
)
def test_the_picture_keeps_every_mark_on_its_axis_and_in_order(tmp_path, unit, low, high, bar):
    numbers = {"ours": (low + high) / 2, "low": low, "high": high, "bar": bar}
    claim = {name: str(value) for name, value in numbers.items()} | {"unit": unit, "basis": ""}
    (panel,) = overview.panels(tmp_path, [claim])
    (line,) = panel.lines
    ((value, left, right),) = line.intervals
    assert 0 < left <= value <= right < 1
    assert 0 < line.bar < 1
    assert (line.bar < left) == (bar < low)
    assert 2 <= len(panel.ticks) <= 9
    assert list(panel.ticks.values()) == sorted(panel.ticks.values())
