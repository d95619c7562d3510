"""A paper as data: its reference, its tables and figures, our departures, and its claims."""

from dataclasses import dataclass, field
from typing import Any

from retally import paths
from retally.errors import InputError

SUPPORTED, CONTRADICTED, NEGLIGIBLE, INCONCLUSIVE, NOT_TESTABLE = VERDICTS = (
    "supported",
    "contradicted",
    "negligible",
    "inconclusive",
    "not testable",
)
BY_CONSTRUCTION = "by construction"
BASES = {
    "same data": "we reran the paper's own experiment",
    "printed numbers": "we checked the paper's tables, and reran nothing",
    "substitute data": "we tested the idea on data that the authors did not use",
    "our reconstruction": "the paper leaves the method incomplete, so we tested our version of it",
    BY_CONSTRUCTION: "it follows from our own definitions or planted scenario",
}
UNITS = ("share", "points", "ratio", "number")
RULES = {
    "matches": "Supported if the printed value is inside our interval and within 0.02 of ours; "
    "contradicted if it is outside and further away.",
    "greater": "Supported if the interval lies wholly above {threshold:g}; "
    "contradicted if it lies wholly below.",
    "as-good": "Supported if the interval starts above {threshold:g}; "
    "contradicted if it ends below.",
    "agree": "Supported if the interval starts above {threshold:.0%}; "
    "contradicted if it ends below.",
    "linear": "Supported if the slope's interval lies inside 0.8 to 1.2; "
    "contradicted if it lies wholly outside.",
    "protocol": "Contradicted if the cells miss the protocol's lattice, or fit a coarser one with "
    "a search-corrected chance under 0.001. Never supported: a fit proves nothing.",
    "arithmetic": "Supported if it holds; contradicted if it does not.",
    "not-testable": "No test is possible.",
}
_THRESHOLDS = {"as-good": -0.01, "agree": 0.95}


@dataclass(frozen=True)
class Claim:
    """One thing that a paper says, and how it will be decided."""

    id: str
    claim: str
    """Completes "the paper says that ...", in our words and with no full stop."""
    gist: str
    """A short noun phrase that completes "the replication supported ..."."""
    where: str
    statistic: str
    """What decides it; for a claim that is not testable, why not."""
    rule: str
    basis: str
    unit: str = "points"
    printed: float | None = None
    threshold: float | None = None
    readings: list[str] = field(default_factory=list)
    """Other readings under which it must be judged, which only show how sensitive it is."""
    timing: bool = False
    equal_readings: list[str] = field(default_factory=list)
    """Readings that fit the paper's text as well as the primary one, and share in the verdict."""
    finding: str = ""
    """A sentence for the result, with gaps for the run's numbers; see `report.findings`."""
    evidence: list[str] = field(default_factory=list)
    """The names of the tables and figures that show it, which stand above its verdict."""

    def __post_init__(self) -> None:
        for name, allowed in ("rule", RULES), ("basis", BASES), ("unit", UNITS):
            if getattr(self, name) not in allowed:
                raise ValueError(f"Claim {self.id!r}: {name} must be one of {list(allowed)}.")
        if both := set(self.readings) & set(self.equal_readings):
            raise ValueError(f"Claim {self.id!r} lists {min(both)!r} as both kinds of reading.")

    @property
    def bar(self) -> float:
        """What the interval must clear: the claim's `threshold`, or else its rule's usual one."""
        return _THRESHOLDS.get(self.rule, 0.0) if self.threshold is None else self.threshold

    @property
    def is_a_gain(self) -> bool:
        """Whether it claims a gain in points, which can turn out too small to matter."""
        return (self.rule, self.unit, self.bar) == ("greater", "points", 0)

    @property
    def rule_text(self) -> str:
        """The decision rule in words."""
        text = RULES[self.rule].format(threshold=self.bar)
        return text + " Otherwise negligible if it ends below one point." * self.is_a_gain


@dataclass(frozen=True)
class Paper:
    """The contents of `data/papers/KEY/`."""

    key: str
    name: str
    """A few words that tell it from the others."""
    summary: str
    available: str
    """How much of its text we had."""
    reference: dict[str, Any]
    """BibTeX fields, and `type`. Only what is confirmed."""
    exhibits: list[dict[str, str]]
    """Its tables and figures: `id`, `label`, `title`, and `omitted` with a reason if not redone."""
    departures: list[dict[str, str]]
    """`what` we do differently, and `why`."""
    claims: dict[str, Claim]
    parameters: dict[str, Any] = field(default_factory=dict)
    """Those of the replication. A run with others says so, whatever its notebook's first cell."""
    cited_as: str = ""
    """How a citation names it, where its authors and year will not do."""
    method: str = ""
    """A few words for what it proposes, which complete "a replication of ..."."""
    findings: list[str] = field(default_factory=list)
    """The claims that a report opens with, the most important first."""


def read_paper(key: str) -> Paper:
    """Read `paper.toml` and `claims.toml`."""
    folder = paths.paper_folder(key)
    about, claims = (paths.read_toml(folder / name) for name in ("paper.toml", "claims.toml"))
    if unknown := [each for each in about.get("findings", []) if each not in claims]:
        raise InputError(f"{folder / 'paper.toml'} names no claim in findings: {unknown[0]!r}.")
    return Paper(
        key=key,
        exhibits=about.pop("exhibit", []),
        departures=about.pop("departure", []),
        claims={id_: Claim(id_, **entry) for id_, entry in claims.items()},
        **about,
    )
