"""The account of a run's claims: which are judged, under which readings, and with what result."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from retally.badges import MARKS
from retally.evidence.intervals import Estimate
from retally.evidence.papers import BY_CONSTRUCTION, INCONCLUSIVE, Claim, Paper
from retally.evidence.verdicts import Comparison, Judgement, agreed, changed_by_holm, printed_value
from retally.report.findings import PRIMARY, depends_on, finding, sizes, wins_and_losses
from retally.suggest import suggestion

Evidence = Comparison | Mapping[str, Comparison]


class Ledger:
    """Judgements by claim and reading."""

    def __init__(self, paper: Paper) -> None:
        self.paper = paper
        self._judged: dict[tuple[str, str], Judgement] = {}

    def record(
        self, claim_id: str, readings: Mapping[str, Evidence | None]
    ) -> dict[str, Judgement]:
        """Judge a claim under listed readings. The primary and the equal ones come all at once."""
        if claim_id not in self.paper.claims:
            raise KeyError(f"No claim {claim_id!r}. {suggestion(claim_id, self.paper.claims)}")
        claim = self.paper.claims[claim_id]
        if unlisted := readings.keys() - _listed(claim):
            raise KeyError(f"Claim {claim_id!r} does not list the reading {min(unlisted)!r}.")
        deciding = {PRIMARY, *claim.equal_readings}
        if deciding & readings.keys() and deciding - readings.keys():
            wanted = ", ".join(f"{each!r}: ..." for each in claim.equal_readings)
            raise KeyError(f"Claim {claim_id!r} needs its equal readings: under={{{wanted}}}.")
        judged = {reading: _judgement(claim, each) for reading, each in readings.items()}
        self._judged |= {(claim_id, reading): each for reading, each in judged.items()}
        return judged

    def verdict(self, claim_id: str) -> str:
        """The one verdict of a claim that has been judged."""
        return agreed(self._deciding(claim_id).values())

    def unjudged(self, timing: bool | None = None, *, sensitivity: bool = True) -> list[str]:
        """The claims, and their sensitivity readings, that have no verdict yet."""
        return [
            f"claim {claim.id}" + ("" if reading == PRIMARY else f" under {reading!r}")
            for claim in self.paper.claims.values()
            for reading in (PRIMARY, *(claim.readings if sensitivity else ()))
            if (claim.id, reading) not in self._judged and timing in (None, claim.timing)
        ]

    def holm(self) -> tuple[int, set[str]]:
        """Holm's correction over the primary readings. Timings vary, so they stay out of it."""
        count, reopened = changed_by_holm(j for j in self._primary() if not j.claim.timing)
        return count, {id_ for id_ in reopened if self.verdict(id_) != INCONCLUSIVE}

    def claims(self) -> pd.DataFrame:
        """One row a claim: the layout of `claims.csv`."""
        reopened = self.holm()[1]
        return pd.DataFrame([self._row(j, j.claim.id in reopened) for j in self._primary()])

    def comparisons(self) -> pd.DataFrame:
        """One row for each comparison of each claim under each reading."""
        rows = [
            {"claim": id_, "reading": reading, "comparison": name}
            | _numbers(judgement.claim, evidence)
            | _record(judgement.claim, evidence)
            | {"verdict": judgement.verdicts[name], "timing": judgement.claim.timing}
            for (id_, reading), judgement in self._judged.items()
            for name, evidence in judgement.comparisons.items()
        ]
        return pd.DataFrame(rows)

    def readings(self) -> pd.DataFrame:
        """Verdicts by claim and reading, for the untimed claims that list other readings."""
        claims = [c for c in self.paper.claims.values() if len(_listed(c)) > 1 and not c.timing]
        equal = {each: f"{each} (equal)" for claim in claims for each in claim.equal_readings}
        grid = pd.DataFrame.from_dict({c.id: self.by_reading(c.id) for c in claims}, "index")
        in_order = sorted(grid.columns, key=lambda name: (name != PRIMARY, name not in equal))
        return grid.reindex([c.id for c in claims])[in_order].rename(columns=equal)

    def summary(self, timing: bool) -> pd.DataFrame:
        """A row to read for each claim, judged or not, that does or does not rest on timings."""
        claims, rows = [c for c in self.paper.claims.values() if c.timing == timing], []
        for claim in sorted(claims, key=lambda claim: claim.basis == BY_CONSTRUCTION):
            outcome = "not run yet", ""
            if (claim.id, PRIMARY) in self._judged:
                verdict = self.verdict(claim.id)
                outcome = f"{MARKS[verdict]} {verdict}", sizes(self._deciding(claim.id))
            rows.append((claim.gist, *outcome, claim.basis))
        return pd.DataFrame(rows, columns=["claim", "verdict", "measured", "basis"])

    def by_reading(self, claim_id: str) -> dict[str, str]:
        """A claim's verdict under each reading alone, as far as they are judged."""
        listed = _listed(self.paper.claims[claim_id])
        return {
            r: self._judged[claim_id, r].verdict for r in listed if (claim_id, r) in self._judged
        }

    def _deciding(self, claim_id: str) -> dict[str, Judgement]:
        readings = PRIMARY, *self.paper.claims[claim_id].equal_readings
        return {reading: self._judged[claim_id, reading] for reading in readings}

    def _primary(self) -> list[Judgement]:
        keys = ((id_, PRIMARY) for id_ in self.paper.claims)
        return [self._judged[key] for key in keys if key in self._judged]

    def _row(self, primary: Judgement, reopened: bool) -> dict[str, Any]:
        claim = primary.claim
        deciding = primary.comparisons[primary.deciding] if primary.comparisons else None
        return {
            "id": f"{self.paper.key}.{claim.id}",
            "paper": self.paper.key,
            "claim": claim.claim,
            **_numbers(claim, deciding),
            "verdict": self.verdict(claim.id),
            "basis": claim.basis,
            "finding": finding(self._deciding(claim.id)),
            "other_readings": self._sensitivity(claim),
            "changed_by_holm": reopened,
            "timing": claim.timing,
            "unit": claim.unit,
            "statistic": claim.statistic,
            "rule": claim.rule_text,
            "where": claim.where,
            "gist": claim.gist,
            **_record(claim, deciding),
            "comparison": primary.deciding if deciding else "",
            "bar": claim.bar if claim.rule in ("greater", "as-good", "agree") else None,
            "brief": finding(self._deciding(claim.id), brief=True),
            "equal_readings": "; ".join(claim.equal_readings),
            "depends_on": depends_on(self._deciding(claim.id)),
        }

    def _sensitivity(self, claim: Claim) -> str:
        others = {r: v for r, v in self.by_reading(claim.id).items() if r in claim.readings}
        if not others:
            return ""
        own = self.verdict(claim.id)
        moved: dict[str, list[str]] = {}
        for reading, verdict in others.items():
            if verdict != own:
                moved.setdefault(verdict, []).append(reading)
        changes = "".join(f"; {v} under: {', '.join(names)}" for v, names in moved.items())
        return f"the same under {list(others.values()).count(own)} of {len(others)}{changes}"


def _listed(claim: Claim) -> list[str]:
    return [PRIMARY, *claim.equal_readings, *claim.readings]


def _judgement(claim: Claim, evidence: Evidence | None) -> Judgement:
    if bool(evidence) == (claim.rule == "not-testable"):
        raise ValueError(f"Claim {claim.id!r} takes evidence if and only if it is testable.")
    named = {"": evidence} if isinstance(evidence, Comparison) else dict(evidence or {})
    if claim.unit == "share":
        named = {n: e.as_share() if isinstance(e, Estimate) else e for n, e in named.items()}
    return Judgement(claim, named)


def _numbers(claim: Claim, evidence: Comparison | None) -> dict[str, float | None]:
    numbers = {"printed": printed_value(claim, evidence), "ours": getattr(evidence, "value", None)}
    if isinstance(evidence, Estimate):
        return numbers | {"low": evidence.low, "high": evidence.high}
    return numbers | {"low": None, "high": None}


def _record(claim: Claim, evidence: Comparison | None) -> dict[str, int | None]:
    wins, losses = wins_and_losses(claim, evidence) or (None, None)
    return {"wins": wins, "losses": losses}
