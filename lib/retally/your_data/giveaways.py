"""Columns that give the class away alone, as one recorded after the outcome would."""

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier
from sklearn.tree import DecisionTreeClassifier

from retally.datasets.dataset import Dataset
from retally.evidence.scoring import balanced_accuracy
from retally.methods.shared import Floats, Integers
from retally.your_data.likeness import ranks
from retally.your_data.splits import inner_folds, sample

# Skill is balanced accuracy on a scale from chance, 0, to perfect, 1.
CERTAIN, STRONG = 0.98, 0.8
LEAD = 4
"""The strongest column is suspect if all others together make this many times its errors."""
MARGIN = 0.4
"""Strong columns are suspect if the weaker ones together have this much less skill."""
FEWEST_ROWS, _MOST_ROWS = 30, 3000


def find_giveaways(data: Dataset) -> list[str]:
    """The features that all but settle the class, by their values or by where their gaps are."""
    if data.X.ndim == 1 or len(data) < FEWEST_ROWS:
        return []
    data = sample(data, _MOST_ROWS, seed=0)
    labels, n_classes = ranks(data.y), int(data.y.nunique())
    codes = np.column_stack([ranks(column) for _, column in data.X.items()])
    folds = [(fold.train, fold.test) for fold in inner_folds(data, seed=0)]

    def skill(model: DecisionTreeClassifier, X: Integers, held_out: bool = True) -> float:
        predicted = np.empty_like(labels)
        for train, test in folds if held_out else [(slice(None), slice(None))]:
            predicted[test] = model.fit(X[train], labels[train]).predict(X[test])
        return 1 - (1 - balanced_accuracy(labels, predicted)) / (1 - 1 / n_classes)

    settings = {"class_weight": "balanced", "random_state": 0}
    alone: Floats = np.zeros(codes.shape[1])
    for j, kind in enumerate(data.X.dtypes):
        leaves = None if kind == "category" or codes[:, j].max() < 30 else 2 * n_classes
        tree = DecisionTreeClassifier(max_leaf_nodes=leaves, **settings)
        if skill(tree, codes[:, [j]], held_out=False) >= STRONG:
            alone[j] = skill(tree, codes[:, [j]])
    strong = alone >= STRONG
    suspect = np.array([_gaps_tell(column < 0, labels) for column in codes.T])
    if strong.any() and not strong.all():
        forest = RandomForestClassifier(50, min_samples_leaf=3, **settings)
        best = np.arange(len(alone)) == alone.argmax()
        suspect |= best & (1 - skill(forest, codes[:, ~best]) >= LEAD * (1 - alone))
        # Two leaks hide each other, so the strong columns are also left out all at once.
        suspect |= strong & (
            (skill(forest, codes[:, ~strong]) < alone - MARGIN) | (alone >= CERTAIN)
        )
    return [] if suspect.all() else list(data.X.columns[suspect])


def _gaps_tell(gaps: np.ndarray, labels: Integers) -> bool:
    """Whether half of one class has a value, or a gap, that next to no other row has."""
    sizes = np.bincount(labels)
    for side in (gaps, ~gaps) if gaps.any() else ():
        counts = pd.Series(np.bincount(labels[side], minlength=len(sizes)))
        share = counts / sizes
        expected = share * (len(labels) - sizes)
        elsewhere = counts.sum() - counts
        if ((share >= 0.5) & (counts >= 5) & (expected >= 10) & (elsewhere <= expected / 50)).any():
            return True
    return False
