"""Trek separation (Sullivant, Talaska and Draisma, 2010), and the latent nodes that a linear system does not need.

A trek goes up some arrows, may cross one bidirected edge, and goes down some arrows. A pair of sets *separates* A
from B if every trek between them meets the first on its way up or the second on its way down. The generic rank of the
covariances between A and B is the least total size of such a pair.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ..errors import GraphError
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Paragraph
from .graph import Graph
from .interop import as_graph
from .structure import closure

# A vertex of the flow network: a node, whether the trek is on its way down, and whether it is leaving the node.
Vertex = tuple[str, bool, bool]


@dataclass(frozen=True, repr=False)
class TrekSeparation(Displayed):
    """A smallest pair of sets that blocks every trek from `rows` to `columns`, on the side of each."""

    rows: tuple[str, ...]
    columns: tuple[str, ...]
    row_side: tuple[str, ...]
    column_side: tuple[str, ...]

    @property
    def rank(self) -> int:
        """The rank of the submatrix of the covariance at generic parameters. It is never larger."""
        return len(self.row_side) + len(self.column_side)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        sets = (self.rows, self.columns, self.row_side, self.column_side)
        rows, columns, first, second = (f"{{{', '.join(nodes)}}}" for nodes in sets)
        yield Paragraph(f"rank {self.rank}: ({first}, {second}) trek-separates {rows} from {columns}")


def trek_separation(graph: Any, rows: Any, columns: Any) -> TrekSeparation:
    """The smallest trek separation of two sets of nodes, which may overlap. It is a minimum cut, so it is fast.

    >>> trek_separation("h -> a; h -> b; h -> c; h -> d", ["a", "b"], ["c", "d"])
    rank 1: ({h}, {}) trek-separates {a, b} from {c, d}
    """
    graph = as_graph(graph)
    graph.topological_order()
    if graph.kind or graph.selection or any(edge.arrow not in ("->", "<->") for edge in graph.edges):
        raise GraphError("trek separation needs a graph with only -> and <-> edges, and no selection node.")
    rows, columns = graph._known(rows), graph._known(columns)
    # The arcs that carry flow, by their heads. Only the arc through a node has a limit, of one.
    flow: dict[Vertex, set[Vertex]] = defaultdict(set)
    while True:
        reached = _search(graph, rows, flow)
        if not (ends := [(node, True, True) for node in columns if (node, True, True) in reached]):
            break
        vertex = ends[0]
        while (previous := reached[vertex]) is not None:
            if vertex in flow[previous]:
                flow[previous].remove(vertex)
            else:
                flow[vertex].add(previous)
            vertex = previous
    cut = [(v, down) for v, down, leaving in reached if not leaving and (v, down, True) not in reached]
    sides = (graph._ordered(v for v, down in cut if down == side) for side in (False, True))
    return TrekSeparation(rows, columns, *sides)


def _search(graph: Graph, rows: Iterable[str], flow: dict[Vertex, set[Vertex]]) -> dict[Vertex, Vertex | None]:
    """The vertices that more flow could reach, each with the one before it."""
    reached: dict[Vertex, Vertex | None] = {(node, False, False): None for node in rows}
    queue = list(reached)
    for vertex in queue:
        node, down, leaving = vertex
        if not leaving:
            onwards = [] if flow[node, down, True] else [(node, down, True)]
        elif down:
            onwards = [(child, True, False) for child in graph._children[node]]
        else:
            onwards = [(parent, False, False) for parent in graph._parents[node]]
            onwards += [(top, True, False) for top in (node, *graph._spouses[node])]
        for following in (*onwards, *sorted(flow[vertex])):
            if following not in reached:
                reached[following] = vertex
                queue.append(following)
    return reached


def pruned(graph: Graph) -> Graph:
    """The graph without the latent nodes that change nothing: its linear system has the same observed covariances.

    - A latent node with no child is dropped.
    - One with a single child merges into it, if one error can stand for both.
    - One that is only a common cause is dropped if its children's errors are correlated already. With two children in
      different districts it becomes a bidirected edge, since a positive definite matrix splits across a bridge.

    >>> pruned(Graph("e -> x -> y; x <- u -> y", latent=["e", "u"]))
    Graph('x -> y; x <-> y')
    """
    parents, children, spouses = (
        {node: dict.fromkeys(relation[node]) for node in graph.nodes}
        for relation in (graph._parents, graph._children, graph._spouses)
    )
    edges = dict.fromkeys(map(tuple, graph.edges))

    def join(u: str, arrow: str, v: str) -> None:
        forwards, backwards = (children, parents) if arrow == "->" else (spouses, spouses)
        if u != v and v not in forwards[u]:
            forwards[u][v] = backwards[v][u] = edges[u, arrow, v] = None

    def absorb(node: str, *, bridges: bool) -> bool:
        below = list(children[node])
        if len(below) == 1:
            own, other = spouses[node].keys(), spouses[below[0]].keys()
            if not (below[0] in own or own <= other or other <= own):
                return False
            for arrow, relation in ("->", parents), ("<->", spouses):
                for source in list(relation[node]):
                    join(source, arrow, below[0])
        elif below and (parents[node] or spouses[node]):
            return False
        elif not all(v in spouses[u] for u, v in combinations(below, 2)):
            if not bridges or len(below) > 2 or below[1] in closure(below[:1], spouses):  # type: ignore[arg-type]
                return False
            join(below[0], "<->", below[1])
        for relation, converse in (parents, children), (children, parents), (spouses, spouses):
            for neighbour in relation.pop(node):
                del converse[neighbour][node]
        return True

    latent = [node for node in reversed(graph.topological_order()) if node in graph.latent]
    # Error terms go first, since a new bidirected edge could stop one from merging.
    for bridges in False, True:
        while len(rest := [node for node in latent if not absorb(node, bridges=bridges)]) < len(latent):
            latent = rest
    return graph._with((edge for edge in edges if edge[0] in parents and edge[2] in parents), parents, kind=None)
