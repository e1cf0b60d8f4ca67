"""A short exact direction along which two manifolds overlap."""

from collections.abc import Iterable

import sympy

from ..exact.linear import combination
from ..exact.numbers import Number
from ..exact.series import SeriesRing
from ..models import Point
from ..models.spaces import Key
from .frames import Frame, as_direction
from .germs import Germ
from .manifolds import Meeting
from .work import Work

# Dropping coordinates only makes the witness easier to read, so it gets little work.
TIDYING_SECONDS = 0.2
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

    def is_witness(weights: dict[Key, Number]) -> bool:
        curve = germ.line([work.field(slope) for slope in frame.direction(weights, germ)], ring)
        return any(meeting.equations(germ.locus.chart(curve)))

    weights, size = dict.fromkeys(frame.basis, 1), 1
    while not is_witness(weights):
        size *= 3
        work.budget.spend(ring.seconds() + 1e-3 * size.bit_length())
        weights = {key: work.field.random.randint(1, size) for key in weights}
    steps, chunk = MOST_TIDYING_STEPS * (order <= MOST_TIDIED_ORDER), len(weights)
    while chunk > 1:
        chunk, keys = (chunk + 1) // 2, list(weights)
        for start in reversed(range(0, len(keys), chunk)):
            if steps and ring.seconds() < TIDYING_SECONDS:
                steps -= 1
                fewer = {key: weight for key, weight in weights.items() if key not in keys[start : start + chunk]}
                weights = fewer if fewer and is_witness(fewer) else weights
    vector = combination(weights, frame.basis)
    return as_direction(vector, point, min(weights))
