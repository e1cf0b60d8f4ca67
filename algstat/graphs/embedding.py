"""Whether one graph is a part of another, whatever their latent nodes are called."""

from collections.abc import Iterator
from itertools import islice

from .graph import Graph

# It also keeps the recursion shallow.
MOST_RENAMINGS = 500


def embeddings(small: Graph, large: Graph) -> Iterator[dict[str, str]]:
    """One-to-one maps between the latent nodes, under which each edge of `small` is one of `large`.

    Both graphs have only arrows and bidirected edges, and the same observed nodes. The search is not exhaustive.
    """
    fixed = {node: node for node in small.observed}

    def fits(node: str, image: str, known: dict[str, str]) -> bool:
        relations = (Graph.parents, Graph.children, Graph.spouses)
        return all(known[v] in near(large, image) for near in relations for v in near(small, node) if v in known)

    def extended(known: dict[str, str], rest: tuple[str, ...]) -> Iterator[dict[str, str]]:
        yield known
        for image in large._ordered(large.latent.difference(known.values())) if rest else ():
            if fits(rest[0], image, known):
                yield from extended(known | {rest[0]: image}, rest[1:])

    if len(small.latent) <= len(large.latent) and all(fits(node, node, fixed) for node in fixed):
        partial = islice(extended(fixed, small._ordered(small.latent)), MOST_RENAMINGS)
        yield from (known for known in partial if len(known) == len(small.nodes))
