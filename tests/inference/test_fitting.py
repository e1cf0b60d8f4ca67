import pickle
import random

import numpy as np
import pandas as pd
import pytest
import sympy
from scipy import optimize, stats

from algstat import (
    Graph,
    Independences,
    Model,
    ModelError,
    PointError,
    discrete,
    fisher_information,
    gaussian,
    hellinger,
    kl_divergence,
    lam,
    loglinear,
    rho,
    semialgebraic,
)
from algstat.exact.numbers import Rational
from algstat.inference.fitters import descent, districts, parts
from algstat.inference.fitters.general import Charted, Implicit
from algstat.inference.fitters.plans import likelihood_of, plan
from algstat.models.charts import Chart, random_rational
from algstat.models.constraints import Constraints
from algstat.models.spaces import CorrelationSpace

FOUR = [1, 2, 3, 4]
ONE_FACTOR = Graph("h -> 1; h -> 2; h -> 3; h -> 4", latent="h")
# The twins data of the R package ADMGs2, on the axes A1, A2, D1, D2.
TWINS = np.array([[[[288, 8], [15, 3]], [[92, 8], [7, 4]]], [[[80, 4], [9, 2]], [[51, 9], [10, 7]]]])


def covariance(size, seed, rows=60):
    rng = np.random.default_rng(seed)
    return np.cov(rng.normal(size=(rows, size)) @ (np.eye(size) + 0.25 * rng.normal(size=(size, size))), rowvar=False)


def table(seed, n=2000, shape=(2, 2, 2, 2)):
    rng = np.random.default_rng(seed)
    return rng.multinomial(n, rng.dirichlet(np.full(np.prod(shape), 6))).reshape(shape)


def least_divergence(fitter, model, distribution):
    """The fit by a general fitter, which knows nothing of the model's family."""
    whole = likelihood_of(model)
    part = fitter(whole, model, [model] * (fitter is Implicit), sum(p.dimension for p in plan(model)), True)
    return whole.divergence(distribution[None], part.solve(distribution[None], 1e-14).kernel)[0]


def test_ggm_bidirected_path():
    # The deviance is that of fitAncestralGraph in ggm 2.5.
    matrix = [[1.007282, 0.129209, -0.055542], [0.129209, 0.63037, -0.288325], [-0.055542, -0.288325, 0.791239]]
    fit = gaussian("1 <-> 2 <-> 3").fit(covariance=matrix, n=50)
    assert (fit.deviance, fit.df, fit.converged) == (pytest.approx(0.19390818185851533, abs=1e-9), 1, True)


def test_twins_bidirected_four_cycle():
    fit = discrete("1 <-> 2 <-> 3 <-> 4 <-> 1").fit(counts=TWINS)
    assert (fit.deviance, fit.df) == (pytest.approx(28.88332, abs=1e-5), 2)


@pytest.mark.parametrize(
    ("graph", "markov"),
    [
        ("1 -> 2 <- 3; 2 -> 4", None),
        ("1 -- 2 -- 3 -- 4 -- 1", None),
        ("1 <-> 2 <-> 3 <-> 4; 2 -> 4", None),
        ("1 -- 2 -> 3 <-> 4 <- 1", None),
        ("1 -> 2 -> 3 -> 4; 2 <-> 4; 1 -> 3", None),
        *(("1 -> 3 -- 4 <- 2; 1 -> 4", markov) for markov in ("lwf", "amp", "type3")),
    ],
)
def test_gaussian_fits_agree_with_those_from_the_chart_and_from_the_equations(graph, markov):
    model, matrix = gaussian(graph, markov=markov), covariance(4, 1)
    fit = model.fit(covariance=matrix, n=100)
    assert fit.df == 6 - model.dimension and model.contains(fit.point)
    assert fit.deviance == pytest.approx(200 * kl_divergence(matrix, np.asarray(fit.point)))
    for fitter in Charted, Implicit:
        assert fit.deviance == pytest.approx(200 * least_divergence(fitter, model, matrix), abs=1e-7)


@pytest.mark.parametrize("n", [25, 2000])
@pytest.mark.parametrize(
    ("graph", "markov"),
    [
        ("1 -> 2 <- 3; 2 -> 4", None),
        ("1 -- 2 -- 3 -- 4 -- 1", None),
        ("1 <-> 2 <-> 3 <-> 4; 2 -> 4", None),
        ("1 -> 2 -> 3 -> 4; 2 <-> 4; 1 -> 3", None),
        ("1 -> 3 -- 4 <- 2", "lwf"),
    ],
)
def test_discrete_fits_agree_with_those_from_the_equations_even_with_empty_cells(graph, markov, n):
    model, counts = discrete(graph, markov=markov), table(2, n)
    fit = model.fit(counts=counts)
    assert fit.converged and fit.df == 15 - model.dimension
    assert fit.deviance == pytest.approx(2 * n * least_divergence(Implicit, model, counts / n), abs=1e-4)


def test_a_skewed_table_far_from_a_large_district_does_not_jam_the_search(monkeypatch):
    monkeypatch.setattr(parts, "ROUNDS", ())
    rng, cells = np.random.default_rng(0), np.indices((2,) * 6).sum(0)
    chances = 0.7 * 0.1**cells * 0.9 ** (6 - cells) + 0.3 * 0.7**cells * 0.3 ** (6 - cells)
    model, counts = discrete("1 <-> 2 <-> 3 <-> 4 <-> 5 <-> 6 <-> 1"), 1 + rng.poisson(10_000 * chances)
    fit, n = model.fit(counts=counts), counts.sum()
    assert fit.converged and fit.deviance <= 2 * n * least_divergence(Implicit, model, counts / n) + 1e-4


def test_symmetry_written_in_log_linear_parameters_is_mcnemars_model():
    model = discrete("1 -- 2") & semialgebraic([lam(1) - lam(2)], [lam(1), lam(2), lam(1, 2)])
    fit = model.fit(counts=[[10, 20], [30, 40]])
    assert (fit.deviance, fit.df) == (pytest.approx(40 * np.log(0.8) + 60 * np.log(1.2)), 1)


def test_marginal_zeros_give_the_bidirected_graphs_fit():
    model = loglinear(FOUR, zero=[lam(1, 3, margin=[1, 3]), lam(2, 4, margin=[2, 4])])
    assert model.fit(counts=TWINS).deviance == pytest.approx(28.88332, abs=1e-5)


def test_a_type_two_chain_graph_agrees_with_a_general_optimiser():
    model, counts = discrete("1 -> 3 -- 4 -- 2", markov="amp"), table(3)
    polynomials = sympy.lambdify(model.space.polynomial_coordinates, list(model.constraints()))

    def loss(logs, weight):
        cells = np.exp(logs) / np.exp(logs).sum()
        return np.r_[np.sqrt(2 * stats.entropy(counts.ravel(), cells) + 1), weight * np.array(polynomials(*cells))]

    logs = np.zeros(16)
    for weight in 1e2, 1e3, 1e4:
        logs = optimize.minimize(lambda x, w=weight: (loss(x, w) ** 2).sum(), logs, method="SLSQP", tol=1e-14).x
    expected = 2 * 2000 * stats.entropy(counts.ravel(), np.exp(logs))
    assert model.fit(counts=counts).deviance == pytest.approx(expected, rel=2e-3)


def test_log_linear_fits_are_poisson_regressions():
    glm = pytest.importorskip("statsmodels.api", reason="statsmodels is not installed")
    counts, signs = table(4, shape=(2, 2, 2)), 1 - 2 * np.indices((2, 2, 2)).reshape(3, -1)
    x, y, z = signs
    peer = glm.GLM(counts.ravel(), np.c_[x * x, x, y, z, x * y, y * z, x * y * z], glm.families.Poisson()).fit()
    fit = loglinear([1, 2, 3], zero=[lam(1, 3)]).fit(counts=counts)
    assert fit.deviance == pytest.approx(peer.deviance)
    assert list(fit.estimates.values()) == pytest.approx(peer.params[1:])
    assert list(fit.standard_errors.values()) == pytest.approx(peer.bse[1:], rel=1e-5)


def test_no_three_way_interaction_with_opposite_empty_corners_is_fitted_on_the_boundary():
    counts = table(5, shape=(2, 2, 2))
    counts[0, 0, 0] = counts[1, 1, 1] = 0
    fit = loglinear([1, 2, 3], generators=[[1, 2], [2, 3], [1, 3]]).fit(counts=counts)
    assert fit.converged and fit.boundary and fit.deviance == pytest.approx(0, abs=1e-6)


def test_a_union_and_a_reducible_model_take_their_best_component():
    parts = [gaussian(Independences(text), variables=FOUR) for text in ("1 _||_ 2, 3", "2 _||_ 1, 3")]
    reducible = gaussian(Independences("1 _||_ 2; 1 _||_ 2 | 3"), variables=FOUR)
    for seed in range(3):
        data = {"covariance": covariance(4, seed), "n": 100}
        best = min(part.fit(**data).deviance for part in parts)
        assert (parts[0] | parts[1]).fit(**data).deviance == pytest.approx(best)
        assert reducible.fit(**data).deviance == pytest.approx(best, abs=1e-6)


def test_an_inequality_binds_only_where_the_data_break_it():
    full = gaussian("1 -- 2")
    model = full & semialgebraic([rho(1, 2) >= 0], full.coordinates)
    inside, outside = (model.fit(covariance=[[1, r], [r, 1]], n=100) for r in (0.3, -0.3))
    assert (inside.deviance, inside.boundary) == (pytest.approx(0, abs=1e-9), False)
    assert (outside.deviance, outside.boundary) == (pytest.approx(-100 * np.log(0.91)), True)


class _EqualCorrelations(Model, Chart):
    space, reading, definition, parameters = CorrelationSpace("123"), "Equal correlations", "", ("r",)
    is_implicit = False
    chart = property(lambda self: self)

    def __call__(self, values):
        return {u: {v: values[0] * (u != v) + (u == v) for v in "123"} for u in "123"}

    def draw(self, rng: random.Random):
        return [random_rational(rng, Rational(-1, 3), Rational(1, 3))]

    def constraints(self):
        return Constraints([])


def test_a_new_family_is_fitted_from_its_chart_alone():
    scale = np.array([1, 20, 0.3])
    fit = _EqualCorrelations().fit(covariance=(0.6 * np.eye(3) + 0.4) * scale * scale[:, None], n=50)
    assert (fit.deviance, fit.df, fit.estimates["r"]) == (pytest.approx(0, abs=1e-9), 2, pytest.approx(0.4))


def test_a_factor_model_recovers_its_loadings_and_stops_at_a_heywood_case():
    model = gaussian(ONE_FACTOR)
    fit = model.fit(covariance=model.point([0.9, -0.8, 0.7, 0.6]), n=100)
    assert list(fit.estimates.values()) == pytest.approx([0.9, -0.8, 0.7, 0.6, 1, 1, 1, 1], abs=1e-5)
    matrix = np.array([[1, 0.8, 0.8], [0.8, 1, 0.5], [0.8, 0.5, 1]])
    heywood = gaussian(Graph("h -> 1; h -> 2; h -> 3", latent="h")).fit(covariance=matrix, n=100)
    assert heywood.boundary and heywood.converged and "boundary" in repr(heywood)
    assert heywood.deviance == pytest.approx(gaussian("2 <- 1 -> 3").fit(covariance=matrix, n=100).deviance)


def test_a_latent_class_fit_is_at_least_as_good_as_em():
    counts, rng = table(6), np.random.default_rng(0)
    cells, weights, best = np.indices((2,) * 4).reshape(4, -1).T, counts.ravel() / 2000, np.inf
    for _ in range(4):
        prior, chances = np.full(2, 0.5), rng.uniform(0.2, 0.8, (2, 4))
        for _ in range(600):
            joint = prior * np.where(cells[:, None], chances, 1 - chances).prod(2)
            share = joint * (weights / joint.sum(1))[:, None]
            prior, chances = share.sum(0), share.T @ cells / share.sum(0)[:, None]
        best = min(best, 4000 * stats.entropy(weights, joint.sum(1)))
    assert best - 0.5 < discrete(ONE_FACTOR, levels={"h": 2}).fit(counts=counts).deviance <= best + 1e-6


def test_seemingly_unrelated_regressions_with_two_maxima_get_the_greater():
    model, rng, rivals = gaussian("1 -> 3 <-> 4 <- 2; 1 -> 2"), np.random.default_rng(0), 0
    first, second = np.meshgrid(*[np.tan(np.linspace(-1.55, 1.55, 201))] * 2)
    for _ in range(10):
        x = rng.normal(size=(8, 2))
        s = np.cov(np.c_[x, x @ rng.normal(size=(2, 2)) * 2 + 0.3 * rng.normal(size=(8, 2))], rowvar=False)
        variances = [s[i + 2, i + 2] - 2 * b * s[i, i + 2] + b * b * s[i, i] for i, b in enumerate((first, second))]
        shared = s[2, 3] - first * s[0, 3] - second * s[1, 2] + first * second * s[0, 1]
        on_grid = 8 * np.log((np.prod(variances, 0) - shared**2).min() * np.linalg.det(s[:2, :2]) / np.linalg.det(s))
        fit = model.fit(covariance=s, n=8)
        assert fit.deviance <= on_grid + 1e-8
        rivals += any("local maxima" in note for note in fit.notes)
    assert rivals


RUGGED = np.array(
    [[1, 0.0994, 0.1693, 0.2755], [0.0994, 1, 0.8159, 0.448], [0.1693, 0.8159, 1, -0.0994], [0.2755, 0.448, -0.0994, 1]]
)


def test_the_greatest_maximum_is_found_where_the_data_are_nearly_singular_and_far_from_the_model():
    """Here 4 is regressed on 2 and on the residual of 1 on 3, whose slope is searched on a grid."""
    slopes = np.tan(np.linspace(-1.5707, 1.5707, 20_001))
    to_errors = np.tile(np.eye(4), (len(slopes), 1, 1))
    to_errors[:, 0, 2] = -slopes
    moved = to_errors @ RUGGED @ to_errors.mT
    unexplained = 1 / np.linalg.inv(moved[:, [0, 1, 3]][:, :, [0, 1, 3]])[:, 2, 2]
    on_grid = 100 * np.log((moved[:, 0, 0] * unexplained).min() / np.linalg.det(RUGGED))
    fit = gaussian("3 <-> 1 <-> 4 <-> 2").fit(covariance=RUGGED, n=100)
    assert fit.converged and fit.deviance == pytest.approx(on_grid, abs=1e-2)


def test_a_best_maximum_that_just_one_search_found_is_not_called_converged(monkeypatch):
    model = gaussian("3 <-> 1 <-> 4 <-> 2")
    ((_, best),) = model.fit(covariance=RUGGED, n=100).solved
    monkeypatch.setattr(parts, "RESTART_ENTRIES", 1)
    monkeypatch.setattr(districts.District, "_random_start", lambda *_: best.parameters)
    fit = model.fit(covariance=RUGGED, n=100)
    assert not fit.converged and "only once" in " ".join(fit.notes)


def test_sweeps_alone_reach_newtons_maximum(monkeypatch):
    graph, data = "1 <-> 2 <-> 3 <-> 4 <-> 5; 2 -> 5; 1 -> 4", {"covariance": covariance(5, 7), "n": 100}
    expected = gaussian(graph).fit(**data).deviance
    monkeypatch.setattr(districts, "MAX_NEWTON_PARAMETERS", 0)
    assert gaussian(graph).fit(**data).deviance == pytest.approx(expected, abs=1e-6)


def test_a_fit_that_does_not_converge_stops_and_says_so(monkeypatch):
    monkeypatch.setattr(descent, "MAX_STEPS", 1)
    fit = gaussian(ONE_FACTOR).fit(covariance=covariance(4, 0), n=100)
    assert not fit.converged and np.isfinite(fit.deviance) and "did not converge" in repr(fit)


@pytest.mark.parametrize("graph", ["1 -> 2 -> 3", "1 -- 2 -- 3", "1 -> 2 <-> 3"])
def test_a_table_with_an_empty_stratum_gives_a_boundary_fit_that_says_so(graph):
    counts = table(8, shape=(2, 2, 2))
    counts[:, 1] = 0
    fit = discrete(graph).fit(counts=counts)
    assert fit.boundary and "boundary" in repr(fit)
    assert not np.isnan([fit.deviance, fit.loglik, *fit.to_frame().to_numpy().flat, *np.asarray(fit.point).flat]).any()


@pytest.mark.parametrize("graph", ["1 -> 3 <-> 4 <- 2", "1 -> 2 -> 3 -> 4; 3 <-> 4"])
def test_extreme_units_leave_the_fitted_point_in_the_model_and_scale_the_estimates(graph):
    model, units = gaussian(graph), np.array([1e70, 1, 1e-70, 1e50])
    plain, scaled = (model.fit(covariance=covariance(4, 9) * np.outer(u, u), n=80) for u in (np.ones(4), units))
    assert np.asarray(scaled.point) / np.outer(units, units) == pytest.approx(np.asarray(plain.point), abs=1e-7)
    assert scaled.standard_errors["3 <-> 4"] * 1e20 == pytest.approx(plain.standard_errors["3 <-> 4"])
    assert model.sample(5, scaled.point).shape == (5, 4)


def test_a_model_with_no_degrees_of_freedom_that_misses_the_data_has_no_p_value():
    model = gaussian("1 -> 2") & semialgebraic([rho(1, 2) >= 0], [rho(1, 2)])
    assert model.fit(covariance=[[1, 0.5], [0.5, 1]], n=100).p_value == 1
    assert np.isnan(model.fit(covariance=[[1, -0.5], [-0.5, 1]], n=100).p_value)


@pytest.mark.parametrize("graph", ["1 -> 3 <-> 4 <- 2", "1 -- 2 -- 3 -- 4 -- 1", ONE_FACTOR])
def test_units_and_the_order_of_columns_do_not_change_a_fit(graph):
    model, units = gaussian(graph), np.array([1e7, 1e-7, 1, 30])
    frame = pd.DataFrame(np.random.default_rng(9).multivariate_normal(np.ones(4), covariance(4, 9), 80), columns=FOUR)
    assert model.fit((frame * units)[[3, 1, 4, 2]]).deviance == pytest.approx(model.fit(frame).deviance)


def test_likelihoods_and_criteria_are_those_of_the_fitted_density():
    model = gaussian("1 -> 2 <-> 3")
    data = model.sample(200, model.point([0.5, 0.3])) + 5
    fit = model.fit(data)
    assert fit.loglik == pytest.approx(stats.multivariate_normal(data.mean(), np.asarray(fit.point)).logpdf(data).sum())
    assert (fit.aic, fit.bic) == pytest.approx((16 - 2 * fit.loglik, 8 * np.log(200) - 2 * fit.loglik))
    counted = discrete("1 -> 2 -> 3 <-> 4").fit(counts=TWINS)
    assert counted.loglik == pytest.approx((TWINS * np.log(np.asarray(counted.point))).sum())
    assert pickle.loads(pickle.dumps(fit)).to_frame().equals(fit.to_frame())


@pytest.mark.parametrize(
    "model",
    [
        gaussian("1 -> 3 <-> 4 <- 2"),
        gaussian("1 -- 2 -- 3 -- 4 -- 1"),
        gaussian("1 -> 3 -- 4 <- 2", markov="lwf"),
        gaussian(Independences("1 _||_ 2 | 3; 1 _||_ 3 | 4"), variables=FOUR),
        discrete("1 -> 2 -> 3 -> 4; 2 <-> 4"),
        discrete("1 -- 2 -- 3 -- 4 -- 1"),
    ],
    ids=lambda model: model.definition,
)
def test_standard_errors_are_the_spread_of_the_estimates(model):
    whole, rng, n = likelihood_of(model), np.random.default_rng(0), 10**6
    is_table = hasattr(whole, "shape")
    fit = model.fit(counts=table(1) * 500) if is_table else model.fit(covariance=covariance(4, 3), n=n)
    draws, values = whole.drawn(np.asarray(fit.point), n, 400, rng), []
    for part, near in fit.solved:
        # These draws are not standardised, so their parameters are in the data's units.
        solution = part.solve(whole.margin(draws, part.names), 1e-12, near)
        values += list(np.array([list(part.estimates(solution[np.array([i])]).values()) for i in range(400)]).T)
    assert np.std(values, 1) == pytest.approx(list(fit.standard_errors.values()), rel=0.15, abs=1e-8)


def test_covariates_are_the_same_as_common_parents():
    larger = gaussian("1 -> 2 -> 3; c -> 1; c -> 2; c -> 3", variables=[1, 2, 3, "c"])
    data = larger.sample(100, larger.generic_point())
    assert gaussian("1 -> 2 -> 3").fit(data, covariates=["c"]).deviance == pytest.approx(larger.fit(data).deviance)


def test_a_large_network_needs_no_joint_table():
    names = [f"v{i}" for i in range(70)]
    directed, undirected = (discrete(f" {arrow} ".join(names)) for arrow in ("->", "--"))
    data = directed.sample(500, directed.generic_point())
    assert undirected.fit(data).loglik == pytest.approx(directed.fit(data).loglik)


@pytest.mark.parametrize("graph", ["1 -> 2 -> 3 -> 4; 2 <-> 4; 1 <-> 3", "1 -- 2 -- 3 -> 4"])
def test_samples_follow_their_point_and_their_seed(graph):
    model = discrete(graph, levels={2: 3})
    point = model.fit(counts=table(1, shape=(2, 3, 2, 2))).point
    data = model.sample(20_000, point, seed=3)
    assert data.equals(model.sample(20_000, point, seed=3))
    assert stats.chisquare(data.value_counts().sort_index(), 20_000 * np.asarray(point).ravel()).pvalue > 0.001


def test_divergences_match_their_integrals_and_the_information():
    grid = np.stack(np.meshgrid(*[np.linspace(-12, 12, 241)] * 2), -1)
    first, second = np.array([[1, 0.5], [0.5, 2]]), np.array([[1.5, -0.2], [-0.2, 1]])
    p, q = (stats.multivariate_normal(cov=matrix).pdf(grid) / 100 for matrix in (first, second))
    assert kl_divergence(first, second) == pytest.approx((p * np.log(p / q)).sum())
    assert hellinger(first, second) ** 2 == pytest.approx(1 - np.sqrt(p * q).sum())
    model, step = gaussian("1 -> 2 <-> 3"), 1e-9
    near = kl_divergence(model.point([0.5, 0.3]), model.point([0.5 + step, 0.3]))
    information = fisher_information(model, model.point([0.5, 0.3]))
    assert near == pytest.approx(information.loc["1 -> 2", "1 -> 2"] * step**2 / 2, rel=1e-5, abs=0)


def test_points_outside_and_sets_with_no_likelihood_are_refused():
    with pytest.raises(PointError, match="not in the model"):
        gaussian("1 -> 2; 3").sample(5, covariance(3, 0))
    x = sympy.Symbol("x")
    with pytest.raises(ModelError, match="no likelihood"):
        semialgebraic([x], [x]).fit([[1.0]])


def test_standard_errors_of_a_node_with_many_parents_need_no_jacobian():
    model = discrete("; ".join(f"{parent} -> 15" for parent in range(1, 15)))
    errors = model.fit(counts=np.full((2,) * 15, 50)).standard_errors
    assert max(errors.values()) == pytest.approx((0.25 / 100) ** 0.5)
