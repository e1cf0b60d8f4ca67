"""Models that are defined by conditional independences."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, partial
from itertools import combinations, islice
from typing import Any

from ..answers import Answer, Evidence
from ..errors import LimitError
from ..exact.numbers import Number, PrimeField
from ..graphs import Independence
from .base import Model
from .charts import Equations
from .constraints import Constraints
from .graphoid import MAX_CLOSURE_VARIABLES, Closure, subsets, subsumes
from .independence import all_residuals, constraints_of, residuals, strength
from .spaces import Point, State, TableSpace
from .spaces.factors import Distribution
from .tables.loglinear_forms import loglinear_constraints

MAX_CONSTRAINTS = 200_000
MOST_SEPARATORS_TRIED = 256


def unsettled(statements: Iterable[Independence], holds: Callable[[Independence], bool]) -> list[Independence]:
    """What is left to check of the statements, where those that `holds` accepts are known.

    By contraction, A _||_ B, r | C may lose r if A _||_ r | B, C is known. That keeps the margins of a network small.
    """
    left_over = []
    for statement in statements:
        if not holds(statement):
            right = list(statement.right)
            for name in statement.right:
                rest = [other for other in right if other != name]
                if rest and holds(Independence(statement.left, name, (*statement.given, *rest))):
                    right = rest
            left_over.append(Independence(statement.left, right, statement.given))
    return left_over


class IndependenceModel(Model):
    """The Gaussian distributions, or the positive tables, where all of `statements` hold."""

    @cached_property
    def statements(self) -> tuple[Independence, ...]:
        """Independences that define the model."""
        return tuple(self._statements())

    def _statements(self) -> Iterable[Independence]:
        raise NotImplementedError

    @property
    def is_discrete(self) -> bool:
        return isinstance(self.space, TableSpace)

    @property
    def definition(self) -> str:
        return str(self.graph) if self.graph is not None else "; ".join(map(str, self.statements))

    def equations(self, state: State) -> Iterable[Number]:
        return all_residuals(self.statements, state)

    def constraints(self, form: str = "polynomial", *, degree: int = 2) -> Constraints:
        """Polynomials that define the model, each tied to its independence.

        A discrete model also offers `"marginal"`, the marginal log-linear parameters that vanish, and `"taylor"`,
        their Taylor polynomials of the given degree in the ordinary parameters.
        """
        if form != "polynomial":
            return loglinear_constraints(self.space, self.statements, form, degree)
        if (
            not self.is_discrete
            and (count := sum(len(s.left) * len(s.right) for s in self.statements)) > MAX_CONSTRAINTS
        ):
            raise LimitError(
                f"{count:,} constraints are more than the limit of {MAX_CONSTRAINTS:,}. Read `.statements`."
            )
        return Constraints(c for statement in self.statements for c in constraints_of(self.space, statement))

    def violation(self, point: Point) -> str | None:
        if point.is_origin:
            return None
        state, statements = point.state, self.statements
        if isinstance(state, Distribution):
            statements = tuple(unsettled(statements, state.structure.separates))
        failed = self._first_failure(point, lambda state: (s for s in statements if any(residuals(state, s))))
        return None if failed is None else f"{failed} fails: {strength(state, failed)}"

    def _first_failure(self, point: Point, failures: Callable[[State], Iterable[Any]]) -> Any:
        """Residues modulo a prime are tried first. They show a failure far sooner than long rationals do."""
        if point.is_rational and not self.is_discrete:
            with suppress(ZeroDivisionError):
                residues = self.space.mapped(point.state, PrimeField(*self.space.entries(point.state)))
                if failure := next(filter(None, failures(residues)), None):
                    return failure
        return next(filter(None, failures(point.state)), None)

    @cached_property
    def _closure(self) -> Closure:
        return Closure(self.variables, self.statements, composition=not self.is_discrete)

    def implies(self, statement: Independence) -> bool:
        if len(self.variables) <= MAX_CLOSURE_VARIABLES:
            return statement in self._closure
        return any(subsumes(known, statement) for known in self.statements)

    def includes(self, other: Model) -> Answer | None:
        if all(map(other.implies, self._statements())):
            return Answer(True, Evidence("the smaller model implies every independence of the larger"))
        return None

    def equations_on(self, other: Model) -> Equations | None:
        return partial(all_residuals, unsettled(self.statements, other.implies))

    def shared_equations(self, other: Model) -> Equations | None:
        if not isinstance(other, IndependenceModel):
            return None
        return partial(all_residuals, self._shared_joint(other) if self.is_discrete else self._shared_pairwise(other))

    def _shared_joint(self, other: "IndependenceModel") -> list[Independence]:
        shared = [*filter(other.implies, self.statements), *filter(self.implies, other.statements)]
        if 2 ** (len(self.variables) - 2) <= MOST_SEPARATORS_TRIED:
            for u, v in combinations(self.variables, 2):
                for given in reversed(list(subsets(w for w in self.variables if w not in (u, v)))):
                    statement = Independence(u, v, given)
                    is_common = self.implies(statement) and other.implies(statement)
                    if is_common and not any(subsumes(known, statement) for known in shared):
                        shared.append(statement)
        return list(dict.fromkeys(shared))

    def _shared_pairwise(self, other: "IndependenceModel") -> list[Independence]:
        """One statement for each pair that the models separate by a common set, as far as a short search finds."""
        shared, separators = [], []
        for model, rival in (self, other), (other, self):
            separator: dict[frozenset[str], tuple[str, ...]] = {}
            for statement in model.statements:
                pairs = {frozenset((u, v)): statement.given for u in statement.left for v in statement.right}
                if model is self and rival.implies(statement):
                    shared.append(statement)
                else:
                    separator |= pairs
            separators.append(separator)
        for pair in sorted(separators[0].keys() & separators[1].keys(), key=sorted):
            trials = (
                Independence(min(pair), max(pair), s) for s in self._separators(pair, *(s[pair] for s in separators))
            )
            shared += islice((s for s in trials if self.implies(s) and other.implies(s)), 1)
        return shared

    def _separators(
        self, pair: frozenset[str], own: tuple[str, ...], rival: tuple[str, ...]
    ) -> Iterator[Iterable[str]]:
        either = tuple(dict.fromkeys(own + rival))
        yield from (own, rival, either)
        others = [name for name in self.variables if name not in pair]
        yield from islice(
            subsets(others if 2 ** len(others) <= MOST_SEPARATORS_TRIED else either), MOST_SEPARATORS_TRIED
        )
