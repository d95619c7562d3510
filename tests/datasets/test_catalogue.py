import pandas as pd
import pytest

from retally import load
from retally.datasets import catalogue
from retally.errors import InputError

TABLES = {name: entry for name, entry in catalogue().items() if entry["kind"] != "corpus"}


@pytest.mark.parametrize("name", TABLES)
def test_each_table_is_as_its_entry_says(name):
    data, entry = load(name), TABLES[name]
    assert data.X.shape == (entry["rows"], entry["columns"])
    assert (data.y.name, data.y.isna().sum()) == (entry["target"], 0)
    assert {str(kind) for kind in data.X.dtypes} <= {"float64", "category"}
    assert all(entry[field] for field in ("creators", "address", "licence", "copied_from"))


def test_known_facts():
    zeros = (load("pima").X == 0).sum()[["glucose", "pressure", "skin", "insulin", "bmi"]]
    assert zeros.tolist() == [5, 35, 227, 374, 11]
    assert load("hypothyroid").X.isna().sum().sum() == 5329
    heart, statlog = load("heart"), load("heart-statlog")
    assert heart.database.value_counts().tolist() == [303, 294, 200, 123]
    cleveland = heart.take((heart.database == "Cleveland").to_numpy())
    assert len(pd.merge(statlog.X.join(statlog.y), cleveland.X.join(cleveland.y))) == 270


def test_an_altered_table_is_refused(study):
    path = study.folder / "data" / "tables" / "pima.csv"
    path.write_bytes(path.read_bytes().replace(b"148", b"149", 1))
    with pytest.raises(InputError, match="checksum"):
        load("pima")
