"""Classes of Markov equivalent MAGs, and the partial ancestral graphs that stand for them (Zhang, 2008).

The PAG of a class shows the marks that all its MAGs share, and a circle elsewhere. A declared PAG names a class by its
unshielded colliders and by its marks on discriminating paths. Its *members* are the MAGs of that class that have all
its marks, of which background knowledge may have added some.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import TYPE_CHECKING

from ..errors import GraphError, LimitError
from .cpdag import elimination_order
from .edges import CIRCLE, HEAD, TAIL, Edge, Marks, Triple, arrow_with
from .equivalence import discriminating_start, markov_equivalent, missing_edge_statement, unshielded_colliders
from .names import written, written_list

if TYPE_CHECKING:
    from .graph import Graph

MAX_DEAD_ENDS = 2_000

# Given x, b and y of a path that discriminates for b, whether b is a collider on it.
Oracle = Callable[[str, str, str], bool]


def _has_gap(marks: Marks, nodes: Iterable[str]) -> bool:
    """Whether two of `nodes` are not adjacent."""
    nodes = set(nodes)
    return any(len(nodes.difference(marks[a])) > 1 for a in nodes)


def _local_mark(marks: Marks, b: str, c: str) -> str:
    """The mark at b on the edge to c that the edges around it force: Zhang's rules 1 to 3 and 6 to 8.

    Unshielded colliders are drawn first, so no unshielded triple with a circle in the middle is one.
    """
    if marks[b][c] == TAIL and any(marks[a][c] == HEAD for a in marks[c]):
        return HEAD
    uncertain = []
    for a, at_a in marks[b].items():
        at_b = marks[a][b]
        if at_a == TAIL == at_b:
            return TAIL
        if c not in marks[a]:
            if a != c and (at_b == HEAD or at_a == TAIL):
                return TAIL
        elif at_b == TAIL == marks[c][a]:
            return TAIL
        elif at_b == HEAD:
            if marks[c][a] == HEAD and TAIL in (at_a, marks[a][c]):
                return HEAD
            if marks[a][c] != HEAD:
                uncertain.append(a)
    return HEAD if _has_gap(marks, uncertain) else CIRCLE


def _forced_tails(marks: Marks, circles: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The circles where an arrowhead would set off a directed path to the edge's other end: rules 5, 9 and 10."""
    off_cycles = _outside_core(marks)

    @cache
    def downstream(first: str, second: str) -> set[str]:
        """The nodes below `second` once `first -> second`, by unshielded triples that are no colliders."""
        queue = [(first, second)]
        seen = set(queue)
        for u, v in queue:
            for w in marks[v]:
                if w != u and w not in marks[u] and marks[w][v] != HEAD and (v, w) not in seen:
                    seen.add((v, w))
                    queue.append((v, w))
        return {v for _, v in queue}

    def is_tail(b: str, c: str) -> bool:
        goal = {c, *(a for a in marks[c] if marks[c][a] == TAIL and a != b)}
        starts = [a for a in marks[b] if a != c and marks[a][b] != HEAD and not goal.isdisjoint(downstream(b, a))]
        return _has_gap(marks, [c, *starts])

    return [(b, c) for b, c in circles if b not in off_cycles and c not in off_cycles and is_tail(b, c)]


def _outside_core(marks: Marks) -> set[str]:
    """The nodes that go when leaves are removed again and again. None is on a cycle of the skeleton."""
    degree = {node: len(around) for node, around in marks.items()}
    leaves = [node for node in marks if degree[node] == 1]
    for leaf in leaves:
        for other in marks[leaf]:
            degree[other] -= 1
            if degree[other] == 1:
                leaves.append(other)
    return set(leaves)


def _circles(marks: Marks) -> list[tuple[str, str]]:
    """The pairs (b, c) with a circle at b on the edge to c."""
    return [(b, c) for b in marks for c in marks[b] if marks[c][b] == CIRCLE]


def _close(marks: Marks, is_collider: Oracle, touched: Iterable[str]) -> None:
    """Replace circles by the rules until none applies."""
    waiting = dict.fromkeys(touched)

    def put(b: str, c: str, mark: str) -> None:
        marks[c][b] = mark
        waiting[b] = waiting[c] = None

    while waiting:
        while waiting:
            # In rounds, so that a node with many edges is looked at once for many changes.
            ends = dict.fromkeys(end for u in waiting for v in marks[u] for end in ((u, v), (v, u)))
            waiting.clear()
            for b, c in ends:
                if marks[c][b] == CIRCLE and (mark := _local_mark(marks, b, c)) != CIRCLE:
                    put(b, c, mark)
        circles = _circles(marks)
        parents = {y: [q for q in marks[y] if marks[y][q] == TAIL and marks[q][y] == HEAD] for y in marks}
        for b, y in circles:
            for q in (q for q in parents[y] if marks[b].get(q) == HEAD):
                if x := discriminating_start(marks, [q], b, y):
                    collider = is_collider(x, b, y)
                    put(b, y, HEAD if collider else TAIL)
                    if collider and marks[q][b] == CIRCLE:
                        put(b, q, HEAD)
                    break
        if not waiting:
            for b, c in _forced_tails(marks, circles):
                put(b, c, TAIL)


def _class_marks(graph: Graph, is_collider: Oracle) -> Marks:
    marks = {node: dict.fromkeys(around, CIRCLE) for node, around in graph._marks.items()}
    for a, b, c in unshielded_colliders(graph):
        marks[a][b] = marks[c][b] = HEAD
    _close(marks, is_collider, graph.nodes)
    return marks


def _edges(graph: Graph, marks: Marks) -> list[Triple]:
    return [(u, arrow_with(marks[v][u], marks[u][v]), v) for u, _, v in graph.edges]


def _separation_oracle(mag: Graph) -> Oracle:
    return cache(lambda x, b, y: b not in missing_edge_statement(mag, x, y).given)


def of_pattern(graph: Graph, is_collider: Oracle) -> Graph:
    """What the rules make of the skeleton and the unshielded colliders of `graph`. It may have no member."""
    return graph._with(_edges(graph, _class_marks(graph, is_collider)), graph.nodes, kind="pag")


def of_mag(mag: Graph) -> Graph:
    return of_pattern(mag, _separation_oracle(mag))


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
    shown = pag._marks

    def is_collider(x: str, b: str, y: str) -> bool:
        if shown[y][b] == CIRCLE:
            raise GraphError(
                f"the PAG names no single class: a path from {written(x)} to {written(y)} discriminates for "
                f"{written(b)}, yet the mark at {written(b)} on its edge to {written(y)} is a circle."
            )
        return shown[y][b] == HEAD

    marks = _class_marks(pag, is_collider)
    for u, arrow, v in pag.edges:
        if any(len({shown[a][b], marks[a][b], CIRCLE}) == 3 for a, b in ((u, v), (v, u))):
            forced = f"{written(u)} {arrow_with(marks[v][u], marks[u][v])} {written(v)}"
            raise _no_member(f"it has {Edge(u, arrow, v)}, where its colliders force {forced}")
    mag = _simplest(pag, marks)
    if not (check := mag.is_ancestral()) or not (check := mag.is_maximal()):
        raise _no_member(f"once the marks that its colliders force are drawn, {check.evidence.method}")
    if _class_marks(mag, _separation_oracle(mag)) != marks or _colliders(mag) != _colliders(pag):
        raise _no_member("the marks that its colliders force make other colliders")
    return mag, {u: {v: marks[u][v] if mark == CIRCLE else mark for v, mark in shown[u].items()} for u in shown}


def _colliders(graph: Graph) -> set[tuple[str, frozenset[str]]]:
    return {(b, frozenset((a, c))) for a, b, c in unshielded_colliders(graph)}


def _search(mag: Graph, marks: Marks, *, undirected: bool) -> Iterator[Graph]:
    """The MAGs equivalent to `mag` that have `marks`: try both marks for a circle, and close the rules each time."""
    is_collider, colliders = _separation_oracle(mag), _colliders(mag)
    stack, dead_ends = [(marks, mag.nodes)], 0
    while stack:
        marks, touched = stack.pop()
        _close(marks, is_collider, touched)
        graph = mag._with(_edges(mag, marks), mag.nodes, kind=None)
        settled = mag.from_edges([edge for edge in graph.edges if "o" not in edge.arrow])
        viable = settled.is_ancestral() and _colliders(graph) == colliders and (undirected or "--" not in graph._arrows)
        if viable and (circles := _circles(marks)):
            b, c = circles[0]
            for mark in HEAD, TAIL:
                branch = {node: dict(around) for node, around in marks.items()}
                branch[c][b] = mark
                stack.append((branch, (b, c)))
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
