"""The discrete model of a maximal ancestral graph, with any numbers of levels."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, partial

from ...graphs import Graph, Independence
from ..ancestral import AncestralModel
from ..base import Model
from ..charts import Equations
from ..independence import all_residuals
from ..spaces import TableSpace
from ..statements import unsettled
from .blocks import Block, District, Potentials
from .kernel_chart import KernelModel
from .kernels import IntrinsicSets


def cliques(graph: Graph, nodes: Sequence[str]) -> list[frozenset[str]]:
    """The maximal sets of the nodes that undirected edges join in pairs (Bron and Kerbosch)."""
    found = []
    pending = [(frozenset[str](), frozenset(nodes), frozenset[str]())]
    while pending:
        clique, candidates, excluded = pending.pop()
        if not candidates and not excluded:
            found.append(clique)
        pivot = max(
            map(graph.neighbours, candidates | excluded), key=lambda s: len(s & candidates), default=frozenset()
        )
        for node in candidates - pivot:
            near = graph.neighbours(node)
            pending.append((clique | {node}, candidates & near, excluded & near))
            candidates, excluded = candidates - {node}, excluded | {node}
    return found


def local_statements(graph: Graph, nodes: Sequence[str], given: Sequence[str] = ()) -> Iterator[Independence]:
    """The undirected Markov property of the nodes: each is independent of earlier non-neighbours, given the rest."""
    for position, node in enumerate(nodes):
        if earlier := [other for other in nodes[:position] if not graph.adjacent(node, other)]:
            yield Independence(node, earlier, (*given, *(v for v in nodes if graph.adjacent(node, v))))


def district_blocks(space: TableSpace, sets: IntrinsicSets, nodes: Iterable[str]) -> list[Block]:
    return [District(space, sets, district) for district in sets.graph.districts(within=nodes)]


class DiscreteAncestralModel(KernelModel, AncestralModel):
    """Potentials on the undirected part, times a kernel for each district of the rest."""

    @cached_property
    def _lined(self) -> tuple[str, ...]:
        return tuple(node for node in self.graph.nodes if self.graph.neighbours(node))

    def _statements(self) -> Iterable[Independence]:
        ordinary = IntrinsicSets(self.graph, self._lined, ordinary=True)
        directed = [statement for statement in ordinary.constraints if isinstance(statement, Independence)]
        return dict.fromkeys([*local_statements(self.graph, self._lined), *directed])

    def equations_on(self, other: Model) -> Equations | None:
        if not isinstance(other, KernelModel) or other.graph is None:
            return super().equations_on(other)
        # The statements follow an order of the nodes. In the other graph's order, most are the other's own.
        reordered = Graph.from_edges(self.graph.edges, nodes=other.graph.topological_order())
        return partial(
            all_residuals, unsettled(DiscreteAncestralModel(self.space, reordered).statements, other.implies)
        )

    def blocks(self) -> list[Block]:
        graph, lined = self.graph, self._lined
        parts = graph.subgraph(lined).chain_components() if lined else ()
        directed = [node for node in graph.nodes if node not in lined]
        return [
            *(Potentials(self.space, part, cliques(graph, part)) for part in parts),
            *(district_blocks(self.space, IntrinsicSets(graph, lined), directed) if directed else ()),
        ]
