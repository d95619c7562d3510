"""Whether the dynamic estimators blame the right database, and are right when they are sure.

`python benchmarks/dynamic_reliability.py [TABLE...]` makes the tables of docs/methods/dynamic.md,
by default on every third judging table of the catalogue.
"""

import sys
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from retally.datasets import load, table_names
from retally.evidence.folds import capped
from retally.evidence.scoring import seeded
from retally.methods.baselines import table_baselines
from retally.methods.columns import TableEncoder
from retally.methods.dynamic import (
    CompetenceAreaClassifier,
    DynamicIntegrationClassifier,
    MultiDatabaseClassifier,
)

SEEDS, OVERLAP, REGION = range(7000, 7006), 0.3, 0.4
TABLES = sorted(table_names("judging"))[::3]
SCENARIOS = [(2, "overwritten"), (2, "flipped"), (2, "clean"), (3, "flipped")]


def planted(X: pd.DataFrame, y: np.ndarray, count: int, fault: str, seed: int) -> dict[str, float]:
    """Deal three quarters of the rows into databases, spoil database 0, and test on the rest."""
    rng, numbers = np.random.default_rng(seed), TableEncoder().fit_transform(X)
    # The region is cut off in a random direction or, for odd seeds, along one column.
    slopes = rng.normal(size=numbers.shape[1])
    slopes[rng.integers(len(slopes))] *= 1e6 if seed % 2 else 1
    region = numbers @ slopes <= np.quantile(numbers @ slopes, REGION)
    spoilt = {
        "overwritten": np.bincount(y).argmax(),
        "flipped": (y + 1) % (y.max() + 1),
        "clean": y,
    }
    test, shared = rng.random(len(y)) < 0.25, rng.random(len(y)) < OVERLAP
    home = rng.integers(count, size=len(y))
    database, rows = np.nonzero(~test & (shared | (home == np.arange(count)[:, None])))
    labels = np.where(
        region[rows] & (database == 0), np.where(region, spoilt[fault], y)[rows], y[rows]
    )

    model = MultiDatabaseClassifier(cv=10).fit(X.iloc[rows], labels, database)
    pooled = DynamicIntegrationClassifier(cv=10).fit(X.iloc[rows], labels)
    blamed = set(model.regions_["database"][model.regions_["blamed"].astype(bool)])
    culprits = set() if fault == "clean" else {0}
    return {
        "runs": 1,
        "region found": len(model.regions_) > 0,
        "culprit blamed": bool(blamed & culprits),
        "clean one blamed": bool(blamed - culprits),
        "wrong rows set aside": (model.distrusted_ & (labels != y[rows])).sum(),
        "right rows set aside": (model.distrusted_ & (labels == y[rows])).sum(),
        "points over pooling": 100
        * (model.score(X[test], y[test]) - pooled.score(X[test], y[test])),
    }


def certainty(X: pd.DataFrame, y: np.ndarray) -> Iterator[dict[str, object]]:
    """What each model's probabilities are worth, by 5-fold cross-validation."""
    models = {
        "selection": DynamicIntegrationClassifier(),
        "voting": DynamicIntegrationClassifier(strategy="voting"),
        "areas": CompetenceAreaClassifier(),
        "forest": seeded(table_baselines()["random forest"], 0),
    }
    for name, model in models.items():
        shares = np.empty((len(y), y.max() + 1))
        for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
            shares[test] = model.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])
        sure, right = shares.max(axis=1), shares.argmax(axis=1) == y
        yield {
            "model": name,
            "% wrong above 0.99": 100 * np.mean((sure > 0.99) & ~right),
            "% above 0.99": 100 * np.mean(sure > 0.99),
            "confidence - accuracy": sure.mean() - right.mean(),
            "Brier score": ((shares - np.eye(y.max() + 1)[y]) ** 2).sum(axis=1).mean(),
        }


def main(names: list[str]) -> None:
    runs, scores = [], []
    for name in names:
        data = capped(load(name), max_rows=1000, min_class_rows=5)
        X, y = data.X, pd.factorize(data.y, sort=True)[0]
        scores += [row | {"table": name} for row in certainty(X, y)]
        distinct = ~X.duplicated().to_numpy()
        for (count, fault), seed in product(SCENARIOS, SEEDS):
            run = planted(X[distinct], y[distinct], count, fault, seed)
            runs.append(run | {"databases": count, "fault": fault})
    totals = pd.DataFrame(runs).groupby(["databases", "fault"]).sum()
    totals["points over pooling"] /= totals["runs"]
    print(totals.round(2).to_string())
    by_model = pd.DataFrame(scores).drop(columns="table").groupby("model", sort=False)
    print(by_model.agg(["mean", "min", "max"]).round(3).T.to_string())


if __name__ == "__main__":
    main(sys.argv[1:] or TABLES)
