"""A factor of a model's likelihood, and the search for its greatest value."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, fields

import numpy as np

from ...errors import LimitError
from ...graphs import Edge
from ...progress import progress
from ..likelihoods import Likelihood
from ..matrices import inverse_diagonal
from ..samples import Names

# A fit within this divergence of the data is kept. Rival maxima appear only where the model fits far worse.
CLOSE_FIT = 0.1
RESTARTS = 12
# The rounds of restarts, in multiples of the first.
ROUNDS = (1, 4, 16)
# Beyond this divergence the best maximum may be hard to find, though the restarts so far agree.
FAR_FIT = 1.0
# Maxima that differ by this much are rivals. The search goes on until it has found the greatest so many times.
DISTINCT = 1e-5
CONFIRMATIONS = 5
# Large parts get fewer restarts: together they may have this many entries.
RESTART_ENTRIES = 2**20
# The entries that one array of a batch may have.
BATCH_ENTRIES = 2**21
# Parameters times cells, or times covariances, in one part.
MAX_JACOBIAN_ENTRIES = 2**24

# Called as a search advances, to move a progress bar.
Tick = Callable[[], object]


def require_entries(entries: int) -> None:
    if entries > MAX_JACOBIAN_ENTRIES:
        raise LimitError(
            f"One factor of this model has {entries:,} derivatives, and the limit is {MAX_JACOBIAN_ENTRIES:,}. "
            "Use fewer variables or levels, or a graph with smaller districts and components."
        )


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
        """Converged, inside the model, with one maximum and no loss, but for what is `known`."""
        flags = np.zeros((2, len(kernel)), bool)
        usual = {"converged": ~flags[0], "boundary": flags[0], "multimodal": flags[1], "loss": np.zeros(len(kernel))}
        return cls(kernel, parameters, **(usual | known))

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
    # In a Gaussian part, the edge that each estimate belongs to. A loop stands for a variance or a precision.
    edges: Sequence[Edge] = ()

    def __init__(self, whole: Likelihood, heads: Sequence[str], parents: Sequence[str], shape: Hashable) -> None:
        """Two parts with the same variables and `shape` are the same set of kernels."""
        self.heads, self.parents = tuple(heads), tuple(parents)
        self.names: Names = self.heads + self.parents
        self.likelihood = whole.on(self.names)
        self.key = (frozenset(heads), frozenset(parents), shape)

    @property
    def least_dimension(self) -> int:
        """That of its smallest piece or face, so far as is known. A χ² bound must allow for the truth being there."""
        return self.dimension

    def dimension_at(self, solution: Solution) -> np.ndarray:
        """That of the piece on which each fit lies, so far as is known."""
        return np.full(len(solution.kernel), self.dimension)

    @property
    def margins(self) -> Sequence[Names]:
        """Sets of variables such that its greatest log-likelihood is a sum of terms, each from the data on one set."""
        return [self.names]

    @abstractmethod
    def solve(self, data: np.ndarray, tolerance: float, near: Solution | None = None) -> Solution:
        """Fit standardised data on `names`, to within `tolerance` in divergence. `near` is a fit to similar data."""

    def scores(self, solution: Solution) -> np.ndarray:
        """For each data set, scores that span the tangent space: one for each of `estimates`."""
        return np.zeros((len(solution.kernel), 0, *solution.kernel.shape[1:]))

    def estimates(self, solution: Solution) -> dict[str, float]:
        """The named parameters of the first fit."""
        return dict(zip(map(str, self.edges), self._values(solution).tolist(), strict=False))

    def _values(self, solution: Solution) -> np.ndarray:
        return solution.parameters[0]

    def units(self, deviations: Mapping[str, float]) -> dict[str, float]:
        """What each estimate that has a unit is multiplied by, for variables with these standard deviations."""
        powers = {"->": -1, "<->": 1}
        return {str(e): deviations.get(e.u, 1.0) ** powers[e.arrow] * deviations.get(e.v, 1.0) for e in self.edges}

    def information(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """Fisher's information about the estimates, in one observation from a distribution that has this kernel."""
        require_entries(self.dimension * self.likelihood.size)
        vectors = self.likelihood.whitened(self.scores(solution), self.names, distribution)[0]
        return vectors @ vectors.T

    def variances(self, solution: Solution, distribution: np.ndarray) -> np.ndarray:
        """n times the variance of each estimate; infinite where it is not identified."""
        return inverse_diagonal(self.information(solution, distribution))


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
    # The rounds that a fit beyond FAR_FIT always gets.
    far_rounds = 2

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
        if self._entries > BATCH_ENTRIES:
            with progress(None, "fitting", unit=" steps") as bar:
                best = self._climb_all(data, self._start(data, near), tolerance, bar.update)
        else:
            best = self._climb_all(data, self._start(data, near), tolerance)
        (doubtful,) = (~(best.converged & self._is_close(data, best, tolerance))).nonzero()
        if not len(doubtful):
            return best
        if near is None:
            best[doubtful] = self._searched(data[doubtful], best[doubtful], tolerance)
        else:
            # The search of similar data was thorough, so its result and a few more starts do.
            starts = [self._draws(data[doubtful], max(self.restarts // 4, 1))]
            starts += [near.parameters[[0] * len(doubtful)]] * self.is_smooth
            best[doubtful] = self._restarted(data[doubtful], best[doubtful], np.concatenate(starts), tolerance)[0]
        return best

    def _draws(self, data: np.ndarray, tries: int) -> np.ndarray:
        with np.errstate(all="ignore"):
            return self._random_start(np.concatenate([data] * tries), np.random.default_rng(tries))

    def _searched(self, data: np.ndarray, best: Solution, tolerance: float) -> Solution:
        """Ever larger rounds of restarts, for as long as there is a sign that a greater maximum may be left."""
        rows, hits = np.arange(len(data)), np.ones(len(data), int)
        affordable = max(RESTART_ENTRIES // self._entries, 1)
        for stage, factor in enumerate(ROUNDS):
            if not len(rows) or not (tries := min(factor * self.restarts, affordable)):
                break
            affordable -= tries
            known = best[rows]
            best[rows], new_hits = self._restarted(data[rows], known, self._draws(data[rows], tries), tolerance)
            hits[rows] = hits[rows] * (known.loss <= best.loss[rows] + DISTINCT) + new_hits
            is_rugged = best.multimodal[rows] & ((stage == 0) | (hits[rows] < CONFIRMATIONS))
            rows = rows[is_rugged | ((stage + 1 < self.far_rounds) & (best.loss[rows] > FAR_FIT))]
        # If just one search found it, others as hard to find are likely.
        best.converged &= ~best.multimodal | (hits > 1)
        return best

    def _restarted(
        self, data: np.ndarray, known: Solution, starts: np.ndarray, tolerance: float
    ) -> tuple[Solution, np.ndarray]:
        """The best of what is known and what the starts lead to, and how many of them lead to it."""
        tries = len(starts) // len(data)
        # The restarts advance together, so the bar counts steps. A simulation's batch has a bar of its own.
        with progress(None, f"fitting from {tries} starts", unit=" steps", disable=len(data) > 1) as bar:
            climbed = self._climb_all(np.concatenate([data] * tries), starts, tolerance, bar.update)
        found = Solution.stacked([known, climbed])
        loss = np.nan_to_num(found.loss, nan=np.inf, posinf=np.inf).reshape(tries + 1, -1)
        converged, least = found.converged.reshape(loss.shape), loss.min(0)
        # Of the searches that tie, the first that converged is kept.
        winner = np.where(loss <= least + 100 * tolerance + 1e-10 * np.abs(least), 1 + converged, 0).argmax(0)
        best = found[winner * len(data) + np.arange(len(data))]
        is_worse = loss > least + DISTINCT
        best.multimodal = known.multimodal | (converged & is_worse).any(0)
        return best, (~is_worse[1:]).sum(0)
