"""Poles, empty intersections, conjugate fields, extreme numbers, and the child process."""

import math
import os
import pickle
import signal
from fractions import Fraction

import pytest
import sympy
from sympy import Rational, sqrt

from algstat import AlgstatError, PointError, compare, estimate_order, gaussian, parametric, rho, semialgebraic
from algstat.budget import Budget
from algstat.exact.number_fields import RATIONALS, real_root
from algstat.exact.real_polynomials import Ring
from algstat.geometry.singular import z3_process
from algstat.geometry.singular.leading import LeadingSystem
from algstat.geometry.singular.solver import RealWork, settled

h, k, t, x, y, z = sympy.symbols("h k t x y z")


def plane(*conditions):
    return semialgebraic(conditions, [x, y])


def test_a_pole_of_a_chart_adds_nothing_to_its_image():
    cusp = parametric([((k + t) / h) ** 2, ((k + t) / h) ** 3], [h, k, t], [x, y])
    assert compare(plane(y, x >= 0), cusp).one_sided == (Fraction(3, 2),) * 2


def test_an_empty_intersection_with_parameters_has_no_point():
    empty = parametric([h * k * t, (h * k * t) ** 2], [h, k, t], [x, y]) & plane(y < 0)
    with pytest.raises(PointError, match="limit"):
        empty.tangent_cone()
    with pytest.raises(PointError, match="limit"):
        _ = compare(empty, plane(y)).order


def test_conjugate_fields_do_not_share_what_is_known():
    work, found = RealWork(Budget()), []
    for index in 0, 1:
        ring = Ring(1, real_root([-2, 0, 1], index))
        positive_root = LeadingSystem((ring.variables[0] - ring.field.generator,), (1,), None)
        found.append(positive_root.may_be_solvable(work, 0.1))
    assert found == [False, True]


def test_a_root_that_lies_in_the_field_does_not_enlarge_it():
    line = plane(y**11 - 2 * x**11)
    assert compare(plane(y**11 - 2 * x**11 - x**13), line).one_sided == (3, 3)


@pytest.mark.parametrize("scale", [Rational(1, 10**40), 10**40])
def test_extreme_coefficients_are_exact(scale):
    ramphoid = (y - x**2) ** 2 - x**5
    assert compare(plane(ramphoid), plane(ramphoid - scale * x**5)).order == Fraction(5, 2)
    cone = plane((y**2 - 2 * x**2) ** 2 - (scale * x**2) ** 2).tangent_cone()
    assert [1, sqrt(2 + scale)] in cone and [1, sqrt(2)] not in cone


def test_a_long_direction_has_its_curve():
    assert plane(y**2 - x**3).tangent_cone().contains([10**400 + 7, 0]).witness


def test_an_endless_budget_can_be_shared():
    a, b = (semialgebraic([x**2 + x * y + y**2 - power], [x, y, z]) for power in (0, z**3))
    assert compare(a, b, budget=math.inf).one_sided == (1, Fraction(3, 2))


def test_generic_arcs_are_tried_before_an_axis_that_lies_in_the_closure():
    """On z = 0 the lowest form is x y^2, which is negative in the direction (-1, 1, 0)."""
    region = semialgebraic([y * (x**2 * z + x * y - z**3) > 0], [x, y, z])
    assert compare(semialgebraic([z], [x, y, z]), region).one_sided == (1, 1)


def test_radii_may_come_from_a_generator():
    assert estimate_order(plane(y), plane(x), radii=(10.0**-n for n in (3, 5))).order == 1


@pytest.mark.parametrize("options", [{"seed": [1]}, {"budget": math.nan}, {"radii": [1e-3, math.nan]}, {"radii": 0.01}])
def test_bad_options_are_named(options):
    with pytest.raises(AlgstatError, match=next(iter(options))):
        estimate_order(plane(y), plane(x), **options)


def is_square(value):
    return RealWork(Budget()).is_satisfiable([f"(= (* x0 x0) {value})"], 1, RATIONALS, 0.002)


def test_an_interrupt_ends_the_child_process():
    assert is_square("2.0")
    child = z3_process._children[os.getpid()]
    with pytest.raises(KeyboardInterrupt):
        settled(lambda: signal.default_int_handler(signal.SIGINT, None))
    assert child.poll() is not None


def test_a_child_that_died_between_questions_is_replaced():
    assert is_square("2.0")
    child = z3_process._children[os.getpid()]
    child.kill()
    child.wait()
    assert not is_square("(- 2.0)")


def test_a_strict_bound_that_removes_an_isolated_parameter_is_no_limit():
    # The range is h >= 5 and the curve k^2 = h^3 - h^2, whose only point with h < 1 is excluded. So y >= x^2.
    where = [h > 0, (k**2 - h**3 + h**2) ** 2 * (h - 5) >= 0]
    image = parametric([t, h * t**2], [t, h, k], [x, y], where=where)
    assert compare(semialgebraic([y], [x, y]), image).one_sided[0] == 2


def test_a_component_of_an_algebraic_cone_is_not_that_of_the_tangent_cone():
    corner = semialgebraic([x * y, x >= 0, y >= 0], [x, y])
    line, ray = corner.algebraic_cone().components[0], corner.tangent_cone().components[0]
    assert not (line == ray)  # noqa: SIM201
    assert line.equations == [x]
    assert pickle.loads(pickle.dumps(line)).description == sympy.Eq(x, 0)


def test_an_algebraic_cone_ignores_inequalities_at_an_irrational_point():
    assert semialgebraic([x**2 - 2, y >= 0, y <= 0], [x, y]).algebraic_cone([sqrt(2), 0]).equations == [x]


def test_an_algebraic_cone_in_correlations_at_variances_that_are_no_squares():
    ab, ac, bc = rho("a", "b"), rho("a", "c"), rho("b", "c")
    full = gaussian("a -> b -> c; a -> c", variables=["a", "b", "c"])
    model = full & semialgebraic([ac**2 - 6 * ab**2 * bc**2 + ac**3], [ab, ac, bc])
    assert model.algebraic_cone([[2, 1, 0], [1, 3, 0], [0, 0, 5]]).equations == [ac**2 - bc**2]


def test_dimension_where_a_product_has_the_lowest_degree():
    assert semialgebraic([x**2 - 2, y**2 - 2, (x - y) * z], [x, y, z]).dimension == 1
    assert semialgebraic([x**2 + y**2 - 2, z**2 - x * y + 1], [x, y, z]).dimension == 0
