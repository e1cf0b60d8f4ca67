"""The leading forms of functions on a manifold, in its tangent coordinates.

Taylor arithmetic in hundreds of variables is hopeless at high degree, but the leading forms of graphical models are
sparse: typically one product of the edges along a path. So the expansion leaves out the coordinates that do not occur
and caps the exponents of the rest, and its result is checked along a random curve, with the cap raised until it fits.
"""

import math
from collections.abc import Callable, Mapping
from typing import Any

import sympy

from ..budget import Budget, OutOfBudget
from ..exact.jets import JetRing, jet_terms
from ..exact.numbers import QQ, Number
from ..exact.polynomials import evaluate
from ..exact.series import SeriesRing, coefficient
from ..exact.truncated import Truncated
from ..models.spaces import Key, State
from .frames import Frame, in_coordinates, writing_cost
from .germs import Germ
from .work import Work

# Functions of a state, given the germ's field and the zero of the state's ring. Each is named by the coordinate whose
# displacement it is, or by None.
Functions = Callable[[State, Any, Truncated], Mapping[Any, Number]]

LOW_ORDER = 3


class _Forms:
    def __init__(self, frame: Frame, functions: Functions, order: int, work: Work) -> None:
        self.frame, self.functions, self.order, self.work = frame, functions, order, work
        self.germ = Germ(frame.germ.locus, work.field, work.budget)
        self.cost = 0.0

    def along(self, slopes: dict[Key, Number], germ: Germ) -> dict[Any, Number]:
        """The values of the forms at one direction."""
        ring = SeriesRing(germ.field, self.order + 1)
        state = self.frame.state({key: ring([0, slope]) for key, slope in slopes.items()}, ring([]), germ)
        values = self.functions(state, germ.field, ring([]))
        self.cost = ring.seconds()
        self.work.budget.spend(self.cost)
        return {name: value for name, series in values.items() if (value := coefficient(series, self.order))}

    def expanded(self, keys: list[Key], cap: int, budget: Budget) -> dict[Any, Number]:
        ring = JetRing(len(keys), self.order, budget, cap)
        weights, zero = {key: ring.linear(0, {i: 1}) for i, key in enumerate(keys)}, ring.linear(0, {})
        values = self.functions(self.frame.state(weights, zero, self.frame.germ), QQ, zero)
        return {name: jet for name, jet in values.items() if jet}

    def find(self) -> tuple[list[Key], dict[Any, Number]]:
        """The coordinates that may occur, and the forms as jets in them."""
        keys, budget = list(self.frame.basis), self.work.budget
        if self.order <= LOW_ORDER:
            return keys, self.expanded(keys, self.order, budget)
        slopes = dict(zip(keys, self.work.field.draw(len(keys)), strict=True))
        expected = self.along(slopes, self.germ)

        def fits(keys: list[Key], forms: dict[Any, Number]) -> bool:
            point = [slopes[key] for key in keys]
            return expected == {name: evaluate(jet_terms(jet), point) for name, jet in forms.items()}

        try:
            # Worth a try for as long as it would take to look at each coordinate in turn.
            if fits(
                keys, forms := self.expanded(keys, 1, Budget(min(self.cost * len(keys), budget.remaining / 2) + 1e-3))
            ):
                return keys, forms
        except OutOfBudget:
            pass
        doubled = {key: self.along(slopes | {key: 2 * slopes[key]}, self.germ) for key in keys}
        keys = [key for key in keys if doubled[key] != expected]
        if (monomials := self._monomials(keys, expected, doubled)) and fits(keys, monomials):
            return keys, monomials
        cap = 1
        while not fits(keys, forms := self.expanded(keys, cap, budget)) and cap < self.order:
            cap = min(2 * cap, self.order)
        return keys, forms

    def _monomials(
        self, keys: list[Key], expected: dict[Any, Number], doubled: dict[Key, Any]
    ) -> dict[Any, Number] | None:
        """The forms, if each is one monomial: then doubling a coordinate multiplies it by a power of two."""
        exponent = {int(self.work.field(2) ** power): power for power in range(self.order + 1)}
        powers = {
            name: [exponent.get(int(doubled[key].get(name, 0) / value)) for key in keys]
            for name, value in expected.items()
        }
        if any(None in found for found in powers.values()):
            return None
        ring = JetRing(len(keys), self.order, self.work.budget)
        scales = self.along(dict.fromkeys(keys, 1), self.frame.germ)
        return {
            name: math.prod((ring.linear(0, {i: 1}) ** e for i, e in enumerate(found) if e), start=scales.get(name, 0))
            for name, found in powers.items()
        }


def leading_forms(frame: Frame, functions: Functions, order: int, work: Work) -> dict[Any, sympy.Expr]:
    """The non-zero terms of degree `order` of functions that have no lower ones."""
    keys, forms = _Forms(frame, functions, order, work).find()
    terms = {name: list(jet_terms(forms[name])) for name in sorted(forms)}
    work.budget.spend(writing_cost(terms.values()))
    return in_coordinates(terms, keys, frame.point)
