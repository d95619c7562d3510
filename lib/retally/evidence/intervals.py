"""95% intervals: over resampled folds, test rows, data sets and timed repeats."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats

LEVEL = 0.95
_UPPER = (1 + LEVEL) / 2


@dataclass(frozen=True)
class Estimate:
    """A value and its interval. As text: `f"{estimate:.3f}"`, or `estimate.points`."""

    value: float
    low: float
    high: float
    df: float = np.inf
    """Degrees of freedom behind the interval, from which its p-values follow."""
    printed: float | None = None
    """The paper's figure for this estimate, where one claim covers several."""
    logarithmic: bool = False
    """Whether the interval was found on logarithms, as a ratio's is."""
    ranked: tuple[float, ...] = field(default=(), repr=False)
    """The values behind an interval by ranks: one for each data set."""

    def __post_init__(self) -> None:
        if np.isnan([self.value, self.low, self.high]).any():
            raise ValueError("An estimate is NaN: some score behind it is missing.")

    def __format__(self, spec: str) -> str:
        # Rounding first keeps noise in the last bit from tipping an exact half.
        numbers = (round(x, 10) + 0.0 for x in (self.value, self.low, self.high))
        value, low, high = (format(x, spec or "z.3f") for x in numbers)
        return f"{value} ({low} to {high})"

    def __neg__(self) -> "Estimate":
        ranked = tuple(-each for each in self.ranked)
        return Estimate(-self.value, -self.high, -self.low, self.df, ranked=ranked)

    def beside(self, printed: float) -> "Estimate":
        """This estimate with the paper's own figure for it."""
        return replace(self, printed=float(printed))

    def as_share(self) -> "Estimate":
        """This estimate with its interval cut to the range of a share, 0 to 1."""
        return replace(self, low=max(self.low, 0.0), high=min(self.high, 1.0))

    @property
    def points(self) -> str:
        """A difference of shares in percentage points: '+0.6 points (-0.3 to +1.5)'."""
        scaled = Estimate(100 * self.value, 100 * self.low, 100 * self.high)
        # An interval that clears zero must be seen to clear it.
        gap = round(max(scaled.low, -scaled.high), 10)
        digits = next((n for n in (1, 2, 3) if gap <= 0 or round(gap, n) > 0), 4)
        return f"{scaled:+z.{digits}f}".replace(" (", " points (")

    def wins_and_losses(self, than: float = 0.0) -> tuple[int, int]:
        """For an interval by ranks, on how many data sets the value is above and below `than`."""
        values = np.array(self.ranked)
        return int(np.sum(values > than)), int(np.sum(values < than))

    def word(self, above: str, below: str, unclear: str, than: float = 0.0) -> str:
        """Pick the words that the interval bears out, so that prose follows the run."""
        return above if self.low > than else below if self.high < than else unclear

    def p_value(self, null: float) -> float:
        """The two-sided p-value that the interval implies: 0.05 at either end."""
        if self.logarithmic:
            value, low, high, *ranked = np.log([self.value, self.low, self.high, *self.ranked])
            logs = Estimate(value, low, high, self.df, ranked=tuple(ranked))
            return logs.p_value(np.log(null)) if null > 0 else 0.0
        if self.ranked:
            averages, null = _walsh_averages(np.array(self.ranked)), round(null, 12)
            fewer = min(np.sum(averages <= null), np.sum(averages >= null))
            return min(1.0, 2 * float(_signed_rank_cdf(len(self.ranked))[fewer]))
        reach = self.value - self.low if null < self.value else self.high - self.value
        if reach <= 0:
            return float(null == self.value)
        t = stats.t.ppf(_UPPER, self.df) * abs(self.value - null) / reach
        return float(2 * stats.t.sf(t, self.df))


def corrected(scores: pd.Series) -> Estimate:
    """The mean over resampled folds, with Nadeau and Bengio's (2003) correction.

    Folds share training rows, so the variance of the mean is s^2 (1/folds + n_test/n_train)
    rather than s^2 / folds. `scores` is a column of `over_folds`, or arithmetic on columns.
    """
    n_test, n_train = (np.mean(scores.index.get_level_values(n)) for n in ("n_test", "n_train"))
    return _t_interval(scores, overlap=float(n_test / n_train))


def difference(scores: pd.DataFrame, first: Hashable, second: Hashable) -> Estimate:
    """`first` minus `second`, paired by fold."""
    return corrected(scores[first] - scores[second])


def over_samples(values: ArrayLike) -> Estimate:
    """The mean of independent values: one for each simulation or timed repeat."""
    return _t_interval(values, overlap=0.0)


def by_ranks(values: ArrayLike, *, logarithmic: bool = False) -> Estimate:
    """The Hodges-Lehmann estimate over data sets, with Wilcoxon's signed-rank interval.

    Unlike a mean, it is not carried by one data set with a huge difference (Demšar 2006). Ties
    count against a conclusion. `logarithmic` is for ratios.
    """
    sample = np.asarray(values, dtype=float).round(12)
    if sample.ndim != 1 or len(sample) < 6:
        raise ValueError("An interval by ranks needs one column of at least six values.")
    averages = _walsh_averages(np.log(sample) if logarithmic else sample)
    outside = int(np.sum(_signed_rank_cdf(len(sample)) <= 1 - _UPPER))
    ends = np.array([np.median(averages), averages[outside - 1], averages[-outside]])
    value, low, high = (np.exp(ends) if logarithmic else ends).tolist()
    return Estimate(value, low, high, logarithmic=logarithmic, ranked=tuple(sample.tolist()))


def ratio(first: ArrayLike, second: ArrayLike) -> Estimate:
    """The geometric mean of `first / second` over paired, independent repeats."""
    logs = over_samples(np.log(np.asarray(first, dtype=float) / np.asarray(second, dtype=float)))
    value, low, high = np.exp([logs.value, logs.low, logs.high]).tolist()
    return Estimate(value, low, high, logs.df, logarithmic=True)


def log_log_slope(sizes: ArrayLike, times: ArrayLike) -> Estimate:
    """The exponent of time against size; `times` is (repeats, sizes), one slope a repeat."""
    return over_samples(np.polyfit(np.log(sizes), np.log(np.asarray(times)).T, 1)[0])


def bootstrap(
    *columns: ArrayLike, statistic: Callable[..., Any] = np.mean, seed: int = 0, draws: int = 2000
) -> Estimate:
    """A percentile interval over the test rows of one fixed split; rows stay paired."""
    arrays = [np.asarray(column) for column in columns]
    low, high = stats.bootstrap(
        [np.arange(len(arrays[0]))],
        lambda rows: statistic(*(array[rows.astype(int)] for array in arrays)),
        n_resamples=draws,
        batch=100,
        vectorized=False,
        confidence_level=LEVEL,
        method="percentile",
        rng=seed,
    ).confidence_interval
    return Estimate(float(statistic(*arrays)), float(low), float(high))


def proportion(successes: int, trials: int) -> Estimate:
    """A share of independent trials, with Wilson's interval."""
    interval = stats.binomtest(int(successes), int(trials)).proportion_ci(LEVEL, method="wilson")
    return Estimate(successes / trials, float(interval.low), float(interval.high))


def summarise(scores: pd.DataFrame) -> pd.DataFrame:
    """Each column's mean over the folds and its corrected interval, one row a column."""
    estimates = [corrected(column) for _, column in scores.items()]
    if ((scores >= 0) & (scores <= 1)).all(axis=None):
        estimates = [each.as_share() for each in estimates]
    rows = [(each.value, each.low, each.high) for each in estimates]
    return pd.DataFrame(rows, index=scores.columns, columns=["mean", "low", "high"])


def mean_ranks(scores: pd.DataFrame) -> pd.Series:
    """Each column's mean rank over the rows (data sets); 1 is the highest score."""
    return scores.round(10).rank(axis=1, ascending=False).mean()


def _walsh_averages(sample: NDArray[np.float64]) -> NDArray[np.float64]:
    first, second = np.triu_indices(len(sample))
    return np.sort((sample[first] + sample[second]) / 2).round(12)


@cache
def _signed_rank_cdf(n: int) -> NDArray[np.float64]:
    """P(T <= t) for t = 0, 1, ..., where each of the ranks 1 to n joins T on a coin's toss."""
    chances = np.ones(1)
    for rank in range(1, n + 1):
        chances = (np.pad(chances, (0, rank)) + np.pad(chances, (rank, 0))) / 2
    return np.cumsum(chances)


def _t_interval(values: ArrayLike, overlap: float) -> Estimate:
    sample = np.asarray(values, dtype=float)
    if sample.ndim != 1 or len(sample) < 2:
        raise ValueError("An interval needs one column of at least two values.")
    n, mean = len(sample), float(sample.mean())
    reach = float(stats.t.ppf(_UPPER, n - 1) * sample.std(ddof=1) * np.sqrt(1 / n + overlap))
    return Estimate(mean, mean - reach, mean + reach, n - 1)
