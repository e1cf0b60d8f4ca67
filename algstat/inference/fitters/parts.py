"""A factor of a model's likelihood, and the search for its greatest value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...progress import progress
from ..likelihoods import Likelihood
from ..matrices import inverse_diagonal
from ..samples import Names

# A fit within this divergence of the data is kept. Rival maxima appear only where the model fits far worse.
CLOSE_FIT = 0.1
RESTARTS = 12
# Large parts get fewer restarts: together they may have this many entries.
RESTART_ENTRIES = 2**20
# The entries that one array of a batch may have.
BATCH_ENTRIES = 2**21

# Called as a search advances, to move a progress bar.
Tick = Callable[[], object]


@dataclass
class Solution:
    """The fits of one part to a batch of data sets."""

    kernel: np.ndarray
    parameters: np.ndarray
    converged: np.ndarray
    boundary: np.ndarray
    # The divergence from the data, by which local maxima are compared, and whether several were found.
    loss: np.ndarray
    multimodal: np.ndarray

    @classmethod
    def of(cls, kernel: np.ndarray, parameters: np.ndarray, **known: np.ndarray) -> "Solution":
        count = len(kernel)
        flags = {"converged": np.ones(count, bool), "boundary": np.zeros(count, bool), "loss": np.zeros(count)}
        return cls(kernel, parameters, multimodal=np.zeros(count, bool), **(flags | known))

    @classmethod
    def stacked(cls, solutions: Sequence["Solution"]) -> "Solution":
        return cls(*(np.concatenate([getattr(s, field.name) for s in solutions]) for field in fields(cls)))

    def __getitem__(self, rows: np.ndarray) -> "Solution":
        return Solution(*(getattr(self, field.name)[rows] for field in fields(self)))

    def __setitem__(self, rows: np.ndarray, other: "Solution") -> None:
        for field in fields(self):
            getattr(self, field.name)[rows] = getattr(other, field.name)


class Part(ABC):
    """The kernel of `heads` given `parents`, with parameters that no other part of its model has."""

    method: str
    # Its free parameters, variances included.
    dimension: int
    # Whether a theorem makes it a manifold.
    is_smooth = True

    def __init__(self, whole: Likelihood, heads: Sequence[str], parents: Sequence[str], shape: Hashable) -> None:
        """Two parts with the same variables and `shape` are the same set of kernels."""
        self.heads, self.parents = tuple(heads), tuple(parents)
        self.names: Names = self.heads + self.parents
        self.likelihood = whole.on(self.names)
        self.key = (frozenset(heads), frozenset(parents), shape)

    @abstractmethod
    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        """Fit distributions on `names`, to within `tolerance` in divergence. `near` is a fit to similar data."""

    def scores(self, solution: Solution) -> np.ndarray:
        """For each data set, scores that span the tangent space: one for each of `estimates`."""
        return np.zeros((len(solution.kernel), 0, *solution.kernel.shape[1:]))

    def estimates(self, solution: Solution) -> dict[str, float]:
        """The named parameters of the first fit."""
        return {}

    def variances(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """n times the variance of each estimate, by Fisher's information; infinite where it is not identified."""
        vectors = self.likelihood.whitened(self.scores(solution), self.names, distribution)[0]
        return inverse_diagonal(vectors @ vectors.T)


class Saturated(Part):
    """Any distribution of some variables."""

    method = "closed form"

    def __init__(self, whole: Likelihood, names: Sequence[str]) -> None:
        super().__init__(whole, names, (), "saturated")
        self.dimension = self.likelihood.dimension

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        return Solution.of(self.likelihood.inverted(data), np.zeros((len(data), 0)))


class SearchedPart(Part):
    """A part whose likelihood may have several maxima."""

    restarts = RESTARTS

    @abstractmethod
    def _start(self, data: np.ndarray, near: Solution | None) -> np.ndarray: ...

    @abstractmethod
    def _random_start(self, data: np.ndarray, rng: np.random.Generator) -> np.ndarray: ...

    @abstractmethod
    def _climb(self, data: np.ndarray, start: np.ndarray, tolerance: float, tick: Tick) -> Solution: ...

    @property
    @abstractmethod
    def _entries(self) -> int:
        """The size of the largest array that one data set needs."""

    def _is_close(self, data: np.ndarray, solution: Solution, tolerance: float) -> np.ndarray:
        """Where a fit is too good to have a rival. Near a singular point only a perfect one is."""
        return solution.loss <= (CLOSE_FIT if self.is_smooth else tolerance)

    def _climb_all(self, data: np.ndarray, start: np.ndarray, tolerance: float, tick: Tick = lambda: None) -> Solution:
        step = max(BATCH_ENTRIES // self._entries, 1)
        with np.errstate(all="ignore"):
            found = [
                self._climb(data[i : i + step], start[i : i + step], tolerance, tick) for i in range(0, len(data), step)
            ]
        return found[0] if len(found) == 1 else Solution.stacked(found)

    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        best = self._climb_all(data, self._start(data, near), tolerance)
        doubtful = np.flatnonzero(~(best.converged & self._is_close(data, best, tolerance)))
        affordable = max(RESTART_ENTRIES // self._entries, 1)
        for wanted in (self.restarts, 4 * self.restarts) if near is None else (max(self.restarts // 4, 1),):
            if not len(doubtful) or not (tries := min(wanted, affordable)):
                break
            affordable -= tries
            rng = np.random.default_rng(wanted)
            best[doubtful] = self._restarted(data[doubtful], best[doubtful], tries, rng, tolerance)
            # Where there are rival maxima, or the model is far from the data, there may be more.
            doubtful = doubtful[best.multimodal[doubtful] | (best.loss[doubtful] > 10 * CLOSE_FIT)]
        return best

    def _restarted(
        self, data: np.ndarray, known: Solution, tries: int, rng: np.random.Generator, tolerance: float
    ) -> Solution:
        repeated = np.tile(data, (tries, *[1] * (data.ndim - 1)))
        starts = self._random_start(repeated, rng)
        # The restarts advance together, so the bar counts steps. A simulation's batch has a bar of its own.
        with progress(None, f"fitting from {tries} starts", unit=" steps", disable=len(data) > 1) as bar:
            found = Solution.stacked([known, self._climb_all(repeated, starts, tolerance, bar.update)])
        loss = np.nan_to_num(found.loss, nan=np.inf, posinf=np.inf).reshape(tries + 1, -1)
        converged = found.converged.reshape(loss.shape)
        margin = 100 * tolerance + 1e-10 * np.abs(loss.min(0))
        # Of the searches that tie, the first that converged is kept.
        winner = np.where(loss <= loss.min(0) + margin, 1 + converged, 0).argmax(0)
        best = found[winner * len(data) + np.arange(len(data))]
        best.multimodal = known.multimodal | (converged & (loss > loss.min(0) + 1e-5)).any(0)
        return best
