"""Terms and vectors in displacements, as SymPy expressions in the coordinates that users see."""

import math
from collections.abc import Iterable, Mapping, Sized
from itertools import chain
from typing import Any

import sympy

from ..exact.linear import Vector
from ..exact.numbers import Number, Rational, times_root
from ..exact.polynomials import Term, to_expressions
from ..models import Point
from ..models.spaces import Key

SECONDS_PER_FORM = 8e-5
SECONDS_PER_TERM = 1e-5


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
