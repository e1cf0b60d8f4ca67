"""Overlap: a direction of two sets that their intersection lacks."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ...answers import Answer, Evidence
from .conditions import POSITIVE, ZERO, Condition, conjunction
from .directions import Direction, Directions
from .germs import RealGerm
from .orders import outside
from .outlines import union
from .search import search
from .solver import Unsettled, negated
from .spans import Span

CANDIDATES = 12


def _is_plainly_inside(inner: RealGerm, outer: RealGerm) -> bool:
    return all(any(piece.within(other) for other in outer.pieces) for piece in inner.pieces)


def is_inside(inner: RealGerm, outer: RealGerm) -> bool:
    """Whether one germ is proved to lie in another, but perhaps for the origin."""
    pieces = [piece for piece in outer.explicit if not piece.has_hidden]
    with inner.work.attempt(inner.work.budget.remaining / 25):
        rest = (piece for piece in inner.explicit if not any(map(piece.within, pieces)))
        return all(search(outside(piece, pieces, inner.work)) is None for piece in rest)
    return False


def _has_only_rays_of(cone: Directions, region: list[str]) -> bool:
    """Whether a region is a few rays, all of which lie in a cone."""
    for _ in range(CANDIDATES // 2):
        if (found := next(cone.points(region, 1), None)) is None:
            return True
        if found[0] is not cone.ring.field or not cone.holds(*found):
            break
        along = dict(enumerate(found[1]))
        across = (Condition(cone.ring.linear(normal), ZERO) for normal in Span([along]).kernel(cone.size))
        region = [*region, negated(conjunction([*across, Condition(cone.ring.linear(along), POSITIVE)]))]
    return False


def find_overlap(
    a: RealGerm, b: RealGerm, first: Directions, second: Directions, shared: Sequence[Directions]
) -> Answer:
    """Whether two germs, whose cones are `first` and `second`, overlap. `shared` are cones of sets in both."""
    nested = Answer(False, Evidence("one model lies in the other near the point"))
    if _is_plainly_inside(a, b) or _is_plainly_inside(b, a):
        return nested
    work, both = a.work, Directions(a & b)

    def witnessed(candidates: Iterator[Direction]) -> Answer | None:
        for candidate in candidates:
            with work.attempt(work.budget.remaining / 8):
                if first.holds(*candidate) and second.holds(*candidate) and not both.holds(*candidate):
                    method = "real curves in both models have a direction that no arc of their intersection has"
                    return Answer(True, Evidence(method), a.view.direction(*candidate))
        return None

    # The intersection's cone is often the hardest to describe, and one direction is enough.
    if a.has_hidden or b.has_hidden:
        with work.attempt(work.budget.remaining / 6):
            pairs = zip(first.samples(), second.samples(), strict=False)
            if found := witnessed(direction for pair in pairs for direction, _ in pair):
                return found
    with work.attempt(work.budget.remaining / 6):
        candidates = first.points([union(first.lowest_forms), union(second.lowest_forms)], 3)
        if (candidate := next(candidates, None)) is None:
            return Answer(False, Evidence("the cones meet only at zero"))
        if found := witnessed(chain([candidate], candidates)):
            return found
    if is_inside(a, b) or is_inside(b, a):
        return nested
    common = [union(first.outline.outer), union(second.outline.outer)]
    agreed = Answer(False, Evidence("every direction of both models is one of their intersection"))
    common += [negated(union(cone.outline.inner)) for cone in shared]
    with work.attempt(work.budget.remaining / 6):
        if (shared or a.has_hidden or b.has_hidden) and _has_only_rays_of(both, common):
            return agreed
    sure = [union(first.outline.inner), union(second.outline.inner), negated(union(both.outline.outer))]
    with work.attempt(work.budget.remaining / 4):
        for candidate in first.points(sure, 1):
            method = "the cones of both models hold a direction that the intersection's does not"
            return Answer(True, Evidence(method), a.view.direction(*candidate))
    candidates = first.points([*common, negated(union(both.outline.inner))], CANDIDATES)
    if (candidate := next(candidates, None)) is None:
        return agreed
    samples = (direction for cone in (first, second) for direction, _ in cone.samples())
    if found := witnessed(chain([candidate], candidates, samples)):
        return found
    raise Unsettled("no direction that shows overlap was found, and the three cones were not all described")
