"""An answer does not depend on the coordinates or the equations, and agrees with distances measured numerically."""

import math

import pytest
import sympy
from hypothesis import Phase, assume, given, settings
from hypothesis import strategies as st

from algstat import compare, estimate_order, semialgebraic
from algstat.exact.number_fields import RATIONALS, as_sympy, sign

x, y, z = sympy.symbols("x y z")
small = st.integers(-2, 2)
nonzero = st.sampled_from([-3, -1, 1, 2])


@st.composite
def monomials(draw, variables, lowest, highest):
    return draw(nonzero) * math.prod(draw(st.lists(st.sampled_from(variables), min_size=lowest, max_size=highest)))


@st.composite
def curves(draw):
    first = draw(st.sampled_from([y**2, y**3, y**2 - x**2, x * y])) + draw(monomials([x], 3, 5))
    second = first + draw(monomials([x, y], 3, 6))
    return [x, y], *([p >= 0] if draw(st.integers(0, 3)) == 0 else [p] for p in (first, second))


@st.composite
def surfaces(draw):
    lowest = draw(st.sampled_from([x**2 + y**2, z**2 - x**2 - y**2, x * y, x**2 - y**2 * z]))
    first = lowest + draw(monomials([z], 3, 4))
    return [x, y, z], [first], [first + draw(monomials([x, y, z], 4, 5))]


def answers(variables, a, b, at=None):
    result = compare(semialgebraic(a, variables), semialgebraic(b, variables), at=at)
    return result.one_sided, result.overlap


@settings(max_examples=8)
@given(curves() | surfaces(), st.lists(small, min_size=9, max_size=9), st.lists(small, min_size=3, max_size=3))
def test_an_affine_change_of_coordinates_changes_nothing(pair, entries, shift):
    variables, a, b = pair
    size = len(variables)
    matrix = sympy.Matrix(size, size, entries[: size**2]) + sympy.Matrix(
        size, size, lambda i, j: i + 1 if i >= j else 1
    )
    assume(matrix.det())
    change = dict(zip(variables, matrix * (sympy.Matrix(variables) - sympy.Matrix(shift[:size])), strict=True))
    moved = ([condition.xreplace(change) for condition in side] for side in (a, b))
    assert answers(variables, *moved, at=shift[:size]) == answers(variables, a, b)


@settings(max_examples=6)
@given(curves() | surfaces(), nonzero, small)
def test_squares_and_units_change_nothing(pair, constant, slope):
    variables, a, b = pair
    assume(isinstance(a[0], sympy.Expr) and isinstance(b[0], sympy.Expr))
    unit = constant + slope * x + y**2
    assert answers(variables, [sympy.expand(a[0] ** 2)], [sympy.expand(b[0] * unit)]) == answers(variables, a, b)


@pytest.mark.parametrize(("pairs", "count"), [(curves(), 6), (surfaces(), 3)], ids=["curves", "surfaces"])
def test_exact_orders_agree_with_measured_distances(pairs, count):
    @settings(max_examples=count, phases=[Phase.generate])
    @given(pairs)
    def check(pair):
        a, b = (semialgebraic(side, pair[0]) for side in pair[1:])
        # Measured distances are within a small factor, over four powers of ten.
        measured = estimate_order(a, b, radii=[1e-4, 1e-8]).one_sided
        assert measured == pytest.approx(tuple(map(float, compare(a, b).one_sided)), abs=0.15)

    check()


@settings(max_examples=10)
@given(st.lists(small, min_size=2, max_size=3))
def test_real_roots_over_a_number_field_agree_with_sympy(lower):
    field, (root,) = RATIONALS.including([sympy.sqrt(2)])
    found = [as_sympy(value) for _, value in field.real_roots([lower[0] + root, *lower[1:], 1])]
    polynomial = sympy.Poly([1, *lower[:0:-1], lower[0] + sympy.sqrt(2)], x)
    expected = [value for value in polynomial.nroots(n=30) if value.is_real]
    assert list(map(float, found)) == pytest.approx(list(map(float, expected)))
    assert sign(root * root - 2) == 0 < sign(root - 1)
