"""Hashable polynomials over a real number field, in numbered variables.

flint holds the field's generator as one more variable, the last. Factors and common divisors are those that show in
that form: always true ones, and all of them over the rationals.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import comb
from operator import mul
from typing import Any

import flint
import numpy as np
import sympy

from ..budget import Budget
from ..errors import LimitError
from . import groebner
from .number_fields import RATIONALS, Algebraic, RealField, as_sympy, coefficients
from .numbers import Number, Rational, field_sqrt
from .polynomials import MAX_TERMS, PolynomialRing, Term, checked_product

EASY_TERMS = 12
MAX_FACTORED_DEGREE = 400

Exponents = tuple[int, ...]


class Ring:
    """Polynomials in `size` variables. Calling it converts a number, or a polynomial of a smaller ring."""

    def __init__(self, size: int, field: RealField = RATIONALS) -> None:
        self.size = size
        self.field = field
        self.context = flint.fmpq_mpoly_ctx.get(("x", size + 1), "lex")
        self.modulus = self._constant(field.modulus.coeffs())

    def _constant(self, values: Sequence[Number]) -> Any:
        return self.context.from_dict({(0,) * self.size + (k,): value for k, value in enumerate(values) if value})

    def reduced(self, raw: Any) -> "Polynomial":
        return Polynomial(self, raw if self.field.degree == 1 else raw % self.modulus)

    @cached_property
    def variables(self) -> list["Polynomial"]:
        return [Polynomial(self, generator) for generator in self.context.gens()[:-1]]

    def __call__(self, value: Any) -> "Polynomial":
        if type(value) is Polynomial:
            if value.ring.context is self.context and value.ring.field is self.field:
                return value
            return value.at(self.variables[: value.ring.size], self)
        if isinstance(value, Algebraic):
            return Polynomial(self, self._constant(coefficients(self.field(value))))
        return Polynomial(self, self.context.constant(value))

    def from_terms(self, terms: Mapping[Exponents, Number]) -> "Polynomial":
        if self.field.degree == 1:
            return Polynomial(self, self.context.from_dict({(*powers, 0): c for powers, c in terms.items() if c}))
        spread = {(*powers, k): c for powers, value in terms.items() for k, c in enumerate(coefficients(value)) if c}
        return Polynomial(self, self.context.from_dict(spread))

    def linear(self, vector: Mapping[int, Number]) -> "Polynomial":
        return sum((self.variables[index] * value for index, value in vector.items()), self(0))


class Polynomial:
    def __init__(self, ring: Ring, raw: Any) -> None:
        self.ring = ring
        self.raw = raw

    def __add__(self, other: Any) -> "Polynomial":
        return Polynomial(self.ring, self.raw + self.ring(other).raw)

    def __sub__(self, other: Any) -> "Polynomial":
        return Polynomial(self.ring, self.raw - self.ring(other).raw)

    def __rsub__(self, other: Any) -> "Polynomial":
        return -self + other

    def __neg__(self) -> "Polynomial":
        return Polynomial(self.ring, -self.raw)

    def __mul__(self, other: Any) -> "Polynomial":
        return self.ring.reduced(checked_product(self.raw, self.ring(other).raw))

    __radd__ = __add__
    __rmul__ = __mul__

    def __pow__(self, exponent: int) -> "Polynomial":
        if exponent <= 1:
            return self if exponent else self.ring(1)
        half = self ** (exponent // 2)
        return half * half * self if exponent % 2 else half * half

    def __divmod__(self, other: "Polynomial") -> tuple["Polynomial", "Polynomial"]:
        if self.ring.field.degree == 1:
            quotient, rest = divmod(self.raw, other.raw)
            return Polynomial(self.ring, quotient), Polynomial(self.ring, rest)
        scale = 1 / other.leading
        quotient, rest = divmod(self.raw, (other * scale).raw)
        return self.ring.reduced(quotient) * scale, self.ring.reduced(rest)

    def __floordiv__(self, other: "Polynomial") -> "Polynomial":
        return divmod(self, other)[0]

    def __mod__(self, other: "Polynomial") -> "Polynomial":
        return divmod(self, other)[1]

    def __bool__(self) -> bool:
        return not self.raw.is_zero()

    def __len__(self) -> int:
        return len(self.raw)

    @cached_property
    def _text(self) -> str:
        return str(self.raw)

    def __repr__(self) -> str:
        return self._text

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Polynomial) and self.ring.size == other.ring.size and self.raw == other.raw

    def __hash__(self) -> int:
        return hash(self._text)

    @cached_property
    def terms(self) -> dict[Exponents, Number]:
        """The coefficients, in falling lexicographic order of the exponents."""
        if self.ring.field.degree == 1:
            return {tuple(map(int, powers[:-1])): value for powers, value in self.raw.terms()}
        spread: dict[Exponents, list[Number]] = {}
        for powers, value in self.raw.terms():
            spread.setdefault(tuple(map(int, powers[:-1])), [0] * self.ring.field.degree)[powers[-1]] = value
        return {powers: self.ring.field.element(values) for powers, values in spread.items()}

    @cached_property
    def degrees(self) -> list[int]:
        return list(map(int, self.raw.degrees()[:-1])) if self else [0] * self.ring.size

    @cached_property
    def support(self) -> frozenset[int]:
        """The variables that occur."""
        return frozenset(index for index, degree in enumerate(self.degrees) if degree)

    @property
    def leading(self) -> Number:
        return self.raw.leading_coefficient() if self.ring.field.degree == 1 else next(iter(self.terms.values()))

    @property
    def constant(self) -> Number:
        origin = (0,) * self.ring.size
        return self.raw[(*origin, 0)] if self.ring.field.degree == 1 else self.terms.get(origin, Rational(0))

    @cached_property
    def order(self) -> int:
        """The lowest degree of a term."""
        return min(map(sum, self.terms))

    @cached_property
    def degree(self) -> int:
        if self.ring.field.degree == 1:
            return max(int(self.raw.total_degree()), 0)
        return max(map(sum, self.terms), default=0)

    @property
    def gradient_at_origin(self) -> dict[int, Number]:
        return {powers.index(1): value for powers, value in self.terms.items() if sum(powers) == 1}

    def monic(self) -> "Polynomial":
        return self if self.leading == 1 else self * (1 / self.leading)

    def form(self, degree: int) -> "Polynomial":
        return self.ring.from_terms({powers: value for powers, value in self.terms.items() if sum(powers) == degree})

    def initial(self, weights: Sequence[int] | None = None) -> "Polynomial":
        """The terms of least weight; by default, of least degree."""
        weighed = [sum(powers if weights is None else map(mul, weights, powers)) for powers in self.terms]
        least = min(weighed, default=0)
        return self.ring.from_terms(dict(t for t, w in zip(self.terms.items(), weighed, strict=True) if w == least))

    def derivative(self, index: int) -> "Polynomial":
        return Polynomial(self.ring, self.raw.derivative(index))

    def in_powers_of(self, index: int) -> list["Polynomial"]:
        """The coefficients of the powers of one variable, from the zeroth."""
        rest, found = self.raw, []
        for _ in range(self.degrees[index] + 1):
            rest, lowest = divmod(rest, self.ring.context.gen(index))
            found.append(Polynomial(self.ring, lowest))
        return found

    def truncated(self, precision: int) -> "Polynomial":
        """The terms below a power of the first variable."""
        return Polynomial(self.ring, self.raw % self.ring.context.gen(0) ** precision)

    def without(self, indices: Iterable[int]) -> "Polynomial":
        """This polynomial where some variables are zero."""
        return Polynomial(self.ring, self.raw.subs(dict.fromkeys(indices, 0)))

    def at(self, images: Sequence[Any], ring: Ring | None = None) -> "Polynomial":
        """This polynomial at elements of `ring`, which is by default its own."""
        ring = ring or self.ring
        raws = [ring(image).raw for image in images]
        if self.degree > 1 and sum(len(raws[index]) > 1 for index in self.support) > 1:
            self._require_small([ring(image) for image in images])
        return ring.reduced(self.raw.compose(*raws, ring(self.ring.field.generator).raw, ctx=ring.context))

    def _require_small(self, images: Sequence["Polynomial"]) -> None:
        size = len(frozenset().union(*(images[index].support for index in self.support)))
        dense = comb(size + self.degree * max(images[index].degree for index in self.support), size)
        sparse = 0
        for powers in self.terms if dense > 10 * MAX_TERMS else ():
            terms = 1
            for image, power in zip(images, powers, strict=True):
                terms *= comb(len(image) + power - 1, power) if power else 1
            sparse += terms
        if min(dense, sparse) > 10 * MAX_TERMS:
            raise LimitError(f"A polynomial is too large to expand: the limit is {MAX_TERMS:,} terms.")

    def value(self, point: Sequence[Number], field: RealField) -> Number:
        return self.at(point, Ring(0, field)).constant

    def cleared(self, index: int, numerator: "Polynomial", denominator: "Polynomial") -> "Polynomial":
        """This polynomial where one variable is a ratio, times the denominator to the degree in that variable."""
        scale = self.ring(1)
        *lower, total = self.in_powers_of(index)
        for coefficient in reversed(lower):
            scale = scale * denominator
            total = total * numerator + coefficient * scale
        return total

    @cached_property
    def factors(self) -> tuple[Number, list[tuple["Polynomial", int]]]:
        """A constant, and monic factors with their powers."""
        found: dict[Polynomial, int] = {}
        for raw, power in _factors(self.monic().raw):
            if (factor := self.ring.reduced(raw)).support:
                factor = factor.monic()
                found[factor] = found.get(factor, 0) + int(power)
        return self.leading, list(found.items())

    def gcd(self, other: "Polynomial") -> "Polynomial":
        return self.ring.reduced(self.monic().raw.gcd(other.monic().raw)).monic()

    def expression(self, symbols: Sequence[sympy.Expr]) -> sympy.Expr:
        return sympy.Add(
            *(
                sympy.Mul(as_sympy(value), *(symbols[i] ** power for i, power in enumerate(powers) if power))
                for powers, value in self.terms.items()
            )
        )


def _factors(raw: Any) -> list[tuple[Any, int]]:
    """flint's factors. They cannot be interrupted, so easy cases go round them and very large ones are refused."""
    if raw.is_constant():
        return []
    context, degrees = raw.context(), raw.degrees()
    if len(raw) > EASY_TERMS and 1 in degrees:
        # A polynomial that is linear in a variable is irreducible but for its content.
        slope, rest = divmod(raw, context.gen(degrees.index(1)))
        content = slope.gcd(rest)
        return [(raw / content, 1), *_factors(content)]
    degree = raw.total_degree() - raw.term_content().total_degree()
    if degree > MAX_FACTORED_DEGREE:
        raise LimitError(f"polynomials are factored up to degree {MAX_FACTORED_DEGREE}, and one has degree {degree}")
    return list(raw.factor()[1])


class Ideal:
    """An ideal of a `Ring`, with its Gröbner basis for `weights` and then the degree."""

    def __init__(
        self, generators: Iterable[Polynomial], ring: Ring, budget: Budget, weights: Sequence[Sequence[int]] = ()
    ) -> None:
        self.ring = ring
        self._plain = PolynomialRing(sympy.symbols(f"x:{ring.size + 1}"))
        given = [self._moved(raw, self._plain.context) for raw in (ring.modulus, *(g.raw for g in generators))]
        self._basis = groebner.groebner_basis(given, self._plain, budget, weights=[[*row, 0] for row in weights])
        self.basis = [g for raw in self._basis if (g := ring.reduced(self._moved(raw, ring.context) % ring.modulus))]

    @staticmethod
    def _moved(raw: Any, context: Any) -> Any:
        return context.from_dict(raw.to_dict())

    def __contains__(self, polynomial: Polynomial) -> bool:
        """Membership, for an ideal that was built without weights."""
        return groebner.in_ideal([self._moved(polynomial.raw, self._plain.context)], self._basis, self._plain)

    @property
    def dimension(self) -> int:
        """The complex dimension, for an ideal that was built without weights."""
        return groebner.krull_dimension(self._basis, self._plain)


class Ratio:
    """A rational function in lowest terms. Models take it as a number, and so show their polynomials."""

    def __init__(self, numerator: Polynomial, denominator: Polynomial | None = None) -> None:
        if denominator is None:
            denominator = numerator.ring(1)
        elif not denominator:
            raise ZeroDivisionError("division by the zero polynomial")
        elif denominator.raw.is_one():
            pass
        elif not denominator.support or not numerator:
            numerator, denominator = numerator * (1 / denominator.leading), numerator.ring(1)
        else:
            common = numerator.gcd(denominator) * denominator.leading
            numerator, denominator = numerator // common, denominator // common
        self.numerator = numerator
        self.denominator = denominator

    @classmethod
    def of(cls, value: Any, ring: Ring) -> "Ratio":
        return value if isinstance(value, Ratio) else cls(ring(value))

    @staticmethod
    def composed(terms: Iterable[Term], values: Sequence["Ratio"]) -> "Ratio | None":
        """A polynomial at values that are all polynomials, in one step of flint's; None if they are not."""
        if any(not isinstance(value, Ratio) or value.denominator.support for value in values):
            return None
        dense = {tuple(powers.get(index, 0) for index in range(len(values))): value for powers, value in terms}
        images = [value.numerator for value in values]
        return Ratio(Ring(len(values)).from_terms(dense).at(images, images[0].ring))

    def _other(self, value: Any) -> "Ratio":
        return self.of(value, self.numerator.ring)

    def __add__(self, value: Any) -> "Ratio":
        if isinstance(value, np.ndarray):
            return NotImplemented
        other = self._other(value)
        if self.denominator == other.denominator:
            return Ratio(self.numerator + other.numerator, self.denominator)
        numerator = self.numerator * other.denominator + other.numerator * self.denominator
        return Ratio(numerator, self.denominator * other.denominator)

    def __mul__(self, value: Any) -> "Ratio":
        if isinstance(value, np.ndarray):
            return NotImplemented
        other = self._other(value)
        return Ratio(self.numerator * other.numerator, self.denominator * other.denominator)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> "Ratio":
        return Ratio(-self.numerator, self.denominator)

    def __sub__(self, value: Any) -> "Ratio":
        return self + -value

    def __rsub__(self, value: Any) -> "Ratio":
        return -self + value

    def __rtruediv__(self, value: Any) -> "Ratio":
        return Ratio(self.denominator, self.numerator) * value

    def __truediv__(self, value: Any) -> "Ratio":
        return self * (1 / self._other(value))

    def __pow__(self, exponent: int) -> "Ratio":
        if exponent < 0:
            return 1 / self**-exponent
        return Ratio(self.numerator**exponent, self.denominator**exponent)

    def __bool__(self) -> bool:
        return bool(self.numerator)

    def __eq__(self, value: object) -> bool:
        return not self - value

    @property
    def support(self) -> frozenset[int]:
        return self.numerator.support | self.denominator.support

    def sqrt(self) -> "Ratio":
        """The root of a constant that is a square."""
        if self.support or isinstance(self.numerator.constant, Algebraic):
            raise ValueError("no rational square root")
        return self._other(field_sqrt(self.numerator.constant))
