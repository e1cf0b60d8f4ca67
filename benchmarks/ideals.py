"""Vanishing ideals of random graphs with 2n - 4 edges and of one factor, against Macaulay2's best way for each.

Our times are for the whole call, with minimal generators as SymPy expressions and any child process. Macaulay2's are
for the ideal alone, after start-up.
"""

import os
import random
import shutil
import subprocess
from collections.abc import Iterator
from itertools import combinations
from unittest import mock

from algstat import Graph, UndecidedError, gaussian

from .harness import Row, cpu_seconds

SEEDS = range(4)
# Each side is stopped after this many seconds on one graph, and is then counted as having taken that long.
LIMIT = 3


def random_graph(nodes: int, seed: int, *, mixed: bool) -> Graph:
    pairs = random.Random(f"{nodes} {seed}").sample(list(combinations(range(1, nodes + 1), 2)), 2 * nodes - 4)
    edges = [(u, "<->" if mixed and k % 4 == 0 else "->", v) for k, (u, v) in enumerate(pairs)]
    return Graph.from_edges(edges, nodes=range(1, nodes + 1))


def _by_elimination(graph: Graph) -> tuple[str, str]:
    arrows = ",".join(f"{{{u},{v}}}" for u, _, v in graph.edges)
    setup = f'needsPackage "GraphicalModels"; R = gaussianRing digraph(toList(1..{len(graph.nodes)}), {{{arrows}}});'
    return setup, "gaussianVanishingIdeal(R, OldVersion => true)"


def _by_graded_kernel(graph: Graph) -> tuple[str, str]:
    """The kernel of the map by treks, in which each covariance has the degree of its two nodes."""
    order, seen = graph.topological_order(), graph.observed
    # A node's degree is above those of its parents, so that every parameter has a positive degree.
    size = dict.fromkeys(graph.latent, 0)
    for node in (node for node in order if node in seen):
        size[node] = 1 + max(map(size.get, graph.parents(node)), default=0)
    edges = [*graph.edges, *((v, "<->", v) for v in seen)]
    degrees = [size[v] - size[u] if arrow == "->" else size[u] + size[v] for u, arrow, v in edges]
    lines = [f"P = QQ[t_0..t_{len(edges) - 1}, Degrees => {{{','.join(map(str, degrees))}}}];"]
    lines.append(f"L = mutableMatrix(P, {len(order)}, {len(order)}); W = mutableIdentity(P, {len(order)});")
    for k, (u, arrow, v) in enumerate(edges):
        i, j = order.index(u), order.index(v)
        lines.append(f"L_({i},{j}) = t_{k};" if arrow == "->" else f"W_({i},{j}) = t_{k}; W_({j},{i}) = t_{k};")
    pairs = [(u, v) for u in seen for v in seen if order.index(u) <= order.index(v)]
    images = ",".join(f"C_({order.index(u)},{order.index(v)})" for u, v in pairs)
    lines += [
        f"A = sum({len(order)}, k -> (matrix L)^k); C = transpose A * matrix W * A;",
        f"R = QQ[s_1..s_{len(pairs)}, Degrees => {{{','.join(str(size[u] + size[v]) for u, v in pairs)}}}];",
        f"f = map(P, R, {{{images}}});",
    ]
    return " ".join(lines), "ker f"


def _macaulay2(setup: str, work: str) -> float:
    timed = f"start = cpuTime(); print(try (alarm {LIMIT}; {work}; alarm 0; cpuTime() - start) else {LIMIT}); exit 0"
    command = ["M2", "--silent", "-q", "--stop", "-e", f"{setup} {timed}"]
    try:
        return min(float(subprocess.run(command, capture_output=True, check=True, timeout=3 * LIMIT).stdout), LIMIT)
    except subprocess.TimeoutExpired:
        return LIMIT


def _seconds(graph: Graph) -> float:
    try:
        return cpu_seconds(lambda: list(gaussian(graph).vanishing_ideal(budget=LIMIT)))
    except UndecidedError:
        return LIMIT


def _row(work: str, graphs: list[Graph]) -> Row:
    ours = list(map(_seconds, graphs))
    with mock.patch.dict(os.environ, PATH=""):
        alone = [LIMIT if seconds == LIMIT else _seconds(graph) for graph, seconds in zip(graphs, ours, strict=True)]
    if not shutil.which("M2"):
        return Row(work, sum(ours), note=f"{ours.count(LIMIT)} stopped at {LIMIT} s; without Singular {sum(alone):.2g}")
    is_dag = all(graph.is_dag() and not graph.latent for graph in graphs)
    theirs = [_macaulay2(*(_by_elimination if is_dag else _by_graded_kernel)(graph)) for graph in graphs]
    kept = [times for times in zip(ours, alone, theirs, strict=True) if min(times) < LIMIT]
    ours, alone, theirs = ([times[column] for times in kept] for column in range(3))
    notes = [f"without Singular {sum(alone):.2g}"]
    stopped = {
        "by both, and left out": len(graphs) - len(kept),
        "by us": ours.count(LIMIT),
        "by the peer": theirs.count(LIMIT),
    }
    notes += [f"{count} not finished in {LIMIT} s {who}" for who, count in stopped.items() if count]
    peer = "Macaulay2, " + ("OldVersion" if is_dag else "graded kernel")
    return Row(work, sum(ours), "half the peer's time", peer, sum(theirs), "; ".join(notes))


def run() -> Iterator[Row]:
    list(gaussian("a -> b -> c").vanishing_ideal())
    for nodes in 7, 8:
        for kind in "DAGs", "mixed graphs":
            graphs = [random_graph(nodes, seed, mixed=kind != "DAGs") for seed in SEEDS]
            yield _row(f"Ideals of {len(graphs)} random {kind} on {nodes} nodes", graphs)
    factor = Graph.from_edges([("h", "->", i) for i in range(1, 8)], latent="h")
    yield _row("Ideal of one factor with 7 indicators", [factor])
