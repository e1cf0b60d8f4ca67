"""Plain coordinates. A state maps each symbol to its value."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import sympy

from ...errors import ModelError, PointError
from ...exact.numbers import Number
from ...exact.truncated import constant
from ...notation.names import listed
from .base import Key, Point, Space, State, as_array, converted, objects


class EuclideanSpace(Space):
    kind = "coordinate space"
    origin_name = "the origin"
    how_to_order = "Give the coordinates as a list"

    def __init__(self, symbols: Iterable[sympy.Symbol]) -> None:
        symbols = symbols.flat() if isinstance(symbols, sympy.MatrixBase) else symbols
        self.variables = tuple(symbols) if isinstance(symbols, Iterable) else (symbols,)
        if not self.variables or not all(isinstance(symbol, sympy.Symbol) for symbol in self.variables):
            raise ModelError(f"The coordinates are a list of one or more SymPy symbols, not {symbols!r:.80}.")
        if isinstance(symbols, set | frozenset):
            self.variables, self.ordered = tuple(sorted(self.variables, key=str)), len(symbols) == 1
        self._position = {symbol: index for index, symbol in enumerate(self.variables)}
        if len(self._position) < len(self.variables):
            raise ModelError(f"The coordinates repeat a symbol: {listed(self.variables)}.")

    @property
    def dimension(self) -> int:
        return len(self.variables)

    def keys(self) -> Iterable[Key]:
        return range(self.dimension)

    def symbol(self, key: Key) -> sympy.Symbol:
        return self.variables[key]

    def key(self, symbol: Any) -> Key:
        if symbol not in self._position:
            raise PointError(f"{symbol!r} is not one of the SymPy symbols {listed(self.variables)}.")
        return self._position[symbol]

    def values(self, state: State) -> list[Number]:
        return [state[symbol] for symbol in self.variables]

    def state(self, values: Sequence[Number]) -> State:
        return dict(zip(self.variables, values, strict=True))

    def is_origin(self, state: State) -> bool:
        return not any(state.values())

    def mapped(self, state: State, function: Callable[[Number], Number]) -> State:
        return {symbol: function(value) for symbol, value in state.items()}

    def entries(self, state: State) -> Iterable[Number]:
        return state.values()

    def array(self, state: State) -> np.ndarray:
        return objects(self.values(state))

    def displacement(self, state: State) -> dict[Key, Number]:
        return {key: moved for key, value in enumerate(self.values(state)) if (moved := value - constant(value))}

    def parameters(self, state: State) -> list[Number]:
        return self.values(state)

    def chart(self, point: Point) -> Callable[[Sequence[Number]], State]:
        return self.state

    def _read(self, at: Any, convert: Callable[[Any], Number]) -> State:
        if at is None or hasattr(at, "items"):
            given = {self.key(symbol): value for symbol, value in ({} if at is None else at).items()}
            at = [given.get(key, 0) for key in self.keys()]
        values = as_array(at, "point").ravel()
        if len(values) != self.dimension:
            raise PointError(f"A point has the coordinates {listed(self.variables)}, but {len(values)} were given.")
        return self.state(converted(values, convert).tolist())
