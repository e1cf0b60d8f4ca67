"""A model's conditions as polynomials, and the question whether such conditions have a real solution."""

from collections.abc import Iterable
from typing import Any

from ...exact.dense import leading_minors
from ...exact.number_fields import RATIONALS
from ...exact.numbers import Number
from ...exact.polynomials import PolynomialRing
from ...exact.real_polynomials import Ring
from ...models.spaces import CorrelationSpace, Space, State, TableSpace
from ..singular.conditions import Condition, Signs, System, conjunction
from ..singular.solver import Unsettled, Work, negated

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


def as_system(signs: Iterable[Sign], ring: PolynomialRing) -> System:
    target = Ring(ring.context.nvars())
    return tuple(
        Condition(target.from_terms({tuple(map(int, powers)): x for powers, x in ring(polynomial).terms()}), allowed)
        for polynomial, allowed in signs
    )


def real_solution(signs: Iterable[Sign], ring: PolynomialRing, work: Work, outside: Iterable[System] = ()) -> Any:
    """Real algebraic values that have the signs, and meet no system of `outside`; None if there are none."""
    assertions = [conjunction(as_system(signs, ring)), *(negated(conjunction(system)) for system in outside)]
    found = work.real_solution(assertions, ring.context.nvars(), RATIONALS, share=0.5)
    return None if found is None else found[1]
