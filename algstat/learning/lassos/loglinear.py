"""The log-linear lasso (Nardi and Rinaldo), which is a group lasso where a variable has more than two levels."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from ...errors import DataError, ModelError
from ...graphs.ancestral import bits
from ...inference.arguments import checked_between, checked_count
from ...inference.samples import TableSample
from ...models.spaces import TableSpace
from ...models.spaces.factors import Factor
from ...notation.display import Displayed
from ...notation.fragments import Curve, Fragment, Heading, Paragraph, Plot, Table
from ...notation.names import listed
from ...progress import progress
from ..inputs import one_of, read_table
from .solver import MAX_ITERATIONS, TableLasso

if TYPE_CHECKING:
    import pandas

MAX_PENALTIES = 1_000
_TOLERANCE = 1e-6
_SHOWN, _LABELLED, _DRAWN = 15, 6, 40


class Problem:
    """A table, and a solver that is kept warm from one penalty to the next."""

    def __init__(self, sample: TableSample, order: int | None, centre: str) -> None:
        one_of("centre", centre, "uniform", "margins")
        self.levels, self.n, self.centre = dict(sample.levels), sample.n, centre
        self.counts = sample.margin(sample.variables) * sample.n
        margins = [
            np.bincount(column, sample.counts, k) / self.n
            for column, k in zip(sample.rows.T, self.counts.shape, strict=True)
        ]
        if empty := [
            name for name, shares in zip(self.levels, margins, strict=True) if len(shares) < 2 or not shares.all()
        ]:
            raise DataError(f"{listed(empty)} is constant, or has a level with no count. Drop it from the table.")
        weights = margins if centre == "margins" else [np.full(len(shares), 1 / len(shares)) for shares in margins]
        order = len(margins) if order is None else checked_count(order, "order", 2)
        self.solver = TableLasso(self.counts, order, weights, margins)

    def penalties(self, steps: int, least: float) -> np.ndarray:
        """From the least that leaves no interaction, down to `least` standard errors."""
        largest = max(self.solver.largest_penalty, 1e-9 * self.n)
        return np.geomspace(largest * (1 + 1e-9), min(least * math.sqrt(self.n), largest / 2), steps)

    def fit(self, penalty: float, tolerance: float = _TOLERANCE, iterations: int = MAX_ITERATIONS) -> "LassoFit":
        converged = self.solver.solve(penalty, tolerance, iterations)
        return LassoFit(float(penalty), converged, self, self.solver.coefficients)


@dataclass(frozen=True, eq=False, repr=False)
class LassoFit(Displayed):
    """The solution at one penalty."""

    penalty: float
    converged: bool
    _problem: Problem
    _coefficients: np.ndarray

    @property
    def variables(self) -> tuple[str, ...]:
        return tuple(self._problem.levels)

    @cached_property
    def interactions(self) -> dict[tuple[str, ...], float]:
        """The norm of each interaction that is not zero, the largest first. For binary variables it is |λ|."""
        solver, names = self._problem.solver, self.variables
        sizes = solver.norms(self._coefficients) * (np.bitwise_count(solver.sets) > 1)
        active = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        return {
            tuple(names[i] for i in bits(k)): size
            for k, size in zip(solver.sets[active].tolist(), sizes[active].tolist(), strict=True)
        }

    @property
    def table(self) -> np.ndarray:
        """The fitted probabilities, with an axis for each of `variables`. They are positive in empty cells too."""
        return self._problem.solver.probabilities(self._coefficients).reshape(self._problem.counts.shape)

    @property
    def parameters(self) -> dict[sympy.Symbol, float]:
        """The log-linear parameters `lam(...)` of the fitted table that are not zero, main effects included."""
        space = TableSpace(self._problem.levels)
        effects = space.effects(Factor(self.variables, np.log(self.table)))
        return {space.symbol(key): float(effects[key]) for key in sorted(effects) if abs(effects[key]) > 1e-12}

    @cached_property
    def deviance(self) -> float:
        counts = self._problem.counts
        return 2 * float(counts[counts > 0] @ np.log(counts[counts > 0] / self._problem.n / self.table[counts > 0]))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Log-linear lasso")
        facts = [("penalty", self.penalty), ("deviance", self.deviance), ("interactions", len(self.interactions))]
        yield Table(facts + [("converged", "no")] * (not self.converged))
        if rows := [(", ".join(names), size) for names, size in self.interactions.items()]:
            yield Table(rows[:_SHOWN] if brief else rows, ("interaction", "size"))


@dataclass(frozen=True, eq=False, repr=False)
class LassoPath(Displayed, Sequence[LassoFit]):
    """The solutions at a decreasing sequence of penalties."""

    fits: tuple[LassoFit, ...]

    def __len__(self) -> int:
        return len(self.fits)

    def __getitem__(self, index: Any) -> Any:
        return self.fits[index]

    @property
    def penalties(self) -> np.ndarray:
        return np.array([fit.penalty for fit in self.fits])

    @cached_property
    def sizes(self) -> dict[tuple[str, ...], np.ndarray]:
        """The size at each penalty of each interaction that enters, in the order of entry."""
        entered = dict.fromkeys(names for fit in self.fits for names in fit.interactions)
        return {names: np.array([fit.interactions.get(names, 0.0) for fit in self.fits]) for names in entered}

    def to_frame(self) -> "pandas.DataFrame":
        """A row for each penalty, and a column for each interaction that enters."""
        import pandas

        index = pandas.Index(self.penalties, name="penalty")
        return pandas.DataFrame({", ".join(names): sizes for names, sizes in self.sizes.items()}, index)

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading("Log-linear lasso path")
        yield Paragraph(f"{len(self)} penalties from ", self.fits[0].penalty, " to ", self.fits[-1].penalty, ".")
        if failed := sum(not fit.converged for fit in self.fits):
            yield Paragraph(f"The solver had not converged at {failed} of them.")
        rows = [
            (", ".join(names), float(self.penalties[(sizes > 0).argmax()]), float(sizes[-1]))
            for names, sizes in self.sizes.items()
        ]
        if rows:
            yield Table(rows[:_SHOWN] if brief else rows, ("interaction", "enters at", "last size"))
        if brief and len(rows) > _SHOWN:
            yield Paragraph(f"... and {len(rows) - _SHOWN:,} more.")
        curves = [
            Curve(self.penalties.tolist(), sizes.tolist(), ", ".join(names) * (rank < _LABELLED), len(names) > 2)
            for rank, (names, sizes) in enumerate(islice(self.sizes.items(), _DRAWN))
        ]
        if curves and len(self) > 1:
            caption = "The first interactions to enter. Dashed: three variables or more."
            yield Plot(curves, x_label="penalty", y_label="size", log_x=True, caption=caption)


def fixed_penalty(n: float, penalty: Any, delta: Any) -> float | None:
    """The penalty that was asked for, if any."""
    if penalty is not None and delta is not None:
        raise ModelError("Give penalty= or delta=, not both: delta sets the penalty.")
    if delta is not None:
        return n ** checked_between(delta, "delta", 0, 1)
    return None if penalty is None else checked_between(penalty, "penalty", 0)


def loglinear_lasso(
    data: Any = None,
    *,
    counts: Any = None,
    variables: Iterable[Any] | None = None,
    penalty: float | None = None,
    delta: float | None = None,
    order: int | None = 3,
    centre: str = "uniform",
) -> LassoFit:
    """The table that minimises -loglik + ν Σ √df(A) ‖λ_A‖, over interactions A of 2 to `order` variables.

    Main effects are free, and `order=None` allows all interactions. ν is `penalty`, or n^`delta`, or by default
    √(n log n). With `centre="margins"` the contrasts are orthonormal under the observed margins, not uniform ones.
    The solution exists however many cells are empty.

    >>> fit = loglinear_lasso(counts=[[[300, 200], [200, 300]], [[300, 200], [200, 300]]], variables=["a", "b", "c"])
    >>> list(fit.interactions)
    [('b', 'c')]
    """
    problem = Problem(read_table(data, counts, variables), order, centre)
    return problem.fit(fixed_penalty(problem.n, penalty, delta) or math.sqrt(problem.n * math.log(problem.n)))


def lasso_path(
    data: Any = None,
    *,
    counts: Any = None,
    variables: Iterable[Any] | None = None,
    penalties: int | Iterable[float] = 40,
    order: int | None = 3,
    centre: str = "uniform",
) -> LassoPath:
    """`loglinear_lasso` at the given penalties, or at that many from independence down to √n / 2, deep in the noise.

    >>> path = lasso_path(counts=[[[320, 80], [200, 200]], [[200, 200], [80, 320]]], variables=["a", "b", "c"])
    >>> path[0].interactions, sorted(path.sizes)[:2]
    ({}, [('a', 'b'), ('a', 'c')])
    """
    problem = Problem(read_table(data, counts, variables), order, centre)
    if isinstance(penalties, Iterable) and not isinstance(penalties, str | bytes):
        values = sorted((checked_between(value, "A penalty", 0) for value in penalties), reverse=True)
        checked_count(len(values), "The number of penalties", 1, MAX_PENALTIES)
    else:
        values = problem.penalties(checked_count(penalties, "penalties", 2, MAX_PENALTIES), 0.5).tolist()
    return LassoPath(tuple(map(problem.fit, progress(values, "penalties"))))
