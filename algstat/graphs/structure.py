"""How a graph is stored, and the relations among its nodes."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from heapq import heappop, heappush
from numbers import Integral
from types import MappingProxyType
from typing import Any, NoReturn, Self

from ..errors import GraphError, LimitError
from .edges import MARKS, Edge, Marks, arrow_with, normal_edges
from .names import as_names, check_name, listed, written

MAX_NODES = 50_000
MAX_LEVELS = 1_000_000

Relation = Mapping[str, list[str]]


def closure(start: Iterable[str], *relations: Relation, within: Any = None) -> set[str]:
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


def _normal_levels(levels: Any) -> dict[str, int | tuple[str, ...]]:
    if not isinstance(levels, Mapping):
        raise GraphError("levels must map each node to its number of levels, or to their names.")
    found: dict[str, int | tuple[str, ...]] = {}
    for node, given in levels.items():
        if isinstance(given, Integral) and 1 <= int(given) <= MAX_LEVELS:
            found[str(node)] = int(given)
        elif isinstance(given, list | tuple) and 1 <= len(given) == len(set(map(str, given))):
            found[str(node)] = tuple(map(str, given))
        else:
            raise GraphError(f"the levels of {node} must be a number from 1 to {MAX_LEVELS:,}, or distinct names.")
    return found


class Structure:
    """The nodes and edges of a mixed graph. Everything derived from them is computed when first needed."""

    nodes: tuple[str, ...]
    edges: tuple[Edge, ...]
    latent: frozenset[str]
    selection: frozenset[str]
    kind: str | None
    _levels: dict[str, int | tuple[str, ...]]
    _arrows: frozenset[str]

    @classmethod
    def from_edges(
        cls,
        edges: Iterable[Any],
        *,
        nodes: Any = (),
        latent: Any = (),
        selection: Any = (),
        levels: Mapping[Any, Any] | None = None,
        kind: str | None = None,
    ) -> Self:
        """A graph from triples such as `("a", "->", "b")`. `nodes` come first, and may be isolated."""
        graph = cls.__new__(cls)
        graph._build(edges, nodes, latent, selection, levels, kind)
        return graph

    def _build(self, edges: Any, nodes: Any, latent: Any, selection: Any, levels: Any, kind: str | None) -> None:
        names = dict.fromkeys(as_names(nodes))
        edges = normal_edges(edges, names)
        if len(names) > MAX_NODES:
            raise LimitError(f"the graph has {len(names):,} nodes; the limit is {MAX_NODES:,}.")
        for name in names:
            if not name.isalnum():
                check_name(name)
        arrows = frozenset([edge[1] for edge in edges])
        has_circles = not arrows <= {"->", "<->", "--"}
        if kind not in (None, "cpdag", "pag"):
            raise GraphError(f"kind must be None, 'cpdag' or 'pag', not {kind!r}.")
        if has_circles and kind == "cpdag":
            raise GraphError("a CPDAG has no circle marks; a graph with them is a PAG.")
        state = vars(self)
        state.update(nodes=tuple(names), edges=edges, kind="pag" if has_circles else kind, _arrows=arrows)
        state["latent"] = self._subset(latent)
        state["selection"] = self._subset(selection)
        state["_levels"] = {} if levels is None else _normal_levels(levels)
        if self._levels:
            self._known(self._levels)
        if both := self.latent & self.selection:
            raise GraphError(f"{listed(both)} cannot be both latent and selected on.")
        if self.kind and (pair := self._doubled_pair):
            raise GraphError(f"{listed(pair)} are joined twice, which a {self.kind.upper()} does not allow.")

    def _with(self, edges: Iterable[Any], nodes: Iterable[str], *, kind: str | None) -> Self:
        """Another graph, which keeps what is known of the nodes that remain."""
        nodes = dict.fromkeys(nodes)
        return self.from_edges(
            edges,
            nodes=nodes,
            latent=self.latent.intersection(nodes),
            selection=self.selection.intersection(nodes),
            levels={node: levels for node, levels in self._levels.items() if node in nodes},
            kind=kind,
        )

    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise AttributeError("a Graph is immutable.")

    def __delattr__(self, name: str) -> NoReturn:
        raise AttributeError("a Graph is immutable.")

    def __getstate__(self) -> tuple[Any, ...]:
        return self.edges, self.nodes, self.latent, self.selection, self._levels, self.kind

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._build(*state)

    @cached_property
    def _key(self) -> tuple[Any, ...]:
        levels = frozenset(self.levels.items())
        return frozenset(self.nodes), frozenset(self.edges), self.latent, self.selection, levels, self.kind

    def __eq__(self, other: object) -> bool:
        return self._key == other._key if isinstance(other, Structure) else NotImplemented

    def __hash__(self) -> int:
        return hash(self._key)

    @cached_property
    def observed(self) -> tuple[str, ...]:
        """The nodes that are neither latent nor selected on."""
        return tuple(node for node in self.nodes if node not in self.latent and node not in self.selection)

    @cached_property
    def levels(self) -> Mapping[str, int]:
        """The number of levels of each node for which it is known."""
        return MappingProxyType({v: k if isinstance(k, int) else len(k) for v, k in self._levels.items()})

    @cached_property
    def level_names(self) -> Mapping[str, tuple[str, ...]]:
        """The names of the levels of each node for which they are known."""
        return MappingProxyType({v: names for v, names in self._levels.items() if not isinstance(names, int)})

    @cached_property
    def _index(self) -> dict[str, int]:
        return {node: position for position, node in enumerate(self.nodes)}

    def _known(self, nodes: Any) -> tuple[str, ...]:
        names = as_names(nodes)
        if unknown := [name for name in names if name not in self._index]:
            raise GraphError(f"unknown node {listed(unknown)}: the graph has {listed(self.nodes) or 'no nodes'}.")
        return names

    def _subset(self, nodes: Any) -> frozenset[str]:
        return frozenset(() if type(nodes) is tuple and not nodes else self._known(nodes))

    def _ordered(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(nodes, key=self._index.__getitem__))

    def _relation(self, arrows: Any, *, forwards: bool = True, backwards: bool = True) -> dict[str, list[str]]:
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

    @cached_property
    def _doubled_pair(self) -> tuple[str, str] | None:
        """Two nodes that more than one edge joins."""
        return next(
            ((u, v) for u, arrow, v in self.edges if (self._marks[v][u], self._marks[u][v]) != MARKS[arrow]), None
        )

    def _path_text(self, path: Iterable[str], arrows: Iterable[str] | None = None) -> str:
        first, *rest = path = list(path)
        if arrows is None:
            arrows = [arrow_with(self._marks[v][u], self._marks[u][v]) for u, v in zip(path, rest, strict=False)]
        steps = [f"{arrow} {written(node)}" for arrow, node in zip(arrows, rest, strict=False)]
        return " ".join([written(first), *(steps if len(steps) <= 30 else [*steps[:15], "...", *steps[-14:]])])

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
        return cycle_outside(self._sorted, self._parents)

    def topological_order(self) -> tuple[str, ...]:
        """The nodes, each after its parents and otherwise in their own order.

        Nodes with an undirected edge and no parent come first. A directed cycle is an error.
        """
        if self._cycle:
            raise GraphError(
                f"the graph has the directed cycle {self._path_text(self._cycle, ['->'] * len(self._cycle))}."
            )
        return self._sorted

    def chain_components(self, lines: Iterable[str] = ("--",)) -> tuple[tuple[str, ...], ...]:
        """The connected components of the edges of the kinds in `lines`, each after those of its parents.

        A semi-directed cycle is an error.
        """
        self.topological_order()
        parts = [self._ordered(part) for part in components(self.nodes, self._relation(as_names(lines)))]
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

    def replace(self, **changes: Any) -> Self:
        """The same nodes and edges, with another `latent`, `selection`, `levels` or `kind`."""
        current: dict[str, Any] = {
            "latent": self.latent,
            "selection": self.selection,
            "levels": self._levels,
            "kind": self.kind,
        }
        if unknown := changes.keys() - current.keys():
            raise GraphError(f"replace() takes {', '.join(current)}, not {listed(unknown)}.")
        return self.from_edges(self.edges, nodes=self.nodes, **(current | changes))

    def subgraph(self, nodes: Any) -> Self:
        """The induced subgraph."""
        kept = set(self._known(nodes))
        return self._with(
            [edge for edge in self.edges if edge.u in kept and edge.v in kept], self._ordered(kept), kind=self.kind
        )

    def with_nodes(self, nodes: Any) -> Self:
        """The graph with an isolated node for each of `nodes` that it lacks."""
        return self._with(self.edges, self.nodes + as_names(nodes), kind=self.kind)

    def without_edges(self, pairs: Iterable[Any]) -> Self:
        """The graph with no edge between the nodes of any pair. An `Edge` stands for its pair."""
        removed = {frozenset(self._known((first, last))) for first, *_, last in pairs}
        return self._with(
            [edge for edge in self.edges if frozenset((edge.u, edge.v)) not in removed], self.nodes, kind=self.kind
        )

    def relabelled(self, mapping: Mapping[Any, Any]) -> Self:
        """The graph with new names. Nodes that `mapping` leaves out keep theirs."""
        self._known(mapping)
        new = {node: node for node in self.nodes} | {str(old): str(name) for old, name in mapping.items()}
        if len(set(new.values())) < len(new):
            raise GraphError("the new names must be distinct, from each other and from the names that are kept.")
        return self.from_edges(
            [(new[u], arrow, new[v]) for u, arrow, v in self.edges],
            nodes=new.values(),
            latent=map(new.get, self.latent),
            selection=map(new.get, self.selection),
            levels={new[node]: levels for node, levels in self._levels.items()},
            kind=self.kind,
        )


def components(nodes: Iterable[str], relation: Relation) -> list[set[str]]:
    """The connected components of a symmetric relation on `nodes`, in the order of their first nodes."""
    nodes = list(nodes)
    left, found = set(nodes), []
    for node in nodes:
        if node in left:
            found.append(closure([node], relation, within=left))
            left -= found[-1]
    return found


def cycle_outside(acyclic: Iterable[str], parents: Relation) -> tuple[str, ...]:
    """A directed cycle among the nodes that a topological sort left out, each of which has a parent among them."""
    done = set(acyclic)
    node = next(node for node in parents if node not in done)
    seen: dict[str, int] = {}
    while node not in seen:
        seen[node] = len(seen)
        node = next(parent for parent in parents[node] if parent not in done)
    return (node, *reversed(list(seen)[seen[node] :]))
