"""What Gaussian and discrete chain graph models share (Drton, *Discrete chain graph models*, 2009)."""

from collections.abc import Iterator
from typing import NamedTuple

from ..graphs import Graph, Independence

NAMES = {"lwf": "LWF, type I", "amp": "AMP, type II", "type3": "type III", "mvr": "multivariate regression, type IV"}
# The properties under which a missing line, or a missing arrow, conditions on the rest of the component.
CONDITIONAL_LINES = ("lwf", "amp")
CONDITIONAL_ARROWS = ("lwf", "type3")


class Component(NamedTuple):
    nodes: tuple[str, ...]
    parents: tuple[str, ...]
    # The nodes of earlier components that are not parents.
    others: tuple[str, ...]

    def outside(self) -> Iterator[Independence]:
        if self.others:
            yield Independence(self.nodes, self.others, self.parents)


def components(graph: Graph) -> Iterator[Component]:
    earlier: list[str] = []
    for nodes in graph.chain_components():
        parents = frozenset().union(*map(graph.parents, nodes))
        yield Component(nodes, tuple(v for v in earlier if v in parents), tuple(v for v in earlier if v not in parents))
        earlier += nodes
