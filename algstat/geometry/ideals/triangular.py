"""Triangular systems, which prove that an ideal is prime.

Let each polynomial be linear in a variable that the earlier ones lack; the first may be any irreducible polynomial.
Where their coefficients in those variables do not vanish, they define a graph over a hypersurface, or over a whole
space. That is irreducible, and its codimension is their number.
"""

import random
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

ATTEMPTS = 12
# How many of the simplest polynomials have their coefficients compared at each step.
MOST_COMPARED = 12


class Step(NamedTuple):
    polynomial: Any
    variable: int

    @property
    def slope(self) -> Any:
        return self.polynomial.derivative(self.variable)

    @property
    def is_linear(self) -> bool:
        return self.polynomial.degrees()[self.variable] == 1


class _Row(NamedTuple):
    polynomial: Any
    support: int
    linear: int


def _mask(flags: Iterator[bool]) -> int:
    return sum(1 << index for index, flag in enumerate(flags) if flag)


def divisors(steps: Sequence[Step]) -> list[Any]:
    """The distinct irreducible factors of the coefficients."""
    factors = (factor for step in steps if step.is_linear for factor, _ in step.slope.factor()[1])
    return sorted({str(factor): factor for factor in factors}.values(), key=len)


def _greedy(rows: list[_Row], first: _Row | None) -> list[Step]:
    """At each step, bring in the fewest new variables, and then the fewest new factors."""
    steps, known, seen = [], 0, set[str]()
    if first is not None:
        steps, known = [Step(first.polynomial, first.support.bit_length() - 1)], first.support

    def cost(step: Step) -> int:
        return sum(len(factor) for factor in divisors([step]) if str(factor) not in seen)

    while rows := [row for row in rows if row.linear & ~known]:
        fewest = min((row.support & ~known).bit_count() for row in rows)
        simplest = [row for row in rows if (row.support & ~known).bit_count() == fewest][:MOST_COMPARED]
        options = (
            (Step(row.polynomial, index), row.support)
            for row in simplest
            for index in range(row.linear.bit_length())
            if (row.linear & ~known) >> index & 1
        )
        step, support = min(options, key=lambda option: cost(option[0]))
        steps.append(step)
        known |= support
        seen.update(map(str, divisors([step])))
    return steps


def triangular_system(basis: Sequence[Any], goal: int) -> list[Step]:
    """The longest system that a short search finds among irreducible polynomials. It stops at `goal` steps."""
    rows = []
    for polynomial in sorted(basis, key=lambda g: (g.total_degree(), len(g))):
        degrees = polynomial.degrees()
        rows.append(_Row(polynomial, _mask(d > 0 for d in degrees), _mask(d == 1 for d in degrees)))
    smallest = sorted(rows, key=lambda row: row.support.bit_count())
    best, rng = list[Step](), random.Random(0)
    for attempt in range(ATTEMPTS):
        first = smallest[attempt // 2] if attempt % 2 and attempt // 2 < len(rows) else None
        best = max(best, _greedy(rows, first), key=len)
        if len(best) >= goal:
            break
        rng.shuffle(rows)
    return best
