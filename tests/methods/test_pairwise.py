import statistics
from collections import Counter
from dataclasses import replace
from itertools import permutations, product

import numpy as np
import pandas as pd
import pytest
from sklearn.naive_bayes import CategoricalNB
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.evidence.folds import make_folds
from retally.evidence.scoring import balanced_accuracy, evaluate
from retally.methods import pairwise
from retally.methods.pairwise import DoubleBaggingClassifier, PairwiseEnsembleClassifier


@parametrize_with_checks([PairwiseEnsembleClassifier(), DoubleBaggingClassifier(5)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_equation_1_gives_the_papers_table_5():
    counts = np.array([[27, 4, 13, 12], [3, 71, 16, 2]]).T[:, None]
    assert pairwise.total_value(counts).round(2).tolist() == [[18.11, 16.10]]


def test_equation_1_by_answers_gives_table_5_however_its_counts_are_shared_among_pairs():
    counts = np.array([[20, 4, 13, 7, 12], [1, 71, 16, 2, 2]]).T[:, None]
    votes = np.array([0, 0, 1, 1, 1, 0, 0, 0, 0, 1])[:, None]
    assert pairwise.total_value_by_answers(counts, votes).round(2).tolist() == [[18.11, 16.10]]


def test_two_pairs_with_equal_counts_outweigh_a_large_class_only_with_the_spread_over_pairs():
    counts, votes = np.array([[[60, 5]], [[40, 5]]]), np.zeros((4, 1), dtype=int)
    assert pairwise.total_value(counts).argmax() == 1
    assert pairwise.total_value_by_answers(counts, votes).argmax() == 0


@pytest.mark.parametrize("kind", ["real", "binary"])
@pytest.mark.parametrize("n_features", [2, 3, 30])
def test_partners_are_complementary_and_each_sees_something(kind, n_features):
    masks = pairwise.draw_masks(200, n_features, kind, np.random.default_rng(0))
    np.testing.assert_allclose(masks[::2] + masks[1::2], 1)
    assert masks.min() >= 0
    assert masks.sum(axis=1).min() > 0
    assert (set(masks.flat) == {0, 1}) == (kind == "binary")


@pytest.mark.parametrize("lookup", ["pair", "pattern"])
@pytest.mark.parametrize("over", ["answers", "pairs"])
def test_predictions_follow_the_method_written_out_in_loops(lookup, over):
    glass = load("glass")
    X, y, queries = glass.X[::2], glass.y[::2], glass.X[1::2]
    model = PairwiseEnsembleClassifier(6, lookup=lookup, spread=over, random_state=0).fit(X, y)
    held = model.validation_rows_
    teams = [(0, 1), (2, 3), (4, 5)] if lookup == "pair" else [range(6)]
    seen = Counter(
        (team, tuple(votes[list(team)]), label)
        for votes, label in zip(model.outputs(X[held]).argmax(axis=2).T, y[held], strict=True)
        for team in teams
    )
    expected = []
    for outputs in model.outputs(queries).transpose(1, 0, 2):
        ranked, votes = [], outputs.argmax(axis=1)
        for k, label in enumerate(model.classes_):
            counts = [seen[team, tuple(votes[list(team)]), label] for team in teams]
            if over == "answers":
                sums = dict.fromkeys(product(range(len(model.classes_)), repeat=2), 0)
                for team, count in zip(teams, counts, strict=True):
                    sums[votes[team[0]], votes[team[1]]] += count
                counts = list(sums.values())
            spread = statistics.stdev(counts) if len(counts) > 1 else 0
            ranked.append((sum(counts) / (spread + 0.01) ** 0.5, outputs[:, k].mean(), label))
        expected.append(ranked)
    assert model.predict(queries).tolist() == [max(ranked)[2] for ranked in expected]
    values = np.array([[value for value, _, _ in ranked] for ranked in expected])
    scaled = model.predict_proba(queries) * values.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(scaled, values, atol=1e-5)


def test_validation_rows_train_no_network():
    pima = load("pima")
    model = PairwiseEnsembleClassifier(2, epochs=20, scale=False, random_state=0)
    weights, held = model.fit(pima.X, pima.y).networks_.weights, model.validation_rows_
    assert (held.sum(), model.rule_table_.sum()) == (256, 256)
    spoilt = pima.X.mul(np.where(held, 9, 1), axis=0)
    np.testing.assert_array_equal(model.fit(spoilt, pima.y).networks_.weights, weights)


def test_a_network_cannot_see_a_masked_feature():
    heart = load("heart")
    model = PairwiseEnsembleClassifier(masks="binary", epochs=20, random_state=0)
    before = model.fit(heart.X, heart.y).outputs(heart.X)
    changed = model.outputs(heart.X.assign(chest_pain="asymptomatic")) != before
    assert changed.any(axis=(1, 2)).tolist() == model.masks_[:, 2].astype(bool).tolist()


def test_a_cell_of_the_grid_equals_its_own_fit():
    wine = load("wine")
    small = PairwiseEnsembleClassifier(6, epochs=100, random_state=1).fit(wine.X, wine.y)
    large = PairwiseEnsembleClassifier(20, random_state=1)
    next(epochs for epochs in large.fit_in_stages(wine.X, wine.y, every=50) if epochs == 100)
    cell = large.combine(large.outputs(wine.X)[:6])
    np.testing.assert_array_equal(cell, small.predict_proba(wine.X))


def test_shuffled_labels_give_chance_and_true_ones_do_not():
    vehicle, models = load("vehicle"), {"m": PairwiseEnsembleClassifier(10, epochs=300)}
    shuffled = replace(vehicle, y=pd.Series(np.random.default_rng(0).permutation(vehicle.y)))
    chance, real = (
        evaluate(models, data, make_folds(data, 5), balanced_accuracy).m.mean()
        for data in (shuffled, vehicle)
    )
    assert chance == pytest.approx(0.25, abs=0.04)
    assert real > 0.7


def test_explanations_count_what_the_table_holds():
    wine = load("wine")
    model = PairwiseEnsembleClassifier(2, random_state=0).fit(wine.X, wine.y)
    first, second = model.outputs(wine.X[7:8]).argmax(axis=2)[:, 0]
    counts = model.rule_table_[0, first, second]
    assert model.explain(wine.X[7:8]).loc[7].tolist() == [2, counts.max(), counts.sum()]


@pytest.mark.parametrize(
    "bad", [{"n_networks": 3}, {"masks": "Real"}, {"validation_share": 1}, {"spread": "pair"}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        PairwiseEnsembleClassifier(**bad).fit([[0], [1]], [0, 1])


def test_bayes_fusion_is_categorical_naive_bayes_over_the_pairs():
    rng = np.random.default_rng(0)
    votes, y = rng.integers(3, size=(6, 300)), rng.integers(3, size=300)
    table, answers = pairwise.count_rules(votes, y, 3), (3 * votes[::2] + votes[1::2]).T
    ours = pairwise.bayes_fusion(table, pairwise.matched_counts(table, votes))
    theirs = CategoricalNB(class_prior=(np.bincount(y) + 1) / 303).fit(answers, y)
    np.testing.assert_allclose(ours - np.log(303), theirs.predict_joint_log_proba(answers))


def test_diversity_agrees_with_counting_pair_by_pair():
    right = np.random.default_rng(0).random((6, 40)) < 0.7
    rows = [(i // 2 == j // 2, *r) for i, j in permutations(range(6), 2) for r in right[[i, j]].T]
    rows = pd.DataFrame(rows, columns=["partners", "first", "second"])
    (neither, only_second), (only_first, both) = pd.crosstab(rows["first"], rows.second).to_numpy()
    same, apart = both * neither, only_first * only_second
    covered = rows[~rows["first"]].groupby("partners").second.mean()
    assert pairwise.diversity(right) == pytest.approx(
        {
            "disagreement": (rows["first"] != rows.second).mean(),
            "double fault": neither / len(rows),
            "Q": (same - apart) / (same + apart),
            "covered by partner": covered[True],
            "covered by another": covered[False],
        }
    )


def test_double_bagging_finds_an_oblique_boundary_that_a_tree_cannot():
    X = np.random.default_rng(0).normal(size=(1300, 10))
    y = X.sum(axis=1) > 0
    models = DoubleBaggingClassifier(15, random_state=0), DecisionTreeClassifier(random_state=0)
    ours, tree = (model.fit(X[:300], y[:300]).score(X[300:], y[300:]) for model in models)
    assert ours > 0.93 > 0.8 > tree
