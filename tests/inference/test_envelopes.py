import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from algstat import ModelError, envelope, weak_strong_law, weak_weak_law
from algstat.inference.laws import LimitLaw, envelope_critical, envelope_tail, screened_tail


def by_conditioning(x, rho, mu):
    """P(L <= -x), given W: L is a concave quadratic in A, so A must lie outside its roots."""

    def given(w):
        shift = rho * w + mu
        half = np.sqrt(shift**2 + rho**2 * x)
        low, high = ((np.sqrt(1 - rho**2) * shift + side * half) / rho**2 for side in (-1, 1))
        return (special.ndtr(low) + special.ndtr(-high)) * np.exp(-w * w / 2) / np.sqrt(2 * np.pi)

    return integrate.quad(given, -15, 15, epsabs=0, epsrel=1e-10, points=[max(-mu / rho, -14)])[0]


@pytest.mark.parametrize(("rho", "x"), [(0.1, 2.7), (0.5, 0.2), (0.7, 2.4), (0.9, 9), (0.6, 60)])
def test_the_envelope_is_the_greatest_limit_law(rho, x):
    found = optimize.minimize_scalar(lambda mu: -np.log(by_conditioning(x, rho, mu)), bounds=(0, np.sqrt(x) + 1))
    assert envelope(rho).cdf(-x) == pytest.approx(np.exp(-found.fun), rel=1e-7, abs=0)


def test_the_bessel_envelope_far_into_its_tail():
    assert envelope(1).ppf([0.05, 0.01]) == pytest.approx([-3.1902074014, -5.9676222490], abs=1e-8)
    for x in 0.01, 5, 100, 1000:
        tail = integrate.quad(lambda t, x=x: special.k0e((x + t) / 2) * np.exp(-t / 2), 0, np.inf, epsrel=1e-11)[0]
        assert envelope(1).cdf(-x) == pytest.approx(tail * np.exp(-x / 2) / (2 * np.pi), rel=1e-7, abs=0)


def test_the_weak_weak_envelope_is_half_a_chi_square_and_half_an_atom():
    x = np.array([1e-6, 0.5, 4, 300])
    assert envelope(0).cdf(-x) == pytest.approx(stats.chi2.sf(x, 1) / 2, rel=1e-7, abs=0)
    assert envelope(0).cdf([-np.inf, 0, 1]).tolist() == [0, 1, 1] and envelope(0).ppf(0.7) == 0
    assert envelope(1e-4).ppf(0.05) == pytest.approx(envelope(0).ppf(0.05), abs=1e-6)


def test_an_envelope_is_a_distribution_whose_quantiles_are_not_monotone_in_rho():
    law, levels = envelope(-0.6), np.array([1e-30, 0.01, 0.4, 0.5, 0.9])
    assert law.cdf(law.ppf(levels)) == pytest.approx(levels, rel=1e-7, abs=0)
    assert law.sf(1.2) == pytest.approx(envelope(1).sf(2)) and law.cdf([-np.inf, np.inf]).tolist() == [0, 1]
    assert envelope(1).ppf(0.05) < envelope(0).ppf(0.05) < envelope(0.7).ppf(0.05)
    with pytest.raises(ModelError, match="from -1 to 1"):
        envelope(1.1)


@pytest.mark.parametrize("under", [0, 1])
def test_the_weak_strong_law_is_a_difference_of_noncentral_chi_squares(under):
    rho, gamma, (first, second) = 0.6, 1.5, np.random.default_rng(0).normal(size=(2, 100_000))
    shifts = [gamma * np.sqrt(c / 2) if under else gamma / np.sqrt(2 * c) for c in (1 - rho, 1 + rho)]
    draws, law = rho * ((first + shifts[0]) ** 2 - (second + shifts[1]) ** 2), weak_strong_law(rho, gamma, under)
    for values in draws, law.rvs(100_000):
        assert law.cdf(np.quantile(values, [0.05, 0.5, 0.9])) == pytest.approx([0.05, 0.5, 0.9], abs=0.005)


def test_the_weak_weak_law_is_normal():
    assert weak_weak_law(1.5).cdf([-9, 0, 4]) == pytest.approx(stats.norm(2.25, 3).cdf([-9, 0, 4]))
    assert weak_weak_law(1.5, under=1).ppf(0.95) == pytest.approx(stats.norm(-2.25, 3).ppf(0.95))


@pytest.mark.parametrize("seed", range(8))
def test_no_offsets_beat_those_in_the_block_of_the_least_angle(seed):
    rng = np.random.default_rng(seed)
    sines, excess = rng.random(rng.integers(2, 5)) ** rng.choice([0.3, 1, 3]), int(rng.choice([0, 0, -1, 1, -4]))
    x = envelope_critical(0.01, sines, excess)
    worst = optimize.minimize(
        lambda mu: -LimitLaw(sines, mu**2, excess).cdf(-x) / 0.01, 2 * rng.random(len(sines)), options={"gtol": 1e-3}
    )
    assert -worst.fun == pytest.approx(1, abs=2e-3) and -worst.fun < 1 + 1e-6


@pytest.mark.parametrize("excess", [-3, 0, 2])
def test_the_limit_law_of_several_blocks_matches_its_definition(excess):
    rng, sines, offsets = np.random.default_rng(1), np.array([0.9, 0.3, 0]), np.array([1, 0.5, 2])
    a, w = rng.normal(size=(2, 100_000, 3))
    draws = ((np.sqrt(1 - sines**2) * a + sines * w + np.sqrt(offsets)) ** 2 - a * a).sum(1)
    draws += np.sign(excess) * (rng.normal(size=(100_000, abs(excess))) ** 2).sum(1)
    for value in -5, 0, 3, 12:
        assert LimitLaw(sines, offsets, excess).cdf(value) == pytest.approx(np.mean(draws <= value), abs=0.005)


def test_screening_never_changes_a_decision():
    rng = np.random.default_rng(2)
    x, sines, excess = rng.exponential(3, 400), rng.random((400, 2)), rng.integers(-2, 4, 400)
    for level in 0.01, 0.05, 0.3:
        assert np.array_equal(screened_tail(x, sines, excess, level) < level, envelope_tail(x, sines, excess) < level)
