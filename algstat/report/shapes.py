"""A model within a box of two or three coordinates, as points, segments and triangles."""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
import sympy
from scipy.spatial import KDTree

from ..errors import ModelError
from ..exact.numbers import to_float
from ..exact.polynomials import PolynomialRing, terms_of
from ..models import Model, Point
from ..models.combined import Union
from ..models.spaces import CorrelationSpace, TableSpace
from ..models.spaces.interactions import from_effects, to_effects
from .meshes import Function, clipped, grid, projected, sign_changes

# Grid points along a side, by the number of coordinates. They are even, so that no plane of symmetry holds any.
_SIDE = {1: 4000, 2: 120, 3: 30}
_SEEDS = 2500


Terms = list[tuple[Mapping[int, int], float]]


def _float_terms(polynomial: Any) -> Terms:
    """Its terms, divided by the largest coefficient so that floats hold them. The zeros and the signs stay."""
    terms = terms_of(polynomial)
    largest = max((abs(coefficient) for _, coefficient in terms), default=1)
    return [(powers, to_float(coefficient / largest)) for powers, coefficient in terms]


def _evaluated(terms: Terms, values: Sequence[Any]) -> Any:
    return sum(size * math.prod(values[i] ** power for i, power in powers.items()) for powers, size in terms)


@dataclass(frozen=True)
class Window:
    """The box around a point in which some coordinates vary, and the others stay as they are at the point."""

    point: Point
    coordinates: Sequence[sympy.Symbol]
    radius: float

    @property
    def space(self) -> Any:
        return self.point.space

    @cached_property
    def _base(self) -> np.ndarray:
        """All the coordinates of the point."""
        if isinstance(self.space, TableSpace):
            return to_effects(np.log(np.asarray(self.point))).ravel()
        return np.array([float(value) for value in self.point.values()])

    @cached_property
    def positions(self) -> list[int]:
        space, keys = self.space, list(map(self.space.key, self.coordinates))
        if isinstance(space, TableSpace):
            return [int(np.ravel_multi_index(space.index(key, space.variables), space.shape)) for key in keys]
        return [space.coordinates.index(space.symbol(key)) for key in keys]

    @property
    def centre(self) -> np.ndarray:
        return self._base[self.positions]

    @cached_property
    def _log_table(self) -> np.ndarray:
        """A row for the logarithms of the cells at the point, and one for the effect of each coordinate on them."""
        rows = np.zeros((len(self.positions), len(self._base)))
        rows[range(len(rows)), self.positions] = 1
        return np.array([from_effects(row.reshape(self.space.shape)).ravel() for row in (self._base, *rows)])

    def values(self, places: np.ndarray) -> list[Any]:
        """The polynomial coordinates at places in the box."""
        if isinstance(self.space, TableSpace):
            cells = np.exp(self._log_table[0] + (places - self.centre) @ self._log_table[1:])
            return list(np.moveaxis(cells / cells.sum(-1, keepdims=True), -1, 0))
        values = list(self._base)
        for axis, position in enumerate(self.positions):
            values[position] = places[..., axis]
        return values

    def function(self, polynomial: Any) -> Function:
        terms = _float_terms(polynomial)
        return lambda places: _evaluated(terms, self.values(places)) + np.zeros(places.shape[:-1])

    @property
    def walls(self) -> list[Function]:
        """Slacks for the box and, among correlations, for the positive definite matrices."""

        def wall(axis: int, side: int, places: np.ndarray) -> np.ndarray:
            return self.radius - side * (places[..., axis] - self.centre[axis])

        box: list[Function] = [partial(wall, axis, side) for axis in range(len(self.positions)) for side in (1, -1)]
        return [*box, self._least_eigenvalue] if isinstance(self.space, CorrelationSpace) else box

    def _least_eigenvalue(self, places: np.ndarray) -> np.ndarray:
        size = len(self.space.variables)
        matrices = np.zeros((*places.shape[:-1], size, size)) + np.eye(size)
        for (i, j), value in zip(self.space.keys(), self.values(places), strict=True):
            matrices[..., j, i] = value
        return np.linalg.eigvalsh(matrices)[..., 0]


def shapes(model: Model, window: Window) -> list[np.ndarray]:
    """Arrays of simplices with one, two or three vertices. A solid in three coordinates is shown by its boundary."""
    if isinstance(model, Union):
        return [shape for part in model.parts for shape in shapes(part, window)]
    with np.errstate(all="ignore"):
        found = _solutions(model, window) if model.is_implicit else _image(model, window)
        return [kept for shape in found if len(kept := clipped(shape, window.walls))]


def _solutions(model: Model, window: Window) -> Iterator[np.ndarray]:
    ring, size = PolynomialRing(window.space.polynomial_coordinates), len(window.positions)
    seeds = window.centre + window.radius * np.random.default_rng(0).uniform(-1, 1, (_SEEDS, size))
    points, cells = grid([middle + window.radius * np.linspace(-1, 1, _SIDE[size]) for middle in window.centre])
    spacing = 2 * window.radius / (_SIDE[size] - 1)

    def is_zero(polynomial: Any) -> bool:
        """Whether it vanishes throughout the window, up to the rounding of its terms."""
        sizes = [abs(value) for value in window.values(seeds[:8])]
        bound = _evaluated([(powers, abs(value)) for powers, value in _float_terms(polynomial)], sizes)
        return bool((abs(window.function(polynomial)(seeds[:8])) <= 1e-12 * bound).all())

    def surfaces(polynomial: Any) -> list[np.ndarray]:
        return [sign_changes(points, cells, window.function(factor)) for factor, _ in polynomial.factor()[1]]

    zeros = [p for p in (ring.fraction(constraint)[0] for constraint in model.constraints()) if not is_zero(p)]
    signs = [ring.fraction(relation.gts - relation.lts)[0] for relation in model.inequalities()]
    slacks = list(map(window.function, signs))
    if not zeros:
        if size == 2:
            yield clipped(points[cells], slacks)
        for index, sign in enumerate(signs):
            yield from (clipped(face, slacks[:index] + slacks[index + 1 :]) for face in surfaces(sign))
        if size == 3 and not signs:
            yield seeds[:, None]
        return
    equations, drawn = list(map(window.function, zeros)), [np.full((1, size), 1e100)]
    # A hypersurface of the model is one of its first equation on which the others hold too.
    for face in surfaces(zeros[0]):
        middles = face.mean(1)
        if len(zeros) > 1:
            is_kept = np.linalg.norm(projected(middles, equations, window.radius) - middles, axis=1) < spacing / 8
            # Otherwise it is only the strip of the face along a curve.
            face = face[is_kept] if is_kept.sum() > len(face) / 2 else face[:0]
        drawn.append(face.mean(1))
        yield clipped(face, slacks)
    # The rest has a lower dimension, or is where an equation touches zero without crossing it.
    dots = projected(seeds, equations, window.radius)
    dots = dots[np.isfinite(dots).all(1)]
    dots = dots[KDTree(np.concatenate(drawn)).query(dots)[0] > spacing]
    yield clipped(np.unique((dots / spacing * 20).round(), axis=0)[:, None] * spacing / 20, slacks)


def _image(model: Model, window: Window) -> Iterator[np.ndarray]:
    """A grid of one or two parameters, or a random cloud of more, under the chart."""
    chart, space = model.chart, window.space
    if chart is None or isinstance(space, TableSpace) or len(window.positions) < space.dimension:
        raise ModelError(
            f"This model ({model.reading}) is not defined by its equations, so it can be drawn only from a "
            "parametrisation, in a space that has just two or three coordinates, and not for tables."
        )

    def image(parameters: list[float]) -> list[float]:
        try:
            if all(to_float(value) > 0 for value, _ in chart.slacks(parameters)):
                return [to_float(value) for value in space.values(chart(parameters))]
        except (ZeroDivisionError, OverflowError, ValueError):
            pass
        return [np.nan] * space.dimension

    count = len(chart.parameters)
    if count in (1, 2):
        parameters, cells = grid([np.tan(np.linspace(-1.55, 1.55, _SIDE[count])) / 2] * count)
        samples = parameters.tolist()
    else:
        rng, cells = random.Random(0), np.arange(2 * _SEEDS)[:, None]
        samples = [[to_float(value) * rng.lognormvariate(0.5, 0.7) for value in chart.draw(rng)] for _ in cells]
    simplices = np.array(list(map(image, samples)))[:, window.positions][cells]
    # A long simplex spans a pole, and one with a NaN leaves the admissible parameters.
    yield simplices[np.ptp(simplices, axis=1).max(1) < window.radius]
