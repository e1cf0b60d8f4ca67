"""Distances between sets, measured in mpmath.

Nothing here is proved. Points of one set are sampled on every face by Gauss and Newton's method, and the same method
looks for the nearest points of the other set. It shares only the factored conditions with the exact routes.
"""

import math
from collections.abc import Sequence
from itertools import combinations, islice
from typing import Any

import mpmath

from ...exact.number_fields import approximation
from ...exact.real_polynomials import Polynomial
from .conditions import NOT_ZERO, ZERO
from .pieces import Piece
from .solver import RealWork

# Distances are resolved down to the radius to this power, or to twice the degree of the conditions if that is more.
LEAST_VISIBLE_ORDER = 12
SAMPLES = 8
KEPT = 4
STARTS = 6
MAX_FACES = 16
MAX_STEPS = 90
# With more digits than these, a step is charged more.
USUAL_DIGITS = 400

Reals = list[Any]


class _Function:
    """A polynomial and its gradient in floating point."""

    def __init__(self, polynomial: Polynomial, context: Any) -> None:
        close = ((approximation(value, context.prec), powers) for powers, value in polynomial.sparse_terms)
        self.terms = [(context.mpf(int(value.p)) / int(value.q), list(powers.items())) for value, powers in close]

    def __call__(self, point: Reals) -> tuple[Any, Any, dict[int, Any]]:
        """The value, the sum of the terms' sizes, and the gradient."""
        total, size = 0, 0
        slopes: dict[int, Any] = {}
        for value, powers in self.terms:
            factors = [point[index] ** power for index, power in powers]
            term = math.prod(factors, start=value)
            total, size = total + term, size + abs(term)
            for place, (index, power) in enumerate(powers):
                if point[index]:
                    slopes[index] = slopes.get(index, 0) + term * power / point[index]
                elif power == 1:
                    slopes[index] = slopes.get(index, 0) + math.prod(
                        factors[:place] + factors[place + 1 :], start=value
                    )
        return total, size, slopes


class _Face:
    """The part of a piece where some of its inequalities are equalities."""

    def __init__(self, piece: Piece, active: Sequence[Polynomial], context: Any, work: RealWork) -> None:
        self.piece, self.context, self.work = piece, context, work
        self.equations = [_Function(p, context) for p, signs in piece.system if signs == ZERO or p in active]
        open_ended = (c for c in piece.conditions if c.signs not in (ZERO, NOT_ZERO) and c.polynomial not in active)
        self.slacks = [(_Function(polynomial, context), sum(signs)) for polynomial, signs in open_ended]
        terms = sum(len(function.terms) for function in self.equations)
        self.cost = (1e-4 + 2e-5 * terms) * max(1, context.dps / USUAL_DIGITS) ** 1.5

    def settle(self, start: Reals, radius: Any, tolerance: Any) -> Reals | None:
        """A point of the face that the shortest steps reach from a start, if they converge."""
        point, visible, last, stretch = list(start), self.piece.visible, None, 1
        for _ in range(MAX_STEPS):
            self.work.spend(self.cost)
            step = self.step(point, 1 / radius)
            length = max(map(abs, step.values()), default=0)
            if length <= tolerance:
                values = (function(point) for function in self.equations)
                if any(
                    abs(v) > tolerance * (size + sum(map(abs, slopes.values()))) * 1e3 for v, size, slopes in values
                ):
                    return None
                slacks = ((function(point), side) for function, side in self.slacks)
                return point if all(value * side >= -tolerance * size for (value, size, _), side in slacks) else None
            # Towards a multiple root the steps shrink at a steady rate, and a longer one skips many of them.
            stretch = 2 if last and stretch == 1 and 0.45 < length / last < 0.8 else 1
            last = length
            for index, change in step.items():
                point[index] -= change * stretch
            if max(map(abs, point[:visible])) > 1000 * radius:
                return None
        return None

    def step(self, point: Reals, freedom: Any, start: Reals | None = None) -> dict[int, Any]:
        """The shortest step back from a start that solves the equations' linear parts at a point, by default itself."""
        rows: list[tuple[dict[int, Any], Any]] = []
        for function in self.equations:
            value, _, slopes = function(point)
            value += sum(slope * (start[i] - point[i]) for i, slope in slopes.items()) if start else 0
            row = {i: slope * freedom if i >= self.piece.visible else slope for i, slope in slopes.items()}
            size = sum(slope * slope for slope in row.values())
            for other, target in rows:
                scale = sum(slope * other[i] for i, slope in row.items() if i in other)
                row = {i: row.get(i, 0) - scale * other.get(i, 0) for i in row.keys() | other.keys()}
                value -= scale * target
            if (rest := sum(slope * slope for slope in row.values())) > size * self.context.eps:
                norm = self.context.sqrt(rest)
                rows.append(({i: slope / norm for i, slope in row.items()}, value / norm))
        step: dict[int, Any] = {}
        for row, target in rows:
            for i, slope in row.items():
                step[i] = step.get(i, 0) + slope * target * (freedom if i >= self.piece.visible else 1)
        return step


def _faces(pieces: Sequence[Piece], context: Any, work: RealWork) -> list[_Face]:
    faces = []
    for piece in pieces:
        bounds = [p for p, signs in piece.conditions if signs not in (ZERO, NOT_ZERO)]
        # The interior and the deepest corner come first.
        sizes = dict.fromkeys([0, len(bounds), *range(len(bounds))])
        subsets = (subset for size in sizes for subset in combinations(bounds, size))
        faces += [_Face(piece, subset, context, work) for subset in islice(subsets, MAX_FACES)]
    return faces


class Sampler:
    def __init__(self, source: Sequence[Piece], target: Sequence[Piece], least: float, work: RealWork) -> None:
        degree = max((p.degree for piece in (*source, *target) for p, _ in piece.system), default=1)
        self.depth = max(LEAST_VISIBLE_ORDER, 2 * degree)
        self.context = mpmath.mp.clone()
        self.context.dps = int(-math.log10(least) * (self.depth + 2) * 1.5) + 20
        self.work = work
        self.size, self.total = source[0].visible, source[0].ring.size
        sources, self.targets = (_faces(pieces, self.context, work) for pieces in (source, target))
        rng = work.random
        # The same starts serve at every radius. Half have coordinates of unequal orders, to reach thin parts.
        starts = [
            [(rng.choice((1, -1)) * rng.uniform(0.4, 1), rng.choice(orders)) for _ in range(self.total)]
            for orders in [(1,), (1, 1, 2, 3, 9)] * (SAMPLES // 2)
        ]
        starts += [[(-value, order) for value, order in start] for start in starts]
        for axis, side in ((axis, side) for axis in range(min(self.size, SAMPLES)) for side in (1, -1)):
            starts.append([(side, 1) if i == axis else (rng.uniform(-1, 1), 9) for i in range(self.total)])
        self.trials = [(face, start) for face in sources for start in starts]

    def _norm(self, vector: Sequence[Any]) -> Any:
        return self.context.sqrt(sum(value * value for value in vector[: self.size]))

    def farthest(self, radius: Any) -> Any:
        """The greatest distance found. Each call keeps only the promising starts for the next."""
        worst, found = self.context.zero, []
        for face, start in self.trials:
            guess = [c * radius**k if i < self.size else self.context.mpf(c) / 2 for i, (c, k) in enumerate(start)]
            point = face.settle(guess, radius, radius ** (self.depth + 1))
            if point is not None and radius / 30 < (norm := self._norm(point)) < 30 * radius:
                gap = self._distance(point, radius, worst)
                # The distance is scaled as though the sample lay at exactly this radius.
                gap = radius ** (self.context.log(gap) / self.context.log(norm)) if gap > radius**self.depth else 0
                found.append((gap, face, start))
                worst = max(worst, gap)
        promising = [trial for trial in found if trial[0] > worst / 30]
        kept = promising[:KEPT] + [trial for trial in promising[KEPT:] if trial[0] == worst][:1]
        self.trials = [trial[1:] for trial in kept] or self.trials[:: 2 if len(self.trials) > 4 * KEPT else 1]
        return worst

    def _distance(self, point: Reals, radius: Any, enough: Any) -> Any:
        best, rng, tolerance = self._norm(point), self.work.random, radius ** (self.depth + 1)
        for trial in range(STARTS):
            for face in self.targets:
                shake = (0, best / 3, best * radius**3, best / 30)[trial and 1 + (trial - 1) % 3]
                start = [x + shake * rng.uniform(-1, 1) for x in point[: self.size]]
                start += [self.context.mpf(rng.uniform(-0.7, 0.7)) for _ in point[self.size :]]
                near = face.settle(start, radius, tolerance)
                if near is not None and self._gap(point, near) > max(enough, radius**self.depth):
                    near = self._slid(face, near, point, radius, tolerance)
                best = best if near is None else min(best, self._gap(point, near))
                if best <= max(enough, radius**self.depth):
                    return best
        return best

    def _slid(self, face: _Face, near: Reals, point: Reals, radius: Any, tolerance: Any) -> Reals:
        """A point of the face, moved along it for as long as that brings it closer to another."""
        for _ in range(4 * self.depth):
            start = point[: self.size] + near[self.size :]
            step = face.step(near, 1 / radius, start)
            projected = [value - step.get(index, 0) for index, value in enumerate(start)]
            shrunk = ([p + (q - p) / scale for p, q in zip(start, near, strict=True)] for scale in (1000, 8))
            settled = filter(None, (face.settle(guess, radius, tolerance) for guess in (projected, *shrunk)))
            closer = next((each for each in settled if self._gap(point, each) < 0.8 * self._gap(point, near)), None)
            if closer is None:
                break
            near = closer
        return near

    def _gap(self, first: Reals, second: Reals) -> Any:
        return self._norm([p - q for p, q in zip(first, second, strict=True)])
