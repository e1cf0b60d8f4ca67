"""A comparison in words."""

import math
from collections.abc import Iterator, Mapping
from fractions import Fraction
from itertools import islice
from typing import TYPE_CHECKING, Any

import sympy

from ..answers import Answer, Undecided
from ..exact.numbers import abridged
from ..graphs import Graph
from ..models import Model, Point
from ..models.spaces import CorrelationSpace
from ..notation import terminal
from ..notation.display import Displayed
from ..notation.fragments import Equation, Fragment, Heading, Math, Paragraph, Picture, Table
from .agreement import agreeing_edges

if TYPE_CHECKING:
    from .comparison import Comparison

SHOWN = 8
REPORTED = 200
SHOWN_TERMS = 12
SHOWN_DIGITS = 12
MOST_WRITTEN_OUT = 500


class Explanation(Displayed, str):
    """Text that also typesets itself."""

    parts: tuple[Fragment, ...]

    def __new__(cls, parts: tuple[Fragment, ...]) -> "Explanation":
        text = super().__new__(cls, terminal.render(parts))
        text.parts = parts
        return text

    def __getnewargs__(self) -> tuple[Any, ...]:
        return (self.parts,)

    def fragments(self, brief: bool) -> tuple[Fragment, ...]:
        return self.parts


def _is_origin(point: Point) -> bool:
    return point.space.is_origin(point.state)


def _place(comparison: "Comparison") -> str:
    if comparison.submodel is not None:
        return f"a generic point of {comparison.submodel.definition:.80}"
    return comparison.point.space.origin_name if _is_origin(comparison.point) else "the given point"


def _number(order: Any) -> Any:
    if isinstance(order, Undecided):
        return str(order)
    return Math(r"\infty", "infinite") if order == math.inf else sympy.Rational(order)


def _direction(witness: Mapping[sympy.Symbol, sympy.Expr], most: int) -> tuple[Any, ...]:
    parts = [
        part
        for key, value in islice(witness.items(), most)
        for part in (", ", key, " = ", abridged(value, SHOWN_DIGITS))
    ][1:]
    return (*parts, f" and {len(witness) - most:,} more" if len(witness) > most else "")


def _remainder(point: Point, order: int) -> Math:
    if isinstance(point.space, CorrelationSpace):
        centre = ("I", "I") if _is_origin(point) else (r"\Pi_0", "Π₀")
        return Math(rf"O(\lVert \Pi - {centre[0]} \rVert^{{{order}}})", f"O(‖Π - {centre[1]}‖^{order})")
    return Math(rf"O(\varepsilon^{{{order}}})", f"O(ε^{order})")


def _discrepancy(comparison: "Comparison", brief: bool) -> Iterator[Fragment]:
    forms, order = comparison.discrepancy, comparison.order
    if isinstance(forms, Undecided):
        if not isinstance(order, Undecided) and all(map(_is_yes, comparison.smooth)):
            yield Paragraph(f"Discrepancy: {forms}")
        return
    if forms:
        remainder = _remainder(comparison.point, int(order) + 1)
        centred = "" if _is_origin(comparison.point) else ", in displacements from the point"
        yield Paragraph(f"Discrepancy: each coordinate on a less the same on b{centred}, up to ", remainder, ".")
        if comparison.submodel is not None:
            yield Paragraph("Its coefficients, like the witness, are those at the random point that was drawn.")
    most = SHOWN if brief else REPORTED
    for symbol, form in islice(forms.items(), most):
        terms = sympy.Add.make_args(form)
        if brief and len(terms) > SHOWN_TERMS:
            yield Equation((Math(r"\Delta ", "Δ "), symbol), f"{len(terms):,} terms of degree {order}")
        else:
            yield Equation((Math(r"\Delta ", "Δ "), symbol), abridged(form, SHOWN_DIGITS))
    if len(forms) > most:
        yield Paragraph(f"... and {len(forms) - most:,} more coordinates.")


def _is_yes(answer: Answer | Undecided) -> bool:
    return isinstance(answer, Answer) and answer.holds


def _named(model: Model) -> tuple[Any, ...]:
    return (model.reading, ": ", model.shown_definition) if 0 < len(model.definition) <= 60 else (model.reading,)


def summary(comparison: "Comparison", brief: bool) -> Iterator[Fragment]:
    yield Heading(f"Comparison of two models at {_place(comparison)}")
    graphs = [m.structure if isinstance(m.structure, Graph) else m.graph for m in (comparison.a, comparison.b)]
    if graphs[0] is not None and graphs[1] is not None:
        yield Picture(graphs[0], graphs[1], "a")
        yield Picture(graphs[1], graphs[0], "b")
    forward, backward = map(_number, comparison.one_sided)
    overlap, witness = comparison.overlap, comparison.witness
    facts: list[tuple[Any, Any]] = [
        ("a", _named(comparison.a)),
        ("b", _named(comparison.b)),
        ("order", _number(comparison.order)),
        ("one-sided", (forward, " from a to b, ", backward, " from b to a")),
        ("overlap", str(overlap) if isinstance(overlap, Undecided) else "yes" if overlap else "no"),
    ]
    if isinstance(witness, Mapping):
        facts.append(("witness", _direction(witness, SHOWN if brief else REPORTED)))
    yield Table(facts)
    yield from _discrepancy(comparison, brief)
    yield Paragraph("Evidence:")
    yield Table([(name, str(evidence or "none")) for name, evidence in comparison.evidence.items()])
    if not brief:
        yield from _consequences(comparison)


def _power(latex: str, plain: str, exponent: Fraction) -> Math:
    if exponent == 1:
        return Math(latex, plain)
    return Math(
        f"{latex}^{{{exponent}}}", f"{plain}^{exponent}" if exponent.denominator == 1 else f"{plain}^({exponent})"
    )


def _power_of_four(exponent: Fraction) -> str:
    return f"{4.0**exponent:,.6g}" if exponent < MOST_WRITTEN_OUT else f"4^({exponent})"


def _rates(comparison: "Comparison") -> Iterator[Fragment]:
    order, place = comparison.order, _place(comparison)
    if isinstance(order, Undecided):
        yield Paragraph(f"The order at {place} is not known. {order}.")
    elif order == math.inf:
        yield Paragraph(f"The models coincide near {place}, so no amount of data from near there tells them apart.")
    else:
        rate, growth = _power("n", "n", -1 / (2 * Fraction(order))), _power_of_four(Fraction(order))
        yield Paragraph(
            f"The models are {order}-near-equivalent at {place}, and no closer: at a distance ε from it they are "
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
        if all(map(_is_yes, comparison.smooth)):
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
        shown = "; ".join(f"{u} and {v}" for u, v in edges[:SHOWN]) + f"; and {len(edges) - SHOWN} more" * (
            len(edges) > SHOWN
        )
        yield Paragraph(
            f"The graphs give the same model without the edge between {'any one of: ' * (len(edges) > 1)}{shown}. "
            "The models meet along such submodels, so data tell them apart only if each of these effects is away "
            "from zero (compare theorem 3.1)."
        )


def _consequences(comparison: "Comparison") -> Iterator[Fragment]:
    yield from _rates(comparison)
    yield from _convexity(comparison)
    yield from _agreement(comparison)


def explain(comparison: "Comparison") -> Explanation:
    return Explanation(tuple(_consequences(comparison)))
