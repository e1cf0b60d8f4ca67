import pickle
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from algstat import (
    Graph,
    Independences,
    ModelError,
    discrete,
    distinguish,
    envelope,
    gaussian,
    likelihood_ratio,
    loglinear,
    regression_study,
    select,
    semialgebraic,
    weak_strong_law,
    weak_strong_study,
    weak_weak_law,
    weak_weak_study,
    wishart_study,
)

COLLIDER, CHAIN = gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2")
ONE_FACTOR = gaussian(Graph("h -> 1; h -> 2; h -> 3; h -> 4", latent="h"))


def correlations(r12, r13, r23):
    return np.array([[1, r12, r13], [r12, 1, r23], [r13, r23, 1]])


def test_blau_and_duncan(capsys):
    example = runpy.run_path(Path(__file__).parents[2] / "examples" / "blau_duncan.py")
    assert "λ = 3.72, p = 0.026" in capsys.readouterr().out
    a, b, data = example["a"], example["b"], {"covariance": example["CORRELATIONS"], "n": 20_700}
    result = select(a, b, **data, rule="adaptive")
    assert (result.statistic, result.p_value) == pytest.approx((3.720828, 0.025567), abs=1e-6)
    assert result.sines == pytest.approx([0.292], abs=5e-4) and result.choice is a
    assert select(a, b, **data, alpha=0.01).verdict == "cannot say"
    assert select(a, b, **data, rule="uniform").p_value == pytest.approx(0.0364366, abs=1e-6)


def test_the_closed_form_likelihood_ratio():
    s = correlations(0.1, 0.3, -0.4) * np.outer([1, 2, 3], [1, 2, 3])
    (s11, s12, s13), (_, s22, s23), (_, _, s33) = s
    residual = s33 + (s22 * s13**2 - 2 * s12 * s23 * s13 + s11 * s23**2) / (s12**2 - s11 * s22)
    printed = 50 * np.log((s13**2 - s11 * s33) * (s23**2 - s22 * s33) / s33 / (s11 * s22 * residual))
    assert likelihood_ratio(s, 50) == pytest.approx(printed)
    assert select(COLLIDER, CHAIN, covariance=s, n=50).statistic == pytest.approx(printed)


@pytest.mark.parametrize("under", [0, 1])
def test_the_likelihood_ratio_has_the_weak_strong_and_weak_weak_limits(under):
    n, models = 1e12, (COLLIDER, CHAIN)
    weak_strong = (1.5 / n**0.5, 0.6, weak_strong_law(0.6, 1.5, under))
    for r13, r23, law in weak_strong, (n ** (-1 / 3), n ** (-1 / 6), weak_weak_law(1, under)):
        contest = distinguish(models[under], models[1 - under], correlations(under * r13 * r23, r13, r23))
        ratios = contest.simulate(n).statistics * (1 - 2 * under)
        assert law.cdf(np.quantile(ratios, [0.1, 0.5, 0.9])) == pytest.approx([0.1, 0.5, 0.9], abs=0.03)


def test_the_rules_are_the_published_ones():
    data = {"covariance": correlations(0.02, 0.3, -0.25), "n": 500}
    size = likelihood_ratio(**data)
    z = np.arctanh((0.02 + 0.075) / np.sqrt(0.91 * 0.9375)) * np.sqrt(496)
    expected = {
        "adaptive": envelope(0.3).cdf(-size),
        "uniform": envelope(1).cdf(-size),
        "chi2": stats.chi2.sf(size, 1),
        "interval": 2 * stats.norm.sf(z),
    }
    stated = [gaussian(Independences(text), variables=[1, 2, 3]) for text in ("1 _||_ 2", "1 _||_ 2 | 3")]
    for rule, p_value in expected.items():
        assert select(COLLIDER, CHAIN, **data, rule=rule).p_values[1] == pytest.approx(p_value)
        assert select(*stated[::-1], **data, rule=rule).p_values[0] == pytest.approx(p_value)


@pytest.mark.parametrize("rule", ["auto", "adaptive", "uniform", "interval", "naive"])
def test_neither_fits_where_both_models_are_false(rule):
    result = select(COLLIDER, CHAIN, covariance=correlations(-0.4, 0.3, 0.3), n=1000, rule=rule)
    assert (result.verdict, result.choice) == ("neither fits", None)


def test_equivalent_and_nested_pairs():
    data, full = {"covariance": correlations(0.2, 0.3, 0.3), "n": 1000}, gaussian("1 -> 3 -> 2 <- 1")
    assert select(CHAIN, gaussian("1 -- 3 -- 2"), **data).verdict == "equivalent"
    result = select(CHAIN, full, **data)
    assert (result.choice, result.rule) == (full, "likelihood ratio")
    assert result.p_value == pytest.approx(stats.chi2.sf(-result.statistic * 0.9965, 1))
    adequate = select(CHAIN, full, covariance=correlations(0.1, 0.3, 0.3), n=1000)
    assert adequate.verdict == "cannot say" and "no reason to leave a" in repr(adequate)
    assert pickle.loads(pickle.dumps(adequate)).to_frame().equals(adequate.to_frame())


@pytest.mark.parametrize(
    ("a", "b", "codimensions", "rule"),
    [
        (gaussian("1 <-> 2 <-> 3 <-> 4; 2 -> 4"), gaussian("1 <-> 2 <-> 3 -> 4; 2 -> 4"), (1, 1), "adaptive"),
        (discrete("1 -> 3 <- 2"), discrete("1 -> 3 -> 2"), (1, 2), "angles"),
        (discrete("1 <-> 2 <-> 3 <-> 4; 2 -> 4"), discrete("1 <-> 2 <-> 3 -> 4; 2 -> 4"), (2, 4), "angles"),
        (*(loglinear([1, 2, 3], generators=[[1, 2], pair]) for pair in ([1, 3], [2, 3])), (1, 1), "adaptive"),
        (gaussian("1 -- 2 -- 3 -- 4 -- 1"), ONE_FACTOR, (2, 2), "chi2"),
    ],
)
def test_the_default_rule_follows_the_codimensions_and_is_symmetric(a, b, codimensions, rule):
    data = a.sample(2000, a.generic_point())
    result, swapped = select(a, b, data), select(b, a, data)
    assert (result.codimensions, result.rule) == (codimensions, rule)
    assert swapped.p_values[::-1] == pytest.approx(result.p_values) and swapped.choice is result.choice
    if rule != "adaptive":
        for invalid in "adaptive", "uniform", "interval":
            with pytest.raises(ModelError, match="invalid"):
                select(a, b, data, rule=invalid)


def test_shared_structure_and_covariates_leave_the_three_variable_problem():
    shared = "c -> 1; c -> 2; c -> 3; d -> c; 3 -> e <- 2; e -> f <-> g"
    a, b = gaussian(f"{shared}; 1 -> 3 <- 2"), gaussian(f"{shared}; 1 -> 3 -> 2")
    data = a.sample(400, a.point([0.35] * a.dimension))
    whole, adjusted = select(a, b, data), select(COLLIDER, CHAIN, data, covariates=["c"])
    assert (whole.statistic, whole.p_value) == pytest.approx((adjusted.statistic, adjusted.p_value), rel=1e-6)


@pytest.mark.parametrize(("n", "r13"), [(10, 0.65), (20, 0.5), (1000, 0.09)])
def test_the_default_holds_its_level_and_keeps_the_adaptive_rules_power(n, r13):
    contest = distinguish(CHAIN, COLLIDER, correlations(0.6 * r13, r13, 0.6))
    choices = contest.simulate(n, 4000, rule=["auto", "adaptive", "chi2"]).choices
    assert choices["auto"][1] < 0.058
    assert n < 1000 or choices["auto"][0] > max(choices["adaptive"][0] - 0.02, choices["chi2"][0])


@pytest.mark.parametrize("n", [20, 200, 5000])
def test_the_default_holds_its_level_for_unequal_codimensions(n):
    chain, collider = discrete("1 -> 3 -> 2"), discrete("1 -> 3 <- 2")
    x, y, z = 1 - 2 * np.indices((2, 2, 2))
    truth = (1 + 0.6 * x * z) * (1 + min(2.5 / np.sqrt(n), 0.5) * y * z) / 8
    assert distinguish(chain, collider, truth).simulate(n, 2500, rule="auto").size < 0.061


@pytest.mark.parametrize(
    ("study", "settings"),
    [
        (weak_strong_study, {"rho": 0.5, "gamma": 2}),
        (weak_weak_study, {"delta": 1, "n": 500}),
        (wishart_study, {"n": 50, "df": 10}),
        (regression_study, {"n": 60, "covariates": 20}),
    ],
)
def test_in_each_study_the_default_holds_its_level_and_the_naive_rule_does_not(study, settings):
    table = study(**settings, rules=["auto", "naive"], replicates=1000).to_frame().set_index("rule")
    assert table.loc["auto", "size"].max() < 0.07 < table.loc["naive", "size"].min()
    assert (table.loc["auto", "power"] < table.loc["auto"].get("best power high", 1)).all()


@pytest.mark.parametrize(("options", "cause"), [({"alpha": 5}, "alpha"), ({"rule": "best"}, "one of")])
def test_bad_options_name_their_cause(options, cause):
    with pytest.raises(ModelError, match=cause):
        select(COLLIDER, CHAIN, covariance=np.eye(3), n=10, **options)


def test_the_bound_allows_for_a_truth_at_a_corner_of_stated_inequalities():
    """There the deviance is a mixture of χ² on up to three degrees of freedom, though the model has full dimension."""
    full = gaussian("1 -> 2 -> 3; 1 -> 3")
    positive = full & semialgebraic([x >= 0 for x in full.coordinates], full.coordinates)
    result = select(positive, full, covariance=1.04 * np.eye(3) - 0.04, n=1000)
    assert result.codimensions == (3, 0) and result.statistic < -3.85 and result.verdict == "cannot say"


@pytest.mark.parametrize(("first", "second"), [("1 -- 3 -- 2", "1 -- 2 -- 3"), ("1 -> 2; 3", "1; 2 -> 3")])
def test_models_that_differ_on_small_margins_are_corrected_by_those_margins(first, second):
    result = select(discrete(first), discrete(second), counts=np.full((2, 2, 2), 3))
    assert result.correction == pytest.approx(1 + 1 / (2 * 6))
