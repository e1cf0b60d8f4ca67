"""Distances between distributions, and Fisher's information."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..errors import LimitError, ModelError, PointError
from ..models import Model, Point
from ..models.arma import ArmaModel
from ..models.spaces import CorrelationSpace, Space, TableSpace
from ..models.spaces.base import has_floats
from ..models.spaces.factors import Distribution, Factor, require_cells
from .columns import as_floats
from .fitters.general import solve_all
from .fitters.parts import Part
from .fitters.plans import likelihood_of, plan
from .fitters.spectral import FREQUENCIES, LARGEST_INVERSE_ROOT, density
from .fitting import FINEST_DIVERGENCE, SMALL_TABLE, Solved
from .likelihoods import Gaussian, Likelihood, Multinomial

if TYPE_CHECKING:
    import pandas

# The divergence from a model that the rounding of a point can explain.
ROUNDED_DIVERGENCE = 1e-17


def relabelled(at: Any, space: Space) -> Any:
    """A point whose levels have the same names as the space's, with them in the space's order."""
    if not (isinstance(at, Point) and isinstance(at.space, TableSpace) and isinstance(space, TableSpace)):
        return at
    orders = {
        name: [list(own).index(label) for label in wanted]
        for name, own in at.space.level_names.items()
        if own != (wanted := space.level_names.get(name, ())) and set(own) == set(wanted)
    }
    if not orders or at.space.signature != space.signature:
        return at

    def moved(factor: Factor) -> Factor:
        axes = (orders.get(name, range(space.levels[name])) for name in factor.names)
        return Factor(factor.names, factor.array[np.ix_(*axes)])

    return Point(space, Distribution(k._replace(factors=tuple(map(moved, k.factors))) for k in at.state.kernels))


def member(model: Model, at: Any, what: str = "point") -> Point:
    """A point in floats, checked to lie in the model within rounding."""
    whole = likelihood_of(model)
    at = relabelled(at.generic_point() if isinstance(at, Model) else at, model.space)
    point, gap = model.space.point(at, exact=False), ""
    if isinstance(model, ArmaModel):
        return point
    if isinstance(whole, Multinomial):
        kernels = (k._replace(factors=tuple(f.mapped(np.float64) for f in k.factors)) for k in point.state.kernels)
        point = Point(model.space, Distribution(kernels))
    if isinstance(whole, Gaussian) or whole.size <= SMALL_TABLE:
        loss = solve_all(whole, plan(model), distribution_at(model, point, whole), FINEST_DIVERGENCE)[0].loss[0]
        if loss < ROUNDED_DIVERGENCE:
            return point
        gap = f" Its KL divergence from the model is {loss:.3g}."
    answer = model.contains(point if has_floats(at) else at)
    if not getattr(answer, "holds", not gap):
        reason = f": {answer.evidence.method}" if hasattr(answer, "evidence") else ""
        raise PointError(
            f"The {what} is not in the model ({model.reading}){reason}.{gap} "
            "Build one with model.point(...), or take model.fit(...).point."
        )
    return point


def distribution_at(model: Model, point: Point, likelihood: Likelihood) -> np.ndarray:
    """A batch of one distribution: the point's margin on the likelihood's variables, standardised."""
    if isinstance(model, ArmaModel):
        from .series import coefficients_at

        phi, theta = coefficients_at(model, point)
        if (reach := max(np.abs(np.roots([1, *w])).max(initial=0) for w in (-phi, theta))) > LARGEST_INVERSE_ROOT:
            raise LimitError(
                f"The process has a root of modulus {1 / reach:.5f}, too near 1 for {FREQUENCIES} frequencies. "
                f"The limit is {1 / LARGEST_INVERSE_ROOT:.3f}."
            )
        return density(phi[None], theta[None])[0]
    if isinstance(likelihood, Multinomial):
        require_cells(likelihood.size)
    margin = likelihood.array(point.state)[None]
    return margin / likelihood.scale(margin)


def deviations_at(point: Point) -> dict[str, float]:
    is_gaussian = isinstance(point.space, CorrelationSpace)
    return {name: math.sqrt(point.state[name][name]) for name in point.variables} if is_gaussian else {}


def solved_at(model: Model, point: Point, parts: Sequence[Part]) -> Solved:
    """The parts, of this model or another, fitted to a point of the model."""
    return [(part, part.solve(distribution_at(model, point, part.likelihood), FINEST_DIVERGENCE)) for part in parts]


def _two(first: Any, second: Any) -> tuple[Likelihood, np.ndarray, np.ndarray]:
    """Two points, or a point and anything that its space reads, or two arrays of one kind."""
    space = next((point.space for point in (first, second) if isinstance(point, Point)), None)
    if space is None:
        array = as_floats(first, "distribution")
        if not array.size or not array.ndim:
            raise PointError("A distribution cannot be empty, or a single number.")
        is_square = array.ndim == 2 and array.shape[0] == array.shape[1]
        is_matrix = is_square and np.allclose(array, array.T) and np.linalg.eigvalsh(array)[0] > 0
        # A table that is rounded, or has an empty cell, must be refused as a table and not read as correlations.
        is_table = not is_square or bool((array >= 0).all() and abs(array.sum() - 1) < 1e-9)
        if is_table and is_matrix:
            raise PointError("The array could be a table or a covariance matrix. Pass model.space.point(array).")
        if is_table:
            space = TableSpace({str(axis): count for axis, count in enumerate(array.shape)})
        else:
            space = CorrelationSpace(map(str, getattr(first, "columns", range(len(array)))))
    whole: Likelihood
    if isinstance(space, TableSpace):
        whole = Multinomial(space.levels)
        require_cells(whole.size)
    elif isinstance(space, CorrelationSpace):
        whole = Gaussian(space.variables)
    else:
        raise PointError("Only Gaussian distributions and tables have a divergence. For series, use distinguish.")
    arrays = [whole.array(space.point(relabelled(p, space), exact=False).state)[None] for p in (first, second)]
    return whole, arrays[0] / whole.scale(arrays[0]), arrays[1] / whole.scale(arrays[0])


def kl_divergence(first: Any, second: Any) -> float:
    """E log(first / second) under `first`, for two points, covariance matrices or tables. Accurate when tiny.

    >>> round(kl_divergence([[1, 0.6], [0.6, 1]], [[1, 0], [0, 1]]), 6)
    0.223144
    """
    whole, source, target = _two(first, second)
    return float(whole.divergence(source, whole.inverted(target))[0])


def hellinger(first: Any, second: Any) -> float:
    """The Hellinger distance, the root of ½∫(√p - √q)², which lies between 0 and 1.

    >>> round(hellinger([0.5, 0.5], [0.1, 0.9]), 6)
    0.32492
    """
    whole, source, target = _two(first, second)
    return math.sqrt(max(float(whole.squared_hellinger(source, target)[0]), 0))


def fisher_information(model: Model, at: Any = None) -> "pandas.DataFrame":
    """The information in one observation at a point of the model, about the parameters that its fits estimate.

    >>> from algstat import gaussian
    >>> fisher_information(gaussian("1 -> 2"), [[4, 0], [0, 1]]).round(6).loc["1 -> 2", "1 -> 2"].item()
    4.0
    """
    import pandas
    from scipy.linalg import block_diag

    point, blocks, names = member(model, at), [], []
    if isinstance(model, ArmaModel):
        from .series import arma_information, coefficients_at

        names = [*model.chart.parameters, "variance"]
        return pandas.DataFrame(arma_information(*coefficients_at(model, point)), names, names)
    if model.chart is None:
        raise ModelError(f"This model ({model.reading}) has no parameters for the information to be about.")
    for part, solution in solved_at(model, point, plan(model)):
        distribution = distribution_at(model, point, part.likelihood)
        own, units = list(part.estimates(solution)), part.units(deviations_at(point))
        scale = np.array([units.get(name, 1.0) for name in own])
        blocks.append(part.information(solution, distribution) / scale / scale[:, None])
        names += own
    return pandas.DataFrame(block_diag(*blocks), names, names)
