import warnings

import numpy as np
import pytest
from scipy import linalg, stats

from algstat import DataError, acf, arma, distinguish, select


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
