"""Graphs for the benchmarks: generated ones, and the public networks that pgmpy ships."""

import gzip
import importlib.util
import random
from itertools import combinations, islice
from pathlib import Path

from algstat import Edge, Graph, parse_graph


def discriminating_pair(k: int) -> list[str]:
    """Evans's G_k and G'_k."""
    shared = [f"{i} <-> {i + 1}" for i in range(1, k)] + [f"{i} -> {k + 1}" for i in range(2, k)]
    return ["; ".join([*shared, f"{k} {arrow} {k + 1}"]) for arrow in ("<->", "->")]


def public_file(name: str) -> Path | None:
    pgmpy = importlib.util.find_spec("pgmpy")
    return Path(pgmpy.origin).parent / "utils" / "example_models" / name if pgmpy and pgmpy.origin else None


def public_network(name: str) -> Graph | None:
    if (path := public_file(name)) is None:
        return None
    content = path.read_bytes()
    return parse_graph((gzip.decompress(content) if path.suffix == ".gz" else content).decode())


def random_mag(rng: random.Random, nodes: int, arrows: float, bidirected: float = 0.0) -> Graph:
    """The MAG of a random mixed graph with about this many edges of each kind for each node."""
    pairs = list(combinations(range(1, nodes + 1), 2))
    edges = [(u, "->", v) for u, v in rng.sample(pairs, min(round(arrows * nodes), len(pairs)))]
    edges += [(u, "<->", v) for u, v in rng.sample(pairs, round(bidirected * nodes))]
    return Graph.from_edges(edges, nodes=range(1, nodes + 1)).to_mag()


def remarked(rng: random.Random, mag: Graph, changes: int) -> Graph:
    """A MAG with the same skeleton, after this many random changes to an edge's marks."""
    for _ in range(50 * changes):
        edges = list(mag.edges)
        if not changes or not edges:
            break
        u, _, v = edges.pop(rng.randrange(len(edges)))
        graph = Graph.from_edges([*edges, (u, rng.choice(["->", "<-", "<->"]), v)], nodes=mag.nodes)
        if graph != mag and graph.is_ancestral() and graph.is_maximal():
            mag, changes = graph, changes - 1
    return mag


def reversals(rng: random.Random, dag: Graph, count: int) -> list[Graph]:
    """DAGs that differ from this one in the direction of one edge, and are not equivalent to it."""

    def turned(edge: Edge) -> Graph:
        edges = [(edge.v, "->", edge.u) if other == edge else other for other in dag.edges]
        return Graph.from_edges(edges, nodes=dag.nodes, levels=dag.levels)

    graphs = map(turned, rng.sample(dag.edges, len(dag.edges)))
    return list(islice((graph for graph in graphs if graph.is_dag() and not graph.markov_equivalent(dag)), count))
