"""Correlation matrices.

A state is a covariance matrix, as a dict of sparse rows. Every model is closed under rescaling the variables, so exact
work stays in covariances where the correlations would be irrational.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import sympy

from ...errors import PointError
from ...exact.linear import Elimination
from ...exact.numbers import NoSquareRoot, Number, Rational, field_sqrt, to_exact, to_float
from ...exact.truncated import constant, sqrt, sqrt_ratio
from ...notation.names import listed
from ...notation.symbols import Coordinate, rho
from .base import ROUNDING, Key, Point, Space, State, as_array, converted, objects

# Exact elimination is quick on a matrix of at most this many entries a row.
FEW_ENTRIES = 8
# Far more than rounding can move an eigenvalue of a correlation matrix, for each of its rows.
EIGENVALUE_MARGIN = 1e-11


def _least_eigenvalue(covariance: State) -> float:
    """That of the correlation matrix, in floats; zero where floats cannot hold the matrix."""
    with suppress(OverflowError):
        matrix = np.array([[float(row.get(v, 0)) for v in covariance] for row in covariance.values()])
        variances = matrix.diagonal()
        if np.abs(matrix).max() < 1e100 and variances.min() > 1e-100:
            return float(np.linalg.eigvalsh(matrix / np.sqrt(np.outer(variances, variances)))[0])
    return 0.0


def is_positive_definite(covariance: State) -> bool:
    size = len(covariance)
    is_dense = sum(map(len, covariance.values())) > FEW_ENTRIES * size
    if is_dense and abs(least := _least_eigenvalue(covariance)) > EIGENVALUE_MARGIN * size:
        return least > 0
    try:
        return all(inverse > 0 for _, inverse, *_ in Elimination(covariance, covariance).steps)
    except ZeroDivisionError:
        return False


def _standardised(covariance: State) -> State:
    """The correlation matrix where that is rational, else the covariance matrix."""
    try:
        return {
            u: {v: value / field_sqrt(row[u] * covariance[v][v]) for v, value in row.items()}
            for u, row in covariance.items()
        }
    except NoSquareRoot:
        return covariance


def _rationalised(covariance: State) -> State:
    """A rescaling of a matrix of SymPy numbers that makes a spanning forest of its entries rational."""
    scale: dict[str, Number] = {}
    for root in covariance:
        pending = [] if root in scale else [root]
        scale.setdefault(root, 1 / sympy.sqrt(covariance[root][root]))
        for u in pending:
            for v in covariance[u].keys() - scale.keys():
                scale[v] = 1 / abs(covariance[u][v] * scale[u])
                pending.append(v)
    return {u: {v: to_exact(x * scale[u] * scale[v]) for v, x in row.items()} for u, row in covariance.items()}


class CorrelationSpace(Space):
    kind = "Gaussian distributions"
    origin_name = "complete independence"

    def __init__(self, variables: Iterable[str], *, ordered: bool = True) -> None:
        self.variables = tuple(variables)
        self.ordered = ordered
        self.position = {name: index for index, name in enumerate(self.variables)}

    @property
    def dimension(self) -> int:
        return len(self.variables) * (len(self.variables) - 1) // 2

    def keys(self) -> Iterable[Key]:
        return combinations(range(len(self.variables)), 2)

    def pair(self, u: str, v: str) -> Key:
        i, j = self.position[u], self.position[v]
        return (i, j) if i < j else (j, i)

    def symbol(self, key: Key) -> sympy.Symbol:
        return rho(self.variables[key[0]], self.variables[key[1]])

    def key(self, symbol: Any) -> Key:
        if not (isinstance(symbol, Coordinate) and symbol.kind == "rho" and set(symbol.names) <= self.position.keys()):
            raise PointError(f"{symbol!r} is not a correlation rho(u, v) of the variables {listed(self.variables)}.")
        return self.pair(*symbol.names)

    def _off_diagonal(self, state: State, scale: dict[str, Number]) -> dict[Key, Number]:
        return {
            (self.position[u], self.position[v]): value * scale[u] * scale[v] if u in scale else value
            for u, row in state.items()
            for v, value in row.items()
            if self.position[u] < self.position[v]
        }

    def values(self, state: State) -> list[Number]:
        correlations = self._off_diagonal(state, {u: 1 / sqrt(row[u]) for u, row in state.items()})
        return [correlations.get(key, 0) for key in self.keys()]

    def _matrix(self, variances: Sequence[Number], covariances: Sequence[Number]) -> State:
        state = {name: {name: variance} for name, variance in zip(self.variables, variances, strict=True)}
        for (u, v), value in zip(combinations(self.variables, 2), covariances, strict=True):
            if value:
                state[u][v] = state[v][u] = value
        return state

    def state(self, values: Sequence[Number]) -> State:
        return self._matrix([values[0] * 0 + 1 if len(values) else Rational(1)] * len(self.variables), values)

    def is_origin(self, state: State) -> bool:
        return all(len(row) == 1 for row in state.values())

    def mapped(self, state: State, function: Callable[[Number], Number]) -> State:
        return {u: {v: function(value) for v, value in row.items()} for u, row in state.items()}

    def entries(self, state: State) -> Iterable[Number]:
        return (value for row in state.values() for value in row.values())

    def array(self, state: State) -> np.ndarray:
        size = len(self.variables)
        return objects(state[u].get(v, 0) for u in self.variables for v in self.variables).reshape(size, size)

    def rows(self, state: State, most_columns: int) -> tuple[Sequence[Any], list[Sequence[Any]]]:
        if len(self.variables) > most_columns:
            return super().rows(state, most_columns)
        return ("", *self.variables), [(u, *row) for u, row in zip(self.variables, self.array(state), strict=True)]

    def _at_constant_variances(self, state: State) -> dict[Key, Number]:
        if not any(row[u] - constant(row[u]) for u, row in state.items()):
            return self._off_diagonal(state, {})
        return self._off_diagonal(state, {u: Rational(1) / sqrt_ratio(row[u]) for u, row in state.items()})

    def displacement(self, state: State) -> dict[Key, Number]:
        covariances = self._at_constant_variances(state)
        return {key: moved for key, value in covariances.items() if (moved := value - constant(value))}

    def unit_square(self, key: Key, point: Point) -> Number:
        u, v = (self.variables[index] for index in key)
        return point.state[u][u] * point.state[v][v] if point.is_rational else 1

    def parameters(self, state: State) -> list[Number]:
        covariances = self._at_constant_variances(state)
        return [covariances.get(key, 0) for key in self.keys()]

    def chart(self, point: Point) -> Callable[[Sequence[Number]], State]:
        return partial(self._matrix, [point.state[name][name] for name in self.variables])

    def _read(self, at: Any, convert: Callable[[Any], Number]) -> State:
        if at is None:
            return {name: {name: convert(1)} for name in self.variables}
        matrix = converted(self._square(at), convert)
        state = {
            u: {v: value for v, value in zip(self.variables, row, strict=True) if value}
            for u, row in zip(self.variables, matrix.tolist(), strict=True)
        }
        return self.checked(self._symmetrised(state))

    def checked(self, state: State) -> State:
        """The state, if it is positive definite."""
        if not is_positive_definite(state):
            raise PointError("The matrix is not positive definite, so it is no covariance or correlation matrix.")
        return state

    def standardised(self, point: Point) -> Point:
        """The same distribution up to scale: rational if a scaling makes it so, with unit variances if they do."""
        if not point.is_rational:
            rational = Point(self, _rationalised(point.state))
            return self.standardised(rational) if rational.is_rational else point
        if all(row[u] == 1 for u, row in point.state.items()):
            return point
        return Point(self, _standardised(point.state))

    def _square(self, at: Any) -> np.ndarray:
        size = len(self.variables)
        if hasattr(at, "columns"):
            columns, rows = [str(name) for name in at.columns], [str(name) for name in at.index]
            self.require_names(columns, "matrix")
            if set(rows) != set(columns) and list(at.index) == list(range(size)):
                rows = columns
            self.require_names(rows, "matrix's index")
            return at.to_numpy()[np.ix_(*([labels.index(v) for v in self.variables] for labels in (rows, columns)))]
        if hasattr(at, "items"):
            given = {self.key(symbol): value for symbol, value in at.items()}
            at = [given.get(key, 0) for key in self.keys()]
        array = as_array(at, "point")
        if array.shape == (self.dimension,):
            square = np.eye(size, dtype=object)
            above = np.triu_indices(size, 1)
            square[above] = square.T[above] = objects(array)
            return square
        if array.shape != (size, size):
            raise PointError(
                f"A point on {listed(self.variables)} is a {size} by {size} matrix or {self.dimension} "
                f"correlations, not an array of shape {array.shape}."
            )
        return array

    def _symmetrised(self, state: State) -> State:
        for u, v in [(u, v) for u, row in state.items() for v in row if row[v] != state[v].get(u, 0)]:
            above, below = state[u].get(v, 0), state[v].get(u, 0)
            if above != below:
                # Floating-point products are often a rounding short of symmetric.
                scale = abs(to_float(state[u].get(u, 0)) * to_float(state[v].get(v, 0))) ** 0.5
                if abs(to_float(above - below)) > ROUNDING * 1e-3 * scale:
                    raise PointError(f"The matrix is not symmetric: it has {above} and {below} for {u} and {v}.")
                state[u][v] = state[v][u] = (above + below) / 2
                if not state[u][v]:
                    del state[u][v], state[v][u]
        return state
