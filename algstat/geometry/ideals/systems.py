"""The ideal of a linear system with no latent node, by eliminating its weights one node at a time.

That two errors are uncorrelated is an equation in the covariances and the weights. For fixed weights these equations
are linear and independent, so their ideal is prime, and eliminating the weights leaves the model's ideal. The order is
lexicographic, with the covariances along short treks first. Its bases are far smaller than those of graded orders.
"""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from typing import Any

import sympy

from ...budget import Budget
from ...errors import GraphError
from ...exact.groebner import eliminate, minimal_generators
from ...exact.numbers import Rational
from ...exact.polynomials import PolynomialRing, Term, terms_of
from ...graphs import Graph
from ...models import Model
from ...models.spaces import CorrelationSpace

# The bits for the degree in each node, when a multidegree is held as one integer.
DEGREE_BITS = 8

Pair = tuple[int, int]


def linear_system(model: Model) -> Graph | None:
    """A graph with only arrows and bidirected edges whose linear system is the model, if one is at hand."""
    graph = model.graph
    if not isinstance(model.space, CorrelationSpace) or graph is None or graph.latent:
        return None
    if not (lines := [edge for edge in graph.edges if edge.arrow == "--"]):
        return graph
    if getattr(model, "markov", None):
        return None
    try:
        oriented = Graph.from_edges(lines, kind="cpdag").member()
    except GraphError:
        return None
    system = Graph.from_edges([*oriented.edges, *(e for e in graph.edges if e.arrow != "--")], nodes=graph.nodes)
    return system if system.markov_equivalent(graph) else None


class System:
    """A graph on the positions of a topological order. A weight is the pair (parent, child)."""

    def __init__(self, graph: Graph) -> None:
        self.order = graph.topological_order()
        index = {node: position for position, node in enumerate(self.order)}
        self.parents = [sorted(map(index.__getitem__, graph.parents(node))) for node in self.order]
        self.spouses = [set(map(index.__getitem__, graph.spouses(node))) for node in self.order]
        # The nodes that are correlated with each node's error, among the earlier ones.
        self.reached = [{index[w] for w in graph.descendants(graph.spouses(node))} for node in self.order]

    def depths(self) -> list[int]:
        """A degree for each node, above those of its parents. They make every equation homogeneous."""
        depths: list[int] = []
        for parents in self.parents:
            depths.append(1 + max((depths[p] for p in parents), default=0))
        return depths

    def trek_lengths(self) -> dict[Pair, int]:
        """The fewest edges on a trek between each pair that has one."""
        lengths: dict[Pair, int] = {}
        for v, parents in enumerate(self.parents):
            lengths[v, v] = 0
            from_error: dict[int, int] = {}
            for u in range(v):
                steps = [from_error[w] for w in self.parents[u] if w in from_error] + [0] * (u in self.spouses[v])
                if steps:
                    from_error[u] = min(steps) + 1
                options = [lengths[pair] + 1 for p in parents if (pair := (min(u, p), max(u, p))) in lengths]
                if u in from_error:
                    options.append(from_error[u])
                if options:
                    lengths[u, v] = min(options)
        return lengths

    def terms(self, v: int) -> Iterator[tuple[int, list[int]]]:
        """Each earlier node whose error is uncorrelated with v's, and those of its parents that are not."""
        for u in range(v):
            if u not in self.spouses[v]:
                yield u, [w for w in self.parents[u] if w in self.reached[v]]

    def last_uses(self) -> dict[Pair, int]:
        last: dict[Pair, int] = {}
        for v, parents in enumerate(self.parents):
            last |= {(p, v): v for p in parents} | {(w, u): v for u, through in self.terms(v) for w in through}
        return last


class _Elimination:
    """The ring of a system's weights, in the order of their last uses, and then of its covariances that have treks."""

    def __init__(self, system: System) -> None:
        self.system = system
        lengths, self.last_use = system.trek_lengths(), system.last_uses()
        self.weights = sorted(self.last_use, key=lambda weight: (self.last_use[weight], weight[1], weight[0]))
        self.pairs = sorted(lengths, key=lambda pair: (lengths[pair], -pair[1], -pair[0]))
        self.ring = PolynomialRing(sympy.symbols(f"x:{len(self.weights) + len(self.pairs)}"), "lex")
        variables = list(self.ring.generators.values())
        self.weight = dict(zip(self.weights, variables, strict=False))
        self.covariance = dict(zip(self.pairs, variables[len(self.weights) :], strict=True))

    def _equations(self, v: int) -> list[Any]:
        """They say that the error of v is uncorrelated with the earlier ones, but for its spouses'."""

        def covariance(u: int, w: int) -> Any:
            return self.covariance.get((min(u, w), max(u, w)), self.ring(0))

        parents, weight = self.system.parents[v], self.weight
        with_error = [covariance(u, v) - sum(weight[p, v] * covariance(u, p) for p in parents) for u in range(v)]
        return [with_error[u] - sum(weight[w, u] * with_error[w] for w in ws) for u, ws in self.system.terms(v)]

    def generators(self, budget: Budget) -> list[Any]:
        """Minimal generators of the ideal in the covariances."""
        depths, uses, basis = self.system.depths(), self.last_use.values(), list[Any]()
        degrees = [depths[v] - depths[u] for u, v in self.weights] + [depths[u] + depths[v] for u, v in self.pairs]
        for v in range(len(depths)):
            if any(equations := self._equations(v)) or v in uses:
                finished = self.ring.symbols[: sum(use <= v for use in uses)]
                basis = eliminate([*basis, *equations], self.ring, finished, budget, grading=degrees)
        total = 1 << DEGREE_BITS * len(depths)
        multidegrees = [total + (1 << DEGREE_BITS * u) + (1 << DEGREE_BITS * v) for u, v in self.pairs]
        return minimal_generators(basis, self.ring, [1] * len(self.weights) + multidegrees, budget)


def system_ideal(space: CorrelationSpace, graph: Graph, budget: Budget) -> list[list[Term]]:
    """Minimal generators, in the homogeneous coordinates of the space: the correlations, and then the variances."""
    work = _Elimination(system := System(graph))
    keys = {key: index for index, key in enumerate(space.keys())}
    places = {
        (i, j): len(keys) + space.position[u] if i == j else keys[space.pair(u, v)]
        for (i, u), (j, v) in combinations_with_replacement(enumerate(system.order), 2)
    }
    moved = {index: places[pair] for index, pair in enumerate(work.pairs, len(work.weights))}
    zeros = [place for pair, place in places.items() if pair not in work.covariance]
    found: list[list[Term]] = [[({place: 1}, Rational(1))] for place in zeros]
    return found + [
        [({moved[i]: e for i, e in powers.items()}, value) for powers, value in terms_of(generator)]
        for generator in work.generators(budget)
    ]
