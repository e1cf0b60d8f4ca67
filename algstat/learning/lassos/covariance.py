"""The covariance lasso (Evans, section 2.4): a convex way to select among models of marginal independence."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ...errors import DataError, LimitError
from ...graphs import Graph
from ...inference.arguments import checked_between
from ...inference.columns import loaded
from ...inference.data import gaussian_sample
from ...models.families import variable_order
from ...models.spaces import CorrelationSpace
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Picture, Table
from ...progress import progress
from ..inputs import one_of
from .loglinear import fixed_penalty

if TYPE_CHECKING:
    import pandas

MAX_VARIABLES = 2_000
MAX_ITERATIONS = 5_000
_MOST_SHOWN, _MOST_DRAWN = 30, 1_000
_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False, repr=False)
class CovarianceLasso(Displayed):
    """A sparse, positive definite `covariance`. `at_floor` says that thresholding alone was not positive enough."""

    variables: tuple[str, ...]
    covariance: np.ndarray
    penalty: float
    at_floor: bool
    converged: bool

    @property
    def graph(self) -> Graph:
        """The bidirected graph of the covariances that are not zero."""
        names, pairs = self.variables, np.argwhere(np.triu(self.covariance, 1))
        return Graph.from_edges(((names[i], "<->", names[j]) for i, j in pairs), nodes=names)

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(self.covariance, list(self.variables), list(self.variables))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        edges = np.count_nonzero(np.triu(self.covariance, 1))
        is_small = edges + len(self.variables) <= _MOST_SHOWN
        facts: dict[str, Any] = {"penalty": self.penalty, "graph": self.graph if is_small else f"{edges:,} edges"}
        if self.at_floor:
            facts["least eigenvalue"] = "at its floor"
        if not self.converged:
            facts["converged"] = "no"
        yield Heading("Covariance lasso")
        yield Table(list(facts.items()))
        if edges <= _MOST_DRAWN:
            yield Picture(self.graph)


def _thresholded(matrix: np.ndarray, threshold: float) -> np.ndarray:
    result = matrix - np.clip(matrix, -threshold, threshold)
    np.fill_diagonal(result, matrix.diagonal())
    return result


def _above_floor(target: np.ndarray, threshold: float, floor: float) -> tuple[np.ndarray, bool]:
    """Accelerated ascent on the multiplier M ⪰ 0 of Σ ⪰ floor·I. For each M the best Σ thresholds target + M."""
    identity, scale = np.eye(len(target)), target.diagonal().max()
    multiplier = ahead = np.zeros_like(target)
    momentum, converged = 1.0, False
    for _ in progress(range(MAX_ITERATIONS), "iterations"):
        values, vectors = np.linalg.eigh(ahead + floor * identity - _thresholded(target + ahead, threshold))
        new = vectors[:, values > 0] * values[values > 0] @ vectors[:, values > 0].T
        new = (new + new.T) / 2
        change, advance, multiplier = new - ahead, new - multiplier, new
        if converged := bool(abs(change).max() <= _TOLERANCE * scale):
            break
        previous = 1.0 if np.vdot(change, advance) < 0 else momentum
        momentum = (1 + math.sqrt(1 + 4 * previous**2)) / 2
        ahead = new + (previous - 1) / momentum * advance
    estimate = _thresholded(target + multiplier, threshold)
    # Whatever rounding or an early stop left is made up on the diagonal, which keeps the zeros.
    return estimate + max(floor - np.linalg.eigvalsh(estimate)[0], 0) * identity, converged


def covariance_lasso(
    data: Any = None,
    *,
    covariance: Any = None,
    n: float | None = None,
    variables: Iterable[Any] | None = None,
    penalty: float | None = None,
    delta: float | None = None,
    floor: float = 1e-4,
    standardise: bool = True,
) -> CovarianceLasso:
    """The Σ that minimises ‖Σ - S‖² + ν Σ_{i<j} |σ_ij|, with no eigenvalue below `floor` times the mean variance.

    The norm is Frobenius's, so that away from the floor the solution thresholds S at ν / 4. ν is `penalty`, or
    n^(`delta` - 1), or by default 4 √(log(n p²) / n) for p variables. The problem is solved for the correlations,
    so that units do not matter, unless `standardise=False`. There may be more variables than observations.

    >>> fit = covariance_lasso(covariance=[[1, 0.5, 0.02], [0.5, 1, 0.4], [0.02, 0.4, 1]], n=1000)
    >>> fit.graph
    Graph('1 <-> 2; 2 <-> 3')
    """
    one_of("standardise", standardise, True, False)
    space = None if variables is None else CorrelationSpace(variable_order((), variables)[0])
    data = loaded(data)
    width = max(getattr(covariance if data is None else data, "shape", ())[1:], default=0)
    if space is None and width > MAX_VARIABLES:
        raise LimitError(f"This takes at most {MAX_VARIABLES:,} variables, not {width:,}. Pick some with variables=.")
    sample = gaussian_sample(space, data, covariance=covariance, n=n, singular=True)
    if not sample.variables:
        raise DataError("The data have no variables.")
    scale = np.sqrt(sample.covariance.diagonal()) if standardise else np.ones(len(sample.variables))
    target = sample.covariance / np.outer(scale, scale)
    variance = float(target.diagonal().mean())
    if (chosen := fixed_penalty(sample.n, penalty, delta)) is None:
        chosen = 4 * variance * math.sqrt(math.log(sample.n * len(target) ** 2) / sample.n)
    elif delta is not None:
        chosen /= sample.n
    least = checked_between(floor, "floor", 1e-12, 1) * variance
    estimate, converged = _thresholded(target, chosen / 4), True
    if at_floor := bool(np.linalg.eigvalsh(estimate)[0] < least):
        estimate, converged = _above_floor(target, chosen / 4, least)
    return CovarianceLasso(sample.variables, estimate * np.outer(scale, scale), chosen, at_floor, converged)
