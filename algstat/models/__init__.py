"""Statistical models: one small protocol, and a file for each family."""

from .arma import arma
from .base import Model
from .constraints import Constraint, Constraints
from .families import discrete, gaussian
from .functions import probability, regression
from .interactions import design_matrix
from .loglinear_reading import loglinear
from .parametric import parametric
from .semialgebraic import semialgebraic
from .spaces import Point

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
