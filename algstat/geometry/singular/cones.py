"""Tangent cones as users see them."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import sympy

from ...answers import Answer, Evidence, Undecided
from ...budget import Budget
from ...models.base import Model
from ...models.spaces import Point
from ...notation.display import Displayed
from ...notation.fragments import Equation, Fragment, Heading, Paragraph
from .closures import germs_and_cones
from .conditions import System
from .descriptions import difference, tidy_bound
from .directions import Directions
from .germs import RealGerm
from .smoothness import linearity
from .solver import RealWork, Unsettled, settled

if TYPE_CHECKING:
    from ..tangents import TangentSpace

Result = TypeVar("Result")

SHOWN = 8
# A curve is shown up to this power of its size.
CURVE_ORDER = 3
# The budget of each part of a brief display.
DISPLAY_SECONDS = 4.0


class Cone(Displayed):
    """The real tangent cone at a singular point or a boundary: the limits of rescaled secants from the point.

    Each property is worked out when it is asked for, on a budget of its own, and is either proved or `Undecided`.

    >>> from algstat import semialgebraic
    >>> x, y = sympy.symbols("x y")
    >>> cone = semialgebraic([y**2 - x**3], [x, y]).tangent_cone()
    >>> cone.description, cone.dimension
    (Eq(y, 0) & (x >= 0), 1)
    >>> cone.contains([1, 0]).witness, bool(cone.contains([-1, 0]))
    ({x: t**2, y: ...t**3}, False)
    """

    title = "Tangent cone"

    def __init__(self, model: Model, point: Point, seconds: float, seed: int, component: int | None = None) -> None:
        self.model = model
        self.point = point
        self._seconds = seconds
        self._seed = seed
        self._component = component

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.model, self.point, self._seconds, self._seed, self._component)

    @cached_property
    def _work(self) -> RealWork:
        return RealWork(Budget(self._seconds), self._seed)

    def _ask(self, question: Callable[[], Result]) -> Result | Undecided:
        self._work.restart(budget := Budget(self._seconds))
        with budget.shown():
            return settled(question)

    def _whole(self) -> Directions:
        return germs_and_cones([], [self.model], self.point, self._work)[1][0]

    @cached_property
    def _directions(self) -> Directions:
        whole = self._whole()
        return whole if self._component is None else self._part(whole, tidy_bound(whole)[self._component])

    def _part(self, whole: Directions, system: System) -> Directions:
        view = whole.germ.view
        return Directions(RealGerm(view, [view.seen(system)], self._work), Evidence("the conditions of the component"))

    @cached_property
    def _systems(self) -> list[System]:
        return tidy_bound(self._directions)

    def _relations(self, system: System) -> list[sympy.Basic]:
        return [condition.relation(self._directions.germ.view.frame.symbols) for condition in system]

    def _described(self) -> list[System]:
        if not self._directions.is_described:
            raise Unsettled(
                "no exact description of the cone was found; `bound` holds on it, and `contains` still works"
            )
        return self._systems

    def contains(self, direction: Any) -> Answer | Undecided:
        """Whether a direction, a sequence or a mapping whose missing coordinates are zero, lies in the cone.

        The witness of a "yes" is the start of a curve in the model, in a small positive `t`. That of a "no" is a
        condition which holds on the cone and fails in the direction, where one does.
        """
        given = self.point.space.direction(direction, self.point)

        def question() -> Answer:
            view = self._directions.germ.view
            field, framed = view.frame.vector(given)
            vector = view.vector(field, framed)
            verdict = self._directions.verdict(field, vector, 1 if self._directions.germ.has_hidden else CURVE_ORDER)
            if verdict.failed:
                return Answer(
                    False, Evidence(verdict.method), sympy.Or(*self._relations(view.in_frame(verdict.failed)))
                )
            return Answer(verdict.holds, Evidence(verdict.method), verdict.arc and view.curve(verdict.arc, vector))

        return self._ask(question)

    def __contains__(self, direction: Any) -> bool:
        return bool(self.contains(direction))

    @cached_property
    def bound(self) -> sympy.Basic | Undecided:
        """Equations and inequalities that hold on the cone. They are its `description` where that is found."""
        return self._ask(lambda: sympy.Or(*(sympy.And(*self._relations(system)) for system in self._systems)))

    @cached_property
    def description(self) -> sympy.Basic | Undecided:
        """Equations and inequalities in the coordinates that hold exactly on the cone."""
        found = self._ask(self._described)
        return found if isinstance(found, Undecided) else self.bound

    @cached_property
    def components(self) -> tuple["Cone", ...] | Undecided:
        """Cones whose union is this one: one for each alternative of the description."""

        def question() -> tuple[Cone, ...]:
            if len(systems := self._described()) <= 1 or self._component is not None:
                return (self,)
            parts = [type(self)(self.model, self.point, self._seconds, self._seed, k) for k in range(len(systems))]
            for part, system in zip(parts, systems, strict=True):
                part._work, part._directions = self._work, self._part(self._directions, system)
            return tuple(parts)

        return self._ask(question)

    @cached_property
    def dimension(self) -> int | Undecided:
        """The real dimension."""
        known = self.model.known_dimension()
        return self._ask(lambda: self._directions.dimension(self.point.space.dimension if known is None else known))

    def span(self) -> "TangentSpace | Undecided":
        """The tangent space: the least linear space that holds the cone."""
        from ..tangents import TangentSpace

        def question() -> TangentSpace:
            cone = self._directions
            field, span = cone.span()
            rows = ([row.get(index, 0) for index in range(cone.size)] for row in span.rows.values())
            evidence = Evidence("real curves span it, and no arc of the model leaves it")
            return TangentSpace.spanned_by(self.point, [cone.germ.view.direction(field, row) for row in rows], evidence)

        return self._ask(question)

    def is_linear(self) -> Answer | Undecided:
        """Whether the cone is a linear space. The witness of a "no" is a direction of the span that it lacks."""
        return self._ask(lambda: linearity(self._directions))

    def __eq__(self, other: object) -> Answer | Undecided:  # type: ignore[override]
        """Whether two cones, or a cone and a tangent space, hold the same directions."""
        from ..tangents import TangentSpace

        if not isinstance(other, Cone | TangentSpace):
            return NotImplemented
        if self.point.space.signature != other.point.space.signature:
            return Answer(False, Evidence("the cones lie in different spaces"))
        if isinstance(other, Cone):
            return self._equals(other)
        span = self.span()
        if isinstance(span, Undecided):
            return span
        return self.is_linear() if span == other else Answer(False, Evidence("the cone spans another space"))

    def _equals(self, other: "Cone") -> Answer | Undecided:
        if self._identity == other._identity:
            return Answer(True, Evidence("the cones are those of one model at one point"))
        if not isinstance(self.description, Undecided) and not isinstance(other.description, Undecided):
            return self._ask(lambda: self._has_description_of(other))
        for own, rival in (self, other), (other, self):
            found = own._ask(lambda own=own, rival=rival: own._direction_outside(rival))  # type: ignore[misc]
            if isinstance(found, dict):
                return Answer(False, Evidence("a direction lies in only one of the cones"), found)
        return Undecided("no direction tells the cones apart, but they were not both described")

    @property
    def _identity(self) -> object:
        # How a cone is cut into components may depend on the search.
        part = None if self._component is None else (self._component, self._seconds, self._seed)
        return type(self), self.model.fingerprint, dict(self.point), part

    def _direction_outside(self, other: "Cone") -> dict[sympy.Symbol, sympy.Expr] | None:
        for sample, _ in self._directions.samples():
            direction = self._directions.germ.view.direction(*sample)
            if isinstance(answer := other.contains(direction), Answer) and not answer:
                return direction
        return None

    def _has_description_of(self, other: "Cone") -> Answer:
        witness = difference(self._directions, self._systems, other._directions, other._systems)
        if witness is None:
            return Answer(True, Evidence("the descriptions of the cones have the same real solutions"))
        return Answer(False, Evidence("a direction lies in only one of the cones"), witness)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        if brief and self._seconds > DISPLAY_SECONDS and self._component is None and "_systems" not in vars(self):
            yield from type(self)(self.model, self.point, DISPLAY_SECONDS, self._seed).fragments(brief)
            return
        dimension, systems = self.dimension, self._ask(lambda: self._systems)
        size = "" if isinstance(dimension, Undecided) else f" of dimension {dimension}"
        count = self.point.space.dimension
        yield Heading(f"{self.title}{size} in {count:,} coordinate{'s' * (count != 1)}")
        if isinstance(systems, Undecided):
            yield Paragraph(f"No description was found: {systems.reason}.")
            return
        if not self._directions.is_described:
            yield Paragraph("No exact description was found. The cone lies within this set.")
        for place, system in enumerate(systems[:SHOWN] if brief else systems, 1):
            if len(systems) > 1:
                yield Paragraph(f"Component {place} of {len(systems)}:")
            relations = self._relations(system)
            yield from (
                Equation(r.lhs, 0, r.rel_op.replace("==", "=")) for r in relations[: 2 * SHOWN if brief else None]
            )
            if brief and len(relations) > 2 * SHOWN:
                yield Paragraph(f"... and {len(relations) - 2 * SHOWN:,} more conditions.")
            if not relations:
                yield Paragraph("Every direction.")
