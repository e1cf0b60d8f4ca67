"""`compare`, from text to answer, beside formulations of the same question for Singular and SymPy."""

import random
import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
import sympy

from algstat import Comparison, Graph, Undecided, compare, discrete, gaussian, is_submodel, read_parameters

from .harness import Row, cpu_seconds
from .inputs import discriminating_pair, public_file, public_network, random_mag, remarked, reversals

ALL_THREE = ("order", "overlap", "discrepancy")


def seconds(build: Callable[[], Comparison], parts: tuple[str, ...] = ALL_THREE, repeat: int = 1) -> float:
    def work() -> None:
        result = build()
        assert not any(isinstance(getattr(result, part), Undecided) for part in parts)

    return cpu_seconds(work, repeat=repeat)


def singular_by_continuants(k: int) -> float | None:
    """Shared zeros substituted, the two minors built by their recurrence, and one reduced by the other locally."""
    if not shutil.which("Singular"):
        return None
    script = f"""
        ring R = 0, (s(1..{k}), r(1..{k})), ds;
        proc constraint(int m) {{
            poly after = 0; poly continuant = 1; poly total = 0; poly next;
            for (int j = m; j >= 1; j--) {{
                total = s(j) * continuant - r(j) * total;
                next = continuant - r(j)^2 * after; after = continuant; continuant = next;
            }}
            return(total);
        }}
        ord(reduce(constraint({k}), std(constraint({k - 1})))); quit;
    """

    def work() -> None:
        assert int(subprocess.run(["Singular", "-q"], input=script, text=True, capture_output=True).stdout) == k

    return cpu_seconds(work)


def sympy_by_continuants(k: int) -> float:
    """The same recurrence on one random line. It serves this pair alone, and gives only the order."""

    def work() -> None:
        ring, t = sympy.ring("t", sympy.ZZ)
        r, s = ([random.Random(i + shift).randrange(1, 100) * t for i in range(k + 1)] for shift in (0, k))
        solved = []
        for m in k - 1, k:
            after, continuant, total = ring(0), ring(1), ring(0)
            for j in range(m, 1, -1):
                total, after, continuant = s[j] * continuant - r[j] * total, continuant, continuant - r[j] ** 2 * after
            solved.append((r[1] * total, continuant))
        (top, bottom), (other_top, other_bottom) = solved
        assert min((top * other_bottom - other_top * bottom).monoms()) == (k,)

    return cpu_seconds(work, repeat=3)


def discriminating_paths() -> Iterator[Row]:
    def pair(k: int) -> Callable[[], Comparison]:
        texts = discriminating_pair(k)
        return lambda: compare(*map(gaussian, texts))

    three = "order, overlap and discrepancy"
    yield Row(f"Four nodes (k = 3): {three}", seconds(pair(3), repeat=20), "5 ms")
    peer = "Singular, continuants (order alone)"
    yield Row(
        f"Discriminating path, k = 28: {three}", seconds(pair(28), repeat=5), "100×", peer, singular_by_continuants(28)
    )
    peer = "SymPy, continuants (the floor)"
    yield Row(
        "k = 160: order", seconds(pair(160), ("order",), 3), "within 10× the floor", peer, sympy_by_continuants(160)
    )
    yield Row(f"k = 160: {three}", seconds(pair(160)), "5 s")
    yield Row(f"k = 500: {three}", seconds(pair(500)))


def networks(rng: random.Random) -> Iterator[Row]:
    for name, family, target in (
        ("arth150.json", gaussian, "1 s"),
        ("alarm.bif.gz", discrete, "1 s"),
        ("hepar2.bif.gz", discrete, ""),
    ):
        if graph := public_network(name):
            options = {"levels": graph.levels} if family is discrete else {}
            times = [
                seconds(lambda: compare(*(family(str(g), **options) for g in (graph, rival))))  # noqa: B023
                for rival in reversals(rng, graph, 8)
            ]
            work = f"{name.split('.')[0]} ({len(graph.nodes)} nodes), one edge reversed"
            yield Row(work, max(times), target, note="the slowest of 8 edges")
    if graph := public_network("ecoli70.json"):
        rival = reversals(rng, graph, 1)[0]
        (edge,) = set(graph.edges) - set(rival.edges)
        weights = read_parameters(public_file("ecoli70.json")) | {str(edge): 0}
        time = seconds(lambda: compare(a := gaussian(str(graph)), gaussian(str(rival)), at=a.point(weights)))
        yield Row("ecoli70 (46 nodes), one edge reversed, at its published parameters less that edge", time)


def example_d_1(k: int) -> Comparison:
    middle = " -- ".join(map(str, range(3, k + 1)))
    return compare(discrete(f"1 -> {middle} <- 2", markov="lwf"), discrete(f"1 -- {middle} -- 2"))


def dependent_case(rng: random.Random, arrows: float) -> tuple[str, str, np.ndarray]:
    """Two MAGs with one skeleton, and a joint table from as many of their common arrows as keep it in both."""
    first = random_mag(rng, 10, arrows, 0.3)
    second = remarked(rng, first, 3)
    edges = sorted(edge for edge in set(first.edges) & set(second.edges) if edge.arrow == "->")
    while True:
        common = discrete(Graph.from_edges(edges, nodes=first.nodes))
        if all(is_submodel(common, discrete(graph)) for graph in (first, second)):
            point = common.point({name: rng.randint(2, 8) / 10 for name in common.chart.parameters})
            return str(first), str(second), np.array(point.exact.tolist())
        edges.pop(rng.randrange(len(edges)))


def generated(rng: random.Random) -> Iterator[Row]:
    times = []
    for _ in range(5):
        first = random_mag(rng, 100, 2.0, 0.4)
        texts = str(first), str(remarked(rng, first, 2 * len(first.edges)))
        times.append(seconds(lambda: compare(*map(gaussian, texts))))  # noqa: B023
    yield Row("Two 100-node MAGs with one skeleton", max(times), "5 s", note="the slowest of 5 pairs")
    for arrows in 1.2, 2.5:
        cases = [dependent_case(rng, arrows) for _ in range(4)]
        time = max(seconds(lambda: compare(*map(discrete, texts), at=table)) for *texts, table in cases)  # noqa: B023
        largest = max(discrete(text).dimension for *texts, _ in cases for text in texts)
        note = f"the slowest of 4 pairs; dimensions up to {largest}"
        yield Row("Two MAGs on 10 binary variables, at a table of a DAG in both", time, "10 s", note=note)
    for k, target in (8, "1 s"), (12, "60 s"), (30, ""):
        time = seconds(partial(example_d_1, k), ("one_sided", "overlap"))
        yield Row(f"Evans's example D.1 on {k} binary variables: both orders and overlap", time, target)


def run() -> Iterator[Row]:
    rng = random.Random(2027)
    yield from discriminating_paths()
    yield from networks(rng)
    yield from generated(rng)
