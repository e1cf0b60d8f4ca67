"""Bringing two models into one space."""

import random
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from copy import copy
from functools import cached_property, partial
from typing import Any

import sympy

from ..errors import LimitError, ModelError, PointError
from ..exact.numbers import NoSquareRoot, Number, Rational, to_exact
from ..exact.truncated import constant
from ..notation.names import listed
from ..notation.symbols import Coordinate
from .base import Model, admissible_point
from .charts import Chart, Patch
from .constraints import Constraints
from .spaces import EuclideanSpace, Point, Space, State, TableSpace

DRAWS = 60
SCALES = 6


def in_one_space(first: Model, second: Model) -> tuple[Model, Model]:
    """The two models on the same variables, with the same kind of state; or an error that says how they differ."""
    for model in first, second:
        if not isinstance(model, Model):
            raise ModelError(f"Expected a model, such as gaussian(graph) or discrete(graph), not {model!r:.80}.")
    if first.space.signature == second.space.signature:
        return first, second
    if isinstance(second.space, EuclideanSpace) and _names_coordinates(second.space, first.space):
        return first, Embedded(second, first.space)
    if isinstance(first.space, EuclideanSpace) and _names_coordinates(first.space, second.space):
        space = copy(second.space)
        space.reads_sequences = first.variables in (space.coordinates, space.polynomial_coordinates)
        return Embedded(first, space), second
    raise ModelError(_difference(first.space, second.space))


def _names_coordinates(plain: Space, space: Space) -> bool:
    symbols = set(plain.variables)
    if not all(isinstance(symbol, Coordinate) for symbol in symbols) or abs(len(symbols) - space.dimension) > 1:
        return False
    return symbols in (set(space.polynomial_coordinates), set(space.coordinates))


def _difference(first: Space, second: Space) -> str:
    if first.kind != second.kind:
        return f"The models have different kinds of coordinates: one lies in {first}, the other in {second}."
    sides = {"first": (first, second), "second": (second, first)}
    only = {side: [v for v in own.variables if v not in other.variables] for side, (own, other) in sides.items()}
    if any(only.values()):
        parts = [f"only the {side} has {listed(names)}" for side, names in only.items() if names]
        advice = "" if isinstance(first, EuclideanSpace) else " variables=[...] adds isolated ones."
        return f"The models need the same variables, but {' and '.join(parts)}.{advice}"
    assert isinstance(first, TableSpace) and isinstance(second, TableSpace)
    name = next(v for v in first.variables if first.levels[v] != second.levels[v])
    return f"{name} has {first.levels[name]} levels in the first model and {second.levels[name]} in the second."


def plain_state(space: Space, state: State, is_polynomial: bool) -> State:
    """A state as the values of the polynomial coordinates, or else of the log-linear parameters."""
    if is_polynomial:
        return dict(zip(space.polynomial_coordinates, space.values(state), strict=True))
    # Logarithms are rational only as series at the uniform table.
    if not space.is_origin(space.mapped(state, constant)):
        raise NoSquareRoot
    moved = space.displacement(state)
    return {space.symbol(key): moved.get(key, Rational(0)) for key in space.keys()}


class Embedded(Model):
    """A set in plain coordinates that are named `rho`, `prob` or `lam`, as a model of distributions."""

    def __init__(self, inner: Model, space: Space) -> None:
        self.inner = inner
        self.space = space
        self.reading = inner.reading
        self.is_implicit = inner.is_implicit
        self.is_polynomial = set(inner.variables) == set(space.polynomial_coordinates)

    @property
    def definition(self) -> str:
        return self.inner.definition

    @property
    def fingerprint(self) -> str:
        return f"{self.space} {self.inner.fingerprint}"

    @property
    def shown_definition(self) -> Any:
        return self.inner.shown_definition

    def _plain(self, state: State) -> State:
        return plain_state(self.space, state, self.is_polynomial)

    def _after(self, function: Callable[[State], Any], state: State) -> Any:
        return function(self._plain(state))

    def equations(self, state: State) -> Iterable[Number]:
        return self.inner.equations(self._plain(state))

    def slacks(self, state: State) -> Iterable[tuple[Number, bool]]:
        return self.inner.slacks(self._plain(state))

    def inner_point(self, point: Point) -> Point:
        if self.is_polynomial:
            return self.inner.space.point(dict(point), exact=point.is_exact)
        if not point.is_origin:
            raise ModelError(
                "A set in log-linear parameters meets exact tables only at the uniform one. "
                "Write it in cell probabilities, or with loglinear(...)."
            )
        return self.inner.space.point()

    def violation(self, point: Point) -> str | None:
        return self.inner.violation(self.inner_point(point))

    def constraints(self) -> Constraints:
        if not self.is_polynomial:
            raise LimitError("a set in log-linear parameters has no polynomial equations in the cell probabilities")
        return self.inner.constraints()

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        return self.inner.inequalities()

    @cached_property
    def chart(self) -> Chart | None:
        chart = self.inner.chart
        if chart is None or not self.is_polynomial:
            return None
        embedded = EmbeddedChart(chart, self.space)
        return embedded if embedded.search(random.Random(0)) is not None else None

    def patch(self, point: Point) -> Patch | None:
        inside = self.inner_point(point)
        patch = self.inner.patch(inside) if inside.is_rational else None
        if patch is None or (self.is_polynomial and self.chart is None):
            return None
        return Patch(patch.evidence, partial(self._after, patch.equations))


class EmbeddedChart(Chart):
    def __init__(self, inner: Chart, space: Space) -> None:
        self.inner = inner
        self.space = space

    @property
    def parameters(self) -> Sequence[str]:
        return self.inner.parameters

    def __call__(self, values: Sequence[Number]) -> State:
        plain = self.inner(values)
        return self.space.state([plain[symbol] for symbol in self.space.polynomial_coordinates])

    @cached_property
    def _centre(self) -> list[Number]:
        """For a parameter that is a coordinate, its value at the space's origin; for any other, zero."""
        origin = {str(symbol): value for symbol, value in self.space.point().items()}
        return [to_exact(origin.get(name, 0)) for name in self.parameters]

    def search(self, rng: random.Random) -> list[Number] | None:
        """Random parameters whose image lies in the space. Draws are pulled ever closer to its origin."""
        for attempt in range(DRAWS):
            drawn, scale = self.inner.draw(rng), Rational(1, 4 ** (attempt % SCALES))
            near = [centre + scale * value for centre, value in zip(self._centre, drawn, strict=True)]
            for values in drawn, near:
                with suppress(ModelError, PointError):
                    point = admissible_point(self.space, self, values)
                    if not isinstance(self.space, TableSpace) or sum(self.space.values(point.state)) == 1:
                        return values
        return None

    def draw(self, rng: random.Random) -> list[Number]:
        if (values := self.search(rng)) is None:
            raise PointError(f"No random point of the set was found among {self.space}. Give the point itself.")
        return values

    def slacks(self, values: Sequence[Number]) -> Iterable[tuple[Number, bool]]:
        return self.inner.slacks(values)
