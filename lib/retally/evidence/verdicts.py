"""The decision rules: from a claim and its evidence to a verdict."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np

from retally.evidence.intervals import LEVEL, Estimate
from retally.evidence.papers import CONTRADICTED, INCONCLUSIVE, NOT_TESTABLE, SUPPORTED, Claim

MATCH_TOLERANCE = 0.02
LINEAR_SLOPES = 0.8, 1.2


@dataclass(frozen=True)
class Check:
    """Evidence for the rules `arithmetic` and `protocol`: it holds or not, and a line on why."""

    holds: bool
    detail: str
    value: float | None = None


Comparison = Estimate | Check


@dataclass(frozen=True)
class Judgement:
    """A claim's verdict from one or several named comparisons, all of which must hold."""

    claim: Claim
    comparisons: Mapping[str, Comparison]

    @property
    def verdicts(self) -> dict[str, str]:
        """The verdict of each comparison alone."""
        return {name: decide(self.claim, each) for name, each in self.comparisons.items()}

    @property
    def verdict(self) -> str:
        """Supported if each comparison is, contradicted if any is, otherwise inconclusive."""
        return _combined(self.verdicts.values())

    @property
    def deciding(self) -> str:
        """The comparison least favourable to the claim, among those that gave the verdict."""
        names = [name for name, verdict in self.verdicts.items() if verdict == self.verdict]
        return min(names, key=lambda name: _favour(self.claim, self.comparisons[name]))

    @property
    def finding(self) -> str:
        """The deciding evidence in words."""
        if not self.comparisons:
            return self.claim.statistic
        name, verdicts = self.deciding, list(self.verdicts.values())
        text = (f"{name}: " if name else "") + describe(self.claim, self.comparisons[name])
        if len(verdicts) == 1:
            return text
        tally = (f"{verdicts.count(v)} {v}" for v in (SUPPORTED, INCONCLUSIVE, CONTRADICTED))
        counts = ", ".join(each for each in tally if not each.startswith("0 "))
        if len(set(verdicts)) == 1:
            counts = f"{'both' if len(verdicts) == 2 else 'all'} {self.verdict}"
        return f"{len(verdicts)} comparisons, {counts}; the least favourable is {text}"


def decide(claim: Claim, evidence: Comparison) -> str:
    """Apply the claim's rule to one comparison."""
    if isinstance(evidence, Check) != (claim.rule in ("arithmetic", "protocol")):
        raise TypeError(f"Claim {claim.id!r}: {type(evidence).__name__} does not suit its rule.")
    if isinstance(evidence, Check):
        return _verdict(evidence.holds and claim.rule == "arithmetic", not evidence.holds)
    # Rounded, so that a tie which floating point blurs stays a tie.
    low, high = round(evidence.low, 12), round(evidence.high, 12)
    if claim.rule == "matches":
        (printed,) = _boundaries(claim, evidence)
        inside, near = low <= printed <= high, abs(evidence.value - printed) <= MATCH_TOLERANCE
        return _verdict(inside and near, not inside and not near)
    floor, ceiling = (*_boundaries(claim, evidence), np.inf)[:2]
    return _verdict(floor < low and high < ceiling, high < floor or low > ceiling)


def describe(claim: Claim, evidence: Comparison) -> str:
    """One comparison's numbers, and for an open one how much it leaves possible."""
    if isinstance(evidence, Check):
        return evidence.detail
    text = _numbers(evidence, claim.unit)
    if claim.rule == "matches":
        return f"{text} against the printed {printed_value(claim, evidence):.4g}"
    if (
        claim.rule == "greater"
        and claim.unit == "points"
        and decide(claim, evidence) == INCONCLUSIVE
    ):
        return f"{text}, so no gain is shown (at most {100 * evidence.high:z.1f})"
    return text


def changed_by_holm(judgements: Iterable[Judgement]) -> tuple[int, set[str]]:
    """How many intervals were judged, and the claims that Holm's correction would reopen."""
    judgements = list(judgements)
    tests = sorted(
        (max(evidence.p_value(each) for each in _boundaries(j.claim, evidence)), j.claim.id, name)
        for j in judgements
        for name, evidence in j.comparisons.items()
        if isinstance(evidence, Estimate)
    )
    rejected = set()
    for rank, (p_value, *test) in enumerate(tests):
        if p_value > (1 - LEVEL) / (len(tests) - rank):
            break
        rejected.add(tuple(test))

    def after(judgement: Judgement, name: str, verdict: str) -> str:
        claim = judgement.claim
        rests_on_a_rejection = isinstance(judgement.comparisons[name], Estimate) and (
            (claim.rule, verdict) != ("matches", SUPPORTED)
        )
        return (
            INCONCLUSIVE if rests_on_a_rejection and (claim.id, name) not in rejected else verdict
        )

    return len(tests), {
        j.claim.id
        for j in judgements
        if _combined(after(j, *each) for each in j.verdicts.items()) != j.verdict
    }


def printed_value(claim: Claim, evidence: Comparison | None) -> float | None:
    """The paper's figure for one comparison: its own if it has one, else the claim's."""
    own = evidence.printed if isinstance(evidence, Estimate) else None
    return claim.printed if own is None else own


def _boundaries(claim: Claim, evidence: Estimate) -> tuple[float, ...]:
    if claim.rule == "matches":
        if (printed := printed_value(claim, evidence)) is None:
            raise ValueError(f"Claim {claim.id!r} has no printed value to match.")
        return (printed,)
    return LINEAR_SLOPES if claim.rule == "linear" else (claim.bar,)


def _verdict(supported: bool, contradicted: bool) -> str:
    return SUPPORTED if supported else CONTRADICTED if contradicted else INCONCLUSIVE


def _combined(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    return _verdict(found == {SUPPORTED}, CONTRADICTED in found) if found else NOT_TESTABLE


def _favour(claim: Claim, evidence: Comparison) -> float:
    if isinstance(evidence, Check):
        return 0.0
    if claim.rule in ("matches", "linear"):
        return -abs(evidence.value - float(np.mean(_boundaries(claim, evidence))))
    if decide(claim, evidence) == SUPPORTED:
        # Of comparisons that hold, the weakest is the one nearest to failing, whatever its size.
        return -evidence.p_value(claim.bar)
    return round(evidence.value, 10)


def _numbers(estimate: Estimate, unit: str) -> str:
    spec = {"share": "z.3f", "ratio": ".3g"}.get(unit, "z.4g")
    text = estimate.points if unit == "points" else format(estimate, spec)
    if unit == "ratio":
        text = text.replace(" (", " times (")
    return text.partition(" (")[0] if estimate.low == estimate.high else text
