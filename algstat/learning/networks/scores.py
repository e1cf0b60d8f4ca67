"""The evidence that a table of counts gives for a graph.

The prior on the table is Dirichlet, centred on independence with the observed margins, with a *prior size* α. Near
its centre it gives each interaction an independent normal law of variance 1 / α, so α measures how weak the effects
are, and is chosen to suit the data. The log marginal likelihood of a DAG is a signed sum of those of margins (the BDe
score). For a MAG the sum over heads and tails (Hu and Evans) is an approximation to it.
"""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations

import numpy as np
from scipy.special import gammaln

from ...graphs import Graph
from ...graphs.ancestral import ancestor_masks, bits, flood, mask_of
from ..kronecker import Kronecker, outer

# Prior sizes run from 1 to this share of the sample size: weaker effects cannot be told from none.
_LARGEST_PRIOR = 0.1
# The prior size is halved this often from the likeliest, and an edge costs this many times the logarithm of the number
# of variables. Both were chosen on random networks of 5 and 10 nodes, where nearby values did about as well.
_HALVINGS = 4
_EDGE_COST = 0.7


def _subsets(mask: int) -> Iterator[int]:
    subset = mask
    while subset:
        yield subset
        subset = (subset - 1) & mask
    yield 0


def heads_and_tails(mag: Graph) -> Iterator[tuple[int, int]]:
    """Each head, a set with no ancestor of another in it that lies in one district of its ancestors, and its tail."""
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


def _signed_margins(mag: Graph) -> Counter[int]:
    signs: Counter[int] = Counter()
    for head, tail in heads_and_tails(mag):
        for part in _subsets(head):
            signs[part | tail] += -1 if (head ^ part).bit_count() % 2 else 1
    return signs


class Scores:
    """Scores of graphs whose nodes are the axes of `counts`, in order. A set of axes is the bits of an integer."""

    def __init__(self, counts: np.ndarray) -> None:
        self.counts, self.n = counts, float(counts.sum())
        self._cells = np.array(np.nonzero(counts))
        self._weights = counts[counts > 0]
        self.shares = [np.bincount(levels, self._weights) / self.n for levels in self._cells]
        self.edge_cost = _EDGE_COST * math.log(counts.ndim)
        self.prior_sizes = 2.0 ** np.arange(math.log2(max(_LARGEST_PRIOR * self.n, 2)))
        self._chosen = 0
        self._evidence: dict[int, np.ndarray] = {0: gammaln(self.prior_sizes + self.n) - gammaln(self.prior_sizes)}

    def _margin_evidence(self, mask: int) -> np.ndarray:
        if mask not in self._evidence:
            axes = list(bits(mask))
            centre = outer([self.shares[axis] for axis in axes])
            cells = np.ravel_multi_index(tuple(self._cells[axes]), [self.counts.shape[axis] for axis in axes])
            counts = np.bincount(cells, self._weights, len(centre))
            prior = self.prior_sizes[:, None] * centre[counts > 0]
            self._evidence[mask] = (gammaln(prior + counts[counts > 0]) - gammaln(prior)).sum(axis=1)
        return self._evidence[mask]

    def by_prior_size(self, mag: Graph) -> np.ndarray:
        """The log posterior of a graph, up to a constant, at each of `prior_sizes`."""
        signs = _signed_margins(mag)
        evidence = np.array(list(signs.values())) @ [self._margin_evidence(mask) for mask in signs]
        return evidence - self.edge_cost * len(mag.edges)

    def __call__(self, mag: Graph) -> float:
        return float(self.by_prior_size(mag)[self._chosen])

    def calibrate(self, mag: Graph) -> bool:
        """Suit the prior size to a graph's effects, and say whether that changed it."""
        before, self._chosen = self._chosen, max(int(self.by_prior_size(mag).argmax()) - _HALVINGS, 0)
        return self._chosen != before

    def all_margins(self) -> np.ndarray:
        """The evidence of every margin. Each axis gains a level for its sum, so that one table holds them all."""
        shape = self.counts.shape[::-1]
        counts = Kronecker([np.vstack([np.ones(k), np.eye(k)]) for k in shape])(self.counts.T)
        prior = self.prior_sizes[self._chosen] * outer([np.append(1, shares) for shares in self.shares[::-1]])
        by_margin = Kronecker([np.array([np.arange(k + 1) == 0, np.arange(k + 1) > 0], float) for k in shape])
        seen = np.flatnonzero(counts)
        counts[seen] = gammaln(prior[seen] + counts[seen]) - gammaln(prior[seen])
        return by_margin(counts)
