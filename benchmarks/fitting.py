"""Single fits, against ggm and ananke, and the envelope's p-value."""

import importlib.util
import itertools
import random
import shutil
import subprocess
import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from algstat import Graph, discrete, envelope, gaussian, select

from .harness import Row, cpu_seconds

GRAPHS = 20
PASSES = 3
N = 1000
NESTED = {
    4: "1 -> 2 -> 3 -> 4; 1 -> 3; 2 <-> 4",
    6: "1 -> 2 -> 3 -> 4 -> 5 -> 6; 1 -> 3; 2 <-> 4 <-> 6; 3 <-> 5",
}

# Each line of the file is the number of nodes, n, the adjacency matrix and the covariance matrix.
GGM = """
suppressMessages(library(ggm))
work <- lapply(strsplit(readLines(commandArgs(TRUE)[1]), " "), function(fields) {
  x <- as.numeric(fields); p <- x[1]; labels <- list(paste0("v", 1:p), paste0("v", 1:p))
  list(matrix(x[2 + 1:p^2], p, byrow = TRUE, dimnames = labels), matrix(x[2 + p^2 + 1:p^2], p, dimnames = labels), x[2])
})
all <- function(work) for (w in work) try(fitAncestralGraph(w[[1]], w[[2]], w[[3]]), silent = TRUE)
all(head(work, 20))
cat(min(replicate(as.numeric(commandArgs(TRUE)[2]), sum(system.time(all(work))[1:2]))))
"""


def ggm_seconds(work, repeat=1) -> float | None:
    """The least CPU time of ggm's fits of (model, covariance, n), after start-up; None if it is not installed."""
    if shutil.which("Rscript") is None:
        return None
    lines = []
    for model, covariance, n in work:
        order = [model.graph.nodes.index(name) for name in model.variables]
        adjacency = model.graph.to_matrix("ggm")[np.ix_(order, order)]
        lines.append(" ".join(map(str, [len(order), n, *adjacency.flat, *covariance.flat])))
    with tempfile.TemporaryDirectory() as folder:
        script, inputs = Path(folder, "fit.R"), Path(folder, "inputs.txt")
        script.write_text(GGM)
        inputs.write_text("\n".join(lines) + "\n")
        done = subprocess.run(["Rscript", script, inputs, str(repeat)], capture_output=True, text=True, check=False)
    return float(done.stdout) if done.returncode == 0 else None


def random_mag(size: int, rng: random.Random) -> Graph:
    """A MAG with about 1.3 edges for each node, some of them bidirected."""
    pairs = list(itertools.combinations(range(1, size + 1), 2))
    while True:
        chosen = rng.sample(pairs, min(round(1.3 * size), len(pairs) - 1))
        graph = Graph.from_edges(((str(u), rng.choice(["->", "->", "<->"]), str(v)) for u, v in chosen))
        graph = graph.with_nodes(range(1, size + 1))
        if any(edge.arrow == "<->" for edge in graph.edges) and graph.is_ancestral() and graph.is_maximal():
            return graph


def _gaussian_row(size: int) -> Row:
    rng, work = random.Random(size), []
    for seed in range(GRAPHS):
        model = gaussian(random_mag(size, rng))
        weights = [rng.choice((-1, 1)) * (0.5 if edge.arrow == "->" else 0.25) for edge in model.graph.edges]
        work.append((model, model.sample(N, model.point(weights), seed=seed).cov().to_numpy(), N))
    typed = [("; ".join([*map(str, model.graph.edges), *model.variables]), S) for model, S, _ in work] * PASSES
    seconds = cpu_seconds(lambda: [gaussian(text).fit(covariance=S, n=N) for text, S in typed], repeat=5)
    peer = ggm_seconds(work * PASSES, repeat=5)
    name, note = f"Gaussian MAG, {size} nodes", "from the graph's text; ggm from an adjacency matrix"
    return Row(name, seconds / len(typed), "twice as fast", "ggm", peer and peer / len(typed), note)


def _ananke(graph: Graph, data) -> float | None:
    """The CPU time of ananke's fit; None if it is not installed."""
    if importlib.util.find_spec("ananke") is None:
        return None
    from ananke.graphs import ADMG
    from ananke.models import binary_nested

    edges = {arrow: [(f"v{u}", f"v{v}") for u, kind, v in graph.edges if kind == arrow] for arrow in ("->", "<->")}
    counts = data.add_prefix("v").value_counts().sort_index().reset_index(name="count")

    def fit() -> None:
        peer = binary_nested.BinaryNestedModel(ADMG([f"v{node}" for node in graph.nodes], edges["->"], edges["<->"]))
        peer.fit(X=binary_nested.process_data(counts, count_variable="count"), tol=1e-8)

    with warnings.catch_warnings(action="ignore"):
        return cpu_seconds(fit)


def _nested_row(size: int) -> Row:
    model = discrete(NESTED[size])
    data = model.sample(5000, model.generic_point())
    seconds = cpu_seconds(lambda: discrete(NESTED[size]).fit(data), repeat=3)
    peer = _ananke(model.graph, data)
    return Row(f"Binary nested model, {size} nodes", seconds, "50 times faster", "ananke", peer)


def run() -> Iterator[Row]:
    yield from map(_gaussian_row, (4, 10, 30))
    yield from map(_nested_row, NESTED)
    yield Row("An envelope p-value", cpu_seconds(lambda: envelope(0.37).p_value(4.1), repeat=20), "5 ms")
    a, b = gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2")
    matrix = [[1, 0.01, 0.3], [0.01, 1, 0.3], [0.3, 0.3, 1]]
    yield Row("select on three variables", cpu_seconds(lambda: select(a, b, covariance=matrix, n=N), repeat=20))
