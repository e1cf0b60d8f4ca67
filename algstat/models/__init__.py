"""Statistical models: one small protocol, and a file for each family."""

from .base import Model
from .constraints import Constraint, Constraints
from .families import discrete, gaussian
from .functions import probability, regression
from .interactions import design_matrix
from .loglinear import loglinear
from .semialgebraic import semialgebraic
from .spaces import Point

__all__ = [
    "Constraint",
    "Constraints",
    "Model",
    "Point",
    "design_matrix",
    "discrete",
    "gaussian",
    "loglinear",
    "probability",
    "regression",
    "semialgebraic",
]
