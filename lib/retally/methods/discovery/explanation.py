"""Which rules bear on a query."""

from typing import Any

import numpy as np
import pandas as pd

from retally.methods.discovery.rules import RuleSet
from retally.methods.display import ReadableFrame
from retally.methods.shared import Floats, Integers


def bearing_rules(rules: RuleSet, codes: Floats, answers: Integers, max_rules: int) -> pd.DataFrame:
    """For each row, up to `max_rules` rules for its answer and as many against it.

    Rules that fire come first, then open ones, each in the order of `rules`. An open rule agrees
    with everything the row gives, meets it in at least one column, and `needs` the row's gaps.
    """
    found = [np.empty((0, 3), dtype=np.intp)]
    gappy = np.flatnonzero(np.isnan(codes).any(axis=1))
    for decision in np.unique(rules.decisions):
        positions = np.flatnonzero(rules.decisions == decision)
        own = rules.take(positions)
        for rows, fires in own.matches(codes):
            row, rule = _first_few(fires, max_rules)
            found.append(np.column_stack([rows.start + row, np.zeros_like(row), positions[rule]]))
        for (rows, fires), (_, possible), (_, blind) in zip(
            own.matches(codes[gappy]),
            own.matches(codes[gappy], gaps_match=True),
            own.matches(codes[gappy], gaps_match=True, values_match=False),
            strict=True,
        ):
            row, rule = _first_few(possible > fires + blind, max_rules)
            found.append(np.column_stack([gappy[rows][row], np.ones_like(row), positions[rule]]))
    table = pd.DataFrame(np.vstack(found), columns=["row", "open", "rule"])
    table["against"] = rules.decisions[table["rule"]] != answers[table["row"]]
    table = table.sort_values(["row", "against", "open", "rule"])
    table = table.groupby(["row", "against"]).head(max_rules)
    used, rule = np.unique(table["rule"], return_inverse=True)
    shown = rules.take(used)
    lacking = shown.mentions[rule] & np.isnan(codes)[table["row"]]
    names = np.array(rules.columns.names)
    return ReadableFrame(
        {
            "row": table["row"].to_numpy(),
            "side": np.where(table["against"], "against", "for"),
            "status": np.where(table["open"], "open", "fires"),
            **shown.frame().iloc[rule][["rule", "support", "consistency"]].reset_index(drop=True),
            "needs": [", ".join(names[gaps]) for gaps in lacking],
        }
    )


def _first_few(matches: Any, count: int) -> tuple[Integers, Integers]:
    """The first rules that match each row of a sparse (rules, rows) table."""
    by_row = matches.tocsc()
    row, place = np.nonzero(np.arange(count) < np.diff(by_row.indptr)[:, None])
    return row, by_row.indices[by_row.indptr[row] + place]
