"""Sparse linear algebra. A vector is a dict that leaves out its zeros; a matrix is a dict or a list of rows."""

import heapq
from collections.abc import Iterable, Mapping
from typing import Any

from .numbers import Number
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
