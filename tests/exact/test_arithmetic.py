"""The number types against SymPy and against each other."""

import random
from fractions import Fraction

import numpy as np
import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from algstat import rho
from algstat.budget import Budget
from algstat.exact.circuits import Circuit
from algstat.exact.degrees import sizes
from algstat.exact.duals import dual_variables, gradient
from algstat.exact.echelon import independent_rows, pivots, row_reduce
from algstat.exact.jets import JetRing, jet_terms
from algstat.exact.linear import Elimination
from algstat.exact.numbers import QQ, PrimeField, Rational, to_exact, to_sympy
from algstat.exact.polynomials import PolynomialRing, determinant, to_expression
from algstat.exact.series import SeriesRing, coefficient
from algstat.exact.truncated import exp, log_ratio, sqrt_ratio

x, y, t = sympy.symbols("x y t")
matrices = st.lists(st.lists(st.sampled_from([0, 0, 0, 1, -2, 3]), min_size=5, max_size=5), min_size=5, max_size=5)


def function(u, v):
    return (u * v - 3) / (2 + u - v**2) + 1 / (1 + u) ** 2


def sparse(matrix):
    return [{j: Rational(value) for j, value in enumerate(row) if value} for row in matrix]


@pytest.mark.parametrize(
    ("value", "meaning"),
    [
        (0.1, "1/10"),
        (1 / 3, "1/3"),
        (22 / 7, "22/7"),
        (1e-30, "1e-30"),
        (np.float32(0.1), "1/10"),
        (0.1 + 0.2, "0.30000000000000004"),
    ],
)
def test_a_float_means_its_shortest_decimal_or_the_simple_fraction_that_it_rounds(value, meaning):
    assert to_sympy(to_exact(value)) == Fraction(meaning)


def test_series_duals_and_jets_agree_with_sympy():
    expected = sympy.series(function(t * x, t * y), t, 0, 5).removeO().expand()
    jets = JetRing(2, 4, Budget())
    jet = function(jets.linear(0, {0: 1}), jets.linear(0, {1: 1}))
    assert to_expression(jet_terms(jet), [x, y]) == expected.subs(t, 1)
    for field in QQ, PrimeField(0):
        ring = SeriesRing(field, 5)
        series, dual = function(ring([0, 2]), ring([0, 5])), function(*dual_variables(field, [0, 0]))
        for power in range(5):
            assert coefficient(series, power) == field(to_exact(expected.coeff(t, power).subs({x: 2, y: 5})))
        assert gradient(dual) == {0: field(to_exact(expected.coeff(t, 1).coeff(x)))}


def test_a_capped_jet_drops_exactly_the_high_powers():
    ring = JetRing(2, 4, Budget(), cap=2)
    power = ring.linear(1, {0: 1, 1: 1}) ** 4
    kept = [term for term in sympy.expand((1 + x + y) ** 4).args if max(sympy.degree_list(term, x, y)) <= 2]
    assert to_expression(jet_terms(power), [x, y]) == sum(kept)


def test_logarithms_exponentials_and_roots_invert():
    series = SeriesRing(PrimeField(0), 12)([4, 3, 0, 7])
    assert not exp(log_ratio(series)) * 4 - series and not sqrt_ratio(series) ** 2 * 4 - series


def test_a_series_with_no_constant_term_raises_rather_than_aborts():
    with pytest.raises(ZeroDivisionError):
        1 / SeriesRing(PrimeField(0), 4)([0, 1])


def test_degree_bounds_are_bounds():
    numerator = sympy.Poly(sympy.numer(sympy.together(function(x, y))))
    (size,) = sizes(lambda values: [function(*values)], 2)
    assert size.degree >= numerator.total_degree() and 2**size.bits >= numerator.l1_norm()


@given(matrices)
def test_row_reduction_matches_sympy(matrix):
    reduced, pivots = sympy.Matrix(matrix).rref()
    found = row_reduce(sparse(matrix), QQ)
    assert [[to_sympy(row.get(j, 0)) for j in range(5)] for row in found.values()] == reduced.tolist()[: len(pivots)]
    assert tuple(independent_rows(sparse(matrix), QQ)) == sympy.Matrix(matrix).T.rref()[1]


@given(matrices)
def test_sparse_elimination_and_laplace_expansion_match_sympy(matrix):
    dominant = sympy.Matrix(matrix) + 20 * sympy.eye(5)
    columns = Elimination(dict(enumerate(sparse(np.array(dominant, int).tolist()))), range(5)).inverse()
    assert sympy.Matrix(5, 5, lambda i, j: to_sympy(columns[j].get(i, 0))) == dominant.inv()
    ring = PolynomialRing([x])
    shifted = [
        [ring(value) + ring.generators[x] * (i == j) for j, value in enumerate(row)] for i, row in enumerate(matrix)
    ]
    assert ring.expression(determinant(shifted)) == (-sympy.Matrix(matrix)).charpoly(x).as_expr()


@settings(max_examples=100)
@given(st.dictionaries(st.tuples(*[st.integers(0, 2)] * 3), st.fractions(-3, 3, max_denominator=2), max_size=8))
def test_expressions_are_built_in_sympys_own_form(polynomial):
    symbols = [y, rho(1, 2), x]
    terms = [(dict(enumerate(powers)), to_exact(value)) for powers, value in polynomial.items()]
    expected = sum(to_sympy(value) * sympy.prod(symbols[i] ** e for i, e in powers.items()) for powers, value in terms)
    assert to_expression(terms, symbols) == expected


@given(st.integers(0, 2**32).map(random.Random))
def test_a_circuit_is_its_polynomial(rng):
    parts = [x, y, sympy.Rational(2, 3)]
    for _ in range(6):
        first, second = rng.choice(parts), rng.choice(parts)
        parts.append(rng.choice([first - 2 * second, first * second, (first + 1) ** 2]))
    assert to_sympy(Circuit.of(parts[-1], [x, y])([Rational(3, 7), Rational(-2)])) == parts[-1].subs(
        {x: sympy.Rational(3, 7), y: -2}
    )


@pytest.mark.parametrize("density", [0.08, 1])
def test_sparse_and_dense_elimination_agree_with_sympy_on_larger_matrices(density):
    rng = random.Random(1)
    matrix = [[rng.randint(-3, 3) * (rng.random() < density) for _ in range(30)] for _ in range(16)]
    matrix += [[a - b for a, b in zip(*rng.sample(matrix, 2), strict=True)] for _ in range(4)]
    expected, columns = sympy.Matrix(matrix).rref()
    reduced = row_reduce(sparse(matrix), QQ)
    assert tuple(reduced) == columns == tuple(pivots(sparse(matrix), PrimeField(0)))
    assert [[to_sympy(row.get(j, 0)) for j in range(30)] for row in reduced.values()] == expected.tolist()[
        : len(columns)
    ]
