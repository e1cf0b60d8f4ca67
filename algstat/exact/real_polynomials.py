"""Hashable polynomials over a real number field, in numbered variables.

flint holds the field's generator as one more variable, the last. Factors and common divisors are those that show in
that form: always true ones, and all of them over the rationals.
"""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from math import comb, prod
from operator import mul
from typing import Any

import flint
import sympy

from ..errors import LimitError
from .number_fields import RATIONALS, Algebraic, RealField, as_sympy, coefficients
from .numbers import Number, Rational
from .polynomials import MAX_TERMS, checked_product

# flint factors a polynomial quickly if it has no more terms than this, and its ring no more variables.
EASY_SIZE = 12
# The bounds on a composition are loose, so they may pass the usual limit.
MAX_COMPOSED_TERMS = 10 * MAX_TERMS
MAX_FACTORED_DEGREE = 400

Exponents = tuple[int, ...]


class Ring:
    """Polynomials in `size` variables. Calling it converts a number, or a polynomial of a smaller ring."""

    def __init__(self, size: int, field: RealField = RATIONALS) -> None:
        self.size = size
        self.field = field
        self.context = flint.fmpq_mpoly_ctx.get(("x", size + 1), "lex")
        self.modulus = self._constant(field.modulus.coeffs())

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Ring) and self.size == other.size and self.field is other.field

    def _constant(self, values: Sequence[Number]) -> Any:
        return self.context.from_dict({(0,) * self.size + (k,): value for k, value in enumerate(values) if value})

    def reduced(self, raw: Any) -> "Polynomial":
        return Polynomial(self, raw if self.field.degree == 1 else raw % self.modulus)

    @cached_property
    def variables(self) -> list["Polynomial"]:
        return [Polynomial(self, generator) for generator in self.context.gens()[:-1]]

    def __call__(self, value: Any) -> "Polynomial":
        if type(value) is Polynomial:
            if value.ring == self:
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
        return self if exponent == 1 else self.ring.reduced(checked_power(self.raw, exponent))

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
        if not isinstance(other, Polynomial) or self.ring.size != other.ring.size or self.raw != other.raw:
            return False
        # The generator is another number in another field.
        return self.ring.field is other.ring.field or self.raw.degrees()[-1] <= 0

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
    def sparse_terms(self) -> list[tuple[dict[int, int], Number]]:
        """Each term's non-zero powers, by the index of the variable, and its coefficient."""
        return [({i: e for i, e in enumerate(powers) if e}, value) for powers, value in self.terms.items()]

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

    @cached_property
    def constant(self) -> Number:
        return self._coefficient((0,) * self.ring.size)

    def _coefficient(self, powers: Exponents) -> Number:
        return self.raw[(*powers, 0)] if self.ring.field.degree == 1 else self.terms.get(powers, Rational(0))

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
        zeros = (0,) * self.ring.size
        slopes = ((i, self._coefficient((*zeros[:i], 1, *zeros[i + 1 :]))) for i in sorted(self.support))
        return {index: slope for index, slope in slopes if slope}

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
        if ring == self.ring and all(ring(images[index]) == ring.variables[index] for index in self.support):
            return self
        raws = [ring(image).raw for image in images]
        return ring.reduced(_composed(self.raw, [*raws, ring(self.ring.field.generator).raw]))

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
                if self.ring.field.degree == 1:
                    # It is irreducible, and will be asked again.
                    factor.factors = Rational(1), [(factor, 1)]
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


def checked_power(raw: Any, exponent: int) -> Any:
    """A power of a flint polynomial, unless it could be too large to hold."""
    if exponent <= 1 or len(raw) <= 1:
        return raw**exponent
    half = checked_power(raw, exponent // 2)
    return checked_product(checked_product(half, half), raw ** (exponent % 2))


def _composed(raw: Any, images: Sequence[Any]) -> Any:
    """A flint polynomial at others, unless the result could be too large to hold."""
    sums = [image for image, degree in zip(images, raw.degrees(), strict=True) if degree > 0 and len(image) > 1]
    if sums and raw.total_degree() > 1 and _most_terms(raw, images) > MAX_COMPOSED_TERMS:
        raise LimitError(f"A polynomial is too large to expand: the limit is {MAX_TERMS:,} terms.")
    return raw.compose(*images, ctx=images[0].context())


def _most_terms(raw: Any, images: Sequence[Any]) -> int:
    """A bound on the terms of a composition: by its degree or, if that is too high, by expanding each term."""
    used = [image for image, degree in zip(images, raw.degrees(), strict=True) if degree > 0 and image]
    size = sum(map(any, zip(*(image.degrees() for image in used), strict=True)))
    degree = int(raw.total_degree() * max(image.total_degree() for image in used))
    if (dense := comb(size + degree, size)) <= MAX_COMPOSED_TERMS:
        return dense
    lengths = [len(image) for image in images]
    return sum(
        prod(comb(length + int(power) - 1, int(power)) for length, power in zip(lengths, powers, strict=True) if power)
        for powers in raw.monoms()
    )


def _factors(raw: Any) -> list[tuple[Any, int]]:
    """flint's factors. They cannot be interrupted, so easy cases go round them and very large ones are refused."""
    if raw.is_constant():
        return []
    context, degrees = raw.context(), raw.degrees()
    if max(len(raw), len(degrees)) > EASY_SIZE and 1 in degrees:
        # A polynomial that is linear in a variable is irreducible but for its content.
        slope, rest = divmod(raw, context.gen(degrees.index(1)))
        content = slope.gcd(rest)
        return [(raw / content, 1), *_factors(content)]
    degree = raw.total_degree() - raw.term_content().total_degree()
    if degree > MAX_FACTORED_DEGREE:
        raise LimitError(f"polynomials are factored up to degree {MAX_FACTORED_DEGREE}, and one has degree {degree}")
    return list(raw.factor()[1])
