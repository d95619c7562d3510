"""Many small multilayer perceptrons, trained at once."""

from retally.methods.mlp.classifier import NetworkClassifier
from retally.methods.mlp.networks import OPTIMISERS, Networks

__all__ = ["OPTIMISERS", "NetworkClassifier", "Networks"]
