"""Buchberger's algorithm on flint's integer polynomials, with Gebauer and Möller's criteria and the sugar strategy.

flint divides, and Python chooses the pairs. Run as a program, the module reads a pickled problem and writes the
pickled basis. It imports nothing but flint, so that it starts quickly.
"""

import heapq
import pickle
import sys
from collections.abc import Callable, Container, Iterator, Sequence
from itertools import count
from typing import Any

import flint

Terms = dict[tuple[int, ...], int]
# Sees each polynomial before it is divided, and may raise to stop the work.
Watch = Callable[[Any], object]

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
        # The only degrees in which pairs can give anything, where they are known.
        self.degrees: Container[int] | None = None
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
                sugar = self._degree(lcm) + max(self.excess[i], self.excess[new]) if shares else 0
                if shares and (self.degrees is None or sugar in self.degrees):
                    self.pairs.append((sugar, next(self.ticket), lcm, i, new))
        heapq.heapify(self.pairs)
        self.active = [i for i in self.active if (leads[i] - lead) & guards] + [new]
        self.divisors = flint.fmpz_mpoly_vec(sorted((self.elements[i] for i in self.active), key=len), self.context)

    def _next_pair(self, watch: Watch) -> bool:
        """Whether the first pair gave a new element."""
        sugar, _, lcm, i, j = heapq.heappop(self.pairs)
        first, second = (self.elements[k].leading_coefficient() for k in (i, j))
        return self._offer(self._multiple(i, lcm, second) - self._multiple(j, lcm, first), sugar, watch)

    def _offer(self, polynomial: Any, sugar: int, watch: Watch) -> bool:
        watch(polynomial)
        if self.active and not polynomial.is_zero():
            polynomial = polynomial.reduction_primitive_part(self.divisors)
        if not polynomial.is_zero():
            self._insert(polynomial, sugar)
        return not polynomial.is_zero()

    def _complete(self, degree: float, watch: Watch) -> None:
        while self.pairs and self.pairs[0][0] <= degree:
            self._next_pair(watch)

    def extend(self, polynomials: Sequence[Any], watch: Watch) -> None:
        """Add polynomials by rising degree."""
        if set(self.grading) != {1}:
            sugars = [int(p.inflate(self.grading).total_degree()) for p in polynomials]
        else:
            sugars = [int(p.total_degree()) for p in polynomials]
        for index in sorted(range(len(polynomials)), key=lambda i: (sugars[i], len(polynomials[i]))):
            self._complete(sugars[index], watch)
            self._offer(self._embedded(polynomials[index]), sugars[index], watch)

    def minimal(self, basis: Sequence[Any], watch: Watch) -> list[int]:
        """The positions of minimal generators in a minimal Gröbner basis that is homogeneous for the grading.

        The basis is built again from them. It tells how many elements each degree has, so most pairs are skipped.
        """
        by_degree: dict[int, list[int]] = {}
        for index in sorted(range(len(basis)), key=lambda i: len(basis[i])):
            by_degree.setdefault(self._degree(self._packed(basis[index].monomial(0))), []).append(index)
        self.degrees, needed = by_degree.keys(), []
        for degree, indices in sorted(by_degree.items()):
            missing = len(indices)
            while self.pairs and self.pairs[0][0] <= degree:
                if missing and self.pairs[0][0] == degree:
                    missing -= self._next_pair(watch)
                else:
                    heapq.heappop(self.pairs)
            for index in indices:
                if missing and self._offer(basis[index], degree, watch):
                    needed.append(index)
                    missing -= 1
        return needed

    def reduced_basis(self, watch: Watch, dropped: Sequence[int]) -> list[Any]:
        """Its elements whose leading terms lack the `dropped` variables, for an order that eliminates those."""
        self._complete(float("inf"), watch)
        mask = sum((1 << WIDTH) - 1 << WIDTH * i for i in dropped)
        basis = [self.elements[i] for i in self.active if not self.leads[i] & mask]
        for index, polynomial in enumerate(basis):
            if len(polynomial) > 1 and len(basis) > 1:
                watch(polynomial)
                others = flint.fmpz_mpoly_vec(basis[:index] + basis[index + 1 :], self.context)
                basis[index] = polynomial.reduction_primitive_part(others)
        return [self._restored(polynomial) for polynomial in basis]


def _main() -> None:
    polynomials, ordering, weights, grading, dropped = pickle.load(sys.stdin.buffer)
    basis = Basis(ordering, weights, grading)
    basis.extend([basis.plain.from_dict(terms) for terms in polynomials], id)
    pickle.dump(list(map(plain_terms, basis.reduced_basis(id, dropped))), sys.stdout.buffer)


if __name__ == "__main__":
    _main()
