"""Classes of Markov equivalent MAGs, and the partial ancestral graphs that stand for them (Zhang, 2008).

The PAG of a class shows the marks that all its MAGs share, and a circle elsewhere. A declared PAG names a class by its
unshielded colliders and by its marks on discriminating paths. Its *members* are the MAGs of that class that have all
its marks, of which background knowledge may have added some.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from ..errors import GraphError, LimitError
from .cpdag import elimination_order
from .edges import CIRCLE, HEAD, TAIL, Edge, Marks, Triple, arrow_with
from .equivalence import collider_arrows, markov_equivalent, missing_edge_statement
from .names import written, written_list
from .pag_rules import Marking, Oracle

if TYPE_CHECKING:
    from .graph import Graph

MAX_DEAD_ENDS = 2_000


def _class_marks(graph: Graph, is_collider: Oracle) -> Marks:
    marking = Marking({node: dict.fromkeys(around, CIRCLE) for node, around in graph._marks.items()})
    for a, b in collider_arrows(graph):
        marking.put(b, a, HEAD)
    marking.close(is_collider, graph.nodes)
    return marking.marks


def _edges(graph: Graph, marks: Marks) -> list[Triple]:
    return [(u, arrow_with(marks[v][u], marks[u][v]), v) for u, _, v in graph.edges]


def _own_marks(mag: Graph) -> Oracle:
    """For a path that discriminates in the MAG itself: a collider b has an arrowhead on its edge to y."""
    return lambda x, b, y: mag._marks[y][b] == HEAD


def of_pattern(graph: Graph, is_collider: Oracle) -> Graph:
    """What the rules make of the skeleton and the unshielded colliders of `graph`. It may have no member."""
    return graph._with(_edges(graph, _class_marks(graph, is_collider)), graph.nodes, kind="pag")


def of_mag(mag: Graph) -> Graph:
    return of_pattern(mag, _own_marks(mag))


def _no_member(reason: object) -> GraphError:
    return GraphError(f"the PAG has no member: {reason}.")


def _simplest(graph: Graph, marks: Marks) -> Graph:
    """Zhang's member of a complete PAG: half circles become arrows, and `o-o` edges a DAG with no new collider."""
    lines = {u: {v for v in marks[u] if marks[u][v] == CIRCLE == marks[v][u]} for u in marks}
    order = elimination_order({u: set(lines[u]) for u in marks}, lines, {u: set() for u in marks})
    rank = {node: i for i, node in enumerate(order)}
    if len(rank) < len(marks):
        raise _no_member(
            f"the o-o edges at {written_list(u for u in marks if u not in rank)} have a cycle with no chord"
        )

    def mark(at: str, other: str) -> str:
        if marks[other][at] != CIRCLE:
            return marks[other][at]
        return HEAD if marks[at][other] == TAIL or (marks[at][other] == CIRCLE and rank[at] < rank[other]) else TAIL

    return graph._with([(u, arrow_with(mark(u, v), mark(v, u)), v) for u, _, v in graph.edges], graph.nodes, kind=None)


def _named_class(pag: Graph) -> tuple[Graph, Marks]:
    """A MAG of the class that `pag` names, and the marks that it shows or that the class shares."""
    shown, implied = pag._marks, Marking(pag._marks)
    implied.apply_local_rules()

    def is_collider(x: str, b: str, y: str) -> bool:
        if implied.marks[y][b] == CIRCLE:
            raise GraphError(
                f"the PAG names no single class: a path from {written(x)} to {written(y)} discriminates for "
                f"{written(b)}, yet the mark at {written(b)} on its edge to {written(y)} is a circle."
            )
        return implied.marks[y][b] == HEAD

    marks = _class_marks(pag, is_collider)
    for u, arrow, v in pag.edges:
        if any(len({shown[a][b], marks[a][b], CIRCLE}) == 3 for a, b in ((u, v), (v, u))):
            forced = f"{written(u)} {arrow_with(marks[v][u], marks[u][v])} {written(v)}"
            raise _no_member(f"it has {Edge(u, arrow, v)}, where its colliders force {forced}")
    mag = _simplest(pag, marks)
    if not (check := mag.is_ancestral()) or not (check := mag.is_maximal()):
        raise _no_member(f"once the marks that its colliders force are drawn, {check.evidence.method}")
    if _class_marks(mag, _own_marks(mag)) != marks or _colliders(mag) != _colliders(pag):
        raise _no_member("the marks that its colliders force make other colliders")
    return mag, {u: {v: marks[u][v] if mark == CIRCLE else mark for v, mark in shown[u].items()} for u in shown}


def _colliders(graph: Graph) -> set[tuple[str, str]]:
    """Graphs with one skeleton have the same unshielded colliders exactly when they agree in this."""
    return set(collider_arrows(graph))


def _search(mag: Graph, marks: Marks, *, undirected: bool) -> Iterator[Graph]:
    """The MAGs equivalent to `mag` that have `marks`: try both marks for a circle, and close the rules each time."""
    # A path may discriminate in a member, and not in `mag`.
    is_collider = cache(lambda x, b, y: b not in missing_edge_statement(mag, x, y).given)
    colliders, dead_ends = _colliders(mag), 0
    # Edges are far smaller than a marking, so they are what waits, with the marks to put on them.
    stack: list[tuple[Iterable[Triple], list[Triple]]] = [(_edges(mag, marks), [])]
    while stack:
        edges, choices = stack.pop()
        marking = Marking(mag.from_edges(edges, nodes=mag.nodes)._marks)
        for b, c, mark in choices:
            marking.put(b, c, mark)
        marking.close(is_collider, choices[0][:2] if choices else mag.nodes)
        graph = mag._with(_edges(mag, marking.marks), mag.nodes, kind=None)
        settled = mag.from_edges([edge for edge in graph.edges if "o" not in edge.arrow])
        viable = settled.is_ancestral() and _colliders(graph) == colliders and (undirected or "--" not in graph._arrows)
        if viable and (circles := marking.circles()):
            stack += ((graph.edges, [(*circles[0], mark)]) for mark in (HEAD, TAIL))
        elif viable and graph.is_maximal() and markov_equivalent(mag, graph):
            dead_ends = 0
            yield graph
        elif (dead_ends := dead_ends + 1) > MAX_DEAD_ENDS:
            raise LimitError(f"the search for a member of the PAG met {MAX_DEAD_ENDS:,} dead ends in a row.")


def member(pag: Graph) -> Graph:
    mag, marks = _named_class(pag)
    if all(mark in (CIRCLE, mag._marks[u][v]) for u in marks for v, mark in marks[u].items()):
        return mag
    for found in _search(mag, marks, undirected=True):
        return found
    raise _no_member("no MAG of the class that its colliders name has all its other marks")


def members(pag: Graph, *, undirected: bool) -> Iterator[Graph]:
    return _search(*_named_class(pag), undirected=undirected)
