"""The four notebooks, run as a user runs them."""

import pandas as pd
import pytest

from retally import load


@pytest.fixture
def build(retally, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(key, *options):
        status, said = retally("build", key, "--quick", "--jobs", 1, "--out", "out", *options)
        assert status == 0, said
        return tmp_path / "out" / key

    return run


def page_of(folder):
    return (folder / "index.html").read_text(encoding="utf-8")


def test_a_page_opens_with_the_advice_and_speaks_only_of_what_was_given(build):
    page = page_of(build("pairwise", "--data", "iris", "--independent"))
    assert "<strong>Use " in page[: page.index("<nav")]
    assert [word for word in ("patient", "predictions.csv", "Private") if word in page] == []


def test_rules_are_shown_and_no_name_or_folder_is(build, orders, tmp_path):
    table, who = orders(40, 3)
    table = table.assign(
        holder=[f"Hidden{i}" for i in who], y=(table.basket + table.tenure > 110) + 0
    )
    table.to_csv("orders.csv", index=False)
    table.head(9).to_csv("new.csv", index=False)
    files = ["--data", tmp_path / "orders.csv", "--predict", tmp_path / "new.csv"]
    folder = build("discovery", *files, "--target", "y")
    assert pd.read_csv(folder / "tables/rules.csv").rule[0].startswith("IF ")
    assert "of our rule list is 0." in page_of(folder)
    predictions = pd.read_csv(folder / "predictions.csv")
    assert predictions.holder.tolist() == table.holder[:9].tolist()
    assert (predictions.prediction == table.y[:9]).sum() >= 8
    shared = [folder / name for name in ("index.html", "report.ipynb", "run.json")]
    text = "".join(file.read_text("utf-8") for file in [*shared, *folder.glob("tables/*")])
    assert "Hidden" not in text
    assert str(tmp_path) not in text


def test_disputed_labels_are_listed_by_an_id_of_any_name(build, rng):
    wine = load("wine")
    table = wine.X.iloc[:, :6].assign(lot=rng.permutation(900_000)[:178], kind=wine.y)
    table = table.sample(frac=1, random_state=0)
    north, south = table[:110], table[70:].assign(alcohol=lambda part: part.alcohol + 0.01)
    disputed = south.index[:5]
    south.loc[disputed, "kind"] = wine.y[(disputed + 89) % 178].to_numpy()
    north.to_csv("north.csv", index=False)
    south.to_csv("south.csv", index=False)
    files = ["--data", "north.csv", "south.csv"]
    folder = build("dynamic", *files, "--target", "kind", "-p", "trusted", "north")
    conflicts = pd.read_csv(folder / "conflicts.csv", index_col=0)
    assert conflicts["kept label"].to_dict() == dict(
        north.loc[disputed, ["lot", "kind"]].to_numpy()
    )
    assert '<a href="conflicts.csv">' in page_of(folder).partition("Private:")[2][:100]


def test_texts_are_studied(build, rng):
    words = {"sport": "goal match team win the a of", "tech": "chip code phone web the a of"}
    rows = [(" ".join(rng.choice(words[k].split(), 12)), k) for k in [*words] * 20]
    pd.DataFrame(rows, columns=["text", "topic"]).to_csv("news.csv", index=False)
    pd.DataFrame({"text": ["the team won a match", "a new phone chip"]}).to_csv("new.csv")
    folder = build("text", "--data", "news.csv", "--target", "topic", "--predict", "new.csv")
    assert pd.read_csv(folder / "predictions.csv").prediction.tolist() == ["sport", "tech"]
