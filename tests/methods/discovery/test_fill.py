import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import (
    check_global_output_transform_pandas,
    check_set_output_transform_pandas,
)

from retally import load
from retally.errors import InputError
from retally.methods.discovery import CombinationalCompletion, MeanModeFill

WARD = pd.DataFrame(
    {"age": [30, None, 50, 70], "sex": ["f", None, "m", "m"], "empty": np.nan}, index=list("wxyz")
)


def test_fill_uses_the_training_rows_only():
    queries = pd.DataFrame({"age": [None, 1.0], "sex": ["other", None], "empty": np.nan})
    filled = MeanModeFill().fit(WARD).transform(queries)
    assert filled.to_numpy().tolist() == [[50, "m", 0], [1, "m", 0]]


def test_completion_lists_every_combination_once():
    completion = CombinationalCompletion()
    completed = completion.fit_transform(WARD)
    assert completion.source_rows_.tolist() == [0, 1, 1, 1, 1, 1, 1, 2, 3]
    copies = completed[completion.source_rows_ == 1]
    assert sorted(zip(copies.age, copies.sex, strict=True)) == [
        (age, sex) for age in (30, 50, 70) for sex in "fm"
    ]


def test_breast_cancer_grows_by_nine_rows_a_gap():
    assert CombinationalCompletion.size(load("breast-cancer").X) == 699 + 16 * 9


def test_a_huge_completion_is_refused_with_its_size():
    X = load("hypothyroid").X
    with pytest.raises(InputError, match=f"{CombinationalCompletion.size(X):,} rows"):
        CombinationalCompletion().fit_transform(X)
    wide = np.vstack([np.arange(10.0).repeat(5000).reshape(10, -1), np.full(5000, np.nan)])
    with pytest.raises(InputError, match=r"about 10\^5000 rows"):
        CombinationalCompletion().fit_transform(wide)


@pytest.mark.filterwarnings("ignore:X .* feature names")
@pytest.mark.parametrize(
    "check", [check_set_output_transform_pandas, check_global_output_transform_pandas]
)
def test_the_fill_passes_the_checks_of_pandas_output(check):
    check("MeanModeFill", MeanModeFill())
