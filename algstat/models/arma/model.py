"""Stationary ARMA processes, in their autocorrelations.

X_t = phi_1 X_{t-1} + ... + phi_p X_{t-p} + e_t + theta_1 e_{t-1} + ... + theta_q e_{t-q}.
"""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from itertools import combinations
from numbers import Integral
from typing import Any

import numpy as np
import sympy

from ...answers import Answer, Evidence, Undecided
from ...errors import LimitError, ModelError
from ...exact.dense import find_pivots, leading_minors, minor, solve_augmented
from ...exact.enclosures import nearby_rational
from ...exact.numbers import Number, PrimeField, Rational, to_exact
from ...exact.polynomials import PolynomialRing, expanded_determinant
from ...notation.fragments import Equation, Fragment, Heading, Math, Paragraph
from ...notation.names import listed
from ...notation.symbols import acf
from ..base import Model
from ..charts import LiftedCone, Patch
from ..constraints import Constraint, Constraints
from ..image import ImageModel
from ..spaces import EuclideanSpace, Point, State
from ..spaces.base import ROUNDING, by_name
from .chart import ArmaChart
from .cone import cancelling_cone
from .recurrences import Recurrence, missed, recurrence_of, yule_walker
from .spectra import (
    filtered,
    is_moving_average,
    is_stationary,
    jury_polynomials,
    moving_average,
    prediction_variances,
    spectrum,
)

MAX_ORDER = 100
MAX_LAGS = 5000
MAX_EXPANDED_ORDER = 8
MOST_DISPLAYED_ORDER = 4
MOST_MINORS = 300
MOST_TOEPLITZ_LAGS = 60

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


def _compact(matrix: Sequence[Sequence[sympy.Expr]]) -> sympy.Expr:
    return sympy.Determinant(sympy.ImmutableMatrix(matrix))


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
        if (given := by_name({} if parameters is None else parameters)) is not None:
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

    def _minors(self, sequence: Sequence[Number]) -> Iterator[tuple[Sequence[int], list[list[Number]]]]:
        """The lags and the rows of each minor: all where they are few, and otherwise those with the first p rows."""
        p, lags = self.p, range(self.q + 1, self.lags + 1)
        if len(lags) > p:
            rows = dict(zip(lags, yule_walker(sequence, p, self.q), strict=True))
            is_few = self.q and math.comb(len(lags), p + 1) <= MOST_MINORS
            for chosen in combinations(lags, p + 1) if is_few else ((*lags[:p], lag) for lag in lags[p:]):
                yield chosen, [rows[lag] for lag in chosen]

    def equations(self, state: State) -> Iterator[Number]:
        sequence = self._sequence(state)
        # A determinant with no division loses all its digits in floats.
        determinant: Any = np.linalg.det if isinstance(sequence[0], float) else minor
        return (determinant(matrix) for _, matrix in self._minors(sequence))

    def _has_all_equations(self) -> bool:
        return True

    def _residuals(self, order: Sequence[int], state: State) -> Iterator[Number]:
        """What the later lags miss the recurrence by, where the first equations are solved in that order."""
        rows = yule_walker(self._sequence(state), self.p, self.q)
        return missed(rows[self.p :], solve_augmented([rows[index] for index in order]))

    def _toeplitz(self, sequence: Sequence[Number]) -> list[list[Number]]:
        size = min(self.p, self.lags) + 1
        return [[sequence[abs(i - j)] for j in range(size)] for i in range(size)]

    def slacks(self, state: State) -> list[tuple[Number, bool]]:
        """The Toeplitz matrix of the first p lags is positive definite. For an autoregression that is stationarity."""
        sequence = self._sequence(state)[: self.p + 1]
        # Ratios of the minors are quicker, and keep their digits in floats, but are not polynomials.
        if self.p > MAX_EXPANDED_ORDER or isinstance(sequence[0], float):
            with suppress(ZeroDivisionError):
                return [(value, True) for value in prediction_variances(sequence)][1:]
        return [(value, True) for value in leading_minors(self._toeplitz(sequence))[1:]]

    def constraints(self) -> Constraints:
        """Minors which say that the lags past q follow one recurrence of order p."""
        return Constraints(
            Constraint(
                f"one recurrence gives lags {listed(lags)}" if self.p else f"lag {lags[0]} is uncorrelated",
                partial(_expanded, matrix),
                terms=3**self.p,
                compact=partial(_compact, matrix),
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
        ring = PolynomialRing(map(sympy.Symbol, self.chart.parameters[: self.p]))
        return tuple(sympy.Gt(ring.expression(polynomial), 0) for polynomial in jury_polynomials(ring))

    def _is_determined(self, point: Point) -> bool:
        """Whether the equations of Yule and Walker settle questions about the point."""
        return point.is_rational and self.lags >= self.p + self.q

    def _recurrence(self, point: Point) -> Recurrence | None:
        return recurrence_of(self._sequence(point.state), self.p, self.q)

    def patch(self, point: Point) -> Patch | None:
        if not self._is_determined(point):
            return super().patch(point)
        found = self._recurrence(point)
        if found is None or len(found.phi) < self.p or not found.is_interior():
            return None
        field, first = PrimeField("pivots", found.phi), self._sequence(point.state)[: self.p + self.q + 1]
        pivots = find_pivots([row[:-1] for row in yule_walker(list(map(field, first)), self.p, self.q)])
        method = "the equations of Yule and Walker give a stationary phi, and the rest has a positive spectral density"
        return Patch(Evidence(method), partial(self._residuals, [row for row, _ in pivots]))

    def lifted_cone(self, point: Point) -> LiftedCone | None:
        sequence = self._sequence(point.state)
        if point.is_rational and point.is_origin:
            return cancelling_cone(self.p, self.q, [], sequence, min(self.p, self.q))
        if not self._is_determined(point) or (found := self._recurrence(point)) is None or not found.is_interior():
            return None
        common = min(self.p - len(found.phi), self.q - spectrum(found.covariances).degree())
        return cancelling_cone(self.p, self.q, found.phi, sequence, common)

    def violation(self, point: Point) -> str | None:
        if not self._is_determined(point):
            return super().violation(point)
        if (found := self._recurrence(point)) is None:
            return f"the lags past {self.q} determine no recurrence of order at most {self.p}"
        if not is_stationary(found.phi):
            return "the autoregression that fits the autocorrelations is not stationary"
        return None if is_moving_average(found.covariances) else NEGATIVE_DENSITY

    def contains(self, point: Any) -> Answer | Undecided:
        answer = super().contains(point)
        if not isinstance(answer, Undecided):
            return answer
        # Add white noise that is as large as the rounding of any floats. A process would stay a process.
        sequence = [1 + to_exact(ROUNDING) * self.lags, *self.space.values(self.space.point(point).state)]
        if not all(isinstance(value, Rational) for value in sequence):
            return answer
        if not self.p and self.lags >= self.q and not is_moving_average(sequence[: self.q + 1]):
            return Answer(False, Evidence(NEGATIVE_DENSITY))
        if not all(variance > 0 for variance in prediction_variances(sequence[: MOST_TOEPLITZ_LAGS + 1])):
            return Answer(False, Evidence("the Toeplitz matrix of the autocorrelations is not positive definite"))
        return answer

    def preimage(self, point: Point) -> list[Number] | None:
        if not self._is_determined(point):
            return super().preimage(point)
        found = self._recurrence(point)
        if found is None or not (is_stationary(found.phi) and is_moving_average(found.covariances)):
            return None
        phi = [*found.phi, *[Rational(0)] * (self.p - len(found.phi))]
        theta = moving_average([Rational(value) / found.covariances[0] for value in found.covariances])
        rounded = [*phi, *(nearby_rational(value, 10**6) for value in theta)]
        return rounded if self._is_preimage(rounded, point) else [*phi, *theta]

    def starts(self, state: State) -> Iterator[list[Number]]:
        sequence = self._sequence(state)
        if self.lags >= self.p + self.q:
            rows: np.ndarray = np.array(yule_walker(sequence, self.p, self.q)).reshape(self.lags - self.q, self.p + 1)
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
