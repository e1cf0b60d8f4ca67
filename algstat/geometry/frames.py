"""A manifold as a graph over its tangent space, in the coordinates that users see."""

import math
from collections.abc import Iterable
from typing import Any

import sympy

from ..budget import Budget
from ..exact.duals import dual_variables, gradient
from ..exact.echelon import row_reduce
from ..exact.linear import Vector, combination, transposed
from ..exact.numbers import QQ, Number, Rational, times_root
from ..exact.polynomials import Term, to_expression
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


def in_coordinates(terms: Iterable[Term], keys: Any, point: Point, of: Key | None = None) -> sympy.Expr:
    """Terms in the displacements of the coordinates `keys[i]`, as a polynomial in their symbols.

    If the terms are the displacement of a coordinate, `of` names it, and the result is in that coordinate's units.
    """
    space = point.space
    base = Rational(1) / (1 if of is None else space.unit_square(of, point))
    terms = list(terms)
    used = {i: keys[i] for powers, _ in terms for i in powers}
    is_rational = not any(isinstance(value, sympy.Expr) for _, value in terms)
    if is_rational and base == 1 and all(space.unit_square(key, point) == 1 for key in used.values()):
        return to_expression(terms, {i: space.symbol(key) for i, key in used.items()})
    return sympy.Add(
        *(
            times_root(
                value,
                math.prod((space.unit_square(keys[i], point) ** e for i, e in powers.items()), start=base),
                *(space.symbol(keys[i]) ** e for i, e in powers.items()),
            )
            for powers, value in terms
        )
    )


def linear_form(vector: Vector, point: Point, of: Key | None = None) -> sympy.Expr:
    return in_coordinates((({i: 1}, x) for i, x in enumerate(vector.values())), list(vector), point, of)


def as_direction(vector: Vector, point: Point, scaled_to: Key | None = None) -> dict[sympy.Symbol, sympy.Expr]:
    """A displacement in the coordinates' own units, times the unit of one coordinate."""
    space = point.space
    base = Rational(1) * (1 if scaled_to is None else space.unit_square(scaled_to, point))
    return {space.symbol(key): times_root(vector[key], base / space.unit_square(key, point)) for key in sorted(vector)}
