"""Ratios of polynomials, as numbers."""

from typing import Any

from .numbers import Number
from .polynomials import checked_product


class PolynomialFraction:
    """A ratio of flint polynomials in lowest terms."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Any, denominator: Any) -> None:
        if denominator.is_zero():
            raise ZeroDivisionError("division by the zero polynomial")
        common = numerator.gcd(denominator)
        self.numerator, self.denominator = numerator / common, denominator / common

    def _parts(self, other: Number) -> tuple[Any, Any]:
        if isinstance(other, PolynomialFraction):
            return other.numerator, other.denominator
        zero = self.numerator * 0
        return zero + other, zero + 1

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __add__(self, other: Number) -> "PolynomialFraction":
        top, bottom = self._parts(other)
        common = bottom.gcd(self.denominator)
        own, rest = self.denominator / common, bottom / common
        total = checked_product(self.numerator, rest) + checked_product(top, own)
        return PolynomialFraction(total, checked_product(own, bottom))

    def __mul__(self, other: Number) -> "PolynomialFraction":
        top, bottom = self._parts(other)
        return PolynomialFraction(checked_product(self.numerator, top), checked_product(self.denominator, bottom))

    def __neg__(self) -> "PolynomialFraction":
        return self * -1

    def __sub__(self, other: Number) -> "PolynomialFraction":
        return self + -other

    def __rsub__(self, other: Number) -> "PolynomialFraction":
        return -self + other

    def __truediv__(self, other: Number) -> "PolynomialFraction":
        return self * PolynomialFraction(*self._parts(other)[::-1])

    def __rtruediv__(self, other: Number) -> "PolynomialFraction":
        return PolynomialFraction(self.denominator, self.numerator) * other

    def __pow__(self, exponent: int) -> "PolynomialFraction":
        base = self if exponent >= 0 else 1 / self
        return PolynomialFraction(base.numerator ** abs(exponent), base.denominator ** abs(exponent))

    __radd__ = __add__
    __rmul__ = __mul__
