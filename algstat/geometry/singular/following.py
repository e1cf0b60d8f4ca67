"""Whether a piece has an arc that stays close to a given one. Directions and distances both come down to this."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...exact.number_fields import RealField
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring
from .arcs import Arc, completed, cut, order_of
from .conditions import POSITIVE, Condition
from .pieces import Piece, decompose
from .search import find_arc
from .solver import RealWork, Unsettled

MAX_DOUBLINGS = 7


@dataclass(frozen=True)
class Follower:
    """An arc, and the parameter of the arc that it follows as a series in its own."""

    arc: Arc
    clock: Polynomial


def ray(direction: Sequence[Number], field: RealField) -> Arc:
    ring = Ring(1, field)
    return Arc(ring, tuple(ring.variables[0] * value for value in direction), math.inf)


def slowed(arc: Arc, order: Number) -> tuple[Arc, int]:
    """The same arc in a parameter s for which its size to this order is a whole power of s; and that power."""
    power = Rational(order) * arc.speed
    slower = tuple(series.at([arc.ring.variables[0] ** int(power.q)]) for series in arc.series)
    assert arc.precision * int(power.q) > int(power.p), "the arc is not known far enough"
    return Arc(arc.ring, slower, arc.precision * int(power.q)), int(power.p)


def _tube(piece: Piece, arc: Arc, power: int, work: RealWork) -> tuple[list[Piece], list[Polynomial], int]:
    """The points of a piece within o(s^power) of an arc, in small variables; the old variables; and the place of s."""
    arc = Arc(arc.ring, tuple(cut(series, power + 1) for series in arc.series), power + 1)
    if any(arc(graph.equation) for graph in piece.graphs):
        return [], [], 0
    # A change of parameter makes the fastest coordinates agree, which leaves their place to s.
    fastest = min(piece.free, key=lambda index: (order_of(arc.series[index]), index in piece.constrained))
    ring = Ring(piece.ring.size, arc.ring.field)
    s, images = ring.variables[fastest], list(ring.variables)
    for index in piece.free:
        images[index] = arc.series[index].at([s], ring) + (s**power * images[index] if index != fastest else 0)
    # A term of degree d becomes about d series of this length.
    work.spend(2e-6 * power * sum(len(polynomial) * polynomial.degree for polynomial, _ in piece.conditions))
    moved = [Condition(polynomial.at(images, ring), signs) for polynomial, signs in piece.conditions]
    return decompose([*moved, Condition(s, POSITIVE)], ring, piece.visible, work), images, fastest


def follower(piece: Piece, arc: Arc, power: int, work: RealWork, reach: Number = 1) -> Follower | None:
    """An arc of the piece within o(s^power) of the given one; None if there is none; or `Unsettled`.

    It is correct beyond `reach` times its speed.
    """
    parts, images, fastest = _tube(piece, arc, power, work)

    def within(part: Piece) -> Follower | None:
        for doubling in range(MAX_DOUBLINGS):
            if (found := find_arc(part, work, 2**doubling * Rational(reach) * arc.speed)) is None:
                return None
            if clock := found.series[fastest]:
                wanted = int(Rational(reach * clock.order * arc.speed).floor()) + 1
                precision = min(int(found.precision) + clock.order * (arc.speed - 1), 2 * wanted)
                if precision >= wanted:
                    series = [Arc(found.ring, found.series, precision)(image) for image in images[: piece.visible]]
                    return Follower(completed(piece, found.ring, series, precision), clock)
        raise Unsettled("an arc was not expanded far enough")

    doubt = None
    for part in parts:
        try:
            if (found := within(part)) is not None:
                return found
        except Unsettled as error:
            doubt = error
    if doubt:
        raise doubt
    return None


def stays_away(pieces: Iterable[Piece], arc: Arc, order: Number, work: RealWork) -> bool:
    """Whether the distance from an arc to some pieces is proved to be at least a multiple of its size to a power."""
    with work.attempt(work.budget.remaining / 4):
        parts = (part for piece in pieces for part in _tube(piece, *slowed(arc, order), work)[0])
        return all(find_arc(part, work) is None for part in parts)
    return False
