import pandas as pd
import pytest

from retally import load, paths
from retally.datasets import catalogue
from retally.errors import InputError
from retally.publish import checksums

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


def test_thirty_tables_are_kept_for_judging():
    judging = {name: entry for name, entry in TABLES.items() if entry.get("use") == "judging"}
    assert len(judging) == 30
    assert sum(entry.get("medical", False) for entry in judging.values()) == 8
    assert sum(load(name).y.nunique() for name in judging) == 143


def test_codes_are_categories_and_gaps_are_gaps():
    assert list(load("contraceptive").X.select_dtypes("number")) == ["wife_age", "children"]
    assert load("hayes-roth").X["hobby"].cat.categories.tolist() == ["1", "2", "3"]
    assert set(load("penbased").y) == set("0123456789")
    assert load("hepatitis").X.isna().sum().sum() == 167


def test_the_speaker_is_the_group_of_a_vowel():
    assert load("vowel").groups.value_counts().tolist() == [66] * 15


def test_every_file_belongs_to_an_entry():
    named = {paths.table_file(name) for name, entry in TABLES.items() if entry["kind"] == "table"}
    assert named == set((paths.root() / "data" / "tables").glob("*.csv*"))
    assert checksums.of_input(paths.table_file("magic")) == TABLES["magic"]["sha256"]


def test_an_altered_table_is_refused(study):
    path = study.folder / "data" / "tables" / "pima.csv"
    path.write_bytes(path.read_bytes().replace(b"148", b"149", 1))
    with pytest.raises(InputError, match="checksum"):
        load("pima")
