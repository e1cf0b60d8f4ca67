import json
import random
import shutil
import subprocess
from fractions import Fraction

import pandas
import pytest
from graph_strategies import admgs, dags, mags, random_admg
from hypothesis import given

from algstat.errors import AlgstatError, GraphError, LimitError, ParseError
from algstat.graphs import Graph, from_matrix, parse_graph, read_graph, read_parameters, write_graph
from algstat.graphs.formats.conversion import FORMATS
from algstat.graphs.formats.matrices import CODINGS

BIF = """network n { property "a; b"; }
variable A { type discrete [ 2 ] { yes, no }; property position = (1, 2); }
variable B { // a comment
  type discrete[3] {<5, 5-12, 12+}; }
probability ( A ) { table 0.5, 0.5; }
probability ( B | A ) { (yes) 0.1, 0.2, 0.7; (no) 0.3, 0.3, 0.4; }"""

TETRAD = """Graph Nodes:
A;(L);[S];M. Work

Graph Edges:
1. L --> A dd nl
2. M. Work <-- L [no edge]:0.1;[L --> M. Work]:0.9;
3. A --> S

Graph Attributes:
BIC: -12.5
"""

SAMPLES = {
    'dag {\nbb="0,0,1,1"\nu [latent,pos="-1,2"] s [selected] x [exposure]\nu -> {x y} -> s x <-> "a b"\n}': Graph(
        'u -> x -> s; u -> y -> s; x <-> "a b"', latent="u", selection="s"
    ),
    "u [unobserved]; {a, b} <- u": Graph("a <- u -> b", latent="u"),
    "pag { a @-> b <-@ c; c @-@ d --@ e }": Graph("a o-> b <-o c o-o d --o e"),
    "pdag { a -- b -- c }": Graph("a -- b -- c", kind="cpdag"),
    "mag { a -- b -- c }": Graph("a -- b -- c"),
    "a -- b -- c\nd": Graph("a -- b -- c; d"),
    TETRAD: Graph('A <- L -> "M. Work"; A -> S', latent="L", selection="S"),
    "Graph Nodes:\nA,B,C\nGraph Edges:\n1. A --- B\n2. B --- C\n": Graph("A -- B -- C", kind="cpdag"),
    "Graph Nodes:\nA;B;C\nGraph Edges:\n1. A o-> B\n2. B <-o C\n": Graph("A o-> B <-o C"),
    '[1] "[A][M. Work|A][C|A:M. Work]"': Graph('A -> "M. Work" -> C <- A'),
    '{"nodes": ["a", "b", 3],\n"arcs": [["a", 3]]}': Graph("a -> 3; b"),
    BIF: Graph("A -> B", levels={"A": 2, "B": 3}),
    "/* c */ strict digraph G {\n rankdir=LR; node [shape=box]\n a:n -> b [dir=both]; b -> c [dir=back]\n}": Graph(
        "a <-> b <- c"
    ),
    "digraph { subgraph s { edge [dir=none] a -> b } b -> c; c -> d [style=invis] }": Graph("a -- b -> c; d"),
    "digraph { a -> b [arrowtail=odot]; b -> c [arrowhead=none] }": Graph("a o-> b -- c"),
    "digraph { 0 [label=X]; 1 [label=Y]; 0 -> 1 }": Graph("X -> Y"),
    "graph { a -- b }": Graph("a -- b"),
    "f =~ NA*a + l*b +\n start(2)*c  # note\nf ~~ 1*f; a ~ 1; d := l^2": Graph("a <- f -> b; f -> c", latent="f"),
    "y + z ~ a + b": Graph("a -> y <- b -> z <- a <-> b; y <-> z"),
    "y ~ a + b + c\na ~~ b": Graph("a -> y <- b <-> a; c -> y"),
}


@pytest.mark.parametrize("text", SAMPLES, ids=range(len(SAMPLES)))
def test_a_file_is_read_alike_with_a_byte_order_mark_crlf_blank_rows_and_stray_spaces(text, tmp_path):
    for content in text, "\ufeff" + text, text.replace("\n", "\r\n"), "\n " + text.replace("\n", " \t\n\n  ") + "\n\n":
        (tmp_path / "graph").write_bytes(content.encode())
        assert read_graph(tmp_path / "graph") == SAMPLES[text]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no graph"),
        ("My graph\ndag { a -> b }", "line 2, column 1: the header must come first"),
        ("My graph\na [latent]", "side by side"),
        ("dag { a -> b", "end of text"),
        ("dag { a -> b } c", "more text"),
        ("dag { a [latnet] }", "unknown attribute 'latnet'"),
        ("pag { a o-> b }", "circle mark is @"),
        ("digraph { a -> b [arrowtail=normal] }", "dir=both"),
        ("dag {" + "{" * 60 + "}" * 61, "nested"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A --> C", "line 4: 'C' is not listed"),
        ("Graph Nodes:\nA;B\nGraph Edges:\n1. A -> B", "line 4: expected an edge"),
        ("[A][B|C]", "C is in an arc"),
        ("[A][B|A", "column 4"),
        (BIF.rpartition("probability")[0], "B has no probability block"),
        (BIF.replace("[3]", "[4]"), "4 levels"),
        ('{"nodes": ["a"], "arcs": [["a"]]}', "pairs"),
        ('{"nodes": ' + "[" * 100_000, "nested"),
        ("y ~ b*x + b*z", "repeated label b is an equality constraint"),
        ('y ~ x + equal("y ~ x")*z', "equality constraint"),
        ("y ~ 0.5*x", "fixed at 0.5"),
        ("f =~ a + 1*b + c", "both f =~ a and f =~ b are fixed"),
        ("f =~ a; y ~ f", "only indicator"),
        ("y ~ a*x + b*z\na == b", "line 2, column 1: this is a constraint"),
        ("y ~ c(a, b)*x", "no meaning for one graph"),
        ("0 1\n0 0", "name the coding"),
        ("from;to\na;b", "no arrows"),
    ],
    ids=lambda text: text[:20],
)
def test_a_doubtful_file_is_refused_with_its_cause(text, cause, tmp_path):
    (tmp_path / "graph.txt").write_text(text)
    with pytest.raises((ParseError, LimitError), match=f"graph.txt: .*{cause}"):
        read_graph(tmp_path / "graph.txt")


def test_lavaan_constraints_can_be_ignored_on_request():
    assert parse_graph("y ~ b*x; z ~ b*y; b > 0", ignore_constraints=True) == Graph("x -> y -> z")


def check_round_trips(graph, *formats):
    for name in FORMATS:
        if name in formats:
            assert parse_graph(graph.to_text(name)) == graph
    for name in CODINGS:
        if name in formats:
            assert parse_graph(graph.to_text(coding=name), coding=name) == graph
            assert from_matrix(graph.to_matrix(name), name, nodes=graph.nodes) == graph


def with_letters(graph):
    return graph.relabelled({node: f"x{node}" for node in graph.nodes})


@given(dags())
def test_dags_and_cpdags_survive_writing(dag):
    check_round_trips(with_letters(dag), *FORMATS.keys() - {"bif"}, "networkx", "ggm", "causal-learn")
    check_round_trips(dag.replace(levels=dict.fromkeys(dag.nodes, 2) | {"1": 3}), "bif", "dagitty", "dot")
    check_round_trips(dag.cpdag(), "dagitty", "dot", "tetrad", "amat.cpdag")


@given(admgs(min_nodes=3))
def test_bows_and_hidden_nodes_survive_writing(graph):
    check_round_trips(graph, "text", "dagitty", "dot", "tetrad", "ggm", "causal-learn")
    check_round_trips(graph.replace(latent=1, selection=2), "dagitty", "dot", "tetrad")
    check_round_trips(with_letters(graph.replace(latent=[1, 2])), "lavaan")


@given(mags(undirected=True))
def test_mags_and_pags_survive_writing(mag):
    check_round_trips(mag, "text", "dagitty", "dot", "tetrad", "ggm")
    check_round_trips(mag.pag(), "dagitty", "dot", "tetrad", "amat.pag")


@pytest.mark.parametrize(
    "name", ["M. Work", "trust-in-government", "é", 'say "x"', "node", "graph", "o", "a#b", "50%", "007"]
)
def test_awkward_names_survive_writing(name):
    graph = Graph.from_edges([(name, "->", "b"), ("c", "->", name)])
    check_round_trips(graph, "text", "dagitty", "dot", "tetrad", "bnlearn", "json", "ggm")
    check_round_trips(graph.replace(levels=dict.fromkeys(graph.nodes, 2)), "bif")


@pytest.mark.parametrize(
    ("graph", "options", "cause"),
    [
        (Graph("a <-> b"), {"format": "bnlearn"}, "the edge a <-> b"),
        (Graph("a -- b"), {"format": "lavaan"}, "the edge a -- b"),
        (Graph("a -> b", latent="a"), {"format": "text"}, "latent nodes"),
        (Graph("a -> b"), {"format": "bif"}, "levels of a, b"),
        (Graph("a", levels={"a": 3}), {"format": "tetrad"}, "levels"),
        (Graph('"a;b" -> c'), {"format": "tetrad"}, "cannot hold"),
        (Graph("a -- b", kind="cpdag"), {"coding": "ggm"}, "a CPDAG"),
        (Graph("a -- b"), {"coding": "amat.cpdag"}, "no CPDAG"),
        (Graph("a -> b"), {"format": "gml"}, "format must be"),
    ],
)
def test_a_format_that_cannot_hold_the_graph_leaves_the_old_file(graph, options, cause, tmp_path):
    path = write_graph("x -> y", tmp_path / "graph.dot")
    with pytest.raises(GraphError, match=cause):
        write_graph(graph, path, **options)
    assert path.read_text().startswith("digraph") and read_graph(path) == Graph("x -> y")


@pytest.mark.parametrize(
    ("coding", "forth", "back", "text"),
    [
        ("networkx", 1, 0, "a -> b"),
        ("bnlearn", 1, 0, "a -> b"),
        ("ggm", 101, 100, "a -> b; a <-> b"),
        ("ggm", 10, 10, "a -- b"),
        ("amat.cpdag", 0, 1, "a -> b"),
        ("amat.pag", 2, 3, "a -> b"),
        ("amat.pag", 2, 1, "a o-> b"),
        ("causal-learn", -1, 1, "a -> b"),
        ("causal-learn", 2, 1, "a o-> b"),
        ("causal-learn", 4, 5, "a -> b; a <-> b"),
    ],
)
def test_the_codings(coding, forth, back, text):
    assert from_matrix([[0, forth], [back, 0]], coding, nodes=["a", "b"]).edges == Graph(text).edges
    assert set(from_matrix([[0, back], [forth, 0]], coding, nodes=["b", "a"]).edges) == set(Graph(text).edges)


@pytest.mark.parametrize(
    "text",
    [
        '"","2","1"\n"2",0,0\n"1",1,0',
        ";1;2\n2;0,0;0,0\n;;\n1;0,0;1,0\n",
        '"1" "2"\n"1" 0 1\n"2" 0 0',
        "1\t2\n0\t1\n0\t0",
        " 0.0e+00  1.0e+00 \n 0.0e+00  0.0e+00",
        "My matrix,,\nname, 1, 2,\n1, 0, 1,\n2, 0, 0,",
    ],
)
def test_a_matrix_as_people_save_it(text):
    assert parse_graph(text, coding="ggm") == Graph("1 -> 2")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (",a,b\na,0,1\nb,0", "must be square"),
        (",2,x\n1,0,1\n2,0,0", "differ in 1, x"),
        (",a,b\na,0,1\nc,0,0", "differ in b, c"),
        ("0,7\n0,0", "no edge in the ggm coding"),
        ("1,0\n0,0", "diagonal"),
        ("0,NA\n0,0", "'NA' is not a number"),
    ],
)
def test_a_doubtful_matrix_is_refused(text, cause):
    with pytest.raises(AlgstatError, match=cause):
        parse_graph(text, coding="ggm")


def test_a_data_frame_is_aligned_by_its_labels():
    frame = pandas.DataFrame([[0, 0], [0, 1]], index=["b", "a"], columns=["a", "b"])
    assert from_matrix(frame, "networkx") == Graph("a -> b")


def test_the_parameters_of_a_gaussian_network_are_exact(tmp_path):
    regressions = {
        "X": {"coefficients": {"(Intercept)": [1.5]}, "variance": [2]},
        "M. Work": {"coefficients": {"(Intercept)": [0], "X": [-0.1]}, "variance": [0.3429]},
    }
    network = {"nodes": ["X", "M. Work"], "arcs": [["X", "M. Work"]], "cpds": regressions}
    (path := tmp_path / "network.json").write_text(json.dumps(network))
    expected = {"X <-> X": 2, 'X -> "M. Work"': Fraction(-1, 10), '"M. Work" <-> "M. Work"': Fraction(3429, 10000)}
    assert read_parameters(path) == expected
    path.write_text(json.dumps(network | {"arcs": []}))
    with pytest.raises(ParseError, match="differ in X"):
        read_parameters(path)


def test_lavaan_itself_reads_the_same_graphs(tmp_path):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "find.package('lavaan')"], capture_output=True).returncode
    ):
        pytest.skip("needs R with lavaan")
    rng, models = random.Random(1), []
    for _ in range(20):
        graph = with_letters(random_admg(rng, 7, 0.3, 0.05).replace(latent=[1, 2]))
        written = graph.to_text("lavaan").splitlines()
        # Without the zeros, the covariances that sem() adds come into play.
        models += ["; ".join(written), "; ".join(line for line in written if "0*" not in line)]
    (tmp_path / "models").write_text("\n".join(models) + "\n")
    script = """for (model in readLines("models")) {
        p <- suppressWarnings(lavaan::lavaanify(model, auto.cov.lv.x = TRUE, auto.cov.y = TRUE, fixed.x = TRUE))
        p <- p[p$lhs != p$rhs & !(p$ustart %in% 0), ]
        cat(paste(p$lhs, c("=~" = "->", "~" = "<-", "~~" = "<->")[p$op], p$rhs), sep = ";"); cat("\n") }"""
    (tmp_path / "script.R").write_text(script)
    output = subprocess.run(["Rscript", "script.R"], cwd=tmp_path, capture_output=True, text=True, check=True).stdout
    for model, edges in zip(models, output.splitlines(), strict=True):
        assert set(parse_graph(model, ignore_constraints=True).edges) == set(Graph(edges).edges)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("dag { a <-o b }", "a circle mark is @"),
        ("dag { a o-o b }", "a circle mark is @"),
        ("dag { age:sex -> y }", "colon"),
        ("dag { a -> b [latent] }", "belongs to no node"),
        ("digraph { a [s=big] }", "neither true nor false"),
        ("f =~ a + b + c; a ~ 0*f", "as a loading and as a regression"),
    ],
)
def test_text_that_could_mean_another_graph_is_refused(text, cause):
    with pytest.raises(ParseError, match=cause):
        parse_graph(text)


def test_a_long_text_reads_as_a_short_one():
    padding = " " * 300_000
    assert parse_graph(f"dag {{ a -> b {padding} b -> c }}") == Graph("a -> b -> c")
    with pytest.raises(ParseError, match="end of text"):
        parse_graph(f"dag {{ a -> b {padding}")


def test_the_labels_of_a_matrix_are_never_swapped():
    import pandas

    frame = pandas.DataFrame([[0, 1], [0, 0]], index=["a", "b"], columns=["a", "b"])
    reordered = from_matrix(frame, "ggm", nodes=["b", "a"])
    assert reordered == Graph("a -> b") and reordered.nodes == ("b", "a")
    assert from_matrix(frame, "ggm", nodes=["x", "y"]) == Graph("x -> y")
    assert parse_graph("1.0,2.0\n0.0,1.0\n0.0,0.0", coding="ggm") == Graph("1 -> 2")
