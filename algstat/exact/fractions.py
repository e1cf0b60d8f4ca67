"""Ratios of polynomials, as numbers."""

from typing import Any

import numpy as np

from .numbers import NoSquareRoot, Number, Rational, field_sqrt
from .polynomials import checked_product
from .real_polynomials import checked_power


class PolynomialFraction:
    """A ratio of flint polynomials in lowest terms. Models take it as a number, and so show their polynomials."""

    __slots__ = ("denominator", "numerator")

    def __init__(self, numerator: Any, denominator: Any) -> None:
        if denominator.is_zero():
            raise ZeroDivisionError("division by the zero polynomial")
        if not denominator.is_constant():
            common = numerator.gcd(denominator)
            numerator, denominator = numerator / common, denominator / common
        self.numerator, self.denominator = numerator, denominator

    def _parts(self, other: Number) -> tuple[Any, Any]:
        if isinstance(other, PolynomialFraction):
            return other.numerator, other.denominator
        zero = self.numerator * 0
        return zero + other, zero + 1

    def __bool__(self) -> bool:
        return not self.numerator.is_zero()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, PolynomialFraction | Rational | int) and not self - other

    def __add__(self, other: Number) -> "PolynomialFraction":
        if isinstance(other, np.ndarray):
            return NotImplemented
        top, bottom = self._parts(other)
        common = bottom.gcd(self.denominator)
        own, rest = self.denominator / common, bottom / common
        total = checked_product(self.numerator, rest) + checked_product(top, own)
        return PolynomialFraction(total, checked_product(own, bottom))

    def __mul__(self, other: Number) -> "PolynomialFraction":
        if isinstance(other, np.ndarray):
            return NotImplemented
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
        if exponent < 0:
            return 1 / self**-exponent
        return PolynomialFraction(checked_power(self.numerator, exponent), checked_power(self.denominator, exponent))

    def sqrt(self) -> "PolynomialFraction":
        """The root of a constant that is a square."""
        if not (self.numerator.is_constant() and self.denominator.is_constant()):
            raise NoSquareRoot
        return self * 0 + field_sqrt((self.numerator / self.denominator).leading_coefficient())

    __radd__ = __add__
    __rmul__ = __mul__
