"""An audit in brief, for a report: as a row of a table, and as the evidence for a claim."""

import math

from retally.evidence.audit.findings import Audit
from retally.evidence.audit.lattice import Lattice
from retally.evidence.audit.wording import UNEXPLAINED
from retally.evidence.verdicts import Check


def as_row(found: Audit) -> dict[str, str | bool]:
    """The lattice that is coarser than the stated protocol's, if there is one."""
    fit = found.coarser
    return {
        "step": _step(fit) if fit else "none found",
        "offset": _offset(fit) if fit else "",
        "cells on it": f"{fit.fitted}" if fit else "",
        "chance at most": _chance(fit) if fit else "",
        "contradicts the protocol": found.contradicts_protocol,
    }


def as_check(found: Audit, name: str = "the table") -> Check:
    """Whether the stated protocol can have made the table."""
    detail = f"{name} has no coarser steps"
    if fit := found.coarser:
        detail = (
            f"{fit.fitted} of {len(found.cells)} accuracies in {name} move in steps of "
            f"{_step(fit)}, too coarse for that protocol (cause unknown; authors not contacted)"
        )
    return Check(not found.contradicts_protocol, detail)


def _step(fit: Lattice) -> str:
    return f"1/({fit.size} M)" if fit.multiplied else f"1/{fit.size}"


def _offset(fit: Lattice) -> str:
    offset = fit.round_offset or fit.offset
    return f"{offset:.4g} ({UNEXPLAINED})" if offset else "0"


def _chance(fit: Lattice) -> str:
    return f"1e{math.ceil(fit.log10_chance)}"
