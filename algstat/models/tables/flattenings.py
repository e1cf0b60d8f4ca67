"""What few latent classes imply for a table: low ranks of its flattenings and, for two classes, a pattern of signs."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import combinations, product
from typing import Any

import numpy as np
import sympy

from ...exact.dense import Pivots, find_pivots, minor
from ...exact.numbers import Number
from ...exact.polynomials import PolynomialRing, determinant
from ...notation.fragments import Equation, Fragment, Paragraph
from ...notation.latex import math_name
from ..charts import Equations
from ..constraints import SHOWN_TERMS, Constraint
from ..independence import cell_ring
from ..spaces import State, TableSpace

MOST_CELLS_ACROSS = 4


@dataclass(frozen=True, repr=False)
class Flattening:
    """At each level of `given`, the table of `rows` by `columns` has at most this rank."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    given: tuple[str, ...]
    rank: int

    def __repr__(self) -> str:
        given = f" given {', '.join(self.given)}" if self.given else ""
        return f"rank of ({', '.join(self.rows)}) by ({', '.join(self.columns)}){given} is at most {self.rank}"

    def latex(self) -> str:
        rows, columns, given = (", ".join(map(math_name, side)) for side in (self.rows, self.columns, self.given))
        given = rf" \mid {given}" if given else ""
        return rf"\operatorname{{rank}} p({rows}; {columns}{given}) \leq {self.rank}"

    def matrices(self, state: State) -> list[list[list[Number]]]:
        names = self.given + self.rows + self.columns
        table = state.margin(names).aligned(names)
        slices, columns = math.prod(table.shape[: len(self.given)]), math.prod(table.shape[-len(self.columns) :])
        return table.reshape(slices, -1, columns).tolist()

    def bordered(self, index: int, pivots: Pivots, state: State) -> list[Number]:
        """The minors of one slice that have the pivots' rows and columns, and one more of each."""
        matrix, (rows, columns) = self.matrices(state)[index], zip(*pivots, strict=True)
        minors = []
        for row in (row for row in range(len(matrix)) if row not in rows):
            # Expand along the new column: its cofactors are the same for every column.
            block = [[matrix[i][j] for j in columns] for i in (*rows, row)]
            cofactors = [minor(block[:k] + block[k + 1 :]) * (-1) ** k for k in range(len(block))]
            for column in (column for column in range(len(matrix[0])) if column not in columns):
                minors.append(sum(x * matrix[i][column] for x, i in zip(cofactors, (*rows, row), strict=True)))
        return minors

    def near(self, state: State) -> Iterator[Equations]:
        """Equations for each slice that has the full rank at an exact state."""
        for index, matrix in enumerate(self.matrices(state)):
            if len(pivots := find_pivots(matrix)) >= self.rank:
                yield partial(self.bordered, index, pivots[: self.rank])

    def symbolic(self, space: TableSpace, terms: int) -> tuple[PolynomialRing, list[list[list[Any]]]]:
        ring = cell_ring(space, terms)
        return ring, self.matrices(space.state(list(ring.generators.values())))

    def minors(self, space: TableSpace, terms: int) -> list[sympy.Expr]:
        (ring, matrices), size = self.symbolic(space, terms), self.rank + 1
        return [
            ring.expression(determinant([[row[j] for j in columns] for row in rows]))
            for matrix in matrices
            for rows, columns in product(combinations(matrix, size), combinations(range(len(matrix[0])), size))
        ]


class Minors(Constraint):
    """The minors of a flattening. A report shows the first as a determinant, since the others differ only in levels."""

    def __init__(self, flattening: Flattening, space: TableSpace) -> None:
        self.space, self.size = space, flattening.rank + 1
        sides = flattening.rows, flattening.columns
        count = space.cells(flattening.given) * math.prod(math.comb(space.cells(side), self.size) for side in sides)
        self.summed = space.cells(space.variables) // space.cells(sum(sides, flattening.given))
        terms = math.factorial(self.size) * self.summed**self.size
        super().__init__(flattening, partial(flattening.minors, space, count * terms), count=count, terms=terms)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        is_short = self.count * self.terms <= SHOWN_TERMS
        if brief or is_short or self.size * self.summed > MOST_CELLS_ACROSS:
            yield from super().fragments(brief)
            return
        ring, (matrix, *_) = self.statement.symbolic(self.space, 0)
        block = [[ring.expression(entry) for entry in row[: self.size]] for row in matrix[: self.size]]
        yield Equation(sympy.Determinant(sympy.ImmutableMatrix(block)), label=self.statement)
        if self.count > 1:
            yield Paragraph(f"The same holds for each of its {self.count:,} minors of that size.")


def has_mixed_signs(table: np.ndarray) -> bool:
    """Whether an exact table has 2 by 2 slices whose determinants rule out a mixture of two independences.

    In such a mixture each determinant has the sign of a product, with one factor for each axis and pair of its levels.
    """
    import networkx

    # An edge joins choices of sign that exclude each other, so the choices can be made if the graph is bipartite.
    exclusions = networkx.Graph()
    sides = [(axis, pair) for axis, count in enumerate(table.shape) for pair in combinations(range(count), 2)]
    exclusions.add_edges_from(((side, 1), (side, -1)) for side in sides)
    for first, second in combinations(sides, 2):
        if first[0] != second[0]:
            slices = np.moveaxis(table, (first[0], second[0]), (0, 1))[np.ix_(first[1], second[1])].reshape(4, -1)
            signs = {1 if value > 0 else -1 for value in slices[0] * slices[3] - slices[1] * slices[2] if value}
            exclusions.add_edges_from(((first, 1), (second, -sign)) for sign in signs)
    return not networkx.is_bipartite(exclusions)
