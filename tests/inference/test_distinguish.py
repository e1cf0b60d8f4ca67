import math
import pickle

import joblib
import mpmath
import numpy as np
import pytest
from scipy import stats

from algstat import AlgstatError, discrete, distinguish, gaussian, hellinger, kl_divergence, rho

COLLIDER, CHAIN = gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2")


def discriminating(k, weight):
    path, arrows = [f"{i} <-> {i + 1}" for i in range(1, k + 1)], [f"{i} -> {k + 1}" for i in range(2, k)]
    a, b = (gaussian("; ".join([*path[:-1], *arrows, last])) for last in (path[-1], f"{k} -> {k + 1}"))
    return distinguish(a, b, a.point(dict.fromkeys(path, weight) | dict.fromkeys(arrows, 0.5)))


@pytest.mark.parametrize(
    ("k", "s", "n", "printed"), [(2, 0, 32, 0.703), (3, 2, 1_024_000, 0.693), (5, 3, 5.37e12, 0.65)]
)
def test_evans_table_1(k, s, n, printed):
    contest = discriminating(k, 0.4 / 2**s)
    assert contest.accuracy(n) == pytest.approx(printed, abs=0.015)
    assert contest.simulate(n, seed=1).accuracy == pytest.approx(printed, abs=0.035)


def test_simulated_statistics_keep_their_normal_law_at_ten_to_the_nineteenth():
    contest, n = discriminating(5, 0.0125), 10**19
    delta = 2 * n * contest.kl
    result = contest.simulate(n)
    assert not result.unconverged
    assert stats.kstest(result.statistics, stats.norm(delta, 2 * math.sqrt(delta)).cdf).pvalue > 0.001


def test_a_tiny_divergence_agrees_with_high_precision():
    contest = distinguish(COLLIDER, CHAIN, [[1, 0, 1e-5], [0, 1, 2e-5], [1e-5, 2e-5, 1]])
    with mpmath.workdps(60):
        x, y = mpmath.mpf("1e-5") ** 2, mpmath.mpf("2e-5") ** 2
        assert contest.kl == pytest.approx(float(-mpmath.log(1 - x * y / (1 - x) / (1 - y)) / 2), rel=1e-5, abs=0)


def test_models_that_cross_at_an_angle():
    # From a million replicates of the closed-form likelihood ratio.
    contest = distinguish(COLLIDER, CHAIN, [[1, 0, 0.01], [0, 1, 0.9], [0.01, 0.9, 1]])
    assert contest.sines == pytest.approx([0.9], abs=1e-3) and contest.accuracy(1000) == pytest.approx(0.5686, abs=2e-3)


@pytest.mark.parametrize(
    ("a", "b", "weights"),
    [
        ("1 -> 3 <- 2; 3 -> 4 <- 1", "1 -> 3 -> 2; 3 -> 4", [0.5, 0.08, 0.5, 0.03]),
        ("1 -> 3 -> 2; 3 -> 4", "1 -> 3 <- 2; 3 -> 4 <- 1", [0.5, 0.08, 0.5]),
        ("1 -- 2 -- 3 -- 4 -- 1", "1 -> 2 -> 3 <- 4 <- 1", [0.25] * 4),
        ("1 -> 2 -> 3 <- 1", "1 -> 2 -> 3", [0.5, 0.5, 0.08]),
    ],
)
def test_predicted_accuracy_and_power_match_simulation(a, b, weights):
    a = gaussian(a)
    contest = distinguish(a, gaussian(b), a.point(weights))
    result = contest.simulate(1000, 2000, rule="auto")
    assert (result.accuracy, result.power) == pytest.approx((contest.accuracy(1000), contest.power(1000)), abs=0.035)


def test_discrete_predictions_match_simulation_at_any_size():
    a, b, signs = discrete("1 -> 3 <- 2"), discrete("1 -> 3 -> 2"), 1 - 2 * np.indices((2, 2, 2))
    for weak, n in (0.05, 5000), (1e-8, 1e17):
        contest = distinguish(a, b, (1 + signs[2] * (0.4 * signs[0] + weak * signs[1])) / 8)
        assert contest.simulate(n).accuracy == pytest.approx(contest.accuracy(n), abs=0.03)


def test_sample_sizes_are_the_least_that_reach_their_targets():
    contest = discriminating(3, 0.1)
    for_accuracy, for_power = contest.sample_size(accuracy=0.8), contest.sample_size(power=0.8)
    assert contest.accuracy(for_accuracy - 1) < 0.8 <= contest.accuracy(for_accuracy)
    assert contest.power(for_power - 1) < 0.8 <= contest.power(for_power) and for_power > 2 * for_accuracy
    assert contest.sample_size(power=0.999) == contest.sample_size(accuracy=1) == math.inf


def test_no_sample_size_is_enough_where_the_truth_lies_in_both():
    for b in CHAIN, gaussian("1 -> 3 <-> 2"), gaussian("1 -> 3 <- 2 <- 1"):
        contest = distinguish(COLLIDER, b, COLLIDER.point([0.5, 0]))
        assert contest.kl == 0 and contest.sample_size(accuracy=0.7) == contest.sample_size(power=0.5) == math.inf
        assert "no sample size is enough" in repr(contest)


def test_cancelling_shared_factors_keeps_the_projection():
    shared = "0 -> 1 -> 2 -> 3 <-> 5; 3 -> 4; 6 -> 3"
    for family in gaussian, discrete:
        a, b = family(f"{shared}; 1 -> 3; 4 -> 7 <- 5"), family(f"{shared}; 1 <- 6; 4 -> 7 <- 5")
        truth = a.generic_point()
        contest = distinguish(a, b, truth)
        assert b.contains(contest.projection) and contest.kl == pytest.approx(kl_divergence(truth, contest.projection))
        assert contest.hellinger == pytest.approx(hellinger(truth, contest.projection))


def test_the_hellinger_bounds_hold_the_likelihood_ratio_test():
    contest = discriminating(3, 0.1)
    for n in 1e5, 1e6, 1e7:
        lower, upper = contest.error_bounds(n)
        assert lower < 2 * stats.norm.sf(math.sqrt(n * contest.kl / 2)) < upper


@pytest.mark.parametrize(
    ("a", "b"),
    [
        (gaussian("1 <-> 2 <-> 3 <-> 4; 2 -> 4"), gaussian("1 <-> 2 <-> 3 -> 4; 2 -> 4")),
        (CHAIN, gaussian("1 -> 3 <- 2")),
        (gaussian("1 -> 2 -> 3"), gaussian("1 -> 3 -> 2")),
    ],
)
def test_the_leading_term_is_the_limit_of_kl(a, b):
    truth = a.point([0.002 * (index + 1) for index in range(a.dimension)])
    contest = distinguish(a, b, truth)
    assert contest.kl == pytest.approx(float(contest.leading_term.subs(dict(truth))), rel=0.02, abs=0)


def test_the_leading_term_of_tables_uses_fishers_metric():
    a, b = discrete("1 -> 2", levels=3), discrete("1; 2", levels=3)
    term = distinguish(a, b).leading_term
    effects = {symbol: 1e-4 * (index + 1) for index, symbol in enumerate(sorted(term.free_symbols, key=str))}
    assert distinguish(a, b, effects).kl == pytest.approx(float(term.subs(effects)), rel=1e-2, abs=0)


def test_one_seed_gives_one_result_on_any_number_of_workers():
    contest = pickle.loads(pickle.dumps(discriminating(3, 0.2)))
    serial = contest.simulate(100, 2600, seed=4).statistics
    assert np.array_equal(serial, contest.simulate(100, 2600, seed=4, n_jobs=2).statistics)
    assert not np.array_equal(serial, contest.simulate(100, 2600, seed=5).statistics)


def test_a_dask_cluster_gives_the_serial_result():
    distributed = pytest.importorskip("distributed", reason="dask is not installed")
    contest, options = discriminating(3, 0.2), {"protocol": "tcp", "host": "127.0.0.1", "dashboard_address": None}
    with distributed.Client(n_workers=2, processes=False, **options), joblib.parallel_config(backend="dask"):
        clustered = contest.simulate(100, 2600, seed=4, n_jobs=-1)
    assert np.array_equal(clustered.statistics, contest.simulate(100, 2600, seed=4).statistics)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda d: d.sample_size(), "either"),
        (lambda d: d.sample_size(accuracy=80), "from 0 to 1"),
        (lambda d: d.accuracy(-1), "at least"),
        (lambda d: d.simulate(2), "at least"),
        (lambda d: d.simulate(1e30), "limit"),
        (lambda d: d.simulate(100, replicates=0), "replicates"),
        (lambda d: distinguish(COLLIDER, CHAIN, {rho(1, 2): 0.3}), "truth is not in the model"),
        (lambda d: distinguish(COLLIDER, discrete("1 -> 2 -> 3")), "different kinds"),
    ],
)
def test_bad_arguments_name_their_cause(call, cause):
    with pytest.raises(AlgstatError, match=cause):
        call(discriminating(2, 0.2))


def test_the_bounds_on_the_best_test_hold_its_normal_approximation():
    contest, n = distinguish(COLLIDER, CHAIN, COLLIDER.point([0.02, 0.5])), 20_000
    low, high = contest.best_accuracy(n)
    assert low < (1 + math.erf((n * contest.kl) ** 0.5 / 2)) / 2 < high
