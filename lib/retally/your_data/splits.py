"""Which of a user's rows are compared on, and in which folds, at an effort that suits the size."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.evidence.folds import Fold, make_folds
from retally.methods.shared import Integers, number_groups
from retally.readers.account import counted, quoted

FEWEST_ROWS = 10
FEWEST_IN_CLASS = 3
IMBALANCE = 2
"""Classes are weighed alike once the largest is this many times the smallest."""


def record_numbers(X: Any) -> Integers:
    """One number for each distinct record. Texts that differ in case or spacing are the same."""
    records = X.str.lower().str.replace(r"\s+", " ", regex=True).str.strip() if X.ndim == 1 else X
    return pd.factorize(pd.util.hash_pandas_object(records, index=False))[0]


def ids_of(data: Dataset) -> pd.DataFrame:
    """The user's own id columns."""
    origin = pd.DataFrame(index=data.X.index) if data.origin is None else data.origin
    return origin.drop(columns=["source file", "source row"], errors="ignore").replace("", None)


def joined(first: Integers, second: Integers) -> Integers:
    """The smallest groups that part no group of either numbering."""
    start = first.max() + 1
    size = start + second.max() + 1
    links = coo_array((np.ones(len(first)), (first, start + second)), shape=(size, size))
    return number_groups(connected_components(links, directed=False)[1][first])


def inner_folds(data: Dataset, seed: int) -> list[Fold]:
    """Three folds for a check or a calibration; by rows, if there are too few groups for that."""
    if data.groups is not None and data.groups.nunique() >= 3:
        folds = make_folds(data, 3, seed=seed)
        if all(data.y.iloc[fold.train].nunique() > 1 for fold in folds):
            return folds
    return make_folds(replace(data, groups=None), 3, seed=seed)


def repeats_by_nature(X: Any) -> bool:
    """Whether the columns allow so few records that different cases are bound to share one."""
    if X.ndim == 1:
        return False
    possible = sum(math.log(max(distinct, 1)) for distinct in X.nunique(dropna=False))
    return bool(possible < math.log(len(X) / 5))


def without_rare_classes(data: Dataset) -> tuple[Dataset, list[str]]:
    """Set aside the classes too small to be both learnt and tested."""
    sizes = data.y.value_counts().sort_index()
    rare = sizes[sizes < FEWEST_IN_CLASS]
    if len(sizes) - len(rare) < 2 or len(data) - rare.sum() < FEWEST_ROWS:
        raise InputError(
            f"{data.name} has {counted(len(data), 'labelled row')} in "
            f"{counted(len(sizes), 'class')}. A comparison needs {FEWEST_ROWS} rows, and two "
            f"classes of {FEWEST_IN_CLASS} or more."
        )
    if rare.empty:
        return data, []
    note = (
        f"Set aside {counted(len(rare), 'class')} with fewer than {FEWEST_IN_CLASS} rows each "
        f"({quoted(rare.index)}): too few to learn from and test on, so they are never predicted."
    )
    return data.take(~data.y.isin(rare.index).to_numpy()), [note]


def is_imbalanced(data: Dataset) -> bool:
    """Whether plain accuracy would reward a model for ignoring the smaller classes."""
    sizes = None if data.y is None else data.y.value_counts()
    return sizes is not None and bool(sizes.max() >= IMBALANCE * sizes.min())


def sample(data: Dataset, most_rows: int, seed: int) -> Dataset:
    """About `most_rows` rows in the classes' proportions, but at least ten of each class."""
    if len(data) <= most_rows:
        return data
    order = np.random.default_rng(seed).permutation(len(data))
    labels = pd.Series(0 if data.y is None else data.y.to_numpy()[order], index=order)
    by_class = labels.groupby(labels)
    quota = np.maximum((by_class.transform("size") * most_rows / len(data)).round(), 10)
    return data.take(np.sort(order[(by_class.cumcount() < quota).to_numpy()]))


def affordable_rows(data: Dataset, most_rows: int) -> int:
    """`most_rows` holds up to 50 columns and 10 classes; beyond those, each row costs more."""
    width = data.X.shape[1] if data.X.ndim == 2 else 1
    classes = 1 if data.y is None else data.y.nunique()
    return max(int(most_rows / max(width / 50, classes / 10, 1)), most_rows // 10)


@dataclass(frozen=True)
class CrossValidation:
    """The rows that a comparison uses, their folds, and the reasons in words."""

    data: Dataset
    folds: list[Fold]
    balance: bool
    """Whether the classes differ so much in size that each must count alike."""
    notes: list[str]


def cross_validation(data: Dataset, most_rows: int, quick: bool, seed: int) -> CrossValidation:
    """Folds in which neither a group nor a repeated record lies on both sides."""
    used = sample(data, affordable_rows(data, most_rows), seed)
    notes = []
    if len(used) < len(data):
        notes.append(
            f"To save time, the comparison uses a random {len(used):,} of the {len(data):,} rows; "
            "with all of them, scores would likely be a little higher."
        )
    balance = is_imbalanced(data)
    # Under imbalance each fit is calibrated, which triples its cost.
    n_splits = 5 if quick or balance or len(used) > 5000 else 10
    repeats = 1 if quick or len(used) > 1000 else 3

    records = record_numbers(used.X)
    repeated = len(used) - int(records.max()) - 1
    if repeated and repeats_by_nature(used.X):
        notes.append(
            f"The columns allow so few different records that {repeated:,} rows are bound to "
            "repeat another. They are taken for separate cases."
        )
        records = np.arange(len(used))
    elif repeated:
        notes.append(
            f"A record and its repeats ({counted(repeated, 'row')}) are never on both sides of a "
            "split."
        )
    if used.groups is None:
        used = replace(used, groups=pd.Series(records, index=used.X.index))
    else:
        groups = counted(used.groups.nunique(), "group")
        notes.append(
            f"Rows that share {used.groups.name!r} ({groups}) stay on one side of a split."
        )
    assert used.groups is not None
    if (separate := used.groups.nunique()) < 2:
        raise InputError(f"{data.name} has only one group or distinct record, so none to test on.")
    if separate < 20:
        n_splits, repeats = (separate, 1) if separate <= 10 else (5, repeats)

    folds = [
        # Joining the groups that share a record could chain them all into one.
        replace(fold, train=fold.train[~np.isin(records[fold.train], records[fold.test])])
        for fold in make_folds(used, n_splits, repeats, seed)
    ]
    if any(used.y.iloc[fold.train].nunique() < 2 for fold in folds):
        raise InputError(
            f"{data.name} cannot be split: with one group or repeated record held out, only one "
            "class is left to learn from."
        )
    times = "" if repeats == 1 else f", repeated {repeats} times"
    same = f"Every model is trained and tested on the same {n_splits} folds of {len(used):,} rows"
    return CrossValidation(used, folds, balance, [f"{same}{times}.", *notes])
