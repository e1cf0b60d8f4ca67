"""Curves in any number of variables, as finitely many explicit arcs.

Let t be a linear form that vanishes on no tangent of the curve. Each coordinate is then a Puiseux series in t, and a
branch of the plane curve that elimination gives. Every choice of such branches is tested against the curve itself.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import count, product

from ...exact.number_fields import RealField
from ...exact.numbers import Number, Rational
from ...exact.real_ideals import Ideal
from ...exact.real_polynomials import Polynomial, Ring
from .arcs import Arc, completed, cut, order_of
from .conditions import ZERO
from .following import follower, slowed
from .pieces import Piece
from .plane import Branch, least, real_branches
from .regularity import initial_forms
from .solver import RealWork, Unsettled

MAX_CHOICES = 200
MAX_STEPS = 40


def is_curve(piece: Piece) -> bool:
    """Whether a piece lies in an algebraic curve."""
    if piece.has_hidden or piece.ideal is None:
        return not piece.has_hidden and len(piece.free) - min(len(piece.equations), 1) <= 1
    return piece.ideal.dimension - (piece.ring.size - len(piece.free)) <= 1


def _transversal(piece: Piece, work: RealWork) -> tuple[int, Polynomial]:
    """A linear form that vanishes on no complex tangent, and the variable that it replaces."""
    ring, (first, *others) = piece.ring, piece.free
    forms = initial_forms(piece.equations, ring, work)
    axes = ((index, ring.variables[index]) for index in piece.free)
    sums = ((first, ring.linear({first: 1} | {i: k ** (j + 1) for j, i in enumerate(others)})) for k in count(1))
    for index, form in (*axes, *(next(sums) for _ in range(MAX_STEPS))):
        if Ideal([*forms, form], ring, work.budget).dimension <= ring.size - len(piece.free):
            return index, form
    raise Unsettled("no linear form is transversal to the curve")


def _shadow(equations: Sequence[Polynomial], base: int, index: int, work: RealWork) -> list[Polynomial]:
    """The irreducible equations, in (t, u), of the projection of a curve to two of its variables."""
    ring, plane = equations[0].ring, Ring(2, equations[0].ring.field)
    basis = Ideal(equations, ring, work.budget, [[int(i not in (base, index)) for i in range(ring.size)]]).basis
    eliminant = min((element for element in basis if element.support <= {base, index}), key=len)
    images = [plane.variables[i == index] if i in (base, index) else 0 for i in range(ring.size)]
    return [factor for factor, _ in eliminant.at(images, plane).factors[1] if not factor.constant and factor.degrees[1]]


def half_branches(piece: Piece, work: RealWork) -> Iterator[tuple[Arc, int]]:
    """Arcs, each with a power of s. Each real half-branch of the curve is the only one within o(s^power) of one."""
    base, form = _transversal(piece, work)
    ring, others = piece.ring, [index for index in piece.free if index != base]
    images = list(ring.variables)
    images[base] = 2 * images[base] - form
    equations = [equation.at(images) for equation in piece.equations]
    shadows = [_shadow(equations, base, index, work) for index in others]
    for side in 1, -1:
        terms = (term for shadow in shadows for branch in real_branches(shadow, side, 0, work) for term in branch.terms)
        depth = max([Rational(1), *(exponent for exponent, _ in terms)])
        options = [real_branches(shadow, side, depth, work) for shadow in shadows]
        if math.prod(map(len, options)) > MAX_CHOICES:
            raise Unsettled("a curve has too many branches")
        for choice in product(*options):
            if any(branch.terms and branch.terms[0][0] < 1 for branch in choice):
                continue
            scale = math.lcm(*(int(exponent.q) for branch in choice for exponent, _ in branch.terms))
            field, series = _series(choice, scale, ring.field)
            line = Ring(1, field)
            given = dict(zip([base, *others], [line.variables[0] ** scale * side, *series], strict=True))
            moved = Arc(line, tuple(given.get(index, line(0)) for index in range(piece.visible)), math.inf)
            power = int((depth * scale).ceil())
            start = completed(piece, line, [moved(image) for image in images[: piece.visible]], power + 1)
            yield start, power


def _series(branches: Sequence[Branch], scale: int, field: RealField) -> tuple[RealField, list[Polynomial]]:
    found = []
    for branch in branches:
        field, values = field.merged(branch.field, [branch.field(value) for _, value in branch.terms])
        found.append(
            {(int(exponent * scale),): value for (exponent, _), value in zip(branch.terms, values, strict=True)}
        )
    return field, [Ring(1, field).from_terms({k: field(value) for k, value in terms.items()}) for terms in found]


def _holds(piece: Piece, source: Piece, arc: Arc) -> bool:
    """Whether an arc of the source is seen to lie in a piece."""
    conditions = piece.system
    return all(0 in signs if source.vanishes(p) else arc.sign_of(p) in signs - ZERO for p, signs in conditions)


def _branch_order(
    source: Piece, start: Arc, power: int, targets: Sequence[Piece], ceiling: Number, work: RealWork
) -> Number:
    """The order of the distance from a half-branch to some pieces; infinite if it is no less than a ceiling."""
    level = Rational(1)
    for _ in range(MAX_STEPS):
        reach = 2 * level + 2
        if (branch := follower(source, start, power, work, reach)) is None:
            return math.inf
        if (ceiling is not math.inf and level >= ceiling) or any(
            _holds(piece, source, branch.arc) for piece in targets
        ):
            return math.inf
        arc, close = slowed(branch.arc, level)
        near = next(filter(None, (follower(piece, arc, close, work, reach) for piece in targets)), None)
        if near is None:
            return level
        known = min(near.arc.precision, arc.precision * near.clock.order)
        gaps = (
            cut(Arc(near.arc.ring, (near.clock,), known)(own) - other, known)
            for own, other in zip(arc.series, near.arc.series, strict=True)
        )
        level = Rational(int(min(known, *map(order_of, gaps))), near.arc.speed)
    raise Unsettled("a branch of a curve stays close to the other model, but is not shown to lie in it")


def curve_order(source: Piece, targets: Sequence[Piece], ceiling: Number, work: RealWork) -> Number:
    """The order of the distance from a curve to some pieces, or the ceiling if that is less."""
    for start, power in half_branches(source, work) if source.free else ():
        ceiling = least([ceiling, _branch_order(source, start, power, targets, ceiling, work)])
    return ceiling
