"""The limit law of a difference of deviances, and its envelope, by quadrature of the Laplace transform.

Where two smooth models come within n^(-1/2) of each other and the first is true, the rival's deviance less the first's
tends to a sum of independent parts. Each principal angle between their normal spaces, with sine ρ, gives a block

    L = (√(1 - ρ²)·A + ρ·W + μ)² - A²,    E exp(-uL) = (1 - 4ρ²u²)^(-1/2) exp(μ²(2u² - u) / (1 - 4ρ²u²)),

where A and W are standard normal and μ is the distance from the truth to the rival. If the rival has `excess` more
constraints, they add a χ²; if it has fewer, a χ² is subtracted.

The transform is inverted along a hyperbola through the saddle point, where the trapezoid rule converges geometrically
and keeps its relative accuracy far into the tail.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtrc, chdtri

# The hyperbola's asymptotes lie halfway between the vertical, and the 45° at which a normal's transform stops decaying.
_BEND = np.pi / 8
_STEP = 0.09
_TINY = 1e-13
# Beyond this every envelope is below the least float.
_FAR = 1500.0
# Smaller statistics need longer contours.
_ROUGH_FROM = 0.25
_GRID = np.linspace(0, 1, 9)


def _log_central(u: np.ndarray, sines: np.ndarray, excess: np.ndarray | int) -> np.ndarray:
    """log E exp(-uL) with no offset. `u` has a row for each row of `sines`."""
    total = -np.abs(excess) / 2 * np.log(1 + 2 * np.sign(excess) * u)
    for sine in sines.T[:, :, None]:
        total = total - np.log(1 - (2 * sine * u) ** 2) / 2
    return total


def _per_offset(u: np.ndarray, sine: np.ndarray | float) -> np.ndarray:
    """What one unit of μ² adds to the logarithm of the transform."""
    return (2 * u * u - u) / (1 - (2 * sine * u) ** 2)


def _minimum(function: Callable[[np.ndarray], np.ndarray], low: np.ndarray, high: np.ndarray, zooms: int) -> np.ndarray:
    """For each row, where a function with one dip is least, by ever finer grids."""
    for _ in range(zooms):
        grid = low + (high - low) * _GRID
        best = np.take_along_axis(grid, function(grid).argmin(1)[:, None], 1)
        spacing = (high - low) / (len(_GRID) - 1)
        low, high = np.maximum(best - spacing, low), np.minimum(best + spacing, high)
    return best


def _contour(centre: np.ndarray, width: np.ndarray, x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nodes on the upper half of the hyperbola, and weights w with P(L <= -x) = Im Σ w·E exp(-uL), for centre > 0."""
    reach = np.log(180 / np.maximum(np.abs(x) * width, _TINY).min() + 250)
    y = np.arange(0, reach, _STEP)
    side = np.where(x < 0, -np.sin(_BEND), np.sin(_BEND))
    u = centre + width * (side * (np.cosh(y) - 1) + 1j * np.cos(_BEND) * np.sinh(y))
    weights = width * (side * np.sinh(y) + 1j * np.cos(_BEND) * np.cosh(y)) * _STEP / np.pi / u
    weights[:, 0] /= 2
    return u, weights


def envelope_tail(x: np.ndarray, sines: np.ndarray, excess: np.ndarray | int = 0, zooms: int = 8) -> np.ndarray:
    """The greatest P(L <= -x) over all offsets, for each x >= 0 and each row of sines.

    With several blocks the worst offset lies wholly in that of the least angle, which is the most concentrated under
    the rival. That is checked numerically in the tests, not proved.
    """
    x, excess = np.maximum(x, _TINY)[:, None], np.broadcast_to(excess, x.shape)[:, None]
    if not sines.shape[1]:
        return np.where(excess < 0, chdtrc(np.maximum(-excess, 1), x), 0.0)[:, 0]
    edge = 0.5 / np.maximum(np.where(excess < 0, 1.0, sines.max(1, keepdims=True)), 0.5)
    lowest = np.full_like(x, 1e-9)
    # No offset raises the transform on (0, 1/2], so one contour through that interval serves them all.
    with np.errstate(divide="ignore"):
        centre = _minimum(lambda u: _log_central(u, sines, excess) - u * x - np.log(u), lowest, lowest * 0 + 0.5, 7)
    least = sines.min(1, keepdims=True)
    spread = np.abs(excess) + 2 * (sines**2).sum(1, keepdims=True)
    width = np.minimum(np.minimum(centre, edge - centre) / np.sqrt(1 + spread / 4), 0.5 / np.sqrt(x + spread))
    u, weights = _contour(centre, width, x)
    exponent, slope = _log_central(u, sines, excess) - u * x, _per_offset(u, least)

    def tail(offsets: np.ndarray) -> np.ndarray:
        terms = np.exp(exponent[:, None] + offsets[:, :, None] ** 2 * slope[:, None])
        return (terms @ weights[:, :, None])[:, :, 0].imag

    largest = np.sqrt((1 - least**2) * (1.3 * x + np.maximum(excess, 0) + 3 * np.minimum(x, 1) + spread * (spread > 2)))
    worst = _minimum(lambda offsets: -tail(offsets), x * 0, largest, zooms)
    return np.clip(tail(worst)[:, 0], 0, 1)


def screened_tail(x: np.ndarray, sines: np.ndarray, excess: np.ndarray, level: float) -> np.ndarray:
    """`envelope_tail`, roughly but for which side of `level` it lies on. A coarse search gives a close lower bound."""
    tails = envelope_tail(np.maximum(x, _ROUGH_FROM), sines, excess, zooms=1)
    if (close := (tails < level) & ((tails > 0.8 * level) | (x < _ROUGH_FROM))).any():
        tails[close] = envelope_tail(x[close], sines[close], excess[close])
    return tails


def envelope_critical(alpha: float, sines: np.ndarray, excess: int = 0) -> float:
    """The least x >= 0 at which `envelope_tail` is at most alpha."""

    def gap(x: float) -> float:
        return float(np.log(envelope_tail(np.array([x]), sines[None], excess)[0] + 1e-320) - np.log(alpha))

    if gap(0) <= 0:
        return 0.0
    bound = chdtri(len(sines) + max(-excess, 0), alpha)
    return float(brentq(gap, 0, bound + 1, xtol=1e-11))


@dataclass(frozen=True)
class LimitLaw:
    """The law of L, for given sines and squared offsets of its blocks, and of the rival's `excess` constraints."""

    sines: np.ndarray
    offsets: np.ndarray
    excess: int = 0
    excess_offset: float = 0.0

    def scaled(self, factor: float) -> "LimitLaw":
        """The law with `factor` times as many observations."""
        return LimitLaw(self.sines, self.offsets * factor, self.excess, self.excess_offset * factor)

    @property
    def mean(self) -> float:
        return float(self.offsets.sum() + self.excess + self.excess_offset)

    @property
    def variance(self) -> float:
        return float(4 * ((self.sines**2).sum() + self.offsets.sum() + self.excess_offset) + 2 * abs(self.excess))

    def _log_transform(self, u: np.ndarray) -> np.ndarray:
        total = _log_central(u, self.sines[None], self.excess)
        for sine, offset in zip(self.sines, self.offsets, strict=True):
            if offset:
                total = total + offset * _per_offset(u, sine)
        return total - self.excess_offset * u / (1 + 2 * u) if self.excess_offset else total

    def cdf(self, value: float) -> float:
        """P(L <= value). Half of any atom counts."""
        if self.variance < _TINY**2:
            return float(np.sign(value) + 1) / 2
        # Invert for the smaller tail: the upper one lies to the left of the pole at zero.
        sign = 1 if value < self.mean else -1
        x = np.array([[-value]])
        steepest = 1.0 if self.excess * sign < 0 else self.sines.max(initial=0)
        edge = 0.5 / max(steepest, 1e-7 * self.variance**0.5)

        def height(logs: np.ndarray) -> np.ndarray:
            u = sign * np.exp(logs)
            return self._log_transform(u) - u * x - logs

        top = np.array([[np.log(edge) - 1e-9]])
        logs = _minimum(height, np.minimum(top, -np.log(self.variance) / 2) - 5, top, 9)
        low, middle, high = height(logs + np.array([-2e-4, -1e-4, 0]))[0]
        if middle + logs[0, 0] < -_FAR / 2:
            return (1 - sign) / 2
        size = np.exp(logs)
        curvature = max((low - 2 * middle + high) / 1e-8, 1.0)
        u, weights = _contour(sign * size, np.minimum(size / np.sqrt(curvature), edge - size), x)
        tail = float((np.exp(self._log_transform(u) - u * x) * weights).sum().imag)
        return min(max(tail + (1 - sign) / 2, 0.0), 1.0)
