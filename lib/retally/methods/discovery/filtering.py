"""Stage 5: score the rules and drop the weak ones."""

from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.stats import rankdata
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted

from retally.methods.discovery.fill import as_frame
from retally.methods.discovery.rough_set import RuleVoter
from retally.methods.discovery.rules import RuleSet, checked_codes
from retally.methods.shared import Flags, Floats, Integers, generator, stratified_sample

VALIDATION_SHARE = 0.3
N_THRESHOLDS = 20


class RuleFilter(BaseEstimator):
    """Keep the rules whose quality, ``mu * consistency + (1 - mu) * coverage``, is high enough.

    A rule scores as its best class does. No class loses all its rules: its best one stays.

    Parameters
    ----------
    threshold : "mean", "roc" or float
        "mean" is the mean quality of all the rules. "roc" induces rules from 70% of the rows and
        takes the threshold with the best AUC on the other 30%; of equals, the highest.
    mu : float or "torgo"
        The weight of consistency. Torgo's variant sets it to ``0.5 + consistency / 4``.
    min_support : int
        A rule that fewer rows support is dropped, whatever its quality.

    Attributes
    ----------
    threshold_ : float
    quality_ : ndarray
        The quality of every rule that came in.
    kept_ : ndarray of bool
    rule_set_ : RuleSet
        The rules that stay, best first.
    rules_ : DataFrame
        The same, with their quality.
    curve_ : DataFrame
        For "roc": each threshold tried, the rules it keeps and its AUC.

    References
    ----------
    Michalski (1983), "A theory and methodology of inductive learning", Machine Learning: An
    Artificial Intelligence Approach, 83-134.
    Torgo (1993), "Controlled redundancy in incremental rule learning", ECML, 185-195.

    Examples
    --------
    >>> from retally import load
    >>> from retally.methods.discovery import RoughSetClassifier
    >>> iris = load("iris")
    >>> rough = RoughSetClassifier(random_state=0).fit(iris.X, iris.y)
    >>> len(RuleFilter().fit(rough).rules_) < len(rough.rules_)
    True
    """

    def __init__(
        self,
        threshold: str | float = "mean",
        mu: float | str = 0.7,
        min_support: int = 2,
        random_state: int | None = None,
    ) -> None:
        self.threshold = threshold
        self.mu = mu
        self.min_support = min_support
        self.random_state = random_state

    def fit(self, inducer: RuleVoter, X: Any = None, y: Any = None) -> Self:
        """Filter the rules of a fitted classifier. "roc" also needs its training rows."""
        check_is_fitted(inducer)
        rules = inducer.rule_set_
        self.quality_ = self.quality(rules)
        if self.threshold == "mean":
            self.threshold_ = float(self.quality_.mean())
        elif self.threshold == "roc":
            self.curve_ = self._validation_curve(inducer, X, y)
            best = self.curve_["auc"] >= self.curve_["auc"].max() - 1e-12
            self.threshold_ = float(self.curve_["threshold"][best].max())
        elif isinstance(self.threshold, str):
            raise ValueError(
                f'threshold must be "mean", "roc" or a number, not {self.threshold!r}.'
            )
        else:
            self.threshold_ = float(self.threshold)
        self.kept_ = self.keeps(rules, self.threshold_)
        best_first = np.argsort(-self.quality_, kind="stable")
        self.rule_set_ = rules.take(best_first[self.kept_[best_first]])
        return self

    @property
    def rules_(self) -> pd.DataFrame:
        """The rules that stay, best first."""
        return self.rule_set_.frame().assign(quality=self.quality(self.rule_set_))

    def quality(self, rules: RuleSet) -> Floats:
        """The rule quality function."""
        if self.mu != "torgo" and (isinstance(self.mu, str) or not 0 <= self.mu <= 1):
            raise ValueError(f'mu must be "torgo" or lie between 0 and 1, not {self.mu!r}.')
        consistency = rules.consistency
        mu = 0.5 + consistency / 4 if isinstance(self.mu, str) else self.mu
        return np.asarray((mu * consistency + (1 - mu) * rules.coverage).max(axis=1))

    def keeps(self, rules: RuleSet, threshold: float) -> Flags:
        """Which rules stay under this threshold."""
        quality, decisions = self.quality(rules), rules.decisions
        # The mean of equal qualities can round to just above them.
        kept = (quality >= threshold - 1e-12) & (rules.support.max(axis=1) >= self.min_support)
        for orphan in np.setdiff1d(decisions, decisions[kept]):
            kept[np.where(decisions == orphan, quality, -1).argmax()] = True
        return np.asarray(kept)

    def _merit(self, rules: RuleSet, codes: Floats, labels: Integers) -> float:
        """How well these rules do on the validation rows."""
        return _mean_auc(rules.shares(rules.votes(codes)), labels)

    def _validation_curve(self, inducer: RuleVoter, X: Any, y: Any) -> pd.DataFrame:
        if X is None or y is None:
            raise ValueError('threshold="roc" needs the rows and labels that the rules came from.')
        codes = checked_codes(inducer.columns_, X)
        labels = np.searchsorted(inducer.classes_, np.asarray(y))
        held_out = stratified_sample(labels, VALIDATION_SHARE, generator(self.random_state))
        if len(np.unique(labels[held_out])) < 2:  # too few rows to validate: keep every rule
            return pd.DataFrame([{"threshold": 0.0, "rules": 0, "auc": 0.5}])
        table = as_frame(codes, inducer.columns_).set_axis(range(codes.shape[1]), axis="columns")
        rules = clone(inducer).fit(table[~held_out], labels[~held_out]).rule_set_
        queries = rules.columns.codes(table[held_out])
        levels = np.linspace(0, 1, N_THRESHOLDS + 1)
        thresholds = np.unique(np.quantile(self.quality(rules), levels, method="lower"))
        curve = []
        for threshold in thresholds:
            kept = rules.take(self.keeps(rules, threshold))
            auc = self._merit(kept, queries, labels[held_out])
            curve.append({"threshold": threshold, "rules": len(kept), "auc": auc})
        return pd.DataFrame(curve)


def _mean_auc(scores: Floats, labels: Integers) -> float:
    """The mean AUC of each class against the rest."""
    present, positives = np.unique(labels, return_counts=True)
    negatives = len(labels) - positives
    ranks = rankdata(scores[:, present].round(12), axis=0)
    wins = (ranks * (labels[:, None] == present)).sum(axis=0) - positives * (positives + 1) / 2
    return float(np.mean(wins / (positives * negatives)))
