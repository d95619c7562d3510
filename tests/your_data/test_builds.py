"""The four notebooks, run as a user runs them."""

import numpy as np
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


@pytest.mark.parametrize("key", ["pairwise", "dynamic", "discovery"])
def test_a_table_is_studied(build, key):
    iris = load("iris")
    iris.X.assign(kind=iris.y).to_csv("iris.csv", index=False)
    iris.X[::50].to_csv("new.csv", index=False)
    folder = build(key, "--data", "iris.csv", "--target", "kind", "--predict", "new.csv")
    assert pd.read_csv(folder / "predictions.csv").prediction.tolist() == iris.y[::50].tolist()


def test_texts_are_studied(build):
    rng = np.random.default_rng(0)
    words = {"sport": "goal match team win the a of", "tech": "chip code phone web the a of"}
    rows = [(" ".join(rng.choice(words[k].split(), 12)), k) for k in [*words] * 20]
    pd.DataFrame(rows, columns=["text", "topic"]).to_csv("news.csv", index=False)
    pd.DataFrame({"text": ["the team won a match", "a new phone chip"]}).to_csv("new.csv")
    folder = build("text", "--data", "news.csv", "--target", "topic", "--predict", "new.csv")
    assert pd.read_csv(folder / "predictions.csv").prediction.tolist() == ["sport", "tech"]
