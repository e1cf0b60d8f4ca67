"""Sign conditions on polynomials, and their splitting into conditions on irreducible factors."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import product
from math import prod
from typing import NamedTuple

import sympy

from ...errors import LimitError
from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number
from ...exact.real_polynomials import Polynomial
from .solver import all_of, formula

MAX_ODD_FACTORS = 10

Signs = frozenset[int]
ZERO, POSITIVE, NEGATIVE = frozenset({0}), frozenset({1}), frozenset({-1})
NOT_NEGATIVE, NOT_POSITIVE, NOT_ZERO = ZERO | POSITIVE, ZERO | NEGATIVE, POSITIVE | NEGATIVE
ANY = ZERO | NOT_ZERO

_OPERATORS = {ZERO: "=", POSITIVE: ">", NEGATIVE: "<", NOT_NEGATIVE: ">=", NOT_POSITIVE: "<=", NOT_ZERO: "distinct"}


class Condition(NamedTuple):
    """The sign of a polynomial is one of `signs`."""

    polynomial: Polynomial
    signs: Signs

    @property
    def formula(self) -> str:
        if self.signs not in _OPERATORS:
            return "true" if self.signs else "false"
        return f"({_OPERATORS[self.signs]} {formula(self.polynomial)} 0.0)"

    @property
    def opposite(self) -> "Condition":
        return Condition(self.polynomial, ANY - self.signs)

    def mapped(self, function: Callable[[Polynomial], Polynomial]) -> "Condition":
        return Condition(function(self.polynomial), self.signs)

    def holds(self, point: Sequence[Number], field: RealField) -> bool:
        return sign(self.polynomial.value(point, field)) in self.signs

    def relation(self, symbols: Sequence[sympy.Expr]) -> sympy.Basic:
        # The symbols may carry irrational units. Those of the first term are divided out.
        first, _ = self.polynomial.sparse_terms[0]
        unit = sympy.Mul(
            *(symbols[i].as_independent(sympy.Symbol, as_Add=False)[0] ** power for i, power in first.items())
        )
        left = sympy.Add(*(term / unit for term in sympy.Add.make_args(self.polynomial.expression(symbols))))
        left = left.as_content_primitive()[1]
        operator = {ZERO: "==", NOT_ZERO: "!="}.get(self.signs) or _OPERATORS[self.signs]
        return sympy.Rel(left, 0, operator, evaluate=False)


# Conditions that all hold.
System = tuple[Condition, ...]
# The sign that a polynomial keeps on the region of interest, or 0 if it is not known to keep one.
FixedSign = Callable[[Polynomial], int]


def no_fixed_sign(_: Polynomial) -> int:
    return 0


def conjunction(system: Iterable[Condition]) -> str:
    return all_of(condition.formula for condition in system)


def times(signs: Signs, factor: int) -> Signs:
    return frozenset(factor * each for each in signs)


def support(system: Iterable[Condition]) -> frozenset[int]:
    return frozenset().union(*(condition.polynomial.support for condition in system))


def equations_of(system: Iterable[Condition]) -> list[Polynomial]:
    return [polynomial for polynomial, signs in system if signs == ZERO]


def cases(condition: Condition, fixed_sign: FixedSign) -> list[System]:
    """Systems on monic factors, at least one of which holds exactly where the condition does."""
    polynomial, signs = condition
    if not polynomial or signs in (ANY, frozenset()):
        return [()] if 0 in signs else []
    if fixed := fixed_sign(polynomial):
        return [()] if fixed in signs else []
    constant, factors = polynomial.factors
    signs = times(signs, sign(constant) * prod((fixed_sign(factor) or 1) ** power for factor, power in factors))
    varying = [(factor, power) for factor, power in factors if not fixed_sign(factor)]
    if signs == NOT_ZERO:
        return [tuple(Condition(factor, NOT_ZERO) for factor, _ in varying)]
    odd = [factor for factor, power in varying if power % 2 and signs != ZERO]
    rest = [factor for factor, _ in varying if factor not in odd]
    if len(odd) > MAX_ODD_FACTORS:
        raise LimitError(f"An inequality has more than {MAX_ODD_FACTORS} factors that change sign at the point.")
    found = [
        tuple(Condition(factor, signs & ZERO | {side}) for factor, side in zip(odd, sides, strict=True))
        for sides in product((1, -1), repeat=len(odd))
        if prod(sides) in signs
    ]
    if 0 not in signs:
        return [(*system, *(Condition(factor, NOT_ZERO) for factor in rest)) for system in found]
    return found if found == [()] else found + [(Condition(factor, ZERO),) for factor in rest]


def simplified(system: Iterable[Condition], fixed_sign: FixedSign) -> tuple[System, System] | None:
    """The conditions on single factors, merged, and those that split into cases; None if they cannot all hold."""
    merged: dict[Polynomial, Signs] = {}
    splitting = []
    for condition in system:
        options = cases(condition, fixed_sign)
        if not options:
            return None
        if len(options) > 1:
            splitting.append(condition)
            continue
        for polynomial, signs in options[0]:
            merged[polynomial] = merged.get(polynomial, ANY) & signs
            if not merged[polynomial]:
                return None
    left = []
    for condition in dict.fromkeys(splitting):
        options = [case for case in cases(condition, fixed_sign) if all(merged.get(p, ANY) & s for p, s in case)]
        if len(options) <= 1:
            others = (other for other in splitting if other != condition)
            settled = map(Condition._make, merged.items())
            return simplified([*settled, *options[0], *others], fixed_sign) if options else None
        if not any(all(merged.get(p, ANY) <= s for p, s in case) for case in options):
            left.append(condition)
    return tuple(map(Condition._make, merged.items())), tuple(left)


def branches(splitting: System, fixed_sign: FixedSign) -> list[System]:
    """The cases of the condition that has fewest, equations first, each with the other conditions."""
    chosen = min(splitting, key=lambda condition: (condition.signs != ZERO, len(cases(condition, fixed_sign))))
    return [(*case, *(other for other in splitting if other != chosen)) for case in cases(chosen, fixed_sign)]


def factored(system: Iterable[Condition], fixed_sign: FixedSign) -> Iterator[System]:
    """Systems on single factors, at least one of which holds exactly where the given one does."""
    if (parts := simplified(system, fixed_sign)) is not None:
        if not parts[1]:
            yield parts[0]
        for branch in branches(parts[1], fixed_sign) if parts[1] else ():
            yield from factored(parts[0] + branch, fixed_sign)
