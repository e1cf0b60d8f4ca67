"""The DAG with the most evidence: by an exhaustive search among few variables, and by one over orders among many.

A set of nodes is the bits of an integer.
"""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence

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


def _local_scores(evidence: np.ndarray, edge_cost: float) -> np.ndarray:
    """The score of each node with each set of parents."""
    sets, nodes = np.arange(len(evidence)), np.arange(len(evidence).bit_length() - 1)[:, None]
    scores = evidence[sets | 1 << nodes] - evidence - edge_cost * np.bitwise_count(sets)
    return np.where(sets >> nodes & 1, -np.inf, scores)


def _best_order(scores: np.ndarray) -> Iterator[tuple[int, int]]:
    """Each node and the set before it, by Silander and Myllymäki's recursion on the last node of each set.

    `scores[v, S]` is the score of v when S comes before it.
    """
    nodes, sets = np.arange(len(scores))[:, None], np.arange(scores.shape[1])
    sizes, best, last = np.bitwise_count(sets), np.where(sets, -np.inf, 0), np.zeros(len(sets), int)
    for size in range(1, len(nodes) + 1):
        layer = sets[sizes == size]
        rest = layer ^ 1 << nodes
        totals = best[rest] + scores[nodes, rest]
        best[layer], last[layer] = totals.max(axis=0), totals.argmax(axis=0)
    earlier = len(sets) - 1
    while earlier:
        node = int(last[earlier])
        earlier ^= 1 << node
        yield node, earlier


def _with_parents(variables: Sequence[str], parents: Mapping[int, int]) -> Graph:
    return in_order([(variables[u], "->", variables[v]) for v in parents for u in bits(parents[v])], variables)


def best_dag(variables: Sequence[str], evidence: np.ndarray, edge_cost: float) -> Graph:
    """The exact optimum, where a node v with the parents P scores evidence[P + v] - evidence[P] - edge_cost |P|."""
    local, sets = _local_scores(evidence, edge_cost), np.arange(len(evidence))
    best_within = local.copy()
    for node in range(len(variables)):
        halves = best_within.reshape(len(variables), -1, 2, 2**node)
        np.maximum(halves[:, :, 1], halves[:, :, 0], out=halves[:, :, 1])
    order = _best_order(best_within)
    parents = {node: int(np.where(sets & ~earlier, -np.inf, local[node]).argmax()) for node, earlier in order}
    return _with_parents(variables, parents)


def _if_additive(dag: Graph, evidence: np.ndarray, scores: Scores) -> Graph:
    """Direct the edges afresh, under a prior that lets parents act additively, if the DAG's own parents do.

    A collider has more parameters than a chain, and the Dirichlet prior charges for them even where they are zero.
    """
    around = [mask_of(dag, dag.adjacencies(node)) for node in dag.nodes]
    gains = subset_sums(scores.additivity())
    parents = [mask_of(dag, dag.parents(node)) for node in dag.nodes]
    if sum(gains[mask | 1 << node] - gains[mask] for node, mask in enumerate(parents)) < 0:
        return dag
    earlier_neighbours = np.arange(len(evidence)) & np.array(around)[:, None]
    order = _best_order(np.take_along_axis(_local_scores(evidence + gains, 0), earlier_neighbours, axis=1))
    return _with_parents(dag.nodes, {node: earlier & around[node] for node, earlier in order})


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
