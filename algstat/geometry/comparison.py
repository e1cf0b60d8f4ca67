"""Comparing two models near a point."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import sympy

from ..answers import Answer, Evidence, Undecided
from ..budget import DEFAULT_SECONDS
from ..models import Model, Point
from ..models.embedded import in_one_space
from ..notation.display import Displayed
from ..notation.fragments import Fragment
from . import explanation, singular
from .closures import within_closures
from .contact import Contact
from .discrepancy import discrepancy
from .manifolds import Manifold, Meeting, meet, smooth_germ
from .orders import Finding, Order, given_smoothness, least, one_sided_order
from .sites import Site
from .tangents import cone_at, smoothness_at
from .witness import find_witness
from .work import Work

Polynomials = dict[sympy.Symbol, sympy.Expr]


def compare(a: Model, b: Model, at: Any = None, *, seed: int = 0, budget: float = DEFAULT_SECONDS) -> "Comparison":
    """How alike two models are near a point of both: by default complete independence, or the origin.

    `at` is a matrix, a table, coordinates, or an irreducible model, which means a generic point of it. Each answer is
    proved, or rests on a random test with a stated error bound, or is `Undecided`. It is worked out when first read,
    with `budget` nominal seconds of work.

    >>> from algstat import gaussian
    >>> c = compare(gaussian("1 -> 2 <- 3; 2 -> 4 <- 3"), gaussian("1 -> 2 <-> 3 <-> 4; 2 -> 4"))
    >>> c.order, c.overlap, c.discrepancy
    (3, True, {rho(1, 4): -rho(1, 2)*rho(2, 3)*rho(3, 4)})
    """
    a, b = in_one_space(a, b)
    return Comparison(Site.of(at, a, b, seed=seed, budget=budget))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """The result of `compare`."""

    _site: Site

    @property
    def a(self) -> Model:
        return self._site.models[0]

    @property
    def b(self) -> Model:
        return self._site.models[1]

    @property
    def point(self) -> Point:
        """The exact point; for Gaussians, rescaled to unit variances if that keeps it rational."""
        return self._site.point

    @property
    def submodel(self) -> Model | None:
        """The model of which `point` is a generic point, if it is one."""
        return self._site.submodel

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_manifolds", "_meeting")}

    @cached_property
    def _closures(self) -> tuple[Model | None, Model | None]:
        """For a model that may lack some limit points, the simpler one that has them."""
        return self.a.closure(), self.b.closure()

    @cached_property
    def _manifolds(self) -> tuple[Manifold, Manifold] | None:
        """The two models, or their closures, where both are smooth."""

        def both(work: Work) -> tuple[Manifold, Manifold] | None:
            first = smooth_germ(self._closures[0] or self.a, self.point, work)
            second = first and smooth_germ(self._closures[1] or self.b, self.point, work)
            return (first, second) if first and second else None

        found = self._site.ask("smoothness", both)
        return None if isinstance(found, Undecided) else found

    @property
    def _are_smooth(self) -> bool:
        return self._manifolds is not None and not any(self._closures)

    @cached_property
    def _orders(self) -> tuple[Finding, Finding]:
        forward = self._order(1)
        order = forward[0]
        # Two manifolds of one dimension that touch are graphs over one tangent space, so the distance is symmetric.
        touch = isinstance(order, int) and order > 1 and self._manifolds is not None
        return forward, forward if touch and len({m.dimension for m in self._manifolds or ()}) == 1 else self._order(-1)

    def _order(self, turn: int) -> Finding:
        source, target = (self.a, self.b)[::turn]
        found = self._site.ask(
            f"order {turn}",
            lambda work: one_sided_order(
                source, target, self.point, lambda: self._manifolds and self._manifolds[::turn], work
            ),
        )
        return (found, None) if isinstance(found, Undecided) else found

    @property
    def one_sided(self) -> tuple[Order, Order]:
        """The orders of the distance from a to b, and from b to a; infinite where one lies in the other."""
        return self._orders[0][0], self._orders[1][0]

    @property
    def order(self) -> Order:
        """The largest c for which the models are c-near-equivalent: within O(ε^c) of each other in an ε-ball."""
        return least(self.one_sided)

    @cached_property
    def _meeting(self) -> Meeting | Undecided:
        assert self._manifolds is not None
        for side, (order, evidence) in enumerate(self._orders):
            if isinstance(order, int) and order > 1 and evidence is not None:
                own, other = self._manifolds[side], self._manifolds[1 - side]
                return Meeting(own.locus, own.dimension, other.equations_on(own), Contact(order, evidence))
        first, second = self._manifolds
        found = self._site.ask("overlap", lambda work: meet(first, second, work))
        # The intersection's curves may be rational in the other model's chart.
        if isinstance(found, Undecided):
            found = self._site.ask("overlap", lambda work: meet(second, first, work))
        lacking = [model for model, closure in zip((self.a, self.b), self._closures, strict=True) if closure]
        if isinstance(found, Undecided) or not lacking:
            return found
        return self._site.ask("closures", lambda work: within_closures(found, lacking, work))

    @cached_property
    def _overlap(self) -> Answer | Undecided:
        for (order, evidence), source, target in zip(self._orders, (self.a, self.b), (self.b, self.a), strict=True):
            # A set that is not closed can be at distance zero from another without lying in it.
            if evidence is not None and order == math.inf and (target.includes(source) or self._are_smooth):
                return Answer(False, Evidence("one model lies in the other near the point", evidence.error_bound))
        if self._manifolds is not None and isinstance(self._meeting, Meeting):
            contact = self._meeting.contact
            if contact.order == math.inf:
                return Answer(False, given_smoothness(contact.evidence, self._manifolds))
            method = f"along a direction tangent to both, the models part at order {contact.order}"
            return Answer(True, given_smoothness(Evidence(method, contact.evidence.error_bound), self._manifolds))
        found = self._site.ask(
            "real overlap", lambda work: singular.overlap(self.a, self.b, self.point, work.budget, work.seed)
        )
        return self._meeting if isinstance(found, Undecided) and self._manifolds is not None else found  # type: ignore[return-value]

    @property
    def overlap(self) -> bool | Undecided:
        """Whether some direction lies in both tangent cones but not in that of the intersection."""
        return self._overlap if isinstance(self._overlap, Undecided) else self._overlap.holds

    @cached_property
    def witness(self) -> Polynomials | Undecided | None:
        """Such a direction, without its zero coordinates; None if there is no overlap."""
        if isinstance(self._overlap, Undecided):
            return self._overlap
        if not self._overlap or self._overlap.witness is not None:
            return self._overlap.witness
        meeting, preferred = self._meeting, self.a.free_coordinates(self.point.space)
        assert isinstance(meeting, Meeting)
        return self._site.ask("witness", lambda work: find_witness(meeting, self.point, preferred, work))

    @cached_property
    def discrepancy(self) -> Polynomials | Undecided:
        """For each normal coordinate, the terms of degree `order` in its value on a less its value on b.

        The symbols stand for the tangent coordinates' displacements from the point. Coordinates with no such term are
        left out. At order 1 these are the linear constraints that differ.
        """
        order = self.order
        if isinstance(order, Undecided):
            return order
        if order == math.inf:
            return {}
        if self._manifolds is None:
            return Undecided("the discrepancy is defined where both models are smooth at a rational point")
        first, second = self._manifolds
        return self._site.ask("discrepancy", lambda work: discrepancy(first, second, int(order), work))

    @cached_property
    def smooth(self) -> tuple[Answer | Undecided, ...]:
        """Whether each model is a manifold without boundary near the point."""
        if self._are_smooth:
            return tuple(Answer(True, manifold.evidence) for manifold in self._manifolds or ())
        return tuple(
            self._site.ask("smooth", lambda work, m=m: smoothness_at(m, self.point, work)) for m in (self.a, self.b)
        )

    @cached_property
    def intersection_cone(self) -> Any:
        """The tangent cone of the intersection, with its `.components`."""
        return self._site.ask("intersection", lambda work: cone_at(self.a & self.b, self.point, work))

    @property
    def evidence(self) -> dict[str, Evidence | None]:
        """What `"a to b"`, `"b to a"` and `"overlap"` rest on; None where they are undecided."""
        overlap = self._overlap.evidence if isinstance(self._overlap, Answer) else None
        found = {"a to b": self._orders[0][1], "b to a": self._orders[1][1], "overlap": overlap}
        return {name: evidence and self._site.supported(evidence) for name, evidence in found.items()}

    def explain(self) -> "explanation.Explanation":
        """What follows for sample sizes and for convex methods, in plain words."""
        return explanation.explain(self)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        return explanation.summary(self, brief)
