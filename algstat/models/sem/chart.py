"""The standardised solution of a linear system: its edges are the parameters, and its variances are fixed."""

import random
from collections.abc import Iterator, Mapping, Sequence

from ...exact.dense import leading_minors
from ...exact.linear import Elimination, dot
from ...exact.numbers import Number, Rational
from ...graphs import Graph
from ..charts import random_rational
from ..gaussians.covariance import restricted, structural_covariance
from ..gaussians.edge_chart import EdgeChart
from ..spaces import State

# A larger district's positive definiteness is stated by pivots, which are cheaper than minors but not polynomial.
MOST_MINORS = 8


class SystemChart(EdgeChart):
    """A parameter for each edge. The errors' variances are those that give each node the variance in `diagonal`."""

    def __init__(self, graph: Graph, diagonal: Mapping[str, Number] | None = None) -> None:
        super().__init__(graph, None, diagonal, standardised=True)
        # With no latent node, the errors' covariance is positive definite exactly when the image is.
        self.is_range_implied = not graph.latent

    def __call__(self, values: Sequence[Number]) -> State:
        covariance, observed = super().__call__(values), self.graph.observed
        return {node: restricted(covariance[node], observed) for node in observed} if self.graph.latent else covariance

    def slacks(self, values: Sequence[Number]) -> Iterator[tuple[Number, bool]]:
        """The errors' covariance is positive definite."""
        weights, errors = self.system(values)
        covariance = structural_covariance(self.graph, weights, errors, variances=self.diagonal)
        one = values[0] * 0 + 1 if len(values) else 1
        for node, into in weights.items():
            explained = {parent: 2 * covariance[node].get(parent, 0) - dot(into, covariance[parent]) for parent in into}
            errors[node][node] = one * errors[node][node] - dot(into, explained)
        for district in map(self.graph._ordered, self.graph.districts()):
            if len(district) <= MOST_MINORS:
                minors = leading_minors([[errors[u].get(v, 0) for v in district] for u in district])
            else:
                minors = [inverse for _, inverse, *_ in Elimination(errors, district).steps]
            yield from ((value, True) for value in minors)

    def draw(self, rng: random.Random) -> list[Number]:
        # Weights far from zero keep generic points well clear of the singular ones.
        heads = {node: len(self.graph._parents[node]) + len(self.graph._spouses[node]) for node in self.graph.nodes}
        values = [
            random_rational(rng, Rational(2, 5), Rational(9, 10))
            / (rng.choice((1, -1)) * max(heads[v], heads[u] if arrow == "<->" else 0))
            for u, arrow, v in self.graph.edges
        ]
        while not all(value > 0 for value, _ in self.slacks(values)):
            values = [value * Rational(3, 4) for value in values]
        return values
