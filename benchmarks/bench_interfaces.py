"""What a user waits for at the command line, in a notebook and on first use. None has a peer."""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from harness import Scaling, Work

FEATURES = 10
# Each in a new process on Pima, or on a few texts: import, fit and predict.
ESTIMATORS = {
    "pairwise": "PairwiseEnsembleClassifier",
    "text": "CosineKNNClassifier",
    "dynamic": "DynamicIntegrationClassifier",
    "discovery": "DiscoveryPipeline",
}
FIRST_USE = {
    "table": "from retally import load; data = load('pima'); X, y = data.X, data.y",
    "text": "from retally.methods.text import TermCounter; y = [0, 1] * 50; "
    "X = TermCounter().fit_transform(['rain and wind', 'goals and games'] * 50)",
}


def scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="retally-bench-")
    atexit.register(shutil.rmtree, folder)
    return Path(folder)


def python(*arguments: str | Path, **environment: str) -> Work:
    command = [sys.executable, *arguments]
    return partial(subprocess.run, command, env=os.environ | environment, check=True)


def command(*arguments: str | Path) -> Work:
    return python("-m", "retally", *arguments)


def first_use(key: str, _: int) -> Work:
    """numba's cache starts empty, so the first call compiles and the later ones load."""
    code = (
        f"{FIRST_USE.get(key, FIRST_USE['table'])}; from retally.methods.{key} import "
        f"{ESTIMATORS[key]} as Model; Model().fit(X, y).predict(X)"
    )
    return python("-c", code, NUMBA_CACHE_DIR=str(scratch()))


def printed_accuracies(cells: int) -> list[float]:
    import numpy as np

    return list((np.random.default_rng(1).integers(800, 1600, cells) / 1730 + 0.01).round(4))


def audit_function(cells: int) -> Work:
    from retally.evidence.audit import Protocol, audit

    return partial(audit, printed_accuracies(cells), Protocol(1038, folds=10, repeats=10))


def audit_command(cells: int) -> Work:
    file = scratch() / "table.csv"
    file.write_text("\n".join(["accuracy", *map(str, printed_accuracies(cells))]))
    return command("audit", file, "--rows", "1038", "--folds", "10", "--repeats", "10")


def page(copies: int) -> Work:
    """The pairwise report's page, with its notebook's cells repeated."""
    import json

    from retally import paths
    from retally.publish.page import render_page
    from retally.publish.record import read_record
    from retally.publish.seeds import claims_with_seeds

    folder = shutil.copytree(paths.reports() / "pairwise", scratch() / "pairwise")
    notebook = json.loads((folder / "report.ipynb").read_bytes())
    cells = notebook["cells"] * copies
    notebook["cells"] = [cell | {"id": f"cell-{i}"} for i, cell in enumerate(cells)]
    (folder / "report.ipynb").write_text(json.dumps(notebook))
    return partial(render_page, folder, read_record(folder), claims_with_seeds(folder, folder))


def users_table(rows: int, file: Path) -> None:
    """Numbers with gaps, a category, and two classes that overlap."""
    import numpy as np
    import pandas as pd
    from sklearn.datasets import make_classification

    X, y = make_classification(rows, FEATURES, n_informative=5, flip_y=0.05, random_state=1)
    table = pd.DataFrame(X.round(3)).add_prefix("measure ")
    table["measure 0"] = pd.qcut(X[:, 0], 4, labels=["north", "east", "south", "west"])
    table.loc[::20, "measure 1"] = np.nan
    table.assign(label=np.where(y, "yes", "no")).to_csv(file, index=False)


def users_corpus(rows: int, file: Path) -> None:
    """Documents of 150 words with Zipf's frequencies; each of five classes shifts some words."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)
    y, ranks = rng.integers(5, size=rows), rng.zipf(1.2, (rows, 150)) % 30_000
    ranks += (rng.random(ranks.shape) < 0.05) * 100 * (y[:, None] + 1)
    words = np.array(
        ["".join(letters) for letters in rng.choice(list("etaoinshrdlu"), (31_000, 6))]
    )
    texts = [" ".join(document) for document in words[ranks]]
    pd.DataFrame({"text": texts, "label": [f"topic {k}" for k in y]}).to_csv(file, index=False)


def notebook(key: str, rows: int) -> Work:
    folder = scratch()
    (users_corpus if key == "text" else users_table)(rows, folder / "data.csv")
    data = ["--data", folder / "data.csv", "--target", "label"]
    return command("build", key, *data, "--out", folder / "out")


def one_prediction(rows: int) -> Work:
    from sklearn.datasets import make_classification

    from retally.methods.pairwise import PairwiseEnsembleClassifier

    X, y = make_classification(rows, FEATURES, random_state=1)
    return partial(PairwiseEnsembleClassifier(random_state=1).fit(X, y).predict, X[:1])


BENCHMARKS = [
    Scaling("`retally --help`", lambda _: command("--help"), repeats=5),
    Scaling("`retally cite`", lambda _: command("cite", "pairwise.pima-headline")),
    Scaling("`retally verify`", lambda _: command("verify")),
    Scaling("The audit, from Python", audit_function, (10, 100, 1_000, 10_000), "cells"),
    Scaling("`retally audit`", audit_command, (100, 1_000, 10_000), "cells", repeats=1),
    Scaling("Rendering a page", page, (1, 3, 10), "x the pairwise report", repeats=1),
    Scaling("One prediction, pairwise", one_prediction, (1_000, 3_000, 10_000), "training rows"),
    *(
        Scaling(f"First use of `{name}`", partial(first_use, key), repeats=1)
        for key, name in ESTIMATORS.items()
    ),
    *(
        Scaling(
            f"`retally build {key} --data`",
            partial(notebook, key),
            sizes=(1_000, 10_000),
            unit="documents" if key == "text" else "rows",
            repeats=0,
        )
        for key in ESTIMATORS
    ),
]
