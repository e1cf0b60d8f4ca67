"""Maximum likelihood fits of whole models."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.special import chdtrc

from ..errors import DataError, ModelError
from ..graphs.names import as_names
from ..models import Model, Point
from ..models.spaces import CorrelationSpace, TableSpace
from ..models.spaces.factors import Distribution, Factor, Kernel
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from .data import gaussian_sample, table_sample
from .fitters.general import Alternatives, Implicit
from .fitters.parts import Part, Solution
from .fitters.plans import likelihood_of, plan
from .likelihoods import Likelihood, Multinomial, cell_divergences
from .matrices import TINY, cholesky, orthonormal
from .samples import GaussianSample, Sample, SeriesSample, TableSample

if TYPE_CHECKING:
    import pandas

# Searches stop within this of the least deviance, or of what floats can resolve.
DEVIANCE_TOLERANCE = 1e-10
FINEST_DIVERGENCE = 1e-24
# A smaller deviance is zero but for the search's error.
EXACT_FIT = 1e-4
# Below these the χ² reference is doubtful.
ROWS_PER_VARIABLE = 10
EXPECTED_COUNT = 5
SMALL_TABLE = 2**16
MAX_SHOWN = 30

Solved = Sequence[tuple[Part, Solution]]


@dataclass(frozen=True, eq=False, repr=False)
class Fit(Displayed):
    """A maximum likelihood fit. The deviance is against the saturated model, and `p_value` refers it to χ²(df).

    `parameters` counts means and variances too. `notes` says what casts doubt on the fit or on its p-value.
    """

    model: Model
    n: float
    deviance: float
    df: int
    loglik: float
    parameters: int
    converged: bool
    boundary: bool
    sample: Sample = field(repr=False)
    solved: Solved = field(repr=False)

    @property
    def p_value(self) -> float:
        """NaN for a model with no degrees of freedom that yet misses the data: it has no χ² reference.

        A union is rejected only if all its parts are, so it has the greatest of their p-values.
        """
        own, (part, solution) = _p_value(self.df, self.deviance), self.solved[0]
        if not isinstance(part, Alternatives) or own == 1:
            return own
        degrees, deviances = part.likelihood.dimension - part.dimensions, 2 * self.n * solution.parameters[0, 1:]
        return float(np.max(list(map(_p_value, degrees, deviances))))

    @property
    def aic(self) -> float:
        return 2 * self.parameters - 2 * self.loglik

    @property
    def bic(self) -> float:
        return math.log(self.n) * self.parameters - 2 * self.loglik

    @property
    def method(self) -> str:
        return "; ".join(dict.fromkeys(part.method for part, _ in self.solved))

    @cached_property
    def point(self) -> Point:
        """The fitted distribution, in floats."""
        return point_of(self.model, self.solved, self._deviations)

    @cached_property
    def _deviations(self) -> dict[str, float]:
        if not isinstance(self.sample, GaussianSample):
            return {}
        return dict(zip(self.sample.variables, np.sqrt(self.sample.covariance.diagonal()).tolist(), strict=True))

    def _in_units(self, values: Iterable[tuple[str, float]]) -> dict[str, float]:
        units = {name: unit for part, _ in self.solved for name, unit in part.units(self._deviations).items()}
        return {name: value * units.get(name, 1.0) for name, value in values}

    @cached_property
    def estimates(self) -> dict[str, float]:
        return self._in_units(item for part, solution in self.solved for item in part.estimates(solution).items())

    @cached_property
    def standard_errors(self) -> dict[str, float]:
        """From the expected information. One is infinite if the model or the data do not identify its parameter."""
        state = point_of(self.model, self.solved, {}).state
        variances = [
            variance
            for part, solution in self.solved
            if part.estimates(solution)
            for variance in part.variances(solution, part.likelihood.array(state)[None]).tolist()
        ]
        return self._in_units(zip(self.estimates, (math.sqrt(value / self.n) for value in variances), strict=True))

    @cached_property
    def expected_counts(self) -> np.ndarray | None:
        """The fitted table times n, for a discrete model whose table is small enough to list."""
        whole = likelihood_of(self.model)
        if not isinstance(whole, Multinomial) or whole.size > SMALL_TABLE:
            return None
        return self.n * whole.joined((part.names, solution.kernel) for part, solution in self.solved)[0]

    @cached_property
    def notes(self) -> tuple[str, ...]:
        return tuple(self._notes())

    def _notes(self) -> Iterator[str]:
        if not self.converged:
            yield (
                "The search did not converge, or found its best maximum only once: the deviance is an upper bound, "
                "provided that the fitted point lies in the model."
            )
        if self.boundary:
            yield (
                "The fit is on the boundary (an empty cell or stratum, a vanishing variance, or another active "
                "inequality), so the χ² reference and the standard errors are doubtful."
            )
        if any(solution.multimodal[0] for _, solution in self.solved):
            yield "The likelihood has several local maxima. This is the greatest that the restarts found."
        if any(not part.is_smooth and not _is_regular(part, solution) for part, solution in self.solved):
            yield "The model is not known to be a manifold of its full dimension here, so the χ² reference is doubtful."
        elif not all(part.is_smooth for part, _ in self.solved):
            yield "The model may have singular points. The χ² reference fails if the truth is near one."
        if isinstance(self.sample, TableSample):
            counts = self.expected_counts
            if counts is None or counts.min() < 1 or np.mean(counts < EXPECTED_COUNT) > 0.2:
                yield "The table is sparse, so the χ² reference is doubtful."
        elif isinstance(self.sample, GaussianSample) and self.n < ROWS_PER_VARIABLE * self.sample.spent:
            yield f"There are fewer than {ROWS_PER_VARIABLE} rows for each variable, so the χ² reference is doubtful."

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame({"estimate": self.estimates, "standard error": self.standard_errors})

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Fit: {self.model.reading}")
        yield Table(
            [
                ("n", f"{self.n:,.0f}"),
                ("deviance", (self.deviance, f" on {self.df:,} df")),
                ("p-value", self.p_value),
                ("log-likelihood", f"{self.loglik:.3f}"),
                ("AIC, BIC", f"{self.aic:.2f}, {self.bic:.2f}"),
                ("converged", "yes" if self.converged else "no"),
            ]
        )
        yield from map(Paragraph, self.notes)
        if not brief or sum(part.dimension for part, _ in self.solved) <= MAX_SHOWN:
            rows = [(name, value, self.standard_errors[name]) for name, value in self.estimates.items()]
            yield Table(rows, ("parameter", "estimate", "standard error"))


def _p_value(df: int, deviance: float) -> float:
    if df <= 0:
        return 1.0 if deviance < EXACT_FIT else math.nan
    return float(chdtrc(df, deviance))


def _is_regular(part: Part, solution: Solution) -> bool:
    likelihood = part.likelihood
    vectors = likelihood.whitened(part.scores(solution), part.names, likelihood.inverted(solution.kernel))
    if not isinstance(part, Implicit):
        # A parameter may have any scale. Under equations, a short vector is instead one that they hold still.
        vectors = vectors / (np.linalg.norm(vectors, axis=2, keepdims=True) + TINY)
    return bool(orthonormal(vectors, 0)[1][0] == part.dimension)


def point_of(model: Model, solved: Solved, deviations: Mapping[str, float]) -> Point:
    """The product of the fitted parts, with any standard deviations restored."""
    whole = likelihood_of(model)
    if isinstance(whole, Multinomial):
        kernels = (Kernel(frozenset(part.heads), (Factor(part.names, s.kernel[0]),)) for part, s in solved)
        return Point(model.space, Distribution(kernels))
    joined = whole.joined((part.names, solution.kernel) for part, solution in solved)
    distribution = whole.inverted(joined)[0]
    if deviations:
        scale = [deviations[name] for name in whole.names]
        distribution = distribution * np.outer(scale, scale)
    return Point(model.space, whole.state(distribution))


def sample_for(model: Model, data: Any, covariance: Any, n: Any, counts: Any, covariates: Iterable[Any] = ()) -> Sample:
    """The data, in whichever form they were given, as the model's likelihood needs them."""
    likelihood_of(model)
    if isinstance(model.space, CorrelationSpace):
        return gaussian_sample(model.space, data, covariance=covariance, n=n, counts=counts, covariates=covariates)
    if as_names(covariates):
        raise ModelError("Only Gaussian models are adjusted for covariates. In a graph, add them as parents instead.")
    if isinstance(model.space, TableSpace):
        if covariance is not None or n is not None:
            raise DataError("A discrete model takes observations or counts=, not covariance= or n=.")
        return table_sample(model.space, data, counts=counts)
    if covariance is not None or n is not None or counts is not None:
        raise DataError("An ARMA model takes a series, not covariance=, n= or counts=.")
    from .series import series_sample

    return series_sample(data)


def fit(
    model: Model,
    data: Any = None,
    *,
    covariance: Any = None,
    n: float | None = None,
    counts: Any = None,
    covariates: Iterable[Any] = (),
) -> Fit:
    """The maximum likelihood fit of a model to data, which are aligned with it by name.

    `data` is a DataFrame of observations, a frequency table, a series, or the path of a file. Otherwise give
    `covariance` with `n`, or a table of `counts`. Beside a frequency table, `counts` names its column of counts.
    Gaussian variables are first regressed on any `covariates`. Where the likelihood can have several maxima and the
    fit is not close, the search restarts from seeded random points.

    >>> from algstat import gaussian
    >>> result = fit(gaussian("1 -> 2 -> 3"), covariance=[[1, 0.5, 0.3], [0.5, 1, 0.4], [0.3, 0.4, 1]], n=200)
    >>> round(result.deviance, 3), result.df, round(result.p_value, 3)
    (3.2, 1, 0.074)
    """
    return fit_sample(model, sample_for(model, data, covariance, n, counts, covariates))


def fit_sample(model: Model, sample: Sample) -> Fit:
    if isinstance(sample, SeriesSample):
        from .series import fit_series

        return fit_series(model, sample)
    whole, parts = likelihood_of(model), plan(model)
    tolerance = max(DEVIANCE_TOLERANCE / (2 * sample.n), FINEST_DIVERGENCE)
    standard = sample.standardised() if isinstance(sample, GaussianSample) else sample
    solved = [(part, part.solve(standard.margin(part.names)[None], tolerance)) for part in parts]
    dimension = sum(int(part.dimension_at(solution)[0]) for part, solution in solved)
    if isinstance(sample, GaussianSample):
        divergence, saturated = _gaussian_measures(whole, standard, solved)
        saturated -= sum(map(math.log, sample.covariance.diagonal())) / 2
        means = len(whole.names) * (1 + sample.adjusted)
    else:
        (divergence, saturated), means = _table_measures(whole, sample, solved), 0
    return Fit(
        model,
        sample.n,
        deviance=2 * sample.n * divergence,
        df=whole.dimension - dimension,
        loglik=sample.n * (saturated - divergence),
        parameters=dimension + means,
        converged=all(solution.converged[0] for _, solution in solved) and math.isfinite(divergence),
        boundary=any(solution.boundary[0] for _, solution in solved),
        sample=sample,
        solved=solved,
    )


def _gaussian_measures(whole: Likelihood, sample: Sample, solved: Solved) -> tuple[float, float]:
    """The divergence from the data to the fit, and the saturated model's log-likelihood for one observation."""
    data = sample.margin(whole.names)[None]
    kernel = whole.joined((part.names, solution.kernel) for part, solution in solved)
    log_determinant = 2 * sum(map(math.log, cholesky(data)[0][0].diagonal()))
    saturated = -(log_determinant + len(whole.names) * (1 + math.log(2 * math.pi))) / 2
    return float(whole.divergence(data, kernel)[0]), float(saturated)


def _table_measures(whole: Likelihood, sample: TableSample, solved: Solved) -> tuple[float, float]:
    """The same from the distinct rows alone. The cells that were never seen add their fitted mass."""
    observed = sample.counts / sample.n
    logs = sum(np.log(solution.kernel.ravel()[sample.cells(part.names)]) for part, solution in solved)
    saturated = float(observed @ np.log(observed))
    if len(observed) < whole.size:
        return max(saturated - float(observed @ logs), 0.0), saturated
    return float(cell_divergences(observed, np.exp(logs)).sum()), saturated
