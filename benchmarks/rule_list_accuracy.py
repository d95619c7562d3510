"""The rule list's accuracy and size beside those of other short models, and of a forest.

`python benchmarks/rule_list_accuracy.py WEKA_JAR [TABLE...]` makes the table of
docs/methods/discovery.md, by default on every third judging table of the catalogue. FIGS needs the
package `imodels`, and RIPPER is Weka's JRip, which needs Java.
"""

import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from imodels import FIGSClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.model_selection import RepeatedStratifiedKFold
from sklearn.tree import DecisionTreeClassifier

from retally.datasets import load, table_names
from retally.evidence.folds import capped
from retally.methods.columns import Columns, TableEncoder
from retally.methods.discovery import RuleListClassifier

SIZE, FOLDS, REPEATS = 12, 5, 3
TABLES = sorted(table_names("judging"))[::3]
Scores = dict[str, float]


def rule_list(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Scores:
    """Also counts the conditions strictly, with one for each category that a set names."""
    model = RuleListClassifier(SIZE, random_state=0).fit(X.iloc[train], y[train])
    conditions = [condition for rule in model.conditions_ for condition in rule]
    return {
        "rule list": model.score(X.iloc[test], y[test]),
        "list conditions": len(conditions),
        "list, strictly": sum(max(len(c.categories), 1) for c in conditions),
    }


def trees(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray) -> Scores:
    """A tree's conditions are those on the path to each leaf, summed over its leaves."""
    numbers = TableEncoder(scale=False).fit(X.iloc[train]).transform(X)
    models = {
        "tree": DecisionTreeClassifier(max_leaf_nodes=SIZE, random_state=0),
        "FIGS": FIGSClassifier(max_rules=SIZE, random_state=0),
        "forest": RandomForestClassifier(random_state=0),
    }
    scores = {
        name: model.fit(numbers[train], y[train]).score(numbers[test], y[test])
        for name, model in models.items()
    }
    tree = models["tree"].tree_
    paths = tree.compute_node_depths()[tree.children_left < 0] - 1
    return scores | {"tree conditions": paths.sum(), "tree splits": len(paths) - 1}


def ripper(X: pd.DataFrame, y: np.ndarray, train: np.ndarray, test: np.ndarray, jar: str) -> Scores:
    """JRip at its defaults. It gets categories and gaps as they are."""
    table = X.assign(label=pd.Categorical(y))
    columns = Columns.of(table)
    header = "@relation table\n"
    for j, values in enumerate(columns.categories):
        kind = "numeric" if values is None else str(set(range(len(values))))
        header += f"@attribute a{j} {kind}\n"
    codes = pd.DataFrame(columns.codes(table))
    command = ["java", "-XX:TieredStopAtLevel=1", "-cp", jar, "weka.classifiers.rules.JRip"]
    with TemporaryDirectory() as folder:
        for flag, name, rows in ("-t", "train", train), ("-T", "test", test):
            data = codes.iloc[rows].to_csv(
                header=False, index=False, na_rep="?", float_format="%.17g"
            )
            path = Path(folder, f"{name}.arff")
            path.write_text(f"{header}@data\n{data}")
            command += [flag, str(path)]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    right = int(re.findall(r"Correctly Classified Instances +(\d+)", output)[-1])
    return {"RIPPER": right / len(test), "RIPPER conditions": len(re.findall(r"\(a\d+ ", output))}


def scores_by_fold(name: str, jar: str) -> Iterator[Scores]:
    """Every model's scores on each of the same folds of one table."""
    data = capped(load(name), max_rows=1000, min_class_rows=FOLDS)
    X, y = data.X, pd.factorize(data.y, sort=True)[0]
    folds = RepeatedStratifiedKFold(n_splits=FOLDS, n_repeats=REPEATS, random_state=0)
    for train, test in folds.split(X, y):
        fold = X, y, train, test
        yield rule_list(*fold) | trees(*fold) | ripper(*fold, jar)


if __name__ == "__main__":
    jar, names = sys.argv[1], sys.argv[2:] or TABLES
    means = pd.DataFrame({name: pd.DataFrame(scores_by_fold(name, jar)).mean() for name in names})
    print(means.assign(mean=means.mean(axis=1)).T.round(4).to_string())
