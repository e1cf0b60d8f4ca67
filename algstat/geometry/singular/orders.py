"""The order of the distance from one set to another.

It is the least order of the distance along an arc of the first set. Moves bound it from below for all arcs at once.
The class that is worst for the moves then gives an explicit arc, which bounds it from above if nothing follows it.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

from ...exact.numbers import Number, Rational
from .curves import curve_order, is_curve
from .following import stays_away
from .germs import RealGerm
from .leading import ArcClass
from .lifting import lift
from .moves import Target
from .pieces import Piece
from .plane import flattened, least, plane_order
from .refinement import refine
from .solver import RealWork, all_of, any_of, negated, number
from .tropical import Size, Tropical

MAX_ROUNDS = 120
MAX_FAILED_CLASSES = 10
MAX_TARGETS = 40


@dataclass
class Bounds:
    """What is proved of an order."""

    lower: Number = 1
    upper: Number = math.inf

    @property
    def is_exact(self) -> bool:
        return self.lower is self.upper or (
            self.upper is not math.inf and least([self.lower, self.upper]) == self.upper
        )


class Approach:
    """The search for the arcs of one piece that stay furthest from a set.

    `near` are pieces in the set, and each of `covers` is a list of pieces whose union holds it.
    """

    def __init__(self, source: Piece, near: Sequence[Piece], covers: Sequence[Sequence[Piece]], work: RealWork) -> None:
        self.work = work
        self.covers = covers
        self.problem = Tropical(source, work)
        self.problem.normalise()
        self.level = self.problem.new_order()
        self.problem.require(f"(>= {self.level} 1.0)")
        self.targets = [Target(piece, self.problem, self.level) for piece in near if not piece.has_hidden]
        self.bounds = Bounds()
        self.failures = 0

    def run(self, ceiling: Number = math.inf, *, closed: bool = False) -> Bounds:
        """Bounds on the order. Orders above the ceiling do not matter, nor the ceiling itself unless `closed`."""
        if ceiling is not math.inf:
            self.problem.require(f"({'<=' if closed else '<'} {self.level} {number(ceiling)})")
        level = Rational(1)
        for _ in range(MAX_ROUNDS):
            found = None if level == self.bounds.upper else self._class_at(level)
            if found is None and (level := self._next_level()) is None:
                if not self.failures:
                    self.bounds.lower = self.bounds.upper
                break
            if found is not None and not (self._advance(found, level) or self._advance_generic(found, level)):
                self.failures += 1
                if self.failures > MAX_FAILED_CLASSES:
                    break
                self.problem.require(
                    negated(all_of([self.problem.pattern(found), f"(<= {self.level} {number(level)})"]))
                )
            if self.bounds.is_exact:
                break
        return self.bounds

    def _class_at(self, level: Number) -> ArcClass | None:
        wish = f"(<= {self.level} {number(level)})"
        if not self.covers or not any(piece.has_hidden for piece in self.covers[-1]):
            return self.problem.find(wish)
        # With no moves to steer by, arcs are tried at random.
        sizes = [self.problem.size(self.problem.piece.ring.variables[index]) for index in self.problem.piece.free]
        wishes = (all_of([wish, self._random_wish(sizes, share)]) for share in (1, 0.6, 0.3))
        return next(filter(None, map(self.problem.find, chain(wishes, [wish]))), None)

    def _random_wish(self, sizes: Sequence[Size], share: float) -> str:
        """Signs for a share of the variables, most of which then move at first order."""
        rng = self.work.random
        chosen = [size for size in sizes if rng.random() < share]
        moving = [size.is_first_order for size in chosen if rng.random() < 0.8]
        return all_of([*moving, *(size.has(frozenset({0, rng.choice((1, -1))})) for size in chosen)])

    def _next_level(self) -> Number | None:
        """The least level that some class has, or None if no class is left."""
        if self.problem.find() is None:
            return None
        infimum, level = self.work.infimum(self.problem.text, self.level) or (self.bounds.lower,) * 2
        if not self.failures and self.problem.find(f"(< {self.level} {number(infimum)})") is None:
            self.bounds.lower = max(self.bounds.lower, infimum)
        return level

    def _advance(self, found: ArcClass, level: Number) -> bool:
        """Learn something from a class: a move, an upper bound, or an identity."""
        if any([target.extend(found, level) for target in self.targets]):  # noqa: C419
            return True
        arc = lift(self.problem, found, level) if self.covers else None
        if arc is not None and any(stays_away(cover, arc, level, self.work) for cover in self.covers):
            self.bounds.upper = level
            self.problem.require(f"(< {self.level} {number(level)})")
            return True
        turned = [target.turn(found, level) for target in self.targets]
        return any(turned) or self._widen(found, level) or refine(self.problem, found)

    def _advance_generic(self, found: ArcClass, level: Number) -> bool:
        """Before a class is given up, try those with its signs in which every variable moves at first order."""
        piece = self.problem.piece
        if level != 1 or all(found.orders[index] == 1 for index in piece.free):
            return False
        moving = (self.problem.size(piece.ring.variables[index]).is_first_order for index in piece.free)
        generic = self.problem.find(all_of([f"(<= {self.level} 1.0)", self.problem.pattern(found), *moving]))
        return generic is not None and self._advance(generic, level)

    def _widen(self, found: ArcClass, level: Number) -> bool:
        count = len(self.targets)
        for piece in [piece for target in self.targets for piece in target.slices(found, level)]:
            seen = any(piece.within(target.piece) and target.piece.within(piece) for target in self.targets)
            if not seen and len(self.targets) < MAX_TARGETS:
                self.targets.append(Target(piece, self.problem, self.level))
        return len(self.targets) > count


def _piece_order(piece: Piece, target: RealGerm, covers: list[list[Piece]], ceiling: Number, work: RealWork) -> Bounds:
    """Bounds on the lesser of a ceiling and the order of the distance from a piece."""

    def by_branches() -> Bounds:
        order = curve_order(piece, target.explicit, ceiling, work)
        return Bounds(order, order)

    # The moves reach curves poorly, and the branches reach surfaces slowly.
    prefers_branches = is_curve(piece) and any(len(other.equations) > 1 for other in (piece, *target.explicit))
    if prefers_branches:
        with work.attempt(work.budget.remaining / 2):
            return by_branches()
    found = Bounds()
    with work.attempt(work.budget.remaining * (0.5 if is_curve(piece) and not prefers_branches else 0.95)):
        approach = Approach(piece, [*target.rim, *target.explicit], covers, work)
        found = approach.bounds
        approach.run(ceiling)
    if not found.is_exact and is_curve(piece) and not prefers_branches:
        with work.attempt(work.budget.remaining * 0.9):
            return by_branches()
    return found


def order_between(source: RealGerm, target: RealGerm, bounds: Bounds, work: RealWork) -> None:
    """Tighten bounds on the order of the distance from one germ to another. They stay valid if the work stops."""
    if (plane := flattened(source.pieces, target.pieces)) is not None:
        bounds.lower = bounds.upper = plane_order(plane[0], plane[1], work)
        return
    pending = [piece for piece in source.explicit if not any(map(piece.within, target.rim))]
    pending = [piece for piece in pending if not any(map(piece.within, target.explicit))]
    covers = [target.outer] * target.has_hidden + [target.explicit] if pending else []
    lowers = []
    for place, piece in enumerate(pending):
        if bounds.is_exact:
            return
        with work.attempt(work.budget.remaining / min(len(pending) - place, 2)):
            lowers.append(Rational(1))
            found = _piece_order(piece, target, covers, bounds.upper, work)
            lowers[-1], bounds.upper = found.lower, least([bounds.upper, found.upper])
    proved = least([*lowers, bounds.upper])
    bounds.lower = proved if proved is math.inf else max(bounds.lower, proved)


def is_tangent(source: Piece, near: Sequence[Piece], work: RealWork) -> bool:
    """Whether every direction of a piece is proved to be one of some other pieces."""
    return Approach(source, near, [], work).run(Rational(1), closed=True).lower is math.inf


def outside(piece: Piece, others: Sequence[Piece], work: RealWork) -> Tropical:
    """The problem of the arcs of a piece that lie in none of some pieces without hidden variables."""
    problem = Tropical(piece, work)
    problem.normalise()
    for other in others:
        opposites = (condition.opposite for condition in other.system)
        problem.require(any_of(problem.size(polynomial).has(signs) for polynomial, signs in opposites))
    return problem
