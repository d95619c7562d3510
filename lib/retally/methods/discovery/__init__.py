"""The extended knowledge discovery pipeline of Cheah, Karthigasoo and Manickam (2005)."""

from retally.methods.discovery.bagged_rules import BaggedRoughSetClassifier
from retally.methods.discovery.boolean_reasoning import BooleanReasoningDiscretizer
from retally.methods.discovery.boosted_som import BoostedSOM
from retally.methods.discovery.discretizers import (
    ChiMergeDiscretizer,
    EqualFrequencyDiscretizer,
    MDLDiscretizer,
)
from retally.methods.discovery.fill import CombinationalCompletion, MeanModeFill
from retally.methods.discovery.filtering import RuleFilter
from retally.methods.discovery.knowledge_base import NeuralKnowledgeBase
from retally.methods.discovery.pipeline import DiscoveryPipeline
from retally.methods.discovery.rough_set import RoughSetClassifier
from retally.methods.discovery.rule_list import RuleListClassifier
from retally.methods.discovery.rules import RuleSet

__all__ = [
    "BaggedRoughSetClassifier",
    "BooleanReasoningDiscretizer",
    "BoostedSOM",
    "ChiMergeDiscretizer",
    "CombinationalCompletion",
    "DiscoveryPipeline",
    "EqualFrequencyDiscretizer",
    "MDLDiscretizer",
    "MeanModeFill",
    "NeuralKnowledgeBase",
    "RoughSetClassifier",
    "RuleFilter",
    "RuleListClassifier",
    "RuleSet",
]
