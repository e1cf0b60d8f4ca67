"""Parametric and latent class models."""

import math
import pickle
from fractions import Fraction

import numpy as np
import pytest
import sympy

from algstat import (
    Graph,
    LimitError,
    ModelError,
    Undecided,
    compare,
    discrete,
    identifiability,
    is_submodel,
    parametric,
    semialgebraic,
)

s, t, x, y, z = sympy.symbols("s t x y z")


def classes(count, variables, levels=2):
    graph = Graph.from_edges([("h", "->", i) for i in range(1, variables + 1)], latent="h")
    return discrete(graph, levels={"h": count} | dict.fromkeys(graph.observed, levels))


def test_a_curve_that_passes_the_origin_twice_is_not_smooth_there():
    node = parametric([t**2 - 1, t**3 - t], [t], [x, y])
    assert node.patch(node.space.point()) is None and not node.is_smooth()
    assert node.is_smooth([3, 6])


def test_an_irrational_preimage_is_enough():
    parabola = parametric([t**2 - 2, (t**2 - 2) ** 2], [t], [x, y])
    assert parabola.patch(parabola.space.point()) is not None
    assert compare(parabola, semialgebraic([y - x**2 - x**5], [x, y])).order == 5


def test_the_end_of_a_curve_and_its_missing_points_have_no_patch():
    half = parametric([t**2, t**4], [t], [x, y])
    assert half.patch(half.space.point()) is None and half.patch(half.space.point([-1, 1])) is None
    circle = parametric([(1 - t**2) / (1 + t**2), 2 * t / (1 + t**2)], t, [x, y])
    assert circle.contains([0.6, 0.8]) and not circle.contains([0.6, 0.7])
    assert circle.patch(circle.space.point([-1, 0])) is None and not circle.contains([-1, 0])


def test_a_point_just_off_the_model_has_no_patch():
    curve = parametric([t, t**2], [t], [x, y])
    assert curve.patch(curve.space.point([1, 1 + Fraction(1, 10**80)])) is None


def test_redundant_parameters_do_not_count():
    model = parametric([s + t, (s + t) ** 2, (s + t) ** 3], [s, t], [x, y, z])
    assert model.dimension == 1 and identifiability(model).unidentified == ("s", "t")
    assert compare(model, semialgebraic([y - x**2, z - x * y], [x, y, z])).order == math.inf


def test_where_limits_the_parameters():
    arc = parametric([t, t**2], [t], [x, y], where=[t > 100, t < 101])
    assert arc.contains([Fraction(201, 2), Fraction(201, 2) ** 2]) and not arc.contains([1, 1])
    with pytest.raises(ModelError, match="interior"):
        parametric([t, t], [t], [x, y], where=[t**2 <= 0])


@pytest.mark.parametrize("expressions", [["t", t], [t], [t, sympy.sin(t)], [t, z], [t, None], {t, t + 1}])
def test_bad_maps_are_refused(expressions):
    with pytest.raises(ModelError):
        parametric(expressions, [t], [x, y])


@pytest.mark.parametrize(
    ("shape", "dimension"), [((2, 3), 7), ((2, 4), 9), ((3, 4), 13), ((2, 2, 3), 7), ((4, 3, 3), 25)]
)
def test_dimensions_of_latent_class_models(shape, dimension):
    # Three classes on four binary variables have 14 parameters: Goodman's (1974) example of a defect.
    # Four on three ternary ones have 27, and fill only the hypersurface of Strassen (1983).
    assert classes(*shape).dimension == dimension


def test_a_latent_class_table_is_the_mixture():
    first, second = np.array([[0.9, 0.1], [0.2, 0.8]]), np.array([[0.7, 0.3], [0.4, 0.6]])
    point = classes(2, 3).point({"h": [0.25, 0.75], 1: first, 2: second, 3: first})
    np.testing.assert_allclose(point, np.einsum("h,ha,hb,hc->abc", [0.25, 0.75], first, second, first))


def test_two_classes_are_smooth_at_generic_points_and_not_at_independence():
    model = classes(2, 4)
    point = model.generic_point()
    assert model.tangent_space(at=point).dimension == 9 and model.patch(model.space.point()) is None
    assert not any(constraint.xreplace(dict(point)) for constraint in model.constraints()[::7])
    assert not model.contains(classes(3, 4).generic_point())


def test_a_latent_class_between_observed_nodes_keeps_the_verma_constraint():
    graph = Graph("1 -> 2 -> 3 -> 4; 2 <- h -> 4", latent="h")
    assert discrete(graph).contains(discrete(graph, levels={"h": 3}).generic_point())


def test_rounding_is_relative_to_each_coordinate():
    assert not parametric([t**2], t, x).contains([-1e-12])
    assert not parametric([t], t, x, where=t > 0).contains([0.0])
    assert parametric([t], t, x, where=t >= 0).contains([0.0])
    assert parametric([t**2, t**3], t, [x, y]).contains([1.234e-9**2, 1.234e-9**3])
    assert parametric([s, t, s * t], [s, t], [x, y, z]).contains([math.pi * 1e8, math.e / 1e8, math.pi * math.e])


def test_floats_are_not_refused_by_an_equation_that_was_not_found():
    answer = parametric([t, t**70], t, [x, y]).contains([math.pi, math.pi**70])
    assert isinstance(answer, Undecided) or answer


def test_numbers_beyond_floats():
    assert parametric([t**2], t, x).contains([10**400])
    assert parametric([t * 10**400, t**3], t, [x, y]).is_smooth([0, 0])


@pytest.mark.parametrize("where", [[t > 10**9], [t > 0, t < sympy.Rational(1, 10**9)]])
def test_a_range_may_be_far_or_narrow(where):
    assert parametric([t], t, x, where=where).dimension == 1


def test_conditional_tables_of_latent_classes_may_hold_zeros():
    point = classes(2, 2).point({"h": [0.25, 0.75], 1: [[1, 0], [0, 1]]})
    np.testing.assert_allclose(point, [[1 / 8, 1 / 8], [3 / 8, 3 / 8]])


def test_two_classes_cannot_give_a_parity():
    model = classes(2, 3)
    assert not model.contains(np.array([1, 4, 4, 1, 4, 1, 1, 4]).reshape(2, 2, 2) * Fraction(1, 20))
    assert not is_submodel(discrete("1 -> 2 -> 3; 1 -> 3"), model)
    larger = classes(2, 3, levels=3)
    assert not any(larger.violation(larger.generic_point(seed)) for seed in range(10))


def test_a_large_latent_class_model_is_refused_at_once():
    assert classes(2, 10).dimension == 21
    with pytest.raises(LimitError, match="cells"):
        classes(2, 30).constraints()
    with pytest.raises(LimitError, match="coordinates"):
        identifiability(classes(2, 30))


def test_a_report_shows_a_minor_of_each_flattening():
    constraints = pickle.loads(pickle.dumps(classes(2, 4).constraints()))
    shown = next(constraints.by_statement[0].fragments(False))
    assert sympy.expand(shown.left.doit() - constraints[0]) == 0


def test_floats_near_a_singular_point_are_not_refused():
    independent = discrete("1; 2", levels=5)
    assert classes(4, 2, levels=5).contains(np.asarray(independent.generic_point()))
    surface = parametric([-(s**3) - s * t / 2, -s * t**2, s**2 + s * t**2 / 2 - s * t], [s, t], [x, y, z])
    answer = surface.contains(np.array([30004759373888.0, 553071312e12, -276535595991097550192.0]) / 912673)
    assert isinstance(answer, Undecided) or answer


@pytest.mark.parametrize("step", [1, -1])
def test_a_rare_level_with_the_opposite_association_rules_out_two_classes(step):
    alike = np.array([[0.4, 0.1], [0.1, 0.4]])
    assert not classes(2, 3).contains(np.array([alike * (1 - 1e-10), alike[::-1] * 1e-10])[::step])
    assert classes(2, 3).contains(np.array([alike * (1 - 1e-10), alike * 1e-10])[::step])
