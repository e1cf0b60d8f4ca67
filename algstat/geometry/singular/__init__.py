"""Real geometry at singular points and boundaries. docs/singular.md gives the methods and their guarantees."""

from .algebraic_cones import AlgebraicCone, algebraic_cone
from .cones import Cone
from .estimates import OrderEstimate, estimate_order
from .questions import dimension, image_contains, is_smooth, one_sided_order, overlap, tangent_cone

__all__ = [
    "AlgebraicCone",
    "Cone",
    "OrderEstimate",
    "algebraic_cone",
    "dimension",
    "estimate_order",
    "image_contains",
    "is_smooth",
    "one_sided_order",
    "overlap",
    "tangent_cone",
]
