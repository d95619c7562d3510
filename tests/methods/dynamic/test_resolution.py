import numpy as np
import pandas as pd
import pytest

from retally import load
from retally.methods.dynamic import MultiDatabaseClassifier
from retally.methods.dynamic.resolution import _association

PIMA = load("pima")
TRUTH = pd.factorize(PIMA.y)[0]
HIGH = (PIMA.X.glucose > 130).to_numpy()
COMMONEST = np.bincount(TRUTH).argmax()
OVERWRITTEN = np.where(HIGH, COMMONEST, TRUTH)


def fitted(labels, seed=0, X=PIMA.X, **settings):
    """Deal the rows into overlapping databases, each with its own `labels`."""
    rng = np.random.default_rng(seed)
    shared, home = rng.random(len(X)) < 0.3, rng.integers(len(labels), size=len(X))
    rows = {name: shared | (home == s) for s, name in enumerate(labels)}
    tables, y = {n: X[rows[n]] for n in rows}, {n: labels[n][rows[n]] for n in rows}
    return MultiDatabaseClassifier(cv=3, **settings).fit(tables, y)


@pytest.mark.parametrize("seed", range(3))
def test_an_overwritten_region_is_disputed_and_both_sides_are_shown_and_kept(seed):
    model = fitted({"good": TRUTH, "bad": OVERWRITTEN}, seed)
    assert len(model.regions_)
    assert not model.regions_["blamed"].any()
    first = model.regions_.iloc[0]
    assert {first["database"], first["against"]} == {"good", "bad"}
    assert first["labels"] != first["other_labels"]
    assert model.kept_.sum() == 768 + len(model.disputes_)
    assert set(model.disputes_["kept_label"]) == {"(disputed)"}


def test_a_class_that_is_rightly_pure_in_a_region_is_not_held_against_the_database():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(700, 2)), columns=["a", "b"])
    pattern = (X.b > 0).to_numpy().astype(int)
    model = fitted({"good": np.where(X.a > 0.3, 0, pattern), "bad": pattern}, X=X)
    assert len(model.regions_)
    assert not model.distrusted_.any()


@pytest.mark.parametrize("trusted", ["good", "bad"])
@pytest.mark.parametrize("others", [["good"], ["good", "third"]])
def test_the_trusted_database_wins_whatever_the_evidence(trusted, others):
    labels = {"bad": OVERWRITTEN} | dict.fromkeys(others, TRUTH)
    model = fitted(labels, trusted=trusted)
    blamed = set(model.regions_["database"][model.regions_["blamed"]])
    assert blamed == ({"bad"} if trusted == "good" else set(others))
    assert set(model.set_aside_["database"]) == blamed
    assert (model.disputes_["kept_label"] == model.disputes_[f"label in {trusted}"]).all()
    assert set(model.disputes_["settled_by"]) == {"trusted"}


def test_a_majority_settles_every_shared_label():
    model = fitted({"bad": OVERWRITTEN, "good": TRUTH, "third": TRUTH})
    assert (model.disputes_["kept_label"] == model.disputes_["label in good"]).all()
    assert set(model.regions_["database"][model.regions_["blamed"]]) == {"bad"}


def test_trust_in_a_copy_is_trust_in_its_original_and_an_unknown_name_is_refused():
    X, y = PIMA.X[:60], TRUTH[:60]
    tables, labels = dict.fromkeys("abc", X), {"a": y, "b": np.r_[1 - y[0], y[1:]], "c": y}
    model = MultiDatabaseClassifier(cv=2, trusted="c").fit(tables, labels)
    assert model.disputes_["kept_label"].tolist() == [str(y[0])]
    with pytest.raises(ValueError, match=r"'d' is none of the databases: \['a', 'b', 'c'\]"):
        model.set_params(trusted="d").fit(tables, labels)


def test_a_round_region_is_described_without_naming_a_row():
    X = pd.DataFrame(np.random.default_rng(1).uniform(-1, 1, (900, 4)), columns=list("abcd"))
    X.index = [f"secret{n}" for n in range(900)]
    truth, ball = (X.d > 0).to_numpy(), np.linalg.norm(X - [0.6, -0.6, 0.6, 0], axis=1) < 1.1
    regions = fitted({"bad": truth ^ ball, "good": truth, "third": truth}, X=X).regions_
    assert all(word in regions["where"][0] for word in ("cluster", "high a", "low b", "high c"))
    assert "secret" not in regions.to_csv()


def test_the_association_is_the_z_of_a_permutation_test():
    rng = np.random.default_rng(0)
    labels = rng.choice(3, 60, p=[0.6, 0.3, 0.1])
    answers = np.where(rng.random((60, 4)) < 0.3, labels[:, None], rng.integers(2, size=(60, 4)))
    shuffled = [(answers == rng.permutation(labels)[:, None]).sum() for _ in range(4000)]
    z = ((answers == labels[:, None]).sum() - np.mean(shuffled)) / np.std(shuffled)
    assert _association(answers, labels) == pytest.approx(z, rel=0.05)
    assert _association(answers, np.zeros(60, dtype=int)) == 0
