"""What the pipeline is measured against, where no library has it, and the hiding of inputs."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import balanced_accuracy_score

from retally.methods.columns import Columns, read_table
from retally.methods.discovery.filtering import RuleFilter
from retally.methods.discovery.knowledge_base import NeuralKnowledgeBase
from retally.methods.discovery.pipeline import DiscoveryPipeline
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Flags, Floats


def hide(X: pd.DataFrame, share: ArrayLike, seed: int | None) -> pd.DataFrame:
    """Turn a share of each row's inputs into gaps, rounding their number up or down at random.

    `share` is one number, or one for each row.
    """
    rng, width = np.random.default_rng(seed), X.shape[1]
    turn = rng.random(X.shape).argsort(axis=1) + rng.random((len(X), 1))
    return X.mask(turn < np.reshape(share, (-1, 1)) * width)


class PartialVoting(DiscoveryPipeline):
    """The filtered rules answer by voting, in part if they must.

    Where no rule matches, each votes with its support times the share of its conditions met.
    """

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes."""
        values, rules = read_table(self, X, reset=False)[:, None], self.rule_set_
        met = ((rules.low < values) & (values <= rules.high) & rules.mentions).sum(axis=2)
        share = met / np.maximum(rules.mentions.sum(axis=1), 1)
        share = np.where((share == 1).any(axis=1, keepdims=True), share == 1, share)
        # Rounding keeps a tie from hanging on the order of the sum.
        return np.asarray(rules.shares((share @ rules.support).round(9)))


class RandomFilter(RuleFilter):
    """Keep as many rules of each class as `RuleFilter` does, but pick them at random."""

    def keeps(self, rules: RuleSet, threshold: float) -> Flags:
        """Which rules stay."""
        kept, rng = super().keeps(rules, threshold), np.random.default_rng(self.random_state)
        for decision in np.unique(rules.decisions):
            own = rules.decisions == decision
            kept[own] = rng.permutation(kept[own])
        return kept


class BestMember(DiscoveryPipeline):
    """Answer by the one network that has the best balanced accuracy on the training rows."""

    learner_: NeuralKnowledgeBase

    def fit(self, X: Any, y: Any = None) -> Self:
        """Run the stages, then pick the network."""
        super().fit(X, y)
        answers = self.classes_[self.learner_.member_probabilities(X).argmax(axis=2)]
        self.best_ = np.argmax([balanced_accuracy_score(self.labels_, each) for each in answers])
        return self

    def predict_proba(self, X: Any) -> Floats:
        """That network's probabilities."""
        return np.asarray(self.learner_.member_probabilities(X)[self.best_])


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
