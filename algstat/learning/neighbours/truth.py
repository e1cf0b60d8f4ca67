"""A distribution in a graph's model, and how far it lies from each rival."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.special import entr

from ...graphs import Graph
from ...inference import Distinction, distinguish
from ...inference.likelihoods import Gaussian
from ...models import Model, Point, discrete, gaussian
from ...models.spaces import Space, TableSpace
from ...models.spaces.factors import Distribution
from .changes import Change

# Below this, a difference of entropies has lost too many digits.
_CANCELLED = 1e-9


def model_in(space: Space, graph: Graph) -> Model:
    """The model of a graph on some of a space's variables."""
    if isinstance(space, TableSpace):
        return discrete(graph, variables=graph.nodes, levels={node: space.levels[node] for node in graph.nodes})
    return gaussian(graph, variables=graph.nodes)


@dataclass(frozen=True, eq=False)
class Truth:
    """`point` is in floats."""

    point: Point
    _entropies: dict[frozenset[str], float] = field(default_factory=dict)

    @cached_property
    def _correlations(self) -> np.ndarray:
        covariance = Gaussian(self.point.variables).array(self.point.state)
        return covariance / np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))

    def _margin(self, names: Iterable[str]) -> np.ndarray:
        names = list(names)
        if isinstance(self.point.space, TableSpace):
            return np.asarray(self.point.state.margin(names).aligned(names), float)
        index = [self.point.variables.index(name) for name in names]
        return self._correlations[np.ix_(index, index)]

    def _entropy(self, names: frozenset[str]) -> float:
        """Up to a constant for each variable."""
        if names and names not in self._entropies:
            margin = self._margin(sorted(names))
            is_table = isinstance(self.point.space, TableSpace)
            self._entropies[names] = float(entr(margin).sum() if is_table else np.linalg.slogdet(margin)[1] / 2)
        return self._entropies.get(names, 0.0)

    def distinction(self, change: Change) -> Distinction:
        own, rival = (model_in(self.point.space, graph) for graph in change.reduced())
        margin = self._margin(own.variables)
        if isinstance(own.space, TableSpace):
            # A fitted table may have empty cells, which a user's point may not.
            return distinguish(own, rival, Point(own.space, Distribution.of_table(own.variables, margin)))
        return distinguish(own, rival, margin)

    def surplus(self, change: Change) -> int:
        """How many more parameters the rival has, if it has more. Only a discrete one can."""
        if not (isinstance(self.point.space, TableSpace) and change.new):
            return 0
        own, rival = (int(model_in(self.point.space, graph).dimension) for graph in change.reduced())
        return max(rival - own, 0)

    def divergence(self, change: Change, between_dags: bool) -> float:
        """The least KL divergence to the rival. Between DAGs it is the gain in the nodes' conditional entropies."""
        if between_dags:
            total = 0.0
            for node in dict.fromkeys(edge.v for edge in change.old + change.new):
                before = change.member.parents(node)
                lost, gained = ({edge.u for edge in edges if edge.v == node} for edges in (change.old, change.new))
                for sign, parents in (1, before - lost | gained), (-1, before):
                    total += sign * (self._entropy(parents | {node}) - self._entropy(parents))
            if total > _CANCELLED:
                return total
        return self.distinction(change).kl
