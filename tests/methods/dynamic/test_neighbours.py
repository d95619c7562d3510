import numpy as np
import pytest
from scipy.spatial.distance import cdist

from retally.methods.dynamic.neighbours import Neighbours


def literal_heom(rows, nominal, query):
    squares = np.zeros(len(rows))
    for column, value, is_nominal in zip(rows.T, query, nominal, strict=True):
        span = np.nanmax(column) - np.nanmin(column) or 1.0
        term = column != value if is_nominal else (column / span - value / span) ** 2
        squares += np.where(np.isnan(column) | np.isnan(value), 1.0, term)
    return squares


@pytest.mark.parametrize("size", [3, 127, 128, 129, 257, 1500])
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_equals_a_literal_search_with_ties_to_the_first_row(size, gaps):
    rng = np.random.default_rng(size)
    nominal = np.array([False, True, False, True])
    rows = rng.integers(0, [9, 5, 30, 2], (size, 4)).astype(float)
    queries = rng.integers(-1, [20, 6, 31, 2], (60, 4)).astype(float)
    for table in (rows[1:], queries):
        table[rng.random(table.shape) < gaps] = np.nan
    distances, found = Neighbours.heom(rows, nominal).nearest(queries, 7)
    for query, own_distances, own in zip(queries, distances, found, strict=True):
        squares = literal_heom(rows, nominal, query)
        assert own.tolist() == np.argsort(squares, kind="stable")[:7].tolist()
        np.testing.assert_allclose(own_distances**2, squares[own])


@pytest.mark.parametrize("scale", [1e-30, 1.0, 1e30])
def test_differences_too_fine_for_single_precision_are_kept_on_any_number_of_threads(scale):
    rng = np.random.default_rng(0)
    rows, queries = (rng.integers(3, size=(2, 1500, 3)) + 1e-7 * rng.random((2, 1500, 3))) * scale
    found = Neighbours(rows).nearest(queries, 5, n_jobs=2)[1]
    assert (found == cdist(queries, rows).argsort(axis=1)[:, :5]).all()


def test_a_query_never_meets_its_own_group():
    rows, groups = np.array([[0.0], [0.0], [1.0], [5.0]]), np.array([0, 0, 1, 2])
    distances, found = Neighbours(rows).nearest(rows, 3, (groups, groups))
    assert found.tolist() == [[2, 3, -1], [2, 3, -1], [0, 1, 3], [2, 0, 1]]
    assert distances[0].tolist() == [1, 5, np.inf]


def test_a_column_without_any_value_is_ignored():
    rows = np.array([[0.0, np.nan], [2.0, np.nan]])
    distances, _ = Neighbours.heom(rows, np.zeros(2, bool)).nearest(np.array([[0.5, 3.0]]), 2)
    assert distances.tolist() == [[0.25, 0.75]]
