"""The conjecture after Evans's corollary 4.3, decided on three or four nodes.

It says that Gaussian MAG models with different adjacencies have different tangent spaces at every positive definite
matrix in both. Such models are manifolds, so only those with equally many edges could share one. For each pair the
question is whether some polynomials have a common zero among the positive definite matrices, which z3 decides.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import sympy

from ...answers import Undecided
from ...budget import Budget
from ...exact.number_fields import RATIONALS, as_sympy
from ...exact.polynomials import PolynomialRing, determinant
from ...geometry.singular.solver import RealWork, number, product, settled, total
from ...graphs import Graph
from ...inference.tasks import run_tasks
from ...notation.display import Displayed
from ...notation.fragments import Equation, Fragment, Heading, Paragraph, Picture
from ...notation.symbols import rho
from ..inputs import one_of
from .classes import Classes

# Nominal seconds for each way to pose a question: a short try at both comes before a long one.
_SECONDS = (0.1, 10)


@dataclass(frozen=True, repr=False)
class Counterexample(Displayed):
    """Two MAGs with different adjacencies, and the correlations at which their models have one tangent space."""

    first: Graph
    second: Graph
    point: dict[sympy.Symbol, sympy.Expr]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Paragraph("The models of ", self.first, " and of ", self.second, " are tangent at")
        yield from (Equation(symbol, value) for symbol, value in self.point.items())
        yield Picture(self.first, self.second)


@dataclass(frozen=True, repr=False)
class ConjectureSearch(Displayed):
    """Of the `pairs` that were searched, all but the `counterexamples` and the `undecided` are proved to be none."""

    nodes: int
    pairs: int
    counterexamples: tuple[Counterexample, ...]
    undecided: tuple[tuple[Graph, Graph], ...]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Tangent Gaussian MAG models with different adjacencies, on {self.nodes} nodes")
        yield Paragraph(
            f"Searched: every positive definite matrix, for all {self.pairs} pairs of classes, up to relabelling, "
            "that have equally many edges and different adjacencies. "
            f"Counterexamples: {len(self.counterexamples)}. Undecided: {len(self.undecided)}."
        )
        for example in self.counterexamples:
            yield from example.fragments(brief)


def _tangency(first: Graph, second: Graph, inverted: bool) -> tuple[list[Any], list[Any]]:
    """Polynomials that vanish, and that are positive, exactly where both models hold and are tangent.

    `inverted` works with the inverse matrix, where a statement conditions on the other variables.
    """
    nodes = first.nodes
    ring = PolynomialRing(rho(u, v) for u, v in combinations(nodes, 2))
    places = range(len(ring.symbols))

    def minor(rows: Any, columns: Any) -> Any:
        return determinant([[ring(1) if u == v else ring.generators[rho(u, v)] for v in columns] for u in rows])

    def equations(mag: Graph) -> Iterator[Any]:
        for statement in mag.independences("anterior"):
            given = [v for v in nodes if v not in statement.variables] if inverted else sorted(statement.given)
            yield minor([*statement.left, *given], [*statement.right, *given])

    ours, theirs = list(equations(first)), list(equations(second))
    jacobian = [[equation.derivative(place) for place in places] for equation in ours]
    dependence = [
        determinant(
            [[row[place] for place in columns] for row in (*jacobian, [equation.derivative(k) for k in places])]
        )
        for equation in theirs
        for columns in combinations(places, len(ours) + 1)
    ]
    minors = [minor(pair, pair) for pair in combinations(nodes, 2)]
    return ours + theirs + dependence, minors + [minor(nodes[:size], nodes[:size]) for size in range(3, len(nodes) + 1)]


def _formula(polynomial: Any) -> str:
    return total(
        product([number(coefficient), *(f"x{i}" for i, power in enumerate(powers) for _ in range(power))])
        for powers, coefficient in polynomial.terms()
    )


def _solve(zero: list[Any], positive: list[Any], size: int, seconds: float) -> list[sympy.Expr] | bool:
    """A point where some polynomials in `size` unknowns vanish and others are positive; or whether none is proved."""
    assertions = [f"(= {text} 0.0)" for text in dict.fromkeys(map(_formula, filter(None, zero)))]
    assertions += [f"(> {_formula(polynomial)} 0.0)" for polynomial in positive]
    found = settled(lambda: RealWork(Budget(seconds)).real_solution(assertions, size, RATIONALS, share=1))
    if found is None or isinstance(found, Undecided):
        return found is None
    return list(map(as_sympy, found[1]))


def _correlations(nodes: tuple[str, ...], values: list[sympy.Expr], inverted: bool) -> dict[sympy.Symbol, sympy.Expr]:
    matrix, pairs = sympy.eye(len(nodes)), list(combinations(range(len(nodes)), 2))
    for (i, j), value in zip(pairs, values, strict=True):
        matrix[i, j] = matrix[j, i] = value
    matrix = matrix.inv() if inverted else matrix
    return {rho(nodes[i], nodes[j]): matrix[i, j] / sympy.sqrt(matrix[i, i] * matrix[j, j]) for i, j in pairs}


def tangent_point(first: Graph, second: Graph) -> Counterexample | bool:
    """Where two MAG models of one dimension are tangent; or whether it is proved that they never are."""
    for seconds, inverted in ((seconds, inverted) for seconds in _SECONDS for inverted in (False, True)):
        found = _solve(*_tangency(first, second, inverted), math.comb(len(first.nodes), 2), seconds)
        if isinstance(found, list):
            return Counterexample(first, second, _correlations(first.nodes, found, inverted))
        if found:
            return True
    return False


def _pairs(nodes: int) -> list[tuple[Graph, Graph]]:
    classes = Classes(nodes, "mag")
    members = [classes.member(position) for position in range(len(classes))]
    pairs = [
        (members[start], members[other])
        for orbit, start in enumerate(classes.starts)
        for other in classes.pairs_with(orbit, False)[0]
    ]
    if nodes == 4:
        # On four nodes only the chordless cycle needs undirected edges.
        cycle = Graph("1 -- 2 -- 3 -- 4 -- 1")
        symmetries = [
            dict(zip("1234", (order * 2)[shift:], strict=False)) for order in ("1234", "4321") for shift in range(4)
        ]
        orbits = {frozenset(other.relabelled(new).equivalence_key() for new in symmetries): other for other in members}
        pairs += [(cycle, other) for other in (*orbits.values(), cycle.relabelled({"1": "2", "2": "1"}))]
    return [
        (a, b) for a, b in pairs if len(a.edges) == len(b.edges) and not all(b.adjacent(u, v) for u, _, v in a.edges)
    ]


def search_conjecture(nodes: int = 4, *, n_jobs: int | None = None) -> ConjectureSearch:
    """Look for Gaussian MAG models with different adjacencies that are 1-equivalent at some point.

    The search is exhaustive and exact, over all classes, undirected edges included, and all positive definite
    matrices. On four nodes it finds one such pair, so the conjecture that there is none is false.

    >>> search_conjecture(3).counterexamples
    ()
    """
    one_of("nodes", nodes, 3, 4)
    pairs = _pairs(int(nodes))
    results = run_tasks(tangent_point, pairs, "pairs", n_jobs)
    found = tuple(result for result in results if isinstance(result, Counterexample))
    return ConjectureSearch(
        nodes, len(pairs), found, tuple(pair for pair, result in zip(pairs, results, strict=True) if result is False)
    )
