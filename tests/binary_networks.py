"""Exact tables of binary networks, for the tests of the learners."""

from itertools import combinations

import numpy as np


def network_table(dag, rng, effect, *, interact=True):
    """The joint table, in the order of the nodes. Each term of a node's log odds is `effect` times 0.7 to 1."""
    signs = dict(zip(dag.nodes, 1 - 2 * np.indices([2] * len(dag.nodes)), strict=True))
    table = np.ones([2] * len(dag.nodes))
    for node in dag.nodes:
        parents = sorted(dag.parents(node))
        log_odds = sum(
            effect * rng.choice([-1, 1]) * rng.uniform(0.7, 1) * np.prod([signs[parent] for parent in term], axis=0)
            for size in range(1, len(parents) + 1 if interact else 2)
            for term in combinations(parents, size)
        )
        table = table / (1 + np.exp(-signs[node] * log_odds))
    return table


def sampled(table, n, rng):
    return rng.multinomial(n, table.ravel()).reshape(table.shape)
