"""From a class of arcs to one real arc, with its proof.

A class of `Tropical` suggests first terms, and Newton's iteration adds more. Nothing rests on that search: a truncated
arc is accepted only when Hensel's lemma shows that a true real arc of the piece begins with it.
"""

import math
from collections.abc import Iterable

from ...exact.linear import Vector, transposed
from ...exact.number_fields import sign
from ...exact.numbers import Number, Rational
from ...exact.real_ideals import Ideal
from ...exact.real_polynomials import Polynomial, Ring
from .arcs import Arc, completed, cut, order_of
from .conditions import ZERO, support
from .leading import ArcClass, Term
from .spans import Span
from .tropical import Tropical

MAX_PRECISION = 512

# Terms whose coefficients are series in s, each with the powers of some of the units.
Scaled = list[tuple[Polynomial, dict[int, int]]]


class _Lifting:
    """One attempt at an arc in a class. Each function is s^exponent times a series with a constant term."""

    def __init__(self, problem: Tropical, found: ArcClass) -> None:
        self.problem = problem
        self.piece = problem.piece
        self.found = found = problem.with_coefficients(found)
        self.ring = Ring(1, found.field)
        # The order of the piece's equations, when last measured.
        self.error = math.inf
        live = [index for index in found.coefficients if found.signs[index]]
        self.scale = math.lcm(*(int(found.orders[index].q) for index in live))
        self.exponents = {index: int(found.orders[index] * self.scale) for index in live}
        self.units = {index: self.ring(found.coefficients[index]) for index in live}
        self.variables = [index for index in sorted(live) if index < self.piece.ring.size]

    def scaled(self, terms: Iterable[Term]) -> Scaled:
        """The terms as multiples of products of the units, divided by the highest power of s that they share."""
        alive = [(value, powers) for value, powers in terms if all(index in self.units for index in powers)]
        weights = [sum(self.exponents[index] * power for index, power in powers.items()) for _, powers in alive]
        least, s = min(weights, default=0), self.ring.variables[0]
        return [(s ** (w - least) * value, powers) for w, (value, powers) in zip(weights, alive, strict=True)]

    def value(self, terms: Scaled, precision: int) -> Polynomial:
        self.problem.work.spend(len(terms) * (4e-5 + 1e-6 * precision * self.ring.field.degree**2))
        result = self.ring(0)
        for term, powers in terms:
            if term.degrees[0] < precision:
                for index, power in powers.items():
                    term = cut(term * self._power(index, power, precision), precision)
                result += term
        return result

    def _power(self, index: int, power: int, precision: int) -> Polynomial:
        if power <= 1:
            return self.units[index] if power else self.ring(1)
        half = self._power(index, power // 2, precision)
        return cut(half * half * self.units[index] if power % 2 else half * half, precision)

    def gradient(self, terms: Scaled, precision: int) -> dict[int, Polynomial]:
        used = sorted({index for _, powers in terms for index in powers})
        slopes = {
            i: self.value(
                [(c * powers[i], powers | {i: powers[i] - 1}) for c, powers in terms if i in powers], precision
            )
            for i in used
        }
        return {index: slope for index, slope in slopes.items() if slope}

    def _steps(self) -> list[tuple[Scaled, Vector]]:
        """Independent identities, each with the change of the units that corrects a unit error in it alone."""
        chosen: list[Scaled] = []
        independent, inverted = Span(), Span()
        for terms in map(self.scaled, self._identities()):
            # A unit's key is negative, so that the last units are the pivots. The other keys record the identities.
            row = {~index: slope.constant for index, slope in self.gradient(terms, 1).items()}
            if independent.add(row):
                inverted.add(row | {len(chosen): Rational(1)})
                chosen.append(terms)
        changes = transposed((~pivot, row) for pivot, row in inverted.rows.items())
        return [(terms, changes[place]) for place, terms in enumerate(chosen)]

    def _identities(self) -> Iterable[Iterable[Term]]:
        """The identities to solve: the piece's own equations, and then those that were added, the last first."""
        problem = self.problem
        own = {problem.definitions.get(problem.index(equation)) for equation in self.piece.equations}
        defining = set(problem.definitions.values())
        ordered = sorted(self.found.binding, key=lambda k: (k not in own, k in defining, -k))
        return (self._expanded(problem.identities[identity]) for identity in ordered)

    def _expanded(self, terms: list[Term]) -> Iterable[Term]:
        """The terms, with functions that have no leading coefficient of their own written out in the variables."""
        for value, powers in terms:
            kept = {i: power for i, power in powers.items() if i in self.units or not self.found.signs[i]}
            written = (self.problem.functions[i] ** power for i, power in powers.items() if i not in kept)
            for more, rest in _terms(math.prod(written, start=self.piece.ring(1))):
                yield value * more, {i: kept.get(i, 0) + rest.get(i, 0) for i in kept.keys() | rest.keys()}

    def arc(self, reach: Number) -> Arc | None:
        """An arc that is correct beyond `reach` times its speed."""
        visible = [self.exponents[index] or 1 for index in self.variables if index < self.piece.visible]
        wanted = int((reach * min(visible, default=1)).floor()) + 1
        steps, precision = self._steps(), 1
        speed = min((self.exponents[i] for i in self.variables if i < self.piece.visible), default=wanted)
        starts = {index: unit.constant for index, unit in self.units.items()}
        while True:
            accuracy = self.accuracy(precision)
            if self.error < precision // 2:
                # The iteration has converged, but to no solution of the piece's own equations.
                return None
            if accuracy and accuracy + speed >= wanted:
                return completed(self.piece, self.ring, self._series(), min(accuracy + speed, 4 * wanted))
            if precision >= min(MAX_PRECISION, 16 * self.scale + 4 * wanted):
                return None
            precision *= 2
            self._iterate(steps, precision)
            if any(self.units[index].constant != start for index, start in starts.items()):
                return None

    def _series(self) -> list[Polynomial]:
        s, zero = self.ring.variables[0], self.ring(0)
        return [self.units.get(i, zero) * s ** self.exponents.get(i, 0) for i in range(self.piece.visible)]

    def _iterate(self, steps: list[tuple[Scaled, Vector]], precision: int) -> None:
        """Newton's iteration with a constant Jacobian, which gains at least a term each time."""
        for _ in range(precision):
            errors = [self.value(terms, precision) for terms, _ in steps]
            if not any(errors):
                return
            for error, (_, change) in zip(errors, steps, strict=True):
                for index, value in change.items():
                    self.units[index] -= error * value

    def accuracy(self, precision: int) -> int:
        """How many terms of each variable's unit are proved to be those of a true arc of the piece."""
        equations, signed = {}, []
        for polynomial, _ in self.piece.conditions:
            terms, side = self.scaled(_terms(polynomial)), self.found.signs[self.problem.index(polynomial)]
            if side:
                signed.append((self.value(terms, precision), side))
            elif terms:
                equations[polynomial] = terms
        self.error = min((order_of(self.value(terms, precision)) for terms in equations.values()), default=math.inf)
        rows = {polynomial: self.gradient(terms, precision) for polynomial, terms in equations.items()}
        solved, loss = _pivots(rows, precision)
        accuracy = int(min(self.error, precision)) - loss
        # Hensel's lemma needs an error beyond twice the order of the Jacobian.
        if accuracy <= loss or any(order_of(v) >= accuracy or sign(v.initial().leading) != side for v, side in signed):
            return 0
        redundant = [polynomial for polynomial in equations if polynomial not in solved]
        return accuracy if not redundant or self._follow(redundant, solved, accuracy) else 0

    def _follow(self, redundant: list[Polynomial], solved: list[Polynomial], accuracy: int) -> bool:
        """Whether some equations vanish along every arc that starts like this one and solves the others."""
        ring = self.piece.ring
        zeros = [index for index in range(ring.size) if index not in self.units]
        larger = Ring(ring.size + 1, ring.field)
        given = [larger(polynomial.without(zeros)) for polynomial in solved]
        used = frozenset().union(*(polynomial.support for polynomial in given))
        nonzero = math.prod((larger.variables[index] for index in used), start=larger.variables[-1])
        slopes = {
            factor for p in solved for i in used if (d := p.without(zeros).derivative(i)) for factor, _ in d.factors[1]
        }
        visible = [f for f in sorted(slopes, key=str) if len(f) > 1 and self.value(self.scaled(_terms(f)), accuracy)]
        for more in [[], visible][: 1 + bool(visible)]:
            with self.problem.work.attempt(0.3):
                inverted = math.prod(map(larger, more[:4]), start=nonzero)
                ideal = Ideal([*given, inverted - 1], larger, self.problem.work.budget)
                if all(larger(polynomial.without(zeros)) in ideal for polynomial in redundant):
                    return True
        return False


class _LooseLifting(_Lifting):
    """An attempt in which the visible variables that lead in no equation may take any small value to solve them."""

    def __init__(self, problem: Tropical, found: ArcClass) -> None:
        super().__init__(problem, found)
        conditions = self.piece.conditions
        bound = support(condition for condition in conditions if condition.signs != ZERO)
        leading = (self.scaled(_terms(equation)) for equation in self.piece.equations)
        bound |= {index for terms in leading for value, powers in terms if value.constant for index in powers}
        for index in sorted(set(self.piece.constrained) - bound):
            self.exponents[index], self.units[index] = 0, self.ring(0)
        self.variables = [index for index in sorted(self.units) if index < self.piece.ring.size]

    def _identities(self) -> Iterable[Iterable[Term]]:
        return map(_terms, self.piece.equations)

    def _follow(self, redundant: list[Polynomial], solved: list[Polynomial], accuracy: int) -> bool:
        return False


def _terms(polynomial: Polynomial) -> list[Term]:
    return [(value, powers) for powers, value in polynomial.sparse_terms]


def _pivots(rows: dict[Polynomial, dict[int, Polynomial]], precision: int) -> tuple[list[Polynomial], int]:
    """Independent rows of a matrix of series, and the order of the largest of their elementary divisors."""
    chosen, loss = [], 0
    while entries := [(e.order, place, i) for place, row in enumerate(rows.values()) for i, e in row.items()]:
        loss, place, column = min(entries)
        chosen.append(list(rows)[place])
        pivot = rows.pop(chosen[-1])
        ring = pivot[column].ring
        shift = ring.variables[0] ** loss
        for key, row in rows.items():
            if column in row:
                keep, remove = pivot[column] // shift, row[column] // shift
                columns = sorted(row.keys() | pivot.keys())
                mixed = {i: cut(keep * row.get(i, 0) - remove * pivot.get(i, 0), precision) for i in columns}
                rows[key] = {index: entry for index, entry in mixed.items() if entry}
    return chosen, loss


def lift(problem: Tropical, found: ArcClass, reach: Number = 1, *, loose: bool = False) -> Arc | None:
    """A real arc of the piece, correct beyond `reach` times its speed. Unless `loose`, it keeps to the class."""
    with problem.work.attempt(max(problem.work.budget.remaining / 8, min(problem.work.budget.remaining / 2, 1))):
        found = problem.with_coefficients(found)
        if loose and (arc := _LooseLifting(problem, found).arc(Rational(reach))) is not None:
            return arc
        return _Lifting(problem, found).arc(Rational(reach))
    return None
