"""The order in which the terms of a sum, and the factors of a term, are written."""

import math
import re
from functools import lru_cache
from typing import Any

import sympy


@lru_cache(maxsize=2**16)
def _rank(factor: sympy.Expr) -> tuple[Any, tuple[Any, ...]]:
    """A factor's degree, and its place in a product: numbers, then variables in natural order, then the rest."""
    base, exponent = factor.as_base_exp()
    power = (exponent.p if exponent.q == 1 else float(exponent)) if exponent.is_Rational else 1
    if base.is_Symbol:
        words = [int(word) if i % 2 else word for i, word in enumerate(re.split(r"(\d{1,18})", base.name))]
        return power, (1, len(getattr(base, "names", ())), words, -power)
    if factor.is_number:
        return 0, (0,)
    if base.is_Add:
        return power * min(Term(term).key[0] for term in base.args), (2, len(base.args))
    return math.inf if base.is_Order else power, (3,)


class Term:
    """A coefficient and its factors in order. Terms sort by `key`: lowest degree first."""

    def __init__(self, term: sympy.Expr) -> None:
        factors = list(sympy.Mul.make_args(term))
        self.coefficient = factors.pop(0) if factors[0].is_Rational or factors[0].is_Float else sympy.S.One
        self.factors = sorted(factors, key=lambda factor: _rank(factor)[1])
        ranks = list(map(_rank, self.factors))
        self.key = sum(degree for degree, _ in ranks), [place for _, place in ranks]


def terms_in_order(expression: sympy.Expr) -> list[Term]:
    return sorted(map(Term, sympy.Add.make_args(expression)), key=lambda term: term.key)
