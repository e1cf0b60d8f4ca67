"""Proving that a model is smooth at a point, and deciding whether two manifolds meet cleanly.

Let two manifolds have tangent spaces that meet in T. A maximal independent subset of their equations defines a
manifold N, with tangent space T, that contains their intersection. If a remaining equation is not zero on N, the
directions where its leading form is not zero lie in both tangent spaces but not in the intersection's cone: the
models overlap. Otherwise the intersection is N.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import reduce
from itertools import chain

from ...answers import Evidence, Undecided
from ...budget import Budget, OutOfBudget
from ...errors import LimitError
from ...exact.echelon import independent_rows
from ...exact.numbers import NoSquareRoot
from ...models import Model, Point
from ...models.charts import Equations
from ...models.combined import Intersection, Union
from ...models.spaces import State
from ..work import Work
from .contact import OPEN_ENDED_SHARE, Contact, Search
from .germs import Germ, Locus, joined

QUICK_STEPS = 2


@dataclass(frozen=True)
class Manifold:
    """A model near a point where it is shown to be smooth.

    The model is `locus` there. Within the whole space, `equations` define it and have the rank of its codimension.
    """

    model: Model
    point: Point
    locus: Locus
    dimension: int
    equations: Equations
    evidence: Evidence
    project: Callable[[State], State] | None = None
    _equations_on: dict[Model, Equations] = field(default_factory=dict)

    def germ(self, work: Work) -> Germ:
        return Germ(self.locus, work.field, work.budget)

    def equations_on(self, other: "Manifold") -> Equations:
        if other.model not in self._equations_on:
            self._equations_on[other.model] = self.model.equations_on(other.model) or self.equations
        return self._equations_on[other.model]


def ambient(point: Point) -> Locus:
    return Locus(point.space.chart(point), point.space.parameters(point.state))


def smooth_germ(model: Model, point: Point, work: Work) -> Manifold | None:
    """The model as a manifold near a point of it, or None where that is not shown."""
    if not point.is_rational:
        return None
    try:
        model = model.near(point)
        if isinstance(model, Union):
            # Several parts pass through the point, so the products of their equations have no gradient there.
            return None
        if patch := model.patch(point):
            if patch.chart is not None:
                locus = Locus(patch.chart, patch.centre)
                return Manifold(model, point, locus, len(patch.centre), patch.equations, patch.evidence, patch.project)
            germ = Germ(ambient(point).cut(patch.equations), work.field, work.budget)
            return Manifold(model, point, germ.locus, germ.dimension, patch.equations, patch.evidence)
        if isinstance(model, Intersection):
            parts = [smooth_germ(part, point, work) for part in model.parts]
            if all(parts):
                return reduce(lambda first, second: first and _clean_intersection(first, second, work), parts)
        return _from_equations(model, point, work) if model.is_implicit else None
    except NoSquareRoot:
        return None


def _from_equations(model: Model, point: Point, work: Work) -> Manifold | None:
    # Evaluating at the point also refuses coordinates that are irrational there.
    if any(model.equations(point.state)) or not all(value > 0 for value, _ in model.slacks(point.state)):
        return None
    germ = Germ(ambient(point).cut(model.equations), work.field, work.budget)
    evidence = Evidence("its equations have independent gradients")
    if germ.remaining:
        contact = Search(germ, model.equations, work).run()
        if isinstance(contact, Undecided) or contact.order < math.inf:
            return None
        evidence = Evidence("its other equations follow from independent ones", contact.evidence.error_bound)
    return Manifold(model, point, germ.locus, germ.dimension, model.equations, evidence)


def _clean_intersection(first: Manifold, second: Manifold | None, work: Work) -> Manifold | None:
    assert second is not None
    meeting = meet(first, second, work)
    if isinstance(meeting, Undecided) or meeting.contact.order < math.inf:
        return None
    locus = first.locus.cut(second.equations_on(first))
    equations = joined(first.equations, second.equations)
    evidence = Evidence.joined([first.evidence, second.evidence, meeting.contact.evidence])
    return Manifold(first.model & second.model, first.point, locus, meeting.dimension, equations, evidence)


@dataclass(frozen=True)
class Meeting:
    """The manifold N, its dimension, and the order to which the remaining `equations` vanish on it."""

    locus: Locus
    dimension: int
    equations: Equations
    contact: Contact


def meet(first: Manifold, second: Manifold, work: Work) -> Meeting | Undecided:
    """How two manifolds meet. The order of the contact is infinite exactly when they do not overlap."""
    if first.locus.equations is not None and second.locus.equations is None:
        first, second = second, first
    equations = second.equations_on(first)
    locus = first.locus.cut(equations)

    def clean(dimension: int, evidence: Evidence) -> Meeting:
        return Meeting(locus, dimension, equations, Contact(math.inf, evidence))

    axes = [manifold.model.tangent_coordinates(first.point, first.point.space) for manifold in (first, second)]
    shared = None if axes[0] is None or axes[1] is None else len(axes[0] & axes[1])
    if shared is not None and (evidence := _common_submodel(first, second, shared)):
        return clean(shared, evidence)
    germ = Germ(locus, work.field, work.budget)
    if not germ.remaining or not germ.dimension:
        why = "have independent gradients" if germ.dimension else "leave only the point"
        return clean(germ.dimension, Evidence(f"the equations of the two models, less those they share, {why}"))
    search = Search(germ, equations, work, at_least=2)
    for _ in range(QUICK_STEPS):
        if contact := search.step():
            return Meeting(locus, germ.dimension, equations, contact)
    evidence = _common_submodel(first, second, germ.dimension) if shared is None else None
    if evidence := evidence or _shared_equations(first, second, germ.dimension, work):
        return clean(germ.dimension, evidence)
    found = search.run()
    return found if isinstance(found, Undecided) else Meeting(locus, germ.dimension, equations, found)


def _common_submodel(first: Manifold, second: Manifold, dimension: int) -> Evidence | None:
    """The intersection lies in N, so it is N if it holds a manifold of the same dimension through the point."""
    a, b, point = first.model, second.model, first.point
    for submodel in chain(a.common_submodels(b), b.common_submodels(a)):
        is_inside = submodel.known_dimension() == dimension and a.includes(submodel) and b.includes(submodel)
        if is_inside and submodel.violation(point) is None:
            return Evidence("a smooth submodel of both has the dimension of their common tangent space")
    return None


def _shared_equations(first: Manifold, second: Manifold, dimension: int, work: Work) -> Evidence | None:
    """Both models lie in the manifold of any independent shared equations. They may be transversal within it."""
    point = first.point
    needed = point.space.dimension - (first.dimension + second.dimension - dimension)
    try:
        if (equations := first.model.shared_equations(second.model)) is None:
            return None
        budget = Budget(OPEN_ENDED_SHARE * work.budget.seconds)
        budget.spend(1e-5 * point.space.dimension)
        rank = len(independent_rows(ambient(point).cut(equations).jacobian(work.field, budget), work.field, budget))
    except (OutOfBudget, LimitError):
        return None
    if rank < needed:
        return None
    return Evidence("apart from the equations that hold on both models, theirs have independent gradients")
