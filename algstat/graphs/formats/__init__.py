"""Graph files. A format is a module with a reader and a writer; whatever is written is checked by reading it back."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import AlgstatError, GraphError, LimitError, ParseError
from ...notation.files import read_text, write_text
from ..graph import Graph
from ..names import listed, written
from ..parsing import MAX_CHARACTERS, check_length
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
_SUFFIXES = {".dot": "dot", ".gv": "dot", ".json": "json", ".bif": "bif", ".lav": "lavaan"}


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


def parse_graph(
    text: str, format: str | None = None, *, coding: str | None = None, ignore_constraints: bool = False
) -> Graph:
    """The graph in a string, with the formats and options of `read_graph`.

    >>> parse_graph("[A][B|A][C|A:B]")
    Graph('A -> B; A -> C; B -> C')
    >>> parse_graph("dag { u [latent] u -> {x y} }")
    Graph('u -> x; u -> y', latent=['u'])
    """
    if not isinstance(text, str):
        raise GraphError(f"expected text, not {type(text).__name__}.")
    check_length(text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n")
    if format is None and coding is None:
        format = recognise(text)
    read, _ = _codec(format, coding)
    return (
        lavaan.read_lavaan(text, ignore_constraints=True) if format == "lavaan" and ignore_constraints else read(text)
    )


@contextmanager
def _naming(path: object) -> Iterator[None]:
    try:
        yield
    except AlgstatError as error:
        raise type(error)(f"{path}: {error}") from None


def read_graph(
    path: str | os.PathLike[str],
    format: str | None = None,
    *,
    coding: str | None = None,
    ignore_constraints: bool = False,
) -> Graph:
    """The graph in a file: plain text, dagitty, DOT, Tetrad, bnlearn's string or JSON, BIF, lavaan, or a matrix.

    The content tells the format, unless `format` names it. An adjacency matrix is read only under a named `coding`.
    A lavaan model with equality constraints or fixed values is refused, unless `ignore_constraints` is set.
    """
    text = read_text(path, limit=MAX_CHARACTERS)
    with _naming(path):
        graph = parse_graph(text, format, coding=coding, ignore_constraints=ignore_constraints)
        if not graph.nodes:
            raise ParseError("the file holds no graph.")
    return graph


def read_parameters(path: str | os.PathLike[str]) -> dict[str, Fraction]:
    """The exact edge weights (`"X -> Z"`) and error variances (`"X <-> X"`) of a Gaussian network in bnlearn's JSON.

    This is the mapping that `model.point` takes. Intercepts change no covariance, and are left out.
    """
    text = read_text(path, limit=MAX_CHARACTERS)
    with _naming(path):
        return bnlearn.read_gaussian_parameters(text)


def _is_only_member(graph: Graph) -> bool:
    try:
        return set(graph.member().edges) == set(graph.edges)
    except GraphError:
        return False


def _loss(graph: Graph, copy: Graph, *, is_matrix: bool) -> str | None:
    """What a copy lacks. A matrix need not say that a graph is a class, where the class is that graph alone."""
    lost = set(graph.nodes) - set(copy.nodes)
    if lost and set(copy.nodes) - set(graph.nodes):
        return f"the name {listed(lost)}"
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


def write_graph(
    graph: Any, path: str | os.PathLike[str], format: str | None = None, *, coding: str | None = None
) -> Path:
    """Save a graph so that `read_graph` gives it back; a format that cannot hold it is refused.

    The default format goes by the suffix (.dot, .gv, .json, .bif, .lav), and is otherwise dagitty.
    """
    from ..interop import as_graph

    suffix = os.path.splitext(str(path))[1].lower()
    if format is None and coding is None:
        if suffix == ".csv":
            raise GraphError(f"name the coding of the matrix: coding= one of {', '.join(map(repr, matrices.CODINGS))}.")
        format = _SUFFIXES.get(suffix)
    return write_text(path, to_text(as_graph(graph), format, coding))
