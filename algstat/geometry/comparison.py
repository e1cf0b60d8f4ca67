"""Comparing two models near a point."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from ..answers import Answer, Evidence, Undecided
from ..budget import DEFAULT_SECONDS
from ..models import Model, Point
from ..models.embedded import in_one_space
from ..notation.display import Displayed
from ..notation.fragments import Fragment
from .explanation import Explanation, consequences
from .orders import Order
from .pairs import A, B, Pair, Polynomials
from .sites import Result, Site, agreed
from .summary import summary
from .tangents import cone_at

# What a display may spend on a witness, and on a discrepancy, that have not been read.
DISPLAY_SECONDS = 2.0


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
    return Comparison(Pair(Site.of(at, *in_one_space(a, b), seed=seed, budget=budget)))


@dataclass(frozen=True, eq=False, repr=False)
class Comparison(Displayed):
    """The result of `compare`."""

    _pair: Pair

    @property
    def a(self) -> Model:
        return self._pair.site.models[A]

    @property
    def b(self) -> Model:
        return self._pair.site.models[B]

    @property
    def point(self) -> Point:
        """The exact point; for Gaussians, rescaled to unit variances if that keeps it rational."""
        return self._pair.site.point

    @property
    def submodel(self) -> Model | None:
        """The model of which `point` is a generic point, if it is one."""
        return self._pair.site.submodel

    @property
    def is_generic(self) -> bool:
        """Whether the orders and the overlap are known to hold at almost all points of `submodel`."""
        return self.submodel is not None and not self._pair.elsewhere

    def _agreed(self, question: Callable[[Pair], Result]) -> Result | Undecided:
        return agreed(question(self._pair), map(question, self._pair.elsewhere))

    @property
    def order(self) -> Order:
        """The largest c for which the models are c-near-equivalent: within O(ε^c) of each other in an ε-ball."""
        return self._agreed(lambda pair: pair.order)

    @property
    def one_sided(self) -> tuple[Order, Order]:
        """The orders of the distance from a to b, and from b to a; infinite where one lies in the other."""
        return self._agreed(lambda pair: pair.orders[A][0]), self._agreed(lambda pair: pair.orders[B][0])

    @property
    def overlap(self) -> bool | Undecided:
        """Whether some direction lies in both tangent cones but not in that of the intersection."""
        answer = self._agreed(lambda pair: pair.overlap)
        return answer if isinstance(answer, Undecided) else answer.holds

    @cached_property
    def witness(self) -> Polynomials | Undecided | None:
        """Such a direction, without its zero coordinates; None if there is no overlap."""
        return self.overlap if isinstance(self.overlap, Undecided) else self._pair.witness()

    @cached_property
    def discrepancy(self) -> Polynomials | Undecided:
        """For each normal coordinate, the terms of degree `order` in its value on a less its value on b.

        The symbols stand for the tangent coordinates' displacements from the point. Coordinates with no such term are
        left out. At order 1 these are the linear constraints that differ.
        """
        return self.order if isinstance(self.order, Undecided) else self._pair.discrepancy()

    @cached_property
    def smooth(self) -> tuple[Answer | Undecided, Answer | Undecided]:
        """Whether each model is a manifold without boundary near the point."""
        return self._agreed(lambda pair: pair.smoothness(A)), self._agreed(lambda pair: pair.smoothness(B))

    @cached_property
    def intersection_cone(self) -> Any:
        """The tangent cone of the intersection, with its `.components`."""
        return self._pair.site.ask("intersection", partial(cone_at, self.a & self.b, self.point))

    @property
    def evidence(self) -> dict[str, Evidence | None]:
        """What `"a to b"`, `"b to a"` and `"overlap"` rest on; None where they are undecided."""
        pair = self._pair
        overlap = None if isinstance(pair.overlap, Undecided) else pair.overlap.evidence
        found = {"a to b": pair.orders[A][1], "b to a": pair.orders[B][1], "overlap": overlap}
        for (name, evidence), answer in zip(found.items(), (*self.one_sided, self.overlap), strict=True):
            supported = evidence and pair.site.supported(evidence, is_generic=self.is_generic)
            found[name] = None if isinstance(answer, Undecided) else supported
        return found

    def explain(self) -> Explanation:
        """What follows for sample sizes and for convex methods, in plain words."""
        return Explanation(tuple(consequences(self)))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        if brief:
            return summary(self, self._preview("witness"), self._preview("discrepancy"), brief)
        return summary(self, self.witness, self.discrepancy, brief)

    def _preview(self, name: str) -> Any:
        """An answer that can be very large, if it has been read or is quickly found."""
        is_limited = self._pair.site.budget > DISPLAY_SECONDS and self._pair.manifolds and not self._pair.elsewhere
        if name not in vars(self) and is_limited:
            if isinstance(answer := getattr(self._pair, name)(within=DISPLAY_SECONDS), Undecided):
                return Undecided(f"not worked out for this display; read .{name}")
            vars(self)[name] = answer
        return getattr(self, name)
