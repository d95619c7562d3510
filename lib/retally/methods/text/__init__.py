"""The text paper: term counts, the centroid and k-NN classifiers, and their run on a cluster."""

from retally.methods.text.centroid import CentroidClassifier
from retally.methods.text.counter import TermCounter
from retally.methods.text.knn import CosineKNNClassifier
from retally.methods.text.pipeline import text_pipeline

__all__ = ["CentroidClassifier", "CosineKNNClassifier", "TermCounter", "text_pipeline"]
