"""Tests of x ⊥ y | S for many sets S, in closed form."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from scipy.special import betaincc, chdtrc

from ..inference.matrices import outer_scale
from ..inference.samples import GaussianSample, TableSample
from .inputs import Sample


class Test(NamedTuple):
    statistic: float
    p_value: float


@lru_cache(1)
def _standardised(sample: GaussianSample) -> tuple[np.ndarray, dict[str, int]]:
    return sample.covariance / outer_scale(sample.covariance), {name: i for i, name in enumerate(sample.variables)}


def partial_covariances(sample: GaussianSample, names: Sequence[str], sets: Sequence[Sequence[str]]) -> np.ndarray:
    """The covariance of `names`, standardised, given each of some sets of one size."""
    correlations, position = _standardised(sample)
    index = np.array([[position[name] for name in (*given, *names)] for given in sets])
    matrices = correlations[index[:, :, None], index[:, None]]
    roots = np.linalg.cholesky(matrices)[:, -len(names) :, -len(names) :]
    return roots @ roots.transpose(0, 2, 1)


def _gaussian(sample: GaussianSample, x: str, y: str, sets: Sequence[Sequence[str]]) -> list[Test]:
    """The deviance, and the exact t test."""
    results: list[Test] = []
    for size, alike in groupby(sets, len):
        partial = partial_covariances(sample, (x, y), list(alike))
        squares = partial[:, 0, 1] ** 2 / partial[:, 0, 0] / partial[:, 1, 1]
        df = sample.n - size - 2 - sample.adjusted
        results += map(Test, (-sample.n * np.log1p(-squares)).tolist(), betaincc(0.5, df / 2, squares).tolist())
    return results


def strata(sample: TableSample, names: Sequence[str]) -> tuple[np.ndarray, int]:
    """A label for each row's levels of some variables, and a bound on the labels that is at most the rows' number."""
    labels, count, variables = np.zeros(len(sample.counts), int), 1, sample.variables
    for name in names:
        labels *= sample.levels[name]
        labels += sample.rows[:, variables.index(name)]
        count *= sample.levels[name]
        if count > len(labels):
            distinct, labels = np.unique(labels, return_inverse=True)
            count = len(distinct)
    return labels, count


def table_test(sample: TableSample, x: str, others: Sequence[str], given: Sequence[str]) -> Test:
    """The deviance, and the χ² test of the smaller of it and Pearson's statistic: sparse tables inflate one of them.

    Rows and columns that are empty in a stratum give it no degree of freedom.
    """
    (stratum, count), (column, width) = strata(sample, given), strata(sample, others)
    row, height = strata(sample, [x])
    cells = (column * height + row) * count + stratum
    table = np.bincount(cells, sample.counts, width * height * count).reshape(width, height, count)
    rows, columns = table.sum(axis=0), table.sum(axis=1)
    seen = table > 0
    observed, expected = table[seen], (columns[:, None] * (rows / np.maximum(rows.sum(axis=0), 1e-300)))[seen]
    deviance = max(2 * float(observed @ np.log(observed / expected)), 0.0)
    pearson = float(observed @ ((observed - expected) / expected))
    df = np.maximum((rows > 0).sum(axis=0) - 1, 0) @ ((columns > 0).sum(axis=0) - 1)
    return Test(deviance, float(chdtrc(df, max(min(deviance, pearson), 0))) if df else 1.0)


def independence_tests(sample: Sample, x: str, y: str, sets: Sequence[Sequence[str]]) -> list[Test]:
    """The deviance and the p-value of x ⊥ y given each set."""
    if isinstance(sample, GaussianSample):
        return _gaussian(sample, x, y, sets)
    return [table_test(sample, x, [y], given) for given in sets]
