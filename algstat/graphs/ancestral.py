"""Ancestral and maximal graphs, and the projections that remove hidden nodes (Richardson and Spirtes, 2002).

A graph is *ancestral* if no arrowhead points at an ancestor of the edge's other end, or meets an undirected edge. It
is *maximal* if some set separates each pair that no edge joins. That fails exactly when an *inducing path* joins the
pair: one whose inner nodes are all colliders, and ancestors of an end or of a selection node.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from ..answers import Answer, Evidence
from ..errors import GraphError
from .edges import HEAD, TAIL, Edge, Triple, arrow_with, check_edge_count
from .names import written
from .separation import connecting_path
from .structure import closure

if TYPE_CHECKING:
    from .graph import Graph


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest


def mask_of(graph: Graph, nodes: Iterable[str]) -> int:
    """A set of nodes as the bits of an integer."""
    index, mask = graph._index, 0
    for node in nodes:
        mask |= 1 << index[node]
    return mask


def ancestor_masks(graph: Graph) -> list[int]:
    """The ancestors of each node, itself among them."""
    index, masks = graph._index, [0] * len(graph.nodes)
    for node in graph.topological_order():
        mask = 1 << index[node]
        for parent in graph._parents[node]:
            mask |= masks[index[parent]]
        masks[index[node]] = mask
    return masks


def flood(start: int, steps: list[int], within: int, stop: int = 0) -> int:
    """The nodes `within` a set that `steps` lead to from `start`. The search ends early on reaching `stop`."""
    reached = frontier = start & within
    while frontier and not reached & stop:
        ahead = 0
        for i in bits(frontier):
            ahead |= steps[i]
        frontier = ahead & within & ~reached
        reached |= frontier
    return reached


def _no(reason: str, witness: object) -> Answer:
    return Answer(False, Evidence(reason), witness)


def _cycle_answer(graph: Graph) -> Answer:
    return _no(f"{graph._cycle_text} is a directed cycle", graph._cycle)


def arrowhead_at_line(graph: Graph) -> tuple[Edge, Edge] | None:
    """An edge with an arrowhead, and an undirected edge that it meets there."""
    if "--" in graph._arrows:
        for edge in graph.edges:
            for node in {"->": (edge.v,), "<->": (edge.u, edge.v)}.get(edge.arrow, ()):
                if graph._neighbours[node]:
                    first, second = sorted((node, graph._neighbours[node][0]))
                    return edge, Edge(first, "--", second)
    return None


def is_dag(graph: Graph) -> Answer:
    if not graph._arrows <= {"->"}:
        edge = next(edge for edge in graph.edges if edge.arrow != "->")
        return _no(f"the edge {edge} is not directed", edge)
    return _cycle_answer(graph) if graph._cycle else Answer(True, Evidence("all edges are directed, with no cycle"))


def is_ancestral(graph: Graph) -> Answer:
    if graph.kind == "pag" and (edge := next((edge for edge in graph.edges if "o" in edge.arrow), None)):
        return _no(f"the edge {edge} has a circle mark", edge)
    if graph._cycle:
        return _cycle_answer(graph)
    if meeting := arrowhead_at_line(graph):
        return _no(f"the arrowhead of {meeting[0]} meets the undirected edge {meeting[1]}", meeting)
    if "<->" in graph._arrows:
        ancestors, index = ancestor_masks(graph), graph._index
        for edge in graph.edges:
            for u, v in ((edge.u, edge.v), (edge.v, edge.u)) if edge.arrow == "<->" else ():
                if ancestors[index[v]] >> index[u] & 1:
                    return _no(f"{edge}, yet {written(u)} is an ancestor of {written(v)}", edge)
    return Answer(True, Evidence("no arrowhead points at an ancestor or meets an undirected edge"))


def _induced_pairs(graph: Graph) -> Iterator[tuple[str, str]]:
    """The pairs that are not adjacent or selected on, and that an inducing path joins. No node counts as latent."""
    if "<->" not in graph._arrows and not graph.selection:
        return
    nodes, index, ancestors = graph.nodes, graph._index, ancestor_masks(graph)
    selected = mask_of(graph, closure(graph.selection, graph._parents))
    spouses = [mask_of(graph, graph._spouses[node]) for node in nodes]
    pointed_at = [mask | mask_of(graph, graph._children[node]) for node, mask in zip(nodes, spouses, strict=True)]
    for district in graph.districts():
        inner = mask_of(graph, district)
        if len(district) == 1 and not inner & selected:
            continue
        ends = district.union(*(graph._parents[node] for node in district)) - graph.selection
        # The collider next to one end is an ancestor of the other, of that end, or of a selection node.
        useful = selected
        for node in ends:
            useful |= ancestors[index[node]] ^ (1 << index[node])
        for i, j in combinations(sorted(index[v] for v in ends if pointed_at[index[v]] & inner & useful), 2):
            within = (ancestors[i] | ancestors[j] | selected) & inner
            goal = pointed_at[j] & within
            if goal and nodes[j] not in graph._marks[nodes[i]] and flood(pointed_at[i], spouses, within, goal) & goal:
                yield nodes[i], nodes[j]


def is_maximal(graph: Graph) -> Answer:
    if graph.selection:
        graph = graph.from_edges(graph.edges, nodes=graph.nodes)
    for u, v in _induced_pairs(graph):
        inside = graph.ancestors((u, v))
        found = connecting_path(graph.subgraph(inside), [u], {v}, inside - {u, v})
        assert found
        reason = f"nothing separates {written(u)} and {written(v)}: {graph._path_text(*found)} is an inducing path"
        return _no(reason, tuple(found[0]))
    return Answer(True, Evidence("no inducing path joins two nodes that are not adjacent"))


def latent_projection(graph: Graph) -> Graph:
    graph.topological_order()
    if graph.kind or not graph._arrows <= {"->", "<->"}:
        raise GraphError("a latent projection needs a graph with only -> and <-> edges; to_mag() takes others.")
    if not graph.latent:
        return graph
    # The nodes that each node stands for: itself, or if it is latent the first visible nodes below it.
    visible: dict[str, dict[str, None]] = {}
    for node in reversed(graph.topological_order()):
        if node in graph.latent:
            visible[node] = {v: None for child in graph._children[node] for v in visible[child]}
        else:
            visible[node] = {node: None}

    def edges() -> Iterator[Triple]:
        for u, arrow, v in graph.edges:
            if arrow == "<->" or u not in graph.latent:
                yield from ((a, arrow, b) for a in visible[u] for b in visible[v] if a != b)
        for node in graph._ordered(graph.latent):
            if graph.latent.isdisjoint(graph._parents[node]):
                yield from ((a, "<->", b) for a, b in combinations(visible[node], 2))

    return graph._with(edges(), (node for node in graph.nodes if node not in graph.latent), kind=None)


def _with_lines_as_selection(graph: Graph) -> Graph:
    """Replace each `u -- v` by `u -> s <- v` and select on s, which keeps every separation."""
    prefix = "s" * (1 + max(map(len, graph.nodes)))
    lines = {f"{prefix}{i}": edge for i, edge in enumerate(graph.edges) if edge.arrow == "--"}
    edges: list[Triple] = [edge for edge in graph.edges if edge.arrow != "--"]
    edges += [(end, "->", name) for name, edge in lines.items() for end in (edge.u, edge.v)]
    selection = graph.selection.union(lines)
    return graph.from_edges(edges, nodes=graph.nodes, latent=graph.latent, selection=selection, levels=graph._levels)


def to_mag(graph: Graph) -> Graph:
    """Join the pairs that nothing separates; a tail marks an ancestor of the other end or of a selection node."""
    if graph.latent or graph.selection:
        graph = latent_projection(_with_lines_as_selection(graph) if "--" in graph._arrows else graph)
    elif "<->" not in graph._arrows or (graph.is_ancestral() and graph.is_maximal()):
        return graph
    ancestors, index = ancestor_masks(graph), graph._index
    selected = closure(graph.selection, graph._parents)

    def mark(at: str, other: str) -> str:
        return TAIL if at in selected or ancestors[index[other]] >> index[at] & 1 else HEAD

    pairs = [(u, v) for u, arrow, v in graph.edges if arrow != "--" and graph.selection.isdisjoint((u, v))]
    for pair in _induced_pairs(graph):
        pairs.append(pair)
        check_edge_count(len(pairs))
    edges: list[Triple] = [(u, arrow_with(mark(u, v), mark(v, u)), v) for u, v in pairs]
    return graph._with(edges + [edge for edge in graph.edges if edge.arrow == "--"], graph.observed, kind=None)
