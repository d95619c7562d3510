"""Stage 3: what every discretiser shares, and the rivals of Boolean reasoning."""

import heapq
from typing import Any, Self

import numpy as np
from scipy.special import chdtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags

from retally.methods.columns import AcceptsTables, Columns, read_labels, read_table
from retally.methods.compiling import kernel
from retally.methods.shared import Floats, Integers

# Entropies are summed as integers of this unit, so that a tie is exact on any CPU.
BIT = 2.0**30


class Discretizer(AcceptsTables, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Replaces numbers by the position of their interval. A subclass says where the cuts go.

    Attributes
    ----------
    cuts_ : list of ndarray
        One sorted array for each column, empty for a nominal one. A value equal to a cut
        belongs to the interval below it.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """Find the cuts."""
        codes = read_table(self, X, reset=True)
        self.cuts_ = self.find_cuts(codes, read_labels(self, codes, y), self.columns_)
        return self

    def transform(self, X: Any) -> Floats:
        """Each number's interval and each category's position, from 0. A gap stays a gap."""
        codes = read_table(self, X, reset=False).copy()
        for j in np.flatnonzero(~self.columns_.nominal):
            known = ~np.isnan(codes[:, j])
            codes[known, j] = np.searchsorted(self.cuts_[j], codes[known, j])
        return codes

    def find_cuts(self, codes: Floats, labels: Integers, columns: Columns) -> list[Floats]:
        """Cut each numeric column by itself, from the rows that have a value in it."""
        cuts = [np.empty(0) for _ in columns.names]
        for j in np.flatnonzero(~columns.nominal):
            values = np.ascontiguousarray(codes[:, j])
            # Gaps sort last. The order of equal values cannot matter, as no cut falls among them.
            order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
            if len(order):
                values = values[order]
                above = self.cut_column(values, labels[order])
                cuts[j] = midpoints(values[above - 1], values[above])
        return cuts

    def cut_column(self, values: Floats, labels: Integers) -> Integers:
        """Given a column in ascending order, the position of the first value above each cut."""
        raise NotImplementedError

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags


def midpoints(below: Floats, above: Floats) -> Floats:
    """Cuts that keep `below` at or under them and `above` over them, even one float apart."""
    middle = below / 2 + above / 2
    return np.where(middle < above, middle, below)


class MDLDiscretizer(Discretizer):
    """Split each column where class entropy falls most, for as long as the split pays its way.

    A split of N rows is accepted if its gain in bits exceeds
    ``(log2(N - 1) + log2(3**k - 2) - k E + k1 E1 + k2 E2) / N``, where E is an entropy and k a
    number of classes present, in the whole and in its two parts. Ties go to the lowest cut.

    References
    ----------
    Fayyad and Irani (1993), "Multi-interval discretization of continuous-valued attributes for
    classification learning", IJCAI, 1022-1027.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> MDLDiscretizer().fit(*load_iris(return_X_y=True)).cuts_[2]
    array([2.45, 4.75])
    """

    def cut_column(self, values: Floats, labels: Integers) -> Integers:
        """Fayyad and Irani's recursive splits."""
        return np.flatnonzero(_mdl_splits(values, labels, _n_log_n(len(values))))


def _n_log_n(n: int) -> Integers:
    counts = np.arange(n + 1.0)
    return np.asarray(counts * np.log2(np.maximum(counts, 1)) * BIT).astype(np.intp)


@kernel
def _mdl_splits(values: Floats, labels: Integers, n_log_n: Integers) -> Any:
    is_split = np.zeros(len(values), dtype=np.bool_)
    n_classes = labels.max() + 1
    pending = [(0, len(values))]
    while pending:
        start, stop = pending.pop()
        n = stop - start
        whole = np.bincount(labels[start:stop], minlength=n_classes)
        left = np.zeros_like(whole)
        # N times an entropy is N log N less the sum of c log c, which one row changes by two terms.
        sum_of_terms = n_log_n[whole].sum()
        least, split = n_log_n[n] - sum_of_terms, 0
        for i in range(start, stop - 1):
            on_left = left[labels[i]]
            on_right = whole[labels[i]] - on_left
            sum_of_terms += n_log_n[on_left + 1] - n_log_n[on_left]
            sum_of_terms += n_log_n[on_right - 1] - n_log_n[on_right]
            left[labels[i]] = on_left + 1
            if values[i] != values[i + 1]:
                bits = n_log_n[i + 1 - start] + n_log_n[stop - i - 1] - sum_of_terms
                if bits < least:
                    least, split = bits, i + 1
        if split == 0:
            continue
        left = np.bincount(labels[start:split], minlength=n_classes)
        k = np.count_nonzero(whole)
        cost = np.log2(n - 1.0) + k * np.log2(3.0) + np.log2(1 - 2 * 3.0**-k)
        for sign, part in ((-1, whole), (1, left), (1, whole - left)):
            entropy = (n_log_n[part.sum()] - n_log_n[part].sum()) / BIT / part.sum()
            cost += sign * np.count_nonzero(part) * entropy
        if (n_log_n[n] - n_log_n[whole].sum() - least) / BIT > cost:
            is_split[split] = True
            pending.append((start, split))
            pending.append((split, stop))
    return is_split


class ChiMergeDiscretizer(Discretizer):
    """Start from one interval a value, and merge the most alike neighbours until all differ.

    Parameters
    ----------
    alpha : float
        The level of the chi-square test by which two neighbours differ.

    References
    ----------
    Kerber (1992), "ChiMerge: discretization of numeric attributes", AAAI, 123-128.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> ChiMergeDiscretizer().fit(*load_iris(return_X_y=True)).cuts_[3]
    array([0.8 , 1.75])
    """

    def __init__(self, alpha: float = 0.05) -> None:
        self.alpha = alpha

    def cut_column(self, values: Floats, labels: Integers) -> Integers:
        """Kerber's merges; a tie goes to the leftmost pair."""
        if not 0 < self.alpha < 1:
            raise ValueError(f"alpha must lie between 0 and 1, but is {self.alpha}.")
        _, first, interval = np.unique(values, return_index=True, return_inverse=True)
        classes, labels = np.unique(labels, return_inverse=True)
        counts = np.zeros((len(first), len(classes)))
        np.add.at(counts, (interval, labels), 1)
        threshold = chdtri(max(len(classes) - 1, 1), self.alpha)
        return np.asarray(first[_chi_merge(counts, threshold)][1:])


@kernel
def _chi_merge(counts: Floats, threshold: float) -> Any:
    n = len(counts)
    alive = np.ones(n, dtype=np.bool_)
    before, after = np.arange(n) - 1, np.arange(n) + 1
    chi = np.full(n, np.inf)
    for i in range(n - 1):
        chi[i] = _chi_square(counts[i], counts[i + 1])
    queue = [(chi[i], i) for i in range(n)]
    heapq.heapify(queue)
    while queue[0][0] <= threshold:
        queued, i = heapq.heappop(queue)
        if not alive[i] or queued != chi[i]:
            continue
        counts[i] += counts[after[i]]
        alive[after[i]] = False
        after[i] = after[after[i]]
        if after[i] < n:
            before[after[i]] = i
        for j in (before[i], i):
            if j >= 0:
                chi[j] = _chi_square(counts[j], counts[after[j]]) if after[j] < n else np.inf
                heapq.heappush(queue, (chi[j], j))
    return alive


@kernel
def _chi_square(left: Floats, right: Floats) -> float:
    padding = 1e-4  # keeps an absent class from dividing by zero
    n_left, n_right = left.sum() + padding * len(left), right.sum() + padding * len(left)
    total = 0.0
    for j in range(len(left)):
        a, b = left[j] + padding, right[j] + padding
        total += (a * n_right - b * n_left) ** 2 / (a + b)
    return float(total / (n_left * n_right))


class EqualFrequencyDiscretizer(Discretizer):
    """Cut each column into intervals that hold about as many rows each, whatever their labels.

    Parameters
    ----------
    n_intervals : int

    References
    ----------
    Dougherty, Kohavi and Sahami (1995), "Supervised and unsupervised discretization of
    continuous features", ICML, 194-202.

    Examples
    --------
    >>> EqualFrequencyDiscretizer(2).fit([[1], [2], [3], [9]], [0, 1, 0, 1]).cuts_
    [array([2.5])]
    """

    def __init__(self, n_intervals: int = 4) -> None:
        self.n_intervals = n_intervals

    def cut_column(self, values: Floats, labels: Integers) -> Integers:
        """The change of value nearest to each quantile."""
        changes = np.flatnonzero(np.diff(values)) + 1
        if not len(changes):
            return changes
        wanted = np.arange(1, self.n_intervals) * len(values) / self.n_intervals
        return np.unique(changes[np.abs(changes - wanted[:, None]).argmin(axis=1)])
