"""Recovery of random binary networks, beside causal-learn's PC and GES on the same samples."""

import time
import warnings
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from itertools import combinations

import numpy as np

from algstat import Graph, as_graph, covariance_lasso, lasso_path, learn_network, selection_bias

from .harness import Row, cpu_seconds

N = 5_000
# The largest term in a node's log odds, and whether its parents interact.
SETTINGS = {"near uniform": (0.25, True), "near uniform, additive": (0.4, False), "far from uniform": (1.5, False)}
# How many networks of each size. GES takes nearly all the time, so the first setting alone has more of the largest.
NETWORKS = {4: 20, 7: 10, 10: 6}
MORE = {("near uniform", 10): 30}


def random_network(rng: np.random.Generator, nodes: int, effect: float, interact: bool) -> tuple[Graph, np.ndarray]:
    """The CPDAG of a random DAG with about one edge a node and at most three parents, and a sample from it."""
    names, order = [f"X{i + 1}" for i in range(nodes)], rng.permutation(nodes)
    signs, edges = np.ones((N, nodes), int), []
    for position, node in enumerate(order):
        parents = [other for other in order[:position] if rng.random() < 2.2 / nodes][:3]
        edges += [(names[parent], "->", names[node]) for parent in parents]
        terms = [term for size in range(4 if interact else 2) for term in combinations(parents, size)]
        log_odds = sum(
            effect * rng.choice([-1, 1]) * rng.uniform(0.5, 1) * signs[:, term].prod(axis=1) for term in terms
        )
        signs[:, node] = np.where(rng.logistic(size=N) < log_odds, 1, -1)
    return Graph.from_edges(edges, nodes=names).cpdag(), (signs + 1) // 2


def _learners() -> dict[str, Callable[[np.ndarray], object]]:
    def ours(**options: float) -> Callable[[np.ndarray], object]:
        return lambda rows: learn_network(rows, variables=[f"X{i + 1}" for i in range(rows.shape[1])], **options).graph

    learners = {"default": ours(), "paper, δ = 0.6": ours(delta=0.6)}
    if find_spec("causallearn"):
        from causallearn.search.ConstraintBased.PC import pc
        from causallearn.search.ScoreBased.GES import ges

        learners["PC"] = lambda rows: pc(rows, 0.01, "chisq", show_progress=False)
        learners["GES"] = lambda rows: ges(rows, "local_score_BDeu")
    return learners


def _recovery(learner: Callable[[np.ndarray], object], cases: list[tuple[Graph, np.ndarray]]) -> tuple[float, str]:
    start = time.process_time()
    found = [learner(rows) for _, rows in cases]
    seconds = (time.process_time() - start) / len(cases)
    wrong = [
        len({frozenset((u, v)) for u, _, v in set(as_graph(graph).edges) ^ set(truth.edges)})
        for graph, (truth, _) in zip(found, cases, strict=True)
    ]
    return seconds, f"{wrong.count(0)} of {len(cases)} exact, {np.mean(wrong):.1f} wrong edges"


def run() -> Iterator[Row]:
    rng, learners = np.random.default_rng(2027), _learners()
    for learner in learners.values():
        learner(rng.integers(2, size=(100, 3)))
    for setting, (effect, interact) in SETTINGS.items():
        for nodes, count in NETWORKS.items():
            cases = [random_network(rng, nodes, effect, interact) for _ in range(MORE.get((setting, nodes), count))]
            with warnings.catch_warnings(action="ignore"):
                results = {name: _recovery(learner, cases) for name, learner in learners.items()}
            work, (seconds, note) = f"{nodes} binary nodes, n = {N:,}, {setting}", results.pop("default")
            target = "twice as fast as the more accurate peer" * (nodes == 10 and setting.startswith("near"))
            for peer, (peer_seconds, peer_note) in results.items():
                if peer.startswith("paper"):
                    yield Row(f"{work}: {peer}", peer_seconds, note=peer_note)
                    yield from [Row(work, seconds, note=note)] * (len(results) == 1)
                else:
                    yield Row(
                        work, seconds, target, f"causal-learn {peer}", peer_seconds, f"{note}; {peer}: {peer_note}"
                    )
    _, rows = random_network(rng, 10, 0.25, True)
    yield Row("Lasso path of 40 penalties, 10 binary nodes", cpu_seconds(lambda: lasso_path(rows)))
    yield Row("Ancestral graph, 10 binary nodes", cpu_seconds(lambda: learn_network(rows, "mag")))
    _, many = random_network(rng, 16, 0.25, True)
    yield Row("DAG, 16 binary nodes (greedy repair)", cpu_seconds(lambda: learn_network(many)))
    wide = rng.normal(size=(100, 200)).cumsum(axis=1)
    yield Row("Covariance lasso at its floor, 200 variables, n = 100", cpu_seconds(lambda: covariance_lasso(wide)))
    yield Row("Bias of single and double selection, 200 replicates", cpu_seconds(selection_bias))
