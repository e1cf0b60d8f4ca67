"""A vanishing ideal as users see it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, cmp_to_key
from typing import Any, NoReturn

import sympy

from ...answers import Answer, Evidence, Undecided
from ...budget import DEFAULT_SECONDS, Budget, OutOfBudget
from ...errors import LimitError, ModelError
from ...exact.groebner import from_terms, groebner_basis, in_ideal
from ...exact.numbers import Number, to_sympy
from ...exact.polynomials import PolynomialRing, Term
from ...models.spaces import CorrelationSpace, Space
from ...notation.display import Displayed
from ...notation.fragments import Equation, Fragment, Heading, Paragraph, Table

# How many generators are printed, and how long they may be: on a screen, and in a report.
SHOWN, SHOWN_TERMS = 12, 30
MOST_REPORTED, REPORTED_TERMS = 200, 130


def degree_of(terms: list[Term]) -> int:
    return max(sum(powers.values()) for powers, _ in terms)


@dataclass(frozen=True, eq=False, repr=False)
class VanishingIdeal(Displayed, Sequence[sympy.Expr]):
    """A sequence of SymPy polynomials that generate the ideal of a model, or its part up to `degree`.

    `degree` is None where the ideal is complete. The degrees of a Gaussian model's polynomials count variances too, as
    if they were written in covariances. In `terms`, indices past the coordinates are such factors, which equal one.
    """

    space: Space
    terms: tuple[list[Term], ...]
    degree: int | None
    evidence: Evidence

    @property
    def is_complete(self) -> bool:
        return self.degree is None

    @property
    def coordinates(self) -> tuple[sympy.Symbol, ...]:
        return self.space.polynomial_coordinates

    @cached_property
    def degrees(self) -> dict[int, int]:
        """The number of generators of each degree."""
        return dict(sorted(Counter(map(degree_of, self.terms)).items()))

    def affine_terms(self, index: int) -> list[Term]:
        size = len(self.coordinates)
        return [({i: e for i, e in powers.items() if i < size}, value) for powers, value in self.terms[index]]

    def polynomials(self, ring: PolynomialRing) -> list[Any]:
        """The generators in a ring on the coordinates."""
        return [from_terms(self.affine_terms(index), ring) for index in range(len(self))]

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        return sympy.Add(*(self._product(powers, value) for powers, value in self.affine_terms(index)))

    @cached_property
    def _factors(self) -> dict[tuple[int, int], tuple[int, sympy.Expr]]:
        """Each power of a coordinate that occurs, with its place in SymPy's order of factors."""
        used = {pair for terms in self.terms for powers, _ in terms for pair in powers.items()}
        powers = {self.coordinates[i] ** e: (i, e) for i, e in used if i < len(self.coordinates)}
        ordered = sorted(powers, key=cmp_to_key(sympy.Basic.compare))
        return {powers[power]: (place, power) for place, power in enumerate(ordered)}

    def _product(self, powers: Mapping[int, int], value: Number) -> sympy.Expr:
        # Sorting the factors here is several times faster than letting SymPy multiply them.
        factors = [power for _, power in sorted(map(self._factors.__getitem__, powers.items()))]
        return sympy.Mul(*([] if value == 1 else [to_sympy(value)]), *factors, evaluate=False)

    def contains(self, polynomial: sympy.Expr, *, budget: float = DEFAULT_SECONDS) -> Answer | Undecided:
        """Whether a polynomial in the coordinates lies in the ideal that the generators give."""
        if not isinstance(polynomial, sympy.Expr | int):
            raise ModelError(f"{polynomial!r:.80} is not a SymPy expression. Text is never evaluated.")
        ring, allowed = PolynomialRing(self.coordinates), Budget(budget)
        numerator, denominator = ring.fraction(sympy.sympify(polynomial, strict=True))
        if not denominator.is_constant():
            raise ModelError(f"{polynomial} is not a polynomial.")
        try:
            holds = in_ideal([numerator], groebner_basis(self.polynomials(ring), ring, allowed), ring)
        except (OutOfBudget, LimitError) as error:
            return Undecided(str(error))
        basis = "a Gröbner basis" if self.is_complete else f"a Gröbner basis of the part up to degree {self.degree}"
        return Answer(holds, Evidence(f"its remainder by {basis} is {'zero' if holds else 'not zero'}"))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Vanishing ideal, {'complete' if self.is_complete else f'up to degree {self.degree}'}")
        counts = ", ".join(f"{count} of degree {degree}" for degree, count in self.degrees.items())
        is_homogenised = isinstance(self.space, CorrelationSpace) and any(
            i >= self.space.dimension for terms in self.terms for powers, _ in terms for i in powers
        )
        yield Table(
            [("generators", (counts or "none") + " in the covariances" * is_homogenised), ("by", str(self.evidence))]
        )
        longest = SHOWN_TERMS if brief else REPORTED_TERMS
        shown = [i for i, terms in enumerate(self.terms) if len(terms) <= longest][: SHOWN if brief else MOST_REPORTED]
        yield from (Equation(self[index]) for index in shown)
        if len(shown) < len(self):
            yield Paragraph(f"... and {len(self) - len(shown):,} more.")


@dataclass(frozen=True, eq=False, repr=False)
class UnfinishedIdeal(Undecided):
    """An ideal that was not completed. `partial` is its part up to the degree that was reached, if any was."""

    partial: VanishingIdeal | None = None

    def __iter__(self) -> NoReturn:
        self._refuse()

    __len__ = __iter__
