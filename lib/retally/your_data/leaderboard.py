"""Several models' scores on shared folds, and which of them to use."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score

from retally.datasets.dataset import Dataset
from retally.evidence.intervals import Estimate, corrected, difference
from retally.evidence.scoring import over_folds
from retally.your_data.predictor import Predictor, fitted, is_weighted
from retally.your_data.splits import CrossValidation

MAJORITY = "majority class"
ACCURACY, BALANCED = "accuracy", "balanced accuracy"


@dataclass(frozen=True)
class Leaderboard:
    """How each model did. The first is the paper's method, and the last is `MAJORITY`."""

    metric: str
    """The one that decides."""
    scores: dict[str, pd.DataFrame]
    """For each metric, a row a fold and a column a model."""
    recall: pd.DataFrame
    precision: pd.DataFrame
    """Both have a row a class, from the largest to the rarest, and a column a model."""
    auc: pd.Series
    """The mean over folds and classes, of each class against the rest."""

    @classmethod
    def run(cls, models: Mapping[str, Any], plan: CrossValidation) -> "Leaderboard":
        """Fit every model on every fold."""
        y = plan.data.y
        classes = y.value_counts().sort_index().sort_values(ascending=False, kind="stable").index
        trial = partial(_trial, models, classes, plan.balance)
        counts: Any = over_folds(trial, plan.data, plan.folds, f"{len(models)} models")
        tested = counts[MAJORITY, "tested"]
        names = [*models, MAJORITY]
        accuracy, balanced, recall, precision, auc = {}, {}, {}, {}, {}
        for name in names:
            right = counts[name, "right"]
            accuracy[name] = _share(right.sum(axis=1), tested.sum(axis=1))
            balanced[name] = _share(right, tested).mean(axis=1)
            recall[name] = right.sum() / tested.sum()
            precision[name] = right.sum() / counts[name, "called"].sum()
            auc[name] = counts[name, "auc"].mean().mean()
        return cls(
            BALANCED if plan.balance else ACCURACY,
            {ACCURACY: pd.DataFrame(accuracy), BALANCED: pd.DataFrame(balanced)},
            pd.DataFrame(recall).set_axis(classes).rename_axis("class"),
            pd.DataFrame(precision).set_axis(classes).rename_axis("class"),
            pd.Series(auc),
        )

    @property
    def ranking(self) -> list[str]:
        """The models from the best to the worst; a tie goes to the one that is listed first."""
        means = self.scores[self.metric].drop(columns=MAJORITY).mean().round(10)
        return list(means.sort_values(ascending=False, kind="stable").index)

    def estimate(self, name: str, metric: str | None = None) -> Estimate:
        """A model's score, with its interval cut to what a share can be."""
        score = corrected(self.scores[metric or self.metric][name])
        return Estimate(score.value, max(score.low, 0), min(score.high, 1), score.df)

    def gain(self, first: str, second: str) -> Estimate:
        """`first` minus `second` by the deciding metric, paired by fold."""
        return difference(self.scores[self.metric], first, second)

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """One row a model, as numbers and for the eye. Recall is that of the rarest class."""
        numbers, shown, method = {}, {}, str(self.auc.index[0])
        for name in [*self.ranking, MAJORITY]:
            scores = {metric: self.estimate(name, metric) for metric in self.scores}
            gain = self.gain(name, method)
            plain = {"ROC AUC": self.auc[name], "recall": self.recall[name].iloc[-1]}
            numbers[name] = {
                label + suffix: value
                for label, each in (scores | {"difference": gain}).items()
                for suffix, value in (("", each.value), (" low", each.low), (" high", each.high))
            } | plain
            shown[name] = {metric: f"{score:.3f}" for metric, score in scores.items()} | plain
        both = (pd.DataFrame.from_dict(each, orient="index") for each in (numbers, shown))
        return tuple(table.rename_axis("model") for table in both)  # type: ignore[return-value]

    def advice(self) -> tuple[str, str]:
        """What to do, and why."""
        best, second, *_ = self.ranking
        score = f"{self.metric} on held-out rows is {self.estimate(best):.3f}"
        chance = f"always answering the largest class scores {self.estimate(MAJORITY).value:.3f}"
        if self.gain(best, MAJORITY).low <= 0:
            return "Use none of these models yet.", (
                f"The best is {best}. Its {score}, and {chance}, so its lead could be chance. "
                "More rows or more telling columns are needed."
            )
        lead = self.gain(best, second)
        text = f"Its {score}, the highest of {len(self.ranking)} models; {chance}. "
        if lead.low > 0:
            text += f"Its lead over {second} is clear: {lead.points}."
        elif round(lead.value, 10):
            text += f"The choice is not firm: its lead over {second} is only {lead.points}."
        else:
            text += f"It ties with {second}, so the choice is not firm."
        if (method := str(self.auc.index[0])) not in (best, second):
            text += f" The paper's method, {method}, scores {self.estimate(method).value:.3f}."
        if self.metric == BALANCED:
            found, right = self.recall[best].iloc[-1], self.precision[best].iloc[-1]
            text += f" It finds {found:.0%} of the rarest class, {str(self.recall.index[-1])!r}"
            text += f", and {right:.0%} of the rows that it puts there belong." if found else "."
        return f"Use {best}.", text


def _trial(
    models: Mapping[str, Any], classes: Any, balance: bool, train: Dataset, test: Dataset, seed: int
) -> pd.Series:
    """For each model and class: the test rows, those called so, those right, and the ROC AUC."""
    outputs = {MAJORITY: (np.full(len(test), classes[0]), pd.DataFrame(index=range(len(test))))}
    for name, unfitted in models.items():
        model = fitted(unfitted, train, seed)
        predictor = Predictor(model)
        if balance and not is_weighted(model):
            predictor = Predictor.calibrated(model, train, seed, balance)
        predicted, probabilities = predictor.predict(test.X)
        outputs[name] = predicted, pd.DataFrame(probabilities, columns=model.classes_)
    counts = {}
    for name, (predicted, table) in outputs.items():
        for k, label in enumerate(classes):
            actual, called = test.y.to_numpy() == label, predicted == label
            counts[name, "tested", k] = actual.sum()
            counts[name, "called", k] = called.sum()
            counts[name, "right", k] = (actual & called).sum()
            ranked = table[label] if label in table else np.zeros(len(test))
            both_occur = 0 < actual.sum() < len(test)
            counts[name, "auc", k] = roc_auc_score(actual, ranked) if both_occur else np.nan
    return pd.Series(counts).sort_index()


def _share(right: Any, tested: Any) -> Any:
    """The share that is right by fold, such that folds count by their size and may be empty.

    It is the pooled share plus the fold's surplus of right rows over a mean fold's size: the usual
    share if the folds are equal, and the pooled one on average.
    """
    pooled = right.sum() / tested.sum()
    return pooled + (right - tested * pooled) / tested.mean()
