"""Questions about graphs, beside networkx, pgmpy and causal-learn, on random DAGs with three edges for two nodes."""

import importlib.util
import random
import warnings
from collections.abc import Iterator
from itertools import combinations

import networkx

from algstat import Graph

from .harness import Row, cpu_seconds

QUERIES = 200


def random_dag_text(nodes: int, seed: int) -> str:
    rng = random.Random(seed)
    pairs = {tuple(sorted(rng.sample(range(nodes), 2))) for _ in range(3 * nodes // 2)}
    return "\n".join([*map(str, range(nodes)), *(f"{u} -> {v}" for u, v in sorted(pairs))])


def separation_rows(nodes: int) -> Iterator[Row]:
    graph, rng = Graph(random_dag_text(nodes, seed=nodes)), random.Random(1)
    peer = graph.to_networkx()
    count = QUERIES if nodes <= 1000 else QUERIES // 10
    picks = [rng.sample(graph.nodes, 2 + nodes // 20) for _ in range(count)]
    queries = [({a}, {b}, set(given)) for a, b, *given in picks]
    answers = [bool(graph.separated(*query)) for query in queries]
    assert answers == [networkx.is_d_separator(peer, *query) for query in queries]
    yield Row(
        f"One separation query, {nodes:,} nodes",
        cpu_seconds(lambda: [graph.separated(*query) for query in queries], repeat=3) / count,
        "twice as fast" if nodes == 1000 else "",
        "networkx is_d_separator",
        cpu_seconds(lambda: [networkx.is_d_separator(peer, *query) for query in queries], repeat=3) / count,
        f"mean of {count}, given 5% of the nodes; {sum(answers)} separated",
    )
    yield Row(
        f"One minimal separator, {nodes:,} nodes",
        cpu_seconds(lambda: [graph.separator(a, b) for a, b, _ in queries], repeat=3) / count,
        peer="networkx find_minimal_d_separator",
        peer_seconds=cpu_seconds(lambda: [networkx.find_minimal_d_separator(peer, a, b) for a, b, _ in queries])
        / count,
    )


def cpdag_row(nodes: int) -> Row:
    text = random_dag_text(nodes, seed=2)
    ours = cpu_seconds(lambda: Graph(text).cpdag(), repeat=3)
    work = f"From text to the CPDAG, {nodes:,} nodes"
    if not importlib.util.find_spec("pgmpy"):
        return Row(work, ours)
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.base import DAG

        peer = DAG([(u, v) for u, _, v in Graph(text).edges])
        return Row(work, ours, peer="pgmpy DAG.to_pdag", peer_seconds=cpu_seconds(peer.to_pdag, repeat=2))


def pag_row(nodes: int, *, with_peer: bool) -> Row:
    text, latent = random_dag_text(nodes, seed=3), [str(node) for node in range(0, nodes, 5)]
    ours = cpu_seconds(lambda: Graph(text, latent).pag(), repeat=3)
    work = f"From text to the PAG, {nodes:,} nodes, a fifth of them latent"
    if not with_peer or not importlib.util.find_spec("causallearn"):
        return Row(work, ours)
    from causallearn.graph.Dag import Dag
    from causallearn.graph.GraphNode import GraphNode
    from causallearn.utils.DAG2PAG import dag2pag

    graph = Graph(text)
    named = {node: GraphNode(node) for node in graph.nodes}
    peer = Dag(list(named.values()))
    for u, _, v in graph.edges:
        peer.add_directed_edge(named[u], named[v])
    theirs = cpu_seconds(lambda: dag2pag(peer, [named[node] for node in latent]))
    return Row(work, ours, peer="causal-learn dag2pag", peer_seconds=theirs)


def run() -> Iterator[Row]:
    for nodes in 100, 1000, 10_000:
        yield from separation_rows(nodes)
    yield cpdag_row(1000)
    yield pag_row(12, with_peer=True)
    yield pag_row(1000, with_peer=False)
    rng = random.Random(6)
    dense = "; ".join(f"{u} -> {v}" for u, v in combinations(range(100), 2) if rng.random() < 0.95)
    yield Row(
        "From text to the PAG, 100 nodes with 95% of all edges", cpu_seconds(lambda: Graph(dense).pag(), repeat=2)
    )
    yield Row("Parsing a graph on four nodes", cpu_seconds(lambda: Graph("1 -> 2 <-> 3 <-> 4; 2 -> 4"), repeat=200))
    text = random_dag_text(6700, seed=4)
    yield Row("Parsing 10,000 edges", cpu_seconds(lambda: Graph(text), repeat=3))
    for nodes in 50, 500:
        yield Row(f"Drawing a graph as SVG, {nodes} nodes", cpu_seconds(Graph(random_dag_text(nodes, seed=5)).svg))
