"""Power series in one variable, cut at a fixed precision."""

from collections.abc import Sequence
from typing import Any

from .numbers import QQ, Field, Number
from .truncated import Truncated


class SeriesRing:
    """Series modulo t^precision. It counts its products, so that budgets need no clock."""

    def __init__(self, field: Field, precision: int) -> None:
        self.field = field
        self.precision = precision
        self.products = 0

    def __call__(self, coefficients: list[Number]) -> "Series":
        return Series(self.field.polynomial(coefficients[: self.precision]), self)

    def recut(self, series: "Series") -> "Series":
        return Series(series.polynomial.truncate(self.precision), self)

    def seconds(self) -> float:
        """The nominal cost of the work done so far."""
        return self.products * (4e-6 + 2e-8 * self.precision**1.3)


class Series(Truncated):
    __slots__ = ("polynomial", "ring")

    def __init__(self, polynomial: Any, ring: SeriesRing) -> None:
        self.polynomial = polynomial
        self.ring = ring

    @property
    def constant(self) -> Number:
        return self.polynomial[0]

    @property
    def precision(self) -> int:
        return self.ring.precision

    def __bool__(self) -> bool:
        return not self.polynomial.is_zero()

    def __add__(self, other: Number) -> "Series":
        return Series(self.polynomial + (other.polynomial if type(other) is Series else other), self.ring)

    def __sub__(self, other: Number) -> "Series":
        return Series(self.polynomial - (other.polynomial if type(other) is Series else other), self.ring)

    def __mul__(self, other: Number) -> "Series":
        ring = self.ring
        ring.products += 1
        if type(other) is Series:
            return Series(self.polynomial.mul_low(other.polynomial, ring.precision), ring)
        return Series(self.polynomial * other, ring)

    def __neg__(self) -> "Series":
        return Series(-self.polynomial, self.ring)

    __radd__ = __add__
    __rmul__ = __mul__

    def inverse(self) -> "Series":
        # flint aborts the interpreter on a zero constant term.
        if not self.constant:
            raise ZeroDivisionError("a series with no constant term has no inverse")
        if self.ring.field is QQ:
            return super().inverse()
        self.ring.products += 2
        return Series(self.polynomial.inverse_series_trunc(self.ring.precision), self.ring)

    def shifted(self, power: int) -> "Series":
        """This series times t^power; a negative power drops the first terms."""
        moved = self.polynomial.left_shift(power) if power >= 0 else self.polynomial.right_shift(-power)
        return Series(moved.truncate(self.ring.precision), self.ring)

    def __repr__(self) -> str:
        return f"{self.polynomial} + O(x^{self.precision})"


def coefficient(value: Number, power: int) -> Number:
    if isinstance(value, Series):
        return value.polynomial[power]
    return 0 if power else value


def valuation(value: Number) -> int:
    """The lowest power in a non-zero series or constant."""
    power = 0
    while not coefficient(value, power):
        power += 1
    return power


def common_denominator_form(curve: Sequence[Series], weights: Sequence[Number]) -> tuple[list[Any], Any] | None:
    """Polynomials p_i and q of low degree with curve_i = p_i / q to the precision, where there are such (Padé).

    `weights` should be random: the denominator is read from that combination of the series.
    """
    ring = curve[0].ring
    mixed = sum((series * weight for series, weight in zip(curve, weights, strict=True)), ring([]))
    previous, remainder = ring.field.polynomial([0] * ring.precision + [1]), mixed.polynomial
    previous_denominator, denominator = ring.field.polynomial([]), ring.field.polynomial([1])
    while remainder.degree() >= ring.precision // 2:
        quotient, rest = divmod(previous, remainder)
        previous, remainder = remainder, rest
        previous_denominator, denominator = denominator, previous_denominator - quotient * denominator
    if not denominator[0]:
        return None
    return [series.polynomial.mul_low(denominator, ring.precision) for series in curve], denominator
