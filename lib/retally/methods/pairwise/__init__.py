"""Mohammadi Jenghara and Ebrahimpour-Komleh's ensemble of paired networks."""

from retally.methods.pairwise.diversity import diversity
from retally.methods.pairwise.double_bagging import DoubleBaggingClassifier
from retally.methods.pairwise.ensemble import PairwiseEnsembleClassifier, draw_masks
from retally.methods.pairwise.rules import (
    bayes_fusion,
    count_rules,
    matched_counts,
    shares,
    total_value,
    total_value_by_answers,
)

__all__ = [
    "DoubleBaggingClassifier",
    "PairwiseEnsembleClassifier",
    "bayes_fusion",
    "count_rules",
    "diversity",
    "draw_masks",
    "matched_counts",
    "shares",
    "total_value",
    "total_value_by_answers",
]
