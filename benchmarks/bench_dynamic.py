"""Dynamic selection against DESlib's OLA, and the several-database work against size.

Both sides get the same unfitted learners, the same ten folds, Euclidean distance and equal
neighbour weights. DESlib takes fitted learners and has no folds of its own, so its fit is
scikit-learn's `cross_val_predict` and a refit, with the held-out answers put in as its record.
"""

from functools import partial
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Scaling, Work

DESLIB = ("deslib==0.3.7", "scikit-learn==1.6.1")
K = 7


def table(rows: int, columns: int, pool: str, folder: Path) -> dict[str, Any]:
    from sklearn.datasets import make_classification

    X, y = make_classification(
        2 * rows, columns, n_informative=columns // 2, n_classes=3, random_state=rows
    )
    return {"X": X[:rows], "y": y[:rows], "queries": X[rows:], "truth": y[rows:], "pool": pool}


def learners(pool: str) -> list[Any]:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
    from sklearn.ensemble import RandomForestClassifier
    from sklearn.linear_model import LogisticRegression
    from sklearn.naive_bayes import GaussianNB
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.tree import DecisionTreeClassifier

    tree = DecisionTreeClassifier(max_depth=10, min_samples_leaf=3, random_state=0)
    if pool == "forest":  # none of these has a closed form in retally
        return [LogisticRegression(), tree, RandomForestClassifier(30, random_state=0)]
    linear = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.05)
    return [linear, GaussianNB(var_smoothing=0.01), tree, KNeighborsClassifier()]


def folds(rows: int) -> Any:
    from sklearn.model_selection import KFold, LeaveOneOut

    return LeaveOneOut() if rows <= 300 else KFold(10)


def our_fit(X: Any, y: Any, pool: str, **_: Any) -> Work:
    from retally.methods.dynamic import DynamicIntegrationClassifier

    settings = {"weights": "uniform", "metric": "euclidean", "cv": folds(len(y)), "n_jobs": 2}
    return partial(DynamicIntegrationClassifier(learners(pool), K, **settings).fit, X, y)


def deslib_fit(X: Any, y: Any, pool: str, **_: Any) -> Work:
    import numpy as np
    from deslib.dcs import OLA
    from sklearn.model_selection import cross_val_predict

    def fit() -> Any:
        held_out = [cross_val_predict(m, X, y, cv=folds(len(y)), n_jobs=2) for m in learners(pool)]
        right = np.column_stack(held_out) == y[:, None]
        # OLA gives a tie to the first learner; in this order that is retally's rule too.
        order = np.argsort(-right.sum(axis=0), kind="stable")
        model = OLA([learners(pool)[i].fit(X, y) for i in order], k=K, n_jobs=2).fit(X, y)
        model.DSEL_processed_ = right[:, order]
        return model

    return fit


def predicting(fit: Any, queries: Any, **inputs: Any) -> Work:
    return partial(fit(**inputs)().predict, queries)


def accuracy(output: Any, queries: Any, truth: Any, **_: Any) -> float:
    predicted = output.predict(queries) if hasattr(output, "predict") else output
    return float((predicted == truth).mean())


def against_deslib(step: str, rows: int, columns: int, pool: str) -> Comparison:
    ours, theirs = our_fit, deslib_fit
    if step == "predict":
        ours, theirs = partial(predicting, ours), partial(predicting, theirs)
    split = f", {'jackknife' if rows <= 300 else '10 folds'}" if step == "fit" else ""
    repeats = 1 if step == "fit" and rows > 1_000 else 3
    return Comparison(
        f"Dynamic selection, {step} ({rows:,} x {columns}, {pool} pool{split})",
        inputs=partial(table, rows, columns, pool),
        ours=Contender("retally", ours, repeats=repeats),
        peers=[Contender("DESlib OLA", theirs, DESLIB, target=2, repeats=repeats)],
        figure="accuracy",
        score=accuracy,
        tolerance=0.001,
    )


def mixed(rows: int) -> tuple[Any, Any]:
    """Eight numeric and four nominal columns, with 2% gaps."""
    import numpy as np
    import pandas as pd
    from sklearn.datasets import make_classification

    numbers, y = make_classification(rows, 12, n_informative=6, random_state=rows)
    numbers[np.random.default_rng(rows).random(numbers.shape) < 0.02] = np.nan
    X = pd.DataFrame(numbers).add_prefix("x")
    return X.assign(**{name: pd.qcut(X[name], 4, list("abcd")) for name in X.columns[8:]}), y


def fit_and_query(rows: int) -> Work:
    from retally.methods.dynamic import DynamicIntegrationClassifier

    X, y = mixed(2 * rows)
    return lambda: DynamicIntegrationClassifier(n_jobs=2).fit(X[:rows], y[:rows]).predict(X[rows:])


def detection(rows: int) -> Work:
    import numpy as np

    from retally.methods.dynamic import MultiDatabaseClassifier

    X, y = mixed(rows * 5 // 6)
    taken = np.r_[: rows // 2, len(y) - rows // 2 : len(y)]
    second = np.arange(len(taken)) >= rows // 2
    X = X.iloc[taken]
    y = y[taken] ^ (second & (X["x0"].to_numpy() > 1))
    return lambda: MultiDatabaseClassifier(n_jobs=2).fit(X, y, second).conflicts_


def one_prediction(rows: int) -> Work:
    from retally.methods.dynamic import DynamicIntegrationClassifier

    X, y = mixed(rows + 1)
    return partial(DynamicIntegrationClassifier(cv=2, n_jobs=2).fit(X[1:], y[1:]).predict, X[:1])


SIZES = (1_000, 10_000, 100_000)
CASES = [(1_000, 8, "classic"), (10_000, 20, "classic"), (3_000, 12, "forest")]
BENCHMARKS = [
    against_deslib("fit", 300, 8, "classic"),
    *(against_deslib(step, *case) for step in ("fit", "predict") for case in CASES),
    Scaling("Dynamic selection, mixed rows fitted and queried", fit_and_query, SIZES, "rows", 0),
    Scaling("Conflicts of two databases, found and resolved", detection, SIZES, "rows", 0),
    Scaling("Dynamic selection, one prediction", one_prediction, SIZES, "training rows", 20),
]
