"""The rules that turn a difference of deviances into a choice, on batches of data sets."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy.special import chdtrc, ndtr

from ..errors import ModelError
from ..graphs import Independence
from ..models.statements import IndependenceModel
from .fitters.parts import BATCH_ENTRIES
from .laws import envelope_tail, screened_tail
from .likelihoods import Gaussian, Likelihood, Multinomial
from .matrices import flattened
from .pairs import Contest, Pair, unshared_statements

RULES = ("auto", "adaptive", "uniform", "chi2", "interval", "naive")
# Neither model fits if both fail against the saturated model at this share of alpha, which is all the power it costs.
MISFIT_SHARE = 0.1
# Differences of deviances below this are ties.
TIE = 1e-6
# A table is too sparse for angles if more than this share of its cells expect less than one observation.
SPARSE_SHARE = 0.2
MAX_TANGENT_ENTRIES = 4 * BATCH_ENTRIES
ANGLE_TOLERANCE = 1e-10


def check_rule(pair: Pair, rule: Any) -> None:
    """Refuse a rule whose guarantee does not cover the pair."""
    if not isinstance(rule, str) or rule not in RULES:
        raise ModelError(f"rule must be one of {', '.join(RULES)}, not {rule!r}.")
    if rule in ("auto", "chi2", "naive") or all(pair.included):
        return
    if not pair.is_smooth:
        raise ModelError(f"The {rule} rule is invalid here: it needs two smooth models. Use the default rule.")
    if pair.codimensions != (1, 1):
        raise ModelError(
            f"The {rule} rule is invalid here: it needs each model to have one constraint that the other lacks, but "
            "their codimensions in a common supermodel are {} and {}. Use the default rule.".format(*pair.codimensions)
        )
    if rule == "interval" and rival_statements(pair) is None:
        raise ModelError("The interval rule is invalid here: it needs two Gaussian models of independences.")


def rival_statements(pair: Pair) -> list[Independence] | None:
    """For each of two Gaussian models, a vanishing partial correlation of the local variables that the other lacks."""
    a, b = pair.models
    if not (isinstance(pair.whole, Gaussian) and isinstance(a, IndependenceModel) and isinstance(b, IndependenceModel)):
        return None
    local = set(pair.whole.names)
    found = [
        next((s for s in unshared_statements(*two) if local >= set(s.variables)), None) for two in ((a, b), (b, a))
    ]
    return None if None in found else found  # type: ignore[return-value]


def _partial_correlation(whole: Likelihood, data: np.ndarray, names: tuple[str, ...]) -> np.ndarray:
    """That of the first two variables, given the rest."""
    precision = np.linalg.inv(whole.margin(data, names))
    return -precision[:, 0, 1] / np.sqrt(precision[:, 0, 0] * precision[:, 1, 1])


def _strong_correlation(pair: Pair, data: np.ndarray) -> np.ndarray | None:
    """For u ⊥ v | C against u ⊥ v | C, w: the larger partial correlation of w with u and with v, given C."""
    if (statements := rival_statements(pair)) is None:
        return None
    small, large = sorted(statements, key=lambda statement: len(statement.given))
    ends, extra = small.left + small.right, tuple(set(large.given) - set(small.given))
    if set(ends) != set(large.left + large.right) or len(extra) != 1 or not set(small.given) <= set(large.given):
        return None
    return np.abs([_partial_correlation(pair.whole, data, (end, *extra, *small.given)) for end in ends]).max(0)


def inflation(whole: Likelihood, fitted: np.ndarray | None, n: float, adjusted: int = 0) -> np.ndarray:
    """A factor by which small samples inflate a deviance, at most.

    For Gaussians it is Bartlett's factor for a partial correlation given all the other variables. For tables it is
    an average of 1 + 1/(2·expected count), weighted towards the small cells and capped at 3/2.
    """
    if isinstance(whole, Gaussian):
        return np.array([n / max(n - len(whole.names) - adjusted - 0.5, 0.5)])
    if not isinstance(whole, Multinomial):
        return np.array([n / max(n - 2.5, 0.5)])
    if fitted is None:
        return np.array([1.5])
    weights = 1 / np.maximum(n * flattened(fitted), 1)
    return 1 + (weights**2).sum(1) / weights.sum(1) / 2


def gap_inflation(pair: Pair, fitted: np.ndarray | None, n: float, adjusted: int = 0) -> np.ndarray:
    """The same for a difference of deviances, which in a table may rest on a few small margins alone."""
    if fitted is None or not pair.own[0]:
        return inflation(pair.whole, fitted, n, adjusted)
    margins = {names for parts in pair.own for part in parts for names in part.margins}
    return np.max([inflation(pair.whole, pair.whole.margin(fitted, names), n) for names in margins], 0)


def is_sparse(pair: Pair, fitted: np.ndarray | None, n: float) -> np.ndarray:
    """Which tables are too sparse for several angles to be estimated."""
    if fitted is None or pair.codimensions == (1, 1):
        return np.zeros(1, bool)
    return (n * flattened(fitted) < 1).mean(1) > SPARSE_SHARE


@dataclass(frozen=True)
class Ruling:
    """For each data set: the side that is favoured (0 for a), and the p-value against the other."""

    favoured: np.ndarray
    p_values: np.ndarray
    # Where the p-value is an envelope's, with these sines; and the factor that the statistic was divided by.
    by_envelope: np.ndarray
    sines: np.ndarray
    correction: np.ndarray
    # The p-value against the favoured side, where the rule has one.
    against_favoured: np.ndarray


class Judge:
    """Applies rules to a batch. `data` are on the pair's local variables, or None if their table is too large."""

    def __init__(
        self,
        pair: Pair,
        statistic: np.ndarray,
        codimensions: np.ndarray,
        data: np.ndarray | None,
        n: float,
        adjusted: int = 0,
        contest: Contest | None = None,
    ) -> None:
        self.pair, self.statistic, self.data, self.n, self.adjusted = pair, statistic, data, n, adjusted
        self.codimensions, self._contest = codimensions, contest
        self._geometry: tuple[np.ndarray, np.ndarray] | None = None
        self.fitted: np.ndarray | None = None
        if data is not None and isinstance(pair.whole, Multinomial):
            self._contest = contest or pair.contest(data, ANGLE_TOLERANCE)
            self.fitted = (self._contest.fits[0].kernel + self._contest.fits[1].kernel) / 2
        self.correction = np.broadcast_to(gap_inflation(pair, self.fitted, n, adjusted), statistic.shape)

    def _angles(self) -> tuple[np.ndarray, np.ndarray]:
        """The sines, and where they can be trusted."""
        if self._geometry is None:
            pair, data, contest = self.pair, self.data, self._contest
            if data is None or pair.tangent_entries > MAX_TANGENT_ENTRIES:
                return np.ones((len(self.statistic), 1)), np.zeros(len(self.statistic), bool)
            if isinstance(pair.whole, Multinomial) and (data == 0).any():
                # Half an observation, spread evenly, keeps both fits off the boundary.
                data, contest = (data + 0.5 / self.n / pair.whole.size) / (1 + 0.5 / self.n), None
            if contest is None:
                data = data / pair.whole.scale(data)
                contest = pair.contest(data, ANGLE_TOLERANCE)
            bases, regular = pair.tangents(contest, data)
            self._geometry = pair.sines(bases), regular
        return self._geometry

    def ruling(self, rule: str, level: float | None = None) -> Ruling:
        """With a `level`, a p-value is sure only to lie on the right side of it, which is much faster."""
        pair, count = self.pair, len(self.statistic)
        favoured, size = (self.statistic < 0).astype(int), np.abs(self.statistic)
        ones, nowhere, sines = np.ones(count), np.zeros(count, bool), np.zeros((count, 0))
        if all(pair.included):
            return Ruling(favoured, ones, nowhere, sines, ones, ones)
        if rule == "interval":
            first, second = self._interval_tests()
            least, most = np.minimum(first, second), np.maximum(first, second)
            return Ruling((first < second).astype(int), least, nowhere, sines, ones, most)
        correction = self.correction if rule == "auto" else ones
        rejected, kept = self.codimensions[[1 - favoured, favoured], np.arange(count)]
        p_values, by_envelope = chdtrc(np.maximum(rejected, 1), size / correction), nowhere
        if rule == "naive":
            p_values = 0 * ones
        elif rule == "uniform":
            sines, by_envelope = ones[:, None], ~nowhere
        elif rule == "adaptive":
            strong = None if self.data is None else _strong_correlation(pair, self.data)
            sines, regular = self._angles() if strong is None else (strong[:, None], ~nowhere)
            sines, by_envelope = np.where(regular[:, None], sines, 1), ~nowhere
        elif rule == "auto" and pair.is_smooth and not any(pair.included):
            sines, by_envelope = self._angles()
            by_envelope = by_envelope & ~is_sparse(pair, self.fitted, self.n)
        if by_envelope.any():
            # Inflation may also fall on one model alone, in the directions where the normal spaces differ.
            shrunk = np.maximum(size - (correction - 1) * (sines**2).sum(1), 0) / correction
            excess = (kept - rejected).astype(int)
            tail = envelope_tail if level is None else partial(screened_tail, level=level)
            p_values[by_envelope] = tail(shrunk[by_envelope], sines[by_envelope], excess[by_envelope])
        # A model is never chosen over one that contains it.
        is_void = (size < TIE) | np.array(pair.included)[favoured]
        return Ruling(favoured, np.where(is_void, 1, p_values), by_envelope, sines, correction, ones)

    def _interval_tests(self) -> list[np.ndarray]:
        """Each model's own p-value, by Fisher's z (Drton and Perlman, 2004)."""
        statements = rival_statements(self.pair)
        assert statements is not None and self.data is not None
        tests = []
        for statement in statements:
            z = np.arctanh(np.abs(_partial_correlation(self.pair.whole, self.data, statement.variables)))
            tests.append(2 * ndtr(-z * np.sqrt(max(self.n - 3 - len(statement.given) - self.adjusted, 0))))
        return tests


def misfits(deviances: np.ndarray, degrees: Any, correction: np.ndarray, alpha: float) -> np.ndarray:
    """Whether both models fail against the saturated one. The first axis of `deviances` runs over the two."""
    degrees = np.array(degrees, float).reshape(2, -1)
    # A model may have full dimension, yet fail: an image can have inequalities that nobody stated.
    return (chdtrc(np.maximum(degrees, 1), deviances / correction) < MISFIT_SHARE * alpha).all(0)
