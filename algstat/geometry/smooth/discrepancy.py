"""How two manifolds part: each is a graph over the common tangent space, and the graphs are subtracted."""

from functools import cache

import sympy

from ...exact.linear import add_multiple
from ...exact.numbers import Field, Number
from ...exact.truncated import Truncated, constant
from ...models.spaces import Key, State
from ..tangents import tangent_space_of
from ..work import Work
from ..writing import linear_forms, writing_cost
from .frames import Frame
from .germs import Germ
from .leading import leading_forms
from .manifolds import Manifold, ambient


def discrepancy(first: Manifold, second: Manifold, order: int, work: Work) -> dict[sympy.Symbol, sympy.Expr]:
    forms = _linear(first, second, work) if order == 1 else _higher(first, second, order, work)
    return {first.point.space.symbol(key): form for key, form in forms.items()}


def _higher(first: Manifold, second: Manifold, order: int, work: Work) -> dict[Key, sympy.Expr]:
    point, space = first.point, first.point.space
    frame = Frame(first.locus, point, first.model.free_coordinates(space), work.budget)

    @cache
    def solver(field: Field) -> Germ:
        return Germ(ambient(point).cut(second.equations), field, work.budget)

    def onto_second(state: State, field: Field, zero: Truncated) -> State:
        if second.project is not None:
            return second.project(state)
        germ, parameters = solver(field), space.parameters(state)
        return germ.locus.chart(germ.lift([parameters[j] - constant(parameters[j]) for j in germ.free], zero))

    def gap(state: State, germ: Germ, zero: Truncated) -> dict[Key, Number]:
        # The nearby point of the second model differs by O(t^order). Sliding it along the tangent space to the same
        # tangent coordinates changes that leading term linearly.
        difference = space.displacement(state)
        add_multiple(difference, -1, space.displacement(onto_second(state, germ.field, zero)))
        if slide := {key: difference[key] for key in difference.keys() & frame.moves.keys()}:
            add_multiple(difference, -1, space.displacement(frame.state(slide, zero, germ)))
        return difference

    return leading_forms(frame, gap, order, work)


def _linear(first: Manifold, second: Manifold, work: Work) -> dict[Key, sympy.Expr]:
    """Each coordinate on the first tangent space less the same on the second. A free one is its own value."""
    own, other = tangent_space_of(first, work), tangent_space_of(second, work)
    differences = {}
    for key in own.support | other.support:
        difference = dict(own.value_of(key))
        add_multiple(difference, -1, other.value_of(key))
        if difference:
            differences[key] = difference
    work.budget.spend(writing_cost(differences.values()))
    return linear_forms(dict(sorted(differences.items())), first.point)
