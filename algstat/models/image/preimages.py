"""The search, in floats, for parameters that a chart takes to a point."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

import numpy as np

from ...exact.enclosures import Slope, float_jacobian
from ...exact.numbers import Number
from ...exact.truncated import constant
from ..charts import Chart
from ..spaces import Space

MOST_STEPS = 200
# A descent is given up once this many steps have gained less than a tenth.
PATIENCE = 15
MOST_DAMPING = 1e12
# The relative error of a chart's arithmetic in floats.
ARITHMETIC = 1e-14
# Descent only approaches a parameter that is zero. One below this is tried as zero too.
NEARLY_ZERO = 1e-7


class Inversion:
    """Levenberg and Marquardt's method for a chart whose Gaussian images, if any, have unit variances.

    Distances measure each coordinate in its own `units`.
    """

    def __init__(self, space: Space, chart: Chart, target: Sequence[float], units: np.ndarray | None = None) -> None:
        self.space = space
        self.chart = chart
        self.target = np.array(target, dtype=float)
        self.units = np.full(len(target), max([1.0, *abs(self.target)])) if units is None else units

    def image(self, values: Sequence[Number]) -> list[Number]:
        """The free coordinates or, where the target has them all, every cell of a table."""
        read = self.space.values if len(self.target) > self.space.dimension else self.space.parameters
        return read(self.chart(values))

    def slacks(self, values: Sequence[Number]) -> list[Number]:
        return [value for value, _ in self.chart.slacks(values)]

    def is_admissible(self, values: np.ndarray, rounding: float = 0.0) -> bool:
        """Whether the slacks hold, where the weak ones may be short by `rounding`."""
        try:
            slacks = self.chart.slacks([Slope(value, 0.0) for value in values.tolist()])
            return all(float(constant(x)) > 0 if strict else float(constant(x)) >= -rounding for x, strict in slacks)
        except (ZeroDivisionError, OverflowError):
            return False

    def _residual(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        image, jacobian = float_jacobian(self.image, values)
        return (image - self.target) / self.units, jacobian / self.units[:, None]

    def descend(self, start: Sequence[Number], *, confined: bool) -> tuple[np.ndarray, float]:
        """A local minimum of the distance to the target, and that distance. A `confined` path stays admissible."""
        values = np.array([float(value) for value in start])
        residual, jacobian = self._residual(values)
        # Far from a large target the slopes are tiny, and so must the damping be.
        scale = float(self.units.max(initial=1)) ** -2
        distances, damping = [float(np.linalg.norm(residual))], 1.0
        floor = 2e-16 * np.linalg.norm(self.target / self.units) + 1e-30
        while distances[-1] > floor and damping < MOST_DAMPING and len(distances) < MOST_STEPS:
            if len(distances) > PATIENCE and distances[-1] > 0.9 * distances[-PATIENCE]:
                break
            left, singular, right = np.linalg.svd(jacobian, full_matrices=False)
            gains = singular / (singular**2 + scale * damping * distances[-1] ** 2)
            trial = values - right.T @ (gains * (left.T @ residual))
            try:
                moved = self._residual(trial)
            except (ZeroDivisionError, OverflowError):
                moved = np.full_like(residual, np.inf), jacobian
            distance = float(np.linalg.norm(moved[0]))
            is_better = distance < distances[-1] and np.isfinite(moved[1]).all()
            if is_better and (not confined or self.is_admissible(trial)):
                values, (residual, jacobian), damping = trial, moved, max(damping / 5, 1 / MOST_DAMPING)
                distances.append(distance)
            elif distances[-1] < 100 * floor:
                break
            else:
                damping *= 10
        return values, distances[-1]

    def _solution(self, start: Sequence[Number], tolerance: float) -> np.ndarray | None:
        with np.errstate(all="ignore"), suppress(ArithmeticError, np.linalg.LinAlgError):
            for confined in False, True:
                values, distance = self.descend(start, confined=confined)
                if not distance <= tolerance:
                    break
                if self.is_admissible(values, tolerance):
                    return values
        return None

    def solutions(self, starts: Iterable[Sequence[Number]], tolerance: float) -> Iterator[np.ndarray]:
        """Admissible parameters whose image is within the tolerance of the target, from each start that finds any."""
        return (values for start in starts if (values := self._solution(start, tolerance)) is not None)

    def sharpened(self, values: np.ndarray, rounding: float) -> np.ndarray | None:
        """Parameters near a solution that match each coordinate, however small, to a relative `rounding`."""
        relative = Inversion(self.space, self.chart, self.target.tolist(), np.where(self.target, abs(self.target), 1))
        with np.errstate(all="ignore"), suppress(ArithmeticError, np.linalg.LinAlgError):
            values = relative.descend(values.tolist(), confined=False)[0]
            for trial in values, np.where(abs(values) < NEARLY_ZERO, 0, values):
                image, slopes = float_jacobian(self.image, trial)
                allowed = rounding * abs(self.target) + ARITHMETIC * abs(slopes) @ abs(trial)
                slacks, slopes = float_jacobian(self.slacks, trial)
                is_inside = (slacks >= -rounding * abs(slopes) @ abs(trial)).all() and self.is_admissible(trial, np.inf)
                if is_inside and (abs(image - self.target) <= allowed).all():
                    return trial
        return None
