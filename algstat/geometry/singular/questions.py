"""The questions that the rest of geometry asks about singular points. Each ends in a proof or in `Undecided`."""

import math
from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import islice

from ...answers import Answer, Evidence, Undecided
from ...budget import Budget, OutOfBudget
from ...exact.numbers import Number, Rational
from ...models.base import Model
from ...models.spaces import Point
from .closures import closure_near, germs_and_cones
from .conditions import Condition
from .cones import Cone
from .dimensions import model_dimension
from .directions import Directions
from .estimates import one_sided_estimate
from .germs import FEW_HIDDEN, RealGerm, germs
from .orders import Bounds, order_between
from .overlaps import find_overlap
from .plane import flattened
from .projection import is_solvable
from .reading import hidden_count, is_combined
from .smoothness import smoothness
from .solver import RealWork, Unsettled, settled

Order = int | Fraction | float

# The share of the budget that is kept for the numerical estimate.
ESTIMATE_SHARE = 0.15
# How many directions of a model with parameters are tried for order 1, before the general method.
GENERIC_DIRECTIONS = 3


def _plain(order: Number) -> Order:
    if order is math.inf:
        return math.inf
    order = Rational(order)
    return int(order.p) if order.q == 1 else Fraction(int(order.p), int(order.q))


def _require_point(models: Sequence[Model], found: Sequence[RealGerm], point: Point) -> None:
    """Refuse a point that meets the weak forms of some strict inequalities, but is no limit of the model."""
    for model, germ in zip(models, found, strict=True):
        # Parameters that give the point were found already, but not for all parts of a combination at once.
        if not germ.has_hidden or (is_combined(model) and not _surely_holds(model, point)):
            germ.require_point()


def _surely_holds(model: Model, point: Point) -> bool:
    return isinstance(answer := model.contains(point), Answer) and answer.holds


def one_sided_order(
    a: Model, b: Model, point: Point, budget: Budget, seed: int
) -> tuple[Order | Undecided, Evidence | None]:
    """The order of the distance from a to b near a point of both; infinite where a lies in the closure of b."""
    work, bounds = RealWork(budget, seed), Bounds()
    found: Evidence | Undecided = Undecided("the budget ran out; pass a larger budget=")
    with suppress(OutOfBudget), work.attempt(budget.remaining * (1 - ESTIMATE_SHARE)):
        found = settled(lambda: _tighten(a, b, point, bounds, work))
    if isinstance(found, Evidence):
        return _plain(bounds.upper), found
    estimate = settled(lambda: one_sided_estimate(a, b, point, work).exponent)
    upper = None if bounds.upper is math.inf else _plain(bounds.upper)
    return Undecided(found.reason, _plain(bounds.lower), upper, estimate if isinstance(estimate, float) else None), None


def _tighten(a: Model, b: Model, point: Point, bounds: Bounds, work: RealWork) -> Evidence:
    a, b = (closure_near(model, point, work) for model in (a, b))
    if hidden_count(a) + hidden_count(b) > FEW_HIDDEN or a.lifted_cone(point) or b.lifted_cone(point):
        with work.attempt(work.budget.remaining / 4):
            if _has_own_direction(*germs_and_cones([], [a, b], point, work)[1]):
                bounds.upper = bounds.lower
                return Evidence("one tangent cone has a direction that the other lacks")
    # The moves follow the target's coordinates, so the first try fits those.
    for share, target_first in (0.6, True), (1, False):
        source, target = germs([b, a], point, work)[::-1] if target_first else germs([a, b], point, work)
        _require_point([a, b], [source, target], point)
        with work.attempt(work.budget.remaining * share):
            order_between(source, target, bounds, work)
        if bounds.is_exact and flattened(source.pieces, target.pieces) is not None:
            return Evidence("the contacts between real Puiseux branches")
        if bounds.is_exact and bounds.upper is math.inf:
            return Evidence("every real arc of one model lies in the closure of the other")
        if bounds.is_exact:
            return Evidence("an explicit real arc stays this far away, and from every arc a move is this short")
    raise work.limit_met or Unsettled("the bounds from the moves and from the arcs do not meet within the budget")


def _has_own_direction(source: Directions, target: Directions) -> bool:
    for direction, _ in islice(source.samples(), None if target.theorem else GENERIC_DIRECTIONS):
        with source.work.attempt(0.7):
            if not target.holds(*direction):
                return True
    return False


def overlap(a: Model, b: Model, point: Point, budget: Budget, seed: int) -> Answer | Undecided:
    """Whether some direction lies in the cones of both models, but not in that of their intersection."""
    if (included := a.includes(b) or b.includes(a)) is not None and included:
        return Answer(False, included.evidence)

    def question() -> Answer:
        inside = (model for model in a.common_submodels(b) if a.includes(model) and b.includes(model))
        shared = [model for model in islice(inside, 2) if _surely_holds(model, point)]
        found, cones = germs_and_cones([a, b], [a, b, *shared], point, RealWork(budget, seed))
        _require_point([a, b], found, point)
        answer = find_overlap(found[0], found[1], cones[0], cones[1], cones[2:])
        witness = answer.witness and {symbol: value for symbol, value in answer.witness.items() if value != 0}
        return Answer(answer.holds, answer.evidence, witness)

    return settled(question)


def tangent_cone(model: Model, point: Point, budget: Budget, seed: int) -> Cone:
    """The real tangent cone. Each later question about it may spend as much as the whole budget."""
    cone = Cone(model, point, budget.seconds, seed)
    if not hidden_count(model) or is_combined(model):
        cone._ask(lambda: _require_point([model], [cone._directions.germ], point))
    return cone


def is_smooth(model: Model, point: Point, budget: Budget, seed: int) -> Answer | Undecided:
    """Whether the model is a smooth manifold without boundary near a point."""

    def question() -> Answer:
        found, cones = germs_and_cones([model], [model], point, RealWork(budget, seed))
        _require_point([model], found, point)
        return smoothness(found[0], cones[0])

    return settled(question)


def dimension(model: Model, budget: Budget, seed: int) -> int | Undecided:
    """The real dimension of the largest component; -1 for the empty set."""
    return settled(lambda: model_dimension(model, RealWork(budget, seed)))


def image_contains(model: Model, point: Point, budget: Budget) -> Answer | Undecided:
    """Whether the model's chart has admissible real parameters that give an exact point."""

    def question() -> Answer:
        work = RealWork(budget)
        (germ,) = germs([model], point, work)
        visible = range(germ.view.size)
        systems = (tuple(Condition(p.without(visible), signs) for p, signs in system) for system in germ.systems)
        holds = any(is_solvable(system, germ.view.ring, work) for system in systems)
        return Answer(holds, Evidence(f"{'some' if holds else 'no'} admissible real parameters give the point"))

    return settled(question)
