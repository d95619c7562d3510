"""The account of a run's claims: which are judged, under which readings, and with what result."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from retally.badges import MARKS
from retally.evidence.intervals import Estimate
from retally.evidence.papers import Claim, Paper
from retally.evidence.verdicts import Comparison, Judgement, changed_by_holm, printed_value
from retally.suggest import suggestion

Evidence = Comparison | Mapping[str, Comparison]
PRIMARY = "primary"


class Ledger:
    """Judgements by claim and reading."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self._judged: dict[tuple[str, str], Judgement] = {}

    def record(self, claim_id: str, evidence: Evidence | None, reading: str) -> Judgement:
        """Judge a claim; only the readings that its entry lists are accepted."""
        if claim_id not in self.paper.claims:
            raise KeyError(f"No claim {claim_id!r}. {suggestion(claim_id, self.paper.claims)}")
        claim = self.paper.claims[claim_id]
        if reading not in (PRIMARY, *claim.readings):
            raise KeyError(f"Claim {claim_id!r} does not list the reading {reading!r}.")
        if bool(evidence) == (claim.rule == "not-testable"):
            raise ValueError(f"Claim {claim_id!r} takes evidence if and only if it is testable.")
        named = {"": evidence} if isinstance(evidence, Comparison) else dict(evidence or {})
        self._judged[claim_id, reading] = Judgement(claim, named)
        return self._judged[claim_id, reading]

    def unjudged(self, timing: bool | None = None) -> list[str]:
        """The claims and listed readings that have no verdict yet; `timing` picks among them."""
        return [
            f"claim {claim.id}" + ("" if reading == PRIMARY else f" under {reading!r}")
            for claim in self.paper.claims.values()
            for reading in (PRIMARY, *claim.readings)
            if (claim.id, reading) not in self._judged and timing in (None, claim.timing)
        ]

    def holm(self) -> tuple[int, set[str]]:
        """Holm's correction over the primary readings. Timings vary, so they stay out of it."""
        return changed_by_holm(j for j in self._primary() if not j.claim.timing)

    def claims(self) -> pd.DataFrame:
        """One row a claim: the layout of `claims.csv`."""
        reopened = self.holm()[1]
        return pd.DataFrame([self._row(j, j.claim.id in reopened) for j in self._primary()])

    def comparisons(self) -> pd.DataFrame:
        """One row for each comparison of each claim under each reading."""
        rows = [
            {"claim": id_, "reading": reading, "comparison": name}
            | _numbers(judgement.claim, evidence)
            | {"verdict": judgement.verdicts[name], "timing": judgement.claim.timing}
            for (id_, reading), judgement in self._judged.items()
            for name, evidence in judgement.comparisons.items()
        ]
        return pd.DataFrame(rows)

    def readings(self) -> pd.DataFrame:
        """Verdicts by claim and reading, for the untimed claims that list other readings."""
        claims = (c for c in self.paper.claims.values() if c.readings and not c.timing)
        return pd.DataFrame.from_dict({c.id: self.by_reading(c.id) for c in claims}, "index")

    def summary(self, timing: bool) -> pd.DataFrame:
        """A row to read for each claim, judged or not, that does or does not rest on timings."""
        reopened, rows = self.holm()[1], []
        for id_ in (claim.id for claim in self.paper.claims.values() if claim.timing == timing):
            if judgement := self._judged.get((id_, PRIMARY)):
                verdict = f"{MARKS[judgement.verdict]} {judgement.verdict}" + " †" * (
                    id_ in reopened
                )
                rows.append((id_, verdict, judgement.finding, self._robustness(judgement)))
            else:
                rows.append((id_, "not run yet", "", ""))
        return pd.DataFrame(rows, columns=["claim", "verdict", "finding", "under other readings"])

    def by_reading(self, claim_id: str) -> dict[str, str]:
        """A claim's verdict under its primary reading and each other one judged so far."""
        listed = (PRIMARY, *self.paper.claims[claim_id].readings)
        return {
            r: self._judged[claim_id, r].verdict for r in listed if (claim_id, r) in self._judged
        }

    def _primary(self) -> list[Judgement]:
        keys = ((id_, PRIMARY) for id_ in self.paper.claims)
        return [self._judged[key] for key in keys if key in self._judged]

    def _row(self, judgement: Judgement, reopened: bool) -> dict[str, Any]:
        claim = judgement.claim
        deciding = judgement.comparisons[judgement.deciding] if judgement.comparisons else None
        return {
            "id": f"{self.paper.key}.{claim.id}",
            "paper": self.paper.key,
            "claim": claim.claim,
            **_numbers(claim, deciding),
            "verdict": judgement.verdict,
            "basis": claim.basis,
            "finding": judgement.finding,
            "other_readings": self._robustness(judgement),
            "changed_by_holm": reopened,
            "timing": claim.timing,
            "unit": claim.unit,
            "statistic": claim.statistic,
            "rule": claim.rule_text,
            "where": claim.where,
            "gist": claim.gist,
        }

    def _robustness(self, primary: Judgement) -> str:
        others = self.by_reading(primary.claim.id)
        del others[PRIMARY]
        if not others:
            return ""
        moved: dict[str, list[str]] = {}
        for reading, verdict in others.items():
            if verdict != primary.verdict:
                moved.setdefault(verdict, []).append(reading)
        same = list(others.values()).count(primary.verdict)
        changes = "".join(f"; {v} under: {', '.join(names)}" for v, names in moved.items())
        return f"the same under {same} of {len(others)}{changes}"


def _numbers(claim: Claim, evidence: Comparison | None) -> dict[str, float | None]:
    numbers = {"printed": printed_value(claim, evidence), "ours": getattr(evidence, "value", None)}
    if isinstance(evidence, Estimate):
        return numbers | {"low": evidence.low, "high": evidence.high}
    return numbers | {"low": None, "high": None}
