"""Stationary Gaussian series, by their spectral densities on a grid, under Whittle's likelihood.

A divergence is a rate, per observation. It is the limit of the exact one, and gives the same Fisher information.
"""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np

from ...errors import PointError
from ...models.spaces import State
from ...notation.symbols import acf
from ..likelihoods import Likelihood
from ..samples import Names
from .descent import ChartPart, Image
from .parts import Solution
from .stepping import stepped, unstepped

FREQUENCIES = 512
# Sums over the grid err by about the inverse of a root to the power 2·FREQUENCIES.
LARGEST_INVERSE_ROOT = 1 / 1.004
# A longer series is simulated from the limit law of its periodogram.
LONGEST_SIMULATED = 2**15
_GRID = (np.arange(FREQUENCIES) + 0.5) * np.pi / FREQUENCIES


def from_partial(partials: np.ndarray) -> np.ndarray:
    """The autoregression with these partial autocorrelations, along the first axis (Durbin and Levinson)."""
    weights = partials[:0]
    for partial in partials:
        weights = np.concatenate([weights - partial * weights[::-1], partial[None]])
    return weights


def binned_periodogram(series: np.ndarray) -> np.ndarray:
    """The periodogram of each row about its mean, averaged around each frequency of the grid."""
    n = series.shape[1]
    per_bin = -(-n // FREQUENCIES)
    transform = np.fft.rfft(series - series.mean(1, keepdims=True), 2 * FREQUENCIES * per_bin)
    power = np.abs(transform) ** 2 / n
    return (power[:, 1:] + power[:, :-1]).reshape(len(series), FREQUENCIES, per_bin).mean(2) / 2


class Spectral(Likelihood):
    """Kernels and distributions are both densities. The dimension counts `lags` autocorrelations and a scale."""

    names = ("series",)
    size = FREQUENCIES

    def __init__(self, lags: int) -> None:
        self.lags = lags
        self.dimension = lags + 1

    def independence(self) -> np.ndarray:
        return np.ones(self.size)

    def on(self, names: Sequence[str]) -> "Spectral":
        return self

    def margin(self, distribution: np.ndarray, names: Names) -> np.ndarray:
        return distribution

    def joined(self, kernels: Iterable[tuple[Names, np.ndarray]]) -> np.ndarray:
        ((_, kernel),) = kernels
        return kernel

    def inverted(self, array: np.ndarray) -> np.ndarray:
        return array

    def divergence(self, distribution: np.ndarray, kernel: np.ndarray) -> np.ndarray:
        excess = distribution / kernel - 1
        return (excess - np.log1p(excess)).mean(1) / 2

    def squared_hellinger(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        return -np.expm1(np.log1p(-(((first - second) / (first + second)) ** 2)).mean(1) / 4)

    def linearised(
        self, data: np.ndarray, fitted: np.ndarray, slopes: np.ndarray, weights: np.ndarray | None
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        scores = self.scores(fitted, slopes)
        gradient = (scores @ (1 - data / fitted)[:, :, None])[:, :, 0]
        return self.divergence(data, fitted), gradient / (2 * self.size), scores @ scores.mT / (2 * self.size)

    def scores(self, distribution: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        return slopes / distribution[:, None]

    def whitened(self, scores: np.ndarray, names: Names, distribution: np.ndarray) -> np.ndarray:
        return scores / np.sqrt(2 * self.size)

    def drawn(self, distribution: np.ndarray, n: float, count: int, rng: np.random.Generator) -> np.ndarray:
        if n > LONGEST_SIMULATED:
            variance = 2 * self.size / (9 * n)
            return distribution * (1 - variance + np.sqrt(variance) * rng.standard_normal((count, self.size))) ** 3
        # White noise on a circle that is longer than the series by the reach of the filter.
        circle = 2 ** int(np.ceil(np.log2(n + 2 * self.size)))
        gain = np.sqrt(np.interp(np.linspace(0, np.pi, circle // 2 + 1), _GRID, distribution.ravel()))
        series = np.fft.irfft(np.fft.rfft(rng.standard_normal((count, circle))) * gain)
        return binned_periodogram(series[:, : round(n)])

    def scattered(self, distribution: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return distribution * np.exp(rng.normal(0, 0.5, (len(distribution), 4)) @ np.cos(np.outer(range(1, 5), _GRID)))

    def state(self, distribution: np.ndarray) -> State:
        lags = np.arange(1, self.lags + 1)
        correlations = np.cos(np.outer(lags, _GRID)) @ distribution / distribution.sum()
        return dict(zip(map(acf, lags.tolist()), correlations.tolist(), strict=True))

    def array(self, state: State) -> np.ndarray:
        raise PointError("Finitely many autocorrelations do not determine a process. Name the model that it follows.")


@cache
def _waves(order: int) -> np.ndarray:
    return np.exp(1j * np.outer(np.arange(1, order + 1), _GRID))


def density(phi: np.ndarray, theta: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For rows of coefficients: the spectral density with unit innovations, and its scores for phi and theta."""
    waves = _waves(phi.shape[1]), _waves(theta.shape[1])
    below, above = 1 - phi @ waves[0], 1 + theta @ waves[1]
    scores = [(waves[0] * (2 / below)[:, None]).real, (waves[1] * (2 / above)[:, None]).real]
    return np.abs(above / below) ** 2, np.concatenate(scores, 1)


class ArmaPart(ChartPart):
    """The parameters are the inverse tanh of the partial autocorrelations of both polynomials, then log variance."""

    is_degenerate = True

    def __init__(self, whole: Likelihood, p: int, q: int) -> None:
        super().__init__(whole, whole.names, (), (p, q))
        self.p, self.q = p, q
        self.dimension = self.parameter_count = p + q + 1
        # Roots can cancel only where both polynomials have some.
        self.is_smooth = not (p and q)

    def coefficients(self, parameters: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A stationary phi and an invertible theta, from parameters along the first axis."""
        partials = np.tanh(parameters[: self.p + self.q])
        return from_partial(partials[: self.p]), -from_partial(partials[self.p :])

    def _image(self, parameters: np.ndarray) -> Image:
        coefficients, jacobian = unstepped(np.concatenate(self.coefficients(stepped(parameters))))
        spectrum, scores = density(coefficients[:, : self.p], coefficients[:, self.p :])
        spectrum *= np.exp(parameters[:, -1:])
        scores = jacobian @ scores
        scores[:, -1] = 1
        return Image.free(spectrum, scores * spectrum[:, None])

    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray:
        if near is not None:
            return np.tile(near.parameters[:1], (len(data), 1))
        return np.column_stack([np.zeros((len(data), self.p + self.q)), np.log(data).mean(1)])

    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return np.column_stack([rng.normal(0, 0.8, (len(data), self.p + self.q)), np.log(data).mean(1)])

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        solution = super().solve(data, tolerance, near)
        solution.boundary = (np.abs(np.tanh(solution.parameters[:, :-1])) > 1 - 1e-4).any(1)
        return solution
