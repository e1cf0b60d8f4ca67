"""Rational functions of a model's coordinates, from which to build estimands and their biases."""

from collections.abc import Iterable, Mapping
from typing import Any

import sympy

from ..errors import ModelError
from ..graphs import Independence
from .base import Model
from .independence import cell_ring, minor
from .spaces import TableSpace


def probability(model: Model, event: Mapping[Any, int], given: Mapping[Any, int] | None = None) -> sympy.Expr:
    """P(event | given) in the cell probabilities of a discrete model. Both map variables to level indices.

    >>> from algstat import discrete
    >>> probability(discrete("X -> Y"), {"Y": 1}, given={"X": 0})
    prob(X=0, Y=1)/(prob(X=0, Y=0) + prob(X=0, Y=1))
    """
    if not isinstance(model, Model) or not isinstance(space := model.space, TableSpace):
        raise ModelError("probability needs a discrete model.")
    if not all(isinstance(condition, Mapping) for condition in (event, given or {})):
        raise ModelError('An event maps variables to level indices, as in {"Y": 1}.')
    cells = cell_ring(space).symbols

    def total(*conditions: Mapping[Any, int]) -> sympy.Expr:
        pairs = {(str(name), level) for condition in conditions for name, level in condition.items()}
        for name, level in pairs:
            if level not in range(space.levels.get(name, 0)):
                raise ModelError(f"{name} = {level!r} is not a variable and a level index of {space}.")
        return sympy.Add(*(cell for cell in cells if pairs.issubset(zip(cell.names, cell.levels, strict=True))))

    return total(event, given) / total(given) if given else total(event)


def regression(response: Any, predictor: Any, given: Iterable[Any] = ()) -> sympy.Expr:
    """The standardised coefficient of `predictor` when `response` is regressed on it and `given`, in correlations.

    >>> regression("Y", "X", given=["Z"])
    (rho(X, Y) - rho(X, Z)*rho(Y, Z))/(1 - rho(X, Z)**2)
    """
    pair = Independence(str(response), str(predictor), given)
    columns = pair.right + pair.given
    return minor(pair.left + pair.given, columns) / minor(columns, columns)
