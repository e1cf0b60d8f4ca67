"""The cone that computer algebra systems call the tangent cone: the zeros of the lowest forms of an ideal."""

from functools import cached_property
from typing import Any

import sympy

from ...answers import Evidence, Undecided
from ...budget import DEFAULT_SECONDS
from ...errors import ModelError
from ...exact.real_ideals import Ideal
from ...models.base import Model
from .conditions import ZERO, Condition, System, equations_of
from .cones import Cone
from .directions import Directions
from .germs import RealGerm, View, centred
from .reading import Centring
from .regularity import initial_forms
from .solver import Unsettled


class AlgebraicCone(Cone):
    """The real zeros of the lowest forms of a model's ideal. They include the tangent cone, and ignore inequalities."""

    title = "Algebraic cone"

    @cached_property
    def _forms(self) -> tuple[View, list[System]]:
        """The ideal of lowest forms for each alternative of the model's equations."""
        work = self._work
        if self.model.is_implicit:
            frame, systems = centred(
                self.point, lambda f: (f, f.systems(self.model, 0, None, work, inequalities=False))
            )
        else:
            frame = Centring(self.point, plain=True)
            ideal = self.model.vanishing_ideal(budget=self._seconds)
            if isinstance(ideal, Undecided):
                raise Unsettled(ideal.reason)
            systems = [frame.vanishing(ideal)]
        view, near = View(frame, [], 0), (equations_of(s) for s in systems)
        ideals = ([e for e in each if e] for each in near if not any(e.constant for e in each))
        return view, [tuple(Condition(f, ZERO) for f in initial_forms(each, view.ring, work)) for each in ideals]

    @property
    def _own_forms(self) -> tuple[View, list[System]]:
        return self._forms if self._component is None else (self._forms[0], self._systems)

    def _whole(self) -> Directions:
        return Directions(RealGerm(*self._forms, self._work), Evidence("the lowest forms of the ideal"))

    @cached_property
    def equations(self) -> list[sympy.Expr] | Undecided:
        """Lowest forms whose complex zeros are the algebraic cone."""

        def question() -> list[sympy.Expr]:
            view, systems = self._own_forms
            forms = [view.ring(1)]
            for system in systems:
                forms = [first * second for first in forms for second, _ in system]
            return [form.monic().expression(view.frame.symbols) for form in forms]

        return self._ask(question)

    @cached_property
    def complex_dimension(self) -> int | Undecided:
        def question() -> int:
            view, systems = self._own_forms
            return max(Ideal(equations_of(system), view.ring, self._work.budget).dimension for system in systems)

        return self._ask(question)

    @cached_property
    def dimension(self) -> int | Undecided:
        """The real dimension."""
        return self._ask(lambda: self._directions.dimension(self.point.space.dimension))


def algebraic_cone(
    model: Model, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS
) -> AlgebraicCone | Undecided:
    """The cone of the lowest forms of the model's equations, which computer algebra systems call the tangent cone.

    >>> import sympy
    >>> from algstat import semialgebraic
    >>> x, y = sympy.symbols("x y")
    >>> cusp = semialgebraic([y**2 - x**3], [x, y])
    >>> cusp.algebraic_cone().equations, [-1, 0] in cusp.algebraic_cone(), [-1, 0] in cusp.tangent_cone()
    ([y**2], True, False)
    """
    from ..sites import Site

    if not isinstance(model, Model):
        raise ModelError(f"Expected a model, not {model!r:.80}.")
    site = Site.of(at, model, seed=seed, budget=budget)
    return AlgebraicCone(model, site.point, float(budget), seed) if site.doubt is None else site.doubt
