"""The data sets known by name, each checked against its recorded SHA-256."""

import hashlib
from typing import Any

import pandas as pd

from retally import paths
from retally.datasets.corpora import load_corpus
from retally.datasets.dataset import Dataset
from retally.errors import InputError

Entry = dict[str, Any]


def load_named(name: str) -> Dataset:
    """Load a data set of the catalogue."""
    entry = paths.catalogue()[name]
    return _LOADERS[entry["kind"]](name, entry)


def _committed_table(name: str, entry: Entry) -> Dataset:
    path = paths.table_file(name)
    checksums = _checked(name, paths.sha256(path), entry)
    codes = dict.fromkeys([entry["target"], *entry.get("nominal", [])], "str")
    table = pd.read_csv(path, dtype=codes, keep_default_na=False, na_values=[""])
    y = table.pop(entry["target"])
    groups = table.pop(entry["groups"]) if "groups" in entry else None
    database = table.pop(entry["database"]) if "database" in entry else None
    numeric = table.select_dtypes("number").columns
    X = table.astype({column: float if column in numeric else "category" for column in table})
    return Dataset(name, X, y, groups=groups, database=database, checksums=checksums)


def _scikit_learn_table(name: str, entry: Entry) -> Dataset:
    from sklearn import datasets

    bunch = getattr(datasets, entry["loader"])()
    values = bunch.data.astype("<f8").tobytes() + bunch.target.astype("<i8").tobytes()
    checksums = _checked(name, hashlib.sha256(values).hexdigest(), entry)
    columns = [str(each).removesuffix(" (cm)").replace(" ", "_") for each in bunch.feature_names]
    y = pd.Series(bunch.target_names[bunch.target], name=entry["target"], dtype="str")
    return Dataset(name, pd.DataFrame(bunch.data, columns=columns), y, checksums=checksums)


def _checked(name: str, checksum: str, entry: Entry) -> dict[str, str]:
    if checksum != entry["sha256"]:
        raise InputError(f"The data set {name!r} does not match its checksum in catalogue.toml.")
    return {name: checksum}


_LOADERS = {"table": _committed_table, "scikit-learn": _scikit_learn_table, "corpus": load_corpus}
