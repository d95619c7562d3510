"""Stage 4: for each row, a minimal set of its values that still tells it from other decisions."""

from typing import Any

import numpy as np

from retally.errors import InputError
from retally.methods.compiling import kernel
from retally.methods.discovery.discernibility import DecisionTable
from retally.methods.shared import Codes, Flags, Integers

MAX_BITS = 8 * 10**9


def object_reducts(table: DecisionTable, columns: Integers) -> Flags:
    """One reduct within `columns` for each distinct row, as (rows, all columns).

    Each is greedy, then pruned. `columns` must tell apart all that the table does.
    """
    codes = np.ascontiguousarray(table.codes[:, columns])
    n_values = codes.max(axis=0) + 1
    if int(n_values.sum()) * len(codes) > MAX_BITS:
        raise InputError(
            f"{len(codes):,} distinct rows with {n_values.sum():,} categories and intervals are "
            f"too many to draw rules from. One column has {n_values.max():,}: is it an id?"
        )
    conditions = (codes + (n_values.cumsum() - n_values)).astype(np.int32)
    chosen = np.zeros(table.codes.shape, dtype=bool)
    if len(columns):
        decisions = table.decisions.astype(np.int32)[:, None]
        chosen[:, columns] = _shorten(
            conditions, _row_sets(conditions), table.decisions, _row_sets(decisions)
        )
    return chosen


@kernel
def _row_sets(conditions: Codes) -> Any:
    """The rows that meet each condition, one bit a row."""
    n, width = conditions.shape
    sets = np.zeros((conditions.max() + 1, (n + 63) // 64), dtype=np.uint64)
    for row in range(n):
        for j in range(width):
            sets[conditions[row, j], row // 64] |= np.uint64(1) << np.uint64(row % 64)
    return sets


@kernel
def _shorten(conditions: Codes, meets: Any, decisions: Integers, decided: Any) -> Flags:
    n, width = conditions.shape
    chosen = np.zeros((n, width), dtype=np.bool_)
    everyone = decided.sum(axis=0)
    rivals = np.empty_like(everyone)
    taken = np.empty(width, dtype=np.intp)
    for row in range(n):
        own, allies = conditions[row], decided[decisions[row]]
        _assign_difference(rivals, everyone, allies)
        length, left = 0, _overlap(rivals, rivals)
        while left and length < width:
            best = 0
            for j in range(width):
                if not chosen[row, j]:
                    count = _overlap(rivals, meets[own[j]])
                    if count < left:
                        left, best = count, j
            _intersect(rivals, meets[own[best]])
            chosen[row, best], taken[length] = True, best
            length += 1
        # The last condition removed the last rivals, so only earlier ones can be needless.
        for k in range(length - 2, -1, -1):
            chosen[row, taken[k]] = False
            _assign_difference(rivals, everyone, allies)
            for j in taken[:length]:
                if chosen[row, j]:
                    _intersect(rivals, meets[own[j]])
            chosen[row, taken[k]] = _overlap(rivals, rivals) > 0
    return chosen


@kernel
def _assign_difference(out: Any, whole: Any, part: Any) -> None:
    for w in range(len(out)):
        out[w] = whole[w] & ~part[w]


@kernel
def _intersect(out: Any, other: Any) -> None:
    for w in range(len(out)):
        out[w] &= other[w]


@kernel
def _overlap(one: Any, other: Any) -> int:
    """The size of the intersection of two sets of rows."""
    total = np.uint64(0)
    for w in range(len(one)):
        # The compiler recognises this sequence as the CPU's own bit count.
        bits = one[w] & other[w]
        bits -= (bits >> np.uint64(1)) & np.uint64(0x5555555555555555)
        pairs = np.uint64(0x3333333333333333)
        bits = (bits & pairs) + ((bits >> np.uint64(2)) & pairs)
        bits = (bits + (bits >> np.uint64(4))) & np.uint64(0x0F0F0F0F0F0F0F0F)
        total += (bits * np.uint64(0x0101010101010101)) >> np.uint64(56)
    return int(np.intp(total))
