from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from retally.errors import InputError
from retally.methods.discovery import RoughSetClassifier
from retally.methods.discovery.discernibility import DecisionTable
from retally.methods.discovery.object_reducts import object_reducts
from retally.methods.discovery.reducts import (
    all_reducts,
    draw_subtables,
    genetic_reducts,
    greedy_reduct,
    johnson_reduct,
    stability,
)


@pytest.fixture
def known(oracle):
    tables = oracle("reducts")["tables"]
    return {"zoo": tables["zoo"]["reducts"], "clash9": tables["clash9"]["generalised_decision"]}


def decision_table(X, y):
    return DecisionTable.of(X.apply(lambda column: pd.factorize(column)[0]), pd.factorize(y)[0])


@pytest.mark.parametrize("name", ["zoo", "clash9"])
def test_reducts_equal_rseslib(name, known, oracle_input):
    X, y = oracle_input(name, str)
    every = {tuple(reduct) for reduct in known[name]["all"]}
    for reducer in ("dynamic", "genetic", "greedy"):
        assert set(RoughSetClassifier(reducer=reducer, random_state=1).fit(X, y).reducts_) <= every
    johnson = RoughSetClassifier(reducer="johnson").fit(X, y).reducts_
    assert johnson == [tuple(known[name]["johnson_rseslib"])]
    found = genetic_reducts(decision_table(X, y), np.random.default_rng(1))
    assert {tuple(X.columns[r]) for r in all_reducts(decision_table(X, y))} == every
    assert len(found) >= 0.9 * len(every)
    assert len(found[0]) == min(map(len, every))


@pytest.mark.parametrize("name", ["zoo", "clash9"])
def test_object_reducts_are_among_rseslibs(name, known, oracle_input):
    table = decision_table(*oracle_input(name, str))
    ours = object_reducts(table, np.arange(table.width))[table.distinct_row]
    for row, theirs in zip(
        ours, known[name]["object_reducts_by_row_as_column_indices"], strict=True
    ):
        assert np.flatnonzero(row).tolist() in theirs


def test_stability_equals_the_tally_of_all_reducts(oracle, oracle_input):
    tally = oracle("dynamic_reducts_zoo")
    subtables = np.array([np.isin(np.arange(101), s["rows"]) for s in tally["subtables"]])
    sets, shares, _ = zip(*tally["stability"], strict=True)
    ours = stability(decision_table(*oracle_input("zoo")), list(map(np.array, sets)), subtables)
    np.testing.assert_allclose(ours, shares)


def test_dynamic_reducts_are_more_stable_than_the_rest(oracle_input):
    X, y = oracle_input("zoo", str)
    dynamic, genetic = (
        RoughSetClassifier(reducer=reducer, max_reducts=99, random_state=1).fit(X, y).stability_
        for reducer in ("dynamic", "genetic")
    )
    assert dynamic.min() > np.median(genetic)


def clauses_by_listing_pairs(codes, labels):
    differ = codes[:, None] != codes
    label_sets = np.array([frozenset(labels[~row.any(axis=1)]) for row in differ])
    return differ, label_sets[:, None] != label_sets


def is_reduct(columns, clauses):
    def meets(subset):
        return clauses[:, list(subset)].any(axis=1).all()

    return meets(columns) and not any(meets(set(columns) - {c}) for c in columns)


@pytest.mark.parametrize("seed", range(25))
def test_every_result_discerns_and_is_minimal(seed):
    rng = np.random.default_rng(seed)
    n = rng.integers(1, 90)
    codes = rng.integers(rng.integers(1, 5, size=6), size=(n, 6))
    labels = (codes[:, :3].sum(axis=1) + (rng.random(n) < seed % 3 / 10)) % 3
    table = DecisionTable.of(codes, labels)
    differ, must = clauses_by_listing_pairs(codes, labels)
    subsets = [c for size in range(7) for c in combinations(range(6), size)]
    every = {c for c in subsets if is_reduct(c, differ[must])}
    assert {tuple(r) for r in genetic_reducts(table, rng)} == every
    assert {tuple(greedy_reduct(table)), tuple(johnson_reduct(table))} <= every
    for row, kept in enumerate(object_reducts(table, np.arange(6))[table.distinct_row]):
        assert is_reduct(np.flatnonzero(kept), differ[row, must[row]])
    subtable = draw_subtables(n, rng)[:1]
    differ, must = clauses_by_listing_pairs(codes[subtable[0]], labels[subtable[0]])
    holds = table.reduct_in([np.array(c, dtype=int) for c in subsets], subtable)[:, 0]
    assert holds.tolist() == [is_reduct(c, differ[must]) for c in subsets]


@pytest.mark.parametrize("seed", range(10))
def test_greedy_reduct_equals_pair_listing(seed):
    rng = np.random.default_rng(seed)
    codes = np.unique(rng.integers(3, size=(70, 12)), axis=0)
    labels = rng.integers(3, size=len(codes))
    differ, must = clauses_by_listing_pairs(codes, labels)
    clauses, taken = differ[must], []
    while len(clauses):
        taken.append(clauses.sum(axis=0).argmax())
        clauses = clauses[~clauses[:, taken[-1]]]
    table = DecisionTable.of(codes, labels)
    assert greedy_reduct(table).tolist() == table.pruned(np.array(taken)).tolist()


def test_subtables_have_the_stated_sizes():
    sizes = draw_subtables(200, np.random.default_rng(1)).sum(axis=1)
    assert sizes.tolist() == np.repeat([100, 120, 140, 160, 180], 10).tolist()


def test_an_id_column_too_large_for_rules_is_refused():
    ids = np.arange(100_000)
    with pytest.raises(InputError, match="is it an id"):
        object_reducts(DecisionTable.of(ids[:, None], ids % 2), np.arange(1))


def test_a_wide_noisy_table_with_millions_of_clauses_gets_true_reducts():
    rng = np.random.default_rng(1)
    table = DecisionTable.of(rng.integers(3, size=(2000, 100)), rng.integers(2, size=2000))
    for reduct in genetic_reducts(table, rng, generations=2):
        assert table.discerns(reduct)
        assert not any(table.discerns(reduct[reduct != column]) for column in reduct)


def test_frequent_reducts_come_from_subtables_and_may_drop_a_column_that_one_row_needs():
    X = pd.DataFrame({"fever": np.arange(41) % 2, "rash": np.arange(41) // 40}).astype("category")
    y = np.where((X["fever"] == 1) | (X["rash"] == 1), "ill", "well")
    whole = RoughSetClassifier(random_state=0).fit(X, y)
    frequent = RoughSetClassifier(reducer="frequent", random_state=0).fit(X, y)
    assert whole.reducts_ == [("fever", "rash")]
    assert frequent.reducts_ == [("fever", "rash"), ("fever",)]
    # The subtables hold 70% of the rows on average.
    assert frequent.stability_ == pytest.approx([0.7, 0.3], abs=0.15)
    consistency = frequent.rules_.set_index("rule")["consistency"]
    assert consistency["IF fever = 0 THEN well"] == pytest.approx(20 / 21)
