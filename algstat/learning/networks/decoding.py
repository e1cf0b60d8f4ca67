"""From the non-zero interactions to a class of graphs (Evans, section 7.2 and remark C.1).

The tangent space of a MAG's model at independence is spanned by the interactions that no separation forbids. Its
pairs are the edges. Among triples that are not triangles, it has the unshielded colliders, and the ends of each
discriminating path with the node that is a collider on it.
"""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

from ...errors import GraphError
from ...graphs import Graph, pag
from ...graphs.names import as_list, as_names
from ...inference.arguments import checked_between
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Picture
from ..inputs import one_of
from .dags import in_order
from .heads import interactions_of
from .mags import climb, new_marks

# The size of each non-zero interaction.
Pattern = Mapping[frozenset[str], float]


def class_of(member: Graph, kind: str) -> Graph:
    return member.cpdag() if kind == "dag" else member.pag()


def nearest_dag(variables: Sequence[str], pattern: Pattern) -> Graph:
    """Remove sinks one by one, each time the one that breaks least of the pattern. Exact if any DAG has the pattern."""
    around: dict[str, list[str]] = {v: [] for v in variables}
    for u, v in combinations(variables, 2):
        if frozenset((u, v)) in pattern:
            around[u].append(v)
            around[v].append(u)
    unshielded = [
        (a, b, c, pattern.get(frozenset((a, b, c)), 0.0))
        for b in variables
        for a, c in combinations(around[b], 2)
        if c not in around[a]
    ]
    # A collider that the pattern lacks counts as much as the weakest term that it has.
    unwanted = min(pattern.values(), default=1.0)
    edges, left = [], list(variables)
    while left:
        cost = dict.fromkeys(reversed(left), 0.0)
        for a, b, c, size in unshielded:
            cost[a] += size
            cost[c] += size
            cost[b] += 0 if size else unwanted
        sink = min(cost, key=cost.__getitem__)
        left.remove(sink)
        edges += [(u, "->", sink) for u in around[sink] if u in cost]
        unshielded = [triple for triple in unshielded if sink not in triple]
    return in_order(edges, variables)


def conflicts(mag: Graph, pattern: Pattern) -> set[frozenset[str]]:
    """The pairs, and the triples but triangles, that are in only one of the pattern and the graph's tangent space."""
    different = interactions_of(mag, 3).symmetric_difference(s for s in pattern if len(s) <= 3)
    return {s for s in different if len(s) == 2 or not all(mag.adjacent(*pair) for pair in combinations(s, 2))}


def nearest_mag(variables: Sequence[str], pattern: Pattern) -> Graph:
    """The MAG with the pattern if there is one; otherwise the nearest that a search from `nearest_dag` finds."""
    dag = nearest_dag(variables, pattern)
    heads = {
        (end, b)
        for b in variables
        for a, c in combinations(dag.adjacencies(b), 2)
        if not dag.adjacent(a, c) and frozenset((a, b, c)) in pattern
        for end in (a, c)
    }
    edges = [
        (u, ("<" if (v, u) in heads else "o") + "-" + (">" if (u, v) in heads else "o"), v) for u, _, v in dag.edges
    ]
    try:
        marked = Graph.from_edges(edges, nodes=variables, kind="pag")
        mag = pag.of_pattern(marked, lambda *triple: frozenset(triple) in pattern).member()
    except GraphError:
        mag = dag
    start = min(
        (dag, mag), key=lambda graph: (any(e.arrow == "--" for e in graph.edges), len(conflicts(graph, pattern)))
    )
    if not conflicts(start, pattern):
        return start
    return climb(start, lambda graph: -len(conflicts(graph, pattern)), new_marks, least_gain=0.5)


def nearest(variables: Sequence[str], pattern: Pattern, kind: str) -> Graph:
    return nearest_dag(variables, pattern) if kind == "dag" else nearest_mag(variables, pattern)


def named_conflicts(mag: Graph, pattern: Pattern) -> tuple[tuple[str, ...], ...]:
    return tuple(sorted(tuple(name for name in mag.nodes if name in term) for term in conflicts(mag, pattern)))


def about_conflicts(terms: Sequence[Sequence[str]]) -> Iterator[Fragment]:
    if terms:
        names = "; ".join(", ".join(term) for term in terms)
        yield Paragraph(f"No graph has the pattern. This one differs from it in the terms for {names}.")


@dataclass(frozen=True, repr=False)
class Decoding(Displayed):
    """The class that a pattern of interactions names. `conflicts` are the terms on which the two differ."""

    graph: Graph
    conflicts: tuple[tuple[str, ...], ...]

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Decoded {str(self.graph.kind).upper()}")
        yield Paragraph(self.graph)
        yield from about_conflicts(self.conflicts)
        yield Picture(self.graph)


def decode(interactions: Any, kind: str = "dag", *, variables: Any = ()) -> Decoding:
    """The class of DAGs or MAGs whose tangent space has these two- and three-way interactions.

    `interactions` are sets of names, or a mapping from those to their sizes. `variables` may add isolated nodes.
    Where no graph has the pattern, the result keeps its pairs and lists the triples that it could not follow.

    >>> decode([("a", "b"), ("b", "c"), ("a", "b", "c")])
    Decoded CPDAG
    a -> b; c -> b
    >>> decode([("a", "b"), ("b", "c"), ("c", "d"), ("d", "a")]).conflicts
    (('a', 'c', 'd'),)
    """
    one_of("kind", kind, "dag", "mag")
    terms = as_list(interactions, "interactions are sets of names, or a mapping from those to numbers")
    sizes: dict[tuple[str, ...], float] = {}
    for term in terms:
        size = checked_between(interactions[term], "A size", -math.inf) if isinstance(interactions, Mapping) else 1
        own = as_names(as_list(getattr(term, "names", term), "an interaction is a set of names"))
        sizes[own] = max(abs(size), sizes.get(own, 0))
    names = tuple(dict.fromkeys(as_names(variables) + tuple(name for term in sizes for name in term)))
    pattern = {frozenset(term): size for term, size in sizes.items() if size and len(term) > 1}
    member = nearest(names, pattern, kind)
    return Decoding(class_of(member, kind), named_conflicts(member, pattern))
