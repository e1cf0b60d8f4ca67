"""Small dense matrices over any number, as lists of rows.

Pivots are chosen once, at a point. Elimination with them is then a rational map that is defined near that point.
"""

from collections.abc import Sequence

from .numbers import Number

Dense = Sequence[Sequence[Number]]
Pivots = Sequence[tuple[int, int]]


def _eliminate(rows: list[list[Number]], row: int, column: int, others: Sequence[int]) -> None:
    if not rows[row][column]:
        raise ZeroDivisionError("zero pivot")
    inverse = 1 / rows[row][column]
    rows[row] = [value * inverse if value else 0 for value in rows[row]]
    for other in others:
        if other != row and (scale := rows[other][column]):
            rows[other] = [a - b * scale if b else a for a, b in zip(rows[other], rows[row], strict=True)]


def find_pivots(matrix: Dense) -> list[tuple[int, int]]:
    """The row and column of as many pivots as the rank of a matrix of exact numbers. Earlier rows are preferred."""
    rows, unused, found = [list(row) for row in matrix], list(range(len(matrix))), []
    for column in range(len(rows[0]) if rows else 0):
        if (row := next((row for row in unused if rows[row][column]), None)) is not None:
            unused.remove(row)
            _eliminate(rows, row, column, unused)
            found.append((row, column))
    return found


def schur_complement(matrix: Dense, pivots: Pivots) -> list[Number]:
    """The entries that elimination leaves. All vanish exactly where the rank is the number of pivots."""
    rows, unused = [list(row) for row in matrix], list(range(len(matrix)))
    for row, column in pivots:
        unused.remove(row)
        _eliminate(rows, row, column, unused)
    used = {column for _, column in pivots}
    return [value for row in unused for column, value in enumerate(rows[row]) if column not in used]


def solve_augmented(matrix: Dense) -> list[Number]:
    """The x with A x = b, for the matrix (A | b), where A has no leading principal minor that is zero."""
    rows = [list(row) for row in matrix]
    for index in range(len(rows)):
        _eliminate(rows, index, index, range(len(rows)))
    return [row[-1] for row in rows]


def leading_minors(matrix: Dense) -> list[Number]:
    """The leading principal minors, with no division (Berkowitz). The last is the determinant."""
    characteristic: list[Number] = [1]
    minors = []
    for size, row in enumerate(matrix):
        column, toeplitz = [matrix[i][size] for i in range(size)], [1, -row[size]]
        for step in range(size):
            if step:
                column = [_dot(matrix[i], column) for i in range(size)]
            toeplitz.append(-_dot(row, column))
        characteristic = [_dot(toeplitz[k::-1], characteristic) for k in range(size + 2)]
        minors.append(characteristic[-1] if size % 2 else -characteristic[-1])
    return minors


def _dot(first: Sequence[Number], second: Sequence[Number]) -> Number:
    return sum(a * b for a, b in zip(first, second, strict=False) if a and b)


def minor(matrix: Dense) -> Number:
    """The determinant, with no division."""
    if len(matrix) == 2:
        return matrix[0][0] * matrix[1][1] - matrix[0][1] * matrix[1][0]
    return leading_minors(matrix)[-1]
