"""Singular points of statistical models."""

from fractions import Fraction
from itertools import combinations

import pytest
import sympy

from algstat import Graph, Independences, arma, compare, discrete, gaussian, lam, rho, semialgebraic

half = Fraction(1, 2)


def factor_model(indicators, factors="H"):
    return gaussian(Graph("; ".join(f"{h} -> {v}" for h in factors for v in indicators), latent=list(factors)))


def products(**loadings):
    return {rho(u, v): loadings[u] * loadings[v] for u, v in combinations(loadings, 2)}


def test_example_1_2_the_intersection_has_two_components():
    result = compare(*(gaussian(text, variables=list("XYZ")) for text in ("X -> Z <- Y", "X -> Z -> Y")))
    cone = result.intersection_cone
    assert {part.span().free for part in cone.components} == {(rho("X", "Z"),), (rho("Y", "Z"),)}
    assert all(part.is_linear() for part in cone.components) and not cone.is_linear()
    assert result.witness not in cone


def test_the_binary_intersection_has_the_same_two_components():
    a, b = (discrete(text, variables=list("XYZ")) for text in ("X -> Z <- Y", "X -> Z -> Y"))
    cone = (a & b).tangent_cone()
    assert {lam("X", "Z"): 1} in cone and {lam("X", "Z"): 1, lam("Y", "Z"): 1} not in cone
    assert (cone.dimension, (a & b).dimension) == (4, 4)


def test_one_factor_at_independence():
    cone = factor_model("abcd").tangent_cone()
    assert products(a=1, b=2, c=-1, d=3) in cone
    # A limit in which the loading of a dwarfs the others.
    assert {rho("a", "b"): 1, rho("a", "c"): -2} in cone
    assert {rho("a", "b"): 1, rho("c", "d"): 1} not in cone
    assert {key: -value for key, value in products(a=1, b=1, c=1).items()} not in cone
    assert (cone.dimension, cone.span().dimension) == (4, 6)


def test_two_factors_reach_two_disjoint_pairs():
    assert {rho("a", "b"): 1, rho("c", "d"): 1} in factor_model("abcde", "GH").tangent_cone()


def test_a_heywood_case_is_not_in_the_factor_model():
    model = factor_model("abc")
    point = {rho("a", "b"): half, rho("a", "c"): half}
    assert not model.contains(point | {rho("b", "c"): half**2})
    assert model.contains(point | {rho("b", "c"): sympy.sqrt(2) / 4})


def test_a_star_lies_on_the_rim_of_the_factor_model():
    assert compare(factor_model("abc"), gaussian("b <- a -> c")).one_sided == (1, float("inf"))
    assert compare(factor_model("abc"), gaussian("b <-> a <-> c")).one_sided == (1, 2)


def test_a_bow_has_directions_that_its_charts_jacobian_misses():
    model = gaussian("Z -> X -> Y; X <-> Y")
    assert {rho("Z", "Y"): 1} in model.tangent_cone()
    assert model.tangent_cone().is_linear() and not model.is_smooth()
    assert compare(model, gaussian("Z -> X -> Y; Z -> Y")).order == float("inf")


def test_a_system_with_a_singular_closure_is_its_tetrad():
    """Two instruments for one confounded arrow."""
    system = gaussian("a -> x; b -> x; a -> b; x -> y; x <-> y")
    tetrad = rho("a", "x") * rho("b", "y") - rho("a", "y") * rho("b", "x")
    assert compare(system, semialgebraic([tetrad], system.coordinates)).one_sided == (float("inf"),) * 2
    assert system.tangent_cone().dimension == 5


def test_two_correlated_errors_miss_a_common_cause_at_third_order():
    """With h = 2 the gap is rho(1, 3) - rho(3, 4) rho(1, 4), the product of the weight of 3 -> 4 and two loadings."""
    common_cause = gaussian(Graph("3 -> 4 -> 1; h -> 1; h -> 2; h -> 4", latent=["h"]))
    assert compare(gaussian("3 -> 4 -> 1 <-> 2 <-> 4"), common_cause).one_sided == (3, 1)


def test_a_union_of_plain_sets_is_compared_with_a_graph():
    chain = gaussian("1 -> 2 -> 3")
    either = semialgebraic([(rho(1, 3) >= rho(1, 2) ** 2) | (rho(2, 3) >= 0)], chain.coordinates)
    assert compare(chain, either).one_sided == (2, 1)


def test_arma_at_white_noise_has_the_geometric_directions():
    cone = arma(1, 1, lags=4).tangent_cone()
    assert all(direction in cone for direction in ([8, 4, 2, 1], [1, 0, 0, 0], [-1, 1, -1, 1]))
    assert not any(direction in cone for direction in ([1, 2, 4, 8], [0, 1, 0, 0], [1, 1, 0, 0]))
    assert cone.dimension == 2


@pytest.mark.parametrize("common", [Fraction(-1, 3), half])
def test_secants_beside_a_cancelling_root_approach_the_cone(common):
    """The derivative of the chart, at any preimage of an AR(1) point, is a direction of ARMA(2, 1)."""
    model, phi, step = arma(2, 1, lags=5), half, sympy.Symbol("step")
    parameters = [sympy.Rational(value) for value in (phi + common, -phi * common, -common)]
    moved = model.chart([parameters[0] + step, parameters[1] - 2 * step, parameters[2] + 3 * step])
    direction = {symbol: sympy.diff(value, step).subs(step, 0) for symbol, value in moved.items()}
    cone = model.tangent_cone(model.point(parameters))
    assert direction in cone and [0, 0, 0, 0, 1] not in cone


@pytest.mark.parametrize("direction", [[4, 2, 1], [-3, 1, -Fraction(1, 3)], [1, 1, 0]])
def test_the_arma_theorem_agrees_with_the_general_route(direction, monkeypatch):
    model = arma(1, 1, lags=3)
    expected = bool(model.tangent_cone().contains(direction))
    monkeypatch.setattr(type(model), "lifted_cone", lambda *_: None)
    assert bool(model.tangent_cone().contains(direction)) == expected


def test_arma_1_1_meets_ar_2_in_ar_1_without_overlap():
    result = compare(arma(1, 1, lags=3), arma(2, 0, lags=3))
    assert (result.one_sided, result.overlap) == ((1, 1), False)


def test_a_discrete_chain_graph_of_type_2_is_singular_at_the_uniform_table():
    """Drton, Discrete chain graph models, section 5."""
    cone = discrete("1 -> 3; 2 -- 3 -- 4", markov="amp").tangent_cone()
    assert (cone.dimension, cone.span().dimension) == (8, 9)


@pytest.mark.parametrize(
    ("statements", "dimension"),
    [("X _||_ Y; X _||_ Y | Z", 1), ("1 _||_ 2; 3 _||_ 4; 1 _||_ 2 | 3, 4; 3 _||_ 4 | 1, 2", 2)],
)
def test_the_dimension_of_reducible_independence_models(statements, dimension):
    assert gaussian(Independences(statements)).dimension == dimension
