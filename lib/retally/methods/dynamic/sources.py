"""Several databases as one table: stacked by column name, in an order that only content decides."""

import hashlib
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from retally.methods.dynamic.intersection import Records
from retally.methods.dynamic.matching import merge
from retally.methods.shared import Floats, Integers, number_groups

MAX_DATABASES = 100


def stack(X: Mapping[Any, Any], y: Any) -> tuple[pd.DataFrame, Any, Any, bool]:
    """Stack tables by column name, with gaps for the columns that one lacks.

    Gives the rows, labels and databases, and whether all had the same columns in the same order.
    """
    if not X or not isinstance(y, Mapping) or set(y) != set(X):
        raise ValueError("With a dict of tables, y must be a dict of labels with the same names")
    tables = [pd.DataFrame(table) for table in X.values()]
    for name, table in zip(X, tables, strict=True):
        if len(table) != len(y[name]):
            raise ValueError(f"Database {name!r} has {len(table)} rows and {len(y[name])} labels")
    for column in dict.fromkeys(column for table in tables for column in table):
        filled = [t[column] for t in tables if column in t and t[column].notna().any()]
        if len({pd.api.types.is_any_real_numeric_dtype(values) for values in filled}) > 1:
            raise ValueError(f"Column {column!r} is numeric in one database and not in another")
    # Ties between columns go by their order, which must not depend on who comes first.
    alike = all(table.columns.equals(tables[0].columns) for table in tables)
    if not alike and not all(isinstance(table, pd.DataFrame) for table in X.values()):
        raise ValueError("Databases with different columns must be DataFrames, to match by name")
    labels = pd.concat([pd.Series(y[name]) for name in X])
    if pd.api.types.infer_dtype(labels).startswith("mixed"):
        raise ValueError(
            f"The databases write their labels differently: {labels.unique()[:8].tolist()}"
        )
    database = pd.Index(X).repeat(list(map(len, tables)))
    return pd.concat(tables, sort=not alike), labels, database, alike


def split_off(X: Any, **per_row: Any) -> tuple[Any, list[Any]]:
    """Replace each column name by the column, and take those columns out of `X`."""
    named = {role: value for role, value in per_row.items() if isinstance(value, str)}
    for role, name in named.items():
        if not isinstance(X, pd.DataFrame) or name not in X:
            raise ValueError(f"{role}={name!r} is not a column of X")
    values = [X[value] if role in named else value for role, value in per_row.items()]
    return X.drop(columns=list(named.values())) if named else X, values


def distinct_databases(
    database: Any, codes: Floats, labels: Integers, key: Any
) -> tuple[dict[Any, Integers], Integers]:
    """Each distinct database's rows, and for every row its twin in these (mostly itself)."""
    source, names = pd.factorize(pd.Series(database))
    if (source < 0).any():
        raise ValueError(f"Row {np.argmin(source)} belongs to no database")
    if len(names) > MAX_DATABASES:
        raise ValueError(f"{len(names):,} databases are more than the limit of {MAX_DATABASES}")
    content = pd.DataFrame(codes + 0.0).assign(label=labels)
    if key is not None:
        content["key"] = np.asarray(key)
    hashes = pd.util.hash_pandas_object(content, index=False).to_numpy()
    twins, found = np.arange(len(codes)), dict[bytes, tuple[Any, Integers]]()
    for s in sorted(range(len(names)), key=lambda s: str(names[s])):
        rows = np.flatnonzero(source == s)
        order = np.argsort(hashes[rows], kind="stable")
        digest = hashlib.sha256(hashes[rows][order].tobytes()).digest()
        original = found.setdefault(digest, (names[s], rows))[1]
        twins[rows[order]] = original[np.argsort(hashes[original], kind="stable")]
    return dict(found[digest] for digest in sorted(found)), twins


def rows_of(values: Any, rows: Integers) -> Any:
    """Some rows of a table or of one value a row, which may be None."""
    if values is None:
        return None
    return values.iloc[rows] if isinstance(values, pd.DataFrame) else np.asarray(values)[rows]


def trusted_source(trusted: Any, database: Any, source: Integers) -> int | None:
    """The `source` of the rows whose `database` is the trusted one."""
    if trusted is None:
        return None
    names = pd.Series(database).astype(str)
    if not (own := (names == str(trusted)).to_numpy()).any():
        raise ValueError(f"trusted={trusted!r} is none of the databases: {sorted(set(names))}")
    return int(source[own.argmax()])


def naming_id(keys: Any, key_name: Any, ids: pd.DataFrame | None, shared: Any) -> pd.Series | None:
    """The id to list objects by: a named key, the `shared` one of `ids`, or the finest."""
    if key_name is not None:
        return pd.Series(keys, name=key_name)
    if ids is None or ids.empty:
        return None
    return ids[ids.nunique().idxmax() if shared is None else shared].reset_index(drop=True)


def held_out_together(objects: Integers, groups: Any) -> Integers:
    """Groups for the inner folds: an object's rows, and the user's groups, stay together."""
    if groups is None:
        return objects
    groups = number_groups(groups)
    return merge(objects.max() + groups.max() + 2, objects, objects.max() + 1 + groups)[objects]


def completed(X: Any, records: Records) -> Any:
    """Fill each gap with what another database knows about the same object."""
    if not records.shared.any() or not np.asarray(pd.isna(X)).any():
        return X
    table = pd.DataFrame(X).reset_index(drop=True)
    known = table.groupby(records.objects).transform("first")
    table = table.mask(table.isna() & records.shared[records.objects][:, None], known)
    return table if isinstance(X, pd.DataFrame) else table.to_numpy()
