"""m-separation (Richardson and Spirtes, 2002).

A node inside a path is a *collider* if both of the path's edges have an arrowhead there. The path *connects* given a
set Z if every collider is in Z or has a descendant there, and no other inner node is in Z. Two sets are *separated*
by Z if no path between them connects. In a DAG this is d-separation, and in an undirected graph plain separation.

There is a connecting path exactly when there is a *walk* whose colliders are all in Z and whose other inner nodes are
not. Whether a walk may go on depends only on its last node and on whether it came in by an arrowhead, so one search
over those states takes linear time.

The functions here trust their arguments: the graph has no directed cycle or circle mark, no arrowhead meets an
undirected edge, and selection nodes are conditioned on only where the caller lists them.
"""

from __future__ import annotations

from collections.abc import Collection, Container, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from .structure import closure

if TYPE_CHECKING:
    from .structure import Structure


def _visited(
    graph: Structure, sources: Iterable[str], blocked: Container[str], colliders: Container[str], within: Container[str]
) -> set[str]:
    """The ends of the walks `within` a set whose colliders are in `colliders`, and other inner nodes not `blocked`."""
    parents, children, spouses, neighbours = graph._parents, graph._children, graph._spouses, graph._neighbours
    sources = set(sources)
    by_tail: set[str] = set()
    by_head: set[str] = set()
    tails = list(sources)
    heads: list[str] = []
    while tails or heads:
        to_tail: list[str] = []
        to_head: list[str] = []
        for node in tails:
            if node not in blocked or node in sources:
                to_tail += parents[node]
                to_tail += neighbours[node]
                to_head += children[node]
                to_head += spouses[node]
        for node in heads:
            if node not in blocked:
                to_head += children[node]
            if node in colliders:
                to_tail += parents[node]
                to_head += spouses[node]
        tails = [node for node in set(to_tail) - by_tail if node in within]
        heads = [node for node in set(to_head) - by_head if node in within]
        by_tail.update(tails)
        by_head.update(heads)
    return (by_tail | by_head) - sources


def reachable(graph: Structure, sources: Iterable[str], given: Iterable[str]) -> set[str]:
    """The nodes outside `given` that are m-connected to `sources`. The sources are among them."""
    sources, given = set(sources), set(given)
    return (_visited(graph, sources, given, given, graph._index) | sources) - given


def blanket(graph: Structure, node: str, within: Collection[str]) -> frozenset[str]:
    """The nodes that a path of colliders joins to `node` in an anterior set: its neighbours in the augmented graph."""
    inside = within if isinstance(within, set | frozenset) else set(within)
    return frozenset(_visited(graph, [node], inside, inside, inside))


def connecting_path(
    graph: Structure, sources: Iterable[str], targets: Container[str], given: Container[str]
) -> tuple[list[str], list[str]] | None:
    """The nodes and the arrows of a path from `sources` to `targets` that connects, or None."""
    by_tail: dict[str, tuple[str, bool, str] | None] = dict.fromkeys(sources)
    by_head = dict(by_tail)
    # Each way to leave a node: where it leads, and whether it arrives by an arrowhead.
    up, down = ("<-", graph._parents, by_tail, False), ("->", graph._children, by_head, True)
    across, along = ("<->", graph._spouses, by_head, True), ("--", graph._neighbours, by_tail, False)
    any_way = [way for way in (up, down, across, along) if way is up or way[0] in graph._arrows]
    as_collider, onwards = [up, across], [down]

    queue = [(node, False) for node in by_tail]
    for node, at_head in queue:
        ways = (as_collider if node in given else onwards) if at_head else any_way
        for arrow, relation, seen, to_head in ways:
            for other in relation[node]:
                if other not in seen:
                    seen[other] = node, at_head, arrow
                    if other in targets:
                        return _without_loops(other, to_head, (by_tail, by_head))
                    if to_head or other not in given:
                        queue.append((other, to_head))
    return None


def _without_loops(
    node: str, at_head: bool, previous: tuple[dict[str, tuple[str, bool, str] | None], ...]
) -> tuple[list[str], list[str]]:
    """Trace a walk back, and cut out its loops. A collider that a cut makes has a descendant in the given set."""
    arrow_from: dict[str, str] = {node: ""}
    while step := previous[at_head][node]:
        node, at_head, arrow = step
        if node in arrow_from:
            while next(reversed(arrow_from)) != node:
                arrow_from.popitem()
        else:
            arrow_from[node] = arrow
    return list(arrow_from)[::-1], list(arrow_from.values())[:0:-1]


def minimal_separator(
    graph: Structure, left: Collection[str], right: Collection[str], including: Collection[str], allowed: Container[str]
) -> set[str] | None:
    """A separator that holds `including`, is otherwise `allowed`, and has no smaller such subset; or None.

    Only the anterior set matters, and in it separation is that of the augmented graph. Keep the candidates that can
    be reached from one side, and of those the ones that can be reached from the other (van der Zander and
    Liśkiewicz, 2019).
    """
    inside = closure([*left, *right, *including], graph._parents, graph._neighbours)
    candidates = {node for node in inside if node in allowed}.difference(left, right).union(including)
    reached = _visited(graph, right, candidates, inside, inside)
    if not reached.isdisjoint(left):
        return None
    candidates = (candidates & reached).union(including)
    return (candidates & _visited(graph, left, candidates, inside, inside)).union(including)


def minimal_separators(
    graph: Structure, a: str, b: str, including: Collection[str], allowed: Container[str]
) -> Iterator[frozenset[str]]:
    """Every minimal separator of two nodes, given `including` too, with polynomial work for each.

    Start from the separator nearest to a, and push one node at a time towards b (Kloks and Kratsch, 1998).
    """
    inside = closure([a, b, *including], graph._parents, graph._neighbours)
    candidates = {node for node in inside if node in allowed}.difference(including) | {a, b}
    blocked = candidates.union(including)

    @cache
    def around(node: str) -> set[str]:
        return _visited(graph, [node], blocked, inside, inside) & candidates

    def facing_b(wall: set[str]) -> frozenset[str]:
        return frozenset(_visited(graph, [b], wall.union(including), inside, inside) & wall)

    if b in around(a):
        return
    queue = [facing_b(around(a))]
    seen = set(queue)
    for separator in queue:
        yield separator
        for node in graph._ordered(separator):
            if b not in around(node) and (pushed := facing_b(around(node) | separator)) not in seen:
                seen.add(pushed)
                queue.append(pushed)
