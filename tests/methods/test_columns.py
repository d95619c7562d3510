import warnings
from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from sklearn import config_context
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import (
    check_set_output_transform_pandas,
    check_transformer_get_feature_names_out_pandas,
    parametrize_with_checks,
)

from retally import load
from retally.methods.columns import UNSEEN, Columns, TableEncoder, read_labels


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


@pytest.mark.parametrize(
    "check", [check_set_output_transform_pandas, check_transformer_get_feature_names_out_pandas]
)
def test_scikit_learn_checks_of_names(check):
    with warnings.catch_warnings(action="ignore"):
        check("TableEncoder", TableEncoder())


def test_output_columns_are_named_as_by_a_one_hot_encoder():
    X = pd.DataFrame({"n": [1.0, 2], "ward": ["b", "a"]})
    theirs = OneHotEncoder().fit(X[["ward"]]).get_feature_names_out()
    assert TableEncoder().fit(X).get_feature_names_out().tolist() == ["n", *theirs]
    with config_context(transform_output="pandas"):
        assert isinstance(TableEncoder().fit(X).matrix(X), np.ndarray)


def codes(trained, new):
    return Columns.of(pd.DataFrame({"c": trained})).codes(pd.DataFrame({"c": new}))[:, 0].tolist()


@pytest.mark.parametrize("values", [[0.5, 1.5], [Decimal("0.5"), Decimal(2)], range(30)])
def test_numbers_in_an_object_column_are_numbers(values):
    column = pd.Series([*values, pd.NA], dtype=object)
    assert codes(column, pd.Series([7.25], dtype=object)) == [7.25]


@pytest.mark.parametrize(
    ("trained", "new", "right"),
    [
        (pd.Categorical(["1", "2"]), [2, 1, 3], [1, 0, UNSEEN]),
        (pd.Categorical([1, 2]), ["2", "1.0"], [1, 0]),
        ([False, True], ["TRUE", "false"], [1, 0]),
        (["No", "Yes"], ["yes ", "No", "NO"], [1, 0, 0]),
        (["AA", "Aa"], ["Aa", "aa"], [1, UNSEEN]),
        (["AA", "BB"], pd.Categorical(["aa"], ["AA", "BB", "aa"]), [UNSEEN]),
    ],
)
def test_codes_survive_a_change_of_type_or_case(trained, new, right):
    assert codes(trained, new) == right


@pytest.mark.parametrize(
    ("trained", "new", "cause"),
    [
        (pd.date_range("2024-01-01", periods=3), [], "dates or times"),
        ([date(2024, 1, 1)], [], "dates or times"),
        (pd.to_timedelta([1, 2], "D"), [], "dates or times"),
        ([f"{i}.5" for i in range(30)], [], "numbers as text"),
        ([*range(30), "?"], [], "beside words"),
        ([1.5, 2], ["tall"], "held numbers in fit"),
        (["female", "male"], ["F", "M"] * 3, "in fit only"),
    ],
)
def test_a_column_that_would_teach_nothing_is_refused_by_name(trained, new, cause):
    with pytest.raises((TypeError, ValueError), match=f"Column 'c' .*{cause}"):
        codes(trained, new)


def test_tables_of_other_libraries_are_matched_by_name_or_refused():
    table = pa.table({"a": [1.0, 2], "b": [3, 4]})
    encoder = TableEncoder(scale=False).fit(table)
    assert encoder.transform(table).tolist() == [[1, 3], [2, 4]]
    for read in (encoder.transform, encoder.columns_.codes):
        with pytest.raises(ValueError, match="order"):
            read(table.select(["b", "a"]))
    with pytest.raises(TypeError, match="Column 'c' of this pyarrow table"):
        TableEncoder().fit(table.append_column("c", [["x", "y"]]))
