import math
import pickle
import random
from itertools import combinations, product

import numpy as np
import pytest
from binary_networks import network_table, sampled
from graph_strategies import mags, random_dag, random_mag
from hypothesis import given

from algstat import (
    DataError,
    Graph,
    LimitError,
    ModelError,
    PointError,
    compare,
    discrete,
    distinguish,
    gaussian,
    report,
    rivals,
)
from algstat.learning.neighbours import changes
from algstat.learning.neighbours.mags import MagNeighbours


def by_brute_force(graph, kind):
    lines = any(edge.arrow == "--" for edge in graph.edges)
    arrows, keys = ["->", "<-"] + ["<->"] * (kind == "mag") + ["--"] * lines, set()
    for member in graph.cpdag().members() if kind == "dag" else graph.pag().members(undirected=lines):
        results = [member.without_edges([edge]) for edge in member.edges]
        for old in (*combinations(member.edges, 1), *combinations(member.edges, 2)):
            for new in product(arrows, repeat=len(old)):
                edges = [(u, arrow, v) for (u, _, v), arrow in zip(old, new, strict=True)]
                results.append(Graph.from_edges([*member.without_edges(old).edges, *edges], nodes=graph.nodes))
        keys |= {result.equivalence_key() for result in results if result.is_ancestral() and result.is_maximal()}
    return keys - {graph.equivalence_key()}


GRAPHS = [
    *((random_dag(random.Random(seed), 6, 0.4), "dag") for seed in range(6)),
    # Reversing a -> f makes no cycle only in members where e -> d.
    (Graph("a -> d <- b; a -> e <- b; d -> e; d -> c; e -> f <- a; g -> f"), "dag"),
    *((random_mag(random.Random(seed), 4, 0.4, 0.3), "mag") for seed in range(3)),
    (Graph("1 <-> 2 <-> 3 <-> 4 <-> 5; 2 -> 5; 3 -> 5"), "mag"),
    (Graph("1 -- 2 -- 3 -- 4 -- 1; 4 -> 5"), "mag"),
    (Graph("a; b"), "mag"),
]


@pytest.mark.parametrize(("graph", "kind"), GRAPHS)
def test_the_rivals_are_those_of_brute_force_each_once(graph, kind):
    found = rivals(graph, kind=kind)
    keys = [rival.graph.equivalence_key() for rival in found]
    assert len(keys) == len(set(keys)) and set(keys) == by_brute_force(graph, kind)
    assert all(rival.source.markov_equivalent(graph) for rival in found)


@pytest.mark.parametrize("family", [gaussian, discrete])
def test_orders_and_overlaps_are_those_of_compare(family):
    model = family("1 -> 2 <-> 3 <-> 4; 2 -> 4")
    found = rivals(model)
    for rival in found:
        comparison = compare(model, family(rival.graph))
        assert (rival.order, rival.overlap) == (comparison.order, comparison.overlap)
    ranks = [(rival.order, rival.overlap) for rival in found]
    assert ranks == sorted(ranks, reverse=True) and found[0].order == (3 if family is gaussian else 1)


@pytest.mark.parametrize("text", ["1 -> 2 -> 3 -> 5 <- 4 <- 1; 5 -> 6", "1 -> 2 <-> 3 <-> 4; 2 -> 4 -> 5"])
@pytest.mark.parametrize("family", [gaussian, discrete])
def test_divergences_are_those_of_the_whole_models(family, text):
    model, rng = family(text), np.random.default_rng(0)
    if family is gaussian:
        truth = model.point({str(edge): rng.uniform(0.2, 0.5) for edge in model.graph.edges})
    else:
        truth = model.fit(counts=rng.integers(1, 30, model.space.shape) ** 2).point
    found = rivals(model, truth=truth, whole_class=family is gaussian, changes=2 if family is gaussian else 1)
    assert [rival.kl for rival in found] == sorted(rival.kl for rival in found)
    for rival in found[::3]:
        expected = pytest.approx(distinguish(model, family(rival.graph), truth).kl, rel=1e-5)
        assert rival.kl == expected and rival.distinguish().kl == expected


def test_sample_sizes_agree_with_distinguish_where_effects_are_weak():
    found = rivals("a -> b <- c; b -> d", truth={"a -> b": 0.05, "c -> b": 0.1, "b -> d": 0.1})
    assert found[0].sample_size == pytest.approx(found[0].distinguish().sample_size(accuracy=0.95), rel=0.02)
    assert found[:2].to_frame(power=0.8).n_for_power[0] == found[0].distinguish().sample_size(power=0.8)


def test_sample_sizes_allow_for_a_rival_with_more_parameters():
    model = discrete("1 -> 2 -> 3", levels=3)
    truth = model.fit(counts=np.random.default_rng(2).integers(80, 100, (3, 3, 3))).point
    (rival,) = (rival for rival in rivals(model, truth=truth) if rival.overlap)
    assert rival.sample_size == pytest.approx(rival.distinguish().sample_size(accuracy=0.95), rel=0.1)


def test_no_sample_separates_a_rival_that_holds_the_truth():
    found = rivals("a -> b <- c", truth={"a -> b": 0.5})
    assert [rival.sample_size == math.inf for rival in found] == [True, True, False]


def test_with_data_the_fit_is_the_truth():
    rng, dag = np.random.default_rng(1), Graph("a -> b <- c; b -> d")
    counts = sampled(network_table(dag, rng, 0.15), 2000, rng)
    found = pickle.loads(pickle.dumps(rivals(dag, counts=counts, variables=dag.nodes)))
    expected = rivals(discrete(dag, variables=dag.nodes), truth=found.fit.point)
    assert found.to_frame().kl.tolist() == pytest.approx(expected.to_frame().kl.tolist())
    assert list(found.unresolved) == [rival for rival in found if rival.sample_size > 2000]
    assert 0 < len(found.unresolved) < len(found) and "sample size" in report(found).latex()


def test_the_parameters_of_a_graph_with_a_hidden_node():
    graph = Graph("a -> b <- u -> c <- d", latent="u")
    found = rivals(graph, truth=dict.fromkeys(map(str, graph.edges), 0.5))
    assert found.kind == "mag" and all(rival.kl > 0 for rival in found)


@given(mags(max_nodes=5))
def test_changes_of_one_edge_reach_every_member_of_a_class(mag):
    neighbours = MagNeighbours(mag, 1, whole_class=True)
    assert set(map(neighbours.member, range(len(neighbours.members)))) == set(mag.pag().members(undirected=False))


@pytest.mark.parametrize(("arrow", "kind"), [("->", "dag"), ("->", "mag"), ("--", "mag")])
def test_the_class_of_a_large_clique_is_refused(arrow, kind):
    with pytest.raises(LimitError, match="too many members"):
        rivals(Graph.from_edges((u, arrow, v) for u, v in combinations(range(12), 2)), kind=kind)


def test_bad_input_is_refused(monkeypatch):
    with pytest.raises(ModelError, match="not discrete"):
        rivals(gaussian("1 -> 2"), family="discrete")
    with pytest.raises(PointError, match="not in the model"):
        rivals("1 -> 2 <- 3", truth=[[1, 0.3, 0.3], [0.3, 1, 0.3], [0.3, 0.3, 1]])
    with pytest.raises(DataError, match="not both"):
        rivals("1 -> 2", truth={"1 -> 2": 1}, covariance=np.eye(2), n=10)
    monkeypatch.setattr(changes, "MAX_CANDIDATES", 30)
    with pytest.raises(LimitError, match="whole_class=False"):
        rivals("1 -> 2 -> 3 -> 4")
    assert len(rivals("1 -> 2 -> 3 -> 4", whole_class=False)) == 5


def test_an_empty_cell_does_not_push_a_rival_away():
    counts = [617, 209, 14, 129, 160, 60, 10, 58, 52, 38, 81, 36, 15, 127, 143, 0, 45, 206]
    counts += [191, 36, 3, 168, 115, 20, 40, 81, 37, 44, 54, 10, 73, 179, 144, 8, 188, 609]
    table, graph = np.reshape(counts, (2, 2, 3, 3)), "4 -> 1 <-> 2 <-> 3 <- 1; 2 <- 4 -> 3"
    found = rivals(graph, counts=table, changes=1, whole_class=False)
    (rival,) = (rival for rival in found if rival.change == "without 4 -> 2")
    fit = discrete(rival.graph, levels=table.shape).fit(counts=table)
    assert rival.kl == pytest.approx(fit.deviance / (2 * fit.n), rel=1e-4)
