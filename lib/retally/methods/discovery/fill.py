"""Stage 1: two ways to rid a table of its gaps."""

import math
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.impute import SimpleImputer

from retally.errors import InputError
from retally.methods.columns import UNSEEN, AcceptsTables, Columns, read_table
from retally.methods.shared import Floats, Integers


def fill_values(codes: Floats, columns: Columns) -> Floats:
    """Each column's mean or, if nominal, its mode; 0 for a column that is all gaps."""
    values = np.zeros(codes.shape[1])
    for strategy, chosen in ("mean", ~columns.nominal), ("most_frequent", columns.nominal):
        if chosen.any():
            imputer = SimpleImputer(strategy=strategy, keep_empty_features=True)
            values[chosen] = imputer.fit(codes[:, chosen]).statistics_
    # A mean can round to just outside a constant column, which a cut would then split.
    return np.where(np.fmin.reduce(codes) == np.fmax.reduce(codes), np.fmin.reduce(codes), values)


def filled(codes: Floats, columns: Columns) -> Floats:
    """`codes` after a mean/mode fill from its own rows."""
    gaps = np.isnan(codes)
    return np.where(gaps, fill_values(codes, columns), codes) if gaps.any() else codes


def as_frame(codes: Floats, columns: Columns) -> pd.DataFrame:
    """Undo `Columns.codes`: a table of numbers and categories."""
    decoded: dict[int, Any] = {}
    for j, values in enumerate(columns.categories):
        if values is None:
            decoded[j] = codes[:, j]
        else:
            positions = np.nan_to_num(codes[:, j], nan=UNSEEN).astype(int)
            decoded[j] = pd.Categorical.from_codes(np.minimum(positions, len(values) - 1), values)
    return pd.DataFrame(decoded).set_axis(list(columns.names), axis="columns")


class MeanModeFill(AcceptsTables, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fill each gap with its column's mean or, in a nominal column, its mode.

    A category that training did not see is treated as a gap. A DataFrame stays a DataFrame.

    References
    ----------
    Cheah, Karthigasoo and Manickam (2005), ICEIS, section 2.1.

    Examples
    --------
    >>> ward = pd.DataFrame({"age": [30, None, 50], "sex": ["f", "f", None]})
    >>> MeanModeFill().fit_transform(ward).to_numpy().tolist()
    [[30.0, 'f'], [40.0, 'f'], [50.0, 'f']]
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn the means and modes."""
        codes = read_table(self, X, reset=True)
        self.values_ = fill_values(codes, self.columns_)
        # `columns_` holds names as text, and a table's own may be numbers.
        self.names_ = X.columns if isinstance(X, pd.DataFrame) else list(self.columns_.names)
        return self

    def transform(self, X: Any) -> Any:
        """The same rows, without gaps."""
        codes = read_table(self, X, reset=False)
        unknown = np.isnan(codes) | (self.columns_.nominal & (codes == UNSEEN))
        codes = np.where(unknown, self.values_, codes)
        if not isinstance(X, pd.DataFrame):
            return codes
        return as_frame(codes, self.columns_).set_axis(X.index).set_axis(self.names_, axis=1)


class CombinationalCompletion(BaseEstimator):
    """Replace each row with gaps by one row for every combination of the values they could take.

    A gap can take any value that its column holds in another row.

    Parameters
    ----------
    max_cells : int
        A completed table with more cells than this is refused before anything is built.

    Attributes
    ----------
    source_rows_ : ndarray
        For each completed row, the position of the row that it came from.

    References
    ----------
    Cheah, Karthigasoo and Manickam (2005), ICEIS, section 2.1.

    Examples
    --------
    >>> ward = pd.DataFrame({"age": [30, None, 50], "sex": ["f", None, "m"]})
    >>> CombinationalCompletion.size(ward), len(CombinationalCompletion().fit_transform(ward))
    (6, 6)
    """

    def __init__(self, max_cells: int = 20_000_000) -> None:
        self.max_cells = max_cells

    @staticmethod
    def size(X: Any) -> int:
        """How many rows the completed table would have, exactly."""
        codes = Columns.of(X).codes(X)
        choices = [len(values) for values in _possible_values(codes)]
        patterns, rows = np.unique(np.isnan(codes), axis=0, return_counts=True)
        return sum(
            int(count) * math.prod(choices[j] for j in np.flatnonzero(pattern))
            for pattern, count in zip(patterns, rows, strict=True)
        )

    def fit_transform(self, X: Any, y: Any = None) -> pd.DataFrame:
        """The completed table, with each row's copies side by side."""
        codes = read_table(self, X, reset=True)
        size = self.size(X)
        if size * codes.shape[1] > self.max_cells:
            rows = f"{size:,}" if size < 10**24 else f"about 10^{round(math.log10(size))}"
            raise InputError(
                f"Completing this table would make {rows} rows of {codes.shape[1]} columns, "
                f"over the limit of {self.max_cells:,} cells. Use MeanModeFill."
            )
        possible = _possible_values(codes)
        choices = np.where(np.isnan(codes), [len(values) for values in possible], 1)
        copies = choices.prod(axis=1)
        self.source_rows_: Integers = np.repeat(np.arange(len(codes)), copies)
        completed = codes[self.source_rows_]
        # A copy's serial number, read as a mixed-radix number, has one digit for each gap.
        serial = np.arange(size) - (copies.cumsum() - copies)[self.source_rows_]
        for j, values in enumerate(possible):
            gaps = np.isnan(completed[:, j])
            serial[gaps], digit = np.divmod(serial[gaps], len(values))
            completed[gaps, j] = values[digit]
        return as_frame(completed, self.columns_)


def _possible_values(codes: Floats) -> list[Floats]:
    seen = [np.unique(column[~np.isnan(column)]) for column in codes.T]
    return [values if len(values) else np.zeros(1) for values in seen]
