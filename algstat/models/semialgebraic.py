"""Sets that users write as polynomial equations and inequalities."""

import random
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, reduce
from itertools import product
from operator import or_
from typing import Any

import sympy

from ..errors import LimitError, ModelError
from ..exact.numbers import Number, Rational
from ..exact.polynomials import PolynomialRing, Term, evaluate, terms_of, to_expression
from .base import Model
from .charts import Chart, random_rational
from .constraints import Constraint, Constraints
from .spaces import EuclideanSpace, State

MAX_ALTERNATIVES = 256


def semialgebraic(conditions: Any, coordinates: Iterable[sympy.Symbol]) -> Model:
    """The real points where all the conditions hold.

    A condition is a SymPy relation between rational functions of the coordinates, `And` or `Or` of conditions, or a
    bare expression, which equals zero. Text is never evaluated.

    >>> x, y = sympy.symbols("x y")
    >>> parabola = semialgebraic([y - x**2, x >= 0], [x, y])
    >>> bool(parabola.contains([2, 4])), bool(parabola.contains([-2, 4]))
    (True, False)
    """
    if not isinstance(coordinates, Iterable | sympy.Symbol):
        raise ModelError(f"coordinates is a list of SymPy symbols, not {coordinates!r}.")
    space = EuclideanSpace(coordinates)
    several = isinstance(conditions, Iterable) and not isinstance(conditions, str)
    cases = _all_of(list(conditions) if several else [conditions])
    if not cases:
        raise ModelError(
            "A condition is false whatever the coordinates. For an equation write sympy.Eq(left, right) or "
            "left - right, since Python's == gives True or False."
        )
    return reduce(or_, (SemialgebraicModel(space, case) for case in cases))


def _all_of(conditions: Sequence[Any]) -> list[list[Any]]:
    """The conditions as alternatives, each a list of relations."""
    cases: list[list[Any]] = [[]]
    for condition in conditions:
        cases = [first + second for first, second in product(cases, _alternatives(condition))]
        if len(cases) > MAX_ALTERNATIVES:
            raise LimitError(f"The conditions split into more than {MAX_ALTERNATIVES} alternatives.")
    return cases


def _alternatives(condition: Any) -> list[list[Any]]:
    if isinstance(condition, bool):
        return _alternatives(sympy.true if condition else sympy.false)
    if isinstance(condition, int):
        return _alternatives(sympy.Integer(condition))
    if isinstance(condition, sympy.Poly):
        return _alternatives(condition.as_expr())
    if isinstance(condition, sympy.And):
        return _all_of(condition.args)
    if isinstance(condition, sympy.Or):
        return [case for part in condition.args for case in _alternatives(part)]
    if condition is sympy.true or condition is sympy.false:
        return [[]] if condition else []
    if isinstance(condition, sympy.Rel):
        return [[condition]]
    if isinstance(condition, sympy.Expr):
        return [[sympy.Eq(condition, 0, evaluate=False)]]
    raise ModelError(
        f"{condition!r:.80} is not a SymPy relation or expression. Text is never evaluated: build it from symbols."
    )


class SemialgebraicModel(Model):
    reading = "Semialgebraic set"

    def __init__(self, space: EuclideanSpace, relations: Sequence[Any]) -> None:
        self.space = space
        self.relations = tuple(relations)
        self._zeros: list[list[Term]] = []
        self._signs: list[tuple[list[Term], bool]] = []
        ring = PolynomialRing(space.variables)
        for relation in relations:
            numerator, denominator = ring.fraction(relation.lhs - relation.rhs)
            if not denominator.is_constant():
                self._signs.append((terms_of(denominator**2), True))
            if relation.rel_op == "==":
                self._zeros += [terms_of(numerator)] * (not numerator.is_zero())
            elif relation.rel_op == "!=":
                self._signs.append((terms_of(numerator**2), True))
            else:
                signed = numerator * denominator * (1 if ">" in relation.rel_op else -1)
                self._signs.append((terms_of(signed), "=" not in relation.rel_op))

    @cached_property
    def definition(self) -> str:
        return "; ".join(f"{r.lhs} {r.rel_op.replace('==', '=')} {r.rhs}" for r in self.relations)

    @property
    def shown_definition(self) -> list[Any]:
        return list(self.relations)

    def equations(self, state: State) -> Iterator[Number]:
        values = self.space.values(state)
        return (evaluate(terms, values) for terms in self._zeros)

    def slacks(self, state: State) -> Iterator[tuple[Number, bool]]:
        values = self.space.values(state)
        return ((evaluate(terms, values), strict) for terms, strict in self._signs)

    def constraints(self) -> Constraints:
        return Constraints(Constraint.of(to_expression(terms, self.variables)) for terms in self._zeros)

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        return tuple(
            (sympy.Gt if strict else sympy.Ge)(to_expression(terms, self.variables), 0, evaluate=False)
            for terms, strict in self._signs
        )

    @cached_property
    def chart(self) -> "SolvedChart | None":
        """Where there is no inequality and each equation gives one coordinate as a polynomial in others."""
        if self._signs:
            return None
        pending, steps = list(self._zeros), []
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
