"""Graph files. A format is a module with a reader and a writer, which loads only when a file or a text needs it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from pathlib import Path
from typing import Any

from ...errors import AlgstatError, GraphError, ParseError
from ...notation.files import read_text, write_text
from ..graph import Graph
from ..parsing import MAX_CHARACTERS, check_length

_SUFFIXES = {".dot": "dot", ".gv": "dot", ".json": "json", ".bif": "bif", ".lav": "lavaan"}


def parse_graph(
    text: str, format: str | None = None, *, coding: str | None = None, ignore_constraints: bool = False
) -> Graph:
    """The graph in a string, with the formats and options of `read_graph`.

    >>> parse_graph("[A][B|A][C|A:B]")
    Graph('A -> B; A -> C; B -> C')
    >>> parse_graph("dag { u [latent] u -> {x y} }")
    Graph('u -> x; u -> y', latent=['u'])
    """
    from .conversion import from_text

    if not isinstance(text, str):
        raise GraphError(f"expected text, not {type(text).__name__}.")
    check_length(text)
    text = text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    return from_text(text, format, coding, ignore_constraints=ignore_constraints)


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
    from .bnlearn import read_gaussian_parameters

    text = read_text(path, limit=MAX_CHARACTERS)
    with _naming(path):
        return read_gaussian_parameters(text)


def write_graph(
    graph: Any, path: str | os.PathLike[str], format: str | None = None, *, coding: str | None = None
) -> Path:
    """Save a graph so that `read_graph` gives it back; a format that cannot hold it is refused.

    The default format goes by the suffix (.dot, .gv, .json, .bif, .lav), and is otherwise dagitty.
    """
    from ..interop import as_graph
    from .conversion import to_text
    from .matrices import CODINGS

    suffix = os.path.splitext(str(path))[1].lower()
    if format is None and coding is None:
        if suffix == ".csv":
            raise GraphError(f"name the coding of the matrix: coding= one of {', '.join(map(repr, CODINGS))}.")
        format = _SUFFIXES.get(suffix)
    return write_text(path, to_text(as_graph(graph), format, coding))
