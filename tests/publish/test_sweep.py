import pandas as pd
import pytest

from retally.publish import seeds

COLUMNS = ["id", "value", "verdict", "ours", "low", "high"]
OWN_VERDICT = 'report.judge("headline", corrected(0 * scores["forest"] + {}))\nreport.verdicts()'


def test_a_sweep_judges_each_value_and_stops_at_the_verdicts(study, retally):
    study.add_cell(OWN_VERDICT.format("(0.8 if trees == 2 else 0.5)"))
    study.add_cell("1 / 0")
    out = study.folder / "swept"
    out.mkdir()
    (out / "index.html").write_text("mine")
    vary = ["--vary", "trees", "2", "<b>", "3"]
    status, said = retally("sweep", *vary, "--quick", "--jobs", "1", "--out", out)
    assert (status, "trees = <b>: trees must be a whole number" in said) == (1, True)
    assert "1 of the 2 verdicts moves: forests.headline." in said
    table = pd.read_csv(out / "sweep.csv")
    assert list(table) == COLUMNS
    headline = table[table.id == "forests.headline"]
    assert headline[["value", "verdict", "ours"]].to_numpy().tolist() == [
        [2, "supported", 0.8],
        [3, "contradicted", 0.5],
    ]
    page = (out / "index.html").read_text("utf-8")
    for text in "trees = &lt;b&gt;", "The run failed.", "quick runs", 'src="forests.png"':
        assert text in page
    assert (out / "forests.png").read_bytes().startswith(b"\x89PNG")
    assert (out / "index.kept.html").read_text() == "mine"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--vary tres 1 2 --out new", "Did you mean 'trees'?"),
        ("--vary trees 1 1 --out new", "at least two different values"),
        ("--vary trees 1 2 -p trees 3 --out new", "both set and varied"),
        ("--vary trees 1 2 --out reports", "holds reports"),
    ],
)
def test_a_sweep_that_cannot_work_is_refused_before_it_starts(study, retally, arguments, message):
    status, said = retally("sweep", *arguments.split())
    assert (status, message in said, (study.folder / "new").exists()) == (2, True, False)


def write_seeds(study, moved=()):
    claims = pd.read_csv(study.report / "claims.csv")
    table = pd.concat(claims.assign(value=seed) for seed in range(5))[COLUMNS]
    table.loc[table.id.isin(moved) & (table.value == 3), "verdict"] = "inconclusive"
    table.to_csv(study.reports / "seeds.csv", index=False)


def test_seeds_are_run_and_shown_beside_each_verdict(study, retally, monkeypatch):
    monkeypatch.setattr(seeds, "SEEDS", range(2))
    assert retally("seeds", "--jobs", "1")[0] == retally("verify")[0] == 0
    table = pd.read_csv(study.reports / "seeds.csv")
    assert (list(table), list(table.value), table.ours.nunique()) == (COLUMNS, [0, 1, 0, 1], 4)
    for page in study.reports / "index.html", study.report / "index.html":
        assert "the same at 2 of 2 seeds" in page.read_text("utf-8")


def test_a_verdict_that_moves_is_unsettled_and_in_no_summary(study, retally):
    assert "Did not replicate" in (study.reports / "index.html").read_text("utf-8")
    write_seeds(study, moved=["forests.headline"])
    assert retally("pages")[0] == 0
    for page in study.reports / "index.html", study.report / "index.html":
        text = page.read_text("utf-8")
        assert ("unsettled" in text, "Did not replicate" in text) == (True, False)
    ledger = pd.read_csv(study.reports / "claims.csv")
    assert list(ledger.same_at_seeds) == ["5 of 5", "4 of 5"]
    assert "though at only 4 of 5 seeds" in retally("cite", "headline")[1]


@pytest.mark.parametrize("damage", ["other results", "a row short", "no table"])
def test_seeds_that_do_not_belong_are_named_and_left_out(study, retally, damage):
    write_seeds(study)
    file = study.reports / "seeds.csv"
    table = pd.read_csv(file)
    texts = {
        "other results": table.assign(ours=table.ours + 0.01).to_csv(index=False),
        "a row short": table[:-1].to_csv(index=False),
        "no table": "id,value\n<<<<<<< HEAD\n",
    }
    file.write_text(texts[damage])
    assert retally("pages")[0] == 0
    status, said = retally("verify")
    assert (status, "seeds.csv does not belong to these results" in said) == (0, True)
    assert "5 seeds" not in (study.report / "index.html").read_text("utf-8")


def test_seeds_need_a_current_report(study, retally):
    study.add_cell("trees = 21")
    status, said = retally("seeds")
    assert (status, "not current" in said) == (2, True)
