"""Real geometry at singular points and boundaries. docs/singular.md gives the methods and their guarantees.

By the curve selection lemma, every question about a set near a point is one about its real arcs. The package turns a
model into *pieces*, sorts the arcs of a piece into *classes* by the signs and orders of polynomials along them, and
either lifts a class to an arc or shows that no class is left. Each row below imports only from the rows above it.

| Step | Modules |
|---|---|
| Tools | `solver` (the budget, and z3 through `z3_process`), `spans`, `conditions`, `projection` |
| From a model to pieces | `reading`, `coordinates`, `pieces` |
| Plane sets, completely | `plane` |
| Classes and arcs | `leading`, `tropical`, `refinement`, `arcs`, `lifting`, `search` |
| Near a point, near an arc | `regularity`, `germs`, `following` |
| Orders | `moves` (from below), `curves`, `orders` |
| Cones | `dimensions`, `outlines`, `directions`, `closures`, `descriptions`, `smoothness`, `overlaps` |
| Numbers that prove nothing | `sampling`, `estimates` |
| The interface | `cones`, `algebraic_cones`, `questions` |

A method that does not reach a case raises `Unsettled`, and the interface turns that into `Undecided`.
"""

from typing import TYPE_CHECKING

from ...lazy import loader

if TYPE_CHECKING:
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

__getattr__ = loader(__name__, "questions", "cones", "algebraic_cones", "estimates")
