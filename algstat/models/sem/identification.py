"""A rational inverse of a linear system with no latent node, by instruments (after Foygel, Draisma and Drton, 2012).

The error of a node v is uncorrelated with each variable that no half-trek from v reaches, and with the error of each
node that is not its spouse. Each such *instrument* gives a linear equation in the weights into v. An error can serve
once its own node's weights are known.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from ...exact.dense import find_pivots, solve_augmented
from ...exact.linear import dot
from ...exact.numbers import Number
from ...graphs import Graph
from ..gaussians.covariance import Matrix
from ..spaces import State


def half_trek_reach(graph: Graph) -> dict[str, frozenset[str]]:
    """For each node, the variables that may be correlated with its error."""
    return {v: graph.descendants([v, *graph.spouses(v)]) for v in graph.nodes}


@dataclass(frozen=True)
class Identification:
    """Each node's instruments, in turn: one for each parent, or any number that are `combined` by least squares."""

    graph: Graph
    instruments: dict[str, list[str]] = field(default_factory=dict)
    combined: set[str] = field(default_factory=set)

    @cached_property
    def _reached(self) -> dict[str, frozenset[str]]:
        return half_trek_reach(self.graph)

    @property
    def is_complete(self) -> bool:
        return len(self.instruments) == len(self.graph.nodes)

    @classmethod
    def at(cls, graph: Graph, covariance: State) -> "Identification":
        """Instruments whose equations have full rank at an exact covariance, for the nodes that have enough."""
        found, weights = cls(graph), Matrix()
        pending = list(graph.topological_order())
        while True:
            for v in pending:
                parents = graph._parents[v]
                others = parents if found._reached[v].isdisjoint(parents) else (*parents, *weights, *graph.nodes)
                usable = [y for y in dict.fromkeys(others) if y != v and y not in graph._spouses[v]]
                candidates = [y for y in usable if y in weights or y not in found._reached[v]]
                rows = [found._row(covariance, weights, y, v) for y in candidates]
                if len(pivots := find_pivots([row[:-1] for row in rows])) == len(parents):
                    found.instruments[v] = [candidates[row] for row, _ in pivots]
                    weights[v] = found._solved(covariance, weights, v)
            if len(rest := [v for v in pending if v not in weights]) in (0, len(pending)):
                return found
            pending = rest

    @classmethod
    def of_arid(cls, graph: Graph) -> "Identification":
        """Instruments that have full rank at every point of the model (Drton, Foygel and Sullivant, 2011)."""
        found = cls(graph)
        for v in graph.topological_order():
            instruments = list(graph._parents[v])
            if not found._parents_suffice(v):
                instruments = [y for y in found.instruments if y not in graph._spouses[v]]
                found.combined.add(v)
            found.instruments[v] = instruments
        return found

    def _parents_suffice(self, v: str) -> bool:
        """Whether their equations are triangular, with a diagonal of error variances and one block of covariances."""
        graph, parents = self.graph, self.graph.parents(v)
        tangled = parents & self._reached[v]
        return all(
            graph.descendants(graph.spouses(p)).isdisjoint(parents) and self._reached[p] & parents <= tangled
            for p in tangled
        )

    def _row(self, covariance: State, weights: Matrix, y: str, v: str) -> list[Number]:
        """The covariances of y, or of its error where a half-trek from v reaches it, with v's parents and with v."""
        into = weights[y] if y in self._reached[v] else {}
        return [covariance[x].get(y, 0) - dot(into, covariance[x]) for x in (*self.graph._parents[v], v)]

    def _solved(self, covariance: State, weights: Matrix, v: str) -> dict[str, Number]:
        parents = self.graph._parents[v]
        rows = [self._row(covariance, weights, y, v) for y in self.instruments[v]]
        size = len(parents)
        if v in self.combined:
            rows = [[sum(row[i] * row[j] for row in rows) for j in range(size + 1)] for i in range(size)]
        return dict(zip(parents, solve_augmented(rows), strict=True))

    def weights(self, covariance: State, needed_for: tuple[str, str] | None = None) -> Matrix:
        """The weights into every node, or only those that the residual of one pair needs."""
        needed = set(self.instruments)
        if needed_for is not None:
            needed = set(needed_for) & self._reached[needed_for[1]]
            for v in reversed(self.instruments):
                needed |= self._reached[v].intersection(self.instruments[v] if v in needed else ())
        weights = Matrix()
        for v in self.instruments:
            if v in needed:
                weights[v] = self._solved(covariance, weights, v)
        return weights

    @cached_property
    def pairs(self) -> list[tuple[str, str]]:
        """The pairs whose errors are uncorrelated, less those that the weights were solved from."""
        order, pairs = self.graph.topological_order(), []
        for position, v in enumerate(order):
            used = () if v in self.combined else self.instruments.get(v, ())
            for u in order[:position]:
                if u not in used and u not in self.graph._spouses[v]:
                    pairs += [pair for pair in ((u, v), (v, u)) if self._is_known(*pair)][:1]
        return pairs

    def _is_known(self, u: str, v: str) -> bool:
        return v in self.instruments and (u in self.instruments or u not in self._reached[v])

    def residual(self, covariance: State, weights: Matrix, u: str, v: str) -> Number:
        *row, total = self._row(covariance, weights, u, v)
        return total - sum(value * weight for value, weight in zip(row, weights[v].values(), strict=True) if value)

    def equations(self, covariance: State) -> Iterator[Number]:
        """They vanish on the model and, if it is complete, nowhere else that they are defined.

        In an arid graph one of them fails before any is undefined.
        """
        weights, unsolved = Matrix(), iter(self.instruments)
        for u, v in self.pairs:
            while v not in weights or (u in self._reached[v] and u not in weights):
                node = next(unsolved)
                weights[node] = self._solved(covariance, weights, node)
            yield self.residual(covariance, weights, u, v)

    def edge_values(self, covariance: State) -> list[Number]:
        """The weight of each arrow, and the covariance of the errors for each bidirected edge."""
        weights = self.weights(covariance)
        return [
            weights[v][u] if arrow == "->" else self.residual(covariance, weights, u, v)
            for u, arrow, v in self.graph.edges
        ]
