"""What follows from a comparison, in plain words."""

import math
from collections.abc import Iterator
from fractions import Fraction
from typing import TYPE_CHECKING, Any

from ..answers import Answer, Undecided
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Math, Paragraph
from .agreement import agreeing_edges

if TYPE_CHECKING:
    from .comparison import Comparison

SHOWN = 8
MOST_WRITTEN_OUT = 500


class Explanation(Displayed, str):
    """Text that also typesets itself."""

    parts: tuple[Fragment, ...]

    def __new__(cls, parts: tuple[Fragment, ...]) -> "Explanation":
        from ..notation import terminal

        text = super().__new__(cls, terminal.render(parts))
        text.parts = parts
        return text

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.parts,)

    def fragments(self, brief: bool) -> tuple[Fragment, ...]:
        return self.parts


def place(comparison: "Comparison") -> str:
    point = comparison.point
    if comparison.submodel is not None:
        return f"a {'generic' if comparison.is_generic else 'random'} point of {comparison.submodel.definition:.80}"
    return point.space.origin_name if point.is_origin else "the given point"


def is_smooth_pair(comparison: "Comparison") -> bool:
    return all(isinstance(answer, Answer) and answer.holds for answer in comparison.smooth)


def _power(latex: str, plain: str, exponent: Fraction) -> Math:
    if exponent == 1:
        return Math(latex, plain)
    return Math(
        f"{latex}^{{{exponent}}}", f"{plain}^{exponent}" if exponent.denominator == 1 else f"{plain}^({exponent})"
    )


def _power_of_four(exponent: Fraction) -> str:
    return f"{4.0**exponent:,.6g}" if exponent < MOST_WRITTEN_OUT else f"4^({exponent})"


def _rates(comparison: "Comparison") -> Iterator[Fragment]:
    order, where = comparison.order, place(comparison)
    if isinstance(order, Undecided):
        yield Paragraph(f"The order at {where} is not known. {order}.")
    elif order == math.inf:
        yield Paragraph(f"The models coincide near {where}, so no amount of data from near there tells them apart.")
    else:
        rate, growth = _power("n", "n", -1 / (2 * Fraction(order))), _power_of_four(Fraction(order))
        yield Paragraph(
            f"The models are {order}-near-equivalent at {where}, and no closer: at a distance ε from it they are "
            "within a multiple of ",
            _power(r"\varepsilon", "ε", Fraction(order)),
            " of each other. No test tells them apart under local alternatives that shrink faster than ",
            rate,
            " (Evans, corollary 2.11)",
            ", which is the usual parametric rate."
            if order == 1
            else f". Halving the effects takes {growth} times the sample size.",
        )
    forward, backward = comparison.one_sided
    if not isinstance(forward, Undecided) and not isinstance(backward, Undecided) and forward != backward:
        inner, outer, larger = ("a", "b", forward) if forward > backward else ("b", "a", backward)
        if larger == math.inf:
            yield Paragraph(f"Near the point, {inner} lies within {outer}.")
        else:
            rate = _power("n", "n", -1 / (2 * Fraction(larger)))
            yield Paragraph(
                f"If {inner} is true, though, ruling out {outer} by its fit takes effects of size ", rate, "."
            )


def _convexity(comparison: "Comparison") -> Iterator[Fragment]:
    overlap = comparison.overlap
    if isinstance(overlap, Undecided):
        yield Paragraph(f"Whether they overlap is not known. {overlap}.")
    elif not overlap:
        yield Paragraph(
            "They do not overlap: every direction tangent to both is tangent to their intersection. So theorem 2.12 "
            "does not stand in the way of a parametrisation that makes both convex near the point."
        )
    else:
        opening = "They overlap: some direction is tangent to both, but not to their intersection. "
        if is_smooth_pair(comparison):
            yield Paragraph(
                f"{opening}The point is in the relative interior of each, so no smooth parametrisation makes both "
                "convex near it (theorem 2.12), and a convex method such as the lasso cannot select between them."
            )
        else:
            yield Paragraph(
                f"{opening}Theorem 2.12 would rule out making both convex, but it needs the point in the relative "
                "interior of each, and they are not both shown to be smooth there. They may yet be convex together."
            )


def _agreement(comparison: "Comparison") -> Iterator[Fragment]:
    order = comparison.order
    if not isinstance(order, Undecided) and order != math.inf and (edges := agreeing_edges(comparison.a, comparison.b)):
        shown = "; ".join(f"{u} and {v}" for u, v in edges[:SHOWN])
        if len(edges) > SHOWN:
            shown += f"; and {len(edges) - SHOWN} more"
        yield Paragraph(
            f"The graphs give the same model without the edge between {'any one of: ' * (len(edges) > 1)}{shown}. "
            "The models meet along such submodels, so data tell them apart only if each of these effects is away "
            "from zero (compare theorem 3.1)."
        )


def consequences(comparison: "Comparison") -> Iterator[Fragment]:
    yield from _rates(comparison)
    yield from _convexity(comparison)
    yield from _agreement(comparison)
