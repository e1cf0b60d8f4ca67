"""The classes of MAGs that changing the marks on one or two edges of a member, or removing one, reaches.

A class of MAGs does not split into independent parts, so each change is made to all members at once, as arrays.
MAGs with the same skeleton, unshielded colliders and colliders on discriminating paths are equivalent, so only one
graph with each such signature is looked at more closely.
"""

from collections.abc import Hashable, Iterator
from dataclasses import replace
from itertools import combinations, islice, product

import numpy as np

from ...graphs import Edge, Graph
from ...graphs.equivalence import unshielded_colliders
from ...progress import progress
from .changes import MAX_CANDIDATES, Change, require_candidates

# An edge's state is 1 for an arrowhead at its first node, plus 2 for one at its second.
_ARROWS = ("--", "<-", "->", "<->")
_ROWS_IN_A_BATCH = 50_000

Marks = dict[tuple[str, str], np.ndarray]


def _edge(u: str, state: int, v: str) -> Edge:
    return Graph.from_edges([(u, _ARROWS[state], v)]).edges[0]


def _collider_set(graph: Graph) -> set[Hashable]:
    return {(b, frozenset((a, c))) for a, b, c in unshielded_colliders(graph)}


def _is_mag(skeleton: Graph, head: Marks) -> np.ndarray:
    """`head[u, v]` has a bit for each graph: whether the edge between u and v has an arrowhead at v."""
    index = {node: i for i, node in enumerate(skeleton.nodes)}
    sample = next(iter(head.values()))
    path = np.zeros((len(index), len(index), len(sample)), np.uint8)
    for (u, v), at_v in head.items():
        path[index[u], index[v]] = at_v & ~head[v, u]
    for i in range(len(index)):
        path |= path[:, i, None] & path[i]
    broken = np.zeros_like(sample)
    for (u, v), at_v in head.items():
        broken |= at_v & path[index[v], index[u]]
        for w in skeleton.adjacencies(v):
            broken |= at_v & ~(head[v, w] | head[w, v])
    # An inducing path runs through colliders, each an ancestor of one of its ends.
    into = np.zeros_like(path)
    for (u, v), at_v in head.items():
        into[index[u], index[v]] = at_v
    bidirected = into & into.transpose(1, 0, 2)
    for (x, i), (y, j) in combinations(index.items(), 2):
        if not skeleton.adjacent(x, y):
            above = path[:, i] | path[:, j]
            frontier = reached = into[i] & above
            while len(active := np.flatnonzero(frontier.any(axis=1))):
                frontier = np.bitwise_or.reduce(frontier[active, None] & bidirected[active]) & above & ~reached
                reached = reached | frontier
            broken |= np.bitwise_or.reduce(reached & into[j])
    return ~broken


def _colliders(skeleton: Graph, head: Marks) -> Iterator[np.ndarray]:
    for b in skeleton.nodes:
        for a, c in combinations(sorted(skeleton.adjacencies(b)), 2):
            if not skeleton.adjacent(a, c):
                yield head[a, b] & head[c, b]


def _discriminated_colliders(skeleton: Graph, head: Marks) -> Iterator[np.ndarray]:
    for b, y in head:
        around = skeleton.adjacencies(y)
        reached, queue = {b: head[b, y] & head[y, b]}, [b]
        for node in queue:
            for q in sorted(skeleton.adjacencies(node) & around - {b}):
                before = reached.get(q, np.zeros_like(reached[b]))
                reached[q] = before | reached[node] & head[node, q] & head[q, node] & head[q, y] & ~head[y, q]
                if (reached[q] != before).any() or q not in queue:
                    queue.append(q)
        inner = sorted(reached.keys() - {b})
        for x in sorted(set().union(*map(skeleton.adjacencies, inner)) - around - {y}):
            yield np.bitwise_or.reduce([reached[q] & head[x, q] for q in inner if (x, q) in head])


class MagNeighbours:
    def __init__(self, mag: Graph, changes: int, whole_class: bool) -> None:
        self.mag, self.changes = mag, changes
        lines = any(edge.arrow == "--" for edge in mag.edges)
        self.states = range(0 if lines else 1, 4)
        self.pairs = [(u, v) for u, _, v in mag.edges]
        # Listing a member takes as long as some hundred tries.
        cost = max(sum(1 for _ in self._moves()), 400)
        others = islice(mag.pag().members(undirected=lines), MAX_CANDIDATES // cost + 1) if whole_class else ()
        self.members = [mag, *progress(others, "members")]
        require_candidates((len(self.members) - 1) * cost)
        self.table = np.array([self._states_of(member) for member in self.members], np.uint8)

    def _states_of(self, member: Graph) -> list[int]:
        states = {(u, v): _ARROWS.index(arrow) for u, arrow, v in member.edges}
        return [states[u, v] if (u, v) in states else (0, 2, 1, 3)[states[v, u]] for u, v in self.pairs]

    def _moves(self) -> Iterator[tuple[tuple[int, ...], tuple[int, ...]]]:
        for count in range(1, self.changes + 1):
            yield from product(combinations(range(len(self.pairs)), count), product(self.states, repeat=count))

    def _batches(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Changed graphs as rows of states, with the member that each came from."""
        moves = self._moves()
        while batch := list(islice(moves, max(_ROWS_IN_A_BATCH // len(self.table), 1))):
            sources = [np.flatnonzero((self.table[:, edges] != states).all(axis=1)) for edges, states in batch]
            parts = [self.table[rows] for rows in sources]
            for part, (edges, states) in zip(parts, batch, strict=True):
                part[:, edges] = states
            yield np.concatenate(parts), np.concatenate(sources)

    def _distinct(self, skeleton: Graph, rows: np.ndarray) -> Iterator[tuple[bytes, int]]:
        """Each signature that a MAG among the rows has, with the first such row."""
        head: Marks = {}
        for (u, v), states in zip(self.pairs, rows.T, strict=True):
            if skeleton.adjacent(u, v):
                head[v, u], head[u, v] = np.packbits(states & 1), np.packbits(states & 2)
        if not head:
            yield b"", 0
            return
        valid = np.flatnonzero(np.unpackbits(_is_mag(skeleton, head), count=len(rows)))
        nothing = np.zeros((len(rows) + 7) // 8, np.uint8)
        facts = np.array([nothing, *_colliders(skeleton, head), *_discriminated_colliders(skeleton, head)])
        packed = np.ascontiguousarray(np.packbits(np.unpackbits(facts, axis=1)[:, valid].T, axis=1))
        signatures, first = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_index=True)
        yield from zip(signatures.tolist(), valid[first].tolist(), strict=True)

    def _candidates(self) -> Iterator[Change]:
        """One change for each signature."""
        for position, (u, v) in enumerate(self.pairs):
            for _, i in self._distinct(self.mag.without_edges([(u, v)]), self.table):
                yield Change(self.members[i], (_edge(u, self.table[i, position], v),), ())
        seen = set()
        for rows, sources in self._batches():
            for signature, i in self._distinct(self.mag, rows):
                if signature not in seen:
                    seen.add(signature)
                    yield self._change(sources[i], rows[i])

    def __iter__(self) -> Iterator[Change]:
        seen, own = {self.mag.equivalence_key()}, _collider_set(self.mag)
        for change in self._candidates():
            if (key := (graph := change.result()).equivalence_key()) not in seen:
                seen.add(key)
                yield replace(change, same_colliders=_collider_set(graph) == own)

    def _change(self, source: int, row: np.ndarray) -> Change:
        changed = np.flatnonzero(row != self.table[source])
        old, new = (
            tuple(_edge(self.pairs[e][0], states[e], self.pairs[e][1]) for e in changed)
            for states in (self.table[source], row)
        )
        return Change(self.members[source], old, new)
