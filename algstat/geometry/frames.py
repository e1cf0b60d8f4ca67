"""A manifold as a graph over its tangent space, in the coordinates that users see."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy

from ..budget import Budget
from ..exact.duals import dual_variables, gradient
from ..exact.jets import jet_terms
from ..exact.linear import Vector, combination, row_reduce, transposed
from ..exact.numbers import QQ, Number
from ..exact.polynomials import to_expression
from ..exact.truncated import Truncated
from ..models import Point
from ..models.spaces import Key, State
from .germs import Germ, Locus

# Columns sort by these, and then by key, so that pivots are the preferred coordinates where they can be.
_PREFERRED, _OTHER, _PARAMETER = range(3)


class Frame:
    """The exact tangent space of a locus.

    The *tangent coordinates* are free on it. `basis[key]` is the tangent vector with a one in that tangent coordinate
    and zeros in the others, in the units of `Space.displacement`; `moves[key]` is its preimage in the chart.
    """

    def __init__(
        self, locus: Locus, point: Point, preferred: Iterable[Key], budget: Budget, *, moves: bool = True
    ) -> None:
        self.point = point
        self.germ = germ = Germ(locus, QQ, budget)
        first = set(preferred)
        columns: dict[Any, Vector] = {}
        if germ.dimension:
            offsets = dual_variables(QQ, [0] * germ.dimension)
            parameters = germ.lift(offsets, offsets[0] * 0)
            for key, value in point.space.displacement(locus.chart(parameters)).items():
                columns[_PREFERRED if key in first else _OTHER, key] = gradient(value)
            columns |= {(_PARAMETER, j): gradient(value) for j, value in enumerate(parameters) if moves}
        rows = row_reduce(list(transposed(columns.items()).values()), QQ, budget)
        rows = dict(sorted((key, row) for (_, key), row in rows.items()))
        self.basis = {key: {k: x for (kind, k), x in row.items() if kind != _PARAMETER} for key, row in rows.items()}
        self.moves = {key: {j: x for (kind, j), x in row.items() if kind == _PARAMETER} for key, row in rows.items()}

    def direction(self, weights: dict[Key, Number], germ: Germ) -> list[Number]:
        """How the free parameters of a germ of the same locus move, along a tangent vector."""
        moves = combination(weights, self.moves)
        return [moves.get(j, 0) for j in germ.free]

    def state(self, weights: dict[Key, Number], zero: Truncated, germ: Germ) -> State:
        """A point of the locus, over a truncated ring, whose tangent coordinates are `weights` to first order."""
        return germ.locus.chart(germ.lift(self.direction(weights, germ), zero))

    def exact_state(self, weights: dict[Key, Number], zero: Truncated) -> State:
        """The point of the locus whose tangent coordinates are `weights` to all orders."""
        aim = dict(weights)
        for _ in range(zero.precision):
            state = self.state(aim, zero, self.germ)
            moved = self.point.space.displacement(state)
            errors = {key: weights.get(key, 0) - moved.get(key, 0) for key in self.basis}
            if not any(errors.values()):
                break
            aim = {key: aim.get(key, 0) + error for key, error in errors.items()}
        return state


def in_coordinates(jet: Number, keys: Sequence[Key], point: Point, degree: int | None = None) -> sympy.Expr:
    """A jet in the tangent coordinates `keys`, or its terms of one degree, as a polynomial in their symbols."""
    terms = [term for term in jet_terms(jet) if degree is None or sum(term[0].values()) == degree]
    used = {index for powers, _ in terms for index in powers}
    return to_expression(terms, {i: point.space.symbol(keys[i]) * point.space.unit(keys[i], point) for i in used})
