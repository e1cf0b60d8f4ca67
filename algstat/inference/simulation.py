"""Simulated contests between two models, in seeded batches that give one result on any number of workers."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np

from ..answers import Undecided
from ..errors import ModelError
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from .fitters.parts import BATCH_ENTRIES
from .fitters.spectral import Spectral
from .pairs import Contest, Pair
from .rules import TIE, Judge, misfits
from .tasks import run_tasks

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
        return float(wins(self.statistics).mean())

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


def wins(statistics: np.ndarray) -> np.ndarray:
    """One where a has the lower deviance, and a half for a tie."""
    return np.asarray((statistics > TIE) + (np.abs(statistics) <= TIE) / 2)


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
        judge = Judge(pair, statistic, data, n, adjusted, contest)
        deviances = 2 * n * np.array([fit.loss for fit in contest.fits])
        # A periodogram is no saturated fit, so it gives no test.
        has_test = not isinstance(pair.whole, Spectral)
        is_open = converged & ~(has_test & misfits(deviances, pair.degrees_of_freedom, judge.correction, alpha))
        for ruling in (judge.ruling(rule, alpha) for rule in rules):
            is_chosen = is_open & (ruling.p_values < alpha) & (ruling.against_favoured >= alpha)
            rows.append(is_chosen * (1 - 2 * ruling.favoured))
    return np.array(rows)


def batch_size(pair: Pair) -> int:
    """It depends on the pair alone, since the batches' seeds decide the result."""
    if isinstance(pair.whole, Spectral):
        return 50
    largest = max(sum(part.dimension for part in parts) for parts in pair.own) + 1
    return max(min(LARGEST_BATCH, BATCH_ENTRIES // (largest * pair.whole.size)), 1)


def in_batches(
    task: Callable[[int, np.random.Generator], np.ndarray], replicates: int, batch: int, seed: int, n_jobs: int | None
) -> np.ndarray:
    """The columns that `task(count, rng)` gives for each batch, in order."""
    counts = [min(batch, replicates - start) for start in range(0, replicates, batch)]
    tasks = [(count, np.random.default_rng([seed, index])) for index, count in enumerate(counts)]
    return np.concatenate(run_tasks(task, tasks, "simulating", n_jobs), 1)


def summarised(columns: np.ndarray, n: float, seed: int, rules: Sequence[str], alpha: float) -> Simulation:
    statistics, converged, *choices = columns
    shares = {r: (float(np.mean(c > 0)), float(np.mean(c < 0))) for r, c in zip(rules, choices, strict=True)}
    return Simulation(n, seed, statistics, int(np.sum(converged == 0)), alpha, shares)
