"""The decision rules: from a claim and its evidence to a verdict."""

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np

from retally.evidence.intervals import LEVEL, Estimate
from retally.evidence.papers import (
    CONTRADICTED,
    INCONCLUSIVE,
    NEGLIGIBLE,
    NOT_TESTABLE,
    SUPPORTED,
    Claim,
)

MATCH_TOLERANCE = 0.02
SMALLEST_GAIN = 0.01
LINEAR_SLOPES = 0.8, 1.2

Name = TypeVar("Name", bound=Hashable)


@dataclass(frozen=True)
class Check:
    """Evidence for the rules `arithmetic` and `protocol`: it holds or not, and a line on why."""

    holds: bool
    detail: str
    value: float | None = None


Comparison = Estimate | Check


@dataclass(frozen=True)
class Judgement:
    """A claim under one reading, from one or several named comparisons that must all hold."""

    claim: Claim
    comparisons: Mapping[str, Comparison]

    @cached_property
    def verdicts(self) -> dict[str, str]:
        """Each comparison's verdict. One is enough to sink a claim, so that needs Holm's bar."""
        alone = {name: decide(self.claim, each) for name, each in self.comparisons.items()}
        tested = {n: e for n, e in self.comparisons.items() if isinstance(e, Estimate)}
        if len(tested) < 2:
            return alone
        p_values = {
            CONTRADICTED: {
                name: _p_value(self.claim, each) if alone[name] == CONTRADICTED else 1.0
                for name, each in tested.items()
            },
            NEGLIGIBLE: {
                name: each.p_value(SMALLEST_GAIN) if _is_small(self.claim, each) else 1.0
                for name, each in tested.items()
            },
        }
        against = {n: v for v in (NEGLIGIBLE, CONTRADICTED) for n in _holm(p_values[v])}
        return {
            name: SUPPORTED if verdict == SUPPORTED else against.get(name, INCONCLUSIVE)
            for name, verdict in alone.items()
        }

    @property
    def verdict(self) -> str:
        """Supported if each comparison is; contradicted, or else negligible, if any is."""
        return _combined(self.verdicts.values())

    @property
    def deciding(self) -> str:
        """The comparison least favourable to the claim, among those that gave the verdict."""
        names = [name for name, verdict in self.verdicts.items() if verdict == self.verdict]
        return min(names, key=lambda name: _favour(self.claim, self.comparisons[name]))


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
    verdict = _verdict(floor < low and high < ceiling, high < floor or low > ceiling)
    return NEGLIGIBLE if verdict == INCONCLUSIVE and _is_small(claim, evidence) else verdict


def agreed(judgements: Iterable[Judgement]) -> str:
    """The one verdict from equal readings: what they share, or else inconclusive."""
    found = {each.verdict for each in judgements}
    if found == {CONTRADICTED, NEGLIGIBLE}:
        return NEGLIGIBLE  # a loss, too, rules out a gain of a point
    return found.pop() if len(found) == 1 else INCONCLUSIVE


def changed_by_holm(judgements: Iterable[Judgement]) -> tuple[int, set[str]]:
    """How many intervals were judged, and the claims that a correction over all would reopen."""
    judgements = list(judgements)
    p_values = {
        (j.claim.id, name): (
            each.p_value(SMALLEST_GAIN)
            if j.verdicts[name] == NEGLIGIBLE
            else _p_value(j.claim, each)
        )
        for j in judgements
        for name, each in j.comparisons.items()
        if isinstance(each, Estimate)
    }
    unrejected = p_values.keys() - _holm(p_values)

    def after(claim: Claim, name: str, verdict: str) -> str:
        rests_on_a_rejection = (claim.rule, verdict) != ("matches", SUPPORTED)
        return INCONCLUSIVE if rests_on_a_rejection and (claim.id, name) in unrejected else verdict

    return len(p_values), {
        j.claim.id
        for j in judgements
        if _combined(after(j.claim, *each) for each in j.verdicts.items()) != j.verdict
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


def _is_small(claim: Claim, evidence: Estimate) -> bool:
    return claim.is_a_gain and round(evidence.high, 12) < SMALLEST_GAIN


def _p_value(claim: Claim, evidence: Estimate) -> float:
    return max(evidence.p_value(each) for each in _boundaries(claim, evidence))


def _holm(p_values: Mapping[Name, float]) -> set[Name]:
    """The tests that Holm's step-down procedure rejects."""
    rejected: set[Name] = set()
    for name in sorted(p_values, key=p_values.__getitem__):
        if p_values[name] > (1 - LEVEL) / (len(p_values) - len(rejected)):
            break
        rejected.add(name)
    return rejected


def _verdict(supported: bool, contradicted: bool) -> str:
    return SUPPORTED if supported else CONTRADICTED if contradicted else INCONCLUSIVE


def _combined(verdicts: Iterable[str]) -> str:
    found = set(verdicts)
    worst_first = CONTRADICTED, NEGLIGIBLE, INCONCLUSIVE, SUPPORTED
    return next((each for each in worst_first if each in found), NOT_TESTABLE)


def _favour(claim: Claim, evidence: Comparison) -> float:
    if isinstance(evidence, Check):
        return 0.0
    if claim.rule in ("matches", "linear"):
        return -abs(evidence.value - float(np.mean(_boundaries(claim, evidence))))
    # Of comparisons that hold, the weakest is the one whose interval comes nearest to failing.
    return round(evidence.low if decide(claim, evidence) == SUPPORTED else evidence.value, 10)
