"""The search, in floats, for parameters that a chart takes to a point."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...exact.enclosures import Slope, float_jacobian
from ...exact.numbers import Number
from ...exact.truncated import constant
from ..charts import Chart
from ..spaces import Space

MOST_STEPS = 200
PATIENCE = 15


class Inversion:
    """Levenberg and Marquardt's method for a chart whose Gaussian images, if any, have unit variances."""

    def __init__(self, space: Space, chart: Chart, target: Sequence[float]) -> None:
        self.space = space
        self.chart = chart
        self.target = np.array(target, dtype=float)

    def image(self, values: Sequence[Number]) -> list[Number]:
        return self.space.parameters(self.chart(values))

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
        return image - self.target, jacobian

    def descend(self, start: Sequence[Number], *, confined: bool) -> tuple[np.ndarray, float]:
        """A local minimum of the distance to the target, and that distance. A `confined` path stays admissible."""
        values = np.array([float(value) for value in start])
        residual, jacobian = self._residual(values)
        distances, damping = [float(np.linalg.norm(residual))], 1.0
        floor = 2e-16 * np.linalg.norm(self.target) + 1e-30
        while distances[-1] > floor and damping < 1e12 and len(distances) < MOST_STEPS:
            if len(distances) > PATIENCE and distances[-1] > 0.9 * distances[-PATIENCE]:
                break
            left, singular, right = np.linalg.svd(jacobian, full_matrices=False)
            trial = values - right.T @ (singular / (singular**2 + damping * distances[-1] ** 2) * (left.T @ residual))
            try:
                moved = self._residual(trial)
            except (ZeroDivisionError, OverflowError):
                moved = np.full_like(residual, np.inf), jacobian
            distance = float(np.linalg.norm(moved[0]))
            is_better = distance < distances[-1] and np.isfinite(moved[1]).all()
            if is_better and (not confined or self.is_admissible(trial)):
                values, (residual, jacobian), damping = trial, moved, max(damping / 5, 1e-12)
                distances.append(distance)
            elif distances[-1] < 100 * floor:
                break
            else:
                damping *= 10
        return values, distances[-1]

    def solutions(self, starts: Iterable[Sequence[Number]], tolerance: float) -> Iterator[np.ndarray]:
        """Admissible parameters whose image is within the tolerance of the target, from each start that finds any."""
        for start in starts:
            for confined in False, True:
                with np.errstate(all="ignore"):
                    values, distance = self.descend(start, confined=confined)
                if distance > tolerance:
                    break
                if self.is_admissible(values, tolerance):
                    yield values
                    break
