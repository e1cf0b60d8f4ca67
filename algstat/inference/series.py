"""Time series: the exact Gaussian likelihood of an ARMA model, with the mean estimated by the average."""

import math
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import blas, block_diag, lapack, solve_discrete_lyapunov
from scipy.optimize import OptimizeResult, minimize

from ..errors import DataError, LimitError, PointError
from ..models import Model, Point
from ..models.arma import ArmaModel
from ..progress import progress
from .columns import as_floats, is_frame, loaded, numeric_columns
from .fitters.parts import Solution
from .fitters.spectral import ArmaPart, Spectral, binned_periodogram, density
from .fitting import Fit
from .matrices import inverse_diagonal, solve
from .samples import SeriesSample

# The most coefficients in the model that a fit is tested against.
MAX_REFERENCE_ORDER = 60
# Partial autocorrelations stay within tanh of this.
EDGE = 7.0
INFEASIBLE = 1e10
DIFFERENCE = 1e-8
# Restarts, times the length of the series, times the square of the number of coefficients, stay below this.
RESTART_VALUES = 2**17
REFERENCE_RESTARTS = 3
# Past this, floats cannot hold a variance.
LARGEST_SCALE = 1e150


def series_sample(data: Any) -> SeriesSample:
    if isinstance(data, SeriesSample):
        return data
    data = loaded(data)
    if is_frame(data):
        if data.shape[1] != 1:
            raise DataError(f"A series is one column, but the data have {data.shape[1]}. Pass data[name].")
        data = numeric_columns(data, [str(data.columns[0])])[:, 0]
    values = as_floats([] if data is None else data, "series")
    if values.ndim != 1 or len(values) < 3:
        raise DataError(f"A series is a sequence of at least 3 numbers, not an array of shape {values.shape}.")
    if values.min() == values.max():
        raise DataError("The series is constant.")
    largest = np.abs(values).max()
    values = values / largest - (values / largest).mean()
    if not 1 / LARGEST_SCALE < (scale := float(largest * values.std())) < LARGEST_SCALE:
        raise DataError(f"The series has a standard deviation of {scale:g}. Change its units.")
    return SeriesSample(values / values.std(), scale)


def autocovariances(phi: np.ndarray, theta: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """With unit innovations, from lag 0: those of the series, and its covariances with its later moving average."""
    p, q, weights = len(phi), len(theta), np.append(1, theta)
    impulse = weights.copy()
    for k in range(1, q + 1):
        impulse[k] += phi[:k] @ impulse[:k][::-1][:p]
    own, cross = np.zeros((2, max(p, q, lags) + 1))
    cross[: q + 1] = np.correlate(weights, impulse, "full")[q:]
    system, rows = np.eye(p + 1), np.arange(p + 1)
    np.subtract.at(system, (rows[:, None], np.abs(rows[:, None] - rows[1:])), phi)
    own[: p + 1] = solve(system[None], cross[None, : p + 1, None]).ravel()
    for k in range(p + 1, len(own)):
        own[k] = phi @ own[k - p : k][::-1] + cross[k]
    return own, cross


def banded_root(phi: np.ndarray, theta: np.ndarray, n: int) -> np.ndarray:
    """The root of the covariance of the first p values and then the moving averages, which is banded (Ansley, 1979).

    It is NaN if rounding leaves that covariance singular.
    """
    p, q, weights = len(phi), len(theta), np.append(1, theta)
    width = max(p - 1, q)
    band = np.zeros((width + 1, n), order="F")
    band[: q + 1] = np.correlate(weights, weights, "full")[q:, None]
    if p:
        own, cross = autocovariances(phi, theta, width)
        lags = np.arange(width + 1)[:, None]
        band[:, :p] = np.where(lags + np.arange(min(p, n)) < p, own[lags], cross[lags])
    root, failed = lapack.dpbtrf(band, lower=1, overwrite_ab=1)
    return root * np.nan if failed else root


def _profile(values: np.ndarray, phi: np.ndarray, theta: np.ndarray) -> tuple[float, float]:
    """Minus the log-likelihood for one observation, and the innovations' variance that gives it."""
    n, root = len(values), banded_root(phi, theta, len(values))
    filtered = np.concatenate([values[: len(phi)], np.convolve(values, np.append(1, -phi), "valid")])
    whitened = blas.dtbsv(len(root) - 1, root, filtered, lower=1)
    variance = float(whitened @ whitened) / n
    if not 0 < variance < math.inf:
        return INFEASIBLE, 1.0
    return (math.log(2 * math.pi * variance) + 1) / 2 + float(np.log(root[0]).sum()) / n, variance


def _maximised(part: ArmaPart, sample: SeriesSample, start: np.ndarray) -> Solution:
    """The best of the searches from Whittle's estimate, from `start` and, for a short series, from random points.

    Its parameters leave out the variance, and its loss is minus the log-likelihood for one observation.
    """

    def loss(parameters: np.ndarray) -> float:
        return _profile(sample.values, *part.coefficients(parameters))[0]

    def with_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
        value, *moved = map(loss, parameters + DIFFERENCE * np.eye(len(start) + 1, len(start), -1))
        return value, (np.array(moved) - value) / DIFFERENCE

    def descended(parameters: np.ndarray, precision: float) -> OptimizeResult:
        bounds, options = [(-EDGE, EDGE)] * len(start), {"ftol": precision, "gtol": 1e-7, "maxiter": 300}
        return minimize(with_gradient, parameters, jac=True, method="L-BFGS-B", bounds=bounds, options=options)

    parameters, converged, multimodal = start, True, False
    if len(start):
        whittle = part.solve(binned_periodogram(sample.values[None]), 1e-6 / sample.n)
        # Whittle's likelihood misjudges maxima near the unit circle, unless the series is long.
        tries = min(part.restarts, RESTART_VALUES // (len(sample.values) * len(start) ** 2)) if part.q else 0
        starts = [np.clip(whittle.parameters[0, :-1], -3, 3), start]
        starts += list(np.random.default_rng(0).normal(0, 1.3, (tries, len(start))))
        rough = [descended(each, 1e-5 / sample.n) for each in progress(starts, "fitting")]
        best = descended(min(rough, key=lambda result: result.fun).x, 1e-14)
        parameters, converged = best.x, np.abs(best.jac[np.abs(best.x) < EDGE]).max(initial=0) < 1e-3
        multimodal = any(sample.n * (result.fun - best.fun) > 0.1 for result in rough)
    phi, theta = part.coefficients(parameters)
    spectrum, least = density(phi[None], theta[None])[0], np.array([loss(parameters)])
    boundary = (np.abs(np.tanh(parameters)) > 1 - 1e-3).any()
    flags = np.array([[converged], [boundary], [multimodal]])
    return Solution(spectrum, parameters[None], flags[0], flags[1], least, flags[2])


def arma_information(phi: np.ndarray, theta: np.ndarray) -> np.ndarray:
    """Fisher's information about phi, theta and a unit variance, for each observation of a long series.

    The scores of the coefficients are lags of two autoregressions with the same noise, one for each polynomial.
    """
    companions, shocks = [np.zeros((0, 0))], np.zeros(0)
    for weights in phi, -theta:
        if len(weights):
            companions.append(np.vstack([weights, np.eye(len(weights))[:-1]]))
            shocks = np.append(shocks, np.eye(len(weights))[0])
    if not len(shocks):
        return np.array([[1 / 2]])
    with warnings.catch_warnings(action="ignore"):
        return block_diag(solve_discrete_lyapunov(block_diag(*companions), np.outer(shocks, shocks), "bilinear"), 1 / 2)


@dataclass(frozen=True, eq=False, repr=False)
class SeriesFit(Fit):
    """Its deviance is against ARMA(lags - q, q): the model with as many autoregressive terms as the lags allow."""

    phi: np.ndarray
    theta: np.ndarray
    variance: float

    @property
    def method(self) -> str:
        return "the exact likelihood, from Whittle's estimate"

    @cached_property
    def point(self) -> Point:
        own, _ = autocovariances(self.phi, self.theta, self.model.space.dimension)
        return self.model.space.point(own[1 : self.model.space.dimension + 1] / own[0], exact=False)

    @cached_property
    def estimates(self) -> dict[str, float]:
        names = [*self.model.chart.parameters, "variance"]  # type: ignore[union-attr]
        return dict(zip(names, [*self.phi.tolist(), *self.theta.tolist(), self.variance], strict=True))

    @cached_property
    def standard_errors(self) -> dict[str, float]:
        errors = np.sqrt(inverse_diagonal(arma_information(self.phi, self.theta)) / self.n)
        errors[-1] *= self.variance
        return dict(zip(self.estimates, errors.tolist(), strict=True))

    def _notes(self) -> Iterator[str]:
        yield from super()._notes()
        if self.n < 10 * self.model.space.dimension:
            yield "The series has fewer than 10 values for each lag, so the χ² reference is doubtful."


def fit_series(model: Model, sample: SeriesSample) -> SeriesFit:
    assert isinstance(model, ArmaModel)
    p, q, lags = model.p, model.q, max(model.lags, model.p + model.q)
    if lags > MAX_REFERENCE_ORDER:
        raise LimitError(f"A fitted ARMA model may have {MAX_REFERENCE_ORDER} lags or coefficients, not {lags}.")
    if sample.n <= lags + 2:
        raise DataError(f"Too few observations: {lags} lags need a series longer than {lags + 2}, not {sample.n:g}.")
    part = ArmaPart(Spectral(lags), p, q)
    found = _maximised(part, sample, np.zeros(p + q))
    parameters, loss = found.parameters[0], float(found.loss[0])
    reference = loss
    if lags > p + q:
        larger = ArmaPart(Spectral(lags), lags - q, q)
        larger.restarts = REFERENCE_RESTARTS
        inside = np.r_[parameters[:p], np.zeros(lags - p - q), parameters[p:]]
        reference = min(float(_maximised(larger, sample, inside).loss[0]), loss)
    phi, theta = part.coefficients(parameters)
    variance = _profile(sample.values, phi, theta)[1]
    solution = replace(found, kernel=found.kernel * variance, parameters=np.r_[parameters, math.log(variance)][None])
    return SeriesFit(
        model,
        sample.n,
        deviance=2 * sample.n * (loss - reference),
        df=lags - p - q,
        loglik=-sample.n * (loss + math.log(sample.scale)),
        parameters=p + q + 2,
        converged=bool(found.converged[0]),
        boundary=bool(found.boundary[0]),
        sample=sample,
        solved=[(part, solution)],
        phi=phi,
        theta=theta,
        variance=variance * sample.scale**2,
    )


def coefficients_at(model: ArmaModel, at: Any) -> tuple[np.ndarray, np.ndarray]:
    """The phi and theta of a point of the model."""
    if model.lags < model.p + model.q:
        raise PointError(f"{model.lags} autocorrelations do not determine an ARMA({model.p}, {model.q}) process.")
    point = model.space.point(at, exact=False)
    for start in model.starts(point.state):
        phi, theta = np.array(start[: model.p], float), np.array(start[model.p :], float)
        own, _ = autocovariances(phi, theta, model.lags)
        if np.abs(own[1 : model.lags + 1] / own[0] - np.asarray(point)).max() < 1e-8:
            return phi, theta
    if (found := model.preimage(model.space.point(point))) is None:
        raise PointError(f"The autocorrelations are not in the model ({model.reading}). Use model.point(...).")
    values = np.array([float(value) for value in found])
    return values[: model.p], values[model.p :]


def drawn_series(phi: np.ndarray, theta: np.ndarray, n: int, rng: np.random.Generator) -> np.ndarray:
    """A stationary series with unit innovations, exactly: there is no burn-in."""
    from scipy.signal import lfilter, lfiltic

    p, length = len(phi), max(n, len(phi) + len(theta) + 1)
    root, noise = banded_root(phi, theta, length), rng.standard_normal(length)
    filtered = np.zeros(length)
    for lag, diagonal in enumerate(root):
        filtered[lag:] += (diagonal * noise)[: length - lag]
    if p:
        denominator = np.r_[1, -phi]
        filtered[p:] = lfilter([1], denominator, filtered[p:], zi=lfiltic([1], denominator, filtered[:p][::-1]))[0]
    return filtered[:n]
