"""The envelope distributions of a difference of deviances, for two models with one constraint each."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.optimize import brentq

from ..errors import ModelError
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Table
from .arguments import as_real, checked_between, checked_count
from .laws import LimitLaw, envelope_critical, envelope_tail

LEVELS = (0.1, 0.05, 0.025, 0.01, 0.001)
MAX_DRAWS = 2 * 10**7
MAX_DISTANCE = 1e6
_BEYOND = 1e100
_BATCH = 256


def elementwise(function: Callable[[np.ndarray], Any], values: Any) -> Any:
    """A function of flat arrays, at a number or at an array of any shape. NaN gives NaN."""
    try:
        array = np.asarray(values, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise ModelError(f"Expected a number or an array of numbers, not {values!r:.60}.") from None
    result, known = np.full(array.shape, np.nan), ~np.isnan(array)
    flat = array[known]
    if len(flat):
        result[known] = np.concatenate([function(flat[i : i + _BATCH]) for i in range(0, len(flat), _BATCH)])
    return result if result.ndim else float(result)


@dataclass(frozen=True, repr=False)
class Envelope(Displayed):
    """The least distribution function above every limit law at one angle. Its methods are those of `scipy.stats`.

    Half its mass is negative, and that half decides. The other is the positive half of ρ(Z₁² - Z₂²).
    """

    rho: float

    def _beyond(self, x: np.ndarray) -> np.ndarray:
        """The mass below each negative x, and above each other."""
        size, negative = np.minimum(np.abs(x), 2000), x < 0
        if self.rho:
            size = np.where(negative, size, np.minimum(size / self.rho, 2000))
        mass = envelope_tail(size, np.where(negative, self.rho, 1.0)[:, None])
        return np.where(x == 0, 0.5, mass) * (negative | (self.rho > 0))

    def cdf(self, x: Any) -> Any:
        return elementwise(lambda x: np.abs((x >= 0) - self._beyond(x)), x)

    def sf(self, x: Any) -> Any:
        return elementwise(lambda x: np.abs((x < 0) - self._beyond(x)), x)

    def _quantile(self, level: float) -> float:
        if not 0 < level < 1:
            return {0.0: -np.inf, 1.0: np.inf if self.rho else 0.0}.get(level, np.nan)
        if level < 0.5:
            return -envelope_critical(level, np.array([self.rho]))
        return self.rho * envelope_critical(1 - level, np.ones(1))

    def ppf(self, level: Any) -> Any:
        return elementwise(lambda levels: [self._quantile(each) for each in levels], level)

    def p_value(self, statistic: Any) -> Any:
        """The p-value against the model with the higher deviance."""
        return elementwise(lambda x: self.cdf(-np.abs(x)), statistic)

    def to_frame(self) -> Any:
        import pandas

        return pandas.DataFrame({"level": LEVELS, "critical value": -self.ppf(LEVELS)})

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("The Bessel envelope" if self.rho == 1 else f"The envelope at ρ = {self.rho:g}")
        yield Table([(level, -self.ppf(level)) for level in LEVELS], ("level", "critical value"))


def envelope(rho: float = 1.0) -> Envelope:
    """The envelope where the sine of the models' Fisher angle is `rho`. At 1 it is the Bessel envelope.

    It is computed by deterministic quadrature, to about eight digits as far into the tail as floats reach.

    >>> round(envelope(1).ppf(0.05), 6), round(envelope(0.3).cdf(-3.72), 6)
    (-3.190207, 0.025512)
    """
    return Envelope(abs(checked_between(rho, "rho", -1, 1, closed=True)))


@dataclass(frozen=True, repr=False)
class LocalLaw(Displayed):
    """One limit law of M1's deviance less M0's, with its limit experiment.

    That experiment is a single standard normal observation in the plane, whose mean lies on one of two lines. They
    meet at the angle arcsin `rho`, and the mean is at `distance` from the false one. `under` is the true model.
    """

    rho: float
    distance: float
    under: int

    @property
    def angle(self) -> float:
        return float(np.arcsin(self.rho))

    @property
    def _law(self) -> LimitLaw:
        return LimitLaw(np.array([self.rho]), np.array([self.distance**2]))

    def mean(self) -> float:
        return self._law.mean * (1 - 2 * self.under)

    def var(self) -> float:
        return self._law.variance

    def cdf(self, x: Any) -> Any:
        def below(value: float) -> float:
            if abs(value) > _BEYOND:
                return float(value > 0)
            return 1 - self._law.cdf(-value) if self.under else self._law.cdf(value)

        return elementwise(lambda values: [below(value) for value in values], x)

    def ppf(self, level: Any) -> Any:
        spread = np.sqrt(self.var())

        def quantile(level: float) -> float:
            if not (0 < level < 1 and self.var()):
                return {0.0: -np.inf, 1.0: np.inf}.get(level, 0.0 if 0 < level < 1 else np.nan)
            # Chebyshev's inequality brackets it, and so does the point at which the tails fall below every float.
            reach = min(spread / np.sqrt(min(level, 1 - level)), 1e3 * (3 + spread))
            ends = self.mean() - reach, self.mean() + reach
            return float(brentq(lambda x: self.cdf(x) - level, *ends, xtol=1e-12 * spread, maxiter=500))

        return elementwise(lambda levels: [quantile(each) for each in levels], level)

    def rvs(self, size: int = 1, seed: int = 0) -> np.ndarray:
        """Draws of the limit experiment's statistic: the squared distance to the line of M1 less that to M0's."""
        rng = np.random.default_rng(checked_count(seed, "seed", 0))
        across, along = rng.standard_normal((2, checked_count(size, "size", 0, MAX_DRAWS)))
        to_false = np.sqrt(1 - self.rho**2) * across + self.rho * along + self.distance
        return (to_false**2 - across**2) * (1 - 2 * self.under)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"A limit law under M{self.under}")
        facts = {"angle": self.angle, "distance to the false model": self.distance}
        yield Table(list((facts | {"mean": self.mean(), "variance": self.var()}).items()))


def _checked_side(under: Any) -> int:
    if as_real(under) not in (0, 1):
        raise ModelError(f"under is 0 for marginal independence or 1 for conditional independence, not {under!r}.")
    return int(under)


def weak_strong_law(rho: float, gamma: float, under: int = 0) -> LocalLaw:
    """The limit of the likelihood ratio of 1 ⊥ 2 (M0) to 1 ⊥ 2 | 3 (M1), where ρ23 = `rho` and ρ13 = `gamma` / √n.

    >>> round(weak_strong_law(0.6, 2).mean(), 2), round(weak_strong_law(0.6, 2, under=1).mean(), 2)
    (2.25, -1.44)
    """
    rho, under = abs(checked_between(rho, "rho", -1, 1)), _checked_side(under)
    gamma = abs(checked_between(gamma, "gamma", -MAX_DISTANCE, MAX_DISTANCE))
    return LocalLaw(rho, rho * gamma / (1.0 if under else (1 - rho**2) ** 0.5), under)


def weak_weak_law(delta: float, under: int = 0) -> LocalLaw:
    """The same where both correlations vanish and ρ13·ρ23 = `delta` / √n: normal, with mean ±δ² and variance 4δ².

    >>> round(weak_weak_law(1).cdf(0), 4)
    0.3085
    """
    return LocalLaw(0.0, abs(checked_between(delta, "delta", -MAX_DISTANCE, MAX_DISTANCE)), _checked_side(under))
