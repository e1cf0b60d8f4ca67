"""Local geometry. It knows the protocol of models, and no family."""

from typing import TYPE_CHECKING

from ..lazy import loader
from .agreement import agreeing_edges
from .comparison import Comparison, compare
from .criteria import Criterion, near_equivalence_criterion, overlap_criterion, robustness_criterion
from .surrogate import surrogate
from .tangents import TangentSpace
from .taylor import Expansion, taylor

if TYPE_CHECKING:
    from .ideals import (
        Identifiability,
        TrekSeparation,
        UnfinishedIdeal,
        VanishingIdeal,
        identifiability,
        is_submodel,
        same_model,
        to_macaulay2,
        to_singular,
        trek_separation,
        vanishing_ideal,
    )
    from .singular import AlgebraicCone, Cone, OrderEstimate, estimate_order

__all__ = [
    "AlgebraicCone",
    "Comparison",
    "Cone",
    "Criterion",
    "Expansion",
    "Identifiability",
    "OrderEstimate",
    "TangentSpace",
    "TrekSeparation",
    "UnfinishedIdeal",
    "VanishingIdeal",
    "agreeing_edges",
    "compare",
    "estimate_order",
    "identifiability",
    "is_submodel",
    "near_equivalence_criterion",
    "overlap_criterion",
    "robustness_criterion",
    "same_model",
    "surrogate",
    "taylor",
    "to_macaulay2",
    "to_singular",
    "trek_separation",
    "vanishing_ideal",
]

__getattr__ = loader(__name__, "singular", "ideals")
