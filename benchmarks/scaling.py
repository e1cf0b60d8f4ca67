"""The main public calls at a usual size and at ten times that, each in a fresh process, under a cap on memory."""

import multiprocessing
import os
import random
import resource
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from itertools import combinations

import algstat
from algstat import Graph, Model, Undecided, compare, discrete, gaussian

from .harness import Row, cpu_seconds
from .inputs import random_mag, reversals

MEMORY_CAP = 2 * 2**30

Task = Callable[[], object]


def chain(nodes: int, arrow: str = "->") -> str:
    return f" {arrow} ".join(map(str, range(1, nodes + 1)))


def compared(a: Model, b: Model, at: object = None) -> None:
    result = compare(a, b, at)
    assert not any(isinstance(value, Undecided) for value in (result.order, result.overlap, result.discrepancy))


def network(nodes: int) -> tuple[Graph, Graph, dict[str, float]]:
    """A sparse DAG, a rival with one edge reversed, and weights."""
    rng = random.Random(nodes)
    graph = random_mag(rng, nodes, 1.5)
    return graph, reversals(rng, graph, 1)[0], {str(edge): rng.randint(2, 6) / 10 for edge in graph.edges}


def dense(nodes: int) -> Task:
    rng = random.Random(nodes)
    graph = Graph.from_edges((u, "->", v) for u, v in combinations(range(nodes), 2) if rng.random() < 0.8)
    rival = reversals(rng, graph, 1)[0]
    return lambda: compared(gaussian(graph), gaussian(rival))


def hub(nodes: int) -> Task:
    texts = ["; ".join(f"{leaf} {arrow} 0" for leaf in range(1, nodes)) for arrow in ("->", "<-")]
    return lambda: compared(*map(gaussian, texts))


def away(nodes: int) -> Task:
    graph, rival, weights = network(nodes)
    weights |= {str(edge): 0 for edge in set(graph.edges) - set(rival.edges)}
    return lambda: compared(a := gaussian(graph), gaussian(rival), a.point(weights))


def expanded(nodes: int) -> Task:
    graph = random_mag(random.Random(nodes), nodes, 1.5)
    return lambda: list(gaussian(graph).constraints())


def on_network(call: Callable[[Model, Model, object], object]) -> Callable[[int], Task]:
    def prepare(nodes: int) -> Task:
        graph, rival, weights = network(nodes)
        point = gaussian(graph).point(weights)
        return lambda: call(gaussian(graph), gaussian(rival), point)

    return prepare


def on_sample(
    call: Callable[[Model, Model, object], object], family: Callable[[Graph], Model]
) -> Callable[[int], Task]:
    def prepare(nodes: int) -> Task:
        graph, rival, weights = network(nodes)
        model = family(graph)
        data = model.sample(5000, model.point(weights) if family is gaussian else model.generic_point())
        return lambda: call(family(graph), family(rival), data)

    return prepare


WORK: dict[str, tuple[int, Callable[[int], Task]]] = {
    "`compare`: a long chain, nodes": (
        100,
        lambda n: lambda: compared(gaussian(chain(n)), gaussian(f"{chain(n - 1)} <- {n}")),
    ),
    "`compare`: a discrete chain, nodes": (
        30,
        lambda n: lambda: compared(discrete(chain(n)), discrete(f"{chain(n - 1)} <- {n}")),
    ),
    "`compare`: an undirected cycle, nodes": (
        20,
        lambda n: lambda: compared(gaussian(f"{chain(n, '--')} -- 1"), gaussian(f"{chain(n)} <- 1")),
    ),
    "`compare`: a dense DAG, nodes": (5, dense),
    "`compare`: a hub, nodes": (20, hub),
    "`compare`: many levels": (
        3,
        lambda k: lambda: compared(discrete("1 -> 3 <- 2", levels=k), discrete("1 -> 3 -> 2", levels=k)),
    ),
    "`compare`: away from independence, nodes": (8, away),
    "`compare`: AR(p) and MA(p), p": (
        2,
        lambda p: lambda: compared(algstat.arma(p, 0, lags=3 * p), algstat.arma(0, p, lags=3 * p)),
    ),
    "`constraints`, expanded: nodes": (4, expanded),
    "`tangent_space`, away from independence: nodes": (10, on_network(lambda a, b, point: a.tangent_space(point))),
    "`contains`: nodes": (20, on_network(lambda a, b, point: a.contains(point))),
    "`sample`, 5,000 rows: nodes": (20, on_network(lambda a, b, point: a.sample(5000, point))),
    "`distinguish`: nodes": (
        20,
        on_network(lambda a, b, point: algstat.distinguish(a, b, truth=point).sample_size(accuracy=0.9)),
    ),
    "`rivals`: nodes": (8, on_network(lambda a, b, point: algstat.rivals(a, truth=point))),
    "`report(...).latex()`: nodes": (8, on_network(lambda a, b, point: algstat.report(a, compare(a, b)).latex())),
    "`fit`, Gaussian: nodes": (20, on_sample(lambda a, b, data: a.fit(data), gaussian)),
    "`fit`, binary: nodes": (5, on_sample(lambda a, b, data: a.fit(data), discrete)),
    "`select`, Gaussian: nodes": (20, on_sample(lambda a, b, data: algstat.select(a, b, data), gaussian)),
    "`select`, binary: nodes": (5, on_sample(lambda a, b, data: algstat.select(a, b, data), discrete)),
    "`audit`: nodes": (8, on_sample(lambda a, b, data: algstat.audit(a.graph, data), gaussian)),
}


def measure(name: str) -> list[Row]:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    usual, prepare = WORK[name]
    prepare(usual)()
    rows = []
    for size in usual, 10 * usual:
        seconds = cpu_seconds(prepare(size))
        rows.append(
            Row(f"{name} = {size}", seconds, note=f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10} MB")
        )
    return rows


def in_new_interpreter(*arguments: str) -> float:
    return cpu_seconds(
        lambda: subprocess.run([sys.executable, *arguments], check=True, stdout=subprocess.DEVNULL), repeat=3
    )


def run() -> Iterator[Row]:
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    sympy = in_new_interpreter("-c", "import sympy")
    for code, target in (
        ("import algstat", "1.5 times the peer's"),
        ("from algstat import gaussian, compare", ""),
        ("from algstat import *", ""),
    ):
        yield Row(f"`{code}`", in_new_interpreter("-c", code), target, "`import sympy`", sympy)
    command = "from algstat.cli import main; main()"
    for nodes in 4, 40:
        seconds = in_new_interpreter("-c", command, "compare", chain(nodes), f"{chain(nodes - 1)} <- {nodes}")
        yield Row(f"`algstat compare`, with start-up: nodes = {nodes}", seconds)
    for name in WORK:
        with ProcessPoolExecutor(1, mp_context=multiprocessing.get_context("spawn")) as process:
            yield from process.submit(measure, name).result()
