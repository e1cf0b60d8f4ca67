"""A class of arcs, and the equations that its leading coefficients satisfy. They are homogeneous for its orders."""

from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from math import prod

from ...exact.number_fields import RealField, sign
from ...exact.numbers import Number, Rational
from ...exact.real_polynomials import Exponents, Polynomial, Ring
from .solver import RealWork, Unsettled, formula

GUESSES = 10
MAX_SMALL_SYSTEM = 7
# The share of the budget for each try at leaving a part out of a conflict.
SHRINKING_SHARE = 0.003

# A coefficient, and the powers of some of the functions.
Term = tuple[Number, dict[int, int]]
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
            dividend, divisor = found[first], found[second]
            if 2 * len(dividend.support & divisor.support) > len(divisor.support):
                found[first] = min(dividend, dividend % divisor, key=len)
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


@dataclass(frozen=True)
class ArcClass:
    """Each function's order (None for zero), sign and leading coefficient, and each identity's leading terms by place.

    `definitions` gives the identity that defines a function. The function itself is its term at place 0.
    """

    orders: list[Number]
    signs: list[int]
    leading_terms: list[dict[int, Term]]
    definitions: dict[int, int]
    field: RealField
    coefficients: dict[int, Number]

    @property
    def cancelled(self) -> list[int]:
        """The functions whose leading terms cancel."""
        leading = ((index, self.leading_terms[identity]) for index, identity in self.definitions.items())
        return [index for index, terms in leading if terms and 0 not in terms]

    def used(self, identities: Iterable[int]) -> list[int]:
        """The functions in the leading terms of some identities."""
        return sorted({i for each in identities for _, powers in self.leading_terms[each].values() for i in powers})

    @cached_property
    def binding(self) -> list[int]:
        """The identities that restrict the leading coefficients: not those that only give a new function's."""
        owners = {identity: index for index, identity in self.definitions.items()}
        live = [identity for identity, terms in enumerate(self.leading_terms) if terms]
        shared = set(self.used(identity for identity in live if identity not in owners))

        def is_free(identity: int) -> bool:
            terms = self.leading_terms[identity]
            if identity not in owners or owners[identity] in shared or 0 not in terms:
                return False
            return len({self._sign_of(*term) for place, term in terms.items() if place}) == 1

        return [identity for identity in live if not is_free(identity)]

    def _sign_of(self, coefficient: Number, powers: dict[int, int]) -> int:
        return sign(coefficient) * prod(self.signs[index] ** power for index, power in powers.items())

    @cached_property
    def groups(self) -> list[list[int]]:
        """The binding identities, in groups that share no function."""
        groups: list[tuple[set[int], list[int]]] = []
        for identity in self.binding:
            used, members = set(self.used([identity])), [identity]
            for group in [group for group in groups if group[0] & used]:
                groups.remove(group)
                used, members = used | group[0], members + group[1]
            groups.append((used, members))
        return [sorted(members) for _, members in groups]

    def system(self, identities: Sequence[int], signed: Container[int]) -> LeadingSystem:
        """The equations of some identities. Only the functions in `signed` keep their signs."""
        used = self.used(identities)
        ring = Ring(len(used), self.field)
        equations = []
        for identity in identities:
            terms: dict[Exponents, Number] = {}
            for value, powers in self.leading_terms[identity].values():
                key = tuple(powers.get(index, 0) for index in used)
                terms[key] = terms.get(key, 0) + value
            equations.append(ring.from_terms(terms))
        scaled = next((place for place, index in enumerate(used) if self.orders[index]), None)
        return LeadingSystem(tuple(equations), tuple(self.signs[i] if i in signed else 0 for i in used), scaled)

    def conflict(self, identities: list[int], work: RealWork) -> tuple[list[int], list[int]]:
        """Of identities that have no real solution, as few of them and of their functions' signs as have none."""
        signed = self.used(identities)
        for identity in identities[::-1]:
            fewer = [other for other in identities if other != identity]
            if fewer and not self.system(fewer, signed).may_be_solvable(work, SHRINKING_SHARE):
                identities = fewer
        signed = self.used(identities)
        for dropped in (signed, *([index] for index in signed)):
            fewer = [index for index in signed if index not in dropped]
            if not self.system(identities, fewer).may_be_solvable(work, SHRINKING_SHARE):
                signed = fewer
        return identities, signed
