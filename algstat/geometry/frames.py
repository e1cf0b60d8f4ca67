"""A manifold as a graph over its tangent space, in the coordinates that users see."""

import math
from collections.abc import Iterable, Mapping, Sized
from itertools import chain
from typing import Any

import sympy

from ..budget import Budget
from ..exact.duals import dual_variables
from ..exact.echelon import row_reduce
from ..exact.linear import Vector, combination, transposed
from ..exact.numbers import QQ, Number, Rational, times_root
from ..exact.polynomials import Term, to_expressions
from ..exact.truncated import Truncated
from ..models import Point
from ..models.spaces import Key, State
from .germs import Germ, Locus, gradients

SECONDS_PER_FORM = 8e-5
SECONDS_PER_TERM = 1e-5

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
            moved = point.space.displacement(locus.chart(parameters))
            values = {(_PREFERRED if key in first else _OTHER, key): value for key, value in moved.items()}
            values |= {(_PARAMETER, j): value for j, value in enumerate(parameters) if moves}
            columns = dict(zip(values, gradients(values.values(), budget), strict=True))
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


def in_coordinates(forms: Mapping[Any, Iterable[Term]], keys: Any, point: Point) -> dict[Any, sympy.Expr]:
    """Terms in the displacements of the coordinates `keys[i]`, as polynomials in their symbols.

    Each form is named by the coordinate whose displacement it is, and comes out in that one's units; or by None.
    """
    space, terms = point.space, {name: list(form) for name, form in forms.items()}
    used = {i for form in terms.values() for powers, _ in form for i in powers}
    symbols = {i: space.symbol(keys[i]) for i in used}
    squares = {i: space.unit_square(keys[i], point) for i in used}
    scales = {name: Rational(1) / (1 if name is None else space.unit_square(name, point)) for name in terms}
    is_rational = not any(isinstance(value, sympy.Expr) for form in terms.values() for _, value in form)
    if is_rational and all(unit == 1 for unit in chain(squares.values(), scales.values())):
        return dict(zip(terms, to_expressions(terms.values(), symbols), strict=True))

    def scaled(powers: Mapping[int, int], value: Number, scale: Number) -> sympy.Expr:
        square = math.prod((squares[i] ** e for i, e in powers.items()), start=scale)
        return times_root(value, square, *(symbols[i] ** e for i, e in powers.items()))

    return {name: sympy.Add(*(scaled(*term, scales[name]) for term in form)) for name, form in terms.items()}


def writing_cost(forms: Iterable[Sized]) -> float:
    """The nominal seconds that SymPy takes to build these forms, and the symbols that name them."""
    return sum(SECONDS_PER_FORM + SECONDS_PER_TERM * len(form) for form in forms)


def linear_forms(vectors: Mapping[Key, Vector], point: Point) -> dict[Key, sympy.Expr]:
    """Displacements of coordinates, each a combination of those of others."""
    keys = {key: key for vector in vectors.values() for key in vector}
    forms = {name: [({key: 1}, value) for key, value in vector.items()] for name, vector in vectors.items()}
    return in_coordinates(forms, keys, point)


def as_direction(vector: Vector, point: Point, scaled_to: Key | None = None) -> dict[sympy.Symbol, sympy.Expr]:
    """A displacement in the coordinates' own units, times the unit of one coordinate."""
    space = point.space
    base = Rational(1) * (1 if scaled_to is None else space.unit_square(scaled_to, point))
    return {space.symbol(key): times_root(vector[key], base / space.unit_square(key, point)) for key in sorted(vector)}
