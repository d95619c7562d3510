"""The one treatment that every model gets, in the comparison and in the predictions."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from sklearn.utils.validation import has_fit_parameter

from retally.datasets.dataset import Dataset
from retally.evidence.scoring import seeded
from retally.methods.shared import Floats, Integers
from retally.your_data.splits import ids_of, inner_folds

_FLOOR = 1e-3
"""Added to a probability before its logarithm, as a forest's can be exactly 0."""


def fitted(model: Any, data: Dataset, seed: int) -> Any:
    """A copy of `model` fitted to `data`, with its databases, groups and ids if it takes them."""
    known = {"database": data.database, "groups": data.groups, "ids": ids_of(data)}
    extra = {k: v for k, v in known.items() if v is not None and has_fit_parameter(model, k)}
    with warnings.catch_warnings():
        # A model's inner folds may outnumber a rare class's rows, which the report lists.
        warnings.filterwarnings("ignore", "The least populated class|The number of unique classes")
        return seeded(model, seed).fit(data.X, data.y, **extra)


@dataclass(frozen=True)
class Predictor:
    """A fitted model whose scores become probabilities as softmax(slope * scores + offsets).

    With `shares`, the classes' sizes, a row goes to the class whose probability most exceeds its
    share: the cut-off that is best for balanced accuracy. Without, the model's choice stands.
    """

    model: Any
    slope: float = 1.0
    offsets: Floats | float = 0.0
    shares: Floats | None = None

    @classmethod
    def calibrated(cls, model: Any, data: Dataset, seed: int, balance: bool) -> "Predictor":
        """Calibrate the fitted `model` on three folds of `data`, its training rows."""
        classes = pd.Index(model.classes_)
        scores = np.zeros((len(data), len(classes)))
        for fold in inner_folds(data, seed):
            if (train := data.take(fold.train)).y.nunique() > 1:
                part = fitted(model, train, fold.seed)
                own = _scores(part, data.X.iloc[fold.test])
                # A class that this part never saw gets the lowest score.
                scores[fold.test] = own.min()
                scores[np.ix_(fold.test, classes.get_indexer(part.classes_))] = own
        labels = classes.get_indexer(data.y)
        shares = np.bincount(labels) / len(labels)
        cut_off = shares if balance and not is_weighted(model) else None
        return cls(model, *_calibration(scores, labels, balance), cut_off)

    def predict(self, X: Any) -> tuple[Any, Floats]:
        """Each row's class, and its probabilities in the order of the model's `classes_`."""
        scores = _scores(self.model, X)
        probabilities = softmax(self.slope * scores + self.offsets, axis=1)
        best = (scores if self.shares is None else probabilities / self.shares).argmax(axis=1)
        return self.model.classes_[best], probabilities


def is_weighted(model: Any) -> bool:
    """Whether a model weighs the classes alike by itself, and so needs no other cut-off."""
    return getattr(model, "class_weight", None) == "balanced"


def _scores(model: Any, X: Any) -> Floats:
    """How much the model favours each class, (rows, classes), on the scale of log odds."""
    if not hasattr(model, "decision_function"):
        return np.asarray(np.log(model.predict_proba(X) + _FLOOR))
    scores = np.asarray(model.decision_function(X))
    return np.column_stack([-scores, scores]) / 2 if scores.ndim == 1 else scores


def _calibration(scores: Floats, labels: Integers, balance: bool) -> tuple[float, Floats]:
    """The most likely slope and offsets. Without `balance` the offsets stay 0."""
    n_classes, spread = scores.shape[1], scores.std() or 1.0
    # As in Platt's method, a trace of doubt keeps the slope finite where no held-out row is wrong.
    doubt = 2 / (len(labels) + 2)
    targets = (1 - doubt) * np.eye(n_classes)[labels] + doubt * np.bincount(labels) / len(labels)

    def loss(guess: Floats) -> tuple[float, Floats]:
        logs = log_softmax(guess[0] * scores / spread + guess[1:], axis=1)
        excess = np.exp(logs) - targets
        return -(targets * logs).sum(), np.r_[(excess * scores).sum() / spread, excess.sum(axis=0)]

    bounds = [(0.01, None), *[(None, None) if balance else (0, 0)] * n_classes]
    best = minimize(loss, np.r_[1.0, np.zeros(n_classes)], jac=True, bounds=bounds).x
    return best[0] / spread, best[1:]
