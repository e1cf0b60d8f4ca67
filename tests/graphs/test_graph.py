import pickle

import pytest
from graph_strategies import admgs, mags
from hypothesis import given
from hypothesis import strategies as st

from algstat.errors import GraphError, LimitError, ParseError
from algstat.graphs import Edge, Graph, Independence, Independences, as_graph
from algstat.graphs.storage import MAX_NODES


def test_chains_comments_and_isolated_nodes():
    graph = Graph("b <- a <-> c  # a comment\n\n c -- d; e;")
    assert graph.nodes == ("b", "a", "c", "d", "e")
    assert graph.edges == (Edge("a", "->", "b"), Edge("a", "<->", "c"), Edge("c", "--", "d"))


@pytest.mark.parametrize(
    ("text", "edge"),
    [
        ("a->b", ("a", "->", "b")),
        ("a-b--c-d", ("a-b", "--", "c-d")),
        ("foo->b", ("foo", "->", "b")),
        ("o->b", ("o", "->", "b")),
        ("a <-o", ("o", "->", "a")),
        ("a <-obesity", ("obesity", "->", "a")),
        ("a <-o b", ("b", "o->", "a")),
        ("a --o b", ("b", "o--", "a")),
        ("o o-o a", ("a", "o-o", "o")),
        ("a --> b", ("a", "->", "b")),
        ("a→b'", ("a", "->", "b'")),
        (r'"a; \"b\"" -> "#"', ('a; "b"', "->", "#")),
    ],
)
def test_where_a_name_ends(text, edge):
    assert Graph(text).edges == (edge,)


@pytest.mark.parametrize(
    ("text", "place"),
    [
        ("a -> b\nb => c", "line 2, column 3"),
        ("a ->", "line 1, column 5"),
        ("a ->\nb", "line 1, column 5"),
        ("M. Work -> x", "line 1, column 4"),
        ("a -> b, c -> d", "line 1, column 7"),
        ("a – b", "line 1, column 3"),
        ("'a' -> b", "line 1, column 1"),
        ("-> b", "line 1, column 1"),
        ("a -> <- b", "line 1, column 6"),
        ("a -> b；c -> d", "line 1, column 7"),
        ("a➔b", "line 1, column 2"),
        ("a -> b\xad; b -> c", "line 1, column 7"),
    ],
)
def test_a_typing_error_has_its_line_and_column(text, place):
    with pytest.raises(ParseError, match=place):
        Graph(text)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: Graph("a -> a"), "cycle"),
        (lambda: Graph("a -> b", latent="c"), "unknown node c"),
        (lambda: Graph("a -> b", latent="a", selection="a"), "both"),
        (lambda: Graph("a o-> b", kind="cpdag"), "circle"),
        (lambda: Graph("a o-> b; a -> b"), "twice"),
        (lambda: Graph("a", levels={"a": 0}), "levels"),
        (lambda: Graph.from_edges([("a", "=>", "b")]), "not an arrow"),
        (lambda: Graph.from_edges([("a", "b")]), "triple"),
        (lambda: Graph.from_edges([], nodes=["a\nb"]), "control character"),
        (lambda: Graph("a -> b").relabelled({"a": "b"}), "distinct"),
        (lambda: Graph("a -> b").parents("c"), "unknown node c"),
        (lambda: Graph("x -> a -> b -> c -> a").topological_order(), "cycle a -> b -> c -> a"),
        (lambda: Graph("a -> b -- c -> d -- a").chain_components(), "semi-directed cycle"),
        (lambda: Graph("a -> b -- c -- a").chain_components(), "a -> b lies on a semi-directed cycle"),
        (lambda: Independences("a _||_ b | a"), "overlap in a"),
        (lambda: Graph("a -> \u00e9; e\u0301 -> b"), "two different codes"),
        (lambda: Graph.from_edges(5), "list of triples"),
        (lambda: Graph("1 -> 2 -> 12").without_edges(("12", "2")), "pair of nodes"),
        (lambda: Graph("a -> b").relabelled(["a"]), "mapping"),
        (lambda: Graph("a -> b").cpdag(tiers={"a": 2, "b": 1}), "earliest first"),
        (lambda: Graph("a -> b").cpdag(tiers={"a", "b"}), "earliest first"),
        (lambda: Graph("a -> b").cpdag(arrows=("a", "b")), "pair of nodes"),
        (lambda: as_graph("model.txt"), "read_graph"),
    ],
)
def test_bad_input_names_its_cause(make, cause):
    with pytest.raises(GraphError, match=cause):
        make()


@pytest.mark.parametrize("nodes", [range(MAX_NODES + 1), ["x" * 1001]])
def test_too_many_nodes_and_too_long_a_name_are_refused(nodes):
    with pytest.raises(LimitError):
        Graph.from_edges([], nodes=nodes)


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_comment_ends_with_its_line(end):
    assert Graph(f"a -> b # first{end}b -> c") == Graph("a -> b -> c")


@given(admgs(), st.randoms(use_true_random=False))
def test_the_order_of_statements_is_immaterial(graph, rng):
    statements = str(graph).split("; ")
    rng.shuffle(statements)
    assert {Graph("\n".join(statements))} == {graph}


@given(
    st.lists(st.text(st.characters(categories=["L", "N", "P", "S"]), min_size=1), min_size=2, max_size=2, unique=True)
)
def test_any_name_survives_printing(names):
    graph = Graph.from_edges([(names[0], "<-o", names[1])])
    assert Graph(str(graph)) == graph
    assert list(Independences(str(Independence(*names)))) == [Independence(*names)]


def test_graphs_pickle_and_are_immutable():
    graph = Graph("u -> 1 -> s", latent="u", selection="s", levels={1: ["no", "yes"]})
    assert (graph.observed, graph.levels) == (("1",), {"1": 2})
    copy = pickle.loads(pickle.dumps(graph))
    assert copy == graph != graph.replace(latent=())
    assert copy.level_names == {"1": ("no", "yes")}
    with pytest.raises(AttributeError):
        graph.nodes = ()


def test_relations():
    graph = Graph("1 -- 2 -> 3 <-> 4 <-> 5; 3 -> 6")
    assert (graph.parents(3), graph.children(3), graph.spouses(3), graph.neighbours(2)) == ({"2"}, {"6"}, {"4"}, {"1"})
    assert graph.adjacencies(3) == {"2", "4", "6"}
    assert graph.ancestors(6) == graph.descendants(2) == graph.anterior([6]) - {"1"} == {"2", "3", "6"}
    assert graph.district(3, within=[3, 5]) == {"3"}
    assert graph.districts(within=[3, 4, 5, 6]) == ({"3", "4", "5"}, {"6"})
    assert graph.chain_components(lines=["--", "<->"]) == (("1", "2"), ("3", "4", "5"), ("6",))
    assert graph.subgraph([2, 3, 5]).with_nodes(7) == Graph("2 -> 3; 5; 7")
    assert graph.without_edges([(4, 3), Edge("1", "--", "2")]) == Graph("1; 2 -> 3 -> 6; 4 <-> 5")


@given(mags(undirected=True))
def test_a_topological_order_starts_with_the_undirected_part(mag):
    order = mag.topological_order()
    assert all(order.index(u) < order.index(v) for u, arrow, v in mag.edges if arrow == "->")
    has_line = [bool(mag.neighbours(node)) for node in order]
    assert has_line == sorted(has_line, reverse=True)


def test_a_long_chain_needs_no_recursion_and_prints_briefly():
    chain = Graph(" -> ".join(map(str, range(3000))))
    assert len(chain.separated(0, 2999).witness) == 3000
    assert chain.markov_equivalent(chain.cpdag()) and chain.markov_equivalent(chain.pag())
    assert len(repr(chain)) < 200 and chain._repr_svg_() is None and "3,000 nodes" in chain.latex()


def test_statements_are_equal_under_symmetry_and_reordering():
    statements = Independences("X_||_Y, W | Z; {W, Y} ⊥ X | (Z)\n a _||_ b | {}")
    assert list(statements) == [Independence(["W", "Y"], "X", "Z"), Independence("b", "a")]
    assert statements.variables == ("X", "Y", "W", "Z", "a", "b")
    assert pickle.loads(pickle.dumps(statements)) == statements
    assert Independence(1, 4, [2, 3]).latex() == r"1 \mathrel{\perp\!\!\!\perp} 4 \mid 2, 3"


def test_files_that_were_joined_keep_their_byte_order_marks():
    assert Graph("\ufeffa -> b\r\n\ufeffb -> c\r\n") == Graph("a -> b -> c")
