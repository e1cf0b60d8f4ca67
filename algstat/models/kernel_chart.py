"""The chart of a discrete model that factorises into kernels, each with parameters of its own."""

import math
import random
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import product as cartesian
from typing import Any

import numpy as np

from ..answers import Evidence
from ..errors import ModelError
from ..exact.numbers import Number, Rational, to_exact
from .base import Model, admissible_point
from .charts import Chart, Patch, random_rational
from .factors import Distribution, Factor, Factorisation, Kernel, as_values, contract, product, require_cells
from .graphoid import subsets
from .kernels import Conditional, IntrinsicSets
from .spaces import Key, Point, State, TableSpace
from .spaces.base import as_array, listed, objects


def _cells(space: TableSpace, names: Sequence[str], first: int) -> list[str]:
    cells = cartesian(*(range(first, space.levels[name]) for name in names))
    return [", ".join(f"{name}={level}" for name, level in zip(names, cell, strict=True)) for cell in cells]


def _size(space: TableSpace, interaction: Iterable[str]) -> int:
    return math.prod(space.levels[name] - 1 for name in interaction)


def ones(shape: Sequence[int], values: np.ndarray) -> np.ndarray:
    """A table of ones of the kind, and with the batch, of `values`."""
    return np.full((*shape, *values.shape[1:]), Rational(1) if values.dtype == object else 1, values.dtype)


class Block(ABC):
    """One kernel of the factorisation."""

    heads: frozenset[str]
    size: int

    @abstractmethod
    def scopes(self) -> Sequence[Iterable[str]]: ...

    @abstractmethod
    def interactions(self) -> Iterable[Iterable[str]]:
        """The interactions that its parameters move at the uniform table."""

    @abstractmethod
    def names(self) -> Iterable[str]: ...

    @abstractmethod
    def uniform(self) -> Iterable[tuple[Number, Number]]:
        """Each parameter at the uniform table, and a relative change that leaves the kernel positive."""

    @abstractmethod
    def factors(self, values: np.ndarray) -> tuple[Factor, ...]: ...

    @abstractmethod
    def parameters_of(self, state: Distribution) -> Iterable[Number]: ...


class Potentials(Block):
    """A kernel proportional to a product of functions of the cliques. Its parameters are odds ratios against level 0."""

    def __init__(self, space: TableSpace, heads: Iterable[str], cliques: Iterable[Iterable[str]]) -> None:
        self.space = space
        self.heads = frozenset(heads)
        self.by_clique: dict[tuple[str, ...], list[tuple[str, ...]]] = {}
        seen: set[tuple[str, ...]] = set()
        for clique in sorted(map(space.sorted, cliques), key=lambda clique: (-len(clique), clique)):
            require_cells(space.cells(clique))
            if new := [part for part in subsets(clique) if part not in seen and self.heads.intersection(part)]:
                self.by_clique[clique] = new
                seen.update(new)
        # A head in no clique is uniform, but still needs an axis.
        self.by_clique |= {(name,): [] for name in space.sorted(self.heads.difference(*self.by_clique))}
        self.parents = frozenset().union(*self.by_clique) - self.heads
        self.size = sum(_size(space, part) for part in seen)

    def scopes(self) -> Sequence[Iterable[str]]:
        return [*self.by_clique, self.parents]

    def interactions(self) -> Iterator[tuple[str, ...]]:
        return (part for parts in self.by_clique.values() for part in parts)

    def names(self) -> Iterator[str]:
        return (f"odds({cell})" for part in self.interactions() for cell in _cells(self.space, part, 1))

    def uniform(self) -> list[tuple[Number, Number]]:
        return [(Rational(1), Rational(1, 2))] * self.size

    @staticmethod
    def _corner(part: Sequence[str], names: Sequence[str]) -> tuple[Any, ...]:
        return tuple(slice(1, None) if name in part else 0 for name in names)

    def factors(self, values: np.ndarray) -> tuple[Factor, ...]:
        factors, used = [], 0
        for clique, parts in self.by_clique.items():
            table = ones([self.space.levels[name] for name in clique], values)
            for part in parts:
                corner, size = table[self._corner(part, clique)], _size(self.space, part)
                corner[...] = values[used : used + size].reshape(corner.shape)
                used += size
            for axis in range(len(clique)):
                along = np.moveaxis(table, axis, 0)
                along[1:] *= along[:1]
            factors.append(Factor(clique, table))
        return (*factors, contract(factors, self.parents).mapped(lambda total: 1 / total))

    def parameters_of(self, state: Distribution) -> Iterator[Number]:
        """From the conditional of one head given all that shares a clique with it."""
        odds: dict[str, tuple[tuple[str, ...], np.ndarray]] = {}
        for part in self.interactions():
            node = next(name for name in part if name in self.heads)
            if node not in odds:
                names = self.space.sorted(frozenset().union(*(clique for clique in self.by_clique if node in clique)))
                table = state.margin(names).aligned(names).copy()
                for axis in range(len(names)):
                    along = np.moveaxis(table, axis, 0)
                    along[1:] /= along[:1]
                odds[node] = names, table
            names, table = odds[node]
            yield from table[self._corner(part, names)].flat


class District(Block):
    """The kernel of a district, by Möbius inversion (Evans and Richardson, 2019).

    Each intrinsic set gives the chances that its head takes levels other than 0, given its tail. The chance of a
    level 0 is that of the smaller set without the node, less the chances of the node's other levels.
    """

    def __init__(self, space: TableSpace, sets: IntrinsicSets, members: frozenset[str]) -> None:
        self.space = space
        self.sets = sets
        self.heads = members
        self.parts: dict[frozenset[str], tuple[tuple[str, ...], tuple[str, ...]]] = {}
        for part in sorted((part for part in sets.kernels if part <= members), key=len):
            head = space.sorted(sets.head(part))
            self.parts[part] = head, space.sorted(sets.family(part).difference(head))
        self.size = sum(_size(space, head) * space.cells(tail) for head, tail in self.parts.values())

    def scopes(self) -> Sequence[Iterable[str]]:
        return [self.sets.family(self.heads)]

    def interactions(self) -> Iterator[tuple[str, ...]]:
        return (head + more for head, tail in self.parts.values() for more in subsets(tail))

    def names(self) -> Iterator[str]:
        for part, (head, tail) in self.parts.items():
            letter = "q" if any(conditional.source for conditional in self.sets.kernels[part].values()) else "p"
            for cell, given in cartesian(_cells(self.space, head, 1), _cells(self.space, tail, 0)):
                yield f"{letter}({cell} | {given})" if given else f"{letter}({cell})"

    def uniform(self) -> Iterator[tuple[Number, Number]]:
        # A cell is a signed sum of at most this many products.
        products = math.prod(2 * self.space.levels[name] - 1 for name in self.heads)
        change = Rational(1, products) if len(self.heads) == 1 else Rational(1, 2 * len(self.heads) * products)
        for head, tail in self.parts.values():
            yield from [(Rational(1, self.space.cells(head)), change)] * (
                _size(self.space, head) * self.space.cells(tail)
            )

    def factors(self, values: np.ndarray) -> tuple[Factor, ...]:
        require_cells(self.space.cells(self.sets.family(self.heads)))
        kernels: dict[frozenset[str], Factor] = {}
        used = 0
        for part, (head, tail) in self.parts.items():
            names = head + tail
            table = np.zeros([*(self.space.levels[name] for name in names), *values.shape[1:]], values.dtype)
            corner = table[(slice(1, None),) * len(head)]
            size = math.prod(corner.shape[: len(names)])
            corner[...] = values[used : used + size].reshape(corner.shape)
            used += size
            for axis, node in enumerate(head):
                # Only where the later heads are not at level 0; their own turns fill in the rest.
                later = (slice(None),) * (axis + 1) + (slice(1, None),) * (len(head) - axis - 1)
                smaller = [kernels[district] for district in self._districts(part - {node})]
                total = np.broadcast_to(product(smaller).aligned(names), table.shape)[later] if smaller else None
                along = np.moveaxis(table[later], axis, 0)
                along[:1] = (1 if total is None else np.moveaxis(total, axis, 0)[:1]) - along[1:].sum(0, keepdims=True)
            kernels[part] = Factor(names, table)
        return (kernels[self.heads],)

    def _districts(self, nodes: frozenset[str]) -> tuple[frozenset[str], ...]:
        return self.sets.graph.districts(within=nodes) if nodes else ()

    def parameters_of(self, state: Distribution) -> Iterator[Number]:
        known: dict[Conditional, Factor] = {}
        for part, (head, tail) in self.parts.items():
            kernel = product(conditional.table(state, known) for conditional in self.sets.kernels[part].values())
            shape = [self.space.levels[name] for name in head + tail]
            yield from np.broadcast_to(kernel.aligned(head + tail), shape)[(slice(1, None),) * len(head)].flat


class KernelChart(Chart):
    def __init__(self, blocks: Iterable[Block]) -> None:
        self.blocks = tuple(blocks)
        self.size = sum(block.size for block in self.blocks)

    @cached_property
    def parameters(self) -> tuple[str, ...]:  # type: ignore[override]
        require_cells(self.size)
        return tuple(name for block in self.blocks for name in block.names())

    @cached_property
    def structure(self) -> Factorisation:
        return Factorisation([(block.heads, block.scopes()) for block in self.blocks])

    def uniform(self) -> list[tuple[Number, Number]]:
        require_cells(self.size)
        return [pair for block in self.blocks for pair in block.uniform()]

    def draw(self, rng: random.Random) -> list[Number]:
        return [value * random_rational(rng, 1 - change, 1 + change) for value, change in self.uniform()]

    def __call__(self, values: Any) -> State:
        values = as_values(values)
        parts = np.split(values, np.cumsum([block.size for block in self.blocks[:-1]], dtype=int))
        return Distribution(Kernel(b.heads, b.factors(part)) for b, part in zip(self.blocks, parts, strict=True))


class KernelModel(Model):
    """A discrete model that is a manifold, where it has `blocks`."""

    space: TableSpace

    def blocks(self) -> Iterable[Block] | None:
        raise NotImplementedError

    @cached_property
    def chart(self) -> KernelChart | None:  # type: ignore[override]
        blocks = self.blocks()
        return None if blocks is None else KernelChart(blocks)

    def parameters_of(self, state: State) -> list[Number]:
        """An inverse of `chart` that is defined near the model."""
        assert self.chart is not None
        return [value for block in self.chart.blocks for value in block.parameters_of(state)]

    def _project(self, state: State) -> State:
        return self._required_chart()(self.parameters_of(state))

    def patch(self, point: Point) -> Patch | None:
        if self.chart is None:
            return None
        is_origin = self.space.is_origin(point.state)
        centre = [value for value, _ in self.chart.uniform()] if is_origin else self.parameters_of(point.state)
        evidence = Evidence("its kernels' parameters are a rational chart with a rational inverse")
        return Patch(evidence, self.equations, self.chart, centre, self._project)

    def known_dimension(self) -> int | None:
        return None if self.chart is None else self.chart.size

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        blocks = () if self.chart is None else self.chart.blocks
        return (key for block in blocks for names in block.interactions() for key in space.interaction(names))

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key] | None:
        if self.chart is None or not self.space.is_origin(point.state):
            return None
        require_cells(self.chart.size)
        keys = frozenset(self.free_coordinates(space))
        return keys if len(keys) == self.chart.size else None

    def point(self, parameters: Any = None) -> Point:
        """The exact table with these parameters; those left out keep their values at the uniform table.

        Names are those of `chart.parameters`, such as `"p(Z=1 | X=0)"`. A node that has only parents may be given
        its whole conditional table instead, with an axis for each parent in the order of `variables`, and then its own.
        """
        if self.chart is None or not (parameters is None or isinstance(parameters, Mapping)):
            return super().point(parameters)
        values = {name: value for name, (value, _) in zip(self.chart.parameters, self.chart.uniform(), strict=True)}
        for name, value in (parameters or {}).items():
            if name in values:
                values[name] = to_exact(value)
            else:
                values |= self._conditional_table(str(name), value)
        return admissible_point(self.space, self.chart, list(values.values()))

    def _conditional_table(self, node: str, table: Any) -> dict[str, Number]:
        assert self.chart is not None
        block = next((b for b in self.chart.blocks if isinstance(b, District) and b.heads == {node}), None)
        if block is None:
            raise ModelError(f"{node!r} is not a parameter. They are {listed(self.chart.parameters)}.")
        names = (*block.parts[block.heads][1], node)
        array, shape = as_array(table, "conditional table"), tuple(self.space.levels[name] for name in names)
        if array.shape != shape:
            raise ModelError(f"The table of {node} has axes ({listed(names)}) and shape {shape}, not {array.shape}.")
        exact = np.moveaxis(objects(map(to_exact, array.flat)).reshape(shape), -1, 0)
        if any(abs(float(total) - 1) > 1e-9 for total in exact.sum(0, keepdims=True).flat):
            raise ModelError(f"The table of {node} must sum to 1 along its last axis.")
        return dict(zip(block.names(), exact[1:].flat, strict=True))
