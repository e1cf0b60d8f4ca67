"""Discrete chain graph models, under the block-recursive Markov properties.

Types I and IV are manifolds. Types II and III are too if each component is complete or has no missing arrow, since it
is then of type I or IV. Otherwise they are given by their statements alone, and may be singular.
"""

from collections.abc import Iterator
from itertools import combinations

from ...errors import LimitError
from ...graphs import Graph, Independence
from ..chain import CONDITIONAL_ARROWS, CONDITIONAL_LINES, NAMES, Component, components
from ..graphoid import subsets, subsumes
from ..spaces import TableSpace
from ..statements import IndependenceModel
from .ancestral import cliques, district_blocks, local_statements
from .blocks import Block, Potentials
from .kernel_chart import KernelModel
from .kernels import IntrinsicSets

MAX_MIXED_COMPONENT = 8


class DiscreteChainModel(KernelModel, IndependenceModel):
    graph: Graph

    def __init__(self, space: TableSpace, graph: Graph, markov: str) -> None:
        self.space = space
        self.graph = graph
        self.markov = markov
        self.components = tuple(components(graph))
        self.reading = f"Discrete chain graph model ({NAMES[markov]})"

    def _type(self, component: Component) -> str:
        """The simplest type that gives the same statements on this component."""
        nodes, parents, _ = component
        if len(nodes) == 1:
            return "mvr"
        if all(self.graph.adjacent(u, v) for u, v in combinations(nodes, 2)):
            return "lwf" if self.markov in CONDITIONAL_ARROWS else "mvr"
        if all(len(self.graph.parents(node)) == len(parents) for node in nodes):
            return "lwf" if self.markov in CONDITIONAL_LINES else "mvr"
        return self.markov

    def _bidirected(self, component: Component, *, ordinary: bool) -> IntrinsicSets:
        nodes, parents, _ = component
        edges = [(u, "<->" if arrow == "--" else arrow, v) for u, arrow, v in self.graph.edges if v in nodes]
        return IntrinsicSets(Graph.from_edges(edges, nodes=parents + nodes), parents, ordinary=ordinary)

    def blocks(self) -> list[Block] | None:
        blocks: list[Block] = []
        for component in self.components:
            nodes = component.nodes
            match self._type(component):
                case "mvr":
                    blocks += district_blocks(self.space, self._bidirected(component, ordinary=False), nodes)
                case "lwf":
                    blocks.append(Potentials(self.space, nodes, self._cliques(component)))
                case _:
                    return None
        return blocks

    def _cliques(self, component: Component) -> list[frozenset[str]]:
        """The cliques of the component and its parents, once those are all joined."""
        nodes, parents, _ = component
        pairs = [(u, v) for u, _, v in self.graph.edges if v in nodes] + list(combinations(parents, 2))
        return cliques(Graph.from_edges((u, "--", v) for u, v in pairs), nodes + parents)

    def without_edge(self, u: str, v: str) -> "DiscreteChainModel":
        return DiscreteChainModel(self.space, self.graph.without_edges([(u, v)]), self.markov)

    def _statements(self) -> Iterator[Independence]:
        for component in self.components:
            yield from component.outside()
            match self._type(component):
                case "mvr":
                    found = self._bidirected(component, ordinary=True).constraints
                    yield from dict.fromkeys(s for s in found if isinstance(s, Independence))
                case "lwf":
                    joined = component.parents + component.nodes
                    yield from (s for s in local_statements(self.graph, joined) if s.left[0] in component.nodes)
                case _:
                    mixed = list(dict.fromkeys(self._mixed_statements(component)))
                    yield from (s for s in mixed if not any(t is not s and subsumes(t, s) for t in mixed))

    def _mixed_statements(self, component: Component) -> Iterator[Independence]:
        graph, (nodes, parents, _) = self.graph, component
        if len(nodes) > MAX_MIXED_COMPONENT:
            raise LimitError(f"A component of type II or III may have {MAX_MIXED_COMPONENT} nodes, not {len(nodes)}.")
        if self.markov in CONDITIONAL_LINES:
            yield from local_statements(graph, nodes, parents)
        for part in filter(None, subsets(nodes)):
            near = frozenset().union(*map(graph.neighbours, part)).difference(part)
            far = [node for node in nodes if node not in part and node not in near]
            if self.markov not in CONDITIONAL_LINES and far and len(graph.subgraph(part).chain_components()) == 1:
                yield Independence(part, far, parents)
            own = frozenset().union(*map(graph.parents, part))
            if missing := [node for node in parents if node not in own]:
                yield Independence(part, missing, own | near if self.markov in CONDITIONAL_ARROWS else own)

    def implies(self, statement: Independence) -> bool:
        if self.chart is not None and self.chart.structure.separates(statement):
            return True
        # Separation in the moral graph is the whole of the LWF property.
        return self.markov != "lwf" and super().implies(statement)
