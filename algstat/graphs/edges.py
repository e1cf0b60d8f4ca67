"""Edges, and the marks at their ends."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from ..errors import GraphError, LimitError
from .names import as_list, written

MAX_EDGES = 1_000_000

TAIL, HEAD, CIRCLE = "-", ">", "o"

# The marks at u and at v of each arrow that an `Edge` can have.
MARKS = {
    "->": (TAIL, HEAD),
    "<->": (HEAD, HEAD),
    "--": (TAIL, TAIL),
    "o->": (CIRCLE, HEAD),
    "o-o": (CIRCLE, CIRCLE),
    "o--": (CIRCLE, TAIL),
}
MIRRORED = {"<-": "->", "<-o": "o->", "--o": "o--"}
SYMMETRIC = frozenset({"<->", "--", "o-o"})

_ARROWS = {marks: arrow for arrow, marks in MARKS.items()}
_ARROWS |= {MARKS[arrow][::-1]: mirrored for mirrored, arrow in MIRRORED.items()}

Triple = tuple[str, str, str]
# marks[u][v] is the mark at v on the edge between u and v.
Marks = dict[str, dict[str, str]]


class Edge(NamedTuple):
    """An edge. Arrows point from `u` to `v`; the ends of a symmetric edge are in alphabetical order."""

    u: str
    arrow: str
    v: str

    def __str__(self) -> str:
        return f"{written(self.u)} {self.arrow} {written(self.v)}"


def check_edge_count(count: int) -> None:
    if count > MAX_EDGES:
        raise LimitError(f"a graph may have at most {MAX_EDGES:,} edges, and this one would have more.")


def normal_edges(edges: Iterable[Any], nodes: dict[str, None]) -> tuple[Edge, ...]:
    """Distinct edges in normal form. Their ends are added to `nodes`."""
    if not isinstance(edges, Iterable):
        raise GraphError(f"edges are a list of triples such as ('a', '->', 'b'), not {type(edges).__name__}.")
    found: dict[Edge, None] = {}
    for edge in edges:
        try:
            u, arrow, v = edge
            u, arrow, v = str(u), str(arrow), str(v)
        except (TypeError, ValueError):
            raise GraphError(f"an edge is a triple such as ('a', '->', 'b'), not {edge!r}.") from None
        nodes[u] = nodes[v] = None
        if arrow in SYMMETRIC:
            if v < u:
                u, v = v, u
        elif arrow in MIRRORED:
            u, arrow, v = v, MIRRORED[arrow], u
        elif arrow not in MARKS:
            raise GraphError(f"{arrow!r} is not an arrow; use one of {', '.join([*MARKS, *MIRRORED])}.")
        if u == v:
            raise GraphError(f"{Edge(u, arrow, v)} is a cycle: an edge cannot join a node to itself.")
        found[tuple.__new__(Edge, (u, arrow, v))] = None
        check_edge_count(len(found))
    return tuple(found)


def as_pair(pair: Any) -> tuple[str, str]:
    """The two nodes of a pair, or the ends of an edge."""
    names = as_list(pair, "expected an edge or a pair of nodes")
    if len(names) != 2 and not (len(names) == 3 and names[1] in (*MARKS, *MIRRORED)):
        raise GraphError(f"expected an edge or a pair of nodes, not {pair!r:.60}.")
    return str(names[0]), str(names[-1])


def arrow_with(mark_at_u: str, mark_at_v: str) -> str:
    """The arrow written between u and v, which may point left."""
    return _ARROWS[mark_at_u, mark_at_v]
