"""The audit on tables from real runs of scikit-learn, and on doctored copies beside mlscorecheck.

`python benchmarks/audit_against_mlscorecheck.py [SEED]` prints the figures in docs/audit.md, and
`--oracle FILE` writes the answers that the tests compare with. Both need mlscorecheck installed.
"""

import argparse
import json
import logging
import tempfile
import warnings
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn import metrics
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.model_selection import ShuffleSplit, StratifiedKFold, StratifiedShuffleSplit
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier
from threadpoolctl import threadpool_limits

from retally.datasets import load
from retally.evidence.audit.command import audit_file

BINARY = ["pima", "ionosphere", "breast-cancer", "sonar", "voting", "heart", "tic-tac-toe", "wdbc"]
MULTICLASS = ["glass", "vehicle", "new-thyroid", "iris", "wine"]
MODELS = {
    "LDA": LinearDiscriminantAnalysis,
    "Ridge": RidgeClassifier,
    "NB": GaussianNB,
    "kNN": KNeighborsClassifier,
    "CART": partial(DecisionTreeClassifier, max_depth=5, random_state=0),
}
KINDS = {
    "four scores, one split": 60,
    "four scores, cross-validation": 20,
    "data sets, one split": 55,
    "data sets, cross-validation": 25,
    "four scores, a split for each model": 20,
    "scores averaged over classes": 20,
}
# mlscorecheck has no test for the last two kinds, so only their honest tables are audited.
DOCTORED_KINDS = list(KINDS)[:4]
SHORT = {"Accuracy": "acc", "Sensitivity": "sens", "Specificity": "spec", "F1": "f1p"}


@dataclass
class Experiment:
    """Exact scores, what a paper would state of them, and each row's positives and negatives."""

    scores: pd.DataFrame
    stated: dict[str, Any]
    classes: dict[str, tuple[int, int]]
    sizes: dict[str, int] = field(default_factory=dict)


@cache
def table(name: str) -> tuple[np.ndarray, np.ndarray]:
    data = load(name)
    X = pd.get_dummies(data.X).astype(float)
    # Only the counting of answers matters here, so all rows may be scaled together.
    return scale(X.fillna(X.mean())), pd.factorize(data.y)[0]


def tested(name: str, model: str, splitter: Any) -> list[tuple[np.ndarray, np.ndarray]]:
    """The true and the predicted classes of each split's test rows."""
    X, y = table(name)
    splits = splitter.split(X, y)
    return [(y[test], MODELS[model]().fit(X[fit], y[fit]).predict(X[test])) for fit, test in splits]


def scorers(average: str | None) -> dict[str, Any]:
    if average:
        named = {"Precision": metrics.precision_score, "Recall": metrics.recall_score}
        named["F1"] = metrics.f1_score
        named = {name: partial(each, average=average) for name, each in named.items()}
    else:
        named = {"Sensitivity": metrics.recall_score}
        named |= {"Specificity": partial(metrics.recall_score, pos_label=0), "F1": metrics.f1_score}
    return {"Accuracy": metrics.accuracy_score, **named}


def experiment(kind: str, rng: np.random.Generator) -> Experiment:
    """Run three to five models under a random protocol of this kind."""
    models = list(rng.permutation(list(MODELS))[: rng.integers(3, 6)])
    seed, share, folds = int(rng.integers(10**6)), rng.choice([0.2, 0.25, 0.3]), rng.choice([5, 10])
    has_own_splits, is_averaged = "each model" in kind, "averaged" in kind
    if "cross-validation" in kind:
        stated, splitter = {"folds": int(folds)}, partial(StratifiedKFold, folds, shuffle=True)
    else:
        way = ShuffleSplit if has_own_splits or rng.random() < 0.5 else StratifiedShuffleSplit
        stated, splitter = {"test_share": float(share)}, partial(way, 1, test_size=share)
    scores: dict[str, dict[str, float]] = defaultdict(dict)
    classes = {}

    def run(name: str, model: str, row: str, named: dict[str, Any]) -> None:
        own_seed = seed + has_own_splits * models.index(model)
        runs = tested(name, model, splitter(random_state=own_seed))
        scores[row] |= {key: np.mean([f(*each) for each in runs]) for key, f in named.items()}
        truth = np.concatenate([true for true, _ in runs])
        classes[row] = int(np.sum(truth == 1)), int(np.sum(truth != 1))

    if kind.startswith("data sets"):
        names = rng.choice(BINARY + MULTICLASS, rng.integers(3, 7), replace=False).tolist()
        for name in names:
            for model in models:
                run(name, model, name, {model: metrics.accuracy_score})
        sizes = {name: len(table(name)[1]) for name in names}
        return Experiment(pd.DataFrame(scores).T, stated | {"rows_column": "N"}, classes, sizes)
    name = str(rng.choice(BINARY + MULTICLASS * is_averaged))
    named = scorers(str(rng.choice(["macro", "weighted"])) if is_averaged else None)
    for model in models:
        run(name, model, model, named)
    return Experiment(pd.DataFrame(scores).T, stated | {"rows": len(table(name)[1])}, classes)


def printed(scores: pd.DataFrame, sizes: dict[str, int], decimals: int, style: int) -> str:
    """The table as CSV or LaTeX, in per cent or not, upright or transposed."""
    is_latex, in_per_cent, is_transposed = (style >> bit & 1 for bit in range(3))
    cells = (scores * 100**in_per_cent).map(f"{{:.{decimals - 2 * in_per_cent}f}}".format)
    if is_latex:
        cells = cells.mask(scores == scores.max(), "\\textbf{" + cells + "}")
    if sizes:
        cells.insert(0, "N", list(map(str, sizes.values())))
    cells = cells.T if is_transposed else cells
    if not is_latex:
        return cells.to_csv()
    head, *body = (f"{line} \\\\" for line in cells.to_csv(sep="&").splitlines())
    layout = "l" * (cells.shape[1] + 1)
    lines = [f"\\begin{{tabular}}{{{layout}}}\\toprule", head, "\\midrule", *body, "\\bottomrule"]
    return "\n".join([*lines, "\\end{tabular}"])


def audited(text: str, options: dict[str, Any]) -> tuple[str, pd.DataFrame]:
    """The first word of the command's result, and each cell's."""
    with tempfile.TemporaryDirectory() as folder:
        (file := Path(folder, "table.txt")).write_text(text, encoding="utf-8")
        output = audit_file(file, csv=Path(folder, "cells.csv"), **options)
        cells = pd.read_csv(Path(folder, "cells.csv"))
    return output.rpartition("Result: ")[2].split()[0].rstrip("."), cells


def is_inconsistent(
    scores: dict[str, float], classes: tuple[int, int], eps: float, folds: int | None = None
) -> bool:
    """The answer of mlscorecheck, which is told the positives and negatives."""
    from mlscorecheck.check import binary

    logging.disable(logging.INFO)
    counts = dict(zip("pn", classes, strict=True))
    if folds is None:
        return bool(binary.check_1_testset_no_kfold(counts, scores, eps)["inconsistency"])
    folding = {"n_folds": folds, "n_repeats": 1, "strategy": "stratified_sklearn"}
    linear = {name: value for name, value in scores.items() if name != "f1p"}
    check = binary.check_1_dataset_known_folds_mos
    return bool(check(counts, folding, linear, eps, verbosity=0, timeout=2)["inconsistency"])


def doctor(
    found: Experiment, decimals: int, style: int, rng: np.random.Generator
) -> dict[str, bool]:
    """Move one cell by one last digit to three points, and say who catches it."""
    scores, unit = found.scores.round(decimals), 10.0**-decimals
    row, column = rng.choice(scores.index), rng.choice(scores.columns)
    step = max(round(np.exp(rng.uniform(np.log(unit), np.log(0.03))) / unit), 1) * unit
    scores.loc[row, column] += step if scores.loc[row, column] + step <= 1 else -step
    value, classes, folds = scores.loc[row, column], found.classes[row], found.stated.get("folds")

    def result(shown: pd.DataFrame, sizes: dict[str, int], options: dict[str, Any]) -> set[str]:
        cells = audited(printed(shown, sizes, decimals, style), options)[1]
        place = (column, row) if style & 4 else (row, column)
        return set(cells.result[(cells.row == place[0]) & (cells.column == place[1])])

    # The same knowledge as mlscorecheck has: the exact test rows, and the positives among them.
    exact = {"folds": folds} if folds else {"test_share": 1}
    if found.sizes:
        own = {"acc": value}
        tests = {name: sum(each) for name, each in found.classes.items()}
        told = result(scores, tests, exact | {"rows_column": "N"})
    else:
        own = scores.loc[row].rename(SHORT).to_dict()
        told = result(scores, {}, exact | {"rows": sum(classes), "positives": classes[0]})
    untold = result(scores, found.sizes, found.stated)
    return {
        "mlscorecheck": is_inconsistent(own, classes, unit, folds),
        "mlscorecheck, rounding only": is_inconsistent(own, classes, unit / 2, folds),
        "audit, told the same": told == {"impossible"},
        "audit, told the protocol": untold == {"impossible"},
        "audit, told the protocol, or undecided": untold in ({"impossible"}, {"undecided"}),
    }


def main(seed: int) -> None:
    rng = np.random.default_rng(seed)
    honest, doctored = defaultdict(Counter), []
    for kind in (kind for kind, count in KINDS.items() for _ in range(count)):
        found = experiment(kind, rng)
        decimals, style = int(rng.choice([2, 3, 3, 4, 4, 4])), int(rng.integers(8))
        # Whole percentages need --column, so two decimals are printed as fractions.
        style &= 5 if decimals == 2 else 7
        word, cells = audited(printed(found.scores, found.sizes, decimals, style), found.stated)
        assert len(cells) == found.scores.size
        is_alarm = word == "not" or "impossible" in set(cells.result)
        honest[kind]["false alarm" if is_alarm else word.replace("too", "too few digits")] += 1
        for _ in range(3 * (kind in DOCTORED_KINDS)):
            doctored.append({"kind": kind, **doctor(found, decimals, style, rng)})
    print("Honest tables", pd.DataFrame(honest).fillna(0).astype(int).T.to_string(), sep="\n")
    print("False alarms:", sum(counts["false alarm"] for counts in honest.values()))
    caught = pd.DataFrame(doctored).set_index("kind")
    for theirs in ("mlscorecheck", "mlscorecheck, rounding only"):
        caught[f"{theirs}: not by the audit"] = caught[theirs] & ~caught["audit, told the same"]
    by_kind = caught.assign(cells=1).groupby("kind").sum().T
    print("\nDoctored cells caught", by_kind.assign(all=by_kind.sum(axis=1)).to_string(), sep="\n")


def write_oracle(file: Path, seed: int) -> None:
    """Scores of random confusion matrices, two in three with one score moved a little."""
    rng, cases = np.random.default_rng(seed), []
    for folds in [None] * 150 + [3, 5, 10] * 20:
        p, n = rng.integers(20, 200, 2).tolist()
        truth = np.repeat([1, 0], [p, n])
        answers = np.where(rng.random(p + n) < rng.uniform(0.6, 0.95), truth, 1 - truth)
        tests = [t for _, t in StratifiedKFold(folds).split(truth, truth)] if folds else [...]
        named = {SHORT[name]: scorer for name, scorer in scorers(None).items()}
        named |= {
            "ppv": metrics.precision_score,
            "npv": partial(metrics.precision_score, pos_label=0),
        }
        chosen = rng.permutation(list(named)[: 3 if folds else 6])[: rng.integers(2, 5)].tolist()
        decimals = int(rng.integers(2, 5))
        scores = {s: np.mean([named[s](truth[t], answers[t]) for t in tests]) for s in chosen}
        scores[chosen[0]] -= rng.choice([0, 2, 7]) * 10.0**-decimals
        scores = {name: round(float(value), decimals) for name, value in scores.items()}
        eps = 0.5001 * 10.0**-decimals
        answer = is_inconsistent(scores, (p, n), eps, folds)
        cases.append(json.dumps([p, n, folds, decimals, scores, answer]))
    note = (
        f"mlscorecheck {version('mlscorecheck')}, eps 0.5001 of the last digit. Each case: "
        "positives, negatives, stratified folds, decimals, scores, and whether it is inconsistent."
    )
    rows = ",\n".join(cases)
    file.write_text(f'{{"note": "{note}", "cases": [\n{rows}\n]}}\n', encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", nargs="?", type=int, default=0)
    parser.add_argument("--oracle", type=Path, metavar="FILE")
    options = parser.parse_args()
    warnings.simplefilter("ignore")
    with threadpool_limits(1):
        write_oracle(options.oracle, options.seed) if options.oracle else main(options.seed)
