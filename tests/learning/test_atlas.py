import pickle
import random
from collections import Counter
from functools import cache
from itertools import combinations

import numpy as np
import pytest
import sympy
from graph_strategies import all_dags, all_mags

from algstat import (
    Graph,
    GraphError,
    LimitError,
    ModelError,
    Undecided,
    atlas,
    compare,
    convex_selection,
    discrete,
    gaussian,
    rho,
    search_conjecture,
    semialgebraic,
)
from algstat.learning.atlases.conjecture import tangent_point

built = cache(atlas)


# Counts of classes are Gillispie and Perlman's for DAGs; those of orders come from a brute-force prototype.
@pytest.mark.parametrize(
    ("nodes", "kind", "classes", "orders"),
    [
        (3, "dag", 11, {1: 52, 2: 3}),
        (4, "dag", 185, {1: 16779, 2: 241}),
        (4, "mag", 248, {1: 29973, 2: 631, 3: 24}),
    ],
)
def test_known_counts(nodes, kind, classes, orders):
    found = built(nodes, kind)
    assert (len(found.classes), found.order_counts) == (classes, orders)


def test_five_nodes_have_8782_classes_and_every_overlap_is_settled():
    found = built(5, "dag")
    assert len(found.classes) == 8782
    assert not any(isinstance(count, Undecided) for count in found.overlap_counts.values())
    assert found.overlap_counts[2] == found.order_counts[2]


@pytest.mark.parametrize(("kind", "graphs"), [("dag", all_dags), ("mag", all_mags)])
def test_the_classes_are_those_of_all_graphs(kind, graphs):
    classes = built(4, kind).classes
    assert {graph.equivalence_key() for graph in classes} == {graph.equivalence_key() for graph in graphs(4)}
    assert [classes.index(graph) for graph in classes] == list(range(len(classes)))


def test_the_weights_of_the_rows_count_every_pair_once():
    found = built(4, "mag")
    table = found.to_frame()
    assert table.pairs.sum() == 248 * 247 // 2
    assert table.groupby("order").pairs.sum().to_dict() == found.order_counts
    assert (table.same_skeleton == (table.order > 1)).all()
    small = built(3, "mag").classes
    counts = Counter(small.canonical(a, b) for a, b in combinations(range(len(small)), 2))
    assert sorted(counts.values()) == sorted(built(3, "mag").to_frame().pairs)


@pytest.mark.parametrize(
    ("nodes", "kind", "family"), [(4, "mag", "gaussian"), (4, "mag", "binary"), (5, "dag", "gaussian")]
)
def test_entries_agree_with_the_general_engine(nodes, kind, family):
    found, rng = built(nodes, kind, family=family), random.Random(nodes)
    model, settled = gaussian if family == "gaussian" else discrete, Counter()
    for _ in range(40):
        entry = found.pair(*rng.sample(range(len(found.classes) // 2, len(found.classes)), 2))
        expected = compare(model(entry.first), model(entry.second), budget=0.2)
        assert entry.order == expected.order
        if not isinstance(expected.overlap, Undecided):
            assert entry.overlap == expected.overlap
            settled[expected.overlap] += 1
    assert min(settled[True], settled[False]) >= 5


def test_theorem_4_5_and_proposition_4_6():
    binary = built(4, "mag", family="binary")
    assert binary.order_counts == {1: 248 * 247 // 2}
    assert binary.pair("1 -> 2 <- 3", "1 -> 2 -> 3 -> 4").overlap


def test_an_overlap_that_only_a_squared_correlation_shows():
    # On the first model less its edge 3 - 4 in common, rho(1, 2) given 3 starts at rho14 rho24 rho34^2.
    assert built(4, "dag").pair("1 -> 4 <- 2; 4 -> 3", "1 <- 3 -> 2; 1 -> 4 <- 2; 3 -> 4").overlap


def test_figure_6_no_overlap_without_a_common_order():
    assert not built(4, "dag").pair("1 -> 2 <- 3; 4", "2 -> 1 <- 4; 3").overlap


def test_the_result_is_the_same_on_two_workers_and_after_pickling():
    from joblib import parallel_config

    with parallel_config("threading"):
        parallel = pickle.loads(pickle.dumps(atlas(4, "mag", n_jobs=2)))
    assert parallel.to_frame().equals(built(4, "mag").to_frame())


def test_bad_arguments_are_refused():
    with pytest.raises(LimitError):
        atlas(6, "mag")
    with pytest.raises(ModelError, match="kind"):
        atlas(3, "pag")
    with pytest.raises(GraphError, match="not Markov equivalent"):
        built(4, "dag").pair("1 -> 2 <-> 3 <- 4", 0)
    with pytest.raises(ModelError, match="one class"):
        built(3, "dag").pair("1 -> 2", "2 -> 1")


def test_theorem_2_12_on_classes():
    assert convex_selection(built(3, "dag")).ruled_out is True
    assert convex_selection(built(2, "dag")).ruled_out is False
    ordered = [dag for dag in all_dags(3) if all(u < v for u, _, v in dag.edges)]
    assert convex_selection(map(discrete, ordered)).overlap == False  # noqa: E712
    found = convex_selection(map(discrete, all_dags(3)))
    assert found.overlap.witness.overlap is True


def test_theorem_2_12_says_nothing_at_a_boundary():
    x, y = sympy.symbols("x y")
    found = convex_selection([semialgebraic([y >= x**2], [x, y]), semialgebraic([y <= -(x**2)], [x, y])])
    assert isinstance(found.ruled_out, Undecided)


def test_the_conjecture_after_corollary_4_3_holds_on_three_nodes():
    found = search_conjecture(3)
    assert found.pairs > 0
    assert not found.counterexamples + found.undecided


def test_the_conjecture_after_corollary_4_3_fails_on_four_nodes():
    first, second = Graph("1 -> 4 <- 2 -> 3 <- 4"), Graph("1 -> 3 <-> 2 <-> 4 <- 3")
    example = tangent_point(first, second)
    assert np.linalg.eigvalsh(np.array(gaussian(first).space.point(example.point), float)).min() > 0
    point = {rho(2, 3): sympy.Rational(1, 28), rho(2, 4): sympy.Rational(7, 8), rho(3, 4): sympy.Rational(1, 2)}
    for at in example.point, point:
        comparison = compare(gaussian(first), gaussian(second), at=at)
        assert (comparison.order, comparison.overlap) == (2, True)
