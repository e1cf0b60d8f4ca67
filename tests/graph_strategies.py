"""Graphs for tests: all the small ones, seeded random ones, and Hypothesis strategies. Nodes are "1" to "n"."""

from functools import cache
from itertools import combinations, product

from hypothesis import strategies as st

from algstat.graphs import Graph


def node_names(n):
    return [str(i) for i in range(1, n + 1)]


def all_graphs(n, arrows):
    """Every graph with at most one edge, of the given kinds, between each pair."""
    nodes = node_names(n)
    pairs = list(combinations(nodes, 2))
    for choice in product((None, *arrows), repeat=len(pairs)):
        yield Graph.from_edges([(u, a, v) for (u, v), a in zip(pairs, choice, strict=True) if a], nodes=nodes)


@cache
def all_dags(n):
    return tuple(graph for graph in all_graphs(n, ("->", "<-")) if graph.is_dag())


@cache
def all_mags(n, undirected=False):
    arrows = ("->", "<-", "<->", "--") if undirected else ("->", "<-", "<->")
    return tuple(graph for graph in all_graphs(n, arrows) if graph.is_ancestral() and graph.is_maximal())


def random_admg(rng, n, density=0.4, bidirected=0.25):
    """`rng` is a `random.Random` or a NumPy generator. Bows may occur."""
    order = sorted(node_names(n), key=lambda _: rng.random())
    chances = {"->": density, "<->": bidirected}
    edges = [(u, arrow, v) for u, v in combinations(order, 2) for arrow, p in chances.items() if rng.random() < p]
    return Graph.from_edges(edges, nodes=node_names(n))


def random_dag(rng, n, density=0.4):
    return random_admg(rng, n, density, bidirected=0)


def random_mag(rng, n, density=0.3, bidirected=0.2, undirected=0):
    """A MAG whose first `undirected` nodes, in a topological order, have only undirected edges among them."""
    return _with_undirected_part(random_admg(rng, n, density, bidirected), undirected).to_mag()


def _with_undirected_part(admg, size):
    part = set(admg.topological_order()[:size])
    edges = [
        (u, "--" if v in part else arrow, v) for u, arrow, v in admg.edges if arrow == "->" or part.isdisjoint((u, v))
    ]
    return Graph.from_edges(edges, nodes=admg.nodes)


@st.composite
def _graphs(draw, min_nodes, max_nodes, choices):
    nodes = node_names(draw(st.integers(min_nodes, max_nodes)))
    pairs = combinations(draw(st.permutations(nodes)), 2)
    edges = [(u, arrow, v) for u, v in pairs for arrow in draw(st.sampled_from(choices))]
    return Graph.from_edges(edges, nodes=nodes)


def dags(min_nodes=2, max_nodes=6):
    return _graphs(min_nodes, max_nodes, [(), ("->",)])


def admgs(min_nodes=2, max_nodes=6, bows=True):
    choices = [(), (), (), ("->",), ("->",), ("<->",), ("<->",)]
    return _graphs(min_nodes, max_nodes, [*choices, ("->", "<->")] if bows else choices)


@st.composite
def mags(draw, min_nodes=2, max_nodes=6, undirected=False):
    admg = draw(admgs(min_nodes, max_nodes, bows=False))
    return _with_undirected_part(admg, draw(st.integers(0, len(admg.nodes))) if undirected else 0).to_mag()
