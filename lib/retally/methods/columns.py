"""Tables as users have them (numbers, categories, gaps), turned into arrays for the estimators."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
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
_FEW = 20
"""Up to this many distinct numbers, in a column that is not of a numeric type, can be codes."""
_NUMBERS = ("integer", "floating", "mixed-integer-float", "decimal")
_TIMES = ("datetime64", "datetime", "date", "time", "timedelta64", "timedelta", "period")


@dataclass(frozen=True)
class Columns:
    """The names and kinds of a table's columns, as seen in training."""

    names: tuple[str, ...]
    categories: tuple[pd.Index | None, ...]
    """The sorted values of each nominal column; None for a numeric one."""

    @classmethod
    def of(cls, X: Any) -> Self:
        """In a DataFrame, every column that does not hold numbers is nominal."""
        if not isinstance(X := _as_pandas(X), pd.DataFrame):
            width = _numbers(X).shape[1]
            return cls(tuple(f"x{j}" for j in range(width)), (None,) * width)
        return cls(tuple(map(str, X.columns)), tuple(_categories(c) for _, c in X.items()))

    @property
    def nominal(self) -> NDArray[np.bool_]:
        """Which columns hold categories."""
        return np.array([values is not None for values in self.categories])

    def codes(self, X: Any) -> NDArray[np.float64]:
        """Numbers as they are, categories by position (`UNSEEN` if new), and NaN for a gap."""
        if (table := _as_pandas(X)) is not X and self.names not in (
            tuple(table.columns),
            tuple(f"x{j}" for j in range(table.shape[1])),
        ):
            raise ValueError(f"The columns must be those of fit, in their order: {self.names}.")
        if not isinstance(X := table, pd.DataFrame):
            if not self.nominal.any():
                return _numbers(X)
            X = pd.DataFrame(X)
        if not self.nominal.any():
            # If this fails, the loop names the column.
            with suppress(TypeError, ValueError):
                return _numbers(X.to_numpy(dtype=float, na_value=np.nan))
        codes = np.empty(X.shape)
        for j, ((_, column), values) in enumerate(zip(X.items(), self.categories, strict=True)):
            codes[:, j] = _floats(column) if values is None else _positions(column, values)
        return _numbers(codes)


def _as_pandas(X: Any) -> Any:
    """A polars or Arrow table of numbers as a DataFrame, so that its names are checked."""
    if isinstance(X, pd.DataFrame) or not hasattr(X, "to_pandas") or len(X.shape) != 2:
        return X
    table = X.to_pandas()
    if len(others := table.select_dtypes(exclude=["number", "bool"]).columns):
        raise TypeError(
            f"Column {others[0]!r} of this {type(X).__module__.partition('.')[0]} table holds no "
            "numbers. Categories need a pandas DataFrame: call to_pandas()."
        )
    return table


def _categories(column: pd.Series) -> pd.Index | None:
    if pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column):
        return None
    codes, own = _factorised(column)
    # A column of the type `category` is what its maker says it is.
    if not isinstance(column.array, pd.Categorical) and _are_measurements(own, column.name):
        return None
    present = (own[code] for code in np.unique(codes).tolist() if code >= 0)
    values: pd.Index = pd.Index(sorted(present, key=str), dtype=object)
    return values


def _are_measurements(values: list[Any], name: object) -> bool:
    """Whether these distinct values are numbers. As categories, those would match no new row."""
    kind = pd.api.types.infer_dtype(values)
    if kind in _TIMES:
        raise TypeError(f"Column {name!r} holds dates or times. Drop it, or make numbers of it.")
    if kind in _NUMBERS:
        return len(values) > _FEW or any(value % 1 for value in values)
    if sum(isinstance(_likeness(value), float) for value in values) > max(_FEW, len(values) / 2):
        raise TypeError(
            f"Column {name!r} holds numbers as text, or beside words. Convert it with "
            "pandas.to_numeric or, if they are codes, with astype('category')."
        )
    return False


def _floats(column: pd.Series) -> NDArray[np.float64]:
    try:
        return column.to_numpy(dtype=float, na_value=np.nan)
    except (TypeError, ValueError) as why:
        raise type(why)(f"Column {column.name!r} held numbers in fit: {why}") from None


def _likeness(value: object) -> str | float:
    """What stays of a code when its type or case changes: 1 and '1', 'Yes' and 'yes'."""
    try:
        return float(str(value))
    except ValueError:
        return str(value).strip().casefold()


def _positions(column: pd.Series, values: pd.Index) -> NDArray[np.float64]:
    codes, own = _factorised(column)
    known = {value: position for position, value in enumerate(values.tolist())}
    positions = [known.get(value, UNSEEN) for value in own]
    # A categorical type that lists all of training's values tells the rest apart on purpose.
    is_declared = isinstance(column.array, pd.Categorical) and known.keys() <= set(own)
    if UNSEEN in positions and not is_declared:
        keys = Counter(map(_likeness, known))
        alike = {key: at for value, at in known.items() if keys[key := _likeness(value)] == 1}
        positions = [known.get(value, alike.get(_likeness(value), UNSEEN)) for value in own]
        if max(positions) == UNSEEN and 0 < len(known) <= _FEW and 1 < len(own) <= len(codes) / 3:
            raise ValueError(
                f"Column {column.name!r} holds {own[:5]}, and in fit only {list(known)[:5]}. "
                "Write them alike or, if they are all new, give both tables one categorical type."
            )
    # A gap has code -1, which picks the NaN at the end.
    return np.array([*positions, np.nan]).take(codes)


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
    X = _as_pandas(X)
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
        return self.matrix(X)

    def matrix(self, X: Any) -> NDArray[np.float64]:
        """`transform` as an array, even where scikit-learn is set to give DataFrames."""
        return self.encode(read_table(self, X, reset=False))

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        """Each numeric column's name, and `name_category` for each category of the others."""
        names = OneToOneFeatureMixin.get_feature_names_out(self, input_features)
        parts = zip(names, self.columns_.categories, strict=True)
        out = [[name] if own is None else [f"{name}_{each}" for each in own] for name, own in parts]
        return np.array([name for own in out for name in own], dtype=object)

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
