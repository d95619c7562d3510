"""Reports that users stored must open in every later release. Never regenerate these samples."""

import shutil
from pathlib import Path

import pytest

from retally.publish import record
from retally.publish.page import render_page
from retally.publish.seeds import claims_with_seeds
from retally.publish.site import write_site

STORED = Path(__file__).parents[1] / "stored"


@pytest.mark.parametrize("version", range(1, record.FORMAT + 1))
def test_a_stored_report_can_be_listed_cited_compared_and_rendered(version, tmp_path, retally):
    reports = shutil.copytree(STORED / f"format-{version}", tmp_path / "reports")
    write_site(reports)
    verdicts = [claim["verdict"] for claim in record.read_rows(reports / "claims.csv")]
    assert verdicts == ["supported", "contradicted"]
    status, said = retally("cite", "forests.headline", "--reports", reports)
    assert (status, "against the printed 0.8" in said) == (0, True)
    assert retally("diff", reports, STORED / f"format-{version}")[0] == 0
    report = reports / "forests"
    page = render_page(report, record.read_record(report), claims_with_seeds(report, reports))
    assert 'id="table-01"' in page


def test_a_report_from_a_later_release_is_refused_by_name(tmp_path, retally):
    (tmp_path / "run.json").write_text(f'{{"format": {record.FORMAT + 1}}}')
    status, said = retally("diff", tmp_path, tmp_path)
    assert (status, "newer retally" in said) == (2, True)
