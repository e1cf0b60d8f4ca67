"""The numbered results of Evans, *Model selection and local geometry*, at smooth points."""

import math
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from graph_strategies import all_dags, all_mags
from oracles import numerical_order, random_chain_graph, small_point

from algstat import (
    Graph,
    Independences,
    agreeing_edges,
    compare,
    design_matrix,
    discrete,
    gaussian,
    lam,
    loglinear,
    near_equivalence_criterion,
    overlap_criterion,
    rho,
    semialgebraic,
    surrogate,
    taylor,
)
from algstat.models.graphoid import subsets
from benchmarks.inputs import discriminating_pair

XYZ = ["X", "Y", "Z"]
COLLIDER, CHAIN = "X -> Z <- Y", "X -> Z -> Y"
FIGURE_5A, FIGURE_5B = "1 -> 2 <- 3; 2 -> 4 <- 3", "1 -> 2 <-> 3 <-> 4; 2 -> 4"


def classes(graphs):
    return list({graph.equivalence_key(): graph for graph in graphs}.values())


def skeleton(graph):
    return frozenset(frozenset((u, v)) for u, _, v in graph.edges)


def stated(text, variables):
    return gaussian(Independences(text), variables=variables)


def test_example_1_2():
    a, b = gaussian(COLLIDER, variables=XYZ), gaussian(CHAIN, variables=XYZ)
    assert list(a.constraints()) == [rho("X", "Y")]
    assert list(b.constraints()) == [rho("X", "Y") - rho("X", "Z") * rho("Y", "Z")]
    assert a.tangent_space() == b.tangent_space()
    assert compare(a, b).discrepancy == {rho("X", "Y"): -rho("X", "Z") * rho("Y", "Z")}
    one_strong_edge = compare(a, b, at={rho("Y", "Z"): Fraction(1, 2)})
    assert (one_strong_edge.order, one_strong_edge.overlap) == (1, False)


def test_example_2_4():
    a, b = gaussian(COLLIDER, variables=XYZ), gaussian(CHAIN, variables=XYZ)
    assert compare(a, b, at=np.diag([2, 3, 5])).order == 2
    for x, y, z in (2, 2, 2), (2, 3, 2), (3, 3, 4):
        a, b = (discrete(text, variables=XYZ, levels=[x, y, z]) for text in (COLLIDER, CHAIN))
        assert [x * y * z - 1 - model.dimension for model in (a, b)] == [(x - 1) * (y - 1), (x - 1) * (y - 1) * z]
        assert compare(a, b).order == 1


def test_theorem_3_1():
    a, b = gaussian(FIGURE_5A), gaussian(FIGURE_5B)
    submodels = [stated(text, [1, 2, 3, 4]) for text in ("1 _||_ 2", "2 _||_ 3", "3 _||_ 4 | 1, 2")]
    assert near_equivalence_criterion(a, b, submodels).applies is True
    wrong = near_equivalence_criterion(a, b, [submodels[0], stated("2 _||_ 4", [1, 2, 3, 4])])
    assert wrong.failed == ["a and b agree on submodel 2"]


def test_theorem_3_1_needs_independence_within_the_models():
    x, _, z = coordinates = sympy.symbols("x y z")
    a, b, *submodels = (semialgebraic([equation], coordinates) for equation in (z, z - x, x, x + z))
    assert compare(a, b).order == 1
    failed = near_equivalence_criterion(a, b, submodels).failed
    assert failed == ["they stay independent within a", "they stay independent within b"]


def test_example_3_2():
    a, b = gaussian(FIGURE_5A), gaussian(FIGURE_5B)
    (shared, f_a), (also_shared, f_b) = a.constraints(), b.constraints()
    assert shared == also_shared == rho(1, 3) and f_b == rho(1, 4) - rho(1, 2) * rho(2, 4)
    assert taylor(f_a - f_b).order == 2 and taylor(f_a - f_b, modulo=[shared]).order == 3
    result = compare(a, b)
    assert result.order == numerical_order(a, b, result.point) == 3 and result.overlap
    assert result.discrepancy == {rho(1, 4): -rho(1, 2) * rho(2, 3) * rho(3, 4)}
    assert set(map(frozenset, agreeing_edges(a, b))) == set(map(frozenset, ["12", "23", "34"]))
    assert "n^(-1/6)" in result.explain()


def test_theorem_3_3_and_example_3_4():
    a, b = discrete(COLLIDER), discrete(CHAIN)
    components = [discrete("X; Y -> Z"), discrete("Y; X -> Z")]
    assert compare(a, b).overlap and compare(a, b).one_sided == (1, 2)
    assert a.tangent_space().contains({lam(*XYZ): 1}) and not b.tangent_space().contains({lam(*XYZ): 1})
    assert overlap_criterion(a, b, components).failed == []
    nested = overlap_criterion(gaussian(COLLIDER), gaussian(CHAIN), [gaussian("X; Y; Z"), gaussian("X; Y -> Z")])
    assert "component 1 and component 2 have incomparable tangent spaces" in nested.failed


def test_example_4_1():
    assert set(gaussian(FIGURE_5A).statements) == set(Independences("1 _||_ 3; 1 _||_ 4 | 2, 3"))
    assert set(gaussian(FIGURE_5B).statements) == set(Independences("1 _||_ 3; 1 _||_ 4 | 2"))


def test_theorem_4_2():
    rng, names = random.Random(0), list("1234")

    def simple_model(pairs):
        given = (rng.choice(list(subsets(set(names) - set(pair)))) for pair in pairs)
        return stated(
            "; ".join(f"{u} _||_ {v}" + f" | {', '.join(c)}" * bool(c) for (u, v), c in zip(pairs, given, strict=True)),
            names,
        )

    for pairs in filter(None, subsets(combinations(names, 2))):
        a, b = simple_model(pairs), simple_model(pairs)
        assert a.tangent_space() == b.tangent_space()
        assert set(a.tangent_space().free) == set(a.coordinates) - {rho(*pair) for pair in pairs}


@pytest.mark.parametrize("nodes", [3, 4])
def test_corollary_4_3(nodes):
    models = [gaussian(graph) for graph in classes(all_mags(nodes, undirected=True))]
    for a, b in combinations(models, 2):
        if skeleton(a.graph) == skeleton(b.graph):
            assert 2 <= compare(a, b).order < math.inf
    spaces = {(skeleton(model.graph), model.tangent_space().free) for model in models}
    assert len(spaces) == len(dict(spaces)) == len({free for _, free in spaces})


def test_corollary_4_4():
    rng = random.Random(0)
    for _ in range(15):
        graph = random_chain_graph(rng, 5)
        models = [gaussian(graph, markov=markov) for markov in ("lwf", "amp", "type3", "mvr")]
        assert all(compare(a, b).order >= 2 for a, b in combinations(models, 2))


@pytest.mark.parametrize("nodes", [3, 4])
def test_theorem_4_5(nodes):
    graphs = classes(all_mags(nodes, undirected=True))
    assert len({discrete(graph).tangent_space().free for graph in graphs}) == len(graphs)


def unshielded(graph):
    triples = ((i, k, j) for k in graph.nodes for i, j in combinations(sorted(graph.adjacencies(k)), 2))
    return {(i, k, j): {i, j} <= graph.parents(k) for i, k, j in triples if not graph.adjacent(i, j)}


@pytest.mark.parametrize("nodes", [3, 4])
def test_proposition_4_6(nodes):
    # Every other triple is a relabelling of this one.
    triple = "1", "2", "3"
    models = [(discrete(graph), unshielded(graph)) for graph in classes(all_dags(nodes))]
    pairs = [(a, b) for (a, s), (b, t) in combinations(models, 2) if {s.get(triple), t.get(triple)} == {True, False}]
    assert pairs and all(compare(a, b).overlap for a, b in pairs)


def test_figure_6_two_networks_with_no_common_order_need_not_overlap():
    a, b = Graph("1 -> 2 <- 3; 4"), Graph("2 -> 1 <- 4; 3")
    # Each graph is alone in its class, and they disagree about the edge between 1 and 2.
    assert len(list(a.members())) == len(list(b.members())) == 1
    assert [compare(family(a), family(b)).overlap for family in (gaussian, discrete)] == [False, False]


@pytest.mark.parametrize("k", [2, 3, 4, 5, 9, 30])
def test_section_4_3(k):
    result = compare(*map(gaussian, discriminating_pair(k)))
    assert result.one_sided == (k, k) and result.overlap
    assert result.discrepancy == {rho(1, k + 1): (-1) ** (k + 1) * math.prod(rho(i, i + 1) for i in range(1, k + 1))}


def test_section_5_1():
    names = list("1234")
    graphs = [
        Graph.from_edges([(u, "--", v) for u, v in pairs], nodes=names) for pairs in subsets(combinations(names, 2))
    ]
    assert not any(compare(a, b).overlap for a, b in combinations(map(gaussian, graphs), 2))


def test_section_5_3():
    a = discrete(Graph("A -> L <- B; A -> B -> Y; L <- U -> Y", latent="U"))
    b = discrete(Graph("A -> L -> B -> Y; A -> B; L <- U -> Y", latent="U"))
    assert list(map(str, b.verma_constraints)) == ["Σ_L p(L | A) p(Y | A, L, B) is free of A"]
    assert not a.verma_constraints and (a.dimension, b.dimension, b.ordinary.dimension) == (13, 13, 15)
    assert compare(a, b).order == compare(a, b, at=discrete("L <- A -> B -> Y")).order == 2
    # The printed claim needs both submodels to hold.
    only_one = compare(a, b, at=discrete("A -> L -> B -> Y; A -> B"))
    assert (only_one.order, only_one.overlap) == (1, False)


def test_section_7_the_surrogate():
    collider = discrete(COLLIDER, variables=XYZ)
    assert compare(surrogate(collider), loglinear(XYZ, zero=[lam("X", "Y")])).order == math.inf
    assert compare(surrogate(collider), collider).order == 2
    assert compare(collider, loglinear(XYZ, zero=[lam("X", "Y", margin=["X", "Y"])])).order == math.inf


def test_appendix_b():
    matrix = design_matrix([2, 2, 2])
    assert (matrix == [[(-1) ** (a & b).bit_count() for b in range(8)] for a in range(8)]).all()
    table = np.random.default_rng(0).dirichlet(np.ones(8)).reshape(2, 2, 2)
    parameters = discrete("1 -> 2 -> 3; 1 -> 3").space.point(table, exact=False).loglinear()
    by_matrix = matrix @ np.log(table).ravel(order="F") / 8
    for index in range(1, 8):
        assert parameters[lam(*(v + 1 for v in range(3) if index >> v & 1))] == pytest.approx(by_matrix[index])


def marginal_parameter_space(point):
    """The tangent space of the tables that share the point's λ of X and Y in their margin, which is zero."""
    return loglinear(XYZ, zero=[lam("X", "Y", margin=["X", "Y"])]).normal_space(point)


def test_lemma_b_1():
    rng, higher = random.Random(0), {lam("X", "Y"), lam(*XYZ)}
    independent, dependent = (small_point(rng, discrete(text, variables=XYZ)) for text in ("X; Y; Z", COLLIDER))
    assert set(marginal_parameter_space(independent).basis[0]) <= higher
    assert not set(marginal_parameter_space(dependent).basis[0]) <= higher
    assert marginal_parameter_space(None).basis == [{lam("X", "Y"): 1}]


def test_corollary_b_2():
    names = list("1234")
    for margin in filter(None, subsets(names)):
        for effect in filter(None, subsets(margin)):
            (polynomial,) = loglinear(names, zero=[lam(*effect, margin=margin)]).constraints("taylor", degree=2)
            assert taylor(polynomial - lam(*effect)).order >= 2


def test_remark_c_2():
    levels = {"X": 3, "Y": 2, "Z": 4}
    a, b = (discrete(text, levels=levels, variables=XYZ) for text in (COLLIDER, CHAIN))
    assert compare(a, b).overlap
    table = np.random.default_rng(0).dirichlet(np.ones(24)).reshape(3, 2, 4)
    point = a.space.point(table, exact=False)
    contrast = np.multiply.outer(np.multiply.outer(3 * (np.arange(3) == 1) - 1, [1, 1]), 4 * (np.arange(4) == 2) - 1)
    assert point.loglinear()[lam("X", "Z", levels=(1, 2))] == pytest.approx((contrast * np.log(table)).mean())
    assert np.asarray(a.space.point(point.loglinear(), exact=False)) == pytest.approx(table)


@pytest.mark.parametrize("k", range(4, 9))
def test_example_d_1(k):
    middle = " -- ".join(map(str, range(3, k + 1)))
    result = compare(discrete(f"1 -> {middle} <- 2", markov="lwf"), discrete(f"1 -- {middle} -- 2"))
    assert result.one_sided == (k - 1, k - 1) and result.overlap
    path = [1, *range(3, k + 1), 2]
    assert result.discrepancy == {lam(1, 2): -math.prod(lam(path[i], path[i + 1]) for i in range(k - 1))}
