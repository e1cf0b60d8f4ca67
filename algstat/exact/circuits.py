"""Polynomials as their authors nested them. A power of a sum evaluates far faster so than expanded."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import sympy

from .numbers import Number, Rational, to_exact
from .polynomials import Term, evaluate


@dataclass(frozen=True)
class Circuit:
    """A sequence of polynomials, each in the variables and the earlier ones. Its value is the last one's.

    >>> x, y = sympy.symbols("x y")
    >>> Circuit.of((x + y) ** 10 - x, [x, y])([1, 1])
    1023
    """

    steps: tuple[list[Term], ...]

    @classmethod
    def of(cls, polynomial: sympy.Expr, symbols: Sequence[sympy.Symbol]) -> "Circuit":
        steps: list[list[Term]] = []
        places = {symbol: index for index, symbol in enumerate(symbols)}

        def add_step(expression: sympy.Expr) -> int:
            terms: dict[frozenset[tuple[int, int]], Number] = {}
            for summand in sympy.Add.make_args(expression):
                powers, coefficient = Counter[int](), Rational(1)
                for factor in sympy.Mul.make_args(summand):
                    base, exponent = factor.args if factor.is_Pow else (factor, 1)
                    if base.is_Number:
                        coefficient *= to_exact(base) ** int(exponent)
                    else:
                        powers[places[base] if base in places else add_step(base)] += int(exponent)
                monomial = frozenset(powers.items())
                terms[monomial] = terms.get(monomial, 0) + coefficient
            steps.append([(dict(sorted(monomial)), coefficient) for monomial, coefficient in terms.items()])
            places[expression] = len(symbols) + len(steps) - 1
            return places[expression]

        add_step(polynomial)
        return cls(tuple(steps))

    def __call__(self, values: Sequence[Number]) -> Number:
        known = list(values)
        for terms in self.steps:
            known.append(evaluate(terms, known))
        return known[-1]
