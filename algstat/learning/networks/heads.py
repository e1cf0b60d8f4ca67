"""The heads and tails of a MAG (Hu and Evans, 2020), which give its tangent space and the margins that score it.

A *head* is a set that holds no ancestor of another of its nodes, and lies in one district of its ancestors. Its *tail*
is the rest of that district, with the district's parents. In a DAG the heads are the nodes, and the tails their
parents. A set of nodes is the bits of an integer.
"""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from ...graphs import Graph
from ...graphs.ancestral import ancestor_masks, bits, flood, mask_of


def _subsets(mask: int) -> Iterator[int]:
    subset = mask
    while subset:
        yield subset
        subset = (subset - 1) & mask
    yield 0


def heads_and_tails(mag: Graph) -> Iterator[tuple[int, int]]:
    parents = [mask_of(mag, mag.parents(v)) for v in mag.nodes]
    yield from ((1 << i, mask) for i, mask in enumerate(parents))
    if all(edge.arrow == "->" for edge in mag.edges):
        return
    spouses, ancestors = [mask_of(mag, mag.spouses(v)) for v in mag.nodes], ancestor_masks(mag)
    stack = [(1 << i, ancestors[i], flood(1 << i, spouses, -1)) for i in range(len(parents)) if spouses[i]]
    while stack:
        head, above, district = stack.pop()
        for i in bits(district & ~above & -(1 << head.bit_length())):
            if not ancestors[i] & head:
                larger, higher = head | 1 << i, above | ancestors[i]
                stack.append((larger, higher, district))
                tail = inside = flood(1 << i, spouses, higher)
                if inside & larger == larger:
                    for j in bits(inside):
                        tail |= parents[j]
                    yield larger, tail & ~larger


def interactions_of(mag: Graph, order: int) -> set[frozenset[str]]:
    """The interactions of 2 to `order` variables in the tangent space: a head with any part of its tail."""
    return {
        frozenset(mag.nodes[i] for i in (*bits(head), *extra))
        for head, tail in heads_and_tails(mag)
        for size in range(max(2 - head.bit_count(), 0), order - head.bit_count() + 1)
        for extra in combinations(bits(tail), size)
    }


def signed_margins(mag: Graph) -> Counter[int]:
    """How often each margin enters the sum, over the heads, of the information in a head given its tail."""
    signs: Counter[int] = Counter()
    for head, tail in heads_and_tails(mag):
        for part in _subsets(head):
            signs[part | tail] += -1 if (head ^ part).bit_count() % 2 else 1
    return signs
