import html
import re

import pandas as pd
import pytest


def test_a_citation_stands_alone_and_is_on_the_page(study, retally):
    claim = pd.read_csv(study.reports / "claims.csv").iloc[1]
    sentence, paper, ours = retally("cite", "forests.headline")[1].strip().split("\n\n")
    assert sentence == (
        "The retally replication of a random forest (“An Invented Paper on Forests”) on substitute "
        f"data contradicted the reported accuracy: on iris, the forest scores {claim.ours:.3f} "
        f"(95% CI {claim.low:.3f} to {claim.high:.3f}) against the printed 0.8."
    )
    assert (paper, claim.fingerprint in ours) == ("An Invented Paper on Forests.", True)
    assert sentence in html.unescape((study.report / "index.html").read_text("utf-8"))
    long = retally("cite", "headline", "--long")[1].splitlines()[0]
    for piece in sentence, claim.statistic, claim.rule, claim.fingerprint, "not contacted":
        assert piece in long


def test_a_link_is_absolute_or_absent(study, retally):
    assert "index.html" not in retally("cite", "headline", "--format", "markdown")[1]
    link = "https://example.org/my%20study/forests/index.html#claim-headline"
    for url in "https://example.org/my study", "https://example.org/my%20study/index.html":
        assert f"]({link})" in retally("cite", "headline", "--format", "markdown", "--url", url)[1]
    (study.folder / "CITATION.cff").write_text("url: 'https://example.org/my study/'")
    assert link in retally("cite", "headline")[1]
    assert retally("pages")[0] == 0
    assert link in (study.report / "index.html").read_text("utf-8")
    assert "must start with https://" in retally("cite", "headline", "--url", "example.org")[1]


def test_several_claims_share_one_bibliography_and_a_users_entries_stay(study, retally):
    bib, mine = study.folder / "refs.bib", "@book{mine, title = {Caf\xe9}}".encode("latin-1")
    bib.write_bytes(mine)
    for _ in range(2):
        said = retally("cite", "headline", "beats-guessing", "--format", "latex", "--bib", bib)[1]
    keys = re.findall(r"@\w+\{(.*?),", bib.read_text("latin-1"))
    assert (len(keys), len(set(keys)), bib.read_bytes().startswith(mine)) == (3, 3, True)
    assert (said.count(f"\\cite{{{keys[1]},{keys[2]}}}"), "@" in said) == (2, False)
    assert re.search(r"year = \{20\d\d\},\n  note = \{Version \d", bib.read_text("latin-1"))


@pytest.mark.parametrize(
    ("claim", "message"), [("forests.hedline", "mean 'forests.headline'?"), ("headline", "altered")]
)
def test_nothing_is_cited_by_a_guess_or_from_an_altered_ledger(study, retally, claim, message):
    ledger = study.report / "claims.csv"
    ledger.write_text(ledger.read_text("utf-8").replace("contradicted", "supported"), "utf-8")
    status, said = retally("cite", claim)
    assert (status, message in said) == (2, True)
