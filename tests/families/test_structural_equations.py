"""Linear structural equation models, against the matrix formula, brute force and known factor analysis."""

import math
import pickle
import random
from fractions import Fraction
from itertools import combinations

import numpy as np
import pytest
import sympy
from graph_strategies import admgs, random_admg
from hypothesis import given
from hypothesis import strategies as st

from algstat import Graph, ModelError, PointError, compare, gaussian, identifiability, rho, trek_separation
from algstat.budget import Budget
from algstat.exact.numbers import to_exact
from algstat.geometry import singular
from algstat.graphs.arid import is_arid, maximal_arid_projection
from algstat.graphs.treks import pruned
from algstat.models.sem import StructuralEquationModel
from algstat.models.spaces import CorrelationSpace

VERMA = "1 -> 2 -> 3 -> 4; 1 -> 3; 2 <-> 4"
INSTRUMENTS = "1 -> 3 <- 2; 3 -> 4; 3 <-> 4"


def factors(count, indicators):
    hidden = [f"h{k}" for k in range(count)]
    return Graph.from_edges([(h, "->", i) for h in hidden for i in range(1, indicators + 1)], latent=hidden)


def covariance_by_formula(graph, values):
    """(I - B)^-1 Omega (I - B)^-T on all the nodes. The last values are the errors' variances."""
    size, at = len(graph.nodes), graph.nodes.index
    weights, errors = np.zeros((size, size)), np.diag(values[-size:])
    for (u, arrow, v), value in zip(graph.edges, values, strict=False):
        if arrow == "->":
            weights[at(v), at(u)] = value
        else:
            errors[at(u), at(v)] = errors[at(v), at(u)] = value
    paths = np.linalg.inv(np.eye(size) - weights)
    return paths @ errors @ paths.T


def random_values(graph, seed=0):
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.uniform(0.4, 1, len(graph.edges)), rng.uniform(6, 7, len(graph.nodes))])


def numerical_dimension(graph):
    seen = [graph.nodes.index(node) for node in graph.observed]
    values = random_values(graph)

    def margin(at):
        return covariance_by_formula(graph, at)[np.ix_(seen, seen)].ravel()

    jacobian = [(margin(values + step) - margin(values - step)) / 2e-4 for step in 1e-4 * np.eye(len(values))]
    return np.linalg.matrix_rank(jacobian, tol=1e-6) - len(seen)


@st.composite
def systems(draw):
    graph = draw(admgs(3, 6))
    return graph.replace(latent=draw(st.sets(st.sampled_from(graph.nodes), max_size=len(graph.nodes) - 3)))


def test_a_point_is_the_covariance_of_the_system_as_written():
    model = gaussian(Graph("e -> X -> Z; X <- u -> Z", latent=["e", "u"]), variables=["X", "Z"])
    point = model.point({"X -> Z": 0.3, "X <-> X": 2, "e -> X": 1, "u -> X": 1, "u -> Z": -1})
    assert point.exact == sympy.Matrix([[400, 20], [20, 176]]) / 100
    with pytest.raises(ModelError, match="no edge"):
        model.point({"Z -> X": 1})


@given(systems())
def test_dimension_and_constraints_agree_with_the_matrix_formula(graph):
    model = gaussian(graph)
    assert model.dimension == numerical_dimension(graph)
    covariance = covariance_by_formula(graph, random_values(graph, 1))
    correlation = covariance / np.sqrt(np.outer(np.diag(covariance), np.diag(covariance)))
    at = graph.nodes.index
    point = {rho(u, v): correlation[at(u), at(v)] for u, v in combinations(graph.observed, 2)}
    constraints = list(model.constraints())
    assert all(abs(constraint.xreplace(point)) < 1e-9 for constraint in constraints)
    gradients = [[float(c.diff(x).xreplace(point)) for x in point] for c in constraints]
    assert (np.linalg.matrix_rank(gradients, tol=1e-11) if constraints else 0) == len(point) - model.dimension


@given(systems())
def test_every_system_is_smooth_at_its_generic_points(graph):
    model = gaussian(graph)
    assert model.tangent_space(at=model).dimension == model.dimension


@given(admgs(3, 6), st.randoms(use_true_random=False))
def test_trek_rank_is_the_rank_of_a_random_covariance(graph, rng):
    rows, columns = (rng.sample(graph.nodes, rng.randint(1, len(graph.nodes))) for _ in range(2))
    covariance = covariance_by_formula(graph, random_values(graph))
    block = covariance[np.ix_(*([graph.nodes.index(v) for v in side] for side in (rows, columns)))]
    assert trek_separation(graph, rows, columns).rank == np.linalg.matrix_rank(block, tol=1e-9)


@pytest.mark.parametrize("seed", range(25))
def test_a_pruned_graph_has_no_point_that_the_original_lacks(seed):
    rng = random.Random(seed)
    graph = random_admg(rng, 6, 0.35, 0.15)
    graph = graph.replace(latent=rng.sample(graph.nodes, 2))
    space = CorrelationSpace(graph.observed)
    whole, smaller = StructuralEquationModel(space, graph), StructuralEquationModel(space, pruned(graph))
    for source, target in (whole, smaller), (smaller, whole):
        assert target.preimage(space.point(source.generic_point(), exact=False)) is not None


def test_three_pairwise_causes_are_not_three_bidirected_edges():
    # Drton and Yu (2010): the triangle's covariances are a proper part of the cone.
    graph = Graph("1 <- a -> 2 <- b -> 3 <- c -> 1", latent=["a", "b", "c"])
    assert len(pruned(graph).latent) == 1


def test_error_terms_leave_a_dag():
    model = gaussian(Graph("e1 -> 1 -> 2 -> 3; e2 -> 2; e3 -> 3", latent=["e1", "e2", "e3"]))
    assert model.graph == Graph("1 -> 2 -> 3")


@pytest.mark.parametrize(("count", "indicators", "dimension"), [(1, 3, 3), (1, 6, 6), (2, 4, 6), (2, 5, 9), (3, 7, 18)])
def test_dimensions_of_factor_analysis(count, indicators, dimension):
    # Drton, Sturmfels and Sullivant (2007), less the variances.
    assert gaussian(factors(count, indicators)).dimension == dimension


def test_two_factors_with_five_indicators_have_the_pentad():
    (pentad,) = gaussian(factors(2, 5)).constraints()
    assert len(pentad.args) == 12 and sympy.total_degree(pentad) == 5


def test_verma_is_defined_by_its_constraint_everywhere():
    model = gaussian(VERMA)
    (constraint,) = model.constraints().by_statement
    assert str(constraint.statement) == "the errors of 1 and 4 are uncorrelated"
    for weights in {}, {"1 -> 2": 1, "2 <-> 4": 0.5}, {"2 -> 3": 1, "3 -> 4": 2, "1 -> 3": -1}:
        assert model.is_smooth(model.point(weights))
    assert not model.contains(gaussian("1 -> 4; 2; 3").point({"1 -> 4": 1}))
    # To second order rho(1, 4) is the sum over directed paths, and only the DAG has the path 1 -> 2 -> 4.
    comparison = compare(model, gaussian("1 -> 2 -> 3 -> 4; 1 -> 3; 2 -> 4"))
    assert dict(comparison.discrepancy) == {rho(1, 4): -rho(1, 2) * rho(2, 4)}


def test_a_factor_model_is_inside_the_two_factor_model_at_its_own_generic_point():
    one = gaussian(factors(1, 5))
    correlated = gaussian(Graph(f"{factors(1, 5)}; 1 <-> 2", latent="h0"))
    assert compare(one, correlated, at=one).one_sided == (math.inf, 1)


def test_instruments_are_smooth_only_where_they_are_relevant():
    model = gaussian(INSTRUMENTS)
    assert model.patch(model.point({"1 -> 3": 1, "3 -> 4": 1, "3 <-> 4": 0.5})) is not None
    assert model.patch(model.point()) is None
    assert compare(gaussian("1 -> 3 <- 2; 3 -> 4"), model, at=gaussian("1 -> 3 <- 2; 3 -> 4")).one_sided[0] == math.inf


def test_a_heywood_case_is_not_in_the_factor_model():
    model = gaussian(factors(1, 3))
    inside, heywood, negative = ([Fraction(k, 10) for k in row] for row in ((3, 4, 5), (6, 6, 3), (3, 3, -3)))
    assert model.contains(inside) and model.contains([0.3, 0.4, 0.5])
    assert not model.contains(heywood) and not model.contains(negative)
    boundary = model.space.point([Fraction(1, 2), Fraction(1, 2), Fraction(1, 4)])
    assert model.patch(boundary) is None and model.patch(model.space.point(heywood)) is None


def test_a_point_with_a_tetrad_is_refused_by_name():
    with pytest.raises(PointError, match="tetrad"):
        gaussian(factors(1, 4)).tangent_space(at={rho(1, 2): 0.5, rho(3, 4): 0.5})


@given(admgs(3, 6))
def test_the_arid_projection_is_arid_and_keeps_the_system_and_its_separations(graph):
    projection = maximal_arid_projection(graph)
    assert is_arid(projection) and maximal_arid_projection(projection) == projection
    assert projection.markov_equivalent(graph)
    assert gaussian(graph, markov="nested").contains(gaussian(graph).generic_point())


def test_the_nested_model_has_verma_constraints_but_no_tetrad():
    assert gaussian(VERMA, markov="nested").dimension == 5
    assert (gaussian(INSTRUMENTS).dimension, gaussian(INSTRUMENTS, markov="nested").dimension) == (4, 5)


def test_identifiability_names_the_free_parameters():
    assert identifiability(VERMA) and identifiability(gaussian(factors(1, 3)))
    assert identifiability(factors(2, 5)).fibre_dimension == 1
    hidden = gaussian(Graph("z -> x -> y; x <- u -> y", latent="u"))
    assert set(identifiability(hidden).unidentified) == {"u -> x", "u -> y"}


def test_a_model_pickles_after_use():
    model = gaussian(factors(2, 5))
    assert model.is_smooth(model)
    assert list(pickle.loads(pickle.dumps(model)).constraints()) == list(model.constraints())


def sparse_point(model, rng):
    weights = {edge: rng.choice((0, 0, 1, -1, 2)) for edge in model.structure.edges}
    return model.point({str(e): Fraction(x, 9) if e.arrow == "<->" else x for e, x in weights.items()})


@pytest.mark.parametrize("seed", range(30))
def test_weak_instruments_are_judged_as_by_real_elimination(seed):
    rng = random.Random(seed)
    source, model = (StructuralEquationModel(CorrelationSpace("123"), random_admg(rng, 3, 0.6, 0.5)) for _ in range(2))
    source.structure = source.graph
    point = model.space.standardised(sparse_point(source, rng))
    answer = model.contains(point)
    assert answer == singular.image_contains(model, point, Budget())
    if answer:
        image = model.space.array(model.chart([to_exact(value) for value in answer.witness])).astype(float)
        np.testing.assert_allclose(image[np.triu_indices(3, 1)], [float(x) for x in point.values()], atol=1e-12)


def test_a_bow_is_compared_through_its_closure():
    # The instrument 4 says that cov(2, 4) is a multiple of cov(1, 4). The second model has only the latter zero.
    dag = "1 -> 2; 1 -> 3; 4 -> 3"
    bow, other = gaussian(f"{dag}; 1 <-> 4; 1 <-> 2"), gaussian(f"{dag}; 2 <-> 4")
    comparison = compare(bow, other, at=gaussian(dag))
    assert comparison.one_sided == (1, math.inf) and comparison.overlap and comparison.witness[rho(2, 4)]
    assert not bow.contains(other.generic_point())
    assert not compare(gaussian("1 -> 2 -> 3; 2 <-> 3"), gaussian("1 -> 2; 1 -> 3")).overlap


def test_three_factors_with_seven_indicators_are_a_manifold():
    three, four = gaussian(factors(3, 7)), gaussian(factors(4, 7))
    assert three.tangent_space(at=three).dimension == 18
    assert not three.contains(four.generic_point())


def test_variances_beyond_floats():
    assert gaussian("1 -> 2 -> 3; 2 <-> 3").contains([[10**400, 1, 0], [1, 2, 1], [0, 1, 3]])


def test_identifiability_is_that_of_the_model_that_the_graph_is_read_as():
    assert identifiability(gaussian(INSTRUMENTS, markov="nested")).dimension == 5


def test_the_rank_of_a_long_jacobian_counts_a_parameter_that_moves_one_row():
    graph = Graph(f"{factors(1, 30)}; a -> b", latent="h0")
    assert gaussian(graph).dimension == 31
