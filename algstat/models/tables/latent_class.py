"""Latent class models: the observed margins of a DAG whose latent nodes have given numbers of levels."""

import math
import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import Any

import numpy as np

from ...answers import Answer, Evidence
from ...errors import LimitError, ModelError
from ...exact.dense import find_pivots
from ...exact.numbers import Number, PrimeField, Rational
from ...graphs import Graph, Independence
from ...graphs.embedding import embeddings
from ...graphs.separation import reachable
from ...graphs.structure import components
from ...notation.names import listed
from ..ancestral import separates
from ..base import Model
from ..charts import Chart, Equations, random_rational
from ..constraints import Constraints
from ..graphoid import subsets
from ..image import ImageModel
from ..image.equations import Rank
from ..spaces import Point, State, TableSpace
from ..spaces.base import by_name
from ..spaces.factors import Distribution, Kernel, contract
from .ancestral import DiscreteAncestralModel
from .flattenings import Flattening, Minors, has_mixed_signs

# How many choices of a conditioning set and one side are tried in the search for flattenings of low rank.
MOST_SPLITS = 20_000
MOST_CELLS_READ = 300_000
MAX_CELLS = 1024


class MarginChart(Chart):
    """The conditional probabilities of a DAG, which may be zero, and the margin of its observed nodes."""

    def __init__(self, full: DiscreteAncestralModel, latent: frozenset[str]) -> None:
        assert full.chart is not None
        self.whole = full.chart
        self.levels = full.space.levels
        self.latent = latent
        graph = full.graph
        linked = {v: [*graph.parents(v) & latent, *(graph.children(v) if v in latent else ())] for v in graph.nodes}
        self.groups = [frozenset(group) for group in components(graph.nodes, linked)]

    @property
    def parameters(self) -> Sequence[str]:
        return self.whole.parameters

    def margin(self, joint: Distribution) -> Distribution:
        kernels = []
        for group in self.groups:
            factors = [factor for heads, factors in joint.kernels if heads <= group for factor in factors]
            kept = {name for factor in factors for name in factor.names} - self.latent
            kernels.append(Kernel(group - self.latent, (contract(factors, kept),)))
        return Distribution(kernels)

    def __call__(self, values: Sequence[Number]) -> State:
        return self.margin(self.whole(values))

    def slacks(self, values: Sequence[Number]) -> Iterator[tuple[Number, bool]]:
        return ((value, False) for factor in self.whole(values).factors for value in factor.array.flat)

    def draw(self, rng: random.Random) -> list[Number]:
        values = []
        for block in self.whole.blocks:
            count = self.levels[next(iter(block.heads))]
            odds = [random_rational(rng, Rational(1, 3), 1) ** 2 for _ in range(block.size // (count - 1) * count)]
            table = np.array(odds, dtype=object).reshape(count, -1)
            values += (table / table.sum(0))[1:].flat
        return values


class LatentClassModel(ImageModel):
    """Its parameters are the conditional probabilities of every node. The observed table must be strictly positive."""

    space: TableSpace
    graph: Graph

    def __init__(self, space: TableSpace, graph: Graph, levels: Mapping[str, int]) -> None:
        if not (directed := graph.is_dag()):
            raise ModelError(
                f"A latent class model needs a DAG, but {directed.evidence.method}. Write a bidirected edge as a "
                "latent node with levels, or give no levels to latent nodes for the nested Markov model."
            )
        self.space = space
        self.graph = graph.subgraph(graph.ancestors(graph.observed))
        self.levels = {name: levels[name] for name in (*self.graph._ordered(self.graph.latent), *space.variables)}
        counts = [f"{count} classes of {name}" for name, count in self.levels.items() if name in self.graph.latent]
        self.reading = f"Latent class model, with {listed(counts) or 'no class that matters'}"

    @property
    def definition(self) -> str:
        classes = ", ".join(f"{name} ({count})" for name, count in self.levels.items() if name in self.graph.latent)
        return f"{self.graph}; latent: {classes}"

    @cached_property
    def _full(self) -> DiscreteAncestralModel:
        return DiscreteAncestralModel(TableSpace(self.levels), self.graph.replace(latent=()))

    @cached_property
    def chart(self) -> MarginChart:
        return MarginChart(self._full, self.graph.latent)

    def point(self, parameters: Any = None) -> Point:
        """The exact table for conditional probabilities, given as for a DAG in which the latent nodes come first."""
        if (given := by_name({} if parameters is None else parameters)) is not None:
            parameters = dict(zip(self.chart.parameters, self._uniform(), strict=True))
            for name, value in given.items():
                parameters |= {name: value} if name in parameters else self._full.conditional_table(name, value)
        return super().point(parameters)

    def _uniform(self) -> list[Number]:
        return [value for value, _ in self.chart.whole.uniform()]

    def implies(self, statement: Independence) -> bool:
        return separates(self.graph, statement)

    def includes(self, other: Model) -> Answer | None:
        if isinstance(other, LatentClassModel):
            for images in embeddings(other.graph, self.graph):
                if all(other.levels[node] <= self.levels[image] for node, image in images.items()):
                    return Answer(True, Evidence("the smaller model has a subgraph, and no more classes"))
        return None

    def submodels(self) -> list[Model]:
        return [DiscreteAncestralModel(self.space, self.graph.subgraph(self.variables))]

    def _splits(self) -> Iterator[tuple[tuple[str, ...], ...]]:
        hidden = [name for name in self.levels if name in self.graph.latent]
        for given in subsets(self.variables):
            for classes in (part for size in range(3) for part in combinations(hidden, size)):
                for rows in subsets([name for name in self.variables if name not in given]):
                    if rows:
                        yield tuple(given), classes, tuple(rows)

    def _separated_from(self, side: tuple[str, ...], known: tuple[str, ...]) -> tuple[str, ...]:
        near = {*reachable(self.graph, side, known), *side, *known}
        return tuple(name for name in self.variables if name not in near)

    @cached_property
    def flattenings(self) -> list[Flattening]:
        """The bounds on ranks that separation by at most two latent nodes gives, without those that others imply."""
        found: dict[tuple[Any, ...], Flattening] = {}
        for given, classes, rows in islice(self._splits(), MOST_SPLITS):
            known, rank = given + classes, math.prod(self.levels[name] for name in classes)
            columns = self._separated_from(rows, known)
            if rank < min(map(self.space.cells, (rows, columns))) and self._separated_from(columns, known) == rows:
                # If a given variable can join one side, this matrix is a part of a larger one.
                larger = (
                    Independence(*sides, [other for other in known if other != name])
                    for name in given
                    for sides in (((*rows, name), columns), (rows, (*columns, name)))
                )
                if not any(map(self.implies, larger)):
                    found.setdefault((frozenset((rows, columns)), given), Flattening(rows, columns, given, rank))
        return list(found.values())

    def candidates(self, point: Point) -> Iterator[Equations]:
        return (equations for flattening in self.flattenings for equations in flattening.near(point.state))

    def polynomials(self) -> Iterator[Equations]:
        return self.candidates(self.generic_point())

    def violation(self, point: Point) -> str | None:
        # A rank modulo a prime is never too large.
        field = PrimeField("flattenings", list(self.space.entries(point.state)))
        residues = self.space.mapped(point.state, field)
        for flattening in self.flattenings[: 1 + MOST_CELLS_READ // (self.space.dimension + 1)]:
            if any(len(find_pivots(matrix)) > flattening.rank for matrix in flattening.matrices(residues)):
                return f"it is false that the {flattening}"
        if self._is_mixture_of_two and has_mixed_signs(self.space.array(point.state)):
            return "no order of the levels makes each pair of variables positively associated given all the others"
        return super().violation(point)

    @property
    def _is_mixture_of_two(self) -> bool:
        """Whether one latent node with two classes makes all the variables independent."""
        if len(self.graph.latent) != 1 or self.space.dimension >= MAX_CELLS:
            return False
        (hidden,) = self.graph.latent
        return self.levels[hidden] == 2 and all(edge.u == hidden for edge in self.graph.edges)

    def _screen(self, state: State) -> Iterable[Number]:
        if not MAX_CELLS <= self.space.dimension < MOST_CELLS_READ or not self.flattenings:
            return super()._screen(state)
        # Too many to choose among, but any will serve to turn points away.
        first = self.flattenings[0]
        return first.bordered(0, [(i, i) for i in range(first.rank)], state)

    def _rank_at(self, point: Point | None = None) -> Rank:
        if self.space.dimension >= MAX_CELLS:
            raise LimitError(
                f"The equations of a latent class model are found for at most {MAX_CELLS:,} cells. "
                "Its dimension, points and fits do not need them."
            )
        return super()._rank_at(point)

    def preimage(self, point: Point) -> list[Number] | None:
        if point.is_origin:
            return self._uniform()
        # The cells of a rare event say as much about the classes as any others.
        return super().preimage(point) if point.is_exact else self._sharp_preimage(point)

    def constraints(self) -> Constraints:
        """Minors of flattenings and, if those are too few, other polynomials.

        They define the model's Zariski closure near its generic points. The model may also have inequalities.
        """
        rank = self._rank_at()
        rank.extend(self.polynomials())
        known = [Minors(flattening, self.space) for flattening in self.flattenings]
        return Constraints([*known, *self.searched_constraints(rank)])
