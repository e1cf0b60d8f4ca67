"""Tables with named axes, over any number, and distributions that are products of them.

An array may have further axes after the named ones. They are carried along, so floats can come in batches.
"""

import heapq
import math
import operator
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property, reduce
from itertools import count
from typing import Any, NamedTuple

import numpy as np

from ...errors import LimitError
from ...exact.numbers import Number
from ...graphs import Independence

MAX_CELLS = 2**20


def require_cells(cells: int) -> None:
    if cells > MAX_CELLS:
        raise LimitError(
            f"This needs a table of {cells:,} cells, and the limit is {MAX_CELLS:,}. "
            "Use fewer variables or levels, or work on the margin where the models differ."
        )


def _boxed(value: Any) -> np.ndarray:
    """Undo NumPy's unwrapping of results with no axes."""
    if isinstance(value, np.ndarray | np.generic):
        return np.asarray(value)
    box = np.empty((), dtype=object)
    box[()] = value
    return box


def as_values(values: Any) -> np.ndarray:
    """Parameters as an array: of floats, perhaps with further axes for a batch, or of other numbers."""
    if isinstance(values, np.ndarray):
        return values
    return np.array(values) if len(values) and isinstance(values[0], float) else np.fromiter(values, dtype=object)


class Factor:
    """A function of the levels of some variables."""

    __slots__ = ("array", "names")

    def __init__(self, names: Iterable[str], array: Any) -> None:
        self.names = tuple(names)
        self.array = _boxed(array)

    def aligned(self, names: Sequence[str]) -> np.ndarray:
        """The array with these axes, of length one where the factor does not depend on them."""
        own, array = self.names, self.array
        array = array.transpose([own.index(name) for name in names if name in own] + list(range(len(own), array.ndim)))
        return array[(*(slice(None) if name in own else None for name in names), ...)]

    def combined(self, other: "Factor", operation: Callable[[Any, Any], Any]) -> "Factor":
        names = self.names + tuple(name for name in other.names if name not in self.names)
        first, second = self.aligned(names), other.aligned(names)
        require_cells(math.prod(map(max, first.shape[: len(names)], second.shape)))
        return Factor(names, operation(first, second))

    def __mul__(self, other: "Factor") -> "Factor":
        return self.combined(other, operator.mul)

    def __truediv__(self, other: "Factor") -> "Factor":
        return self * other.mapped(lambda array: 1 / array)

    def mapped(self, function: Callable[[np.ndarray], Any]) -> "Factor":
        return Factor(self.names, function(self.array))

    def summed(self, over: Iterable[str]) -> "Factor":
        over = set(over)
        axes = tuple(axis for axis, name in enumerate(self.names) if name in over)
        return Factor((name for name in self.names if name not in over), self.array.sum(axes)) if axes else self

    def at(self, levels: Mapping[str, int]) -> "Factor":
        """The factor with some variables held at given levels."""
        index = tuple(levels.get(name, slice(None)) for name in self.names)
        return Factor((name for name in self.names if name not in levels), self.array[(*index, ...)])

    def conditional(self, heads: Iterable[str]) -> "Factor":
        """The factor scaled to sum to one over `heads`."""
        return self / self.summed(heads)


def product(factors: Iterable[Factor]) -> Factor:
    return reduce(operator.mul, sorted(factors, key=lambda factor: factor.array.size))


def contract(factors: Iterable[Factor], keep: Iterable[str]) -> Factor:
    """The product of the factors, summed over all other variables: one at a time, the cheapest first."""
    keep, pool = set(keep), dict(enumerate(factors))
    holders: dict[str, set[int]] = {}
    for index, factor in pool.items():
        for name in factor.names:
            if name not in keep:
                holders.setdefault(name, set()).add(index)

    def cost(name: str) -> int:
        return len({other for index in holders[name] for other in pool[index].names})

    queue = [(cost(name), place, name) for place, name in enumerate(holders)]
    places, fresh = {name: place for _, place, name in queue}, count(len(pool))
    heapq.heapify(queue)
    while queue:
        queued_cost, _, name = heapq.heappop(queue)
        if name in holders and queued_cost == cost(name):
            involved, index = holders.pop(name), next(fresh)
            pool[index] = product([pool.pop(i) for i in sorted(involved)]).summed([name])
            for other in holders.keys() & pool[index].names:
                holders[other] = holders[other] - involved | {index}
                heapq.heappush(queue, (cost(other), places[other], other))
    return product(pool.values())


class Kernel(NamedTuple):
    """Factors whose product sums to one over `heads`, at any levels of their other variables."""

    heads: frozenset[str]
    factors: tuple[Factor, ...]


class Factorisation:
    """The shape of a product of kernels: the heads of each, and the variables of each of its factors."""

    def __init__(self, kernels: Sequence[tuple[Iterable[str], Sequence[Iterable[str]]]]) -> None:
        self.scopes = [[frozenset(scope) for scope in scopes] for _, scopes in kernels]
        self.owner = {name: index for index, (heads, _) in enumerate(kernels) for name in heads}

    def relevant(self, names: Iterable[str]) -> list[int]:
        """The kernels that do not simply sum to one in the margin of these variables."""
        found: set[int] = set()
        pending = list(names)
        while pending:
            if (index := self.owner[pending.pop()]) not in found:
                found.add(index)
                pending += (name for scope in self.scopes[index] for name in scope)
        return sorted(found)

    def separates(self, statement: Independence) -> bool:
        """Whether every product of this shape has the independence: no chain of factors links its two sides."""
        scopes = [
            scope.difference(statement.given) for i in self.relevant(statement.variables) for scope in self.scopes[i]
        ]
        reached = set(statement.left)
        while linked := [scope for scope in scopes if scope & reached and not scope <= reached]:
            reached.update(*linked)
        return reached.isdisjoint(statement.right)


class Distribution:
    """A joint distribution as a product of kernels. A margin of a large network needs no joint table."""

    def __init__(self, kernels: Iterable[Kernel]) -> None:
        self.kernels = tuple(kernels)
        self._margins: dict[frozenset[str], Factor] = {}

    @classmethod
    def of_table(cls, names: Iterable[str], array: np.ndarray) -> "Distribution":
        table = Factor(names, array)
        return cls([Kernel(frozenset(table.names), (table,))])

    @property
    def factors(self) -> list[Factor]:
        return [factor for kernel in self.kernels for factor in kernel.factors]

    def margin(self, names: Iterable[str]) -> Factor:
        """The distribution of one or more variables, with its axes in no particular order."""
        wanted = frozenset(names)
        if wanted not in self._margins:
            larger = [table for known, table in self._margins.items() if wanted < known]
            factors = [min(larger, key=lambda table: table.array.size)] if larger else self._relevant(wanted)
            self._margins[wanted] = contract(factors, wanted)
        return self._margins[wanted]

    @cached_property
    def structure(self) -> Factorisation:
        return Factorisation([(heads, [factor.names for factor in factors]) for heads, factors in self.kernels])

    def _relevant(self, wanted: frozenset[str]) -> list[Factor]:
        return [factor for index in self.structure.relevant(wanted) for factor in self.kernels[index].factors]

    def mapped(self, function: Callable[[Number], Number]) -> "Distribution":
        def each(array: np.ndarray) -> np.ndarray:
            return as_values([function(value) for value in array.flat]).reshape(array.shape)

        return Distribution(Kernel(heads, tuple(f.mapped(each) for f in factors)) for heads, factors in self.kernels)
