"""What an audit starts from: the marks that a graph claims, and the background knowledge."""

from collections.abc import Mapping, Set
from typing import Any

from ...errors import GraphError
from ...graphs import Graph, as_graph
from ...graphs.edges import CIRCLE, HEAD, MARKS
from ...graphs.names import as_list, as_names, written_list
from .marks import Contradiction, Heads, Marks, Setting, deduce


def kind_of(graph: Graph) -> str:
    """Undeclared lines are taken for those of a CPDAG, as learning programs write them."""
    if graph.kind:
        return {"cpdag": "dag", "pag": "mag"}[graph.kind]
    return "dag" if all(edge.arrow in ("->", "--") for edge in graph.edges) else "mag"


def shown_marks(graph: Graph) -> Heads:
    """The marks that a graph draws. The lines of a CPDAG, and pairs with two edges, have none."""
    heads: Heads = {}
    doubled = set()
    for u, arrow, v in graph.edges:
        doubled |= {(u, v), (v, u)} & heads.keys()
        if arrow != "--" or kind_of(graph) == "mag":
            ends = zip(((v, u), (u, v)), MARKS[arrow], strict=True)
            heads |= {end: mark == HEAD for end, mark in ends if mark != CIRCLE}
    return {end: head for end, head in heads.items() if end not in doubled}


def implied_marks(setting: Setting, shown: Heads) -> Heads | None:
    """The marks of the given graph's class, narrowed by the knowledge; None if no graph is left."""
    verdicts = {(x, b, y): bool(shown.get((x, b)) and shown.get((y, b))) for x, b, y in setting.unshielded()}
    verdicts |= {(x, b, y): shown[y, b] for x, b, y in setting.discriminable() if (y, b) in shown}
    try:
        return deduce(setting, verdicts).heads
    except Contradiction:
        return None


def _later(graph: Graph, tiers: Any) -> dict[str, frozenset[str]]:
    """For each node, those in later tiers."""
    if isinstance(tiers, Set | Mapping):
        raise GraphError(f"tiers are a list of sets of nodes, the earliest first, not a {type(tiers).__name__}.")
    groups = [as_names(group) for group in as_list(tiers, "tiers are a list of sets of nodes, the earliest first")]
    tier = {node: position for position, group in enumerate(groups) for node in group}
    if len(tier) < sum(map(len, groups)):
        raise GraphError("a node cannot be in two tiers.")
    if unknown := tier.keys() - set(graph.nodes):
        raise GraphError(f"the tiers name {written_list(sorted(unknown))}, which the graph lacks.")
    return {u: frozenset(v for v in tier if tier[v] > tier.get(u, len(groups))) for u in graph.nodes}


def _known_arrows(graph: Graph, arrows: Any) -> tuple[tuple[str, str], ...]:
    if isinstance(arrows, str | Graph):
        edges = as_graph(arrows).edges
    else:
        listed = as_list(arrows, "arrows are text or a list of pairs")
        ends = [as_list(edge, "a known arrow is a pair of nodes") for edge in listed]
        edges = Graph.from_edges((edge[0], "->", edge[1]) if len(edge) == 2 else edge for edge in ends).edges
    if wrong := [edge for edge in edges if edge.arrow != "->" or not graph.adjacent(edge.u, edge.v)]:
        raise GraphError(f"a known arrow must direct an edge of the graph, but {wrong[0]} does not.")
    return tuple((u, v) for u, _, v in edges)


def known_marks(graph: Graph, kind: str, tiers: Any, arrows: Any, selected: bool = False) -> Marks:
    """The marks on the graph's skeleton that follow from the knowledge alone. `selected` allows lines in any MAG."""
    around = {u: tuple(v for v in graph.nodes if graph.adjacent(u, v)) for u in graph.nodes}
    lines = kind == kind_of(graph) == "mag" and (selected or any(edge.arrow in ("--", "o--") for edge in graph.edges))
    try:
        return deduce(Setting(around, kind, lines, _later(graph, tiers), _known_arrows(graph, arrows)), {})
    except Contradiction:
        raise GraphError("the background knowledge contradicts itself: the tiers and arrows make a cycle.") from None
