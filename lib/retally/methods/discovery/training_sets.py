"""Stage 6: how rules become something that a network can be trained on."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from retally.methods.discovery.fill import filled
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Flags, Floats, Integers

FEWEST_COPIES, COPIES_PER_CASE, MOST_CELLS = 8000, 4, 5_000_000
N_EXAMPLES = 8192


@dataclass(frozen=True)
class TrainingSet:
    """Training rows for the networks. Bagging resamples their sources: rules, examples, cases."""

    inputs: Floats
    measured: Flags
    """Which inputs count in an RBF network's distances."""
    labels: Integers
    weights: Floats
    source: Integers


@dataclass(frozen=True)
class Intervals:
    """One input for each category and interval that the rules tell apart. A gap is all zeros."""

    column: Integers
    low: Floats
    high: Floats

    @classmethod
    def of(cls, rules: RuleSet) -> Self:
        """The pieces into which the rules' bounds cut each column that they mention."""
        pieces = []
        for j in np.flatnonzero(rules.mentions.any(axis=0)):
            if (categories := rules.columns.categories[j]) is not None:
                edges = np.arange(len(categories) + 1) - 0.5
            else:
                edges = np.unique(np.r_[-np.inf, rules.low[:, j], rules.high[:, j], np.inf])
            pieces.append(np.column_stack([np.full(len(edges) - 1, j), edges[:-1], edges[1:]]))
        column, low, high = np.vstack([np.empty((0, 3)), *pieces]).T
        return cls(column.astype(np.intp), low, high)

    def encode(self, codes: Floats) -> tuple[Floats, Flags]:
        """1 for the interval or category of each value. As in a rule, the zeros count too."""
        values = codes[:, self.column]
        inputs = (self.low < values) & (values <= self.high)
        return inputs.astype(float), np.ones_like(inputs)

    def training_set(self, rules: RuleSet) -> TrainingSet:
        """Each rule as a row, with zeros where it says nothing.

        Rules weigh as their support does, scaled so that each class keeps its share of the rows.
        """
        inside = (rules.low[:, self.column] <= self.low) & (self.high <= rules.high[:, self.column])
        inputs = (inside & rules.mentions[:, self.column]).astype(float)
        for j in np.unique(self.column):
            own = self.column == j
            # A condition that spans several intervals shares its 1 among them.
            inputs[:, own] /= np.maximum(inputs[:, own].sum(axis=1, keepdims=True), 1)
        rule, label = np.nonzero(rules.support)
        weights = rules.support * rules.class_sizes / np.maximum(rules.support.sum(axis=0), 1)
        return TrainingSet(
            inputs[rule], np.ones_like(inside[rule]), label, weights[rule, label], rule
        )

    def examples(self, rules: RuleSet, rng: np.random.Generator) -> TrainingSet:
        """Made-up rows that each meet a rule, which is drawn by its weight in `training_set`.

        A column on which the rule is silent gets a random interval, or is left a gap. That teaches
        what one row of zeros cannot: the rule holds whatever the other columns say.
        """
        rows = self.training_set(rules)
        evenly = (np.arange(N_EXAMPLES) + rng.random()) / N_EXAMPLES
        drawn = np.searchsorted(rows.weights.cumsum(), evenly * rows.weights.sum())
        inputs, gap_share = rows.inputs[drawn], rng.uniform(-0.2, 0.9, N_EXAMPLES)
        for j in np.unique(self.column):
            own = np.flatnonzero(self.column == j)
            silent = ~rules.mentions[rows.source[drawn], j]
            shown = np.flatnonzero(silent & (rng.random(N_EXAMPLES) >= gap_share))
            inputs[shown, rng.choice(own, len(shown))] = 1
        measured, source = np.ones(inputs.shape, dtype=bool), np.arange(N_EXAMPLES)
        return TrainingSet(inputs, measured, rows.labels[drawn], np.ones(N_EXAMPLES), source)


@dataclass(frozen=True)
class Scales:
    """A few ordered inputs for each column that the rules mention. A gap is all zeros.

    A number is replaced by its rank among the rules' bounds on its column, so the scale is
    finest where the rules draw most lines. That rank, from -1 to 1, and a flag that the value is
    known are the column's two inputs. Categories are one-hot.
    """

    categories: Intervals
    numeric: Integers
    bounds: list[Floats]
    ranks: list[Floats]

    @classmethod
    def of(cls, rules: RuleSet) -> Self:
        """The scales on which these rules see the table."""
        pieces = Intervals.of(rules)
        nominal = rules.columns.nominal[pieces.column]
        numeric = np.unique(pieces.column[~nominal])
        bounds, ranks = [], []
        for j in numeric:
            drawn = np.concatenate([rules.low[:, j], rules.high[:, j]])
            distinct, uses = np.unique(drawn[np.isfinite(drawn)], return_counts=True)
            bounds.append(distinct)
            ranks.append(2 * np.append(0, uses.cumsum()) / uses.sum() - 1)
        categories = Intervals(pieces.column[nominal], pieces.low[nominal], pieces.high[nominal])
        return cls(categories, numeric, bounds, ranks)

    @property
    def column(self) -> Integers:
        """The column that each input describes."""
        return np.concatenate([self.numeric, self.numeric, self.categories.column])

    def encode(self, codes: Floats) -> tuple[Floats, Flags]:
        """Ranks, then flags, then categories; and which of them are known."""
        known = ~np.isnan(codes)
        ranks = np.empty((len(codes), len(self.numeric)))
        for k, j in enumerate(self.numeric):
            ranks[:, k] = self.ranks[k][np.searchsorted(self.bounds[k], codes[:, j])]
        one_hot = self.categories.encode(codes)[0]
        for j in np.unique(self.categories.column):
            known[:, j] &= codes[:, j] >= 0  # an unseen category is a gap
        inputs = np.hstack([ranks, np.full_like(ranks, 0.5), 0.5 * one_hot])
        return inputs * known[:, self.column], known[:, self.column]

    def training_set(self, rules: RuleSet, codes: Floats, rng: np.random.Generator) -> TrainingSet:
        """Copies of the cases that the rules cover, partly hidden, labelled as the rules answer.

        The rules answer on the whole case, and each copy's label is drawn from their shares.
        About a fifth of the copies are complete; the rest lose from none to 90% of their inputs.
        """
        affordable = MOST_CELLS // max(len(self.column), 1)
        size = max(FEWEST_COPIES, min(COPIES_PER_CASE * len(codes), affordable))
        cases = rng.permutation(len(codes))[:size]
        votes = rules.votes(filled(codes, rules.columns)[cases], even_votes(rules))
        if (covered := votes.any(axis=1)).any():
            cases, votes = cases[covered], votes[covered]
        # Squaring quietens the stray votes of rules from samples that saw too little.
        answers = rules.shares(votes**2 if len(self.column) else 0 * votes)
        source = np.arange(size) % len(cases)
        share = rng.uniform(-0.2, 0.9, (size, 1))
        shown = (rng.random((size, codes.shape[1])) >= share)[:, self.column]
        inputs, known = self.encode(codes[cases])
        labels = (rng.random((size, 1)) > answers.cumsum(axis=1)[source, :-1]).sum(axis=1)
        return TrainingSet(
            inputs[source] * shown, known[source] & shown, labels, np.ones(size), source
        )


def even_votes(rules: RuleSet) -> Floats:
    """Each rule's class shares, over the number of rules that a typical row of the class matches.

    Voting by support would let the many broad rules of a common class drown those of a rare one.
    """
    return np.asarray(rules.consistency / np.maximum(rules.coverage.sum(axis=0), 1))
