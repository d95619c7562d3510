import numpy as np
import pytest

from retally.evidence.audit import audit
from retally.evidence.audit.cells import Cells
from retally.evidence.audit.lattice import _sweep, smallest_fit


def misses(cells, size, offset):
    counts = (cells.values - offset) * size * cells.multipliers
    return np.sum(np.abs(counts - np.rint(counts)) > size * cells.multipliers * 0.000500011)


@pytest.mark.parametrize("members", [[1], [2, 4, 6], [3, 5]])
def test_the_sweep_finds_the_best_of_all_offsets(members):
    rng = np.random.default_rng(0)
    cells = Cells.checked(rng.random(12).round(3), 3, rng.choice(members, 12))
    sizes = np.arange(2, 280, 7)
    for size, fewest, low, high in zip(sizes, *_sweep(cells, sizes[:, None]), strict=True):
        steps = zip(cells.values, cells.multipliers, strict=True)
        edges = [value - 0.0005 + k / (size * m) for value, m in steps for k in range(m)]
        assert fewest == min(misses(cells, size, edge) for edge in edges)
        assert fewest == misses(cells, size, (low + high) / 2)


def test_reach_is_about_where_planted_sizes_stop_being_found():
    def table(size):
        return (np.random.default_rng(0).choice(size - 1, 12, replace=False) + 1) / size

    reach = audit(table(2001).round(4)).reach
    assert audit(table(int(reach * 0.9)).round(4)).lattice.size == int(reach * 0.9)
    assert audit(table(int(reach * 1.1)).round(4)).lattice is None


def test_smallest_fit():
    assert smallest_fit(Cells.checked([0.3333, 0.8571], None, None)) == 21
