"""What the pipeline is measured against, where no library has it, and the hiding of inputs."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.ensemble import RandomForestClassifier

from retally.methods.columns import Columns
from retally.methods.discovery.filtering import RuleFilter
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Flags, Floats, Integers


def hide(X: pd.DataFrame, share: ArrayLike, seed: int | None) -> pd.DataFrame:
    """Turn a share of each row's inputs into gaps, rounding their number up or down at random.

    `share` is one number, or one for each row.
    """
    rng, width = np.random.default_rng(seed), X.shape[1]
    turn = rng.random(X.shape).argsort(axis=1) + rng.random((len(X), 1))
    return X.mask(turn < np.reshape(share, (-1, 1)) * width)


def partial_votes(rules: RuleSet, codes: Floats) -> Floats:
    """Each class's share of the rules' votes, given in part if they must be.

    Where no rule matches, each votes with its support times the share of its conditions met.
    """
    mentions, met = rules.mentions, np.zeros((len(rules), len(codes)), dtype=np.int16)
    for j, values in enumerate(codes.T):
        own = np.flatnonzero(mentions[:, j])
        met[own] += (rules.low[own, j, None] < values) & (values <= rules.high[own, j, None])
    share = met.T / np.maximum(mentions.sum(axis=1), 1)
    share = np.where((share == 1).any(axis=1, keepdims=True), share == 1, share)
    # Rounding keeps a tie from hanging on the order of the sum.
    return np.asarray(rules.shares((share @ rules.support).round(9)))


def partial_answers(rules: RuleSet, X: pd.DataFrame) -> NDArray[Any]:
    """The class with most of the `partial_votes`."""
    return np.asarray(rules.classes[partial_votes(rules, rules.columns.codes(X)).argmax(axis=1)])


class TunedFilter(RuleFilter):
    """The search of ``threshold="roc"``, but for the partial votes' best balanced accuracy."""

    def _merit(self, rules: RuleSet, codes: Floats, labels: Integers) -> float:
        right = partial_votes(rules, codes).argmax(axis=1) == labels
        return float(np.mean([right[labels == c].mean() for c in np.unique(labels)]))


class RandomFilter(RuleFilter):
    """Keep as many rules of each class as `RuleFilter` does, but pick them at random."""

    def keeps(self, rules: RuleSet, threshold: float) -> Flags:
        """Which rules stay."""
        kept, rng = super().keeps(rules, threshold), np.random.default_rng(self.random_state)
        for decision in np.unique(rules.decisions):
            own = rules.decisions == decision
            kept[own] = rng.permutation(kept[own])
        return kept


class ForestWithGaps(RandomForestClassifier):
    """A random forest trained on four copies of each row, with inputs hidden.

    As for the networks, about a fifth of the copies are whole and the rest lose up to 90%.
    """

    def fit(self, X: pd.DataFrame, y: ArrayLike) -> Self:
        """Grow the trees, which learn a side for the gaps at each split."""
        rows = np.tile(np.arange(len(X)), 4)
        shares = np.random.default_rng(self.random_state).uniform(-0.2, 0.9, len(rows))
        copies = hide(X.iloc[rows], shares, self.random_state)
        self.columns_ = Columns.of(X)
        super().fit(self.columns_.codes(copies), np.asarray(y)[rows])
        return self

    def predict_proba(self, X: pd.DataFrame) -> Floats:
        """The trees' mean probabilities. No gap is filled."""
        return np.asarray(super().predict_proba(self.columns_.codes(X)))
