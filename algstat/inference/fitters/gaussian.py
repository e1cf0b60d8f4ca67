"""The convex factors of Gaussian graphs: regressions, and undirected components."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

import numpy as np
from scipy.linalg import block_diag

from ...graphs import Edge, Graph
from ...models.tables.ancestral import cliques
from ..likelihoods import Likelihood
from ..matrices import inverse, solve
from .parts import Part, Solution, require_entries

SWEEPS_BEFORE_NEWTON = 8
MAX_NEWTON_PARAMETERS = 2_000
MAX_SWEEPS = 5_000


def last_step(tolerance: float) -> float:
    """The decrement below which one more Newton step, which squares the error, is well within the tolerance."""
    return max(tolerance, 1e-2 * tolerance**0.5)


def symmetric_units(size: int, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """For each pair of indices, the symmetric matrix with ones there."""
    units = np.zeros((len(rows), size, size))
    units[np.arange(len(rows)), rows, columns] = units[np.arange(len(rows)), columns, rows] = 1
    return units


def pair_information(matrix: np.ndarray, other: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """tr(E matrix F other) / 2 for E = e_i e_j' + e_j e_i' and F likewise, over pairs of indices."""
    by_rows, other_by_columns = matrix.take(rows, 1), other.take(columns, 1)
    total = by_rows.take(rows, 2) * other_by_columns.take(columns, 2)
    total += by_rows.take(columns, 2) * other_by_columns.take(rows, 2)
    if other is matrix:
        return total
    by_columns, other_by_rows = matrix.take(columns, 1), other.take(rows, 1)
    total += by_columns.take(columns, 2) * other_by_rows.take(rows, 2)
    total += by_columns.take(rows, 2) * other_by_rows.take(columns, 2)
    return total / 2


class Regression(Part):
    """One node on its parents, by least squares. Its parameters are the weights, and then the error's variance."""

    method = "closed form"

    def __init__(self, whole: Likelihood, node: str, parents: Sequence[str]) -> None:
        super().__init__(whole, [node], parents, "saturated")
        self.dimension = len(self.names)

    @cached_property
    def edges(self) -> list[Edge]:  # type: ignore[override]
        (node,) = self.heads
        return [*(Edge(parent, "->", node) for parent in self.parents), Edge(node, "<->", node)]

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        row = inverse(data)[:, 0]
        variance = 1 / row[:, :1]
        residual = row * variance
        parameters = np.concatenate([-residual[:, 1:], variance], 1)
        return Solution.of(residual[:, :, None] * row[:, None], parameters)

    def scores(self, solution: Solution) -> np.ndarray:
        row, size = solution.kernel[:, 0], len(self.names)
        half = -np.eye(size)[None, 1:, :, None] * row[:, None, None]
        return np.concatenate([half + half.mT, -(row[:, :, None] * row[:, None])[:, None]], 1)

    def information(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        variance = solution.parameters[0, -1]
        return block_diag(distribution[0, 1:, 1:] / variance, 1 / (2 * variance**2))


class Concentration(Part):
    """A precision matrix with zeros off the edges, and none among the parents.

    Iterative proportional fitting ends at once on a decomposable graph. Newton's method finishes where it is slow.
    """

    method = "iterative proportional fitting"

    def __init__(self, whole: Likelihood, nodes: Sequence[str], parents: Sequence[str], edges: Iterable[Edge]) -> None:
        self.edges = [*edges, *(Edge(node, "--", node) for node in nodes)]
        super().__init__(whole, nodes, parents, frozenset(frozenset((edge.u, edge.v)) for edge in self.edges))
        self.dimension = len(self.edges)
        among_parents = [(u, v) for index, u in enumerate(parents) for v in parents[index:]]
        self._pairs = [(edge.u, edge.v) for edge in self.edges] + among_parents
        self._rows, self._columns = (np.array(self.likelihood.positions(e)) for e in zip(*self._pairs, strict=True))

    @cached_property
    def _cliques(self) -> list[np.ndarray]:
        graph = Graph.from_edges([(u, "--", v) for u, v in self._pairs if u != v], nodes=self.names)
        return [
            np.array(index)
            for index in sorted(sorted(self.likelihood.positions(c)) for c in cliques(graph, self.names))
        ]

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        is_small = len(self._pairs) <= MAX_NEWTON_PARAMETERS
        precision, converged = self._proportional(data, tolerance, SWEEPS_BEFORE_NEWTON if is_small else MAX_SWEEPS)
        if is_small and not converged.all():
            precision, converged = self._newton(data, precision, tolerance)
        rows, columns = self._rows[: self.dimension], self._columns[: self.dimension]
        parameters = precision[:, rows, columns] * np.where(rows == columns, 1, -1)
        if self.parents:
            count = len(self.heads)
            precision[:, count:, count:] -= inverse(data[:, count:, count:])
        return Solution.of(precision, parameters, converged=converged)

    def _proportional(self, data: np.ndarray, tolerance: float, sweeps: int) -> tuple[np.ndarray, np.ndarray]:
        identity = np.eye(len(self.names))
        fitted, precision = data * identity, identity / data.diagonal(0, 1, 2)[:, None]
        targets = [inverse(data[:, clique[:, None], clique]) for clique in self._cliques]
        for _ in range(sweeps):
            moved = np.zeros(len(data))
            for clique, target in zip(self._cliques, targets, strict=True):
                block = (slice(None), clique[:, None], clique)
                current, gap = inverse(fitted[block]), data[block] - fitted[block]
                regression, relative = fitted[:, :, clique] @ current, current @ gap
                precision[block] += target - current
                fitted += regression @ gap @ regression.mT
                moved += (relative * relative.mT).sum((1, 2))
            # A sweep's movement understates what is left, by as much as the iteration is slow.
            if (converged := moved < max(tolerance * 1e-4, 1e-28)).all():
                break
        return precision, converged

    def _newton(self, data: np.ndarray, precision: np.ndarray, tolerance: float) -> tuple[np.ndarray, np.ndarray]:
        """The objective is self-concordant, so steps damped by the decrement need no line search."""
        rows, columns = self._rows, self._columns
        for _ in range(MAX_SWEEPS // 10):
            fitted = inverse(precision)
            gradient = (fitted - data)[:, rows, columns]
            step = solve(pair_information(fitted, fitted, rows, columns), gradient[:, :, None])[:, :, 0]
            decrement = np.abs((step * gradient).sum(1))
            step /= 1 + np.sqrt(2 * decrement)[:, None]
            precision[:, rows, columns] += step
            precision[:, columns, rows] += step
            if (converged := decrement < last_step(tolerance)).all():
                break
        return precision, converged

    def information(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """That of an undirected model, with the parameters among the parents profiled out."""
        require_entries(len(self._pairs) ** 2)
        own, slopes = self.dimension, np.where(self._rows == self._columns, 1 / 2, -1)
        joint = pair_information(distribution, distribution, self._rows, self._columns)[0] * np.outer(slopes, slopes)
        return joint[:own, :own] - joint[:own, own:] @ np.linalg.solve(joint[own:, own:], joint[own:, :own])

    def units(self, deviations: Mapping[str, float]) -> dict[str, float]:
        """Each estimate, an arrow's too, is an entry of the precision matrix."""
        return {str(edge): 1 / (deviations[edge.u] * deviations[edge.v]) for edge in self.edges}

    def scores(self, solution: Solution) -> np.ndarray:
        rows, columns = self._rows[: self.dimension], self._columns[: self.dimension]
        units = symmetric_units(len(self.names), rows, columns) * np.where(rows == columns, 1, -1)[:, None, None]
        scores = np.tile(units, (len(solution.kernel), 1, 1, 1))
        count = len(self.heads)
        # The parents' block of a conditional kernel is the Schur complement that makes it integrate to one.
        weights = solve(solution.kernel[:, :count, :count], solution.kernel[:, :count, count:])[:, None]
        cross = units[:, count:, :count] @ weights
        scores[:, :, count:, count:] = cross + cross.mT - weights.mT @ units[:, :count, :count] @ weights
        return scores
