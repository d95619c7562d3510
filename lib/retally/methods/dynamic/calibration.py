"""Class probabilities for a pool's answers, fitted to what the learners said of held-out rows.

A chosen learner's own probabilities are too sure: a tree's pure leaf says 1, and the choice
favours whoever has been lucky nearby. So they are only evidence here, in a logistic model:

    log p(class) = a log(chosen) + b log(the pool's mean) + c log(the class's share) + constant
"""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from retally.methods.shared import Floats, Integers

MOST_ROWS = 2000
"""Held-out rows that fit the three coefficients."""
DOUBT = 0.02
"""The share of each opinion that is spread over all classes, so that none rules a class out."""


def calibration_rows(labels: Integers) -> Integers:
    """All rows, or `MOST_ROWS` of them that keep the classes' shares."""
    steps = np.linspace(0, len(labels) - 1, min(len(labels), MOST_ROWS))
    return np.argsort(labels, kind="stable")[steps.round().astype(np.intp)]


class Calibration:
    """Fitted to held-out `opinions` (rows, learners, classes) and each learner's say in them."""

    def __init__(self, opinions: Floats, say: Floats, labels: Integers) -> None:
        n_rows, _, n_classes = opinions.shape
        self._prior = (np.bincount(labels, minlength=n_classes) + 1) / (n_rows + n_classes)
        evidence = self._evidence(opinions, say)
        # As in Platt (1999), so many rows without an error prove only so much.
        targets = np.full((n_rows, n_classes), 1 / (n_rows + n_classes))
        targets[np.arange(n_rows), labels] += n_rows / (n_rows + n_classes)

        def loss(coefficients: Floats) -> tuple[float, Floats]:
            # A weak pull towards the pool's mean steadies the fit on a few rows.
            logs, pull = log_softmax(evidence @ coefficients, axis=1), coefficients - [0, 1, 0]
            slope = np.tensordot(np.exp(logs) - targets, evidence)
            return (pull @ pull / 2 - (targets * logs).sum()) / n_rows, (pull + slope) / n_rows

        bounds = [(0, None), (0, None), (None, None)]
        self.coefficients = minimize(loss, [0, 1, 0], jac=True, bounds=bounds).x

    def probabilities(self, opinions: Floats, say: Floats, answers: Integers) -> Floats:
        """Each class's probability, (rows, classes), with the greatest on `answers`."""
        shares = softmax(self._evidence(opinions, say) @ self.coefficients, axis=1)
        rows = np.arange(len(shares))
        # The least change that ranks the answer first: it shares a mean with those above it.
        ranked, own = np.sort(shares, axis=1)[:, ::-1], shares[rows, answers]
        means = (own[:, None] + ranked.cumsum(axis=1)) / np.arange(2, shares.shape[1] + 2)
        level = np.maximum(means.max(axis=1, initial=0, where=ranked > own[:, None]), own)
        shares = np.minimum(shares, level[:, None])
        shares[rows, answers] = level + 1e-9
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def _evidence(self, opinions: Floats, say: Floats) -> Floats:
        """The three logarithms, (rows, classes, 3)."""
        softened = (1 - DOUBT) * opinions + DOUBT * self._prior
        chosen, mean = (say[:, :, None] * softened).sum(axis=1), softened.mean(axis=1)
        terms: Floats = np.stack(np.broadcast_arrays(chosen, mean, self._prior), axis=2)
        return np.log(terms)
