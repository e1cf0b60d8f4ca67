"""The public calls, each as a function from a size to the work to be timed."""

import random
import tempfile
from collections.abc import Callable
from itertools import combinations
from pathlib import Path

import numpy as np
import sympy

import algstat
from algstat import Graph, Model, Undecided, compare, discrete, gaussian, rho

from .inputs import random_mag, reversals

Task = Callable[[], object]
Workload = Callable[[int], Task]


def chain(nodes: int, arrow: str = "->") -> str:
    return f" {arrow} ".join(map(str, range(1, nodes + 1)))


def turned_chain(nodes: int) -> str:
    return f"{chain(nodes - 1)} <- {nodes}"


def compared(a: Model, b: Model, at: object = None) -> None:
    result = compare(a, b, at)
    assert not any(isinstance(value, Undecided) for value in (result.order, result.overlap, result.discrepancy))


def network(nodes: int) -> tuple[Graph, Graph, dict[str, float]]:
    """A sparse DAG, a rival with one edge reversed, and weights."""
    rng = random.Random(nodes)
    while not (rivals := reversals(rng, graph := random_mag(rng, nodes, min(1.5, nodes / 4)), 1)):
        pass
    return graph, rivals[0], {str(edge): rng.randint(2, 6) / 10 for edge in graph.edges}


def pair(family: Callable[..., Model], first: Callable[[int], str], second: Callable[[int], str]) -> Workload:
    return lambda size: lambda: compared(family(first(size)), family(second(size)))


def star(arrow: str) -> Callable[[int], str]:
    return lambda nodes: "; ".join(f"{leaf} {arrow} 0" for leaf in range(1, nodes))


def dense(nodes: int) -> Task:
    rng = random.Random(nodes)
    graph = Graph.from_edges((u, "->", v) for u, v in combinations(range(nodes), 2) if rng.random() < 0.8)
    rival = reversals(rng, graph, 1)[0]
    return lambda: compared(gaussian(graph), gaussian(rival))


def many_levels(levels: int) -> Task:
    return lambda: compared(discrete("1 -> 3 <- 2", levels=levels), discrete("1 -> 3 -> 2", levels=levels))


def crossing(nodes: int) -> Task:
    graph, rival, weights = network(nodes)
    weights |= {str(edge): 0 for edge in set(graph.edges) - set(rival.edges)}
    return lambda: compared(a := gaussian(graph), gaussian(rival), a.point(weights))


def touching(nodes: int) -> Task:
    graph, _, weights = network(nodes)
    texts = f"{graph}; {nodes} -> x <- y", f"{graph}; {nodes} -> x -> y"
    return lambda: compared(a := gaussian(texts[0]), gaussian(texts[1]), a.point(weights))


def chain_graphs(components: int) -> Task:
    text = "; ".join([chain(components), *(f"{i} -- x{i} -- y{i}" for i in range(1, components + 1))])
    return lambda: compared(gaussian(text, markov="lwf"), gaussian(text, markov="amp"))


def sphere(coordinates: int) -> Task:
    x = sympy.symbols(f"x:{coordinates}")
    conditions = sum(v**2 for v in x) - 1, x[0] - 1
    return lambda: compared(*(algstat.semialgebraic(f, x) for f in conditions), {x[0]: 1})


def series(p: int) -> Task:
    return lambda: compared(algstat.arma(p, 0, lags=3 * p), algstat.arma(0, p, lags=3 * p))


def expansion(nodes: int) -> Task:
    return lambda: algstat.taylor(rho(1, nodes), modulo=gaussian(chain(nodes))).leading


def factor_model(indicators: int) -> Model:
    return gaussian(Graph("; ".join(f"f -> {i}" for i in range(indicators)), latent="f"))


def on_network(call: Callable[[Model, Model, object], object]) -> Workload:
    def prepare(nodes: int) -> Task:
        graph, rival, weights = network(nodes)
        point = gaussian(graph).point(weights)
        return lambda: call(gaussian(graph), gaussian(rival), point)

    return prepare


def on_sample(call: Callable[[Model, Model, object], object], family: Callable[[Graph], Model] = gaussian) -> Workload:
    def prepare(nodes: int) -> Task:
        graph, rival, weights = network(nodes)
        model = family(graph)
        data = model.sample(5000, model.point(weights) if family is gaussian else model.generic_point())
        return lambda: call(family(graph), family(rival), data)

    return prepare


def through_file(name: str, write: Callable[[Path, int], object], read: Callable[[Path], object]) -> Workload:
    def prepare(size: int) -> Task:
        folder = tempfile.TemporaryDirectory()
        write(Path(folder.name, name), size)
        return lambda: read(Path(folder.name, name))

    return prepare


def write_rows(path: Path, rows: int, columns: int = 10) -> None:
    values = np.random.default_rng(rows).normal(size=(rows, columns))
    np.savetxt(path, values, "%.5f", ",", header=",".join(f"x{i}" for i in range(1, columns + 1)), comments="")


def sample_size(a: Model, b: Model, truth: object) -> object:
    return algstat.distinguish(a, b, truth=truth).sample_size(accuracy=0.9)


def simulation(replicates: int) -> Task:
    a, b = gaussian("1 -> 2 <- 3; 2 -> 4 <- 3"), gaussian("1 -> 2 <-> 3 <-> 4; 2 -> 4")
    truth = a.point({str(edge): 0.3 for edge in a.graph.edges})
    return lambda: algstat.distinguish(a, b, truth=truth).simulate(10_000, replicates=replicates)


def selection(data: object) -> object:
    return algstat.post_double_selection(data, outcome="1", treatment="2")


# Each call with what its size counts, its usual size, and its work. A comparison reads order, overlap and discrepancy.
WORKLOADS: dict[str, tuple[str, int, Workload]] = {
    "`compare`: a long chain": ("nodes", 100, pair(gaussian, chain, turned_chain)),
    "`compare`: a discrete chain": ("nodes", 30, pair(discrete, chain, turned_chain)),
    "`compare`: an undirected cycle": (
        "nodes",
        20,
        pair(gaussian, lambda n: f"{chain(n, '--')} -- 1", lambda n: f"{chain(n)} <- 1"),
    ),
    "`compare`: a dense DAG": ("nodes", 5, dense),
    "`compare`: a hub": ("nodes", 20, pair(gaussian, star("->"), star("<-"))),
    "`compare`: three discrete nodes": ("levels", 3, many_levels),
    "`compare`: crossing, away from independence": ("nodes", 8, crossing),
    "`compare`: touching, away from independence": ("nodes", 8, touching),
    "`compare`: LWF and AMP": ("components", 4, chain_graphs),
    "`compare`: a discrete bidirected chain": ("nodes", 4, pair(discrete, lambda n: chain(n, "<->"), chain)),
    "`compare`: AR and MA": ("coefficients", 2, series),
    "`compare`: a sphere and a plane": ("coordinates", 30, sphere),
    "`taylor` on a chain": ("nodes", 6, expansion),
    "`constraints`, expanded": ("nodes", 4, on_network(lambda a, b, point: list(a.constraints()))),
    "`tangent_space`, away from independence": ("nodes", 10, on_network(lambda a, b, point: a.tangent_space(point))),
    "`contains`, floats": ("nodes", 20, on_network(lambda a, b, point: a.contains(np.asarray(point)))),
    "`explain`": ("nodes", 8, on_network(lambda a, b, point: compare(a, b).explain())),
    "`is_submodel`": ("nodes", 20, on_network(lambda a, b, point: algstat.is_submodel(a, b))),
    "`identifiability`, one factor": ("indicators", 6, lambda n: lambda: algstat.identifiability(factor_model(n))),
    "`to_singular`": ("nodes", 3, lambda n: lambda: algstat.to_singular(gaussian(chain(n)))),
    "`sample`, 5,000 rows": ("nodes", 20, on_network(lambda a, b, point: a.sample(5000, point))),
    "`fisher_information`": ("nodes", 5, on_network(lambda a, b, point: algstat.fisher_information(a, point))),
    "`distinguish`": ("nodes", 20, on_network(sample_size)),
    "`simulate`, four nodes": ("replicates", 2500, simulation),
    "`fit`, Gaussian": ("nodes", 20, on_sample(lambda a, b, data: a.fit(data))),
    "`fit`, binary": ("nodes", 5, on_sample(lambda a, b, data: a.fit(data), discrete)),
    "`select`, Gaussian": ("nodes", 20, on_sample(algstat.select)),
    "`select`, binary": ("nodes", 5, on_sample(algstat.select, discrete)),
    "`rivals`": ("nodes", 8, on_network(lambda a, b, point: algstat.rivals(a, truth=point))),
    "`audit`": ("nodes", 8, on_sample(lambda a, b, data: algstat.audit(a.graph, data))),
    "`covariance_lasso`": ("nodes", 20, on_sample(lambda a, b, data: algstat.covariance_lasso(data))),
    "`post_double_selection`": ("nodes", 20, on_sample(lambda a, b, data: selection(data))),
    "`report(...).latex()`": ("nodes", 8, on_network(lambda a, b, point: algstat.report(a, compare(a, b)).latex())),
    "`read_graph`, DOT": (
        "nodes",
        200,
        through_file("graph.dot", lambda path, n: algstat.write_graph(network(n)[0], path), algstat.read_graph),
    ),
    "`read_data`, ten columns": ("rows", 20_000, through_file("data.csv", write_rows, algstat.read_data)),
}
