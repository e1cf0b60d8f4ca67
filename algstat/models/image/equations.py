"""Equations that vanish on an image, and the choice of as many independent ones as its codimension."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

from ...exact.duals import dual_variables, gradient
from ...exact.echelon import independent_rows
from ...exact.linear import Vector, dot
from ...exact.numbers import Number, PrimeField
from ...exact.polynomials import Term, evaluate
from ...exact.relations import random_solution
from ...notation.fragments import Fragment, Paragraph
from ..charts import Equations
from ..constraints import Constraint
from ..spaces import Point, Space, State
from .homogeneous import Homogeneous


@dataclass(frozen=True, eq=False)
class Relation:
    """A polynomial in homogeneous coordinates, as an equation."""

    coordinates: Homogeneous
    terms: list[Term]

    def __call__(self, state: State) -> list[Number]:
        return [evaluate(self.terms, self.coordinates.vector(state))]


@dataclass(frozen=True)
class Chosen:
    """Some of the values of some equations."""

    parts: Sequence[tuple[Equations, list[int]]]

    def __call__(self, state: State) -> Iterator[Number]:
        for equations, indices in self.parts:
            values = list(equations(state))
            yield from (values[index] for index in indices)


class Rank:
    """Gathers equations whose gradients at a point are independent modulo a prime, and so over the rationals."""

    def __init__(self, space: Space, point: Point, goal: int, field: PrimeField) -> None:
        self.field = field
        self.goal = goal
        self.columns = range(space.dimension)
        self.state = space.chart(point)(dual_variables(field, space.parameters(point.state)))
        self.rows: list[Vector] = []
        self.parts: dict[Any, list[int]] = {}

    @property
    def missing(self) -> int:
        return self.goal - len(self.rows)

    def extend(self, candidates: Iterable[Equations]) -> list[Equations]:
        """Take candidates until the goal is reached. Returns those that raised the rank."""
        if not self.missing:
            return []
        rows = ((part, i, gradient(value)) for part in candidates for i, value in enumerate(part(self.state)))
        useful: dict[Equations, None] = {}
        while self.missing:
            # A gradient that is orthogonal to a random common tangent adds nothing.
            tangent = random_solution(self.rows, self.columns, self.field)
            if not (batch := list(islice((row for row in rows if dot(row[2], tangent)), self.missing))):
                break
            known = len(self.rows)
            for index in independent_rows(self.rows + [row for *_, row in batch], self.field)[known:]:
                part, position, row = batch[index - known]
                self.rows.append(row)
                self.parts.setdefault(part, []).append(position)
                useful[part] = None
        return list(useful)


class Unfound(Constraint):
    """The note that a list of constraints is short of the codimension."""

    def __init__(self, missing: int) -> None:
        super().__init__(f"{missing} more independent constraints, of high degree, were not found", tuple, count=0)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Paragraph(f"{self.statement}. vanishing_ideal(budget=...) searches for longer.")
