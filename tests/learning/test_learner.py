import pickle
import warnings
from itertools import combinations

import numpy as np
import pytest
from binary_networks import network_table, sampled
from graph_strategies import all_dags, dags, mags
from hypothesis import given
from scipy.special import gammaln

from algstat import (
    DataError,
    Graph,
    GraphError,
    LimitError,
    ModelError,
    Undecided,
    arma,
    decode,
    discrete,
    gaussian,
    learn_model,
    learn_network,
    report,
)
from algstat.inference.data import table_sample
from algstat.learning.networks import dags as search
from algstat.learning.networks.heads import interactions_of
from algstat.learning.networks.scores import Scores

TRUTH = Graph("1 -> 3 <- 2; 3 -> 4; 4 -> 5")
NODES = list(TRUTH.nodes)


def unforbidden(mag):
    """Appendix C: the interactions in which no two nodes are separated by a set that holds the rest."""
    return {
        frozenset(term)
        for size in (2, 3)
        for term in combinations(mag.nodes, size)
        if all(mag.separator(u, v, including=set(term) - {u, v}) is None for u, v in combinations(term, 2))
    }


@given(mags())
def test_remark_c_1_two_and_three_way_terms_name_the_class(mag):
    assert interactions_of(mag, 3) == unforbidden(mag)
    decoded = decode(unforbidden(mag), "mag", variables=mag.nodes)
    assert (decoded.graph, decoded.conflicts) == (mag.pag(), ())


@given(dags(max_nodes=8))
def test_the_pattern_of_a_dag_decodes_to_its_cpdag(dag):
    assert decode(unforbidden(dag), variables=dag.nodes).graph == dag.cpdag()


def test_a_discriminating_path_is_decoded():
    for last in "->", "<->":
        mag = Graph(f"1 <-> 2 <-> 3 <-> 4 {last} 5; 2 -> 5; 3 -> 5")
        assert decode(unforbidden(mag), "mag").graph == mag.pag()


def test_a_pattern_that_no_dag_has_loses_its_weakest_collider():
    pattern = {("a", "b"): 1, ("b", "c"): 1, ("c", "d"): 1, ("a", "b", "c"): 0.5, ("b", "c", "d"): 0.1}
    assert decode(pattern).conflicts == (("b", "c", "d"),)
    assert decode(pattern, "mag").graph == Graph("a o-> b <-> c <-o d")


def test_a_pattern_that_is_not_sets_of_names_with_finite_sizes_is_refused():
    with pytest.raises(GraphError, match="set of names"):
        decode(["ab", "bc"])
    with pytest.raises(ModelError, match="finite"):
        decode({("a", "b"): float("nan")})


def test_the_score_is_a_product_of_dirichlet_integrals():
    counts = np.random.default_rng(0).integers(0, 30, (2, 3, 2)).astype(float)
    scores, (a, b, c) = (
        Scores(table_sample(None, counts=counts)),
        [counts.sum(axis=axes) / counts.sum() for axes in ((1, 2), (0, 2), (0, 1))],
    )

    def family(table, prior):
        return (gammaln(prior + table) - gammaln(prior)).sum() - (
            gammaln((prior + table).sum(-1)) - gammaln(prior.sum(-1))
        ).sum()

    expected = (
        family(counts.sum((1, 2)), a) + family(counts.sum((0, 2)), b) + family(counts, np.einsum("i,j,k", a, b, c))
    )
    assert scores(Graph("1; 2; 1 -> 3 <- 2")) == pytest.approx(expected - 2 * scores.edge_cost)


@pytest.mark.parametrize("seed", range(3))
def test_the_exhaustive_search_finds_the_best_of_all_dags(seed):
    rng = np.random.default_rng(seed)
    scores = Scores(table_sample(None, counts=rng.multinomial(400, rng.dirichlet([1.5] * 24)).reshape(2, 3, 2, 2)))
    assert scores(search.best_dag(list("1234"), scores.all_margins(), scores.edge_cost)) == pytest.approx(
        max(map(scores, all_dags(4)))
    )


def recovered(gamma, delta, n=10**12):
    rng, found = np.random.default_rng(7), 0
    for _ in range(4):
        counts = sampled(network_table(TRUTH, rng, 4 * n**-gamma), n, rng)
        with warnings.catch_warnings(action="ignore"):
            learned = learn_network(counts=counts, variables=NODES, delta=delta)
        found += learned.graph == TRUTH.cpdag()
    return found


@pytest.mark.parametrize(("gamma", "delta"), [(0.3, 0.6), (0.3, 0.65), (0.4, 0.56), (0.15, 0.8)])
def test_theorem_7_1_inside_the_corrected_range(gamma, delta):
    assert max(1 / 2, 1 - 2 * gamma) < delta < 1 - gamma
    assert recovered(gamma, delta) == 4


@pytest.mark.parametrize(("gamma", "delta"), [(0.3, 0.75), (0.4, 0.7), (0.15, 0.55), (0.3, 0.45)])
def test_theorem_7_1_fails_outside_the_corrected_range(gamma, delta):
    assert not max(1 / 2, 1 - 2 * gamma) < delta < 1 - gamma
    assert recovered(gamma, delta) == 0


def test_an_additive_collider_defeats_the_paper_with_a_warning_and_is_repaired():
    rng = np.random.default_rng(1)
    counts = sampled(network_table(TRUTH, rng, 1.5, interact=False), 20_000, rng)
    with pytest.warns(UserWarning, match="does not fit"):
        plain = learn_network(counts=counts, variables=NODES, delta=0.8)
    assert plain.graph != TRUTH.cpdag() and not plain.fits
    learned = pickle.loads(pickle.dumps(learn_network(counts=counts, variables=NODES)))
    assert learned.graph == TRUTH.cpdag() and learned.repaired and learned.fits


def test_xor_has_no_two_way_term_and_is_not_missed_in_silence():
    counts = np.where(np.indices((2, 2, 2)).sum(axis=0) % 2, 400, 100)
    with pytest.warns(UserWarning, match="does not fit"):
        assert learn_network(counts=counts, delta=0.6).conflicts == (("1", "2", "3"),)
    assert sorted(map(len, map(learn_network(counts=counts).member.parents, "123"))) == [0, 0, 2]


def test_a_hidden_cause_needs_an_ancestral_graph():
    rng, hidden = np.random.default_rng(2), Graph("u -> b <- a; u -> c <- d", latent="u")
    counts = sampled(network_table(hidden, rng, 0.9).sum(axis=0), 100_000, rng)
    assert learn_network(counts=counts, kind="mag", variables=hidden.observed).graph == hidden.pag()


def test_more_levels_an_unused_level_and_empty_cells():
    rng = np.random.default_rng(0)
    table = np.einsum(
        "a,b,abc,cd->abcd",
        [0.2, 0.8, 0],
        [0.3, 0.3, 0.4],
        rng.dirichlet([0.3] * 4, (3, 3)),
        rng.dirichlet([0.3] * 3, 4),
    )
    learned = learn_network(counts=sampled(table, 4000, rng), variables=list("abcd"))
    assert learned.graph == Graph("a -> c <- b; c -> d").cpdag()


def test_the_search_over_orders_agrees_with_the_exhaustive_one(monkeypatch):
    rng = np.random.default_rng(4)
    counts = sampled(network_table(TRUTH, rng, 1.2, interact=False), 20_000, rng)
    monkeypatch.setattr(search, "MAX_MARGINAL_CELLS", 0)
    assert learn_network(counts=counts, variables=NODES).graph == TRUTH.cpdag()


def test_a_margin_with_one_variable_more_is_scored_as_any_other():
    scores = Scores(table_sample(None, counts=np.random.default_rng(0).poisson(2, (3, 2, 4, 2))))
    expected = [scores.margin(0b0101 | 1 << axis) for axis in (1, 3)]
    assert scores.wider_margins(0b0101)[[1, 3]] == pytest.approx(expected)
    assert scores.all_margins()[[0b0111, 0b1101]] == pytest.approx(expected)


@pytest.mark.parametrize("kind", ["dag", "mag"])
def test_a_network_with_no_joint_table_is_learned_from_its_rows(kind):
    rng, size = np.random.default_rng(0), 24
    signs, edges = rng.choice([-1, 1], (size, 3000)), []
    for child in range(2, size, 2):
        odds = signs[child - 2] + 0.7 * signs[child - 1] + 0.7 * signs[child - 2] * signs[child - 1]
        signs[child] = np.where(rng.logistic(size=3000) < odds, 1, -1)
        edges += [(child - 2, "->", child), (child - 1, "->", child)]
    truth, order = Graph.from_edges(edges, nodes=range(size)), rng.permutation(size)
    learned = pickle.loads(pickle.dumps(learn_network(signs[order].T, kind, variables=order)))
    assert learned.member.markov_equivalent(truth) and "search" in report(learned).latex()
    with pytest.raises(LimitError, match="cells"):
        learned.path  # noqa: B018


def test_weak_additive_colliders_are_not_charged_for_interactions_that_they_lack(monkeypatch):
    rng, truth = np.random.default_rng(0), Graph("1 -> 2 <- 3")
    tables = [sampled(network_table(truth, rng, 0.4, interact=False), 5000, rng) for _ in range(20)]

    def found():
        return sum(learn_network(counts=counts).graph == truth.cpdag() for counts in tables)

    by_default = found()
    monkeypatch.setattr(search, "_if_additive", lambda dag, *_: dag)
    assert by_default > found() + 4


def test_independent_data_give_no_edge():
    assert not learn_network(counts=np.full((2, 2, 2), 50)).graph.edges
    with pytest.raises(DataError, match="constant"):
        learn_network(counts=[[5, 6], [0, 0]])
    with pytest.raises(DataError, match="constant"):
        learn_network(counts=[[5, 6], [1e-200, 1e-200]])


def classes(family, nodes=3):
    return [family(dag) for dag in {dag.equivalence_key(): dag for dag in all_dags(nodes)}.values()]


@pytest.mark.parametrize(("effect", "interact", "repaired"), [(0.1, True, False), (1.5, False, True)])
def test_theorem_7_1_in_a_listed_class_near_and_far_from_the_origin(effect, interact, repaired):
    rng, truth = np.random.default_rng(5), Graph("1 -> 2 <- 3")
    counts = sampled(network_table(truth, rng, effect, interact=interact), 50_000, rng)
    learned = learn_model(classes(discrete), counts=counts)
    assert learned.model.graph.markov_equivalent(truth) and learned.repaired == repaired


def test_theorem_7_1_for_gaussians_needs_distinct_skeletons():
    covariance = [[1, 0.1, 0.01], [0.1, 1, 0.1], [0.01, 0.1, 1]]
    ordered = [gaussian(dag) for dag in all_dags(3) if all(u < v for u, _, v in dag.edges)]
    assert learn_model(ordered, covariance=covariance, n=5000).model.graph == Graph("1 -> 2 -> 3")
    with pytest.raises(ModelError, match="same tangent space"):
        learn_model(classes(gaussian), covariance=covariance, n=5000)


def test_theorem_7_1_for_autoregressions():
    models = [arma(p, 0, lags=4) for p in (1, 2, 3)]
    learned = learn_model(models, estimate=[0.1, 0.09, 0.02, 0.01], n=3000)
    assert learned.model is models[1] and isinstance(learned.fits, Undecided)


@pytest.mark.parametrize("kind", ["dag", "mag"])
def test_a_rejected_graph_gains_edges_until_it_fits(kind):
    counts = np.random.default_rng(6).poisson(100, (2, 2, 2, 2, 2))
    strict, lenient = (learn_network(counts=counts, kind=kind, alpha=alpha) for alpha in (0.999, 1e-6))
    assert strict.fits and len(strict.graph.edges) > len(lenient.graph.edges)


def test_an_unlabelled_array_needs_the_models_to_agree_on_its_order():
    models = [gaussian("a -> b; c", variables=list("abc")), gaussian("b -> c; a", variables=list("cba"))]
    with pytest.raises(DataError, match="order of the variables"):
        learn_model(models, covariance=[[1, 0.1, 0], [0.1, 1, 0], [0, 0, 1]], n=5000)
