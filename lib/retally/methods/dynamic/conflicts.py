"""The paper's two kinds of conflict, and the tables that list them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from retally.methods.display import ReadableFrame
from retally.methods.dynamic.intersection import Records
from retally.methods.dynamic.resolution import EVIDENCE, Opinions, Resolution
from retally.methods.shared import Flags, Integers

KINDS = ("none", "competence", "data", "both")
REGION_COLUMNS = (
    "database",
    "against",
    "where",
    "z",
    "blamed",
    "evidence",
    "labels",
    "other_labels",
    "rows",
    "set_aside",
)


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
    ids: pd.Series | None
    """For each record, the user's id."""

    @property
    def in_order(self) -> list[int]:
        """The databases, by name."""
        return sorted(range(len(self.databases)), key=lambda s: str(self.databases[s]))

    def by_database(self, texts: list[Any]) -> list[str]:
        """Join each database's list of texts into one list, as in "north: a; south: b"."""
        columns = [
            [f"{self.databases[s]}: {t}" if t else "" for t in texts[s]] for s in self.in_order
        ]
        return ["; ".join(filter(None, row)) for row in zip(*columns, strict=True)]


def _listed(values: Any, among: Flags, records: Records, objects: Integers) -> list[str]:
    """For each of `objects`, the distinct `values` of its records in `among`."""
    found: dict[int, dict[str, None]] = {int(o): {} for o in objects}
    listed = among & np.isin(records.objects, objects) & ~np.asarray(pd.isna(values))
    for o, value in zip(records.objects[listed].tolist(), values[listed], strict=True):
        found[o][str(value)] = None
    return [", ".join(words) for words in found.values()]


def _each(values: Any, records: Records, objects: Integers) -> list[list[str]]:
    """`_listed` for each database."""
    sources = range(len(records.holds))
    return [_listed(values, records.source == s, records, objects) for s in sources]


def _kept_labels(
    records: Records, resolution: Resolution, names: Names, objects: Integers
) -> list[str]:
    kept = _listed(names.classes[records.labels], resolution.kept, records, objects)
    unsettled = resolution.settled_by[objects] == "nothing"
    return ["(disputed)" if u else k or "(set aside)" for k, u in zip(kept, unsettled, strict=True)]


def dispute_table(records: Records, resolution: Resolution, names: Names) -> pd.DataFrame:
    """One row for each object with a disputed label, led by the user's id."""
    objects = np.flatnonzero(records.disputed)
    labels = _each(names.classes[records.labels], records, objects)
    table = ReadableFrame(
        {f"label in {names.databases[s]}": labels[s] for s in names.in_order}
        | {
            "kept_label": _kept_labels(records, resolution, names, objects),
            "settled_by": resolution.settled_by[objects],
            "rows": names.by_database(_each(names.rows, records, objects)),
        },
        index=pd.Index(objects, name="object"),
    )
    if names.ids is not None:
        ids = names.ids.groupby(records.objects)
        # An id that is each database's own needs the database's name to mean anything.
        common = (ids.nunique(dropna=False)[objects] == 1).all()
        own = names.by_database(_each(names.ids.to_numpy(), records, objects))
        table.insert(0, names.ids.name, ids.first()[objects] if common else own, True)
    return table


def conflict_table(
    intersection: pd.DataFrame,
    records: Records,
    opinions: Opinions,
    resolution: Resolution,
    names: Names,
) -> pd.DataFrame:
    """The conflicts in words: disputed labels first, then choices that change the answer."""
    table = intersection[intersection["kind"] != "none"]
    urgency = 4 * records.disputed[table.index] + table["changes_answer"].to_numpy()
    table = table.iloc[np.argsort(-urgency, kind="stable")]
    objects = table.index.to_numpy()
    classes = np.array([str(c) for c in names.classes], dtype=object)

    def learners(best: Flags) -> Any:
        words = np.where(best, np.array([f"{name}, " for name in names.learners], dtype=object), "")
        return np.array([text[:-2] for text in words.sum(axis=1)], dtype=object)

    sources, covers = range(len(names.databases)), opinions.covers[:, objects]
    return ReadableFrame(table).assign(
        rows=names.by_database(_each(names.rows, records, objects)),
        labels=names.by_database(_each(classes[records.labels], records, objects)),
        kept_label=_kept_labels(records, resolution, names, objects),
        best_learners=names.by_database(
            [np.where(covers[s], learners(opinions.best[s, objects]), "") for s in sources]
        ),
        answers=names.by_database(
            [np.where(covers[s], classes[opinions.answer[s, objects]], "") for s in sources]
        ),
    )


def region_table(records: Records, resolution: Resolution, names: Names) -> pd.DataFrame:
    """Where databases disagree, what each side says, and what that cost. It names no row."""

    def shares(among: Flags) -> str:
        found = np.bincount(records.labels[among]) / among.sum()
        commonest = np.argsort(-found, kind="stable")[: min(np.count_nonzero(found), 3)]
        return ", ".join(f"{names.classes[c]} {found[c]:.0%}" for c in commonest)

    rows = []
    for found in resolution.findings:
        inside = found.region.inside[records.objects]
        own = inside & (records.source == found.source)
        rows.append(
            {
                "database": names.databases[found.source],
                "against": ", ".join(sorted(str(names.databases[s]) for s in found.against)),
                "where": found.region.where,
                "z": found.region.z,
                "blamed": found.evidence != "none",
                "evidence": EVIDENCE[found.evidence],
                "labels": shares(own),
                "other_labels": shares(inside & np.isin(records.source, found.against)),
                "rows": own.sum(),
                "set_aside": (own & resolution.distrusted).sum(),
            }
        )
    return ReadableFrame(rows, columns=REGION_COLUMNS).astype({"blamed": bool})


def set_aside_table(records: Records, resolution: Resolution, names: Names) -> pd.DataFrame:
    """The rows that were set aside, so that someone can check them."""
    rows = np.flatnonzero(resolution.distrusted)
    databases = [names.databases[s] for s in records.source[rows]]
    labels = names.classes[records.labels[rows]]
    return pd.DataFrame({"database": databases, "row": names.rows[rows], "label": labels})
