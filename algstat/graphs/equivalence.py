"""Markov equivalence of maximal ancestral graphs.

Two MAGs have the same separations exactly when they have the same adjacencies and unshielded colliders, and agree on
each node for which one path discriminates in both (Spirtes and Richardson, 1996). The path x, q1, ..., qk, b, y
*discriminates* for b if x and y are not adjacent, and each q is a collider on the path and a parent of y. Every set
that separates x and y then holds b, or none does.
"""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from ..answers import Answer, Evidence
from .ancestral import ancestor_masks, bits, flood, mask_of
from .edges import CIRCLE, HEAD, TAIL, Marks
from .independences import Independence
from .separation import minimal_separator

if TYPE_CHECKING:
    from .graph import Graph


def missing_edge_statement(mag: Graph, u: str, v: str) -> Independence:
    """The independence of two nodes that are not adjacent, given a minimal separator."""
    separator = minimal_separator(mag, [u], [v], (), mag._index)
    assert separator is not None
    left, right = mag._ordered((u, v))
    return Independence(left, right, mag._ordered(separator))


def unshielded_colliders(graph: Graph) -> Iterator[tuple[str, str, str]]:
    """The triples a *-> b <-* c in which a and c are not adjacent."""
    marks = graph._marks
    for b, around in marks.items():
        for a, c in combinations([a for a in around if marks[a][b] == HEAD], 2):
            if c not in marks[a]:
                yield a, b, c


def collider_arrows(graph: Graph) -> Iterator[tuple[str, str]]:
    """The edges a *-> b that are in an unshielded collider. A hub has far fewer of these than of the colliders."""
    marks = graph._marks
    for b, around in marks.items():
        heads = {a for a in around if marks[a][b] == HEAD}
        # Each a is among the heads, and not adjacent to itself.
        yield from ((a, b) for a in heads if len(heads & marks[a].keys()) < len(heads) - 1)


def discriminating_start(marks: Marks, lasts: Iterable[str], b: str, y: str) -> str | None:
    """The first node x of a path x, ..., q, b, y that discriminates for b, with q among `lasts`."""

    def is_inner(q: str, following: str) -> bool:
        return marks[following][q] == HEAD == marks[q].get(y) and marks[y][q] == TAIL

    queue = [q for q in lasts if is_inner(q, b)]
    seen = {b, y, *queue}
    for q in queue:
        for x in marks[q]:
            if x not in seen and marks[x][q] == HEAD:
                if x not in marks[y]:
                    return x
                if is_inner(x, q):
                    seen.add(x)
                    queue.append(x)
    return None


def _differing_pair(first: Graph, second: Graph) -> tuple[str, str] | None:
    """Two nodes that `first` separates, by sets none of which separates them in `second`."""
    marks, others = first._marks, second._marks
    for u, _, v in second.edges:
        if v not in marks[u]:
            return u, v
    if len(first.edges) != len(second.edges):
        return None
    for b, around in marks.items():
        heads = [a for a in around if marks[a][b] == HEAD]
        for a in heads:
            if others[a][b] != HEAD and (c := next((c for c in heads if c != a and c not in marks[a]), None)):
                return a, c
    if "<->" in first._arrows:
        shared = {u: {v: mark if mark == others[u][v] else CIRCLE for v, mark in marks[u].items()} for u in marks}
        for b, spouses in first._spouses.items():
            for y in spouses:
                # b is a collider between any two of its spouses; keep those where it is none in `second`.
                lasts = [q for q in spouses if not others[q][b] == HEAD == others[y][b]]
                if x := discriminating_start(shared, lasts, b, y):
                    return x, y
    return None


def markov_equivalent(first: Graph, second: Graph) -> Answer:
    """For MAGs on the same nodes."""
    for which, one, other in ("first", first, second), ("second", second, first):
        if pair := _differing_pair(one, other):
            statement = missing_edge_statement(one, *pair)
            return Answer(False, Evidence(f"{statement} holds only in the {which} graph"), statement)
    reason = "the MAGs have the same adjacencies, unshielded colliders, and colliders on discriminating paths"
    return Answer(True, Evidence(reason))


def discriminating_paths(graph: Graph) -> Iterator[tuple[str, ...]]:
    marks = graph._marks
    for y in graph.nodes:
        parents = set(graph._parents[y])
        for b in marks[y]:
            # Paths grow backwards from y.
            stack: list[tuple[str, ...]] = [(q, b, y) for q in marks[b] if q in parents and marks[b][q] == HEAD]
            while stack:
                path = stack.pop()
                for x in marks[path[0]]:
                    if marks[x][path[0]] == HEAD and x not in path:
                        if x not in marks[y]:
                            yield (x, *path)
                        elif x in parents and marks[path[0]][x] == HEAD:
                            stack.append((x, *path))


def equivalence_key(mag: Graph) -> Hashable:
    """The nodes, the adjacent pairs, and the parametrising triples with one or two adjacencies (Hu and Evans, 2020).

    A triple is parametrising if no two of its nodes are separated by a set that holds the third. Those with two
    adjacencies are the unshielded colliders, for which their arrows stand.
    """
    marks, triples = mag._marks, _bidirected_triples(mag) if "<->" in mag._arrows else ()
    distant = frozenset(frozenset((u, v, w)) for u, v, w in triples if w not in marks[u] and w not in marks[v])
    skeleton = frozenset(frozenset((u, v)) for u, _, v in mag.edges)
    return frozenset(mag.nodes), skeleton, frozenset(collider_arrows(mag)), distant


def _bidirected_triples(mag: Graph) -> Iterator[tuple[str, str, str]]:
    """Each edge u <-> v with each w in the tail of the head {u, v}, or that makes a head with it, but no spouse."""
    nodes, index, ancestors = mag.nodes, mag._index, ancestor_masks(mag)
    spouses = [mask_of(mag, mag._spouses[node]) for node in nodes]
    parents = [mask_of(mag, mag._parents[node]) for node in nodes]
    # Only a node with a parent brings ancestors through which a district can grow.
    with_parents = mask_of(mag, (node for node in nodes if mag._parents[node] and mag._spouses[node]))
    for u, _, v in (edge for edge in mag.edges if edge.arrow == "<->"):
        pair, above = mask_of(mag, (u, v)), ancestors[index[u]] | ancestors[index[v]]
        district, near = flood(pair, spouses, above), spouses[index[u]] | spouses[index[v]]
        third, beside = district, 0
        for k in bits(district):
            third, beside = third | parents[k], beside | spouses[k]
        for k in bits((beside | with_parents) & ~above & ~near):
            if beside & ancestors[k] and not ancestors[k] & pair:
                third |= flood(district, spouses, above | ancestors[k], 1 << k) & 1 << k
        yield from ((u, v, nodes[k]) for k in bits(third & ~near))
