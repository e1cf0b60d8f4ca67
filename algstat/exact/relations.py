"""The homogeneous polynomials that vanish on the image of a rational map, found degree by degree with linear algebra.

A relation among monomials is a kernel vector of their values at random points, modulo a prime. Three things keep the
matrices small. Coordinates that are free on the image are left out. Multiples of known leading terms are left out,
so the relations form a reduced Gröbner basis (Buchberger and Möller). And monomials are split by the finest grading
that the image respects, which is read from its tangent spaces.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import combinations
from typing import Any

import flint
import numpy as np

from ..answers import Evidence
from ..budget import Budget
from .degrees import sizes
from .duals import dual_variables, gradient
from .echelon import row_reduce
from .linear import Vector, combination, dot, transposed
from .numbers import Number, PrimeField, Rational, height
from .polynomials import Term, evaluate
from .truncated import constant

# A monomial is the sorted indices of its variables, with repeats.
Monomial = tuple[int, ...]

# Products of two residues fit in NumPy's integers.
SMALL_PRIME_BITS = 31
SPARE_POINTS = 2
SECONDS_PER_MONOMIAL = 8e-6
SECONDS_PER_ENTRY = 3e-7
SECONDS_PER_PRODUCT = 6e-10
SECONDS_PER_COORDINATE = 3e-5


def kernel(rows: Sequence[Vector], columns: Sequence[Any], field: PrimeField) -> list[Vector]:
    """A basis of the vectors on `columns` that are orthogonal to all the rows."""
    reduced = row_reduce(rows, field)
    above = transposed(reduced.items())
    return [
        {free: field(1)} | {pivot: -value for pivot, value in above.get(free, {}).items()}
        for free in columns
        if free not in reduced
    ]


def random_solution(rows: Sequence[Vector], columns: Sequence[Any], field: PrimeField) -> Vector:
    """A random vector on `columns` that is orthogonal to all the rows."""
    basis = kernel(rows, columns, field)
    return combination(dict(enumerate(field.draw(len(basis)))), basis)


def small_field(*material: object) -> PrimeField:
    """A field whose residues NumPy can multiply."""
    field = PrimeField(*material)
    field.prime >>= field.prime.bit_length() - SMALL_PRIME_BITS
    while not flint.fmpz(field.prime).is_prime():
        field.prime -= 1
    return field


@lru_cache(maxsize=4096)
def _reconstructed(residue: int, modulus: int) -> Number:
    """The simplest rational with that residue, if any is much simpler than the modulus."""
    bound = math.isqrt(modulus // 2)
    previous, remainder, previous_scale, scale = modulus, residue, 0, 1
    while remainder > bound:
        quotient = previous // remainder
        previous, remainder = remainder, previous - quotient * remainder
        previous_scale, scale = scale, previous_scale - quotient * scale
    return Rational(remainder, scale)


class Relations:
    """The ideal of a cone, which is the image of `function` on `count` parameters.

    `basis` holds the reduced Gröbner basis in the graded reverse lexicographic order, up to the `degree` reached.
    """

    def __init__(self, function: Callable[[Sequence[Number]], Sequence[Number]], count: int, *material: object) -> None:
        self.function = function
        self.count = count
        self.material = material
        self.field = PrimeField("relations", *material)
        self.check = [self.field(value) for value in function(self.field.draw(count))]
        self._by_degree: list[list[list[Term]]] = []
        self._standard: list[Monomial] = [()]
        self._samples: list[tuple[PrimeField, np.ndarray]] = []

    def _normals(self) -> list[Vector]:
        """The normal space at a new random point, times the point's coordinates where they are not zero."""
        image = self.function(dual_variables(self.field, self.field.draw(self.count)))
        tangents = list(transposed(enumerate(map(gradient, image))).values())
        return [
            {i: value * (constant(image[i]) or 1) for i, value in normal.items()}
            for normal in kernel(tangents, range(len(image)), self.field)
        ]

    @cached_property
    def normals(self) -> list[Vector]:
        return self._normals()

    @property
    def codimension(self) -> int:
        """It is never too small, and is too large only by a rare chance."""
        return len(self.normals)

    @cached_property
    def _weights(self) -> dict[int, int]:
        """A random grading, modulo the prime, of the coordinates that are not free.

        Weights w are a grading when scaling by them keeps the cone: when w x is a tangent at every point x.
        """
        conditions = list(self.normals)
        involved = sorted({i for normal in conditions for i in normal})
        while True:
            weights = random_solution(conditions, involved, self.field)
            if not (failed := [normal for normal in self._normals() if dot(normal, weights)]):
                return {i: int(weights.get(i, 0)) for i in involved}
            conditions += failed

    def of_degree(self, degree: int, budget: Budget) -> list[list[Term]]:
        """The elements of that degree. `OutOfBudget` leaves the lower degrees as they were."""
        while self.degree < degree:
            standard, found = [], list[list[Term]]()
            for monomials in self._classes(budget):
                relations = self._relations(monomials, budget) if len(monomials) > 1 or not self.degree else {}
                standard += [monomial for column, monomial in enumerate(monomials) if column not in relations]
                found += relations.values()
            self._standard = standard
            self._by_degree.append(found)
        return self._by_degree[degree - 1]

    @property
    def degree(self) -> int:
        return len(self._by_degree)

    @property
    def basis(self) -> list[list[Term]]:
        return [terms for found in self._by_degree for terms in found]

    def _classes(self, budget: Budget) -> Iterator[list[Monomial]]:
        """The monomials of the next degree that no leading term divides, by grade, each in rising order."""
        weights, prime, known = self._weights, self.field.prime, set(self._standard)
        variables = list(weights)
        onwards = {i: variables[position:] for position, i in enumerate(variables)}
        extensions = [onwards[monomial[-1]] if monomial else variables for monomial in self._standard]
        # Each monomial is compared with all its divisors, so the work grows with the square of the degree.
        budget.spend(SECONDS_PER_MONOMIAL * (10 + sum(map(len, extensions))) * (1 + self.degree / 20) ** 2)
        classes: dict[int, list[Monomial]] = {}
        for monomial, indices in zip(self._standard, extensions, strict=True):
            grade = sum(map(weights.__getitem__, monomial))
            for i in indices:
                if known.issuperset(combinations(longer := (*monomial, i), self.degree)):
                    classes.setdefault((grade + weights[i]) % prime, []).append(longer)
        lengths = [len(monomials) for monomials in classes.values() if len(monomials) > 1]
        budget.spend(sum(map(self._cost, lengths)))
        return (sorted(monomials, key=lambda m: m[::-1], reverse=True) for monomials in classes.values())

    @staticmethod
    def _cost(size: int) -> float:
        return 3e-5 + SECONDS_PER_ENTRY * size**2 + SECONDS_PER_PRODUCT * size**3

    def _points(self, index: int, count: int, budget: Budget) -> tuple[int, np.ndarray]:
        """The prime with that index, and as many points of the cone over it."""
        if index == len(self._samples):
            self._samples.append((small_field(index, *self.material), np.empty((0, len(self.check)), np.int64)))
        field, points = self._samples[index]
        while len(points) < count:
            budget.spend(SECONDS_PER_COORDINATE * len(self.check))
            try:
                point = [int(field(value)) for value in self.function(field.draw(self.count))]
            except ZeroDivisionError:
                self._samples[index] = small_field(field.random.random()), points[:0]
                return self._points(index, count, budget)
            self._samples[index] = field, (points := np.vstack([points, point]))
        return field.prime, points[:count]

    def _echelon(self, monomials: list[Monomial], index: int, budget: Budget) -> tuple[int, dict[int, dict[int, int]]]:
        """A prime, and over it each monomial that is a combination of smaller ones, with the coefficients."""
        size = len(monomials)
        prime, points = self._points(index, size + SPARE_POINTS, budget)
        first, *others = np.array(monomials).T
        values = points[:, first]
        for factor in others:
            values = values * points[:, factor] % prime
        echelon, rank = flint.nmod_mat(*values.shape, values.ravel().tolist(), prime).rref()
        if rank == size:
            return prime, {}
        pivots: list[int] = []
        dependent = {}
        for column in range(size):
            if len(pivots) < rank and echelon[len(pivots), column]:
                pivots.append(column)
            else:
                dependent[column] = {pivot: x for row, pivot in enumerate(pivots) if (x := int(echelon[row, column]))}
        return prime, dependent

    def _relations(self, monomials: list[Monomial], budget: Budget) -> dict[int, list[Term]]:
        """The relations by the column of their leading terms. Primes are added until they hold over another one."""
        modulus, index = 1, 0
        residues: dict[int, dict[int, int]] = {}
        while True:
            prime, dependent = self._echelon(monomials, index, budget)
            if dependent.keys() != residues.keys() or not modulus % prime:
                modulus, residues = 1, {column: {} for column in dependent}
            inverse, relations = pow(modulus, -1, prime), {}
            for column, row in residues.items():
                for j in row.keys() | dependent[column].keys():
                    old = row.get(j, 0)
                    row[j] = old + modulus * ((dependent[column].get(j, 0) - old) * inverse % prime)
                tail = [(Counter(monomials[j]), -_reconstructed(x, modulus * prime)) for j, x in row.items()]
                relations[column] = [(Counter(monomials[column]), Rational(1)), *tail]
            if not any(evaluate(terms, self.check) for terms in relations.values()):
                return relations  # type: ignore[return-value]
            modulus, index = modulus * prime, index + 1
            budget.spend(self._cost(len(monomials)) + 1e-6 * index**2 * sum(map(len, residues.values())))

    @cached_property
    def _size(self) -> Any:
        return sizes(lambda values: [sum(self.function(values)) + 1], self.count)[0]

    def evidence(self) -> Evidence:
        """The chance that a relation is false, or that a rank of the Jacobian, and so a grading, is wrong."""
        size, coordinates = self._size, len(self.check)
        chance = self.field.chance_of_false_zero
        error = coordinates * chance(4 * coordinates * size.degree + 1, 4 * coordinates * size.bits)
        for terms in self.basis:
            bits = self.degree * size.bits + sum(height(value) + 1 for _, value in terms)
            error += chance(self.degree * size.degree, bits)
        return Evidence("linear algebra on the monomials at random points", min(error, 1.0))
