"""A short ordered list of rules, distilled from the pipeline's thousands."""

from numbers import Integral
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils import check_scalar
from sklearn.utils.class_weight import compute_class_weight

from retally.methods.columns import AcceptsTables, read_labels, read_table
from retally.methods.discovery.annealing import Cases, Proposals, anneal, class_weights, pruned
from retally.methods.discovery.conditions import Condition, candidate_conditions, nearest_conditions
from retally.methods.discovery.fill import as_frame, filled
from retally.methods.discovery.pipeline import SKIP, DiscoveryPipeline
from retally.methods.discovery.rules import RuleSet
from retally.methods.discovery.training_sets import even_votes
from retally.methods.display import ReadableFrame, ReadableSeries
from retally.methods.shared import Floats, Integers, generator, tally

SYNTHETIC_ROWS, SWAPPED_SHARE, OWN_VOTE = 4000, 0.2, 0.5
# In the search a condition must earn this much accuracy, and this part of a row on top.
LEAST_GAIN, LEAST_ROWS = 0.0003, 0.25


class RuleListClassifier(AcceptsTables, ClassifierMixin, BaseEstimator):
    """A few rules to read from the top: the first that a row meets decides it.

    This is ours, and no part of the paper. The pipeline's pooled rules label synthetic rows near
    the real ones. Simulated annealing then shortens, retunes and orders pooled rules into the list
    that best fits both kinds of row. A gap meets a condition only if that says "missing".

    Parameters
    ----------
    max_rules : int
        The most rules, counting the default. They have at most twice as many conditions in all.
    random_state : int, optional
    class_weight : "balanced" or dict, optional
        With "balanced" every class counts alike, so that a rare one gets rules too. The
        probabilities are then those of a population whose classes are equally common.
    pipeline : DiscoveryPipeline, optional
        Where the pooled rules come from. A copy is fitted, without its networks.
    n_steps : int
        The changes that the search tries.

    Attributes
    ----------
    rules_ : DataFrame
        In order, the default last: the `rule` in words, its `decision`, its `support` (the training
        rows that it decides), its `accuracy` on those, and what it does `on_gap`.
    conditions_ : list of list of Condition
        Those of each rule. The default has none.
    probabilities_ : ndarray of shape (rules, classes)

    References
    ----------
    Rivest (1987), "Learning decision lists", Machine Learning 2, 229-246.

    Examples
    --------
    >>> from retally import load
    >>> iris = load("iris")
    >>> model = RuleListClassifier(max_rules=3, random_state=0).fit(iris.X, iris.y)
    >>> sorted(model.rules_.decision), model.score(iris.X, iris.y) > 0.95
    (['setosa', 'versicolor', 'virginica'], True)
    """

    classes_: NDArray[Any]

    def __init__(
        self,
        max_rules: int = 12,
        random_state: int | None = None,
        class_weight: str | dict[Any, float] | None = None,
        pipeline: DiscoveryPipeline | None = None,
        n_steps: int = 200_000,
    ) -> None:
        self.max_rules = max_rules
        self.random_state = random_state
        self.class_weight = class_weight
        self.pipeline = pipeline
        self.n_steps = n_steps

    def fit(self, X: Any, y: Any) -> Self:
        """Pool the rules, and distil the list from them."""
        check_scalar(self.max_rules, "max_rules", Integral, min_val=1)
        check_scalar(self.n_steps, "n_steps", Integral, min_val=100)
        codes = read_table(self, X, reset=True)
        labels = read_labels(self, codes, y)
        rng = generator(self.random_state)
        pipeline = clone(self.pipeline or DiscoveryPipeline())
        pipeline.set_params(learner=SKIP, random_state=int(rng.integers(2**31)))
        pipeline.fit(as_frame(codes, self.columns_), labels)
        self._distil(pipeline.rule_set_, codes, labels, rng)
        self.rules_ = self._describe(codes, labels)
        return self

    def predict_proba(self, X: Any) -> Floats:
        """The class shares under the rule that decides each row."""
        deciding = self._deciding(read_table(self, X, reset=False))
        return self.probabilities_[deciding]

    def predict(self, X: Any) -> NDArray[Any]:
        """The class of the rule that decides each row."""
        best = self.predict_proba(X).argmax(axis=1)
        return np.asarray(self.classes_[best])

    def explain(self, X: Any) -> pd.Series:
        """The rule that decides each row, in words."""
        deciding = self._deciding(read_table(self, X, reset=False))
        index = X.index if isinstance(X, pd.DataFrame) else None
        return ReadableSeries(self.rules_["rule"].to_numpy()[deciding], index=index, name="rule")

    def _distil(
        self, pool: RuleSet, codes: Floats, labels: Integers, rng: np.random.Generator
    ) -> None:
        """Learn `conditions_` and `probabilities_`."""
        weights = compute_class_weight(
            self.class_weight, classes=self.classes_, y=self.classes_[labels]
        )
        if not (weights.min() >= 0 and 0 < weights.max() < np.inf):
            raise ValueError("class_weight must be finite, never negative and not all zero.")
        weights /= weights[labels].sum()
        conditions = candidate_conditions(pool, codes, labels)
        cases = _cases(pool, conditions, codes, labels, weights, rng)
        # Unequal weights leave fewer effective rows, and chance gains are then larger.
        one_row = (weights[labels] ** 2).sum()
        price = LEAST_GAIN + LEAST_ROWS * one_row
        sizes = int(self.max_rules) - 1, 2 * int(self.max_rules)
        rules = anneal(cases, _proposals(pool, conditions), *sizes, price, int(self.n_steps), rng)
        # What stays must put more than one real row right, whatever it did for synthetic ones.
        real = cases._replace(weights=np.column_stack([weights, 0 * weights]))
        rules = pruned(rules, real, 1.05 * one_row)
        self.conditions_ = [
            sorted((conditions[k - 1] for k in set(rule) - {0}), key=Condition.reading_order)
            for rule in rules
        ] + [[]]
        # Half a row of each class keeps a small rule from claiming certainty.
        counts = class_weights(rules, cases) / one_row + 0.5
        self.probabilities_: Floats = counts / counts.sum(axis=1, keepdims=True)

    def _deciding(self, codes: Floats) -> Integers:
        """The position of the first rule that each row meets."""
        meets = np.ones((len(self.conditions_), len(codes)), dtype=bool)
        for r, rule in enumerate(self.conditions_):
            for condition in rule:
                meets[r] &= condition.holds(codes)
        return np.asarray(meets.argmax(axis=0))

    def _describe(self, codes: Floats, labels: Integers) -> pd.DataFrame:
        deciding, decisions = self._deciding(codes), self.probabilities_.argmax(axis=1)
        *rules, _ = self.conditions_
        tests = [" AND ".join(c.words(self.columns_) for c in rule) for rule in rules]
        openings = [f"{'ELSE IF' if r else 'IF'} {test} THEN" for r, test in enumerate(tests)]
        openings.append("ELSE" if rules else "ALWAYS")
        names = self.classes_[decisions]
        return ReadableFrame(
            {
                "rule": [f"{words} {name}" for words, name in zip(openings, names, strict=True)],
                "decision": names,
                "support": np.bincount(deciding, minlength=len(names)),
                "accuracy": pd.Series(decisions[deciding] == labels).groupby(deciding).mean(),
                "on_gap": [self._on_gap(rule) for rule in self.conditions_],
            },
            index=range(len(names)),
        )

    def _on_gap(self, rule: list[Condition]) -> str:
        needed = dict.fromkeys(self.columns_.names[c.column] for c in rule if not c.gap_meets)
        if not needed:
            return "applies"
        if any(condition.gap_meets for condition in rule):
            return f"skipped without {' or '.join(needed)}"
        return "skipped"


def _cases(
    pool: RuleSet,
    conditions: list[Condition],
    codes: Floats,
    labels: Integers,
    weights: Floats,
    rng: np.random.Generator,
) -> Cases:
    """The real rows, and synthetic ones that carry up to half of the weight."""
    synthetic, answers = _synthetic_rows(pool, codes, labels, weights, rng)
    share = min(0.5, SYNTHETIC_ROWS / (SYNTHETIC_ROWS + len(codes)))
    by_block = np.column_stack([(1 - share) * weights, np.full_like(weights, share / len(answers))])
    blocks = np.concatenate([2 * labels, 2 * answers + 1])
    return Cases.of(conditions, np.vstack([codes, synthetic]), blocks, by_block)


def _synthetic_rows(
    pool: RuleSet, codes: Floats, labels: Integers, weights: Floats, rng: np.random.Generator
) -> tuple[Floats, Integers]:
    """Real rows with some cells swapped for other rows', and the classes that the pool gives them.

    They show the search what lies between the real rows, so that it cannot fit those by luck.
    """
    originals = rng.choice(len(codes), (SYNTHETIC_ROWS, 1), p=weights[labels])
    donors = rng.integers(len(codes), size=(SYNTHETIC_ROWS, codes.shape[1]))
    sources = np.where(rng.random(donors.shape) < SWAPPED_SHARE, donors, originals)
    complete = np.take_along_axis(filled(codes, pool.columns), sources, axis=0)
    shares = pool.shares(pool.votes(complete, even_votes(pool)))
    own = tally(labels[originals], len(weights), np.ones(originals.shape))
    # The pool knows a rare class only near its few rows. Its votes are scaled until each class
    # wins about as many rows as it gave.
    for _ in range(30):
        won = np.bincount(shares.argmax(axis=1), minlength=len(weights))
        shares *= ((own.sum(axis=0) + 1) / (won + 1)) ** 0.3
    votes = shares / shares.sum(axis=1, keepdims=True) + OWN_VOTE * own
    return np.take_along_axis(codes, sources, axis=0), votes.argmax(axis=1)


def _proposals(pool: RuleSet, conditions: list[Condition]) -> Proposals:
    """The pooled rules in terms of `conditions`, numbered from 1, after one empty rule."""
    nearest = nearest_conditions(pool, conditions) + 1
    lengths = np.count_nonzero(nearest, axis=1)
    return Proposals(
        pooled=np.append(0, nearest[nearest > 0]),
        starts=np.cumsum([0, 1, *lengths[lengths > 0]]),
        column=np.array([-1, *(condition.column for condition in conditions)]),
    )
