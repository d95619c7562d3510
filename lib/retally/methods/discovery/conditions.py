"""The conditions that a rule list may use: which they are, which rows meet them, their words."""

import math
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from retally.methods.columns import Columns
from retally.methods.discovery.rules import RuleSet
from retally.methods.shared import Flags, Floats, Integers

MOST_THRESHOLDS, MOST_NAMED, FEWEST_ROWS = 32, 4, 3


@dataclass(frozen=True)
class Condition:
    """``value <= threshold`` or, without a threshold, ``value in categories``; or its negation."""

    column: int
    threshold: float | None = None
    categories: tuple[int, ...] = ()
    negated: bool = False
    gap_meets: bool = False

    def holds(self, codes: Floats) -> Flags:
        """Which rows meet it."""
        values = codes[:, self.column]
        if self.threshold is None:
            inside = np.isin(values, self.categories)
        else:
            inside = values <= self.threshold
        return np.where(np.isnan(values), self.gap_meets, inside != self.negated)

    def reading_order(self) -> tuple[int, bool]:
        """Sorts by column, and a lower bound before an upper one."""
        return self.column, not self.negated

    def words(self, columns: Columns) -> str:
        """Such as ``age > 55``, ``pain is not typical`` or ``(chol <= 240 or missing)``."""
        name, values = columns.names[self.column], columns.categories[self.column]
        if self.threshold is not None:
            number = np.format_float_positional(self.threshold, trim="-")
            text = f"{name} {'>' if self.negated else '<='} {number}"
        elif values is None or not self.categories:
            return f"{name} is {'known' if self.negated else 'missing'}"
        else:
            listed = ", ".join(str(values[k]) for k in self.categories)
            listed = f"in {{{listed}}}" if len(self.categories) > 1 else listed
            text = f"{name} is {'not ' if self.negated else ''}{listed}"
        return f"({text} or missing)" if self.gap_meets else text


def candidate_conditions(rules: RuleSet, codes: Floats, labels: Integers) -> list[Condition]:
    """The conditions to choose from, column by column, with similar ones side by side."""
    found = []
    for j, categories in enumerate(rules.columns.categories):
        known = ~np.isnan(codes[:, j])
        if not known.any():
            continue
        if categories is None:
            cuts = _thresholds(np.r_[rules.low[:, j], rules.high[:, j]], np.sort(codes[known, j]))
            own = [Condition(j, cut, negated=above) for above in (False, True) for cut in cuts]
        else:
            sets = _category_sets(codes[known, j].astype(np.intp), labels[known])
            own = [Condition(j, categories=named) for named in sets]
            # "is not" is offered only where it is shorter than naming the other categories.
            own += [
                replace(c, negated=True) for c in own if 2 * len(c.categories) < len(categories)
            ]
        found += own
        if not known.all():
            found += [replace(condition, gap_meets=True) for condition in own]
            found += [Condition(j, gap_meets=True), Condition(j, negated=True)]
    return found


def _thresholds(bounds: Floats, values: Floats) -> list[float]:
    """Round numbers near the quartiles, and where the pooled rules draw most lines."""
    bounds = np.sort(bounds[np.isfinite(bounds)])
    quartiles = np.quantile(values, [0.25, 0.5, 0.75])
    picked = np.union1d(bounds[:: max(len(bounds) // MOST_THRESHOLDS, 1)], quartiles)
    if (values == values.round()).all():
        picked = np.floor(picked)
    return sorted({_rounded(cut, values) for cut in picked.tolist()})


def _rounded(cut: float, values: Floats) -> float:
    """The roundest number nearby. Of the rows on the cut's smaller side, 3% may change sides."""
    below = np.searchsorted(values, cut, side="right")
    slack, reach = 0.03 * min(below, len(values) - below), 0.1 * values.std()
    coarsest = -math.ceil(math.log10(abs(cut) or 1))
    for digits in range(coarsest, coarsest + 16):
        short = round(cut, digits) + 0.0  # never -0
        moved = abs(np.searchsorted(values, short, side="right") - below)
        if abs(short - cut) <= reach and moved <= slack:
            return short
    return cut


def _category_sets(values: Integers, labels: Integers) -> list[tuple[int, ...]]:
    """Single categories, and the few in which a class is commonest or rarest.

    A category of very few rows is never named: it says little, and may be a person's id.
    """
    counts = np.zeros((values.max() + 1, labels.max() + 1))
    np.add.at(counts, (values, labels), 1)
    sizes = counts.sum(axis=1)
    common = np.argsort(-sizes, kind="stable")[:MOST_THRESHOLDS]
    common = np.sort(common[sizes[common] >= FEWEST_ROWS])
    sets: set[tuple[int, ...]] = {(k,) for k in common.tolist()}
    if 4 <= len(common) <= 5:
        sets.update(combinations(common.tolist(), 2))
    for shares in counts[common].T / sizes[common]:
        ranked = common[np.argsort(shares, kind="stable")].tolist()
        for size in range(2, min(MOST_NAMED, len(common) // 2) + 1):
            sets.update([tuple(sorted(ranked[:size])), tuple(sorted(ranked[-size:]))])
    return sorted(sets)


def nearest_conditions(rules: RuleSet, conditions: list[Condition]) -> Integers:
    """(rules, 2 * columns): the position of the condition most like each bound, or -1."""
    nearest = np.full((len(rules), 2, len(rules.columns.names)), -1)
    distance = np.full(nearest.shape, np.inf)
    for position, condition in enumerate(conditions):
        j, side = condition.column, int(condition.negated)
        bound = (rules.low if condition.negated else rules.high)[:, j]
        if condition.threshold is not None:
            away = np.abs(bound - condition.threshold)
        elif len(condition.categories) == 1 and not condition.negated:
            away = np.where(bound - 0.5 == condition.categories[0], 0, np.inf)
        else:
            continue
        closer = away < distance[:, side, j]
        nearest[closer, side, j], distance[closer, side, j] = position, away[closer]
    return nearest.reshape(len(rules), -1)
