"""Taylor polynomials in many variables, cut at a total degree and, optionally, at a degree in each variable."""

from collections.abc import Iterator

from ..budget import Budget
from .numbers import Number, Rational
from .truncated import Truncated

SECONDS_PER_PRODUCT = 5e-7
# Terms cost memory as well as time. At this price the default budget buys about a gigabyte of them.
SECONDS_PER_TERM = 3e-6


class JetRing:
    """Rational polynomials modulo the monomials of total degree above `degree`, or above `cap` in one variable.

    A monomial is one integer: a bit field for each exponent, with the total degree on top. So monomials multiply by
    addition, sort by degree, and pass the cap exactly when adding `self.slack` sets one of the bits `self.guards`.
    """

    def __init__(self, variables: int, degree: int, budget: Budget, cap: int | None = None) -> None:
        cap = degree if cap is None else cap
        self.degree = degree
        self.budget = budget
        self.width = cap.bit_length() + 1
        self.top = self.width * variables
        ones = ((1 << self.top) - 1) // ((1 << self.width) - 1)
        self.guards = ones << (self.width - 1)
        self.slack = self.guards - ones * (cap + 1)
        self.bound = (degree + 1) << self.top
        self.term_cost = SECONDS_PER_TERM * (1 + self.top / 1000)

    def linear(self, constant: Number, slopes: dict[int, Number]) -> "Jet":
        terms = {(1 << self.top) | (1 << self.width * index): slope for index, slope in slopes.items() if self.degree}
        return Jet({monomial: Rational(c) for monomial, c in {0: constant, **terms}.items() if c}, self)

    def exponents(self, monomial: int) -> dict[int, int]:
        found = {}
        monomial &= (1 << self.top) - 1
        while monomial:
            index = (monomial.bit_length() - 1) // self.width
            found[index] = monomial >> self.width * index
            monomial &= (1 << self.width * index) - 1
        return found


class Jet(Truncated):
    __slots__ = ("_by_degree", "ring", "terms")

    def __init__(self, terms: dict[int, Number], ring: JetRing) -> None:
        self.terms = terms
        self.ring = ring
        self._by_degree: list[tuple[int, Number]] | None = None

    def by_degree(self) -> list[tuple[int, Number]]:
        if self._by_degree is None:
            self._by_degree = sorted(self.terms.items())
        return self._by_degree

    @property
    def constant(self) -> Number:
        return self.terms.get(0, Rational(0))

    @property
    def precision(self) -> int:
        return self.ring.degree + 1

    def __bool__(self) -> bool:
        return bool(self.terms)

    def __add__(self, other: Number) -> "Jet":
        if not other:
            return self
        long, short = self.terms, other.terms if type(other) is Jet else {0: Rational(other)}
        if len(long) < len(short):
            long, short = short, long
        self.ring.budget.spend(SECONDS_PER_PRODUCT * (len(short) + len(long) / 20))
        terms = dict(long)
        for monomial, value in short.items():
            if total := terms.get(monomial, 0) + value:
                terms[monomial] = total
            else:
                del terms[monomial]
        return Jet(terms, self.ring)

    def __mul__(self, other: Number) -> "Jet":
        ring = self.ring
        if type(other) is not Jet:
            ring.budget.spend(ring.term_cost / 3 * len(self.terms))
            return Jet({monomial: value * other for monomial, value in self.terms.items()} if other else {}, ring)
        bound, slack, guards = ring.bound, ring.slack, ring.guards
        # Products commute, and the outer loop costs more than the inner.
        short, long = (self, other) if len(self.terms) <= len(other.terms) else (other, self)
        by_degree = long.by_degree()
        terms: dict[int, Number] = {}
        for left, left_value in short.terms.items():
            count, before = 1, len(terms)
            for right, right_value in by_degree:
                monomial = left + right
                if monomial >= bound:
                    break
                count += 1
                if not (monomial + slack) & guards:
                    terms[monomial] = terms.get(monomial, 0) + left_value * right_value
            ring.budget.spend(SECONDS_PER_PRODUCT * count + ring.term_cost * (len(terms) - before))
        return Jet({monomial: value for monomial, value in terms.items() if value}, ring)

    __radd__ = __add__
    __rmul__ = __mul__


def jet_terms(value: Number) -> Iterator[tuple[dict[int, int], Number]]:
    """The terms of a jet or a constant, by rising degree: the exponent of each variable, and the coefficient."""
    if isinstance(value, Jet):
        yield from ((value.ring.exponents(monomial), c) for monomial, c in value.by_degree())
    elif value:
        yield {}, Rational(value)
