"""What the truncated rings share, and the functions that work on any number."""

import math
from collections.abc import Callable
from typing import Any, Self

import sympy

from .numbers import Number, Rational, field_sqrt


class Truncated:
    """A constant plus a nilpotent part. Subclasses give `+`, `*`, unary `-`, `constant` and `precision`."""

    __slots__ = ()

    @property
    def constant(self) -> Number:
        raise NotImplementedError

    @property
    def precision(self) -> int:
        """The least power at which the nilpotent part is sure to vanish."""
        raise NotImplementedError

    def __add__(self, other: Number) -> Self:
        raise NotImplementedError

    def __mul__(self, other: Number) -> Self:
        raise NotImplementedError

    def __neg__(self) -> Self:
        return self * -1

    def __sub__(self, other: Number) -> Self:
        return self + -other

    def __rsub__(self, other: Number) -> Self:
        return -self + other

    def __truediv__(self, other: Number) -> Self:
        if isinstance(other, Truncated):
            return self * other.inverse()
        return self * (Rational(1, other) if isinstance(other, int) else 1 / other)

    def __rtruediv__(self, other: Number) -> Self:
        return self.inverse() * other

    def __pow__(self, exponent: int) -> Number:
        if exponent < 0:
            return self.inverse() ** -exponent
        if exponent <= 1:
            return self if exponent else self * 0 + 1
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def inverse(self) -> Self:
        scale = 1 / self.constant
        return (self * scale - 1).substituted_in(lambda k: (-1) ** k) * scale

    def substituted_in(self, coefficient: Callable[[int], Number]) -> Self:
        """The power series with these coefficients, at this element, whose constant must be zero."""
        total, power = self * 0 + coefficient(0), self
        for k in range(1, self.precision):
            if not power:
                break
            total = total + power * coefficient(k)
            power = power * self
        return total


def constant(value: Number) -> Number:
    return value.constant if isinstance(value, Truncated) else value


def log_ratio(value: Number) -> Number:
    """The logarithm of `value` over its constant."""
    if not isinstance(value, Truncated):
        return 0
    return (value / value.constant - 1).substituted_in(lambda k: Rational((-1) ** (k + 1), k) if k else 0)


def exp(value: Number) -> Number:
    """The exponential of a number whose constant is zero."""
    return value.substituted_in(lambda k: Rational(1, math.factorial(k))) if value else value + 1


def sqrt_ratio(value: Number) -> Number:
    """The square root of `value` over its constant."""
    if not isinstance(value, Truncated):
        return 1
    return (value / value.constant - 1).substituted_in(
        lambda k: Rational(math.comb(2 * k, k) * (-1) ** (k + 1), 4**k * (2 * k - 1))
    )


def sqrt(value: Any) -> Number:
    """A square root, or `NoSquareRoot` where the field has none."""
    if isinstance(value, float):
        return math.sqrt(value)
    if isinstance(value, sympy.Expr):
        return sympy.sqrt(value)
    base = constant(value)
    return sqrt_ratio(value) * (base if base == 1 else field_sqrt(base))
