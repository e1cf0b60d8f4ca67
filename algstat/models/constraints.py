"""Constraints that say what they express, and expand into polynomials only when asked."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

import sympy

from ..errors import LimitError
from ..exact.numbers import brief
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Inline, Paragraph
from ..progress import progress

MAX_TOTAL_TERMS = 1_500_000
QUICK_TERMS = 20_000
SHOWN = 12
SHOWN_TERMS = 30


class Constraint(Displayed):
    """One statement, and the polynomials that vanish where it holds.

    `statement` prints as text and has `.latex()`, or is None for a bare equation. `terms` is an upper estimate of
    the size of the expansion, known without it. `compact` is a short unexpanded form, such as a determinant.
    `multiple_of` names a familiar quantity, such as a partial correlation, of which it is a positive multiple.
    """

    def __init__(
        self,
        statement: Any,
        expand: Callable[[], Iterable[sympy.Expr]],
        *,
        count: int = 1,
        terms: int = 1,
        compact: Callable[[], Inline] | None = None,
        multiple_of: Any = None,
    ) -> None:
        self.statement = statement
        self.count = count
        self.terms = terms
        self._expand = expand
        self._compact = compact
        self.multiple_of = multiple_of

    @classmethod
    def of(cls, polynomial: sympy.Expr, statement: Any = None) -> "Constraint":
        return cls(statement, (polynomial,).__iter__, terms=len(sympy.Add.make_args(polynomial)))

    @cached_property
    def polynomials(self) -> tuple[sympy.Expr, ...]:
        return tuple(self._expand())

    @property
    def compact(self) -> Inline:
        return self._compact() if self._compact else None

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        if self.count * self.terms <= SHOWN_TERMS or self.statement is None:
            for index, polynomial in enumerate(self.polynomials):
                yield Equation(polynomial, label=None if index else self.statement, multiple_of=self.multiple_of)
        elif self._compact and not (brief and isinstance(self.compact, sympy.Determinant)):
            yield Equation(self.compact, label=self.statement, multiple_of=self.multiple_of)
        else:
            size = f"{self.count:,} polynomials" if self.count > 1 else "one long polynomial"
            yield Paragraph(self.statement, f": {size}, not expanded here.")


class Constraints(Displayed, Sequence[sympy.Expr]):
    """A sequence of SymPy polynomials, grouped in `.by_statement` by what they express."""

    def __init__(self, constraints: Iterable[Constraint]) -> None:
        self.by_statement = tuple(constraints)

    def __len__(self) -> int:
        if (count := sum(constraint.count for constraint in self.by_statement)) > sys.maxsize:
            raise LimitError(f"There are {brief(count)} constraints, too many to index. Read `.by_statement`.")
        return count

    def __iter__(self) -> Iterator[sympy.Expr]:
        return (polynomial for _, polynomial in self.items())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        index = range(len(self))[index]
        for constraint in self.by_statement:
            if index < constraint.count:
                return constraint.polynomials[index]
            index -= constraint.count

    def items(self) -> Iterator[tuple[Any, sympy.Expr]]:
        """Each polynomial, after the statement that it expresses."""
        if (terms := sum(constraint.count * constraint.terms for constraint in self.by_statement)) > MAX_TOTAL_TERMS:
            raise LimitError(
                f"The constraints are too large to expand all at once: they may have {brief(terms)} terms, and the "
                f"limit is {MAX_TOTAL_TERMS:,}. Read them by index, or their statements and compact forms in "
                "`.by_statement`."
            )
        shown = progress(self.by_statement, "expanding") if terms > QUICK_TERMS else self.by_statement
        return ((c.statement, polynomial) for c in shown for polynomial in c.polynomials)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Sequence) and list(self) == list(other)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        shown = self.by_statement[:SHOWN] if brief else self.by_statement
        for constraint in shown:
            yield from constraint.fragments(brief)
        if len(shown) < len(self.by_statement):
            yield Paragraph(f"... and {len(self.by_statement) - len(shown):,} more statements.")
        if not shown:
            yield Paragraph("No constraints.")
