import pandas as pd

from retally.datasets import Dataset
from retally.datasets.splicing import spliced


def test_halves_are_whole_words_from_documents_of_one_class():
    texts = pd.Series(["first-a1 a2", "first-b1 b2", "first-a3 a4"])
    larger = spliced(Dataset("toy", texts, pd.Series(["a", "b", "a"])), 200, seed=1)
    assert len(larger) == 200
    assert set(larger.X[larger.y == "b"]) == {"first-b1 b2"}
    assert set(larger.X[larger.y == "a"]) == {f"first-a{i} a{j}" for i in (1, 3) for j in (2, 4)}
