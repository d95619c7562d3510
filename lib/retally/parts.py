"""A notebook's parts: one replicates the paper, one studies a user's data, and the rest is both.

A cell that holds only `report.part(NAME)` starts a part. The kernel skips the code of the part
that does not apply, and pages leave it out.
"""

import re

PARTS = REPLICATION, OWN_DATA, BOTH = "replication", "own data", "both"
_MARKER = re.compile(r"""^report\.part\(["']([a-z ]+)["']\)""", re.MULTILINE)


def started_part(source: str) -> str | None:
    """The part that this cell starts, if it starts one."""
    match = _MARKER.search(source)
    return match[1] if match else None


def applies(part: str, has_own_data: bool) -> bool:
    """Whether a run executes this part."""
    return part != (REPLICATION if has_own_data else OWN_DATA)
