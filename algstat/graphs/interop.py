"""Graphs as other libraries hold them. Objects are recognised by their attributes, so none is imported."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import GraphError
from .graph import Graph

if TYPE_CHECKING:
    import networkx


def as_graph(structure: Any) -> Graph:
    """A `Graph` from a Graph, its text, or a graph of networkx.

    >>> import networkx
    >>> as_graph(networkx.DiGraph([(1, 2), (3, 2)]))
    Graph('1 -> 2; 3 -> 2')
    """
    if isinstance(structure, Graph):
        return structure
    if isinstance(structure, str):
        return Graph(structure)
    if hasattr(structure, "is_multigraph"):
        return _from_networkx(structure)
    raise GraphError(f"expected a Graph, its text or a networkx graph, not {type(structure).__name__}.")


def _from_networkx(graph: Any) -> Graph:
    default = "->" if graph.is_directed() else "--"
    nodes = dict(graph.nodes(data=True))
    return Graph.from_edges(
        [(u, data.get("arrow", default), v) for u, v, data in graph.edges(data=True)],
        nodes=list(nodes),
        latent=[node for node, data in nodes.items() if data.get("latent")],
        selection=[node for node, data in nodes.items() if data.get("selection")],
        levels={node: data["levels"] for node, data in nodes.items() if "levels" in data},
        kind=graph.graph.get("kind"),
    )


def to_networkx(graph: Graph) -> networkx.Graph:
    import networkx

    if graph._arrows <= {"->"}:
        converted = networkx.DiGraph()
    else:
        converted = networkx.Graph() if graph._arrows == {"--"} else networkx.MultiDiGraph()
    converted.add_nodes_from(graph.nodes)
    converted.add_edges_from((u, v, {"arrow": arrow}) for u, arrow, v in graph.edges)
    networkx.set_node_attributes(converted, dict.fromkeys(graph.latent, True), "latent")
    networkx.set_node_attributes(converted, dict.fromkeys(graph.selection, True), "selection")
    networkx.set_node_attributes(converted, graph._levels, "levels")
    if graph.kind:
        converted.graph["kind"] = graph.kind
    return converted
