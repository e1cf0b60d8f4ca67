"""A manifold as a graph over its tangent space. Vectors are in the units of `Space.displacement`."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

from ...budget import Budget
from ...exact.duals import dual_variables
from ...exact.echelon import row_reduce
from ...exact.linear import Vector, combination, transposed
from ...exact.numbers import QQ, Number
from ...exact.series import SeriesRing, coefficient
from ...exact.truncated import Truncated
from ...models import Point
from ...models.spaces import Key, State
from .germs import Germ, Locus, gradients

# Columns sort by these, and then by key, so that pivots are the preferred coordinates where they can be.
_PREFERRED, _OTHER, _PARAMETER = range(3)


class Frame:
    """The exact tangent space of a locus. The *tangent coordinates* are free on it, and preferred ones come first."""

    def __init__(self, locus: Locus, point: Point, preferred: Iterable[Key], budget: Budget) -> None:
        self.point = point
        self.germ = Germ(locus, QQ, budget)
        self._preferred = set(preferred)
        self._offsets = dual_variables(QQ, [0] * self.germ.dimension)

    @cached_property
    def _columns(self) -> dict[tuple[int, Any], Number]:
        """The coordinates that move, as duals in the free parameters of the chart."""
        if not self._offsets:
            return {}
        state = self.germ.locus.chart(self.germ.lift(self._offsets, self._offsets[0] * 0))
        moved = self.point.space.displacement(state)
        return {(_PREFERRED if key in self._preferred else _OTHER, key): value for key, value in moved.items()}

    def _reduced(self, columns: Mapping[tuple[int, Any], Number]) -> dict[tuple[int, Any], Vector]:
        slopes = zip(columns, gradients(columns.values(), self.germ.budget), strict=True)
        return row_reduce(list(transposed(slopes).values()), QQ, self.germ.budget)

    @cached_property
    def basis(self) -> dict[Key, Vector]:
        """For each tangent coordinate, the vector with a one there and zeros in the others."""
        rows = self._reduced(self._columns).items()
        return dict(sorted((key, {other: x for (_, other), x in row.items()}) for (_, key), row in rows))

    @cached_property
    def moves(self) -> dict[Key, Vector]:
        """The preimages of `basis` in the free parameters. Most often the preferred coordinates suffice for these."""
        parameters = {(_PARAMETER, j): offset for j, offset in zip(self.germ.free, self._offsets, strict=True)}
        rows = self._reduced({column: x for column, x in self._columns.items() if column[0] == _PREFERRED} | parameters)
        if any(kind == _PARAMETER for kind, _ in rows):
            rows = self._reduced(self._columns | parameters)
        moves = ((key, {j: x for (kind, j), x in row.items() if kind == _PARAMETER}) for (_, key), row in rows.items())
        return dict(sorted(moves))

    def direction(self, weights: dict[Key, Number], germ: Germ) -> list[Number]:
        """How the free parameters of a germ of the same locus move, along a tangent vector."""
        moves = combination(weights, self.moves)
        return [moves.get(j, 0) for j in germ.free]

    def state(self, weights: dict[Key, Number], zero: Truncated, germ: Germ) -> State:
        """A point of the locus, over a truncated ring, whose tangent coordinates are `weights` to first order."""
        return germ.locus.chart(germ.lift(self.direction(weights, germ), zero))

    def vector(self, weights: dict[Key, Number]) -> Vector:
        """The tangent vector with these tangent coordinates."""
        ring = SeriesRing(QQ, 2)
        state = self.state({key: ring([0, weight]) for key, weight in weights.items()}, ring([]), self.germ)
        return {key: coefficient(value, 1) for key, value in self.point.space.displacement(state).items()}

    def exact_state(self, weights: dict[Key, Number], zero: Truncated) -> State:
        """The point of the locus whose tangent coordinates are `weights` to all orders."""
        aim = dict(weights)
        for _ in range(zero.precision):
            state = self.state(aim, zero, self.germ)
            moved = self.point.space.displacement(state)
            errors = {key: weights.get(key, 0) - moved.get(key, 0) for key in self.moves}
            if not any(errors.values()):
                break
            aim = {key: aim.get(key, 0) + error for key, error in errors.items()}
        return state
