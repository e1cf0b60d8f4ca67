"""Gaussian chain graph models. The multivariate regression type is an ancestral graph model, and is built as one."""

from collections.abc import Iterator
from itertools import combinations

from ...exact.linear import Elimination, combination
from ...exact.numbers import Number
from ...graphs import Graph, Independence
from ..chain import CONDITIONAL_ARROWS, CONDITIONAL_LINES, NAMES, components
from ..spaces import Space, State
from .covariance import Matrix, conditional_covariance, regressions
from .edge_model import GaussianEdgeModel


class GaussianChainModel(GaussianEdgeModel):
    """Each component is regressed on its parents, with zeros for missing arrows and lines: see `EdgeChart`."""

    markov: str

    def __init__(self, space: Space, graph: Graph, markov: str) -> None:
        self.space = space
        self.graph = graph
        self.markov = markov
        self.components = tuple(components(graph))
        self.reading = f"Gaussian chain graph model ({NAMES[markov]})"

    def without_edge(self, u: str, v: str) -> "GaussianChainModel":
        return GaussianChainModel(self.space, self.graph.without_edges([(u, v)]), self.markov)

    def _statements(self) -> Iterator[Independence]:
        for component in self.components:
            yield from component.outside()
            nodes, parents, _ = component
            for u, v in combinations(nodes, 2):
                if not self.graph.adjacent(u, v):
                    rest = [w for w in nodes if w not in (u, v)] if self.markov in CONDITIONAL_LINES else []
                    yield Independence(u, v, (*parents, *rest))
            for v in nodes:
                if missing := [u for u in parents if not self.graph.adjacent(u, v)]:
                    rest = [w for w in nodes if w != v] if self.markov in CONDITIONAL_ARROWS else []
                    yield Independence(v, missing, (*(u for u in parents if u not in missing), *rest))

    def _identify(self, covariance: State) -> tuple[list[Number], dict[str, Number]]:
        arrows: Matrix = {}
        lines: Matrix = {}
        for nodes, parents, _ in self.components:
            weights = regressions(covariance, nodes, parents)
            errors = conditional_covariance(covariance, nodes, nodes, parents)
            inverse = Elimination(errors, nodes).inverse()
            lines |= inverse if self.markov in CONDITIONAL_LINES and len(nodes) > 1 else errors
            arrows |= (
                {v: combination(inverse[v], weights) for v in nodes} if self.markov in CONDITIONAL_ARROWS else weights
            )
        sign = -1 if self.markov in CONDITIONAL_LINES else 1
        values = [
            arrows[v].get(u, 0) if arrow == "->" else lines[v].get(u, 0) * sign for u, arrow, v in self.graph.edges
        ]
        return values, {node: row[node] for node, row in lines.items()}
