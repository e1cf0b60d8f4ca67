"""Recovery of random binary networks and of a public one, beside causal-learn's PC and GES on the same samples."""

import gzip
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from importlib.util import find_spec
from itertools import combinations

import numpy as np

from algstat import Graph, as_graph, covariance_lasso, lasso_path, learn_network, selection_bias

from .harness import Row, cpu_seconds
from .inputs import public_file

N = 5_000
# The largest term in a node's log odds; whether its parents interact; and how many networks of each size. GES takes
# nearly all the time, which is spent where the errors vary most.
SETTINGS = {
    "near uniform": (0.25, True, {4: 20, 10: 10}),
    "near uniform, additive": (0.4, False, {4: 20, 10: 20}),
    "far from uniform": (1.5, False, {4: 10, 10: 4}),
}
PAPER = "the paper's method at δ = 0.6"

Case = tuple[Graph, np.ndarray]
Learner = Callable[[np.ndarray, Sequence[str]], object]


def random_network(rng: np.random.Generator, nodes: int, effect: float, interact: bool) -> Case:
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


def public_sample(name: str, n: int) -> Case | None:
    """The DAG of a network that pgmpy ships, and rows simulated from it."""
    if (path := public_file(f"{name}.bif.gz")) is None:
        return None
    with warnings.catch_warnings(action="ignore"):
        from pgmpy.readwrite import BIFReader
        from pgmpy.sampling import BayesianModelSampling

    network = BIFReader(string=gzip.decompress(path.read_bytes()).decode()).get_model()
    frame = BayesianModelSampling(network).forward_sample(n, seed=0, show_progress=False, n_jobs=1)
    # The file lists parents early, which must not help a search that starts from the order of the columns.
    names = sorted(frame.columns)
    dag = Graph.from_edges(((u, "->", v) for u, v in network.edges), nodes=names)
    return dag, np.column_stack([frame[name].factorize(sort=True)[0] for name in names])


def _learners() -> dict[str, Learner]:
    learners: dict[str, Learner] = {
        "default": lambda rows, names: learn_network(rows, variables=names).graph,
        PAPER: lambda rows, names: learn_network(rows, variables=names, delta=0.6).graph,
    }
    if find_spec("causallearn"):
        from causallearn.search.ConstraintBased.PC import pc
        from causallearn.search.ScoreBased.GES import ges

        learners["PC"] = lambda rows, names: pc(rows, 0.01, "chisq", show_progress=False, node_names=list(names))
        learners["GES"] = lambda rows, names: ges(rows, "local_score_BDeu", node_names=list(names))
    return learners


def _recovery(learner: Learner, cases: list[Case]) -> tuple[float, float]:
    """The mean time, and the mean number of pairs of nodes at which the CPDAG is wrong."""
    start = time.process_time()
    with warnings.catch_warnings(action="ignore"):
        found = [learner(rows, truth.nodes) for truth, rows in cases]
    seconds = (time.process_time() - start) / len(cases)
    wrong = [
        len({frozenset((u, v)) for u, _, v in set(as_graph(graph).edges) ^ set(truth.cpdag().edges)})
        for graph, (truth, _) in zip(found, cases, strict=True)
    ]
    return seconds, float(np.mean(wrong))


def _row(work: str, learners: dict[str, Learner], cases: list[Case], target: str = "") -> Row:
    """The peer is PC, which is the faster. The note has the others."""
    results = {name: _recovery(learner, cases) for name, learner in learners.items()}
    seconds, wrong = results.pop("default")
    others = [
        f"{name}: {errors:.1f}" + (f" (in {spent:.2g} s)" if name == "GES" else "")
        for name, (spent, errors) in results.items()
    ]
    note = "; ".join([f"{wrong:.1f} wrong edges" + (f", the mean of {len(cases)}" if cases[1:] else ""), *others])
    if "PC" not in results:
        return Row(work, seconds, target, note=note)
    return Row(work, seconds, target, "causal-learn PC", results["PC"][0], note)


def run() -> Iterator[Row]:
    rng, learners = np.random.default_rng(2027), _learners()
    for learner in learners.values():
        learner(rng.integers(2, size=(100, 3)), list("abc"))
    for setting, (effect, interact, networks) in SETTINGS.items():
        for nodes, count in networks.items():
            cases = [random_network(rng, nodes, effect, interact) for _ in range(count)]
            target = "as accurate as either peer, and twice as fast" if nodes == 10 and effect < 1 else ""
            yield _row(f"Learn {nodes} binary nodes, n = {N:,}, {setting}", learners, cases, target)
    # The paper's method needs the joint table, and GES would take minutes.
    at_scale = {name: learner for name, learner in learners.items() if name in ("default", "PC")}
    if alarm := public_sample("alarm", N):
        yield _row(f"Learn alarm (37 nodes) from {N:,} simulated rows", at_scale, [alarm])
    yield _row(f"Learn 60 binary nodes, n = {N:,}, near uniform", at_scale, [random_network(rng, 60, 0.25, True)])
    _, rows = random_network(rng, 10, 0.25, True)
    yield Row("Learn an ancestral graph, 10 binary nodes", cpu_seconds(lambda: learn_network(rows, "mag")))
    yield Row("Lasso path of 40 penalties, 10 binary nodes", cpu_seconds(lambda: lasso_path(rows)))
    wide = rng.normal(size=(100, 200)).cumsum(axis=1)
    yield Row("Covariance lasso at its floor, 200 variables, n = 100", cpu_seconds(lambda: covariance_lasso(wide)))
    yield Row("Bias of single and double selection, 200 replicates", cpu_seconds(selection_bias))
