"""Evidence in words."""

from collections.abc import Mapping

from retally.evidence.intervals import Estimate
from retally.evidence.papers import VERDICTS, Claim
from retally.evidence.verdicts import Check, Comparison, Judgement, printed_value

PRIMARY = "primary"


def finding(readings: Mapping[str, Judgement]) -> str:
    """What decided a claim, given its primary and its equal readings."""
    primary = readings[PRIMARY]
    differing = {r: j for r, j in readings.items() if j.verdict != primary.verdict}
    if not differing:
        return _under_one_reading(primary)
    outcomes = (
        f"{each.verdict} under {named(reading)} ({_under_one_reading(each)})"
        for reading, each in ({PRIMARY: primary} | differing).items()
    )
    return f"it depends on how the paper is read: {'; '.join(outcomes)}"


def named(reading: str) -> str:
    """A reading as a sentence names it."""
    return "our first reading" if reading == PRIMARY else f"“{reading}”"


def describe(claim: Claim, name: str, evidence: Comparison) -> str:
    """One comparison's name and numbers."""
    label = f"{name}: " if name else ""
    if isinstance(evidence, Check):
        return label + evidence.detail
    text = label + _numbers(evidence, claim.unit)
    if claim.rule == "matches":
        return f"{text} against the printed {printed_value(claim, evidence):.4g}"
    if not (counts := wins_and_losses(claim, evidence)):
        return text
    if claim.rule == "agree":
        return f"{text}, above {claim.bar:g} in {counts[0]} of {len(evidence.ranked)}"
    return f"{text}, winning {counts[0]} and losing {counts[1]} of {len(evidence.ranked)}"


def wins_and_losses(claim: Claim, evidence: Comparison | None) -> tuple[int, int] | None:
    """On how many data sets a comparison goes the claim's way, and on how many the other."""
    if not isinstance(evidence, Estimate) or not evidence.ranked:
        return None
    return evidence.wins_and_losses(0 if claim.rule == "as-good" else claim.bar)


def _under_one_reading(judgement: Judgement) -> str:
    if not judgement.comparisons:
        return judgement.claim.statistic
    name, verdicts = judgement.deciding, list(judgement.verdicts.values())
    text = describe(judgement.claim, name, judgement.comparisons[name])
    if len(verdicts) == 1:
        return text
    counts = ", ".join(f"{verdicts.count(v)} {v}" for v in VERDICTS if v in verdicts)
    if len(set(verdicts)) == 1:
        counts = f"{'both' if len(verdicts) == 2 else 'all'} {judgement.verdict}"
    return f"{len(verdicts)} comparisons, {counts}; the least favourable is {text}"


def _numbers(estimate: Estimate, unit: str) -> str:
    spec = {"share": "z.3f", "ratio": ".3g"}.get(unit, "z.4g")
    text = estimate.points if unit == "points" else format(estimate, spec)
    if unit == "ratio":
        text = text.replace(" (", " times (")
    return text.partition(" (")[0] if estimate.low == estimate.high else text
