"""The paper's method against the majority rate and baselines, and which of them to use."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from numpy.typing import NDArray
from sklearn.utils.validation import has_fit_parameter

from retally.datasets.dataset import Dataset
from retally.evidence.intervals import Estimate, corrected, difference
from retally.evidence.scoring import over_folds, seeded
from retally.report.plots import interval_panels
from retally.your_data.splits import CrossValidation

MAJORITY = "majority class"
ACCURACY, BALANCED = "accuracy", "balanced accuracy"
IMBALANCE = 4
"""Balanced accuracy decides once the largest class is this many times the smallest."""


def fitted(model: Any, data: Dataset, seed: int) -> Any:
    """A copy of `model` fitted to `data`, and told of databases and groups if it takes them."""
    known = {"database": data.database, "groups": data.groups}
    extra = {k: v for k, v in known.items() if v is not None and has_fit_parameter(model, k)}
    with warnings.catch_warnings():
        # A model's inner folds may outnumber a rare class's rows, which the report lists.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return seeded(model, seed).fit(data.X, data.y, **extra)


def _rights(
    models: Mapping[str, Any], classes: "pd.Index[Any]", train: Dataset, test: Dataset, seed: int
) -> dict[tuple[str, int], float]:
    """How many test rows of each class each model gets right."""
    truth = classes.get_indexer(test.y)
    predicted = {name: fitted(model, train, seed).predict(test.X) for name, model in models.items()}
    predicted[MAJORITY] = np.full(len(test), train.y.mode().iloc[0])
    return {
        (name, k): count
        for name, labels in predicted.items()
        for k, count in enumerate(np.bincount(truth, labels == test.y.to_numpy(), len(classes)))
    }


def _recall(rights: Any, tested: NDArray[np.intp]) -> Any:
    """Each class's recall by fold, defined even where a fold lacks the class.

    It is the pooled recall plus the fold's surplus of right rows over a mean fold's share of the
    class: the usual recall if folds share the class evenly, and the pooled one on average.
    """
    pooled = rights.sum() / tested.sum(axis=0)
    return pooled + (rights - tested * pooled.to_numpy()) / tested.mean(axis=0)


@dataclass(frozen=True)
class Leaderboard:
    """Scores by fold and model under each metric; the first of `methods` is the paper's."""

    scores: dict[str, pd.DataFrame]
    recall: pd.DataFrame
    metric: str
    methods: list[str]
    baselines: list[str]

    @classmethod
    def run(
        cls, methods: Mapping[str, Any], baselines: Mapping[str, Any], plan: CrossValidation
    ) -> "Leaderboard":
        """Fit every model on every fold."""
        baselines = {name: model for name, model in baselines.items() if name != MAJORITY}
        sizes = plan.data.y.value_counts().sort_index()
        rights: Any = over_folds(
            partial(_rights, {**methods, **baselines}, sizes.index), plan.data, plan.folds
        )
        names = [*methods, *baselines, MAJORITY]
        labels = sizes.index.get_indexer(plan.data.y)
        tested = np.array([np.bincount(labels[f.test], minlength=len(sizes)) for f in plan.folds])
        recall = {name: _recall(rights[name], tested) for name in names}
        n_test = rights.index.get_level_values("n_test").to_numpy()
        scores = {
            ACCURACY: pd.DataFrame({name: rights[name].sum(axis=1) / n_test for name in names}),
            BALANCED: pd.DataFrame({name: recall[name].mean(axis=1) for name in names}),
        }
        by_class = pd.DataFrame({name: recall[name].mean() for name in names}).set_axis(sizes.index)
        metric = BALANCED if sizes.max() >= IMBALANCE * sizes.min() else ACCURACY
        return cls(scores, by_class, metric, list(methods), list(baselines))

    def estimate(self, name: str, metric: str | None = None) -> Estimate:
        """A model's score, with its interval cut to what a share can be."""
        score = corrected(self.scores[metric or self.metric][name])
        return Estimate(score.value, max(score.low, 0), min(score.high, 1), score.df)

    def gain(self, first: str, second: str) -> Estimate:
        """`first` minus `second` by the deciding metric, paired by fold."""
        return difference(self.scores[self.metric], first, second)

    @property
    def rival(self) -> str:
        """The baseline with the highest score."""
        return str(self.scores[self.metric][self.baselines].mean().round(10).idxmax())

    def table(self) -> pd.DataFrame:
        """One row a model: both scores, and its difference from the paper's method."""
        rows = {}
        for name in self.recall:
            estimates = {metric: self.estimate(str(name), metric) for metric in self.scores}
            estimates["difference"] = self.gain(str(name), self.methods[0])
            rows[name] = {
                label + suffix: value
                for label, each in estimates.items()
                for suffix, value in (("", each.value), (" low", each.low), (" high", each.high))
            }
        return pd.DataFrame(rows).T.rename_axis("model")

    def shown(self) -> pd.DataFrame:
        """`table` for the eye."""
        method = self.methods[0]
        rows = {
            name: {metric: f"{self.estimate(name, metric):.3f}" for metric in self.scores}
            | {"difference": "" if name == method else self.gain(name, method).points}
            for name in map(str, self.recall)
        }
        return pd.DataFrame(rows).T.rename_axis("model")

    def advice(self) -> tuple[str | None, str]:
        """The model to use, if any, and why."""
        method, rival = self.methods[0], self.rival
        means = self.scores[self.metric].mean()
        gain = self.gain(method, rival)
        best = method if round(gain.value, 10) > 0 else rival
        if (over_majority := self.gain(best, MAJORITY)).low <= 0:
            return None, (
                f"The better of {method} and the baselines, {best}, is not shown to beat always "
                f"predicting the majority class: {over_majority.points} in {self.metric}. More "
                "rows or more telling columns are needed."
            )
        opening = (
            f"In {self.metric}, {method} scores {means[method]:.3f}, the best baseline ({rival}) "
            f"{means[rival]:.3f} and the majority class {means[MAJORITY]:.3f}."
        )
        if gain.low > 0:
            return method, f"{opening} Its lead over that baseline is clear: {gain.points}."
        if gain.high < 0:
            return rival, f"{opening} The baseline's lead is clear: {(-gain).points}."
        return best, (
            f"{opening} The difference, {gain.points}, could be chance, so the choice is "
            f"not firm. In favour of {method} is that it explains its predictions."
        )

    def figure(self) -> Figure:
        """Each model's score, beside that of always predicting the majority class."""
        scores = {name: self.estimate(name) for name in self.methods + self.baselines}
        chance = self.estimate(MAJORITY).value
        return interval_panels({"": scores}, self.metric.capitalize(), reference=chance)
