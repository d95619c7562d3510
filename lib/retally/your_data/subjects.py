"""Which rows belong to one subject, such as a patient, judged from values and never from names."""

from collections.abc import Iterator
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.methods.shared import Integers, number_groups
from retally.readers.account import quoted
from retally.your_data.likeness import ALIKE, FIXED, Pairs, ranks
from retally.your_data.splits import ids_of, joined, record_numbers

FEWEST_SUBJECTS, MANY = 8, 20
# A class may truly follow from coarse columns or tight clumps, but then near misses share it too.
COARSE_STEP, CLUMP_STEP = 0.85, 0.38
_MOST_COLUMNS, _MOST_COMBINED, _MOST_ROWS = 200, 10, 50_000
_REMEDY = (
    "A split must keep each subject on one side, or the scores come out too high. Name the column "
    "that identifies the subject with --groups, adding one if need be, or give --independent if "
    "every row is a separate case. In the notebook, set groups to that column, or to False."
)


def find_subjects(data: Dataset) -> tuple[pd.Series, list[str]] | None:
    """Each row's subject and the columns that tell it, if any recurs. Raises if in doubt."""
    columns = _ids(data) | (dict(data.X.items()) if data.X.ndim == 2 else {})
    subjects, names = np.arange(len(data)), list[Any]()
    # With one row left of each admission, the patient's number may still tie some together.
    while name := _Table(data, np.unique(subjects, return_index=True)[1]).identifier():
        names.append(name)
        subjects = joined(subjects, number_groups(columns[name]))
        if len(names) > 1 and np.bincount(subjects).max() > len(data) / 2:
            raise InputError(f"Each of {quoted(names)} could identify a subject. {_REMEDY}")
    if not names and (names := _repeating_ids(data)):
        if len(names) > 1:
            raise InputError(f"Each of the ids {quoted(names)} repeats. {_REMEDY}")
        subjects = number_groups(columns[names[0]])
    if doubt := _Table(data, np.arange(len(data))).doubt(subjects):
        raise InputError(
            f"{data.name} may hold several rows for one subject: {doubt} have the same class far "
            f"more often than other similar rows. {_REMEDY}"
        )
    return (pd.Series(subjects, data.X.index), names) if names else None


def is_label(column: pd.Series) -> bool:
    """Whether a column seems to measure nothing: words, serial numbers, long codes."""
    if not pd.api.types.is_numeric_dtype(column):
        return True
    values = column.dropna().unique()
    is_serial = np.ptp(values) < 1.5 * len(values)
    is_long = values.min() >= 100_000 and values.max() < 10 ** np.ceil(np.log10(values.min() + 1))
    return bool(not (values % 1).any() and (is_serial or is_long))


def possible_ids(data: Dataset) -> tuple[list[str], list[str]]:
    """Features whose whole numbers could be ids, and those that are surely the groups' labels."""
    possible, sure = [], []
    groups = None if data.groups is None else number_groups(data.groups)
    for name, column in data.X.select_dtypes("number").items() if data.X.ndim == 2 else ():
        if not (column % 1 == 0).all():
            continue
        is_key = groups is not None and (groups == number_groups(column)).all()
        if is_key and is_label(column):
            sure.append(name)
        if is_key or (len(data) >= 50 and not _repeats_within(column, data.database)):
            possible.append(name)
    return possible, sure


def _ids(data: Dataset) -> dict[Any, pd.Series]:
    """The ids, such that P1 and p1 are one, and so are 7 and 7.0."""
    return {
        name: column.astype("str").str.lower().str.replace(r"\.0+$", "", regex=True)
        for name, column in ids_of(data).items()
    }


def _repeats_within(column: pd.Series, database: pd.Series | None) -> bool:
    return bool((column.notna() & pd.concat([column, database], axis=1).duplicated()).any())


def _repeating_ids(data: Dataset) -> list[str]:
    """The ids that repeat, other than by several databases each numbering its own rows."""
    repeating = []
    for name, column in _ids(data).items():
        counts_rows = pd.to_numeric(column, errors="coerce").max() <= 2 * len(column)
        if _repeats_within(column, data.database if counts_rows else None):
            repeating.append(name)
    return repeating


class _Table:
    """Some rows in random order, since a file's order may follow the class; columns as ranks."""

    def __init__(self, data: Dataset, rows: Integers) -> None:
        self.rows = np.random.default_rng(0).permutation(rows)
        data = data.take(self.rows)
        self.X = data.X if data.X.ndim == 2 else data.X.to_frame().iloc[:, :0]
        self.ids = {name: ranks(column) for name, column in _ids(data).items()}
        self.values = np.array([ranks(c) for _, c in self.X.items()], int).reshape(-1, len(rows)).T
        self.nominal = np.array([kind == "category" for kind in self.X.dtypes], dtype=bool)
        self.labels = np.zeros(len(rows), np.intp) if data.y is None else ranks(data.y)
        # Exact repeats are kept together anyway, and would make every column look like an id.
        self.repeat = pd.Series(record_numbers(data.X)).duplicated().to_numpy()

    def identifier(self) -> Any:
        """Of the ids whose rows are alike and the features that act as ids, the best, or None."""
        found = {}
        for name, key in self.ids.items():
            pairs = Pairs.sharing(key)
            if alike := self._columns_within(ALIKE, pairs, key) + pairs.share_class(self.labels):
                found[name] = min(self._columns_within(FIXED, pairs, key), 2), 2, alike
        for (name, column), key in zip(self.X.items(), self.values.T, strict=True):
            if (_sizes(once := np.where(self.repeat, -1, key)) > 1).sum() < FEWEST_SUBJECTS:
                continue
            pairs = Pairs.sharing(once)
            if _many_small(once) or pairs.share_class(self.labels):
                fixed = self._columns_within(FIXED, pairs, key)
                found |= {name: (2, is_label(column), fixed)} if fixed >= 2 else {}
        return max(found, key=found.__getitem__, default=None)

    def doubt(self, subjects: Integers) -> str | None:
        """Words for rows that share their class as one subject's do, across known `subjects`."""
        for words, pairs in self._lookalikes():
            across = pairs.across(subjects[self.rows])
            if across.share_class(self.labels):
                return words
        return None

    def _lookalikes(self) -> Iterator[tuple[str, Pairs]]:
        """Pairs of rows with one value of a column, or of several (age and height), or close."""
        rows = np.flatnonzero(~self.repeat)[:_MOST_ROWS]
        values, labels = self.values[rows], self.labels[rows]
        levels = values.max(axis=0, initial=1)
        tied = [j for j, key in enumerate(values.T) if _ties(key)]
        coded = [
            j for j in tied if self.nominal[j] or (levels[j] < MANY and is_label(self.X.iloc[:, j]))
        ]
        fine = [j for j in tied if j not in coded]
        # A code that all but settles the class is for `find_giveaways` to name.
        coarse = [j for j in coded[:_MOST_COLUMNS] if not _settles(values[:, j], labels)]
        fine = sorted(fine, key=lambda j: -levels[j])[:_MOST_COMBINED]
        sets = [[j] for j in tied if _many_small(values[:, j])]
        sets += [list(each) for size in (2, 3) for each in combinations(fine, size)]
        sets += [[*coarse, j] for j in fine] + [coarse] if coarse else []
        for columns in sets:
            part = pd.DataFrame(values[:, columns])
            key = ranks(part.groupby(list(part)).ngroup())
            if _ties(key) and (columns is not coarse or _many_small(key)):
                pairs = Pairs.sharing(key, values[:, columns] / levels[columns].clip(1))
                if pairs.share_class(labels, COARSE_STEP if columns is coarse else 0):
                    yield f"rows that agree in {quoted(self.X.columns[columns])}", pairs.at(rows)
        numbers = self.X.iloc[rows].select_dtypes("number")
        if numbers.shape[1] and len(rows) > MANY:
            points = ((numbers - numbers.mean()) / numbers.std()).fillna(0).to_numpy()
            if (pairs := Pairs.clumped(points, labels)).share_class(labels, CLUMP_STEP):
                yield "rows that are near copies", pairs.at(rows)

    def _columns_within(self, share: float, pairs: Pairs, key: Integers) -> int:
        values, nominal = self.values[:, :_MOST_COLUMNS], self.nominal[:_MOST_COLUMNS]
        others = (values != key[:, None]).any(axis=0)
        return int((pairs.close_columns(values, nominal, share) & others).sum())


def _sizes(key: Integers) -> Integers:
    return np.bincount(key[key >= 0])


def _ties(key: Integers) -> bool:
    """Whether a third of the rows share their value with another."""
    sizes = _sizes(key)
    return bool(sizes[sizes > 1].sum() >= len(key) / 3)


def _settles(key: Integers, labels: Integers) -> bool:
    """Whether knowing the key saves three in four of the errors of guessing the largest class."""
    counts = pd.crosstab(key, labels)
    return bool(len(key) - counts.max(axis=1).sum() < (len(key) - counts.sum().max()) / 4)


def _many_small(key: Integers) -> bool:
    """Whether many values recur, each in a few rows, as subjects do and categories do not."""
    sizes = _sizes(key)
    return bool((sizes > 1).sum() >= MANY and np.median(sizes[key[key >= 0]]) <= MANY)
