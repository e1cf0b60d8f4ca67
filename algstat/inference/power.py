"""How much data it takes to tell two models apart."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np

from ..answers import Undecided
from ..errors import LimitError, ModelError
from ..models import Model, Point
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from ..progress import progress
from .arguments import checked_between, checked_level, checked_size
from .divergences import deviations_at, distribution_at, member, relabelled, solved_at
from .fitters.plans import plan
from .fitting import FINEST_DIVERGENCE, point_of
from .likelihoods import Gaussian, Multinomial
from .pairs import Contest, Pair
from .pilots import Pilot
from .predictions import Prediction, least_size
from .simulation import (
    MAX_SAMPLE_SIZE,
    Design,
    Simulation,
    batch_size,
    judged,
    least_simulated,
    shown_size,
)

if TYPE_CHECKING:
    import pandas

TARGETS = (0.7, 0.8, 0.9, 0.95, 0.99)
# A smaller divergence is rounding.
NEGLIGIBLE = 1e-25


def distinguish(a: Model, b: Model, truth: Any = None) -> "Distinction":
    """How hard it is to tell a from b when the data come from `truth`, a point of a.

    Predictions use the limit law of the difference of deviances, from the KL projection of the truth onto b, the
    models' dimensions and the angles between them. `simulate` gives the finite-sample figures. Where a
    model may be singular, each prediction is checked by a small simulation, and replaced if it fails.

    >>> from algstat import gaussian
    >>> a, b = gaussian("1 <-> 2 <-> 3 <-> 4; 2 -> 4"), gaussian("1 <-> 2 <-> 3 -> 4; 2 -> 4")
    >>> d = distinguish(a, b, a.point({"1 <-> 2": 0.1, "2 <-> 3": 0.1, "3 <-> 4": 0.1, "2 -> 4": 0.5}))
    >>> round(d.accuracy(1_024_000), 2)
    0.7
    """
    pair = Pair(a, b)
    point = member(pair.models[0], truth, "truth")
    local = distribution_at(pair.models[0], point, pair.whole)
    if isinstance(pair.whole, Multinomial) and not local.all():
        local = np.maximum(local, 1e-300)
    contest = pair.contest(local, FINEST_DIVERGENCE)
    kl = float(contest.fits[1].loss[0])
    if not math.isfinite(kl):
        raise ModelError("No distribution in the second model was found, so it may be empty.")
    is_inside = kl < NEGLIGIBLE or (kl < 1e-12 and pair.included[0])
    return Distinction(a, b, point, 0.0 if is_inside else kl, bool(contest.fits[1].converged[0]), pair, local, contest)


def number_or_nan(value: float | Undecided) -> float:
    """A prediction as tables and plots hold it."""
    return math.nan if isinstance(value, Undecided) else value


@dataclass(frozen=True, eq=False, repr=False)
class Distinction(Displayed):
    """The result of `distinguish`. `kl` is the least divergence from the truth to b, for one observation."""

    a: Model
    b: Model
    truth: Point
    kl: float
    converged: bool
    _pair: Pair = field(repr=False)
    _local: np.ndarray = field(repr=False)
    _contest: Contest = field(repr=False)

    @cached_property
    def projection(self) -> Point:
        """The point of b that is nearest to the truth in KL divergence."""
        a, b = self._pair.models
        return point_of(b, solved_at(a, relabelled(self.truth, b.space), plan(b)), deviations_at(self.truth))

    @cached_property
    def hellinger(self) -> float:
        """The Hellinger distance from the truth to its projection."""
        whole = self._pair.whole
        squared = whole.squared_hellinger(self._local, whole.inverted(self._contest.fits[1].kernel))[0]
        return math.sqrt(max(squared, 0)) if self.kl else 0.0

    def error_bounds(self, n: float) -> tuple[float, float]:
        """Bounds on the least sum of the two errors of any test of the truth against its projection, 1 - TV."""
        affinity = math.exp(checked_size(n) * math.log1p(-(self.hellinger**2)))
        return affinity**2 / (1 + math.sqrt(1 - affinity**2)), affinity

    def best_accuracy(self, n: float) -> tuple[float, float]:
        """Bounds on the accuracy of the best possible test, averaged over the truth and its projection."""
        lower, upper = self.error_bounds(n)
        return 1 - upper / 2, 1 - lower / 2

    @cached_property
    def _limit(self) -> Prediction:
        return Prediction.at(self._pair, self._local, self._contest, self.kl)

    @property
    def sines(self) -> tuple[float, ...]:
        """The sines of the Fisher angles at which the models cross, near the truth."""
        return tuple(self._limit.sines.tolist())

    @property
    def is_smooth(self) -> bool:
        """Whether both models are known to be smooth. If not, each prediction is checked by a small simulation."""
        return self._pair.is_smooth

    @cached_property
    def _pilot(self) -> Pilot:
        return Pilot(self._pair, self._local, self._contest)

    def accuracy(self, n: float) -> float | Undecided:
        """The predicted chance that a has the lower deviance. A tie counts half.

        It can be `Undecided` only if a model may be singular, and simulation cannot check the prediction.
        """
        predicted = self._limit.accuracy(n := checked_size(n))
        return predicted if self.is_smooth else self._pilot.chance(predicted, n, None)

    def power(self, n: float, alpha: float = 0.05) -> float | Undecided:
        """The predicted chance that `select`, with its default rule, chooses a. It is checked as `accuracy` is."""
        predicted = self._limit.power(alpha := checked_level(alpha))(n := checked_size(n))
        return predicted if self.is_smooth or self._pair.included[0] else self._pilot.chance(predicted, n, alpha)

    def sample_size(
        self, accuracy: float | None = None, *, power: float | None = None, alpha: float = 0.05
    ) -> float | Undecided:
        """The least n for a wanted `accuracy`, or for `select` to choose a with a wanted `power`.

        It is `math.inf` where no n is enough: if the truth lies in b too, or for a power above 1 - alpha / 10.
        If a model may be singular, it is an n at which a small simulation meets the target, or else `Undecided`.
        """
        if (accuracy is None) == (power is None):
            raise ModelError("Give either accuracy= or power=.")
        level = None if power is None else checked_level(alpha)
        name, wanted = ("accuracy", accuracy) if power is None else ("power", power)
        target = checked_between(wanted, name, 0, 1, closed=True)
        predicted = self._limit_size(target, level)
        if self.is_smooth or target == 1:
            return predicted
        if not self.kl and level is None:
            return self._pilot.size_within_both(predicted, target, self._smallest)
        return predicted if predicted == math.inf else self._pilot.size(predicted, target, level, self._smallest)

    def _limit_size(self, target: float, alpha: float | None) -> float:
        """By the limit law: the n for an accuracy or, given `alpha`, for a power."""
        chance = self._limit.accuracy if alpha is None else self._limit.power(alpha)
        if not self.kl:
            return self._smallest if chance(MAX_SAMPLE_SIZE) >= target else math.inf
        return math.inf if target == 1 else least_size(chance, target, self._smallest, 1 / (2 * self.kl))

    @property
    def _smallest(self) -> int:
        return len(self.a.variables) + 1 if isinstance(self._pair.whole, Gaussian) else 3

    @cached_property
    def leading_term(self) -> Any:
        """The leading term of KL near complete independence, as a SymPy formula in a's free coordinates."""
        from .leading_term import leading_term

        return leading_term(self.a, self.b)

    def simulate(
        self,
        n: float,
        replicates: int = 2500,
        seed: int = 0,
        *,
        rule: str | Sequence[str] = (),
        alpha: float = 0.05,
        n_jobs: int | None = None,
    ) -> Simulation:
        """Fit both models to simulated samples of size n, and apply any rules of `select` that `rule` names.

        `n_jobs` is joblib's, and `joblib.parallel_config` chooses the backend. Neither changes the result.
        """
        n = checked_size(n, least_simulated(self._pair))
        if n > MAX_SAMPLE_SIZE:
            raise LimitError(f"Floats cannot resolve a sample of size {n:g}: the limit is {MAX_SAMPLE_SIZE:g}.")
        design = Design.checked(self._pair, replicates, seed, rule, alpha)
        task = partial(_replicates, self._pair, self._local, self._contest, n, design)
        return design.run(task, n, batch_size(self._pair), n_jobs)

    def _rows(self, alpha: float, *, checked: bool = True) -> list[tuple[float, float | Undecided, float | Undecided]]:
        if self.is_smooth or not checked:
            return [(t, self._limit_size(t, None), self._limit_size(t, alpha)) for t in TARGETS]
        targets = progress(TARGETS, "sample sizes")
        return [(t, self.sample_size(accuracy=t), self.sample_size(power=t, alpha=alpha)) for t in targets]

    def to_frame(self, alpha: float = 0.05) -> "pandas.DataFrame":
        """The sample sizes for some wanted accuracies and powers. One that is undecided is NaN."""
        import pandas

        rows = [[number_or_nan(value) for value in row] for row in self._rows(checked_level(alpha))]
        return pandas.DataFrame(rows, columns=["target", "n for accuracy", "n for power"])

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Telling a from b, when the truth lies in a")
        yield Table([("KL divergence to b", self.kl), ("Hellinger distance", self.hellinger)])
        if not self.kl:
            yield Paragraph("The truth lies in b too, as far as floats can tell, so no sample size is enough.")
            return
        sizes = self._rows(0.05, checked=not brief)
        rows = [(target, shown_size(first), shown_size(second)) for target, first, second in sizes]
        yield Table(rows, ("chance", "n for a to have the lower deviance", "n for select to choose a at level 0.05"))
        if not self.converged:
            yield Paragraph("The projection onto b did not converge, so these sample sizes may be too small.")
        if unsettled := [size for row in sizes for size in row if isinstance(size, Undecided)]:
            yield Paragraph(f"Undecided: {unsettled[0].reason}.")
        elif not self.is_smooth and brief:
            yield Paragraph(
                "A model may be singular, and these sizes are from the limit law alone, which can then be far off. "
                "sample_size() and to_frame() check them by simulation."
            )
        elif not self.is_smooth:
            yield Paragraph("A model may be singular, so each sample size was checked or corrected by simulation.")


def _replicates(
    pair: Pair, truth: np.ndarray, near: Contest, n: float, design: Design, count: int, rng: np.random.Generator
) -> np.ndarray:
    return judged(pair, pair.whole.drawn(truth[0], n, count, rng), n, design.rules, design.alpha, near)
