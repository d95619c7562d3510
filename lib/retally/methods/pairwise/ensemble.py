"""Pairs of networks on complementary masks, combined by a table of their joint answers."""

from collections.abc import Iterator
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_random_state, check_scalar

from retally.methods.columns import AcceptsTables, TableEncoder, read_labels, read_table
from retally.methods.mlp import OPTIMISERS, Networks
from retally.methods.pairwise.rules import (
    Counts,
    count_rules,
    matched_counts,
    pattern_counts,
    shares,
    total_value,
    total_value_by_answers,
)
from retally.methods.shared import Floats, Integers, Singles, stratified_sample

MOST_CLASSES = 200
"""The rule table has classes^3 cells a pair."""
_ROWS_AT_ONCE = 8192
_OPTIONS = {
    "masks": ("real", "binary", "none"),
    "optimiser": OPTIMISERS,
    "lookup": ("pair", "pattern"),
    "spread": ("answers", "pairs"),
}


def draw_masks(
    n_networks: int, n_features: int, kind: str, rng: np.random.Generator, paired: bool = True
) -> Floats:
    """One mask a network; when `paired`, each odd row is one minus the row before it."""
    draws = rng.random((n_networks, n_features))
    # One feature cannot be shared out between binary partners, so both get it.
    if kind == "none" or (kind == "binary" and n_features == 1):
        return np.ones_like(draws)
    masks = draws
    if kind == "binary":
        masks = draws.round()
        # Leave each partner at least one feature.
        masks[np.arange(n_networks), draws.argmin(axis=1)] = 0
        masks[np.arange(n_networks), draws.argmax(axis=1)] = 1
    if paired:
        masks[1::2] = 1 - masks[::2]
    return masks


class PairwiseEnsembleClassifier(AcceptsTables, ClassifierMixin, BaseEstimator):
    """An ensemble of paired networks whose joint answers are looked up in a rule table.

    One network of a pair sees the features times a random mask w, its partner times 1 - w. On
    validation rows, a table counts the true classes behind each answer of each pair. A query
    goes to the class whose counts are large and even (Eq. 1).

    Parameters
    ----------
    n_networks : int
        An even number.
    hidden : int
        Tanh units in each network.
    epochs : int
    masks : {"real", "binary", "none"}
        Uniform in [0, 1], or 0 and 1. "none" is a control in which every network sees everything.
    paired : bool
        False is a control in which partners get independent masks.
    optimiser : {"momentum", "plain", "adam", "adaptive"}
    rate : float
        The learning rate.
    batch_size : int or None
        Smaller tables are trained in one batch.
    scale : bool
        Whether to standardise before masking. Gaps are filled and categories encoded either way.
    validation_share : float
        The share of each class that fills the rule table and trains no network.
    lookup : {"pair", "pattern"}
        Match each pair's answer alone, or the whole ensemble's at once.
    spread : {"answers", "pairs"}
        Eq. 1's standard deviation is over the summed counts of each kind of answer, or over the
        pairs' own counts. The latter is erratic with 4 or 6 networks: so few counts can be equal.
    eps : float
        Eq. 1's constant.
    n_jobs : int or None
        Threads for training; the result is the same for any number.
    random_state : int, RandomState or None

    Attributes
    ----------
    masks_ : ndarray of shape (n_networks, n_features)
    rule_table_ : ndarray of shape (pairs, classes, classes, classes)
        Counts by pair, first network's label, second network's label and true class.
    validation_rows_ : ndarray of bool
        Which rows filled the table.

    References
    ----------
    Mohammadi Jenghara and Ebrahimpour-Komleh (2015), "Rule Based Ensembles Using Pair Wise Neural
    Network Classifiers", International Journal of Intelligent Systems and Applications 7(4).

    Examples
    --------
    >>> from retally import load
    >>> wine = load("wine")
    >>> model = PairwiseEnsembleClassifier(random_state=0).fit(wine.X[::2], wine.y[::2])
    >>> model.score(wine.X[1::2], wine.y[1::2]) > 0.9
    True
    """

    def __init__(
        self,
        n_networks: int = 20,
        *,
        hidden: int = 10,
        epochs: int = 500,
        masks: str = "real",
        paired: bool = True,
        optimiser: str = "momentum",
        rate: float = 0.05,
        batch_size: int | None = 1024,
        scale: bool = True,
        validation_share: float = 1 / 3,
        lookup: str = "pair",
        spread: str = "answers",
        eps: float = 0.01,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_networks, self.hidden, self.epochs = n_networks, hidden, epochs
        self.masks, self.paired = masks, paired
        self.optimiser, self.rate, self.batch_size, self.scale = optimiser, rate, batch_size, scale
        self.validation_share, self.lookup = validation_share, lookup
        self.spread, self.eps = spread, eps
        self.n_jobs, self.random_state = n_jobs, random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Train the networks on part of the rows, and fill the rule table from the rest."""
        for _ in self.fit_in_stages(X, y, every=self.epochs):
            pass
        return self

    def fit_in_stages(self, X: Any, y: Any, every: int) -> Iterator[int]:
        """Pause each `every` epochs, fitted exactly as `fit` would be, and give the epoch."""
        self._check_parameters()
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, X, y)
        if not 2 <= len(self.classes_) <= MOST_CLASSES:
            raise ValueError(
                f"y has {len(self.classes_)} class(es); 2 to {MOST_CLASSES} are needed."
            )
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        for_split, for_masks = np.random.default_rng(seed).spawn(2)
        held = self.validation_rows_ = stratified_sample(labels, self.validation_share, for_split)
        self.encoder_ = TableEncoder(self.scale).fit(X)
        inputs = self.encoder_.encode(codes)
        self.masks_ = draw_masks(
            self.n_networks, codes.shape[1], self.masks, for_masks, self.paired
        )
        self.networks_ = Networks(
            self.masks_[:, self.encoder_.source_],
            len(self.classes_),
            hidden=self.hidden,
            optimiser=self.optimiser,
            rate=self.rate,
            batch_size=self.batch_size,
            seed=seed,
            n_jobs=self.n_jobs,
        )
        self.validation_labels_ = labels[held]
        for done in range(0, self.epochs, every):
            self.networks_.train(inputs[~held], labels[~held], min(every, self.epochs - done))
            self.validation_votes_ = self.networks_.predict_proba(inputs[held]).argmax(axis=2)
            self.rule_table_ = count_rules(self.validation_votes_, labels[held], len(self.classes_))
            yield min(done + every, self.epochs)

    def outputs(self, X: Any) -> Singles:
        """Each network's class probabilities, as (networks, rows, classes)."""
        return np.concatenate(list(self._outputs(X)), axis=1)

    def combine(self, outputs: NDArray[Any]) -> Floats:
        """Class shares from the outputs (networks, rows, classes) of the first few or all pairs."""
        votes = outputs.argmax(axis=2)
        if self.spread == "pairs":
            values = total_value(self.counts(votes), self.eps)
        else:
            values = total_value_by_answers(self.counts(votes), votes, self.eps)
        return shares(values, outputs.mean(axis=0))

    def counts(self, votes: Integers) -> Counts:
        """The matched counts (pairs, rows, classes) for the votes of the first few or all pairs."""
        if self.lookup == "pattern":
            known = self.validation_votes_[: len(votes)]
            return pattern_counts(known, self.validation_labels_, votes, len(self.classes_))
        return matched_counts(self.rule_table_[: len(votes) // 2], votes)

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the total value. These rank rows but are not calibrated."""
        return np.vstack([self.combine(outputs) for outputs in self._outputs(X)])

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with the largest total value."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def explain(self, X: Any) -> pd.DataFrame:
        """For each row, how many networks gave the answer, and the counts that bore it out."""
        blocks = []
        for outputs in self._outputs(X):
            votes, best = outputs.argmax(axis=2), self.combine(outputs).argmax(axis=1)
            counts = self.counts(votes).sum(axis=0)
            support = counts[np.arange(len(best)), best]
            blocks.append(
                np.column_stack([(votes == best).sum(axis=0), support, counts.sum(axis=1)])
            )
        names = ["networks agreeing", "counts for this class", "counts for all classes"]
        return pd.DataFrame(np.vstack(blocks), columns=names, index=getattr(X, "axes", [None])[0])

    def _outputs(self, X: Any) -> Iterator[Singles]:
        codes = read_table(self, X, reset=False)
        for start in range(0, len(codes), _ROWS_AT_ONCE):
            inputs = self.encoder_.encode(codes[start : start + _ROWS_AT_ONCE])
            yield self.networks_.predict_proba(inputs)

    def _check_parameters(self) -> None:
        for name in "n_networks", "hidden", "epochs":
            check_scalar(getattr(self, name), name, Integral, min_val=1)
        if self.n_networks % 2:
            raise ValueError(f"n_networks must be even, not {self.n_networks}.")
        for name, most in ("rate", None), ("eps", None), ("validation_share", 1):
            value = getattr(self, name)
            check_scalar(value, name, Real, min_val=0, max_val=most, include_boundaries="neither")
        if self.batch_size is not None:
            check_scalar(self.batch_size, "batch_size", Integral, min_val=1)
        for name, options in _OPTIONS.items():
            if getattr(self, name) not in options:
                raise ValueError(f"{name} must be one of {options}, not {getattr(self, name)!r}.")
