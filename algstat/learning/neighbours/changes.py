"""A change to a member of a class, and the few variables on which it makes a difference."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import combinations

from ...errors import LimitError
from ...graphs import Edge, Graph

# The members of a chain component of a DAG, or of the class of a MAG, times the changes to try on each.
MAX_CANDIDATES = 20_000_000
MAX_MEMBERS = 50_000


def most_members(changes_to_each: int) -> int:
    return max(min(MAX_CANDIDATES // max(changes_to_each, 1), MAX_MEMBERS), 1)


def require_members(count: int, most: int) -> None:
    if count > most:
        raise LimitError(
            f"The class has too many members: over {most:,}, which is the limit for so many edges. "
            "Pass whole_class=False to change only the graph given, or try changes=1."
        )


@dataclass(frozen=True)
class Change:
    """The edges `old` of a member become `new`, or one is removed. `same_colliders` is about the unshielded ones."""

    member: Graph
    old: tuple[Edge, ...]
    new: tuple[Edge, ...]
    same_colliders: bool = False

    def result(self) -> Graph:
        kept = [edge for edge in self.member.edges if edge not in self.old]
        return Graph.from_edges([*kept, *self.new], nodes=self.member.nodes, levels=self.member.levels)

    def reduced(self) -> tuple[Graph, Graph]:
        """Both graphs on fewer nodes, with the same likelihood ratio; the first holds the member's margins.

        The likelihood is a product over districts, each given its parents. Keep the districts that differ, and what
        lies between them; then join their other parents to each other, which leaves those unconstrained.
        """
        graphs = self.member, self.result()

        def closure(start: Iterable[str], *steps: Callable[[Graph, str], frozenset[str]]) -> set[str]:
            found, size = set(start), 0
            while len(found) > size:
                size = len(found)
                found.update(*[step(graph, node) for node in found for graph in graphs for step in steps])
            return found

        ends = [end for u, arrow, v in self.old + self.new for end in ((v,) if arrow == "->" else (u, v))]
        sideways = Graph.spouses, Graph.neighbours
        kept = closure(ends, Graph.parents, *sideways) & closure(ends, Graph.children, *sideways)
        given = {parent for node in kept for graph in graphs for parent in graph.parents(node)} - kept
        nodes = [node for node in self.member.nodes if node in kept or node in given]
        complete = [(u, "->", v) for u, v in combinations([node for node in nodes if node in given], 2)]
        levels = {node: count for node, count in self.member.levels.items() if node in nodes}
        first, second = (
            Graph.from_edges(complete + [edge for edge in graph.edges if edge.v in kept], nodes=nodes, levels=levels)
            for graph in graphs
        )
        return first, second

    def description(self, original: Graph) -> str:
        """The change, with the edges beside it in which the member differs from the `original`."""
        ends = {end for u, _, v in self.old for end in (u, v)}
        beside = [edge for edge in self.member.edges if edge.u in ends or edge.v in ends]
        context = "; ".join(str(edge) for edge in beside if edge not in self.old and edge not in original.edges)
        text = "; ".join(map(str, self.new)) if self.new else f"without {self.old[0]}"
        return f"{text} (with {context})" if context else text
