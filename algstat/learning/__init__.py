"""Learning graphs from data, and finding the models that the data cannot rule out."""

from .atlases.conjecture import search_conjecture
from .atlases.table import Atlas, atlas
from .auditing.procedure import audit
from .auditing.results import Audit
from .convexity import convex_selection
from .lassos.bias import selection_bias
from .lassos.covariance import covariance_lasso
from .lassos.loglinear import LassoPath, lasso_path, loglinear_lasso
from .lassos.selection import post_double_selection
from .neighbours.ranking import Rivals, rivals
from .networks.decoding import decode
from .networks.learner import LearnedNetwork, learn_network
from .surrogates import learn_model

__all__ = [
    "Atlas",
    "Audit",
    "LassoPath",
    "LearnedNetwork",
    "Rivals",
    "atlas",
    "audit",
    "convex_selection",
    "covariance_lasso",
    "decode",
    "lasso_path",
    "learn_model",
    "learn_network",
    "loglinear_lasso",
    "post_double_selection",
    "rivals",
    "search_conjecture",
    "selection_bias",
]
