import pickle
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from binary_networks import network_table, sampled
from scipy.optimize import minimize

from algstat import (
    DataError,
    Graph,
    LimitError,
    ModelError,
    covariance_lasso,
    lam,
    lasso_path,
    loglinear_lasso,
    post_double_selection,
    selection_bias,
)
from algstat.learning.lassos.selection import regression_lasso


def test_the_binary_lasso_agrees_with_a_general_optimiser():
    counts = np.random.default_rng(0).integers(0, 60, (2, 2, 2, 2)) ** 2 // 30
    signs = (1 - 2 * np.indices(counts.shape)).reshape(4, -1)
    terms = [term for size in range(1, 5) for term in combinations(range(4), size)]
    design = np.array([signs[list(term)].prod(axis=0) for term in terms]).T
    costs = np.tile([40.0 * (len(term) > 1) for term in terms], 2)

    def loss(parts):
        logs = design @ (parts[:15] - parts[15:])
        return counts.sum() * np.log(np.exp(logs).sum()) - counts.ravel() @ logs + costs @ parts

    parts = minimize(loss, np.zeros(30), bounds=[(0, None)] * 30, options={"ftol": 1e-15}).x
    fit = loglinear_lasso(counts=counts, penalty=40, order=None)
    found = [fit.parameters.get(lam(*(i + 1 for i in term)), 0) for term in terms]
    assert fit.converged and 0 < len(fit.interactions) < 11
    assert found == pytest.approx(parts[:15] - parts[15:], abs=1e-4)


def test_the_group_lasso_meets_its_optimality_conditions():
    counts = np.random.default_rng(1).integers(5, 80, (3, 4, 2))
    fit = loglinear_lasso(counts=counts, penalty=110, order=2)
    residuals = counts - counts.sum() * fit.table
    assert 0 < len(fit.interactions) < 3
    for i, j in combinations(range(3), 2):
        margin = residuals.sum(axis=3 - i - j)
        # Main effects are free, so the residual margin is a pure interaction.
        pull = np.sqrt(margin.size * (margin**2).sum() / np.prod(np.array(margin.shape) - 1))
        assert pull == pytest.approx(110, rel=1e-4) if (str(i + 1), str(j + 1)) in fit.interactions else pull < 110


@pytest.mark.parametrize("centre", ["uniform", "margins"])
def test_relabelling_levels_and_variables_changes_nothing(centre):
    counts = np.random.default_rng(2).integers(0, 50, (3, 2, 3))
    first = loglinear_lasso(counts=counts, variables=list("abc"), penalty=15, centre=centre)
    second = loglinear_lasso(counts=counts[[2, 0, 1]].T, variables=list("cba"), penalty=15, centre=centre)
    assert second.table == pytest.approx(first.table[[2, 0, 1]].T, abs=1e-6)


def test_the_path_starts_at_independence_and_survives_empty_cells():
    counts = np.array([[[50, 0], [0, 0]], [[3, 20], [0, 40]]])
    path = pickle.loads(pickle.dumps(lasso_path(counts=counts, penalties=12)))
    assert not path[0].interactions and path[1].interactions
    assert all(fit.converged and fit.table.min() > 0 for fit in path)
    assert np.all(np.diff([fit.deviance for fit in path]) < 0)
    assert path.to_frame().shape == (12, len(path.sizes))


def test_rows_frequencies_and_counts_give_one_result():
    rng = np.random.default_rng(3)
    counts = sampled(network_table(Graph("a -> b -> c"), rng, 0.8), 900, rng)
    table = pd.DataFrame(np.argwhere(counts), columns=list("abc")).assign(Freq=counts[counts > 0])
    rows = table.loc[table.index.repeat(table.Freq), list("cab")].assign(other=0.5)
    expected = pytest.approx(loglinear_lasso(counts=counts, variables=list("abc")).interactions)
    assert loglinear_lasso(table).interactions == expected
    assert loglinear_lasso(rows, variables=list("abc")).interactions == expected


def test_bad_tables_and_penalties_are_refused():
    with pytest.raises(DataError, match="no count"):
        loglinear_lasso(counts=[[1, 2], [0, 0]])
    with pytest.raises(ModelError, match="not both"):
        loglinear_lasso(counts=[[1, 2], [3, 4]], penalty=1, delta=0.6)
    with pytest.raises(ModelError, match="above 0"):
        loglinear_lasso(counts=[[1, 2], [3, 4]], penalty=0)
    with pytest.raises(LimitError, match="discrete data"):
        lasso_path(np.random.default_rng(0).normal(size=(100, 2)))


def test_section_2_4_thresholds_at_a_quarter_of_the_penalty():
    matrix = np.array([[2, 0.5, 0.02], [0.5, 1, -0.3], [0.02, -0.3, 3]])
    fit = covariance_lasso(covariance=matrix, n=10_000, delta=0.75, standardise=False)
    assert fit.penalty == pytest.approx(0.1)
    assert fit.covariance == pytest.approx(np.array([[2, 0.475, 0], [0.475, 1, -0.275], [0, -0.275, 3]]))


def test_at_its_floor_the_covariance_lasso_agrees_with_a_general_optimiser():
    matrix, upper = np.corrcoef(np.random.default_rng(4).normal(size=(5, 3))), np.triu_indices(5, 1)
    fit = covariance_lasso(covariance=matrix, n=3, penalty=0.6, floor=0.2)

    def loss(sigma):
        return ((sigma - matrix) ** 2).sum() + 0.6 * np.sqrt(sigma[upper] ** 2 + 1e-12).sum()

    best = minimize(lambda x: loss(x.reshape(5, 5) @ x.reshape(5, 5).T + 0.2 * np.eye(5)), np.eye(5).ravel())
    assert fit.at_floor and fit.converged
    assert np.linalg.eigvalsh(fit.covariance)[0] == pytest.approx(0.2)
    assert best.fun - 1e-3 < loss(fit.covariance) < best.fun + 1e-6


def test_the_covariance_lasso_is_positive_definite_with_more_variables_than_rows():
    rows = np.random.default_rng(5).normal(size=(8, 30)).cumsum(axis=1)
    for penalty in 1e-6, 0.1, 1:
        assert np.linalg.eigvalsh(covariance_lasso(rows, penalty=penalty).covariance)[0] > 0


def test_the_covariance_lasso_finds_a_bidirected_graph_in_any_units():
    rng = np.random.default_rng(6)
    truth = np.eye(6) + 0.3 * (np.eye(6, k=1) + np.eye(6, k=-1))
    rows = rng.multivariate_normal(np.zeros(6), truth, 2000) * 10.0 ** np.arange(-3, 3)
    assert covariance_lasso(rows).graph == Graph("1 <-> 2 <-> 3 <-> 4 <-> 5 <-> 6")


def test_the_regression_lasso_meets_its_optimality_conditions():
    rng = np.random.default_rng(7)
    x, y = rng.normal(size=(30, 80)) + rng.normal(size=(30, 1)), rng.normal(size=30)
    coefficients = regression_lasso(x, y, np.full(80, 6.0))
    pull = x.T @ (y - x @ coefficients)
    assert abs(pull).max() < 6.001 and coefficients.any()
    assert pull[coefficients != 0] == pytest.approx(6 * np.sign(coefficients[coefficients != 0]), abs=1e-3)


def test_double_selection_is_least_squares_on_the_controls_of_either_regression():
    api = pytest.importorskip("statsmodels.api", reason="statsmodels is the peer")
    rng = np.random.default_rng(8)
    data = pd.DataFrame(rng.normal(size=(150, 300))).add_prefix("z")
    x = data.z0 + rng.normal(size=150)
    data = pd.concat(
        [data, pd.DataFrame({"x": x, "y": 5 + 0.1 * x + 2 * data.z1 + x * rng.normal(size=150) / 2})], axis=1
    )
    effect = post_double_selection(data, outcome="y", treatment="x")
    peer = api.OLS(data.y, api.add_constant(data[["x", *effect.selected]])).fit(cov_type="HC3")
    assert {"z0", "z1"} <= set(effect.selected)
    assert (effect.estimate, effect.standard_error) == pytest.approx((peer.params.x, peer.bse.x))
    assert effect.interval() == pytest.approx(tuple(peer.conf_int().loc["x"]))


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_double_selection_does_not_depend_on_units(unit):
    z, noise, error = np.random.default_rng(0).normal(size=(3, 100))
    data = {"z": z, "x": z + noise, "y": z + noise + error}
    first, second = (post_double_selection(data | {"y": data["y"] * k}, outcome="y", treatment="x") for k in (1, unit))
    assert np.array(second.interval()) / unit == pytest.approx(first.interval())


def test_sizes_past_the_limits_are_refused():
    with pytest.raises(LimitError, match="variables"):
        covariance_lasso(np.zeros((3, 20_000)))
    with pytest.raises(LimitError, match="controls"):
        selection_bias(controls=10**9)
    with pytest.raises(LimitError, match="penalties"):
        lasso_path(counts=[[1, 2], [3, 4]], penalties=10**9)


def test_section_6_3_single_selection_is_biased_and_double_is_not():
    study = selection_bias(replicates=100, seed=1)
    assert study.single.bias > 10 * study.single.bias_error and study.single.coverage < 0.6
    assert abs(study.double.bias) < 3 * study.double.bias_error and study.double.coverage > 0.88


def test_a_treatment_that_the_controls_determine_is_refused():
    z, y = np.random.default_rng(9).normal(size=(2, 50))
    with pytest.raises(DataError, match="determine the treatment"):
        post_double_selection({"z": z, "x": 2 * z, "y": y}, outcome="y", treatment="x")
