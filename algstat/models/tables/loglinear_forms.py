"""Discrete constraints in log-linear parameters (Evans, appendices B and C)."""

import math
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import product
from typing import Any

import sympy

from ...budget import Budget, OutOfBudget
from ...errors import LimitError, ModelError
from ...exact.jets import JetRing, jet_terms
from ...exact.polynomials import MAX_TERMS, to_expression
from ...exact.truncated import exp, log_ratio
from ...graphs import Independence
from ..constraints import Constraint, Constraints
from ..graphoid import subsets
from ..spaces import Key, Space, TableSpace
from ..spaces.base import objects
from ..spaces.factors import Factor
from ..spaces.interactions import from_effects


def _zeros(space: TableSpace, statement: Independence) -> list[Key]:
    """A _||_ B | C says that, in the margin of A, B and C, no interaction meets both A and B."""
    sides = product(subsets(statement.left), subsets(statement.right), subsets(statement.given))
    return sorted(key for a, b, c in sides if a and b for key in space.interaction(a + b + c))


def _symbols(space: TableSpace, keys: Iterable[Key], margin: Sequence[str]) -> list[sympy.Expr]:
    return [space.symbol(key, None if len(margin) == len(space.variables) else margin) for key in keys]


def _taylor(space: TableSpace, keys: Sequence[Key], margin: Sequence[str], degree: int) -> list[sympy.Expr]:
    """Parameters of a margin, as Taylor polynomials in the ordinary ones at the uniform table."""
    if len(margin) == len(space.variables):
        return _symbols(space, keys, margin)
    too_large = LimitError(f"Taylor polynomials of degree {degree} in {space.dimension:,} parameters are too large.")
    if math.comb(space.dimension + degree, degree) > 10 * MAX_TERMS:
        raise too_large
    ring = JetRing(space.dimension, degree, Budget())
    effects = objects([ring.linear(0, {})] * (space.dimension + 1)).reshape(space.shape)
    for index, key in enumerate(space.keys()):
        effects[space.index(key, space.variables)] = ring.linear(0, {index: 1})
    try:
        table = Factor(space.variables, objects(map(exp, from_effects(effects).flat)).reshape(space.shape))
        summed = table.summed(set(space.variables) - set(margin))
        marginal = space.effects(summed.mapped(lambda t: objects(map(log_ratio, t.flat)).reshape(t.shape)))
    except OutOfBudget:
        raise too_large from None
    return [to_expression(jet_terms(marginal[key]), space.coordinates) for key in keys]


def zero_constraint(
    space: TableSpace, statement: Any, count: int, keys: Any, margin: Sequence[str], form: str, degree: int
) -> Constraint:
    """`keys()` lists the parameters of the margin that vanish."""
    if form not in ("marginal", "taylor") or not isinstance(degree, int) or degree < 1:
        raise ModelError(
            f"form is 'polynomial', 'marginal' or 'taylor' with a positive degree, not {form!r}, {degree}."
        )
    terms = 1 if form == "marginal" or len(margin) == len(space.variables) else space.dimension ** (degree - 1)
    return Constraint(statement, partial(_expand, space, count, keys, margin, form, degree), count=count, terms=terms)


def _expand(
    space: TableSpace, count: int, keys: Any, margin: Sequence[str], form: str, degree: int
) -> list[sympy.Expr]:
    if count > MAX_TERMS:
        raise LimitError(f"{count:,} parameters are too many to list: the limit is {MAX_TERMS:,}.")
    return _symbols(space, keys(), margin) if form == "marginal" else _taylor(space, keys(), margin, degree)


def loglinear_constraints(space: Space, statements: Iterable[Independence], form: str, degree: int) -> Constraints:
    if not isinstance(space, TableSpace):
        raise ModelError(f"Only a discrete model has constraints in the form {form!r}.")
    return Constraints(
        zero_constraint(space, s, space.codimension(s), partial(_zeros, space, s), s.variables, form, degree)
        for s in statements
    )
