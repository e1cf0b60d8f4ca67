"""Linear algebra on sparse vectors whose entries may be algebraic numbers."""

from collections.abc import Iterable, Sequence

from ...exact.linear import Vector, add_multiple
from ...exact.numbers import Rational


class Span:
    """The span of some sparse vectors over any field, in reduced echelon form."""

    def __init__(self, vectors: Iterable[Vector] = ()) -> None:
        self.rows: dict[int, Vector] = {}
        for vector in vectors:
            self.add(vector)

    def _rest(self, vector: Vector) -> Vector:
        rest = {key: value for key, value in vector.items() if value}
        for pivot in self.rows.keys() & rest.keys():
            add_multiple(rest, -rest[pivot], self.rows[pivot])
        return rest

    def __contains__(self, vector: Vector) -> bool:
        return not self._rest(vector)

    def __len__(self) -> int:
        return len(self.rows)

    def add(self, vector: Vector) -> bool:
        """Whether the vector was new."""
        if not (rest := self._rest(vector)):
            return False
        scale = Rational(1) / rest[pivot := min(rest)]
        rest = {key: value * scale for key, value in rest.items()}
        for row in self.rows.values():
            if pivot in row:
                add_multiple(row, -row[pivot], rest)
        self.rows[pivot] = rest
        return True

    def kernel(self, size: int) -> list[Vector]:
        """A basis of the vectors that are orthogonal to the span."""
        return [
            {free: Rational(1)} | {pivot: -row[free] for pivot, row in self.rows.items() if free in row}
            for free in range(size)
            if free not in self.rows
        ]


def inverse(rows: Sequence[Vector]) -> list[Vector]:
    size = len(rows)
    joined = Span(row | {size + place: Rational(1)} for place, row in enumerate(rows)).rows
    return [{key - size: value for key, value in joined[place].items() if key >= size} for place in range(size)]


def axes(size: int) -> list[Vector]:
    return [{index: Rational(1)} for index in range(size)]
