"""Arid graphs, and the maximal arid projection (Shpitser, Evans and Richardson, 2018).

The *reachable closure* of some nodes is what is left when all others that can be fixed have been. A graph is *arid*
if each node is its own closure. Then, and only then, its linear system is identifiable at every point.
"""

from collections.abc import Iterable
from itertools import combinations

from .edges import Triple
from .graph import Graph
from .structure import closure


def reachable_closure(graph: Graph, nodes: Iterable[str]) -> set[str]:
    """The largest set in which every member has both a directed path and a bidirected path to one of `nodes`."""
    nodes = list(nodes)
    kept = closure(nodes, graph._spouses)
    while len(smaller := closure(nodes, graph._spouses, within=closure(nodes, graph._parents, within=kept))) < len(
        kept
    ):
        kept = smaller
    return kept


def is_arid(graph: Graph) -> bool:
    return all(len(reachable_closure(graph, [node])) == 1 for node in graph.nodes if graph.parents(node))


def maximal_arid_projection(graph: Graph) -> Graph:
    """The maximal arid graph with the same nested Markov model as the graph's latent projection.

    u -> v if u is a parent of the closure of v. Otherwise u <-> v if the closure of the pair is one district.

    >>> maximal_arid_projection(Graph("z -> x -> y; x <-> y"))
    Graph('z -> x; z -> y; x -> y')
    """
    graph = graph.latent_projection()
    parents = {v: {u for w in reachable_closure(graph, [v]) for u in graph.parents(w)} for v in graph.nodes}
    edges: list[Triple] = [(u, "->", v) for v in graph.nodes for u in graph._ordered(parents[v])]
    for district in graph.districts():
        for u, v in combinations(graph._ordered(district), 2):
            if u not in parents[v] and v not in parents[u]:
                inside = reachable_closure(graph, (u, v))
                edges += [(u, "<->", v)] * (v in closure([u], graph._spouses, within=inside))
    return Graph.from_edges(edges, nodes=graph.nodes)
