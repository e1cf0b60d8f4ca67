"""Which model a graph means."""

from collections.abc import Iterable
from typing import Any

from ..errors import ModelError
from ..graphs import Graph, Independence, Independences, as_graph
from ..graphs.ancestral import arrowhead_at_line
from ..graphs.names import written_list
from .base import Model
from .chain import NAMES
from .gaussians.ancestral import GaussianAncestralModel
from .gaussians.chain import GaussianChainModel
from .gaussians.edge_model import GaussianEdgeModel
from .sem import gaussian_nested_model, structural_model
from .spaces import CorrelationSpace
from .spaces.base import by_name
from .stated import StatedModel
from .tables.ancestral import DiscreteAncestralModel
from .tables.chain import DiscreteChainModel
from .tables.latent_class import LatentClassModel
from .tables.nested import NestedModel
from .variables import level_count, table_space, variable_order

MARKOV = (*NAMES, "ordinary", "nested")


def gaussian(structure: Any, *, variables: Iterable[Any] | None = None, markov: str | None = None) -> Model:
    """The Gaussian model of a graph, of its text, or of `Independences`. Its coordinates are the correlations.

    `variables` fixes their order, and may add isolated ones. `markov` names a chain graph property ("lwf", "amp",
    "type3" or "mvr"), or asks for the "ordinary" or the "nested" Markov model.

    >>> model = gaussian("X -> Z -> Y")
    >>> model.dimension, list(model.constraints())
    (2, [rho(X, Y) - rho(X, Z)*rho(Y, Z)])
    """
    structure, names, ordered = _read(structure, variables, markov)
    space = CorrelationSpace(names, ordered=ordered)
    if isinstance(structure, Independences):
        return _described(StatedModel(space, structure), structure)
    graph = structure.with_nodes(names)
    if markov in NAMES and markov != "mvr":
        return _described(GaussianChainModel(space, _chain_graph(graph, markov), markov), structure)
    if found := _ancestral_reading(graph, markov):
        model: Model = GaussianAncestralModel(space, found[0])
        note = found[1]
    else:
        model, note = (gaussian_nested_model if markov == "nested" else structural_model)(space, graph), ""
    if isinstance(model, GaussianEdgeModel) and not graph.kind and markov != "mvr":
        model.system = graph
    return _described(model, structure, note)


def discrete(
    structure: Any, *, levels: Any = None, variables: Iterable[Any] | None = None, markov: str | None = None
) -> Model:
    """The model of strictly positive tables for a graph, its text, or `Independences`.

    `levels` is a number, a mapping, or a list in the order of `variables`; by default the graph's own, else 2. A
    mapping that names the latent nodes asks for a latent class model. See `gaussian` for the other arguments.

    >>> discrete("X -> Z <- Y").dimension, discrete("X -> Z -> Y", levels={"Z": 3}).dimension
    (6, 8)
    """
    structure, names, ordered = _read(structure, variables, markov)
    if isinstance(structure, Independences):
        return _described(StatedModel(table_space(names, levels, ordered), structure), structure)
    graph = structure.with_nodes(names)
    hidden = {}
    if (named := by_name(levels)) is not None:
        hidden = {name: count for name, count in named.items() if name in graph.latent | graph.selection}
        levels = {name: count for name, count in named.items() if name not in hidden}
    space = table_space(names, levels, ordered, graph)
    if markov in NAMES and markov != "mvr":
        return _described(DiscreteChainModel(space, _chain_graph(graph, markov), markov), structure)
    if found := _ancestral_reading(graph, markov):
        return _described(DiscreteAncestralModel(space, found[0]), structure, found[1])
    if hidden and markov is None:
        if missing := graph.latent - hidden.keys():
            raise ModelError(
                f"levels names some latent nodes but not {written_list(missing)}. Name all of them or none."
            )
        counts = space.levels | {name: level_count(name, count) for name, count in hidden.items()}
        return _described(LatentClassModel(space, graph, counts), structure)
    return _described(
        NestedModel(space, graph.latent_projection()), structure, "its latent projection" * bool(graph.latent)
    )


def _described(model: Model, structure: Any, note: str = "") -> Model:
    model.structure = structure
    if note:
        model.reading = f"{model.reading} ({note})"
    return model


def _read(structure: Any, variables: Any, markov: str | None) -> tuple[Graph | Independences, tuple[str, ...], bool]:
    if markov is not None and markov not in MARKOV:
        raise ModelError(f"markov must be one of {', '.join(MARKOV)}, not {markov!r}.")
    if isinstance(structure, Independence) or (isinstance(structure, str) and "_||_" in structure):
        structure = Independences([structure])
    if isinstance(structure, Independences):
        if markov is not None:
            raise ModelError("markov says how to read a graph. Independences need no reading.")
        return structure, *variable_order(structure.variables, variables)
    graph = as_graph(structure)
    graph.topological_order()
    names, ordered = variable_order(graph.observed, variables)
    if hidden := (graph.latent | graph.selection).intersection(names):
        raise ModelError(
            f"variables lists the observed variables, but {written_list(hidden)} is latent or selected on."
        )
    return graph, names, ordered


def _chain_graph(graph: Graph, markov: str) -> Graph:
    """The graph with arrows and lines alone, checked to have no semi-directed cycle."""
    allowed = ("->", "--", "<->") if markov == "mvr" else ("->", "--")
    if wrong := [edge for edge in graph.edges if edge.arrow not in allowed]:
        raise ModelError(f"Under markov={markov!r} a graph cannot have the edge {wrong[0]}.")
    if graph.latent or graph.selection:
        raise ModelError(f"Under markov={markov!r} a graph cannot have latent or selection nodes.")
    lines = ((u, arrow if arrow == "->" else "--", v) for u, arrow, v in graph.edges)
    chain = Graph.from_edges(lines, nodes=graph.nodes)
    chain.chain_components()
    return chain


def _ancestral_reading(graph: Graph, markov: str | None) -> tuple[Graph, str] | None:
    """The MAG whose independence model the graph means, with a note on how it was reached; else None."""
    if markov == "mvr":
        lines = ((u, arrow if arrow == "->" else "<->", v) for u, arrow, v in _chain_graph(graph, markov).edges)
        return Graph.from_edges(lines, nodes=graph.nodes), f"a chain graph of {NAMES[markov]}"
    if graph.kind:
        return graph.member().to_mag(), f"a member of the {graph.kind.upper()}"
    if meeting := arrowhead_at_line(graph):
        raise ModelError(
            f"The arrowhead of {meeting[0]} meets the undirected edge {meeting[1]}, so the graph has several readings. "
            f"Name a chain graph property with markov= ({', '.join(NAMES)}), or declare a CPDAG with kind='cpdag'."
        )
    if markov == "nested" and (graph.selection or any(edge.arrow == "--" for edge in graph.edges)):
        raise ModelError("A nested Markov model needs a graph with no undirected edge and no selection node.")
    if markov == "ordinary" or graph.selection:
        return graph.to_mag(), "the MAG with the graph's separations"
    if not graph.latent and graph.is_ancestral() and graph.is_maximal():
        return graph, ""
    if any(edge.arrow == "--" for edge in graph.edges):
        raise ModelError(
            "A graph with undirected edges that has latent nodes, or is not a maximal ancestral graph, has only its "
            "independences for a model. Ask for that with markov='ordinary'."
        )
    return None
