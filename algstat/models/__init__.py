"""Statistical models: one small protocol, and a file for each family."""

from .arma import arma
from .base import Model
from .constraints import Constraint, Constraints
from .estimands import probability, regression
from .families import discrete, gaussian
from .parametric import parametric
from .semialgebraic import semialgebraic
from .spaces import Point
from .spaces.interactions import design_matrix
from .tables.loglinear_reading import loglinear

__all__ = [
    "Constraint",
    "Constraints",
    "Model",
    "Point",
    "arma",
    "design_matrix",
    "discrete",
    "gaussian",
    "loglinear",
    "parametric",
    "probability",
    "regression",
    "semialgebraic",
]
