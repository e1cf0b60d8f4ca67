"""The classes of MAGs that changing the marks on one or two edges of a member, or removing one, reaches.

A class of MAGs does not split into independent parts, so each change is made to all members at once, as rows of
states. Only one graph with each signature is looked at more closely.
"""

import math
from collections.abc import Hashable, Iterator
from dataclasses import replace
from functools import cache
from itertools import combinations, islice, product

import numpy as np

from ...graphs import Edge, Graph
from ...graphs.equivalence import unshielded_colliders
from ...progress import progress
from .changes import Change, most_members, require_members
from .signatures import by_signature

# The arrow of each state.
_ARROWS = ("--", "<-", "->", "<->")
# A batch of graphs has at most this many, and this many bits in its matrices of ancestors.
_ROWS_IN_A_BATCH, _BITS_IN_A_BATCH = 50_000, 100_000_000
# Where the matrix of ancestors has more entries than this, a change counts for more than one.
_PAIRS_IN_A_CHANGE = 2_000


def _collider_set(graph: Graph) -> set[Hashable]:
    return {(b, frozenset((a, c))) for a, b, c in unshielded_colliders(graph)}


class MagNeighbours:
    def __init__(self, mag: Graph, changes: int, whole_class: bool) -> None:
        self.mag, self.changes = mag, changes
        self.pairs = [(u, v) for u, _, v in mag.edges]
        has_lines = any(edge.arrow == "--" for edge in mag.edges)
        self.states = range(0 if has_lines else 1, 4)
        self.batch_size = min(_ROWS_IN_A_BATCH, _BITS_IN_A_BATCH // max(len(mag.nodes), 1) ** 2)
        self.members = np.array([self._row(mag)])
        if whole_class and self.pairs:
            moves = math.comb(len(self.pairs), changes) * len(self.states) ** changes
            most = most_members(moves * max(len(mag.nodes) ** 2 // _PAIRS_IN_A_CHANGE, 1))
            self.members = self._listed_members(most) if has_lines else self._connected_members(mag, most)
        self.member = cache(lambda position: self._graph(self.members[position]))

    def _row(self, graph: Graph) -> np.ndarray:
        heads = {node: graph.parents(node) | graph.spouses(node) for node in graph.nodes}
        return np.array([(v in heads[u]) + 2 * (u in heads[v]) for u, v in self.pairs], np.uint8)

    def _graph(self, row: np.ndarray) -> Graph:
        edges = [(u, _ARROWS[state], v) for (u, v), state in zip(self.pairs, row.tolist(), strict=True)]
        return Graph.from_edges(edges, nodes=self.mag.nodes, levels=self.mag.levels)

    def _edges(self, row: np.ndarray, positions: np.ndarray | list[int]) -> tuple[Edge, ...]:
        return Graph.from_edges((self.pairs[e][0], _ARROWS[row[e]], self.pairs[e][1]) for e in positions).edges

    def _listed_members(self, most: int) -> np.ndarray:
        pag = self.mag.pag()
        # That part of the class is quick to count, and refuses most classes that are too large.
        self._connected_members(pag.member(), most)
        members = list(islice(progress(pag.members(), "members"), most + 1))
        require_members(len(members), most)
        return np.array([self._row(member) for member in dict.fromkeys([self.mag, *members])])

    def _connected_members(self, start: Graph, most: int) -> np.ndarray:
        """Those that changes of one edge at a time reach: all, with no undirected edge (Zhang and Spirtes, 2005)."""
        found, done, is_equivalent = {self._row(start).tobytes(): self._row(start)}, 0, dict[bytes, bool]()
        while done < len(found):
            frontier = np.array(list(islice(found.values(), done, done + self.batch_size // len(self.pairs) + 1)))
            done += len(frontier)
            for rows, _ in self._changed(frontier, 1):
                for signature, alike in by_signature(self.mag, self.pairs, rows):
                    if signature not in is_equivalent:
                        is_equivalent[signature] = bool(self.mag.markov_equivalent(self._graph(rows[alike[0]])))
                    if is_equivalent[signature]:
                        found.update((row.tobytes(), row) for row in rows[alike])
                require_members(len(found), most)
        return np.array(list(found.values()))

    def _changed(self, table: np.ndarray, count: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """The rows with new states on `count` edges, in batches, with the position of the row that each came from."""
        moves = product(combinations(range(len(self.pairs)), count), product(self.states, repeat=count))
        while batch := list(islice(moves, max(self.batch_size // len(table), 1))):
            edges, states = np.array(batch).transpose(1, 0, 2)
            move, source = np.nonzero((table[:, edges] != states).all(axis=2).T)
            rows = table[source]
            np.put_along_axis(rows, edges[move], states[move], axis=1)
            if len(rows):
                yield rows, source

    def _candidates(self) -> Iterator[Change]:
        """One change for each signature."""
        for position, pair in enumerate(self.pairs):
            for _, alike in by_signature(self.mag.without_edges([pair]), self.pairs, self.members):
                yield Change(self.member(alike[0]), self._edges(self.members[alike[0]], [position]), ())
        seen = set()
        for count in range(1, self.changes + 1):
            for rows, sources in self._changed(self.members, count):
                for signature, alike in by_signature(self.mag, self.pairs, rows):
                    if signature not in seen:
                        seen.add(signature)
                        yield self._change(sources[alike[0]], rows[alike[0]])

    def _change(self, source: int, row: np.ndarray) -> Change:
        changed = np.flatnonzero(row != self.members[source])
        return Change(self.member(source), self._edges(self.members[source], changed), self._edges(row, changed))

    def __iter__(self) -> Iterator[Change]:
        seen, own = {self.mag.equivalence_key()}, _collider_set(self.mag)
        for change in self._candidates():
            if (key := (graph := change.result()).equivalence_key()) not in seen:
                seen.add(key)
                yield replace(change, same_colliders=_collider_set(graph) == own)
