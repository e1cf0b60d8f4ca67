"""The kernels into which discrete models factorise, each with parameters of its own."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from itertools import product as cartesian
from typing import Any

import numpy as np

from ...exact.numbers import Number, Rational
from ..graphoid import subsets
from ..spaces import TableSpace
from ..spaces.factors import Distribution, Factor, contract, product, require_cells
from .kernels import Conditional, IntrinsicSets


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
    """A kernel proportional to a product of functions of cliques. Its parameters are odds ratios against level 0."""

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
        self._districts: dict[frozenset[str], tuple[frozenset[str], ...]] = {}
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

        def kernel_of(nodes: frozenset[str], names: Sequence[str], table: np.ndarray) -> np.ndarray:
            if nodes not in self._districts:
                self._districts[nodes] = self.sets.graph.districts(within=nodes) if nodes else ()
            smaller = [kernels[district] for district in self._districts[nodes]]
            return np.broadcast_to(product(smaller).aligned(names) if smaller else ones((), values), table.shape)

        used = 0
        for part, (head, tail) in self.parts.items():
            names = head + tail
            table = ones([self.space.levels[name] for name in names], values)
            corner = (slice(1, None),) * len(head)
            size = _size(self.space, head) * self.space.cells(tail)
            table[corner] = values[used : used + size].reshape(table[corner].shape)
            used += size
            if len(part) > len(head):
                table[corner] *= kernel_of(part.difference(head), names, table)[corner]
            for axis, node in enumerate(head):
                # Only where the later heads are not at level 0; their own turns fill in the rest.
                later = (slice(None),) * (axis + 1) + corner[axis + 1 :]
                along, total = (np.moveaxis(t[later], axis, 0) for t in (table, kernel_of(part - {node}, names, table)))
                along[:1] = total[:1] - along[1:].sum(0, keepdims=True)
            kernels[part] = Factor(names, table)
        return (kernels[self.heads],)

    def parameters_of(self, state: Distribution) -> Iterator[Number]:
        known: dict[Conditional, Factor] = {}
        for part, (head, tail) in self.parts.items():
            kernel = product(conditional.table(state, known) for conditional in self.sets.kernels[part].values())
            given_tail = kernel.conditional(head) if len(part) > len(head) else kernel
            shape = [self.space.levels[name] for name in head + tail]
            yield from np.broadcast_to(given_tail.aligned(head + tail), shape)[(slice(1, None),) * len(head)].flat
