"""Scripts for Macaulay2 and Singular. Variables are indexed, and users' names appear only in comments, escaped."""

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import combinations
from os import PathLike
from typing import Any

import numpy as np
import sympy

from ...errors import LimitError, ModelError
from ...exact.fractions import PolynomialFraction
from ...exact.polynomials import PolynomialRing, Term, checked_product, terms_of
from ...models import Model
from ...models.image.equations import Unfound
from ...models.image.homogeneous import Homogeneous, require_few_coordinates
from ...models.spaces import CorrelationSpace, Space, TableSpace
from ...notation.files import write_text
from .ideal import UnfinishedIdeal, VanishingIdeal

MAX_CHART_TERMS = 50_000
MAX_CHART_UNKNOWNS = 400


@dataclass(frozen=True)
class Dialect:
    """How one program writes each part of a script, as format strings."""

    comment: str
    indexed: str
    separator: str
    ring: str
    ideal: str
    zero: str
    elimination: str

    def variable(self, letter: str, indices: Iterable[object]) -> str:
        return self.indexed.format(letter, self.separator.join(map(str, indices)))


MACAULAY2 = Dialect(
    comment="-- {}",
    indexed="{}_({})",
    separator=",",
    ring="{name} = QQ[{variables}];",
    ideal="{name} = ideal(\n  {generators});",
    zero="0_R",
    elimination="vanishingIdeal = () -> trim substitute(eliminate({{{listed}}}, G), R);\nuse R;",
)
SINGULAR = Dialect(
    comment="// {}",
    indexed="{}({})",
    separator=")(",
    ring="ring {name} = 0, ({variables}), dp;",
    ideal="ideal {name} =\n  {generators};",
    zero="0",
    elimination=(
        "proc vanishingIdeal()\n{{\n  setring S;\n  ideal E = eliminate(G, {product});\n"
        "  setring R;\n  return(imap(S, E));\n}}\nsetring R;"
    ),
)


def to_macaulay2(subject: Model | VanishingIdeal, path: str | PathLike[str] | None = None) -> str:
    """A Macaulay2 script, which is also saved to any `path`. It defines a ring `R` and an ideal `I`.

    `I` holds a model's constraints, or an ideal's generators. For a model with a chart, `vanishingIdeal()` computes its
    ideal from the graph of the chart, which is the ideal `G` of the ring `S`.
    """
    return _script(subject, MACAULAY2, path)


def to_singular(subject: Model | VanishingIdeal, path: str | PathLike[str] | None = None) -> str:
    """A Singular script, with the same contents as that of `to_macaulay2`.

    >>> from algstat import gaussian
    >>> print(to_singular(gaussian("a -> b -> c").vanishing_ideal()))
    // The vanishing ideal, complete.
    // r(i)(j) is the correlation of the variables i and j: 1 = "a", 2 = "b", 3 = "c".
    ring R = 0, (r(1)(2), r(1)(3), r(2)(3)), dp;
    ideal I =
      r(1)(3) - r(1)(2)*r(2)(3);
    """
    return _script(subject, SINGULAR, path)


def _legend(names: Iterable[object]) -> str:
    return ", ".join(f"{number} = {json.dumps(str(name))}" for number, name in enumerate(names, 1))


def _variables(space: Space, dialect: Dialect) -> tuple[list[str], str]:
    """The coordinates' names, and what they mean."""
    indices: Iterable[Any]
    if isinstance(space, CorrelationSpace):
        letter, indices = "r", ((i + 1, j + 1) for i, j in space.keys())
        meaning = f"{dialect.variable('r', 'ij')} is the correlation of the variables i and j"
    elif isinstance(space, TableSpace):
        letter, indices = "p", np.ndindex(space.shape)
        meaning = "p is the probability of a cell, indexed by the levels, from 0, of the variables"
    else:
        letter, indices = "x", ((i + 1,) for i in space.keys())
        meaning = f"{dialect.variable('x', 'i')} is the coordinate i"
    return [dialect.variable(letter, index) for index in indices], f"{meaning}: {_legend(space.variables)}."


def _written(terms: list[Term], names: Sequence[str]) -> str:
    text = ""
    for powers, value in terms:
        factors = [names[i] if e == 1 else f"{names[i]}^{e}" for i, e in sorted(powers.items())]
        size = [] if abs(value) == 1 and factors else [str(abs(value))]
        text += f" {'-' if value < 0 else '+'} {'*'.join(size + factors)}"
    return text[3:] if text[1] == "+" else f"-{text[3:]}"


def _ideal(name: str, polynomials: Iterable[list[Term]], names: Sequence[str], dialect: Dialect) -> str:
    # Whole coefficients mean the same in both programs, and a constant is made an element of the ring.
    lines = []
    for terms in filter(None, polynomials):
        scale = math.lcm(*(int(value.q) for _, value in terms))
        line = _written([(powers, value * scale) for powers, value in terms], names)
        lines.append(line if any(powers for powers, _ in terms) else f"{dialect.zero} + 1")
    return dialect.ideal.format(name=name, generators=",\n  ".join(lines) or dialect.zero)


def _graph_of_chart(model: Model) -> tuple[list[str], list[Any]]:
    """What the hidden unknowns are, and polynomials in them and then the coordinates that define the chart's graph."""
    chart, space = model.required_chart(), model.space
    size, count = len(space.polynomial_coordinates), len(chart.parameters)
    # A Gaussian chart may not give unit variances, so the deviations are unknowns too.
    scaled = space.variables if isinstance(space, CorrelationSpace) else ()
    labels = [*chart.parameters, *(f"the deviation of {name}" for name in scaled), "the inverse of the denominators"]
    if len(labels) + size > MAX_CHART_UNKNOWNS:
        raise LimitError(f"it has more than {MAX_CHART_UNKNOWNS} unknowns")
    ring = PolynomialRing(sympy.symbols(f"x:{len(labels) + size}"))
    unknowns = [PolynomialFraction(x, ring(1)) for x in ring.generators.values()]
    parameters, (*deviations, inverse), coordinates = unknowns[:count], unknowns[count:-size], unknowns[-size:]
    vector = [inverse * 0 + value for value in Homogeneous(space).vector(chart(parameters))]
    image, gaps = vector[:size], []
    if scaled:
        variances = vector[size:]
        deviations = [s if variance - 1 else variance for s, variance in zip(deviations, variances, strict=True)]
        gaps = [s * s - variance for s, variance in zip(deviations, variances, strict=True)]
        image = [value / (s * t) for value, (s, t) in zip(image, combinations(deviations, 2), strict=True)]
    gaps += (x - value for x, value in zip(coordinates, image, strict=True))
    if sum(len(gap.numerator) for gap in gaps) > MAX_CHART_TERMS:
        raise LimitError(f"it has more than {MAX_CHART_TERMS:,} terms")
    factors = {str(f): f for gap in gaps for f, _ in gap.denominator.factor()[1]}
    return labels, [*(gap.numerator for gap in gaps), reduce(checked_product, factors.values(), inverse.numerator) - 1]


def _chart_lines(model: Model, names: list[str], dialect: Dialect) -> list[str]:
    try:
        labels, polynomials = _graph_of_chart(model)
    except LimitError:
        return [dialect.comment.format("The graph of the chart is too long to write, so vanishingIdeal is left out.")]
    hidden = [dialect.variable("t", [i + 1]) for i in range(len(labels))]
    return [
        dialect.comment.format(f"The graph of the chart. {dialect.variable('t', 'i')} is: {_legend(labels)}."),
        dialect.ring.format(name="S", variables=", ".join(hidden + names)),
        _ideal("G", map(terms_of, polynomials), hidden + names, dialect),
        dialect.elimination.format(listed=", ".join(hidden), product="*".join(hidden)),
    ]


def _script(subject: Any, dialect: Dialect, path: str | PathLike[str] | None) -> str:
    if isinstance(subject, UnfinishedIdeal):
        subject._refuse()
    if not isinstance(subject, Model | VanishingIdeal):
        raise ModelError(f"Expected a model or a vanishing ideal, not {subject!r:.80}.")
    space = subject.space
    require_few_coordinates(space)
    if not space.dimension:
        raise ModelError("A model of one Gaussian variable has no coordinates to export.")
    names, meaning = _variables(space, dialect)
    if isinstance(subject, VanishingIdeal):
        notes = [f"The vanishing ideal, {'complete' if subject.is_complete else f'up to degree {subject.degree}'}."]
        polynomials = [subject.affine_terms(index) for index in range(len(subject))]
    else:
        ring = PolynomialRing(space.polynomial_coordinates)
        notes = [f"{subject.reading}. I holds its constraints, which seldom generate its vanishing ideal."]
        constraints = subject.constraints()
        notes += (f"{note.statement}." for note in constraints.by_statement if isinstance(note, Unfound))
        if not subject.is_implicit:
            notes.append("The model satisfies these conditions, but they need not define it.")
        polynomials = [terms_of(ring.fraction(constraint)[0]) for constraint in constraints]
        if isinstance(space, TableSpace):
            polynomials.append(terms_of(sum(ring.generators.values()) - 1))
        for relation in subject.inequalities():
            if terms := terms_of(ring.fraction(relation.lhs - relation.rhs)[0]):
                notes.append(f"It also has the inequality {_written(terms, names)} {relation.rel_op} 0.")
    lines = [
        *map(dialect.comment.format, [*notes, meaning]),
        dialect.ring.format(name="R", variables=", ".join(names)),
        _ideal("I", polynomials, names, dialect),
    ]
    if isinstance(subject, Model) and subject.chart is not None:
        lines += _chart_lines(subject, names, dialect)
    script = "\n".join(lines) + "\n"
    if path is not None:
        write_text(path, script)
    return script
