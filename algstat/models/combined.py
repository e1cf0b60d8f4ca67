"""Intersections and unions of models."""

from collections.abc import Iterator, Sequence
from functools import cached_property, reduce
from itertools import product
from math import prod
from typing import Any

import sympy

from ..answers import Answer
from ..errors import LimitError, ModelError
from ..exact.numbers import Number
from ..graphs import Independence
from ..notation.symbols import Coordinate
from .base import Model
from .constraints import Constraint, Constraints
from .embedded import in_one_space
from .equivalents import MaybeEquivalent
from .gaussians.minors import VanishingMinor
from .spaces import Point, State
from .stated import StatedModel
from .statements import IndependenceModel

MAX_UNION_EQUATIONS = 20_000


class Combination(Model):
    joiner: str

    def __init__(self, first: Model, second: Model) -> None:
        pair = in_one_space(first, second)
        self.space = pair[0].space
        self.parts: tuple[Model, ...] = tuple(
            part for model in pair for part in (model.parts if isinstance(model, type(self)) else [model])
        )

    @property
    def definition(self) -> str:
        return f" {self.joiner} ".join(f"[{part.definition}]" for part in self.parts)

    @property
    def shown_definition(self) -> tuple[Any, ...]:
        pieces = [piece for part in self.parts for piece in (f" {self.joiner} ", ("[", part.shown_definition, "]"))]
        return tuple(pieces[1:])

    @property
    def fingerprint(self) -> str:
        return f" {self.joiner} ".join(f"[{part.fingerprint}]" for part in self.parts)


class Intersection(MaybeEquivalent, Combination):
    """The points that lie in all of `parts`."""

    joiner = "and"
    reading = "Intersection of models"

    @property
    def is_implicit(self) -> bool:  # type: ignore[override]
        return all(part.is_implicit for part in self.parts)

    def equations(self, state: State) -> Iterator[Number]:
        return (value for part in self.parts for value in part.equations(state))

    def slacks(self, state: State) -> Iterator[tuple[Number, bool]]:
        return (slack for part in self.parts for slack in part.slacks(state))

    def constraints(self) -> Constraints:
        found = [constraint for part in self.parts for constraint in part.constraints().by_statement]
        # Other statements, such as Verma constraints, mean different polynomials in different models.
        universal = Independence | VanishingMinor | Coordinate
        return Constraints({c.statement if isinstance(c.statement, universal) else id(c): c for c in found}.values())

    def inequalities(self) -> tuple[sympy.Basic, ...]:
        return tuple(relation for part in self.parts for relation in part.inequalities())

    def violation(self, point: Point) -> str | None:
        return next(filter(None, (part.violation(point) for part in self.parts)), None)

    def implies(self, statement: Independence) -> bool:
        return any(part.implies(statement) for part in self.parts)

    def near(self, point: Point) -> Model:
        if self.equivalent is not None:
            return self.equivalent.near(point)
        parts = [part.near(point) for part in self.parts]
        return self if parts == list(self.parts) else reduce(Intersection, parts)

    @cached_property
    def equivalent(self) -> Model | None:
        """A single model that is proved to be the same, if one is found."""
        for part in self.parts:
            if all(other is part or other.includes(part) for other in self.parts):
                return part
        if all(isinstance(part, IndependenceModel) for part in self.parts):
            statements = (s for part in self.parts if isinstance(part, IndependenceModel) for s in part.statements)
            return StatedModel(self.space, statements).equivalent
        return None


class Union(Combination):
    """The points that lie in any of `parts`."""

    joiner = "or"
    reading = "Union of models"

    @cached_property
    def is_implicit(self) -> bool:  # type: ignore[override]
        return all(part.is_implicit and not part.inequalities() for part in self.parts)

    def equations(self, state: State) -> Iterator[Number]:
        return map(prod, _choices([list(part.equations(state)) for part in self.parts]))

    def constraints(self) -> Constraints:
        """Products of one constraint from each part."""
        choices = _choices([part.constraints() for part in self.parts])
        return Constraints(Constraint.of(sympy.Mul(*polynomials)) for polynomials in choices)

    def violation(self, point: Point) -> str | None:
        reasons = [part.violation(point) for part in self.parts]
        return "; and ".join(filter(None, reasons)) if all(reasons) else None

    def implies(self, statement: Independence) -> bool:
        return all(part.implies(statement) for part in self.parts)

    def includes(self, other: Model) -> Answer | None:
        return next(filter(None, (part.includes(other) for part in self.parts)), None)

    def near(self, point: Point) -> Model:
        """The union of the parts that come near the point, and lie in no other."""
        parts = [part for part in self.parts if part.violation(point) is None and not _is_cut_off(part, point)]
        for part in list(parts):
            if any(other is not part and other.includes(part) for other in parts):
                parts.remove(part)
        if not parts:
            raise ModelError("The point is in no part of the union.")
        return self if len(parts) == len(self.parts) else reduce(Union, (part.near(point) for part in parts))


def _choices(equations: Sequence[Sequence[Any]]) -> Iterator[tuple[Any, ...]]:
    if prod(map(len, equations)) > MAX_UNION_EQUATIONS:
        raise LimitError(
            f"The union's equations, the products of one from each part, are more than the limit of "
            f"{MAX_UNION_EQUATIONS:,}. Ask about its `.parts`."
        )
    return product(*equations)


def _is_cut_off(model: Model, point: Point) -> bool:
    return any(value < 0 for value, _ in model.slacks(point.state))
