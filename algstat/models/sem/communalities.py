"""Rational equations of a factor model, whose polynomial equations may be of very high degree.

With k factors the covariance is a diagonal matrix plus one of rank k. Given 2k + 1 indicators, each diagonal entry of
the latter, its *communality*, is the only unknown in a minor that must vanish (Anderson and Rubin, 1956). With those
filled in, the matrix has rank k.
"""

import random
from collections.abc import Sequence
from dataclasses import dataclass

from ...exact.dense import find_pivots, schur_complement
from ...exact.numbers import Number
from ...graphs import Graph
from ..spaces import State

SPLITS_TRIED = 8

# Disjoint rows and columns whose covariances have no leading minor that is zero.
Block = tuple[list[str], list[str]]


def _regular_block(names: Sequence[str], size: int, covariance: State) -> Block | None:
    rng = random.Random(0)
    for _ in range(SPLITS_TRIED):
        shuffled = rng.sample(names, len(names))
        rows, columns = shuffled[::2][: 2 * size], shuffled[1::2][: 2 * size]
        if len(pivots := find_pivots([[covariance[u].get(v, 0) for v in columns] for u in rows])[:size]) == size:
            return [rows[i] for i, _ in pivots], [columns[j] for _, j in pivots]
    return None


def _unexplained(covariance: State, block: Block, rows: Sequence[str], columns: Sequence[str]) -> list[Number]:
    matrix = [[covariance[u].get(v, 0) for v in (*block[1], *columns)] for u in (*block[0], *rows)]
    return schur_complement(matrix, [(i, i) for i in range(len(block[0]))])


@dataclass(frozen=True, eq=False)
class Communalities:
    """For each indicator, a block of the others that gives its communality."""

    blocks: dict[str, Block]

    @classmethod
    def at(cls, graph: Graph, covariance: State) -> "Communalities | None":
        """Equations that are defined near an exact covariance, if the graph joins indicators only through factors."""
        names, blocks = graph.observed, {}
        if any(graph.children(v) or graph.spouses(v) for v in names):
            return None
        factors = {parent for v in names for parent in graph.parents(v)}
        for v in names:
            if (block := _regular_block([u for u in names if u != v], len(factors), covariance)) is None:
                return None
            blocks[v] = block
        return cls(blocks)

    def __call__(self, covariance: State) -> list[Number]:
        common = {
            v: covariance[v] | {v: covariance[v][v] - _unexplained(covariance, block, [v], [v])[0]}
            for v, block in self.blocks.items()
        }
        block = next(iter(self.blocks.values()))
        return _unexplained(common, block, *([v for v in common if v not in side] for side in block))
