"""The ideal of a chart's image: by linear algebra and saturation or, failing that, by elimination."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
import sympy

from ...answers import Evidence
from ...budget import Budget, OutOfBudget
from ...errors import LimitError
from ...exact.duals import dual_variables, gradient
from ...exact.echelon import independent_rows
from ...exact.fractions import PolynomialFraction
from ...exact.groebner import (
    eliminate,
    from_terms,
    groebner_basis,
    minimal_generators,
    moved,
    saturate_homogeneous,
)
from ...exact.numbers import Number
from ...exact.polynomials import PolynomialRing, Term, checked_product, evaluate, terms_of
from ...exact.relations import Relations
from ...models import Model
from ...models.image.homogeneous import Cone
from ...models.spaces import CorrelationSpace, TableSpace
from ...models.spaces.base import objects
from .triangular import divisors, triangular_system

# The share of the budget that linear algebra may take before elimination has its turn.
SEARCH_SHARE = 0.5
# How many degrees are searched for a triangular system, once the polynomials have the rank of the codimension.
SPARE_DEGREES = 1
MAX_CONSTRAINT_TERMS = 50_000
SECONDS_PER_TERM = 1e-5
SECONDS_PER_EXPONENT = 3e-7


class Share(Budget):
    """A part of a budget. A step that does not fit is refused without a charge."""

    def __init__(self, whole: Budget, share: float) -> None:
        super().__init__(max(whole.remaining * share, 1e-9))
        self.whole = whole

    def spend(self, seconds: float) -> None:
        super().spend(seconds)
        self.whole.spend(seconds)


class ImageIdeal:
    """The work on one model's ideal, in the homogeneous coordinates of its space.

    In a table, the last level of each childless node is replaced by the sum over its levels. That makes the
    polynomials of a graph far shorter, and their grading finer (Garcia, Stillman and Sturmfels, 2005).
    """

    def __init__(self, model: Model, seed: int) -> None:
        self.model = model
        self.cone = Cone(model.space, model.required_chart())
        self.summed: list[int] = []
        if isinstance(model.space, TableSpace) and (graph := model.graph) is not None:
            self.summed = [i for i, v in enumerate(model.variables) if not (graph.children(v) or graph.neighbours(v))]
        self.relations = Relations(self._image, self.cone.count, seed, model.fingerprint)
        self.ring = PolynomialRing(sympy.symbols(f"x:{len(self.relations.check)}"))

    def _changed(self, values: Sequence[Number], sign: int) -> list[Number]:
        """Coordinates with the sums or, for the sign -1, without them."""
        table = objects(values).reshape(getattr(self.model.space, "shape", -1))
        for axis in self.summed:
            along = np.moveaxis(table, axis, 0)
            along[-1:] += along[:-1].sum(0, keepdims=True) * sign
        return list(table.flat)

    def _image(self, values: Sequence[Number]) -> list[Number]:
        return self._changed(self.cone(values), 1)

    def _substituted(self, polynomials: Iterable[Any], sign: int) -> Iterable[Any]:
        images = self._changed(list(self.ring.generators.values()), sign)
        return (p.compose(*images, ctx=self.ring.context) for p in polynomials)

    def _found(self) -> list[Any]:
        return [from_terms(terms, self.ring) for terms in self.relations.basis]

    def _minimal(self, basis: Sequence[Any], budget: Budget) -> list[list[Term]]:
        generators = minimal_generators(basis, self.ring, [1] * len(self.ring.symbols), budget)
        found = []
        for generator in self._substituted(generators, 1) if self.summed else generators:
            budget.spend(SECONDS_PER_TERM * len(generator))
            found.append(terms_of(generator))
        return found

    def up_to(self, degree: int, budget: Budget) -> tuple[list[list[Term]], Evidence]:
        """Minimal generators of the part up to that degree."""
        self.relations.of_degree(degree, budget)
        return self._minimal(self._found(), budget), self.relations.evidence()

    def _vanishes(self, polynomial: Any) -> bool:
        return not evaluate(terms_of(polynomial), self.relations.check)

    @cached_property
    def _constraints(self) -> list[Any]:
        """The irreducible parts of a discrete family's own constraints, which may be of too high a degree to search."""
        if not (self.summed and self.model.is_implicit):
            return []
        with suppress(LimitError):
            constraints = self.model.constraints()
            if sum(c.count * c.terms for c in constraints.by_statement) <= MAX_CONSTRAINT_TERMS:
                cells = PolynomialRing(self.model.space.polynomial_coordinates)
                changed = self._substituted((cells.fraction(c)[0] for c in constraints), -1)
                return [factor for p in changed for factor, _ in p.factor()[1] if self._vanishes(factor)]
        return []

    def _has_full_rank(self) -> bool:
        relations = self.relations
        point = dual_variables(relations.field, relations.check)
        rows = [gradient(evaluate(terms, point)) for terms in relations.basis]
        return len(independent_rows(rows, relations.field)) >= relations.codimension

    def _pools(self, budget: Budget) -> Iterator[list[Any]]:
        """Ever more irreducible polynomials of the ideal, until a little after they have its rank."""
        last = math.inf
        for degree in count(1):
            if degree > last:
                return
            if self.relations.of_degree(degree, budget) or not self.relations.codimension:
                yield self._found()
                if last == math.inf and self._has_full_rank():
                    last = degree + SPARE_DEGREES
            if degree > 1 and (higher := [p for p in self._constraints if p.total_degree() > degree]):
                yield self._found() + higher

    def _triangular(self, budget: Budget) -> tuple[list[Any], list[Any]] | None:
        """Polynomials that hold a triangular system as long as the codimension, and its coefficients' factors."""
        with suppress(OutOfBudget):
            for pool in self._pools(Share(budget, SEARCH_SHARE)):
                steps = triangular_system(pool, self.relations.codimension)
                if len(steps) == self.relations.codimension and not any(map(self._vanishes, divisors(steps))):
                    return pool, divisors(steps)
        return None

    def _are_alike(self, variables: list[Any]) -> bool:
        """Whether swapping nodes that have the same neighbours takes each of these covariances to the others."""
        graph, space = self.model.graph, self.model.space
        if graph is None or not isinstance(space, CorrelationSpace):
            return False
        relations = graph.parents, graph.children, graph.spouses, graph.neighbours
        roles = [tuple(related(node) for related in relations) for node in space.variables]
        pairs, places = list(space.keys()), [variable.monomial(0).index(1) for variable in variables]
        return max(places) < len(pairs) and len({frozenset(roles[i] for i in pairs[place]) for place in places}) == 1

    def _grouped(self, basis: list[Any], factors: list[Any], budget: Budget) -> list[Any]:
        """What to saturate by. Variables are quickest all at once, and longer factors one at a time."""
        variables, longer = [f for f in factors if len(f) == 1], [f for f in factors if len(f) > 1]
        # The part of the ideal up to a degree has the model's symmetries, so one variable can stand for its like.
        if len(variables) > 1 and self._are_alike(variables):
            is_saturated = saturate_homogeneous(basis, self.ring, variables[0], budget) is basis
            variables = [] if is_saturated else variables
        return [math.prod(variables), *longer] if variables else longer

    def complete(self, budget: Budget) -> tuple[list[list[Term]], Evidence]:
        """Minimal generators of the whole ideal.

        Polynomials that vanish on the image and hold a triangular system of full length define, once saturated by its
        coefficients, an irreducible set of the image's dimension. That is the image's closure.
        """
        if (found := self._triangular(budget)) is None:
            return self._minimal(self._eliminated(budget), budget), Evidence("elimination of the chart's parameters")
        basis, factors = found
        generators = basis
        for factor in self._grouped(basis, factors, budget) if len(basis) > 1 else ():
            generators = saturate_homogeneous(generators, self.ring, factor, budget)
        if generators is not basis or len(basis) > len(self.relations.basis):
            basis = groebner_basis(generators, self.ring, budget)
        proof = Evidence("a triangular system shows that their saturation is prime")
        return self._minimal(basis, budget), Evidence.joined([self.relations.evidence(), proof])

    def _eliminated(self, budget: Budget) -> list[Any]:
        hidden = sympy.symbols(f"t:{self.cone.count + 1}")
        ring = PolynomialRing([*hidden, *self.ring.symbols])
        inverse, *parameters = (PolynomialFraction(ring.generators[symbol], ring(1)) for symbol in hidden)
        image = [inverse * 0 + value for value in self._image(parameters)]
        common = ring(1)
        for value in image:
            common = checked_product(common, value.denominator / value.denominator.gcd(common))
        graph = [
            ring.generators[x] * y.denominator - y.numerator for x, y in zip(self.ring.symbols, image, strict=True)
        ]
        budget.spend(SECONDS_PER_EXPONENT * len(ring.symbols) * sum(map(len, graph)))
        basis = eliminate([*graph, inverse.numerator * common - 1], ring, hidden, budget)
        return [moved(g, ring, self.ring) for g in basis]
