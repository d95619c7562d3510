"""The papers' algorithms, as scikit-learn estimators."""
