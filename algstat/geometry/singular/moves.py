"""Proofs that a piece is close: ways to move from any point of an arc class to a point of the piece's closure.

Each move has a guard and a length, both read from the orders and signs of polynomials at the point. The linear problem
is told that no move is shorter than t^level, so its solutions are the classes that may be that far from the piece.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, combinations, islice, product

from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial
from .conditions import NEGATIVE, POSITIVE, ZERO, Condition, Signs
from .leading import ArcClass
from .pieces import FunctionGraph, Piece, solvable_variables
from .regularity import closed_conditions, is_regular, realised, touches
from .solver import all_of, any_of, negated
from .tropical import Size, Tropical

MAX_HINGES = 14
MAX_NEW_RETRACTIONS = 4
MAX_RETRACTIONS = 24
MAX_PLANS = 24
MAX_DIAGONALS = 4

# A direction: some variables, each with a sign.
Line = tuple[tuple[int, int], ...]


def _derivatives(polynomial: Polynomial) -> Iterator[Polynomial]:
    """The derivatives that are smooth at the origin, and first derivatives, whose factors may be."""
    for index in sorted(polynomial.support):
        derivative = polynomial.derivative(index)
        yield derivative
        while derivative and derivative.order > 1:
            derivative = derivative.derivative(index)
        yield derivative


def hinges(piece: Piece) -> list[Polynomial]:
    """Smooth hypersurfaces along which the piece may fold, end or be singular."""
    given = [polynomial for polynomial, _ in piece.conditions]
    suspects = (*given, *(p.initial() for p in given), *(each for p in given for each in _derivatives(p)))
    factors = (factor for suspect in suspects if suspect and not suspect.constant for factor, _ in suspect.factors[1])
    smooth = (factor for factor in factors if not factor.constant and factor not in piece.equations and _solved(factor))
    return list(islice(dict.fromkeys(chain(piece.variables, smooth)), len(piece.constrained) + MAX_HINGES))


def _solved(polynomial: Polynomial) -> FunctionGraph | None:
    """The hypersurface as the graph of a polynomial, if it is one."""
    indices = solvable_variables(polynomial, polynomial.ring.size)
    return next((FunctionGraph.of(polynomial, i) for i in indices if not polynomial.derivative(i).support), None)


class Target:
    """The moves to one piece without hidden variables."""

    def __init__(self, piece: Piece, problem: Tropical, level: str) -> None:
        self.piece = piece
        self.problem = problem
        self.level = level
        self.retractions: set[tuple[Polynomial, ...]] = set()
        self.hinges: list[Polynomial] = []
        self._sliced: set[Polynomial] = set()
        self._turned: set[object] = set()
        # The graphs are Lipschitz: a point is as far from them as their equations say, and may then move along them.
        self._on_graphs = self._short([graph.equation for graph in piece.graphs])
        with problem.work.attempt(0.5):
            if touches(piece, problem.work):
                self._forbid(self._short(piece.variables))
        if is_regular(piece, problem.work):
            self._forbid(self._by_values(problem.largest([problem.size(variable) for variable in piece.variables])))
        else:
            self.hinges = hinges(piece)
            self._short(self.hinges)
            self._retract(())

    def _short(self, lengths: Sequence[Polynomial]) -> str:
        return all_of(self.problem.size(length).beyond(self.level) for length in lengths)

    def _forbid(self, move: str) -> None:
        self.problem.require(negated(all_of([self._on_graphs, move])))

    def _by_values(self, norm: Size) -> str:
        """Where the lowest forms are transversal, the distance is a condition's excess over its gradient's size."""
        found = [negated(norm.beyond(self.level))]
        for polynomial, signs in closed_conditions(self.piece):
            size, limit = self.problem.size(polynomial), f"(+ {self.level} (* {polynomial.order - 1}.0 {norm.order}))"
            found.append(any_of([size.has(signs), size.beyond(limit)]))
        return all_of(found)

    def extend(self, found: ArcClass, level: Number) -> bool:
        """Add moves that start with a step onto hinges that are close in a class. False if none is new."""
        close = [hinge for hinge in self.hinges if self.problem.is_beyond(hinge, found, level)]
        sizes = sorted(range(1, len(close) + 1), key=lambda size: (size != 1, -size))
        subsets = (subset for size in sizes for subset in combinations(close, size) if subset not in self.retractions)
        chosen = list(islice(subsets, MAX_NEW_RETRACTIONS)) if len(self.retractions) < MAX_RETRACTIONS else []
        self.retractions.update(chosen)
        for subset in chosen:
            self._retract(subset)
        return bool(chosen)

    def slices(self, found: ArcClass, level: Number) -> list[Piece]:
        """New parts of the piece, on the hinges that are close in a class and on its faces."""
        close = (hinge for hinge in self.hinges if self.problem.is_beyond(hinge, found, level))
        faces = (polynomial for polynomial, signs in self.piece.conditions if signs > ZERO and self.hinges)
        new = [hinge for hinge in dict.fromkeys(chain(faces, close)) if hinge not in self._sliced]
        self._sliced.update(new)
        work = self.problem.work
        return [part for hinge in new for part in realised(self.piece.where([Condition(hinge, ZERO)], work), work)]

    def turn(self, found: ArcClass, level: Number) -> bool:
        """Add moves along diagonals, for a piece that folds away from the axes. False if none is new."""
        if not self.hinges or len(self.piece.equations) > 1:
            return False
        close = [hinge for hinge in self.hinges if self.problem.is_beyond(hinge, found, level)]
        axes = [index for index in self.piece.constrained if self.piece.ring.variables[index] in close]
        groups = [*combinations(axes, 2), *([axes] if len(axes) > 2 else [])][-MAX_DIAGONALS:]
        sides = ((group, signs) for group in groups for signs in islice(product((1, -1), repeat=len(group) - 1), 4))
        diagonals = [tuple(zip(group, (1, *signs), strict=True)) for group, signs in sides]
        starts = [tuple(self.piece.ring.variables[index] for index in axes), ()]
        new = [(onto, line) for onto in starts for line in diagonals if (onto, line) not in self._turned]
        for onto, line in new:
            self._turned.add((onto, line))
            self._retract(onto, line)
        return bool(new)

    def _retract(self, onto: tuple[Polynomial, ...], diagonal: Line = ()) -> None:
        """Add the moves that step onto some hinges, and then go along the axes or a diagonal."""
        graphs: list[FunctionGraph] = []

        def there(polynomial: Polynomial) -> Polynomial:
            for graph in graphs:
                polynomial = graph.restricted(polynomial)
            return polynomial

        for hinge in onto:
            if (graph := _solved(there(hinge))) is None:
                return
            graphs.append(graph)
        lines = {
            line: [[self.problem.size(there(part)) for part in _taylor(p, line)] for p, _ in self.piece.conditions]
            for line in ([diagonal] if diagonal else (((index, 1),) for index in self.piece.constrained))
        }
        ways = [self._in_closure(terms, side) for terms in lines.values() for side in (1, -1)]
        ways += [self._along(plan, lines) for plan in islice(self._plans(list(lines)), MAX_PLANS)]
        self._forbid(all_of([self._short([graph.equation for graph in graphs]), any_of(ways)]))

    def _in_closure(self, line: list[list[Size]], side: int) -> str:
        """The point is in the piece, or the points just beside it on a line are."""
        here, beside = [], []
        for terms, (_, signs) in zip(line, self.piece.conditions, strict=True):
            holds = "true" if 0 in signs else "false"
            for term in reversed(_turned(terms, side)):
                holds = any_of([term.has(signs - ZERO), all_of([term.zero, holds])])
            here.append(terms[0].has(signs))
            beside.append(holds)
        return any_of([all_of(here), all_of(beside)])

    def _plans(self, lines: list[Line]) -> Iterator[dict[int, Line]]:
        """Ways to give each equation, or else one inequality, a line, so that no condition changes along two."""
        crossed = [[line for line in lines if _varies(p, line)] for p, _ in self.piece.conditions]
        equations = [place for place, (_, signs) in enumerate(self.piece.conditions) if signs == ZERO]
        for places in [equations] if equations else ([place] for place in range(len(crossed))):
            for chosen in islice(product(*(crossed[place] for place in places)), 100 * MAX_PLANS):
                if all(sum(line in each for line in chosen) <= 1 for each in crossed):
                    yield dict(zip(places, chosen, strict=True))

    def _along(self, plan: dict[int, Line], lines: dict[Line, list[list[Size]]]) -> str:
        """Each planned condition holds, or changes sign along its line while the others hold."""
        conditions, parts = self.piece.conditions, []
        values = [terms[0].has(signs) for terms, (_, signs) in zip(next(iter(lines.values())), conditions, strict=True)]
        untouched = set(range(len(conditions)))
        for place, line in plan.items():
            touched = [other for other, (p, _) in enumerate(conditions) if _varies(p, line)]
            untouched -= set(touched)
            ways = [all_of(values[other] for other in touched)]
            for side, power in product((1, -1), range(1, len(lines[line][place]))):
                terms = _turned(lines[line][place], side)
                length = f"(/ (- {terms[0].order} {terms[power].order}) {power}.0)"
                kept = (_keeps(_turned(lines[line][o], side), conditions[o][1], length) for o in touched if o != place)
                crossing = _crosses(terms, power, length)
                ways.append(all_of([negated(values[place]), f"(> {length} {self.level})", crossing, *kept]))
            parts.append(any_of(ways))
        return all_of([*parts, *(values[place] for place in sorted(untouched))])


def _varies(polynomial: Polynomial, line: Line) -> bool:
    return any(index in polynomial.support for index, _ in line)


def _taylor(polynomial: Polynomial, line: Line) -> list[Polynomial]:
    """The coefficients along a line, up to the first that is not small, which outweighs all later ones."""
    found = [polynomial]
    while not found[-1].constant and _varies(found[-1], line):
        slopes = (found[-1].derivative(index) * Rational(side, len(found)) for index, side in line)
        found.append(sum(slopes, polynomial.ring(0)))
    return found


def _turned(terms: list[Size], side: int) -> list[Size]:
    return [t._replace(negative=negated(t.negative)) if side**power < 0 else t for power, t in enumerate(terms)]


def _agree(first: Size, second: Size) -> str:
    return f"(= {first.negative} {second.negative})"


def _crosses(terms: list[Size], power: int, length: str) -> str:
    """At a large multiple of t^length, one term outweighs all those that have the sign of the constant."""
    start = terms[0]
    found = [negated(start.zero), negated(terms[power].zero), negated(_agree(start, terms[power]))]
    for other, term in enumerate(terms):
        if other not in (0, power):
            smaller = f"({'>=' if other < power else '>'} (+ {term.order} (* {other}.0 {length})) {start.order})"
            found.append(any_of([term.zero, negated(_agree(start, term)), smaller]))
    return all_of(found)


def _keeps(terms: list[Size], signs: Signs, length: str) -> str:
    """A condition holds at every step up to any multiple of t^length, other than zero."""
    start, *rest = terms
    harmless = (
        any_of([term.zero, _agree(start, term), f"(> (+ {term.order} (* {power}.0 {length})) {start.order})"])
        for power, term in enumerate(rest, 1)
    )
    ways = [all_of([start.has(signs - ZERO), *harmless])]
    for side in (side for side in (POSITIVE, NEGATIVE) if side <= signs):
        ways.append(all_of([*(t.has(side | ZERO) for t in terms), any_of(t.has(signs) for t in terms)]))
    return any_of(ways)
