"""The lists of independences that a maximal ancestral graph implies."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import combinations
from typing import TYPE_CHECKING

from ..errors import GraphError, LimitError
from ..progress import progress
from .equivalence import missing_edge_statement
from .independences import Independence, Independences
from .separation import blanket, minimal_separators
from .structure import closure

if TYPE_CHECKING:
    from .graph import Graph

MAX_STATEMENTS = 200_000
MAX_NAMES_LISTED = 10_000_000
_LISTED_AT_ONCE = 60


def _check_size(statements: int, names: int = 0) -> None:
    if statements > MAX_STATEMENTS or names > MAX_NAMES_LISTED:
        raise LimitError(
            f"listing these independences takes more than {MAX_STATEMENTS:,} statements or {MAX_NAMES_LISTED:,} names. "
            "Ask for single ones with separated() or separator()."
        )


def _missing_edges(mag: Graph) -> Iterator[tuple[str, str]]:
    _check_size(len(mag.nodes) * (len(mag.nodes) - 1) // 2 - len(mag.edges))
    return ((u, v) for u, v in combinations(mag.nodes, 2) if v not in mag._marks[u])


def _pairwise(mag: Graph) -> Iterator[Independence]:
    return (missing_edge_statement(mag, u, v) for u, v in _missing_edges(mag))


def _anterior(mag: Graph) -> Iterator[Independence]:
    return (Independence(u, v, mag._ordered(mag.anterior((u, v)) - {u, v})) for u, v in _missing_edges(mag))


def _minimal(mag: Graph) -> Iterator[Independence]:
    for u, v in _missing_edges(mag):
        for separator in minimal_separators(mag, u, v, (), mag._index):
            yield Independence(u, v, mag._ordered(separator))


def _local(mag: Graph) -> Iterator[Independence]:
    """The ordered local property (Richardson, 2003), on the largest ancestral set that gives each blanket."""
    order = mag.topological_order()
    undirected = frozenset(node for node in order if mag._neighbours[node])
    for position, node in enumerate(order):
        queue = [undirected if node in undirected else frozenset(order[: position + 1])]
        seen = set(queue)
        largest: dict[frozenset[str], frozenset[str]] = {}
        for inside in queue:
            around = blanket(mag, node, inside)
            # A union of ancestral sets can have a larger blanket than either, so take only what is safe.
            if inside > largest.get(around, frozenset()):
                largest[around] = inside
            elif not inside <= largest[around] and (rest := inside - around - {node}):
                yield Independence(node, mag._ordered(rest), mag._ordered(around))
            for other in mag._ordered(closure([node], mag._spouses, within=inside)):
                smaller = inside - closure([other], mag._children)
                if node in smaller and smaller not in seen:
                    seen.add(smaller)
                    queue.append(smaller)
                    _check_size(len(queue), len(queue) * position)
        for around, inside in largest.items():
            if rest := inside - around - {node}:
                yield Independence(node, mag._ordered(rest), mag._ordered(around))


_KINDS: dict[str, Callable[[Graph], Iterator[Independence]]] = {
    "pairwise": _pairwise,
    "anterior": _anterior,
    "minimal": _minimal,
    "local": _local,
}


def implied_independences(mag: Graph, kind: str) -> Independences:
    if not isinstance(kind, str) or kind not in _KINDS:
        raise GraphError(f"kind must be one of {', '.join(_KINDS)}, not {kind!r}.")
    found, statements, names = _KINDS[kind](mag), [], 0
    for statement in progress(found, "listing", unit=" statements") if len(mag.nodes) > _LISTED_AT_ONCE else found:
        statements.append(statement)
        names += len(statement.variables)
        _check_size(len(statements), names)
    return Independences(statements, variables=mag.nodes)
