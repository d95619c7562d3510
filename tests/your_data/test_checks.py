"""Subjects that recur, and columns that give the answer away."""

import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.errors import InputError
from retally.your_data.giveaways import find_giveaways
from retally.your_data.subjects import find_subjects


def same_partition(first, second):
    return (pd.factorize(np.asarray(first))[0] == pd.factorize(np.asarray(second))[0]).all()


@pytest.mark.parametrize("layout", ["serial", "long", "words", "clerk first", "clerk only id"])
def test_a_subject_is_found_whatever_its_column_is_called(study, orders, rng, layout):
    table, who = orders()
    clerk = rng.integers(100, 116, len(who))
    extra = {
        "serial": {"k": who + 5000},
        "long": {"k": rng.integers(10**6, 10**7, 70)[who]},
        "words": {"k": [f"Firm{i}" for i in who]},
        "clerk first": {"clerk_id": clerk, "account_id": who + 5000},
        "clerk only id": {"clerk_id": clerk, "k": who + 5000},
    }
    data = study(table.assign(**extra[layout])).data
    assert same_partition(data.groups, who)
    assert list(data.X) == ["tenure", "distance", "score", "basket"]


def test_the_coarser_of_two_nested_ids_holds(study, orders, rng):
    table, who = orders(each=8)
    table = table.assign(contract_id=2 * who + rng.integers(2, size=len(who)), account_id=who)
    assert same_partition(study(table).data.groups, who)


def test_a_measurement_that_tells_subjects_apart_stays_a_feature(study, orders, rng):
    table, who = orders()
    data = study(table.assign(share=rng.random(70).round(6)[who])).data
    assert same_partition(data.groups, who)
    assert "share" in data.X


@pytest.mark.parametrize("layout", ["no id", "only a clerk's", "nothing fixed", "two idle ids"])
def test_where_it_cannot_tell_it_asks(study, orders, rng, layout):
    table, who = orders()
    n = len(who)
    drifting = pd.DataFrame(rng.normal(size=(70, 8))[who] + rng.normal(0, 0.2, (n, 8)))
    idle = {name: rng.integers(100, 160, n) for name in ("a_id", "b_id")}
    table = {
        "no id": table,
        "only a clerk's": table.assign(clerk_id=rng.integers(100, 116, n)),
        "nothing fixed": drifting.add_prefix("m").assign(y=table.y),
        "two idle ids": table[["basket"]].assign(**idle, y=rng.permutation(table.y)),
    }[layout]
    with pytest.raises(InputError, match=r"--groups.*--independent"):
        study(table)
    assert study(table, groups=False).data.groups is None


def test_sites_that_number_their_own_rows_share_no_subject(study, rng):
    table = pd.DataFrame({"id": [*range(1, 61)] * 2, "site": ["n"] * 60 + ["s"] * 60})
    table = table.assign(x=rng.normal(size=120), y=rng.integers(2, size=120))
    assert study(table, load_options={"database": "site"}).data.groups is None


@pytest.mark.parametrize("name", ["breast-cancer", "heart", "iris", "vehicle", "voting", "zoo"])
def test_ordinary_tables_raise_no_alarm(name):
    assert find_subjects(load(name)) is None
    assert find_giveaways(load(name)) == []


@pytest.mark.parametrize("kind", ["number", "code", "noisy", "gaps", "some gaps", "twice"])
def test_a_column_that_gives_the_answer_away_is_found(study, rng, kind):
    pima = load("pima")
    n, ill = len(pima), (pima.y == pima.y[0]).to_numpy()
    noisy = ill ^ (rng.random(n) < 0.03)
    leaks = {
        "number": {"a": rng.random(n) + ill},
        "code": {"a": 2 * rng.integers(6, size=n) + ill},
        "noisy": {"a": np.where(noisy, "sent", "kept")},
        "gaps": {"a": np.where(ill, rng.random(n), np.nan)},
        "some gaps": {"a": np.where(ill & (rng.random(n) < 0.7), rng.random(n), np.nan)},
        "twice": {"a": noisy + 0, "b": noisy + rng.random(n)},
    }[kind]
    assert find_giveaways(study(pima.X.assign(**leaks, y=pima.y)).data) == list(leaks)


def test_gaps_that_mark_one_class_of_three_are_found(study, rng):
    y = rng.choice(["died", "home", "moved"], 200)
    table = pd.DataFrame({"x": rng.random(200), "days": np.where(y == "died", 9.5, np.nan), "y": y})
    assert find_giveaways(study(table).data) == ["days"]
