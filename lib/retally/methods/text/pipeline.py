"""Raw texts to predictions on one machine: what a run on a cluster must equal."""

from typing import Any

from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline

from retally.methods.text.counter import TermCounter


def takes_counts(classifier: Any) -> bool:
    """Naive Bayes models how often terms occur; the other classifiers compare TF-IDF vectors."""
    return isinstance(classifier, MultinomialNB)


def text_pipeline(classifier: Any, tokens: str = "unicode") -> Pipeline:
    """Count terms, weigh them by TF-IDF unless the classifier takes counts, and classify.

    >>> model = text_pipeline(MultinomialNB()).fit(["late goal", "new chip"], ["sport", "tech"])
    >>> model.predict(["what a goal"]).tolist()
    ['sport']
    """
    weights = [] if takes_counts(classifier) else [("weights", TfidfTransformer())]
    return Pipeline([("counts", TermCounter(tokens)), *weights, ("classifier", classifier)])
