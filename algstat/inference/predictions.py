"""Accuracy and power as the limit law predicts them, from the geometry of two models near the truth."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.optimize import brentq
from scipy.special import chdtri

from ..errors import LimitError
from .fitting import FINEST_DIVERGENCE
from .laws import LimitLaw, envelope_critical
from .likelihoods import Multinomial
from .pairs import Contest, Pair
from .rules import MAX_TANGENT_ENTRIES, MISFIT_SHARE, gap_inflation, is_sparse

# A chance, as a function of n.
Curve = Callable[[float], float]


def least_size(chance: Curve, target: float, smallest: float, unit: float) -> float:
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


def _law_at(pair: Pair, truth: np.ndarray, nearest: np.ndarray, bases: list[np.ndarray]) -> LimitLaw:
    """The limit law at unit distance, which is shared among the angles as the gap from b to the truth is."""
    whole, own, other = pair.whole, bases[0][0], bases[1][0]
    # The directions in which a leaves b: first those that b has no counterpart of, then one for each angle.
    _, sines, normals = np.linalg.svd(own - own @ other.T @ other, full_matrices=False)
    gap = whole.whitened(whole.scores(nearest, (truth - nearest)[:, None]), whole.names, nearest)[0, 0]
    shares = (normals @ gap) ** 2 / (gap @ gap + 1e-300) * (sines > 1e-9)
    extra = max(pair.excess, 0)
    angles = slice(extra, extra + min(pair.codimensions))
    offsets = np.r_[shares[angles], max(1 - shares[: angles.stop].sum(), 0)]
    return LimitLaw(np.r_[np.minimum(sines[angles], 1), 0], offsets, pair.excess, float(shares[:extra].sum()))


@dataclass(frozen=True, eq=False)
class Prediction:
    """The limit `law` for one observation, the `sines` that `select` would estimate, and whether it would use them."""

    pair: Pair
    law: LimitLaw
    sines: np.ndarray
    has_angles: bool
    # For tables, the average of the truth and its projection.
    table: np.ndarray | None

    @classmethod
    def at(cls, pair: Pair, truth: np.ndarray, contest: Contest, kl: float) -> "Prediction":
        table = (truth + contest.fits[1].kernel) / 2 if isinstance(pair.whole, Multinomial) else None
        local = pair
        if pair.has_union:
            local = pair.resolved(contest)
            truth = pair.whole.margin(truth, local.whole.names)
            contest = local.contest(truth, FINEST_DIVERGENCE)
        if any(local.included) and local.is_smooth:
            law = LimitLaw(np.zeros(0), np.zeros(0), local.excess, 2 * kl * (local.excess > 0))
            return cls(pair, law, np.zeros(0), False, table)
        if local.tangent_entries > 4 * MAX_TANGENT_ENTRIES:
            raise LimitError(f"The models differ on {len(local.whole.names)} variables: too many to find their angles.")
        nearest = local.whole.inverted(contest.fits[1].kernel)
        bases, regular = local.tangents(contest, nearest)
        law = _law_at(local, truth, nearest, bases).scaled(2 * kl)
        return cls(pair, law, local.sines(bases)[0], bool(regular[0]) and pair.is_smooth, table)

    def accuracy(self, n: float) -> float:
        return 1 - self.law.scaled(n).cdf(0)

    def power(self, alpha: float) -> Curve:
        pair = self.pair
        if pair.included[0]:
            return lambda n: 0.0
        bound = float(chdtri(max(pair.codimensions[1], 1), alpha))
        critical = envelope_critical(alpha, self.sines, -pair.excess) if self.has_angles else bound
        # The true model now and then fails its own test of fit, and the verdict is then that neither fits.
        spared = 1 - MISFIT_SHARE * alpha * pair.has_test_of_fit

        def chance(n: float) -> float:
            factor = float(gap_inflation(pair, self.table, n)[0])
            threshold = bound * factor
            if self.has_angles and not is_sparse(pair, self.table, n).any():
                threshold = critical * factor + (factor - 1) * (self.sines**2).sum()
            return (1 - self.law.scaled(n).cdf(threshold)) * spared

        return chance
