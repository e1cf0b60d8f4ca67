"""The Markov equivalence classes of DAGs or MAGs on n nodes, listed once for each relabelling.

Nodes are numbered from 0, and sets of them are the bits of an integer. A class is known by the elementary statements
i ⊥ j | C that it implies. An *orbit* is the set of classes that relabelling one class gives.
"""

from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from itertools import combinations, permutations
from numbers import Integral
from typing import Any, overload

import numpy as np

from ...errors import GraphError, ModelError
from ...graphs import Graph, as_graph
from ...graphs.ancestral import bits
from ...graphs.separation import reachable
from ...inference.tasks import run_tasks


class Statements:
    """The elementary statements on n nodes, and how relabelling moves them."""

    def __init__(self, n: int) -> None:
        self.n = n
        self.names = tuple(str(i + 1) for i in range(n))
        self.pairs = list(combinations(range(n), 2))
        # The statements about one pair are consecutive.
        self.all = [(i, j, c) for i, j in self.pairs for c in range(2**n) if not c & (1 << i | 1 << j)]
        self.index = {(*pair, c): s for s, (i, j, c) in enumerate(self.all) for pair in ((i, j), (j, i))}
        self.permutations = np.array(list(permutations(range(n))))
        self.inverses = np.unique(self.permutations.argsort(axis=1), axis=0, return_inverse=True)[1].ravel()
        members = np.arange(2**n)[:, None] >> np.arange(n) & 1
        # images[p, K] is the set K after permutation p.
        self.images = (1 << self.permutations) @ members.T
        # forbids[s, K]: statement s sets the interaction of K to zero, in some margin.
        self.forbids = np.array([[k & ~c == 1 << i | 1 << j for k in range(2**n)] for i, j, c in self.all], bool)

    @cached_property
    def sources(self) -> np.ndarray:
        """sources[p, s] is the statement that permutation p turns into s."""
        moved = [
            [self.index[to[i], to[j], image[c]] for i, j, c in self.all]
            for to, image in zip(self.permutations.tolist(), self.images.tolist(), strict=True)
        ]
        return np.argsort(moved, axis=1)

    def implied(self, mag: Graph) -> np.ndarray:
        names = self.names
        connected = cache(lambda i, c: reachable(mag, [names[i]], [names[k] for k in bits(c)]))
        return np.array([names[j] not in connected(i, c) for i, j, c in self.all], bool)

    def keys(self, holds: np.ndarray) -> np.ndarray:
        """For each permutation, the forbidden interactions of the relabelled class, as bits. They determine it."""
        return (np.uint64(1) << self.images[:, holds @ self.forbids].astype(np.uint64)).sum(axis=1, dtype=np.uint64)


statements_on = cache(Statements)


def _skeletons(n: int) -> list[list[tuple[int, int]]]:
    """One undirected graph of each isomorphism type, by increasing number of edges."""
    from networkx import graph_atlas_g

    return [sorted(graph.edges) for graph in graph_atlas_g() if len(graph) == n]


def _ancestral_graphs(n: int, skeleton: list[tuple[int, int]], bidirected: bool) -> Iterator[tuple[str, ...]]:
    """The arrows, edge by edge, of each ancestral graph with this skeleton."""
    stack: list[tuple[tuple[str, ...], list[int]]] = [((), [1 << i for i in range(n)])]
    while stack:
        arrows, above = stack.pop()
        if any(a == "<->" and (above[i] >> j | above[j] >> i) & 1 for a, (i, j) in zip(arrows, skeleton, strict=False)):
            continue
        if len(arrows) == len(skeleton):
            yield arrows
            continue
        i, j = skeleton[len(arrows)]
        if bidirected:
            stack.append(((*arrows, "<->"), above))
        for arrow, parent, child in ("<-", j, i), ("->", i, j):
            if not above[parent] >> child & 1:
                stack.append(((*arrows, arrow), [a | above[parent] if a >> child & 1 else a for a in above]))


def _orbits_on(n: int, skeleton: list[tuple[int, int]], kind: str) -> list[tuple[Graph, np.ndarray]]:
    """A member of one class from each orbit with this skeleton, and its statements."""
    statements, names = statements_on(n), statements_on(n).names
    members: dict[Any, Graph] = {}
    for arrows in _ancestral_graphs(n, skeleton, kind == "mag"):
        edges = [(names[i], arrow, names[j]) for (i, j), arrow in zip(skeleton, arrows, strict=True)]
        graph = Graph.from_edges(edges, nodes=names)
        if kind == "dag" or graph.is_maximal():
            members.setdefault(graph.equivalence_key(), graph)
        if len(skeleton) == len(statements.pairs):
            break  # Complete graphs are all equivalent.
    orbits: dict[int, tuple[Graph, np.ndarray]] = {}
    for graph in members.values():
        holds = statements.implied(graph)
        orbits.setdefault(int(statements.keys(holds).min()), (graph, holds))
    return list(orbits.values())


class Classes(Sequence[Graph]):
    """The classes, as CPDAGs or PAGs that are made when asked for. Each orbit is consecutive."""

    def __init__(self, n: int, kind: str, n_jobs: int | None = None) -> None:
        self.n, self.kind = n, kind
        found = run_tasks(_orbits_on, [(n, skeleton, kind) for skeleton in _skeletons(n)], "classes", n_jobs)
        orbits = [orbit for on_skeleton in found for orbit in on_skeleton]
        self._members = [graph for graph, _ in orbits]
        self._implied = np.array([holds for _, holds in orbits])
        keys, moves = [], []
        for holds in self._implied:
            relabelled = self.statements.keys(holds)
            # The identity comes first, so an orbit starts with the class that was found.
            moves.append(np.sort(np.unique(relabelled, return_index=True)[1]))
            keys.append(relabelled[moves[-1]])
        self.sizes = np.array([len(move) for move in moves])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.orbit = np.repeat(np.arange(len(orbits)), self.sizes)
        self.keys, self._moves = np.concatenate(keys), np.concatenate(moves)
        self._by_key = np.argsort(self.keys)

    @property
    def statements(self) -> Statements:
        return statements_on(self.n)

    def __len__(self) -> int:
        return len(self.keys)

    def __repr__(self) -> str:
        return f"<{len(self):,} classes of {self.kind.upper()}s on {self.n} nodes>"

    def checked(self, position: Any) -> int:
        """A position, which counts from the end if it is negative."""
        if not (isinstance(position, Integral) and -len(self) <= int(position) < len(self)):
            raise ModelError(f"The classes are numbered from 0 to {len(self) - 1:,}.")
        return int(position) % len(self)

    def member(self, position: int) -> Graph:
        """A DAG or MAG of the class."""
        names, position = self.statements.names, self.checked(position)
        new = {old: names[i] for old, i in zip(names, self.statements.permutations[self._moves[position]], strict=True)}
        edges = self._members[self.orbit[position]].edges
        return Graph.from_edges(sorted((new[u], arrow, new[v]) for u, arrow, v in edges), nodes=names)

    @overload
    def __getitem__(self, position: int) -> Graph: ...
    @overload
    def __getitem__(self, position: slice) -> list[Graph]: ...
    def __getitem__(self, position: int | slice) -> Graph | list[Graph]:
        if isinstance(position, slice):
            return [self[i] for i in range(len(self))[position]]
        member = self.member(range(len(self))[position])
        return member.cpdag() if self.kind == "dag" else member.pag()

    def holds(self, positions: Any) -> np.ndarray:
        """A row for each class, which says which statements it implies."""
        return self._implied[self.orbit[positions, None], self.statements.sources[self._moves[positions]]]

    def _with_keys(self, keys: np.ndarray) -> np.ndarray:
        return self._by_key[np.searchsorted(self.keys, keys, sorter=self._by_key) % len(self)]

    def relabellings(self, position: int) -> np.ndarray:
        """The position of the class after each permutation."""
        return self._with_keys(self.statements.keys(self.holds(position)))

    def canonical(self, first: int, second: int) -> tuple[int, int]:
        """The least pair that relabelling and swapping give. Its first class starts an orbit."""
        moved = np.sort([self.relabellings(first), self.relabellings(second)], axis=0)
        return divmod(int((moved[0] * len(self) + moved[1]).min()), len(self))

    def pairs_with(self, orbit: int, same_skeleton_only: bool) -> tuple[np.ndarray, np.ndarray]:
        """The second class of each canonical pair that starts in an orbit, and how many pairs it stands for."""
        statements, start, size = self.statements, self.starts[orbit], self.sizes[orbit]
        others = np.arange(start + 1, len(self))
        if same_skeleton_only:
            others = others[self.same_skeleton(start, slice(start + 1, None))]
        relabellings = self.relabellings(start)
        symmetries = np.uint64(1) << statements.images[relabellings == start].astype(np.uint64)
        forbidden = self.keys[others, None] >> np.arange(2**self.n, dtype=np.uint64) & np.uint64(1)
        labels = (forbidden @ symmetries.T).min(axis=1)
        # Within the orbit, swapping turns the pair (a, p a) into (a, p⁻¹ a).
        inside = others < start + size
        swapped = relabellings[statements.inverses[self._moves[others[inside]]]]
        labels[inside] = np.minimum(labels[inside], labels[np.searchsorted(others, swapped)])
        _, least, counts = np.unique(labels, return_index=True, return_counts=True)
        order = least.argsort()
        return others[least[order]], (counts * size // np.where(inside[least], 2, 1))[order]

    def same_skeleton(self, first: Any, second: Any) -> np.ndarray:
        edges = np.uint64(sum(1 << (1 << i | 1 << j) for i, j in self.statements.pairs))
        return (self.keys[first] ^ self.keys[second]) & edges == 0

    def same_colliders(self, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """For classes with one skeleton. An unshielded triple is a collider exactly when it is not forbidden."""
        keys, same = self.keys[first], np.ones(len(first), bool)
        different = keys ^ self.keys[second]
        for i, j, k in combinations([1 << node for node in range(self.n)], 3):
            missing = sum(keys >> np.uint64(pair) & np.uint64(1) for pair in (i | j, i | k, j | k))
            same &= (missing != 1) | (different >> np.uint64(i | j | k) & np.uint64(1) == 0)
        return same

    def index(self, graph: Any, start: int = 0, stop: int | None = None) -> int:
        """The position of the class of a graph on the nodes 1 to n. Nodes that it leaves out are isolated."""
        names, mag = self.statements.names, as_graph(graph).to_mag()
        if not set(mag.nodes) <= set(names):
            raise GraphError(f"the atlas is on the nodes 1 to {self.n}; use graph.relabelled(...) to name them so.")
        key = self.statements.keys(self.statements.implied(mag.with_nodes(names)))[:1]
        position = int(self._with_keys(key)[0])
        if self.keys[position] != key[0] or position not in range(len(self))[start:stop]:
            raise GraphError(f"{mag} is not Markov equivalent to any {self.kind.upper()} of the atlas.")
        return position

    def __contains__(self, graph: Any) -> bool:
        try:
            self.index(graph)
        except GraphError:
            return False
        return True
