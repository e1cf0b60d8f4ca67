"""Models that are known by a chart alone, which may be many-to-one and may have a singular image.

Such a model is a manifold near a point if two things hold. Equations that vanish on the whole model have rank c at
the point, so the model lies in a manifold of codimension c there. And the point has a preimage, inside the range of
the parameters, where the chart has the complementary rank, so the model fills that manifold. Neither is enough alone.
"""

import random
from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import chain, count, islice
from typing import Any

import numpy as np
import sympy

from ...answers import Evidence
from ...budget import Budget, OutOfBudget
from ...errors import LimitError, PointError
from ...exact.enclosures import float_jacobian, has_rank, nearby_rational, proves_preimage
from ...exact.fractions import PolynomialFraction
from ...exact.numbers import Number, PrimeField, Rational, to_float
from ...exact.polynomials import PolynomialRing, to_expression
from ...exact.relations import Relations
from ..base import Model
from ..charts import Chart, Equations, Patch
from ..constraints import Constraint
from ..spaces import Point, State
from ..spaces.base import ROUNDING
from .equations import Chosen, Rank, Relation, Unfound
from .homogeneous import Cone, Homogeneous
from .preimages import Inversion
from .ranks import RandomJacobian

STARTS = 12
MOST_PROOFS_TRIED = 3
# A guess is rounded to fractions with at most these denominators, in case they give the point exactly.
DENOMINATORS = 1, 12, 1000, 10**6
# How near, in floats, the image of a guess must come to an exact point before a proof is tried.
EXACT_ROUNDING = 1e-13
# The work that one search for equations by linear algebra may take.
SEARCH_SECONDS = 10.0
# The same, for the equations that only serve to turn points away.
SHORT_SEARCH_SECONDS = 1.0


class ImageModel(Model):
    """The image of a chart. A Gaussian chart must give unit variances."""

    is_implicit = False

    @property
    @abstractmethod
    def chart(self) -> Chart: ...

    def candidates(self, point: Point) -> Iterable[Equations]:
        """Equations that vanish on the model near the point by a theorem of the family, the cheapest first."""
        return self.polynomials()

    def polynomials(self) -> Iterable[Equations]:
        """Equations that vanish on the whole model by a theorem, and are defined on the whole space."""
        return ()

    def is_proved(self, equations: Equations) -> bool:
        """The check of a candidate, where proving each of them beforehand would cost too much."""
        return True

    def submodels(self) -> Iterable[Model]:
        """Some models within this one that their equations define."""
        return ()

    def starts(self, state: State) -> Iterable[Sequence[Number]]:
        """Admissible parameters whose image may be near a state of floats."""
        return ()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_relations", "_regular")}

    @cached_property
    def _rank(self) -> int:
        return RandomJacobian(self.space, self.chart, self.fingerprint).rank

    def known_dimension(self) -> int:
        return self._rank

    @cached_property
    def _relations(self) -> Relations:
        cone = Cone(self.space, self.chart)
        return Relations(cone, cone.count, self.fingerprint)

    def _searched(self, budget: Budget) -> Iterator[list[Relation]]:
        """Polynomials that vanish on the model, a degree at a time."""
        with suppress(OutOfBudget, LimitError):
            relations, coordinates = self._relations, Homogeneous(self.space)
            for degree in count(1):
                with budget.shown():
                    found = relations.of_degree(degree, budget)
                yield [Relation(coordinates, terms) for terms in found]

    def _rank_at(self, point: Point | None = None) -> Rank:
        """No equations yet, at a point that is by default generic."""
        point = self.generic_point() if point is None else point
        field = PrimeField("equations", self.fingerprint, list(self.space.entries(point.state)))
        return Rank(self.space, point, self.space.dimension - self._rank, field)

    @cached_property
    def _equations(self) -> Chosen:
        try:
            rank = self._rank_at()
        except LimitError:
            return Chosen([])
        rank.extend(self.polynomials())
        known = self._chosen(rank).parts
        searched = list(self.searched_relations(rank, Budget(SHORT_SEARCH_SECONDS)))
        return Chosen([*known, *((relation, [0]) for relation in self._substituted(searched, rank))])

    def _substituted(self, relations: Sequence[Relation], rank: Rank) -> Iterator[Relation]:
        """Those that raised the rank, as far as substituting the chart in them is small enough to prove them."""
        with suppress(LimitError):
            image = self._symbolic() if relations else None
            yield from (relation for relation in relations if relation in rank.parts and not any(relation(image)))

    def _symbolic(self) -> State:
        ring = PolynomialRing(sympy.symbols(f"t:{len(self.chart.parameters)}"))
        return self.chart([PolynomialFraction(t, ring(1)) for t in ring.generators.values()])

    def _chosen(self, rank: Rank) -> Chosen:
        return Chosen([(part, indices) for part, indices in rank.parts.items() if self.is_proved(part)])

    def equations(self, state: State) -> Iterable[Number]:
        if not any(isinstance(value, float) for value in self.space.entries(state)):
            return self._screen(state)
        # Near a singular point a polynomial is smaller than the rounding of its terms, so floats are read exactly.
        exact = self.space.mapped(state, lambda value: Rational(*float(value).as_integer_ratio()))
        return [float(value) for value in self._screen(exact)]

    def _screen(self, state: State) -> Iterable[Number]:
        """The values of the equations that turn points away."""
        return self._equations(state)

    def _has_all_equations(self) -> bool:
        return sum(len(indices) for _, indices in self._equations.parts) == self.space.dimension - self._rank

    def may_miss_by_rounding(self, point: Point) -> bool:
        """Whether an equation, known or not, may be what keeps an exact point out."""
        if self.known_dimension() == self.space.dimension:
            return False
        return not self._has_all_equations() or self.violation(point) is not None

    def searched_relations(self, rank: Rank, budget: Budget) -> Iterator[Relation]:
        """The polynomials of each degree that raises the rank, until that is the codimension or the budget is spent."""
        for candidates in self._searched(budget) if rank.missing else ():
            if rank.extend(candidates):
                yield from candidates
            if not rank.missing:
                return

    def searched_constraints(self, rank: Rank) -> Iterator[Constraint]:
        for relation in self.searched_relations(rank, Budget(SEARCH_SECONDS)):
            yield Constraint.of(to_expression(relation.terms, relation.coordinates.symbols))
        if rank.missing:
            yield Unfound(rank.missing)

    def _local_equations(self, point: Point) -> tuple[Chosen, list[Evidence]] | None:
        """As many equations as the codimension, with independent gradients at the point."""
        try:
            rank, evidence = self._rank_at(point), []
        except LimitError:
            return None
        rank.extend(self.candidates(point))
        if rank.missing:
            generic, spare = self._rank_at(), 1
            for candidates in self._searched(Budget(SEARCH_SECONDS)):
                rank.extend(candidates)
                generic.extend(candidates)
                # Equations that define the model in general may need the help of one more degree at a special point.
                spare -= not generic.missing
                if not rank.missing or spare < 0:
                    evidence.append(self._relations.evidence())
                    break
        chosen = self._chosen(rank)
        return None if rank.missing or len(chosen.parts) < len(rank.parts) else (chosen, evidence)

    def _inversion(self, state: State) -> tuple[Inversion, Iterator[Sequence[Number]]]:
        floats, rng = self.space.mapped(state, to_float), random.Random(self.fingerprint)
        inversion = Inversion(self.space, self.chart, self.space.values(floats)[: self.space.dimension])
        return inversion, chain(self.starts(floats), (self.chart.draw(rng) for _ in range(STARTS)))

    def _solutions(self, point: Point, rounding: float) -> Iterator[tuple[Inversion, np.ndarray]]:
        """Parameters in floats that give the point. There are none where it is beyond the range of floats."""
        with suppress(ArithmeticError, PointError):
            inversion, starts = self._inversion(point.state)
            yield from ((inversion, values) for values in inversion.solutions(starts, rounding))

    def parameters_of(self, state: State) -> list[Number]:
        """Admissible parameters, in floats, whose image is locally the nearest to the state. A start for fits."""
        inversion, starts = self._inversion(state)
        descents = [inversion.descend(start, confined=True) for start in islice(starts, 2)]
        return min(descents, key=lambda descent: descent[1])[0].tolist()

    @cached_property
    def _regular(self) -> dict[Any, tuple[Any, Patch] | None]:
        return {}

    def _regular_preimage(self, point: Point) -> tuple[Any, Patch] | None:
        key = tuple(self.space.array(point.state).flat)
        if key not in self._regular:
            self._regular.clear()
            self._regular[key] = self._prove_regular(point) if point.is_rational else None
        return self._regular[key]

    def _prove_regular(self, point: Point) -> tuple[Any, Patch] | None:
        space = self.space
        regular = (
            (inversion, values)
            for inversion, values in self._solutions(point, EXACT_ROUNDING)
            if has_rank(float_jacobian(inversion.image, values)[1], self._rank)
        )
        guesses = islice(regular, MOST_PROOFS_TRIED)
        if (first := next(guesses, None)) is None or (found := self._local_equations(point)) is None:
            return None
        equations, evidence = found
        if any(equations(point.state)):
            return None
        standard = space.chart(space.point())
        for inversion, guess in chain([first], guesses):
            if proves_preimage(
                inversion.image,
                inversion.slacks,
                lambda values: equations(standard(values)),
                lambda ball: space.values(space.mapped(point.state, ball))[: space.dimension],
                guess,
                self._rank,
            ):
                method = "the chart and the equations have complementary ranks, at a preimage enclosed in balls"
                return guess, Patch(Evidence.joined([Evidence(method), *evidence]), equations)
        return None

    def patch(self, point: Point) -> Patch | None:
        found = self._regular_preimage(point)
        return None if found is None else found[1]

    def _is_preimage(self, values: Sequence[Number], point: Point) -> bool:
        try:
            is_admissible = all(x > 0 if strict else x >= 0 for x, strict in self.chart.slacks(values))
            image = self.space.array(self.chart(values))
        except ZeroDivisionError:
            return False
        return is_admissible and list(image.flat) == list(self.space.array(self.space.standardised(point).state).flat)

    def _sharp_preimage(self, point: Point) -> list[Number] | None:
        """Parameters that give each coordinate of a point of floats within rounding of its own size."""
        target = self.space.values(point.state)
        solutions = (values for _, values in self._solutions(point, ROUNDING))
        found = (Inversion(self.space, self.chart, target).sharpened(values, ROUNDING) for values in solutions)
        return next((values.tolist() for values in found if values is not None), None)

    def preimage(self, point: Point) -> list[Number] | None:
        """Admissible parameters that give the point; None if none were found, which proves nothing.

        For an exact point they are rationals, or floats that round parameters which are proved to exist. For a
        point of floats, they give it within rounding.
        """
        if not point.is_exact:
            return next((values.tolist() for _, values in self._solutions(point, ROUNDING)), None)
        if not point.is_rational:
            return None
        values = None
        for _, values in islice(self._solutions(point, EXACT_ROUNDING), MOST_PROOFS_TRIED):
            for denominator in DENOMINATORS:
                if self._is_preimage(rounded := [nearby_rational(x, denominator) for x in values.tolist()], point):
                    return rounded
        found = None if values is None else self._regular_preimage(point)
        return None if found is None else found[0].tolist()
