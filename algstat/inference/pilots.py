"""Small seeded simulations that check the limit law, and correct it, where a model may be singular.

Samples are cheap and fits are dear. So each round draws many samples, ranks them by the statistic that flat models
would give, and fits evenly spaced ones. That is unbiased whatever the models' shape. Where they are nearly flat the
ranking foretells each outcome, and one round is precise enough.
"""

import math
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from ..answers import Undecided
from ..progress import progress
from .fitters.parts import BATCH_ENTRIES
from .fitters.spectral import Spectral
from .pairs import Contest, Pair
from .rules import TIE
from .simulation import MAX_SAMPLE_SIZE, batch_size, judged, least_simulated

FITS_PER_ROUND = 100
DRAWS_PER_FIT = 20
STANDARD_ERROR = 0.015
# The limit law's figure stands if the simulated one is this close.
AGREEMENT = 0.025
# The share of outcomes that may rest on a fit that did not converge, and the divergence by which such a fit may err.
MOST_DOUBTFUL = 0.1
UNCONVERGED_ERROR = 1e-4
SEARCH_STEPS = 6
# Chances have reached their limits by this n, if the truth lies in both models.
LARGE_SAMPLE = 1e6
_SEED = 2**32


def undecided(cause: str, estimate: float) -> Undecided:
    return Undecided(f"a model may be singular, and {cause}. Call simulate at the n that you plan", estimate=estimate)


class Pilot:
    """The chance that a has the lower deviance or, given `alpha`, that `select` chooses it."""

    def __init__(self, pair: Pair, truth: np.ndarray, near: Contest) -> None:
        self.pair, self.truth, self.near = pair, truth, near
        self._known: dict[tuple[float, float | None], float | str] = {}

    @cached_property
    def _planes(self) -> list[tuple[np.ndarray, np.ndarray, np.ndarray]]:
        """Each model's fit to the truth, as a kernel and as a distribution, and a basis of its tangent space there."""
        centres = [self.pair.whole.inverted(fit.kernel) for fit in self.near.fits]
        return [
            (fit.kernel, centre, self.pair.tangents(self.near, centre)[0][side][0])
            for side, (fit, centre) in enumerate(zip(self.near.fits, centres, strict=True))
        ]

    def _flat_gap(self, data: np.ndarray) -> np.ndarray:
        """The divergence to b less that to a, after one step of scoring from each model's fit to the truth."""
        whole, losses = self.pair.whole, []
        with np.errstate(all="ignore"):
            for kernel, centre, basis in self._planes:
                residuals = whole.whitened(whole.scores(centre, (data - centre)[None]), whole.names, centre)[0]
                losses.append(whole.divergence(data, kernel) - ((residuals @ basis.T) ** 2).sum(1) / 2)
            return losses[1] - losses[0]

    @cached_property
    def _stride(self) -> int:
        # A series costs nearly as much to draw as to fit.
        wanted = DRAWS_PER_FIT // 4 if isinstance(self.pair.whole, Spectral) else DRAWS_PER_FIT
        return max(min(wanted, BATCH_ENTRIES // (FITS_PER_ROUND * self.pair.whole.size)), 1)

    def _spread(self, n: float, index: int) -> np.ndarray:
        """The samples that one round fits, in order of rank."""
        rng, stride = np.random.default_rng([_SEED, index]), self._stride
        pool = np.concatenate([self.pair.whole.drawn(self.truth[0], n, FITS_PER_ROUND, rng) for _ in range(stride)])
        return pool[np.argsort(self._flat_gap(pool))[rng.integers(stride) :: stride]]

    def _outcomes(self, n: float, alpha: float | None, rounds: range) -> np.ndarray:
        """The outcomes, and which of them rest on a fit that did not converge, each with a row for a round."""
        rules, batch = ("auto",) if alpha else (), batch_size(self.pair) * (1 + isinstance(self.pair.whole, Spectral))
        # Rounds are fitted together, since a batch takes as many steps as its slowest fit.
        together, columns = max(batch // FITS_PER_ROUND, 1), []
        for start in progress(range(0, len(rounds), together), "simulating"):
            data = np.concatenate([self._spread(n, index) for index in rounds[start : start + together]])
            for part in np.array_split(data, math.ceil(len(data) / batch)):
                columns.append(judged(self.pair, part, n, rules, alpha or 0, self.near))
        statistics, converged, *choices = np.concatenate(columns, 1).reshape(-1, len(rounds), FITS_PER_ROUND)
        is_doubtful = (converged == 0) & (bool(choices) | (np.abs(statistics) < 2 * n * UNCONVERGED_ERROR))
        wins = choices[0] > 0 if choices else (statistics > TIE) + (np.abs(statistics) <= TIE) / 2
        return np.array([wins, is_doubtful], float)

    def _rounds_needed(self, outcomes: np.ndarray) -> int:
        # Differences of neighbours give the variance within strata; one more allows for what a round can miss.
        within = ((np.diff(outcomes) ** 2).sum() + 1) / (2 * outcomes.size)
        variance = within + (outcomes.var() - within) / self._stride
        return math.ceil(min(variance, 0.25) / STANDARD_ERROR**2 / FITS_PER_ROUND)

    def _run(self, n: float, alpha: float | None) -> float | str:
        if not least_simulated(self.pair) <= n <= MAX_SAMPLE_SIZE:
            return f"a sample of size {n:g} cannot be simulated"
        outcomes, doubts = np.zeros((2, 0, FITS_PER_ROUND))
        needed = 1
        while len(outcomes) < needed:
            outcomes, doubts = np.concatenate(
                [[outcomes, doubts], self._outcomes(n, alpha, range(len(outcomes), needed))], 1
            )
            if doubts.mean() > MOST_DOUBTFUL:
                return f"a fit did not converge in {doubts.mean():.0%} of simulated samples of size {n:,.0f}"
            needed = self._rounds_needed(outcomes)
        return round(float(outcomes.mean()), 3)

    def _simulated(self, n: float, alpha: float | None) -> float | str:
        """The chance, or why it is unknown."""
        if (n, alpha) not in self._known:
            self._known[n, alpha] = self._run(n, alpha)
        return self._known[n, alpha]

    def chance(self, predicted: float, n: float, alpha: float | None) -> float | Undecided:
        """The prediction if simulation bears it out, and otherwise the simulated chance."""
        found = self._simulated(n, alpha)
        if isinstance(found, str):
            return undecided(found, predicted)
        return predicted if abs(found - predicted) <= AGREEMENT else found

    def size(self, predicted: float, target: float, alpha: float | None, smallest: int) -> float | Undecided:
        """An n at which the simulated chance is the target, by a search from the predicted one."""
        smallest = max(smallest, least_simulated(self.pair))
        if alpha is None and self.pair.included[1]:
            # The larger model loses nothing but ties, which may be rare at every n.
            first = self._simulated(smallest, None)
            if not isinstance(first, str) and first >= target:
                return smallest
        n = max(math.ceil(predicted), smallest)
        tried: dict[bool, tuple[float, float]] = {}
        for step in range(SEARCH_STEPS):
            found = self._simulated(n, alpha)
            if isinstance(found, str):
                return undecided(found, predicted)
            if abs(found - target) <= AGREEMENT or (found > target and n == smallest):
                return n
            miss = float(np.subtract(*ndtri(np.clip([found, target], 0.005, 0.995))))
            tried[found > target] = math.log(n), miss
            if len(tried) == 2:
                (low, below), (high, above) = tried[False], tried[True]
                n = math.ceil(math.exp(low + (high - low) * below / (below - above)))
            else:
                # A chance rises by about one normal score as n grows by e, or more slowly: so the steps grow.
                n = max(math.ceil(n * math.exp(np.clip(-miss * 2**step, -1.5, 1.5))), smallest)
        return undecided(f"no simulated sample size gave a chance near {target:g}", predicted)

    def size_within_both(self, predicted: float, target: float, smallest: int) -> float | Undecided:
        """The n for an accuracy where the truth lies in both models, so that more data do not help."""
        smallest = max(smallest, least_simulated(self.pair))
        limit = self._simulated(LARGE_SAMPLE, None)
        if not isinstance(limit, str) and limit < target:
            return math.inf
        first = self._simulated(smallest, None)
        if isinstance(limit, str) or isinstance(first, str) or first < target:
            return undecided("the truth lies in both models", predicted)
        return smallest
