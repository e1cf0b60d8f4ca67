"""Strictly positive probability tables.

A state is a `Distribution`. Models are semialgebraic in the cell probabilities; directions are in the log-linear
parameters, where tangent spaces are sparse.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, product
from typing import Any

import numpy as np
import sympy

from ...errors import PointError
from ...exact.linear import add_multiple
from ...exact.numbers import Number, Rational, brief, to_exact, to_float, to_sympy
from ...exact.truncated import log_ratio
from ...graphs import Independence
from ...graphs.names import as_names
from ...notation.names import listed
from ...notation.symbols import Coordinate, lam, prob
from ..graphoid import subsets
from .base import ROUNDING, Key, Point, Space, State, as_array, converted, is_unlabelled, objects
from .factors import Distribution, Factor, Kernel, require_cells
from .interactions import from_effects, to_effects


def _is_kind(symbol: Any, kind: str) -> bool:
    return isinstance(symbol, Coordinate) and symbol.kind == kind


def level_text(value: Any) -> str:
    """A level as text. A float that is whole means the integer."""
    return str(int(value)) if isinstance(value, float | np.floating) and value % 1 == 0 else str(value)


class TableSpace(Space):
    """A key is (the number of variables in an interaction, their positions, their levels)."""

    kind = "probability tables"
    origin_name = "the uniform table"

    def __init__(
        self, levels: Mapping[str, int], *, ordered: bool = True, level_names: Mapping[str, Sequence[str]] | None = None
    ) -> None:
        self.levels = dict(levels)
        self.level_names = dict(level_names or {})
        self.variables = tuple(levels)
        self.ordered = ordered
        self.shape = tuple(levels.values())
        self.position = {name: index for index, name in enumerate(self.variables)}

    @cached_property
    def dimension(self) -> int:
        return math.prod(self.shape) - 1

    @property
    def signature(self) -> object:
        return self.kind, frozenset(self.levels.items())

    def __str__(self) -> str:
        return f"the {self.kind} on {listed(f'{name} ({count})' for name, count in self.levels.items())}"

    def level_order(self, name: str, seen: Sequence[str], categories: Iterable[Any]) -> Sequence[str] | None:
        """A variable's labels in the order of its levels, given those that occur, sorted, and any declared ones.

        None if they do not fit its levels.
        """
        count, named = self.levels[name], tuple(self.level_names.get(name, ()))
        indices, from_one = (tuple(map(str, range(first, first + count))) for first in (0, 1))
        options = (named, indices) if named else (tuple(map(level_text, categories)), seen, indices, from_one)
        return next((labels for labels in options if len(labels) == count and set(seen) <= set(labels)), None)

    def cells(self, names: Iterable[str]) -> int:
        return math.prod(self.levels[name] for name in names)

    def codimension(self, statement: Independence) -> int:
        return (self.cells(statement.left) - 1) * (self.cells(statement.right) - 1) * self.cells(statement.given)

    def sorted(self, names: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(names, key=self.position.__getitem__))

    def interaction(self, names: Iterable[str]) -> Iterator[Key]:
        """The keys of all the parameters of one interaction."""
        positions = tuple(sorted(self.position[name] for name in names))
        return ((len(positions), positions, x) for x in product(*(range(self.shape[i] - 1) for i in positions)))

    def keys(self) -> Iterable[Key]:
        require_cells(self.dimension)
        for size in range(1, len(self.variables) + 1):
            for names in combinations(self.variables, size):
                yield from self.interaction(names)

    def symbol(self, key: Key, margin: Iterable[str] | None = None) -> sympy.Symbol:
        _, positions, levels = key
        is_binary = all(self.shape[i] == 2 for i in positions)
        return lam(*(self.variables[i] for i in positions), levels=None if is_binary else levels, margin=margin)

    def key(self, symbol: Any) -> Key:
        if not (_is_kind(symbol, "lam") and set(symbol.names) <= self.position.keys()):
            raise PointError(f"{symbol!r} is not a parameter lam(...) of the variables {listed(self.variables)}.")
        if symbol.margin is not None and set(symbol.margin) != set(self.variables):
            raise PointError(f"{symbol} belongs to a margin. The coordinates are the ordinary parameters.")
        return self.effect(symbol)

    def effect(self, symbol: Coordinate) -> Key:
        """The key of a `lam` of known variables, whatever its margin."""
        if symbol.levels is None and any(self.levels[name] > 2 for name in symbol.names):
            raise PointError(f"{symbol} has a variable with more than two levels: give lam(..., levels=(...)).")
        levels = dict(zip(symbol.names, symbol.levels or [0] * len(symbol.names), strict=True))
        if wrong := [name for name, level in levels.items() if level >= self.levels[name] - 1]:
            raise PointError(f"In {symbol}, the index of {wrong[0]} runs from 0 to {self.levels[wrong[0]] - 2}.")
        names = self.sorted(levels)
        return len(names), tuple(self.position[name] for name in names), tuple(levels[name] for name in names)

    def index(self, key: Key, names: Sequence[str]) -> tuple[int, ...]:
        """Where a parameter stands in the transform of a table with these axes."""
        levels = dict(zip(key[1], key[2], strict=True))
        return tuple(levels.get(self.position[name], self.levels[name] - 1) for name in names)

    def effects(self, logarithms: Factor) -> dict[Key, Number]:
        """The non-zero log-linear parameters of a function of some variables, without the constant."""
        names = self.sorted(logarithms.names)
        found = {}
        for index, value in np.ndenumerate(to_effects(logarithms.aligned(names))):
            present = [(self.position[n], j) for n, j in zip(names, index, strict=True) if j < self.levels[n] - 1]
            if present and value:
                found[(len(present), *zip(*present, strict=True))] = value
        return found

    @cached_property
    def polynomial_coordinates(self) -> tuple[sympy.Symbol, ...]:
        require_cells(self.dimension)
        return tuple(prob(dict(zip(self.variables, cell, strict=True))) for cell in np.ndindex(self.shape))

    def values(self, state: State) -> list[Number]:
        return list(self.array(state).flat)

    def state(self, values: Sequence[Number]) -> State:
        return Distribution.of_table(self.variables, objects(values).reshape(self.shape))

    def is_origin(self, state: State) -> bool:
        return all(value == factor.array.flat[0] for factor in state.factors for value in factor.array.flat)

    def mapped(self, state: State, function: Callable[[Number], Number]) -> State:
        return state.mapped(function)

    def entries(self, state: State) -> Iterable[Number]:
        return (value for factor in state.factors for value in factor.array.flat)

    def array(self, state: State) -> np.ndarray:
        require_cells(self.dimension)
        return state.margin(self.variables).aligned(self.variables)

    def displacement(self, state: State) -> dict[Key, Number]:
        moved: dict[Key, Number] = {}
        logarithm = np.frompyfunc(lambda value: log_ratio(value) or Rational(0), 1, 1)
        for factor in state.factors:
            if factor.names:
                add_multiple(moved, 1, self.effects(factor.mapped(logarithm)))
        return moved

    def loglinear(self, point: Point, margin: Iterable[Any] | None) -> dict[sympy.Symbol, float]:
        names = self.variables if margin is None else as_names(margin)
        if not names:
            raise PointError("A margin needs at least one variable.")
        if unknown := set(names).difference(self.variables):
            raise PointError(f"The margin has variables that the table lacks: {listed(sorted(unknown))}.")
        require_cells(self.cells(names))
        effects = self.effects(point.state.mapped(to_float).margin(names).mapped(np.log))
        keys = sorted(key for part in subsets(names) if part for key in self.interaction(part))
        within = names if len(names) < len(self.variables) else None
        return {self.symbol(key, within): float(effects.get(key, 0)) for key in keys}

    def parameters(self, state: State) -> list[Number]:
        return self.values(state)[:-1]

    def _table(self, cells: Sequence[Number]) -> State:
        return self.state([*cells, 1 - sum(cells)])

    def chart(self, point: Point) -> Callable[[Sequence[Number]], State]:
        return self._table

    def direction(self, direction: Any, point: Point) -> dict[Key, sympy.Expr]:
        """A direction may also be a change of the cell probabilities, which must sum to zero."""
        if is_unlabelled(direction) and as_array(direction, "direction").size == self.dimension + 1:
            self.require_order(direction, "direction")
        elif not (hasattr(direction, "keys") and any(_is_kind(symbol, "prob") for symbol in direction.keys())):
            return super().direction(direction, point)
        change = converted(self._cells(direction), lambda value: to_sympy(to_exact(value)))
        if change.sum() != 0:
            raise PointError(f"A change of the cell probabilities must sum to zero, not to {change.sum()}.")
        return self.effects(Factor(self.variables, change / self.array(point.state.mapped(to_sympy))))

    def _read(self, at: Any, convert: Callable[[Any], Number]) -> State:
        if isinstance(at, Mapping) and all(_is_kind(symbol, "lam") for symbol in at):
            at = self._from_parameters(at, exact=not isinstance(convert(1), float))
        if at is None:
            uniform = (Factor([name], objects([convert(1) / count] * count)) for name, count in self.levels.items())
            return Distribution(Kernel(frozenset(factor.names), (factor,)) for factor in uniform)
        table = converted(self._cells(at), convert)
        for cell, value in np.ndenumerate(table):
            if not value > 0:
                place = prob(dict(zip(self.variables, cell, strict=True)))
                raise PointError(f"A probability table must be strictly positive, but {place} is {brief(value)}.")
        total = table.sum()
        if abs(to_float(total) - 1) > ROUNDING:
            raise PointError(
                f"A probability table sums to 1, but this sums to {to_float(total):.12g}. Divide it by its sum."
            )
        return Distribution.of_table(self.variables, table / total)

    def checked(self, state: State) -> State:
        if not all(value > 0 for value in self.entries(state)):
            raise PointError("These parameters give a table that is not strictly positive.")
        return state

    def _from_parameters(self, parameters: Mapping[Any, Any], *, exact: bool) -> "np.ndarray | None":
        values = {self.key(symbol): to_float(value) for symbol, value in parameters.items()}
        if not any(values.values()):
            return None
        if exact:
            raise PointError(
                "Non-zero log-linear parameters give a table that is not algebraic, so exact work cannot use it. "
                "Give the probability table, or build one with model.point(...)."
            )
        require_cells(self.dimension)
        effects = np.zeros(self.shape)
        for key, value in values.items():
            effects[self.index(key, self.variables)] = value
        logarithms = from_effects(effects)
        table = np.exp(logarithms - logarithms.max())
        return table / table.sum()

    def _cells(self, at: Any) -> np.ndarray:
        require_cells(self.dimension)
        if hasattr(at, "index") and hasattr(at.index, "names") and not hasattr(at, "columns"):
            at = self._from_series(at)
        if hasattr(at, "items"):
            given = dict(at.items())
            if unknown := given.keys() - set(self.polynomial_coordinates):
                raise PointError(f"{listed(unknown)}: not a cell prob({{name: level, ...}}) of {self}.")
            at = [given.get(cell, 0) for cell in self.polynomial_coordinates]
        array = as_array(at, "table")
        if array.shape not in (self.shape, (self.dimension + 1,)):
            raise PointError(f"A table on {listed(self.variables)} has shape {self.shape}, not {array.shape}.")
        return array.reshape(self.shape)

    def _from_series(self, series: Any) -> dict[sympy.Symbol, Any]:
        """Cells from a pandas Series with one index level for each variable."""
        if series.index.names == [None]:
            return dict(series.items())
        names = [str(name) for name in series.index.names]
        self.require_names(names, "table")
        cells = series.index.to_frame(index=False).set_axis(names, axis="columns")
        for name in names:
            column = cells[name]
            seen = tuple(map(level_text, column.factorize(sort=True)[1]))
            labels = self.level_order(name, seen, column.cat.categories if column.dtype == "category" else ())
            if labels is None or column.isna().any():
                known = listed(self.level_names.get(name, ())) or f"{self.levels[name]} levels"
                raise PointError(f"In the table {name} has the levels {listed(seen)}, but in the model {known}.")
            cells[name] = [labels.index(level_text(value)) for value in column]
        if cells.duplicated().any():
            raise PointError(f"The table lists the cell {series.index[cells.duplicated()][0]} twice.")
        return dict(zip(map(prob, cells.to_dict("records")), series, strict=True))
