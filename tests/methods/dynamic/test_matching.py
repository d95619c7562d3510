import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.methods.dynamic import MultiDatabaseClassifier, shared_objects

PIMA = load("pima")
NORTH, SOUTH = np.arange(300), np.arange(240, 500)
ROWS, SITE = np.r_[NORTH, SOUTH], np.repeat(["north", "south"], [300, 260])
COPIED = PIMA.X.iloc[ROWS].reset_index(drop=True)
REMEASURED = COPIED.assign(bmi=COPIED.bmi + 0.3 * (SITE == "south"))
ROW_NUMBERS = np.r_[1:301, 1:261]


def coarse(rng, rows, *levels):
    return pd.DataFrame(rng.integers(levels, size=(rows, len(levels))))


@pytest.mark.parametrize("levels", [(2, 2, 2), (70, 2, 2, 4), (70, 50, 2), (900,), (2,) * 13])
@pytest.mark.parametrize("sizes", [(400, 400, 400), (1000, 60)])
def test_strangers_are_not_matched_however_coarse_the_features(levels, sizes):
    X = coarse(np.random.default_rng(len(levels)), sum(sizes), *levels)
    objects = shared_objects(X, np.repeat(range(len(sizes)), sizes))
    assert objects.tolist() == list(range(sum(sizes)))


def test_strangers_are_not_matched_on_columns_that_go_together():
    rng = np.random.default_rng(0)
    X = rng.integers(2, size=(800, 1)) ^ (rng.random((800, 30)) < 0.04)
    assert len(set(shared_objects(X.astype(float), np.arange(800) % 2))) > 790


def test_a_large_overlap_is_found_in_coarse_features():
    X = coarse(np.random.default_rng(0), 500, 70, 40, 2, 4, 3).iloc[ROWS]
    objects = shared_objects(X, SITE)
    assert (objects[240:300] == objects[300:360]).mean() > 0.9
    assert len(set(objects)) >= 497


def test_one_shared_patient_is_found_among_double_entries():
    rows = np.r_[0:200, 0:20, 199:400]
    objects = shared_objects(PIMA.X.iloc[rows], np.arange(len(rows)) >= 220)
    assert objects[199] == objects[220]
    assert len(set(objects)) == len(rows) - 1


@pytest.mark.parametrize("written", [lambda n: f"P{n * 7919 % 9973}", lambda n: n + 1])
def test_the_shared_id_is_picked_from_the_others(written):
    rng = np.random.default_rng(0)
    ids = pd.DataFrame({"row": ROW_NUMBERS, "nurse": rng.integers(12, size=len(ROWS))})
    ids["name"] = [f"Name {n % 495}" for n in ROWS]
    ids["mrn"] = [written(n) for n in ROWS]
    assert shared_objects(REMEASURED, SITE, ids=ids).tolist() == ROWS.tolist()


@pytest.mark.parametrize("written", ["{}".format, "case-{:04}".format, lambda n: n + 5000])
@pytest.mark.parametrize("by", ["glucose", "age"])
def test_each_sites_own_numbers_match_nothing_even_in_sorted_files(written, by):
    X = pd.concat(part.sort_values(by) for part in (PIMA.X[:300], PIMA.X[300:600]))
    ids = pd.DataFrame({"id": [written(n % 300) for n in range(600)]})
    assert len(set(shared_objects(X, np.arange(600) // 300, ids=ids))) == 600


def test_an_id_counts_only_between_the_databases_that_share_it():
    X, site = pd.concat([REMEASURED, PIMA.X[500:]]), [*SITE, *["west"] * 268]
    ids = pd.DataFrame({"id": np.r_[ROWS, 0:268]})
    assert shared_objects(X, site, ids=ids).tolist() == [*ROWS, *range(500, 768)]


@pytest.mark.parametrize("gap", [None, ""])
def test_a_gap_is_no_id(gap):
    ids = pd.DataFrame({"id": [f"P{n}" if n % 10 else gap for n in ROWS]})
    assert len(set(shared_objects(REMEASURED, SITE, ids=ids))) == 506


def test_row_numbers_given_as_the_key_give_way_to_the_features():
    with pytest.warns(UserWarning, match="own row numbers"):
        assert shared_objects(COPIED, SITE, ROW_NUMBERS).tolist() == ROWS.tolist()


def test_a_key_is_believed_where_no_column_can_check_it():
    X = pd.DataFrame({"a": [*range(30), *[None] * 30], "b": [*[None] * 30, *range(30)]})
    assert len(set(shared_objects(X, np.arange(60) // 30, np.arange(60) % 30))) == 30


def disputed(X, ids):
    y = pd.factorize(PIMA.y)[0][ROWS]
    y[300:305] ^= 1
    return MultiDatabaseClassifier(cv=2).fit(X, y, SITE, ids=ids), y


def test_disputes_are_listed_once_each_by_the_shared_id():
    ids = pd.DataFrame({"row": ROW_NUMBERS, "mrn": [f"P{n}" for n in ROWS]})
    model, y = disputed(REMEASURED, ids)
    table = model.disputes_.sort_values("mrn")
    assert model.key_ == table.columns[0] == "mrn"
    assert table["mrn"].tolist() == ["P240", "P241", "P242", "P243", "P244"]
    assert table["label in south"].tolist() == list(map(str, y[300:305]))
    assert table["label in north"].tolist() == list(map(str, y[240:245]))


def test_disputes_give_each_sites_own_id_where_none_is_shared():
    model, _ = disputed(COPIED, pd.DataFrame({"no": ROW_NUMBERS}))
    assert model.key_ is None
    assert sorted(model.disputes_["no"])[0] == "north: 241; south: 1"
