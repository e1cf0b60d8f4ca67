"""The work behind a comparison: which route settles each answer, and what the answers share."""

import math
from functools import cached_property, partial
from typing import Any

import sympy

from ..answers import Answer, Evidence, Undecided
from . import singular
from .orders import Finding, Order, given_smoothness, least, one_sided_order
from .sites import Site
from .smooth.closures import within_closures
from .smooth.contact import Contact
from .smooth.discrepancy import discrepancy
from .smooth.manifolds import Manifold, Meeting, meet, smooth_germ
from .smooth.witness import find_witness
from .tangents import smoothness_at
from .work import Work

Polynomials = dict[sympy.Symbol, sympy.Expr]
# Positions in `Site.models`.
A, B = 0, 1


class Pair:
    """Two models at a point. Graphs are asked first, then series on manifolds, then the methods for singular points."""

    def __init__(self, site: Site) -> None:
        self.site = site

    def __getstate__(self) -> dict[str, Any]:
        # These hold functions, and are quickly found again.
        return {name: value for name, value in vars(self).items() if name not in ("manifolds", "_meeting")}

    @cached_property
    def manifolds(self) -> tuple[Manifold, Manifold] | None:
        """The two models, or their closures, where both are smooth."""

        def both(work: Work) -> tuple[Manifold, Manifold] | None:
            a, b = (model.closure() or model for model in self.site.models)
            first = smooth_germ(a, self.site.point, work)
            second = first and smooth_germ(b, self.site.point, work)
            return (first, second) if first and second else None

        found = self.site.ask("smoothness", both)
        return None if isinstance(found, Undecided) else found

    @cached_property
    def _are_manifolds(self) -> bool:
        return self.manifolds is not None and not any(model.closure() for model in self.site.models)

    @property
    def is_generic(self) -> bool:
        """Whether the answers at a random point of a submodel are known to hold at almost all its points."""
        return self.site.is_algebraic and self._are_manifolds

    @cached_property
    def elsewhere(self) -> list["Pair"]:
        """The models at other points of the submodel, if there is one and the answers may differ there."""
        return [] if self.site.submodel is None or self.is_generic else list(map(Pair, self.site.elsewhere))

    def smoothness(self, side: int) -> Answer | Undecided:
        if self.manifolds is not None and self._are_manifolds:
            return Answer(True, self.manifolds[side].evidence)
        return self.site.ask("smoothness", partial(smoothness_at, self.site.models[side], self.site.point))

    @cached_property
    def orders(self) -> tuple[Finding, Finding]:
        """From a to b, and from b to a."""
        forward = self._order(A, B)
        if self._is_mutual(forward):
            return forward, forward
        backward = self._order(B, A)
        return backward if self._is_mutual(backward) else forward, backward

    def _is_mutual(self, finding: Finding) -> bool:
        """Two manifolds of one dimension that touch are graphs over one tangent space, so the distance is symmetric."""
        if not _touches(finding) or self.manifolds is None:
            return False
        return self.manifolds[A].dimension == self.manifolds[B].dimension

    @property
    def order(self) -> Order:
        return least([order for order, _ in self.orders])

    def _order(self, source: int, target: int) -> Finding:
        def manifolds() -> tuple[Manifold, Manifold] | None:
            return self.manifolds and (self.manifolds[source], self.manifolds[target])

        models, point = self.site.models, self.site.point
        task = partial(one_sided_order, models[source], models[target], point, manifolds)
        found = self.site.ask(f"order from {source}", task)
        return (found, None) if isinstance(found, Undecided) else found

    @cached_property
    def _meeting(self) -> Meeting | Undecided | None:
        if self.manifolds is None:
            return None
        first, second = self.manifolds
        for (own, other), finding in zip([(first, second), (second, first)], self.orders, strict=True):
            if contact := _touches(finding):
                return Meeting(own.locus, own.dimension, other.equations_on(own), contact)
        found = self.site.ask("overlap", partial(meet, first, second))
        if isinstance(found, Undecided):
            # The intersection's curves may be rational in the other model's chart.
            found = self.site.ask("overlap", partial(meet, second, first))
        if isinstance(found, Undecided) or self._are_manifolds:
            return found
        unclosed = [model for model in self.site.models if model.closure()]
        return self.site.ask("closures", partial(within_closures, found, unclosed))

    @cached_property
    def overlap(self) -> Answer | Undecided:
        a, b = self.site.models
        for (order, evidence), source, target in zip(self.orders, (a, b), (b, a), strict=True):
            # A set that is not closed can be at distance zero from another without lying in it.
            if evidence is not None and order == math.inf and (target.includes(source) or self._are_manifolds):
                return Answer(False, Evidence("one model lies in the other near the point", evidence.error_bound))
        if isinstance(self._meeting, Meeting):
            order, evidence = self._meeting.contact.order, self._meeting.contact.evidence
            if order < math.inf:
                method = f"along a direction tangent to both, the models part at order {order}"
                evidence = Evidence(method, evidence.error_bound)
            return Answer(order < math.inf, given_smoothness(evidence, self.manifolds or ()))
        point = self.site.point
        found = self.site.ask("real overlap", lambda work: singular.overlap(a, b, point, work.budget, work.seed))
        return self._meeting if isinstance(found, Undecided) and self._meeting is not None else found

    def witness(self, within: float | None = None) -> Polynomials | Undecided | None:
        if isinstance(self.overlap, Undecided):
            return self.overlap
        if not self.overlap or not isinstance(self._meeting, Meeting):
            return self.overlap.witness
        preferred = self.site.models[A].free_coordinates(self.site.point.space)
        return self.site.ask("witness", partial(find_witness, self._meeting, self.site.point, preferred), within=within)

    def discrepancy(self, within: float | None = None) -> Polynomials | Undecided:
        order = self.order
        if isinstance(order, Undecided):
            return order
        if order == math.inf:
            return {}
        if self.manifolds is None:
            return Undecided("the discrepancy is defined where both models are smooth at a rational point")
        return self.site.ask("discrepancy", partial(discrepancy, *self.manifolds, int(order)), within=within)


def _touches(finding: Finding) -> Contact | None:
    """A one-sided order, if it says that a manifold is tangent to another without lying in it."""
    order, evidence = finding
    return Contact(order, evidence) if isinstance(order, int) and order > 1 and evidence is not None else None
