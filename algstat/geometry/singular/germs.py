"""Models near a point, as pieces in common coordinates."""

import random
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property, partial

import sympy

from ...errors import PointError
from ...exact.linear import Vector, dot
from ...exact.number_fields import RealField, as_sympy, coefficients
from ...exact.numbers import FACTORED_BITS, NoSquareRoot, Number, height
from ...exact.real_polynomials import Polynomial, Ring
from ...models.base import Model
from ...models.charts import Chart, LiftedCone
from ...models.embedded import Embedded
from ...models.spaces import Point
from .arcs import Arc
from .conditions import NOT_ZERO, ZERO, Condition, System, support
from .coordinates import fitted_forms
from .pieces import Piece, decompose, enclosing, maximal, sign_near_origin
from .projection import project
from .reading import Centring, hidden_count, is_combined
from .regularity import realised, touches
from .solver import RealWork, Result, Unsettled
from .spans import inverse

MAX_EXPLICIT_SYSTEMS = 60
FEW_HIDDEN = 2
# Factoring the conditions, and changing their coordinates.
SECONDS_PER_TERM = 1e-5
FEW_SYSTEMS = 10


class View:
    """Linear coordinates y, fitted to some conditions in the frame's coordinates u."""

    def __init__(self, frame: Centring, systems: Sequence[System], hidden: int) -> None:
        self.frame = frame
        self.size = frame.size
        self.ring = Ring(frame.size + hidden, frame.field)
        polynomials = (polynomial for system in systems for polynomial, _ in system if polynomial.support)
        factors = (f for p in polynomials for f, _ in p.factors[1] if not sign_near_origin(f, self.size))
        self.forms = fitted_forms(list(dict.fromkeys(factors)), self.size)
        self._inverse = inverse(self.forms)

    def _images(self, rows: list[Vector], ring: Ring) -> list[Polynomial]:
        return [*map(ring.linear, rows), *ring.variables[self.size :]]

    def seen(self, system: System) -> System:
        """Conditions on u, as conditions on y."""
        images = self._images(self._inverse, self.ring)
        return tuple(c.mapped(lambda p: p.at(images[: p.ring.size], self.ring)) for c in system)

    def in_frame(self, system: System) -> System:
        images = self._images(self.forms, self.ring)
        return tuple(condition.mapped(lambda polynomial: polynomial.at(images)) for condition in system)

    def vector(self, field: RealField, framed: Sequence[Number]) -> list[Number]:
        """A vector in u, as one in y."""
        return _applied(self.forms, field, framed)

    def framed(self, field: RealField, vector: Sequence[Number]) -> list[Number]:
        return _applied(self._inverse, field, vector)

    def direction(self, field: RealField, vector: Sequence[Number]) -> dict[sympy.Symbol, sympy.Expr]:
        """A vector in y, as users see it."""
        return self.frame.direction(dict(enumerate(self.framed(field, vector))))

    def curve(self, arc: Arc, direction: Sequence[Number]) -> dict[sympy.Symbol, sympy.Expr]:
        """The first terms of an arc, in the polynomial coordinates and a small t > 0, led by its given direction."""

        def combined(rows: list[Vector], series: Sequence[Polynomial]) -> list[Polynomial]:
            return [sum((series[i] * value for i, value in row.items()), arc.ring(0)) for row in rows]

        ratio = next(arc.ring.field(given) / own for given, own in zip(direction, arc.direction, strict=True) if own)
        # SymPy tries to factor whatever stands under a root, so a long ratio is left in the direction.
        is_short = arc.speed == 1 or max(map(height, coefficients(ratio))) <= FACTORED_BITS
        t = sympy.Symbol("t", positive=True) * sympy.root(as_sympy(ratio) if is_short else 1, arc.speed)
        changes = combined(self.frame.steps, combined(self._inverse, arc.series))
        moved = [change.expression([t]) / unit for change, unit in zip(changes, self.frame.units, strict=True)]
        moved += [-sum(moved)] * self.frame.is_tabular
        return {symbol: at + change for (symbol, at), change in zip(self.frame.point.items(), moved, strict=True)}


def _applied(rows: list[Vector], field: RealField, vector: Sequence[Number]) -> list[Number]:
    given = {index: field(value) for index, value in enumerate(vector)}
    return [field(dot({index: field(value) for index, value in row.items()}, given)) for row in rows]


class RealGerm:
    """A set near the origin. Its `systems` are in the view's coordinates, and `stated` ones hold on a larger set."""

    def __init__(
        self,
        view: View,
        systems: Sequence[System],
        work: RealWork,
        stated: Sequence[System] = (),
        *,
        chart: Chart | None = None,
    ) -> None:
        self.view = view
        self.systems = systems
        self.work = work
        self._stated = stated
        # The chart, if the hidden variables are the parameters of one.
        self.chart = chart

    def _decomposed(self, systems: Sequence[System]) -> list[Piece]:
        return maximal(p for system in systems for p in decompose(system, self.view.ring, self.view.size, self.work))

    @cached_property
    def pieces(self) -> list[Piece]:
        """Pieces whose union is the set. They keep its hidden variables, unless those are few and easily removed."""
        if 0 < len(self._hidden(self.systems)) <= FEW_HIDDEN:
            with self.work.attempt(0.25):
                if not self._hidden(projected := self._projected(FEW_SYSTEMS)):
                    return self._decomposed(projected)
        return self._decomposed(self.systems)

    def _hidden(self, systems: Sequence[System]) -> set[int]:
        return {index for system in systems for index in support(system) if index >= self.view.size}

    @property
    def has_hidden(self) -> bool:
        return any(piece.has_hidden for piece in self.pieces)

    @cached_property
    def explicit(self) -> list[Piece]:
        """Pieces whose union is the set, with real equations, and without hidden variables where that was achieved."""
        if self.has_hidden:
            with self.work.attempt(self.work.budget.remaining / 8):
                return realised(self._decomposed(self._projected(MAX_EXPLICIT_SYSTEMS)), self.work)
        return realised(self.pieces, self.work)

    def _projected(self, most: int) -> list[System]:
        size = self.view.size
        found: list[System] = []
        fixed_sign = partial(sign_near_origin, visible=size)
        for system in (part for whole in self.systems for part in project(whole, size, fixed_sign, self.work)):
            if len(found) >= most:
                raise Unsettled("the parameters were not eliminated")
            found.append(system)
        return list(map(self._without_truisms, found))

    def _without_truisms(self, system: System) -> System:
        for condition in sorted((c for c in system if c.signs not in (ZERO, NOT_ZERO)), key=lambda c: -len(c[0])):
            rest = tuple(other for other in system if other != condition)
            with self.work.attempt(0.05):
                if not Piece(self.view.ring, self.view.size, rest).may_meet(condition.opposite, self.work, 0.8):
                    system = rest
        return system

    @cached_property
    def rim(self) -> list[Piece]:
        """Pieces in the closure of an image, where one parameter reaches the end of its range: Heywood cases."""
        found: list[Piece] = []
        # Weak inequalities can add thin parts to the range, whose points on a bound need not be limits.
        is_open = self.chart and all(strict for _, strict in self.chart.slacks(self.chart.draw(random.Random(0))))
        for piece in self.pieces if is_open else ():
            for end in self._ends(piece):
                system = tuple(Condition(p, ZERO if p == end else signs) for p, signs in piece.system)
                with self.work.attempt(0.1):
                    found += [part for part in self._decomposed([system]) if not part.has_hidden]
        return maximal(found)

    def _ends(self, piece: Piece) -> list[Polynomial]:
        """The linear bounds on an open set of parameters at which the chart is still defined, and so continuous."""
        denominators = [polynomial for system in self.systems for polynomial, signs in system if signs == NOT_ZERO]
        bounds = (p for p, signs in piece.conditions if 0 not in signs and min(p.support) >= self.view.size)
        return [bound for bound in bounds if bound.degree == 1 and all(each % bound for each in denominators)]

    @cached_property
    def outer(self) -> list[Piece]:
        """Pieces without hidden variables whose union holds the set."""
        if not self.has_hidden:
            return self.pieces
        size = self.view.size
        visible = (tuple(c for c in piece.system if max(c.polynomial.support) < size) for piece in self.pieces)
        return [p for system in self._stated or visible for p in enclosing(system, self.view.ring, size, self.work)]

    def require_point(self) -> None:
        """Refuse a point that only seems to be in the closure of the set."""
        doubt = None
        for piece in sorted(self.pieces, key=lambda piece: not piece.is_closed):
            try:
                if touches(piece, self.work):
                    return
            except Unsettled as error:
                doubt = error
        raise doubt or PointError("The point is neither in the model nor a limit of its points.")

    @property
    def _simplest(self) -> Sequence[System]:
        if self.has_hidden and not any(piece.has_hidden for piece in self.explicit):
            return [piece.system for piece in self.explicit]
        return self.systems

    def __and__(self, other: "RealGerm") -> "RealGerm":
        """The intersection, for germs whose hidden variables are distinct."""
        systems = [first + second for first in self._simplest for second in other._simplest]
        stated = [first.system + second.system for first in self.outer for second in other.outer]
        return RealGerm(self.view, systems, self.work, stated)


def germs(models: Sequence[Model | LiftedCone], point: Point, work: RealWork) -> list[RealGerm]:
    """The models near a point, in coordinates that are fitted first to the first."""
    return centred(point, lambda frame: _germs(models, frame, work))


def centred(point: Point, read: Callable[[Centring], Result]) -> Result:
    """What is read in the first frame at the point in which the models' conditions are polynomials."""
    for plain in False, True:
        with suppress(NoSquareRoot):
            return read(Centring(point, plain=plain))
    raise Unsettled("the model is not semialgebraic in the coordinates of its space")


def _chart(model: Model | LiftedCone) -> Chart | None:
    """The chart of a model that is given as the image of one."""
    if isinstance(model, Embedded):
        return _chart(model.inner)
    return model.chart if isinstance(model, Model) and not is_combined(model) and not model.is_implicit else None


def _germs(models: Sequence[Model | LiftedCone], frame: Centring, work: RealWork) -> list[RealGerm]:
    counts = [hidden_count(model) for model in models]
    hidden = sum(counts)
    exact = [frame.systems(m, hidden, sum(counts[:place]), work) for place, m in enumerate(models)]
    stated = [frame.systems(m, hidden, None, work) if count else [] for m, count in zip(models, counts, strict=True)]
    every = [system for systems in exact for system in systems]
    work.spend(SECONDS_PER_TERM * sum(len(polynomial) for system in every for polynomial, _ in system))
    view = View(frame, every, hidden)
    return [
        RealGerm(view, list(map(view.seen, systems)), work, list(map(view.seen, outer)), chart=_chart(model))
        for model, systems, outer in zip(models, exact, stated, strict=True)
    ]
