"""Time series: the exact Gaussian likelihood of an ARMA model, with the mean estimated by the average."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.linalg import cho_solve_banded, cholesky_banded
from scipy.optimize import minimize

from ..errors import DataError, LimitError, PointError
from ..models import Model, Point
from ..models.arma import ArmaModel
from .columns import as_floats, is_frame, loaded, numeric_columns
from .fitters.parts import Solution
from .fitters.spectral import FREQUENCIES, ArmaPart, Spectral, binned_periodogram, density
from .fitters.stepping import stepped, unstepped
from .fitting import Fit
from .matrices import inverse_diagonal
from .samples import SeriesSample

# The most coefficients in the model that a fit is tested against.
MAX_REFERENCE_ORDER = 60
# Partial autocorrelations stay within tanh of this.
EDGE = 7.0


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
    return SeriesSample(values - values.mean())


def autocovariances(phi: np.ndarray, theta: np.ndarray, lags: int) -> tuple[np.ndarray, np.ndarray]:
    """With unit innovations, from lag 0: those of the series, and its covariances with its later moving average."""
    p, q, weights = len(phi), len(theta), np.r_[1, theta]
    impulse = weights.copy()
    for k in range(1, q + 1):
        impulse[k] += phi[:k] @ impulse[:k][::-1][:p]
    size = max(p, q, lags) + 1
    cross = np.r_[np.correlate(weights, impulse, "full")[q:], np.zeros(size - q - 1)]
    system, rows = np.eye(p + 1), np.arange(p + 1)
    for j, weight in enumerate(phi, 1):
        system[rows, np.abs(rows - j)] -= weight
    own = np.r_[np.linalg.solve(system, cross[: p + 1]), np.zeros(size - p - 1)]
    for k in range(p + 1, size):
        own[k] = phi @ own[k - p : k][::-1] + cross[k]
    return own, cross


def banded_root(phi: np.ndarray, theta: np.ndarray, n: int) -> np.ndarray:
    """The root of the covariance of the first p values and then the moving averages, which is banded (Ansley, 1979)."""
    p, q = len(phi), len(theta)
    width = max(p - 1, q)
    own, cross = autocovariances(phi, theta, width)
    band = np.zeros((width + 1, n))
    band[: q + 1] = np.correlate(np.r_[1, theta], np.r_[1, theta], "full")[q:, None]
    lags = np.arange(width + 1)[:, None]
    band[:, :p] = np.where(lags + np.arange(min(p, n)) < p, own[lags], cross[lags])
    return cholesky_banded(band, lower=True, check_finite=False)


def _profile(values: np.ndarray, phi: np.ndarray, theta: np.ndarray) -> tuple[float, float]:
    """Minus the log-likelihood for one observation, and the innovations' variance that gives it."""
    n, p = len(values), len(phi)
    try:
        root = banded_root(phi, theta, n)
    except np.linalg.LinAlgError:
        return 1e10, 1.0
    filtered = np.r_[values[:p], np.convolve(values, np.r_[1, -phi], "valid")]
    variance = float(filtered @ cho_solve_banded((root, True), filtered, check_finite=False)) / n
    return (math.log(2 * math.pi * variance) + 1) / 2 + float(np.log(root[0]).mean()), variance


def _maximised(part: ArmaPart, sample: SeriesSample, starts: list[np.ndarray]) -> tuple[np.ndarray, float, bool]:
    """The best of the searches from Whittle's estimate and from `starts`."""

    def loss(parameters: np.ndarray) -> float:
        return _profile(sample.values, *part.coefficients(parameters))[0]

    if not part.p + part.q:
        return np.zeros(0), loss(np.zeros(0)), True
    whittle = part.solve(binned_periodogram(sample.values[None]), 1e-6 / sample.n).parameters[0, :-1]
    options = {"ftol": 1e-14, "gtol": 1e-7, "maxiter": 300}
    bounds = [(-EDGE, EDGE)] * len(whittle)
    found = [
        minimize(loss, start, method="L-BFGS-B", bounds=bounds, options=options)
        for start in [np.clip(whittle, -3, 3), *starts]
    ]
    best = min(found, key=lambda result: result.fun)
    return best.x, float(best.fun), bool(np.abs(best.jac).max() < 1e-3)


def arma_information(phi: np.ndarray, theta: np.ndarray, variance: float) -> np.ndarray:
    """Fisher's information about phi, theta and the variance, for each observation of a long series."""
    values = stepped(np.r_[phi, theta, variance][None])
    spectrum, slopes = unstepped(density(values[: len(phi)], values[len(phi) : -1]) * values[-1])
    scores = slopes[0] / spectrum
    return scores @ scores.T / (2 * FREQUENCIES)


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
        variances = inverse_diagonal(arma_information(self.phi, self.theta, self.variance))
        return dict(zip(self.estimates, np.sqrt(variances / self.n).tolist(), strict=True))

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
    parameters, loss, converged = _maximised(part, sample, [np.zeros(p + q)])
    reference = loss
    if lags > p + q:
        inside = np.r_[parameters[:p], np.zeros(lags - p - q), parameters[p:]]
        larger = ArmaPart(Spectral(lags), lags - q, q)
        larger.restarts = 1
        reference = min(_maximised(larger, sample, [inside])[1], loss)
    phi, theta = part.coefficients(parameters)
    variance = _profile(sample.values, phi, theta)[1]
    solution = Solution.of(density(phi, theta)[None] * variance, np.r_[parameters, math.log(variance)][None])
    return SeriesFit(
        model,
        sample.n,
        deviance=2 * sample.n * (loss - reference),
        df=lags - p - q,
        loglik=-sample.n * loss,
        parameters=p + q + 2,
        converged=converged,
        boundary=bool((np.abs(np.tanh(parameters)) > 1 - 1e-3).any()),
        sample=sample,
        solved=[(part, solution)],
        phi=phi,
        theta=theta,
        variance=variance,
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
