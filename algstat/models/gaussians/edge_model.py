"""What the Gaussian models of ancestral graphs and of chain graphs share."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

from ...answers import Evidence
from ...exact.numbers import Number
from ...exact.truncated import sqrt
from ...graphs import Graph
from ..charts import Patch
from ..spaces import Key, Point, State
from ..spaces.base import by_name
from ..statements import IndependenceModel
from .edge_chart import AncestralChart, EdgeChart, edge_point


class GaussianEdgeModel(IndependenceModel):
    """A Gaussian model that is a manifold, with one coordinate for each edge of its graph."""

    graph: Graph
    markov: str | None = None
    # The linear system that the user wrote, where it is not `graph` but its points all lie in the model.
    system: Graph | None = None

    def _identify(self, covariance: State) -> tuple[list[Number], dict[str, Number]]:
        """The edges' values and the diagonal that give `covariance`: rational functions, defined off the model too."""
        raise NotImplementedError

    def _chart(self, diagonal: dict[str, Number] | None) -> EdgeChart:
        return EdgeChart(self.graph, self.markov, diagonal) if self.markov else AncestralChart(self.graph, diagonal)

    @cached_property
    def chart(self) -> EdgeChart:
        return self._chart(None)

    def parameters_of(self, state: State) -> list[Number]:
        """An inverse of `chart`, up to the variables' scales, that is defined near the model."""
        chart = self.chart
        inverted = set(chart.lined if self.markov != "type3" else ())
        diagonal = self._identify(state)[1]
        scale = {v: sqrt(value) if v in inverted else 1 / sqrt(value) for v, value in diagonal.items()}
        return self._identify({u: {v: x * scale[u] * scale[v] for v, x in row.items()} for u, row in state.items()})[0]

    def _project(self, state: State) -> State:
        values, diagonal = self._identify(state)
        return self._chart(diagonal)(values)

    def patch(self, point: Point) -> Patch:
        centre, diagonal = self._identify(point.state)
        evidence = Evidence("the edge weights are a rational chart with a rational inverse")
        return Patch(evidence, self.equations, self._chart(diagonal), centre, self._project)

    def point(self, parameters: Any = None) -> Point:
        """The exact covariance with these edge weights, such as `{"X -> Z": 0.3}`; other edges have weight zero.

        `"X <-> X"` is the variance of the error of X, by default one. An undirected edge's weight is minus an entry
        of the errors' inverse covariance, whose diagonal is then what `"X <-> X"` sets.
        """
        # The names in `chart.parameters` are those of `graph`, which may have edges that the user's system lacks.
        own = set(self.chart.parameters).difference(map(str, (self.system or self.graph).edges))
        graph = self.graph if own.intersection(by_name(parameters) or ()) else self.system or self.graph
        return edge_point(self.space, graph, parameters, self.markov)

    def known_dimension(self) -> int:
        return len(self.graph.edges)

    def free_coordinates(self, space: Any) -> Iterable[Key]:
        return (space.pair(u, v) for u, _, v in self.graph.edges)

    def tangent_coordinates(self, point: Point, space: Any) -> frozenset[Key] | None:
        return frozenset(self.free_coordinates(space)) if point.is_origin else None
