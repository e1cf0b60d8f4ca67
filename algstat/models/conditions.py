"""Reading the conditions that users write in SymPy."""

from collections.abc import Iterable, Sequence
from itertools import product
from numbers import Real
from typing import Any

import sympy

from ..errors import LimitError, ModelError
from ..exact.numbers import to_exact, to_sympy
from ..exact.polynomials import MAX_NESTING

MAX_ALTERNATIVES = 256
# SymPy settles conditions on a symbol that is declared to be one of these, before any function sees them.
_RESTRICTIONS = ("nonnegative", "nonpositive", "nonzero", "rational", "irrational")

# Relations that all hold.
Case = list[sympy.Rel]


def cases(conditions: Any) -> list[Case]:
    """One condition or several, as alternatives."""
    if isinstance(conditions, sympy.MatrixBase):
        conditions = conditions.flat()
    several = isinstance(conditions, Iterable) and not isinstance(conditions, str)
    if not (found := _all_of(list(conditions) if several else [conditions], 0)):
        raise ModelError(
            "A condition is false whatever the coordinates. For an equation write sympy.Eq(left, right) or "
            "left - right, since Python's == gives True or False."
        )
    return found


def require_plain(symbols: Iterable[sympy.Symbol]) -> None:
    """Refuse symbols on which a condition may have been lost."""
    for symbol in symbols:
        if declared := [name for name in _RESTRICTIONS if symbol.assumptions0.get(name)]:
            raise ModelError(
                f"The symbol {symbol} is declared to be {declared[0]}, so SymPy drops or rewrites conditions on it, "
                f"such as {symbol} >= 0. Use a plain or a real symbol, and state its range as a condition."
            )


def _all_of(conditions: Sequence[Any], depth: int) -> list[Case]:
    found: list[Case] = [[]]
    for condition in conditions:
        alternatives = _alternatives(condition, depth)
        if len(found) * len(alternatives) > MAX_ALTERNATIVES:
            raise LimitError(f"The conditions split into more than {MAX_ALTERNATIVES} alternatives. Use fewer Or.")
        found = [first + second for first, second in product(found, alternatives)]
    return found


def _alternatives(condition: Any, depth: int) -> list[Case]:
    if depth > MAX_NESTING:
        raise LimitError(f"And and Or are nested more than {MAX_NESTING} deep. Flatten them first.")
    if condition is True:
        raise ModelError("A condition is Python's True, as from == or !=. Write sympy.Eq or sympy.Ne instead.")
    if condition is False or condition is sympy.false:
        return []
    if condition is sympy.true:
        return [[]]
    if isinstance(condition, sympy.And):
        return _all_of(condition.args, depth + 1)
    if isinstance(condition, sympy.Or):
        return [case for part in condition.args for case in _alternatives(part, depth + 1)]
    if isinstance(condition, sympy.Rel):
        return [[condition]]
    return [[sympy.Eq(as_expression(condition), 0, evaluate=False)]]


def as_expression(value: Any) -> sympy.Expr:
    """A SymPy expression, a `Poly` or a number, as an expression."""
    if isinstance(value, sympy.Poly):
        return value.as_expr()
    if isinstance(value, sympy.Expr) and not value.is_Matrix:
        return value
    if isinstance(value, Real):
        return to_sympy(to_exact(value))
    raise ModelError(f"Expected a SymPy expression, not {value!r:.80}. Text is never evaluated: build it from symbols.")
