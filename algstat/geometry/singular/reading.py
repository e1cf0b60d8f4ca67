"""A model's conditions as polynomials, and a frame of coordinates centred at a point."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, product
from math import prod
from typing import Any

import sympy

from ...errors import LimitError
from ...exact.fractions import PolynomialFraction
from ...exact.linear import Vector, transposed
from ...exact.number_fields import RATIONALS, RealField, as_sympy, sign
from ...exact.numbers import NoSquareRoot, Number, to_sympy
from ...exact.polynomials import PolynomialRing, RationalFunction
from ...exact.real_polynomials import Polynomial, Ring
from ...models.base import Model
from ...models.charts import LiftedCone
from ...models.combined import Intersection, Union
from ...models.embedded import Embedded, plain_state
from ...models.spaces import Point, State
from .conditions import NOT_NEGATIVE, NOT_ZERO, POSITIVE, ZERO, Condition, System, factored
from .solver import RealWork
from .spans import axes, inverse

MAX_COORDINATES = 250
LONG_TERMS = 200


def require_few(count: int) -> None:
    if count > MAX_COORDINATES:
        raise LimitError(f"singular points are studied in at most {MAX_COORDINATES} coordinates, not {count:,}")


def is_combined(model: Model) -> bool:
    """Whether the model is a union or an intersection."""
    return is_combined(model.inner) if isinstance(model, Embedded) else isinstance(model, Intersection | Union)


def hidden_count(model: Model | LiftedCone) -> int:
    """How many parameters the model's conditions need."""
    if isinstance(model, LiftedCone):
        return model.hidden
    if isinstance(model, Embedded):
        return hidden_count(model.inner)
    if isinstance(model, Intersection | Union):
        return (sum if isinstance(model, Intersection) else max)(map(hidden_count, model.parts))
    return 0 if model.is_implicit or model.chart is None else len(model.chart.parameters)


def unknowns(variables: Iterable[Polynomial]) -> list[PolynomialFraction]:
    """Variables of a ring over the rationals, as numbers that a model can take."""
    return [as_fraction(variable.raw, variable.ring) for variable in variables]


def as_fraction(value: Number, ring: Ring) -> PolynomialFraction:
    return value if isinstance(value, PolynomialFraction) else PolynomialFraction(ring(0).raw + value, ring(1).raw)


def _parts(value: Number, ring: Ring) -> tuple[Polynomial, Polynomial]:
    """The numerator and the denominator."""
    fraction = as_fraction(value, ring)
    return Polynomial(ring, fraction.numerator), Polynomial(ring, fraction.denominator)


def _stated(
    equations: Iterable[Number], slacks: Iterable[tuple[Number, bool]], ring: Ring, work: RealWork
) -> Iterator[Condition]:
    zeros = ((value, ZERO) for value in equations)
    for value, signs in chain(zeros, ((value, POSITIVE if strict else NOT_NEGATIVE) for value, strict in slacks)):
        numerator, denominator = _parts(value, ring)
        work.spend(1e-3 + 3e-5 * len(numerator))
        yield Condition(numerator if signs == ZERO else numerator * denominator, signs)


def systems_of(model: Model, state: State, ring: Ring, hidden: int | None, work: RealWork) -> list[System]:
    """Alternative conditions for a state of ratios to lie in the model, with parameters from the variable `hidden`.

    With no place for parameters, they are the conditions that the model states, which may hold on a larger set.
    """
    if isinstance(model, Embedded):
        return systems_of(model.inner, plain_state(model.space, state, model.is_polynomial), ring, hidden, work)
    if isinstance(model, Union):
        return [system for part in model.parts for system in systems_of(part, state, ring, hidden, work)]
    if isinstance(model, Intersection):
        each = []
        for part in model.parts:
            each.append(systems_of(part, state, ring, hidden, work))
            hidden = None if hidden is None else hidden + hidden_count(part)
        work.spend(1e-3 * prod(map(len, each)))
        return [sum(choice, ()) for choice in product(*each)]
    if model.is_implicit or hidden is None:
        return [tuple(_stated(model.equations(state), model.slacks(state), ring, work))]
    if model.chart is None:
        raise LimitError("the model has neither a chart nor equations that define it")
    parameters = unknowns(ring.variables[hidden : hidden + hidden_count(model)])
    images = [as_fraction(value, ring) for value in model.space.array(model.chart(parameters)).flat]
    gaps = [image - value for image, value in zip(images, model.space.array(state).flat, strict=True)]
    if any(gap and gap.numerator.is_constant() and gap.denominator.is_constant() for gap in gaps):
        # The chart gives correlations, and the state has other variances.
        raise NoSquareRoot
    defined = (Condition(_parts(image, ring)[1], NOT_ZERO) for image in images)
    slacks = () if model.chart.is_range_implied else model.chart.slacks(parameters)
    return [tuple(dict.fromkeys([*_stated(gaps, slacks, ring, work), *defined]))]


class Centring:
    """Coordinates u that vanish at a point, and in which a direction has its coordinates times `units`.

    They are linear in the space's parameters. Correlations are taken at the point's own variances, unless `plain`.
    """

    def __init__(self, point: Point, *, plain: bool = False) -> None:
        space = self.space = point.space
        require_few(space.dimension)
        self.point = point
        self.size = space.dimension
        self.keys = list(space.keys())
        self.state: Callable[[Sequence[Number]], State] = space.chart(point)
        self.units = [sympy.S.One] * self.size
        self.is_tabular = len(space.polynomial_coordinates) > self.size
        if self.is_tabular:
            values = space.parameters(point.state)
        elif point.is_rational and not plain:
            values, self.units = space.parameters(point.state), [space.unit(key, point) for key in self.keys]
        else:
            values, self.state = list(point.values()), space.state
        self.field, self.centre = RATIONALS.including(values)
        self.steps = self._steps()

    def _steps(self) -> list[Vector]:
        """The change in each parameter, as a linear form in u."""
        if not self.is_tabular:
            return axes(self.size)
        *cells, last = self.space.polynomial_coordinates
        place = {key: index for index, key in enumerate(self.keys)}
        columns = []
        for cell in cells:
            moved = self.space.direction({cell: 1, last: -1}, self.point)
            self.field, values = self.field.including(list(map(to_sympy, moved.values())))
            columns.append({place[key]: value for key, value in zip(moved, values, strict=True)})
        rows = transposed((k, {i: self.field(value) for i, value in c.items()}) for k, c in enumerate(columns))
        return inverse([rows[index] for index in range(self.size)])

    def systems(
        self, model: Model | LiftedCone, hidden: int, first: int | None, work: RealWork, *, inequalities: bool = True
    ) -> list[System]:
        """`systems_of` the model in u and `hidden` more variables, of which its own start at `first`."""
        require_few(hidden)
        rational = Ring(self.size + hidden)
        variables = unknowns(rational.variables)
        if isinstance(model, LiftedCone):
            if first is None:
                return []
            own = variables[self.size + first :][: model.hidden]
            slacks = ((slack, False) for slack in model.slacks(own))
            return [tuple(_stated(model.equations(variables[: self.size], own), slacks, rational, work))]
        state = self.state(variables[: self.size])
        state = self.space.mapped(state, lambda value: as_fraction(value, rational))
        found = systems_of(model, state, rational, None if first is None else self.size + first, work)
        found = [tuple(c for c in system if inequalities or c.signs == ZERO) for system in found]
        if self.field.degree > 1:
            # Factors are found before the irrational numbers enter.
            found = list(work.charged((case for each in found for case in factored(each, self._sign_at_centre)), 1e-3))
        found = [tuple(map(self._lean, system)) for system in found]
        return [self._centred(system, rational.size) for system in work.charged(found, 1e-4)]

    def _lean(self, condition: Condition) -> Condition:
        """A long equation without its repeated factors, and those that do not vanish at the point."""
        polynomial, signs = condition
        if signs != ZERO or len(polynomial) < LONG_TERMS:
            return condition
        factors = (factor for factor, _ in polynomial.factors[1] if not self._sign_at_centre(factor))
        return Condition(prod(factors, start=polynomial.ring(1)), ZERO)

    def _centred(self, system: System, size: int) -> System:
        ring = Ring(size, self.field)
        images = [ring.linear(step) + value for step, value in zip(self.steps, self.centre, strict=True)]
        return tuple(Condition(p.at([*images, *ring.variables[self.size :]], ring), signs) for p, signs in system)

    def vanishing(self, polynomials: Iterable[sympy.Expr]) -> System:
        """Equations in the space's polynomial coordinates, as equations in u, for a `plain` frame."""
        ring, symbols = Ring(self.size), self.space.polynomial_coordinates
        values = self.space.values(self.state(unknowns(ring.variables)))
        functions = (RationalFunction.of(polynomial, PolynomialRing(symbols)) for polynomial in polynomials)
        return self._centred(tuple(Condition(_parts(f(values), ring)[0], ZERO) for f in functions), self.size)

    def _sign_at_centre(self, polynomial: Polynomial) -> int:
        if max(polynomial.support, default=0) >= self.size:
            return 0
        return sign(polynomial.value([*self.centre, *[0] * (polynomial.ring.size - self.size)], self.field))

    def vector(self, direction: dict[Any, sympy.Expr]) -> tuple[RealField, list[Number]]:
        """A direction of the space, in u."""
        return self.field.including([direction.get(key, 0) * u for key, u in zip(self.keys, self.units, strict=True)])

    def direction(self, vector: Vector) -> dict[sympy.Symbol, sympy.Expr]:
        """The inverse of `vector`, by the symbols of the coordinates."""
        return {self.space.symbol(key): as_sympy(vector.get(i, 0)) / self.units[i] for i, key in enumerate(self.keys)}

    @property
    def symbols(self) -> list[sympy.Expr]:
        """u in the symbols of a direction."""
        return [self.space.symbol(key) * unit for key, unit in zip(self.keys, self.units, strict=True)]
