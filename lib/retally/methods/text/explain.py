"""The terms behind a fitted centroid pipeline: those of each class, and of each prediction."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.pipeline import Pipeline

from retally.methods.display import ReadableSeries
from retally.methods.text.centroid import CentroidClassifier


def telling_terms(pipeline: Pipeline, n_terms: int = 10) -> pd.Series:
    """For each class, the terms whose weight in its centroid most exceeds that in any other."""
    terms, model, directions = _parts(pipeline)
    runner_up = np.partition(directions, -2, axis=1)[:, -2]
    lists = [_largest(own - runner_up, terms, n_terms) for own in directions.T]
    return ReadableSeries(lists, index=pd.Index(model.classes_, name="class"), name="terms")


def deciding_terms(pipeline: Pipeline, texts: Iterable[str], n_terms: int = 5) -> list[str]:
    """For each text, the terms that add most to its class's lead over the next class."""
    terms, model, directions = _parts(pipeline)
    X = csr_array(pipeline[:-1].transform(texts))
    ranking = np.argsort(-model.similarities(X), axis=1, kind="stable")
    reasons = []
    for (start, stop), (first, second) in zip(pairwise(X.indptr), ranking[:, :2], strict=True):
        held = X.indices[start:stop]
        lead = X.data[start:stop] * (directions[held, first] - directions[held, second])
        tie = "no term favours one class" if len(held) else "no known term, so the largest class"
        reasons.append(_largest(lead, terms[held], n_terms) or f"({tie})")
    return reasons


def _parts(pipeline: Pipeline) -> tuple[np.ndarray, CentroidClassifier, np.ndarray]:
    """The terms that reach the classifier, the classifier, and its unit centroids as columns."""
    terms, model = pipeline[:-1].get_feature_names_out(), pipeline[-1]
    if not isinstance(model, CentroidClassifier) or len(model.classes_) < 2:
        raise ValueError("Terms explain only a CentroidClassifier with two or more classes.")
    return terms, model, model.centroids_.T / model.lengths_


def _largest(scores: np.ndarray, terms: np.ndarray, n_terms: int) -> str:
    best = np.argsort(-scores.round(10), kind="stable")[:n_terms]
    return ", ".join(terms[best[scores[best] > 0]])
