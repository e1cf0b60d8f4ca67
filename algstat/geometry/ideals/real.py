"""The ideal of a set that is given by equations and inequalities: the polynomials that vanish on its real points.

Factoring and triangular systems split the equations into irreducible varieties. One that has a smooth real point
inside the inequalities is a component of the set's closure. In any other, the set lies in a smaller variety: the
singular locus or a boundary.
"""

import random
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any

from ...budget import Budget
from ...exact.groebner import groebner_basis, in_ideal, intersect, krull_dimension, moved, saturate
from ...exact.numbers import Rational
from ...exact.polynomials import PolynomialRing
from ...models import Model
from ...models.charts import random_rational
from ...models.spaces import TableSpace
from ..singular.conditions import NOT_ZERO, POSITIVE, ZERO
from ..singular.solver import RealWork, Unsettled
from .conditions import positive_in, real_solution, require_small
from .triangular import Step, divisors, triangular_system

SAMPLES = 20
MOST_ORDERS = 4
SECONDS_PER_BRANCH = 1e-3


class RealSet:
    """The work on an implicit model's ideal. `strict` and `weak` are its polynomials that are > 0 and >= 0."""

    def __init__(self, model: Model, budget: Budget, seed: int) -> None:
        require_small(space := model.space)
        self.ring = ring = PolynomialRing(space.polynomial_coordinates)
        self.budget = budget
        self.work = RealWork(budget, seed)
        self.is_table = isinstance(space, TableSpace)
        variables = list(ring.generators.values())
        self.centre = space.values(space.point().state)
        self.equations = [ring.fraction(polynomial)[0] for polynomial in model.constraints()]
        self.equations += [sum(variables) - 1] * self.is_table
        signs = [(ring.fraction(relation.gts - relation.lts)[0], relation.rel_op) for relation in model.inequalities()]
        self.strict = [p for p, op in signs if "=" not in op]
        self.strict += map(ring, positive_in(space, space.state(variables)))
        self.weak = [p for p, op in signs if "=" in op]
        self.components: list[list[Any]] = []

    def ideal(self) -> list[Any]:
        """The reduced Gröbner basis."""
        pending = [self.equations]
        while pending:
            self.budget.spend(SECONDS_PER_BRANCH)
            pending += self._split(groebner_basis(pending.pop(), self.ring, self.budget))[::-1]
        if not self.components:
            return [self.ring(1)]
        return reduce(lambda a, b: intersect(a, b, self.ring, self.budget), self.components)

    def _never_vanishes(self, polynomial: Any) -> bool:
        if self.is_table and len({value > 0 for value in polynomial.coeffs()}) == 1:
            return True
        return any(not strict % polynomial for strict in self.strict if strict)

    def _split(self, basis: list[Any]) -> list[list[Any]]:
        """Record what is sure to be a component, and give the smaller varieties that hold the rest of the set."""
        ring = self.ring
        if any(in_ideal([p], basis, ring) for p in (ring(1), *self.strict)):
            return []
        if any(in_ideal(component, basis, ring) for component in self.components):
            return []
        if branches := self._factored(basis, basis):
            return branches
        codimension = len(ring.symbols) - krull_dimension(basis, ring)
        steps = triangular_system(basis, codimension)
        others = self._lexicographic_bases(basis)
        while len(steps) < codimension and (other := next(others, None)) is not None:
            if branches := self._factored(other, basis):
                return branches
            steps = max(steps, triangular_system(other, codimension), key=len)
        factors = divisors(steps)
        main = basis
        for factor in factors:
            main = saturate(main, ring, factor, self.budget)
        smaller = [[*basis, factor] for factor in factors if not self._never_vanishes(factor)]
        if main != basis:
            return [main, *smaller]
        if len(steps) < codimension:
            raise Unsettled("the equations were not split into irreducible varieties")
        inside = [p for p in (*self.strict, *self.weak) if not in_ideal([p], basis, ring)]
        if self._has_sample(steps, inside) or self._has_smooth_point(steps, inside):
            self.components.append(basis)
            return []
        edges = [step.slope for step in steps if not step.is_linear] + [p for p in self.weak if p in inside]
        return [*smaller, *([*basis, edge] for edge in edges)]

    def _lexicographic_bases(self, basis: list[Any]) -> Iterator[list[Any]]:
        """Each order projects the variety in another way, and some of those are one-to-one."""
        symbols = self.ring.symbols
        for shift in range(min(len(symbols), MOST_ORDERS)):
            lex = PolynomialRing(symbols[shift:] + symbols[:shift], "lex")
            given = [moved(g, self.ring, lex) for g in basis]
            yield [moved(g, lex, self.ring) for g in groebner_basis(given, lex, self.budget)]

    def _factored(self, polynomials: Sequence[Any], basis: list[Any]) -> list[list[Any]]:
        for polynomial in sorted(polynomials, key=len):
            factors = polynomial.factor()[1]
            if len(factors) > 1 or factors[0][1] > 1:
                return [[*basis, f] for f, _ in factors if not self._never_vanishes(f)] or [[self.ring(1)]]
        return []

    def _samples(self, steps: Sequence[Step]) -> Iterator[list[Any]]:
        rng = random.Random(0)
        for attempt in range(SAMPLES):
            radius = Rational(2 ** (attempt // 2), 64 * (len(self.centre) if self.is_table else 1))
            point = [x + random_rational(rng, -radius, radius) for x in self.centre]
            for step in steps:
                if not (slope := step.slope(*point)):
                    break
                point[step.variable] -= step.polynomial(*point) / slope
            else:
                yield point

    def _has_sample(self, steps: Sequence[Step], inside: Sequence[Any]) -> bool:
        is_rational = all(step.is_linear for step in steps) and bool(self.centre)
        return is_rational and any(all(p(*point) > 0 for p in inside) for point in self._samples(steps))

    def _has_smooth_point(self, steps: Sequence[Step], inside: Sequence[Any]) -> bool:
        conditions = [*((s.polynomial, ZERO) for s in steps), *((s.slope, NOT_ZERO) for s in steps)]
        return real_solution([*conditions, *((p, POSITIVE) for p in inside)], self.ring, self.work) is not None
