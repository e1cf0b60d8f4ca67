"""Traps for the engine, on sets written by hand."""

import math

import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from algstat import Undecided, compare, discrete, semialgebraic, taylor
from algstat.geometry.smooth.manifolds import smooth_germ
from algstat.geometry.work import Work

x, y, z = COORDINATES = sympy.symbols("x y z")


def surface(*equations):
    return semialgebraic(equations, COORDINATES)


def test_figure_3():
    assert [compare(surface(z), surface(z - f)).order for f in (x * y, x**2 + y**2)] == [2, 2]
    result = compare(surface(y, z), surface(z + x**2))
    assert result.one_sided == (2, 1) and result.witness == {x: 1}


@pytest.mark.parametrize("order", [40, 700])
def test_contact_of_high_order_on_a_circle(order):
    circle = x**2 + (y - 1) ** 2 - 1
    result = compare(surface(circle), surface(circle + x**order))
    assert result.order == order and result.discrepancy == {y: -(x**order) / 2}


def test_inclusion_with_no_rational_curve_is_proved_by_a_degree_bound():
    cubic = y - x**3 - y**3
    result = compare(surface(cubic, z), surface(cubic * (1 + x) + z * y))
    assert result.one_sided == (math.inf, 1) and "Bézout" in result.evidence["a to b"].method


def test_multiples_of_the_engines_prime_are_not_misread():
    a = surface(y)
    prime = Work("order 1", a.space.point(), a, surface(y - x**2), budget=1).field.prime
    for coefficient in prime, sympy.Rational(1, prime), 2**61 - 1, sympy.Rational(1, 10**300), 10**300:
        result = compare(a, surface(y - coefficient * x**2 - x**3))
        assert result.order == 2 and result.discrepancy == {y: -coefficient * x**2}


@pytest.mark.parametrize("equations", [[y**2], [y**2 - x**3], [z, z - x * y], [y >= 0], [z, z - x**30]])
def test_smoothness_is_never_assumed(equations):
    model = surface(*equations)
    point = model.space.point()
    assert smooth_germ(model, point, Work("", point, model, budget=5)) is None


def test_redundant_equations_that_do_vanish_leave_a_manifold():
    twisted_cubic = surface(y - x**2, z - x * y, x * z - y**2)
    assert twisted_cubic.is_smooth() and twisted_cubic.tangent_space([1, 1, 1]).basis == [{x: 1, y: 2, z: 3}]


def test_a_discrete_chain_graph_of_type_two_is_not_taken_for_a_manifold():
    model = discrete("1 -> 3; 2 -- 3 -- 4", markov="amp")
    point = model.space.point()
    assert smooth_germ(model, point, Work("", point, model, budget=5)) is None


def test_an_exhausted_budget_gives_bounds():
    curve = y - x**3 - y**3
    order = compare(surface(curve), surface(curve + x**9000), budget=0.01).order
    assert isinstance(order, Undecided) and 1 < order.lower <= 9000


@given(st.lists(st.integers(-3, 3), min_size=9, max_size=9), st.integers(2, 6))
def test_a_change_of_coordinates_keeps_order_and_overlap(entries, power):
    matrix = sympy.Matrix(3, 3, entries) + 10 * sympy.eye(3)
    change = dict(zip(COORDINATES, matrix * sympy.Matrix([x - 1, y - 2, z + 1]), strict=True))
    a, b = ([(f.xreplace(change)) for f in model] for model in ([y, z - x**2], [z - x**2 - x**power + y]))
    result = compare(surface(*a), surface(*b), at=[1, 2, -1])
    assert result.one_sided == (power, 1) and result.overlap


def test_taylor_matches_sympy():
    function, t = (1 + x * y) / (2 - x - z**2), sympy.Symbol("t")
    moved = function.xreplace({x: 1 + t * x, y: t * y - 1, z: t * z})
    expansion = taylor(function, at={x: 1, y: -1})
    assert expansion.polynomial(4) == sympy.series(moved, t, 0, 5).removeO().subs(t, 1).expand()
    assert (expansion.order, expansion.leading) == (1, y - x)
    assert taylor(y, modulo=[x**2 + (y - 1) ** 2 - 1]).polynomial(6) == x**2 / 2 + x**4 / 8 + x**6 / 16
    assert taylor(x + 3).order == 0 and taylor(x * y, modulo=[y]).order == math.inf


@pytest.mark.parametrize("order", [600, 9000])
def test_a_very_high_order_is_found_both_ways_and_explained(order):
    result = compare(semialgebraic([y - x**order], [x, y]), semialgebraic([y], [x, y]))
    assert result.one_sided == (order, order) and f"4^({order})" in result.explain()
