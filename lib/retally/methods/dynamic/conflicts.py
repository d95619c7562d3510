"""The paper's two kinds of conflict, and the tables that list them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from retally.methods.dynamic.intersection import Records
from retally.methods.dynamic.resolution import Opinions, Resolution
from retally.methods.shared import Flags, Integers

KINDS = ("none", "competence", "data", "both")


def competence_conflicts(opinions: Opinions) -> tuple[Flags, Flags]:
    """Objects where two covering databases share no best learner, and where they then differ."""
    conflict, changes = np.zeros((2, opinions.covers.shape[1]), dtype=bool)
    for s, t in combinations(range(len(opinions.covers)), 2):
        apart = (
            opinions.covers[s]
            & opinions.covers[t]
            & ~(opinions.best[s] & opinions.best[t]).any(axis=1)
        )
        conflict |= apart
        changes |= apart & (opinions.answer[s] != opinions.answer[t])
    return conflict, changes


def intersection_table(records: Records, opinions: Opinions) -> pd.DataFrame:
    """Every object that is shared or lies in a shared region, with its kind of conflict."""
    competence, changes = competence_conflicts(opinions)
    table = pd.DataFrame(
        {
            "kind": pd.Categorical.from_codes(2 * records.disputed + competence, pd.Index(KINDS)),
            "shared": np.where(records.shared, "object", "region"),
            "changes_answer": changes,
        }
    )
    return pd.DataFrame(table.rename_axis("object")[opinions.covers.sum(axis=0) > 1])


@dataclass(frozen=True)
class Names:
    """What the user calls things."""

    databases: Sequence[Any]
    learners: Sequence[str]
    classes: Any
    rows: Any
    """For each record, its value in a key column, or else its label in the index of `X`."""
    source: Integers

    def record(self, position: int) -> str:
        """One record, so that the user can look it up."""
        return f"row {self.rows[position]} of {self.databases[self.source[position]]}"


def conflict_table(
    intersection: pd.DataFrame, records: Records, opinions: Opinions, kept: Flags, names: Names
) -> pd.DataFrame:
    """The conflicts in words: disputed labels first, then choices that change the answer."""
    table = intersection[intersection["kind"] != "none"]
    urgency = 4 * records.disputed[table.index] + table["changes_answer"].to_numpy()
    table = table.iloc[np.argsort(-urgency, kind="stable")]
    objects = table.index.to_numpy()
    classes = np.array([str(c) for c in names.classes], dtype=object)
    labels = classes[records.labels]

    def of_records(values: Any, among: Flags) -> list[str]:
        found: dict[int, dict[str, None]] = {int(o): {} for o in objects}
        listed = among & np.isin(records.objects, objects)
        for o, value in zip(records.objects[listed].tolist(), values[listed], strict=True):
            found[o][str(value)] = None
        return [", ".join(words) for words in found.values()]

    def by_database(texts: list[Any]) -> list[str]:
        order = sorted(range(len(texts)), key=lambda s: str(names.databases[s]))
        columns = [[f"{names.databases[s]}: {t}" if t else "" for t in texts[s]] for s in order]
        return ["; ".join(filter(None, row)) for row in zip(*columns, strict=True)]

    def learners(best: Flags) -> Any:
        words = np.where(best, np.array([f"{name}, " for name in names.learners], dtype=object), "")
        return np.array([text[:-2] for text in words.sum(axis=1)], dtype=object)

    sources, covers = range(len(names.databases)), opinions.covers[:, objects]
    return table.assign(
        rows=by_database([of_records(names.rows, records.source == s) for s in sources]),
        labels=by_database([of_records(labels, records.source == s) for s in sources]),
        kept_label=[label or "(set aside)" for label in of_records(labels, kept)],
        best_learners=by_database(
            [np.where(covers[s], learners(opinions.best[s, objects]), "") for s in sources]
        ),
        answers=by_database(
            [np.where(covers[s], classes[opinions.answer[s, objects]], "") for s in sources]
        ),
    )


def region_table(records: Records, resolution: Resolution, names: Names) -> pd.DataFrame:
    """Where a database disagrees with the others, whether it is blamed, and what that cost it."""
    rows = []
    for found in resolution.findings:
        own = (records.source == found.source) & found.region.inside[records.objects]
        name, lost = names.databases[found.source], (own & resolution.distrusted).sum()
        rows.append((name, found.region.where, found.region.z, found.blamed, own.sum(), lost))
    return pd.DataFrame(rows, columns=["database", "where", "z", "blamed", "rows", "set_aside"])


def set_aside_table(records: Records, resolution: Resolution, names: Names) -> pd.DataFrame:
    """The rows that were set aside, so that someone can check them."""
    rows = np.flatnonzero(resolution.distrusted)
    databases = [names.databases[s] for s in records.source[rows]]
    labels = names.classes[records.labels[rows]]
    return pd.DataFrame({"database": databases, "row": names.rows[rows], "label": labels})
