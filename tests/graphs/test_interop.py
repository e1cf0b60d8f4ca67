from types import SimpleNamespace

import networkx
import numpy
import pytest
from graph_strategies import admgs, mags
from hypothesis import given

from algstat.errors import GraphError
from algstat.graphs import Graph, as_graph, parse_graph, write_graph

pytestmark = pytest.mark.filterwarnings("ignore::FutureWarning", "ignore::DeprecationWarning")


def test_networkx_graphs():
    assert as_graph(networkx.path_graph(3)) == Graph("0 -- 1 -- 2")
    assert as_graph(networkx.MultiDiGraph([(1, 2), (1, 2)])) == Graph("1 -> 2")


@given(admgs(min_nodes=3), mags(undirected=True))
def test_a_graph_survives_networkx(admg, mag):
    for graph in admg.replace(latent=1, selection=2, levels={3: 4}), mag, mag.pag():
        assert as_graph(graph.to_networkx()) == graph


def test_text_in_other_formats_and_paths(tmp_path):
    assert (
        as_graph("dag { a -> b }")
        == as_graph("b ~ a")
        == as_graph(write_graph("a -> b", tmp_path / "g"))
        == Graph("a -> b")
    )


def test_an_ananke_graph_is_known_by_its_attributes():
    graph = SimpleNamespace(
        vertices=dict.fromkeys("abcd"), di_edges={("a", "b")}, bi_edges={("b", "c")}, ud_edges=set()
    )
    assert as_graph(graph) == Graph("a -> b <-> c; d")


@pytest.mark.parametrize(
    ("structure", "cause"), [(numpy.eye(2), "from_matrix"), ([("a", "b")], "not list"), (None, "NoneType")]
)
def test_other_objects_are_refused(structure, cause):
    with pytest.raises(GraphError, match=cause):
        as_graph(structure)


def test_pgmpy_graphs():
    base = pytest.importorskip("pgmpy.base")
    assert as_graph(base.DAG([("u", "a"), ("u", "b")], latents={"u"})) == Graph("a <- u -> b", latent="u")
    dag = Graph("a -> c <- b; c -> d; a -> e")
    assert as_graph(base.DAG([(u, v) for u, _, v in dag.edges]).to_pdag()) == dag.cpdag()
    assert as_graph(base.ADMG([("a", "b")], [("a", "b"), ("b", "c")])) == Graph("a -> b <-> c; a <-> b")
    assert as_graph(base.MAG([("b", "a", ">", "-"), ("b", "c", ">", ">")])) == Graph("a -> b <-> c")


def test_pgmpy_reads_the_bif_that_is_written():
    readwrite = pytest.importorskip("pgmpy.readwrite")
    graph = Graph("a -> c <- b", levels={"a": ["low", "high"], "b": 3, "c": 2})
    network = readwrite.BIFReader(string=graph.to_text("bif")).get_model()
    assert as_graph(network) == parse_graph(str(readwrite.BIFWriter(network))) == graph
    assert as_graph(network).level_names["a"] == ("low", "high")


def test_causal_learn_results():
    pc = pytest.importorskip("causallearn.search.ConstraintBased.PC").pc
    fci = pytest.importorskip("causallearn.search.ConstraintBased.FCI").fci
    dag = Graph("X1 -> X3 <- X2; X3 -> X4; X1 -> X5")
    data = numpy.random.default_rng(1).normal(size=(5000, 5))
    for u, _, v in dag.edges:
        data[:, int(v[1]) - 1] += 0.8 * data[:, int(u[1]) - 1]
    learned = pc(data, 0.001, show_progress=False)
    assert as_graph(learned) == as_graph(learned.G) == parse_graph(str(learned.G)) == dag.cpdag()
    result = fci(data, alpha=0.001, show_progress=False)
    assert as_graph(result) == parse_graph(str(result[0])) == dag.pag()


def test_causal_learn_reads_the_tetrad_text_that_is_written(tmp_path):
    read = pytest.importorskip("causallearn.utils.TXT2GeneralGraph").txt2generalgraph
    for graph in Graph("a o-> b <-> c <-o d o-o e; b -> f"), Graph("a -> b; a <-> b"):
        assert as_graph(read(write_graph(graph, tmp_path / "graph.txt", "tetrad"))) == graph


def test_a_networkx_edge_with_the_marks_of_dot_is_not_read_as_an_arrow():
    with pytest.raises(GraphError, match="in doubt"):
        as_graph(networkx.DiGraph([("a", "b", {"dir": "both"})]))
