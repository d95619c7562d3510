import numpy as np
import pandas as pd
import pytest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from retally import load
from retally.methods.columns import TableEncoder, read_labels


@parametrize_with_checks([TableEncoder()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_numbers_are_filled_and_scaled_from_training_rows_as_scikit_learn_does():
    X = load("heart").X.select_dtypes("number").assign(constant=0.1)
    theirs = make_pipeline(SimpleImputer(), StandardScaler()).fit(X[:500]).transform(X[500:])
    np.testing.assert_allclose(TableEncoder().fit(X[:500]).transform(X[500:]), theirs, atol=1e-9)


def test_a_gap_or_unseen_category_is_all_zeros():
    encoder = TableEncoder(scale=False).fit(pd.DataFrame({"c": ["b", "a"], "n": [1, 3]}))
    new = pd.DataFrame({"c": pd.Categorical(["b", "z", None]), "n": [5, None, 0]})
    assert encoder.transform(new).tolist() == [[0, 1, 5], [0, 0, 2], [0, 0, 0]]


@pytest.mark.parametrize("y", [["a", None, "b"], pd.Series(["a", None, "b"], dtype="str")])
def test_a_missing_label_is_named(y):
    with pytest.raises(ValueError, match="no label in 1 of its rows"):
        read_labels(TableEncoder(), np.zeros((3, 1)), y)
