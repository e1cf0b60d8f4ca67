"""A set near the origin, as a union of pieces: graphs of smooth functions over conditions on irreducible polynomials.

The first variables of a ring are *visible*, and tend to zero. Any others are *hidden*: parameters, which may take any
size, and the set is the projection that forgets them.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from ...exact.number_fields import RealField, sign
from ...exact.numbers import Rational
from ...exact.real_ideals import Ideal
from ...exact.real_polynomials import Polynomial, Ring
from .conditions import ZERO, Condition, System, branches, cases, conjunction, equations_of, simplified, support
from .solver import RealWork, number

# Equations beyond this many are not tested for redundancy.
MAX_PRUNED_EQUATIONS = 6
# Half the side of the box around the origin in which z3 is asked for a point.
BOX = Rational(1, 1024)


@dataclass(frozen=True)
class FunctionGraph:
    """One variable as the ratio of polynomials in others. The denominator is positive near the origin."""

    index: int
    numerator: Polynomial
    denominator: Polynomial

    @classmethod
    def of(cls, equation: Polynomial, index: int) -> "FunctionGraph":
        rest, slope = equation.in_powers_of(index)
        scale = 1 / slope.constant
        return cls(index, -rest * scale, slope * scale)

    @property
    def equation(self) -> Polynomial:
        return self.numerator.ring.variables[self.index] * self.denominator - self.numerator

    def restricted(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial on the graph, up to a factor that is 1 at the origin."""
        if self.index not in polynomial.support:
            return polynomial
        return polynomial.cleared(self.index, self.numerator, self.denominator)


def sign_near_origin(polynomial: Polynomial, visible: int) -> int:
    """The sign that a polynomial keeps while the visible variables are small, or 0."""
    return sign(polynomial.constant) if polynomial.constant and max(polynomial.support, default=-1) < visible else 0


@dataclass(frozen=True, eq=False)
class Piece:
    """The points where the free variables meet `conditions`, and `graphs` give the others, the last graph first."""

    ring: Ring
    visible: int
    conditions: System
    graphs: tuple[FunctionGraph, ...] = ()
    ideal: Ideal | None = None

    @cached_property
    def equations(self) -> list[Polynomial]:
        return equations_of(self.conditions)

    @cached_property
    def free(self) -> list[int]:
        """The visible variables that no graph gives."""
        given = {graph.index for graph in self.graphs}
        return [index for index in range(self.visible) if index not in given]

    @cached_property
    def constrained(self) -> list[int]:
        """The visible variables that occur in the conditions."""
        return sorted(index for index in support(self.conditions) if index < self.visible)

    @property
    def variables(self) -> list[Polynomial]:
        return [self.ring.variables[index] for index in self.constrained]

    @property
    def has_hidden(self) -> bool:
        return len(support(self.conditions)) > len(self.constrained)

    @property
    def is_closed(self) -> bool:
        return not self.has_hidden and all(0 in signs for _, signs in self.conditions)

    @property
    def system(self) -> System:
        return (*(Condition(graph.equation, ZERO) for graph in self.graphs), *self.conditions)

    @property
    def reduced_system(self) -> System:
        """The same conditions, with each graph written in the free variables."""
        later = (replace(self, graphs=self.graphs[place + 1 :]) for place in range(len(self.graphs)))
        solved = (rest.restricted(graph.equation) for graph, rest in zip(self.graphs, later, strict=True))
        return (*(Condition(equation, ZERO) for equation in solved), *self.conditions)

    def restricted(self, polynomial: Polynomial) -> Polynomial:
        """A polynomial in the free variables that has the same sign and size on the piece."""
        for graph in self.graphs:
            polynomial = graph.restricted(polynomial)
        return polynomial

    def vanishes(self, polynomial: Polynomial) -> bool:
        """Whether a polynomial is seen, by algebra alone, to vanish on the piece."""
        polynomial = self.restricted(polynomial)
        if self.ideal is not None:
            return polynomial in self.ideal
        return not polynomial or any(not polynomial % equation for equation in self.equations)

    def implies(self, condition: Condition) -> bool:
        """Whether a condition is seen, by algebra alone, to hold on the piece."""
        if self.vanishes(condition.polynomial):
            return 0 in condition.signs
        if condition.signs == ZERO:
            return False
        known = dict(self.conditions)
        options = cases(condition.mapped(self.restricted), partial(sign_near_origin, visible=self.visible))
        return any(all(p in known and known[p] <= signs for p, signs in case) for case in options)

    def within(self, other: "Piece") -> bool:
        """Whether the piece is seen, by algebra alone, to lie in another."""
        return all(map(self.implies, other.system))

    def over(self, field: RealField) -> "Piece":
        """The same piece, with coefficients in a larger field."""
        if field is self.ring.field:
            return self
        ring = Ring(self.ring.size, field)
        graphs = (FunctionGraph(graph.index, ring(graph.numerator), ring(graph.denominator)) for graph in self.graphs)
        return Piece(ring, self.visible, tuple(c.mapped(ring) for c in self.conditions), tuple(graphs))

    def may_meet(self, condition: Condition, work: RealWork, share: float = 0.15) -> bool:
        """False if z3 shows that a condition on the free variables fails throughout the piece, near the origin."""
        system = (*self.conditions, condition)
        box = (f"(< {number(-BOX)} x{i} {number(BOX)})" for i in sorted(support(system)) if i < self.visible)
        return work.is_satisfiable([conjunction(system), *box], self.ring.size, self.ring.field, share)

    def where(self, conditions: Iterable[Condition], work: RealWork) -> list["Piece"]:
        """The part of the piece where more conditions hold."""
        more = (condition.mapped(self.restricted) for condition in conditions)
        return maximal(_split((*self.conditions, *more), self.ring, self.visible, self.graphs, work))


def decompose(system: Iterable[Condition], ring: Ring, visible: int, work: RealWork) -> list[Piece]:
    """Pieces whose union is the set near the origin. Some may have no real point."""
    return maximal(_split(tuple(system), ring, visible, (), work))


def enclosing(system: System, ring: Ring, visible: int, work: RealWork) -> list[Piece]:
    """At most one piece that holds the set: it forgets the conditions that split into cases."""
    return list(_split(system, ring, visible, (), work, is_exact=False))


def maximal(pieces: Iterable[Piece]) -> list[Piece]:
    """The pieces without those that plainly lie in another."""
    kept: list[Piece] = []
    for piece in pieces:
        if not any(piece.within(other) for other in kept):
            kept = [*(other for other in kept if not other.within(piece)), piece]
    return kept


def solvable_variables(equation: Polynomial, visible: int) -> Iterator[int]:
    """The variables that an equation gives as a smooth function near the origin. A hidden one must go first."""
    hidden = [index for index in sorted(equation.support) if index >= visible]
    linear = (index for index in hidden or sorted(equation.support) if equation.degrees[index] == 1)
    return (index for index in linear if sign_near_origin(equation.derivative(index), visible))


def _best_graph(equations: Sequence[Polynomial], visible: int) -> FunctionGraph | None:
    """The graph with the shortest denominator, and then the shortest numerator."""
    choices = ((equation, index) for equation in equations for index in solvable_variables(equation, visible))
    best = min(
        choices, key=lambda choice: (len(choice[0].derivative(choice[1])), len(choice[0]), -choice[1]), default=None
    )
    return best and FunctionGraph.of(*best)


def _split(
    system: System,
    ring: Ring,
    visible: int,
    graphs: tuple[FunctionGraph, ...],
    work: RealWork,
    *,
    is_exact: bool = True,
) -> Iterator[Piece]:
    fixed_sign = partial(sign_near_origin, visible=visible)
    while True:
        work.spend(2e-4 + sum(3e-5 + 1e-5 * len(polynomial) for polynomial, _ in system))
        if (parts := simplified(system, fixed_sign)) is None:
            return
        settled, splitting = parts
        equations = equations_of(settled)
        if (graph := _best_graph(equations, visible)) is None:
            break
        system = tuple(condition.mapped(graph.restricted) for condition in settled + splitting)
        graphs += (graph,) * (graph.index < visible)
    if not is_exact:
        yield Piece(ring, visible, settled, graphs)
        return
    if splitting:
        for branch in branches(splitting, fixed_sign):
            if _may_hold(branch[: len(branch) - len(splitting) + 1], visible, work):
                yield from _split(settled + branch, ring, visible, graphs, work)
        return
    ideal = None
    if len(equations) > 1 and max(support(settled)) < visible:
        with work.attempt(work.budget.remaining / 6):
            ideal = Ideal(equations, ring, work.budget)
    if ideal is not None:
        if found := _consequences(ideal, settled, visible):
            yield from _split((*settled, *found), ring, visible, graphs, work)
            return
        needed = _irredundant(equations, ring, work)
        settled = tuple(
            c for c in settled if (c.polynomial in needed if c.signs == ZERO else c.polynomial not in ideal)
        )
    yield Piece(ring, visible, settled, graphs, ideal)


def _may_hold(case: System, visible: int, work: RealWork) -> bool:
    """False for signs of factors that no parameters give, such as 1 - h < 0 and 1 + h < 0."""
    if len(case) > 1 and max(support(case)) >= visible:
        with work.attempt(0.05):
            ring = case[0].polynomial.ring
            return work.is_satisfiable([conjunction(case)], ring.size, ring.field, 0.8)
    return True


def _consequences(ideal: Ideal, settled: System, visible: int) -> list[Condition]:
    """Equations that follow from the others near the origin, and lead to something simpler."""
    used = support(condition for condition in settled if condition.signs == ZERO)
    if ideal.dimension <= ideal.ring.size - len(used):
        return [Condition(ideal.ring.variables[index], ZERO) for index in sorted(used)]
    for polynomial, signs in settled:
        if 0 not in signs and polynomial in ideal:
            return [Condition(polynomial, ZERO)]
    for element in sorted(ideal.basis, key=len):
        splits = not any(factor in ideal for factor, _ in element.factors[1])
        if splits or sign_near_origin(element, visible) or list(solvable_variables(element, visible)):
            return [Condition(element, ZERO)]
    return []


def _irredundant(equations: list[Polynomial], ring: Ring, work: RealWork) -> list[Polynomial]:
    kept = list(equations)
    for equation in sorted(equations, key=len, reverse=True) if len(equations) <= MAX_PRUNED_EQUATIONS else ():
        with work.attempt(0.2):
            if equation in Ideal((other for other in kept if other != equation), ring, work.budget):
                kept.remove(equation)
    return kept
