import warnings

import numpy as np
import pytest
from scipy import linalg, stats

from algstat import DataError, LimitError, acf, arma, distinguish, fisher_information, select


@pytest.mark.parametrize(("p", "q", "parameters"), [(2, 0, [0.5, -0.3]), (0, 2, [0.4, 0.3]), (2, 1, [0.5, 0.2, 0.4])])
def test_arma_fits_agree_with_statsmodels(p, q, parameters):
    peers = pytest.importorskip("statsmodels.tsa.arima.model", reason="statsmodels is not installed")
    model = arma(p, q, lags=4)
    series = model.sample(400, model.point(parameters), seed=1)
    with warnings.catch_warnings(action="ignore"):
        peer = peers.ARIMA(series - series.mean(), order=(p, 0, q), trend="n").fit()
    fit = model.fit(series)
    assert fit.converged and fit.df == 4 - p - q and peer.llf - 1e-6 <= fit.loglik < peer.llf + 1e-3
    assert list(fit.estimates.values()) == pytest.approx(peer.params, abs=3e-3)


def test_the_likelihood_is_the_dense_normal_density():
    model = arma(1, 2, lags=4)
    series = model.sample(40, model.point([0.6, 0.3, 0.2]), seed=2).to_numpy()
    fit = model.fit(series)
    *coefficients, variance = fit.estimates.values()
    correlations = np.r_[1, np.asarray(arma(1, 2, lags=39).point(coefficients))]
    impulse = np.convolve(coefficients[0] ** np.arange(3000), [1, *coefficients[1:]])
    density = stats.multivariate_normal(cov=variance * (impulse @ impulse) * linalg.toeplitz(correlations))
    assert fit.loglik == pytest.approx(density.logpdf(series - series.mean()))


def test_a_sampled_series_has_its_autocorrelations():
    model = arma(2, 1, lags=3)
    point = model.point([0.5, 0.2, 0.4])
    series = model.sample(100_000, point)
    assert [series.autocorr(lag) for lag in (1, 2, 3)] == pytest.approx(np.asarray(point), abs=0.015)


def test_autoregression_and_moving_average_part_at_the_second_lag():
    a, b = arma(1, 0, lags=3), arma(0, 1, lags=3)
    weak = distinguish(a, b, a.point([0.01]))
    assert weak.leading_term == acf(1) ** 4 / 2 and weak.kl == pytest.approx(0.5e-8, rel=1e-2)
    strong = distinguish(a, b, a.point([0.25]))
    assert strong.simulate(500, 200).accuracy == pytest.approx(strong.accuracy(500), abs=0.09)
    assert select(a, b, a.sample(2000, a.point([0.5]))).choice is a
    assert select(a, arma(2, 0, lags=3), a.sample(500, a.point([0.5]))).codimensions == (1, 0)


@pytest.mark.parametrize(("series", "cause"), [([1] * 20, "constant"), ([1, np.nan, 3], "missing"), ([1, 2, 4], "few")])
def test_a_bad_series_is_refused(series, cause):
    with pytest.raises(DataError, match=cause):
        arma(1, 0, lags=2).fit(series)


def test_standard_errors_near_a_unit_root_are_those_of_the_closed_form():
    model = arma(1, 0, lags=2)
    fit = model.fit(model.sample(20_000, model.point([0.999])))
    assert fit.standard_errors["phi1"] == pytest.approx(((1 - fit.estimates["phi1"] ** 2) / fit.n) ** 0.5)
    with pytest.raises(LimitError, match=r"root of modulus 1\.001"):
        distinguish(model, arma(0, 1, lags=2), model.point([0.999]))


def test_the_information_of_arma_one_one_is_that_of_box_and_jenkins():
    model, phi, theta = arma(1, 1, lags=3), 0.6, 0.3
    cross = 1 / (1 + phi * theta)
    expected = [[1 / (1 - phi**2), cross, 0], [cross, 1 / (1 - theta**2), 0], [0, 0, 0.5]]
    assert fisher_information(model, model.point([phi, theta])).to_numpy() == pytest.approx(np.array(expected))


@pytest.mark.parametrize("unit", [1e-120, 1e9])
def test_units_do_not_change_the_fit_of_a_series(unit):
    model, series = arma(0, 1, lags=2), np.random.default_rng(0).normal(size=40)
    plain, scaled = model.fit(series), model.fit(series * unit)
    assert scaled.deviance == pytest.approx(plain.deviance, abs=1e-6)
    assert scaled.loglik == pytest.approx(plain.loglik - 40 * np.log(unit))
    assert scaled.standard_errors["variance"] / unit**2 == pytest.approx(plain.standard_errors["variance"])


def test_a_short_random_walk_gets_the_greatest_maximum_on_a_grid():
    model, grid = arma(1, 1, lags=2), np.tanh(np.linspace(-3, 3, 31))
    for seed in range(3):
        series = np.random.default_rng(seed).normal(size=20).cumsum()
        series -= series.mean()
        phi, theta = (axis.reshape(-1, 1, 1) for axis in np.meshgrid(grid, grid))
        lags = np.abs(np.subtract.outer(range(20), range(20)))
        later = (1 + phi * theta) * (phi + theta) * phi ** np.maximum(lags - 1, 0)
        covariance = np.where(lags, later, 1 + 2 * phi * theta + theta**2)
        variance = np.linalg.solve(covariance, series) @ series / 20
        on_grid = -(20 * np.log(2 * np.pi * np.e * variance) + np.linalg.slogdet(covariance)[1]).min() / 2
        assert on_grid - 1e-8 <= model.fit(series).loglik < on_grid + 0.1
