import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_classification
from sklearn.neighbors import KNeighborsClassifier

from retally import load
from retally.methods.dynamic import (
    DynamicIntegrationClassifier,
    MultiDatabaseClassifier,
    shared_objects,
)
from retally.methods.dynamic.conflicts import competence_conflicts
from retally.methods.dynamic.resolution import Opinions

POINTS, LABELS = make_classification(1500, 6, n_informative=4, n_redundant=0, random_state=77)
TABLE = pd.DataFrame(POINTS, columns=list("abcdef"))
TEST, TRUTH = TABLE[700:], LABELS[700:]
TWO = {"north": range(450), "south": range(300, 700)}
THREE = {"north": range(300), "south": range(200, 500), "west": range(400, 700)}


def databases(rows):
    X = {name: TABLE.iloc[list(own)].copy() for name, own in rows.items()}
    return X, {name: pd.Series(LABELS).iloc[list(own)].copy() for name, own in rows.items()}


def corrupted(rows):
    X, y = databases(rows)
    y["north"] ^= (X["north"]["a"] > TABLE["a"].quantile(0.6)).astype(int)
    return X, y


def fit(X, y, **arguments):
    return MultiDatabaseClassifier(cv=3).fit(X, y, **arguments)


def labelled(model):
    return model.conflicts_[model.conflicts_["kind"].isin(["data", "both"])]


@pytest.mark.parametrize("name", ["heart", "zoo"])
@pytest.mark.parametrize("copies", [1, 2])
def test_one_database_and_its_copies_reduce_to_the_one_database_method(name, copies):
    data = load(name)
    X, y, queries = data.X[::2], data.y[::2], data.X[1::2]
    ours = fit(dict.fromkeys(range(copies), X), dict.fromkeys(range(copies), y))
    plain = DynamicIntegrationClassifier(cv=3).fit(X, y)
    assert (ours.predict_proba(queries) == plain.predict_proba(queries)).all()
    assert ours.conflicts_.empty


def test_order_names_and_copies_of_databases_change_nothing():
    X, y = corrupted(THREE)
    original = fit(X, y)
    for names in (["west", "north", "south"], ["north", "north", "west", "south"], [*THREE] * 2):
        other = fit(*({i: part[name] for i, name in enumerate(names)} for part in (X, y)))
        assert (other.predict_proba(TEST) == original.predict_proba(TEST)).all()
        pd.testing.assert_frame_equal(other.intersection_, original.intersection_)


@pytest.mark.parametrize("keyed", [False, True])
def test_every_planted_label_conflict_is_found_and_no_other(keyed):
    X, y = databases(TWO)
    planted = list(range(310, 450, 9))
    y["south"].loc[planted] ^= 1
    if keyed:
        X = {name: table.assign(id=table.index) for name, table in X.items()}
        X["south"]["a"] += 1e-3
    model = fit(X, y, key="id" if keyed else None)
    assert sorted(labelled(model)["rows"]) == [f"north: {j}; south: {j}" for j in planted]
    assert (model.intersection_["shared"] == "object").sum() == 150
    assert model.n_features_in_ == 6


def test_statlog_lies_inside_cleveland_without_a_data_conflict():
    heart, statlog = load("heart"), load("heart-statlog")
    X = {name: heart.X[heart.database == name] for name in heart.database.unique()}
    y = {name: heart.y[heart.database == name] for name in X}
    model = fit(X | {"Statlog": statlog.X}, y | {"Statlog": statlog.y})
    assert np.isin(model.objects_[920:], model.objects_[:920][heart.database == "Cleveland"]).all()
    assert (model.intersection_["shared"] == "object").sum() == 270
    assert labelled(model).empty
    assert model.kept_.sum() + model.distrusted_.sum() == 920


def test_a_shared_object_counts_once_and_is_never_its_own_witness():
    X, _ = databases(TWO)
    noise = pd.Series(np.random.default_rng(0).integers(2, size=700))
    y = {name: noise[table.index] for name, table in X.items()}
    model = MultiDatabaseClassifier([KNeighborsClassifier(1)], cv="jackknife").fit(X, y)
    assert sorted(model.objects_[model.kept_]) == list(range(700))
    assert model.model_.global_errors_[0] > 0.4


def test_rows_with_one_key_are_held_out_together():
    twice = np.tile(np.arange(100), 2)
    noise = np.random.default_rng(0).integers(2, size=100)[twice]
    model = MultiDatabaseClassifier([KNeighborsClassifier(1)], cv="jackknife")
    assert model.fit(POINTS[twice], noise, key=twice).model_.global_errors_[0] > 0.3
    assert model.fit(POINTS[twice], noise, groups=twice).model_.global_errors_[0] > 0.3


@pytest.mark.parametrize("rows", [TWO, THREE], ids=["two", "three"])
def test_a_corrupted_region_is_found_and_pooling_is_beaten(rows):
    X, y = corrupted(rows)
    model = fit(X, y)
    pooled = DynamicIntegrationClassifier(cv=3).fit(pd.concat(X.values()), pd.concat(y.values()))
    assert model.score(TEST, TRUTH) > pooled.score(TEST, TRUTH) + 0.03
    worst = model.regions_.iloc[0]
    assert (worst["database"], worst["where"][:4], worst["blamed"]) == ("north", "a > ", True)
    aside = model.set_aside_
    assert set(aside["database"]) == {"north"}
    assert (aside["label"] != LABELS[aside["row"]]).mean() > 0.8
    disputes = labelled(model)
    truth = LABELS[disputes["rows"].str.extract(r"(\d+)")[0].astype(int)]
    settled = disputes["kept_label"] != "(disputed)"
    assert settled.mean() > 0.7
    assert (disputes["kept_label"] == truth.astype(str))[settled].all()


def test_clean_databases_lose_no_object():
    model = fit(*databases(THREE))
    assert model.regions_.empty
    assert model.kept_.sum() == 700


def test_databases_may_differ_in_column_order_and_columns():
    X, y = databases(TWO)
    X["south"] = X["south"][list("edcba")]
    model = fit(X, y)
    assert (model.intersection_["shared"] == "object").sum() == 150
    assert (model.intersection_["shared"] == "region").sum() > 400
    assert (model.predict(TEST[list("fedcba")]) == model.predict(TEST)).all()
    assert (model.predict(TEST.drop(columns="f")) == model.predict(TEST.assign(f=np.nan))).all()
    with pytest.raises(ValueError, match=r"lacks columns.*'a'"):
        model.predict(TEST.drop(columns="a"))


def test_common_columns_that_cannot_identify_an_object_match_nothing():
    X = pd.DataFrame({"sex": [0, 1, 1, 0, 1, 1], "age": [30, 40, 50, None, None, None]})
    X["weight"] = [None, None, None, 60, 70, 80]
    assert shared_objects(X, list("aaabbb")).tolist() == list(range(6))


def test_a_few_coarse_features_identify_no_object():
    model = fit((POINTS[:, :3] > 0).astype(int), LABELS, database=np.arange(1500) % 2)
    assert model.kept_.all()
    assert labelled(model).empty


def test_a_class_that_only_one_database_has_is_not_held_against_it():
    iris = load("iris")
    rows = {"a": np.r_[0:25, 50:75], "b": np.r_[25:50, 75:150]}
    model = fit(*({k: part.iloc[v] for k, v in rows.items()} for part in (iris.X, iris.y)))
    assert model.kept_.all()
    assert model.predict_proba(iris.X).shape == (150, 3)
    assert model.score(iris.X, iris.y) > 0.9


def test_databases_far_apart_have_no_intersection():
    X, y = databases({"north": range(200), "south": range(200, 400)})
    X["south"] += 100
    assert fit(X, y).intersection_.empty


def test_a_database_of_one_row():
    assert fit(*databases({"big": range(200), "tiny": [300]})).kept_.all()


def test_a_competence_conflict_needs_cover_and_no_common_best_learner():
    best = np.array([[[1, 0], [1, 1], [1, 0], [1, 0]], [[0, 1]] * 4], dtype=bool)
    covers = np.array([[1, 1, 1, 1], [1, 1, 1, 0]], dtype=bool)
    answer = np.array([[0, 0, 0, 0], [1, 1, 0, 1]])
    conflict, changes = competence_conflicts(Opinions(covers, None, None, best, answer))
    assert conflict.tolist() == [True, False, True, False]
    assert changes.tolist() == [True, False, False, False]


def test_neighbours_are_explained_as_rows_of_the_input():
    X, y = databases(THREE)
    stacked = pd.concat(X.values())
    why = fit(X, y).explain(stacked[::50])
    assert (stacked.index[why.neighbours[:, 0]] == stacked.index[::50]).all()


def test_mistakes_are_named():
    X, y = databases(TWO)
    with pytest.raises(ValueError, match="same names"):
        fit(X, {"north": y["north"]})
    with pytest.raises(ValueError, match="'id' is not a column"):
        fit(X, y, key="id")
    with pytest.raises(ValueError, match="'a' is numeric in one database"):
        fit(X | {"south": X["south"].assign(a="high")}, y)
    with pytest.raises(ValueError, match="labels differently"):
        fit(X, y | {"south": y["south"].map({0: "no", 1: "yes"})})
    with pytest.raises(ValueError, match="Row 1 belongs to no database"):
        fit(POINTS[:3], LABELS[:3], database=["a", None, "b"])
    with pytest.raises(ValueError, match="limit of 100"):
        fit(POINTS, LABELS, database=np.arange(1500))


def test_a_copy_in_single_precision_is_the_same_object():
    X, y = databases(TWO)
    X["south"] = X["south"].astype("float32")
    y["south"].loc[350] ^= 1
    model = fit(X, y)
    assert (model.intersection_["shared"] == "object").sum() == 150
    assert labelled(model)["rows"].tolist() == ["north: 350; south: 350"]


def test_close_numbers_stay_apart_where_all_databases_can_tell():
    X = [[0.1, 1], [0.1 + 1e-12, 1], [0.3, 2**24], [0.3, 2**24 + 1]]
    assert shared_objects(X, [0, 1, 1, 1]).tolist() == [0, 1, 2, 3]


def test_columns_that_differ_are_never_matched_by_position():
    X, y = databases(TWO)
    with pytest.raises(ValueError, match="must be DataFrames"):
        fit({"north": X["north"].to_numpy(), "south": X["south"].to_numpy()[:, 1:]}, y)
    model = fit(X | {"north": X["north"].iloc[:, ::-1]}, y)
    with pytest.raises(ValueError, match="must be a DataFrame"):
        model.predict(TEST.to_numpy())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"key": [*range(450), *[None] * 400]}, "no key at all"),
        ({"key": pd.Series([*range(450), *map(str, range(300, 700))])}, "text in one database"),
        ({"database": "a"}, "leave out database"),
    ],
)
def test_arguments_that_would_hide_conflicts_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        fit(*databases(TWO), **arguments)


def test_a_range_as_key_says_that_no_object_is_shared():
    model = fit(*databases(TWO), key=range(850))
    assert model.kept_.all()


def test_separate_samples_of_seven_flags_lose_no_row():
    rng = np.random.default_rng(0)
    model = fit(rng.integers(2, size=(600, 7)), rng.integers(2, size=600), database=[0, 1] * 300)
    assert model.kept_.all()
    assert labelled(model).empty


def test_a_key_that_is_no_column_leaves_rows_named_by_the_index():
    X, y = databases(TWO)
    y["south"].loc[350] ^= 1
    model = fit(X, y, key=-np.array([*TWO["north"], *TWO["south"]]))
    assert labelled(model)["rows"].tolist() == ["north: 350; south: 350"]
