"""Puuronen, Terziyan and Logvinovsky: dynamic integration, on one database and on several."""

from retally.methods.dynamic.areas import CompetenceAreaClassifier, CompetenceAreas
from retally.methods.dynamic.bagging import bagged_pool
from retally.methods.dynamic.databases import MultiDatabaseClassifier
from retally.methods.dynamic.integration import DynamicIntegrationClassifier, Explanation
from retally.methods.dynamic.matching import shared_objects
from retally.methods.dynamic.pool import default_pool
from retally.methods.dynamic.rivals import rival_answers

__all__ = [
    "CompetenceAreaClassifier",
    "CompetenceAreas",
    "DynamicIntegrationClassifier",
    "Explanation",
    "MultiDatabaseClassifier",
    "bagged_pool",
    "default_pool",
    "rival_answers",
    "shared_objects",
]
