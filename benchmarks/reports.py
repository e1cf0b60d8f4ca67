"""Writing LaTeX, beside SymPy's own printer, and whole reports."""

import importlib.util
import random
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

import sympy

from algstat import Graph, Independences, compare, gaussian, read_graph, report
from algstat.notation.formulas import joined, latex_formula
from algstat.report.engine import compile_pdf

from .harness import Row, cpu_seconds


def printer_row(given: int) -> Row:
    statement = Independences(f"1 _||_ 2 | {', '.join(map(str, range(3, 3 + given)))}")
    (polynomial,) = gaussian(statement).constraints()
    return Row(
        f"LaTeX of a minor with {len(polynomial.args):,} terms",
        cpu_seconds(lambda: joined(latex_formula(polynomial))),
        peer="sympy.latex",
        peer_seconds=cpu_seconds(lambda: sympy.latex(polynomial)),
    )


def report_rows(name: str, graph: Graph, target: str = "") -> Iterator[Row]:
    sources = []
    sympy.core.cache.clear_cache()
    seconds = cpu_seconds(lambda: sources.append(report(gaussian(graph)).latex()))
    count = len(gaussian(graph).constraints())
    yield Row(f"The report of {name}, {len(graph.nodes)} nodes", seconds, target, note=f"{count:,} constraints")
    if shutil.which("pdflatex"):
        logs = []
        seconds = cpu_seconds(lambda: logs.append(compile_pdf("pdflatex", sources[0], {})[1]))
        pages = re.search(r"\((\d+) pages?", logs[0])
        note = f"{pages and pages[1]} pages, {logs[0].count('Overfull')} overfull lines"
        yield Row(f"pdflatex on the report of {name}", seconds, target and "no overfull line", note=note)


def run() -> Iterator[Row]:
    for given in 2, 5, 6:
        yield printer_row(given)
    if found := importlib.util.find_spec("pgmpy"):
        networks = Path(str(found.origin)).parent / "utils" / "example_models"
        yield from report_rows("ecoli70", read_graph(networks / "ecoli70.json"), "5 s")
        yield from report_rows("arth150", read_graph(networks / "arth150.json"))
    rng = random.Random(1)
    pairs = {tuple(sorted(rng.sample(range(60), 2))) for _ in range(90)}
    yield from report_rows("a random DAG", Graph("; ".join(f"node_{u} -> node_{v}" for u, v in sorted(pairs))))
    comparison = compare(gaussian("1 -> 2 <- 3; 2 -> 4 <- 3"), gaussian("1 -> 2 <-> 3 <-> 4; 2 -> 4"))
    yield Row("The notebook display of a comparison on four nodes", cpu_seconds(comparison._repr_markdown_, repeat=5))
