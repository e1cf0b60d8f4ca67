"""A simulation of the bias that the selection of controls leaves in a treatment's effect (Evans, section 6.3)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from scipy.special import ndtri

from ...errors import ModelError
from ...inference.arguments import checked_between, checked_count
from ...inference.columns import as_floats
from ...inference.tasks import run_tasks
from ...notation.display import Displayed
from ...notation.fragments import Fragment, Heading, Table
from .selection import adjusted_effect, selected_controls

if TYPE_CHECKING:
    import pandas

# The rows times the controls of one replicate.
MAX_ENTRIES = 10_000_000
MAX_REPLICATES = 100_000
_LARGEST_WEIGHT = 1e6
_REPLICATES_IN_A_TASK = 25


class Performance(NamedTuple):
    """`bias_error` is the Monte Carlo standard error of `bias`, and `coverage` is that of the 95% interval."""

    bias: float
    bias_error: float
    rmse: float
    coverage: float


@dataclass(frozen=True, repr=False)
class SelectionBias(Displayed):
    """How single selection, double selection and an oracle that knows the right controls did in a simulation."""

    single: Performance
    double: Performance
    oracle: Performance

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(list(vars(self).values()), list(vars(self)))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Bias after selecting controls")
        rows = [(method, *figures) for method, figures in vars(self).items()]
        yield Table(rows, ("selection", "bias", "its error", "RMSE", "95% coverage"))


def _simulate(n: int, weights: np.ndarray, seeds: Sequence[np.random.SeedSequence]) -> list[list[tuple[float, float]]]:
    results = []
    for rng in map(np.random.default_rng, seeds):
        draws = rng.standard_normal((n, weights.shape[1] + 2))
        draws -= draws.mean(axis=0)
        controls = draws[:, 2:]
        treatment, outcome = (draws[:, :2] + controls @ weights.T).T
        supports = [selected_controls(controls, treatment, outcome, method) for method in ("single", "double")]
        results.append(
            [adjusted_effect(controls[:, chosen], treatment, outcome) for chosen in (*supports, weights.any(axis=0))]
        )
    return results


def selection_bias(
    n: int = 100,
    controls: int = 200,
    *,
    on_treatment: Sequence[float] = (1.2,),
    on_outcome: Sequence[float] = (0.3,),
    replicates: int = 200,
    seed: int = 0,
    n_jobs: int | None = None,
) -> SelectionBias:
    """Simulate the bias of single and of double selection, for a treatment with no effect.

    The controls and both errors are independent and standard normal. The first controls have the weights
    `on_treatment` and `on_outcome`, and the others none. One seed gives one result on any number of workers.

    >>> study = selection_bias(replicates=50)
    >>> study.single.bias > 0.1 > abs(study.double.bias)
    True
    """
    n, replicates = checked_count(n, "n", 10, MAX_ENTRIES), checked_count(replicates, "replicates", 2, MAX_REPLICATES)
    controls = checked_count(controls, "controls", 1, MAX_ENTRIES // n)
    weights = np.zeros((2, controls))
    for row, given in zip(weights, (on_treatment, on_outcome), strict=True):
        if (values := as_floats(given, "list of weights").ravel()).size > controls:
            raise ModelError(f"There are {values.size} weights for only {controls} controls.")
        row[: values.size] = [checked_between(value, "A weight", -_LARGEST_WEIGHT, _LARGEST_WEIGHT) for value in values]
    seeds = np.random.SeedSequence(checked_count(seed, "seed", 0)).spawn(replicates)
    batches = (seeds[start : start + _REPLICATES_IN_A_TASK] for start in range(0, replicates, _REPLICATES_IN_A_TASK))
    tasks = [(n, weights, batch) for batch in batches]
    estimates, errors = np.concatenate(run_tasks(_simulate, tasks, "replicates", n_jobs)).transpose(2, 1, 0)
    columns = (
        estimates.mean(axis=1),
        estimates.std(axis=1, ddof=1) / math.sqrt(replicates),
        np.sqrt((estimates**2).mean(axis=1)),
        (abs(estimates) <= ndtri(0.975) * errors).mean(axis=1),
    )
    return SelectionBias(*(Performance(*row) for row in np.transpose(columns).tolist()))
