"""The equations that the leading coefficients of an arc satisfy. They are homogeneous for the arc's orders."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations

from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Polynomial, Ring
from .solver import RealWork, Unsettled, formula

GUESSES = 10
MAX_SMALL_SYSTEM = 7

Solution = tuple[RealField, list[Number]]


@dataclass(frozen=True)
class LeadingSystem:
    """Equations in non-zero unknowns. Each has a sign, or 0 for either; `scaled` is one whose order is not zero."""

    equations: tuple[Polynomial, ...]
    signs: tuple[int, ...]
    scaled: int | None

    @cached_property
    def _reduced(self) -> list[Polynomial]:
        """The equations, each divided by the others where that shortens it."""
        found = list(self.equations)
        for first, second in [*permutations(range(len(found)), 2)] * (2 if len(found) <= MAX_SMALL_SYSTEM else 0):
            shared = found[first].support & found[second].support
            if 2 * len(shared) > len(found[second].support) > 0 and len(rest := found[first] % found[second]) < len(
                found[first]
            ):
                found[first] = rest
        return found

    def _is_contradictory(self) -> bool:
        return any(len(equation.terms) == 1 for equation in self._reduced)

    def _assertions(self) -> Iterator[str]:
        yield from (f"(= {formula(equation)} 0.0)" for equation in self._reduced)
        for index, side in enumerate(self.signs):
            yield f"({('<', 'distinct', '>')[side + 1]} x{index} 0.0)"
        if self.scaled is not None:
            yield f"(or (= x{self.scaled} 1.0) (= x{self.scaled} (- 1.0)))"

    def may_be_solvable(self, work: RealWork, share: float) -> bool:
        """False only if there is no real solution."""
        if ("solvable", self) not in work.known:
            work.known["solvable", self] = True
            if self._is_contradictory():
                work.known["solvable", self] = False
            elif self._guessed(work, GUESSES // 2) is None:
                ring = self.equations[0].ring
                with suppress(Unsettled):
                    work.known["solvable", self] = work.is_satisfiable(self._assertions(), ring.size, ring.field, share)
        return bool(work.known["solvable", self])

    def solution(self, work: RealWork) -> Solution:
        ring = self.equations[0].ring
        found = self._guessed(work, GUESSES) or work.real_solution(self._assertions(), ring.size, ring.field, 0.5)
        if found is None:
            raise Unsettled("a class of arcs has no real leading coefficients")
        return found

    def _guessed(self, work: RealWork, tries: int) -> Solution | None:
        """A solution from random values for most unknowns. It is quicker than z3's, and more often generic."""
        if len(self.equations) > MAX_SMALL_SYSTEM:
            tries = int(len(self.equations) < len(self.signs))
        return next(filter(None, (self._guess(work, 2 + trial) for trial in range(tries))), None)

    def _guess(self, work: RealWork, most: int) -> Solution | None:
        ring, rng = self.equations[0].ring, work.random
        pending, values = list(self._reduced), {}
        work.spend(1e-4 * len(pending) ** 2)

        def assign(index: int, value: Number) -> None:
            values[index] = value
            images = [*ring.variables[:index], value, *ring.variables[index + 1 :]]
            pending[:] = [each.at(images, ring) if index in each.support else ring(each) for each in pending]

        def draw(index: int) -> Number:
            size = Rational(rng.randint(1, most), rng.randint(1, most) if most > 3 else 1)
            return size * (self.signs[index] or rng.choice((1, -1)))

        while pending := [equation for equation in pending if equation]:
            equation = min(pending, key=lambda each: len(each.support))
            if not equation.support:
                return None
            *drawn, last = sorted(
                equation.support,
                key=lambda i: (-equation.degrees[i], -sum(i in each.support for each in pending), rng.random()),
            )
            place = pending.index(equation)
            for index in drawn:
                assign(index, draw(index))
            if not pending[place]:
                continue
            parts = [part.constant for part in pending[place].in_powers_of(last)]
            if len(parts) > 2 and ring.field.degree > 2:
                return None
            roots = [(ring.field, -parts[0] / parts[1])] if len(parts) == 2 else ring.field.real_roots(parts)
            if not (fitting := [root for root in roots if root[1] and sign(root[1]) != -self.signs[last]]):
                return None
            field, root = rng.choice(fitting)
            ring = Ring(ring.size, field)
            assign(last, root)
        return ring.field, [ring.field(values[i]) if i in values else draw(i) for i in range(ring.size)]
