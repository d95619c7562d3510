"""Tables as users have them (numbers, categories, gaps), turned into arrays for the estimators."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import (
    check_array,
    check_consistent_length,
    check_is_fitted,
    column_or_1d,
    validate_data,
)

UNSEEN = -1.0


@dataclass(frozen=True)
class Columns:
    """The names and kinds of a table's columns, as seen in training."""

    names: tuple[str, ...]
    categories: tuple[pd.Index | None, ...]
    """The sorted values of each nominal column; None for a numeric one."""

    @classmethod
    def of(cls, X: Any) -> Self:
        """In a DataFrame, every column that is not of a numeric type is nominal."""
        if not isinstance(X, pd.DataFrame):
            width = _numbers(X).shape[1]
            return cls(tuple(f"x{j}" for j in range(width)), (None,) * width)
        return cls(tuple(map(str, X.columns)), tuple(_categories(c) for _, c in X.items()))

    @property
    def nominal(self) -> NDArray[np.bool_]:
        """Which columns hold categories."""
        return np.array([values is not None for values in self.categories])

    def codes(self, X: Any) -> NDArray[np.float64]:
        """Numbers as they are, categories by position (`UNSEEN` if new), and NaN for a gap."""
        if not isinstance(X, pd.DataFrame):
            if not self.nominal.any():
                return _numbers(X)
            X = pd.DataFrame(X)
        if not self.nominal.any():
            return _numbers(X.to_numpy(dtype=float, na_value=np.nan))
        codes = np.empty(X.shape)
        for j, ((_, column), values) in enumerate(zip(X.items(), self.categories, strict=True)):
            if values is None:
                codes[:, j] = column.to_numpy(dtype=float, na_value=np.nan)
            else:
                codes[:, j] = _positions(column, values)
        return _numbers(codes)


def _categories(column: pd.Series) -> pd.Index | None:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return None
    codes, own = _factorised(column)
    present = (own[code] for code in np.unique(codes).tolist() if code >= 0)
    values: pd.Index = pd.Index(sorted(present, key=str), dtype=object)
    return values


def _positions(column: pd.Series, values: pd.Index) -> NDArray[np.float64]:
    codes, own = _factorised(column)
    known = {value: position for position, value in enumerate(values.tolist())}
    # A gap has code -1, which picks the NaN at the end.
    return np.array([*(known.get(value, UNSEEN) for value in own), np.nan]).take(codes)


def _factorised(column: pd.Series) -> tuple[NDArray[Any], list[Any]]:
    array = column.array
    if isinstance(array, pd.Categorical):
        return array.codes, array.categories.tolist()
    codes, values = pd.factorize(column)
    return codes, values.tolist()


def _numbers(X: Any) -> NDArray[np.float64]:
    return np.asarray(check_array(X, dtype=np.float64, ensure_all_finite="allow-nan"))


def read_table(estimator: Any, X: Any, *, reset: bool) -> NDArray[np.float64]:
    """Validate `X` as scikit-learn does and give its codes; `reset` learns `columns_` first."""
    if reset:
        estimator.columns_ = Columns.of(X)
    else:
        check_is_fitted(estimator)
    columns: Columns = estimator.columns_
    if isinstance(X, pd.DataFrame) or columns.nominal.any():
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return columns.codes(X)
    # An array's shape can be compared only once it is known to be an array of numbers.
    codes = columns.codes(X)
    validate_data(estimator, codes, reset=reset, skip_check_array=True)
    return codes


def read_labels(estimator: Any, X: Any, y: Any) -> NDArray[np.intp]:
    """Validate `y`, learn `classes_`, and give each row's position in it."""
    if y is None:
        name = type(estimator).__name__
        raise ValueError(f"{name} requires y to be passed, but the target y is None")
    labels = column_or_1d(y, warn=True)
    if labels.dtype == object and (gaps := pd.isna(labels).sum()):
        raise ValueError(f"y has no label in {gaps} of its rows. Leave those rows out.")
    labels = check_array(labels, ensure_2d=False, dtype=None, input_name="y")
    check_consistent_length(X, labels)
    check_classification_targets(labels)
    estimator.classes_, positions = np.unique(labels, return_inverse=True)
    return np.asarray(positions)


class AcceptsTables:
    """Tells scikit-learn that an estimator takes gaps. List it before `BaseEstimator`."""

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


class TableEncoder(AcceptsTables, TransformerMixin, BaseEstimator):
    """Make any table numeric: fill gaps with the mean, standardise, and one-hot the categories.

    A missing or unseen category is all zeros. It does the work of a `ColumnTransformer` over
    an imputer, a scaler and an encoder at a fraction of the cost per call, which dominates
    when thousands of small folds are fitted.

    Parameters
    ----------
    scale : bool
        Whether numeric columns get mean 0 and standard deviation 1.

    Attributes
    ----------
    source_ : ndarray
        For each output column, the position of the input column that it came from.
    """

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn each column's mean, spread and categories."""
        codes = read_table(self, X, reset=True)
        known = ~np.isnan(codes)
        self.mean_ = np.nansum(codes, axis=0) / np.maximum(known.sum(axis=0), 1)
        spread = np.where(known, codes, self.mean_).std(axis=0)
        # Rounding leaves a constant column a tiny spread, which must not be blown up.
        self.spread_ = np.where(spread > 1e-12 * np.abs(self.mean_), spread, 1.0)
        widths = [1 if values is None else len(values) for values in self.columns_.categories]
        self.source_ = np.repeat(np.arange(len(widths)), widths)
        return self

    def transform(self, X: Any) -> NDArray[np.float64]:
        """Give one finite number per row and output column."""
        return self.encode(read_table(self, X, reset=False))

    def encode(self, codes: NDArray[np.float64]) -> NDArray[np.float64]:
        """`transform` for a table that `read_table` has checked already."""
        numbers = np.where(np.isnan(codes), self.mean_, codes)
        if self.scale:
            numbers = (numbers - self.mean_) / self.spread_
        nominal = self.columns_.nominal[self.source_]
        if not nominal.any():
            return numbers[:, self.source_]
        category = np.arange(len(self.source_)) - np.searchsorted(self.source_, self.source_)
        return np.where(nominal, codes[:, self.source_] == category, numbers[:, self.source_])
