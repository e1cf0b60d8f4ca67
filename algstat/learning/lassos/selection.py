"""Post-double-selection (Belloni, Chernozhukov and Hansen, 2014; Evans, section 6.3).

A control is left out only if it predicts neither the outcome nor the treatment. The bias from a wrong omission is
then the product of two small coefficients, of order 1 / n, where selecting on the outcome alone leaves one.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import ndtr, ndtri

from ...errors import DataError
from ...graphs.names import as_names
from ...inference.arguments import checked_between
from ...inference.columns import is_frame, loaded, numeric_columns
from ...inference.data import COLLINEAR
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Paragraph, Table
from ...notation.names import listed
from ..inputs import one_of

_MAX_SWEEPS = 1_000
_LOADING_ROUNDS = 15


def regression_lasso(x: np.ndarray, y: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """The b that minimises ‖y - x b‖² / 2 + Σ thresholds |b|, by coordinate descent on a growing active set."""
    coefficients, active, tolerance = np.zeros(x.shape[1]), np.zeros(0, int), 1e-9 * np.linalg.norm(y)
    while True:
        pull = x.T @ (y - x[:, active] @ coefficients[active])
        excess = abs(pull) - thresholds
        excess[active] = 0
        entering = np.argsort(-excess)[: min(np.count_nonzero(excess > 0), max(len(active), 8))]
        if not len(entering):
            return coefficients
        active = np.append(active, entering)
        gram, pull = x[:, active].T @ x[:, active], pull[active]
        for _ in range(_MAX_SWEEPS):
            largest = 0.0
            for place, column in enumerate(active):
                moved = pull[place] + gram[place, place] * coefficients[column]
                new = math.copysign(max(abs(moved) - thresholds[column], 0), moved) / gram[place, place]
                if step := new - coefficients[column]:
                    pull -= step * gram[place]
                    coefficients[column], largest = new, max(largest, abs(step) * math.sqrt(gram[place, place]))
            if largest <= tolerance:
                break


def _residuals(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return y - x @ np.linalg.lstsq(x, y)[0]


def _predictors(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The support of the lasso whose penalty just exceeds the noise in each column, as estimated from residuals."""
    n, p = x.shape
    # Belloni, Chernozhukov and Hansen's constants: 1.1 times the noise that any column exceeds with chance 0.1 / log n.
    quantile, squares = -1.1 * ndtri(0.1 / math.log(n) / (2 * max(p, 1))), x * x
    support = np.sort(np.argsort(-abs(x.T @ y) / np.sqrt(squares.sum(axis=0)))[: min(5, n // 4)])
    for _ in range(_LOADING_ROUNDS):
        noise = np.sqrt((_residuals(x[:, support], y) ** 2 + COLLINEAR * np.mean(y * y)) @ squares)
        before, support = support, np.flatnonzero(regression_lasso(x, y, quantile * noise))
        if np.array_equal(before, support):
            break
    return support


def selected_controls(controls: np.ndarray, treatment: np.ndarray, outcome: np.ndarray, method: str) -> np.ndarray:
    if method == "double":
        return np.union1d(_predictors(controls, outcome), _predictors(controls, treatment))
    return _predictors(_residuals(treatment[:, None], controls), _residuals(treatment[:, None], outcome))


def adjusted_effect(controls: np.ndarray, treatment: np.ndarray, outcome: np.ndarray) -> tuple[float, float]:
    """Least squares on centred columns, with MacKinnon and White's standard error HC3."""
    vectors, values, _ = np.linalg.svd(controls, full_matrices=False)
    basis = vectors[:, values > 1e-10 * values.max(initial=0)]
    spare = treatment - basis @ (basis.T @ treatment)
    if basis.shape[1] + 2 >= len(spare) or spare @ spare <= COLLINEAR * (treatment @ treatment):
        raise DataError("The selected controls determine the treatment, so its effect cannot be told from theirs.")
    estimate = spare @ outcome / (spare @ spare)
    residuals = outcome - basis @ (basis.T @ outcome) - estimate * spare
    leverage = 1 / len(spare) + (basis**2).sum(axis=1) + spare**2 / (spare @ spare)
    return float(estimate), float(np.linalg.norm(spare * residuals / np.maximum(1 - leverage, 1e-8)) / (spare @ spare))


@dataclass(frozen=True, repr=False)
class SelectedEffect(Displayed):
    """The linear effect of a treatment on an outcome, adjusted for the `selected` controls."""

    treatment: str
    outcome: str
    method: str
    estimate: float
    standard_error: float
    selected: tuple[str, ...]

    @property
    def p_value(self) -> float:
        if not self.standard_error:
            return float(not self.estimate)
        return float(2 * ndtr(-abs(self.estimate) / self.standard_error))

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        half = float(ndtri((1 + checked_between(level, "level", 0, 1)) / 2)) * self.standard_error
        return self.estimate - half, self.estimate + half

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Effect of {self.treatment} on {self.outcome}, after {self.method} selection")
        low, high = self.interval()
        controls = listed(self.selected, 12 if brief else len(self.selected)) or "none"
        facts = {"estimate": self.estimate, "standard error": self.standard_error, "95% interval": (low, " to ", high)}
        yield Table([*facts.items(), ("controls", controls)])
        if self.method == "single":
            yield Paragraph("The interval is not valid after single selection.")


def post_double_selection(
    data: Any, *, outcome: Any, treatment: Any, controls: Iterable[Any] | None = None, method: str = "double"
) -> SelectedEffect:
    """Regress the outcome on the treatment, and on the controls that a lasso finds to predict either.

    `controls` are by default all other columns, and may outnumber the rows. The interval is valid in large samples if
    both regressions are approximately sparse, with errors of any variances. `method="single"` selects in the
    regression of the outcome alone, which is biased, and is there to compare with.

    >>> import numpy
    >>> z, noise, error = numpy.random.default_rng(0).normal(size=(3, 200))
    >>> data = {"z": z, "x": z + noise, "y": 2 * (z + noise) + z + error}
    >>> effect = post_double_selection(data, outcome="y", treatment="x")
    >>> effect.selected, round(effect.estimate)
    (('z',), 2)
    """
    one_of("method", method, "double", "single")
    if not is_frame(data := loaded(data)):
        raise DataError("The data must be observations with named columns: a DataFrame, a mapping or a file.")
    ends = str(treatment), str(outcome)
    names = [name for name in map(str, data.columns) if name not in ends] if controls is None else as_names(controls)
    if len({*ends, *names}) < len(set(names)) + 2:
        raise DataError("The outcome, the treatment and the controls must be different columns.")
    values = numeric_columns(data, [*ends, *names])
    if len(values) < 4:
        raise DataError(f"Too few observations: this needs at least 4 rows, not {len(values)}.")
    if constant := [name for name, span in zip((*ends, *names), np.ptp(values, axis=0), strict=True) if not span]:
        raise DataError(f"{listed(constant)} is constant. Drop it.")
    # Columns are brought to one size, so that no square overflows in any units.
    values -= values.mean(axis=0)
    scales = abs(values).max(axis=0)
    values /= scales
    chosen = selected_controls(values[:, 2:], values[:, 0], values[:, 1], method)
    estimate, error = adjusted_effect(values[:, 2 + chosen], values[:, 0], values[:, 1])
    unit = float(scales[1]) / float(scales[0])
    return SelectedEffect(*ends, method, estimate * unit, error * unit, tuple(names[i] for i in chosen))
