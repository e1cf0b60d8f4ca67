"""Fuzz the readers of graphs and statements. The only outcomes allowed are a result and an `AlgstatError`.

python -m benchmarks.fuzz_parsers -max_total_time=60    (needs atheris; the options are libFuzzer's)
"""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["algstat"]):
    from algstat.errors import AlgstatError
    from algstat.graphs import Graph, Independences, parse_graph
    from algstat.graphs.formats.bnlearn import read_gaussian_parameters
    from algstat.graphs.formats.conversion import FORMATS
    from algstat.graphs.formats.matrices import CODINGS

OPTIONS = [{}, *({"format": name} for name in FORMATS), *({"coding": name} for name in CODINGS)]


def seeds() -> list[bytes]:
    """The first byte chooses the reader."""
    texts = [
        "X _||_ Y, W | Z; {a} _||_ (b)",
        "f =~ NA*a + l*b + start(2)*c; f ~~ 1*f; y ~ f + 0*x; y ~ 1; d := l",
        'digraph g { node [shape=box]; subgraph s { edge [dir=both] a:n -> {b c} } 0 [label="x"] }',
        '{"nodes": ["a"], "arcs": [], "cpds": {"a": {"coefficients": {"(Intercept)": [1]}, "variance": [0.5]}}}',
    ]
    found = [b"\0" + text.encode() for text in texts]
    dag = Graph("a -> b <- c; b -> d")
    graphs = [dag, dag.pag(), dag.replace(levels=dict.fromkeys("abcd", 2)), Graph("u -> x <-> y", latent="u")]
    for graph in graphs:
        for choice, options in enumerate(OPTIONS):
            with suppress(AlgstatError):
                found += [bytes([first]) + graph.to_text(**options).encode() for first in (0, choice)]
    return found


def read(data: bytes) -> None:
    text = data[1:].decode(errors="replace")
    for reader in Independences, read_gaussian_parameters:
        with suppress(AlgstatError):
            reader(text)
    try:
        graph = parse_graph(text, **OPTIONS[data[0] % len(OPTIONS) if data else 0])
    except AlgstatError:
        return
    assert Graph(str(graph)).edges == graph.edges
    with suppress(AlgstatError):
        graph.to_text(**OPTIONS[len(data) % len(OPTIONS)])
    with suppress(AlgstatError):
        assert graph.to_mag().is_maximal()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds()):
            Path(corpus, str(number)).write_bytes(seed)
        atheris.Setup([*sys.argv, "-timeout=5", corpus], read)
        atheris.Fuzz()
