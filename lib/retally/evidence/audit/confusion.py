"""Which scores of a two-class test can come from one confusion matrix.

With the positives fixed, each score is a ratio of two linear forms in the true positives and the
true negatives. A printed score so confines the pair to a wedge, and the wedges must share a
point in whole numbers.
"""

from collections import Counter
from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from retally.evidence.audit.cells import Floats

INFEASIBLE = 2
Ranges = Mapping[str, tuple[float, float]]
# (a, b, c) stands for a * true positives + b * true negatives + c; c varies with the positives.
Form = tuple[float, float, Floats]


def fitting_positives(ranges: Ranges, tests: int) -> NDArray[np.bool_]:
    """For 0 to `tests` positives, whether some confusion matrix has every score in its range.

    >>> scores = {"sensitivity": (0.6172, 0.6174), "specificity": (0.8532, 0.8534)}
    >>> np.flatnonzero(fitting_positives(scores, 231)).tolist()
    [81]
    """
    positives = np.arange(tests + 1.0)
    bounds = _bounds(ranges, positives, tests - positives)
    # Each pair of a lower and an upper bound on the true negatives bounds the true positives.
    on_tp = [(a, c) for a, b, c in bounds if not b] + [
        (a2 * b1 - a1 * b2, c2 * b1 - c1 * b2)
        for a1, b1, c1 in bounds
        for a2, b2, c2 in bounds
        if b1 > 0 > b2
    ]
    tp, last = _solve(on_tp)
    fits = np.zeros(tests + 1, dtype=bool)
    left = np.flatnonzero((tp <= last) & (positives > 0) & (positives < tests))
    while left.size:
        fewest, most = _solve([(b, a * tp[left] + c[left]) for a, b, c in bounds])
        fits[left] = fewest <= most
        tp[left] += 1
        left = left[~fits[left] & (tp[left] <= last[left])]
    return fits


def fits_stratified(ranges: Ranges, positives: int, negatives: int, folds: int, runs: int) -> bool:
    """Whether accuracy, sensitivity and specificity can be means over stratified folds.

    Folds with the same numbers of positives and negatives weigh alike, so the unknowns are the
    true positives and true negatives of each kind of fold, summed over all runs.
    """
    from scipy.optimize import Bounds, LinearConstraint, milp

    if not ranges or min(positives, negatives) < folds:
        return True
    # The spare positives go to the first folds and the spare negatives to the last.
    kinds = Counter(
        ((positives + folds - 1 - i) // folds, (negatives + i) // folds) for i in range(folds)
    )
    p, n = np.array(list(kinds)).T
    copies = np.array(list(kinds.values())) * runs
    # Each weight is near 1 once scaled by the rows, which keeps the solver's tolerance harmless.
    weights = {
        "accuracy": (np.r_[1 / (p + n), 1 / (p + n)], positives + negatives),
        "sensitivity": (np.r_[1 / p, 0 * n], positives),
        "specificity": (np.r_[0 * p, 1 / n], negatives),
    }
    constraints = [
        LinearConstraint(weight * rows / folds, low * rows * runs, high * rows * runs)
        for (weight, rows), (low, high) in ((weights[name], ranges[name]) for name in ranges)
    ]
    found = milp(
        np.zeros(2 * len(p)),
        integrality=np.ones(2 * len(p)),
        bounds=Bounds(0, np.r_[p * copies, n * copies]),
        constraints=constraints,
        options={"node_limit": 10_000},
    )
    return bool(found.status != INFEASIBLE)


def _bounds(ranges: Ranges, p: Floats, n: Floats) -> list[Form]:
    """The forms that must not be negative."""
    zero = np.zeros_like(p)
    ratios: dict[str, tuple[int, int, Form]] = {
        "accuracy": (1, 1, (0, 0, p + n)),
        "sensitivity": (1, 0, (0, 0, p)),
        "specificity": (0, 1, (0, 0, n)),
        "precision": (1, 0, (1, -1, n)),
        "npv": (0, 1, (-1, 1, p)),
        "f1": (2, 0, (1, -1, p + n)),
    }
    bounds: list[Form] = [(1, 0, zero), (-1, 0, p), (0, 1, zero), (0, -1, n)]
    for measure, (low, high) in ranges.items():
        tp, tn, (a, b, c) = ratios[measure]
        if a or b:
            bounds += [(tp - low * a, tn - low * b, -low * c)]
            bounds += [(high * a - tp, high * b - tn, high * c)]
            # Programs print 0 or 1 for 0/0, and nothing in between.
            if low > 0 and high < 1:
                bounds += [(a, b, c - 1)]
        else:
            bounds += [(tp, tn, -np.ceil(low * c)), (-tp, -tn, np.floor(high * c))]
    return bounds


def _solve(bounds: list[tuple[float, Floats]]) -> tuple[Floats, Floats]:
    """The least and the greatest whole x for which no `a * x + c` is negative."""
    slack = 1e-7
    least = np.max([-(c + slack) / a for a, c in bounds if a > 0], axis=0)
    greatest = np.min([-(c + slack) / a for a, c in bounds if a < 0], axis=0)
    for c in (c for a, c in bounds if not a):
        greatest[c + slack < 0] = -1
    return np.ceil(least), np.floor(greatest)
