"""A model as `at`. Over the reals, its open parts can give different answers."""

import pytest
import sympy

from algstat import Graph, PointError, Undecided, compare, gaussian, semialgebraic

x, y, z = SPACE = sympy.symbols("x y z")
AXIS = semialgebraic([y, z], SPACE)
seeds = pytest.mark.parametrize("seed", range(3))


def test_answers_about_manifolds_that_equations_define_are_generic():
    result = compare(semialgebraic([z], SPACE), semialgebraic([z - x * y**2], SPACE), at=AXIS)
    assert result.order == 2 and result.is_generic and "generic point" in result.explain()


@seeds
def test_a_submodel_that_is_half_outside_is_refused(seed):
    full, factor = gaussian("1 -> 2 -> 3; 1 -> 3"), gaussian(Graph("h -> 1; h -> 2; h -> 3", latent="h"))
    with pytest.raises(PointError, match="not in the second model"):
        compare(full, factor, at=full, seed=seed)


@seeds
def test_the_handle_of_whitneys_umbrella_has_no_generic_answer(seed):
    umbrella = semialgebraic([z**2 - x * y**2], SPACE)
    result = compare(umbrella, AXIS, at=AXIS, seed=seed)
    assert isinstance(result.order, Undecided) and result.evidence["a to b"] is None
    assert isinstance(umbrella.is_smooth(AXIS, seed=seed), Undecided)


def test_a_boundary_far_from_the_origin_is_noticed():
    cut = semialgebraic([z, 2 * x <= 1], SPACE) | semialgebraic([z - y**2], SPACE)
    assert isinstance(compare(semialgebraic([z], SPACE), cut, at=AXIS).one_sided[0], Undecided)


def test_an_answer_that_only_samples_support_says_so():
    result = compare(semialgebraic([z, y >= 0], SPACE), semialgebraic([z - y**2], SPACE), at=AXIS)
    assert result.one_sided == (2, 1) and not result.is_generic
    assert "other parts may" in result.evidence["a to b"].method and "a random point" in result.explain()
