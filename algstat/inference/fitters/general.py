"""Fitting any model: through its chart, from its equations, or as the best of its parts."""

import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations_with_replacement
from typing import Any

import numpy as np

from ...graphs import Edge
from ...models import Model
from ...models.embedded import Embedded
from ...models.spaces import State, TableSpace
from ...models.spaces.factors import Distribution
from ...models.spaces.interactions import to_effects
from ...models.statements import IndependenceModel
from ...models.tables.loglinear import LoglinearModel
from ...models.tables.nested import NestedModel
from ...notation.symbols import prob
from ..likelihoods import Gaussian, Likelihood, Multinomial
from ..matrices import flattened, orthonormal
from .descent import ChartPart, Image
from .gaussian import symmetric_units
from .parts import Part, Solution
from .stepping import Batch, boxed, stacked, stepped, unstepped

# A smaller singular value of unit normals may come from an equation with a repeated root, which is met only roughly.
CLEARLY_INDEPENDENT = 0.02
ROUNDED_SLOPE = 1e-13
# Parts of a union tie if their divergences are this close.
TIED = 1e-14


def _conditions(model: Model, whole: Likelihood, distribution: np.ndarray) -> Iterator[tuple[Any, bool]]:
    """The model's equations and slacks at (..., data set, direction), each with whether it is a slack."""
    state: State
    if isinstance(whole, Gaussian):
        state = {
            u: dict(zip(whole.names, row, strict=True)) for u, row in zip(whole.names, boxed(distribution), strict=True)
        }
    elif isinstance(model, IndependenceModel | LoglinearModel | NestedModel):
        state = Distribution.of_table(whole.names, distribution)
    elif isinstance(model, Embedded) and isinstance(space := model.space, TableSpace) and not model.is_polynomial:
        effects = to_effects(np.log(distribution), len(whole.names))
        state = {space.symbol(key): Batch(effects[space.index(key, whole.names)]) for key in space.keys()}
        model = model.inner
    else:
        state = Distribution.of_table(whole.names, boxed(distribution))
    yield from ((value, False) for value in model.equations(state))
    yield from ((value, True) for value, _ in model.slacks(state))


class _Constrained(ChartPart):
    """A chart of the whole likelihood, cut down by the equations and slacks of `others`."""

    def __init__(self, whole: Likelihood, model: Model, others: Sequence[Model], dimension: int, smooth: bool) -> None:
        super().__init__(whole, whole.names, (), model.fingerprint)
        self.others = tuple(others)
        self.dimension = dimension
        self.is_smooth = smooth

    @cached_property
    def least_dimension(self) -> int:
        """Where all the stated inequalities bind."""
        centre = self.likelihood.independence()[..., None, None].astype(complex)
        with np.errstate(all="ignore"):
            slacks = sum(is_slack for m in self.others for _, is_slack in _conditions(m, self.likelihood, centre))
        return max(self.dimension - slacks, len(self.names) * isinstance(self.likelihood, Gaussian))

    def _cut(self, distribution: np.ndarray, conditions: list[tuple[Any, bool]]) -> Image:
        conditions += [found for other in self.others for found in _conditions(other, self.likelihood, distribution)]
        constraints = stacked((value for value, _ in conditions), distribution.shape[-2:])
        return Image(*unstepped(distribution), *unstepped(constraints), np.array([s for _, s in conditions], bool))


class Charted(_Constrained):
    """A model's own chart. A Gaussian one is followed by each variable's standard deviation."""

    def __init__(self, whole: Likelihood, model: Model, others: Sequence[Model], dimension: int, smooth: bool) -> None:
        super().__init__(whole, model, others, dimension, smooth)
        assert model.chart is not None
        self.model, self.chart = model, model.chart
        self._own = len(self.chart.parameters)
        self.parameter_count = self._own + len(whole.names) * isinstance(whole, Gaussian)
        self.is_degenerate = not smooth
        self.restarts = self.restarts if smooth else 24

    def _image(self, parameters: np.ndarray) -> Image:
        values, names = stepped(parameters), self.names
        own, shape = list(map(Batch, values[: self._own])), values.shape[1:]
        state = self.chart(own)
        if isinstance(self.likelihood, Gaussian):
            matrix = stacked((state[u].get(v, 0) for u in names for v in names), shape)
            scale = values[self._own :] / np.sqrt(matrix[:: len(names) + 1])
            distribution = matrix.reshape(len(names), len(names), *shape) * scale * scale[:, None]
        else:
            table = state.margin(names).aligned(names)
            distribution = stacked(table.flat, shape).reshape(*table.shape, *shape)
        return self._cut(distribution, [(value, True) for value, _ in self.chart.slacks(own)])

    def _scaled(self, own: Sequence[Any], data: np.ndarray) -> np.ndarray:
        values = np.array([[float(value) for value in row] for row in own]).reshape(len(data), self._own)
        return np.hstack([values, np.sqrt(data.diagonal(0, 1, 2))]) if isinstance(self.likelihood, Gaussian) else values

    def _inverted(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """The model's `parameters_of` the data where that is admissible, and otherwise a draw from the chart."""
        draws = random.Random(int(rng.integers(2**62)))
        drawn = self._scaled([self.chart.draw(draws) for _ in data], data)
        if not (hasattr(self.model, "parameters_of") and self.is_smooth):
            return drawn
        states = map(self.likelihood.state, self._lent(data, 1e-2))
        found = self._scaled([self.model.parameters_of(state) for state in states], data)
        with np.errstate(all="ignore"):
            image = self._image(found)
            valid = np.isfinite(self.likelihood.linearised(data, image.distribution, image.slopes, None)[0])
        return np.where(valid[:, None], found, drawn)

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        if near is not None:
            return self._scaled([near.parameters[0, : self._own]] * len(data), data)
        return self._inverted(data, np.random.default_rng(1))

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._inverted(self.likelihood.scattered(data, rng), rng)

    def estimates(self, solution: Solution) -> dict[str, float]:
        names = [*self.chart.parameters, *(f"sd({name})" for name in self.names)]
        return dict(zip(names, solution.parameters[0].tolist(), strict=False))

    def units(self, deviations: Mapping[str, float]) -> dict[str, float]:
        return {f"sd({name})": deviation for name, deviation in deviations.items()}


class Implicit(_Constrained):
    """All covariance matrices, or the logarithms of all tables, under the equations of `others`."""

    method = "Fisher scoring under a rising penalty"
    is_canonical = True

    def __init__(self, whole: Likelihood, model: Model, others: Sequence[Model], dimension: int, smooth: bool) -> None:
        super().__init__(whole, model, others, dimension, smooth)
        self.parameter_count = whole.dimension + isinstance(whole, Multinomial)
        self._upper = np.triu_indices(len(whole.names))
        if isinstance(whole, Gaussian):
            self.edges = [Edge(u, "<->", v) for u, v in combinations_with_replacement(self.names, 2)]

    def _image(self, parameters: np.ndarray) -> Image:
        values = stepped(parameters)
        if isinstance(self.likelihood, Multinomial):
            # The divergence keeps the total at one; the constraints see the table scaled to it.
            table = np.exp(values).reshape(*self.likelihood.shape, *values.shape[1:])
            image = self._cut(table / np.exp(values).sum(0), [])
            return Image(*unstepped(table), *image[2:])
        matrix = np.empty((len(self.names), len(self.names), *values.shape[1:]), complex)
        matrix[self._upper] = matrix[self._upper[::-1]] = values
        return self._cut(matrix, [])

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        if isinstance(self.likelihood, Multinomial):
            return np.log(flattened(self._lent(data, 1e-2)))
        return data[:, self._upper[0], self._upper[1]]

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return self._start(self.likelihood.scattered(data, rng), None)

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        solution = super().solve(data, tolerance, near)
        if isinstance(self.likelihood, Multinomial):
            solution.kernel /= self._strata(solution.kernel)
        return solution

    def dimension_at(self, solution: Solution) -> np.ndarray:
        """Where more equations are independent than the codimension, the fit is on a smaller component."""
        dimensions, is_inside = super().dimension_at(solution), solution.converged & ~solution.boundary
        if not self.is_smooth and is_inside.any():
            image = self._image(solution.parameters[is_inside])
            # An equation that always holds, such as that cells sum to one, has only rounding for a gradient.
            image.constraint_slopes[np.abs(image.constraint_slopes) < ROUNDED_SLOPE] = 0
            values = np.linalg.svd(image.normals, compute_uv=False)
            ranks = (values > CLEARLY_INDEPENDENT).sum(1)
            dimensions[is_inside] = np.minimum(self.dimension, self.likelihood.dimension - ranks)
        return dimensions

    def variances(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """The estimates are moments, so their influence is projected onto the tangent space."""
        likelihood = self.likelihood
        if isinstance(likelihood, Multinomial):
            moments = np.eye(likelihood.size).reshape(-1, *likelihood.shape)
        else:
            moments = symmetric_units(len(self.names), *self._upper) * (1 + np.eye(len(self.names)))
        basis, _ = orthonormal(likelihood.whitened(self.scores(solution), self.names, distribution), self.dimension)
        return ((likelihood.whitened(moments[None], self.names, distribution) @ basis.mT)[0] ** 2).sum(1)

    def estimates(self, solution: Solution) -> dict[str, float]:
        if isinstance(self.likelihood, Multinomial):
            cells = np.ndindex(self.likelihood.shape)
            names = [str(prob(dict(zip(self.names, cell, strict=True)))) for cell in cells]
            return dict(zip(names, solution.kernel[0].ravel().tolist(), strict=True))
        return super().estimates(solution)


class Alternatives(Part):
    """A union: the best fit among several factorisations. Its parameters are the winner, and each one's loss."""

    method = "the best of its parts"
    is_smooth = False

    def __init__(self, whole: Likelihood, model: Model, options: Sequence[Sequence[Part]]) -> None:
        super().__init__(whole, whole.names, (), model.fingerprint)
        self.options = options
        self.dimensions = np.array([sum(part.dimension for part in parts) for parts in options])
        self.dimension = int(self.dimensions.max())

    def dimension_at(self, solution: Solution) -> np.ndarray:
        losses = solution.parameters[:, 1:]
        return np.where(losses > losses.min(1, keepdims=True) + TIED, 0, self.dimensions).max(1)

    @property
    def least_dimension(self) -> int:
        return min(sum(part.least_dimension for part in parts) for parts in self.options)

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        found = [solve_all(self.likelihood, parts, data, tolerance)[0] for parts in self.options]
        winner = np.argmin([solution.loss for solution in found], 0)
        best = Solution.stacked(found)[winner * len(data) + np.arange(len(data))]
        best.parameters = np.column_stack([winner, *(solution.loss for solution in found)])
        # A part whose search failed might have won.
        best.converged = np.all([solution.converged for solution in found], 0)
        return best


def solve_all(
    whole: Likelihood, parts: Sequence[Part], data: np.ndarray, tolerance: float, near: Sequence[Solution] = ()
) -> tuple[Solution, list[Solution]]:
    """The fit of a product of parts, with its divergence from the data as its loss; and the fit of each part."""
    solutions = [
        part.solve(whole.margin(data, part.names), tolerance, near[index] if near else None)
        for index, part in enumerate(parts)
    ]
    kernel = whole.joined((part.names, solution.kernel) for part, solution in zip(parts, solutions, strict=True))
    joint = Solution(
        kernel,
        np.zeros((len(data), 0)),
        converged=np.all([solution.converged for solution in solutions], 0),
        boundary=np.any([solution.boundary for solution in solutions], 0),
        loss=whole.divergence(data, kernel),
        multimodal=np.any([solution.multimodal for solution in solutions], 0),
    )
    return joint, solutions
