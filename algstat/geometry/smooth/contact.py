"""The order to which equations vanish on a manifold.

Follow a random curve in the manifold, as power series modulo a large prime, and double the precision until a term
appears. That term is a proof; that none came before it is a random test. Seeing no term proves nothing, so "they
vanish identically" needs one of these:

- the curve is rational, and the equations vanish at a random point of it. Either no equation cuts the chart, or a
  Padé approximant of the curve is found to satisfy those that do;
- the precision passes Bézout's bound on the order of a function that is not zero on the curve.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from ...answers import Evidence, Undecided
from ...exact.degrees import Size, sizes
from ...exact.numbers import NoSquareRoot, Number
from ...exact.series import Series, SeriesRing, common_denominator_form, valuation
from ...models.charts import Equations
from ..work import Work
from .germs import Germ

FIRST_PRECISION = 3
# Series shorter than this all cost about the same, so the precision grows faster up to it.
SHORT_PRECISION = 48
MAX_PRECISION = 50_000
# The share of the budget for a search that is not known to end. The rest is left for other methods.
OPEN_ENDED_SHARE = 0.25
MAX_OPEN_ENDED_PRECISION = 3_072
# Where Bézout's bound is larger, special curves are taken to lie on a hypersurface of at most this degree.
SPECIAL_DEGREE = 2**20
ACCEPTED_ERROR = 1e-12
LARGEST_ERROR = 1e-6
MOST_POINTS = 12
POINTS_TRIED_FOR_ROOTS = 200


@dataclass(frozen=True)
class Contact:
    order: int | float
    evidence: Evidence


class Search:
    """The search for the first term of some equations along a random curve of a germ. It can be resumed."""

    def __init__(
        self, germ: Germ, equations: Equations, work: Work, *, at_least: int = 1, is_finite: bool = False
    ) -> None:
        self.germ = germ
        self.equations = equations
        self.work = work
        self.at_least = at_least
        self.is_finite = is_finite
        self.curve: list[Series] = []
        self.spent = self.last_cost = 0.0

    def step(self) -> Contact | None:
        """Raise the precision; the order, if a term then appears."""
        germ, work = self.germ, self.work
        ring = SeriesRing(work.field, self._next_precision())
        if self.curve:
            self.curve = germ.extended(self.curve, ring)
        else:
            self.curve = germ.line(work.field.draw(germ.dimension), ring)
        order = ring.precision
        for value in self.equations(germ.locus.chart(self.curve)):
            if value and (order := min(order, valuation(value))) <= self.at_least:
                break
        self.last_cost = ring.seconds()
        self.spent += self.last_cost
        if order < ring.precision:
            error = work.chance_of_false_zero(order) if order > 1 else 0.0
            return Contact(order, Evidence(f"along a random curve the first term has degree {order}", error))
        self.at_least = ring.precision
        work.budget.spend(self.last_cost)
        return None

    def _next_precision(self) -> int:
        if not self.curve:
            return FIRST_PRECISION
        precision = self.curve[0].precision
        return precision * (4 if precision < SHORT_PRECISION and not self.germ.solved else 2)

    def run(self) -> Contact | Undecided:
        if not self.germ.dimension:
            return self._at_the_point()
        while True:
            if found := self.step() or self._proved_zero():
                return found
            budget = self.work.budget
            allowed = budget.remaining if self.is_finite else OPEN_ENDED_SHARE * budget.seconds - self.spent
            most = MAX_PRECISION if self.is_finite else MAX_OPEN_ENDED_PRECISION
            if 3 * self.last_cost > allowed or self.at_least >= most:
                outlook = "though one is known to come" if self.is_finite else "and no proof that none comes"
                return Undecided(f"no term before order {self.at_least} within the budget, {outlook}", self.at_least)

    def _at_the_point(self) -> Contact:
        if self.at_least == 0 and any(self.equations(self.germ.locus.chart(self.germ.locus.centre))):
            return Contact(0, Evidence("it is not zero at the point"))
        return Contact(math.inf, Evidence("the point is isolated"))

    def _proved_zero(self) -> Contact | None:
        if self.is_finite:
            return None
        try:
            evidence = self._on_rational_curve() or self._past_bezout()
        except NoSquareRoot:
            return None
        return Contact(math.inf, evidence) if evidence else None

    def _values(self, parameters: Sequence[Number]) -> list[Number]:
        return [*self.germ.selected_at(parameters), *self.equations(self.germ.locus.chart(parameters))]

    @cached_property
    def _sizes(self) -> list[Size]:
        """Bounds on the selected equations, then on the others."""
        return sizes(self._values, len(self.germ.centre))

    def _on_rational_curve(self) -> Evidence | None:
        germ, field = self.germ, self.work.field
        if not germ.solved:
            method = "the equations vanish at a random point of a rational chart"
            return self._at_random_points(lambda: field.draw(germ.dimension), method, 1, 0.0)
        form = common_denominator_form(self.curve, field.draw(len(self.curve)))
        if form is None:
            return None
        numerators, denominator = form

        def on_curve() -> list[Number]:
            (t,) = field.draw(1)
            return [numerator(t) / denominator(t) for numerator in numerators]

        if any(germ.selected_at(on_curve())):
            return None
        # A line through the point may be special, with a chance that the degree of the equations bounds.
        method = "a random curve through the point is rational, and the equations vanish on it"
        special = field.chance_of_false_zero(min(self._bezout(), SPECIAL_DEGREE), 0)
        return self._at_random_points(on_curve, method, self.at_least, special)

    def _at_random_points(
        self, draw: Callable[[], list[Number]], method: str, stretch: int, extra: float
    ) -> Evidence | None:
        """Evidence that the equations vanish on the points drawn, whose coordinates have degree `stretch`."""
        chance, points = 1.0, 0
        for _ in range(POINTS_TRIED_FOR_ROOTS):
            try:
                if any(self._values(draw())):
                    self.is_finite = True
                    return None
            except NoSquareRoot:
                continue
            degree = max((size.degree for size in self._sizes), default=0)
            bits = max((size.bits for size in self._sizes), default=0)
            # More points help against an unlucky point, not against an unlucky prime.
            chance *= self.work.field.chance_of_false_zero((degree + 1) * stretch, 0)
            points += 1
            if chance < ACCEPTED_ERROR:
                error = chance + extra + self.work.field.chance_of_false_zero(0, bits + 1)
                return Evidence(method, error) if error < LARGEST_ERROR else None
            if points == MOST_POINTS:
                break
        return None

    def _bezout(self) -> int:
        count = len(self.germ.selected)
        degrees = [max(size.degree, 1) for size in self._sizes]
        return math.prod(degrees[:count]) * max(degrees[count:], default=1)

    def _past_bezout(self) -> Evidence | None:
        # Bounding the degrees costs more than a short series, which usually finds a term.
        if self.is_finite or (self.at_least == FIRST_PRECISION and self.germ.solved) or self.at_least <= self._bezout():
            return None
        method = f"along a random curve no term comes up to Bézout's bound of {self._bezout()}"
        return Evidence(method, self.work.chance_of_false_zero(self.at_least))
