"""Two models, with what they share cancelled: their local parts, their codimensions and their Fisher angles."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ..answers import Undecided
from ..graphs import Graph, Independence
from ..graphs.structure import closure
from ..models import Model
from ..models.arma import ArmaModel
from ..models.embedded import in_one_space
from ..models.gaussians.edge_model import GaussianEdgeModel
from ..models.statements import IndependenceModel
from ..models.tables.ancestral import DiscreteAncestralModel
from .fitters.general import Alternatives, solve_all
from .fitters.parts import Part, Saturated, Solution
from .fitters.plans import likelihood_of, plan
from .fitters.spectral import Spectral
from .fitters.tables import LogLinear
from .likelihoods import Likelihood
from .matrices import orthonormal

INCLUSION_BUDGET = 5.0
# Past this many variables a discrete pair's supermodel comes from its factors alone.
MOST_SUPERMODEL_VARIABLES = 12


@dataclass(frozen=True)
class Contest:
    """Both models' local fits to a batch of data sets: as wholes, and part by part."""

    fits: tuple[Solution, ...]
    pieces: tuple[list[Solution], ...]

    @property
    def gap(self) -> np.ndarray:
        """The divergence to b less that to a."""
        return self.fits[1].loss - self.fits[0].loss


def _dimension(parts: Sequence[Part]) -> int:
    return sum(part.dimension for part in parts)


def _local_heads(plans: Sequence[Sequence[Part]], differing: set[str]) -> set[str]:
    """The differing nodes, with each shared part that lies on a path from one of them to another."""
    above: dict[str, list[str]] = {node: [] for part in plans[0] for node in part.heads}
    below: dict[str, list[str]] = {node: [] for node in above}
    for part in (part for parts in plans for part in parts):
        for node in part.heads:
            above[node] += part.names
            for other in part.names:
                below[other].append(node)
    return closure(differing, above) & closure(differing, below)


class Pair:
    """The factors that both models have are cancelled. The rest live on `whole`, where their parents are saturated.

    The difference of the deviances is the same there, and each local model is true whenever its model is.
    """

    def __init__(self, a: Model, b: Model, plans: Sequence[Sequence[Part]] | None = None) -> None:
        self.models = in_one_space(a, b)
        whole = likelihood_of(self.models[0])
        self.plans = plans = plans or [plan(model) for model in self.models]
        self._shared = {part.key for part in plans[0]} & {part.key for part in plans[1]}
        self.own = [[part for part in parts if part.key not in self._shared] for parts in plans]
        heads = _local_heads(plans, {node for part in self.own[0] or plans[0][:1] for node in part.heads})
        local = [[part for part in parts if part.heads[0] in heads] for parts in plans]
        names = {name for parts in local for part in parts for name in part.names}
        self.whole: Likelihood = whole.on([name for name in whole.names if name in names])
        given = [name for name in self.whole.names if name not in heads]
        self.parts = [[*parts, Saturated(whole, given)] if given else parts for parts in local]
        self.excess = _dimension(self.own[0]) - _dimension(self.own[1])
        self.is_smooth = all(part.is_smooth for parts in self.own for part in parts)
        self.tangent_entries = max(map(_dimension, self.own)) * self.whole.size
        self.has_union = any(isinstance(part, Alternatives) for parts in self.own for part in parts)

    @cached_property
    def degrees_of_freedom(self) -> tuple[int, ...]:
        """Each local model's codimension among all distributions: that of its smallest part or face, if it has any."""
        return tuple(self.whole.dimension - sum(part.least_dimension for part in parts) for parts in self.parts)

    @cached_property
    def has_test_of_fit(self) -> bool:
        """Whether a has a constraint, be it one that b shares."""
        return sum(part.least_dimension for part in self.plans[0]) < likelihood_of(self.models[0]).dimension

    def _lies_in(self, side: int) -> bool:
        inner, outer = self.models[side], self.models[1 - side]
        if not self.own[0]:
            return True
        if self.excess * (1 - 2 * side) > 0:
            return False
        if isinstance(inner, ArmaModel) and isinstance(outer, ArmaModel):
            return inner.p <= outer.p and inner.q <= outer.q
        if (known := outer.includes(inner)) is not None:
            return known.holds
        from ..geometry.ideals.inclusion import is_submodel

        answer = is_submodel(inner, outer, budget=INCLUSION_BUDGET)
        return not isinstance(answer, Undecided) and bool(answer)

    @cached_property
    def included(self) -> tuple[bool, bool]:
        """Whether a is known to lie in b, and b in a."""
        return self._lies_in(0), self._lies_in(1)

    @cached_property
    def codimensions(self) -> tuple[int, ...]:
        """Those of a and of b in the smallest smooth supermodel that is known."""
        local = self.degrees_of_freedom
        if self.is_smooth and any(self.included):
            return max(-self.excess, 0), max(self.excess, 0)
        if isinstance(self.whole, Spectral):
            # The two tangent spaces, and one direction beyond them.
            local = tuple(max(own, _dimension(other)) for own, other in zip(local, self.own[::-1], strict=True))
            return max(local[0], local[1] - self.excess), max(local[1], local[0] + self.excess)
        if not self.is_smooth:
            return local
        first = min([local[0], *self._tighter()]) if min(local) > 1 else local[0]
        return first, first + self.excess

    def codimensions_at(self, solved: Iterable[Iterable[tuple[Part, Solution]]], count: int) -> np.ndarray:
        """Those for each of `count` fits of both models: greater where one lies on a small component of its model."""
        codimensions = np.repeat(np.array(self.codimensions, float)[:, None], count, 1)
        for row, pieces in zip(codimensions, solved, strict=True):
            for part, solution in pieces:
                if not part.is_smooth and part.key not in self._shared:
                    row += np.maximum(part.least_dimension - part.dimension_at(solution), 0)
        return codimensions

    def _tighter(self) -> Iterator[int]:
        """The codimensions of a in other smooth supermodels."""
        models = [model.equivalent or model for model in self.models]
        for side, (own, other) in enumerate((models, models[::-1])):
            if isinstance(own, GaussianEdgeModel):
                # Its statements have full rank everywhere, so those that are shared define a manifold.
                yield sum(1 for _ in unshared_statements(own, other)) - side * self.excess
            elif isinstance(own, DiscreteAncestralModel) and len(own.variables) <= MOST_SUPERMODEL_VARIABLES:
                larger = _supergraph_model(own, other)
                if larger is not None and larger.includes(own) and larger.includes(other):
                    yield larger.known_dimension() - models[0].known_dimension()  # type: ignore[operator]
        match self.own:
            case [[LogLinear() as first], [LogLinear() as second]] if first.key[:2] == second.key[:2]:
                yield sum(
                    math.prod(second.likelihood.levels[v] - 1 for v in term) for term in second.terms - first.terms
                )

    def contest(self, data: np.ndarray, tolerance: float, near: Contest | None = None) -> Contest:
        found = [
            solve_all(self.whole, parts, data, tolerance, near.pieces[side] if near else ())
            for side, parts in enumerate(self.parts)
        ]
        return Contest(tuple(fit for fit, _ in found), tuple(pieces for _, pieces in found))

    def resolved(self, contest: Contest) -> "Pair":
        """The pair with each union replaced by the part of it that won the first fit."""
        plans = [
            parts[0].options[int(pieces[0].parameters[0, 0])] if isinstance(parts[0], Alternatives) else whole
            for whole, parts, pieces in zip(self.plans, self.parts, contest.pieces, strict=True)
        ]
        pair = Pair(*self.models, plans)
        # A model that lies in a union need not lie in this part of it.
        pair.included = (not pair.own[0], not pair.own[0])
        return pair

    def tangents(self, contest: Contest, metric: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        """Orthonormal bases for the parts that differ, in Fisher's metric; and where both have full rank."""
        bases, regular = [], np.ones(len(metric), bool)
        for parts, pieces in zip(self.parts, contest.pieces, strict=True):
            vectors = [np.zeros((len(metric), 0, self.whole.size))]
            dimension = 0
            for part, solution in zip(parts, pieces, strict=True):
                if part.key not in self._shared and not isinstance(part, Saturated):
                    vectors.append(self.whole.whitened(part.scores(solution), part.names, metric))
                    dimension += part.dimension
            basis, rank = orthonormal(np.concatenate(vectors, 1), dimension)
            bases.append(basis)
            regular &= rank == dimension
        return bases, regular

    def sines(self, bases: Sequence[np.ndarray]) -> np.ndarray:
        """The sines of the principal angles between the normal spaces, from the largest."""
        count = min(self.codimensions)
        cosines = np.linalg.svd(bases[0] @ bases[1].mT, compute_uv=False)[:, ::-1][:, :count]
        sines = np.sqrt(np.clip(1 - cosines**2, 0, 1))
        # All the zero angles together act as one.
        return np.pad(sines, ((0, 0), (0, int(sines.shape[1] < count))))


def unshared_statements(model: IndependenceModel, other: Model) -> Iterator[Independence]:
    """The model's statements about two variables that the other model is not known to imply."""
    for statement in model.statements:
        if not other.implies(statement):
            pairs = (Independence(u, v, statement.given) for u in statement.left for v in statement.right)
            yield from (pair for pair in pairs if not other.implies(pair))


def _supergraph_model(model: DiscreteAncestralModel, other: Model) -> DiscreteAncestralModel | None:
    """The model with an edge for each pair that it does not separate as the other does, if that is ancestral."""
    graph = model.graph
    order = graph.topological_order()
    pairs = {tuple(sorted(s.left + s.right, key=order.index)) for s in unshared_statements(model, other)}
    added = [(u, "--" if graph.neighbours(v) else "->", v) for u, v in sorted(pairs)]
    larger = Graph.from_edges([*graph.edges, *added], nodes=graph.nodes)
    return DiscreteAncestralModel(model.space, larger.to_mag()) if larger.is_ancestral() else None
