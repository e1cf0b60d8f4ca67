"""A local search among MAGs, for any score."""

from collections.abc import Callable, Iterator, Mapping
from heapq import heappop, heappush
from itertools import combinations, count, product

from ...graphs import Graph
from ...progress import progress
from .dags import in_order

# How many graphs in a row may be explored without a gain.
_PATIENCE = 12
_ARROWS = ("->", "<-", "<->")

# The new arrow of some pairs, or None for no edge.
Move = Mapping[tuple[str, str], str | None]


def new_marks(graph: Graph) -> Iterator[Move]:
    return ({(u, v): arrow} for u, _, v in graph.edges for arrow in _ARROWS)


def new_marks_or_edges(graph: Graph) -> Iterator[Move]:
    """New marks; an edge less; an edge that shields a triple; or a triangle that becomes an unshielded collider.

    A DAG explains a hidden cause by shielding a collider, so the last move is the one that finds such causes.
    """
    yield from new_marks(graph)
    yield from ({(u, v): None} for u, _, v in graph.edges)
    for b in graph.nodes:
        for a, c in combinations(sorted(graph.adjacencies(b)), 2):
            if graph.adjacent(a, c):
                for first, second in product(("->", "<->"), repeat=2):
                    yield {(a, c): None, (a, b): first, (c, b): second}
            else:
                yield from ({(a, c): arrow} for arrow in _ARROWS)


def _after(graph: Graph, move: Move) -> Graph:
    kept = [edge for edge in graph.edges if (edge.u, edge.v) not in move and (edge.v, edge.u) not in move]
    return Graph.from_edges(kept + [(u, arrow, v) for (u, v), arrow in move.items() if arrow], nodes=graph.nodes)


def climb(
    start: Graph, score: Callable[[Graph], float], moves: Callable[[Graph], Iterator[Move]], least_gain: float
) -> Graph:
    """Best-first search. It takes the newest of equal graphs first, and so moves within an equivalence class."""
    best, top, idle, age = start, score(start), 0, count(0, -1)
    queue, seen = [(0, next(age), start)], {frozenset(start.edges)}
    with progress(None, "graphs explored") as bar:
        while queue and idle < _PATIENCE:
            idle += 1
            bar.update()
            current = heappop(queue)[2]
            for move in moves(current):
                graph = _after(current, move)
                if (edges := frozenset(graph.edges)) not in seen and graph.is_ancestral() and graph.is_maximal():
                    seen.add(edges)
                    value = score(graph)
                    heappush(queue, (-round(value / least_gain), next(age), graph))
                    if value > top + least_gain:
                        best, top, idle = graph, value, 0
    return in_order(best.edges, best.nodes)
