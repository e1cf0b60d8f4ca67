"""The relations among the nodes of a graph: parents, ancestors, districts and orders."""

from collections.abc import Container, Iterable, Mapping
from functools import cached_property
from heapq import heappop, heappush
from typing import Any

from ..errors import GraphError
from .edges import MARKS, SYMMETRIC, Marks
from .names import as_names, written
from .storage import Storage

_MOST_STEPS_SHOWN = 30

Relation = Mapping[str, list[str]]


def closure(start: Iterable[str], *relations: Relation, within: Container[str] | None = None) -> set[str]:
    """The nodes reached from `start`, which they include, by steps along any of `relations` that stay `within`."""
    found = set(start)
    stack = list(found)
    while stack:
        node = stack.pop()
        for relation in relations:
            for other in relation[node]:
                if other not in found and (within is None or other in within):
                    found.add(other)
                    stack.append(other)
    return found


def components(nodes: Iterable[str], relation: Relation) -> list[set[str]]:
    """The connected components of a symmetric relation on `nodes`, in the order of their first nodes."""
    nodes = list(nodes)
    left, found = set(nodes), []
    for node in nodes:
        if node in left:
            found.append(closure([node], relation, within=left))
            left -= found[-1]
    return found


def _cycle_outside(acyclic: Iterable[str], parents: Relation) -> tuple[str, ...]:
    """A directed cycle among the nodes that a topological sort left out, each of which has a parent among them."""
    done = set(acyclic)
    node = next(node for node in parents if node not in done)
    seen: dict[str, int] = {}
    while node not in seen:
        seen[node] = len(seen)
        node = next(parent for parent in parents[node] if parent not in done)
    return (node, *reversed(list(seen)[seen[node] :]))


class Structure(Storage):
    """A graph with its relations, each computed when first needed."""

    def _relation(self, arrows: Container[str], *, forwards: bool = True, backwards: bool = True) -> Relation:
        related: dict[str, list[str]] = {node: [] for node in self.nodes}
        for u, arrow, v in self.edges:
            if arrow in arrows:
                if forwards:
                    related[u].append(v)
                if backwards:
                    related[v].append(u)
        return related

    @cached_property
    def _parents(self) -> Relation:
        return self._relation(("->",), forwards=False)

    @cached_property
    def _children(self) -> Relation:
        return self._relation(("->",), backwards=False)

    @cached_property
    def _spouses(self) -> Relation:
        return self._relation(("<->",))

    @cached_property
    def _neighbours(self) -> Relation:
        return self._relation(("--",))

    @cached_property
    def _marks(self) -> Marks:
        """`_marks[u][v]` is the mark at v on the edge between u and v, or on the last such edge."""
        marks: Marks = {node: {} for node in self.nodes}
        for u, arrow, v in self.edges:
            marks[v][u], marks[u][v] = MARKS[arrow]
        return marks

    def _path_text(self, path: Iterable[str], arrows: Iterable[str]) -> str:
        first, *rest = map(written, path)
        steps = [f"{arrow} {node}" for arrow, node in zip(arrows, rest, strict=False)]
        if len(steps) > _MOST_STEPS_SHOWN:
            steps[_MOST_STEPS_SHOWN // 2 : -_MOST_STEPS_SHOWN // 2] = ["..."]
        return " ".join([first, *steps])

    def _related(self, relation: Mapping[str, Iterable[str]], node: Any) -> frozenset[str]:
        name = str(node)
        if name not in relation:
            self._known(name)
        return frozenset(relation[name])

    def parents(self, node: Any) -> frozenset[str]:
        """The nodes u with `u -> node`."""
        return self._related(self._parents, node)

    def children(self, node: Any) -> frozenset[str]:
        """The nodes v with `node -> v`."""
        return self._related(self._children, node)

    def spouses(self, node: Any) -> frozenset[str]:
        """The nodes v with `node <-> v`."""
        return self._related(self._spouses, node)

    def neighbours(self, node: Any) -> frozenset[str]:
        """The nodes v with `node -- v`."""
        return self._related(self._neighbours, node)

    def adjacencies(self, node: Any) -> frozenset[str]:
        """The nodes that an edge of any kind joins to `node`."""
        return self._related(self._marks, node)

    def adjacent(self, u: Any, v: Any) -> bool:
        """Whether an edge of any kind joins u and v."""
        u, v, marks = str(u), str(v), self._marks
        if u not in marks or v not in marks:
            self._known((u, v))
        return v in marks[u]

    def ancestors(self, nodes: Any) -> frozenset[str]:
        """`nodes`, and the nodes with a directed path to one of them."""
        return frozenset(closure(self._known(nodes), self._parents))

    def descendants(self, nodes: Any) -> frozenset[str]:
        """`nodes`, and the nodes with a directed path from one of them."""
        return frozenset(closure(self._known(nodes), self._children))

    def anterior(self, nodes: Any) -> frozenset[str]:
        """`nodes`, and the nodes with a path to one of them whose edges are undirected or point towards it."""
        return frozenset(closure(self._known(nodes), self._parents, self._neighbours))

    def district(self, node: Any, within: Any = None) -> frozenset[str]:
        """The nodes that bidirected paths join to `node`, in the subgraph on `within`."""
        inside = None if within is None else set(self._known(within))
        return frozenset(closure(self._known(str(node)), self._spouses, within=inside))

    def districts(self, within: Any = None) -> tuple[frozenset[str], ...]:
        """The connected components of the bidirected edges, in the subgraph on `within`."""
        nodes = self.nodes if within is None else self._ordered(self._known(within))
        return tuple(map(frozenset, components(nodes, self._spouses)))

    @cached_property
    def _sorted(self) -> tuple[str, ...]:
        """The nodes in topological order, without those on or below a directed cycle."""
        nodes, index, neighbours = self.nodes, self._index, self._neighbours
        waiting = {node: len(parents) for node, parents in self._parents.items()}
        ready = sorted(i - len(nodes) if neighbours[v] else i for i, v in enumerate(nodes) if not waiting[v])
        order = []
        while ready:
            order.append(nodes[heappop(ready)])
            for child in self._children[order[-1]]:
                waiting[child] -= 1
                if not waiting[child]:
                    heappush(ready, index[child])
        return tuple(order)

    @cached_property
    def _cycle(self) -> tuple[str, ...]:
        """A directed cycle, whose first node is also its last; empty if there is none."""
        if len(self._sorted) == len(self.nodes):
            return ()
        return _cycle_outside(self._sorted, self._parents)

    @property
    def _cycle_text(self) -> str:
        return self._path_text(self._cycle, ["->"] * len(self._cycle))

    def topological_order(self) -> tuple[str, ...]:
        """The nodes, each after its parents and otherwise in their own order.

        Nodes with an undirected edge and no parent come first. A directed cycle is an error.
        """
        if self._cycle:
            raise GraphError(f"the graph has the directed cycle {self._cycle_text}.")
        return self._sorted

    def chain_components(self, lines: Iterable[str] = ("--",)) -> tuple[tuple[str, ...], ...]:
        """The connected components of the edges of the kinds in `lines`, each after those of its parents.

        A semi-directed cycle is an error.
        """
        if not SYMMETRIC.issuperset(lines := as_names(lines)):
            raise GraphError(f"lines are kinds of edge with no direction, such as '--' and '<->', not {lines}.")
        self.topological_order()
        parts = [self._ordered(part) for part in components(self.nodes, self._relation(lines))]
        leader = {node: part[0] for part in parts for node in part}
        arrows = {(leader[edge.u], edge.arrow, leader[edge.v]): edge for edge in self.edges if edge.arrow == "->"}
        culprit = next((edge for (u, _, v), edge in arrows.items() if u == v), None)
        if culprit is None:
            by_leader = {part[0]: part for part in parts}
            quotient = Structure.from_edges(arrows, nodes=by_leader)
            if not quotient._cycle:
                return tuple(by_leader[node] for node in quotient._sorted)
            culprit = arrows[quotient._cycle[0], "->", quotient._cycle[1]]
        raise GraphError(f"not a chain graph: {culprit} lies on a semi-directed cycle.")
