"""How often the audit alarms on honest tables, and how often it recovers a planted lattice.

`python benchmarks/audit_calibration.py [SEED]` prints the figures in docs/audit.md.
"""

import sys
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from retally.evidence.audit import Protocol, audit

ROWS = (47, 101, 150, 208, 214, 270, 303, 351, 435, 699, 768, 846, 1000, 3163)


def honest_table(rng: np.random.Generator) -> dict[str, Any]:
    """Arguments for `audit`: a table made, row by tested row, by the protocol that it states.

    Cells are correlated as real ones are: hard rows are hard for every model and in every repeat.
    """
    rows, repeats = int(rng.choice(ROWS)), int(rng.choice([1, 1, 2, 3, 5, 10, 15]))
    kind = rng.choice(["pooled", "mean of folds", "held out"], p=[0.3, 0.5, 0.2])
    if kind == "held out":
        protocol = Protocol(rows, repeats=repeats, test_share=rng.choice([0.1, 0.2, 0.3, 1 / 3]))
        fold_sizes = np.array([rng.choice(protocol.test_rows)])
    else:
        protocol = Protocol(rows, int(rng.choice([2, 3, 5, 10, 10, 10, 20])), repeats)
        fold_sizes = np.bincount(np.arange(rows) % protocol.folds)
    weights = 1 / np.repeat(fold_sizes * len(fold_sizes), fold_sizes)
    if kind == "pooled":
        weights[:] = 1 / rows

    n_cells = int(rng.choice([3, 6, 10, 20, 40, 100]))
    members = rng.choice([2, 4, 6], n_cells) if rng.random() < 0.15 else np.ones(n_cells, int)
    skill = ndtri(rng.uniform(0.55, 0.98)) + rng.choice([0, 0.03, 0.3]) * rng.normal(size=n_cells)
    # The shares of a model's luck on a row that belong to the row, the model and the single fit.
    of_row, of_model, of_fit = np.sqrt(rng.dirichlet([4, 1, 1]) * 0.98 + [0, 0, 0.02])
    luck = of_row * rng.normal(size=rows) + of_model * rng.normal(size=(n_cells, rows))
    luck = np.repeat(luck + skill[:, None], members, axis=0).astype(np.float32)
    scores = np.zeros(len(luck))
    for _ in range(repeats):
        tested = luck[:, rng.permutation(rows)[: len(weights)]]
        noise = rng.standard_normal(tested.shape, dtype=np.float32)
        scores += (tested + np.float32(of_fit) * noise > 0) @ weights / repeats
    exact = np.add.reduceat(scores, np.cumsum(members) - members) / members
    if rng.random() < 0.3:  # Settings that make no difference repeat a cell.
        copies = rng.integers(0, max(n_cells // 3, 2), n_cells)
        exact, members = exact[copies], members[copies]
    # The grid's axis is often offered as a multiplier though the cells are no means of members.
    if members.max() == 1 and rng.random() < 0.15:
        members = rng.choice([2, 4, 8, 16], n_cells)
    return {"accuracies": printed(exact, rng), "protocol": protocol, "multipliers": members}


def printed(exact: NDArray[np.float64], rng: np.random.Generator) -> NDArray[np.float64]:
    """Rounded, rounded twice or cut off, to 2, 3 or 4 decimals."""
    decimals = int(rng.choice([2, 3, 3, 4, 4, 4]))
    style = rng.choice(["rounded", "twice", "cut"], p=[0.8, 0.1, 0.1])
    if style == "cut":
        return np.floor(exact * 10**decimals + 1e-9) / 10**decimals
    return (exact.round(decimals + 1) if style == "twice" else exact).round(decimals)


def recovers_planted(rng: np.random.Generator, n_cells: int) -> bool:
    """Whether the audit finds the size and the offset behind cells printed to four decimals."""
    size = int(rng.integers(100, 3000))
    offset = rng.choice([0, rng.uniform(-0.03, 0.03)])
    counts = np.rint(rng.uniform(0.6, 0.95, n_cells) * size)
    found = audit((counts / size + offset).round(4)).lattice
    if found is None or found.size != size:
        return False
    steps = (found.offset - offset) * size
    return abs(steps - round(steps)) / size <= 0.00005


def main(seed: int) -> None:
    rng = np.random.default_rng(seed)
    outcomes = Counter(audit(**honest_table(rng)).outcome for _ in range(1000))
    print("1,000 honest tables:", dict(outcomes))
    for n_cells in (5, 10, 20, 50, 100):
        recovered = sum(recovers_planted(rng, n_cells) for _ in range(100))
        print(f"100 planted lattices of {n_cells} cells: {recovered} recovered")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 0)
