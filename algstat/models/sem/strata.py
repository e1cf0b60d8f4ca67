"""Whether a linear system reaches a covariance at which instruments are too few, or have lost rank.

Solve for the weights node by node, as `identification` does. If a node's equations have no solution, and every weight
so far was forced, no weights give the covariance. If some are free, set them to zero and go on: a solution for every
node shows that the covariance is reached. Nothing is divided, so the same steps work along a curve of power series.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from ...exact.dense import minor
from ...exact.linear import Vector, dot
from ...exact.numbers import Number
from ...graphs import Graph
from ..gaussians.covariance import Matrix
from ..spaces import State
from .identification import half_trek_reach


def _minor(rows: Matrix, instruments: Sequence[str], columns: Sequence[str]) -> Number:
    return minor([[rows[y][x] for x in columns] for y in instruments]) if instruments else 1


@dataclass(frozen=True)
class _Block:
    """A node's equations: one for each `usable` instrument. Those of `instruments` give the weights from `parents`."""

    node: str
    usable: tuple[str, ...]
    instruments: tuple[str, ...] = ()
    parents: tuple[str, ...] = ()

    def bordered(self, rows: Matrix, y: str, x: str) -> Number:
        return _minor(rows, (*self.instruments, y), (*self.parents, x))

    def first_border(self, rows: Matrix, x: str) -> str | None:
        """An instrument that, with the column of x, makes the block larger and still regular."""
        return next((y for y in self.usable if y not in self.instruments and self.bordered(rows, y, x)), None)

    def error(self, rows: Matrix) -> Vector:
        """The node's error as a combination of variables, times the block's determinant (Cramer's rule)."""
        family = (*self.parents, self.node)
        cofactors = (_minor(rows, self.instruments, family[:i] + family[i + 1 :]) for i in range(len(family)))
        return {x: value * (-1) ** i for i, (x, value) in enumerate(zip(family, cofactors, strict=True))}


@dataclass
class Stratum:
    """The steps that settle one covariance, as polynomials that settle those like it.

    Take any covariance where all the `zeros` vanish and `test` does not. It is in the model if and only if `is_inside`.
    """

    graph: Graph
    blocks: list[_Block] = field(default_factory=list)
    # The node whose equations have no solution, and the instrument that contradicts the others.
    conflict: tuple[_Block, str] | None = None

    def __post_init__(self) -> None:
        self._reached = half_trek_reach(self.graph)

    @property
    def is_inside(self) -> bool:
        return self.conflict is None

    @classmethod
    def at(cls, graph: Graph, covariance: State) -> "Stratum | None":
        """None if the equations have no solution once some free weights are zero, which settles nothing."""
        found, errors, is_forced = cls(graph), Matrix(), True
        while pending := [v for v in graph.topological_order() if v not in errors]:
            stalled = []
            for v in pending:
                block, rows = found._block(v, errors, covariance)
                if (y := block.first_border(rows, v)) is not None:
                    found.conflict = block, y
                    return found if is_forced else None
                if len(block.parents) < len(graph.parents(v)):
                    stalled.append((block, rows))
                else:
                    found._add(block, rows, errors)
            if len(stalled) == len(pending):
                found._add(*stalled[0], errors)
                is_forced = False
        return found

    def _rows(self, v: str, usable: Sequence[str], errors: Matrix, covariance: State) -> Matrix:
        """The covariances of each instrument with the node and its parents."""
        family = (*self.graph._parents[v], v)
        instruments = {y: errors[y] if y in self._reached[v] else {y: 1} for y in usable}
        return {y: {x: dot(weights, covariance[x]) for x in family} for y, weights in instruments.items()}

    def _block(self, v: str, errors: Matrix, covariance: State) -> tuple[_Block, Matrix]:
        """A largest regular block of the node's equations, with the errors that are known."""
        others = (y for y in self.graph.nodes if y != v and y not in self.graph._spouses[v])
        usable = tuple(y for y in others if y in errors or y not in self._reached[v])
        block, rows = _Block(v, usable), self._rows(v, usable, errors, covariance)
        for x in self.graph._parents[v]:
            if (y := block.first_border(rows, x)) is not None:
                block = _Block(v, usable, (*block.instruments, y), (*block.parents, x))
        return block, rows

    def _add(self, block: _Block, rows: Matrix, errors: Matrix) -> None:
        self.blocks.append(block)
        errors[block.node] = block.error(rows)

    def errors(self, covariance: State) -> Matrix:
        errors = Matrix()
        for block in self.blocks:
            errors[block.node] = block.error(self._rows(block.node, block.instruments, errors, covariance))
        return errors

    def zeros(self, covariance: State) -> Iterator[Number]:
        """They say that the errors are uncorrelated, or that no other parent can mend the conflict."""
        errors = self.errors(covariance)
        if self.conflict is not None:
            block, y = self.conflict
            rows = self._rows(block.node, (*block.instruments, y), errors, covariance)
            yield from (block.bordered(rows, y, x) for x in self.graph._parents[block.node] if x not in block.parents)
        for block in self.blocks if self.is_inside else ():
            rows = self._rows(block.node, block.usable, errors, covariance)
            yield from (block.bordered(rows, y, block.node) for y in block.usable if y not in block.instruments)

    def test(self, covariance: State) -> list[Number]:
        """The product of the blocks' determinants, and of the minor that shows any conflict."""
        errors = self.errors(covariance)
        factors = [error[v] for v, error in errors.items()]
        if self.conflict is not None:
            block, y = self.conflict
            rows = self._rows(block.node, (*block.instruments, y), errors, covariance)
            factors.append(block.bordered(rows, y, block.node))
        return [math.prod(factors)]

    def section(self) -> Graph:
        """The graph without the arrows whose weights were set to zero."""
        used = {block.node: block.parents for block in self.blocks}
        edges = (edge for edge in self.graph.edges if edge.arrow != "->" or edge.u in used[edge.v])
        return Graph.from_edges(edges, nodes=self.graph.nodes)
