"""The model of a linear system: the covariances of its observed nodes.

It lies within two manifolds: the model of its conditional independences and, inside that, the system of its maximal
arid projection. With bows or latent nodes it can be smaller than both, have singular points, and lack limit points.
"""

import random
from collections.abc import Iterable, Iterator
from functools import cached_property, partial
from itertools import islice, product
from typing import Any

from ...answers import Answer, Evidence
from ...exact.linear import combination, dot
from ...exact.numbers import Number, Rational, brief, to_exact, to_float
from ...graphs import Graph, Independence
from ...graphs.arid import is_arid, maximal_arid_projection
from ...graphs.embedding import embeddings
from ...graphs.treks import pruned, trek_separation
from ..ancestral import separates
from ..base import Model
from ..charts import Equations, Patch
from ..constraints import Constraints
from ..gaussians.ancestral import GaussianAncestralModel
from ..gaussians.covariance import Matrix
from ..gaussians.edge_chart import edge_point
from ..gaussians.minors import VanishingMinor, minors_by_size
from ..image import ImageModel
from ..image.ranks import RandomJacobian, random_state
from ..spaces import CorrelationSpace, Key, Point, State
from .chart import SystemChart
from .communalities import Communalities
from .identification import Identification
from .strata import Stratum
from .verma import verma_constraints

MOST_SUBMODELS = 16
FEW_VARIABLES = 8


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


def _chart_at(graph: Graph, state: State) -> SystemChart:
    return SystemChart(graph, {v: state[v][v] for v in state})


def _projected(identification: Identification, state: State) -> State:
    return _chart_at(identification.graph, state)(identification.edge_values(state))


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

    @cached_property
    def identification(self) -> Identification:
        """Instruments that identify the weights of the latent projection at generic points."""
        return Identification.at(self.graph.latent_projection(), random_state(self.space, self.chart, self.fingerprint))

    @cached_property
    def _observed(self) -> Graph:
        """The graph of the submodel in which latent nodes have no effect."""
        return self.graph.subgraph(self.graph.observed)

    @cached_property
    def _section(self) -> Graph | None:
        """A subgraph with the model's dimension, and with weights that instruments give at its generic points.

        Both systems have one Zariski closure, which lies in the section wherever its instruments have full rank.
        """
        found = Stratum.at(self._observed, random_state(self.space, self.chart, self.fingerprint))
        if found is None or not found.is_inside or len((graph := found.section()).edges) != self._rank:
            return None
        state = random_state(self.space, SystemChart(graph), self.fingerprint)
        return graph if Identification.at(graph, state).is_complete else None

    @cached_property
    def _nested(self) -> Model:
        return gaussian_nested_model(self.space, self.graph)

    def closure(self) -> Model | None:
        """The nested model, if a section has its dimension. That is a connected manifold, so the section is dense."""
        is_dense = not self.is_implicit and self._nested.known_dimension() == self._rank and self._section is not None
        return self._nested if is_dense else None

    def fills_variety(self) -> bool:
        return self._section is not None

    def stratum(self, state: State) -> Stratum | None:
        # The model lies between the systems of its observed part and of its latent projection.
        outer = Stratum.at(self.graph.latent_projection(), state)
        if not self.graph.latent or (outer is not None and not outer.is_inside):
            return outer
        inner = Stratum.at(self._observed, state)
        return inner if inner is not None and inner.is_inside else None

    def implies(self, statement: Independence) -> bool:
        return separates(self.graph, statement)

    def includes(self, other: Model) -> Answer | None:
        if not isinstance(other, StructuralEquationModel | GaussianAncestralModel):
            return None
        if all(edge.arrow != "--" for edge in other.graph.edges) and any(
            any(embeddings(graph, self.graph)) for graph in (other.graph, other.graph.latent_projection())
        ):
            return Answer(True, Evidence("the smaller model's graph, or its latent projection, is a subgraph"))
        if part := next((part for part in self._submodels if part.includes(other)), None):
            return Answer(True, Evidence(f"the smaller model lies in the submodel {part.definition}"))
        return None

    def submodels(self) -> list[Model]:
        return self._submodels

    @cached_property
    def _submodels(self) -> list[Model]:
        """The arid ones among the section, and the observed parts with one edge of each bow."""
        if self.is_implicit:
            return []
        observed = self._observed
        bows = [(u, v) for u, arrow, v in observed.edges if arrow == "->" and v in observed.spouses(u)]
        graphs, rest = [] if self._section is None else [self._section], observed.without_edges(bows).edges
        for arrows in islice(product(("->", "<->"), repeat=len(bows)), MOST_SUBMODELS):
            kept = [(u, arrow, v) for (u, v), arrow in zip(bows, arrows, strict=True)]
            graphs.append(Graph.from_edges([*rest, *kept], nodes=observed.nodes))
        return [structural_model(self.space, graph) for graph in dict.fromkeys(graphs) if is_arid(graph)]

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        return dict.fromkeys(space.pair(u, v) for u, _, v in self.graph.edges if self.graph.latent.isdisjoint((u, v)))

    def violation(self, point: Point) -> str | None:
        state = point.state
        if self.space.is_origin(state):
            return None
        if failed := self._ordinary.violation(point):
            return failed
        found = self._identified(point) or self._instruments(point)
        for (u, v), value in zip(found.pairs, found.equations(state), strict=True):
            if value:
                return f"the errors of {u} and {v} would have the covariance {brief(value)}"
        if found.is_complete and (found.graph == self.graph or found.graph == self._section):
            return None
        if (stratum := self.stratum(state)) is not None:
            node = stratum.conflict and stratum.conflict[0].node
            return node and f"no weights into {node} leave its error uncorrelated with its instruments"
        communalities = Communalities.at(self.graph, state)
        is_off_rank = communalities is not None and any(communalities(state))
        # The minors of a large model are many, and a preimage is quicker to find than all their values.
        if len(state) > FEW_VARIABLES and not is_off_rank and self.patch(point):
            return None
        for minor in self._minors:
            if (value := minor(state)[0]) and self.is_proved(minor):
                return f"the {minor} is {brief(value)}, not zero"
        return (
            "no communalities give a rank as low as the number of factors" if is_off_rank else super().violation(point)
        )

    @cached_property
    def _minors(self) -> list[VanishingMinor]:
        """The vanishing minors of each size, until they have the rank of the codimension."""
        found, rank = [], self._rank_at()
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
        if communalities := Communalities.at(self.graph, point.state):
            yield communalities
        yield from self.polynomials()
        yield self._instruments(point).equations

    def _instruments(self, point: Point) -> Identification:
        return Identification.at(self.graph.latent_projection(), point.state)

    def _identified(self, point: Point) -> Identification | None:
        """A rational inverse, near the point, of the chart or of its section's."""
        if not point.is_rational:
            return None
        if not self.graph.latent and (found := self._instruments(point)).is_complete:
            return found
        if self._section is not None and (found := Identification.at(self._section, point.state)).is_complete:
            return found
        return None

    def patch(self, point: Point) -> Patch | None:
        if (found := self._identified(point)) is None:
            return super().patch(point)
        evidence = Evidence("instruments give the edge weights a rational inverse near the point")
        if found.graph != self.graph:
            method = "a subgraph of the same dimension has weights that instruments give near the point"
            is_proved = self._nested.known_dimension() == self._rank
            jacobian = RandomJacobian(self.space, self.chart, self.fingerprint)
            evidence = Evidence(method, 0.0 if is_proved else jacobian.error_bound())
        chart, centre = _chart_at(found.graph, point.state), found.edge_values(point.state)
        return Patch(evidence, found.equations, chart, centre, partial(_projected, found))

    def _standard_values(self, state: State, weights: Matrix) -> list[Number]:
        """The edges' values for unit variances, in floats unless the variances are one already.

        `weights` are those among the observed nodes, and edges that they leave out are zero.
        """
        errors = {v: {v: 1} | {u: -weight for u, weight in into.items()} for v, into in weights.items()}
        is_standard, values = all(state[v][v] == 1 for v in state), []
        for u, arrow, v in self.graph.edges:
            if not self.graph.latent.isdisjoint((u, v)):
                values.append(Rational(0))
                continue
            value = weights[v].get(u, 0) if arrow == "->" else dot(errors[u], combination(errors[v], state))
            if not is_standard:
                # The square is of moderate size even where the variances are beyond the range of floats.
                square = value**2 * state[u][u] ** (1 if arrow == "->" else -1) / state[v][v]
                value = to_float(square) ** 0.5 * (-1 if value < 0 else 1)
            values.append(value)
        return values

    def preimage(self, point: Point) -> list[Number] | None:
        state = point.state
        if self.space.is_origin(state):
            return [Rational(0)] * len(self.graph.edges)
        if (found := self._identified(point)) is not None:
            return None if any(found.equations(state)) else self._standard_values(state, found.weights(state))
        if point.is_rational and (stratum := Stratum.at(self._observed, state)) is not None and stratum.is_inside:
            errors = stratum.errors(state).items()
            weights = {v: {u: -Rational(x) / error[v] for u, x in error.items() if u != v} for v, error in errors}
            return self._standard_values(state, weights)
        return super().preimage(point)

    def starts(self, state: State) -> Iterator[list[Number]]:
        if not self.graph.latent and self.identification.is_complete:
            try:
                values = [float(value) for value in self._standard_values(state, self.identification.weights(state))]
                if all(value > 0 for value, _ in self.chart.slacks(list(map(to_exact, values)))):
                    yield values
            except ZeroDivisionError:
                return

    def constraints(self) -> Constraints:
        """Independences, tetrads and other minors, Verma constraints and, if those are too few, other polynomials.

        They define the model's Zariski closure near its generic points. The model may also have inequalities.
        """
        found = [*self._ordinary.constraints().by_statement, *(minor.constraint() for minor in self._minors)]
        rank = self._rank_at()
        rank.extend(self.polynomials())
        verma = verma_constraints(self, self.identification, self._ordinary)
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
        return frozenset(self.free_coordinates(space)) if point.is_origin else None

    def constraints(self) -> Constraints:
        """The independences and the Verma constraints. They define the model among positive definite matrices."""
        verma = verma_constraints(self, self.identification, self._ordinary)
        return Constraints([*self._ordinary.constraints().by_statement, *verma.values()])
