"""Whether a set is a smooth manifold near a point, where its equations do not show it."""

import math

from ...answers import Answer, Evidence
from ...exact.number_fields import as_sympy
from ...exact.numbers import Rational
from .conditions import ZERO, Condition, System, conjunction
from .directions import Directions
from .germs import RealGerm
from .orders import Bounds, is_tangent, order_between
from .outlines import union
from .pieces import Piece, decompose
from .plane import cells, flattened
from .regularity import is_corner
from .search import search
from .solver import RealWork, Unsettled, negated
from .tropical import Tropical

RANDOM_DIRECTIONS = 4


def _answer(holds: bool, method: str) -> Answer:
    return Answer(holds, Evidence(method))


def linearity(cone: Directions) -> Answer:
    """Whether a cone is a linear space. A "no" carries a direction of its span that it lacks."""
    work, view = cone.work, cone.germ.view
    field, span = cone.span()
    rows = [[row.get(index, Rational(0)) for index in range(cone.size)] for row in span.rows.values()]
    flat = Piece(cone.ring, cone.size, ()).over(field)
    system = tuple(Condition(flat.ring.linear(normal), ZERO) for normal in span.kernel(cone.size))
    gap = "the cone lacks a direction of its span"
    weights = [[work.random.randint(-9, 9) for _ in rows] for _ in range(RANDOM_DIRECTIONS)]
    mixed = [
        [field(sum(w * row[i] for w, row in zip(each, rows, strict=True))) for i in range(cone.size)]
        for each in weights
    ]
    for vector in ([side * value for value in row] for row in (*mixed, *rows[:6]) for side in (1, -1)):
        with work.attempt(work.budget.remaining / 10):
            if not cone.holds(field, vector):
                return Answer(False, Evidence(gap), view.direction(field, vector))
    inner = [tuple(condition.mapped(flat.ring) for condition in each) for each in cone.outline.inner]
    missing = work.real_solution([conjunction(system), negated(union(inner))], cone.size, field) if rows else None
    if missing is not None and not cone.holds(*missing):
        return Answer(False, Evidence(gap), view.direction(*missing))
    near = [piece.over(field) for piece in cone.germ.explicit]
    if missing is None or all(is_tangent(p, near, work) for p in decompose(system, flat.ring, cone.size, work)):
        return _answer(True, "the cone holds every direction of its span")
    raise Unsettled("no direction of the span was found outside the cone, but not all were shown to be inside")


def _in_plane(systems: list[System], work: RealWork) -> Answer:
    sides = cells(systems, work)
    inside = [[cell for cell in side if cell.lies_in(systems)] for side in sides]
    if inside == sides or not any(inside):
        return _answer(True, "near the point the set is that of smooth equations alone")
    if any(cell.branch is None for side in inside for cell in side):
        return _answer(False, "the set has an interior, but does not fill a neighbourhood of the point")
    if any(len(side) != 1 for side in inside):
        return _answer(False, "the real half-branches of the set are not one opposite pair")
    right, left = (side[0].branch for side in inside)
    assert right and left
    if any(exponent.q != 1 for exponent, _ in right.terms):
        return _answer(False, "the real branch has a fractional exponent")
    mirrored = [(exponent, as_sympy(value * (-1) ** int(exponent.p))) for exponent, value in left.terms]
    if mirrored != [(exponent, as_sympy(value)) for exponent, value in right.terms]:
        return _answer(False, "the two real half-branches belong to different analytic branches")
    return _answer(True, "the set has one real branch, whose exponents are whole numbers")


def _leaves(piece: Piece, others: list[Piece], work: RealWork) -> bool:
    """Whether a piece has points, as near the origin as one likes, that are in none of the others."""
    parts = [piece]
    for other in others:
        parts = [rest for part in parts for c in other.system for rest in part.where([c.opposite], work)]
    for part in parts:
        problem = Tropical(part, work)
        problem.normalise()
        if search(problem) is not None:
            return True
    return False


def smoothness(germ: RealGerm, cone: Directions) -> Answer:
    work = germ.work
    if germ.has_hidden:
        with work.attempt(work.budget.remaining / 3):
            if not (linear := linearity(cone)):
                return Answer(False, Evidence("the tangent cone is not a linear space"), linear.witness)
    pieces = germ.explicit
    if any(piece.has_hidden for piece in pieces):
        raise Unsettled("the parameters of the model were not eliminated")
    if not any(piece.is_closed for piece in pieces):
        return _answer(False, "the point is a limit of the model, but is not in it")
    if (plane := flattened(pieces)) is not None:
        return _in_plane(plane[0], work)
    manifolds = [
        Piece(piece.ring, piece.visible, tuple(c for c in piece.conditions if c.signs == ZERO), piece.graphs)
        for piece in pieces
        if is_corner(piece)
    ]
    for manifold in manifolds:
        with work.attempt(work.budget.remaining / 5):
            if not any(_leaves(piece, [manifold], work) for piece in pieces):
                if _leaves(manifold, pieces, work):
                    return _answer(False, "the set has an interior in a manifold, but does not fill it near the point")
                return _answer(True, "near the point the set is that of smooth equations alone")
    if not (linear := linearity(cone)):
        return Answer(False, Evidence("the tangent cone is not a linear space"), linear.witness)
    field, span = cone.span()
    for manifold in manifolds:
        is_whole = len(manifold.free) - len(manifold.equations) == len(span)
        if is_whole and any(_leaves(piece, [manifold], work) for piece in pieces):
            return _answer(False, "the set has two sheets with one tangent space")
    if field is cone.ring.field:
        tangent = tuple(Condition(cone.ring.linear(normal), ZERO) for normal in span.kernel(cone.size))
        bounds = Bounds()
        order_between(germ, RealGerm(germ.view, [tangent], work), bounds, work)
        if bounds.is_exact and bounds.upper is not math.inf and Rational(bounds.upper).q != 1:
            return _answer(False, f"the set leaves its tangent space at the fractional order {bounds.upper}")
    raise Unsettled("the tangent cone is a linear space, but the set is not shown to be one smooth sheet")
