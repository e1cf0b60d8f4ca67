"""Whether a point lies in a model."""

import random
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from ..answers import Answer, Evidence, Undecided
from ..budget import Budget
from ..errors import PointError
from ..exact.numbers import NoSquareRoot, Number, brief, sign, to_exact, to_sympy
from ..models import Model, Point
from ..models.charts import RANDOM_BITS
from ..models.combined import Combination, Union
from ..models.embedded import Embedded
from ..models.spaces import CorrelationSpace, EuclideanSpace, Space, State
from ..models.spaces.base import ROUNDING, has_floats
from . import singular

NUDGE = 1e-6
NUDGES = 3
# Special points of a model are taken to lie on a hypersurface of degree at most 2^24.
GENERIC_ERROR = 2**24 / 2**RANDOM_BITS

_INSIDE = Answer(True, Evidence("the point satisfies the model's conditions"))


def contains(model: Model, at: Any) -> Answer | Undecided:
    if isinstance(at, Model):
        raise PointError("contains takes a point. To ask whether one model lies in another, use is_submodel.")
    return membership(model, model.space.point(at, exact=not has_floats(at)), Budget(), boundary=False)


def _no(reason: str) -> Answer:
    return Answer(False, Evidence(reason))


def membership(model: Model, point: Point, budget: Budget, *, boundary: bool) -> Answer | Undecided:
    """With `boundary`, strict inequalities count as weak ones."""
    if isinstance(model, Combination):
        answers = [membership(part, point, budget, boundary=boundary) for part in model.parts]
        decisive = isinstance(model, Union)
        settled = [answer for answer in answers if isinstance(answer, Answer)]
        open_ended = [answer for answer in answers if isinstance(answer, Undecided)]
        return next((answer for answer in settled if answer.holds == decisive), (open_ended + settled)[0])
    if isinstance(model, Embedded):
        return membership(model.inner, model.inner_point(point), budget, boundary=boundary)
    if reason := _exact_violation(model, point, boundary) if point.is_exact else _rounded_violation(model, point):
        return _no(reason)
    if model.is_implicit:
        return _INSIDE if point.is_exact else Answer(True, Evidence("the model's conditions hold within rounding"))
    if (parameters := model.preimage(point)) is not None:
        return Answer(True, Evidence("admissible parameters give the point"), parameters)
    if not point.is_exact:
        reading = point.space.point(point)
        exact = membership(model, reading, budget, boundary=boundary)
        # A no for the exact reading counts only if it is not the equations, and so rounding, that keep the point out.
        if isinstance(exact, Answer) and (exact or not model.may_miss_by_rounding(reading)):
            return exact
        return Undecided("the equations hold within rounding, but no parameters that give the point were found")
    return singular.image_contains(model, point, budget)


def _exactly(function: Callable[[State], Any], point: Point) -> list[Any]:
    try:
        return list(function(point.state))
    except NoSquareRoot:
        return list(function(point.space.mapped(point.state, to_sympy)))


def _exact_violation(model: Model, point: Point, boundary: bool) -> str | None:
    if reason := model.violation(point) if point.is_rational else Model.violation(model, point):
        return reason
    for value, strict in _exactly(model.slacks, point):
        if sign(value) < (1 if strict and not boundary else 0):
            return f"an inequality of the model fails: {brief(value)} is not {'>' if strict else '>='} 0"
    return None


def _rounded_violation(model: Model, point: Point) -> str | None:
    """A condition fails if it misses by more than a relative change of `ROUNDING` in the point could explain."""
    space = point.space
    with suppress(OverflowError):
        if not _misses(model, space, [float(value) for value in space.values(point.state)], NUDGE):
            strictly = (value == 0 for value, strict in model.slacks(point.state) if strict)
            return "a strict inequality of the model fails" if any(strictly) else None
    exact = space.point(point)
    # Where a user's equation has a multiple root, its terms cancel to less than floats can tell.
    if isinstance(space, EuclideanSpace) and not _misses(model, space, space.values(exact.state), to_exact(ROUNDING)):
        return None
    reason = _exact_violation(model, exact, boundary=True)
    return reason and f"{reason}, which is more than rounding"


def _misses(model: Model, space: Space, values: list[Number], nudge: Number) -> bool:
    """Whether a condition fails by more than random nudges of this size move it, once scaled down to `ROUNDING`."""
    number, rng = float if isinstance(nudge, float) else to_exact, random.Random(0)

    def conditions(values: list[Number]) -> tuple[np.ndarray, np.ndarray]:
        state = space.mapped(space.state(values), number)
        equations = list(model.equations(state))
        slacks = (value for value, _ in model.slacks(state))
        both = np.fromiter(chain(equations, slacks), float if number is float else object)
        if number is float and not np.isfinite(both).all():
            raise OverflowError
        return both, np.hstack([both[: len(equations)] != 0, both[len(equations) :] < 0])

    def nudged(value: Number) -> Number:
        return value + nudge * number(rng.uniform(-1, 1)) * (1 if isinstance(space, CorrelationSpace) else abs(value))

    at_point, missed = conditions(values)
    for _ in range(NUDGES):
        if missed.any():
            moved = conditions([nudged(value) for value in values])[0]
            missed &= np.abs(at_point) * nudge > np.abs(moved - at_point) * number(ROUNDING)
    return bool(missed.any())
