"""Each rule, on simulated data whose true effect lies on its boundary, errs at its stated rate.

A 95% interval misses on one side in 2.5% of experiments. Of 2,000, that is 1.5 to 3.5%.
"""

from collections import Counter

import numpy as np
import pandas as pd
import pytest

from retally.evidence import intervals
from retally.evidence.papers import Claim
from retally.evidence.verdicts import Judgement

EXPERIMENTS = 2000
ONE_SIDE = pytest.approx(0.025, abs=0.01)


def rates(rule, experiment, **fields):
    claim = Claim("c", "it holds", "it", "Table 1", "A minus B.", rule, "same data", **fields)
    rng, verdicts = np.random.default_rng(0), Counter()
    for _ in range(EXPERIMENTS):
        found = experiment(rng)
        verdicts[Judgement(claim, found if isinstance(found, dict) else {"": found}).verdict] += 1
    return Counter({verdict: count / EXPERIMENTS for verdict, count in verdicts.items()})


def thirty_tables(effect, spread=0.01):
    """Differences with heavy tails, as data sets give."""
    return lambda rng: intervals.by_ranks(effect + spread * rng.standard_t(2, 30))


def test_with_no_gain_a_gain_and_a_loss_are_each_found_rarely():
    found = rates("greater", thirty_tables(0))
    assert (found["supported"], found["contradicted"]) == (ONE_SIDE, ONE_SIDE)
    assert found["negligible"] > 0.85


@pytest.mark.parametrize("spread", [0.03, 0.1])
def test_a_gain_of_one_point_is_rarely_called_negligible_or_a_loss(spread):
    found = rates("greater", thirty_tables(0.01, spread))
    assert found["negligible"] + found["contradicted"] == ONE_SIDE


def test_a_clear_gain_is_found():
    assert rates("greater", thirty_tables(0.015))["supported"] > 0.97


@pytest.mark.parametrize(("rule", "effect"), [("as-good", -0.01), ("agree", 0.95)])
def test_an_effect_on_the_margin_is_rarely_decided(rule, effect):
    found = rates(rule, thirty_tables(effect, 0.003))
    assert (found["supported"], found["contradicted"]) == (ONE_SIDE, ONE_SIDE)


def test_equal_counts_rarely_give_a_ratio_above_or_below_one():
    def experiment(rng):
        return intervals.by_ranks(np.exp(rng.standard_t(3, 30)), logarithmic=True)

    found = rates("greater", experiment, unit="ratio", threshold=1)
    assert (found["supported"], found["contradicted"]) == (ONE_SIDE, ONE_SIDE)


def test_tables_that_tie_raise_no_false_gain():
    def experiment(rng):
        return intervals.by_ranks(rng.choice([-0.02, -0.01, 0, 0, 0, 0.01, 0.02], 30))

    assert rates("greater", experiment)["supported"] <= 0.025


@pytest.mark.parametrize(("effect", "wrong"), [(0, "contradicted"), (0.01, "negligible")])
def test_five_rivals_sink_a_claim_by_chance_no_more_often_than_one(effect, wrong):
    def experiment(rng):
        return {rival: thirty_tables(effect, 0.1)(rng) for rival in "abcde"}

    found = rates("greater", experiment)
    assert found["contradicted"] + found["negligible"] * (wrong == "negligible") == ONE_SIDE


def test_a_slope_on_the_edge_of_linear_is_rarely_decided():
    sizes = 2.0 ** np.arange(5)

    def experiment(rng):
        return intervals.log_log_slope(sizes, sizes**1.2 * rng.lognormal(0, 0.05, (8, 5)))

    found = rates("linear", experiment, unit="number")
    assert (found["supported"], found["contradicted"]) == (ONE_SIDE, ONE_SIDE)


def test_a_true_printed_accuracy_is_contradicted_at_most_once_in_twenty():
    def experiment(rng):
        return intervals.proportion(rng.binomial(300, 0.8), 300)

    found = rates("matches", experiment, unit="share", printed=0.8)
    assert found["contradicted"] == pytest.approx(0.05, abs=0.015)


def test_shared_rows_do_not_fool_the_interval_over_folds():
    """Two equally good threshold rules, each learnt on its own feature, in 3 x 10 folds."""
    index = pd.MultiIndex.from_tuples([(180, 20)] * 30, names=["n_train", "n_test"])

    def experiment(rng):
        y = np.arange(200) % 2 == 1
        X = y[:, None] + rng.normal(size=(200, 2))
        tests = np.concatenate([rng.permutation(200).reshape(10, 20) for _ in range(3)])
        cuts = (X.sum(axis=0) - X[tests].sum(axis=1)) / 180
        right = ((X[tests] > cuts[:, None]) == y[tests][..., None]).mean(axis=1)
        return intervals.corrected(pd.Series(right[:, 0] - right[:, 1], index))

    found = rates("greater", experiment)
    assert 0.002 < found["supported"] <= 0.035
    assert 0.002 < found["contradicted"] <= 0.035
