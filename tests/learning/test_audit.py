import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from binary_networks import network_table, sampled
from graph_strategies import dags, mags, random_dag
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from algstat import DataError, Graph, GraphError, as_graph, audit, gaussian, report
from algstat.inference.data import gaussian_sample, table_sample
from algstat.learning.auditing import triples
from algstat.learning.auditing.marks import Setting, deduce
from algstat.learning.auditing.separators import Separators
from algstat.learning.independence import independence_tests

# Blau and Duncan (1967), as given in the slides.
NAMES = list("VXUWY")
BLAU = pd.DataFrame(
    [
        [1.000, 0.516, 0.453, 0.332, 0.322],
        [0.516, 1.000, 0.438, 0.417, 0.405],
        [0.453, 0.438, 1.000, 0.538, 0.596],
        [0.332, 0.417, 0.538, 1.000, 0.541],
        [0.322, 0.405, 0.596, 0.541, 1.000],
    ],
    NAMES,
    NAMES,
)
TIERS = [["V", "X"], ["U"], ["W", "Y"]]


def covariance_of(graph, weight=0.5, decline=0.07):
    weights = {str(edge): weight * (1 - decline * i) for i, edge in enumerate(graph.edges)}
    point = gaussian(graph).point(weights)
    return pd.DataFrame(np.array(point, float), point.variables, point.variables)


def setting_of(graph, kind, tiers=()):
    tier = {node: i for i, nodes in enumerate(tiers) for node in nodes}
    later = {u: frozenset(v for v in tier if tier[v] > tier.get(u, 99)) for u in graph.nodes}
    around = {node: tuple(sorted(graph.adjacencies(node))) for node in graph.nodes}
    return Setting(around, kind, any(edge.arrow == "--" for edge in graph.edges), later, ())


def true_verdicts(graph, setting):
    return {(x, b, y): b not in graph.separator(x, y) for x, b, y in (*setting.unshielded(), *setting.discriminable())}


@given(mags(max_nodes=7, undirected=True))
def test_all_the_true_verdicts_give_the_pag(mag):
    setting = setting_of(mag, "mag")
    assert deduce(setting, true_verdicts(mag, setting)).graph() == mag.pag()


@given(dags(max_nodes=7), st.integers(0, 6))
def test_all_the_true_verdicts_and_tiers_give_meeks_graph(dag, cut):
    tiers = [dag.topological_order()[:cut], dag.topological_order()[cut + 1 :]]
    setting = setting_of(dag, "dag", tiers)
    assert deduce(setting, true_verdicts(dag, setting)).graph() == dag.cpdag(tiers=tiers)


@given(st.one_of(dags(max_nodes=7), mags(max_nodes=7, undirected=True)), st.randoms(), st.booleans())
def test_one_true_separator_stays_a_candidate_whatever_is_known(graph, rng, as_mag):
    setting = setting_of(graph, "mag" if as_mag or not graph.is_dag() else "dag")
    verdicts, start = true_verdicts(graph, setting), deduce(setting, {})
    stages = (
        start,
        deduce(setting, {t: v for t, v in verdicts.items() if rng.random() < 0.5}),
        deduce(setting, verdicts),
    )
    separators = Separators(start, None)
    for x, y in combinations(graph.nodes, 2):
        kept = set.intersection(*(set(separators.candidates(x, y, marks)) for marks in stages))
        assert graph.adjacent(x, y) or any(graph.separated(x, y, given) for given in kept)


def test_the_tests_of_independence_agree_with_scipy():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(25, 2))
    ((_, p_value),) = independence_tests(gaussian_sample(None, rows), "1", "2", [()])
    assert p_value == pytest.approx(stats.pearsonr(*rows.T).pvalue)
    counts = rng.integers(20, 50, (3, 2, 4))
    ((deviance, p_value),) = independence_tests(table_sample(None, counts=counts), "1", "2", [("3",)])
    sums = [sum(stats.chi2_contingency(table, lambda_=power).statistic for table in counts.T) for power in (0, 1)]
    assert (deviance, p_value) == pytest.approx((sums[0], stats.chi2.sf(min(sums), 8)))


def blau_and_duncan_by_pc():
    pc = pytest.importorskip("causallearn.search.ConstraintBased.PC", reason="causal-learn learns the graph").pc
    rows = np.random.default_rng(0).normal(size=(20_700, 5))
    rows = np.linalg.qr(rows - rows.mean(axis=0))[0] @ np.linalg.cholesky(BLAU).T
    return pc(rows, 0.01, show_progress=False, node_names=NAMES)


def test_blau_and_duncan_leaves_w_and_y_open_at_one_per_cent():
    learned = blau_and_duncan_by_pc()
    assert len(as_graph(learned).edges) == 9
    found = audit(learned, covariance=BLAU, n=20_700, alpha=0.01, tiers=TIERS)
    (test,) = found.tests
    assert (test.middle, test.collider) == ("W", None)
    assert (test.statistic, test.p_value) == pytest.approx((3.720828, 0.025567), abs=1e-4)
    assert {str(edge) for edge in found.graph.edges if edge.arrow == "--"} == {"V -- X", "W -- Y"}
    assert found.skeleton_fits and found.mark("W", "Y").status == "undecided"
    assert "W" in audit(learned, covariance=BLAU, n=20_700, alpha=0.05, tiers=TIERS).graph.children("Y")


def test_marks_are_supported_contradicted_or_not_identifiable():
    truth = Graph("a -> c <- b; c -> d; e -> a")
    found = audit("a -> c <- b; d -> c; e -> a", covariance=covariance_of(truth), n=3000)
    assert found.graph == truth.cpdag()
    assert [found.mark(*end).status for end in ("ac", "dc", "ea")] == ["supported", "contradicted", "undecided"]
    assert not found.mark("e", "a").identifiable
    assert pickle.loads(pickle.dumps(found)).to_frame().status.value_counts().to_dict() == found.counts
    assert "contradicted" in report(found).latex()


@pytest.mark.parametrize("last", ["->", "<->"])
def test_a_discriminating_path_is_tested(last):
    truth = Graph(f"1 -> 2 <-> 3 {last} 4; 2 -> 4")
    found = audit("1 o-> 2 <-> 3 <-> 4; 2 -> 4", covariance=covariance_of(truth), n=20_000)
    assert found.graph == truth.pag()
    assert found.mark(4, 3).status == ("supported" if last == "<->" else "contradicted")


def test_a_hidden_cause_conflicts_among_dags_and_is_found_among_mags():
    truth = Graph("a -> b <-> c <- d")
    arguments = {"covariance": covariance_of(truth), "n": 5000}
    among_dags = audit("a -> b -> c <- d", **arguments)
    assert not (among_dags.consistent and among_dags.skeleton_fits) and not among_dags.counts["supported"]
    assert audit("a -> b -> c <- d", kind="mag", **arguments).graph == truth.pag()


@pytest.mark.parametrize(
    "text", ["a -- b -- d -- c -- a", "a -> b -> d -> c -> a", "a -> b -> a; a -- c; b <-> d <- c"]
)
def test_a_graph_with_no_member_is_audited(text):
    truth = Graph("b <- a -> c; b -> d <- c")
    found = audit(Graph(text), covariance=covariance_of(truth, 0.9, 0.22), n=5000, kind="dag")
    assert found.graph == truth.cpdag() and len(found.marks) == 8


def test_a_wrongly_missing_edge_is_named_and_no_mark_near_it_is_supported():
    found = audit("a -> b <- c", covariance=covariance_of(Graph("a -> b <- c <- a")), n=1000)
    assert found.skeleton_fits.witness == (("a", "c"),)
    assert found.counts["undecided"] == 4 and "does not hold" in repr(found)


def test_an_edge_that_the_data_do_not_need_is_listed():
    found = audit("a -> b -> c <- a", covariance=covariance_of(Graph("a -> b -> c")), n=1000)
    assert list(map(str, found.weak_edges)) == ["a -> c"]


def test_no_mark_is_supported_on_an_edge_that_the_data_do_not_need():
    truth = Graph("a -> b <- c; b -> d")
    found = audit("a -> b <- c; b -> d <- a", covariance=covariance_of(truth), n=5000)
    assert (found.mark("a", "d").status, found.mark("a", "d").reason) == ("undecided", "the data may not need the edge")
    assert found.mark("a", "b").status == "supported" and "d" in found.graph.neighbours("a")


def test_a_collider_whose_separator_fits_poorly_is_left_open():
    def collider(correlation):
        matrix = [[1, 0.5, correlation], [0.5, 1, 0.5], [correlation, 0.5, 1]]
        return audit("1 -> 2 <- 3", covariance=matrix, n=1000).tests[0].collider

    assert (collider(0.05), collider(0.07)) == (True, None)


def test_an_unlabelled_array_follows_the_order_of_a_model():
    model, matrix = gaussian("1 -> 2 <- 3", variables=[1, 3, 2]), [[1, 0, 0.5], [0, 1, 0.5], [0.5, 0.5, 1]]
    assert audit(model, covariance=matrix, n=500).counts["supported"] == 4


def test_known_arrows_orient_what_the_data_cannot():
    found = audit("a -> b -> c", covariance=covariance_of(Graph("a -> b -> c")), n=1000, arrows="a -> b")
    assert [found.mark(*end).reason for end in ("ab", "bc")] == ["background knowledge", "the data"]


def test_too_many_separators_leave_marks_undecided_until_their_size_is_bounded(monkeypatch):
    monkeypatch.setattr(triples, "MAX_SEPARATORS", 8)
    truth = Graph("1 -> 2 -> 3 -> 4 <- 5 <- 6 <- 7 <- 1")
    arguments = {"covariance": covariance_of(truth, 0.9), "n": 10**6, "kind": "mag"}
    assert not audit(truth, **arguments).counts["supported"]
    assert audit(truth, **arguments).tests[0].note == "too many possible separators"
    monkeypatch.setattr(triples, "MAX_SEPARATORS", 16)
    assert audit(truth, separator_size=2, **arguments).graph == truth.pag()


@pytest.mark.parametrize(("effect", "n"), [(0.8, 5000), (0.3, 3000)])
def test_discrete_data(effect, n):
    rng, truth = np.random.default_rng(1), Graph("a -> c <- b; c -> d")
    counts = sampled(network_table(truth, rng, effect), n, rng)
    found = audit("a -> c -> b; c -> d", counts=counts, variables=truth.nodes)
    assert found.mark("c", "b").status == "contradicted"
    assert {edge for edge in found.graph.edges if edge.arrow == "->"} <= set(truth.edges)


def simulated(rng, n, weight):
    dag = random_dag(rng, 5, 0.45)
    rows = pd.DataFrame(rng.normal(size=(n, 5)), columns=dag.nodes)
    for node in dag.topological_order():
        for parent in sorted(dag.parents(node)):
            rows[node] += weight * rng.choice([-1, 1]) * rng.uniform(0.8, 1.2) * rows[parent]
    arrows = [
        {edge for edge in graph.edges if edge.arrow == "->"}
        for graph in (dag.cpdag(), audit(dag, rows, alpha=0.1).graph)
    ]
    return bool(arrows[1] - arrows[0]), len(arrows[0] & arrows[1]), len(arrows[0])


def test_few_marks_are_wrong_where_effects_are_weak_and_most_are_found_where_they_are_not():
    rng = np.random.default_rng(2)
    assert sum(simulated(rng, 200, 0.3)[0] for _ in range(40)) <= 4
    wrong, found, identifiable = np.sum([simulated(rng, 5000, 0.5) for _ in range(20)], axis=0)
    assert wrong <= 2 and found > 0.8 * identifiable


def test_input_in_doubt_is_refused():
    rows = np.random.default_rng(3).normal(size=(50, 3))
    with pytest.raises(DataError, match="order"):
        audit("a -> b -> c", rows)
    with pytest.raises(DataError, match="family="):
        audit("a -> b -> c", pd.DataFrame(rows, columns=list("abc")).assign(a=rows[:, 0] > 0))
    with pytest.raises(GraphError, match="contradicts itself"):
        audit("1 -> 2 -> 3", rows, tiers=[[3], [1]], arrows="1 -> 2 -> 3")
    with pytest.raises(GraphError, match="earliest first"):
        audit("1 -> 2 -> 3", rows, tiers={"1", "2", "3"})
    with pytest.raises(GraphError, match="lacks"):
        audit("1 -> 2 -> 3", rows, tiers=[[1], [9]])


@pytest.mark.parametrize("read", [lambda graph: graph, lambda graph: gaussian(graph.to_mag())])
def test_selection_explains_an_undirected_cycle(read):
    cycle = Graph("a -> s <- b -> t <- c -> u <- d -> v <- a", selection=list("stuv"))
    precision = np.eye(4) + 0.35 * (np.roll(np.eye(4), 1, 0) + np.roll(np.eye(4), -1, 0))
    result = audit(read(cycle), covariance=pd.DataFrame(np.linalg.inv(precision), list("abcd"), list("abcd")), n=10**5)
    assert result.consistent and result.kind == "mag" and result.counts["supported"] == 8


def test_the_model_of_a_graph_with_a_hidden_cause_is_audited_among_mags():
    model = gaussian(Graph("1 <- u -> 2 <- 3", latent="u"), markov="ordinary")
    result = audit(model, covariance=[[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]], n=1000)
    assert result.kind == "mag" and result.counts["contradicted"] == 0


def test_an_arrow_whose_tail_is_open_is_not_shown_as_supported():
    data = {"covariance": [[1, 0.5, 0], [0.5, 1, 0.5], [0, 0.5, 1]], "n": 1000}
    assert "1 -> 2 undecided not identifiable" in " ".join(repr(audit("1 -> 2 <- 3", kind="mag", **data)).split())
    assert "1 o-> 2 supported" in " ".join(repr(audit("1 o-> 2 <-o 3", **data)).split())


def test_among_dags_the_lines_of_a_model_claim_no_tail():
    covariance = [[1, 0.5, 0.25], [0.5, 1, 0.5], [0.25, 0.5, 1]]
    result = audit(gaussian("1 -- 2 -- 3"), covariance=covariance, n=1000, kind="dag", arrows="1 -> 2")
    assert result.counts["supported"] == 4
