"""The directions of a germ: membership, bounds, samples, span and dimension, in the view's coordinates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from math import lcm

from ...answers import Evidence
from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Ring
from .arcs import Arc
from .conditions import NOT_NEGATIVE, ZERO, Condition, System, conjunction
from .dimensions import Domain, real_dimension
from .following import follower, ray
from .germs import RealGerm
from .leading import ArcClass
from .lifting import lift
from .outlines import Outline, linear_part, outer_forms, outline, union
from .pieces import Piece, decompose
from .plane import flattened, plane_order
from .projection import is_solvable
from .refinement import refine
from .regularity import has_plain_cone, is_corner, lowest_forms
from .search import search
from .solver import RealWork, Unsettled, all_of, any_of, negated
from .spans import Span
from .tropical import Tropical

SAMPLE_ROUNDS = 10

# A vector, and a field that holds its entries.
Direction = tuple[RealField, list[Number]]


@dataclass(frozen=True)
class Verdict:
    """Whether a direction is in a cone, with an arc that has it, or conditions that it fails, one for each piece."""

    holds: bool
    method: str
    arc: Arc | None = None
    failed: System = ()


class Directions:
    """The tangent cone of a germ. With a `theorem`, the germ is itself the cone."""

    def __init__(self, germ: RealGerm, theorem: Evidence | None = None) -> None:
        self.germ = germ
        self.theorem = theorem
        self.ring = germ.view.ring
        self.size = germ.view.size

    @property
    def work(self) -> RealWork:
        return self.germ.work

    def holds(self, field: RealField, vector: list[Number]) -> bool:
        return self.verdict(field, vector).holds

    def verdict(self, field: RealField, vector: list[Number], reach: int = 1) -> Verdict:
        if not any(vector):
            return Verdict(True, "the zero direction is in every cone")
        ring = Ring(self.ring.size, field)
        values = [*vector, *ring.variables[self.size :]]
        if self.theorem:
            systems = (tuple(c.mapped(lambda p: p.at(values, ring)) for c in s) for s in self.germ.systems)
            holds = any(is_solvable(system, ring, self.work) for system in systems)
            return Verdict(holds, f"the direction {'meets' if holds else 'fails'} {self.theorem.method}")
        point = [*vector, *[0] * (ring.size - self.size)]
        failed = [[c for c in lowest_forms(piece.system) if not c.holds(point, field)] for piece in self.germ.outer]
        if all(failed):
            return Verdict(False, "a lowest form has the wrong sign", failed=tuple(each[0] for each in failed))
        if self.germ.has_hidden and self.germ.chart:
            with self.work.attempt(self.work.budget.remaining / 15):
                return self._followed(self.germ.pieces, field, vector)
        if self.germ.has_hidden:
            with self.work.attempt(self.work.budget.remaining / 15):
                if not (verdict := self._followed(self.germ.outer, field, vector)).holds:
                    return verdict
        with self.work.attempt(self.work.budget.remaining / 2):
            return self._followed(self.germ.pieces, field, vector, reach)
        return self._followed(self.germ.explicit, field, vector)

    def _is_tangent_to(self, piece: Piece, field: RealField, vector: list[Number]) -> bool:
        return self._followed([piece], field, vector).holds

    def _followed(self, pieces: Sequence[Piece], field: RealField, vector: list[Number], reach: int = 1) -> Verdict:
        doubts = []
        for piece in pieces:
            try:
                if (found := follower(piece, ray(vector, field), 1, self.work, reach)) is not None:
                    return Verdict(True, "a real curve in the model leaves the point in this direction", found.arc)
            except Unsettled as error:
                doubts.append((piece, error))
        for piece, doubt in doubts:
            point = [*vector, *[0] * (self.ring.size - self.size)]
            if piece.has_hidden:
                raise doubt
            if all(condition.holds(point, field) for condition in outer_forms(piece, self.work)):
                if has_plain_cone(piece, self.work):
                    return Verdict(True, "the lowest forms hold in this direction, and are transversal beside it")
                if len(piece.constrained) > 2:
                    raise doubt
                if self._is_planar_tangent(piece.over(field), vector):
                    return Verdict(True, "a real Puiseux branch or sector has this direction")
        return Verdict(False, "no real arc in the model has this direction")

    def _is_planar_tangent(self, piece: Piece, vector: list[Number]) -> bool:
        ring = piece.ring
        along = {index: vector[index] for index in piece.constrained if vector[index]}
        across = (v for v in Span([along]).kernel(self.size) if v.keys() <= set(piece.constrained))
        system = [Condition(ring.linear(along), NOT_NEGATIVE), *(Condition(ring.linear(v), ZERO) for v in across)]
        flat = flattened(decompose(system, ring, self.size, self.work), [Piece(ring, self.size, piece.conditions)])
        if not along or flat is None:
            raise Unsettled("a singularity was not resolved")
        return bool(plane_order(flat[0], flat[1], self.work) != 1)

    @cached_property
    def lowest_forms(self) -> list[System]:
        """A quick outer bound."""
        return [linear_part(piece) + outer_forms(piece, self.work) for piece in self.germ.outer]

    @cached_property
    def outline(self) -> Outline:
        pieces = [piece for piece in self.germ.explicit if not piece.has_hidden]
        if self.theorem:
            outlines = [Outline([piece.system], [piece.system]) for piece in pieces]
        else:
            outlines = [outline(piece, pieces, partial(self._is_tangent_to, piece), self.work) for piece in pieces]
        inner = [system for each in outlines for system in each.inner]
        outer = [system for each in outlines for system in each.outer]
        if len(pieces) < len(self.germ.explicit):
            outer = self.lowest_forms
        if inner and inner != outer:
            with self.work.attempt(0.5):
                if not self.work.is_satisfiable([union(outer), negated(union(inner))], self.size, self.ring.field, 0.6):
                    outer = inner
        return Outline(inner, outer)

    @property
    def is_described(self) -> bool:
        return self.outline.inner == self.outline.outer

    def samples(self) -> Iterator[tuple[Direction, int]]:
        """Varied directions of the cone, each with a dimension that the cone is shown to have."""
        problems = {}
        for round_ in range(SAMPLE_ROUNDS):
            for piece in (piece for piece in self.germ.pieces if piece.free):
                found = None
                with self.work.attempt(0.6):
                    if piece not in problems:
                        problems[piece] = Tropical(piece, self.work)
                        problems[piece].normalise()
                    found = self._sample(problems[piece], 1 if round_ < 2 else 0.6)
                if found:
                    yield found

    def _sample(self, problem: Tropical, share: float) -> tuple[Direction, int] | None:
        piece, rng = problem.piece, self.work.random
        sizes = [problem.size(variable) for variable in piece.ring.variables]
        moving = [sizes[i].is_first_order for i in piece.free if rng.random() < share]
        signed = [sizes[i].has(frozenset({0, rng.choice((1, -1))})) for i in piece.free]
        plain = [problem.without_cancelling(p) for p, signs in piece.conditions if signs != ZERO]
        plain += [negated(size.zero) for size in sizes[self.size :]]
        for wishes in [*plain, *moving, *signed], [*plain, *moving], [*plain, *moving[::2]], moving[:1], []:
            found = problem.find(all_of(wishes))
            if found is not None and (arc := lift(problem, found := problem.with_coefficients(found))) is not None:
                return (arc.ring.field, arc.direction), _spread(problem, found)
            if found is not None:
                refine(problem, found)
        return None

    def span(self) -> tuple[RealField, Span]:
        field, span = self.ring.field, Span()

        def add(other: RealField, vector: list[Number]) -> bool:
            nonlocal field, span
            larger, vector = field.merged(other, vector)
            if larger is not field:
                field, span = larger, Span({k: larger(v) for k, v in row.items()} for row in span.rows.values())
            return span.add(dict(enumerate(vector)))

        misses = 0
        for sample, _ in self.samples() if self.germ.has_hidden else ():
            misses += not add(*sample)
            if misses > 2 or len(span) == self.size:
                break
        for piece in self.germ.pieces:
            if is_corner(piece):
                normals = Span(p.gradient_at_origin for p, signs in piece.system if signs == ZERO)
                for vector in normals.kernel(self.size):
                    add(self.ring.field, [vector.get(index, 0) for index in range(self.size)])
                continue
            while len(span) < self.size and (found := self._beyond(piece, field, span)) is not None:
                if not add(*found):
                    raise Unsettled("a direction outside the span was not found")
        return field, span

    def _beyond(self, piece: Piece, field: RealField, span: Span) -> Direction | None:
        """A direction of a piece outside a span, or None if there is none."""
        ring = Ring(self.ring.size, field)
        normals = [ring.linear(vector) for vector in span.kernel(self.size)]
        leaves = any_of(negated(Condition(normal, ZERO).formula) for normal in normals)
        if self.theorem:
            found = self.work.real_solution(
                [conjunction(c.mapped(ring) for c in piece.system), leaves], ring.size, field
            )
            return found and (found[0], found[1][: self.size])
        for_all = self.germ.outer if piece.has_hidden else [piece]
        bound = union([tuple(c.mapped(ring) for c in linear_part(p) + outer_forms(p, self.work)) for p in for_all])
        with self.work.attempt(0.5):
            found = self.work.real_solution([bound, leaves], self.size, field, 0.5)
            if found is None or (has_plain_cone(piece, self.work) and self.holds(*found)):
                return found
        problem = Tropical(piece.over(field), self.work)
        problem.normalise()
        problem.require(any_of(negated(problem.size(normal).beyond("1.0")) for normal in normals))
        plain = all_of(problem.without_cancelling(p) for p, signs in problem.piece.conditions if signs != ZERO)

        def is_new(arc: Arc) -> bool:
            return any(arc(normal).terms.get((arc.speed,)) for normal in normals)

        arc = search(problem, [plain], accept=is_new)
        return None if arc is None else (arc.ring.field, arc.direction)

    def dimension(self, at_most: int) -> int:
        """The real dimension. That of the germ, or any bound on it, is `at_most`."""
        reached = 0
        if self.germ.has_hidden:
            for _, spread in self.samples():
                if (reached := max(reached, spread)) >= at_most:
                    return reached
        domain = Domain(self.ring, self.size)
        outer = max(real_dimension(self.outline.outer, domain, self.work), 0)
        if self.is_described or min(outer, at_most) <= max(
            reached, real_dimension(self.outline.inner, domain, self.work)
        ):
            return min(outer, at_most)
        if any(spread >= outer for _, spread in self.samples()):
            return outer
        raise Unsettled(f"the dimension of the cone is at most {min(outer, at_most)}")

    def points(self, region: Sequence[str], count: int) -> Iterator[Direction]:
        """Some non-zero vectors of a region, with different signs where it has such."""
        rest = [*region, any_of(f"(distinct x{index} 0.0)" for index in range(self.size))]
        for _ in range(count):
            if (found := self.work.real_solution(rest, self.size, self.ring.field)) is None:
                return
            yield found
            sides = (frozenset({sign(value)}) for value in found[1])
            rest.append(negated(conjunction(map(Condition, self.ring.variables[: self.size], sides))))


def _spread(problem: Tropical, found: ArcClass) -> int:
    """The dimension of the directions of a class near its coefficients, if its equations are transversal; else 0."""
    piece, field = problem.piece, found.field
    cancelled = {problem.functions[index] for index in found.cancelled}
    live = [index for index in range(piece.ring.size) if found.signs[index]]
    scale = lcm(*(int(found.orders[index].q) for index in live))
    weights = [int(found.orders[index] * scale) if index in live else 0 for index in range(piece.ring.size)]
    point = [found.coefficients.get(index, Rational(0)) for index in range(piece.ring.size)]
    rows = Span()
    for polynomial, signs in piece.conditions:
        form = polynomial.without(set(range(piece.ring.size)) - set(live)).initial(weights)
        if signs != ZERO and polynomial in cancelled:
            return 0
        if signs == ZERO and form and not rows.add({i: form.derivative(i).value(point, field) for i in form.support}):
            return 0
    return sum(rows.add({index: Rational(1)}) for index in live if index < piece.visible and found.orders[index] == 1)
