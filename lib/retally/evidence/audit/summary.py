"""An audit in brief, for a report: as a row of a table, and as the evidence for a claim."""

import math

from retally.evidence.audit.findings import Audit
from retally.evidence.audit.lattice import Lattice
from retally.evidence.verdicts import Check


def as_row(found: Audit) -> dict[str, str | bool]:
    """The lattice that is coarser than the stated protocol's, if there is one."""
    fit = found.coarser
    return {
        "step": _step(fit) if fit else "none found",
        "offset": f"{fit.round_offset:g}" if fit else "",
        "cells on it": f"{fit.fitted}" if fit else "",
        "chance at most": _chance(fit) if fit else "",
        "contradicts the protocol": found.contradicts_protocol,
    }


def as_check(found: Audit) -> Check:
    """Whether the stated protocol can have made the table."""
    detail = "no coarser steps"
    if fit := found.coarser:
        offset = f" offset by {fit.round_offset:g}" if fit.round_offset else ""
        detail = (
            f"{fit.fitted} of {len(found.cells)} cells lie on steps of {_step(fit)}{offset} "
            f"(chance at most {_chance(fit)})"
        )
    return Check(not found.contradicts_protocol, detail)


def _step(fit: Lattice) -> str:
    return f"1/({fit.size} M)" if fit.multiplied else f"1/{fit.size}"


def _chance(fit: Lattice) -> str:
    return f"1e{math.ceil(fit.log10_chance)}"
