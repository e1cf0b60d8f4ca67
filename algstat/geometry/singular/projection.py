"""Removing hidden variables from real conditions, where they occur linearly or only as squares."""

from collections.abc import Iterator
from itertools import product
from math import prod

from ...exact.real_polynomials import Polynomial, Ring
from .conditions import (
    NEGATIVE,
    NOT_NEGATIVE,
    NOT_ZERO,
    POSITIVE,
    ZERO,
    Condition,
    FixedSign,
    System,
    branches,
    cases,
    conjunction,
    equations_of,
    no_fixed_sign,
    simplified,
    support,
)
from .solver import RealWork, Unsettled

MAX_PROJECTED_TERMS = 1500
# A variable stays if the signs of its slopes would split a system into more cases than this.
MAX_SIGN_CHOICES = 3**6
# A longer inequality is not factored to see whether it always holds.
MAX_TESTED_TERMS = 40


def substituted(condition: Condition, index: int, numerator: Polynomial, denominator: Polynomial) -> Condition:
    """The condition where a variable is a ratio whose denominator is not zero."""
    polynomial, signs = condition
    if index not in polynomial.support:
        return condition
    cleared = polynomial.cleared(index, numerator, denominator)
    keeps_sign = signs in (ZERO, NOT_ZERO) or polynomial.degrees[index] % 2 == 0
    return Condition(cleared if keeps_sign else cleared * denominator, signs)


def tidied(system: System, fixed_sign: FixedSign) -> tuple[System, System] | None:
    """As `simplified`, but inequalities are left whole, so that their symmetry shows."""
    kept = []
    for condition in dict.fromkeys(c for c in system if c.signs not in (ZERO, NOT_ZERO)):
        options = cases(condition, fixed_sign) if len(condition.polynomial) < MAX_TESTED_TERMS else None
        if options == []:
            return None
        kept += [condition] * (options != [()])
    parts = simplified((c for c in system if c.signs in (ZERO, NOT_ZERO)), fixed_sign)
    return parts and ((*parts[0], *kept), parts[1])


def project(system: System, visible: int, fixed_sign: FixedSign, work: RealWork) -> Iterator[System]:
    """Systems whose union has the same projection to the visible variables. Those that can be are free of others."""
    work.spend(3e-4 + sum(1e-4 + 2e-5 * len(polynomial) for polynomial, _ in system))
    if any(len(polynomial) > MAX_PROJECTED_TERMS for polynomial, _ in system):
        raise Unsettled("the polynomials grow too long as the parameters are eliminated")
    if (parts := tidied(system, fixed_sign)) is None:
        return
    settled, splitting = parts
    hidden = sorted(index for index in support(settled + splitting) if index >= visible)
    options = _by_equation(settled, splitting, hidden) if hidden else None
    if hidden and options is None and (deep := tuple(c for c in splitting if max(c.polynomial.support) >= visible)):
        others = (*settled, *(condition for condition in splitting if condition not in deep))
        options = [others + branch for branch in branches(deep, fixed_sign)]
    for step in _by_bounds, _by_square, _by_zero:
        for index in hidden:
            options = step(settled + splitting, index, fixed_sign) if options is None else options
    if options is None:
        yield settled + splitting
    for option in options or ():
        yield from project(option, visible, fixed_sign, work)


def is_solvable(system: System, ring: Ring, work: RealWork) -> bool:
    """Whether some real numbers meet the conditions."""
    doubt = None
    for rest in project(system, 0, no_fixed_sign, work):
        try:
            if not rest or work.is_satisfiable([conjunction(rest)], ring.size, ring.field, 0.3):
                return True
        except Unsettled as error:
            doubt = error
    if doubt:
        raise doubt
    return False


def _by_equation(settled: System, splitting: System, hidden: list[int]) -> list[System] | None:
    nonzero = {polynomial for polynomial, signs in settled if 0 not in signs}

    def cost(choice: tuple[Polynomial, int]) -> tuple[int, ...]:
        slope = choice[0].derivative(choice[1])
        return sum(factor not in nonzero for factor, _ in slope.factors[1]), slope.degree, len(choice[0])

    linear = [(equation, i) for equation in equations_of(settled) for i in hidden if equation.degrees[i] == 1]
    if not linear:
        return _by_remainder(settled, splitting, hidden)
    equation, index = min(linear, key=cost)
    rest, slope = equation.in_powers_of(index)
    others = [condition for condition in settled + splitting if condition != (equation, ZERO)]
    return [
        (*(substituted(condition, index, -rest, slope) for condition in others), Condition(slope, NOT_ZERO)),
        (*others, Condition(slope, ZERO), Condition(rest, ZERO)),
    ]


def _by_remainder(settled: System, splitting: System, hidden: list[int]) -> list[System] | None:
    """A step of Euclid's algorithm, on the first variable that two equations have."""
    for index in hidden:
        using = [equation for equation in equations_of(settled) if index in equation.support]
        if len(using) > 1:
            divisor = min(using, key=lambda equation: (equation.degrees[index], len(equation)))
            return reduction(settled + splitting, divisor, index)
    return None


def reduction(system: System, divisor: Polynomial, index: int) -> list[System]:
    """Two alternatives: the other equations have lower degree in a variable than this one, or this one's falls."""
    leading, variable = divisor.in_powers_of(index)[-1], divisor.ring.variables[index]

    def remainder(polynomial: Polynomial) -> Polynomial:
        while (excess := polynomial.degrees[index] - divisor.degrees[index]) >= 0:
            if len(polynomial) * len(divisor) > 50 * MAX_PROJECTED_TERMS:
                raise Unsettled("the polynomials grow too long as a variable is eliminated")
            polynomial = polynomial * leading - polynomial.in_powers_of(index)[-1] * variable**excess * divisor
        return polynomial

    others = [condition for condition in system if condition != (divisor, ZERO)]
    reduced = (condition.mapped(remainder) if condition.signs == ZERO else condition for condition in others)
    rest = divisor - leading * variable ** divisor.degrees[index]
    return [
        (*reduced, Condition(leading, NOT_ZERO), Condition(divisor, ZERO)),
        (*others, Condition(leading, ZERO), Condition(rest, ZERO)),
    ]


def _by_square(system: System, index: int, _: FixedSign) -> list[System] | None:
    """Where the conditions ignore the sign of a variable, they are conditions on its square."""
    variable = system[0].polynomial.ring.variables[index]
    if all(polynomial.degrees[index] <= 1 for polynomial, _ in system):
        return None
    halved = []
    for polynomial, signs in system:
        powers = polynomial.in_powers_of(index)
        if any(powers[1::2]):
            if any(powers[::2]) or signs not in (ZERO, NOT_ZERO):
                return None
            powers.insert(0, powers[0])
        halved.append(
            Condition(sum((part * variable**k for k, part in enumerate(powers[::2])), variable.ring(0)), signs)
        )
    return [(*halved, Condition(variable, NOT_NEGATIVE))]


def _by_bounds(system: System, index: int, fixed_sign: FixedSign) -> list[System] | None:
    """Fourier-Motzkin elimination of a variable that occurs in no equation, and linearly in the inequalities."""
    involved = [condition for condition in system if index in condition.polynomial.support]
    bounds = [condition for condition in involved if condition.signs != NOT_ZERO]
    if any(signs == ZERO or polynomial.degrees[index] > 1 for polynomial, signs in bounds):
        return None
    for weak in (condition for condition in bounds if 0 in condition.signs):
        others = tuple(condition for condition in system if condition != weak)
        return [(*others, Condition(weak.polynomial, signs)) for signs in (weak.signs - ZERO, ZERO)]
    others = tuple(condition for condition in system if condition not in involved)
    for polynomial, _ in (condition for condition in involved if condition.signs == NOT_ZERO):
        # An open interval loses only finitely many points, unless the polynomial vanishes on all of it.
        parts = [part for part in polynomial.in_powers_of(index) if part]
        if not any(fixed_sign(part) or not part.support for part in parts):
            others += (Condition(sum((part * part for part in parts), polynomial.ring(0)), NOT_ZERO),)
    lines = [(polynomial * min(signs)).in_powers_of(index) for polynomial, signs in bounds]
    sides = [[s for s in (POSITIVE, NEGATIVE, ZERO) if cases(Condition(slope, s), fixed_sign)] for _, slope in lines]
    if prod(map(len, sides)) > MAX_SIGN_CHOICES:
        return None
    options = []
    for choice in product(*sides):
        by_side = {side: [line for line, s in zip(lines, choice, strict=True) if s == side] for side in set(choice)}
        crossed = product(by_side.get(POSITIVE, ()), by_side.get(NEGATIVE, ()))
        options.append(
            (
                *others,
                *(Condition(slope, side) for (_, slope), side in zip(lines, choice, strict=True)),
                *(Condition(rest, POSITIVE) for rest, _ in by_side.get(ZERO, ())),
                *(Condition(high[0] * low[1] - low[0] * high[1], POSITIVE) for low, high in crossed),
            )
        )
    return options


def _by_zero(system: System, index: int, fixed_sign: FixedSign) -> list[System] | None:
    """Where the value zero of a variable always meets all the conditions on it."""
    involved = [condition for condition in system if index in condition.polynomial.support]
    others = tuple(condition for condition in system if condition not in involved)
    at_zero = (Condition(polynomial.without([index]), signs) for polynomial, signs in involved)
    return [others] if all(c in others or cases(c, fixed_sign) == [()] for c in at_zero) else None
