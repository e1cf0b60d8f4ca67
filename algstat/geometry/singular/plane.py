"""Sets in the plane, decided completely by real Puiseux branches.

Near the origin the zeros of some polynomials are finitely many half-branches. They cut each side of a line into
sectors, and every polynomial has one sign on each branch and each sector. The distance across a sector has the order
of the contact between its two branches, and that settles every distance.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile

from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring
from .conditions import System, factored, support
from .pieces import Piece, sign_near_origin
from .solver import RealWork, Unsettled

MAX_PUISEUX_TERMS = 300


@dataclass(frozen=True)
class Branch:
    """A real half-branch u(t), for t > 0: enough (exponent, coefficient) terms to tell it from all the others."""

    field: RealField
    terms: tuple[tuple[Number, Number], ...]
    multiplicities: dict[Polynomial, int]
    # The order of its distance from the branch below.
    contact: Number = 1


@dataclass(frozen=True)
class Cell:
    """A branch, or a sector whose width has the order `width`."""

    signs: dict[Polynomial, int]
    width: Number
    branch: Branch | None = None

    def lies_in(self, systems: Iterable[System]) -> bool:
        return any(all(self.signs[p] in signs for p, signs in system) for system in systems)


def _multiplicity(polynomial: Polynomial) -> int:
    """The number of complex roots u(t) that tend to zero."""
    return polynomial.without([0]).order


def _heights(polynomial: Polynomial) -> dict[int, int]:
    """The least power of t in the coefficient of each power of u, up to the multiplicity."""
    low = polynomial % polynomial.ring.variables[1] ** (_multiplicity(polynomial) + 1)
    return {k: height for height, k in low.terms}


def _slopes(heights: dict[int, int]) -> Iterator[Number]:
    """The orders of the non-zero roots that tend to zero: the slopes of the Newton polygon."""
    corner = max(heights)
    while corner > min(heights):
        slope, corner = min((Rational(heights[k] - heights[corner], corner - k), k) for k in heights if k < corner)
        yield slope


def _branches(
    polynomials: dict[Polynomial, Polynomial],
    terms: tuple[tuple[Number, Number], ...],
    scale: int,
    depth: Number,
    work: RealWork,
) -> list[Branch]:
    """The real branches that begin with `terms`, from below, of polynomials in t^(1/scale) and what is left of u."""
    polynomials = {name: p for name, p in polynomials.items() if not p.constant}
    if not polynomials:
        return []
    ring = next(iter(polynomials.values())).ring
    if sum(map(_multiplicity, polynomials.values())) == 1 and terms and terms[-1][0] >= depth:
        return [Branch(ring.field, terms, dict.fromkeys(polynomials, 1))]
    if len(terms) > MAX_PUISEUX_TERMS:
        raise Unsettled(f"two branches agree in their first {MAX_PUISEUX_TERMS} terms")
    heights = {name: _heights(polynomial) for name, polynomial in polynomials.items()}
    exact = {name: min(each) for name, each in heights.items() if min(each)}
    found = [Branch(ring.field, terms, exact)] if exact else []
    for slope in sorted({slope for each in heights.values() for slope in _slopes(each)}, reverse=True):
        exponent = (terms[-1][0] if terms else 0) + slope / scale
        t, u = ring.variables
        stretched = {name: p.at([t ** int(slope.q), t ** int(slope.p) * u]) for name, p in polynomials.items()}
        stretched = {name: p // t ** min(p.terms)[0] for name, p in stretched.items()}
        edge = math.prod((p.without([0]) for p in stretched.values()), start=ring(1))
        groups: dict[int, list[list[Branch]]] = {-1: [], 1: []}
        for field, root in ring.field.real_roots([part.constant for part in edge.in_powers_of(1)]):
            if root:
                work.spend(5e-4 + 3e-6 * field.degree * sum(map(len, stretched.values())))
                larger = Ring(2, field)
                shift = [larger.variables[0], larger.variables[1] + root]
                moved = {name: p.at(shift, larger) for name, p in stretched.items()}
                groups[sign(root)].append(
                    _branches(moved, (*terms, (exponent, root)), scale * int(slope.q), depth, work)
                )
        ordered = (group for group in (*groups[-1], found, *groups[1]) if group)
        found = [b for first, *rest in ordered for b in (replace(first, contact=exponent), *rest)]
    return found


def real_branches(polynomials: Sequence[Polynomial], side: int, depth: Number, work: RealWork) -> list[Branch]:
    """The real branches u(t), on one side of t = 0, of distinct irreducible polynomials, to an exponent or beyond."""
    turned = {p: p.at([p.ring.variables[0] * side, p.ring.variables[1]]) for p in polynomials}
    return _branches(turned, (), 1, depth, work)


def flattened(*sets: Sequence[Piece]) -> list[list[System]] | None:
    """The sets as conditions on two variables, if they are cylinders over plane sets within one graph."""
    pieces = [piece for each in sets for piece in each]
    if not pieces or any(piece.has_hidden or len(piece.constrained) > 2 for piece in pieces):
        return None
    first = pieces[0]
    shared = takewhile(lambda graph: all(piece.vanishes(graph.equation) for piece in pieces), first.graphs)
    flat = Piece(first.ring, first.visible, (), tuple(shared))
    systems = [[tuple(c.mapped(flat.restricted) for c in piece.system) for piece in each] for each in sets]
    if len(support(condition for each in systems for system in each for condition in system)) > 2:
        return None
    fixed_sign = partial(sign_near_origin, visible=first.visible)
    return [[case for system in each for case in factored(system, fixed_sign)] for each in systems]


def cells(systems: Sequence[System], work: RealWork) -> list[list[Cell]]:
    """For each side of a line, the cells in their order, for conditions on at most two variables."""
    polynomials = list(dict.fromkeys(polynomial for system in systems for polynomial, _ in system))
    if not polynomials:
        return [[Cell({}, 1)]] * 2
    source = polynomials[0].ring
    ring = Ring(2, source.field)
    t, u = ring.variables
    used = sorted(support(condition for system in systems for condition in system))

    def images(first: Polynomial, second: Polynomial) -> list[Polynomial]:
        given = dict(zip(used, (first, second), strict=False))
        return [given.get(index, ring(0)) for index in range(source.size)]

    # The line t = 0 must be tangent to no branch, so that the branches are Lipschitz graphs over t.
    lines = (pair for k in count() for pair in ((t + u * k, u), (u, t - u * k)))
    line = next(pair for pair in lines if all(p.initial().at(images(*pair), ring).without([0]) for p in polynomials))
    upright = {polynomial: polynomial.at(images(*line), ring) for polynomial in polynomials}
    return [_side({name: p.at([t * side, u]) for name, p in upright.items()}, work) for side in (1, -1)]


def _side(polynomials: dict[Polynomial, Polynomial], work: RealWork) -> list[Cell]:
    signs = {name: sign(p.without([0]).initial().leading) * (-1) ** p.order for name, p in polynomials.items()}
    found = []
    for place, branch in enumerate(_branches(polynomials, (), 1, 0, work)):
        found.append(Cell(signs, branch.contact if place else 1))
        found.append(Cell(signs | dict.fromkeys(branch.multiplicities, 0), math.inf, branch))
        signs = signs | {name: signs[name] * (-1) ** times for name, times in branch.multiplicities.items()}
    return [*found, Cell(signs, 1)]


def plane_order(sources: Sequence[System], targets: Sequence[System], work: RealWork) -> Number:
    """The order of the distance from one plane set to another, whose closure holds the origin."""
    orders = []
    for side in cells([*sources, *targets], work):
        for place, cell in enumerate(side):
            if cell.lies_in(sources) and not cell.lies_in(targets):
                orders.append(larger(_reach(side[place:], targets), _reach(side[place::-1], targets)))
    return least(orders)


def _reach(path: Sequence[Cell], targets: Sequence[System]) -> Number:
    """The order of the distance across the cells that come before the first one in the target."""
    end = next((place for place, cell in enumerate(path) if cell.lies_in(targets)), len(path))
    return least(cell.width for cell in path[:end])


def least(orders: Iterable[Number]) -> Number:
    """The least of some orders: rationals, or infinity."""
    return min((order for order in orders if order is not math.inf), default=math.inf)


def larger(first: Number, second: Number) -> Number:
    return math.inf if first is math.inf or second is math.inf else max(first, second)
