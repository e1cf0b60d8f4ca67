"""Data, reduced to what a likelihood needs: a covariance matrix, or the distinct rows of a table with their counts."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..models.spaces.factors import require_cells
from .matrices import outer_scale

Names = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class GaussianSample:
    """The covariance about the mean, with divisor n, after `adjusted` covariates have been regressed out."""

    variables: Names
    covariance: np.ndarray
    n: float
    adjusted: int = 0

    @property
    def spent(self) -> int:
        """The number of variables and covariates."""
        return len(self.variables) + self.adjusted

    @cached_property
    def _position(self) -> dict[str, int]:
        return {name: index for index, name in enumerate(self.variables)}

    def margin(self, names: Sequence[str]) -> np.ndarray:
        index = np.array([self._position[name] for name in names], int)
        return self.covariance.take(index, 0).take(index, 1)

    def standardised(self) -> "GaussianSample":
        return GaussianSample(self.variables, self.covariance / outer_scale(self.covariance), self.n, self.adjusted)


@dataclass(frozen=True, eq=False)
class TableSample:
    """The distinct rows that were seen, as level indices, and how often. It needs no joint table."""

    levels: Mapping[str, int]
    rows: np.ndarray
    counts: np.ndarray
    level_names: Mapping[str, Sequence[str]] = field(default_factory=dict)

    @property
    def variables(self) -> Names:
        return tuple(self.levels)

    @cached_property
    def n(self) -> float:
        return float(self.counts.sum())

    @cached_property
    def _columns(self) -> dict[str, np.ndarray]:
        return dict(zip(self.levels, np.ascontiguousarray(self.rows.T), strict=True))

    def cells(self, names: Sequence[str]) -> np.ndarray:
        """Where each row falls in the flattened table of these variables."""
        shape = [self.levels[name] for name in names]
        require_cells(math.prod(shape))
        return np.ravel_multi_index([self._columns[name] for name in names], shape)

    def margin(self, names: Sequence[str]) -> np.ndarray:
        """The table of proportions of some variables."""
        shape = [self.levels[name] for name in names]
        return np.bincount(self.cells(names), self.counts, math.prod(shape)).reshape(shape) / self.n


@dataclass(frozen=True, eq=False)
class SeriesSample:
    """A time series, less its average, and divided by `scale`."""

    values: np.ndarray
    scale: float

    @property
    def n(self) -> float:
        return float(len(self.values))

    def margin(self, names: Sequence[str]) -> np.ndarray:
        from .fitters.spectral import binned_periodogram

        return binned_periodogram(self.values[None])[0]


Sample = GaussianSample | TableSample | SeriesSample
