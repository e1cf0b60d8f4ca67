"""Poles, empty intersections, conjugate fields, extreme numbers, and the child process."""

import math
import os
import signal
from fractions import Fraction

import pytest
import sympy
from sympy import Rational, sqrt

from algstat import AlgstatError, PointError, compare, estimate_order, parametric, semialgebraic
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
