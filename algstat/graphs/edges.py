"""Edges, and the marks at their ends."""

from typing import NamedTuple

from .names import written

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


def arrow_with(mark_at_u: str, mark_at_v: str) -> str:
    """The arrow written between u and v, which may point left."""
    return _ARROWS[mark_at_u, mark_at_v]
