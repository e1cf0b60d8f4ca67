"""The general fitter: damped Fisher scoring on a chart, with constraints as penalties and empty cells as a barrier.

Both are tightened in stages. A penalty needs no multipliers, so equations may be redundant or lose rank.
"""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np

from ..likelihoods import Multinomial
from ..matrices import anywhere, cholesky, flattened, inverse_diagonal, solve
from .parts import SearchedPart, Solution, Tick, require_entries

MAX_STEPS = 300
# Scoring is slow where the model is far from the data. After these steps, secants learn the curvature that it lacks.
PLAIN_STEPS = 8
# Over the stages the penalty rises to 10^12, and the share of the data that each empty cell is lent falls below 10^-11.
LAST_POWER = 12
FIRST_BARRIER = 1e-2
# A fitted cell with no data is on the boundary below this share of its stratum.
VANISHED = 1e-7
# A cell with less than this share may be a lent one, which must be free to fall.
LENT = 1e-5
# A cell with less than this share stalls a search as an empty one does, so it is lent to as well.
NEARLY_EMPTY = 1e-8
RANK_TOLERANCE = 1e-5
# A search that is damped this much has stalled.
STALLED = 1e10


class Image(NamedTuple):
    """A chart's distribution, and constraints that should be zero or not negative, each with its derivatives."""

    distribution: np.ndarray
    slopes: np.ndarray
    constraints: np.ndarray
    constraint_slopes: np.ndarray
    is_inequality: np.ndarray

    @classmethod
    def free(cls, distribution: np.ndarray, slopes: np.ndarray) -> "Image":
        count, parameters = slopes.shape[:2]
        return cls(distribution, slopes, np.zeros((count, 0)), np.zeros((count, parameters, 0)), np.zeros(0, bool))

    @property
    def violations(self) -> np.ndarray:
        return np.where(self.is_inequality, np.minimum(self.constraints, 0), self.constraints)

    @property
    def normals(self) -> np.ndarray:
        """The equations' gradients, of unit length unless they vanish."""
        normals = self.constraint_slopes[:, :, ~self.is_inequality]
        lengths = np.linalg.norm(normals, axis=1, keepdims=True)
        return normals / (lengths + RANK_TOLERANCE * lengths.max(2, keepdims=True, initial=0) + 1e-300)


class _Quadratic(NamedTuple):
    """The penalised loss near a point. `diagonal` is that of the information alone, with no penalty."""

    value: np.ndarray
    gradient: np.ndarray
    hessian: np.ndarray
    diagonal: np.ndarray

    def rows(self, kept: np.ndarray) -> "_Quadratic":
        return _Quadratic(*(array[kept] for array in self))


def _gain(
    here: _Quadratic, trial: _Quadratic, step: np.ndarray, curvature: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Where a step is accepted, and the share of its predicted fall that it made."""
    rounding = 1e-15 * (np.sqrt(np.abs(here.value)) + here.value)
    accepted = trial.value <= here.value + rounding
    predicted = (step * here.gradient).sum(1) - (step[:, None] @ curvature @ step[:, :, None])[:, 0, 0] / 2
    return accepted, np.where(accepted & (predicted < 10 * rounding), 1, (here.value - trial.value) / predicted)


def _next_caution(caution: np.ndarray, gain: np.ndarray, least: float) -> np.ndarray:
    """Marquardt's rule: damp less after a step that kept its promise, and more after one that did not."""
    return np.where(gain > 0.7, caution / 4, np.where(gain > 0.3, caution, 4 * np.maximum(caution, least / 2)))


def _solved(matrix: np.ndarray, vector: np.ndarray, ridge: np.ndarray) -> np.ndarray:
    """The solution with `ridge` added to the diagonal, found on a unit diagonal since penalties make it uneven."""
    scale = 1 / np.sqrt(matrix.diagonal(0, 1, 2) + ridge + 1e-300)
    unit = matrix * scale[:, None] * scale[:, :, None]
    index = np.arange(vector.shape[1])
    unit[:, index, index] = 1 + 4e-15
    return solve(unit, (vector * scale)[:, :, None])[:, :, 0] * scale


def _floored(diagonal: np.ndarray) -> np.ndarray:
    return np.maximum(diagonal, 1e-4 * np.median(diagonal, 1, keepdims=True))


def _secant(curvature: np.ndarray, step: np.ndarray, change: np.ndarray, valid: np.ndarray) -> np.ndarray:
    """The symmetric matrix of rank one that makes the curvature explain the gradient's change over the step."""
    residual = change - (curvature @ step[:, :, None])[:, :, 0]
    along = (residual * step).sum(1)
    is_safe = valid & (np.abs(along) > 1e-6 * np.abs(residual * step).sum(1))
    return np.where(is_safe[:, None, None], residual[:, :, None] * residual[:, None] / along[:, None, None], 0)


class ChartPart(SearchedPart):
    """A part that is fitted through `_image`. A table's image is its kernel given the parents."""

    method = "Fisher scoring"
    parameter_count: int
    # Whether the chart may lose rank, so that steps are damped along every parameter and not merely shortened.
    is_degenerate = False
    # Whether the parameters are logarithms of cells, for which Fisher's information is the better curvature.
    is_canonical = False
    # The power of ten by which each stage tightens.
    stage_power = 2

    @abstractmethod
    def _image(self, parameters: np.ndarray) -> Image: ...

    @property
    def _entries(self) -> int:
        entries = max(self.parameter_count, 1) * max(self.likelihood.size, self.parameter_count)
        require_entries(entries)
        return 4 * entries

    def _strata(self, data: np.ndarray) -> np.ndarray:
        return data.sum(tuple(range(1, 1 + len(self.heads))), keepdims=True)

    def _quadratic(
        self, data: np.ndarray, weights: np.ndarray, parameters: np.ndarray, penalty: np.ndarray
    ) -> _Quadratic:
        image = self._image(parameters)
        fitted, slopes = image.distribution, image.slopes
        if self.parents:
            fitted, slopes = fitted * self._strata(data), slopes * self._strata(data)[:, None]
        if isinstance(self.likelihood, Multinomial):
            # The observed curvature is too slight where a cell is overfitted, and would let a step jam it against zero.
            weights = np.where(weights > LENT, np.maximum(weights, fitted), weights)
        value, gradient, hessian = self.likelihood.linearised(
            data, fitted, slopes, None if self.is_canonical else weights
        )
        diagonal = hessian.diagonal(0, 1, 2).copy()
        if image.constraints.size:
            violations = image.violations
            active = image.constraint_slopes * (penalty * (~image.is_inequality | (violations < 0)))[:, None]
            value = value + (penalty * violations**2).sum(1) / 2
            gradient = gradient + (active @ violations[:, :, None])[:, :, 0]
            hessian = hessian + active @ image.constraint_slopes.mT
        valid = np.isfinite(value) & np.isfinite(hessian).all((1, 2)) & np.isfinite(gradient).all(1)
        return _Quadratic(np.where(valid, value, np.inf), gradient, hessian, diagonal)

    def _descend(
        self,
        data: np.ndarray,
        weights: np.ndarray,
        parameters: np.ndarray,
        penalty: np.ndarray,
        tolerance: float,
        tick: Tick,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Minimise one stage's loss in place. The first curvature is that of `weights`, the stage before's data."""
        loss, converged = np.full(len(data), np.inf), np.zeros(len(data), bool)
        here = self._quadratic(data, weights, parameters, penalty)
        active, caution = np.arange(len(data)), np.full(len(data), 1e-3 * self.is_degenerate)
        going, learnt = np.isfinite(here.value), np.zeros_like(here.hessian)
        # Along a chart's flat directions secants learn only noise.
        plain_steps = MAX_STEPS if self.is_degenerate else PLAIN_STEPS
        for count in range(MAX_STEPS):
            if not going.all():
                here = here.rows(going)
                active, data, penalty, caution, learnt = (x[going] for x in (active, data, penalty, caution, learnt))
            if not len(active):
                break
            tick()
            step, curvature = self._damped_step(here, caution, learnt if count > plain_steps else None)
            trial = self._quadratic(data, data, parameters[active] - step, penalty)
            promise, (accepted, gain) = (step * here.gradient).sum(1), _gain(here, trial, step, curvature)
            if count >= plain_steps:
                average = (here.hessian + trial.hessian) / 2
                learnt += _secant(average + learnt, step, here.gradient - trial.gradient, np.isfinite(trial.value))
            parameters[active[accepted]] -= step[accepted]
            for kept, new in zip(here, trial, strict=True):
                kept[accepted] = new[accepted]
            done = promise * (1 + caution) < tolerance + 1e-14 * here.value
            caution = _next_caution(caution, gain, 1e-5 if self.is_degenerate else 0.25)
            # A search that can go no further has converged if what it still promises is negligible.
            stalled = caution > STALLED
            loss[active] = here.value
            converged[active] = done | (stalled & (promise * caution < 1e4 * tolerance + 1e-9 * here.value))
            going = ~(done | stalled)
        return loss, converged

    def _damped_step(
        self, here: _Quadratic, caution: np.ndarray, learnt: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """The step, and the curvature that it rests on. What secants have `learnt` is forgotten if it is not convex."""
        ridge, curvature = np.zeros_like(here.diagonal), here.hessian
        if self.is_degenerate:
            ridge = (caution[:, None] + 1e-10) * _floored(here.diagonal)
        if learnt is not None:
            learnt[~cholesky(curvature + learnt + ridge[:, None] * np.eye(ridge.shape[1]))[1]] = 0
            curvature = curvature + learnt
        step = _solved(curvature, here.gradient, ridge)
        return step if self.is_degenerate else step / (1 + caution[:, None]), curvature

    def _penalty_units(self, data: np.ndarray, parameters: np.ndarray, image: Image) -> np.ndarray:
        """For each constraint, the inverse of its sampling variance, roughly: so one penalty suits them all."""
        if not image.constraints.size:
            return image.constraints
        diagonal = _floored(self._quadratic(data, data, parameters, 0 * image.constraints).diagonal)
        variance = (image.constraint_slopes**2 / diagonal[:, :, None]).sum(1) + image.constraints**2
        return np.where(variance > 0, 1 / (variance + 1e-10 * variance.max(1, keepdims=True)), 1)

    def _lent(self, data: np.ndarray, barrier: float) -> np.ndarray:
        if not isinstance(self.likelihood, Multinomial):
            return data
        return np.where(data > NEARLY_EMPTY, data, np.maximum(data, barrier * min(1, 16 / self.likelihood.size)))

    def _climb(self, data: np.ndarray, start: np.ndarray, tolerance: float, tick: Tick) -> Solution:
        parameters, image = start.copy(), self._image(start)
        weights = self._lent(data, FIRST_BARRIER)
        units = self._penalty_units(weights, parameters, image)
        is_sparse = anywhere(weights != data)
        loss, converged = np.zeros(len(data)), np.ones(len(data), bool)
        rows = np.arange(len(data))
        for power in range(self.stage_power, LAST_POWER + 1, self.stage_power):
            penalty, barrier = 10.0**power, FIRST_BARRIER / 10 ** (power - self.stage_power)
            if not (len(rows) and self.parameter_count):
                break
            lent, moving = self._lent(data[rows], barrier), parameters[rows]
            loss[rows], converged[rows] = self._descend(
                lent, weights[rows], moving, penalty * units[rows], tolerance, tick
            )
            parameters[rows], weights[rows] = moving, lent
            is_held = (self._image(moving).violations != 0).any(1) if units.size else False
            rows = rows[(is_sparse[rows] | is_held) & np.isfinite(loss[rows])]
        image = self._image(parameters)
        converged &= (units * image.violations**2 < 1e-12).all(1)
        boundary = (image.is_inequality & (units * image.constraints * np.abs(image.constraints) < 1e-12)).any(1)
        if isinstance(self.likelihood, Multinomial):
            boundary |= anywhere((data == 0) & ((image.distribution < VANISHED) | (self._strata(data) == 0)))
        distribution = np.where(np.isfinite(loss).reshape(-1, *[1] * (data.ndim - 1)), image.distribution, weights)
        kernel = self.likelihood.inverted(distribution)
        return Solution.of(kernel, parameters, converged=converged, boundary=boundary, loss=loss)

    def _tangent_projection(self, image: Image) -> np.ndarray:
        """The projection of the parameters onto the directions in which the equations hold to first order."""
        basis, values, _ = np.linalg.svd(image.normals, full_matrices=False)
        basis = basis * (values > RANK_TOLERANCE)[:, None]
        return np.eye(self.parameter_count) - basis @ basis.mT

    def scores(self, solution: Solution) -> np.ndarray:
        image = self._image(solution.parameters)
        slopes = image.slopes
        if not image.is_inequality.all():
            slopes = (self._tangent_projection(image) @ flattened(slopes, 2)).reshape(slopes.shape)
        return self.likelihood.scores(image.distribution, slopes)

    def variances(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        if (image := self._image(solution.parameters)).is_inequality.all():
            return super().variances(solution, distribution)
        values, axes = np.linalg.eigh(self._tangent_projection(image)[0])
        free = axes[:, values > 0.5]
        vectors = free.T @ self.likelihood.whitened(self.scores(solution), self.names, distribution)[0]
        return inverse_diagonal(vectors @ vectors.T, free)
