"""Section 2.3 and appendix A.1 of Evans, Model selection and local geometry, checked numerically."""

import numpy as np
import pytest
from scipy import stats

from algstat import compare, distinguish, fisher_information, gaussian, hellinger


def test_theorem_2_9_the_likelihood_ratio_is_normal_however_slowly_both_points_converge():
    model, n, k, theta = gaussian("1 -> 2 <-> 3"), 10**12, np.array([1.0, -2.0]), np.array([0.5, 0.3])
    drift = n ** (-1 / 6) * np.array([1, 1])
    null, alternative = (np.asarray(model.point(theta + drift + shift / np.sqrt(n))) for shift in (0 * k, k))
    edges = ["1 -> 2", "2 <-> 3"]
    size = k @ fisher_information(model, model.point(theta)).loc[edges, edges].to_numpy() @ k
    samples = stats.wishart(float(n), null / n).rvs(4000, np.random.default_rng(0))
    change = np.linalg.inv(null) - np.linalg.inv(alternative)
    log_determinant = np.log1p(np.linalg.eigvals(np.linalg.solve(null, alternative - null)).real).sum()
    ratios = n / 2 * ((samples * change).sum((1, 2)) - log_determinant)
    assert stats.kstest(ratios, stats.norm(-size / 2, np.sqrt(size)).cdf).pvalue > 0.001


@pytest.mark.parametrize(
    ("a", "b"), [("1 <-> 2 <-> 3", "1 <-> 2 -> 3"), ("1 <-> 2 <-> 3 <-> 4; 2 -> 4", "1 <-> 2 <-> 3 -> 4; 2 -> 4")]
)
def test_corollary_2_11_the_order_sets_the_rate_at_which_models_can_be_told_apart(a, b):
    a, b = gaussian(a), gaussian(b)
    order, n = compare(a, b).order, 1e16

    def accuracy(exponent):
        return distinguish(a, b, a.point([n**-exponent] * a.dimension)).simulate(n, 2000).accuracy

    assert accuracy(1.2 / (2 * order)) == pytest.approx(0.5, abs=0.035)
    assert accuracy(1 / (2 * order)) == pytest.approx(stats.norm.cdf(0.5), abs=0.035)
    assert accuracy(0.9 / (2 * order)) > 0.99


def test_example_a_2_is_differentiable_in_quadratic_mean_but_not_doubly():
    grid = np.stack(np.meshgrid(*[np.linspace(-8, 8, 81)] * 2), -1)

    def density(theta):
        cells = stats.multivariate_normal([theta[0] * np.cbrt(theta[1]), theta[1]]).pdf(grid)
        return cells / cells.sum()

    remainders, ratios = [], []
    for n in 1e6, 1e9, 1e12:
        # The paper prints -n^(1/2) for the second sequence, a slip for -n^(-1/2).
        first, second = np.array([n ** (-1 / 6), n**-0.5]), np.array([n ** (-1 / 6), -(n**-0.5)])
        linear = np.sqrt(density([0, 0])) * (1 + first[1] * grid[..., 1] / 2)
        remainders.append(((np.sqrt(density(first)) - linear) ** 2).sum() / (first @ first))
        ratios.append(hellinger(density(first), density(second)) / np.linalg.norm(first - second) / n ** (1 / 6))
    assert remainders == pytest.approx([n ** (-1 / 3) / 4 for n in (1e6, 1e9, 1e12)], rel=0.01)
    # Under double differentiability the distance would be of the order of the parameters'; it is n^(1/6) times that.
    assert ratios == pytest.approx([8**-0.5] * 3, rel=0.01)
