"""A short exact direction along which two manifolds overlap."""

from collections.abc import Callable, Iterable
from itertools import islice

import sympy

from ...exact.numbers import Number
from ...exact.series import SeriesRing
from ...models import Point
from ...models.spaces import Key
from ..work import Work
from ..writing import as_direction
from .frames import Frame
from .germs import Germ
from .manifolds import Meeting

Weights = dict[Key, Number]

SECONDS_PER_TRY = 1e-3
# Dropping coordinates only makes the witness easier to read. It gets this long, or this multiple of the search's work.
TIDYING_SECONDS = 0.2
TIDYING_SHARE = 6
MOST_TIDYING_STEPS = 60
MOST_TIDIED_ORDER = 8


def find_witness(
    meeting: Meeting, point: Point, preferred: Iterable[Key], work: Work
) -> dict[sympy.Symbol, sympy.Expr]:
    """A tangent vector of N where the leading form of a remaining equation is not zero."""
    frame = Frame(meeting.locus, point, preferred, work.budget)
    germ = Germ(meeting.locus, work.field, work.budget)
    order = int(meeting.contact.order)
    ring = SeriesRing(work.field, order + 1)

    def is_witness(weights: Weights) -> bool:
        curve = germ.line([work.field(slope) for slope in frame.direction(weights, germ)], ring)
        return any(meeting.equations(germ.locus.chart(curve)))

    weights, size = dict.fromkeys(frame.moves, 1), 1
    while not is_witness(weights):
        size *= 3
        work.budget.spend(ring.seconds() + SECONDS_PER_TRY * size.bit_length())
        weights = {key: work.field.random.randint(1, size) for key in weights}
    if order <= MOST_TIDIED_ORDER:
        allowed = max(TIDYING_SECONDS, TIDYING_SHARE * ring.seconds())
        weights = _fewest(weights, lambda fewer: ring.seconds() < allowed and is_witness(fewer))
    return as_direction(frame.vector(weights), point, min(weights))


def _fewest(weights: Weights, is_witness: Callable[[Weights], bool]) -> Weights:
    """Drop halves of the coordinates, then quarters, and so on, for as long as a witness is left."""
    steps, chunk = MOST_TIDYING_STEPS, len(weights)
    while chunk > 1:
        chunk, keys = (chunk + 1) // 2, list(weights)
        for start in islice(reversed(range(0, len(keys), chunk)), steps):
            steps -= 1
            dropped = set(keys[start : start + chunk])
            if (fewer := {key: weights[key] for key in weights if key not in dropped}) and is_witness(fewer):
                weights = fewer
    return weights
