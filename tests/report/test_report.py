import csv
import io

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from retally.errors import InputError
from retally.evidence.intervals import Estimate
from retally.publish.notebooks import notebook_path, saved_parameters
from retally.report import Report, figures, latex, tables, whole

HOSTILE = ["<script>", "=1+1", "$5_{x}", "50%", "[a]\\b", "@x"]
GAIN = Estimate(0.2, 0.1, 0.3)


def start(**changes):
    namespace = saved_parameters(notebook_path("forests")) | {"n_jobs": 1} | changes
    return Report("forests", namespace, trees=whole(1, 500))


def test_a_run_fails_until_every_claim_reading_and_table_is_accounted_for(study):
    report = start()
    steps = {
        "claim headline": lambda: report.judge("headline", GAIN),
        "claim beats-guessing;": lambda: report.judge("beats-guessing", GAIN),
        "under 'balanced": lambda: report.judge("beats-guessing", -GAIN, "balanced accuracy"),
        "Table 1": lambda: report.table("t", pd.DataFrame({"a": [1]}), "A.", covers=["table-01"]),
        "for: table-01": lambda: report.table("table-01", pd.DataFrame({"a": [1]}), "A."),
    }
    for missing, step in steps.items():
        with pytest.raises(RuntimeError, match=missing):
            report.finish()
        step()
    report.finish()
    robustness = report.ledger.claims().other_readings[0]
    assert robustness == "the same under 0 of 1; contradicted under: balanced accuracy"


def test_an_equal_reading_shares_in_the_verdict_and_cannot_be_left_out(study):
    claims = study.folder / "data" / "papers" / "forests" / "claims.toml"
    claims.write_text(claims.read_text().replace("readings =", "equal_readings ="))
    report = start()
    for alone in {}, {"reading": "balanced accuracy"}:
        with pytest.raises(KeyError, match="needs its equal readings"):
            report.judge("beats-guessing", GAIN, **alone)
    report.judge("beats-guessing", GAIN, under={"balanced accuracy": GAIN})
    assert report.ledger.verdict("beats-guessing") == "supported"
    report.judge("beats-guessing", GAIN, under={"balanced accuracy": -GAIN})
    row = report.ledger.claims().iloc[0]
    assert row.verdict == "inconclusive"
    assert "20.0 points (10.0 to 30.0) less with balanced accuracy" in row.finding


def test_a_shares_interval_stays_within_0_and_1(study):
    report = start()
    report.judge("headline", Estimate(0.98, 0.93, 1.03))
    assert report.ledger.claims().high[0] == 1


def test_the_list_of_claims_and_readings_is_closed(study):
    with pytest.raises(KeyError, match="does not list"):
        start().judge("headline", GAIN, "a kinder reading")
    with pytest.raises(KeyError, match="Did you mean 'headline'"):
        start().judge("hedline", GAIN)


@pytest.mark.parametrize(
    "change",
    [{"profile": "fast"}, {"seed": -1}, {"seed": True}, {"n_jobs": 0}, {"trees": 0}],
)
def test_a_bad_value_is_named(study, change):
    with pytest.raises(InputError, match=f"^{next(iter(change))} "):
        start(**change)


def test_text_stays_text_in_every_form(tmp_path):
    table = pd.DataFrame([HOSTILE], columns=HOSTILE).assign(number=-1.5)
    assert "<script>" not in tables.as_html(table, 3)
    text = latex.table(table, 3, "50% <b>", "label")
    assert r"\$5\_\{x\} & 50\% & {[}a{]}\textbackslash{}b" in text
    assert r"\caption{50\% \textless{}b\textgreater{}}" in text
    tables.write_csv(table, tmp_path / "t.csv")
    head, row = csv.reader(io.StringIO((tmp_path / "t.csv").read_text()))
    assert (head[1], row[1], row[5], row[6]) == ("'=1+1", "'=1+1", "'@x", "-1.5")


@pytest.mark.parametrize(
    "draw",
    [
        lambda axes, v: axes.plot(v),
        lambda axes, v: axes.scatter(v, v),
        lambda axes, v: axes.bar(range(len(v)), v),
        lambda axes, v: axes.imshow(v.reshape(10, -1)),
        lambda axes, v: axes.pcolormesh(v.reshape(10, -1)),
        lambda axes, v: axes.fill_between(range(len(v)), v),
        lambda axes, v: axes.hlines(range(len(v)), 0, v),
    ],
)
def test_a_figures_text_follows_every_number_in_it(draw):
    def text(values):
        figure, axes = plt.subplots()
        draw(axes, values)
        plt.close(figure)
        return figures.plotted_numbers(figure)

    values = np.linspace(0.1, 1, 200)
    assert text(values) == text(values + 1e-14)
    assert text(values) != text(values + 0.002 * (np.arange(200) == 170))
