"""The order of the distance from one model to another, by the cheapest route that settles it."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from fractions import Fraction

from ..answers import Evidence, Undecided
from ..models import Model, Point
from . import singular
from .smooth.contact import Search
from .smooth.manifolds import Manifold
from .work import Work

Order = int | Fraction | float | Undecided
Finding = tuple[Order, Evidence | None]


def one_sided_order(
    source: Model, target: Model, point: Point, manifolds: Callable[[], Sequence[Manifold] | None], work: Work
) -> Finding:
    """`manifolds()` gives the two models where both are smooth. It is called only if the structures do not suffice."""
    included = target.includes(source)
    if included:
        return math.inf, included.evidence
    if point.is_rational:
        own_axes, other_axes = (model.tangent_coordinates(point, point.space) for model in (source, target))
        if own_axes is not None and other_axes is not None and not own_axes <= other_axes:
            return 1, Evidence("one tangent space has a coordinate axis that the other lacks")
    if (smooth := manifolds()) is None:
        return singular.one_sided_order(source, target, point, work.budget, work.seed)
    own, other = smooth
    if own.dimension > other.dimension:
        return 1, given_smoothness(Evidence("one model has the larger dimension"), smooth)
    search = Search(own.germ(work), other.equations_on(own), work, is_finite=included is not None)
    found = search.run()
    if not isinstance(found, Undecided):
        return found.order, given_smoothness(found.evidence, smooth)
    if search.is_finite:
        return found, None
    # The real methods may prove an inclusion that series cannot.
    order, evidence = singular.one_sided_order(source, target, point, work.budget, work.seed)
    return (
        replace(found, upper=order.upper, estimate=order.estimate) if isinstance(order, Undecided) else order
    ), evidence


def given_smoothness(evidence: Evidence, manifolds: Iterable[Manifold]) -> Evidence:
    """The evidence, with any random test that showed the models to be smooth."""
    return Evidence.joined([evidence, *(m.evidence for m in manifolds if not m.evidence.is_proof)])


def least(orders: Sequence[Order]) -> Order:
    """The least of some orders. It is known if no undecided one can be below a known one."""
    known = [order for order in orders if not isinstance(order, Undecided)]
    open_ended = [order for order in orders if isinstance(order, Undecided)]
    lower = min((order.lower or 1 for order in open_ended), default=math.inf)
    upper = min([*known, *(order.upper for order in open_ended if order.upper is not None)], default=math.inf)
    if known and min(known) <= lower:
        return min(known)
    estimates = [order.estimate for order in open_ended if order.estimate is not None]
    estimate = min([*estimates, *known], key=float) if estimates else None
    return Undecided(open_ended[0].reason, lower, None if upper == math.inf else upper, estimate)
