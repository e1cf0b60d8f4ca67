"""The rivals of a public network, and the audit: its time, its error rate and its power."""

import time
from collections.abc import Iterator
from importlib.util import find_spec
from itertools import combinations

import numpy as np

from algstat import Audit, Graph, as_graph, audit, read_graph, read_parameters, rivals

from .harness import Row, cpu_seconds
from .inputs import public_file
from .learning import public_sample

N, NODES, ALPHA, REPLICATES = 5_000, 10, 0.05, 100


def random_system(rng: np.random.Generator, nodes: int, n: int, weight: float = 0.5) -> tuple[Graph, np.ndarray]:
    """A DAG with about 1.3 edges a node, and a sample with weights of either sign within a fifth of `weight`."""
    names, rows, edges = [f"X{i + 1}" for i in range(nodes)], rng.normal(size=(n, nodes)), []
    for parent, child in combinations(rng.permutation(nodes), 2):
        if rng.random() < 2.6 / (nodes - 1):
            rows[:, child] += weight * rng.choice([-1, 1]) * rng.uniform(0.8, 1.2) * rows[:, parent]
            edges.append((names[parent], "->", names[child]))
    return Graph.from_edges(edges, nodes=names), rows


def _tally(found: Audit, truth: Graph) -> tuple[bool, int, int, bool, bool]:
    """Whether a wrong mark is supported; how many right marks are, of those that the truth identifies; and whether
    the skeleton is right, and passes the audit's checks."""
    pattern, wrong, supported, identifiable = truth.cpdag(), False, 0, 0
    for mark in found.marks:
        other = mark.edge.u if mark.at == mark.edge.v else mark.edge.v
        true = (
            "arrowhead" if other in pattern.parents(mark.at) else "tail" if other in pattern.children(mark.at) else None
        )
        is_right = true is not None and mark.claimed == true
        wrong |= mark.status == "supported" and not is_right
        supported += is_right and mark.status == "supported"
        identifiable += is_right
    has_skeleton = all(found.given.adjacencies(node) == truth.adjacencies(node) for node in truth.nodes)
    return wrong, supported, identifiable, has_skeleton, found.skeleton_fits == found.consistent == True  # noqa: E712


def _simulation(n: int, weight: float) -> Iterator[Row]:
    rng = np.random.default_rng(2027)
    sources = {"the true DAG": lambda dag, rows: dag}
    if find_spec("causallearn"):
        from causallearn.search.ConstraintBased.PC import pc

        sources["PC's output"] = lambda dag, rows: as_graph(pc(rows, 0.01, show_progress=False))
    cases = [random_system(rng, NODES, n, weight) for _ in range(REPLICATES)]
    for source, make in sources.items():
        graphs, start = [make(dag, rows) for dag, rows in cases], time.process_time()
        audits = [
            audit(graph, rows, variables=dag.nodes, alpha=ALPHA)
            for graph, (dag, rows) in zip(graphs, cases, strict=True)
        ]
        seconds = (time.process_time() - start) / REPLICATES
        tallies = np.array([_tally(found, dag) for found, (dag, _) in zip(audits, cases, strict=True)])
        wrong, supported, identifiable, has_skeleton, passes = tallies.T
        note = (
            f"{supported.sum() / identifiable.sum():.0%} of the right identifiable marks supported; "
            f"a wrong mark supported in {wrong @ has_skeleton} of {has_skeleton.sum()} samples with the right skeleton"
        )
        if not has_skeleton.all():
            note += f", and in {wrong @ (1 - has_skeleton)} of the {REPLICATES - has_skeleton.sum()} others"
            note += f" ({wrong @ ((1 - has_skeleton) * passes)} where the audit's own checks passed)"
        yield Row(f"Audit of {source}: {NODES} nodes, n = {n:,}, weights near {weight}", seconds, note=note)


def run() -> Iterator[Row]:
    if path := public_file("ecoli70.json"):
        graph, parameters, start = read_graph(path), read_parameters(path), time.process_time()
        count = len(rivals(graph, truth=parameters).to_frame())
        yield Row(
            "Rivals of ecoli70, with sample sizes", time.process_time() - start, "about 10 s", note=f"{count:,} rivals"
        )
    # Sachs and others' data have 7,466 rows.
    for name, n, target in ("sachs", 7_466, "about 10 s"), ("alarm", N, ""):
        if case := public_sample(name, n):
            (dag, rows), start = case, time.process_time()
            marks = [mark for mark in audit(dag, rows, variables=dag.nodes).marks if mark.identifiable]
            note = f"{sum(mark.status == 'supported' for mark in marks)} of {len(marks)} identifiable marks supported"
            work = f"Audit of {name} ({len(dag.nodes)} nodes), on {n:,} rows simulated from the network"
            yield Row(work, time.process_time() - start, target, note=note)
    dag, rows = random_system(np.random.default_rng(50), 50, N)
    yield Row("Audit of a Gaussian DAG on 50 nodes", cpu_seconds(lambda: audit(dag, rows, variables=dag.nodes)))
    yield from _simulation(N, 0.5)
    yield from _simulation(2_000, 0.3)
