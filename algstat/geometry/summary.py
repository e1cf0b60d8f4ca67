"""The display of a comparison."""

import math
from collections.abc import Iterator, Mapping
from itertools import islice
from typing import TYPE_CHECKING, Any

import sympy

from ..answers import Undecided
from ..exact.numbers import abridged
from ..graphs import Graph
from ..models import Model, Point
from ..models.spaces import CorrelationSpace
from ..notation.fragments import Equation, Fragment, Heading, Math, Paragraph, Picture, Table
from .explanation import consequences, is_smooth_pair, place
from .pairs import Polynomials

if TYPE_CHECKING:
    from .comparison import Comparison

SHOWN = 8
REPORTED = 200
SHOWN_TERMS = 12
SHOWN_DIGITS = 12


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
        centre = ("I", "I") if point.is_origin else (r"\Pi_0", "Π₀")
        return Math(rf"O(\lVert \Pi - {centre[0]} \rVert^{{{order}}})", f"O(‖Π - {centre[1]}‖^{order})")
    return Math(rf"O(\varepsilon^{{{order}}})", f"O(ε^{order})")


def _discrepancy(comparison: "Comparison", forms: Polynomials | Undecided, brief: bool) -> Iterator[Fragment]:
    order = comparison.order
    if isinstance(forms, Undecided):
        if not isinstance(order, Undecided) and is_smooth_pair(comparison):
            yield Paragraph(f"Discrepancy: {forms.reason}.")
        return
    if forms:
        remainder = _remainder(comparison.point, int(order) + 1)
        centred = "" if comparison.point.is_origin else ", in displacements from the point"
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


def _named(model: Model) -> tuple[Any, ...]:
    return (model.reading, ": ", model.shown_definition) if 0 < len(model.definition) <= 60 else (model.reading,)


def summary(
    comparison: "Comparison", witness: Polynomials | Undecided | None, forms: Polynomials | Undecided, brief: bool
) -> Iterator[Fragment]:
    yield Heading(f"Comparison of two models at {place(comparison)}")
    graphs = [m.structure if isinstance(m.structure, Graph) else m.graph for m in (comparison.a, comparison.b)]
    if graphs[0] is not None and graphs[1] is not None:
        yield Picture(graphs[0], graphs[1], "a")
        yield Picture(graphs[1], graphs[0], "b")
    forward, backward = map(_number, comparison.one_sided)
    overlap = comparison.overlap
    facts: list[tuple[Any, Any]] = [
        ("a", _named(comparison.a)),
        ("b", _named(comparison.b)),
        ("order", _number(comparison.order)),
        ("one-sided", (forward, " from a to b, ", backward, " from b to a")),
        ("overlap", str(overlap) if isinstance(overlap, Undecided) else "yes" if overlap else "no"),
    ]
    if isinstance(witness, Mapping):
        facts.append(("witness", _direction(witness, SHOWN if brief else REPORTED)))
    elif witness is not None and overlap is True:
        facts.append(("witness", witness.reason))
    yield Table(facts)
    yield from _discrepancy(comparison, forms, brief)
    yield Paragraph("Evidence:")
    yield Table([(name, str(evidence or "none")) for name, evidence in comparison.evidence.items()])
    if not brief:
        yield from consequences(comparison)
