"""The Gaussian model of a maximal ancestral graph (Richardson and Spirtes, 2002, section 8)."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, repeat

from ...exact.linear import Elimination, add_multiple, combination, transposed
from ...exact.numbers import Number
from ...graphs import Independence
from ...graphs.separation import blanket
from ..ancestral import AncestralModel
from ..base import Model
from ..charts import Equations
from ..spaces import CorrelationSpace, Point, State
from .covariance import Matrix, regression
from .edge_model import GaussianEdgeModel


class GaussianAncestralModel(GaussianEdgeModel, AncestralModel):
    """Regress each node on its parents. The residuals of nodes that are not adjacent are then uncorrelated."""

    space: CorrelationSpace

    @cached_property
    def _parents(self) -> dict[str, tuple[str, ...]]:
        """In topological order, with the undirected part first."""
        parents: dict[str, list[str]] = {node: [] for node in self.graph.topological_order()}
        for u, arrow, v in self.graph.edges:
            if arrow == "->":
                parents[v].append(u)
        return {node: tuple(found) for node, found in parents.items()}

    def _missing_edges(self) -> Iterator[tuple[str, list[str]]]:
        """Each node, with the earlier ones that are not adjacent to it."""
        order = list(self._parents)
        for position, node in enumerate(order):
            adjacent = self.graph.adjacencies(node)
            yield node, [other for other in order[:position] if other not in adjacent]

    @cached_property
    def _missing(self) -> list[tuple[str, list[str]]]:
        return list(self._missing_edges())

    def _statements(self) -> Iterator[Independence]:
        """Each missing edge, given the later node's Markov blanket within the pair's anterior set."""
        graph = self.graph
        for node, earlier in self._missing_edges():
            groups: dict[frozenset[str], list[str]] = {}
            if graph.spouses(node):
                for other in earlier:
                    groups.setdefault(blanket(graph, node, graph.anterior((node, other))), []).append(other)
            elif earlier:
                groups[graph.adjacencies(node) - graph.children(node)] = earlier
            yield from (Independence(node, others, given) for given, others in groups.items())

    def _system(self, covariance: State, rows: Iterable[str]) -> tuple[Matrix, Matrix]:
        """The weights, and some rows of the residuals' covariance, which is inverted on the undirected part."""
        weights = {node: regression(covariance, node, parents) for node, parents in self._parents.items()}
        negated = {node: {parent: -weight for parent, weight in row.items()} for node, row in weights.items()}
        onto_children = transposed(negated.items())
        errors = {}
        for node in rows:
            with_variables = combination(negated[node], covariance)
            add_multiple(with_variables, 1, covariance[node])
            errors[node] = dict(with_variables)
            for other in with_variables.keys() & onto_children.keys():
                add_multiple(errors[node], with_variables[other], onto_children[other])
        if lined := self.chart.lined:
            for node, row in Elimination(covariance, lined).inverse().items():
                errors[node] = {
                    other: value for other, value in errors.get(node, {}).items() if other not in lined
                } | row
        return weights, errors

    def equations(self, state: State) -> Iterator[Number]:
        errors = self._system(state, (node for node, earlier in self._missing if earlier))[1]
        rows = (map(errors[node].get, earlier, repeat(0)) for node, earlier in self._missing if earlier)
        return chain.from_iterable(rows)

    def equations_on(self, other: Model) -> Equations | None:
        # One pass over the residuals costs less than sorting out which statements the other model shares.
        return None

    def violation(self, point: Point) -> str | None:
        is_inside = point.is_origin or self._first_failure(point, self.equations) is None
        return None if is_inside else super().violation(point)

    def _identify(self, covariance: State) -> tuple[list[Number], dict[str, Number]]:
        weights, errors = self._system(covariance, {v: None for _, arrow, v in self.graph.edges if arrow == "<->"})
        values = [
            weights[v].get(u, 0) if arrow == "->" else errors[v].get(u, 0) * (-1 if arrow == "--" else 1)
            for u, arrow, v in self.graph.edges
        ]
        return values, {node: (errors if self.graph.neighbours(node) else covariance)[node][node] for node in weights}
