"""Adjacency matrices. The same numbers mean different edges to different programs, so the coding is always named."""

import csv
import io
import re
from collections.abc import Callable
from itertools import dropwhile
from typing import Any, NamedTuple

from ...errors import GraphError, LimitError, ParseError
from ..edges import MIRRORED, SYMMETRIC
from ..graph import Graph
from ..names import as_names, check_names, written_list

MAX_MATRIX_NODES = 5_000

_SHAPE = "The matrix must be square, with any names in its first row and its first column."
_REVERSED = {arrow: arrow for arrow in SYMMETRIC} | MIRRORED | {arrow: back for back, arrow in MIRRORED.items()}


def as_learned(graph: Graph) -> Graph:
    """What a structure learner means by its output: with undirected edges, a CPDAG, unless it can only be a MAG."""
    if graph.kind or "--" not in graph._arrows or graph._doubled_pair:
        return graph
    return graph if "<->" in graph._arrows and graph.is_ancestral() else graph.replace(kind="cpdag")


class _Coding(NamedTuple):
    """`codes` maps (M[a, b], M[b, a]) to the arrows from a to b; the mirror images follow."""

    codes: dict[tuple[int, int], tuple[str, ...]]
    declare: Callable[[Graph], Graph] = lambda graph: graph
    prefix: str = ""

    def table(self) -> dict[tuple[int, int], frozenset[str]]:
        mirrored = {(back, forth): frozenset(map(_REVERSED.__getitem__, a)) for (forth, back), a in self.codes.items()}
        return mirrored | {code: frozenset(arrows) for code, arrows in self.codes.items()}


# ggm's codes add up.
_GGM = {
    (forth + line + bow, back + line + bow): tuple(
        arrow for arrow, code in {"->": forth, "<-": back, "--": line, "<->": bow}.items() if code
    )
    for forth in (0, 1)
    for back in (0, 1)
    for line in (0, 10)
    for bow in (0, 100)
}
CODINGS = {
    "networkx": _Coding({(1, 0): ("->",), (1, 1): ("--",)}),
    "bnlearn": _Coding({(1, 0): ("->",), (1, 1): ("--",)}, as_learned),
    "ggm": _Coding(_GGM),
    "amat.cpdag": _Coding({(0, 1): ("->",), (1, 1): ("--",)}, lambda graph: graph.replace(kind="cpdag")),
    "amat.pag": _Coding(
        {(2, 3): ("->",), (2, 2): ("<->",), (3, 3): ("--",), (2, 1): ("o->",), (1, 1): ("o-o",), (3, 1): ("o--",)},
        lambda graph: graph.replace(kind="pag"),
    ),
    "causal-learn": _Coding(
        {(-1, 1): ("->",), (1, 1): ("<->",), (-1, -1): ("--",), (2, 1): ("o->",), (2, 2): ("o-o",), (2, -1): ("o--",)}
        | {(4, 5): ("->", "<->"), (4, 4): ("--", "<->")},
        as_learned,
        prefix="X",
    ),
}


def _coding(name: Any) -> _Coding:
    if not isinstance(name, str) or name not in CODINGS:
        raise GraphError(f"coding must be one of {', '.join(map(repr, CODINGS))}, not {name!r}.")
    return CODINGS[name]


def _check_size(size: int) -> None:
    if size > MAX_MATRIX_NODES:
        raise LimitError(f"an adjacency matrix may have at most {MAX_MATRIX_NODES:,} rows, not {size:,}.")


def _aligned(rows: list[Any], row_names: list[str], names: list[str]) -> list[Any]:
    """The rows in the order of the columns."""
    if sorted(row_names) != sorted(names):
        differing = written_list(set(row_names).symmetric_difference(names)) or "how often a name occurs"
        raise ParseError(f"the labels of the rows and of the columns differ in {differing}.")
    by_name = dict(zip(row_names, rows, strict=True))
    return [by_name[name] for name in names]


def from_matrix(matrix: Any, coding: str, *, nodes: Any = None) -> Graph:
    """The graph of a square array or a labelled DataFrame, under a named coding.

    The codings are "networkx", "bnlearn", "ggm", "causal-learn", and pcalg's "amat.cpdag" and "amat.pag". Without
    labels or `nodes` the names are 1, 2, ..., or for causal-learn X1, X2, ... `nodes` rename labels,
    or if they are the same names, reorder them.

    >>> from_matrix([[0, 1], [0, 0]], "ggm", nodes=["a", "b"])
    Graph('a -> b')
    >>> from_matrix([[0, 1], [0, 0]], "amat.cpdag", nodes=["a", "b"])
    Graph('b -> a', kind='cpdag')
    """
    import numpy

    chosen = _coding(coding)
    if len(shape := getattr(matrix, "shape", ())) == 2:
        _check_size(max(shape))
    try:
        entries = numpy.asarray(matrix.toarray() if hasattr(matrix, "toarray") else matrix, dtype=float)
    except (TypeError, ValueError, OverflowError):
        raise GraphError("an adjacency matrix must be a square table of numbers.") from None
    if entries.ndim != 2 or entries.shape[0] != entries.shape[1]:
        raise GraphError(f"an adjacency matrix must be square; this one has the shape {entries.shape}.")
    labels = list(map(str, getattr(matrix, "columns", ())))
    numbered = [f"{chosen.prefix}{i + 1}" for i in range(len(entries))]
    names = as_names((labels or numbered) if nodes is None else nodes)
    check_names(names)
    if len(names) != len(entries) or isinstance(nodes, set | frozenset):
        raise GraphError(f"the matrix needs a list of {len(entries)} distinct names, in the order of its rows.")
    if labels:
        row_labels = list(map(str, matrix.index))
        if row_labels != list(map(str, range(len(labels)))) or sorted(row_labels) == sorted(labels):
            entries = numpy.array(_aligned(list(entries), row_labels, labels))
        # Labels that only count the columns name nothing, and any others are not to be swapped.
        if labels != list(map(str, range(len(labels)))) and set(names) == set(labels):
            order = list(map(labels.index, names))
            entries = entries[numpy.ix_(order, order)]

    table, edges = chosen.table(), []
    for i, j in zip(*numpy.nonzero(numpy.triu((entries != 0) | (entries.T != 0))), strict=True):
        a, b, code = names[i], names[j], (entries[i, j], entries[j, i])
        if i == j:
            raise GraphError(f"the diagonal of an adjacency matrix is 0, but at {a} it is {code[0]:g}.")
        if code not in table:
            raise GraphError(
                f"M[{a}, {b}] = {code[0]:g} with M[{b}, {a}] = {code[1]:g} is no edge in the {coding} coding."
            )
        edges += [(a, arrow, b) for arrow in sorted(table[code])]
    return chosen.declare(Graph.from_edges(edges, nodes=names))


def to_rows(graph: Graph, coding: str) -> list[list[int]]:
    """Edges that the coding lacks are left out; the caller checks that the graph reads back."""
    codes = {arrows: code for code, arrows in _coding(coding).table().items()}
    _check_size(len(graph.nodes))
    between: dict[tuple[int, int], set[str]] = {}
    for u, arrow, v in graph.edges:
        i, j = graph._index[u], graph._index[v]
        between.setdefault((min(i, j), max(i, j)), set()).add(arrow if i < j else _REVERSED[arrow])
    rows = [[0] * len(graph.nodes) for _ in graph.nodes]
    for (i, j), arrows in between.items():
        rows[i][j], rows[j][i] = codes.get(frozenset(arrows), (0, 0))
    return rows


def _number(cell: str) -> float | None:
    try:
        return float(cell.replace(",", ".").replace("−", "-"))
    except ValueError:
        return None


def _cells(text: str) -> list[tuple[int, list[str]]]:
    """The rows of the table, each with its line number."""
    last = text.rstrip().rpartition("\n")[2].rpartition('"')[2] or text
    delimiter = next((mark for mark in ";\t," if mark in last.strip(" ")), " ")
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip(' \t;,"')]
    _check_size(len(lines) - 1)
    try:
        rows = [next(csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)) for _, line in lines]
    except csv.Error as error:
        raise ParseError(f"the matrix cannot be read: {error}.") from None
    cells = [[cell.strip() for cell in row] for row in rows]
    for row in cells:
        while row and not row[-1]:
            row.pop()
    numbered = [(number, row) for (number, _), row in zip(lines, cells, strict=True)]
    # A line with a single entry above a wider table is a title.
    return list(dropwhile(lambda line: len(line[1]) == 1 and len(cells[-1]) > 2, numbered))


def read_matrix(text: str, coding: str) -> Graph:
    """The shape tells which labels there are, since names can be numbers too."""
    rows = _cells(text)
    if not rows or not rows[-1][1]:
        raise ParseError("the file holds no matrix.")
    first, width = rows[0][1], len(rows[-1][1])
    has_corner = len(first) == width == len(rows) and _number(first[0]) is None
    has_header = has_corner or len(rows) == len(first) + 1
    names = (first[1:] if has_corner else first) if has_header else None
    body = rows[1:] if has_header else rows
    has_row_names = width == len(body) + 1
    numbers = []
    for number, row in body:
        if len(row) != width or width != len(body) + has_row_names:
            problem = f"line {number} has {len(row)} entries, in a matrix of {len(body)} rows of {width}"
            raise ParseError(f"{problem}. {_SHAPE}")
        numbers.append([_number(cell) for cell in row[has_row_names:]])
        if None in numbers[-1]:
            cell = row[has_row_names + numbers[-1].index(None)]
            raise ParseError(f"line {number}: {cell!r} is not a number. {_SHAPE}")
    if has_row_names:
        row_names = [row[0] for _, row in body]
        counted = row_names in ([str(start + i) for i in range(len(body))] for start in (0, 1))
        if names is None:
            names = row_names
        elif not (counted and set(row_names).isdisjoint(names)):
            numbers = _aligned(numbers, row_names, names)
    if names and all(re.fullmatch(r"[0-9]+\.0", name) for name in names):
        names = [name.removesuffix(".0") for name in names]
    return from_matrix(numbers, coding, nodes=names)


def write_matrix(graph: Graph, coding: str) -> str:
    out = io.StringIO()
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")
    writer.writerow(["", *graph.nodes])
    writer.writerows([node, *row] for node, row in zip(graph.nodes, to_rows(graph, coding), strict=True))
    return out.getvalue().rstrip("\n")
