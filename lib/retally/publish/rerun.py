"""`retally verify --rerun`: run reports again with their parameters, and list what moved."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from retally.publish import record
from retally.publish.build import build, plan
from retally.publish.diff import diff_reports


def rerun(reports: Path, keys: Sequence[str], jobs: int | None) -> bool:
    """Say whether each report's numbers and verdicts come back."""
    same = True
    for key, folder in record.chosen_reports(reports, keys).items():
        recorded = record.result_parameters(record.read_record(folder)["parameters"])
        given = {name: value for name, value in recorded.items() if value not in (None, {})}
        with tempfile.TemporaryDirectory(prefix="retally-") as scratch:
            built = build(plan([key], {}, given), Path(scratch), jobs)
            same &= built and diff_reports(key, folder, Path(scratch, key))
    return same
