"""The leading term of the KL divergence from one model to another, as a formula in the effect sizes."""

from collections.abc import Mapping
from math import prod
from typing import Any

import sympy

from ..answers import Undecided
from ..budget import DEFAULT_SECONDS
from ..errors import ModelError
from ..exact.linear import add_multiple
from ..geometry import compare
from ..geometry.smooth.discrepancy import discrepancy
from ..geometry.smooth.manifolds import smooth_germ
from ..geometry.tangents import tangent_space_of
from ..geometry.work import Work
from ..models import Model
from ..models.spaces import CorrelationSpace, Key, Space, TableSpace

Vector = Mapping[Key, sympy.Expr]


def _information(space: Space, first: Key, second: Key) -> sympy.Expr:
    """Fisher's metric at independence, the uniform table or white noise, with the variances profiled out."""
    if not isinstance(space, TableSpace):
        return sympy.Integer(first == second)
    if first[1] != second[1]:
        return sympy.S.Zero
    axes = zip(first[1], first[2], second[2], strict=True)
    return prod(sympy.Rational(1 + (i == j), space.shape[axis]) for axis, i, j in axes)


def _product(space: Space, first: Vector, second: Vector) -> sympy.Expr:
    return sympy.Add(*(_information(space, j, k) * x * y for j, x in first.items() for k, y in second.items()))


def leading_term(a: Model, b: Model) -> sympy.Expr | Undecided:
    """Half the squared Fisher length of the part of the discrepancy that is normal to b."""
    if not (isinstance(a.space, CorrelationSpace | TableSpace) or a.space.origin_name == "white noise"):
        raise ModelError("Only statistical models have a KL divergence.")
    comparison = compare(a, b)
    order, point, space = comparison.one_sided[0], comparison.point, comparison.point.space
    if isinstance(order, Undecided) or order == sympy.oo:
        return order if isinstance(order, Undecided) else sympy.S.Zero
    work = Work("leading term", point, comparison.a, comparison.b, budget=DEFAULT_SECONDS)

    def formula() -> Any:
        first, second = (smooth_germ(model, point, work) for model in (comparison.a, comparison.b))
        if first is None or second is None:
            return Undecided(f"the leading term is found only where both models are smooth at {space.origin_name}")
        if order == 1:
            own = tangent_space_of(first, work)
            gap: dict[Key, sympy.Expr] = {}
            for free, vector in zip(own.free, own.basis, strict=True):
                add_multiple(gap, free, {space.key(symbol): x for symbol, x in vector.items()})
        else:
            gap = {space.key(symbol): form for symbol, form in discrepancy(first, second, int(order), work).items()}
        tangents = [{space.key(s): x for s, x in vector.items()} for vector in tangent_space_of(second, work).basis]
        return _normal_square(space, gap, tangents) / 2

    return work.attempt(formula)


def _normal_square(space: Space, gap: Vector, tangents: list[dict[Key, sympy.Expr]]) -> sympy.Expr:
    if not isinstance(space, TableSpace) or max(space.shape) == 2:
        # The coordinates are orthonormal, so a tangent along an axis just removes that coordinate.
        axes = {key for tangent in tangents if len(tangent) == 1 for key in tangent}
        gap = {key: form for key, form in gap.items() if key not in axes}
        tangents = [tangent for tangent in tangents if len(tangent) > 1]
    reached, rest = [gap], tangents
    for vector in reached:
        linked = [tangent for tangent in rest if _product(space, vector, tangent) != 0]
        rest = [tangent for tangent in rest if tangent not in linked]
        reached += linked
    if len(reached) == 1:
        return _product(space, gap, gap)
    gram = sympy.Matrix([[_product(space, u, v) for v in reached] for u in reached])
    return sympy.factor(gram[0, 0] - (gram[0, 1:] * gram[1:, 1:].inv() * gram[1:, 0])[0])
