"""Stationary ARMA processes, in their autocorrelations.

X_t = phi_1 X_{t-1} + ... + phi_p X_{t-p} + e_t + theta_1 e_{t-1} + ... + theta_q e_{t-q}. Past lag q the
autocorrelations follow the recurrence in phi (Yule and Walker), and filtering X by it leaves a moving average.
"""

import math
import random
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, partial
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
import sympy

from ...answers import Answer, Evidence, Undecided
from ...errors import LimitError, ModelError
from ...exact.dense import Pivots, find_pivots, leading_minors, minor, schur_complement, solve_augmented
from ...exact.enclosures import nearby_rational
from ...exact.numbers import Number, Rational, to_exact
from ...exact.polynomials import PolynomialRing, determinant, expanded_determinant
from ...notation.fragments import Equation, Fragment, Heading, Math, Paragraph
from ...notation.names import listed
from ...notation.symbols import acf
from ..base import Model
from ..charts import Chart, LiftedCone, Patch, random_rational
from ..constraints import Constraint, Constraints
from ..image import ImageModel
from ..spaces import EuclideanSpace, Point, State
from ..spaces.base import ROUNDING
from .cone import cancelling_cone
from .spectra import filtered, is_moving_average, is_stationary, moving_average, partial_autocorrelations, spectrum

MAX_ORDER = 100
MAX_LAGS = 5000
MAX_EXPANDED_ORDER = 8
MOST_DISPLAYED_ORDER = 4
MOST_MINORS = 300

NEGATIVE_DENSITY = "the spectral density would be negative at some frequency"


def arma(p: int, q: int, *, lags: int) -> "ArmaModel":
    """The autocorrelations `acf(1)` to `acf(lags)` of the stationary ARMA(p, q) processes.

    >>> model = arma(1, 0, lags=3)
    >>> model.dimension, list(model.constraints())
    (1, [-acf(1)**2 + acf(2), -acf(1)*acf(2) + acf(3)])
    """
    for name, value, least, most in ("p", p, 0, MAX_ORDER), ("q", q, 0, MAX_ORDER), ("lags", lags, 1, MAX_LAGS):
        if isinstance(value, bool) or not isinstance(value, Integral) or value < least:
            raise ModelError(f"{name} must be a whole number, at least {least}, not {value!r}.")
        if value > most:
            raise LimitError(f"{name} may be at most {most:,}, not {value:,}.")
    return ArmaModel(int(p), int(q), int(lags))


def _require_small(p: int) -> None:
    if p > MAX_EXPANDED_ORDER:
        raise LimitError(f"The polynomials of an ARMA model are expanded up to p = {MAX_EXPANDED_ORDER}.")


def _expanded(matrix: Sequence[Sequence[sympy.Expr]]) -> list[sympy.Expr]:
    _require_small(len(matrix) - 1)
    return [expanded_determinant(matrix)]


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


class ArmaModel(ImageModel):
    """Its parameters are `phi1`, ... and `theta1`, ...; the moving average need not be invertible."""

    space: EuclideanSpace

    def __init__(self, p: int, q: int, lags: int) -> None:
        self.p, self.q, self.lags = p, q, lags
        self.space = EuclideanSpace(acf(lag + 1) for lag in range(lags))
        self.space.origin_name = "white noise"
        name = f"ARMA({p}, {q})" if bool(p) == bool(q) else f"AR({p})" if p else f"MA({q})"
        self.reading = f"Stationary {name} model"
        self.is_implicit = q == 0

    @property
    def definition(self) -> str:
        past = [f"phi{i + 1} X[t-{i + 1}]" for i in range(self.p)]
        return "X[t] = " + " + ".join([*past, "e[t]", *(f"theta{i + 1} e[t-{i + 1}]" for i in range(self.q))])

    @property
    def shown_definition(self) -> Math:
        past = [f"\\phi_{{{i + 1}}} X_{{t-{i + 1}}}" for i in range(self.p)]
        shocks = ["e_t", *(f"\\theta_{{{i + 1}}} e_{{t-{i + 1}}}" for i in range(self.q))]
        return Math(f"X_t = {' + '.join(past + shocks)}", self.definition)

    @cached_property
    def chart(self) -> ArmaChart:
        return ArmaChart(self.space, self.p, self.q)

    def known_dimension(self) -> int:
        return min(self.p + self.q, self.lags)

    def point(self, parameters: Any = None) -> Point:
        """The exact autocorrelations for a sequence, or a mapping such as `{"phi1": 0.5}` that leaves out zeros."""
        if parameters is None or isinstance(parameters, Mapping):
            given = {str(name): value for name, value in (parameters or {}).items()}
            parameters = dict.fromkeys(self.chart.parameters, 0) | given
        return super().point(parameters)

    def includes(self, other: Model) -> Answer | None:
        if isinstance(other, ArmaModel) and other.p <= self.p and other.q <= self.q:
            return Answer(True, Evidence("the smaller model sets some coefficients of the larger to zero"))
        return None

    def common_submodels(self, other: Model) -> list[Model]:
        if not isinstance(other, ArmaModel):
            return []
        return [ArmaModel(min(self.p, other.p), min(self.q, other.q), self.lags)]

    def _sequence(self, state: State) -> list[Number]:
        values = self.space.values(state)
        return [values[0] * 0 + 1, *values]

    def _recurrence(self, sequence: Sequence[Number], p: int) -> list[list[Number]]:
        """The equations (A | b) of Yule and Walker for an autoregression of that order, a row for each lag past q."""
        return [[*(sequence[abs(k - i - 1)] for i in range(p)), sequence[k]] for k in range(self.q + 1, self.lags + 1)]

    def _minors(self, sequence: Sequence[Number]) -> Iterator[tuple[Sequence[int], list[list[Number]]]]:
        """The lags and the rows of each minor: all where they are few, and otherwise those with the first p rows."""
        p, lags = self.p, range(self.q + 1, self.lags + 1)
        if len(lags) > p:
            rows = dict(zip(lags, self._recurrence(sequence, p), strict=True))
            is_few = self.q and math.comb(len(lags), p + 1) <= MOST_MINORS
            for chosen in combinations(lags, p + 1) if is_few else ((*lags[:p], lag) for lag in lags[p:]):
                yield chosen, [rows[lag] for lag in chosen]

    def equations(self, state: State) -> Iterator[Number]:
        return (minor(matrix) for _, matrix in self._minors(self._sequence(state)))

    def _residuals(self, pivots: Pivots, state: State) -> list[Number]:
        return schur_complement(self._recurrence(self._sequence(state), self.p), pivots)

    def _toeplitz(self, sequence: Sequence[Number]) -> list[list[Number]]:
        size = min(self.p, self.lags) + 1
        return [[sequence[abs(i - j)] for j in range(size)] for i in range(size)]

    def slacks(self, state: State) -> Iterator[tuple[Number, bool]]:
        """The Toeplitz matrix of the first p lags is positive definite. For an autoregression that is stationarity."""
        return ((value, True) for value in leading_minors(self._toeplitz(self._sequence(state)))[1:])

    def constraints(self) -> Constraints:
        """Minors which say that the lags past q follow one recurrence of order p."""
        return Constraints(
            Constraint(
                f"one recurrence gives lags {listed(lags)}" if self.p else f"lag {lags[0]} is uncorrelated",
                partial(_expanded, matrix),
                terms=3**self.p,
                compact=partial(sympy.Determinant, sympy.ImmutableMatrix(matrix)),
            )
            for lags, matrix in self._minors([sympy.S.One, *self.variables])
        )

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        matrix = self._toeplitz([sympy.S.One, *self.variables])
        blocks = ([row[:size] for row in matrix[:size]] for size in range(len(matrix), 1, -1))
        return tuple(sympy.Gt(*_expanded(block), 0) for block in blocks)[::-1]

    def stationarity(self) -> tuple[sympy.Basic, ...]:
        """Inequalities in `phi1`, ... that hold exactly when 1 - phi1 z - ... has no root in the closed unit disc.

        >>> arma(2, 1, lags=4).stationarity()
        (-phi1 - phi2 + 1 > 0, phi1 - phi2 + 1 > 0, 1 - phi2 > 0, phi2 + 1 > 0)
        """
        _require_small(self.p)
        # Jury's criterion: the polynomial is positive at 1 and -1, and the inner minors of X - Y and X + Y are.
        ring, size = PolynomialRing(map(sympy.Symbol, self.chart.parameters[: self.p])), self.p - 1
        c = [ring(1), *(-phi for phi in ring.generators.values())]
        polynomials = [sum(c), sum(value * (-1) ** i for i, value in enumerate(c))] if self.p else []
        for sign in 1, -1:
            matrix = [
                [
                    (c[j - i] if j >= i else ring(0)) + sign * (c[2 * size - i - j] if i + j >= size - 1 else 0)
                    for j in range(size)
                ]
                for i in range(size)
            ]
            for k in range((size + 1) // 2):
                polynomials.append(determinant([row[k : size - k] for row in matrix[k : size - k]]))
        return tuple(sympy.Gt(ring.expression(polynomial), 0) for polynomial in polynomials)

    def _identified(self, state: State, p: int) -> tuple[Pivots, list[Number], list[Number]] | None:
        """Pivots, phi and the filtered autocovariances, if the equations of Yule and Walker have full rank."""
        sequence = self._sequence(state)
        rows = self._recurrence(sequence, p) if self.lags >= p + self.q else []
        pivots = find_pivots([row[:-1] for row in rows])
        if self.lags < p + self.q or len(pivots) < p:
            return None
        phi = solve_augmented([rows[row] for row, _ in pivots])
        return pivots, phi, filtered(sequence, [1, *(-value for value in phi)], self.q)

    def patch(self, point: Point) -> Patch | None:
        if self.lags < self.p + self.q:
            return super().patch(point)
        if not point.is_rational or (found := self._identified(point.state, self.p)) is None:
            return None
        pivots, phi, covariances = found
        if not is_stationary(phi) or covariances[0] <= 0 or (self.q and spectrum(covariances).count_roots(-1, 1)):
            return None
        method = "the equations of Yule and Walker give a stationary phi, and the rest has a positive spectral density"
        return Patch(Evidence(method), partial(self._residuals, pivots))

    def lifted_cone(self, point: Point) -> LiftedCone | None:
        sequence = self._sequence(point.state)
        if not point.is_rational or (self.lags < self.p + self.q and any(sequence[1:])):
            return None
        for p in range(self.p + 1):
            found = self._identified(point.state, p) if any(sequence[1:]) else ((), [], [1])
            if found is not None and not any(schur_complement(self._recurrence(sequence, p), found[0])):
                density = spectrum(found[2])
                if is_stationary(found[1]) and found[2][0] > 0 and not density.count_roots(-1, 1):
                    common = min(self.p - p, self.q - density.degree())
                    return cancelling_cone(self.p, self.q, found[1], sequence, common)
                break
        return None

    def violation(self, point: Point) -> str | None:
        if not point.is_rational or (found := self._identified(point.state, self.p)) is None:
            return super().violation(point)
        pivots, phi, covariances = found
        if missed := next((value for value in self._residuals(pivots, point.state) if value), None):
            return f"the autocorrelations miss the recurrence of Yule and Walker by {abs(float(missed)):.3g}"
        if not is_stationary(phi):
            return "the autoregression that fits the autocorrelations is not stationary"
        return None if is_moving_average(covariances) else NEGATIVE_DENSITY

    def contains(self, point: Any) -> Answer | Undecided:
        answer = super().contains(point)
        if isinstance(answer, Undecided) and not self.p and self.lags >= self.q:
            # White noise as large as the rounding of the floats would not make up for the density.
            covariances = [1 + to_exact(ROUNDING) * self.lags, *self.space.values(self.space.point(point).state)]
            if not is_moving_average(covariances[: self.q + 1]):
                return Answer(False, Evidence(NEGATIVE_DENSITY))
        return answer

    def preimage(self, point: Point) -> list[Number] | None:
        # Where roots cancel, a shorter autoregression has full rank.
        for p in range(self.p, -1, -1) if point.is_rational else ():
            if (found := self._identified(point.state, p)) is not None:
                pivots, phi, covariances = found
                follows = not any(schur_complement(self._recurrence(self._sequence(point.state), p), pivots))
                if follows and is_stationary(phi) and is_moving_average(covariances):
                    phi, theta = phi + [Rational(0)] * (self.p - p), moving_average(covariances)
                    rounded = [*map(Rational, phi), *(nearby_rational(value, 10**6) for value in theta)]
                    return rounded if self._is_preimage(rounded, point) else [*phi, *theta]
        return super().preimage(point)

    def starts(self, state: State) -> Iterator[list[Number]]:
        sequence = self._sequence(state)
        if self.lags >= self.p + self.q:
            rows: np.ndarray = np.array(self._recurrence(sequence, self.p)).reshape(self.lags - self.q, self.p + 1)
            phi = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0].tolist() if self.p else []
            covariances = filtered(sequence, [1, *(-value for value in phi)], self.q)
            if is_stationary(phi) and covariances[0] > 0:
                yield [*phi, *moving_average(covariances)]
        yield [0.0] * (self.p + self.q)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        if brief:
            yield from super().fragments(brief)
            return
        yield Heading(f"{self.reading}, to lag {self.lags}")
        yield Paragraph(self.shown_definition)
        yield from self.constraints().fragments(brief)
        if self.p <= MOST_DISPLAYED_ORDER:
            for label, relations in (
                ("positive definiteness", self.inequalities()),
                ("stationarity", self.stationarity()),
            ):
                yield from (Equation(r.lhs, r.rhs, r.rel_op, None if i else label) for i, r in enumerate(relations))
