"""A model's conditions as polynomials, and the question whether such conditions have a real solution."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import sympy

from ...answers import Answer, Evidence
from ...exact.dense import leading_minors
from ...exact.fractions import PolynomialFraction
from ...exact.number_fields import RATIONALS, as_sympy
from ...exact.numbers import Number, Rational
from ...exact.polynomials import PolynomialRing
from ...exact.real_polynomials import Ring
from ...models import Model, Point
from ...models.charts import Chart, Equations
from ...models.combined import Combination, Union
from ...models.image.homogeneous import require_few_coordinates
from ...models.spaces import CorrelationSpace, Space, State, TableSpace
from ..singular.conditions import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, Condition, Signs, System, conjunction
from ..singular.solver import RealWork, Unsettled, negated

MAX_GAUSSIAN_VARIABLES = 8

# A polynomial of a `PolynomialRing`, and the signs that it may have.
Sign = tuple[Any, Signs]


def require_small(space: Space) -> None:
    if isinstance(space, CorrelationSpace) and len(space.variables) > MAX_GAUSSIAN_VARIABLES:
        raise Unsettled(f"positive definiteness is expanded for at most {MAX_GAUSSIAN_VARIABLES} variables")
    require_few_coordinates(space)


def positive_in(space: Space, state: State) -> Iterable[Number]:
    """Numbers that are all positive exactly where the state lies in the space."""
    if isinstance(space, CorrelationSpace):
        return leading_minors(space.array(state).tolist())[1:]
    return space.values(state) if isinstance(space, TableSpace) else ()


def as_system(signs: Iterable[Sign], ring: PolynomialRing) -> System:
    target = Ring(ring.context.nvars())
    return tuple(
        Condition(target.from_terms({tuple(map(int, powers)): x for powers, x in ring(polynomial).terms()}), allowed)
        for polynomial, allowed in signs
    )


def real_solution(signs: Iterable[Sign], ring: PolynomialRing, work: RealWork, outside: Iterable[System] = ()) -> Any:
    """Real algebraic values that have the signs, and meet no system of `outside`; None if there are none."""
    assertions = [conjunction(as_system(signs, ring)), *(negated(conjunction(system)) for system in outside)]
    found = work.real_solution(assertions, ring.context.nvars(), RATIONALS, share=0.5)
    return None if found is None else found[1]


def is_explicit(model: Model) -> bool:
    """Whether the model is built by `&` and `|` from models that their equations and inequalities define."""
    return all(map(is_explicit, model.parts)) if isinstance(model, Combination) else model.is_implicit


class UnknownPoint:
    """A state in unknowns that runs over a model. The ring has `spare` more unknowns, after the first `size`."""

    def __init__(self, model: Model, spare: int = 0) -> None:
        self.space = space = model.space
        if not model.is_implicit and model.chart is None:
            raise Unsettled("the smaller model has no chart, and no equations that define it")
        require_small(space)
        chart = None if model.is_implicit else model.chart
        self.function = chart or space.chart(space.point())
        self.size = len(chart.parameters) if chart else space.dimension
        self.ring = PolynomialRing(sympy.symbols(f"x:{self.size + spare}"))
        self.unknowns = [self._fraction(x) for x in self.ring.generators.values()]
        self.state = self.function(self.unknowns[: self.size])
        self.conditions = [self._sign(value, POSITIVE) for value in positive_in(space, self.state)]
        self.conditions += (
            self._admissible(chart, self.unknowns[: self.size], self.state) if chart else self._stated(model)
        )

    def _fraction(self, value: Number) -> PolynomialFraction:
        return value if isinstance(value, PolynomialFraction) else PolynomialFraction(self.ring(value), self.ring(1))

    def _sign(self, value: Number, signs: Signs) -> Sign:
        fraction = self._fraction(value)
        return fraction.numerator * (1 if signs in (ZERO, NOT_ZERO) else fraction.denominator), signs

    def _slacks(self, slacks: Iterable[tuple[Number, bool]]) -> list[Sign]:
        return [self._sign(value, POSITIVE if strict else NOT_NEGATIVE) for value, strict in slacks]

    def _stated(self, model: Model) -> list[Sign]:
        zeros = [self._sign(value, ZERO) for value in model.equations(self.state)]
        return zeros + self._slacks(model.slacks(self.state))

    def _admissible(self, chart: Chart, unknowns: list[PolynomialFraction], image: State) -> list[Sign]:
        defined = ((self._fraction(value).denominator, NOT_ZERO) for value in self.space.entries(image))
        return [*self._slacks(chart.slacks(unknowns)), *defined]

    def zeros(self, equations: Equations) -> System:
        return as_system((self._sign(value, ZERO) for value in equations(self.state)), self.ring)

    def cases(self, model: Model) -> list[System]:
        """The alternative conditions for the point to lie in an explicit model."""
        if isinstance(model, Union):
            return [case for part in model.parts for case in self.cases(part)]
        if isinstance(model, Combination):
            return [sum(choice, ()) for choice in product(*map(self.cases, model.parts))]
        return [as_system(self._stated(model), self.ring)]

    def preimage_conditions(self, space: Space, chart: Chart) -> System:
        """The conditions for the spare unknowns to be parameters of a chart that give the point."""
        hidden = self.unknowns[self.size :]
        image = chart(hidden)
        pairs = zip(space.values(self.state), space.values(image), strict=True)
        matches = [self._sign(self._fraction(own) - other, ZERO) for own, other in pairs]
        return as_system(matches + self._admissible(chart, hidden, image), self.ring)

    def always_meets(self, cases: list[System], work: RealWork) -> Answer:
        """Whether each point of the model meets one of the cases. The witness of a no is a point that meets none."""
        if (values := real_solution(self.conditions, self.ring, work, cases)) is None:
            method = "z3 shows that no real point of the smaller model fails the larger's conditions"
            return Answer(True, Evidence(method))
        if not all(isinstance(value, Rational) for value in values):
            values = [as_sympy(value) for value in values]
        witness = Point(self.space, self.function(values[: self.size]))
        return Answer(False, Evidence("at the witness, a condition of the larger model fails"), witness)
