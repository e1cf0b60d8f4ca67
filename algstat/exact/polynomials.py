"""Polynomials over the rationals: flint's for speed, SymPy's for users, and plain terms for any number."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cmp_to_key
from itertools import chain, compress
from typing import Any

import flint
import sympy

from ..errors import LimitError, ModelError
from .numbers import MAX_DIGITS, Number, Rational, height, to_exact, to_sympy

MAX_TERMS = 300_000
MAX_POLYNOMIAL_BYTES = 80_000_000
# What a product may take if none of its terms merge. flint aborts the interpreter where it cannot allocate.
MAX_PRODUCT_BYTES = 480_000_000
MAX_DEGREE = 10_000
MAX_NESTING = 100

_canonical_place = cmp_to_key(sympy.Basic.compare)

Term = tuple[Mapping[int, int], Number]


def to_expression(terms: Iterable[Term], symbols: Any) -> sympy.Expr:
    """The SymPy polynomial with these distinct terms, each the exponents of some of `symbols` and a coefficient."""
    return to_expressions([terms], symbols)[0]


def to_expressions(polynomials: Iterable[Iterable[Term]], symbols: Any) -> list[sympy.Expr]:
    """`to_expression` for each polynomial.

    SymPy spends most of its time in sorting factors and terms. Here the few distinct factors are sorted once, unless
    some of `symbols` repeat or are other expressions, so that terms may merge.
    """
    sums = [[(_without_zeros(powers), c) for powers, c in terms if c] for terms in polynomials]
    powers_used = set(chain.from_iterable(powers.items() for terms in sums for powers, _ in terms))
    used = [symbols[i] for i in {i for i, _ in powers_used}]
    if len({symbol for symbol in used if symbol.is_Symbol}) < len(used):
        return [
            sympy.Add(*(sympy.Mul(to_sympy(c), *(symbols[i] ** e for i, e in powers.items())) for powers, c in terms))
            for terms in sums
        ]
    # Coefficients go by their text, which hashes faster than they do.
    factors: dict[Any, sympy.Expr] = {str(c): c for terms in sums for _, c in terms}
    factors = {text: to_sympy(c) for text, c in factors.items()}
    # In this order the powers are nearly sorted already.
    for i, e in sorted(powers_used, key=lambda power: (power[1] > 1, symbols[power[0]].name, power[1])):
        factors[i, e] = symbols[i] ** e if e > 1 else symbols[i]
    in_order = sorted(factors, key=lambda key: _canonical_place(factors[key]))
    rank, ranked = {key: index for index, key in enumerate(in_order)}, [factors[key] for key in in_order]

    def ranks(powers: Mapping[int, int], coefficient: Number) -> list[int]:
        found = sorted(map(rank.__getitem__, powers.items()))
        return found if found and coefficient == 1 else [rank[str(coefficient)], *found]

    return [_sum_of_products([ranks(*term) for term in terms], ranked) for terms in sums]


def _without_zeros(powers: Mapping[int, int]) -> Mapping[int, int]:
    return powers if all(powers.values()) else {i: e for i, e in powers.items() if e}


def _sum_of_products(products: list[list[int]], factors: Sequence[sympy.Expr]) -> sympy.Expr:
    """What `Add` and `Mul` would give, where the factors are in SymPy's order and no two terms merge."""
    products.sort()
    products.sort(key=len)
    summands = [sympy.Mul._from_args([factors[i] for i in product], True) for product in products if len(product) > 1]
    lone = [factors[product[0]] for product in products[: len(products) - len(summands)]]
    # Lone factors are in order among themselves, and each stands before all the products or after them all.
    before = [factor for factor in lone if not summands or factor.is_Number or factor.compare(summands[0]) < 0]
    return sympy.Add._from_args([*before, *summands, *lone[len(before) :]], True)


def terms_of(polynomial: Any) -> list[Term]:
    indices = range(polynomial.context().nvars())
    return [({i: int(powers[i]) for i in compress(indices, powers)}, value) for powers, value in polynomial.terms()]


def checked_product(first: Any, second: Any) -> Any:
    """The product of two flint polynomials, unless it could be too large to hold."""
    # A term takes a word for its coefficient, and a byte or more for each variable of the ring.
    term_bytes = 8 + max(first.context().nvars(), 8)
    most = min(MAX_TERMS, MAX_POLYNOMIAL_BYTES // term_bytes)
    if len(first) * len(second) * term_bytes > MAX_PRODUCT_BYTES or len(product := first * second) > most:
        raise LimitError(
            f"A polynomial is too large to expand: the limit is {most:,} terms. "
            "Comparisons of graphs, tangent spaces and fits do not need the expansion."
        )
    return product


class PolynomialRing:
    """Polynomials in SymPy symbols, held by flint. Its elements are numbers that cannot be pickled."""

    def __init__(self, symbols: Iterable[sympy.Symbol], ordering: str = "degrevlex") -> None:
        self.symbols = tuple(symbols)
        # flint wants ASCII names, and at least one.
        self.context = flint.fmpq_mpoly_ctx.get(("x", max(len(self.symbols), 1)), ordering)
        self.generators = dict(zip(self.symbols, self.context.gens(), strict=False))

    def __call__(self, value: Number) -> Any:
        return self.context.constant(0) + value

    def expression(self, polynomial: Any) -> sympy.Expr:
        return to_expression(terms_of(self(polynomial)), self.symbols)

    def fraction(self, expression: sympy.Expr) -> tuple[Any, Any]:
        """The numerator and denominator of a rational function, in lowest terms."""
        numerator, denominator = self._fraction(expression, 0)
        common = numerator.gcd(denominator) * denominator.leading_coefficient()
        return numerator / common, denominator / common

    def _fraction(self, expression: sympy.Expr, depth: int) -> tuple[Any, Any]:
        if depth > MAX_NESTING:
            raise LimitError(f"An expression is nested more than {MAX_NESTING} deep. Expand it first.")
        if expression in self.generators:
            return self.generators[expression], self(1)
        if expression.is_Rational or expression.is_Float:
            return self(to_exact(expression)), self(1)
        if expression.is_Add or expression.is_Mul:
            top, bottom = self(int(expression.is_Mul)), self(1)
            for numerator, denominator in (self._fraction(part, depth + 1) for part in expression.args):
                if expression.is_Add and denominator == bottom:
                    top += numerator
                    continue
                if expression.is_Add:
                    top = checked_product(top, denominator) + checked_product(numerator, bottom)
                else:
                    top = checked_product(top, numerator)
                bottom = checked_product(bottom, denominator)
            return top, bottom
        if expression.is_Pow and expression.exp.is_Number and expression.exp % 1 == 0:
            top, bottom = self._fraction(expression.base, depth + 1)[:: 1 if expression.exp > 0 else -1]
            if bottom.is_zero():
                raise ModelError(f"{expression} divides by zero.")
            return self._power(top, abs(int(expression.exp))), self._power(bottom, abs(int(expression.exp)))
        if expression.is_Symbol:
            raise ModelError(f"The symbol {expression} is not among {', '.join(map(str, self.symbols))}.")
        raise ModelError(
            f"{expression} is not a polynomial or a ratio of polynomials with rational coefficients. "
            "A semialgebraic description has no other functions."
        )

    def _power(self, base: Any, exponent: int) -> Any:
        if exponent * max(base.total_degree(), 1) > MAX_DEGREE and not base.is_one():
            raise LimitError(f"A power has degree above the limit of {MAX_DEGREE:,}.")
        if exponent > 1 and exponent * max(map(height, base.coeffs()), default=0) * math.log10(2) > MAX_DIGITS:
            raise LimitError(f"A power has coefficients of more than {MAX_DIGITS:,} digits. Rescale the coordinates.")
        if exponent <= 1:
            return base**exponent
        half = self._power(base, exponent // 2)
        return checked_product(checked_product(half, half), base ** (exponent % 2))


def evaluate(terms: Iterable[Term], values: Any) -> Number:
    """A polynomial at `values`, which are numbers of any one kind."""

    @cache
    def monomial(powers: tuple[tuple[int, int], ...]) -> Number:
        if len(powers) > 1:
            return monomial(powers[: len(powers) // 2]) * monomial(powers[len(powers) // 2 :])
        return values[powers[0][0]] ** powers[0][1] if powers else values[0] * 0 + 1

    total = sum(_scaled(monomial(tuple(powers.items())), coefficient) for powers, coefficient in terms)
    # The cache is part of a reference cycle, so it would outlive the call.
    monomial.cache_clear()
    return total


def _scaled(value: Number, coefficient: Number) -> Number:
    # Integers, unlike flint's rationals, mix with floats, arrays, mpmath and SymPy.
    value = value * int(coefficient.p)
    if coefficient.q == 1:
        return value
    return (Rational(value) if isinstance(value, int) else value) / int(coefficient.q)


@dataclass(frozen=True)
class RationalFunction:
    """A ratio of polynomials in lowest terms that evaluates on any number, and pickles."""

    numerator: list[Term]
    denominator: list[Term]

    @classmethod
    def of(cls, expression: sympy.Expr, ring: PolynomialRing) -> "RationalFunction":
        return cls(*map(terms_of, ring.fraction(expression)))

    def __call__(self, values: Sequence[Number]) -> Number:
        value = evaluate(self.numerator, values)
        return value if self.denominator == [({}, 1)] else value / evaluate(self.denominator, values)


def determinant(matrix: Sequence[Sequence[Any]]) -> Any:
    """The determinant of a matrix of flint polynomials, by Laplace expansion with each minor computed once."""
    minors = {0: matrix[0][0] * 0 + 1}
    for row in matrix:
        extended: dict[int, Any] = {}
        for used, minor in minors.items():
            for column, entry in enumerate(row):
                if entry and not used >> column & 1:
                    term = checked_product(minor, -entry if (used >> column).bit_count() % 2 else entry)
                    key = used | 1 << column
                    extended[key] = extended[key] + term if key in extended else term
        minors = extended
    return sum(minors.values(), matrix[0][0] * 0)


def expanded_determinant(matrix: Sequence[Sequence[sympy.Expr]]) -> sympy.Expr:
    """The determinant of a matrix of symbols and ones."""
    ring = PolynomialRing(dict.fromkeys(entry for row in matrix for entry in row if entry.is_Symbol))
    return ring.expression(determinant([[ring.generators.get(entry, ring(1)) for entry in row] for row in matrix]))
