"""Stages 3 and 4 repeated on samples, so that the rules hold evidence to spare."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd

from retally.methods.columns import Columns, read_labels, read_table
from retally.methods.discovery.boolean_reasoning import BooleanReasoningDiscretizer
from retally.methods.discovery.discretizers import Discretizer
from retally.methods.discovery.fill import filled
from retally.methods.discovery.rough_set import RoughSetClassifier, RuleVoter
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Floats, Integers, generator, stratified_bootstrap


class BaggedRoughSetClassifier(RuleVoter):
    """Pool the rules of many bootstrap samples, each cut afresh and on some of the columns.

    This is our addition to the paper. One minimal set of cuts and one reduct keep no second way
    to an answer, which is what a query with gaps needs. Support is counted on all the rows, so a
    rule that fitted only its own sample shows a low consistency.

    Parameters
    ----------
    discretizer : Discretizer, optional
        By default Boolean reasoning, with at most 100 cuts a sample.
    reducer : str
        As in `RoughSetClassifier`. Each sample gives one reduct, and rules shortened cut by cut.
    n_bags : int
    column_share : float
        The share of the columns that each sample sees.
    max_rows : int
        About the largest sample, which keeps the time linear in the rows.
    random_state : int, optional

    Attributes
    ----------
    rules_ : DataFrame
    rule_set_ : RuleSet

    References
    ----------
    Breiman (1996), "Bagging predictors", Machine Learning 24, 123-140.

    Examples
    --------
    >>> from retally import load
    >>> iris = load("iris")
    >>> BaggedRoughSetClassifier(random_state=0).fit(iris.X, iris.y).score(iris.X, iris.y) > 0.95
    True
    """

    def __init__(
        self,
        discretizer: Discretizer | None = None,
        reducer: str = "dynamic",
        n_bags: int = 30,
        column_share: float = 0.75,
        max_rows: int = 4000,
        random_state: int | None = None,
    ) -> None:
        self.discretizer = discretizer
        self.reducer = reducer
        self.n_bags = n_bags
        self.column_share = column_share
        self.max_rows = max_rows
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Induce the rules of every sample and count their support."""
        if self.n_bags < 1 or not 0 < self.column_share <= 1:
            raise ValueError("Expected n_bags >= 1 and 0 < column_share <= 1.")
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        codes = filled(codes, self.columns_)
        streams = generator(self.random_state).spawn(self.n_bags)
        bounds = np.vstack([self._bag_rules(codes, labels, rng) for rng in streams])
        low, high = np.hsplit(bounds, 2)
        self.rule_set_ = RuleSet.counted(self.columns_, self.classes_, (low, high), codes, labels)
        return self

    def _sample(self, labels: Integers, rng: np.random.Generator) -> Integers:
        """A bootstrap sample of each class. Only large classes shrink to keep within `max_rows`."""
        sizes = np.bincount(labels)
        fair_share = np.minimum(sizes, self.max_rows // (4 * len(sizes)))
        draws = np.clip(sizes * self.max_rows // len(labels), np.maximum(fair_share, 1), sizes)
        return np.unique(stratified_bootstrap(labels, rng, draws))

    def _bag_rules(self, codes: Floats, labels: Integers, rng: np.random.Generator) -> Floats:
        """One sample's distinct rules, as lower bounds beside upper bounds."""
        discretizer = self.discretizer or BooleanReasoningDiscretizer(max_cuts=100)
        inducer = RoughSetClassifier(discretizer, self.reducer, shorten="cuts", max_reducts=1)
        width = codes.shape[1]
        rows = self._sample(labels, rng)
        seen = np.sort(rng.choice(width, math.ceil(self.column_share * width), replace=False))
        columns = Columns(
            tuple(self.columns_.names[j] for j in seen),
            tuple(self.columns_.categories[j] for j in seen),
        )
        cuts, table = inducer.discretise(codes[np.ix_(rows, seen)], labels[rows], columns)
        low, high = inducer.read_rules(table, inducer.find_reducts(table, rng), cuts, columns)
        bounds = np.repeat([[-np.inf, np.inf]], width, axis=1).repeat(len(low), axis=0)
        bounds[:, seen], bounds[:, width + seen] = low, high
        return np.asarray(bounds[~pd.DataFrame(bounds).duplicated().to_numpy()])
