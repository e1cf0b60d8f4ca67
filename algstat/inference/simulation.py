"""Simulated contests between two models, in seeded batches that give one result on any number of workers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ..answers import Undecided
from ..errors import ModelError
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from .arguments import checked_count, checked_level, one_or_several
from .fitters.parts import BATCH_ENTRIES
from .fitters.spectral import Spectral
from .pairs import Contest, Pair
from .rules import TIE, Judge, check_rule, inflation, misfits
from .tasks import streamed

if TYPE_CHECKING:
    import pandas

MAX_REPLICATES = 10**8
MAX_SAMPLE_SIZE = 1e20
LARGEST_BATCH = 1250
DEVIANCE_TOLERANCE = 1e-7


@dataclass(frozen=True, eq=False, repr=False)
class Simulation(Displayed):
    """`statistics` holds b's deviance less a's for each replicate. `choices` maps a rule to its shares of a and b."""

    n: float
    seed: int
    statistics: np.ndarray
    unconverged: int
    alpha: float
    choices: Mapping[str, tuple[float, float]]

    @property
    def replicates(self) -> int:
        return len(self.statistics)

    @property
    def accuracy(self) -> float:
        """The share of replicates in which a has the lower deviance. A tie counts half."""
        won, not_lost = np.count_nonzero(self.statistics > TIE), np.count_nonzero(self.statistics >= -TIE)
        return int(won + not_lost) / 2 / self.replicates

    @property
    def standard_error(self) -> float:
        return math.sqrt(self.accuracy * (1 - self.accuracy) / self.replicates)

    def _first_rule(self) -> tuple[float, float]:
        if not self.choices:
            raise ModelError("No rule was simulated. Pass rule='auto' to simulate.")
        return next(iter(self.choices.values()))

    @property
    def power(self) -> float:
        """The share of replicates in which the first rule chose a, the true model."""
        return self._first_rule()[0]

    @property
    def size(self) -> float:
        """The share of replicates in which the first rule chose b."""
        return self._first_rule()[1]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame({"statistic": self.statistics})

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"{self.replicates:,} simulated samples of size {shown_size(self.n)}")
        yield Table([("accuracy", f"{self.accuracy:.3f} (standard error {self.standard_error:.3f})")])
        if self.choices:
            rows = [(rule, *shares) for rule, shares in self.choices.items()]
            yield Table(rows, (f"rule, at level {self.alpha:g}", "chooses a", "chooses b"))
        if self.unconverged:
            yield Paragraph(f"A fit did not converge in {self.unconverged:,} replicates.")


def least_simulated(pair: Pair) -> int:
    return max(len(pair.whole.names), 2) + 1


def shown_size(n: float | Undecided) -> str:
    if isinstance(n, Undecided):
        return "undecided"
    return "no n is enough" if n == math.inf else f"{n:,.0f}" if n < 1e12 else f"{n:.3g}"


def judged(
    pair: Pair,
    data: np.ndarray,
    n: float,
    rules: Sequence[str],
    alpha: float,
    near: Contest | None = None,
    adjusted: int = 0,
) -> np.ndarray:
    """A column for each data set: the statistic, whether both fits converged, and each rule's choice (1, -1 or 0)."""
    contest = pair.contest(data, max(DEVIANCE_TOLERANCE / (2 * n), 1e-27), near)
    statistic = 2 * n * contest.gap * (not all(pair.included))
    converged = contest.fits[0].converged & contest.fits[1].converged
    rows = [statistic, converged]
    if rules:
        codimensions = pair.codimensions_at(map(zip, pair.parts, contest.pieces), len(data))
        judge = Judge(pair, statistic, codimensions, data, n, adjusted, contest)
        deviances = 2 * n * np.array([fit.loss for fit in contest.fits])
        # A periodogram is no saturated fit, so it gives no test.
        has_test = not isinstance(pair.whole, Spectral)
        correction = inflation(pair.whole, judge.fitted, n, adjusted)
        degrees = codimensions + np.subtract(pair.degrees_of_freedom, pair.codimensions, dtype=float)[:, None]
        is_open = converged & ~(has_test & misfits(deviances, degrees, correction, alpha))
        for ruling in (judge.ruling(rule, alpha) for rule in rules):
            is_chosen = is_open & (ruling.p_values < alpha) & (ruling.against_favoured >= alpha)
            rows.append(is_chosen * (1 - 2 * ruling.favoured))
    return np.array(rows)


def batch_size(pair: Pair) -> int:
    """It depends on the pair alone, since the batches' seeds decide the result."""
    if isinstance(pair.whole, Spectral):
        return 50
    return max(min(LARGEST_BATCH, BATCH_ENTRIES // (pair.tangent_entries + pair.whole.size)), 1)


@dataclass(frozen=True)
class Design:
    """What a simulation does with its samples, checked."""

    replicates: int
    seed: int
    rules: tuple[str, ...]
    alpha: float

    @classmethod
    def checked(cls, pair: Pair, replicates: Any, seed: Any, rules: Any, alpha: Any) -> "Design":
        rules = tuple(one_or_several(rules))
        for rule in rules:
            check_rule(pair, rule)
        count = checked_count(replicates, "replicates", 1, MAX_REPLICATES)
        return cls(count, checked_count(seed, "seed", 0), rules, checked_level(alpha))

    def run(
        self, task: Callable[[int, np.random.Generator], np.ndarray], n: float, batch: int, n_jobs: int | None
    ) -> Simulation:
        """`task(count, rng)` draws a batch and returns it `judged`. Of each replicate only the statistic is kept."""
        starts = range(0, self.replicates, batch)
        tasks = ((min(batch, self.replicates - s), np.random.default_rng([self.seed, s // batch])) for s in starts)
        statistics, unconverged, tallies = np.empty(self.replicates), 0, np.zeros((len(self.rules), 2))
        with closing(streamed(task, tasks, len(starts), "simulating", n_jobs)) as results:
            for start, rows in zip(starts, results, strict=True):
                statistics[start : start + batch] = rows[0]
                unconverged += int((rows[1] == 0).sum())
                tallies += (rows[2:, :, None] == (1, -1)).sum(1)
        shares = map(tuple, (tallies / self.replicates).tolist())
        return Simulation(n, self.seed, statistics, unconverged, self.alpha, dict(zip(self.rules, shares, strict=True)))
