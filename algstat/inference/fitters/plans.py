"""Which fitters a model gets: one function chooses, from the model's family."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import product
from operator import and_

import numpy as np

from ...errors import GraphError, ModelError
from ...graphs import Edge, Graph
from ...models import Model
from ...models.arma import ArmaModel
from ...models.combined import Combination, Intersection, Union
from ...models.embedded import Embedded
from ...models.gaussians.ancestral import GaussianAncestralModel
from ...models.gaussians.chain import GaussianChainModel
from ...models.gaussians.edge_model import GaussianEdgeModel
from ...models.sem import AridModel, StructuralEquationModel
from ...models.spaces import CorrelationSpace, TableSpace
from ...models.tables import blocks, kernel_chart
from ...models.tables.ancestral import DiscreteAncestralModel
from ...models.tables.loglinear import LoglinearModel, OrdinaryModel
from ..likelihoods import Gaussian, Likelihood, Multinomial
from ..matrices import orthonormal
from .districts import District
from .gaussian import Concentration, Regression
from .general import Alternatives, Charted, Implicit
from .latent import StructuralEquations
from .parts import Part
from .spectral import ArmaPart, Spectral
from .tables import ConditionalTable, LogLinear, OrdinaryZeros, TableDistrict

# A decomposable undirected component with more cells than this is fitted as a DAG, with no joint table.
LARGE_COMPONENT = 2**12


def likelihood_of(model: Model) -> Likelihood:
    if not isinstance(model, Model):
        raise ModelError(f"Expected a model, such as gaussian(graph) or discrete(graph), not {model!r:.80}.")
    if isinstance(model.space, CorrelationSpace):
        return Gaussian(model.variables)
    if isinstance(model.space, TableSpace):
        return Multinomial(model.space.levels)
    if isinstance(model, ArmaModel):
        return Spectral(model.lags)
    raise ModelError(
        f"This model ({model.reading}) is a set of plain coordinates, with no likelihood. Write it in rho(...) or "
        "prob(...), and intersect it with a Gaussian or discrete model on the same variables."
    )


@lru_cache(maxsize=16)
def plan(model: Model) -> tuple[Part, ...]:
    """The factors of the model's likelihood, each with its own parameters."""
    return tuple(_parts(model, likelihood_of(model)))


def _parts(model: Model, whole: Likelihood) -> Iterator[Part]:
    if model.equivalent is not None:
        yield from _parts(model.equivalent, whole)
    elif isinstance(model, ArmaModel):
        yield ArmaPart(whole, model.p, model.q)
    elif len(options := _options(model)) > 1:
        # If all are empty, the first says so.
        options = [option for option in options if not _is_empty(option)] or options
        yield Alternatives(whole, model, [tuple(_parts(option, whole)) for option in options])
    elif isinstance(model, GaussianAncestralModel):
        yield from _ancestral(whole, model.graph)
    elif isinstance(model, AridModel):
        yield from _districts(whole, model.graph, whole.names)
    elif isinstance(model, GaussianChainModel) and model.markov == "lwf":
        for nodes, parents, _ in model.components:
            edges = [edge for edge in model.graph.edges if edge.v in nodes]
            yield Concentration(whole, nodes, parents, edges) if nodes[1:] else Regression(whole, nodes[0], parents)
    elif isinstance(model, StructuralEquationModel):
        yield StructuralEquations(whole, model.graph, _dimension(model, whole))
    elif isinstance(model, kernel_chart.KernelModel) and model.chart is not None and isinstance(whole, Multinomial):
        yield from (part for block in model.chart.blocks for part in _table_parts(whole, model, block))
    elif isinstance(model, OrdinaryModel) and isinstance(whole, Multinomial):
        yield OrdinaryZeros(whole, model)
    else:
        yield _general(model, whole)


def _options(model: Model) -> list[Model]:
    """The model as a union of models that hold no union."""
    if isinstance(model, Embedded) and len(options := _options(model.inner)) > 1:
        return [Embedded(option, model.space) for option in options]
    if not isinstance(model, Combination):
        return [model]
    choices = [_options(part) for part in model.parts]
    if isinstance(model, Union):
        return [option for options in choices for option in options]
    return [model] if all(len(options) == 1 for options in choices) else [reduce(and_, c) for c in product(*choices)]


def _ancestral(whole: Likelihood, graph: Graph) -> Iterator[Part]:
    lined = {node for u, arrow, v in graph.edges if arrow == "--" for node in (u, v)}
    for nodes in graph.subgraph([node for node in whole.names if node in lined]).chain_components() if lined else ():
        yield Concentration(whole, nodes, (), graph.subgraph(nodes).edges)
    yield from _districts(whole, graph, [node for node in whole.names if node not in lined])


def _districts(whole: Likelihood, graph: Graph, nodes: Sequence[str]) -> Iterator[Part]:
    position = {name: index for index, name in enumerate(whole.names)}
    into: dict[str, list[Edge]] = {node: [] for node in graph.nodes}
    for edge in graph.edges:
        into[edge.v].append(edge)
    for district in graph.districts(within=nodes) if nodes else ():
        heads = sorted(district, key=position.__getitem__)
        edges = [edge for node in heads for edge in into[node]]
        parents = sorted({edge.u for edge in edges} - district, key=position.__getitem__)
        if len(heads) == 1:
            yield Regression(whole, heads[0], parents)
        else:
            yield District(whole, heads, parents, edges, graph)


def _table_parts(whole: Multinomial, model: Model, block: blocks.Block) -> Iterator[Part]:
    if isinstance(block, blocks.District):
        if len(block.heads) > 1:
            yield TableDistrict(whole, block)
        else:
            (node,), parents = block.parts[block.heads]
            yield ConditionalTable(whole, node, parents)
        return
    assert isinstance(block, blocks.Potentials)
    component = LogLinear(whole, block)
    if isinstance(model, DiscreteAncestralModel) and component.likelihood.size > LARGE_COMPONENT:
        try:
            dag = model.graph.subgraph(block.heads).replace(kind="cpdag").member()
        except GraphError:
            pass
        else:
            yield from (ConditionalTable(whole, node, sorted(dag.parents(node))) for node in dag.nodes)
            return
    yield component


def _is_empty(model: Model) -> bool:
    """Whether it is known to be. Only a set written by hand can leave out complete independence."""
    members = model.parts if isinstance(model, Combination) else (model,)
    written = [member for member in members if isinstance(member, Embedded)]
    return bool(written) and all(member.is_polynomial for member in written) and model.dimension == -1


def _dimension(model: Model, whole: Likelihood) -> int:
    """The model's dimension with its variances, or -1 if that is undecided."""
    members = model.parts if isinstance(model, Combination) else (model,)
    if any(isinstance(member, Embedded) and not member.is_polynomial for member in members):
        return -1
    return model.dimension + whole.dimension - model.space.dimension if isinstance(model.dimension, int) else -1


def _general(model: Model, whole: Likelihood) -> Part:
    if _is_empty(model):
        raise ModelError(f"This model ({model.reading}) is empty: no distribution meets all its conditions.")
    members = model.parts if isinstance(model, Intersection) else (model,)
    images = [member for member in members if not member.is_implicit]
    if len(images) > 1 or (images and images[0].chart is None):
        raise ModelError(
            "An intersection can be fitted if at most one of its parts is known only as an image, such as a latent "
            f"variable model. Here there are: {'; '.join(member.reading for member in images)}."
        )
    smooth = isinstance(model, GaussianEdgeModel) or (
        isinstance(model, LoglinearModel) and model.known_dimension() is not None
    )
    part: Part
    if charted := images or [member for member in members if member.chart is not None and len(members) == 1]:
        others = [member for member in members if member is not charted[0]]
        part = Charted(whole, charted[0], others, _dimension(model, whole), smooth)
        part.key = (*part.key[:2], model.fingerprint)
    else:
        part = Implicit(whole, model, members, _dimension(model, whole), smooth)
    if part.dimension < 0:
        part.dimension = _greatest_rank(part)
    return part


def _greatest_rank(part: Part) -> int:
    """The dimension that a part has at the projections of some random distributions."""
    whole = part.likelihood
    data = whole.scattered(np.stack([whole.independence()] * 4), np.random.default_rng(0))
    scores = part.scores(part.solve(data, 1e-14))
    return int(orthonormal(whole.whitened(scores, whole.names, data), 0)[1].max())
