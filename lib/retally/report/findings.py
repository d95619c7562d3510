"""Evidence in words.

A claim's `finding` is a clause with gaps: `{effect}` is the size with its unit and interval,
`{more|less}` is the first word or the second as the effect points, and `{comparison}`,
`{printed}`, `{wins}`, `{losses}` and `{count}` are what they say.
"""

import re
from collections.abc import Mapping

from retally.evidence.intervals import Estimate
from retally.evidence.papers import INCONCLUSIVE, Claim
from retally.evidence.verdicts import Check, Comparison, Judgement, agreed, printed_value

PRIMARY = "primary"
_DIRECTION = re.compile(r"\{([^{}|]*)\|([^{}|]*)\}")


def finding(readings: Mapping[str, Judgement], brief: bool = False) -> str:
    """What decided a claim, as one clause. A `brief` one keeps only what a citation needs."""
    primary = readings[PRIMARY]
    claim = primary.claim
    if not primary.comparisons:
        return claim.statistic
    deciding = primary.comparisons[primary.deciding]
    text = _clause(claim, primary.deciding, deciding)
    if len(primary.comparisons) > 1 and isinstance(deciding, Estimate) and not brief:
        text += f" (the least favourable of {len(primary.comparisons)} comparisons)"
    if not (reading := depends_on(readings)):
        return text
    other = _in_short(readings[reading], primary.deciding)
    other = re.sub(r" \([-+\d.]+ to [-+\d.]+\)", "", other) if brief else other
    if brief and agreed(readings[r] for r in (PRIMARY, *claim.equal_readings)) != INCONCLUSIVE:
        return text
    return f"{text}, or {other} with {reading}" + ", which the paper also allows" * (not brief)


def depends_on(readings: Mapping[str, Judgement]) -> str:
    """Of the equal readings with another verdict than the primary one, the furthest from it."""
    primary = readings[PRIMARY]

    def distance(reading: str) -> float:
        first, other = (j.comparisons[j.deciding].value or 0 for j in (primary, readings[reading]))
        return round(abs(first - other), 10)

    differing = (r for r in primary.claim.equal_readings if readings[r].verdict != primary.verdict)
    return max(differing, key=distance, default="")


def sizes(readings: Mapping[str, Judgement]) -> str:
    """The deciding numbers alone, and those of an equal reading that says otherwise."""
    pieces = []
    for reading in filter(None, [PRIMARY, depends_on(readings)]):
        each = readings[reading]
        if each.comparisons and isinstance(found := each.comparisons[each.deciding], Estimate):
            pieces += [_numbers(found, each.claim.unit) + f" with {reading}" * (reading != PRIMARY)]
    return "; ".join(pieces)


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


def _clause(claim: Claim, name: str, evidence: Comparison, template: str = "") -> str:
    if isinstance(evidence, Check):
        return evidence.detail
    if not (template := template or claim.finding):
        return f"the result is {describe(claim, '', evidence)}" + f" for {name}" * bool(name)
    wins, losses = wins_and_losses(claim, evidence) or (None, None)
    gaps = {"comparison": name, "wins": wins, "losses": losses, "count": len(evidence.ranked)}
    gaps["printed"] = f"{printed_value(claim, evidence) or 0:.4g}"
    is_down = evidence.value < (claim.unit == "ratio")
    if not _DIRECTION.search(template):
        return template.format(effect=_numbers(evidence, claim.unit), **gaps)
    size = _numbers(_reversed(evidence, claim.unit) if is_down else evidence, claim.unit)
    worded = _DIRECTION.sub(lambda words: words[1 + is_down], template)
    return worded.format(effect=size.replace("+", ""), **gaps)


def _in_short(other: Judgement, said: str) -> str:
    """An equal reading's result, without the words that the primary one has just used."""
    claim, name = other.claim, other.deciding
    start = claim.finding.find("{effect}")
    before, after = claim.finding[:start], claim.finding[start:]
    if start < 0 or _DIRECTION.search(before) or (name != said and "{comparison}" in before):
        return _clause(claim, name, other.comparisons[name])
    if name == said:
        after = after[: direction.end()] if (direction := _DIRECTION.search(after)) else "{effect}"
    return _clause(claim, name, other.comparisons[name], after)


def _reversed(estimate: Estimate, unit: str) -> Estimate:
    if unit == "ratio":
        return Estimate(1 / estimate.value, 1 / estimate.high, 1 / estimate.low)
    return -estimate


def _numbers(estimate: Estimate, unit: str) -> str:
    spec = "z.3f" if unit == "share" or abs(estimate.value) < 0.1 else "z.2f"
    text = estimate.points if unit == "points" else format(estimate, spec)
    if unit == "ratio":
        text = text.replace(" (", " times (")
    return text.partition(" (")[0] if estimate.low == estimate.high else text
