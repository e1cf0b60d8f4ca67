"""A manifold near a point: the image of a rational chart, cut by equations.

Of the equations, a maximal set with independent gradients is *selected*. It defines the manifold, and can be solved
for as many of the chart's parameters, as power series in the others. Any further equations *remain*.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, islice

from ...budget import Budget
from ...exact.duals import dual_variables, gradient
from ...exact.echelon import independent_rows, row_reduce
from ...exact.linear import Elimination, Vector, dot
from ...exact.numbers import Field, Number
from ...exact.series import Series, SeriesRing
from ...exact.truncated import Truncated
from ...models.charts import Equations
from ...models.spaces import State

# Entries cost memory as well as time. At this price the default budget buys about a gigabyte of them.
SECONDS_PER_ENTRY = 6e-6
SECONDS_PER_ROW = 3e-6


def gradients(values: Iterable[Number], budget: Budget) -> list[Vector]:
    rows = []
    for value in values:
        rows.append(gradient(value))
        budget.spend(SECONDS_PER_ROW + SECONDS_PER_ENTRY * len(rows[-1]))
    return rows


def joined(first: Equations, second: Equations) -> Equations:
    return lambda state: chain(first(state), second(state))


@dataclass(frozen=True)
class Locus:
    """The points of a chart near its centre where some equations vanish."""

    chart: Callable[[Sequence[Number]], State]
    centre: Sequence[Number]
    equations: Equations | None = None

    def cut(self, equations: Equations) -> "Locus":
        return Locus(self.chart, self.centre, joined(self.equations, equations) if self.equations else equations)

    def jacobian(self, field: Field, budget: Budget) -> list[Vector]:
        values = self.equations(self.chart(dual_variables(field, self.centre))) if self.equations else ()
        return gradients(values, budget)


class Germ:
    """The manifold that the selected equations of a locus define, over a field."""

    def __init__(self, locus: Locus, field: Field, budget: Budget) -> None:
        self.locus = locus
        self.field = field
        self.budget = budget
        self.centre = [field(value) for value in locus.centre]
        rows = locus.jacobian(field, budget)
        self.selected = independent_rows(rows, field, budget)
        self.remaining = len(rows) - len(self.selected)
        # Reducing [J | I] finds the parameters to solve for, and the inverse of their block of J.
        size = len(self.centre)
        reduced = row_reduce([rows[i] | {size + k: 1} for k, i in enumerate(self.selected)], field, budget)
        self._inverse = {j: {k - size: value for k, value in row.items() if k >= size} for j, row in reduced.items()}
        self.solved = list(reduced)
        self.free = [j for j in range(size) if j not in reduced]

    @property
    def dimension(self) -> int:
        return len(self.free)

    def selected_at(self, parameters: Sequence[Number]) -> list[Number]:
        if not self.selected:
            return []
        assert self.locus.equations is not None
        values = list(islice(self.locus.equations(self.locus.chart(parameters)), self.selected[-1] + 1))
        return [values[i] for i in self.selected]

    def _corrections(self, residuals: Sequence[Number]) -> Vector:
        errors = {k: value for k, value in enumerate(residuals) if value}
        return {j: step for j, row in self._inverse.items() if (step := dot(row, errors))}

    def lift(self, offsets: Sequence[Number], zero: Truncated) -> list[Number]:
        """All the parameters, over the truncated ring of `zero`, when the free ones move by these offsets."""
        parameters = [zero + value for value in self.centre]
        for j, offset in zip(self.free, offsets, strict=True):
            parameters[j] += offset
        return self._settled(parameters, zero.precision - 1)

    def _settled(self, parameters: list[Number], steps: int) -> list[Number]:
        """Each step with the Jacobian at the centre gains at least one order."""
        for _ in range(steps):
            if not (corrections := self._corrections(self.selected_at(parameters))):
                break
            for j, step in corrections.items():
                parameters[j] -= step
        return parameters

    def line(self, direction: Sequence[Number], ring: SeriesRing) -> list[Series]:
        """The curve on which the free parameters move in a straight line."""
        return self.lift([ring([0, slope]) for slope in direction], ring([]))

    def extended(self, curve: Sequence[Series], ring: SeriesRing) -> list[Series]:
        """A curve from `line`, to a higher precision: at most twice its own, if any parameter is solved for."""
        known = curve[0].precision
        parameters = [ring.recut(series) for series in curve]
        if not self.solved or len(self.solved) >= known:
            return self._settled(parameters, ring.precision - known)
        residuals = self.selected_at(parameters)
        if not any(residuals):
            return parameters
        # Newton's step. Moving a parameter by t^known gives its column of the Jacobian, to the precision needed.
        zero, nudge = ring([]), ring([1]).shifted(known)
        rows: dict[int, Vector] = {j: {} for j in self.solved}
        for j in self.solved:
            moved = self.selected_at([*parameters[:j], parameters[j] + nudge, *parameters[j + 1 :]])
            column = [(zero + after - before).shifted(-known) for after, before in zip(moved, residuals, strict=True)]
            for i, value in self._corrections(column).items():
                rows[i][j] = value
        for j, step in Elimination(rows, self.solved).solve(self._corrections(residuals)).items():
            parameters[j] -= step
        return parameters
