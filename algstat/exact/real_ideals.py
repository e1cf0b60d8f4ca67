"""Ideals of polynomials over a real number field, whose generator is one more variable with its own equation."""

from collections.abc import Iterable, Sequence
from typing import Any

import sympy

from ..budget import Budget
from . import groebner
from .polynomials import PolynomialRing
from .real_polynomials import Polynomial, Ring


class Ideal:
    """An ideal of a `Ring`, with its Gröbner basis for `weights` and then the degree."""

    def __init__(
        self, generators: Iterable[Polynomial], ring: Ring, budget: Budget, weights: Sequence[Sequence[int]] = ()
    ) -> None:
        self.ring = ring
        self._plain = PolynomialRing(sympy.symbols(f"x:{ring.size + 1}"))
        given = [self._moved(raw, self._plain.context) for raw in (ring.modulus, *(g.raw for g in generators))]
        self._basis = groebner.groebner_basis(given, self._plain, budget, weights=[[*row, 0] for row in weights])
        self.basis = [g for raw in self._basis if (g := ring.reduced(self._moved(raw, ring.context) % ring.modulus))]

    @staticmethod
    def _moved(raw: Any, context: Any) -> Any:
        return context.from_dict(raw.to_dict())

    def __contains__(self, polynomial: Polynomial) -> bool:
        """Membership, for an ideal that was built without weights."""
        return groebner.in_ideal([self._moved(polynomial.raw, self._plain.context)], self._basis, self._plain)

    @property
    def dimension(self) -> int:
        """The complex dimension, for an ideal that was built without weights."""
        return groebner.krull_dimension(self._basis, self._plain)
