"""The leading forms of functions on a manifold, in its tangent coordinates.

Taylor arithmetic in hundreds of variables is hopeless at high degree, but the leading forms of graphical models are
sparse: typically one product of the edges along a path. So the expansion leaves out the coordinates that do not occur
and caps the exponents of the rest, and its result is checked along a random curve, with the cap raised until it fits.
"""

import math
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import sympy

from ...budget import Budget, OutOfBudget
from ...exact.jets import JetRing, jet_terms
from ...exact.numbers import Number
from ...exact.polynomials import evaluate
from ...exact.series import SeriesRing, coefficient
from ...exact.truncated import Truncated
from ...models.spaces import Key, State
from ..work import Work
from ..writing import in_coordinates, writing_cost
from .frames import Frame
from .germs import Germ

# Functions of a state of a germ, given the zero of the state's ring. Each is named by the coordinate whose
# displacement it is, or by None.
Functions = Callable[[State, Germ, Truncated], Mapping[Any, Number]]
Forms = dict[Any, Number]

# Up to this order exponents are never capped, and with few coordinates none is left out.
LOW_ORDER = 3
FEW_COORDINATES = 16
# Finding the coordinates by halving stops at this many groups of them, and takes about this many evaluations.
MOST_GROUPS = 12
EVALUATIONS_FOR_HALVING = 20
LEAST_TRIAL_SECONDS = 1e-3


class _Forms:
    def __init__(self, frame: Frame, functions: Functions, order: int, work: Work) -> None:
        self.frame, self.functions, self.order, self.work = frame, functions, order, work
        self.slopes = dict(zip(frame.moves, work.field.draw(len(frame.moves)), strict=True))

    @cached_property
    def germ(self) -> Germ:
        return Germ(self.frame.germ.locus, self.work.field, self.work.budget)

    def along(self, slopes: dict[Key, Number], germ: Germ) -> Forms:
        """The values of the forms at one direction."""
        ring = SeriesRing(germ.field, self.order + 1)
        state = self.frame.state({key: ring([0, slope]) for key, slope in slopes.items()}, ring([]), germ)
        values = self.functions(state, germ, ring([]))
        self.work.budget.spend(ring.seconds())
        return {name: value for name, series in values.items() if (value := coefficient(series, self.order))}

    @cached_property
    def _evaluation(self) -> tuple[Forms, float]:
        """Their values at the random direction `slopes`, and what those cost."""
        germ, before = self.germ, self.work.budget.spent
        return self.along(self.slopes, germ), self.work.budget.spent - before

    @property
    def expected(self) -> Forms:
        return self._evaluation[0]

    def fits(self, keys: list[Key], forms: Forms) -> bool:
        point = [self.slopes[key] for key in keys]
        return self.expected == {name: evaluate(jet_terms(jet), point) for name, jet in forms.items()}

    def expanded(self, keys: list[Key], cap: int, budget: Budget) -> Forms:
        ring = JetRing(len(keys), self.order, budget, cap)
        weights, zero = {key: ring.linear(0, {i: 1}) for i, key in enumerate(keys)}, ring.linear(0, {})
        values = self.functions(self.frame.state(weights, zero, self.frame.germ), self.frame.germ, zero)
        return {name: jet for name, jet in values.items() if jet}

    def tried(self, keys: list[Key], cap: int, evaluations: int) -> Forms | None:
        """The expansion, unless it costs more than this many evaluations along a curve."""
        trial = Budget(min(self._evaluation[1] * evaluations, self.work.budget.remaining / 2) + LEAST_TRIAL_SECONDS)
        try:
            return self.expanded(keys, cap, trial)
        except OutOfBudget:
            return None
        finally:
            self.work.budget.spend(min(trial.spent, trial.seconds))

    def occurring(self, keys: list[Key]) -> list[Key]:
        """The coordinates that may occur. Halves of the groups that do are tried in turn, while those are few."""
        groups = [keys]
        while 0 < len(groups) <= MOST_GROUPS and any(len(group) > 1 for group in groups):
            halves = (half for group in groups for half in (group[: len(group) // 2], group[len(group) // 2 :]))
            groups = [half for half in halves if half and self._doubled(half) != self.expected]
        return [key for group in groups for key in group]

    def _doubled(self, keys: list[Key]) -> Forms:
        return self.along(self.slopes | {key: 2 * self.slopes[key] for key in keys}, self.germ)

    def find(self) -> tuple[list[Key], Forms]:
        """The coordinates that may occur, and the forms as jets in them."""
        keys = list(self.slopes)
        if self.order > LOW_ORDER:
            return self._of_high_order(keys)
        if len(keys) > FEW_COORDINATES:
            if (forms := self.tried(keys, self.order, EVALUATIONS_FOR_HALVING)) is not None:
                return keys, forms
            keys = self.occurring(keys)
        return keys, self.expanded(keys, self.order, self.work.budget)

    def _of_high_order(self, keys: list[Key]) -> tuple[list[Key], Forms]:
        if (forms := self.tried(keys, 1, len(keys))) is not None and self.fits(keys, forms):
            return keys, forms
        doubled = {key: self._doubled([key]) for key in keys}
        keys = [key for key in keys if doubled[key] != self.expected]
        if (monomials := self._monomials(keys, doubled)) and self.fits(keys, monomials):
            return keys, monomials
        cap = 1
        while not self.fits(keys, capped := self.expanded(keys, cap, self.work.budget)) and cap < self.order:
            cap = min(2 * cap, self.order)
        return keys, capped

    def _monomials(self, keys: list[Key], doubled: dict[Key, Forms]) -> Forms | None:
        """The forms, if each is one monomial: then doubling a coordinate multiplies it by a power of two."""
        exponent = {int(self.work.field(2) ** power): power for power in range(self.order + 1)}
        powers = {
            name: [exponent.get(int(doubled[key].get(name, 0) / value)) for key in keys]
            for name, value in self.expected.items()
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
