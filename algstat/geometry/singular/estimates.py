"""A numerical second opinion on an order: distances at shrinking radii, and the exponent that fits them."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from statistics import linear_regression
from typing import Any

import mpmath

from ...answers import Undecided
from ...budget import DEFAULT_SECONDS, Budget
from ...errors import ModelError
from ...models.base import Model
from ...models.embedded import in_one_space
from ...models.spaces import Point
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Table
from .germs import germs
from .sampling import Sampler
from .solver import RealWork, Unsettled, settled

RADII = (1e-3, 1e-6, 1e-9, 1e-12)
MAX_RADIUS = 0.1
# The digits that a radius needs grow with its logarithm.
MIN_RADIUS = 1e-50


@dataclass(frozen=True, repr=False)
class Distances:
    """The greatest distance found from one model to another, at each radius."""

    radii: tuple[Any, ...]
    distances: tuple[Any, ...]

    @property
    def exponent(self) -> float:
        """The slope of log distance against log radius; infinite if no distance was seen."""
        pairs = zip(self.radii, self.distances, strict=True)
        points = [(float(mpmath.log(radius)), float(mpmath.log(gap))) for radius, gap in pairs if gap]
        if len(points) < 2:
            return math.inf
        # Higher terms still show at the largest radius.
        return round(linear_regression(*zip(*points[len(points) > 3 :], strict=True)).slope, 3)


@dataclass(frozen=True, repr=False)
class OrderEstimate(Displayed):
    """A numerical estimate of an order. It is not proved: thin parts of a model can be missed."""

    forward: Distances
    backward: Distances

    @property
    def one_sided(self) -> tuple[float, float]:
        return self.forward.exponent, self.backward.exponent

    @property
    def order(self) -> float:
        return min(self.one_sided)

    def _rows(self) -> Iterator[tuple[Any, Any, Any]]:
        return zip(self.forward.radii, self.forward.distances, self.backward.distances, strict=True)

    def to_frame(self) -> Any:
        import pandas

        return pandas.DataFrame([list(map(float, row)) for row in self._rows()], columns=["radius", "a to b", "b to a"])

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Numerical estimate of the order: {self.order:.3g}")
        rows = [[mpmath.nstr(value, 3) for value in row] for row in self._rows()]
        yield Table([*rows, ["exponent", *(f"{x:.3g}" for x in self.one_sided)]], ["radius", "a to b", "b to a"])
        yield Paragraph("This is an estimate from sampled distances, not a proof.")


def one_sided_estimate(a: Model, b: Model, point: Point, work: RealWork, radii: Sequence[float] = RADII) -> Distances:
    target, source = germs([b, a], point, work)
    if not source.pieces:
        raise Unsettled("the first model has no point near the given one")
    sampler = Sampler(source.explicit, target.explicit, min(radii), work)
    # At the largest radius, constants can hide which start is worst.
    found = {radius: sampler.farthest(sampler.context.mpf(radius)) for radius in (*radii[1:], radii[0])}
    distances = map(found.get, radii)
    return Distances(tuple(map(mpmath.mpf, radii)), tuple(map(mpmath.mpf, distances)))


def estimate_order(
    a: Model,
    b: Model,
    at: Any = None,
    *,
    radii: Sequence[float] = RADII,
    seed: int = 0,
    budget: float = DEFAULT_SECONDS,
) -> OrderEstimate | Undecided:
    """A numerical estimate of `compare(a, b, at).order`, from distances at shrinking radii. It proves nothing.

    >>> import sympy
    >>> from algstat import semialgebraic
    >>> x, y = sympy.symbols("x y")
    >>> cusp, line = semialgebraic([y**2 - x**3], [x, y]), semialgebraic([y], [x, y])
    >>> [round(order, 1) for order in estimate_order(cusp, line).one_sided]
    [1.5, 1.0]
    """
    from ..sites import Site

    given = list(radii) if isinstance(radii, Iterable) else [None]
    if not all(isinstance(radius, Real) and MIN_RADIUS <= float(radius) <= MAX_RADIUS for radius in given):
        raise ModelError(f"radii is a list of numbers from {MIN_RADIUS} to {MAX_RADIUS}, not {radii!r:.80}.")
    if len(radii := sorted(set(map(float, given)), reverse=True)) < 2:
        raise ModelError("An exponent needs at least two different radii.")
    a, b = in_one_space(a, b)
    if (site := Site.of(at, a, b, seed=seed, budget=budget)).doubt is not None:
        return site.doubt
    work = RealWork(Budget(budget), seed)
    with work.budget.shown():
        sides = (one_sided_estimate(*pair, site.point, work, radii) for pair in ((a, b), (b, a)))
        return settled(lambda: OrderEstimate(*sides))
