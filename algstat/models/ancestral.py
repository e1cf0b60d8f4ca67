"""What the Gaussian and the discrete model of a maximal ancestral graph share: everything that the graph settles."""

from collections.abc import Iterator

from ..answers import Answer, Evidence
from ..graphs import Edge, Graph, Independence
from ..graphs.separation import reachable
from .base import Model
from .spaces import Space
from .statements import IndependenceModel


def separates(graph: Graph, statement: Independence) -> bool:
    return reachable(graph, statement.left, statement.given).isdisjoint(statement.right)


def _kind(graph: Graph) -> str:
    kinds = {"->": "a DAG", "--": "an undirected graph", "<->": "a bidirected graph"}
    arrows = {edge.arrow for edge in graph.edges} or {"->"}
    return kinds[arrows.pop()] if len(arrows) == 1 else "a maximal ancestral graph"


class AncestralModel(IndependenceModel):
    graph: Graph

    def __init__(self, space: Space, graph: Graph) -> None:
        self.space = space
        self.graph = graph
        self.reading = f"{'Discrete' if self.is_discrete else 'Gaussian'} independence model of {_kind(graph)}"

    def implies(self, statement: Independence) -> bool:
        return separates(self.graph, statement)

    def includes(self, other: Model) -> Answer | None:
        if not isinstance(other, AncestralModel):
            return super().includes(other)
        # The model of a MAG has no independence but its separations, so the graphs settle it either way.
        if extra := next((edge for edge in other.graph.edges if not self.graph.adjacent(edge.u, edge.v)), None):
            return Answer(False, Evidence(f"only one graph joins {extra.u} and {extra.v}"))
        if len(other.graph.edges) == len(self.graph.edges):
            equivalent = self.graph.markov_equivalent(other.graph)
            return Answer(True, Evidence("the graphs are Markov equivalent")) if equivalent else equivalent
        return super().includes(other) or Answer(False, Evidence("one graph lacks a separation of the other"))

    def without_edge(self, u: str, v: str) -> Model | None:
        graph = self.graph.without_edges([(u, v)])
        return type(self)(self.space, graph) if graph.is_maximal() else None

    def common_submodels(self, other: Model) -> Iterator[Model]:
        """Graphs on the common adjacencies: with this one's marks, and with the arrowheads of both."""
        if not isinstance(other, AncestralModel):
            return
        common = [
            {frozenset((edge.u, edge.v)): edge for edge in first.edges if second.adjacent(edge.u, edge.v)}
            for first, second in ((self.graph, other.graph), (other.graph, self.graph))
        ]
        merged = [edge if edge == common[1][pair] else Edge(edge.u, "<->", edge.v) for pair, edge in common[0].items()]
        for edges in common[0].values(), merged:
            if (graph := Graph.from_edges(edges, nodes=self.variables)).is_ancestral():
                yield type(self)(self.space, graph.to_mag())
