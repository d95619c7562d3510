import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from retally import load
from retally.datasets import Dataset
from retally.errors import InputError
from retally.evidence.folds import capped, holdouts, make_folds
from retally.evidence.scoring import balanced_accuracy, evaluate
from retally.methods.baselines import encoded


def test_each_repeat_tests_every_row_once_in_stratified_folds():
    glass = load("glass")
    folds = make_folds(glass, 10, repeats=2, seed=3)
    for repeat in folds[:10], folds[10:]:
        assert sorted(np.concatenate([fold.test for fold in repeat])) == list(range(214))
        counts = pd.DataFrame([glass.y.iloc[fold.test].value_counts() for fold in repeat]).fillna(0)
        assert (counts.max() - counts.min()).max() == 1
        assert {len(fold.test) for fold in repeat} == {21, 22}
    assert all(sorted([*fold.train, *fold.test]) == list(range(214)) for fold in folds)
    assert set(folds[0].test) != set(folds[10].test)
    np.testing.assert_array_equal(make_folds(glass, 10, seed=3)[4].test, folds[4].test)


@pytest.mark.parametrize("seed", range(5))
def test_a_group_is_never_on_both_sides(seed):
    rng = np.random.default_rng(seed)
    groups, y = pd.Series(rng.integers(20, size=90)), pd.Series(rng.integers(3, size=90))
    data = Dataset("rows", y.to_frame(), y, groups=groups)
    for fold in make_folds(data, 5, seed=seed):
        assert len(fold.test)
        assert not set(groups[fold.train]) & set(groups[fold.test])
    with pytest.raises(InputError, match="30 folds need"):
        make_folds(data, 30)


def test_grouped_repeats_differ_or_are_not_made():
    groups = pd.Series(np.repeat(np.arange(14), np.arange(2, 16)))
    data = Dataset("rows", groups.to_frame(), pd.Series(np.arange(len(groups)) % 2), groups=groups)
    assert len({fold.test.tobytes() for fold in make_folds(data, 4, repeats=3)}) >= 11
    assert len(make_folds(data, 14, repeats=3)) == 14


def test_groups_with_a_rare_class_are_spread_over_the_folds():
    y, groups = (
        pd.Series(np.isin(np.arange(200), [3, 7, 11, 15, 19])),
        pd.Series(np.arange(200) // 4),
    )
    folds = make_folds(Dataset("rows", y.to_frame(), y, groups=groups), 5, repeats=4)
    assert {y[fold.test].sum() for fold in folds} == {1}


def test_holdouts_have_the_size_asked_for():
    first, second = holdouts(load("pima"), 1 / 3, repeats=2)
    assert (len(first.test), len({*first.train, *first.test})) == (256, 768)
    assert set(first.test) != set(second.test)


def test_evaluate_agrees_with_scikit_learn():
    glass, model = load("glass"), encoded(KNeighborsClassifier(1))
    folds = make_folds(glass, 5)
    theirs = cross_val_score(model, glass.X, glass.y, cv=[(f.train, f.test) for f in folds])
    np.testing.assert_allclose(evaluate({"1-NN": model}, glass, folds)["1-NN"], theirs)
    truth, guess = np.random.default_rng(0).choice(list("aaabc"), (2, 99))
    assert balanced_accuracy(truth, guess) == pytest.approx(balanced_accuracy_score(truth, guess))


def test_a_capped_table_keeps_its_shares_and_no_class_too_rare_to_test():
    y = pd.Series(["a"] * 1500 + ["b"] * 470 + ["rare"] * 30)
    data = Dataset("made", pd.DataFrame({"row": range(2000)}), y)
    small = capped(data, 200, 5, seed=1)
    assert small.y.value_counts().to_dict() == {"a": 152, "b": 48}
    assert (y[small.X.row] == small.y).all()
    assert set(small.X.row) != set(capped(data, 200, 5, seed=2).X.row)
    assert len(capped(data, 5000, 30)) == 2000
