"""The classes of DAGs that reversing one or two edges of a member, or removing one, reaches.

A member orients each chain component of the CPDAG by itself. The class that a change reaches depends only on the
parents of the edges' ends, so each choice of those is tried once; other orientations matter only to avoid a cycle.
"""

from collections.abc import Hashable, Iterator
from functools import cache
from itertools import combinations, islice, product

from ...graphs import Edge, Graph
from ...progress import progress
from .changes import Change, most_members, require_members

Parents = dict[str, frozenset[str]]
# For each chain component that is narrowed down, the positions of the orientations that are left.
Choices = dict[int, list[int]]
Arrow = tuple[str, str]


def _members(component: Graph, most: int) -> list[Graph]:
    """The orientations of a chain component. A lower bound on their number refuses most large classes at once."""
    member, least = component.member(), 1
    # A run of nodes, each with the one before and its parents for parents, can be put in any order.
    runs: dict[frozenset[str], int] = {}
    for node in member.topological_order():
        runs[member.parents(node) | {node}] = length = runs.pop(member.parents(node), 0) + 1
        least *= length
    require_members(least, most)
    members = list(islice(progress(component.members(), "members"), most + 1))
    require_members(len(members), most)
    return members


class DagNeighbours:
    def __init__(self, dag: Graph, changes: int, whole_class: bool) -> None:
        self.dag, self.changes = dag, changes
        pattern = dag.cpdag() if whole_class else dag
        components = pattern.chain_components()
        self.component = {node: i for i, nodes in enumerate(components) for node in nodes}
        self.orientations: list[list[Parents]] = []
        for nodes in components:
            part = pattern.subgraph(nodes)
            members = _members(part, most_members(len(part.edges) ** changes)) if part.edges else []
            own = {node: dag.parents(node) for node in nodes}
            others = ({node: member.parents(node) | pattern.parents(node) for node in nodes} for member in members)
            self.orientations.append([own, *(parents for parents in others if parents != own)])
        self.groups, self.colliders, self.member = cache(self._groups), cache(self._colliders), cache(self._member)

    def _groups(self, component: int, nodes: frozenset[str]) -> list[list[int]]:
        """The orientations of a component, grouped by the parents of some of its nodes."""
        groups: dict[Hashable, list[int]] = {}
        for position, parents in enumerate(self.orientations[component]):
            groups.setdefault(tuple(parents[node] for node in nodes), []).append(position)
        return list(groups.values())

    def _colliders(self, node: str, parents: frozenset[str]) -> frozenset[Hashable]:
        pairs = combinations(sorted(parents), 2)
        return frozenset((a, node, c) for a, c in pairs if not self.dag.adjacent(a, c))

    def _member(self, chosen: frozenset[tuple[int, int]]) -> Graph:
        choices = {component: [position] for component, position in chosen}
        edges = [(u, "->" if u in self._parents(v, choices) else "<-", v) for u, _, v in self.dag.edges]
        return Graph.from_edges(edges, nodes=self.dag.nodes, levels=self.dag.levels)

    def _parents(self, node: str, choices: Choices) -> frozenset[str]:
        component = self.component[node]
        return self.orientations[component][choices[component][0] if component in choices else 0][node]

    def _cycle(self, choices: Choices, changed: Parents, reversed_arrows: list[Arrow]) -> list[Arrow]:
        """The arrows of a cycle in the changed graph, but for one that was reversed; empty if there is none."""
        for u, v in reversed_arrows:
            child, queue = {v: v}, [v]
            for node in queue:
                for parent in changed[node] if node in changed else self._parents(node, choices):
                    if parent not in child:
                        child[parent] = node
                        queue.append(parent)
                if u in child:
                    path = [(u, child[u])]
                    while path[-1][1] != v:
                        path.append((path[-1][1], child[path[-1][1]]))
                    return path
        return []

    def _acyclic(self, choices: Choices, changed: Parents, reversed_arrows: list[Arrow]) -> Choices | None:
        """Narrow the choices until the first of each gives no cycle."""
        cycle = self._cycle(choices, changed, reversed_arrows)
        if not cycle:
            return choices
        for u, v in cycle:
            component = self.component[v]
            if component == self.component[u] and u not in changed and v not in changed:
                options = self.orientations[component]
                left = choices.get(component, range(len(options)))
                against = [position for position in left if u not in options[position][v]]
                if against and (found := self._acyclic(choices | {component: against}, changed, reversed_arrows)):
                    return found
                choices = choices | {component: [position for position in left if u in options[position][v]]}
        return None

    def _local_choices(self, edges: tuple[Edge, ...]) -> Iterator[tuple[Choices, Parents, list[Arrow]]]:
        """Each way to give parents to the ends of some edges, with those parents and the edges' directions."""
        ends = [end for u, _, v in edges for end in (u, v)]
        touched = list(dict.fromkeys(self.component[end] for end in ends))
        for groups in product(*(self.groups(c, frozenset(v for v in ends if self.component[v] == c)) for c in touched)):
            choices = dict(zip(touched, groups, strict=True))
            parents = {end: self._parents(end, choices) for end in ends}
            yield choices, parents, [(u, v) if u in parents[v] else (v, u) for u, _, v in edges]

    def _change(self, choices: Choices, arrows: list[Arrow], *, removed: bool) -> Change:
        member = self.member(frozenset((component, left[0]) for component, left in choices.items() if left[0]))
        new = () if removed else tuple(Edge(v, "->", u) for u, v in arrows)
        return Change(member, tuple(Edge(u, "->", v) for u, v in arrows), new)

    def __iter__(self) -> Iterator[Change]:
        dag = self.dag
        seen: set[Hashable] = {frozenset()}
        for edge in dag.edges:
            shared = dag.adjacencies(edge.u) & dag.adjacencies(edge.v)
            for choices, parents, arrows in self._local_choices((edge,)):
                # The common children become unshielded colliders.
                if (removal := (edge, shared - parents[edge.u] - parents[edge.v])) not in seen:
                    seen.add(removal)
                    yield self._change(choices, arrows, removed=True)
        own = {node: self.colliders(node, dag.parents(node)) for node in dag.nodes}
        for edges in (edges for count in range(1, self.changes + 1) for edges in combinations(dag.edges, count)):
            for choices, parents, arrows in self._local_choices(edges):
                for u, v in arrows:
                    parents[u], parents[v] = parents[u] | {v}, parents[v] - {u}
                key = frozenset().union(*(self.colliders(node, above) ^ own[node] for node, above in parents.items()))
                if key not in seen and (found := self._acyclic(choices, parents, arrows)):
                    seen.add(key)
                    yield self._change(found, arrows, removed=False)
