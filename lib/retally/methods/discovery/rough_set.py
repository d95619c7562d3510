"""Stage 4: from a labelled table to rules, by way of cuts and reducts."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin

from retally.methods.columns import AcceptsTables, Columns, read_labels, read_table
from retally.methods.discovery.boolean_reasoning import BooleanReasoningDiscretizer
from retally.methods.discovery.discernibility import DecisionTable
from retally.methods.discovery.discretizers import Discretizer
from retally.methods.discovery.fill import filled
from retally.methods.discovery.object_reducts import object_reducts
from retally.methods.discovery.reducts import (
    draw_subtables,
    frequent_reducts,
    genetic_reducts,
    greedy_reduct,
    johnson_reduct,
    stability,
)
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Flags, Floats, Integers, generator

REDUCERS = ("dynamic", "frequent", "genetic", "greedy", "johnson")
SHORTENINGS = ("intervals", "cuts", None)
STABLE = 0.7
CANDIDATES_PER_REDUCT = 20


class RuleVoter(AcceptsTables, ClassifierMixin, BaseEstimator):
    """A classifier whose fitted `rule_set_` answers by voting."""

    rule_set_: RuleSet

    @property
    def rules_(self) -> pd.DataFrame:
        """One line a rule: its sentence, decision, support, consistency and coverage."""
        return self.rule_set_.frame()

    def predict_proba(self, X: Any) -> Floats:
        """The matching rules' support for each class; the class shares if none matches."""
        codes = read_table(self, X, reset=False)
        return self.rule_set_.shares(self.rule_set_.votes(codes))

    def predict(self, X: Any) -> NDArray[Any]:
        """The class with most votes."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])


class RoughSetClassifier(RuleVoter):
    """Cut the numeric columns, find reducts, and read one rule off each row for each reduct.

    Gaps in training rows are filled with the mean or mode. In a query, a gap meets no condition.

    Parameters
    ----------
    discretizer : Discretizer, optional
        Boolean reasoning by default. Columns that are not numeric are never cut.
    reducer : {"dynamic", "frequent", "genetic", "greedy", "johnson"}
        "dynamic" keeps the genetic search's reducts that are also reducts of 70% of 50 random
        subtables or, if there is none, the most stable. "frequent" searches the subtables
        themselves, as the paper does, and keeps the reducts that most of them share. "johnson" is
        ROSETTA's reducer: its shortened rules draw on all the columns, and its time is quadratic
        in the rows.
    shorten : {"intervals", "cuts", None}
        Shorten each rule to a reduct of its own row, by dropping whole conditions ("intervals")
        or also one end of an interval ("cuts"). With None, a rule lists its reduct in full.
    max_reducts : int
        The most stable, then the shortest, are kept. Below 10, the search is shorter too.
    random_state : int, optional

    Attributes
    ----------
    cuts_ : list of ndarray
        The discretiser's cuts, rounded as far as leaves every training row where it was.
    reducts_ : list of tuple of str
        Each is a reduct of the whole discretised table or, with "frequent", of a subtable.
    stability_ : ndarray
        The share of the subtables in which each is a reduct.
    rules_ : DataFrame
    rule_set_ : RuleSet
        The same rules, for filtering, learning and `to_csv`.

    References
    ----------
    Pawlak (1982), "Rough sets", Int. J. of Computer and Information Sciences 11, 341-356.
    Bazan, Skowron and Synak (1994), "Dynamic reducts as a tool for extracting laws from decisions
    tables", ISMIS, 346-355.

    Examples
    --------
    >>> from retally import load
    >>> iris = load("iris")
    >>> RoughSetClassifier(random_state=0).fit(iris.X, iris.y).rules_.rule[0]
    'IF petal_length <= 2.45 THEN setosa'
    """

    def __init__(
        self,
        discretizer: Discretizer | None = None,
        reducer: str = "dynamic",
        shorten: str | None = "intervals",
        max_reducts: int = 10,
        random_state: int | None = None,
    ) -> None:
        self.discretizer = discretizer
        self.reducer = reducer
        self.shorten = shorten
        self.max_reducts = max_reducts
        self.random_state = random_state

    def fit(self, X: Any, y: Any) -> Self:
        """Induce the rules."""
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        codes = filled(codes, self.columns_)
        rng = generator(self.random_state)
        self.cuts_, table = self.discretise(codes, labels, self.columns_)
        reducts = self.find_reducts(table, rng)
        self.reducts_ = [tuple(self.columns_.names[j] for j in reduct) for reduct in reducts]
        # Fresh subtables, since those that chose the reducts would flatter them.
        self.stability_ = stability(table, reducts, draw_subtables(len(codes), rng))
        bounds = self.read_rules(table, reducts, self.cuts_, self.columns_)
        self.rule_set_ = RuleSet.counted(self.columns_, self.classes_, bounds, codes, labels)
        return self

    def discretise(
        self, codes: Floats, labels: Integers, columns: Columns
    ) -> tuple[list[Floats], DecisionTable]:
        """The cuts of a table without gaps, and the decision table that they make of it."""
        discretizer = self.discretizer or BooleanReasoningDiscretizer()
        cuts = discretizer.find_cuts(codes, labels, columns)
        discrete = codes.copy()
        for j in np.flatnonzero(~columns.nominal):
            cuts[j] = _readable(cuts[j], codes[:, j])
            discrete[:, j] = np.searchsorted(cuts[j], codes[:, j])
        return cuts, DecisionTable.of(discrete, labels)

    def find_reducts(self, table: DecisionTable, rng: np.random.Generator) -> list[Integers]:
        """The reducts that the rules will come from."""
        if self.reducer not in REDUCERS:
            raise ValueError(f"reducer must be one of {REDUCERS}, not {self.reducer!r}.")
        if self.max_reducts < 1:
            raise ValueError(f"max_reducts must be at least 1, not {self.max_reducts}.")
        if self.reducer in ("greedy", "johnson"):
            return [greedy_reduct(table) if self.reducer == "greedy" else johnson_reduct(table)]
        if self.reducer == "frequent":
            return frequent_reducts(table, rng, 3 * self.max_reducts)[: self.max_reducts]
        reducts = genetic_reducts(table, rng, generations=min(30, 3 * self.max_reducts))
        if self.reducer == "dynamic" and len(reducts) > 1:
            reducts = reducts[: CANDIDATES_PER_REDUCT * self.max_reducts]
            shares = stability(table, reducts, draw_subtables(len(table.labels), rng))
            order = np.argsort(-shares, kind="stable")
            reducts = [reducts[i] for i in order if shares[i] >= min(STABLE, shares.max())]
        return reducts[: self.max_reducts]

    def read_rules(
        self, table: DecisionTable, reducts: list[Integers], cuts: list[Floats], columns: Columns
    ) -> tuple[Floats, Floats]:
        """The lower and upper bounds of every distinct row's rule under every reduct."""
        if self.shorten not in SHORTENINGS:
            raise ValueError(f"shorten must be one of {SHORTENINGS}, not {self.shorten!r}.")
        if self.reducer != "frequent":
            return self._bounds_under(table, reducts, cuts, columns)
        # A subtable's reduct may confuse a few rows, whose rules then have several classes.
        each = [self._bounds_under(table.seen_through(r), [r], cuts, columns) for r in reducts]
        return np.vstack([low for low, _ in each]), np.vstack([high for _, high in each])

    def _bounds_under(
        self, table: DecisionTable, reducts: list[Integers], cuts: list[Floats], columns: Columns
    ) -> tuple[Floats, Floats]:
        source, tests, edges = _tests(table, cuts, columns, self.shorten == "cuts")
        if self.shorten is None:
            kept = [
                np.isin(source, reduct) & np.ones(tests.codes.shape, bool) for reduct in reducts
            ]
        elif self.reducer == "johnson":
            kept = [np.zeros(tests.codes.shape, bool)]
            for row in range(len(tests.codes)):
                kept[0][row, johnson_reduct(tests, row)] = True
        else:
            kept = [object_reducts(tests, np.flatnonzero(np.isin(source, r))) for r in reducts]
        lows, highs = zip(*(_bounds(table, tests, source, edges, k) for k in kept), strict=True)
        return np.vstack(lows), np.vstack(highs)


def _readable(cuts: Floats, values: Floats) -> Floats:
    """Round each cut to three digits of the gap it lies in, so that rules apply as they print."""
    if not len(cuts):
        return cuts
    values = np.concatenate([[-np.inf], np.sort(values), [np.inf]])
    above = np.searchsorted(values, cuts, side="right")
    rounded = []
    for cut, low, high in zip(
        *np.array([cuts, values[above - 1], values[above]]).tolist(), strict=True
    ):
        short = round(cut, 2 - math.floor(math.log10(high - low))) if high - low < np.inf else cut
        rounded.append(short + 0.0 if low <= short < high else cut)
    return np.array(rounded)


def _tests(
    table: DecisionTable, cuts: list[Floats], columns: Columns, each_cut: bool
) -> tuple[Integers, DecisionTable, list[Floats]]:
    """The conditions a rule may keep or drop: their source columns, values and interval edges."""
    source: list[int] = []
    values: list[Any] = []
    edges: list[Any] = []
    for j, (column, categories) in enumerate(zip(table.codes.T, columns.categories, strict=True)):
        if categories is not None:
            parts = [(column, np.arange(len(categories) + 2) - 0.5)]
        elif each_cut and len(cuts[j]):
            parts = [(column > k, np.array([-np.inf, c, np.inf])) for k, c in enumerate(cuts[j])]
        else:
            parts = [(column, np.concatenate([[-np.inf], cuts[j], [np.inf]]))]
        source += [j] * len(parts)
        values += [part for part, _ in parts]
        edges += [part for _, part in parts]
    codes = np.column_stack(values).astype(np.int32, order="C")
    tests = DecisionTable(codes, table.decisions, table.distinct_row, table.labels)
    return np.array(source), tests, edges


def _bounds(
    table: DecisionTable, tests: DecisionTable, source: Integers, edges: list[Floats], kept: Flags
) -> tuple[Floats, Floats]:
    low, high = np.full(table.codes.shape, -np.inf), np.full(table.codes.shape, np.inf)
    for t, j in enumerate(source):
        rows = np.flatnonzero(kept[:, t])
        value = tests.codes[rows, t]
        low[rows, j] = np.maximum(low[rows, j], edges[t][value])
        high[rows, j] = np.minimum(high[rows, j], edges[t][value + 1])
    return low, high
