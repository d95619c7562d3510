"""The discovery pipeline: three stages against their peers, and every stage against size."""

from functools import partial
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Scaling, Work

MINISOM = ["minisom==2.3.6", "numpy==2.4.6"]
SOMOCLU = ["numpy==1.26.4", "setuptools==80.9.0", "matplotlib==3.10.0", "scipy==1.15.3"]
ORANGE = ["orange3==3.40.0"]
SCIKIT_ROUGH = ["scikit-rough==0.1.3", "scikit-learn==1.5.2"]
# Both maps end with a neighbourhood of this width, on which the quantisation error depends most.
LAST_SIGMA = 0.5


def table(name: str, rows: int | None = None) -> tuple[Any, Any]:
    """A catalogue table as arrays. Rows beyond its own are copies with one value moved a step."""
    import numpy as np

    from retally import load

    data, rng = load(name), np.random.default_rng(1)
    X, y = data.X.to_numpy(dtype=float), np.unique(data.y, return_inverse=True)[1]
    picked = np.arange(rows or len(X)) % len(X)
    copies = np.arange(len(X), len(picked))
    X, y = X[picked], y[picked]
    X[copies, rng.integers(X.shape[1], size=len(copies))] += 1
    return X, y


def labelled(name: str, rows: int | None, folder: Path) -> dict[str, Any]:
    X, y = table(name, rows)
    return {"X": X, "y": y}


def continuous(rows: int, folder: Path) -> dict[str, Any]:
    from sklearn.datasets import make_classification

    X, y = make_classification(rows, 16, n_informative=8, n_classes=4, random_state=1)
    return {"X": X, "y": y}


def map_inputs(name: str, side: int, steps: int, folder: Path) -> dict[str, Any]:
    import numpy as np

    X = table(name)[0]
    X = (X - X.mean(axis=0)) / X.std(axis=0)
    start = X[np.random.default_rng(1).choice(len(X), side * side, replace=False)]
    # Lists, since somoclu's NumPy cannot read the pickles of ours.
    return {"rows": X.tolist(), "start": start.tolist(), "side": side, "steps": steps}


def our_map(rows: Any, start: Any, side: int, steps: int) -> Work:
    import numpy as np

    from retally.methods.som import KohonenMap

    X, som = np.array(rows), KohonenMap(np.array(start), (side, side))
    return lambda: som.trained(X, np.arange(steps) % len(X), sigma=3 * LAST_SIGMA).weights


def minisom_map(rows: Any, start: Any, side: int, steps: int) -> Work:
    import numpy as np
    from minisom import MiniSom

    X, weights = np.array(rows), np.reshape(start, (side, side, -1))

    def work() -> Any:
        som = MiniSom(side, side, X.shape[1], sigma=3 * LAST_SIGMA)
        som.get_weights()[:] = weights
        som.train(X, steps)
        return som.get_weights()

    return work


def somoclu_map(rows: Any, start: Any, side: int, steps: int) -> Work:
    """Its batch rule for its default 10 epochs. With 5, its error is 0.05 above the others'."""
    import numpy as np
    from somoclu import Somoclu

    X, weights = np.array(rows, dtype=np.float32), np.array(start, dtype=np.float32).ravel()

    def work() -> Any:
        som = Somoclu(side, side, initialcodebook=weights.copy(), std_coeff=LAST_SIGMA)
        som.train(X, radius0=2, radiusN=1)
        return som.codebook

    return work


def quantisation_error(weights: Any, rows: Any, **_: Any) -> float:
    import numpy as np

    X = np.array(rows)
    units = np.reshape(weights, (-1, X.shape[1]))
    return float(np.mean([np.linalg.norm(units - row, axis=1).min() for row in X]))


def our_mdl(X: Any, y: Any) -> Work:
    from retally.methods.discovery import MDLDiscretizer

    return lambda: sum(map(len, MDLDiscretizer().fit(X, y).cuts_))


def orange_mdl(X: Any, y: Any) -> Work:
    from Orange.data import ContinuousVariable, DiscreteVariable, Domain, Table
    from Orange.preprocess.discretize import EntropyMDL

    columns = [ContinuousVariable(f"x{j}") for j in range(X.shape[1])]
    target = DiscreteVariable("y", [str(label) for label in range(y.max() + 1)])
    data = Table.from_numpy(Domain(columns, target), X, y)
    return lambda: sum(len(EntropyMDL()(data, c).compute_value.points) for c in columns)


def discrete(name: str, levels: int, folder: Path) -> dict[str, Any]:
    import numpy as np

    X, y = table(name)
    X = (X - X.min(axis=0)) / np.ptp(X, axis=0) * (levels - 1)
    return {"codes": X.round().astype(int).tolist(), "labels": y.tolist()}


def our_reduct(codes: Any, labels: Any) -> Work:
    import numpy as np

    from retally.methods.discovery.discernibility import DecisionTable
    from retally.methods.discovery.reducts import greedy_reduct

    X, y = np.array(codes), np.array(labels)
    return lambda: len(greedy_reduct(DecisionTable.of(X, y)))


def scikit_rough_reduct(codes: Any, labels: Any) -> Work:
    import numpy as np
    from skrough.algorithms.reducts import get_approx_reduct_greedy_heuristic as search
    from skrough.disorder_measures import conflicts_count

    X, y = np.array(codes), np.array(labels)
    return lambda: len(search(X, y, conflicts_count, epsilon=0.0, seed=1)[0].attrs)


def stage(name: str, rows: int) -> Work:
    """One stage on `letter`, with the stages before it already run."""
    import numpy as np

    from retally.methods import discovery

    X, y = table("letter", rows)
    gappy = np.where(np.random.default_rng(1).random(X.shape) < 0.05, np.nan, X)
    induce = partial(discovery.BaggedRoughSetClassifier(random_state=1).fit, X, y)
    if name in ("filter", "learn"):
        sift = partial(discovery.RuleFilter().fit, induce())
        learner = discovery.NeuralKnowledgeBase(random_state=1, n_jobs=-1)
        return sift if name == "filter" else partial(learner.fit, sift().rule_set_, X)
    pipeline = discovery.DiscoveryPipeline(random_state=1, n_jobs=-1)
    return {
        "fill": partial(discovery.MeanModeFill().fit_transform, gappy),
        "cluster": partial(discovery.BoostedSOM(random_state=1).fit, X),
        "cut": partial(discovery.BooleanReasoningDiscretizer().fit, X, y),
        "induce once": partial(discovery.RoughSetClassifier(random_state=1).fit, X, y),
        "induce": induce,
        "labelled": partial(pipeline.fit, X, y),
        "unlabelled": partial(pipeline.fit, X),
    }[name]


def one_query(_: int) -> Work:
    from retally import load
    from retally.methods.discovery import DiscoveryPipeline

    heart = load("heart")
    return partial(DiscoveryPipeline(random_state=1).fit(heart.X, heart.y).predict, heart.X[:1])


SIZES = (2_000, 20_000, 200_000)
BENCHMARKS = [
    *(
        Comparison(
            f"Self-organising map, {side} x {side} units, {steps:,} steps on {name}",
            inputs=partial(map_inputs, name, side, steps),
            ours=Contender("retally", our_map),
            peers=[
                Contender("MiniSom", minisom_map, MINISOM, target=20, repeats=2),
                Contender(
                    "somoclu",
                    somoclu_map,
                    SOMOCLU,
                    compiled="somoclu==1.7.6",
                    target=2,
                    repeats=2,
                ),
            ],
            figure="quantisation error",
            score=quantisation_error,
            tolerance=0.02,
        )
        for name, side, steps in [("vehicle", 7, 4_900), ("letter", 20, 40_000)]
    ),
    *(
        Comparison(
            f"MDL cuts, {size}",
            inputs=inputs,
            ours=Contender("retally", our_mdl),
            peers=[Contender("Orange", orange_mdl, ORANGE, target=2, repeats=3)],
            figure="cuts",
        )
        for size, inputs in [
            ("pima (768 x 8)", partial(labelled, "pima", None)),
            ("letter (20,000 x 16)", partial(labelled, "letter", None)),
            ("200,000 x 16, all values distinct", partial(continuous, 200_000)),
        ]
    ),
    *(
        Comparison(
            f"Greedy reduct, {name} in {levels} levels",
            inputs=partial(discrete, name, levels),
            ours=Contender("retally", our_reduct),
            peers=[Contender("scikit-rough", scikit_rough_reduct, SCIKIT_ROUGH, target=2)],
            figure="columns",
            # The peer breaks ties at random: its own seeds give 11 or 12 columns on letter.
            tolerance=1,
        )
        for name, levels in [("sonar", 4), ("letter", 16)]
    ),
    *(
        Scaling(work, partial(stage, name), sizes, unit="rows", repeats=repeats)
        for work, name, sizes, repeats in [
            ("Discovery 1: mean/mode fill", "fill", SIZES, 3),
            ("Discovery 2: boosted maps", "cluster", SIZES, 1),
            ("Discovery 3: Boolean cuts", "cut", SIZES, 1),
            ("Discovery 3-4: rules of one table", "induce once", (2_000, 6_000, 20_000), 1),
            ("Discovery 3-4: bagged rules", "induce", SIZES, 0),
            ("Discovery 5: rule filter", "filter", (2_000, 6_000, 20_000), 3),
            ("Discovery 6: neural knowledge base", "learn", SIZES, 0),
            ("Discovery pipeline on letter, with labels", "labelled", (20_000,), 0),
            ("Discovery pipeline on letter, without labels", "unlabelled", (20_000,), 0),
        ]
    ),
    Scaling("Discovery pipeline: one prediction", one_query),
]
