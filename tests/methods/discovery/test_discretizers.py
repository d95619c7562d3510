from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from scipy.stats import entropy

from retally.methods.discovery import (
    BooleanReasoningDiscretizer,
    ChiMergeDiscretizer,
    EqualFrequencyDiscretizer,
    MDLDiscretizer,
)

ALL = [BooleanReasoningDiscretizer, MDLDiscretizer, ChiMergeDiscretizer, EqualFrequencyDiscretizer]


def named_cuts(discretizer, X, y):
    return dict(zip(X, (c.round(9).tolist() for c in discretizer.fit(X, y).cuts_), strict=True))


@pytest.mark.parametrize("name", ["nguyen7", "iris", "pima"])
def test_boolean_cuts_equal_rosetta(name, oracle, oracle_input):
    cuts = named_cuts(BooleanReasoningDiscretizer(), *oracle_input(name))
    assert cuts == oracle("boolean_cuts")["cuts"][name]


@pytest.mark.parametrize("name", ["iris", "pima"])
def test_mdl_cuts_equal_weka_and_orange(name, oracle, oracle_input):
    assert named_cuts(MDLDiscretizer(), *oracle_input(name)) == oracle("mdl_cuts")["cuts"][name]


@pytest.mark.parametrize("alpha", [0.1, 0.05, 0.01])
def test_chimerge_cuts_equal_r(alpha, oracle, oracle_input):
    cuts = named_cuts(ChiMergeDiscretizer(alpha), *oracle_input("iris"))
    assert cuts == oracle("chimerge_cuts")["cuts"]["iris"][f"alpha_{alpha}"]


def cuts_by_listing_pairs(X, y, nominal):
    pairs = (y[:, None] != y) & (nominal[:, None] == nominal)
    candidates = []
    for j, column in enumerate(X.T):
        values = np.unique(column)
        for below, above in pairwise(values):
            if len(set(y[(column == below) | (column == above)])) > 1:
                side = column <= below
                candidates.append((j, (below + above) / 2, side[:, None] != side))
    cuts = [[] for _ in X.T]
    while any(scores := [(pairs & splits).sum() for *_, splits in candidates]):
        j, cut, splits = candidates[np.argmax(scores)]
        cuts[j].append(cut)
        pairs &= ~splits
    return [sorted(c) for c in cuts]


@pytest.mark.parametrize("seed", range(30))
def test_boolean_cuts_equal_pair_listing_and_separate_every_separable_pair(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(2, 60)
    X = rng.integers(rng.integers(1, 12, size=3), size=(n, 3)).astype(float)
    y, kind = rng.integers(3, size=n), rng.integers(1 + seed % 3, size=n)
    table = pd.DataFrame(X, columns=list("abc")).assign(kind=kind.astype(str))
    discretizer = BooleanReasoningDiscretizer().fit(table, y)
    assert [c.tolist() for c in discretizer.cuts_] == [*cuts_by_listing_pairs(X, y, kind), []]
    before, after = np.column_stack([X, kind]), discretizer.transform(table)
    separable = (y[:, None] != y) & (before[:, None] != before).any(axis=2)
    assert (after[:, None] != after).any(axis=2)[separable].all()


def mdl_by_the_formula(x, y):
    def bits(labels):
        return entropy(np.bincount(labels), base=2)

    def after(cut):
        return sum(side.mean() * bits(y[side]) for side in (x < cut, x > cut))

    values = np.unique(x)
    if len(values) < 2:
        return []
    cut = min((values[1:] + values[:-1]) / 2, key=lambda c: round(after(c), 9))
    parts = [len(set(part)) * bits(part) for part in (y, y[x < cut], y[x > cut])]
    cost = np.log2(len(x) - 1) + np.log2(3 ** len(set(y)) - 2) - parts[0] + parts[1] + parts[2]
    if bits(y) - after(cut) <= cost / len(x) + 1e-12:
        return []
    below, above = (mdl_by_the_formula(x[side], y[side]) for side in (x < cut, x > cut))
    return [*below, cut, *above]


@pytest.mark.parametrize("seed", range(8))
def test_mdl_cuts_equal_the_formula(seed):
    rng = np.random.default_rng(seed)
    y = rng.integers(4, size=120)
    x = (2 * y + rng.normal(scale=0.5 + seed / 3, size=120)).round()
    assert MDLDiscretizer().fit(x[:, None], y).cuts_[0].tolist() == mdl_by_the_formula(x, y)


def test_max_cuts_keeps_the_first_cuts_taken(oracle_input):
    cuts = named_cuts(BooleanReasoningDiscretizer(max_cuts=1), *oracle_input("iris"))
    assert [(name, c) for name, c in cuts.items() if c] == [("petal_length", [2.45])]


@pytest.mark.parametrize("discretizer", ALL)
def test_constant_and_empty_columns_get_no_cut_and_gaps_stay(discretizer):
    X = np.column_stack([np.arange(40.0), np.full(40, 0.1), np.full(40, np.nan)])
    X[[3, 5, 30], 1] = np.nan
    fitted = discretizer().fit(X, np.arange(40) // 20)
    assert 19.5 in fitted.cuts_[0]
    assert [len(c) for c in fitted.cuts_[1:]] == [0, 0]
    np.testing.assert_array_equal(np.isnan(fitted.transform(X)), np.isnan(X))


@pytest.mark.parametrize("discretizer", ALL)
def test_values_one_float_apart_are_separated(discretizer):
    low = np.nextafter(1.0, 2)
    X, y = np.repeat([[low], [np.nextafter(low, 2)]], 20, axis=0), np.arange(40) // 20
    np.testing.assert_array_equal(discretizer().fit_transform(X, y)[:, 0], y)
