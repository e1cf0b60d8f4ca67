"""Buchberger's algorithm on flint's integer polynomials, with Gebauer and Möller's criteria and the sugar strategy.

flint divides, and Python chooses the pairs. Run as a program, the module reads a pickled problem and writes the
pickled basis. It imports nothing but flint, so that it starts quickly.
"""

import heapq
import pickle
import sys
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import Any

import flint

Terms = dict[tuple[int, ...], int]

# A monomial is one integer, with a field for each exponent. The top bit of a field is kept clear, to catch borrows.
WIDTH = 32


def integer_context(variables: int, ordering: str) -> Any:
    return flint.fmpz_mpoly_ctx.get(("x", variables), ordering)


def plain_terms(polynomial: Any) -> Terms:
    return {tuple(map(int, powers)): int(value) for powers, value in polynomial.terms()}


def _fields(monomial: int) -> Iterator[tuple[int, int]]:
    while monomial:
        index = (monomial.bit_length() - 1) // WIDTH
        yield index, monomial >> WIDTH * index
        monomial &= (1 << WIDTH * index) - 1


class Basis:
    """A Gröbner basis that grows. Monomials compare by each row of `weights` in turn, and then by `ordering`.

    `grading` gives the positive degrees of the variables, by which pairs are sorted. It affects the speed alone.

    flint has no weighted orders. So each row of the order's matrix becomes one more variable, whose exponent is the
    monomial's weight, in a lexicographic ring. That keeps products and divisibility as they were.
    """

    def __init__(self, ordering: str, weights: Sequence[Sequence[int]], grading: Sequence[int]) -> None:
        self.size = size = len(grading)
        self.grading = grading
        self.plain = self.context = integer_context(size, ordering)
        self.variables = self.plain.gens()
        if weights:
            lengths = {"lex": (), "deglex": (size,), "degrevlex": range(size, 0, -1)}[ordering]
            rows = [*weights, *([1] * length + [0] * (size - length) for length in lengths)]
            self.context = integer_context(len(rows) + size, "lex")
            self.variables = [
                self.context.term(1, (*(row[i] for row in rows), *(int(i == j) for j in range(size))))
                for i in range(size)
            ]
        self.guards = sum(1 << WIDTH * i + WIDTH - 1 for i in range(size))
        self.elements: list[Any] = []
        self.leads: list[int] = []
        self.excess: list[int] = []
        self.active: list[int] = []
        self.pairs: list[tuple[int, int, int, int, int]] = []
        self.ticket = count()
        self.divisors = flint.fmpz_mpoly_vec([], self.context)

    def _embedded(self, polynomial: Any) -> Any:
        return polynomial if self.context is self.plain else polynomial.compose(*self.variables, ctx=self.context)

    def _restored(self, polynomial: Any) -> Any:
        if self.context is self.plain:
            return polynomial
        ones = [self.plain.constant(1)] * (self.context.nvars() - self.size)
        return polynomial.compose(*ones, *self.plain.gens(), ctx=self.plain)

    def _packed(self, powers: Sequence[Any]) -> int:
        return sum(int(e) << WIDTH * i for i, e in enumerate(powers[-self.size :]) if e)

    def _degree(self, monomial: int) -> int:
        return sum(self.grading[i] * e for i, e in _fields(monomial))

    def _lcm(self, first: int, second: int) -> int:
        larger = ((first | self.guards) - second) & self.guards
        return second ^ ((first ^ second) & (larger - (larger >> WIDTH - 1)))

    def _multiple(self, index: int, lcm: int, scale: Any) -> Any:
        for i, e in _fields(lcm - self.leads[index]):
            scale = self.variables[i] ** e * scale
        return self.elements[index] * scale

    def _reduced(self, polynomial: Any) -> Any:
        if polynomial.is_zero() or not self.active:
            return polynomial
        return polynomial.reduction_primitive_part(self.divisors)

    def _insert(self, polynomial: Any, sugar: int) -> None:
        lead, new, guards, leads = self._packed(polynomial.monomial(0)), len(self.elements), self.guards, self.leads
        self.pairs = [
            pair
            for pair in self.pairs
            if (pair[2] - lead) & guards
            or pair[2] in (self._lcm(leads[pair[3]], lead), self._lcm(leads[pair[4]], lead))
        ]
        self.elements.append(polynomial)
        self.excess.append(max(sugar - self._degree(lead), 0))
        leads.append(lead)
        # A divisor is the smaller integer, so it comes first; among equal multiples, coprime leading terms do.
        multiples = ((self._lcm(leads[i], lead), i) for i in self.active)
        kept: list[int] = []
        for lcm, shares, i in sorted((lcm, lcm != leads[i] + lead, i) for lcm, i in multiples):
            for other in kept:
                if not (lcm - other) & guards:
                    break
            else:
                kept.append(lcm)
                if shares:
                    sugar = self._degree(lcm) + max(self.excess[i], self.excess[new])
                    self.pairs.append((sugar, next(self.ticket), lcm, i, new))
        heapq.heapify(self.pairs)
        self.active = [i for i in self.active if (leads[i] - lead) & guards] + [new]
        self.divisors = flint.fmpz_mpoly_vec(sorted((self.elements[i] for i in self.active), key=len), self.context)

    def _complete(self, degree: float, watch: Callable[[Any], None]) -> None:
        while self.pairs and self.pairs[0][0] <= degree:
            sugar, _, lcm, i, j = heapq.heappop(self.pairs)
            first, second = (self.elements[k].leading_coefficient() for k in (i, j))
            difference = self._multiple(i, lcm, second) - self._multiple(j, lcm, first)
            watch(difference)
            if not (remainder := self._reduced(difference)).is_zero():
                self._insert(remainder, sugar)

    def extend(self, polynomials: Sequence[Any], watch: Callable[[Any], None]) -> list[int]:
        """Add polynomials by rising degree; `watch` sees each before it is divided, and may raise.

        Returns the positions of those that were needed. They are minimal generators if all are homogeneous.
        """
        needed = []
        if set(self.grading) == {1}:
            sugars = [int(p.total_degree()) for p in polynomials]
        else:
            sugars = [int(p.inflate(self.grading).total_degree()) for p in polynomials]
        for index in sorted(range(len(polynomials)), key=lambda i: (sugars[i], len(polynomials[i]))):
            self._complete(sugars[index], watch)
            watch(polynomials[index])
            if not (remainder := self._reduced(self._embedded(polynomials[index]))).is_zero():
                self._insert(remainder, sugars[index])
                needed.append(index)
        return needed

    def reduced_basis(self, watch: Callable[[Any], None]) -> list[Any]:
        self._complete(float("inf"), watch)
        basis = [self.elements[i] for i in self.active]
        for index, polynomial in enumerate(basis):
            if len(polynomial) > 1 and len(basis) > 1:
                watch(polynomial)
                others = flint.fmpz_mpoly_vec(basis[:index] + basis[index + 1 :], self.context)
                basis[index] = polynomial.reduction_primitive_part(others)
        return [self._restored(polynomial) for polynomial in basis]


def _main() -> None:
    polynomials, ordering, weights, grading = pickle.load(sys.stdin.buffer)
    basis = Basis(ordering, weights, grading)
    basis.extend([basis.plain.from_dict(terms) for terms in polynomials], id)
    pickle.dump(list(map(plain_terms, basis.reduced_basis(id))), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
