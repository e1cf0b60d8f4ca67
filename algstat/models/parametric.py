"""Models that users write as the image of a rational map."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import sympy

from ..errors import ModelError
from ..exact.numbers import Number, Rational
from ..exact.polynomials import PolynomialRing, RationalFunction
from ..notation.fragments import Equation, Fragment, Heading
from ..notation.names import listed
from .charts import Chart, random_rational
from .conditions import as_expression, require_plain
from .constraints import Constraints
from .image import ImageModel
from .semialgebraic import SemialgebraicModel
from .spaces import EuclideanSpace, Point, State

MOST_DRAWS = 5000
DRAWS_PER_BIT = 8


def parametric(expressions: Any, parameters: Any, coordinates: Any, *, where: Any = ()) -> "ParametricModel":
    """The image of a rational map: `expressions` in `parameters` give the `coordinates`, in order.

    The parameters range over the real points where the map, in lowest terms, is defined and the inequalities in
    `where` hold. The model is the image itself, without its limit points. Text is never evaluated.

    >>> t, x, y = sympy.symbols("t x y")
    >>> node = parametric([t**2 - 1, t**3 - t], [t], [x, y])
    >>> node.dimension, list(node.constraints())
    (1, [x**3 + x**2 - y**2])
    """
    space, domain = (EuclideanSpace(_several(symbols)) for symbols in (coordinates, parameters))
    require_plain(domain.variables)
    functions = [as_expression(expression) for expression in _several(expressions)]
    if len(functions) != space.dimension:
        raise ModelError(f"There are {len(functions)} expressions for the coordinates {listed(space.variables)}.")
    if len(set(map(str, domain.variables))) < domain.dimension:
        raise ModelError(f"Two of the parameters {listed(domain.variables)} have the same name.")
    conditions = [condition for part in _several(where) for condition in _conjuncts(part)]
    return ParametricModel(space, RationalChart(space, functions, SemialgebraicModel(domain, conditions)))


def _several(items: Any) -> list[Any]:
    if isinstance(items, set | frozenset | dict):
        raise ModelError(f"The order of {items!r:.80} is in doubt. Give a list.")
    is_several = isinstance(items, Iterable | sympy.MatrixBase) and not isinstance(items, str)
    return list(items) if is_several else [items]


def _conjuncts(condition: Any) -> Iterator[Any]:
    for part in condition.args if isinstance(condition, sympy.And) else [condition]:
        if isinstance(part, sympy.Rel) and part.rel_op != "==":
            yield part
        elif part is True or part is False:
            raise ModelError(f"A condition in where is Python's {part}, as from == or !=. Write sympy.Ne instead.")
        elif part is not sympy.true:
            raise ModelError(f"where takes SymPy inequalities in the parameters, not {part!r:.80}.")


class RationalChart(Chart):
    def __init__(self, space: EuclideanSpace, expressions: Sequence[sympy.Expr], domain: SemialgebraicModel) -> None:
        self.space = space
        self.expressions = tuple(expressions)
        self.domain = domain
        ring = PolynomialRing(domain.variables)
        self.functions = [RationalFunction.of(expression, ring) for expression in expressions]
        self.draw(random.Random(0))

    @property
    def parameters(self) -> list[str]:
        return [str(symbol) for symbol in self.domain.variables]

    def __call__(self, values: Sequence[Number]) -> State:
        zero = values[0] * 0
        return self.space.state([zero + function(values) for function in self.functions])

    def slacks(self, values: Sequence[Number]) -> Iterable[tuple[Number, bool]]:
        return self.domain.slacks(self.domain.space.state(values))

    def _is_inside(self, values: Sequence[Number]) -> bool:
        return all(value > 0 for value, _ in self.slacks(values))

    def _shortfall(self, values: Sequence[Number]) -> Number:
        return -sum(value for value, _ in self.slacks(values) if value < 0)

    @cached_property
    def _centre(self) -> list[Number]:
        """A point inside the domain, from a random descent on the shortfall, with an ever wider range of steps."""
        rng, centre = random.Random(0), [Rational(0)] * len(self.parameters)
        trial, least = centre, self._shortfall(centre)
        for attempt in range(MOST_DRAWS):
            if self._is_inside(trial):
                return trial
            if (shortfall := self._shortfall(trial)) <= least:
                centre, least = trial, shortfall
            bits = rng.randint(0, attempt // DRAWS_PER_BIT)
            trial, radius = list(centre), Rational(2) ** rng.randint(-bits, bits)
            for index in rng.sample(range(len(trial)), rng.choice((1, len(trial)))):
                trial[index] += random_rational(rng, -radius, radius)
        raise ModelError(
            f"No parameters were found that satisfy {self.domain.definition} strictly. The range of the parameters "
            "must have an interior: solve equations for a parameter, or shift a narrow range towards the origin."
        )

    def draw(self, rng: random.Random) -> list[Number]:
        radius = Rational(2)
        while not self._is_inside(values := [x + random_rational(rng, -radius, radius) for x in self._centre]):
            radius *= Rational(7, 8)
        return values


class ParametricModel(ImageModel):
    reading = "Image of a rational map"

    def __init__(self, space: EuclideanSpace, chart: RationalChart) -> None:
        self.space = space
        self._chart = chart

    @property
    def chart(self) -> RationalChart:
        return self._chart

    @property
    def definition(self) -> str:
        pairs = zip(self.variables, self.chart.expressions, strict=True)
        where = f" with {self.chart.domain.definition}" if self.chart.domain.relations else ""
        return f"{'; '.join(f'{x} = {value}' for x, value in pairs)}, for {', '.join(self.chart.parameters)}{where}"

    @property
    def fingerprint(self) -> str:
        # The definition rounds floats and very long numbers.
        chart = self.chart
        return f"{self.reading} {self.variables} {chart.parameters} {chart.functions} {chart.domain.fingerprint}"

    @property
    def shown_definition(self) -> list[Any]:
        pairs = zip(self.variables, self.chart.expressions, strict=True)
        return [*(sympy.Eq(x, value, evaluate=False) for x, value in pairs), *self.chart.domain.relations]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        if brief:
            yield from super().fragments(brief)
            return
        yield Heading(self.reading)
        yield from map(Equation, self.variables, self.chart.expressions)
        yield from (Equation(r.lhs, r.rhs, r.rel_op, "where") for r in self.chart.domain.inequalities())
        yield from self.constraints().fragments(brief)

    def preimage(self, point: Point) -> list[Number] | None:
        # Plain coordinates have no common scale, so the rounding of each is relative to its own size.
        return super().preimage(point) if point.is_exact else self._sharp_preimage(point)

    def constraints(self) -> Constraints:
        """Polynomials of the lowest degrees that define the model's Zariski closure near its generic points."""
        return Constraints(self.searched_constraints(self._rank_at()))
