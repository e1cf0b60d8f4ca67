"""Echelon forms of sparse matrices over a field.

A matrix splits into blocks that share no column. Each is reduced sparsely, which is far quicker for the nearly
triangular Jacobians of graphs. A block of short entries that fills in goes to flint instead.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from ..budget import Budget
from .linear import Vector, add_multiple, transposed
from .numbers import QQ, Field, height

SECONDS_PER_ENTRY = 3e-7
SECONDS_PER_DENSE_STEP = 1e-9
# How many times dearer than a residue's a dense step with rationals is taken to be.
RATIONAL_STEPS = 5
# With longer entries flint is no faster, and its one call cannot be interrupted.
SHORT_BITS = 64
DOUBLING_BITS = 100


def row_reduce(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> dict[Any, Vector]:
    """The reduced row echelon form, as a map from each pivot to its row. Smaller columns become pivots first.

    >>> row_reduce([{"x": 2, "y": 2}, {"x": 1, "y": 2, "z": 1}], QQ)
    {'x': {'x': 1, 'z': -1}, 'y': {'y': 1, 'z': 1}}
    """
    reduced = {}
    for block in _blocks(rows, field, budget):
        for pivot, row in block.reduced().items():
            reduced[block.columns[pivot]] = {block.columns[j]: row[j] for j in sorted(row)}
    return dict(sorted(reduced.items()))


def pivots(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> list[Any]:
    """The pivots of `row_reduce`, without the cost of its rows."""
    return sorted(block.columns[pivot] for block in _blocks(rows, field, budget) for pivot in block.pivots())


def independent_rows(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> list[int]:
    """The indices of a basis of the rows; earlier rows are preferred."""
    return pivots(list(transposed(enumerate(rows)).values()), field, budget)


class _FilledIn(Exception):
    """Sparse elimination has cost as much as dense elimination would."""


class _Block:
    """Rows that are linked by shared columns. Within it, a column is its position in `columns`."""

    def __init__(self, rows: Sequence[Vector], columns: Sequence[Any], field: Field, budget: Budget) -> None:
        self.columns, self.field, self.budget = columns, field, budget
        position = {column: index for index, column in enumerate(columns)}
        self.rows = [{position[key]: x for key, value in row.items() if (x := field(value))} for row in rows]
        self.dense_steps = SECONDS_PER_DENSE_STEP * len(rows) * len(columns) * min(len(rows), len(columns))
        self.allowance = 0.0
        self.is_short = field is not QQ or all(height(x) <= SHORT_BITS for row in self.rows for x in row.values())
        self.dense_entries = SECONDS_PER_ENTRY * len(rows) * len(columns)

    def pivots(self) -> list[int]:
        self.allowance = self.dense_steps + SECONDS_PER_ENTRY * sum(map(len, self.rows))
        try:
            return list(self._sparse_echelon())
        except _FilledIn:
            matrix, rank = self._dense_echelon()
        found = [-1]
        for i in range(rank):
            found.append(next(j for j in range(found[-1] + 1, len(self.columns)) if matrix[i, j]))
        return found[1:]

    def reduced(self) -> dict[int, Vector]:
        self.allowance = self.dense_steps + self.dense_entries
        try:
            echelon = self._sparse_echelon()
            for pivot, row in reversed(echelon.items()):
                for later in row.keys() & echelon.keys() - {pivot}:
                    self._cancel(row, later, echelon[later])
            return echelon
        except _FilledIn:
            matrix, rank = self._dense_echelon()
        rows = ({j: value for j in range(len(self.columns)) if (value := matrix[i, j])} for i in range(rank))
        return {min(row): row for row in rows}

    def _cancel(self, row: Vector, pivot: int, pivot_row: Vector) -> None:
        cost = SECONDS_PER_ENTRY * len(pivot_row)
        self.budget.spend(cost * (1 + height(row[pivot]) / DOUBLING_BITS) ** 1.5 if self.field is QQ else cost)
        self.allowance -= cost
        if self.allowance < 0 and self.is_short:
            raise _FilledIn
        add_multiple(row, -row[pivot], pivot_row)

    def _sparse_echelon(self) -> dict[int, Vector]:
        """Rows that start with a one, by their pivots. The shortest row is the pivot's, since it fills in least."""
        starting_at: list[list[Vector]] = [[] for _ in self.columns]
        for row in filter(None, self.rows):
            starting_at[min(row)].append(dict(row))
        echelon = {}
        for pivot, rows in enumerate(starting_at):
            if rows:
                shortest, *others = sorted(rows, key=len)
                scale = 1 / shortest[pivot]
                echelon[pivot] = {j: value * scale for j, value in shortest.items()}
                for row in others:
                    self._cancel(row, pivot, echelon[pivot])
                    if row:
                        starting_at[min(row)].append(row)
                rows.clear()
        return echelon

    def _dense_echelon(self) -> tuple[Any, int]:
        self.budget.spend(self.dense_steps * (RATIONAL_STEPS if self.field is QQ else 1) + self.dense_entries)
        matrix = self.field.matrix(len(self.rows), len(self.columns))
        for i, row in enumerate(self.rows):
            for j, value in row.items():
                matrix[i, j] = value
        return matrix.rref()


def _blocks(rows: Sequence[Vector], field: Field, budget: Budget | None) -> Iterator[_Block]:
    budget = budget or Budget(math.inf)
    rows_in = transposed(enumerate(rows))
    unseen = {index for index, row in enumerate(rows) if row}
    while unseen:
        members, columns = [unseen.pop()], set[Any]()
        for index in members:
            for column in rows[index].keys() - columns:
                columns.add(column)
                linked = unseen.intersection(rows_in[column])
                unseen -= linked
                members.extend(linked)
        yield _Block([rows[index] for index in members], sorted(columns), field, budget)
