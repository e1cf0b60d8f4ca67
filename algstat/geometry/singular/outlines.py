"""The tangent cone of one piece, between an inner and an outer bound.

Lowest forms bound it from outside, and are exact where they are transversal. Elsewhere the directions are cut into
cells by the signs of some forms, and each cell is shown to lie in the cone, or to miss it.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number
from .conditions import ANY, NEGATIVE, POSITIVE, ZERO, Condition, Signs, System, conjunction
from .orders import is_tangent
from .pieces import Piece, decompose
from .regularity import (
    closed_conditions,
    has_plain_cone,
    initial_forms,
    irregularity,
    is_regular,
    lowest_forms,
    touches,
)
from .search import search
from .solver import RealWork, Unsettled, all_of, any_of, negated
from .spans import Span
from .tropical import Tropical

MAX_CELLS = 130
# The most variables and equations, together, of a piece that is cut into cells.
MAX_CUT_VARIABLES = 7

Cell = tuple[int, ...]
# Whether a direction is in the cone of the piece.
Oracle = Callable[[RealField, list[Number]], bool]


@dataclass(frozen=True)
class Outline:
    """Unions of homogeneous systems, one within a cone and one around it."""

    inner: list[System]
    outer: list[System]


def union(systems: Sequence[System]) -> str:
    return any_of(map(conjunction, systems))


def linear_part(piece: Piece) -> System:
    return tuple(Condition(graph.equation.initial(), ZERO) for graph in piece.graphs)


def full_direction(piece: Piece, field: RealField, vector: Sequence[Number]) -> list[Number]:
    """The direction that has these free coordinates, and is tangent to the graphs."""
    values = list(vector[: piece.visible])
    for graph in reversed(piece.graphs):
        slopes = graph.numerator.gradient_at_origin.items()
        values[graph.index] = field(sum(field(slope) * values[index] for index, slope in slopes))
    return values


def outer_forms(piece: Piece, work: RealWork) -> System:
    """Conditions on the free coordinates of every direction of a piece without hidden variables."""
    if ("forms", piece) not in work.known:
        found = lowest_forms(closed_conditions(piece))
        if len(piece.equations) > 1 and not is_regular(piece, work):
            with work.attempt(0.5):
                found += tuple(Condition(form, ZERO) for form in initial_forms(piece.equations, piece.ring, work))
        work.known["forms", piece] = tuple(dict.fromkeys(c for c in found if c.signs != ANY))
    return tuple(work.known["forms", piece])


def outline(piece: Piece, near: Sequence[Piece], oracle: Oracle, work: RealWork) -> Outline:
    """An outer bound on the cone of a piece, and an inner bound on that of the pieces `near`, which include it."""
    whole = linear_part(piece) + outer_forms(piece, work)
    is_cone = piece.is_closed and all(polynomial == polynomial.initial() for polynomial, _ in piece.conditions)
    with work.attempt(work.budget.remaining / 6):
        if not touches(piece, work):
            return Outline([], [])
        if is_cone or has_plain_cone(piece, work):
            return Outline([whole], [whole])
        if len(piece.constrained) > MAX_CUT_VARIABLES - len(piece.equations):
            raise Unsettled("the directions fall into too many cells")
        cutting = _Cutting(piece, near, oracle, work)
        verdicts = dict(cutting.verdicts())
        inner = [whole + each for each in cutting.cover({c: v is True for c, v in verdicts.items()})]
        if None not in verdicts.values():
            return Outline(inner, inner)
        return Outline(
            inner, [whole + each for each in cutting.cover({c: v is not False for c, v in verdicts.items()})]
        )
    return Outline([], [whole])


class _Cutting:
    def __init__(self, piece: Piece, near: Sequence[Piece], oracle: Oracle, work: RealWork) -> None:
        self.piece = piece
        self.near = near
        self.oracle = oracle
        self.work = work
        self.base = outer_forms(piece, work)
        self.variables = piece.variables
        forms = [form for form, _ in self.base]
        for polynomial, _ in piece.conditions:
            # Where a lowest form vanishes twice, the next form decides.
            lowest = polynomial.initial()
            forms += [(polynomial - lowest).initial().without(lowest.support)]
            forms += [polynomial.without(lowest.support).initial()]
            forms += [polynomial.without([i]).initial() for i in lowest.support if lowest.order > 1]
        factors = [factor for form in forms if form for factor, _ in form.factors[1]]
        if len(self.variables) == 2:
            # By Thom's lemma, the signs of all derivatives leave each cell one ray or one sector.
            for factor in factors:
                if slope := factor.derivative(piece.constrained[1]):
                    factors += [each for each, _ in slope.factors[1]]
        self.cuts = list(dict.fromkeys([*self.variables, *factors]))[::-1]

    def system(self, cell: Cell) -> System:
        return tuple(Condition(cut, frozenset({side})) for cut, side in zip(self.cuts, cell, strict=True))

    def verdicts(self) -> Iterator[tuple[Cell, bool | None]]:
        """Each cell of directions that meet the lowest forms, with whether it is in the cone; None if not known."""
        ring, cell = self.piece.ring, (0,) * len(self.cuts)
        yield cell, True
        rest = [conjunction(self.base)]
        for _ in range(MAX_CELLS):
            rest.append(negated(conjunction(self.system(cell))))
            if (sample := self.work.real_solution(rest, ring.size, ring.field, 0.3)) is None:
                return
            cell, verdict = tuple(sign(cut.value(sample[1], sample[0])) for cut in self.cuts), None
            with self.work.attempt(self.work.budget.remaining / 5):
                verdict = self._verdict(cell, *sample)
            yield cell, verdict
        raise Unsettled("the directions fall into too many cells")

    def _verdict(self, cell: Cell, field: RealField, sample: list[Number]) -> bool | None:
        piece, work, system = self.piece, self.work, self.system(cell)
        failure, size = irregularity(piece, piece.variables)
        with work.attempt(0.1):
            if not work.is_satisfiable([conjunction(system), *failure], size, piece.ring.field, 0.6):
                return True
        flat = Span(cut.gradient_at_origin for cut, signs in system if signs == ZERO and cut.degree == 1)
        is_inside = self.oracle(field, full_direction(piece, field, sample))
        if len(self.variables) <= 2 or len(self.variables) - len(flat) == 1:
            return is_inside
        if is_inside:
            parts = decompose(linear_part(piece) + system, piece.ring, piece.visible, work)
            if all(is_tangent(part, self.near, work) for part in parts):
                return True
        problem = Tropical(piece, work)
        for cut, signs in system:
            measured, degree = problem.size(cut), f"{cut.degree}.0"
            leads = all_of([measured.has(signs), f"(= {measured.order} {degree})"])
            problem.require(measured.beyond(degree) if signs == ZERO else leads)
        return False if search(problem) is None else None

    def cover(self, cells: dict[Cell, bool]) -> Iterator[System]:
        """Few and simple systems that hold exactly on the chosen cells, among the directions of the lowest forms."""

        def meets(allowed: list[Signs], cell: Cell) -> bool:
            return all(side in signs for side, signs in zip(cell, allowed, strict=True))

        left = sorted((cell for cell in cells if cells[cell]), key=lambda cell: cell.count(0))
        barred = [cell for cell in cells if not cells[cell]]
        while left:
            allowed = [frozenset({side}) for side in left[0]]
            for wider in ZERO, ANY, POSITIVE, NEGATIVE:
                for place in range(len(allowed)):
                    trial = [*allowed[:place], allowed[place] | wider, *allowed[place + 1 :]]
                    allowed = allowed if any(meets(trial, cell) for cell in barred) else trial
            left = [cell for cell in left if not meets(allowed, cell)]
            yield tuple(Condition(cut, signs) for cut, signs in zip(self.cuts, allowed, strict=True) if signs != ANY)
