"""Between graphs and text in any format. Whatever is written is checked by reading it back."""

from collections.abc import Callable
from functools import partial
from typing import Any

from ...errors import AlgstatError, GraphError, LimitError
from ..graph import Graph
from ..names import written, written_list
from . import bif, bnlearn, dot, lavaan, matrices, tetrad
from .recognise import recognise

Reader = Callable[[str], Graph]
Writer = Callable[[Graph], str]


def _write_plain(graph: Graph) -> str:
    return "\n".join([*map(str, graph.edges), *(written(node) for node in graph.nodes if not graph._marks[node])])


FORMATS: dict[str, tuple[Reader, Writer]] = {
    "text": (Graph, _write_plain),
    "dagitty": (dot.read_dagitty, dot.write_dagitty),
    "dot": (dot.read_dot, dot.write_dot),
    "tetrad": (tetrad.read_tetrad, tetrad.write_tetrad),
    "bnlearn": (bnlearn.read_model_string, bnlearn.write_model_string),
    "json": (bnlearn.read_json, bnlearn.write_json),
    "bif": (bif.read_bif, bif.write_bif),
    "lavaan": (lavaan.read_lavaan, lavaan.write_lavaan),
}


def _codec(format: str | None, coding: str | None) -> tuple[Reader, Writer]:
    if coding is not None:
        if format is not None:
            raise GraphError("give a format, or the coding of a matrix, but not both.")
        return partial(matrices.read_matrix, coding=coding), partial(matrices.write_matrix, coding=coding)
    if not isinstance(format, str) or format not in FORMATS:
        raise GraphError(
            f"format must be one of {', '.join(map(repr, FORMATS))}, not {format!r}; a matrix takes coding=."
        )
    return FORMATS[format]


def from_text(text: str, format: str | None, coding: str | None, *, ignore_constraints: bool) -> Graph:
    if format is None and coding is None:
        format = recognise(text)
    read, _ = _codec(format, coding)
    if format == "lavaan":
        return lavaan.read_lavaan(text, ignore_constraints=ignore_constraints)
    return read(text)


def _is_only_member(graph: Graph) -> bool:
    try:
        return set(graph.member().edges) == set(graph.edges)
    except GraphError:
        return False


def _loss(graph: Graph, copy: Graph, *, is_matrix: bool) -> str | None:
    """What a copy lacks. A matrix need not say that a graph is a class, where the class is that graph alone."""
    lost = set(graph.nodes) - set(copy.nodes)
    if lost and set(copy.nodes) - set(graph.nodes):
        return f"the name {written_list(lost)}"
    if lost_edges := set(graph.edges).symmetric_difference(copy.edges):
        return f"the edge {min(lost_edges)}"
    if graph.latent != copy.latent or graph.selection != copy.selection:
        return "latent nodes" if graph.latent != copy.latent else "selection nodes"
    if graph.levels != copy.levels:
        return "numbers of levels, which graph.replace(levels={}) drops"
    if graph.kind != copy.kind and not (is_matrix and _is_only_member(graph) and _is_only_member(copy)):
        return f"a {graph.kind.upper()}" if graph.kind else f"a graph that is no {str(copy.kind).upper()}"
    return "these names" if set(graph.nodes) != set(copy.nodes) else None


def _check_copy(graph: Graph, read_back: Callable[[], Graph], format: str | None, coding: str | None) -> None:
    try:
        loss = _loss(graph, read_back(), is_matrix=coding is not None)
    except LimitError:
        raise
    except AlgstatError as error:
        loss = f"this graph ({str(error).splitlines()[0]})"
    if loss:
        target = f"{coding} coding" if coding else f"{format} format"
        raise GraphError(f"the {target} cannot hold {loss}. The dagitty and dot formats hold every kind of graph.")


def to_text(graph: Graph, format: str | None, coding: str | None) -> str:
    format = format or (None if coding else "dagitty")
    read, write = _codec(format, coding)
    text = write(graph) + "\n"
    _check_copy(graph, lambda: read(text), format, coding)
    return text


def to_matrix(graph: Graph, coding: str) -> Any:
    import numpy

    matrix = numpy.array(matrices.to_rows(graph, coding), dtype=int).reshape(len(graph.nodes), len(graph.nodes))
    _check_copy(graph.replace(levels={}), lambda: matrices.from_matrix(matrix, coding, nodes=graph.nodes), None, coding)
    return matrix
