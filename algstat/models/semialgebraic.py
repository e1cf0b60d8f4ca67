"""Sets that users write as polynomial equations and inequalities."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import sympy

from ..exact.circuits import Circuit
from ..exact.numbers import Number, Rational, abridged
from ..exact.polynomials import PolynomialRing, Term, checked_product, evaluate, terms_of, to_expression
from .base import Model
from .charts import Chart, random_rational
from .conditions import Case, cases, require_plain
from .constraints import Constraint, Constraints
from .spaces import EuclideanSpace, State

# Python refuses to print an integer of over 4,300 digits.
SHOWN_DIGITS = 1_000


def semialgebraic(conditions: Any, coordinates: Iterable[sympy.Symbol]) -> Model:
    """The real points where all the conditions hold.

    A condition is a SymPy relation between rational functions of the coordinates, `And` or `Or` of conditions, or a
    bare expression, which equals zero. Text is never evaluated.

    >>> x, y = sympy.symbols("x y")
    >>> parabola = semialgebraic([y - x**2, x >= 0], [x, y])
    >>> bool(parabola.contains([2, 4])), bool(parabola.contains([-2, 4]))
    (True, False)
    """
    space = EuclideanSpace(coordinates)
    require_plain(space.variables)
    return solution_set(conditions, space)


def solution_set(conditions: Any, space: EuclideanSpace) -> Model:
    return reduce(or_, (SemialgebraicModel(space, case) for case in cases(conditions)))


class _Polynomial(NamedTuple):
    terms: list[Term]
    circuit: Circuit


class SemialgebraicModel(Model):
    reading = "Semialgebraic set"

    def __init__(self, space: EuclideanSpace, relations: Case) -> None:
        self.space = space
        self.relations = tuple(relations)
        self._zeros: list[_Polynomial] = []
        # Each with whether it must be positive, and not merely non-negative.
        self._signs: list[tuple[_Polynomial, bool]] = []
        ring = PolynomialRing(space.variables)
        for relation in relations:
            self._add(relation, ring)

    def _add(self, relation: sympy.Rel, ring: PolynomialRing) -> None:
        def held(expanded: Any, written: sympy.Expr | None = None) -> _Polynomial:
            terms = terms_of(expanded)
            is_nested = written is not None and written.is_polynomial()
            return _Polynomial(terms, Circuit.of(written, ring.symbols) if is_nested else Circuit((terms,)))

        gap = relation.rhs - relation.lhs if "<" in relation.rel_op else relation.lhs - relation.rhs
        numerator, denominator = ring.fraction(gap)
        # The set has no point where the condition divides by zero, even if that divisor cancels.
        divisors = (ring.fraction(power.base)[0] for power in relation.atoms(sympy.Pow) if power.exp.is_negative)
        cancelled = sorted((divisor for divisor in divisors if denominator % divisor), key=str)
        for divisor in denominator, *cancelled:
            if not divisor.is_constant():
                self._signs.append((held(checked_product(divisor, divisor)), True))
        if relation.rel_op == "==":
            self._zeros += [] if numerator.is_zero() else [held(numerator, gap)]
        elif relation.rel_op == "!=":
            self._signs.append((held(checked_product(numerator, numerator), gap**2), True))
        else:
            self._signs.append((held(checked_product(numerator, denominator), gap), "=" not in relation.rel_op))

    @cached_property
    def definition(self) -> str:
        return "; ".join(f"{r.lhs} {r.rel_op.replace('==', '=')} {r.rhs}" for r in self.shown_definition)

    @property
    def shown_definition(self) -> list[Any]:
        return [r.func(*(abridged(side, SHOWN_DIGITS) for side in r.args), evaluate=False) for r in self.relations]

    @cached_property
    def fingerprint(self) -> str:
        # The definition rounds floats and very long numbers.
        signs = [(polynomial.terms, strict) for polynomial, strict in self._signs]
        return f"{self.reading} {self.variables} {[polynomial.terms for polynomial in self._zeros]} {signs}"

    def equations(self, state: State) -> Iterator[Number]:
        values = self.space.values(state)
        return (polynomial.circuit(values) for polynomial in self._zeros)

    def slacks(self, state: State) -> Iterator[tuple[Number, bool]]:
        values = self.space.values(state)
        return ((polynomial.circuit(values), strict) for polynomial, strict in self._signs)

    def constraints(self) -> Constraints:
        return Constraints(Constraint.of(to_expression(terms, self.variables)) for terms, _ in self._zeros)

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        return tuple(
            (sympy.Gt if strict else sympy.Ge)(to_expression(terms, self.variables), 0, evaluate=False)
            for (terms, _), strict in self._signs
        )

    @cached_property
    def chart(self) -> "SolvedChart | None":
        """Where there is no inequality and each equation gives one coordinate as a polynomial in others."""
        if self._signs:
            return None
        pending, steps = [polynomial.terms for polynomial in self._zeros], []
        while pending:
            solvable = ((terms, index) for terms in pending for index in _solvable(terms, pending))
            if (step := next(solvable, None)) is None:
                return None
            pending.remove(step[0])
            steps.append(step)
        return SolvedChart(self.space, steps[::-1])

    def known_dimension(self) -> int | None:
        return None if self.chart is None else len(self.chart.parameters)


def _solvable(terms: list[Term], equations: Sequence[list[Term]]) -> Iterator[int]:
    """The coordinates that occur in the equations only once, as a linear term of this one."""
    for powers, _ in reversed(terms):
        if list(powers.values()) == [1]:
            (index,) = powers
            if sum(index in other for equation in equations for other, _ in equation) == 1:
                yield index


class SolvedChart(Chart):
    """The coordinates that were not solved for are the parameters."""

    def __init__(self, space: Any, steps: Sequence[tuple[list[Term], int]]) -> None:
        self.space = space
        self.steps = []
        for terms, index in steps:
            scale = next(value for powers, value in terms if index in powers)
            self.steps.append((index, [(powers, -value / scale) for powers, value in terms if index not in powers]))
        self.free = [index for index in space.keys() if index not in dict(self.steps)]

    @property
    def parameters(self) -> list[str]:
        return [str(self.space.symbol(index)) for index in self.free]

    def __call__(self, values: Sequence[Number]) -> State:
        coordinates = [values[0] * 0 if len(values) else Rational(0)] * self.space.dimension
        for index, value in zip(self.free, values, strict=True):
            coordinates[index] = value
        for index, terms in self.steps:
            coordinates[index] = coordinates[index] + evaluate(terms, coordinates)
        return self.space.state(coordinates)

    def draw(self, rng: random.Random) -> list[Number]:
        return [random_rational(rng, Rational(-1, 4), Rational(1, 4)) for _ in self.free]
