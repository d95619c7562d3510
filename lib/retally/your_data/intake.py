"""From a notebook's parameters to rows that are fit to study, with an account that names no one."""

from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from retally import paths
from retally.datasets import Dataset, load, load_like
from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.readers.schema import Field, Schema
from retally.report.parameters import Allowed, optional
from retally.report.report import Report
from retally.your_data import privacy
from retally.your_data.splits import ids_of, without_rare_classes
from retally.your_data.subjects import find_subjects, is_label, possible_ids

DATA_PARAMETERS = {
    "data": Allowed(
        "a data set's name, a path or a list of paths", lambda v: type(v) in (str, list)
    ),
    "target": optional("a column's name or position", str, int),
    "predict": optional("a path", str),
    "groups": Allowed(
        "a column's name or position, or False if the rows are independent",
        lambda v: v is None or v is False or type(v) in (str, int),
    ),
    "load_options": optional("a dict of options for retally.load", dict),
}
_MOST_SHOWN = 40


@dataclass(frozen=True)
class Intake:
    """The rows to learn from and to predict, and what was decided about them."""

    data: Dataset
    new: Dataset | None
    warnings: list[str]
    """What belongs beside the advice."""
    dropped: list[str]
    """Columns that were read as features, but name subjects."""
    pooled: list[str]
    """Columns whose rare categories count as one."""

    @classmethod
    def of(cls, report: Report, text: bool, needs_target: bool) -> "Intake":
        """Read the files that the report's parameters name."""
        given = report.parameters
        options = {"target": given["target"], "groups": given["groups"], "text": text}
        options |= given["load_options"] or {}
        for_new, groups = options.pop("predict", None) or {}, options.pop("groups")
        data = load(_found(given["data"]), groups=False if groups is None else groups, **options)
        _check_suits(data, text, needs_target)
        report.checksums |= data.checksums
        data, warnings = (data, []) if data.y is None else without_rare_classes(data)
        names: list[str] = []
        if groups is None and (found := find_subjects(data)):
            subjects, names = found
            data = replace(data, groups=subjects.rename(" or ".join(names)))
        kept = privacy.common_categories(data)
        features = list(data.X) if data.X.ndim == 2 else []
        possible, sure = possible_ids(data)
        sure += [name for name in names if name in features and is_label(data.X[name])]
        dropped = [name for name in features if name in sure or kept.get(name) == []]
        if features and dropped == features:
            raise InputError(f"{data.name} has only {quoted(features)}, which name its subjects.")
        suspects = {*dropped, *names, *possible}
        ids = [name for name in features if name in suspects]
        pooled = {name: common for name, common in kept.items() if name not in dropped}
        new = None
        if given["predict"]:
            # Read now, so that a slip in this file is reported before the long part.
            new = load_like(_found(given["predict"]), _with_ids(data, dropped), **for_new)
            new = privacy.anonymised(new, [name for name in ids if name in new.X], [], pooled)
            report.checksums |= new.checksums
        data = privacy.anonymised(data, ids, dropped, pooled)
        return cls(data, new, warnings + _absent_classes(data), dropped, list(pooled))

    def notes(self) -> tuple[list[str], list[str]]:
        """What was set aside, merged or assumed: notes for the page, and private ones."""
        accounts = [each.account for each in (self.data, self.new) if each and each.account]
        notes = list(dict.fromkeys(note for account in accounts for note in account.notes))
        personal = [repr(name) for name in self.dropped + self.pooled]
        private = [note for note in notes if any(name in note for name in personal)]
        public = [note for note in notes if note not in private]
        if self.dropped:
            public.append(f"Left out {quoted(self.dropped)}, whose values name subjects.")
        features = self.data.X.columns if self.data.X.ndim == 2 else ()
        if ids := [name for name in ids_of(self.data) if name in features]:
            public.append(f"Kept {quoted(ids)}, which could be ids; --drop leaves a column out.")
        if self.pooled:
            public.append(
                f"In {quoted(self.pooled)}, a category counts as {privacy.OTHER!r} if next to no "
                f"subject has it, or it is not among the {privacy.MOST_CATEGORIES} most common."
            )
        return public, private

    def show(self, report: Report) -> None:
        """Show the size of the data, the notes, the files, the columns and the classes."""
        X, y, account = self.data.X, self.data.y, self.data.account
        size = counted(len(X), "text" if X.ndim == 1 else "row")
        if X.ndim == 2:
            nominal = X.select_dtypes("category").shape[1]
            size += (
                f" with {counted(X.shape[1], 'feature')} ({X.shape[1] - nominal:,} numeric, "
                f"{nominal:,} categorical) and {counted(int(X.isna().sum().sum()), 'gap')}"
            )
        classes = "no target" if y is None else f"{counted(y.nunique(), 'class')} in {y.name!r}"
        report.say(f"{size}; {classes}.", lead=f"Read from {self.data.name}:")
        if notes := self.notes()[0]:
            caption = "What was set aside, merged or assumed. Check each."
            long_table(report, "notes", pd.DataFrame({"note": notes}), caption)
        if account:
            report.table("files", account.files, "The files, and how each was read.")
            caption = "The columns. Ids, dates, free text and empty columns are no features."
            long_table(report, "columns", self._columns(account.columns.copy()), caption)
        if y is not None:
            sizes = y.value_counts().sort_index().sort_values(ascending=False, kind="stable")
            table = pd.DataFrame({"rows": sizes, "share": sizes / len(y)}).rename_axis("class")
            long_table(report, "classes", table, "The classes, the largest first.")

    def _columns(self, table: pd.DataFrame) -> pd.DataFrame:
        names = table["column"]
        table.loc[names.isin([*ids_of(self.data), *self.pooled]), "values"] = ""
        table.loc[names.isin(self.dropped), "use"] = "left out"
        grouping = names == getattr(self.data.groups, "name", None)
        table.loc[grouping & (table["use"] == "left out"), "use"] = "groups"
        # However wide the table, the reader must see the target and what was left out.
        if len(table) > _MOST_SHOWN:
            return table.sort_values("use", key=lambda use: use == "feature", kind="stable")
        return table


def long_table(report: Report, name: str, table: pd.DataFrame, caption: str) -> None:
    """Show the start of a table that may be long, and export all of it."""
    if len(table) > _MOST_SHOWN:
        caption += f" The first {_MOST_SHOWN} of {len(table):,}; the CSV file has them all."
    report.table(name, table, caption, shown=table.head(_MOST_SHOWN))


def _with_ids(data: Dataset, names: list[str]) -> Schema:
    """The schema with these features as ids, which new rows then need not have."""
    assert data.schema
    ids = {name: Field(name, "id") for name in names}
    return replace(data.schema, fields=data.schema.fields | ids)


def _found(source: Any) -> Any:
    if isinstance(source, list):
        return [_found(each) for each in source]
    is_path = isinstance(source, str) and source and source not in paths.catalogue()
    return paths.find(source) if is_path else source


def _check_suits(data: Dataset, text: bool, needs_target: bool) -> None:
    if (data.X.ndim == 1) != text:
        found, other = ("a table", "another") if text else ("a corpus of texts", "the text")
        raise InputError(f"{data.name} is {found}, which is for {other} notebook.")
    if data.y is None and needs_target:
        assert data.account
        if data.account.files["format"].iloc[0] == "folder of texts":
            raise InputError(f"{data.name} needs a subfolder of texts for each class.")
        names = quoted(data.account.columns["column"], most=20)
        choices = f"one of {names}" if data.account.has_header else "0 is the first, -1 the last"
        raise InputError(f"Give the target, the column of {data.name} with the classes: {choices}.")


def _absent_classes(data: Dataset) -> list[str]:
    """Notes on databases that may code their labels in another way than the rest."""
    if data.y is None or data.database is None:
        return []
    classes = set(data.y.unique())
    return [
        f"Database {name!r} has no row of {quoted(sorted(absent))}. Check that it codes the "
        "classes as the others do."
        for name, labels in data.y.groupby(data.database)
        if (absent := classes - set(labels.unique()))
    ]
