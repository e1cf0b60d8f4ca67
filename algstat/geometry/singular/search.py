"""Finding a real arc in a piece, or proving that there is none: classes are lifted, or refined, until none is left."""

from collections.abc import Callable, Sequence

from ...exact.numbers import Number
from .arcs import Arc
from .conditions import ZERO, Condition
from .lifting import lift
from .pieces import Piece
from .refinement import refine
from .solver import RealWork, Unsettled, all_of, negated
from .tropical import Tropical

MAX_ROUNDS = 60
MAX_FAILED_CLASSES = 12


def search(
    problem: Tropical,
    wishes: Sequence[str] = (),
    reach: Number = 1,
    accept: Callable[[Arc], bool] = bool,
    *,
    loose: bool = False,
) -> Arc | None:
    """An accepted arc, None if the problem has no arc at all, or `Unsettled`. Classes with a wish are tried first."""
    failed = 0
    pending = [*wishes, "true"]
    for _ in range(MAX_ROUNDS):
        while pending and (found := problem.find(pending[0])) is None:
            pending.pop(0)
        if not pending and not failed:
            return None
        if not pending or failed > MAX_FAILED_CLASSES:
            break
        assert found is not None
        arc = lift(problem, found, reach, loose=loose)
        if arc is not None and accept(arc):
            return arc
        if not refine(problem, found):
            failed += 1
            problem.require(negated(problem.pattern(found)))
    raise Unsettled("a singularity was not resolved")


def find_arc(piece: Piece, work: RealWork, reach: Number = 1) -> Arc | None:
    """An arc of the piece that tends to the origin, and may stay there; None if there is none; or `Unsettled`."""
    problem = Tropical(piece, work)
    interior = all_of(problem.without_cancelling(p) for p, signs in piece.conditions if signs != ZERO)
    try:
        return search(problem, [interior], reach, loose=piece.has_hidden)
    except Unsettled:
        if piece.may_meet(Condition(piece.ring(0), ZERO), work):
            raise
        return None
