"""The choice of a route to a model's vanishing ideal."""

from contextlib import suppress
from dataclasses import replace
from functools import reduce
from numbers import Integral
from typing import Any

from ...answers import Evidence
from ...budget import DEFAULT_SECONDS, Budget, OutOfBudget
from ...errors import LimitError, ModelError, PointError
from ...exact.groebner import intersect, moved
from ...exact.numbers import Rational
from ...exact.polynomials import PolynomialRing, Term, terms_of
from ...models import Model, Point
from ...models.combined import Intersection, Union
from ...models.embedded import Embedded
from ...models.image.homogeneous import require_few_coordinates
from ...models.spaces import CorrelationSpace, Space, TableSpace
from ..singular.solver import Unsettled
from ..work import check_options
from .ideal import UnfinishedIdeal, VanishingIdeal, degree_of
from .images import ImageIdeal, Share
from .real import RealSet
from .systems import linear_system, system_ideal

# The share of the budget that is kept for the low degrees, in case the whole ideal is not reached.
PARTIAL_SHARE = 0.1
MOST_DRAWS = 20


def vanishing_ideal(
    model: Model, *, degree: int | None = None, budget: float = DEFAULT_SECONDS, seed: int = 0
) -> VanishingIdeal | UnfinishedIdeal:
    """Generators of the ideal of all polynomials that vanish on the model, in its polynomial coordinates.

    With `degree`, they generate the polynomials up to that degree, which needs only linear algebra. If the budget runs
    out the result is `Undecided`, and holds the part that was found. A table's ideal has the sum of its cells less 1.

    >>> from algstat import gaussian
    >>> ideal = vanishing_ideal(gaussian("a -> b -> c -> d"))
    >>> ideal.is_complete, ideal.degrees
    (True, {2: 5})
    """
    if not isinstance(model, Model):
        raise ModelError(f"Expected a model, such as gaussian(graph) or discrete(graph), not {model!r:.80}.")
    if degree is not None and (isinstance(degree, bool) or not isinstance(degree, Integral) or degree < 1):
        raise ModelError(f"degree must be a positive whole number, not {degree!r}.")
    check_options(seed, budget)
    allowed = Budget(budget)
    with allowed.shown():
        return ideal_within(model, degree, allowed, seed)


def _plain_part(model: Model) -> Model | None:
    """The set in plain coordinates that the model is, where it was made from one."""
    if isinstance(model, Intersection) and model.equivalent is not None:
        return _plain_part(model.equivalent)
    return model.inner if isinstance(model, Embedded) else None


def point_inside(model: Model, seed: int) -> Point | None:
    """A generic point of a model with a chart. The chart of a plain set may miss the space, and then there is none."""
    if model.chart is None:
        return None
    if _plain_part(model) is None:
        return model.generic_point(seed)
    for attempt in range(MOST_DRAWS):
        with suppress(PointError):
            return Point(model.space, model.space.checked(model.generic_point(seed + attempt).state))
    return None


def ideal_within(model: Model, degree: int | None, budget: Budget, seed: int) -> VanishingIdeal | UnfinishedIdeal:
    require_few_coordinates(model.space)
    try:
        plain = _plain_part(model)
        if model.chart is None or (plain is not None and point_inside(model, seed) is None):
            return _of_set(model, degree, budget, seed)
        if plain is not None:
            # Unlike a graph's model, a plain set need not be closed under changing the variables' signs.
            return _in_space(ideal_within(plain, degree, budget, seed), model.space)
        if degree is not None:
            return _of_cone(model.space, *ImageIdeal(model, seed).up_to(degree, budget), degree)
    except (OutOfBudget, LimitError, Unsettled) as error:
        return UnfinishedIdeal(f"the ideal was not found: {error}")
    return _of_chart(model, budget, seed)


def _in_space(ideal: Any, space: Space) -> Any:
    """A plain set's ideal, or its known part, in the coordinates of the space that the set was put in."""
    if isinstance(ideal, UnfinishedIdeal):
        return ideal if ideal.partial is None else replace(ideal, partial=_in_space(ideal.partial, space))
    place = [space.polynomial_coordinates.index(symbol) for symbol in ideal.coordinates]
    generators = map(ideal.affine_terms, range(len(ideal)))
    terms = ([({place[i]: e for i, e in powers.items()}, value) for powers, value in g] for g in generators)
    return replace(ideal, space=space, terms=tuple(terms))


def _of_cone(space: Space, generators: list[list[Term]], evidence: Evidence, degree: int | None) -> VanishingIdeal:
    generators.sort(key=lambda terms: (degree_of(terms), len(terms)))
    if isinstance(space, TableSpace):
        generators.append([*(({cell: 1}, Rational(1)) for cell in range(space.dimension + 1)), ({}, Rational(-1))])
    return VanishingIdeal(space, tuple(generators), degree, evidence)


def _of_chart(model: Model, budget: Budget, seed: int) -> VanishingIdeal | UnfinishedIdeal:
    space, image, main = model.space, None, Share(budget, 1 - PARTIAL_SHARE)
    reserve = Budget(max(budget.remaining * PARTIAL_SHARE, 1e-3))
    try:
        if isinstance(space, CorrelationSpace) and (graph := linear_system(model)) is not None:
            evidence = Evidence("elimination of the weights, one node at a time")
            return _of_cone(space, system_ideal(space, graph, main), evidence, None)
        image = ImageIdeal(model, seed)
        return _of_cone(space, *image.complete(main), None)
    except OutOfBudget:
        reason = f"the budget of {budget.seconds:g} s of work ran out; pass a larger budget="
    except LimitError as error:
        reason = str(error)
    partial = _low_degrees(space, image or ImageIdeal(model, seed), reserve)
    known = "" if partial is None else f"; .partial holds it up to degree {partial.degree}"
    return UnfinishedIdeal(f"the ideal is not complete: {reason}{known}", partial=partial)


def _low_degrees(space: Space, image: ImageIdeal, budget: Budget) -> VanishingIdeal | None:
    found, degree = None, 1
    try:
        while True:
            found, degree = _of_cone(space, *image.up_to(degree, budget), degree), degree + 1
    except OutOfBudget:
        return found


def _of_set(model: Model, degree: int | None, budget: Budget, seed: int) -> VanishingIdeal | UnfinishedIdeal:
    ring = PolynomialRing(model.space.polynomial_coordinates)
    if isinstance(model, Union):
        bases, parts = [], [Evidence("the intersection of the parts' ideals")]
        for part in model.parts:
            ideal = ideal_within(part, None, budget, seed)
            if isinstance(ideal, UnfinishedIdeal):
                return UnfinishedIdeal(f"for one part of the union, {ideal.reason.split(';')[0]}")
            own = PolynomialRing(ideal.coordinates)
            bases.append([moved(g, own, ring) for g in ideal.polynomials(own)])
            parts.append(ideal.evidence)
        basis, evidence = reduce(lambda a, b: intersect(a, b, ring, budget), bases), Evidence.joined(parts)
    elif model.is_implicit:
        basis = RealSet(model, budget, seed).ideal()
        evidence = Evidence("a decomposition into irreducible varieties, each with a smooth real point in the model")
    else:
        raise Unsettled("the model has no chart, and no equations that define it")
    kept = [terms_of(g) for g in basis if degree is None or g.total_degree() <= degree]
    return VanishingIdeal(model.space, tuple(kept), None if len(kept) == len(basis) else degree, evidence)
