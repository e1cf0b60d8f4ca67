import pytest

from algstat.errors import GraphError
from algstat.graphs import Graph, parse_graph


def test_a_bidirected_chain_is_separated_by_nothing_and_not_by_its_middle():
    graph = Graph("1 <-> 2 <-> 3")
    assert graph.separated(1, 3) and not graph.separated(1, 3, given=2)


def test_a_descendant_of_a_collider_is_no_separator():
    graph = Graph("A -> B -> D; B <-> C")
    assert [given for given in ([], ["B"], ["D"], ["B", "D"]) if graph.separated("A", "C", given)] == [[]]
    assert list(graph.separators("A", "C")) == [frozenset()]


def test_a_diamond_is_not_equivalent_to_its_reversal():
    assert not Graph("A -> B -> D; A -> C -> D").markov_equivalent("A <- B <- D; A <- C <- D")


def test_an_ancestral_graph_need_not_be_maximal():
    graph = Graph("a <-> b <-> c <-> d; b -> d; c -> a")
    assert graph.is_ancestral()
    assert graph.is_maximal().witness == ("a", "b", "c", "d")
    assert graph.separator("a", "d") is None


def test_a_bidirected_cycle_with_both_chords_is_a_mag():
    graph = Graph("X <-> Z <-> W <-> Y <-> X; Z -> Y; X -> W")
    assert graph.is_ancestral() and graph.is_maximal()


def test_no_separator_is_not_the_empty_set():
    assert Graph("A -> B").separator("A", "B") is None
    assert Graph("A; B").separator("A", "B") == frozenset()
    with pytest.raises(GraphError, match="overlap in A"):
        Graph("A -> B").separated("A", "B", given="A")


def test_nothing_separates_the_ends_of_the_verma_graph():
    graph = Graph("1 -> 2 -> 3 -> 4; 2 <-> 4")
    assert graph.separator(1, 4) is None and graph.to_mag().adjacent(1, 4)


def test_selection_on_a_collider_gives_an_undirected_edge():
    assert Graph("A -> S <- B", selection="S").to_mag() == Graph("A -- B")


def test_lavaan_covariances_and_zero_coefficients():
    assert len(parse_graph("W ~ X + Y; X ~~ Y").independences()) == 0
    assert parse_graph("Y ~ M; M ~ X; X ~ 0*Y") == Graph("X -> M -> Y")


def test_each_awkward_name_is_one_name():
    graph = Graph('income -> trust-in-government; "M. Work"; é; x_1; S; E; lambda')
    assert graph.nodes == ("income", "trust-in-government", "M. Work", "é", "x_1", "S", "E", "lambda")


def test_a_circle_mark_is_not_a_node():
    assert Graph("a o-> b").edges == (("a", "o->", "b"),)
    assert Graph("a o-> b").nodes == ("a", "b")
