import numpy as np
import pytest

from retally.errors import InputError
from retally.evidence.audit import Protocol
from retally.evidence.audit.cells import Cells


def every_mean(fold_sizes):
    sums = np.zeros(1)
    for size in fold_sizes:
        sums = np.unique(np.add.outer(sums, np.arange(size + 1) / size).round(12))
    return sums / len(fold_sizes)


def can_give(protocol, values, multipliers=None):
    return protocol.can_give(Cells.checked(values, 4, multipliers))


@pytest.mark.parametrize(("rows", "folds", "repeats"), [(47, 10, 1), (101, 3, 1), (23, 5, 3)])
def test_means_of_unequal_folds_match_an_enumeration(rows, folds, repeats):
    exact = every_mean(np.tile(np.bincount(np.arange(rows) % folds), repeats))
    protocol = Protocol(rows, folds, repeats)
    assert can_give(protocol, exact.round(4)).all()
    # The attainable values settle which reading applies; the others must then all fail.
    printable = np.arange(7000, 10_001) / 10_000
    others = printable[np.abs(printable[:, None] - exact).min(axis=1) > 0.00011]
    for some in np.array_split(others, 200):
        assert not can_give(protocol, [*some, *exact.round(4)])[: len(some)].any()


def test_a_pooled_count_is_attainable_too():
    assert can_give(Protocol(47, 10), (np.arange(48) / 47).round(4)).all()


def test_a_share_may_be_rounded_either_way():
    protocol = Protocol(351, test_share=0.3)
    assert protocol.test_rows == [105, 106]
    assert can_give(protocol, (np.arange(106) / 106).round(4)).all()
    assert Protocol(150, test_share=0.1).test_rows == [15]


def test_a_mean_over_members_has_finer_steps():
    assert not can_give(Protocol(100), [0.7625]).any()
    assert can_give(Protocol(100), [0.7625], multipliers=4).all()


@pytest.mark.parametrize(
    "arguments",
    [(1,), (10.5,), (10, 11), (10, 1), (10, 5, 0), (10, 5, 1, 0.3), (10, None, 1, 30)],
)
def test_refuses_an_impossible_protocol(arguments):
    with pytest.raises(InputError):
        Protocol(*arguments)
