"""One independence as equations and as polynomials, for Gaussians and for tables."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial
from itertools import product
from operator import itemgetter
from typing import Any

import numpy as np
import sympy

from ..errors import LimitError
from ..exact.numbers import Number, brief, to_sympy
from ..exact.polynomials import MAX_TERMS, PolynomialRing, expanded_determinant
from ..graphs import Independence
from ..graphs.names import written_list
from ..notation.fragments import Math
from ..notation.latex import math_name
from ..notation.symbols import partial_correlation, rho
from .constraints import Constraint
from .gaussians.covariance import conditional_covariance
from .spaces import Space, State, TableSpace
from .spaces.factors import Distribution

MAX_MINOR = 9
MAX_POLYNOMIAL_CELLS = 2**12
NEAR_MISS = 1e-6


def residuals(state: State, statement: Independence) -> Iterable[Number]:
    """Numbers that all vanish exactly where the statement holds, and have independent gradients there."""
    left, right, given = statement.left, statement.right, statement.given
    if isinstance(state, Distribution):
        table = state.margin(statement.variables).aligned(statement.variables)
        rows, columns = math.prod(table.shape[: len(left)]), math.prod(table.shape[len(left) :][: len(right)])
        p = table.reshape(rows, columns, -1, *table.shape[len(statement.variables) :])
        minors = p[:1, :1] * p[1:, 1:] - p[:1, 1:] * p[1:, :1]
        return minors.reshape(-1, *minors.shape[3:])
    if len(left) > len(right):
        left, right = right, left
    partial_covariance = conditional_covariance(state, left, right, given)
    return [partial_covariance[u].get(v, 0) for u in left for v in right]


def all_residuals(statements: Sequence[Independence], state: State) -> Iterator[Number]:
    for statement in statements:
        yield from residuals(state, statement)


def constraints_of(space: Space, statement: Independence) -> Iterator[Constraint]:
    if isinstance(space, TableSpace):
        count = space.codimension(statement)
        terms = 2 * ((space.dimension + 1) // space.cells(statement.variables)) ** 2
        shown = _in_order(space, statement)
        expand = partial(_quadrics, space, statement, count * terms)
        yield Constraint(shown, expand, count=count, terms=terms, compact=partial(_in_margins, space, shown))
        return
    for u in statement.left:
        for v in statement.right:
            pair = _in_order(space, Independence(u, v, statement.given))
            given = pair.given
            terms = math.factorial(min(len(given), MAX_MINOR) + 1)
            yield Constraint(
                pair,
                partial(_minor, pair),
                terms=terms,
                compact=partial(_determinant, pair),
                multiple_of=partial_correlation(pair.left[0], pair.right[0], given) if given else None,
            )


def _in_order(space: Any, statement: Independence) -> Independence:
    place = space.position.__getitem__
    left, right, given = (sorted(side, key=place) for side in (statement.left, statement.right, statement.given))
    return Independence(left, right, given) if place(left[0]) < place(right[0]) else Independence(right, left, given)


def _in_margins(space: TableSpace, statement: Independence) -> Math:
    """The independence as one identity between marginal tables."""
    left, right, given = statement.left, statement.right, statement.given
    terms = [[left + right + given, given], [left + given, right + given]]
    margins = [[space.sorted(names) for names in term if names] for term in terms]
    return Math(
        " - ".join(r"\,".join(f"p({', '.join(map(math_name, names))})" for names in term) for term in margins),
        " - ".join(" ".join(f"p({', '.join(names)})" for names in term) for term in margins),
    )


def _submatrix(rows: Sequence[str], columns: Sequence[str]) -> list[list[sympy.Expr]]:
    return [[sympy.S.One if u == v else rho(u, v) for v in columns] for u in rows]


def minor(rows: Sequence[str], columns: Sequence[str]) -> sympy.Expr:
    """An expanded minor of the correlation matrix."""
    if len(rows) > MAX_MINOR:
        raise LimitError(
            f"The determinant on {written_list(rows)} is too large to expand: its size is {len(rows)}, and the limit "
            f"is {MAX_MINOR}. A constraint's `.compact` form is the determinant; comparisons need neither."
        )
    return expanded_determinant(_submatrix(rows, columns))


def _determinant(pair: Independence) -> sympy.Basic:
    return sympy.Determinant(sympy.ImmutableMatrix(_submatrix(pair.left + pair.given, pair.right + pair.given)))


def _minor(pair: Independence) -> list[sympy.Expr]:
    return [minor(pair.left + pair.given, pair.right + pair.given)]


def cell_ring(space: TableSpace, terms: int = 0) -> PolynomialRing:
    """Polynomials in the cell probabilities, unless they would be too large."""
    if space.dimension >= MAX_POLYNOMIAL_CELLS or terms > MAX_TERMS:
        raise LimitError(
            f"These polynomials in {space.dimension + 1:,} cell probabilities are too large to expand: the limits are "
            f"{MAX_POLYNOMIAL_CELLS:,} cells and {MAX_TERMS:,} terms. Use constraints('marginal'), or their statements."
        )
    return PolynomialRing(space.polynomial_coordinates)


def _quadrics(space: TableSpace, statement: Independence, terms: int) -> list[sympy.Expr]:
    ring = cell_ring(space, terms)
    return [ring.expression(q) for q in residuals(space.state(list(ring.generators.values())), statement)]


def strength(state: State, statement: Independence) -> str:
    """How far a statement is from holding at an exact point, in words."""
    left, right = statement.left, statement.right
    if isinstance(state, Distribution):
        joint = state.margin(statement.variables)
        gap = joint.combined(joint.summed(left) * joint.summed(right).conditional(left), np.subtract)
        return f"the cells of that margin are off by up to {brief(np.abs(gap.array).max())}"
    # Long rationals are slow, and floats tell the size of all but a near miss.
    with suppress(ArithmeticError):
        floats = {u: {v: float(value) for v, value in row.items()} for u, row in state.items()}
        if (largest := _largest_square(floats, statement))[0] > NEAR_MISS**2:
            return _correlation_in_words(*largest, statement)
    return _correlation_in_words(*_largest_square(state, statement), statement)


def _largest_square(covariance: State, statement: Independence) -> tuple[Number, str, str]:
    """The largest squared partial correlation between the two sides, and its pair."""
    names = statement.left + statement.right
    rest = conditional_covariance(covariance, names, names, statement.given)
    squares = (
        (rest[u].get(v, 0) ** 2 / (rest[u].get(u, 0) * rest[v].get(v, 0)), u, v)
        for u, v in product(statement.left, statement.right)
    )
    return max(squares, key=itemgetter(0))


def _correlation_in_words(square: Number, u: str, v: str, statement: Independence) -> str:
    size = brief(to_sympy(square).evalf() ** 0.5)
    return f"the {'partial ' * bool(statement.given)}correlation of {u} and {v} has size {size}"
