"""Searches for the graph with the highest score."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import heappop, heappush
from itertools import combinations, count

import numpy as np

from ...graphs import Graph
from ...graphs.ancestral import bits
from ...graphs.edges import Triple
from ...progress import progress

# How many graphs in a row may be explored without a gain.
_PATIENCE = 12


def in_order(edges: Iterable[Triple], variables: Sequence[str]) -> Graph:
    """The graph, with its edges listed in the order of the variables."""
    ordered = sorted(edges, key=lambda edge: sorted(map(variables.index, edge[::2])))
    return Graph.from_edges(ordered, nodes=variables)


def best_dag(variables: Sequence[str], evidence: np.ndarray, edge_cost: float) -> Graph:
    """The exact optimum, by Silander and Myllymäki's recursion on the last node of each set.

    A node v with the parents P scores evidence[P + v] - evidence[P] - edge_cost |P|.
    """
    p = len(variables)
    sets, nodes = np.arange(2**p), np.arange(p)[:, None]
    sizes = np.bitwise_count(sets)
    local = np.where(sets >> nodes & 1, -np.inf, evidence[sets | 1 << nodes] - evidence - edge_cost * sizes)
    within = local.copy()
    for node in range(p):
        halves = within.reshape(p, -1, 2, 2**node)
        np.maximum(halves[:, :, 1], halves[:, :, 0], out=halves[:, :, 1])
    best, last = np.full(2**p, -np.inf), np.zeros(2**p, int)
    best[0] = 0
    for size in range(1, p + 1):
        layer = sets[sizes == size]
        rest = layer ^ 1 << nodes
        totals = best[rest] + within[nodes, rest]
        best[layer], last[layer] = totals.max(axis=0), totals.argmax(axis=0)
    edges, left = [], 2**p - 1
    while left:
        node = int(last[left])
        left ^= 1 << node
        parents = int(np.where(sets & ~left, -np.inf, local[node]).argmax())
        edges += [(variables[parent], "->", variables[node]) for parent in bits(parents)]
    return in_order(edges, variables)


def _one_step_from(graph: Graph, kind: str, keep_skeleton: bool) -> Iterator[Graph]:
    arrows = ("->", "<-") if kind == "dag" else ("->", "<-", "<->")
    for u, v in combinations(graph.nodes, 2):
        if keep_skeleton and not graph.adjacent(u, v):
            continue
        others = [edge for edge in graph.edges if {edge.u, edge.v} != {u, v}]
        for change in [[(u, arrow, v)] for arrow in arrows] + [[]] * (not keep_skeleton):
            yield Graph.from_edges(others + change, nodes=graph.nodes)


def climb(start: Graph, score: Callable[[Graph], float], kind: str, *, keep_skeleton: bool = False) -> Graph:
    """Best-first search by changes of one edge. It crosses plateaus, and so moves within an equivalence class."""
    best, top, idle, order = start, score(start), 0, count()
    queue, seen = [(-round(top, 6), 0, start)], {frozenset(start.edges)}
    with progress(None, "graphs explored") as bar:
        while queue and idle < _PATIENCE:
            idle += 1
            bar.update()
            for graph in _one_step_from(heappop(queue)[2], kind, keep_skeleton):
                if (edges := frozenset(graph.edges)) not in seen and graph.is_ancestral() and graph.is_maximal():
                    seen.add(edges)
                    value = score(graph)
                    heappush(queue, (-round(value, 6), -1 - next(order), graph))
                    if value > top + 1e-6:
                        best, top, idle = graph, value, 0
    return in_order(best.edges, best.nodes)
