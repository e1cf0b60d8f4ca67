"""Global algebra of models: vanishing ideals, inclusion, identifiability, and scripts for computer algebra systems."""

from ...graphs.treks import TrekSeparation, trek_separation
from .export import to_macaulay2, to_singular
from .ideal import UnfinishedIdeal, VanishingIdeal
from .identifiability import Identifiability, identifiability
from .inclusion import is_submodel, same_model
from .vanishing import vanishing_ideal

__all__ = [
    "Identifiability",
    "TrekSeparation",
    "UnfinishedIdeal",
    "VanishingIdeal",
    "identifiability",
    "is_submodel",
    "same_model",
    "to_macaulay2",
    "to_singular",
    "trek_separation",
    "vanishing_ideal",
]
