"""How much data it takes to tell two models apart."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri

from ..answers import Undecided
from ..errors import LimitError, ModelError
from ..models import Model, Point
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from ..progress import progress
from .arguments import checked_between, checked_count, checked_level, checked_size
from .divergences import distribution_at, member
from .fitters.plans import plan
from .fitting import FINEST_DIVERGENCE, point_of
from .laws import LimitLaw, envelope_critical
from .likelihoods import Gaussian, Multinomial
from .pairs import Contest, Pair
from .pilots import Pilot
from .rules import MAX_TANGENT_ENTRIES, MISFIT_SHARE, SPARSE_SHARE, check_rule, inflation
from .simulation import (
    MAX_REPLICATES,
    MAX_SAMPLE_SIZE,
    Simulation,
    batch_size,
    in_batches,
    judged,
    least_simulated,
    shown_size,
    summarised,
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
    local = pair.standardised(distribution_at(pair.models[0], point, pair.whole))
    if isinstance(pair.whole, Multinomial) and not local.all():
        local = np.maximum(local, 1e-300)
    contest = pair.contest(local, FINEST_DIVERGENCE)
    kl = float(contest.fits[1].loss[0])
    if not math.isfinite(kl):
        raise ModelError("No distribution in the second model was found, so it may be empty.")
    is_inside = kl < NEGLIGIBLE or (kl < 1e-12 and pair.included[0])
    return Distinction(a, b, point, 0.0 if is_inside else kl, bool(contest.fits[1].converged[0]), pair, local, contest)


def least_size(chance: Callable[[float], float], target: float, smallest: float, unit: float) -> float:
    """The least whole n from which `chance(n)` stays at the target or above. It is sure to be near one at 1e6 units."""
    high = max(1e6 * unit, smallest)
    if chance(high) < target:
        return math.inf
    low = max(min(high, 1e3 * unit), smallest)
    while chance(low) >= target:
        if low <= smallest:
            return math.ceil(smallest)
        low, high = (low / 2.5 if low > max(unit * 1e-6, 2.5 * smallest) else smallest), low
    return math.ceil(math.exp(brentq(lambda log: chance(math.exp(log)) - target, math.log(low), math.log(high))))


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
        solved = [(p, p.solve(distribution_at(a, self.truth, p.likelihood), FINEST_DIVERGENCE)) for p in plan(b)]
        return point_of(b, solved)

    @cached_property
    def _nearest(self) -> np.ndarray:
        return self._pair.whole.inverted(self._contest.fits[1].kernel)

    @cached_property
    def hellinger(self) -> float:
        """The Hellinger distance from the truth to its projection."""
        squared = self._pair.whole.squared_hellinger(self._local, self._nearest)[0]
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
    def _geometry(self) -> tuple[LimitLaw, np.ndarray, bool]:
        """The limit law for one observation; the sines that `select` would estimate; and whether it would use them."""
        pair, contest, local = self._pair, self._contest, self._local
        if pair.has_union:
            pair = pair.resolved(contest)
            local = self._pair.whole.margin(local, pair.whole.names)
            contest = pair.contest(local, FINEST_DIVERGENCE)
        whole, extra = pair.whole, max(pair.excess, 0)
        if any(pair.included) and pair.is_smooth:
            return LimitLaw(np.zeros(0), np.zeros(0), pair.excess, 2 * self.kl * bool(extra)), np.zeros(0), False
        if max(sum(part.dimension for part in parts) for parts in pair.own) * whole.size > 4 * MAX_TANGENT_ENTRIES:
            raise LimitError(f"The models differ on {len(whole.names)} variables: too many to find their angles.")
        nearest = whole.inverted(contest.fits[1].kernel)
        bases, regular = pair.tangents(contest, nearest)
        own, other = bases[0][0], bases[1][0]
        # The directions in which a leaves b: first those that b has no counterpart of, then one for each angle.
        _, sines, normals = np.linalg.svd(own - own @ other.T @ other, full_matrices=False)
        direction = whole.whitened(whole.scores(nearest, (local - nearest)[:, None]), whole.names, nearest)[0, 0]
        shares = (normals @ direction) ** 2 / (direction @ direction + 1e-300)
        count = min(pair.codimensions)
        kept = slice(extra, extra + count)
        shares, sines = shares * (sines > 1e-9), np.minimum(sines, 1)
        offsets = np.r_[shares[kept], max(1 - shares[: extra + count].sum(), 0)]
        law = LimitLaw(np.r_[sines[kept], 0], offsets, pair.excess, float(shares[:extra].sum()))
        return law.scaled(2 * self.kl), pair.sines(bases)[0], bool(regular[0]) and self._pair.is_smooth

    @property
    def sines(self) -> tuple[float, ...]:
        """The sines of the Fisher angles at which the models cross, near the truth."""
        return tuple(self._geometry[1].tolist())

    @property
    def is_smooth(self) -> bool:
        """Whether both models are known to be smooth. If not, each prediction is checked by a small simulation."""
        return self._pair.is_smooth

    @cached_property
    def _pilot(self) -> Pilot:
        return Pilot(self._pair, self._local, self._contest)

    def _limit_accuracy(self, n: float) -> float:
        return 1 - self._geometry[0].scaled(n).cdf(0)

    def accuracy(self, n: float) -> float | Undecided:
        """The predicted chance that a has the lower deviance. A tie counts half.

        It can be `Undecided` only if a model may be singular, and simulation cannot check the prediction.
        """
        predicted = self._limit_accuracy(n := checked_size(n))
        return predicted if self.is_smooth else self._pilot.chance(predicted, n, None)

    def _power_curve(self, alpha: float) -> Callable[[float], float]:
        pair, (law, sines, has_angles) = self._pair, self._geometry
        if pair.included[0]:
            return lambda n: 0.0
        bound = float(chdtri(max(pair.codimensions[1], 1), alpha))
        critical = envelope_critical(alpha, sines, -pair.excess) if has_angles else bound
        table = (self._local + self._nearest) / 2 if isinstance(pair.whole, Multinomial) else None

        def power(n: float) -> float:
            factor = float(inflation(pair.whole, table, n)[0])
            is_sparse = table is not None and np.mean(n * table < 1) > SPARSE_SHARE and pair.codimensions != (1, 1)
            threshold = critical * factor + (factor - 1) * (sines**2).sum() if has_angles else bound * factor
            # The true model now and then fails its own test of fit, and the verdict is then that neither fits.
            spared = 1 - MISFIT_SHARE * alpha * bool(pair.degrees_of_freedom[0])
            return (1 - law.scaled(n).cdf(bound * factor if is_sparse else threshold)) * spared

        return power

    def power(self, n: float, alpha: float = 0.05) -> float | Undecided:
        """The predicted chance that `select`, with its default rule, chooses a. It is checked as `accuracy` is."""
        predicted = self._power_curve(alpha := checked_level(alpha))(n := checked_size(n))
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
        chance: Callable[[float], float]
        if power is None:
            level = None
            chance, target = self._limit_accuracy, checked_between(accuracy, "accuracy", 0, 1, closed=True)
        else:
            level = checked_level(alpha)
            chance, target = self._power_curve(level), checked_between(power, "power", 0, 1, closed=True)
        if not self.kl or target == 1:
            predicted = self._smallest if chance(MAX_SAMPLE_SIZE) >= target and not self.kl else math.inf
        else:
            predicted = least_size(chance, target, self._smallest, 1 / (2 * self.kl))
        if self.is_smooth or target == 1:
            return predicted
        if not self.kl and level is None:
            return self._pilot.size_within_both(predicted, target, self._smallest)
        return predicted if predicted == math.inf else self._pilot.size(predicted, target, level, self._smallest)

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
        n, alpha = checked_size(n, least_simulated(self._pair)), checked_level(alpha)
        if n > MAX_SAMPLE_SIZE:
            raise LimitError(f"Floats cannot resolve a sample of size {n:g}: the limit is {MAX_SAMPLE_SIZE:g}.")
        replicates, seed = checked_count(replicates, "replicates", 1, MAX_REPLICATES), checked_count(seed, "seed", 0)
        rules = tuple(rule) if isinstance(rule, list | tuple) else (rule,)
        for name in rules:
            check_rule(self._pair, name)
        task = partial(_replicates, self._pair, self._local, self._contest, n, rules, alpha)
        return summarised(in_batches(task, replicates, batch_size(self._pair), seed, n_jobs), n, seed, rules, alpha)

    def _rows(self, alpha: float = 0.05) -> list[tuple[float, float | Undecided, float | Undecided]]:
        targets = TARGETS if self.is_smooth else progress(TARGETS, "sample sizes")
        return [(t, self.sample_size(accuracy=t), self.sample_size(power=t, alpha=alpha)) for t in targets]

    def to_frame(self, alpha: float = 0.05) -> "pandas.DataFrame":
        """The sample sizes for some wanted accuracies and powers. One that is undecided is NaN."""
        import pandas

        rows = [[number_or_nan(value) for value in row] for row in self._rows(alpha)]
        return pandas.DataFrame(rows, columns=["target", "n for accuracy", "n for power"])

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Telling a from b, when the truth lies in a")
        yield Table([("KL divergence to b", self.kl), ("Hellinger distance", self.hellinger)])
        if not self.kl:
            yield Paragraph("The truth lies in b too, as far as floats can tell, so no sample size is enough.")
            return
        sizes = self._rows()
        rows = [(target, shown_size(first), shown_size(second)) for target, first, second in sizes]
        yield Table(rows, ("chance", "n for a to have the lower deviance", "n for select to choose a at level 0.05"))
        if not self.converged:
            yield Paragraph("The projection onto b did not converge, so these sample sizes may be too small.")
        if unsettled := [size for row in sizes for size in row if isinstance(size, Undecided)]:
            yield Paragraph(f"Undecided: {unsettled[0].reason}.")
        elif not self.is_smooth:
            yield Paragraph("A model may be singular, so each sample size was checked or corrected by simulation.")


def _replicates(
    pair: Pair,
    truth: np.ndarray,
    near: Contest,
    n: float,
    rules: Sequence[str],
    alpha: float,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    return judged(pair, pair.whole.drawn(truth[0], n, count, rng), n, rules, alpha, near)
