"""Classes of Markov equivalent DAGs, and the partially directed graphs that stand for them.

A *member* of a partially directed graph is a DAG with its skeleton, its arrows and its unshielded colliders. All
members are Markov equivalent. The graph is *completed* if each arrow that they all share is drawn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING

from ..errors import GraphError
from .edges import Triple
from .equivalence import markov_equivalent, unshielded_colliders
from .names import listed, written

if TYPE_CHECKING:
    from .graph import Graph


def elimination_order(
    adjacent: dict[str, set[str]], lines: dict[str, set[str]], children: dict[str, set[str]]
) -> list[str]:
    """Remove, for as long as there is one, a childless node whose lines can all point at it with no new collider.

    The graph has a member exactly when every node goes (Dor and Tarsi, 1992). The arguments are used up.
    """
    order, waiting = [], dict.fromkeys(adjacent)
    position = {node: i for i, node in enumerate(adjacent)}
    while waiting:
        node, _ = waiting.popitem()
        around = adjacent[node]
        if children[node] or any(len(around & adjacent[other]) < len(around) - 1 for other in lines[node]):
            continue
        order.append(node)
        for other in sorted(around, key=position.__getitem__):
            for relation in adjacent, lines, children:
                relation[other].discard(node)
            waiting[other] = None
    return order


def member(pdag: Graph) -> Graph:
    if edge := next((edge for edge in pdag.edges if edge.arrow == "<->"), None):
        raise GraphError(f"the CPDAG has no member: a DAG cannot have the edge {edge}.")
    pdag.topological_order()
    adjacent, lines, children = (
        {node: set(others) for node, others in relation.items()}
        for relation in (pdag._marks, pdag._neighbours, pdag._children)
    )
    rank = {node: i for i, node in enumerate(elimination_order(adjacent, lines, children))}
    if stuck := [node for node in pdag.nodes if node not in rank and lines[node]]:
        raise GraphError(
            f"the CPDAG has no member: any way to direct the edges at {listed(stuck)} makes a cycle or a new collider."
        )
    return pdag._with([(u, "->" if rank[u] > rank[v] else "<-", v) for u, _, v in pdag.edges], pdag.nodes, kind=None)


@dataclass
class _Orientation:
    """Arrows on some edges of a skeleton, closed under Meek's (1995) four rules."""

    skeleton: Graph
    arrows: set[tuple[str, str]]

    def is_line(self, u: str, v: str) -> bool:
        return (u, v) not in self.arrows and (v, u) not in self.arrows

    def _is_forced(self, u: str, v: str) -> bool:
        adjacent, arrows = self.skeleton._marks, self.arrows
        if any((w, u) in arrows and w not in adjacent[v] for w in adjacent[u]):
            return True
        shared = [w for w in adjacent[u] if w in adjacent[v]]
        above = [w for w in shared if (w, v) in arrows]
        if any((u, w) in arrows for w in above):
            return True
        if any(b not in adjacent[a] for a, b in combinations([w for w in above if self.is_line(u, w)], 2)):
            return True
        return any((a, b) in arrows for b in above for a in adjacent[u] if a != v and a not in adjacent[v])

    def close(self, touched: Iterable[str]) -> None:
        """Apply the rules to the lines at `touched` nodes, and then wherever an arrow is new."""
        adjacent, waiting = self.skeleton._marks, dict.fromkeys(touched)
        while waiting:
            directions = dict.fromkeys(way for u in waiting for v in adjacent[u] for way in ((u, v), (v, u)))
            waiting.clear()
            for u, v in directions:
                if self.is_line(u, v) and self._is_forced(u, v):
                    self.arrows.add((u, v))
                    waiting[u] = waiting[v] = None

    def adding(self, u: str, v: str) -> _Orientation:
        extended = _Orientation(self.skeleton, self.arrows | {(u, v)})
        extended.close((u, v))
        return extended

    def edges(self) -> list[Triple]:
        arrows = self.arrows
        return [
            (u, "->" if (u, v) in arrows else "<-" if (v, u) in arrows else "--", v) for u, _, v in self.skeleton.edges
        ]


def completed(mag: Graph, known: Iterable[tuple[str, str]]) -> Graph:
    """The CPDAG of the DAGs that are equivalent to `mag` and have the `known` arrows."""
    state = _Orientation(mag, {(end, b) for a, b, c in unshielded_colliders(mag) for end in (a, c)})
    if not mag._arrows <= {"->"}:
        _check_equivalent_to_dag(mag, state)
    state.close(mag.nodes)
    for u, v in known:
        if (v, u) in state.arrows or v not in mag._marks[u]:
            raise GraphError(f"no member of the class has {written(u)} -> {written(v)} with the other known arrows.")
        state.arrows.add((u, v))
        state.close((u, v))
    return mag._with(state.edges(), mag.nodes, kind="cpdag")


def _check_equivalent_to_dag(mag: Graph, pattern: _Orientation) -> None:
    try:
        equivalent = bool(markov_equivalent(mag, member(mag._with(pattern.edges(), mag.nodes, kind="cpdag"))))
    except GraphError:
        equivalent = False
    if not equivalent:
        raise GraphError("no DAG is Markov equivalent to the graph, so it has no CPDAG; pag() gives its class.")


def members(pdag: Graph) -> Iterator[Graph]:
    """Once the rules are closed, each line can point either way, so that the search meets no dead end."""
    start = _Orientation(pdag, {(u, v) for u, arrow, v in pdag.edges if arrow == "->"})
    start.close(pdag.nodes)
    stack = [start]
    while stack:
        state = stack.pop()
        if line := next(((u, v) for u, _, v in pdag.edges if state.is_line(u, v)), None):
            stack += state.adding(*line[::-1]), state.adding(*line)
        else:
            yield pdag._with(state.edges(), pdag.nodes, kind=None)
