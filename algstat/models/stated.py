"""Models that a user gives as a list of independences."""

from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import combinations

from ..graphs import Graph, Independence
from .ancestral import AncestralModel
from .equivalents import MaybeEquivalent
from .gaussians.ancestral import GaussianAncestralModel
from .graphoid import MAX_CLOSURE_VARIABLES
from .spaces import Space
from .statements import IndependenceModel
from .tables.ancestral import DiscreteAncestralModel


class StatedModel(MaybeEquivalent, IndependenceModel):
    """It may be reducible or singular. Where the statements amount to a graph's, that graph gives it a chart."""

    def __init__(self, space: Space, statements: Iterable[Independence]) -> None:
        self.space = space
        self.stated = tuple(dict.fromkeys(statements))
        self.reading = f"{'Discrete' if self.is_discrete else 'Gaussian'} model of independence statements"

    def _statements(self) -> tuple[Independence, ...]:
        return self.stated

    @property
    def shown_definition(self) -> list[Independence]:
        return list(self.stated)

    @cached_property
    def equivalent(self) -> AncestralModel | None:
        """The model of a maximal ancestral graph that is proved to be the same, if one is found."""
        family = DiscreteAncestralModel if self.is_discrete else GaussianAncestralModel
        for graph in self._candidates():
            model = family(self.space, graph)
            if self.includes(model) and (len(self.stated) == 1 or model.includes(self)):
                return model
        return None

    def _candidates(self) -> Iterator[Graph]:
        separated = {frozenset((u, v)) for s in self.stated for u in s.left for v in s.right}
        pairs = [(u, v) for u, v in combinations(self.variables, 2) if frozenset((u, v)) not in separated]
        if len(self.stated) == 1:
            order = list(dict.fromkeys(self.stated[0].given + self.stated[0].variables + self.variables))
            yield self._directed(pairs, order)
        elif len(self.variables) <= MAX_CLOSURE_VARIABLES:
            skeleton = Graph.from_edges(((u, "--", v) for u, v in pairs), nodes=self.variables)
            if order := self._peeled(skeleton):
                yield self._directed(pairs, order)
            yield skeleton
            yield Graph.from_edges(((u, "<->", v) for u, v in pairs), nodes=self.variables)

    def _directed(self, pairs: list[tuple[str, str]], order: list[str]) -> Graph:
        arrows = (sorted(pair, key=order.index) for pair in pairs)
        return Graph.from_edges(((u, "->", v) for u, v in arrows), nodes=self.variables)

    def _peeled(self, skeleton: Graph) -> list[str]:
        """An order in which each node is independent of the earlier ones given its earlier neighbours, or none."""
        order, rest = list[str](), list(self.variables)
        while rest:
            for node in reversed(rest):
                near = [other for other in rest if skeleton.adjacent(node, other)]
                far = [other for other in rest if other != node and other not in near]
                if not far or self.implies(Independence(node, far, near)):
                    order.insert(0, node)
                    rest.remove(node)
                    break
            else:
                return []
        return order
