import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import GridSearchCV, RepeatedStratifiedKFold, ShuffleSplit
from sklearn.neighbors import KNeighborsClassifier

from audit_calibration import honest_table, recovers_planted
from retally.errors import InputError
from retally.evidence.audit import Protocol, audit
from retally.evidence.audit.wording import describe
from retally.paths import shipped

STATED = Protocol(768, folds=10, repeats=15)


def printed_table(number):
    return pd.read_csv(shipped() / f"data/papers/pairwise/printed/table-{number:02}.csv")


def planted(size, n_cells=60, offset=0.0, decimals=4):
    counts = np.rint(np.random.default_rng(7).uniform(0.6, 0.9, n_cells) * size)
    return (counts / size + offset).round(decimals)


@pytest.mark.parametrize(
    ("number", "size", "fitted"), [(7, 1280, 100), (9, 585, 97), (11, 585, 100)]
)
def test_finds_the_step_and_offset_from_the_printed_values_alone(number, size, fitted):
    (lattice,) = audit(printed_table(number).accuracy).lattices
    assert (lattice.size, lattice.fitted, lattice.round_offset) == (size, fitted, 0.02)
    assert lattice.offset_range[1] < -0.0001
    assert lattice.chance < 1e-40


@pytest.mark.parametrize(
    ("number", "rows", "size"), [(6, 768, 1280), (8, 351, 585), (10, 351, 585)]
)
def test_finds_steps_that_shrink_with_the_ensemble(number, rows, size):
    table = printed_table(number)
    found = audit(table.accuracy, Protocol(rows, 10, 15), multipliers=table.n_classifiers)
    lattice = found.lattice
    assert (lattice.size, lattice.multiplied, lattice.offset, lattice.fitted) == (
        size,
        True,
        0,
        100,
    )
    assert found.contradicts_protocol
    assert not found.unattainable.any()
    assert audit(table.accuracy).outcome == "no lattice"


def test_false_alarms_on_1000_honest_tables_stay_within_one_percent():
    rng = np.random.default_rng(0)
    outcomes = [audit(**honest_table(rng)).outcome for _ in range(1000)]
    assert outcomes.count("incompatible") + outcomes.count("impossible cells") <= 10
    # Never deciding would avoid false alarms too.
    assert outcomes.count("compatible") >= 400


@pytest.mark.parametrize(
    ("splits", "true", "other"),
    [
        (RepeatedStratifiedKFold(n_repeats=1, random_state=0), (5, 1, None), (None, 1, 0.3)),
        (ShuffleSplit(3, test_size=0.3, random_state=0), (None, 3, 0.3), (10, 10, None)),
    ],
)
def test_judges_a_grid_search_by_scikit_learn(splits, true, other):
    X, y = load_breast_cancer(return_X_y=True)
    grid = {"n_neighbors": [1, 2, 3, 4, 6, 10, 30, 60, 100, 150, 200, 250]}
    searches = (
        GridSearchCV(KNeighborsClassifier(), grid, cv=splits).fit(X[:, [j]], y) for j in (0, 1)
    )
    table = np.round([search.cv_results_["mean_test_score"] for search in searches], 4)
    assert audit(table, Protocol(len(y), *true)).outcome == "compatible"
    assert audit(table, Protocol(len(y), *other)).outcome == "incompatible"


def test_recovers_planted_sizes_and_offsets():
    rng = np.random.default_rng(0)
    assert all(recovers_planted(rng, 50) for _ in range(30))


@pytest.mark.parametrize(
    ("size", "decimals"), [(160, 4), (200, 3), (500, 3), (5000, 4), (7680, 4), (52_650, 9)]
)
def test_recovers_sizes_that_divide_or_nearly_fill_the_printed_digits(size, decimals):
    lattice = audit(planted(size, 150, decimals=decimals)).lattice
    assert (lattice.size, lattice.offset, lattice.fitted) == (size, 0, 150)


def test_recovers_an_offset_together_with_multipliers():
    members = np.tile([2, 3, 5], 30)
    lattice = audit(planted(211 * members, 90, offset=0.0007), multipliers=members).lattice
    assert (lattice.size, lattice.multiplied) == (211, True)
    assert lattice.offset_range[0] <= 0.0007 <= lattice.offset_range[1]


@pytest.mark.parametrize("spread", [0.0005, 0.01, 0.1])
def test_arbitrary_digits_show_no_lattice(spread):
    rng = np.random.default_rng(0)
    tables = (rng.normal(0.5, spread, rng.integers(5, 30)).round(4) for _ in range(40))
    assert not any(audit(table).lattices for table in tables)


def test_repeated_extreme_or_neighbouring_cells_are_no_evidence():
    assert not audit(np.repeat([0.7512, 0.7731, 0.8016, 0.8127, 0.8344], 40)).lattices
    assert not audit([0.0, 0.5, 1.0] * 30, decimals=4).lattices
    assert not audit([0.6101, 0.6102, 0.7101, 0.7102, 0.8101, 0.8102]).lattices


def test_a_shift_is_incompatible_and_one_misprint_is_named():
    protocol, table = Protocol(300), planted(300)
    assert audit(table + 0.0011, protocol).misses_protocol
    table[3] += 0.0011
    found = audit(table, protocol)
    assert np.flatnonzero(found.unattainable).tolist() == [3]
    assert (found.outcome, found.contradicts_protocol) == ("impossible cells", False)


def test_digits_cut_off_are_compatible_and_named():
    found = audit(np.floor(planted(351, decimals=9) * 1e4) / 1e4, Protocol(351))
    assert found.outcome == "compatible"
    assert "cut off" in describe(found)


def test_cells_quoted_with_fewer_digits_are_not_taken_for_a_small_test_set():
    table = [*planted(11_520, 40, decimals=2), 0.8216]
    assert not audit(table, STATED).contradicts_protocol


@pytest.mark.parametrize("table", [[0.8216], planted(1280, 4), planted(1280, 100, decimals=2), [1]])
def test_says_when_it_cannot_tell(table):
    assert audit(table).outcome == audit(table, STATED).outcome == "cannot tell"


def test_one_cell_can_be_impossible():
    assert audit([0.7612], Protocol(150)).outcome == "incompatible"


def test_order_shape_and_single_precision_change_nothing():
    table = printed_table(9).accuracy.to_numpy()
    expected = audit(table).lattices
    assert audit(table[::-1].reshape(10, 10)).lattices == expected
    assert audit(table.astype(np.float32)).lattice.size == 585


def test_residuals_gather_at_the_offset():
    found = audit(printed_table(7).accuracy)
    assert found.residuals() == pytest.approx(np.full(100, -0.4), abs=1280 * 0.0000501)
    assert np.ptp(found.residuals(1279)) > 0.2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"accuracies": []}, "1 to 200,000 cells"),
        ({"accuracies": [76.2]}, "fraction from 0 to 1, not 76.2"),
        ({"accuracies": [np.nan]}, "not nan"),
        ({"accuracies": ["high"]}, "must be numbers"),
        ({"accuracies": [0.7, 0.8], "multipliers": [1, 2, 3]}, "one for each cell"),
        ({"accuracies": [0.7], "multipliers": 2.5}, "must be whole"),
        ({"accuracies": [0.7], "decimals": -1}, "must be whole"),
    ],
)
def test_refuses_bad_input(arguments, message):
    with pytest.raises(InputError, match=message):
        audit(**arguments)
