"""The two fields, and the passage between users' numbers and theirs."""

import hashlib
import math
import numbers
import random
from contextlib import suppress
from decimal import Decimal
from fractions import Fraction
from typing import Any

import flint
import numpy as np
import sympy
from flint.utils.flint_exceptions import DomainError

from ..errors import LimitError, PointError

Number = Any
Rational = flint.fmpq

PRIME_BITS = 62
FACTORED_BITS = 48
SIMPLE_DENOMINATOR = 10**6
MAX_DIGITS = 40_000


class Rationals:
    """The field of rational numbers."""

    def __call__(self, value: Number) -> Number:
        return Rational(value)

    def polynomial(self, coefficients: list[Number]) -> Any:
        return flint.fmpq_poly(coefficients)

    def matrix(self, rows: int, columns: int) -> Any:
        return flint.fmpq_mat(rows, columns)

    def sparse_vectors(self) -> Any:
        """A ring of univariate sparse polynomials, which serve as sparse vectors."""
        return flint.fmpq_mpoly_ctx.get(("e",))


class PrimeField:
    """The integers modulo a prime, with a stream of random elements.

    Both come from a hash of `material`, which should hold the seed and the whole input. A fixed prime would misread
    every input that has a multiple of it as a coefficient.
    """

    def __init__(self, *material: object) -> None:
        self.random = random.Random(hashlib.sha256(repr(material).encode("utf-8", "backslashreplace")).digest())
        while True:
            self.prime = self.random.getrandbits(PRIME_BITS) | 1 << (PRIME_BITS - 1) | 1
            if flint.fmpz(self.prime).is_prime():
                break

    def __call__(self, value: Number) -> Number:
        return flint.nmod(value, self.prime)

    def draw(self, count: int) -> list[Number]:
        return [self(self.random.randrange(self.prime)) for _ in range(count)]

    def polynomial(self, coefficients: list[Number]) -> Any:
        return flint.nmod_poly(coefficients, self.prime)

    def matrix(self, rows: int, columns: int) -> Any:
        return flint.nmod_mat(rows, columns, self.prime)

    def sparse_vectors(self) -> Any:
        return flint.nmod_mpoly_ctx.get(("e",), modulus=self.prime)

    def chance_of_false_zero(self, degree: int, bits: int) -> float:
        """A bound on the chance that a non-zero polynomial vanishes at a random point of this field.

        The point may be a root (Schwartz-Zippel), or the prime may divide every coefficient. A coefficient of `bits`
        bits has fewer than bits / 61 such divisors among the more than 2^55 primes that can be drawn.
        """
        if degree >= self.prime or bits >= self.prime:
            return 1.0
        return min(1.0, degree / self.prime + bits / (PRIME_BITS - 1) / 2.0**55)


Field = Rationals | PrimeField
QQ = Rationals()


def _from_float(value: float) -> Fraction:
    decimal = Fraction(repr(value))
    simple = Fraction(value).limit_denominator(SIMPLE_DENOMINATOR)
    is_short = len(Decimal(repr(value)).normalize().as_tuple().digits) <= 12
    return simple if not is_short and float(simple) == value else decimal


def is_float(value: object) -> bool:
    """Whether a number is of a kind that is rounded: a float of Python, NumPy, SymPy or mpmath."""
    return isinstance(value, numbers.Real | sympy.Float) and not isinstance(value, numbers.Rational)


def _from_any_float(value: Any) -> Fraction:
    """A float of any width, or a `Decimal`. One that is no double means the digits that it prints."""
    if not isinstance(value, Decimal) and math.isfinite(value) and value - float(value) == 0:
        # SymPy and mpmath print fewer digits than a double holds; NumPy prints a narrow float's shortest decimal.
        return _from_float(float(str(value) if isinstance(value, np.floating) else value))
    decimal = Decimal(str(value))
    if not decimal.is_finite():
        raise PointError(f"{value} is not a finite number.")
    if abs(decimal.adjusted()) > MAX_DIGITS:
        raise LimitError(f"{decimal:.3e} would take more than the limit of {MAX_DIGITS:,} digits. Rescale it.")
    return Fraction(decimal)


def to_exact(value: object) -> Number:
    """A user's number as a rational or, where it is irrational, as a real algebraic SymPy number.

    A float means its shortest decimal, or the simple fraction that it rounds.

    >>> to_exact(0.3), to_exact(1 / 3), to_exact(sympy.sqrt(2))
    (3/10, 1/3, sqrt(2))
    """
    if isinstance(value, Rational):
        return value
    if isinstance(value, numbers.Rational):
        return Rational(int(value.numerator), int(value.denominator))
    if is_float(value) or isinstance(value, Decimal):
        return to_exact(_from_any_float(value))
    if isinstance(value, sympy.Expr) and value.is_number:
        # A multiple of one root is as simple as it gets, and expanding it would try to factor the radicand.
        number = sympy.expand(value) if value.has(sympy.Add) else value
        if number.is_Number and number.is_finite:
            return to_exact(number)
        if number.is_real and number.is_algebraic:
            return number
        raise PointError(f"{value} is not a real algebraic number, so exact work cannot use it.")
    raise PointError(f"{value!r} is not a number. Use an int, a float, a Fraction or a SymPy number.")


def to_float(value: object) -> float:
    if isinstance(value, float) and math.isfinite(value):
        return float(value)
    with suppress(OverflowError):
        if math.isfinite(number := float(to_exact(value))):
            return number
    raise PointError(f"{brief(to_exact(value))} is too large for floating point. Rescale the point.")


def rounded(value: Number) -> float | sympy.Float:
    """For display: a float or, out of their range, a SymPy number of three digits."""
    number = to_sympy(value).evalf()
    return float(number) if number == 0 or 1e-300 < abs(number) < 1e300 else number.evalf(3)


def brief(value: Number) -> str:
    """A number of any size to three digits, for a message."""
    return f"{number:.3g}" if isinstance(number := rounded(value), float) else str(number)


def abridged(expression: sympy.Expr, digits: int) -> sympy.Expr:
    """For display: the expression with each rational of more digits than this rounded to four."""
    long = (n for n in expression.atoms(sympy.Rational) if max(abs(n.p), n.q) > 10**digits)
    return expression.xreplace({n: n.evalf(4) for n in long})


def to_sympy(value: Number) -> sympy.Expr:
    if isinstance(value, Rational):
        return sympy.Rational(int(value.p), int(value.q))
    return sympy.sympify(value, strict=True)


def sign(value: Number) -> int:
    """The sign of a rational, or of a real algebraic SymPy number, exactly."""
    if isinstance(value, sympy.Expr) and not value.is_Rational:
        try:
            value = value.evalf(20, strict=True)
        except sympy.PrecisionExhausted:
            if sympy.minimal_polynomial(value, polys=True).is_monomial:
                return 0
            value = value.evalf(20, maxn=100_000, strict=True)
    return 1 if value > 0 else -1 if value < 0 else 0


def height(value: Number) -> int:
    """The number of bits in a rational."""
    return int(value.height_bits())


class NoSquareRoot(ArithmeticError):
    """The root is not in the field."""


def field_sqrt(value: Number) -> Number:
    try:
        return value.sqrt()
    except DomainError as error:
        raise NoSquareRoot from error


def times_root(value: Number, square: Number, *factors: sympy.Expr) -> sympy.Expr:
    """value * sqrt(square) * factors, for a positive rational `square`.

    SymPy tries to factor whatever stands under a root, which takes seconds for long numbers. Those are left whole.
    """
    if square == 1:
        return sympy.Mul(to_sympy(value), *factors)
    if isinstance(value, sympy.Expr):
        if not value.is_Rational and (value**2).is_Rational:
            value, square = sign(value), square * to_exact(value**2)
        elif not value.is_Rational:
            return sympy.Mul(value, times_root(1, square), *factors)
    with suppress(NoSquareRoot):
        return sympy.Mul(to_sympy(value), to_sympy(field_sqrt(square)), *factors)
    if height(square) <= FACTORED_BITS or not value:
        return sympy.Mul(to_sympy(value), sympy.sqrt(to_sympy(square)), *factors)
    root = sympy.Pow(to_sympy(square), sympy.S.Half, evaluate=False)
    return sympy.Mul(to_sympy(value), root, *factors, evaluate=False)
