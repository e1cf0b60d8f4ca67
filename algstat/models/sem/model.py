"""Linear structural equation models: X = B X + e, where e has correlations along the bidirected edges."""

import random
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

import sympy

from ...answers import Answer, Evidence
from ...exact.fractions import PolynomialFraction
from ...exact.numbers import Number, PrimeField, Rational, to_exact, to_float
from ...exact.polynomials import PolynomialRing, evaluate, terms_of
from ...graphs import Graph, Independence
from ...graphs.arid import is_arid, maximal_arid_projection
from ...graphs.embedding import embeddings
from ...graphs.treks import pruned, trek_separation
from ...notation.latex import math_name
from ..ancestral import separates
from ..base import Model
from ..charts import Equations, Patch
from ..constraints import Constraint, Constraints
from ..edge_chart import edge_point
from ..gaussian_graph import GaussianAncestralModel
from ..image import ImageModel
from ..minors import VanishingMinor, minors_by_size
from ..spaces import CorrelationSpace, Key, Point, State
from .chart import SystemChart
from .identification import Identification

MOST_SUBMODELS = 16


def structural_model(space: CorrelationSpace, graph: Graph) -> Model:
    """The linear structural equation model of an acyclic graph with arrows, bidirected edges and latent nodes."""
    graph = pruned(graph)
    if not graph.latent and is_arid(graph):
        # The model is closed, and a manifold. So it fills the connected model of its MAG if their dimensions agree.
        mag = graph.to_mag()
        return GaussianAncestralModel(space, mag) if len(mag.edges) == len(graph.edges) else AridModel(space, graph)
    return StructuralEquationModel(space, graph)


def gaussian_nested_model(space: CorrelationSpace, graph: Graph) -> Model:
    """The Gaussians in the nested Markov model: the linear system of the maximal arid projection."""
    model = structural_model(space, maximal_arid_projection(graph))
    model.reading = "Gaussian nested Markov model, without the inequalities that hidden variables imply"
    return model


@dataclass(frozen=True, repr=False)
class UncorrelatedErrors:
    """A Verma constraint: two errors are uncorrelated, once the weights have been identified from the covariances."""

    first: str
    second: str

    def __repr__(self) -> str:
        return f"the errors of {self.first} and {self.second} are uncorrelated"

    def latex(self) -> str:
        return rf"\varepsilon_{{{math_name(self.first)}}} \perp \varepsilon_{{{math_name(self.second)}}}"


def _residual(identification: Identification, pair: tuple[str, str], covariance: State) -> list[Number]:
    return [identification.residual(covariance, identification.weights(covariance, pair), *pair)]


class StructuralEquationModel(ImageModel):
    """Its parameters are the edges' values when every variable, latent or not, has variance one."""

    space: CorrelationSpace
    graph: Graph

    def __init__(self, space: CorrelationSpace, graph: Graph) -> None:
        self.space = space
        self.graph = graph
        self.reading = f"Linear structural equation model{' with latent variables' * bool(graph.latent)}"

    @property
    def definition(self) -> str:
        latent = f"; latent: {', '.join(self.graph._ordered(self.graph.latent))}" if self.graph.latent else ""
        return f"{self.graph}{latent}"

    @cached_property
    def chart(self) -> SystemChart:
        return SystemChart(self.graph)

    def point(self, parameters: Any = None) -> Point:
        """The exact covariance with these edge weights, such as `{"X -> Z": 0.3}`; other edges have weight zero.

        `"X <-> X"` is the variance of the error of X, by default one. The edges are those of the graph as it was
        given, before any pruning.
        """
        return edge_point(self.space, self.graph if self.structure is None else self._given, parameters)

    @property
    def _given(self) -> Graph:
        return self.structure.with_nodes(self.variables)

    @cached_property
    def _ordinary(self) -> GaussianAncestralModel:
        """The larger model that has only the conditional independences."""
        return GaussianAncestralModel(self.space, self.graph.to_mag())

    def _random_state(self, model: Model) -> State:
        field, chart = PrimeField("state", self.fingerprint), model._required_chart()
        return self.space.mapped(chart(field.draw(len(chart.parameters))), field)

    @cached_property
    def identification(self) -> Identification:
        """Instruments that identify the weights of the latent projection at generic points."""
        return Identification.at(self.graph.latent_projection(), self._random_state(self))

    def implies(self, statement: Independence) -> bool:
        return separates(self.graph, statement)

    def includes(self, other: Model) -> Answer | None:
        if not isinstance(other, StructuralEquationModel | GaussianAncestralModel):
            return None
        if any(edge.arrow == "--" for edge in other.graph.edges):
            return None
        if any(any(embeddings(graph, self.graph)) for graph in (other.graph, other.graph.latent_projection())):
            return Answer(True, Evidence("the smaller model's graph, or its latent projection, is a subgraph"))
        return None

    def submodels(self) -> Iterator[Model]:
        """Models within this one that equations define: the observed part, with one edge of each bow."""
        graph = self.graph.subgraph(self.graph.observed)
        bows = [(u, v) for u, arrow, v in graph.edges if arrow == "->" and v in graph.spouses(u)]
        rest = graph.without_edges(bows).edges
        for arrows in islice(product(("->", "<->"), repeat=len(bows)), MOST_SUBMODELS):
            kept = [(u, arrow, v) for (u, v), arrow in zip(bows, arrows, strict=True)]
            if (model := structural_model(self.space, Graph.from_edges([*rest, *kept], nodes=graph.nodes))).is_implicit:
                yield model

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        return dict.fromkeys(space.pair(u, v) for u, _, v in self.graph.edges if self.graph.latent.isdisjoint((u, v)))

    def violation(self, point: Point) -> str | None:
        if self.space.is_origin(point.state):
            return None
        if failed := self._ordinary.violation(point):
            return failed
        found = self._instruments(point)
        for (u, v), value in zip(found.pairs, found.equations(point.state), strict=True):
            if value:
                return f"the errors of {u} and {v} would have the covariance {float(value):.3g}"
        if found.is_complete and not self.graph.latent:
            return None
        for minor in self._minors:
            if (value := minor(point.state)[0]) and self.is_proved(minor):
                return f"the {minor} is {float(value):.3g}, not zero"
        return super().violation(point)

    @cached_property
    def _minors(self) -> list[VanishingMinor]:
        """The vanishing minors of each size, until they have the rank of the codimension."""
        found, rank = [], self._generic_rank()
        rank.extend([self._ordinary.equations])
        for minors in minors_by_size(self, self._ordinary) if rank.missing else ():
            found += minors
            # Neighbours in the list are much alike.
            rank.extend(random.Random(0).sample(minors, len(minors)))
            if not rank.missing:
                break
        return found

    def polynomials(self) -> Iterator[Equations]:
        yield self._ordinary.equations
        yield from random.Random(0).sample(self._minors, len(self._minors))

    def is_proved(self, equations: Equations) -> bool:
        if isinstance(equations, VanishingMinor):
            return trek_separation(self.graph, equations.rows, equations.columns).rank < len(equations.rows)
        return True

    def candidates(self, point: Point) -> Iterator[Equations]:
        yield from self.polynomials()
        yield self._instruments(point).equations

    def _instruments(self, point: Point) -> Identification:
        return Identification.at(self.graph.latent_projection(), point.state)

    def _identified(self, point: Point) -> Identification | None:
        """A rational inverse of the chart near the point."""
        if self.graph.latent or not point.is_rational:
            return None
        return found if (found := self._instruments(point)).is_complete else None

    def _project(self, identification: Identification, state: State) -> State:
        return SystemChart(self.graph, {v: state[v][v] for v in state})(identification.edge_values(state))

    def patch(self, point: Point) -> Patch | None:
        if (found := self._identified(point)) is None:
            return super().patch(point)
        state = point.state
        return Patch(
            Evidence("instruments give the edge weights a rational inverse near the point"),
            found.equations,
            SystemChart(self.graph, {v: state[v][v] for v in state}),
            found.edge_values(state),
            partial(self._project, found),
        )

    def _standard_values(self, identification: Identification, state: State) -> list[Number]:
        """The edges' values for unit variances, in floats unless the variances are one already."""
        values = identification.edge_values(state)
        if all(state[v][v] == 1 for v in state):
            return values
        scale = {v: to_float(state[v][v]) ** 0.5 for v in state}
        return [
            to_float(value) * (scale[u] if arrow == "->" else 1 / scale[u]) / scale[v]
            for value, (u, arrow, v) in zip(values, self.graph.edges, strict=True)
        ]

    def preimage(self, point: Point) -> list[Number] | None:
        if self.space.is_origin(point.state):
            return [Rational(0)] * len(self.graph.edges)
        if (found := self._identified(point)) is None:
            return super().preimage(point)
        return None if any(found.equations(point.state)) else self._standard_values(found, point.state)

    def starts(self, state: State) -> Iterator[list[Number]]:
        if not self.graph.latent and self.identification.is_complete:
            try:
                values = [float(value) for value in self._standard_values(self.identification, state)]
                if all(value > 0 for value, _ in self.chart.slacks(list(map(to_exact, values)))):
                    yield values
            except ZeroDivisionError:
                return

    def _verma_constraints(self) -> dict[Equations, Constraint]:
        """The equations of the instruments that the conditional independences do not imply."""
        found = self.identification
        values = found.equations(self._random_state(self._ordinary))
        return {
            partial(_residual, found, pair): Constraint(
                UncorrelatedErrors(*pair), partial(self._verma_polynomial, pair), terms=len(self.graph.edges) ** 2 // 2
            )
            for pair, value in zip(found.pairs, values, strict=True)
            if value
        }

    def _verma_polynomial(self, pair: tuple[str, str]) -> list[sympy.Expr]:
        """The irreducible factor of the equation's numerator that vanishes on the model."""
        ring = PolynomialRing(self.coordinates)
        state = self.space.state([PolynomialFraction(x, ring(1)) for x in ring.generators.values()])
        weights = self.identification.weights(state, needed_for=pair)
        factors = self.identification.residual(state, weights, *pair).numerator.factor()[1]
        values = self.space.values(self._random_state(self))
        return [ring.expression(next(f for f, _ in factors if not evaluate(terms_of(f), values)))]

    def constraints(self) -> Constraints:
        """Independences, tetrads and other minors, Verma constraints and, if those are too few, other polynomials.

        They define the model's Zariski closure near its generic points. The model may also have inequalities.
        """
        found = [*self._ordinary.constraints().by_statement, *(minor.constraint() for minor in self._minors)]
        rank = self._generic_rank()
        rank.extend(self.polynomials())
        verma = self._verma_constraints()
        return Constraints([*found, *map(verma.__getitem__, rank.extend(verma)), *self.searched_constraints(rank)])


class AridModel(StructuralEquationModel):
    """A system whose weights are identifiable at every point. It is a manifold, which its equations define."""

    is_implicit = True

    @cached_property
    def identification(self) -> Identification:
        return Identification.of_arid(self.graph)

    def _instruments(self, point: Point) -> Identification:
        return self.identification

    def known_dimension(self) -> int:
        return len(self.graph.edges)

    def equations(self, state: State) -> Iterable[Number]:
        return self.identification.equations(state)

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key] | None:
        return frozenset(self.free_coordinates(space)) if self.space.is_origin(point.state) else None

    def constraints(self) -> Constraints:
        """The independences and the Verma constraints. They define the model among positive definite matrices."""
        return Constraints([*self._ordinary.constraints().by_statement, *self._verma_constraints().values()])
