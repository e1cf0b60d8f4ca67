"""ARMA models, against the moving-average expansion and the roots of the polynomials."""

import math
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given
from hypothesis import strategies as st

from algstat import AlgstatError, acf, arma, compare, is_submodel

coefficients = st.lists(st.integers(-9, 9).map(lambda k: Fraction(k, 10)), max_size=3)


def by_expansion(phi, theta, lags):
    psi = [1.0]
    for k in range(1, 3000):
        psi.append(
            (theta[k - 1] if k <= len(theta) else 0)
            + sum(a * b for a, b in zip(phi, psi[: -len(phi) - 1 : -1], strict=False))
        )
    psi = np.array(psi, dtype=float)
    return np.array([psi[:-k] @ psi[k:] for k in range(1, lags + 1)]) / (psi @ psi)


def largest_root(phi):
    return max(abs(np.roots([1, *(-float(value) for value in phi)])), default=0)


@given(coefficients, coefficients)
def test_points_agree_with_the_expansion_and_lie_in_the_model(phi, theta):
    model = arma(len(phi), len(theta), lags=8)
    if largest_root(phi) > 1.001:
        with pytest.raises(AlgstatError):
            model.point(phi + theta)
    elif largest_root(phi) < 0.98:
        point = model.point(phi + theta)
        np.testing.assert_allclose(point, by_expansion([*map(float, phi)], [*map(float, theta)], 8), atol=1e-9)
        assert not any(constraint.xreplace(dict(point)) for constraint in model.constraints()[:5])
        assert model.contains(point)
        # Repeated roots on the circle are found to only a few digits.
        np.testing.assert_allclose(model.point(model.preimage(point)), point, atol=1e-4)


@given(st.lists(st.integers(-12, 12).map(lambda k: Fraction(k, 10)), min_size=1, max_size=5))
def test_stationarity_conditions_agree_with_the_roots(phi):
    values = {sympy.Symbol(f"phi{i + 1}"): sympy.Rational(value) for i, value in enumerate(phi)}
    if abs(largest_root(phi) - 1) > 1e-4:
        conditions = arma(len(phi), 1, lags=7).stationarity()
        assert all(condition.xreplace(values) for condition in conditions) == (largest_root(phi) < 1)


@pytest.mark.parametrize(("p", "q", "orders"), [(1, 1, (2, 2)), (2, 2, (2, 2)), (1, 2, (3, 1))])
def test_evans_5_2_autoregressions_touch_moving_averages_at_white_noise(p, q, orders):
    comparison = compare(arma(p, 0, lags=8), arma(0, q, lags=8))
    assert comparison.one_sided == orders and comparison.overlap


def test_ma_1_ends_at_one_half():
    model = arma(0, 1, lags=2)
    assert model.contains([Fraction(1, 2), 0]) and model.contains([0.4, 0.0])
    assert not model.contains([Fraction(51, 100), 0]) and not model.contains([0.51, 0.0])
    assert model.patch(model.space.point([Fraction(1, 2), 0])) is None


def test_arma_is_smooth_where_no_roots_cancel():
    model = arma(1, 1, lags=5)
    assert compare(arma(1, 0, lags=5), model, at=model.point({"phi1": 0.5})).one_sided == (math.inf, 1)
    assert model.patch(model.point([0.5, -0.5])) is None
    assert not model.contains({acf(k): Fraction(2**k, 100) for k in range(1, 6)})


def test_few_lags_give_an_open_set():
    model = arma(2, 2, lags=3)
    assert model.dimension == 3 and model.is_smooth(model)


def test_inclusion_of_orders():
    assert is_submodel(arma(1, 0, lags=4), arma(1, 1, lags=4))
    assert is_submodel(arma(0, 1, lags=1), arma(1, 0, lags=1))
    answer = is_submodel(arma(1, 0, lags=1), arma(0, 1, lags=1))
    assert not answer and abs(answer.witness[acf(1)]) > sympy.S.Half


@pytest.mark.parametrize("orders", [(-1, 0, 3), (1.5, 0, 3), (1, 0, 0), (True, 0, 2), (10**6, 0, 3)])
def test_bad_orders_are_refused(orders):
    with pytest.raises(AlgstatError):
        arma(*orders[:2], lags=orders[2])


def with_roots(*roots):
    """The c with 1 + c1 z + ... equal to the product of the 1 - root z."""
    z = sympy.Symbol("z")
    return sympy.Poly(sympy.prod(1 - sympy.Rational(root, 100) * z for root in roots), z).all_coeffs()[-2::-1]


@pytest.mark.parametrize("q", [0, 1, 3])
def test_floats_of_a_process_with_roots_near_the_circle_are_in_the_model(q):
    for roots in (99, 99, 90), (99, 99, 80, 80), (-99, -99, -90, -90, 1), (99, 99, 99, 50, 30, -10):
        model = arma(len(roots), q, lags=12)
        point = model.point([-c for c in with_roots(*roots)] + with_roots(*[-50] * q))
        assert model.contains(point) and model.contains(np.asarray(point))


def test_floats_of_a_long_process_are_in_the_model():
    model = arma(20, 20, lags=60)
    assert model.contains(np.asarray(model.generic_point()))


def test_membership_is_exact_where_the_equations_lose_rank():
    model = arma(3, 3, lags=9)
    assert model.contains([Fraction(1, 2)] + [0] * 8) and not model.contains([Fraction(3, 5)] + [0] * 8)
    assert not model.contains([0] * 8 + [Fraction(1, 3)])
    assert not arma(1, 1, lags=3).contains([0.9, 0.09, 0.009])


def test_the_witness_of_a_long_moving_average_is_its_invertible_theta():
    model, theta = arma(0, 70, lags=70), [Fraction(1, i + 2) for i in range(70)]
    assert [float(value) for value in model.contains(model.point(theta)).witness] == pytest.approx(theta, abs=1e-9)
