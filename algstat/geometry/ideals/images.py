"""The ideal of a chart's image: by linear algebra and saturation or, failing that, by elimination."""

from collections.abc import Sequence
from itertools import count
from typing import Any

import sympy

from ...answers import Evidence
from ...budget import Budget, OutOfBudget
from ...exact.duals import dual_variables, gradient
from ...exact.fractions import PolynomialFraction
from ...exact.groebner import (
    eliminate,
    from_terms,
    groebner_basis,
    minimal_generators,
    moved,
    saturate_homogeneous,
)
from ...exact.linear import independent_rows
from ...exact.polynomials import PolynomialRing, Term, checked_product, evaluate, terms_of
from ...models import Model
from ...models.cones import Cone
from .triangular import divisors, triangular_system

# The share of the budget that linear algebra may take before elimination has its turn.
SEARCH_SHARE = 0.5
# How many degrees are searched for a triangular system, once the polynomials have the rank of the codimension.
SPARE_DEGREES = 1


class ImageIdeal:
    """The work on one model's ideal, in the homogeneous coordinates of its space."""

    def __init__(self, model: Model, seed: int) -> None:
        self.cone = Cone(model.space, model._required_chart())
        self.relations = self.cone.relations(seed, model.fingerprint)
        self.ring = PolynomialRing(sympy.symbols(f"x:{len(self.relations.check)}"))

    def _found(self) -> list[Any]:
        return [from_terms(terms, self.ring) for terms in self.relations.basis]

    def _minimal(self, basis: Sequence[Any], budget: Budget) -> list[list[Term]]:
        return list(map(terms_of, minimal_generators(basis, self.ring, [1] * len(self.ring.symbols), budget)))

    def up_to(self, degree: int, budget: Budget) -> tuple[list[list[Term]], Evidence]:
        """Minimal generators of the part up to that degree."""
        self.relations.of_degree(degree, budget)
        return self._minimal(self._found(), budget), self.relations.evidence()

    def _has_full_rank(self) -> bool:
        relations = self.relations
        point = dual_variables(relations.field, relations.check)
        rows = [gradient(evaluate(terms, point)) for terms in relations.basis]
        return len(independent_rows(rows, relations.field)) >= relations.codimension

    def _triangular_divisors(self, budget: Budget) -> list[Any] | None:
        """Search by degree for a triangular system as long as the codimension, and give its coefficients' factors."""
        relations, share, spare = self.relations, Budget(budget.remaining * SEARCH_SHARE), SPARE_DEGREES + 1
        try:
            for degree in count(1):
                if relations.of_degree(degree, share) or not relations.codimension:
                    steps = triangular_system(self._found(), relations.codimension)
                    if len(steps) == relations.codimension:
                        return divisors(steps)
                    spare -= spare > SPARE_DEGREES and self._has_full_rank()
                if spare <= SPARE_DEGREES and (spare := spare - 1) < 0:
                    break
        except OutOfBudget:
            share.spent = share.seconds
        finally:
            budget.spent += share.spent
        return None

    def complete(self, budget: Budget) -> tuple[list[list[Term]], Evidence]:
        """Minimal generators of the whole ideal.

        Polynomials that vanish on the image and hold a triangular system of full length define, once saturated by its
        coefficients, an irreducible set of the image's dimension. That is the image's closure. No coefficient vanishes
        on the image, since the polynomials belong to its reduced Gröbner basis.
        """
        factors = self._triangular_divisors(budget)
        if factors is None:
            return self._minimal(self._eliminated(budget), budget), Evidence("elimination of the chart's parameters")
        generators = basis = self._found()
        if len(basis) > 1:
            for factor in factors:
                generators = saturate_homogeneous(generators, self.ring, factor, budget)
        if generators is not basis:
            basis = groebner_basis(generators, self.ring, budget)
        proof = Evidence("a triangular system shows that their saturation is prime")
        return self._minimal(basis, budget), Evidence.joined([self.relations.evidence(), proof])

    def _eliminated(self, budget: Budget) -> list[Any]:
        hidden = sympy.symbols(f"t:{self.cone.count + 1}")
        ring = PolynomialRing([*hidden, *self.ring.symbols])
        inverse, *parameters = (PolynomialFraction(ring.generators[symbol], ring(1)) for symbol in hidden)
        image = [inverse * 0 + value for value in self.cone(parameters)]
        common = ring(1)
        for value in image:
            common = checked_product(common, value.denominator / value.denominator.gcd(common))
        graph = [
            ring.generators[x] * y.denominator - y.numerator for x, y in zip(self.ring.symbols, image, strict=True)
        ]
        basis = eliminate([*graph, inverse.numerator * common - 1], ring, hidden, budget)
        return [moved(g, ring, self.ring) for g in basis]
