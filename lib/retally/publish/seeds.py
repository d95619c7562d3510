"""`seeds.csv`: at how many of five seeds each verdict is the same."""

import csv
from pathlib import Path

from retally.publish import record
from retally.publish.record import Row

FILE = "seeds.csv"
SEEDS = range(5)
COLUMNS = ("id", "value", "verdict", "ours", "low", "high")


def read(reports: Path) -> list[Row]:
    """The file's rows; none if it is absent or is no sweep."""
    try:
        rows = record.read_rows(reports / FILE)
    except (OSError, ValueError, TypeError, csv.Error):
        return []
    return rows if all(row.get(name) is not None for row in rows for name in COLUMNS) else []


def verdicts(report: Path, reports: Path) -> dict[str, list[str]]:
    """Each claim's verdict at each seed; nothing unless the sweep belongs to these results.

    It belongs to them if, at the report's own seed, it has their untimed verdicts and numbers.
    """
    run, claims = record.read_record(report), record.read_rows(report / "claims.csv")
    rows = {(row["id"], row["value"]): row for row in read(reports)}
    own_seed = run["parameters"]["seed"]
    if any((c["id"], str(seed)) not in rows for c in claims for seed in (*SEEDS, own_seed)):
        return {}
    for claim in (each for each in claims if each["timing"] != "True"):
        swept = rows[claim["id"], str(own_seed)]
        if not all(record.is_close(claim[n], swept[n], run["tolerance"]) for n in COLUMNS[2:]):
            return {}
    return {c["id"]: [rows[c["id"], str(seed)]["verdict"] for seed in SEEDS] for c in claims}


def claims_with_seeds(report: Path, reports: Path) -> list[Row]:
    """A report's `claims.csv`, with `same_at_seeds` and `unsettled` where they are known."""
    swept, claims = verdicts(report, reports), record.read_rows(report / "claims.csv")
    for claim in claims:
        same = swept[claim["id"]].count(claim["verdict"]) if swept else None
        claim["same_at_seeds"] = "" if same is None else f"{same} of {len(SEEDS)}"
        claim["unsettled"] = "" if same is None else str(same < len(SEEDS))
    return claims
