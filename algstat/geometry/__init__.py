"""Local geometry. It knows the protocol of models, and no family."""

from . import singular as singular
from .agreement import agreeing_edges
from .comparison import Comparison, compare
from .criteria import Criterion, near_equivalence_criterion, overlap_criterion, robustness_criterion
from .surrogate import surrogate
from .tangents import TangentSpace
from .taylor import Expansion, taylor

__all__ = [
    "Comparison",
    "Criterion",
    "Expansion",
    "TangentSpace",
    "agreeing_edges",
    "compare",
    "near_equivalence_criterion",
    "overlap_criterion",
    "robustness_criterion",
    "surrogate",
    "taylor",
]
