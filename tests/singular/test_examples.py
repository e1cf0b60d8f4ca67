"""The paper's examples, and sets whose answers are known by hand."""

import math
import pickle
from fractions import Fraction

import pytest
import sympy
from sympy import sqrt

from algstat import AlgstatError, PointError, Undecided, compare, estimate_order, parametric, semialgebraic

t, x, y, z, w = sympy.symbols("t x y z w")
inf, half = math.inf, Fraction(1, 2)


def plane(*conditions):
    return semialgebraic(conditions, [x, y])


def space(*conditions):
    return semialgebraic(conditions, [x, y, z])


@pytest.mark.parametrize(
    ("a", "b", "one_sided", "overlap"),
    [
        pytest.param(plane(y), plane(x), (1, 1), False, id="example 1.1, crossing"),
        pytest.param(plane(y), plane(x**2 - y), (2, 2), True, id="example 1.1, touching"),
        pytest.param(space(z), space(z - x * y), (2, 2), True, id="figure 3a"),
        pytest.param(space(z), space(z - x**2 - y**2), (2, 2), True, id="figure 3b"),
        pytest.param(space(y, z), space(z + x**2), (2, 1), True, id="figure 3c"),
    ],
)
@pytest.mark.parametrize("power", [1, 2], ids=["smooth equations", "squared equations"])
def test_the_papers_pictures(a, b, one_sided, overlap, power):
    a, b = (semialgebraic([p**power for p in model.constraints()], model.coordinates) for model in (a, b))
    result = compare(a, b)
    assert (result.one_sided, result.overlap) == (one_sided, overlap)


@pytest.mark.parametrize(
    ("a", "b", "one_sided", "overlap"),
    [
        pytest.param(plane(y >= 0), plane(y >= x**2), (2, inf), False, id="every face counts"),
        pytest.param(plane(y >= 0), plane(y >= x**3), (3, 3), False, id="half-plane and cubic"),
        pytest.param(plane(y), plane(y > 0), (inf, 1), True, id="a line in the closure of an open set"),
        pytest.param(plane(y**2 - x**3), plane(y), (3 * half, 1), True, id="cusp and line"),
        pytest.param(plane(x**2 + y**4), plane(x, y), (inf, inf), False, id="isolated real point"),
        pytest.param(plane((y - x**2) ** 2 - x**5), plane(y - x**2, x >= 0), (5 * half,) * 2, True, id="ramphoid cusp"),
        pytest.param(plane(y**2 - 2 * x**2), plane(y**2 - 2 * x**2 - x**5), (4, 4), True, id="irrational tangents"),
        pytest.param(space(z), space(z**4 - x**6), (3 * half,) * 2, True, id="one-sided branches"),
        pytest.param(space(x**2 + y**2 - z**3), space(x, y, z >= 0), (3 * half,) * 2, True, id="horn"),
        pytest.param(space(x**2 + y**2 <= z**3), space(x**2 + y**2 - z**3), (3 * half, inf), False, id="solid horn"),
        pytest.param(space(x**2 - y**2 * z), space(x), (3 * half, 1), True, id="umbrella and plane"),
        pytest.param(space(x * y), space(x * y - z**3), (3 * half,) * 2, True, id="crossing planes"),
        pytest.param(space(z**2 - x**2 - y**2), space(z**2 - x**2 - y**2 - x**3), (2, 2), True, id="cone"),
        pytest.param(space((y - x**2) ** 2 + z**2), space(y, z), (2, 2), True, id="a sum of squares"),
        pytest.param(space(z >= x**2, y >= x**3), space(z >= 0, y >= 0), (3, 2), False, id="corners"),
        pytest.param(space(z) | space(x, y), space(z - x**3) | space(x, y - z**2), (2, 2), True, id="unions"),
        pytest.param(
            parametric([t**3, t**4, t**5], [t], [x, y, z]), space(y, z), (Fraction(4, 3),) * 2, True, id="space curve"
        ),
        pytest.param(
            parametric([t**2 - 1, t**3 - t], [t], [x, y]), plane(y - x), (1, 2), True, id="a chart that passes twice"
        ),
    ],
)
def test_orders_and_overlap_known_by_hand(a, b, one_sided, overlap):
    result = compare(a, b)
    assert (result.one_sided, result.overlap) == (one_sided, overlap)
    if overlap:
        assert any(result.witness.values())
        assert result.witness in a.tangent_cone() and result.witness in b.tangent_cone()


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (plane(y**2 - x**3), plane(y, x >= 0)),
        (plane(y**2 - x**3), plane(y)),
        (plane(y**2 - x**2 - x**3), plane(y**2 - x**2)),
        (plane(y >= x**2), plane(y >= 0)),
        (space(x**2 - y**2 * z), space(x, z >= 0)),
        (space(x**2 - y**2 * z), space(x, z >= 0) | space(x, y)),
    ],
)
def test_proposition_2_3_one_equivalent_exactly_when_the_cones_agree(a, b):
    assert bool(a.tangent_cone() == b.tangent_cone()) == (compare(a, b).order > 1)


def test_lemma_2_6_smooth_tangent_models_overlap():
    a, b = plane(y), plane((y - x**3) ** 2)
    assert a.is_smooth() and b.is_smooth() and compare(a, b).order == 3
    assert compare(a, b).overlap


def test_lemma_2_6_fails_for_a_linear_cone_that_is_not_smooth():
    union, line = plane(y * (y - x**3)), plane(y)
    assert union.tangent_cone().is_linear() and not union.is_smooth()
    result = compare(union, line)
    assert (result.one_sided, result.overlap) == ((3, inf), False)


def test_the_parabolic_regions_after_theorem_2_12_overlap_on_their_boundaries():
    above, below = plane(y >= x**2), plane(y <= -(x**2))
    result = compare(above, below)
    assert (result.order, result.overlap) == (1, True)
    assert set(result.witness) == {x}
    assert not above.is_smooth() and above.is_smooth([0, 1])
    assert (above & below).tangent_cone().dimension == 0


def test_remark_2_7_is_refused_as_not_semialgebraic():
    with pytest.raises(AlgstatError, match="semialgebraic"):
        plane(y - sympy.exp(-1 / x**2) * sympy.sin(1 / x**2))


@pytest.mark.parametrize(
    ("model", "description", "dimension", "span", "is_linear"),
    [
        (plane(y**2 - x**3), sympy.Eq(y, 0) & (x >= 0), 1, 1, False),
        (plane(y**3 - x**4), sympy.Eq(y, 0), 1, 1, True),
        (plane(x >= y**2, y >= x**2), (x >= 0) & (y >= 0), 2, 2, False),
        (space(x**2 + y**2 - z**5), sympy.Eq(x, 0) & sympy.Eq(y, 0) & (z >= 0), 1, 1, False),
        (space(z**2 - x**3 - y**3), sympy.Eq(z, 0) & (x + y >= 0), 2, 2, False),
        (space(x**2 - y**2 * z), sympy.Eq(x, 0) & sympy.Eq(y, 0) | sympy.Eq(x, 0) & (z >= 0), 2, 2, False),
    ],
)
def test_cones_as_objects(model, description, dimension, span, is_linear):
    cone = pickle.loads(pickle.dumps(model.tangent_cone()))
    assert (cone.description, cone.dimension, cone.span().dimension) == (description, dimension, span)
    assert cone.is_linear() == is_linear
    assert f"dimension {dimension}" in repr(cone)


def test_the_curve_of_a_direction_lies_in_the_model_to_its_precision():
    umbrella = x**2 - y**2 * z
    curve = space(umbrella).tangent_cone().contains([0, 1, 2]).witness
    (s,) = curve[y].free_symbols
    assert [sympy.limit(curve[v] / curve[y], s, 0) for v in (x, z)] == [0, 2]
    assert sympy.limit(umbrella.subs(curve) / curve[y] ** 3, s, 0) == 0


def test_the_algebraic_cone_is_larger_than_the_real_one():
    model = plane((x**2 + y**4) * (1 + y))
    assert (model.tangent_cone().dimension, model.algebraic_cone().dimension) == (0, 1)
    assert model.algebraic_cone().equations == [x**2]
    assert space(z - x * y, z - x**2).algebraic_cone().complex_dimension == 1


@pytest.mark.parametrize(
    ("model", "is_smooth"),
    [
        (plane(y**2), True),
        (plane(y**3 + 2 * x**2 * y - x**4), True),
        (plane(y**3 - x**4), False),
        (plane(y >= 0) | plane(y <= x**2), True),
        (plane(y, x >= 0) | plane(y - x**2, x <= 0), False),
        (space(x**2 + y**2), True),
        (space(z * (z**2 + x**2 + y**4)), True),
        (space(z * (z - x**2 - y**2)), False),
        (space(z**3 - x**4 - y**4), False),
    ],
)
def test_smoothness_is_that_of_the_real_set(model, is_smooth):
    assert model.is_smooth() == is_smooth


def test_points_with_algebraic_coordinates():
    circle, at = plane(x**2 + y**2 - 1), [sqrt(2) / 2] * 2
    assert compare(circle, plane((x + y) ** 2 - 2), at=at).one_sided == (2, 2)
    horn = space(x**2 + y**2 - (z**2 - 2) ** 3)
    assert compare(horn, space(x, y, z**2 >= 2), at=[0, 0, sqrt(2)]).order == 3 * half
    assert [0, 0, -1] in horn.tangent_cone([0, 0, -sqrt(2)])
    assert [0, 0, 1] not in horn.tangent_cone([0, 0, -sqrt(2)])
    assert [1, sqrt(2)] in plane(y**2 - 2 * x**2 - x**3).tangent_cone()


def test_a_point_outside_the_closure_is_refused():
    with pytest.raises(PointError, match="limit"):
        plane(x**2 * (x - 1) - y**2 > 0).tangent_cone()


@pytest.mark.parametrize(
    ("conditions", "dimension"),
    [
        ([x**2 + y**2], 1),
        ([x**2 - y**2 * z], 2),
        ([x**2 + y**2 + z**2 <= 0], 0),
        ([x**2 + 1], -1),
        ([x**2 + y**2 + z**2 - 1, x**2 + y**2 - z**3], 1),
        ([x * y, x * z], 2),
        ([y >= x**2, y <= -(x**2)], 1),
    ],
)
def test_dimension_is_real(conditions, dimension):
    assert space(*conditions).dimension == dimension


def test_an_exhausted_budget_leaves_true_bounds():
    order = compare(space(x * y * z), space(x * y * z - x**4 - y**4 - z**4), budget=0.02).order
    assert isinstance(order, Undecided)
    assert order.lower <= 3 * half <= (order.upper or inf)


def test_the_estimate_says_that_it_is_one():
    estimate = estimate_order(plane(y**2 - x**3), plane(y, x >= 0), radii=[1e-4, 1e-8])
    assert estimate.one_sided == pytest.approx((1.5, 1.5), abs=0.1)
    assert "not a proof" in repr(pickle.loads(pickle.dumps(estimate)))
    with pytest.raises(AlgstatError, match="radii"):
        estimate_order(plane(y), plane(x), radii=[2, 1])
