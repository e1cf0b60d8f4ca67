"""Graphs as other libraries hold them. pgmpy, causal-learn and ananke are known by their attributes, not imported."""

from __future__ import annotations

import os
import re
from typing import TYPE_CHECKING, Any

from ..errors import GraphError
from .edges import CIRCLE, HEAD, SYMMETRIC, TAIL, Triple, arrow_with
from .formats import parse_graph, read_graph
from .formats.matrices import from_matrix
from .graph import Graph

if TYPE_CHECKING:
    import networkx

_FILE_NAME = re.compile(r"[^\s<>;]+\.(?:txt|csv|dag|dagitty|dot|gv|json|bif|lav)")
_FOREIGN_TEXT = re.compile(r"[\[{~:@]")


def as_graph(structure: Any) -> Graph:
    """A `Graph` from a Graph, text in any format, a `Path`, or a graph of networkx, pgmpy, causal-learn or ananke.

    >>> import networkx
    >>> as_graph(networkx.DiGraph([(1, 2), (3, 2)]))
    Graph('1 -> 2; 3 -> 2')
    """
    if isinstance(structure, Graph):
        return structure
    if isinstance(structure, str):
        if _FILE_NAME.fullmatch(structure):
            raise GraphError(f"{structure!r} is read as a graph's text; for the file, use read_graph({structure!r}).")
        return parse_graph(structure) if _FOREIGN_TEXT.search(structure) else Graph(structure)
    if isinstance(structure, os.PathLike):
        return read_graph(structure)
    if hasattr(structure, "shape"):
        raise GraphError("a matrix does not say how it codes its edges; use from_matrix(matrix, coding).")
    if hasattr(structure, "adjlist_inner_dict_factory"):
        return _from_networkx(structure)
    if hasattr(structure, "di_edges"):
        return _from_ananke(structure)
    # causal-learn's PC returns an object with the graph as `G`; its GES a dict, and its FCI a pair.
    held = structure.get("G") if isinstance(structure, dict) else getattr(structure, "G", structure)
    held = held[0] if isinstance(held, tuple) and held else held
    if hasattr(held, "get_node_names"):
        return _from_causal_learn(held)
    kinds = "a Graph, its text, or a graph of networkx, pgmpy, causal-learn or ananke"
    raise GraphError(f"expected {kinds}, not {type(structure).__name__}.")


def _from_ananke(graph: Any) -> Graph:
    kinds = {"->": graph.di_edges, "<->": graph.bi_edges, "--": graph.ud_edges}
    edges = sorted((str(u), arrow, str(v)) for arrow, pairs in kinds.items() for u, v in pairs)
    return Graph.from_edges(edges, nodes=graph.vertices)


def _from_causal_learn(graph: Any) -> Graph:
    latent = [node.get_name() for node in graph.get_nodes() if str(node.get_node_type()) in ("LATENT", "ERROR")]
    return from_matrix(graph.graph, "causal-learn", nodes=graph.get_node_names()).replace(latent=latent)


def _networkx_edge(graph: Any, u: Any, v: Any, data: dict[str, Any]) -> Triple:
    if isinstance(marks := data.get("marks"), dict) and all(marks.get(end) in (TAIL, HEAD, CIRCLE) for end in (u, v)):
        return u, arrow_with(marks[u], marks[v]), v
    if data.get("type") == "bidirected":
        return u, "<->", v
    arrow = str(data.get("arrow", "->" if graph.is_directed() else "--"))
    # Other programs' ways to mark the kind, such as those that come with a DOT file.
    is_marked = (
        not data.keys().isdisjoint(("marks", "edge_type", "arrowtail")) or data.get("dir", "forward") != "forward"
    )
    if is_marked or not (graph.is_directed() or arrow in SYMMETRIC):
        raise GraphError(f"the kind of the edge between {u} and {v} is in doubt; use a MultiDiGraph with arrow=.")
    return u, arrow, v


def _from_networkx(graph: Any) -> Graph:
    nodes = dict(graph.nodes(data=True))
    levels = {node: data["levels"] for node, data in nodes.items() if "levels" in data}
    # pgmpy's graphs are networkx graphs with more attributes.
    for table in getattr(graph, "cpds", ()):
        if names := getattr(table, "state_names", {}).get(table.variable):
            levels[table.variable] = names
    if hasattr(graph, "undirected_edges"):
        kinds = {"->": graph.directed_edges, "--": graph.undirected_edges}
        edges, kind = sorted((str(u), arrow, str(v)) for arrow, pairs in kinds.items() for u, v in pairs), "cpdag"
    else:
        edges, kind = [_networkx_edge(graph, *edge) for edge in graph.edges(data=True)], graph.graph.get("kind")
    return Graph.from_edges(
        edges,
        nodes=list(nodes),
        latent=[*getattr(graph, "latents", ()), *(node for node, data in nodes.items() if data.get("latent"))],
        selection=[node for node, data in nodes.items() if data.get("selection")],
        levels=levels,
        kind=kind if kind in ("cpdag", "pag") else None,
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
