"""Homogeneous coordinates, in which the ideal of every model is graded."""

from collections.abc import Sequence
from functools import cached_property
from itertools import combinations

import sympy

from ...errors import LimitError
from ...exact.numbers import Number
from ..charts import Chart
from ..spaces import CorrelationSpace, Space, State, TableSpace

MAX_COORDINATES = 1024


def require_few_coordinates(space: Space) -> None:
    if space.dimension >= MAX_COORDINATES:
        raise LimitError(f"Ideals are limited to fewer than {MAX_COORDINATES:,} coordinates, not {space.dimension:,}.")


class Homogeneous:
    """The polynomial coordinates of a space, and after them `extra` more, which are 1 in the space itself.

    They are the variances of a Gaussian. A table needs none, and plain coordinates need one.
    """

    def __init__(self, space: Space) -> None:
        require_few_coordinates(space)
        self.space = space
        self.is_gaussian = isinstance(space, CorrelationSpace)
        self.scales = len(space.variables) if self.is_gaussian else 1
        self.extra = 0 if isinstance(space, TableSpace) else self.scales

    @cached_property
    def symbols(self) -> tuple[sympy.Expr, ...]:
        """What each coordinate is in the space."""
        return (*self.space.polynomial_coordinates, *[sympy.S.One] * self.extra)

    def vector(self, state: State) -> list[Number]:
        names = self.space.variables
        if self.is_gaussian:
            return [*(state[u].get(v, 0) for u, v in combinations(names, 2)), *(state[v][v] for v in names)]
        values = self.space.values(state)
        return [*values, *[values[0] * 0 + 1] * self.extra]

    def scaled(self, state: State, scales: Sequence[Number]) -> list[Number]:
        factors = [*scales] * len(self.symbols)
        if self.is_gaussian:
            factors = [*(s * t for s, t in combinations(scales, 2)), *(s * s for s in scales)]
        return [factor * value for factor, value in zip(factors, self.vector(state), strict=False)]


class Cone:
    """The cone over a chart's image: the chart, with a further parameter for each scale."""

    def __init__(self, space: Space, chart: Chart) -> None:
        self.coordinates = Homogeneous(space)
        self.chart = chart
        self.count = len(chart.parameters) + self.coordinates.scales

    def __call__(self, values: Sequence[Number]) -> list[Number]:
        scales = self.coordinates.scales
        return self.coordinates.scaled(self.chart(values[scales:]), values[:scales])
