import random
from itertools import combinations

import networkx
import pytest
from graph_strategies import admgs, all_graphs, all_mags, mags, random_admg, random_dag, random_mag
from hypothesis import given
from separation_by_paths import connecting, paths, separations, subsets

from algstat.errors import GraphError
from algstat.graphs import Graph, Independence
from algstat.graphs.separation import blanket, reachable


def hidden_graphs(count, seed):
    """ADMGs and ancestral graphs, with some nodes latent and some selected on."""
    rng = random.Random(seed)
    for i in range(count):
        graph = random_admg(rng, 6, 0.3, 0.15) if i % 2 else random_mag(rng, 6, 0.3, 0.1, undirected=i % 5)
        hidden = rng.sample(graph.nodes, rng.randrange(4))
        split = rng.randint(0, len(hidden))
        yield graph.replace(latent=hidden[:split], selection=hidden[split:])


def check_against_paths(graph):
    for a, b in combinations(graph.observed, 2):
        candidates = list(paths(graph, a, b))
        for given_nodes in subsets(set(graph.observed) - {a, b}):
            open_paths = connecting(graph, candidates, given_nodes)
            answer = graph.separated(a, b, given=given_nodes)
            assert answer.witness in open_paths if open_paths else answer
            assert (b in reachable(graph, [a], given_nodes | graph.selection)) == bool(open_paths)


def test_separation_and_its_witness_in_all_mags_on_four_nodes():
    for mag in all_mags(4, undirected=True):
        check_against_paths(mag)


def test_separation_and_its_witness_with_bows_and_hidden_nodes():
    for graph in hidden_graphs(60, seed=1):
        check_against_paths(graph)


def test_separation_of_sets_agrees_with_networkx():
    rng = random.Random(2)
    for _ in range(10):
        dag = random_dag(rng, 40, 0.06)
        peer = dag.to_networkx()
        for _ in range(20):
            chosen = rng.sample(dag.nodes, 10)
            sets = set(chosen[:2]), set(chosen[2:4]), set(chosen[4:])
            assert dag.separated(*sets) == networkx.is_d_separator(peer, *sets)
            found = dag.separator(*sets[:2], including=sets[2])
            assert (found is None) == (networkx.find_minimal_d_separator(peer, *sets[:2], included=sets[2]) is None)
            assert found is None or networkx.is_minimal_d_separator(peer, *sets[:2], found, included=sets[2])


def test_minimal_separators_are_those_found_by_trying_every_set():
    for graph in hidden_graphs(120, seed=3):
        truth = separations(graph)
        for pair in combinations(graph.observed, 2):
            sets = [given_nodes for ends, given_nodes in truth if ends == set(pair)]
            minimal = [z for z in sets if not any(other < z for other in sets)]
            assert sorted(map(sorted, graph.separators(*pair))) == sorted(map(sorted, minimal))
            assert graph.separator(*pair) in (minimal or [None])


def test_the_mag_is_maximal_and_ancestral_and_keeps_the_separations():
    for graph in hidden_graphs(250, seed=4):
        mag = graph.to_mag()
        assert mag.nodes == graph.observed and mag.is_ancestral() and mag.is_maximal()
        assert separations(mag) == separations(graph)
        for u, arrow, v in mag.edges:
            tails = [a in graph.anterior({b} | graph.selection) for a, b in ((u, v), (v, u))]
            assert tails == [arrow != "<->", arrow == "--"]


@given(admgs(min_nodes=4))
def test_latent_projection_keeps_the_separations_and_can_be_done_in_steps(graph):
    projected = graph.replace(latent=[1, 2]).latent_projection()
    assert separations(projected) == separations(graph.replace(latent=[1, 2]))
    assert graph.replace(latent=2).latent_projection().replace(latent=1).latent_projection() == projected


def test_maximal_means_that_each_missing_edge_has_a_separator():
    for graph in all_graphs(4, ("->", "<-", "<->")):
        if graph.is_ancestral():
            assert graph.is_maximal() == (len({pair for pair, _ in separations(graph)}) + len(graph.edges) == 6)


@pytest.mark.parametrize("text", ["a -> b -> a", "a -> b; a <-> b", "a -> b -- c", "a <-> b -- c", "a o-> b"])
def test_graphs_that_are_not_ancestral_have_a_witness(text):
    answer = Graph(text).is_ancestral()
    assert not answer and answer.witness


@given(mags(undirected=True))
def test_the_blanket_is_what_the_rest_of_an_anterior_set_cannot_separate(mag):
    inside = mag.anterior(mag.nodes[:2])
    for node in inside:
        joined = {v for v in inside - {node} if not mag.separated(node, v, inside - {node, v})}
        assert blanket(mag, node, inside) == joined


@given(mags(undirected=True))
def test_every_listed_independence_holds(mag):
    for kind in "pairwise", "anterior", "minimal", "local":
        assert all(mag.separated(s.left, s.right, s.given) for s in mag.independences(kind))
    assert len(mag.independences()) + len(mag.edges) == len(list(combinations(mag.nodes, 2)))


def test_the_local_property_has_joint_statements():
    assert Independence("c", ["a", "b"]) in list(Graph("a <-> b; c").independences("local"))
    statements = set(Graph("1 <-> 2 <-> 3 <-> 4").independences("local"))
    assert statements == {Independence(3, 1), Independence(4, [1, 2]), Independence(4, 1, 3)}


@pytest.mark.parametrize(
    ("graph", "cause"),
    [
        (Graph("a -> b -> c -> a"), "cycle"),
        (Graph("a -> b -- c"), "meets the undirected edge"),
        (Graph("a -> b"), "unknown node c"),
        (Graph("a -> b -> c", selection="c"), "selected"),
    ],
)
def test_a_question_with_no_single_meaning_is_refused(graph, cause):
    with pytest.raises(GraphError, match=cause):
        graph.separated("a", "c")
