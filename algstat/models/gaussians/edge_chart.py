"""The chart of a Gaussian graph, with one parameter for each edge."""

import random
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

import sympy

from ...errors import ModelError, ParseError, PointError
from ...exact.linear import Elimination, combination
from ...exact.numbers import Number, Rational, to_exact, to_sympy
from ...graphs import Edge, Graph
from ..charts import Chart, random_rational
from ..spaces import Point, Space, State
from ..spaces.base import by_name, in_order
from ..spaces.correlations import is_positive_definite
from .covariance import AncestralCovariance, Matrix, conditional_covariance, structural_covariance


class EdgeChart(Chart):
    """X = B X + e. An arrow is an entry of B, and a bidirected edge a covariance of e.

    A line is minus an entry of the inverse covariance K of e, so that its sign is the partial correlation's. Under
    `markov="type3"` it is a covariance instead, and under "lwf" and "type3" the arrows are the entries of K B.

    The diagonal is held fixed, which only fixes each variable's scale. It is that of K at the nodes where lines are
    its entries; elsewhere it is the error's variance or, if `standardised`, the variable's own.
    """

    def __init__(
        self,
        graph: Graph,
        markov: str | None = None,
        diagonal: Mapping[str, Number] | None = None,
        *,
        standardised: bool = False,
    ) -> None:
        self.graph = graph
        self.markov = markov
        self.diagonal = diagonal or dict.fromkeys(graph.nodes, Rational(1))
        self.standardised = standardised
        self.lined = tuple(dict.fromkeys(node for u, arrow, v in graph.edges if arrow == "--" for node in (u, v)))
        self.order = [node for part in graph.chain_components() for node in part] if markov else None

    @cached_property
    def parameters(self) -> tuple[str, ...]:
        return tuple(map(str, self.graph.edges))

    def draw(self, rng: random.Random) -> list[Number]:
        # Small enough to keep every matrix diagonally dominant.
        degree = {node: len(self.graph.adjacencies(node)) for node in self.graph.nodes}
        bounds = (Rational(1, 4 * max(degree[u], degree[v])) for u, _, v in self.graph.edges)
        return [random_rational(rng, -bound, bound) for bound in bounds]

    def __call__(self, values: Sequence[Number]) -> State:
        return self._covariance(*self.system(values))

    def _covariance(self, weights: Matrix, errors: Matrix) -> Matrix:
        variances = {v: self.diagonal[v] for v in self.graph.nodes if not self.graph.neighbours(v)}
        return structural_covariance(
            self.graph, weights, errors, variances=variances if self.standardised else None, order=self.order
        )

    def system(self, values: Sequence[Number]) -> tuple[Matrix, Matrix]:
        """B, and the covariance of e."""
        weights: Matrix = {node: {} for node in self.graph.nodes}
        errors: Matrix = {node: {node: self.diagonal[node]} for node in self.graph.nodes}
        inverted = self.markov != "type3"
        for (u, arrow, v), value in zip(self.graph.edges, values, strict=True):
            if value and arrow == "->":
                weights[v][u] = value
            elif value:
                errors[u][v] = errors[v][u] = -value if arrow == "--" and inverted else value
        if inverted and self.lined:
            errors |= Elimination(errors, self.lined).inverse()
        if self.markov in ("lwf", "type3"):
            weights = {node: combination(errors[node], weights) for node in weights}
        return weights, errors


class AncestralChart(EdgeChart):
    def __init__(self, graph: Graph, diagonal: Mapping[str, Number] | None) -> None:
        super().__init__(graph, None, diagonal, standardised=True)

    def _covariance(self, weights: Matrix, errors: Matrix) -> Matrix:
        return AncestralCovariance(super()._covariance(weights, errors), self.graph, weights)


def _named_values(graph: Graph, parameters: Mapping[str, Any]) -> tuple[dict[Edge, Any], dict[str, Any]]:
    """The weights of the edges that are named, and the variances of the nodes."""
    weights: dict[Edge, Any] = {}
    variances: dict[str, Any] = {}
    loops = {str(Edge(node, "<->", node)): node for node in graph.nodes}
    edges = {str(edge): edge for edge in graph.edges}
    for name, value in parameters.items():
        if (spaced := " <-> ".join(part.strip() for part in name.split("<->"))) in loops:
            variances[loops[spaced]] = value
        elif (edge := edges.get(name) or _edge_meant(graph, name)) in weights:
            raise ModelError(f"The edge {edge} is given two weights.")
        else:
            weights[edge] = value
    return weights, variances


def _edge_meant(graph: Graph, text: str) -> Edge:
    """The edge that some text spells in another way, such as "Z<-X"."""
    with suppress(ParseError):
        written = Graph(text)
        if set(written.nodes) <= set(graph.nodes):
            for edge in graph.subgraph(written.nodes).edges:
                if Graph.from_edges([edge]) == written:
                    return edge
    raise ModelError(f"The graph has no edge {text}. Its parameters are its edges, such as 'X -> Z', and 'X <-> X'.")


def _edge_values(graph: Graph, parameters: Any) -> tuple[list[Number], dict[str, Number]]:
    """A value for each edge, and the diagonal."""
    diagonal: dict[str, Number] = dict.fromkeys(graph.nodes, 1)
    if (named := by_name({} if parameters is None else parameters)) is None:
        values = in_order(parameters) or []
    else:
        weights, variances = _named_values(graph, named)
        values, diagonal = [weights.get(edge, 0) for edge in graph.edges], diagonal | variances
    if len(values) != len(graph.edges):
        raise ModelError(f"Give a mapping from edges such as 'X -> Z', or one weight for each of: {graph}.")
    exact = [to_exact(value) for value in (*values, *diagonal.values())]
    if any(isinstance(value, sympy.Expr) for value in exact):
        exact = [to_sympy(value) for value in exact]
    return exact[: len(values)], dict(zip(diagonal, exact[len(values) :], strict=True))


def edge_point(space: Space, graph: Graph, parameters: Any, markov: str | None = None) -> Point:
    """The exact covariance of the observed nodes, given the selected ones.

    Edges that `parameters` leaves out have weight zero. `"X <-> X"` is the diagonal of `EdgeChart`, by default one.
    """
    values, diagonal = _edge_values(graph, parameters)
    chart = EdgeChart(graph, markov, diagonal)
    try:
        is_valid = is_positive_definite(chart.system(values)[1])
    except ZeroDivisionError:
        is_valid = False
    if not is_valid:
        raise PointError("With these parameters the errors' covariance matrix is not positive definite.")
    return Point(space, conditional_covariance(chart(values), space.variables, space.variables, [*graph.selection]))
