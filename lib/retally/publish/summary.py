"""What a report opens with: its main findings as sentences, and a tally. Pages, the executed
notebook and the READMEs all take them from here.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from retally.badges import OUTCOMES
from retally.escape import as_sentence
from retally.evidence.papers import BASES, BY_CONSTRUCTION
from retally.publish.record import Record, Row


class Finding(NamedTuple):
    """A bold lead and a sentence, from a claim or from a paragraph of the notebook."""

    lead: str
    text: str
    claim: Row | None = None


def findings(run: Record, claims: Sequence[Row], count: int = 5) -> list[Finding]:
    """The paper's most important claims, as far as no other seed moves them."""
    by_id = {claim["id"].partition(".")[2]: claim for claim in claims}
    tested = [id_ for id_, claim in by_id.items() if claim["verdict"] != "not testable"]
    ranked = (by_id[id_] for id_ in run["paper"].get("findings") or tested if id_ in by_id)
    settled = [claim for claim in ranked if claim["unsettled"] != "True"]
    return [
        Finding(
            f"{outcome(claim).capitalize()}: {claim['gist']}.",
            as_sentence(claim.get("brief") or claim["finding"]),
            claim,
        )
        for claim in settled[:count]
    ]


def outcome(claim: Row) -> str:
    """A claim's verdict in the words of a summary."""
    if claim["unsettled"] == "True":
        return "unsettled"
    constructed = claim["basis"] == BY_CONSTRUCTION and claim["verdict"] == "supported"
    return OUTCOMES[claim["verdict"]] + " by construction" * constructed


def drawn_as(claim: Row) -> str:
    """The verdict whose colour and sign a claim has in the picture: grey, if it is unsettled."""
    return "not testable" if claim["unsettled"] == "True" else claim["verdict"]


def tally(claims: Sequence[Row]) -> str:
    """How many claims had each outcome, and how many are not counted."""
    tested = [claim for claim in claims if claim["basis"] != BY_CONSTRUCTION]
    counts = Counter(claim["verdict"] for claim in tested if claim["unsettled"] != "True")
    listed = ", ".join(f"{counts[v]} {word}" for v, word in OUTCOMES.items() if counts[v])
    left_out = {
        "unsettled, whose verdict moves with the seed": len(tested) - counts.total(),
        "whose result follows by construction": len(claims) - len(tested),
    }
    others = " and ".join(f"{count} {why}" for why, count in left_out.items() if count)
    return " ".join(
        filter(None, [listed and f"The tally: {listed}.", others and f"Not counted: {others}."])
    )


def terms(claims: Iterable[Row]) -> str:
    """What the numbers mean, and each basis that these claims have."""
    used = {claim["basis"] for claim in claims if claim["verdict"] != "not testable"}
    bases = (f"“{b.capitalize()}” means that {why}." for b, why in BASES.items() if b in used)
    return f"A point is 0.01 of accuracy, and brackets hold 95% intervals. {' '.join(bases)}"


def apart(claims: Sequence[Row]) -> list[tuple[bool, list[Row]]]:
    """The claims that were put to a test, and then any that follow by construction."""
    groups = (
        (constructed, [c for c in claims if (c["basis"] == BY_CONSTRUCTION) == constructed])
        for constructed in (False, True)
    )
    return [(constructed, these) for constructed, these in groups if these]
