"""Many graphs on one skeleton at once: which are MAGs, and which of those are sure to be equivalent.

A graph is a row with a *state* for each edge: 1 for an arrowhead at its first node, plus 2 for one at its second.
Its *signature* says which unshielded triples are colliders, and which nodes are colliders on a discriminating path.
MAGs with the same signature are equivalent, though equivalent ones may differ in which paths discriminate.
"""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np

from ...graphs import Graph

# For (u, v), a bit for each graph: whether the edge between u and v has an arrowhead at v.
Marks = dict[tuple[str, str], np.ndarray]


def _is_mag(skeleton: Graph, head: Marks) -> np.ndarray:
    index = {node: i for i, node in enumerate(skeleton.nodes)}
    sample = next(iter(head.values()))
    path = np.zeros((len(index), len(index), len(sample)), np.uint8)
    for (u, v), at_v in head.items():
        path[index[u], index[v]] = at_v & ~head[v, u]
    for i in range(len(index)):
        above = np.flatnonzero(path[:, i].any(axis=1))
        path[above] |= path[above, i, None] & path[i]
    broken = np.zeros_like(sample)
    for (u, v), at_v in head.items():
        broken |= at_v & path[index[v], index[u]]
        for w in skeleton.adjacencies(v):
            broken |= at_v & ~(head[v, w] | head[w, v])
    return ~(broken | _has_inducing_path(skeleton, head, path))


def _has_inducing_path(skeleton: Graph, head: Marks, path: np.ndarray) -> np.ndarray:
    """Between nodes that are not adjacent, in an ancestral graph. Its colliders are ancestors of its ends."""
    index = {node: i for i, node in enumerate(skeleton.nodes)}
    into, found = np.zeros_like(path), np.zeros_like(path[0, 0])
    # Such a path leaves each end by a bidirected edge to an ancestor of the other.
    could_start = np.zeros_like(path)
    for (u, v), at_v in head.items():
        into[index[u], index[v]] = at_v
        could_start[index[u]] |= at_v & head[v, u] & path[index[v]]
    for i, j in np.argwhere(np.triu((could_start & could_start.transpose(1, 0, 2)).any(axis=2), 1)):
        if not skeleton.adjacent(skeleton.nodes[i], skeleton.nodes[j]):
            above = path[:, i] | path[:, j]
            frontier = reached = into[i] & above
            while len(active := np.flatnonzero(frontier.any(axis=1))):
                steps = frontier[active, None] & into[active] & into[:, active].transpose(1, 0, 2)
                frontier = np.bitwise_or.reduce(steps) & above & ~reached
                reached = reached | frontier
            found |= np.bitwise_or.reduce(reached & into[j])
    return found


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


def by_signature(
    skeleton: Graph, pairs: Sequence[tuple[str, str]], rows: np.ndarray
) -> Iterator[tuple[bytes, np.ndarray]]:
    """Each signature of a MAG among the rows, and the rows that have it. Pairs outside the skeleton are ignored."""
    head: Marks = {}
    for (u, v), states in zip(pairs, rows.T, strict=True):
        if skeleton.adjacent(u, v):
            head[v, u], head[u, v] = np.packbits(states & 1), np.packbits(states & 2)
    if not head:
        yield b"", np.arange(len(rows))
        return
    valid = np.flatnonzero(np.unpackbits(_is_mag(skeleton, head), count=len(rows)))
    nothing = np.zeros((len(rows) + 7) // 8, np.uint8)
    facts = np.array([nothing, *_colliders(skeleton, head), *_discriminated_colliders(skeleton, head)])
    packed = np.ascontiguousarray(np.packbits(np.unpackbits(facts, axis=1)[:, valid].T, axis=1))
    signatures = packed.view(f"V{packed.shape[1]}")[:, 0]
    order = signatures.argsort(kind="stable")
    distinct, starts = np.unique(signatures[order], return_index=True)
    yield from zip(distinct.tolist(), np.split(valid[order], starts[1:]), strict=False)
