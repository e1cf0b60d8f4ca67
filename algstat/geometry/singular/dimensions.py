"""The real dimension of a semialgebraic set, by splitting it into triangular systems.

Each equation of a triangular system has a variable of its own, in which its derivative is not zero. So the real
solutions are a manifold, whose dimension is the number of other variables, or there are none.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import combinations

from ...exact.dense import leading_minors
from ...exact.number_fields import sign
from ...exact.numbers import Number, Rational
from ...exact.real_ideals import Ideal
from ...exact.real_polynomials import Polynomial, Ring
from ...models.base import Model
from ...models.spaces import CorrelationSpace, TableSpace
from .conditions import (
    NOT_ZERO,
    POSITIVE,
    ZERO,
    Condition,
    FixedSign,
    System,
    branches,
    conjunction,
    equations_of,
    no_fixed_sign,
    simplified,
    support,
)
from .projection import project, reduction, substituted
from .reading import as_fraction, hidden_count, require_few, systems_of, unknowns
from .solver import RealWork, Unsettled, number

SAMPLES = 24

# A variable that has an equation of its own, as that polynomial's coefficients in it.
Solved = tuple[int, Polynomial]


class Domain:
    """An open region of the first `size` variables: by default, everywhere."""

    centre = Rational(0)

    def __init__(self, ring: Ring, size: int) -> None:
        self.ring = ring
        self.size = size

    def fixed_sign(self, polynomial: Polynomial) -> int:
        return 0

    def core(self) -> list[str]:
        """Simple conditions that imply the region's."""
        return []

    def conditions(self) -> System:
        return ()

    def holds(self, values: Sequence[Number]) -> bool:
        return True


class PositiveOrthant(Domain):
    centre = Rational(1)

    def fixed_sign(self, polynomial: Polynomial) -> int:
        signs = set(map(sign, polynomial.terms.values()))
        return signs.pop() if len(signs) == 1 and max(polynomial.support, default=0) < self.size else 0

    def core(self) -> list[str]:
        return [conjunction(self.conditions())]

    def conditions(self) -> System:
        return tuple(Condition(variable, POSITIVE) for variable in self.ring.variables[: self.size])

    def holds(self, values: Sequence[Number]) -> bool:
        return all(sign(value) > 0 for value in values[: self.size])


class PositiveDefinite(Domain):
    def __init__(self, ring: Ring, order: int) -> None:
        self.pairs = list(combinations(range(order), 2))
        super().__init__(ring, len(self.pairs))
        self.order = order
        self._minors: Callable[[tuple[int, ...]], list[Polynomial]] = cache(self._symbolic_minors)

    def _matrix(self, values: Sequence[Number], nodes: Sequence[int]) -> list[list[Number]]:
        entries = dict(zip(self.pairs, values, strict=False))
        return [[entries.get((min(i, j), max(i, j)), 1) for j in nodes] for i in nodes]

    def _symbolic_minors(self, nodes: tuple[int, ...]) -> list[Polynomial]:
        return list(map(self.ring, leading_minors(self._matrix(self.ring.variables, nodes))))

    def fixed_sign(self, polynomial: Polynomial) -> int:
        if not polynomial.constant or max(polynomial.support, default=self.size) >= self.size:
            return 0
        nodes = tuple(sorted({node for index in polynomial.support for node in self.pairs[index]}))
        is_whole = len(polynomial.support) == len(nodes) * (len(nodes) - 1) // 2
        return sign(polynomial.constant) if is_whole and not self._minors(nodes)[-1] % polynomial else 0

    def core(self) -> list[str]:
        bound = Rational(1, max(self.order - 1, 1))
        return [f"(< {number(-bound)} x{index} {number(bound)})" for index in range(self.size)]

    def conditions(self) -> System:
        return tuple(Condition(minor, POSITIVE) for minor in self._minors(tuple(range(self.order))))

    def holds(self, values: Sequence[Number]) -> bool:
        return all(sign(minor) > 0 for minor in leading_minors(self._matrix(values, range(self.order))))


class Search:
    """Branch and bound. `best` is a dimension that is reached, and `doubt` the largest that was not ruled out."""

    def __init__(self, domain: Domain, work: RealWork) -> None:
        self.domain = domain
        self.work = work
        self.best = self.doubt = -1

    def visit(self, system: System, solved: tuple[Solved, ...] = (), kept: System = ()) -> None:
        """`system` is still to be solved. `kept` holds the conditions on variables that were solved non-linearly."""
        if self.domain.size - len(solved) <= self.best:
            return
        self.work.spend(2e-4 + sum(4e-5 + 1.5e-5 * len(polynomial) for polynomial, _ in system))
        fixed_sign = self.domain.fixed_sign
        if (parts := simplified(system, fixed_sign)) is None:
            return
        settled, splitting = parts
        equations = equations_of(settled)
        if equations:
            if not self._is_small(equations, solved):
                self._solve(equations, settled + splitting, solved, kept)
        elif products := tuple(condition for condition in splitting if condition.signs == ZERO):
            for branch in branches(products, fixed_sign):
                self.visit((*settled, *branch, *(c for c in splitting if c.signs != ZERO)), solved, kept)
        else:
            self._finish(settled + splitting, solved, kept)

    def _is_small(self, equations: list[Polynomial], solved: tuple[Solved, ...]) -> bool:
        room = self.domain.size - len(solved)
        if room - min(len(equations), 2 if self.domain.ring.field.degree == 1 else 1) <= self.best:
            return True
        if room - len(equations) <= self.best:
            with self.work.attempt(0.05):
                ring = self.domain.ring
                return Ideal(equations, ring, self.work.budget).dimension - ring.size + room <= self.best
        return False

    def _solve(self, equations: list[Polynomial], system: System, solved: tuple[Solved, ...], kept: System) -> None:
        nonzero = {polynomial for polynomial, signs in system if 0 not in signs}

        def cost(choice: tuple[Polynomial, int]) -> tuple[int, ...]:
            equation, index = choice
            slope = equation.in_powers_of(index)[-1]
            is_safe = not slope.support or slope.monic() in nonzero or self.domain.fixed_sign(slope)
            users = sum(index in other.support for other in equations)
            return equation.degrees[index], not is_safe, users, len(slope), len(equation), index

        equation, index = min(((each, index) for each in equations for index in each.support), key=cost)
        others = tuple(condition for condition in system if condition != (equation, ZERO))
        *lower, leading = equation.in_powers_of(index)
        rest = equation - leading * equation.ring.variables[index] ** len(lower)
        regular = Condition(leading, NOT_ZERO)
        if len(lower) == 1:
            replaced = [tuple(substituted(c, index, -rest, leading) for c in each) for each in (others, kept)]
            self.visit((*replaced[0], regular), (*solved, (index, equation)), replaced[1])
        elif low := tuple(Condition(p, ZERO) for p in equations_of(others) if 0 < p.degrees[index] < len(lower)):
            # Only a product can have a lower degree than the chosen equation, which cannot reduce it.
            for branch in branches(low, self.domain.fixed_sign):
                self.visit((*(c for c in system if c not in low), *branch), solved, kept)
            return
        elif any(index in other.support for other in equations_of(others)):
            self.visit(reduction(system, equation, index)[0], solved, kept)
        else:
            slope = Condition(equation.derivative(index), NOT_ZERO)
            own = [condition for condition in others if index in condition.polynomial.support]
            strict = (Condition(polynomial, signs - ZERO) for polynomial, signs in own)
            held = (*kept, *strict, slope, Condition(equation, ZERO))
            self.visit((*(c for c in others if c not in own), regular), (*solved, (index, equation)), held)
            for polynomial in (slope.polynomial, *(polynomial for polynomial, signs in own if 0 in signs)):
                self.visit((*system, regular, Condition(polynomial, ZERO)), solved, kept)
        self.visit((*others, Condition(leading, ZERO), Condition(rest, ZERO)), solved, kept)

    def _finish(self, system: System, solved: tuple[Solved, ...], kept: System) -> None:
        strict = tuple(Condition(polynomial, signs - ZERO) for polynomial, signs in system)
        dimension, is_open = self.domain.size - len(solved), None
        with self.work.attempt(self.work.budget.remaining / 5):
            is_open = (not kept and self._is_sampled(strict, solved)) or self._has_point(strict + kept, solved)
        if is_open:
            self.best = dimension
        elif is_open is None:
            self.doubt = max(self.doubt, dimension)
        for place, (polynomial, signs) in enumerate(system):
            if 0 in signs:
                self.visit((*strict[:place], Condition(polynomial, ZERO), *system[place + 1 :]), solved, kept)

    def _is_sampled(self, system: System, solved: tuple[Solved, ...]) -> bool:
        ring, rng = self.domain.ring, self.work.random
        for trial in range(SAMPLES):
            self.work.spend(1e-3)
            scales = (300 * 4 ** (trial % 4 + rng.randrange(1 + trial // 8)) for _ in range(ring.size))
            values = [self.domain.centre + Rational(rng.randint(-99, 99), scale) for scale in scales]
            if all(condition.holds(values, ring.field) for condition in system):
                for index, equation in reversed(solved):
                    rest, slope = (part.value(values, ring.field) for part in equation.in_powers_of(index))
                    if not slope:
                        break
                    values[index] = -rest / slope
                else:
                    if self.domain.holds(values):
                        return True
        return False

    def _has_point(self, system: System, solved: tuple[Solved, ...]) -> bool:
        ring, core = self.domain.ring, self.domain.core()
        if not self.work.is_satisfiable([conjunction(system)], ring.size, ring.field, 0.4):
            return False
        if not core:
            return True
        whole = conjunction((*system, *(Condition(equation, ZERO) for _, equation in solved)))
        with self.work.attempt(self.work.budget.remaining / 2):
            if self.work.is_satisfiable([whole, *core], ring.size, ring.field, 0.6):
                return True
        return self.work.is_satisfiable([whole, conjunction(self.domain.conditions())], ring.size, ring.field, 0.6)


def real_dimension(systems: Iterable[System], domain: Domain, work: RealWork) -> int:
    """The dimension of the union of the systems' solutions in a domain; -1 if there are none."""
    search = Search(domain, work)
    for system in systems:
        search.visit(system)
    if search.doubt > search.best:
        raise Unsettled(f"a component of dimension {search.doubt} may have no real point")
    return search.best


def model_dimension(model: Model, work: RealWork) -> int:
    space, is_table = model.space, isinstance(model.space, TableSpace)
    size = space.dimension + is_table
    require_few(size)
    ring = Ring(size + hidden_count(model))
    values = unknowns(ring.variables[:size])
    domain: Domain
    if is_table:
        # Cells that need not sum to one keep the polynomials sparse, and add one dimension.
        total = sum(values)
        values, domain = [value / total for value in values], PositiveOrthant(ring, size)
    elif isinstance(space, CorrelationSpace):
        domain = PositiveDefinite(ring, len(space.variables))
    else:
        domain = Domain(ring, size)
    state = space.mapped(space.state(values), lambda value: as_fraction(value, ring))
    systems = systems_of(model, state, ring, size, work)
    if ring.size > size:
        systems = _projected(systems, size, domain.fixed_sign if domain.core() else no_fixed_sign, work)
    return max(real_dimension(systems, domain, work) - is_table, -1)


def _projected(systems: Iterable[System], size: int, fixed_sign: FixedSign, work: RealWork) -> list[System]:
    found = [part for system in systems for part in project(system, size, fixed_sign, work)]
    if any(max(support(system), default=0) >= size for system in found):
        raise Unsettled("the parameters of a part could not be eliminated")
    return found
