"""The terms behind a fitted centroid pipeline: those of each class, and of each prediction."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline


def telling_terms(pipeline: Pipeline, n_terms: int = 10) -> pd.Series:
    """For each class, the terms whose weight in its centroid most exceeds that in any other."""
    terms, model = pipeline[0].get_feature_names_out(), pipeline[-1]
    directions = model.centroids_.T / model.lengths_
    runner_up = np.partition(directions, -2, axis=1)[:, -2]
    lists = [_largest(own - runner_up, terms, n_terms) for own in directions.T]
    return pd.Series(lists, index=pd.Index(model.classes_, name="class"), name="terms")


def deciding_terms(pipeline: Pipeline, texts: Iterable[str], n_terms: int = 5) -> list[str]:
    """For each text, the terms that add most to its class's lead over the next class."""
    terms, model = pipeline[0].get_feature_names_out(), pipeline[-1]
    directions = model.centroids_.T / model.lengths_
    X = pipeline[:-1].transform(texts)
    ranking = np.argsort(-model.similarities(X), axis=1, kind="stable")
    reasons = []
    for (start, stop), (first, second) in zip(pairwise(X.indptr), ranking[:, :2], strict=True):
        held = X.indices[start:stop]
        lead = X.data[start:stop] * (directions[held, first] - directions[held, second])
        tie = "no term favours one class" if len(held) else "no known term, so the largest class"
        reasons.append(_largest(lead, terms[held], n_terms) or f"({tie})")
    return reasons


def _largest(scores: np.ndarray, terms: np.ndarray, n_terms: int) -> str:
    best = np.argsort(-scores.round(10), kind="stable")[:n_terms]
    return ", ".join(terms[best[scores[best] > 0]])
