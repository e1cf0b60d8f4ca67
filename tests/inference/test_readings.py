"""Inputs that have more than one reading: pieces of unequal dimensions, named levels, and bare arrays."""

import math

import numpy as np
import pandas
import pytest
import sympy
from scipy.stats import chi2

from algstat import (
    AlgstatError,
    Graph,
    Independences,
    discrete,
    distinguish,
    gaussian,
    hellinger,
    kl_divergence,
    lam,
    loglinear,
    prob,
    rho,
    select,
    semialgebraic,
)

FOUR = [1, 2, 3, 4]
RHOS = [rho(1, 2), rho(1, 3), rho(2, 3)]
DATA = {"covariance": [[1, 0.1, 0.3], [0.1, 1, 0.4], [0.3, 0.4, 1]], "n": 100}
# Either rho(1, 3) = 0, with codimension 3, or rho(2, 3) = rho(3, 4) = 0, with codimension 4.
REDUCIBLE = "1 _||_ 2; 1 _||_ 2 | 3; 1 _||_ 4; 1 _||_ 4 | 3"


def test_a_union_is_tested_by_the_degrees_of_freedom_of_each_part():
    small, large = gaussian("1 -> 2; 3; 4"), gaussian("1 -> 3 -> 4; 2 -> 3; 1 -> 4; 2 -> 4")
    for weight in 0.5, 0.06, 0:
        data = small.sample(1000, small.point([weight]), seed=3)
        fits, union = [small.fit(data), large.fit(data)], (small | large).fit(data)
        best = min(fits, key=lambda fit: fit.deviance)
        assert (union.df, union.aic) == (best.df, pytest.approx(best.aic))
        assert union.p_value == pytest.approx(max(fit.p_value for fit in fits))


def test_a_fit_on_a_small_component_has_that_components_degrees_of_freedom():
    model, small = gaussian(Independences(REDUCIBLE), variables=FOUR), gaussian("1 -> 3; 2 -> 4")
    saturated, truth = gaussian("1 -> 2 -> 3 -> 4; 1 -> 3; 1 -> 4; 2 -> 4"), small.point([0.6, 0.4])
    data = small.sample(500, truth)
    assert (model.fit(data).df, model.fit(data).p_value) == (4, pytest.approx(small.fit(data).p_value))
    result = select(model, saturated, data)
    assert result.codimensions == (4, 0)
    assert result.p_value == pytest.approx(chi2.sf(-result.statistic / result.correction, 4))
    simulated = distinguish(model, saturated, truth).simulate(10**4, 100, rule="chi2", alpha=0.3)
    assert simulated.size == np.mean(-simulated.statistics > chi2.isf(0.3, 4))


def test_that_cells_sum_to_one_costs_no_degree_of_freedom():
    cells = [prob({"1": i, "2": j}) for i in (0, 1) for j in (0, 1)]
    model = discrete("1 -> 2") & semialgebraic([sum(cells) - 1, cells[1] <= cells[2]], cells)
    assert model.fit(counts=[[31, 17], [23, 36]]).df == 0


def test_an_empty_model_is_refused_and_an_empty_part_ignored():
    saturated, empty = gaussian("1 -> 2 -> 3; 1 -> 3"), semialgebraic([RHOS[0] > 0, RHOS[0] < 0], RHOS)
    with pytest.raises(AlgstatError, match="is empty"):
        (saturated & empty).fit(**DATA)
    chain = gaussian("1 -> 2 -> 3")
    assert (chain | empty).fit(**DATA).deviance == pytest.approx(chain.fit(**DATA).deviance)


def test_a_disjunction_of_inequalities_is_fitted_by_its_better_side():
    model = gaussian("1 -> 2 -> 3; 1 -> 3") & semialgebraic(sympy.Or(2 * RHOS[0] > 1, RHOS[1] < 0), RHOS)
    assert model.fit(**DATA).deviance == pytest.approx(-100 * math.log(1 - 0.3**2))


@pytest.mark.parametrize("first", [[0.5, 0.5, 0], [0.333, 0.333, 0.333], [[0.5, 0], [0, 0.5]]])
@pytest.mark.parametrize("distance", [kl_divergence, hellinger])
def test_a_faulty_table_is_not_read_as_correlations(distance, first):
    with pytest.raises(AlgstatError, match="table"):
        distance(first, [0.3, 0.3, 0.4] if len(first) == 3 else [[0.3, 0.2], [0.2, 0.3]])


def test_a_categorical_covariate_is_not_taken_as_linear():
    rng = np.random.default_rng(0)
    data = pandas.DataFrame({"site": pandas.Categorical(rng.integers(1, 4, 50)), "X": rng.normal(size=50)})
    data["Y"], data["first"] = rng.normal(size=50), pandas.Categorical((data.site == 1) * 1)
    with pytest.raises(AlgstatError, match="site is categorical"):
        gaussian("X; Y").fit(data, covariates=["site"])
    assert gaussian("X; Y").fit(data, covariates=["first"]).parameters == 6


def test_a_shared_constraint_caps_the_power_too():
    a = gaussian("1 -> 2 -> 3 -> 4")
    contest = distinguish(a, gaussian("1; 2 -> 3 -> 4"), a.point([0.3] * 3))
    assert (contest.power(10**6), contest.sample_size(power=0.999)) == (pytest.approx(0.995), math.inf)


def named(text, order):
    return discrete(Graph(text, levels={"X": order, "Y": ["no", "yes"]}))


def labelled_rows():
    cells = [(x, y) for x in ("low", "mid", "high") for y in ("no", "yes")]
    return pandas.DataFrame(cells, columns=["X", "Y"]).assign(count=[200, 200, 100, 400, 400, 100])


def test_points_match_their_levels_by_name():
    a, b = named("X -> Y", ["low", "mid", "high"]), named("X -> Y", ["mid", "high", "low"])
    first, second = (model.fit(labelled_rows()).point for model in (a, b))
    assert kl_divergence(first, second) == pytest.approx(0, abs=1e-12)
    assert b.sample(50, first).equals(b.sample(50, second))
    apart = named("X; Y", ["mid", "high", "low"])
    projection = distinguish(a, apart, first).projection
    assert np.asarray(projection) == pytest.approx(np.asarray(apart.fit(labelled_rows()).point))


def test_select_reads_levels_as_each_fit_does():
    a, data = named("X -> Y", ["low", "mid", "high"]), labelled_rows()
    b = loglinear(["X", "Y"], zero=[lam("X", "Y", levels=(0, 0))], levels=[3, 2])
    expected = b.fit(data).deviance
    assert expected > 100
    assert (select(a, b, data).statistic, select(b, a, data).statistic) == pytest.approx((expected, -expected))


def test_select_refuses_an_array_that_the_models_would_read_differently():
    with pytest.raises(AlgstatError, match="order of the variables"):
        select(gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2", variables=[3, 1, 2]), **DATA)


@pytest.mark.parametrize("share", [1e-300, 1e-30, 1e-14])
def test_a_nearly_empty_cell_is_fitted_as_an_empty_one_is(share):
    counts = np.array([617, 209, 14, 129, 160, 60, 10, 58, 52, 38, 81, 36, 15, 127, 143, 0, 45, 206])
    counts = np.append(counts, [191, 36, 3, 168, 115, 20, 40, 81, 37, 44, 54, 10, 73, 179, 144, 8, 188, 609])
    options = {"variables": ["a", "b", "c", "d"], "levels": [2, 2, 3, 3]}
    model = discrete("d -> a; d -> c; a <-> b; a -> c; b <-> c", **options)
    saturated = discrete("a -> b -> c -> d; a -> c; a -> d; b -> d", **options)
    truth = np.maximum(counts / counts.sum(), share).reshape(2, 2, 3, 3)
    result = distinguish(saturated, model, truth)
    expected = model.fit(counts=counts.reshape(truth.shape)).deviance / (2 * counts.sum())
    assert result.converged and result.kl == pytest.approx(expected, rel=1e-6)
