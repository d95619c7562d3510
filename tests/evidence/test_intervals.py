import numpy as np
import pandas as pd
import pytest
from scipy import stats

from retally.evidence import intervals
from retally.evidence.intervals import Estimate


def ends(estimate):
    return pytest.approx((estimate.low, estimate.high), abs=1e-4)


def on_folds(**columns):
    n = len(next(iter(columns.values())))
    index = pd.MultiIndex.from_arrays([[80] * n, [20] * n], names=["n_train", "n_test"])
    return pd.DataFrame(columns, index)


def test_the_corrected_interval_worked_by_hand():
    # s^2 = 0.025, so the error is sqrt(0.025 (1/5 + 20/80)) = 0.10607; t(4) is 2.7764.
    estimate = intervals.corrected(on_folds(a=[0.5, 0.6, 0.7, 0.8, 0.9]).a)
    assert ends(estimate) == (0.7 - 0.29449, 0.7 + 0.29449)


def test_differences_are_paired():
    scores = on_folds(a=[0.5, 0.7, 0.9], b=[0.4, 0.6, 0.8])
    assert ends(intervals.difference(scores, "a", "b")) == (0.1, 0.1)


def test_a_missing_score_is_never_skipped():
    with pytest.raises(ValueError, match="NaN"):
        intervals.corrected(on_folds(a=[0.5, np.nan, 0.9]).a)


def test_independent_values_agree_with_scipy():
    values = np.random.default_rng(0).normal(0.3, 1, 12)
    theirs, ours = stats.ttest_1samp(values, 0), intervals.over_samples(values)
    assert ends(ours) == tuple(theirs.confidence_interval())
    assert ours.p_value(0) == pytest.approx(theirs.pvalue)
    assert ends(intervals.ratio(np.exp(values) * 3, [3] * 12)) == tuple(
        np.exp([ours.low, ours.high])
    )


def test_a_ratios_p_value_is_that_of_the_t_test_on_logarithms():
    logs = np.random.default_rng(1).normal(1, 0.8, 6)
    for null in 1, 9:
        theirs = stats.ttest_1samp(logs, np.log(null)).pvalue
        assert intervals.ratio(np.exp(logs), [1] * 6).p_value(null) == pytest.approx(theirs)


def test_the_bootstrap_is_near_the_exact_interval_and_keeps_pairs():
    right = np.arange(1000) < 800
    ours, wilson = intervals.bootstrap(right), intervals.proportion(800, 1000)
    assert (ours.low, ours.high) == pytest.approx((wilson.low, wilson.high), abs=0.003)
    assert ends(intervals.bootstrap(right, right, statistic=lambda a, b: a.mean() - b.mean())) == (
        0,
        0,
    )


def test_slopes_and_ranks():
    sizes = np.array([10, 100, 1000])
    assert intervals.log_log_slope(sizes, [sizes**1.4, 5 * sizes**1.6]).value == pytest.approx(1.5)
    ranks = intervals.mean_ranks(pd.DataFrame({"a": [0.9, 0.5], "b": [0.8, 0.5]}))
    assert ranks.tolist() == [1.25, 1.75]


def test_wording():
    estimate = Estimate(0.006, -0.00001, 0.015)
    assert f"{estimate}" == "0.006 (0.000 to 0.015)"
    assert estimate.points == "+0.6 points (+0.0 to +1.5)"
    words = [estimate.word("above", "below", "unclear", than) for than in (-1, 0, 1)]
    assert words == ["above", "unclear", "below"]


def test_the_interval_by_ranks_gives_hollander_and_wolfes_example():
    before = np.array([1.83, 0.50, 1.62, 2.48, 1.68, 1.88, 1.55, 3.06, 1.30])
    after = np.array([0.878, 0.647, 0.598, 2.05, 1.06, 1.29, 1.06, 3.14, 1.29])
    found = intervals.by_ranks(before - after)
    assert (found.value, found.low, found.high) == pytest.approx((0.46, 0.010, 0.786))
    assert found.wins_and_losses() == (7, 2)
    assert (-found).wins_and_losses() == (2, 7)


@pytest.mark.parametrize("n", [6, 11, 30])
def test_ranks_give_scipys_exact_test_and_an_interval_that_inverts_it(n):
    values = np.random.default_rng(n).standard_t(2, n) + 0.4
    found = intervals.by_ranks(values)

    def exact(null):
        return stats.wilcoxon(values - null, method="exact").pvalue

    assert found.p_value(0.1) == pytest.approx(exact(0.1))
    assert exact(found.low - 1e-9) <= 0.05 < exact(found.low + 1e-9)
    assert exact(found.high + 1e-9) <= 0.05 < exact(found.high - 1e-9)
    ratios = intervals.by_ranks(np.exp(values), logarithmic=True)
    assert (ratios.low, ratios.p_value(1)) == pytest.approx((np.exp(found.low), exact(0)))


def test_five_values_are_too_few_for_ranks():
    with pytest.raises(ValueError, match="at least six"):
        intervals.by_ranks([1, 2, 3, 4, 5])


def test_points_have_the_digits_that_show_an_interval_clear_of_zero():
    assert intervals.Estimate(0.003, 0.0002, 0.006).points == "+0.30 points (+0.02 to +0.60)"
    assert intervals.Estimate(0.003, -0.0002, 0.006).points == "+0.3 points (+0.0 to +0.6)"
