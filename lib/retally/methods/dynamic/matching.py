"""Which rows of different databases describe the same object.

Equal ids and equal features both arise by chance, so each pair of databases must show that its
matches are more than that.
"""

import warnings
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.stats import combine_pvalues
from sklearn.utils.validation import check_consistent_length

from retally.methods.columns import Columns
from retally.methods.dynamic.neighbours import heom_spans
from retally.methods.shared import Flags, Floats, Integers, number_groups

FALSE_MATCHES = 0.05
"""The share of the matches by features that chance may account for."""
RAREST = 5
"""A row's rarity counts so many values: columns go together, so all of them would overstate it."""
STRANGERS, MOST_CHECKED = 100, 200
"""An id is checked on so many of its matches, each against so many rows with other ids."""

Pair = tuple[Integers, Integers]
"""Rows of one database, and rows of another."""


def shared_objects(X: Any, database: Any, key: Any = None, ids: Any = None) -> Integers:
    """Number the objects, so that rows describing the same one have the same number.

    Rows are one object if they have the same `key`. `ids` is a DataFrame of columns that might
    be such a key; one is used where rows with the same value are far more alike than strangers.
    Other pairs of databases are matched by identical values in the columns that both have,
    where chance could not explain that. Pass the result as `groups` to a splitter.

    Examples
    --------
    >>> shared_objects([[1, 2], [3, 4], [1, 2]], ["north", "north", "south"]).tolist()
    [0, 1, 0]
    """
    return match_objects(X, number_groups(database), key, ids)[0]


def match_objects(X: Any, source: Integers, key: Any, ids: Any) -> tuple[Integers, Any]:
    """Each row's object, and the column of `ids` that told, or None."""
    check_consistent_length(X, source, key, ids)
    members = [np.flatnonzero(source == s) for s in range(source.max() + 1)]
    pairs, columns = list(combinations(members, 2)), Columns.of(X)
    codes = _common_precision(columns.codes(X), members)
    points = codes / heom_spans(codes, columns.nominal)
    name, values, by_id = None, None, [False] * len(pairs)
    if key is not None:
        values = pd.Series(key)
        _check_key(values, members)
        by_id = [_identifies(values, points, pair, vouched=True) for pair in pairs]
        if not all(by_id):
            warnings.warn(
                "Rows with the same key are no more alike than strangers, so the key seems to be "
                "each database's own row numbers. Those databases are matched by features.",
                stacklevel=3,
            )
    elif ids is not None:
        # Of several that pass, the finest is best: names may coincide where numbers do not.
        candidates = pd.DataFrame(ids).replace("", None)
        for candidate in candidates.nunique().sort_values(ascending=False, kind="stable").index:
            passed = [_identifies(candidates[candidate], points, p, vouched=False) for p in pairs]
            if any(passed):
                name, values, by_id = candidate, candidates[candidate], passed
                break

    links = [(members[0][:0], members[0][:0])]
    if values is not None:
        links += [_by_id(values, (rows, rows)) for rows in members]
    for pair, identified in zip(pairs, by_id, strict=True):
        links.append(_by_id(values, pair) if identified else _by_features(codes, pair))
    return number_groups(merge(len(source), *np.concatenate(links, axis=1))), name


def merge(size: int, left: Integers, right: Integers) -> Integers:
    """Label 0 to `size` - 1 so that each `left` and its `right` get the same label."""
    graph = coo_array((np.ones(len(left)), (left, right)), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], dtype=np.intp)


def _check_key(key: pd.Series, members: list[Integers]) -> None:
    """Keys that cannot match would hide every data conflict."""
    known = [key.iloc[rows].dropna().tolist() for rows in members]
    if not all(known):
        raise ValueError("One database has no key at all. Leave out key to match by features")
    if len({all(isinstance(value, str) for value in own) for own in known}) > 1:
        raise ValueError("The key is text in one database and not in another")


def _first_rows(ids: Any, rows: Integers) -> pd.Series:
    """The first of `rows` that has each id, indexed by the id."""
    found = pd.Series(rows, pd.Index(ids.iloc[rows].to_numpy()))
    return found[found.index.notna() & ~found.index.duplicated()]


def _by_id(ids: Any, pair: Pair) -> Pair:
    """Rows of the first database, and for each a row of the second with the same id."""
    others = _first_rows(ids, pair[1])
    places = others.index.get_indexer(pd.Index(ids.iloc[pair[0]].to_numpy()))
    return pair[0][places >= 0], others.to_numpy()[places[places >= 0]]


def _identifies(ids: pd.Series, points: Floats, pair: Pair, vouched: bool) -> bool:
    """Whether two databases mean the same object by the same id.

    A key that the user has `vouched` for is doubted only if it looks like row numbers.
    """
    own, other = (_first_rows(ids, rows) for rows in pair)
    if not own.index.isin(other.index).any():
        return vouched
    numbers = [pd.to_numeric(side.index.to_series(), errors="coerce") for side in (own, other)]
    serial = all((side <= 3 * len(side)).all() for side in numbers)
    repeated = len(own) + len(other) < ids.iloc[np.concatenate(pair)].count() / 2
    if (vouched and not serial) or (repeated and not vouched):
        return vouched
    # Strangers have the nearest ids, for row numbers pair like with like in sorted files.
    other = other.iloc[np.lexsort((other.index.astype(str), numbers[1]))]
    places = other.index.get_indexer(own.index)
    matched = np.flatnonzero(places >= 0)
    matched = matched[:: len(matched) // MOST_CHECKED + 1]
    width = min(STRANGERS + 1, len(other))
    around = other.to_numpy()[(places[matched, None] + np.arange(width) - width // 2) % len(other)]
    differences = np.abs(points[around] - points[own.to_numpy()[matched], None])
    distances = np.fmin(differences, 1).sum(axis=2).round(9)
    if not np.ptp(distances, axis=1).any():  # no column in common to check by
        return vouched or not serial
    to_match = distances[:, [width // 2]]
    ranks = ((distances < to_match).mean(axis=1) + (distances <= to_match).mean(axis=1)) / 2
    alike = (ranks <= 0.25).mean()
    if vouched:
        return bool(alike >= 0.5 or len(matched) < 10)
    return bool(alike >= (0.95 if serial else 0.75) and combine_pvalues(ranks).pvalue < 0.01)


def _by_features(codes: Floats, pair: Pair) -> Pair:
    """Rows that are identical across two databases, and too many or too rare for chance."""
    rows, sizes = np.concatenate(pair), np.array([len(side) for side in pair])
    common = np.all([~np.isnan(codes[side]).all(axis=0) for side in pair], axis=0)
    if not common.any():
        return rows[:0], rows[:0]
    table = pd.DataFrame(codes[np.ix_(rows, common)] + 0.0)  # -0.0 becomes 0.0
    pattern, counts = _counted(pd.util.hash_pandas_object(table, index=False), sizes)
    first, matched = np.unique(pattern, return_index=True)[1], counts.min(axis=0) > 0
    if matched.any():
        chance = _chance_of_a_twin(table, sizes)[first]
        rare = (chance * sizes.prod() <= FALSE_MATCHES) & (counts.min(axis=0) <= 2)
        matched &= rare | _outnumber_chance(counts, chance, sizes)
    return rows[matched[pattern]], rows[first[pattern[matched[pattern]]]]


def _counted(values: pd.Series, sizes: Integers) -> tuple[Integers, Integers]:
    """Each row's value as a number, and how often each database has it: (2, values)."""
    numbers = number_groups(values)
    sides = np.split(numbers, sizes[:1])
    return numbers, np.array([np.bincount(side, minlength=numbers.max() + 1) for side in sides])


def _chance_of_a_twin(table: pd.DataFrame, sizes: Integers) -> Floats:
    """For each row, about the chance that a stranger has all its values."""
    chances = []
    for _, column in table.items():
        values, counts = _counted(column, sizes)
        elsewhere = counts.sum(axis=0)[values] - 2
        # A value seen only in the match itself is as rare as the column's repeats suggest.
        repeats = (counts * (counts - 1)).sum() / max((sizes * (sizes - 1)).sum(), 1)
        chance = np.where(elsewhere > 0, elsewhere / len(table), min(repeats, 1 / len(table)))
        chances.append(np.where(column.isna(), 1, chance))
    return np.asarray(np.sort(chances, axis=0)[:RAREST].prod(axis=0))


def _outnumber_chance(counts: Integers, chance: Floats, sizes: Integers) -> Flags:
    """The rarest patterns that occur twice, as far as twins across outnumber twins within.

    Chance makes twins within a database as readily as across two, so those within measure it.
    """
    twice = np.flatnonzero(counts.sum(axis=0) == 2)
    twice = twice[np.argsort(chance[twice], kind="stable")]
    across = counts[0, twice] == 1
    odds = 2 * sizes.prod() / max((sizes * (sizes - 1)).sum(), 1)
    clear = odds * (np.cumsum(~across) + 1) <= FALSE_MATCHES * np.cumsum(across)
    accepted = np.zeros(len(chance), dtype=bool)
    accepted[twice[: np.flatnonzero(clear).max(initial=-1) + 1]] = True
    return accepted


def _common_precision(codes: Floats, members: list[Integers]) -> Floats:
    """Round a column to single precision if one database holds it so, or no copy would match."""
    # From 2**24 on, rounding would merge whole numbers.
    small = np.abs(codes) < 2**24
    single = np.where(small, np.where(small, codes, 0).astype(np.float32), codes)
    exact = ~small | (single == codes)
    held_so = [exact[rows].all(axis=0) & small[rows].any(axis=0) for rows in members]
    return np.where(np.any(held_so, axis=0), single, codes)
