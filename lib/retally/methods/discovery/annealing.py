"""The search for a short rule list: simulated annealing, with sets of rows held as bits.

A list is an array (rules, conditions) of positions in a table of conditions. Position 0 is the
empty condition, which every row meets, and a rule of empty conditions is no rule.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from retally.methods.compiling import kernel
from retally.methods.discovery.conditions import Condition
from retally.methods.shared import Floats, Integers

LONGEST_RULE, STAGES = 6, 100
# Temperatures are in units of accuracy.
HOTTEST, COLDEST = 0.003, 0.00015


class Cases(NamedTuple):
    """The rows that score a list, in blocks of one class and weight that fill whole words."""

    bits: NDArray[np.uint64]
    """(conditions, words): which rows meet each condition."""
    starts: NDArray[np.uint64]
    weights: Floats
    """(classes, blocks of each): the weight of one row."""

    @classmethod
    def of(
        cls, conditions: Sequence[Condition], codes: Floats, blocks: Integers, weights: Floats
    ) -> Self:
        """Pack the rows. `blocks` holds each one's position in the flattened `weights`."""
        members = [np.flatnonzero(blocks == block) for block in range(weights.size)]
        padded = [np.pad(rows, (0, -len(rows) % 64), constant_values=-1) for rows in members]
        order = np.concatenate(padded)
        table = np.asfortranarray(codes[order])
        bits = [np.packbits(order >= 0), *(np.packbits(c.holds(table)) for c in conditions)]
        starts = np.cumsum([0, *map(len, padded)]) // 64
        return cls(np.array(bits).view(np.uint64), starts.astype(np.uint64), weights)


class Proposals(NamedTuple):
    """Where the search gets its ideas."""

    pooled: Integers
    """The conditions of all the pooled rules, end to end."""
    starts: Integers
    """Where each pooled rule starts, and the last one ends."""
    column: Integers
    """The column of each condition, in ascending order."""


@kernel
def anneal(
    cases: Cases,
    proposals: Proposals,
    n_rules: int,
    max_conditions: int,
    price: float,
    n_steps: int,
    rng: np.random.Generator,
) -> Integers:
    """The best list met, by its accuracy less `price` for each condition."""
    current = np.zeros((n_rules, LONGEST_RULE), dtype=np.intp)
    best = current.copy()
    for stage in range(STAGES if n_rules else 0):
        temperature = HOTTEST * (COLDEST / HOTTEST) ** (stage / STAGES)
        # The last fifth of the search goes by accuracy alone.
        softness = max(1 - 1.25 * stage / STAGES, 0.0)
        merit = _merit(current, cases, price, softness)
        best_merit = _merit(best, cases, price, softness)
        for _ in range(n_steps // STAGES):
            changed = _changed(current, proposals, rng)
            if np.count_nonzero(changed) > max_conditions:
                continue
            new_merit = _merit(changed, cases, price, softness)
            if new_merit > merit - temperature * rng.exponential():
                current, merit = changed, new_merit
                if merit > best_merit:
                    best, best_merit = current, merit
    return best


def pruned(rules: Integers, cases: Cases, price: float) -> Integers:
    """Drop the rules and conditions that do not earn `price` on these cases, the weakest first."""
    while True:
        rules = rules[rules.any(axis=1)]
        options = [rules]
        for part in [*range(len(rules)), *map(tuple, np.argwhere(rules))]:
            options.append(rules.copy())
            options[-1][part] = 0
        best = np.argmax([_merit(option, cases, price, 0.0) for option in options])
        if best == 0:
            return rules
        rules = options[best]


@kernel
def _merit(rules: Integers, cases: Cases, price: float, softness: float) -> float:
    """Accuracy, or with `softness` Gini purity, which also rewards a step towards a good rule."""
    weights = class_weights(rules, cases)
    merit = -price * np.count_nonzero(rules)
    for r in range(len(weights)):
        largest, total, squares = 0.0, 1e-12, 0.0
        for c in range(weights.shape[1]):
            largest = max(largest, weights[r, c])
            total += weights[r, c]
            squares += weights[r, c] ** 2
        merit += (1 - softness) * largest + softness * squares / total
    return float(merit)


@kernel
def class_weights(rules: Integers, cases: Cases) -> Floats:
    """(rules and the default, classes): the weight of the rows that each rule decides."""
    bits, (n_classes, n_blocks) = cases.bits, cases.weights.shape
    weights = np.zeros((len(rules) + 1, n_classes))
    undecided, fires = bits[0].copy(), bits[0].copy()
    for r in range(len(rules) + 1):
        if r < len(rules) and not rules[r].any():
            continue
        for w in range(len(fires)):
            fires[w] = undecided[w]
        for k in range(rules.shape[1] if r < len(rules) else 0):
            condition = rules[r, k]
            if condition != 0:
                for w in range(len(fires)):
                    fires[w] &= bits[condition, w]
        for w in range(len(fires)):
            undecided[w] ^= fires[w]
        for c in range(n_classes):
            for b in range(n_blocks):
                block, rows = c * n_blocks + b, 0
                for word in range(cases.starts[block], cases.starts[block + 1]):
                    rows += _count_bits(fires[word])
                weights[r, c] += rows * cases.weights[c, b]
    return weights


@kernel
def _changed(rules: Integers, proposals: Proposals, rng: np.random.Generator) -> Integers:
    """A copy of the list with one random change."""
    pooled, starts, column = proposals
    rules = rules.copy()
    while True:  # until the change suits the slot: an empty one can only be filled
        r, k, kind = _draw(0, len(rules), rng), _draw(0, LONGEST_RULE, rng), rng.random()
        if kind < 0.32 or rules[r, k]:
            break
    moves = False
    if kind < 0.1:  # a pooled rule, shortened
        source, rules[r], moves = _draw(0, len(starts) - 1, rng), 0, rng.random() < 0.7
        for k in range(_draw(1, 4, rng)):
            rules[r, k] = pooled[_draw(starts[source], starts[source + 1], rng)]
    elif kind < 0.25 or kind > 0.87:  # a condition, as often as the pooled rules use it
        rules[r, k] = pooled[_draw(0, len(pooled), rng)]
    elif kind < 0.32:  # any condition
        rules[r, k] = _draw(0, len(column), rng)
    elif kind < 0.42:
        rules[r, k] = 0
    elif kind < 0.45:
        rules[r] = 0
    elif kind < 0.6:  # a nearby threshold
        rules[r, k] = (rules[r, k] + _draw(-3, 4, rng)) % len(column)
    elif kind < 0.75:  # another condition on the same column
        j = column[rules[r, k]]
        rules[r, k] = _draw(np.searchsorted(column, j), np.searchsorted(column, j + 1), rng)
        moves = rng.random() < 0.3
    else:
        moves = True
    if moves:
        place = _draw(0, len(rules), rng)
        step = 1 if place > r else -1
        for a in range(r, place, step):
            for k in range(LONGEST_RULE):
                rules[a, k], rules[a + step, k] = rules[a + step, k], rules[a, k]
    return rules


@kernel
def _draw(low: int, high: int, rng: np.random.Generator) -> int:
    """As `rng.integers`, which numba makes many times slower."""
    return int(low + int(rng.random() * (high - low)))


@kernel
def _count_bits(word: np.uint64) -> int:
    """The compiler knows this loop, and emits the processor's own instruction for it."""
    count = 0
    while word:
        word &= word - np.uint64(1)
        count += 1
    return count
