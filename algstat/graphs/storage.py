"""What a graph holds, checked once when it is built, and its changed copies."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from types import MappingProxyType
from typing import Any, NoReturn, Self

from ..errors import GraphError, LimitError
from .edges import Edge, as_pair, normal_edges
from .names import as_list, as_names, check_names, written_list

MAX_NODES = 50_000
MAX_LEVELS = 1_000_000


def _normal_levels(levels: Any) -> dict[str, int | tuple[str, ...]]:
    if not isinstance(levels, Mapping):
        raise GraphError("levels must map each node to its number of levels, or to their names.")
    found: dict[str, int | tuple[str, ...]] = {}
    for node, given in levels.items():
        if isinstance(given, Integral) and given is not True and 1 <= int(given) <= MAX_LEVELS:
            found[str(node)] = int(given)
        elif isinstance(given, list | tuple) and 1 <= len(given) == len(set(map(str, given))):
            found[str(node)] = tuple(map(str, given))
        else:
            raise GraphError(f"the levels of {node} must be a number from 1 to {MAX_LEVELS:,}, or distinct names.")
    return found


class Storage:
    """The nodes and edges of a mixed graph, and what is declared of them. It is immutable."""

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
        check_names(names)
        arrows = frozenset([edge[1] for edge in edges])
        has_circles = not arrows <= {"->", "<->", "--"}
        if kind is not None and str(kind) not in ("cpdag", "pag"):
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
            raise GraphError(f"{written_list(both)} cannot be both latent and selected on.")
        if self.kind and (pair := self._doubled_pair):
            raise GraphError(f"{written_list(pair)} are joined twice, which a {self.kind.upper()} does not allow.")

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
        return self._key == other._key if isinstance(other, Storage) else NotImplemented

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
            raise GraphError(
                f"unknown node {written_list(unknown)}: the graph has {written_list(self.nodes) or 'no nodes'}."
            )
        return names

    def _subset(self, nodes: Any) -> frozenset[str]:
        return frozenset(() if type(nodes) is tuple and not nodes else self._known(nodes))

    def _ordered(self, nodes: Iterable[str]) -> tuple[str, ...]:
        return tuple(sorted(nodes, key=self._index.__getitem__))

    @cached_property
    def _doubled_pair(self) -> frozenset[str] | None:
        """Two nodes that more than one edge joins."""
        first: dict[frozenset[str], Edge] = {}
        pairs = ((frozenset((edge.u, edge.v)), edge) for edge in self.edges)
        return next((pair for pair, edge in pairs if first.setdefault(pair, edge) != edge), None)

    def replace(self, **changes: Any) -> Self:
        """The same nodes and edges, with another `latent`, `selection`, `levels` or `kind`."""
        current: dict[str, Any] = {
            "latent": self.latent,
            "selection": self.selection,
            "levels": self._levels,
            "kind": self.kind,
        }
        if unknown := changes.keys() - current.keys():
            raise GraphError(f"replace() takes {', '.join(current)}, not {written_list(unknown)}.")
        return self.from_edges(self.edges, nodes=self.nodes, **(current | changes))

    def subgraph(self, nodes: Any) -> Self:
        """The induced subgraph."""
        kept = set(self._known(nodes))
        return self._with(
            [edge for edge in self.edges if edge.u in kept and edge.v in kept], self._ordered(kept), kind=self.kind
        )

    def with_nodes(self, nodes: Any) -> Self:
        """The graph with an isolated node for each of `nodes` that it lacks."""
        new = [node for node in as_names(nodes) if node not in self._index]
        return self._with(self.edges, (*self.nodes, *new), kind=self.kind) if new else self

    def without_edges(self, pairs: Iterable[Any]) -> Self:
        """The graph with no edge between the nodes of any pair. An `Edge` stands for its pair."""
        removed = {frozenset(self._known(as_pair(pair))) for pair in as_list(pairs, "expected a list of pairs")}
        return self._with(
            [edge for edge in self.edges if frozenset((edge.u, edge.v)) not in removed], self.nodes, kind=self.kind
        )

    def relabelled(self, mapping: Mapping[Any, Any]) -> Self:
        """The graph with new names. Nodes that `mapping` leaves out keep theirs."""
        if not isinstance(mapping, Mapping):
            raise GraphError(f"expected a mapping from old names to new ones, not {type(mapping).__name__}.")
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
