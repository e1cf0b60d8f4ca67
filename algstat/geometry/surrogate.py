"""The log-linear model that stands in for a discrete model near the uniform table (Evans, section 7)."""

from ..answers import Undecided
from ..errors import ModelError
from ..models import Model
from ..models.spaces import TableSpace
from ..models.tables.loglinear import from_zeros


def surrogate(model: Model) -> Model:
    """The model with zeros of ordinary log-linear parameters that has the same tangent space at the uniform table.

    >>> from algstat import discrete
    >>> surrogate(discrete("X -> Z <- Y")).definition
    'lam(X, Y) = 0'
    """
    if not isinstance(model, Model) or not isinstance(space := model.space, TableSpace):
        raise ModelError("Only a discrete model has a log-linear surrogate.")
    tangent = model.tangent_space()
    if isinstance(tangent, Undecided):
        raise ModelError(f"The model's tangent space at the uniform table is not known: {tangent.reason}.")
    if len(tangent.support) > tangent.dimension:
        raise ModelError("The model's tangent space at the uniform table is not spanned by log-linear parameters.")
    return from_zeros(space, {space.variables: set(space.keys()) - tangent.support})
