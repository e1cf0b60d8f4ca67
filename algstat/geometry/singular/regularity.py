"""Which pieces are as simple as their lowest forms, and the further equations that real points satisfy."""

from collections.abc import Iterable, Iterator, Sequence

from ...exact.number_fields import sign
from ...exact.numbers import Rational
from ...exact.real_ideals import Ideal
from ...exact.real_polynomials import Polynomial, Ring
from .arcs import Arc
from .conditions import NOT_ZERO, POSITIVE, ZERO, Condition, System, conjunction
from .coordinates import essential_forms
from .pieces import Piece, maximal
from .search import find_arc, search
from .solver import RealWork, all_of, any_of, formula, negated, total
from .spans import Span
from .tropical import Tropical


def closed_conditions(piece: Piece) -> System:
    """The conditions, less those that only remove a hypersurface from a set with an interior."""
    return tuple(c for c in piece.conditions if piece.equations or c.signs != NOT_ZERO)


def lowest_forms(system: System) -> System:
    """What the conditions imply for directions."""
    return tuple(Condition(polynomial.initial(), signs | ZERO) for polynomial, signs in system)


def initial_forms(equations: Sequence[Polynomial], ring: Ring, work: RealWork) -> list[Polynomial]:
    """Generators of the ideal of lowest forms of an ideal's elements (Lazard's method)."""
    if len(equations) <= 1:
        return [equation.initial() for equation in equations]
    larger = Ring(ring.size + 1, ring.field)
    homogeneous = (
        larger.from_terms({(*powers, e.degree - sum(powers)): value for powers, value in e.terms.items()})
        for e in equations
    )
    basis = Ideal(homogeneous, larger, work.budget, [[1] * larger.size, [0] * ring.size + [1]]).basis
    return Ideal((g.at([*ring.variables, 1], ring).initial() for g in basis), ring, work.budget).basis


def irregularity(piece: Piece, moving: Iterable[Polynomial]) -> tuple[list[str], int]:
    """Conditions, and their number of unknowns, for a direction to fail Mangasarian and Fromovitz's test.

    The first two say that it meets the lowest forms, and that one of the linear forms `moving` is not zero.
    """
    forms, size = lowest_forms(closed_conditions(piece)), piece.ring.size
    weights = [f"x{size + place}" for place in range(len(forms))]
    found = [conjunction(forms), any_of(Condition(form, NOT_ZERO).formula for form in moving)]
    if len(forms) == 1:
        weights = ["1.0"]
        found.append(Condition(forms[0].polynomial, ZERO).formula)
    else:
        found.append(any_of(f"(distinct {weight} 0.0)" for weight in weights))
        for weight, (form, signs) in zip(weights, forms, strict=True):
            found.append(any_of([f"(= {weight} 0.0)", Condition(form, ZERO).formula]))
            if len(signs) == 2:
                found.append(f"({'>=' if signs >= POSITIVE else '<='} {weight} 0.0)")
    for index in piece.constrained:
        slopes = (f"(* {w} {formula(form.derivative(index))})" for w, (form, _) in zip(weights, forms, strict=True))
        found.append(f"(= {total(slopes)} 0.0)")
    return found, size + len(forms)


def is_corner(piece: Piece) -> bool:
    """Whether the conditions have independent gradients, so that the piece is a manifold with corners."""
    gradients = [polynomial.gradient_at_origin for polynomial, _ in closed_conditions(piece)]
    return not piece.has_hidden and len(Span(gradients)) == len(gradients)


def is_regular(piece: Piece, work: RealWork) -> bool:
    """Whether the lowest forms are proved transversal at every direction that satisfies them.

    The cone is then the set of those directions, and the distance to the piece is read from the conditions' values.
    """
    if ("regular", piece) not in work.known:
        work.known["regular", piece] = is_corner(piece)
        if not piece.has_hidden and not is_corner(piece):
            with work.attempt(0.4):
                failure, size = irregularity(piece, piece.variables)
                work.known["regular", piece] = not work.is_satisfiable(failure, size, piece.ring.field, 0.6)
    return bool(work.known["regular", piece])


def has_plain_cone(piece: Piece, work: RealWork) -> bool:
    """Whether the cone is proved to be that of the lowest forms, whose transversal directions are then dense."""
    if ("plain", piece) not in work.known:
        work.known["plain", piece] = is_regular(piece, work)
        moving = essential_forms([form for form, _ in lowest_forms(closed_conditions(piece))])
        if not work.known["plain", piece] and not piece.has_hidden and len(moving) < len(piece.constrained):
            with work.attempt(0.4):
                (failure, size), field = irregularity(piece, moving), piece.ring.field
                has_points = work.is_satisfiable(failure[:2], size, field, 0.3)
                work.known["plain", piece] = has_points and not work.is_satisfiable(failure, size, field, 0.6)
    return bool(work.known["plain", piece])


def touches(piece: Piece, work: RealWork) -> bool:
    """Whether the origin is in the closure of the piece, or `Unsettled`."""
    if piece.is_closed or is_corner(piece):
        return True
    if ("touches", piece) not in work.known:
        work.known["touches", piece] = find_arc(piece, work) is not None
    return bool(work.known["touches", piece])


def realised(pieces: Sequence[Piece], work: RealWork) -> list[Piece]:
    """The same real set, without pieces that are shown empty, and with the equations that are shown to hold."""
    return maximal(part for piece in pieces for part in _realised(piece, work))


def _realised(piece: Piece, work: RealWork) -> Iterator[Piece]:
    if piece.has_hidden or is_corner(piece):
        yield piece
        return
    parts = None
    with work.attempt(work.budget.remaining / 10):
        if not touches(piece, work):
            parts = []
        elif forced := _touching_zeros(piece, work) or _forced_zeros(piece, work):
            parts = piece.where([Condition(polynomial, ZERO) for polynomial in forced], work)
    if parts is None:
        yield piece
    for part in parts or ():
        yield from _realised(part, work)


def _touching_zeros(piece: Piece, work: RealWork) -> list[Polynomial]:
    """The derivatives of an equation that does not change sign near the origin: they vanish where it does."""
    ring, everywhere = piece.ring, Piece(piece.ring, piece.visible, ())
    for equation in (equation for equation in piece.equations if equation.order % 2 == 0):
        points = ([Rational(work.random.randint(-9, 9), 9999) for _ in range(ring.size)] for _ in range(12))
        seen = {sign(equation.value(point, ring.field)) for point in points}
        slopes = [slope for index in equation.support if not piece.vanishes(slope := equation.derivative(index))]
        for side in {1, -1} - seen if slopes else ():
            with work.attempt(0.15):
                if not everywhere.may_meet(Condition(equation, frozenset({side})), work, 0.8):
                    return slopes
    return []


def _forced_zeros(piece: Piece, work: RealWork) -> list[Polynomial]:
    """A variable, weak inequality or derivative that vanishes on all real points of the piece, but not by algebra."""
    suspects = [
        *piece.variables,
        *(polynomial for polynomial, signs in piece.conditions if signs > ZERO),
        *(equation.derivative(i) for equation in piece.equations if equation.order > 1 for i in equation.support),
    ]
    arcs: list[Arc] = []
    for suspect in suspects:
        if piece.vanishes(suspect) or any(arc(suspect) for arc in arcs):
            continue
        with work.attempt(0.25):
            problem = Tropical(piece, work)
            problem.require(negated(problem.size(suspect).zero))
            generic = all_of(negated(problem.size(each).zero) for each in suspects[: len(piece.constrained)])
            if (arc := search(problem, [generic], reach=2 * suspect.order)) is None:
                return [suspect]
            arcs.append(arc)
            continue
        with work.attempt(0.1):
            return [] if piece.may_meet(Condition(suspect, NOT_ZERO), work, 0.8) else [suspect]
        break
    return []
