"""The autocorrelations of an ARMA process: those of its autoregression, filtered by its moving average."""

import random
from collections.abc import Iterator, Sequence

from ...exact.numbers import Number, Rational
from ..charts import Chart, random_rational
from ..spaces import EuclideanSpace, State
from .spectra import filtered, partial_autocorrelations


class ArmaChart(Chart):
    def __init__(self, space: EuclideanSpace, p: int, q: int) -> None:
        self.space, self.p, self.q = space, p, q

    @property
    def parameters(self) -> list[str]:
        return [*(f"phi{i + 1}" for i in range(self.p)), *(f"theta{i + 1}" for i in range(self.q))]

    def __call__(self, values: Sequence[Number]) -> State:
        phi, lags = values[: self.p], self.space.dimension
        one = values[0] * 0 + 1 if len(values) else Rational(1)
        predictors = [predictor for _, predictor in partial_autocorrelations(phi)][::-1]
        correlations = [one]
        for k in range(lags + self.q):
            predictor = predictors[k] if k < self.p else phi
            correlations.append(sum(a * correlations[k - i] for i, a in enumerate(predictor)))
        variance, *covariances = filtered(correlations, [one, *values[self.p :]], lags)
        inverse = 1 / variance
        return self.space.state([covariance * inverse for covariance in covariances])

    def slacks(self, values: Sequence[Number]) -> Iterator[tuple[Number, bool]]:
        return ((1 - value * value, True) for value, _ in partial_autocorrelations(values[: self.p]))

    def draw(self, rng: random.Random) -> list[Number]:
        def small(count: int) -> list[Number]:
            return [random_rational(rng, Rational(-9, 10), Rational(9, 10)) / count for _ in range(count)]

        return small(self.p) + small(self.q)
