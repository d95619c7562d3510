"""Keep what could name one subject out of the models, and so out of all that a page quotes."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from retally.datasets.dataset import Dataset
from retally.your_data.splits import record_numbers, repeats_by_nature

MOST_CATEGORIES = 50
OTHER = "(other)"
_FEW_CATEGORIES, _FEWEST_USERS_OF_TERM = 10, 5


def common_categories(data: Dataset) -> dict[str, list[Any]]:
    """For each column with categories that are many or personal, those that are worth keeping."""
    subjects = _subjects(data)
    fewest = 3 if subjects.nunique() >= 30 else 2
    kept = {}
    for name, column in data.X.select_dtypes("category").items() if data.X.ndim == 2 else ():
        sizes = subjects.groupby(column, observed=True).nunique()
        common = sizes[sizes >= fewest].nlargest(MOST_CATEGORIES).index
        if len(common) < len(sizes) and (len(sizes) > _FEW_CATEGORIES or common.empty):
            kept[name] = list(common)
    return kept


def anonymised(
    data: Dataset, ids: list[str], dropped: list[str], kept: Mapping[str, list[Any]]
) -> Dataset:
    """The rows with the features `ids` in `origin`, and with categories not `kept` as one."""
    if not ids and not kept:
        return data
    X = data.X.drop(columns=dropped)
    for name, common in kept.items():
        values = X[name].astype(object)
        X[name] = values.where(values.isin(common) | values.isna(), OTHER).astype("category")
    return replace(data, X=X, origin=pd.concat([data.origin, data.X[ids].convert_dtypes()], axis=1))


def common_terms(counter: Any, data: Dataset) -> set[str]:
    """The terms of a fitted counter that several subjects write in lower case, as no name is."""
    texts = pc.replace_substring_regex(pa.array(data.X), r"\p{Lu}[\pL\pM]*", " ")
    joined = pd.Series(texts.to_pylist(), data.X.index).groupby(_subjects(data)).agg(" ".join)
    users = np.asarray((counter.transform(joined) > 0).sum(axis=0)).ravel()
    return set(counter.get_feature_names_out()[users >= _FEWEST_USERS_OF_TERM])


def _subjects(data: Dataset) -> pd.Series:
    if data.groups is not None:
        return data.groups
    # Copies of a record are one subject's, unless so few records are possible that they must recur.
    are_separate = repeats_by_nature(data.X) or data.X.shape[1:] == (1,)
    return pd.Series(np.arange(len(data)) if are_separate else record_numbers(data.X), data.X.index)
