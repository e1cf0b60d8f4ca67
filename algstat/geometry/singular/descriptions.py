"""The conditions that describe a cone, in the coordinates that users see: shortening them, and comparing two."""

import sympy

from ...exact.real_polynomials import Ring
from .conditions import NOT_ZERO, ZERO, Condition, System, conjunction
from .directions import Directions
from .outlines import union
from .pieces import decompose
from .regularity import realised
from .solver import negated


def tidy_bound(cone: Directions) -> list[System]:
    """A cone's outer bound as systems that are closed where they can be, and none of which the others cover."""
    work = cone.work
    systems = map(cone.germ.view.in_frame, cone.outline.outer)
    pieces = [piece for system in systems for piece in decompose(system, cone.ring, cone.size, work)]
    found = [piece.reduced_system for piece in realised(pieces, work)]

    def is_covered(system: System, others: list[System]) -> bool:
        with work.attempt(0.2):
            gap = [conjunction(system), negated(union(others))]
            return not work.is_satisfiable(gap, cone.size, cone.ring.field, 0.6)
        return False

    for place, system in enumerate(found):
        closed = tuple(Condition(polynomial, signs | ZERO) for polynomial, signs in system if signs != NOT_ZERO)
        found[place] = closed if closed != system and is_covered(closed, found) else system
    found = list(dict.fromkeys(found))
    for system in sorted(found, key=lambda system: -sum(polynomial.degree == 1 for polynomial, _ in system)):
        if is_covered(system, [other for other in found if other != system]):
            found.remove(system)
    # A pickled component is known by its place, so the order must not depend on the search.
    return sorted(found, key=lambda system: sorted(condition.formula for condition in system))


def difference(
    cone: Directions, systems: list[System], other: Directions, other_systems: list[System]
) -> dict[sympy.Symbol, sympy.Expr] | None:
    """A direction that meets the description of only one of two cones, or None if there is none."""
    frame = cone.germ.view.frame
    # The cones may be at different points, with their own units, order of variables and field. SymPy bridges them.
    symbols = [frame.space.symbol(key) for key in frame.keys]
    scaled = {symbol: symbol / unit for symbol, unit in zip(symbols, frame.units, strict=True)}
    theirs = [symbol.xreplace(scaled) for symbol in other.germ.view.frame.symbols]
    polynomials = (polynomial for system in other_systems for polynomial, _ in system)
    terms = {polynomial: sympy.Poly(polynomial.expression(theirs), *symbols).as_dict() for polynomial in polynomials}
    values = list(dict.fromkeys(value for each in terms.values() for value in each.values()))
    field, numbers = frame.field.including(values)
    ring, exact = Ring(frame.size, field), dict(zip(values, numbers, strict=True))
    read = {p: ring.from_terms({powers: exact[value] for powers, value in each.items()}) for p, each in terms.items()}
    first = union([tuple(c.mapped(Ring(cone.ring.size, field)) for c in system) for system in systems])
    second = union([tuple(Condition(read[p], signs) for p, signs in system) for system in other_systems])
    found = cone.work.real_solution([f"(xor {first} {second})"], frame.size, field, 0.5)
    return None if found is None else frame.direction(dict(enumerate(found[1])))
