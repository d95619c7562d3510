import numpy as np
import pandas as pd
import pytest

from retally import paths
from retally.report import Report, outputs
from retally.your_data import DATA_PARAMETERS, Study


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def orders(rng):
    """Several orders from each customer, whose class is a coin toss; and each order's customer."""

    def make(customers=70, each=4):
        who = rng.permutation(np.repeat(np.arange(customers), each))
        table = {
            "tenure": rng.integers(1, 120, customers)[who],
            "distance": rng.gamma(2, 9, customers).round()[who],
            "score": (rng.normal(600, 80, customers)[who] + rng.normal(0, 3, len(who))).round(),
            "basket": rng.gamma(3, 20, len(who)).round(2),
            "y": rng.choice(["left", "stayed"], customers)[who],
        }
        return pd.DataFrame(table), who

    return make


@pytest.fixture
def study(tmp_path, monkeypatch):
    """Start a study of a table. It exports to `study.out`, and `study.said()` is what it showed."""
    shown = []
    monkeypatch.setattr(outputs, "publish_display_data", lambda *output: shown.append(output))
    monkeypatch.setenv(paths.EXPORT_VARIABLE, str(tmp_path / "out"))
    (tmp_path / "out").mkdir()

    def start(table, new=None, text=False, needs_target=True, **given):
        table.to_csv(tmp_path / "data.csv", index=False)
        parameters = dict.fromkeys([*DATA_PARAMETERS, "scheduler"])
        parameters |= {"profile": "quick", "seed": 0, "n_jobs": 1, "target": "y"}
        parameters["data"] = str(tmp_path / "data.csv")
        if new is not None:
            new.to_csv(tmp_path / "new.csv", index=False)
            parameters["predict"] = str(tmp_path / "new.csv")
        report = Report("pairwise", parameters | given, **DATA_PARAMETERS)
        return Study(report, text=text, needs_target=needs_target)

    def said(form="plain", kind=None):
        chosen = (data for data, tags in shown if kind in (None, tags["retally"].get("kind")))
        return " ".join(data.get(f"text/{form}", "") for data in chosen)

    start.out, start.said = tmp_path / "out", said
    return start
