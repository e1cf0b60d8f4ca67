"""Classes of Markov equivalent DAGs, and the partially directed graphs that stand for them.

A *member* of a partially directed graph is a DAG with its skeleton, its arrows and its unshielded colliders. All
members are Markov equivalent. The graph is *completed* if each arrow that they all share is drawn.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import GraphError
from .equivalence import collider_arrows, markov_equivalent
from .names import written, written_list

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
        reason = f"any way to direct the edges at {written_list(stuck)} makes a cycle or a new collider"
        raise GraphError(f"the CPDAG has no member: {reason}.")
    return pdag._with([(u, "->" if rank[u] > rank[v] else "<-", v) for u, _, v in pdag.edges], pdag.nodes, kind=None)


@dataclass
class _Orientation:
    """Arrows on some edges of a skeleton, as the parents and the children of each node, and the lines that are left."""

    skeleton: Graph
    parents: dict[str, set[str]]
    children: dict[str, set[str]]
    lines: dict[str, set[str]]

    @staticmethod
    def of(skeleton: Graph, arrows: Iterable[tuple[str, str]]) -> _Orientation:
        lines = {node: set(around) for node, around in skeleton._marks.items()}
        state = _Orientation(skeleton, {node: set() for node in lines}, {node: set() for node in lines}, lines)
        for u, v in arrows:
            state.direct(u, v)
        return state

    def direct(self, u: str, v: str) -> None:
        self.parents[v].add(u)
        self.children[u].add(v)
        self.lines[u].discard(v)
        self.lines[v].discard(u)

    def _is_forced(self, u: str, v: str) -> bool:
        """Whether one of Meek's (1995) four rules, in order, turns `u -- v` into `u -> v`."""
        adjacent, parents = self.skeleton._marks, self.parents
        if not parents[u] <= adjacent[v].keys() or not self.children[u].isdisjoint(parents[v]):
            return True
        above = parents[v] & self.lines[u]
        if any(len(above.difference(adjacent[a])) > 1 for a in above):
            return True
        return any(not (parents[a] & self.lines[u]) <= adjacent[v].keys() for a in above)

    def close(self, touched: Iterable[str]) -> _Orientation:
        """Apply the rules near the `touched` nodes, and then wherever an arrow is new."""
        waiting = set(touched)
        while waiting:
            # By the fourth rule an arrow can direct a line that it does not meet, at one of its head's children.
            near = self.skeleton._ordered(waiting.union(*(self.children[node] for node in waiting)))
            ways = [way for u in near for v in self.skeleton._ordered(self.lines[u]) for way in ((u, v), (v, u))]
            waiting.clear()
            for u, v in ways:
                if v in self.lines[u] and self._is_forced(u, v):
                    self.direct(u, v)
                    waiting |= {u, v}
        return self

    def adding(self, u: str, v: str) -> _Orientation:
        arrows = [(parent, child) for child, parents in self.parents.items() for parent in parents]
        return _Orientation.of(self.skeleton, [*arrows, (u, v)]).close((u, v))

    def graph(self, kind: str | None) -> Graph:
        skeleton, parents = self.skeleton, self.parents
        edges = [(u, "->" if u in parents[v] else "<-" if v in parents[u] else "--", v) for u, _, v in skeleton.edges]
        return skeleton._with(edges, skeleton.nodes, kind=kind)


def completed(mag: Graph, known: Iterable[tuple[str, str]]) -> Graph:
    """The CPDAG of the DAGs that are equivalent to `mag` and have the `known` arrows."""
    state = _Orientation.of(mag, collider_arrows(mag))
    if not mag._arrows <= {"->"}:
        _check_equivalent_to_dag(mag, state)
    state.close(mag.nodes)
    for u, v in known:
        if v in state.lines[u]:
            state.direct(u, v)
            state.close((u, v))
        elif v not in state.children[u]:
            raise GraphError(f"no member of the class has {written(u)} -> {written(v)} with the other known arrows.")
    return state.graph("cpdag")


def _check_equivalent_to_dag(mag: Graph, pattern: _Orientation) -> None:
    try:
        equivalent = bool(markov_equivalent(mag, member(pattern.graph("cpdag"))))
    except GraphError:
        equivalent = False
    if not equivalent:
        raise GraphError("no DAG is Markov equivalent to the graph, so it has no CPDAG; pag() gives its class.")


def members(pdag: Graph) -> Iterator[Graph]:
    """Once the rules are closed, each line can point either way, so that the search meets no dead end."""
    stack = [_Orientation.of(pdag, ((u, v) for u, arrow, v in pdag.edges if arrow == "->")).close(pdag.nodes)]
    while stack:
        state = stack.pop()
        if line := next(((u, v) for u, _, v in pdag.edges if v in state.lines[u]), None):
            stack += state.adding(*line[::-1]), state.adding(*line)
        else:
            yield state.graph(None)
