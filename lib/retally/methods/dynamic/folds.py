"""The folds that fill the performance matrix, held as one number a row."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from sklearn.model_selection import LeaveOneOut, check_cv
from sklearn.utils.validation import check_consistent_length

from retally.methods.shared import Integers, deal_folds, number_groups

JACKKNIFE_UP_TO = 100


@dataclass(frozen=True)
class Folds:
    """Which fold holds out each row, and which rows belong together."""

    of_row: Integers
    group: Integers
    trains: dict[int, Integers] | None = None
    """Training rows, for the folds that do not train on exactly the other rows."""

    def split(self, fold: int) -> tuple[Integers, Integers]:
        """The training and test rows of one fold."""
        test = self.of_row == fold
        return (self.trains or {}).get(fold, np.flatnonzero(~test)), np.flatnonzero(test)


def make_folds(cv: Any, X: Any, y: Integers, groups: Any = None) -> Folds:
    """Read an estimator's `cv`. Rows that share a group never train each other."""
    check_consistent_length(y, groups)
    group = np.arange(len(y)) if groups is None else number_groups(groups)
    if isinstance(cv, str):
        if cv not in ("auto", "jackknife"):
            raise ValueError(f"cv must be 'auto', 'jackknife', a number or a splitter, not {cv!r}")
        cv = LeaveOneOut() if cv == "jackknife" or group.max() < JACKKNIFE_UP_TO else 10
    if isinstance(cv, LeaveOneOut):
        return Folds(group, group)
    if isinstance(cv, Integral):
        if int(cv) < 2:
            raise ValueError(f"cv must be at least 2 folds, not {cv}")
        return Folds(deal_folds(group, y, int(cv)), group)

    of_row, trains = np.full(len(y), -1), {}
    splitter = check_cv(cv)
    wants_groups = "groups" in splitter.get_metadata_routing().consumes("split", ["groups"])
    for fold, (train, test) in enumerate(splitter.split(X, y, groups if wants_groups else None)):
        if (of_row[test] >= 0).any():
            raise ValueError("cv must hold out each row exactly once, but it repeats some")
        of_row[test] = fold
        train = np.asarray(train)[~np.isin(group[train], group[test])]
        if not np.array_equal(train, np.flatnonzero(of_row != fold)):
            trains[fold] = train
    if (of_row < 0).any():
        raise ValueError("cv must hold out each row exactly once, but it skips some")
    return Folds(of_row, group, trains or None)
