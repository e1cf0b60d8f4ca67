"""A model's conditions as polynomials, and the question whether such conditions have a real solution."""

from collections.abc import Iterable, Iterator
from typing import Any

from ...exact.dense import leading_minors
from ...exact.number_fields import RATIONALS
from ...exact.numbers import Number
from ...exact.polynomials import PolynomialRing
from ...exact.real_polynomials import Ring
from ...models.spaces import CorrelationSpace, Space, State, TableSpace
from ..singular.conditions import Condition, Signs
from ..singular.solver import Unsettled, Work, any_of

MAX_GAUSSIAN_VARIABLES = 8

# A polynomial of a `PolynomialRing`, and the signs that it may have.
Sign = tuple[Any, Signs]


def positive_in(space: Space, state: State) -> Iterable[Number]:
    """Numbers that are all positive exactly where the state lies in the space."""
    if isinstance(space, CorrelationSpace):
        if len(space.variables) > MAX_GAUSSIAN_VARIABLES:
            raise Unsettled(f"positive definiteness is expanded for at most {MAX_GAUSSIAN_VARIABLES} variables")
        return leading_minors(space.array(state).tolist())[1:]
    return space.values(state) if isinstance(space, TableSpace) else ()


def real_solution(every: Iterable[Sign], ring: PolynomialRing, work: Work, some: Iterable[Sign] | None = None) -> Any:
    """Real algebraic values that meet `every` condition, and one of `some`; None if there are none."""
    target = Ring(ring.context.nvars())

    def formulas(conditions: Iterable[Sign]) -> Iterator[str]:
        for polynomial, signs in conditions:
            terms = {tuple(map(int, powers)): value for powers, value in ring(polynomial).terms()}
            yield Condition(target.from_terms(terms), signs).formula

    assertions = [*formulas(every), *([] if some is None else [any_of(formulas(some))])]
    found = work.real_solution(assertions, target.size, RATIONALS, share=0.5)
    return None if found is None else found[1]
