"""Marginal against conditional independence of three Gaussians: the closed form, and studies of size and power.

M0 is 1 ⊥ 2, and M1 is 1 ⊥ 2 | 3.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import product
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import ModelError
from ..models import gaussian
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Paragraph, Table
from ..notation.names import listed
from .arguments import checked_between, checked_count, one_or_several
from .data import gaussian_sample
from .fitters.general import solve_all
from .likelihoods import Gaussian
from .pairs import Pair
from .simulation import LARGEST_BATCH, MAX_SAMPLE_SIZE, Design, judged
from .tasks import run_tasks

if TYPE_CHECKING:
    import pandas

STUDIED_RULES = ("auto", "adaptive", "uniform", "interval", "naive")
MAX_SHOWN = 20

_LEAST_COUNTS = {"n": 5, "df": 3, "covariates": 0}
_THREE = Gaussian(("1", "2", "3"))
_WISHART_SCALE = (-0.5) ** np.abs(np.subtract.outer(range(3), range(3)))

# From a setting, the true model and, if they are random, a count and a generator to true covariance matrices.
Truths = Callable[..., np.ndarray]


def likelihood_ratio(covariance: Any, n: float) -> float:
    """The deviance of 1 ⊥ 2 | 3 less that of 1 ⊥ 2, in closed form: n log((1 - r²₁₂) / (1 - r²₁₂·₃)).

    >>> round(likelihood_ratio([[1, 0.01, 0.3], [0.01, 1, 0.3], [0.3, 0.3, 1]], 1000), 3)
    7.659
    """
    sample = gaussian_sample(None, covariance=covariance, n=n)
    if len(sample.variables) != 3:
        raise ModelError(f"The closed form is for three variables, not {len(sample.variables)}. Use select.")
    matrix, precision = sample.covariance, np.linalg.inv(sample.covariance)
    marginal, partial_square = (m[0, 1] ** 2 / (m[0, 0] * m[1, 1]) for m in (matrix, precision))
    return sample.n * (math.log1p(-marginal) - math.log1p(-partial_square))


@dataclass(frozen=True, eq=False, repr=False)
class Study(Displayed):
    """Simulated size and power: a row for each setting, true model (`under`) and rule. `x` names the main setting.

    Size is the share of wrong choices, and power that of right ones. Where the truth is fixed, "best power" bounds
    the power of the best possible test of it against its projection onto the other model.
    """

    title: str
    x: str
    replicates: int
    alpha: float
    rows: Sequence[Mapping[str, Any]]

    def to_frame(self) -> "pandas.DataFrame":
        import pandas

        return pandas.DataFrame(list(self.rows))

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"{self.title}: level {self.alpha:g}, {self.replicates:,} replicates")
        shown = self.rows[:MAX_SHOWN] if brief else self.rows
        yield Table([tuple(row.values()) for row in shown], tuple(self.rows[0]))
        if len(shown) < len(self.rows):
            yield Paragraph(f"... and {len(self.rows) - len(shown):,} more rows: see to_frame().")


@cache
def _pair() -> Pair:
    return Pair(gaussian("1 -> 3 <- 2"), gaussian("1 -> 3 -> 2"))


def _projected(matrices: np.ndarray, side: int) -> np.ndarray:
    return _THREE.inverted(solve_all(_THREE, _pair().plans[side], matrices, 0)[0].kernel)


def _with_edges(first: float, second: float, under: int) -> np.ndarray:
    """The correlation matrix in M0 or M1 with ρ13 and ρ23."""
    between = first * second * under
    matrix = np.array([[1, between, first], [between, 1, second], [first, second, 1]])
    if not np.linalg.eigvalsh(matrix)[0] > 1e-12:
        raise ModelError(f"The correlations {first:g} and {second:g} give no positive definite matrix in M{under}.")
    return matrix[None]


def _weak_strong(setting: Mapping[str, Any], under: int, *_: Any) -> np.ndarray:
    return _with_edges(setting["gamma"] / math.sqrt(setting["n"]), setting["rho"], under)


def _weak_weak(setting: Mapping[str, Any], under: int, *_: Any) -> np.ndarray:
    root, n, exponent = math.sqrt(abs(setting["delta"])), setting["n"], setting["exponent"]
    return _with_edges(root * n**-exponent, root * n ** (exponent - 0.5), under)


def _wishart(setting: Mapping[str, Any], under: int, count: int, rng: np.random.Generator) -> np.ndarray:
    return _projected(_THREE.drawn(_WISHART_SCALE, setting["df"] + 1, count, rng), under)


def _batch(
    truths: Truths, setting: Mapping[str, Any], under: int, design: Design, count: int, rng: np.random.Generator
) -> np.ndarray:
    # The residuals of a regression are a Wishart sample with one observation less for each covariate.
    adjusted = setting.get("covariates", 0)
    n = checked_count(setting["n"], "n", adjusted + 5)
    data = _THREE.drawn(truths(setting, under, count, rng), n - adjusted, count, rng)
    return judged(_pair(), _THREE.margin(data, _pair().whole.names), n, design.rules, design.alpha, adjusted=adjusted)


def _rows(truths: Truths, setting: Mapping[str, Any], under: int, design: Design) -> list[dict[str, Any]]:
    simulation = design.run(partial(_batch, truths, setting, under, design), setting["n"], LARGEST_BATCH, 1)
    alpha = design.alpha
    bounds = {}
    if truths is not _wishart:
        truth = truths(setting, under)
        squared = _THREE.squared_hellinger(truth, _projected(truth, 1 - under))[0]
        affinity = math.exp(setting["n"] * math.log1p(-squared))
        # Power exceeds size by at most the total variation, and Markov's inequality bounds the miss of the best test.
        bounds = {
            "best power low": max(alpha, 1 - affinity**2 / (4 * alpha)),
            "best power high": min(alpha + math.sqrt(max(1 - affinity**2, 0)), 1.0),
        }
    return [
        {**setting, "under": under, "rule": rule, "size": shares[1 - under], "power": shares[under], **bounds}
        for rule, shares in simulation.choices.items()
    ]


def _checked_setting(name: str, value: Any) -> float:
    if name in _LEAST_COUNTS:
        return checked_count(value, name, _LEAST_COUNTS[name], MAX_SAMPLE_SIZE)
    if name == "exponent":
        return checked_between(value, name, -1, 1, closed=True)
    return checked_between(value, name, -math.inf)


def _study(
    title: str,
    truths: Truths,
    settings: Mapping[str, Any],
    *,
    rules: Sequence[str] = STUDIED_RULES,
    alpha: float = 0.05,
    replicates: int = 2000,
    seed: int = 0,
    n_jobs: int | None = None,
    **unknown: Any,
) -> Study:
    """Every combination of the settings, each of which is a number or several. The first is the main one."""
    if unknown:
        raise ModelError(f"A study's options are rules, alpha, replicates, seed and n_jobs, not {listed(unknown)}.")
    design = Design.checked(_pair(), replicates, seed, rules, alpha)
    grids = {name: [_checked_setting(name, x) for x in one_or_several(values)] for name, values in settings.items()}
    if empty := [name for name, values in (grids | {"rules": design.rules}).items() if not values]:
        raise ModelError(f"{listed(empty)} needs one value or several.")
    points = (dict(zip(grids, values, strict=True)) for values in product(*grids.values()))
    tasks = [(truths, point, under, design) for point in points for under in (0, 1)]
    rows = [row for found in run_tasks(_rows, tasks, title, n_jobs) for row in found]
    main = next((name for name in grids if len(grids[name]) > 1), "n")
    return Study(title, main, design.replicates, design.alpha, rows)


def weak_strong_study(
    rho: Any = (0.1, 0.3, 0.5, 0.7, 0.9), gamma: Any = (0.1, 1, 2, 3, 4), n: Any = 1000, **options: Any
) -> Study:
    """Size and power where ρ23 = `rho` and ρ13 = `gamma` / √n.

    Each setting is a number or several. The options of every study are `rules`, `alpha`, `replicates`, `seed` and
    `n_jobs`.

    >>> table = weak_strong_study(rho=0.5, gamma=1, rules=["adaptive", "naive"]).to_frame()
    >>> (table.groupby("rule")["size"].max() < 0.06).to_dict()
    {'adaptive': True, 'naive': False}
    """
    return _study("The weak-strong regime", _weak_strong, {"rho": rho, "gamma": gamma, "n": n}, **options)


def weak_weak_study(
    delta: Any = (0.25, 0.5, 1, 1.5, 2), n: Any = (20, 50, 100, 500, 1000), exponent: Any = 0.25, **options: Any
) -> Study:
    """Size and power where ρ13·ρ23 = `delta` / √n, and ρ13 = √delta / n^`exponent`."""
    return _study("The weak-weak regime", _weak_weak, {"delta": delta, "n": n, "exponent": exponent}, **options)


def wishart_study(n: Any = (20, 50, 100, 500, 1000), df: Any = (5, 20, 100), **options: Any) -> Study:
    """Size and power where each truth is a Wishart draw, with scale (-1/2)^|i - j|, projected onto M0 or M1."""
    return _study("Projected Wishart", _wishart, {"n": n, "df": df}, **options)


def regression_study(
    n: Any = (50, 100, 500, 1000), covariates: Any = (1, 5, 20), df: Any = 20, **options: Any
) -> Study:
    """The same where the three variables are responses, and the models hold given some covariates."""
    return _study("Linear regression", _wishart, {"n": n, "covariates": covariates, "df": df}, **options)
