"""A search for the DAG with the most evidence among many variables, by way of their order.

Given an order, each node takes its parents from those before it: greedily while the evidence grows, and then dropping
any that it can spare. Each node is moved to its best place until none gains, as in Andrews and others' BOSS (2023).
That can stop at a local optimum, so parts of the order are then shuffled and improved again.

Nodes are numbered, and a set of them is the bits of an integer.
"""

import random
from functools import cache
from itertools import accumulate

import numpy as np

from ...graphs import Graph
from ...graphs.ancestral import bits
from ...progress import progress
from .scores import Scores

_MOST_SHUFFLED = 12
# Shuffling stops when it has read the data this many times as often as the first search did.
_EFFORT = 3

# A node's score; its parents; and the later nodes that it would have taken, which alone could change those.
_Family = tuple[float, int, int]


def _prefixes(order: list[int]) -> list[int]:
    return list(accumulate((1 << node for node in order), initial=0))


class OrderSearch:
    def __init__(self, scores: Scores) -> None:
        self.scores, self._rng = scores, random.Random(0)
        self._wider = cache(scores.wider_margins)
        self._gaining, self._pruned = cache(self._find_gaining), cache(self._prune)

    def _family(self, node: int, parents: int) -> float:
        scores = self.scores
        return scores.margin(parents | 1 << node) - scores.margin(parents) - scores.edge_cost * parents.bit_count()

    def _find_gaining(self, node: int, parents: int) -> list[int]:
        """The further parents that would add evidence, the best first."""
        family = parents | 1 << node
        before = self._wider(parents)[node] - self.scores.margin(parents)
        gains = self._wider(family) - self._wider(parents) - before - self.scores.edge_cost
        gains[list(bits(family))] = 0
        return [1 << other for other in np.argsort(-gains)[: np.count_nonzero(gains > 0)].tolist()]

    def _prune(self, node: int, parents: int) -> tuple[float, int]:
        options = [parents, *(parents ^ 1 << parent for parent in bits(parents))]
        best = max(options, key=lambda option: self._family(node, option))
        return (self._family(node, parents), parents) if best == parents else self._pruned(node, best)

    def _best_family(self, node: int, earlier: int) -> _Family:
        parents = wanted = 0
        while True:
            for parent in self._gaining(node, parents):
                if parent & earlier:
                    parents |= parent
                    break
                wanted |= parent
            else:
                return *self._pruned(node, parents), wanted

    def _score(self, order: list[int]) -> float:
        return sum(score for score, _, _ in map(self._best_family, order, _prefixes(order)))

    def dag(self, order: list[int]) -> Graph:
        """The order's DAG, whose nodes are named by their numbers."""
        families = zip(order, map(self._best_family, order, _prefixes(order)), strict=True)
        edges = [(parent, "->", node) for node, (_, parents, _) in families for parent in bits(parents)]
        return Graph.from_edges(edges, nodes=order)

    def _scores_by_place(self, others: list[int], node: int) -> np.ndarray:
        """The score, up to a constant, with a node before each of the others, and after them all."""
        own, _, own_wanted = self._best_family(node, 0)
        totals, lost = [own], 0.0
        for other, earlier in zip(others, _prefixes(others), strict=False):
            without, _, wanted = self._best_family(other, earlier)
            if wanted >> node & 1:
                lost += self._best_family(other, earlier | 1 << node)[0] - without
            if own_wanted >> other & 1:
                own, _, own_wanted = self._best_family(node, earlier | 1 << other)
            totals.append(own - lost)
        return np.array(totals)

    def _move(self, order: list[int], node: int) -> bool:
        """Put a node in one of its best places, and say whether that gained."""
        now = order.index(node)
        del order[now]
        totals = self._scores_by_place(order, node)
        is_best = totals >= totals.max() - self.scores.rounding
        order.insert(self._rng.choice(np.flatnonzero(is_best).tolist()), node)
        return bool(totals.max() > totals[now] + 100 * self.scores.rounding)

    def improve(self, order: list[int], nodes: list[int]) -> None:
        """Move some nodes in turn, until none gains."""
        gained = True
        while gained:
            gained = False
            for node in progress(self._rng.sample(nodes, len(nodes)), "variables placed"):
                gained |= self._move(order, node)

    def _shuffled(self, order: list[int], centre: str) -> tuple[list[int], list[int]]:
        """Another order, in which the nodes nearest to one are shuffled; and those nodes.

        It starts from an equivalent DAG whose arrows point away from them where they can, since a long chain that
        points the other way cannot be turned one node at a time.
        """
        pattern, region = self.dag(order).cpdag(), [centre]
        for node in region:
            region += sorted(pattern.adjacencies(node).difference(region))[: _MOST_SHUFFLED - len(region)]
        member = pattern.cpdag(arrows=[(centre, other) for other in sorted(pattern.neighbours(centre))]).member()
        swaps = dict(zip(region, self._rng.sample(region, len(region)), strict=True))
        return [int(swaps.get(node, node)) for node in member.topological_order()], list(map(int, region))

    def escape(self, order: list[int]) -> None:
        """Shuffle the nodes around each in turn, improve their places, and keep the result unless it is worse."""
        most = (1 + _EFFORT) * self._wider.cache_info().misses
        for centre in progress(order.copy(), "shuffles"):
            if self._wider.cache_info().misses > most:
                break
            trial, region = self._shuffled(order, str(centre))
            self.improve(trial, region)
            if self._score(trial) > self._score(order) - self.scores.rounding:
                order[:] = trial
        self.improve(order, order)
