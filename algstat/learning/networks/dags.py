"""The DAG with the most evidence: by an exhaustive search among few variables, and by one over orders among many.

A set of nodes is the bits of an integer.
"""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from ...graphs import Graph
from ...graphs.ancestral import bits, mask_of
from ...graphs.edges import Triple
from .orders import OrderSearch
from .scores import Scores, subset_sums

# The search is exhaustive while all the margins of the table together have at most this many cells.
MAX_MARGINAL_CELLS = 3**14
_CALIBRATIONS = 3


def in_order(edges: Iterable[Triple], variables: Sequence[str]) -> Graph:
    """The graph, with its edges listed in the order of the variables."""
    position = {name: i for i, name in enumerate(variables)}
    ordered = sorted(edges, key=lambda edge: sorted((position[edge[0]], position[edge[2]])))
    return Graph.from_edges(ordered, nodes=variables)


def best_dag(variables: Sequence[str], evidence: np.ndarray, edge_cost: float) -> Graph:
    """The exact optimum, by Silander and Myllymäki's recursion on the last node of each set.

    A node v with the parents P scores evidence[P + v] - evidence[P] - edge_cost |P|.
    """
    p = len(variables)
    sets, nodes = np.arange(2**p), np.arange(p)[:, None]
    sizes = np.bitwise_count(sets)
    local = np.where(sets >> nodes & 1, -np.inf, evidence[sets | 1 << nodes] - evidence - edge_cost * sizes)
    within = local.copy()
    for node in range(p):
        halves = within.reshape(p, -1, 2, 2**node)
        np.maximum(halves[:, :, 1], halves[:, :, 0], out=halves[:, :, 1])
    best, last = np.full(2**p, -np.inf), np.zeros(2**p, int)
    best[0] = 0
    for size in range(1, p + 1):
        layer = sets[sizes == size]
        rest = layer ^ 1 << nodes
        totals = best[rest] + within[nodes, rest]
        best[layer], last[layer] = totals.max(axis=0), totals.argmax(axis=0)
    edges, left = [], 2**p - 1
    while left:
        node = int(last[left])
        left ^= 1 << node
        parents = int(np.where(sets & ~left, -np.inf, local[node]).argmax())
        edges += [(variables[parent], "->", variables[node]) for parent in bits(parents)]
    return in_order(edges, variables)


def _if_additive(dag: Graph, evidence: np.ndarray, scores: Scores) -> Graph:
    """Direct the edges afresh, under a prior that lets parents act additively, if the DAG's own parents do.

    A collider has more parameters than a chain, and the Dirichlet prior charges for them even where they are zero.
    """
    gains, sets = scores.additivity(), np.arange(len(evidence))
    summed = subset_sums(gains)
    parents = [mask_of(dag, dag.parents(node)) for node in dag.nodes]
    if sum(summed[mask | 1 << node] - summed[mask] for node, mask in enumerate(parents)) < 0:
        return dag
    # A prize that no evidence can outweigh, for each pair of the skeleton and against all others, keeps the skeleton.
    prize = 1 + abs(scores(dag) - scores(dag.without_edges(dag.edges))) + abs(gains).sum()
    prizes = np.where(np.bitwise_count(sets) == 2, -prize, 0)
    prizes[[mask_of(dag, (u, v)) for u, _, v in dag.edges]] = prize
    return best_dag(dag.nodes, evidence + summed + subset_sums(prizes), scores.edge_cost)


def is_small(levels: Iterable[int]) -> bool:
    """Whether the search is exhaustive."""
    return math.prod(count + 1 for count in levels) <= MAX_MARGINAL_CELLS


def _exhaustively(scores: Scores) -> Graph:
    for attempt in range(_CALIBRATIONS):
        evidence = scores.all_margins()
        dag = best_dag(scores.sample.variables, evidence, scores.edge_cost)
        if attempt == _CALIBRATIONS - 1 or not scores.calibrate(dag):
            break
    return _if_additive(dag, evidence, scores)


def _by_orders(scores: Scores) -> Graph:
    names = scores.sample.variables
    search, order = OrderSearch(scores), list(range(len(names)))

    def dag() -> Graph:
        return in_order([(names[int(u)], "->", names[int(v)]) for u, _, v in search.dag(order).edges], names)

    search.improve(order, order)
    if scores.calibrate(dag()):
        search = OrderSearch(scores)
        search.improve(order, order)
    search.escape(order)
    return dag()


def likeliest_dag(scores: Scores) -> Graph:
    """Search, suit the prior to the result, and search again if that changed it."""
    return _exhaustively(scores) if is_small(scores.levels) else _by_orders(scores)
