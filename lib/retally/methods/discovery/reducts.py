"""Stage 4: searches for reducts. Each result discerns all that the table does, and is minimal."""

from collections import Counter
from itertools import combinations
from typing import Any

import numpy as np

from retally.methods.compiling import kernel
from retally.methods.discovery.discernibility import DecisionTable
from retally.methods.shared import Codes, Flags, Floats, Integers

SUBTABLE_SHARES = (0.5, 0.6, 0.7, 0.8, 0.9)
MAX_CLAUSES = 1000


def greedy_reduct(table: DecisionTable) -> Integers:
    """Keep adding the column that separates most pairs not yet separated, then prune.

    This is Johnson's heuristic with one clause for each pair of distinct rows. Its time is
    linear in the rows, since the pairs are counted in blocks. Ties go to the first column.
    """
    if not table.width:
        return np.empty(0, dtype=np.intp)
    by_decision = np.argsort(table.decisions, kind="stable")
    by_column = np.ascontiguousarray(table.codes[by_decision].T)
    return table.pruned(_greedy_columns(by_column, table.decisions[by_decision]))


@kernel
def _greedy_columns(by_column: Codes, decisions: Integers) -> Integers:
    """Rows stay ordered by block and, within a block, by decision."""
    width, n = by_column.shape
    rows, block = np.arange(n), np.zeros(n, dtype=np.intp)
    n_values = by_column.max() + 1
    chosen = np.empty(width, dtype=np.intp)
    for step in range(width + 1):
        rows, block = _unsettled(rows, block, decisions)
        if not len(rows):
            return chosen[:step]
        cell = np.zeros(len(rows), dtype=np.intp)
        for i in range(1, len(rows)):
            new = block[i] != block[i - 1] or decisions[rows[i]] != decisions[rows[i - 1]]
            cell[i] = cell[i - 1] + new
        confused = np.full(width, n * n)
        for j in range(width):
            if j not in chosen[:step]:
                values = by_column[j][rows]
                confused[j] = _ties(values, block, n_values) - _ties(values, cell, n_values)
        chosen[step] = confused.argmin()
        values = by_column[chosen[step]][rows]
        order = _counting_order(values, n_values)
        rows, values, parent = rows[order], values[order], block[order]
        block[0] = 0
        for i in range(1, len(rows)):
            block[i] = block[i - 1] + (parent[i] != parent[i - 1] or values[i] != values[i - 1])
    return chosen


@kernel
def _unsettled(rows: Integers, block: Integers, decisions: Integers) -> tuple[Integers, Integers]:
    """Drop the blocks that hold one decision only."""
    mixed = np.zeros(block[-1] + 1, dtype=np.bool_)
    for i in range(1, len(rows)):
        if block[i] == block[i - 1] and decisions[rows[i]] != decisions[rows[i - 1]]:
            mixed[block[i]] = True
    return rows[mixed[block]], block[mixed[block]]


@kernel
def _ties(values: Codes, group: Integers, n_values: int) -> int:
    """The number of pairs with the same value and the same group; groups are contiguous."""
    count, counted_in = np.zeros(n_values, dtype=np.intp), np.zeros(n_values, dtype=np.intp)
    pairs = 0
    for i in range(len(values)):
        value = np.uint32(values[i])
        earlier = count[value] * (counted_in[value] == group[i])
        pairs += earlier
        count[value], counted_in[value] = earlier + 1, group[i]
    return pairs


@kernel
def _counting_order(values: Codes, n_values: int) -> Integers:
    counts = np.bincount(values, minlength=n_values)
    place, order = counts.cumsum() - counts, np.empty(len(values), dtype=np.intp)
    for i in range(len(values)):
        order[place[values[i]]] = i
        place[values[i]] += 1
    return order


def genetic_reducts(
    table: DecisionTable,
    rng: np.random.Generator,
    population: int = 40,
    generations: int = 30,
    patience: int = 5,
) -> list[Integers]:
    """The reducts that a genetic search meets, shortest first.

    Sets of columns breed under ROSETTA's fitness, ``0.6 (1 - size / m) + 0.4 (share of clauses
    met)``. That peaks on sets which miss clauses, so each set is completed and pruned before it
    counts as found. Fitness uses only clauses that some set was seen to miss, about 1,000 at
    most. The search ends after `patience` generations that find nothing new.
    """
    every = np.arange(table.width)
    in_core = np.array([not table.discerns(every[every != j]) for j in every], dtype=bool)
    if table.discerns(every[in_core]):
        return [every[in_core]]  # every reduct contains the core, so there is no other
    clauses = np.vstack([np.diag(in_core)[in_core], table.missed_clauses(every[in_core], 32)])
    found: dict[bytes, Integers] = {}
    sets = rng.random((population, table.width)) < rng.random((population, 1))
    idle = 0
    for _ in range(generations):
        known = len(found)
        for genes, priority in zip(sets, rng.random(sets.shape).argsort(axis=1), strict=True):
            columns = every[_repaired(genes, clauses, priority)]
            if columns.tobytes() in found:
                continue
            size = len(columns)
            while len(missed := table.missed_clauses(columns, 8)):
                columns = np.append(columns, priority[missed.sum(axis=0)[priority].argmax()])
                if len(clauses) < MAX_CLAUSES:
                    clauses = np.vstack([clauses, missed])
            # A set that needed nothing more is minimal already, as the known clauses show.
            columns = table.pruned(columns) if len(columns) > size else columns
            found[columns.tobytes()] = columns
        idle = idle + 1 if len(found) == known else 0
        if idle == patience:
            break
        fitness = 0.6 * (1 - sets.mean(axis=1)) + 0.4 * (sets @ clauses.T).mean(axis=1)
        sets = _offspring(sets, fitness, rng)
    return sorted(found.values(), key=lambda columns: (len(columns), columns.tolist()))


def _offspring(sets: Flags, fitness: Floats, rng: np.random.Generator) -> Flags:
    """Tournaments of two, uniform crossover and about one mutation each; the fittest survives."""
    first, second = rng.integers(len(sets), size=(2, 2, len(sets)))
    mothers, fathers = sets[np.where(fitness[first] >= fitness[second], first, second)]
    children: Flags = np.where(rng.random(sets.shape) < 0.5, mothers, fathers)
    children ^= rng.random(sets.shape) < 1 / sets.shape[1]
    children[0] = sets[fitness.argmax()]
    return children


@kernel
def _repaired(genes: Flags, clauses: Flags, priority: Integers) -> Flags:
    """Complete a set greedily until it meets every clause, then prune it.

    Columns early in `priority` win ties and are the last to be pruned.
    """
    chosen = genes.copy()
    met_by = np.zeros(len(clauses), dtype=np.int32)
    for j in np.flatnonzero(chosen):
        met_by += clauses[:, j]
    while not met_by.all():
        votes = np.zeros(len(chosen), dtype=np.int32)
        for c in np.flatnonzero(met_by == 0):
            votes += clauses[c]
        best = priority[votes[priority].argmax()]
        chosen[best] = True
        met_by += clauses[:, best]
    for j in priority[::-1]:
        if chosen[j] and not (clauses[:, j] & (met_by == 1)).any():
            chosen[j] = False
            met_by -= clauses[:, j]
    return chosen


def johnson_reduct(table: DecisionTable, row: int | None = None) -> Integers:
    """Johnson's reducer as ROSETTA runs it, for the whole table or for one of its distinct rows.

    Clauses that contain another are dropped first. That takes a look at every pair, so the
    time for a whole table is quadratic in its rows; `greedy_reduct` is linear.
    """
    rows = np.arange(len(table.codes)) if row is None else np.array([row])
    clauses = _minimal_clauses(table.codes, table.decisions, rows)
    return np.flatnonzero(_repaired(np.zeros(table.width, bool), clauses, np.arange(table.width)))


@kernel
def _minimal_clauses(codes: Codes, decisions: Integers, rows: Integers) -> Any:
    width = codes.shape[1]
    kept = [np.arange(width) for _ in range(0)]
    for row in rows:
        for other in np.flatnonzero(decisions != decisions[row]):
            for k in range(len(kept)):
                if _differ_in_all(codes[row], codes[other], kept[k]):
                    kept[k // 2], kept[k] = kept[k], kept[k // 2]  # try it sooner next time
                    break
            else:
                new = np.flatnonzero(codes[row] != codes[other])
                kept = [old for old in kept if not _within(new, old)]
                kept.append(new)
    clauses = np.zeros((len(kept), width), dtype=np.bool_)
    for k in range(len(kept)):
        clauses[k][kept[k]] = True
    return clauses


@kernel
def _differ_in_all(one: Codes, other: Codes, columns: Integers) -> bool:
    k = 0
    while k < len(columns) and one[columns[k]] != other[columns[k]]:
        k += 1
    return k == len(columns)


@kernel
def _within(part: Integers, whole: Integers) -> bool:
    """Whether one sorted set is a subset of another."""
    k = 0
    for column in whole:
        k += k < len(part) and part[k] == column
    return k == len(part)


def draw_subtables(n_rows: int, rng: np.random.Generator, each: int = 10) -> Flags:
    """`each` random subtables of every size from 50% to 90% of the rows, as masks."""
    sizes = np.repeat(np.ceil(np.multiply(SUBTABLE_SHARES, n_rows)), each)
    return rng.permuted(np.arange(n_rows) < sizes[:, None], axis=1)


def stability(table: DecisionTable, reducts: list[Integers], subtables: Flags) -> Floats:
    """The share of the subtables in which each set is a reduct.

    This is the tally that finding all the reducts of every subtable would give, by a direct test.
    """
    return np.asarray(table.reduct_in(reducts, subtables).mean(axis=1))


def frequent_reducts(table: DecisionTable, rng: np.random.Generator, limit: int) -> list[Integers]:
    """Up to `limit` reducts of random subtables, those that hold in the most subtables first.

    A short genetic search in every fifth subtable proposes them. They need not be reducts of the
    whole table, so a column that only a few rows need can be left out.
    """
    subtables = draw_subtables(len(table.labels), rng)
    found = Counter(
        tuple(reduct)
        for rows in subtables[::5]
        for reduct in genetic_reducts(table.subtable(rows), rng, population=20, generations=2)
    )
    likeliest = sorted(found, key=lambda reduct: (-found[reduct], len(reduct)))[:limit]
    reducts = [np.array(reduct, dtype=np.intp) for reduct in likeliest]
    return [reducts[i] for i in np.argsort(-stability(table, reducts, subtables), kind="stable")]


def all_reducts(table: DecisionTable) -> list[Integers]:
    """Every reduct, by trying the subsets from the smallest up. For at most 20 columns."""
    if table.width > 20:
        raise ValueError(f"{table.width} columns have too many subsets to try; the limit is 20.")
    found: list[set[int]] = []
    for size in range(table.width + 1):
        for subset in map(set, combinations(range(table.width), size)):
            if not any(map(subset.issuperset, found)) and table.discerns(_indices(subset)):
                found.append(subset)
    return [_indices(subset) for subset in found]


def _indices(columns: set[int]) -> Integers:
    return np.array(sorted(columns), dtype=np.intp)
