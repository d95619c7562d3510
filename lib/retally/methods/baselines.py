"""Strong general-purpose classifiers for any table, to measure the papers' methods against."""

from typing import Any

from sklearn.dummy import DummyClassifier
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import SVC

from retally.methods.columns import TableEncoder


def encoded(model: Any) -> Pipeline:
    """`model` behind a `TableEncoder`, so that it takes categories and gaps."""
    return make_pipeline(TableEncoder(), model)


def table_baselines() -> dict[str, Any]:
    """The majority class, and four scikit-learn classifiers at their default settings."""
    return {
        "majority class": DummyClassifier(),
        "logistic regression": encoded(LogisticRegression(max_iter=1000)),
        "RBF SVM": encoded(SVC()),
        "random forest": encoded(RandomForestClassifier()),
        "gradient boosting": encoded(HistGradientBoostingClassifier(early_stopping=False)),
    }
