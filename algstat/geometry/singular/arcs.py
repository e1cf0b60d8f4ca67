"""Arcs: curves that leave the origin, known by the first terms of their coordinates in a small s > 0."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from ...exact.number_fields import sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring
from .pieces import Piece

# A series of at most this degree is expanded whole, and then cut.
SHORT_SERIES = 60


@dataclass(frozen=True)
class Arc:
    """The visible coordinates of a real arc, as polynomials in s > 0, correct below the power `precision`."""

    ring: Ring
    series: tuple[Polynomial, ...]
    precision: float

    @cached_property
    def speed(self) -> int:
        """The order of the distance from the origin, for an arc that moves."""
        return min(series.order for series in self.series if series)

    @property
    def direction(self) -> list[Number]:
        return [series.terms.get((self.speed,), Rational(0)) for series in self.series]

    def sign_of(self, polynomial: Polynomial) -> int:
        """The sign of a polynomial along the arc, or 0 if none of its known terms shows it."""
        return sign(value.initial().leading) if (value := self(polynomial)) else 0

    def __call__(self, polynomial: Polynomial) -> Polynomial:
        """The known terms of a polynomial in the visible variables along the arc."""
        images = [*self.series, *[0] * (polynomial.ring.size - len(self.series))]
        if polynomial.degree * max((series.degree for series in self.series), default=0) <= SHORT_SERIES:
            return cut(polynomial.at(images, self.ring), self.precision)
        total = self.ring(0)
        for powers, value in polynomial.sparse_terms:
            if sum(order_of(self.ring(images[index])) * power for index, power in powers.items()) < self.precision:
                term = self.ring(value)
                for index in (index for index, power in powers.items() for _ in range(power)):
                    term = cut(term * images[index], self.precision)
                total += term
        return total


def cut(series: Polynomial, precision: float) -> Polynomial:
    return series if precision == math.inf else series.truncated(int(precision))


def order_of(series: Polynomial) -> float:
    return series.order if series else math.inf


def _inverse(unit: Polynomial, precision: int) -> Polynomial:
    inverse, known = unit.ring(1 / unit.constant), 1
    while known < precision:
        known *= 2
        inverse = cut(inverse * (2 - cut(unit, known) * inverse), known)
    return inverse


def completed(piece: Piece, ring: Ring, series: Sequence[Polynomial], precision: int) -> Arc:
    """The arc whose free variables are given, with the variables that the piece's graphs give."""
    known = [cut(each, precision) for each in series]
    for graph in reversed(piece.graphs):
        arc = Arc(ring, tuple(known), precision)
        known[graph.index] = cut(arc(graph.numerator) * _inverse(arc(graph.denominator), precision), precision)
    return Arc(ring, tuple(known), precision)
