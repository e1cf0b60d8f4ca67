"""Jacobians in floats and in balls, and a proof by ball arithmetic that a point has a real preimage."""

from collections.abc import Callable, Iterable, Sequence
from fractions import Fraction
from typing import Any

import flint
import numpy as np

from .numbers import Number, Rational
from .truncated import Truncated

Map = Callable[[Sequence[Number]], Iterable[Number]]

BITS = 256
RADIUS = 2.0**-110
MOST_NEWTON_STEPS = 12
# A singular value this far below the largest counts as zero.
RANK_TOLERANCE = 1e-11


class Slope(Truncated):
    """A float or a ball, with its dense gradient. Unlike an exact `Dual`, it is never known to be zero."""

    __slots__ = ("slope", "value")

    def __init__(self, value: Any, slope: Any) -> None:
        self.value = value
        self.slope = slope

    @property
    def constant(self) -> Number:
        return self.value

    @property
    def precision(self) -> int:
        return 2

    def _scalar(self, other: Number) -> Any:
        return float(other) if isinstance(self.value, float) else other

    def __add__(self, other: Number) -> "Slope":
        if type(other) is Slope:
            return Slope(self.value + other.value, self.slope + other.slope)
        return Slope(self.value + self._scalar(other), self.slope)

    def __mul__(self, other: Number) -> "Slope":
        if type(other) is Slope:
            return Slope(self.value * other.value, self.slope * other.value + other.slope * self.value)
        other = self._scalar(other)
        return Slope(self.value * other, self.slope * other)

    __radd__ = __add__
    __rmul__ = __mul__

    def inverse(self) -> "Slope":
        inverse = 1 / self.value
        return Slope(inverse, self.slope * (-inverse * inverse))


def float_jacobian(function: Map, at: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The values of a map, and its Jacobian."""
    zero = Slope(0.0, np.zeros(len(at)))
    outputs = [y if type(y) is Slope else zero + y for y in function([*map(Slope, at.tolist(), np.eye(len(at)))])]
    return np.array([y.value for y in outputs]), np.array([y.slope for y in outputs]).reshape(len(outputs), len(at))


def _ball_jacobian(function: Map, at: Sequence[Any], moving: Sequence[int]) -> tuple[list[Any], list[Any]]:
    """The values of a map on balls, and the rows of its Jacobian by the variables that are `moving`."""
    zero = Slope(flint.arb(0), flint.arb_mat(1, len(moving)))
    variables = [zero + value for value in at]
    for position, index in enumerate(moving):
        variables[index].slope = flint.arb_mat(1, len(moving))
        variables[index].slope[0, position] = 1
    outputs = [y if type(y) is Slope else zero + y for y in function(variables)]
    return [y.value for y in outputs], [y.slope.entries() for y in outputs]


def _preconditioned(rows: list[Any]) -> tuple[Any, bool]:
    """An approximate inverse C of a square matrix A of balls, and whether I - C A surely has norm below one half."""
    middle = np.array([[float(value) for value in row] for row in rows]).reshape(len(rows), len(rows))
    if not np.isfinite(middle).all():
        raise ZeroDivisionError("a ball holds a pole")
    inverse = flint.arb_mat(np.linalg.inv(middle).tolist())
    product = (inverse * flint.arb_mat(rows)).tolist()
    return inverse, all(sum(abs(x - int(i == j)) for j, x in enumerate(row)) < 0.5 for i, row in enumerate(product))


def _well_conditioned(matrix: np.ndarray, count: int) -> list[int]:
    """That many rows, each as far as can be from the span of those before."""
    chosen = []
    for _ in range(count):
        lengths = np.linalg.norm(matrix, axis=1)
        chosen.append(int(lengths.argmax()))
        unit = matrix[chosen[-1]] / lengths.max()
        matrix = matrix - np.outer(matrix @ unit, unit)
    return sorted(chosen)


def has_rank(jacobian: np.ndarray, rank: int) -> bool:
    values = np.linalg.svd(jacobian, compute_uv=False)
    return not rank or bool(values[rank - 1] > RANK_TOLERANCE * values[0])


def proves_preimage(
    chart: Map, slacks: Map, equations: Map, target: Callable[[Any], Sequence[Any]], guess: np.ndarray, rank: int
) -> bool:
    """Whether real parameters near `guess`, with positive slacks and a Jacobian of that rank, surely give the target.

    The `equations` vanish on the image and at the target, and there are as many as the coordinates less `rank`.
    `target(ball)` gives its coordinates, where `ball` converts a rational.

    A Newton map that contracts a box into itself gives parameters that match `rank` of the coordinates. Their image
    and the target then satisfy the equations, whose Jacobian in the other coordinates is regular on a box around
    both. By the mean value theorem they are the same point.
    """
    jacobian = float_jacobian(chart, guess)[1]
    rows = _well_conditioned(jacobian, rank)
    columns = _well_conditioned(jacobian[rows].T, rank)
    with flint.ctx.workprec(BITS):
        goal = [flint.arb(value) for value in target(flint.arb)]
        try:
            box = _enclose(chart, goal, [flint.arb(value) for value in guess.tolist()], rows, columns)
            if box is None or not all(value > 0 for value in _ball_jacobian(slacks, box, [0])[0]):
                return False
            rest = sorted(set(range(len(goal))).difference(rows))
            hull = [a.union(b) for a, b in zip(goal, _ball_jacobian(chart, box, [0])[0], strict=True)]
            return not rest or _preconditioned(_ball_jacobian(equations, hull, rest)[1])[1]
        except (ZeroDivisionError, np.linalg.LinAlgError):
            return False


def _enclose(chart: Map, goal: list[Any], centre: list[Any], rows: list[int], columns: list[int]) -> list[Any] | None:
    """Balls that hold parameters whose image has the goal's values in `rows`. Only `columns` move."""
    if not rows:
        return centre
    for _ in range(MOST_NEWTON_STEPS):
        box = list(centre)
        for column in columns:
            box[column] += flint.arb(0, RADIUS)
        jacobian = _ball_jacobian(chart, box, columns)[1]
        inverse, contracts = _preconditioned([jacobian[row] for row in rows])
        values = _ball_jacobian(chart, centre, [0])[0]
        step = (inverse * flint.arb_mat([[values[row] - goal[row]] for row in rows])).entries()
        if all(abs(change) < RADIUS / 4 for change in step):
            return box if contracts else None
        for column, change in zip(columns, step, strict=True):
            centre[column] = (centre[column] - change).mid()
    return None


def nearby_rational(value: float, denominator: int) -> Number:
    """The closest rational whose denominator is at most the given one."""
    return Rational(*Fraction(value).limit_denominator(denominator).as_integer_ratio())
