"""Sparse linear algebra. A vector is a dict that leaves out its zeros; a matrix is a dict or a list of rows."""

import heapq
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..budget import Budget
from .numbers import Field, Number, PrimeField
from .truncated import constant

Vector = dict[Any, Number]


def add_multiple(target: Vector, scale: Number, source: Mapping[Any, Number]) -> None:
    """target += scale * source, in place."""
    is_plain = type(scale) is int and scale == 1
    for key, value in source.items():
        term = value if is_plain else scale * value
        if key in target:
            term = target[key] + term
        if term:
            target[key] = term
        else:
            target.pop(key, None)


def combination(weights: Mapping[Any, Number], rows: Any) -> Vector:
    """The sum of weights[key] * rows[key]."""
    total: Vector = {}
    for key, weight in weights.items():
        if weight and rows[key]:
            add_multiple(total, weight, rows[key])
    return total


def dot(first: Mapping[Any, Number], second: Mapping[Any, Number]) -> Number:
    if len(first) > len(second):
        first, second = second, first
    total = 0
    for key, value in first.items():
        if key in second:
            total = value * second[key] + total if total else value * second[key]
    return total


def transposed(rows: Iterable[tuple[Any, Mapping[Any, Number]]]) -> dict[Any, Vector]:
    columns: dict[Any, Vector] = {}
    for key, row in rows:
        for column, value in row.items():
            columns.setdefault(column, {})[key] = value
    return columns


def _blocks(rows: Sequence[Vector]) -> Iterable[tuple[list[Vector], set[Any]]]:
    """The groups of rows that are linked by shared columns, with those columns."""
    rows_in = transposed(enumerate(rows))
    unseen = {index for index, row in enumerate(rows) if row}
    while unseen:
        block, columns = [unseen.pop()], set[Any]()
        for index in block:
            for column in rows[index].keys() - columns:
                columns.add(column)
                linked = unseen.intersection(rows_in[column])
                unseen -= linked
                block.extend(linked)
        yield [rows[index] for index in block], columns


def _dense(rows: Sequence[Vector], columns: Sequence[Any], field: Field, budget: Budget | None) -> Any:
    if budget is not None:
        cost = 1e-9 if isinstance(field, PrimeField) else 2e-8
        budget.spend(len(rows) * len(columns) * (2e-7 + cost * min(len(rows), len(columns))))
    position = {column: index for index, column in enumerate(columns)}
    matrix = field.matrix(len(rows), len(columns))
    for i, row in enumerate(rows):
        for column, value in row.items():
            matrix[i, position[column]] = value
    return matrix


def row_reduce(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> dict[Any, Vector]:
    """The reduced row echelon form, as a map from each pivot to its row. Smaller columns become pivots first."""
    reduced = {}
    for block, used in _blocks(rows):
        columns = sorted(used)
        if len(block) == 1:
            scale = 1 / field(block[0][columns[0]])
            reduced[columns[0]] = {column: block[0][column] * scale for column in columns}
            continue
        echelon, rank = _dense(block, columns, field, budget).rref()
        for i in range(rank):
            row = {column: value for j, column in enumerate(columns) if (value := echelon[i, j])}
            reduced[next(iter(row))] = row
    return dict(sorted(reduced.items()))


def pivots(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> list[Any]:
    """The pivots of `row_reduce`, without the cost of reading its rows."""
    found = []
    for block, used in _blocks(rows):
        columns = sorted(used)
        if len(block) == 1:
            found.append(columns[0])
            continue
        echelon, rank = _dense(block, columns, field, budget).rref()
        j = 0
        for i in range(rank):
            while not echelon[i, j]:
                j += 1
            found.append(columns[j])
    return sorted(found)


def independent_rows(rows: Sequence[Vector], field: Field, budget: Budget | None = None) -> list[int]:
    """The indices of a basis of the rows; earlier rows are preferred."""
    return pivots(list(transposed(enumerate(rows)).values()), field, budget)


class Elimination:
    """Gaussian elimination of a sparse square matrix, over any number, in an order that keeps it sparse.

    Only the rows and columns in `keys` are read. Pivots come from the diagonal, which is safe for a positive definite
    matrix and for one whose constant part is the identity; `ZeroDivisionError` reports one that is not invertible.
    """

    def __init__(self, matrix: Mapping[Any, Mapping[Any, Number]], keys: Iterable[Any]) -> None:
        position = {key: index for index, key in enumerate(keys)}
        rows = {key: _restricted(matrix[key], position) for key in position}
        users = {column: set(used) for column, used in transposed(rows.items()).items()}
        queue = [(len(row), position[key], key) for key, row in rows.items()]
        heapq.heapify(queue)
        self.steps: list[tuple[Any, Number, Vector, Vector]] = []
        while queue:
            length, _, key = heapq.heappop(queue)
            if key not in rows or length != len(rows[key]):
                continue
            row = rows.pop(key)
            if not constant(pivot := row.pop(key, 0)):
                raise ZeroDivisionError("zero pivot")
            inverse, multipliers = 1 / pivot, {}
            for other in sorted(users[key].intersection(rows), key=position.__getitem__):
                if key in rows[other]:
                    multipliers[other] = -(rows[other].pop(key) * inverse)
                    add_multiple(rows[other], multipliers[other], row)
                    for column in row:
                        users[column].add(other)
                    heapq.heappush(queue, (len(rows[other]), position[other], other))
            self.steps.append((key, inverse, row, multipliers))

    def solve(self, right_side: Mapping[Any, Number]) -> Vector:
        rest = dict(right_side)
        for key, _, _, multipliers in self.steps:
            if key in rest:
                add_multiple(rest, rest[key], multipliers)
        solution: Vector = {}
        for key, inverse, row, _ in reversed(self.steps):
            if value := rest.get(key, 0) - dot(row, solution):
                solution[key] = value * inverse
        return solution

    def inverse(self) -> dict[Any, Vector]:
        """The columns of the inverse, which are its rows if the matrix is symmetric."""
        return {key: self.solve({key: 1}) for key, *_ in self.steps}


def _restricted(row: Mapping[Any, Number], keys: Mapping[Any, int]) -> Vector:
    if len(row) <= len(keys):
        return {key: value for key, value in row.items() if key in keys}
    return {key: row[key] for key in keys if key in row}
