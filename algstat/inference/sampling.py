"""Random observations from a point of a model."""

from typing import Any

import numpy as np

from ..models import Model
from ..models.arma import ArmaModel
from ..models.spaces import TableSpace
from ..models.spaces.factors import Distribution, product
from .arguments import checked_count
from .divergences import member

MAX_SAMPLED_VALUES = 5 * 10**7


def sample(model: Model, n: int, at: Any = None, *, seed: int = 0) -> Any:
    """n observations from a point of the model: a DataFrame, or for an ARMA model a Series with unit innovations.

    Gaussian variables have mean zero. Discrete ones hold the model's names for their levels, or else 0, 1, ...

    >>> from algstat import gaussian
    >>> model = gaussian("X -> Y")
    >>> sample(model, 500, model.point({"X -> Y": 0.5}), seed=1).shape
    (500, 2)
    """
    import pandas

    point = member(model, at)
    n = checked_count(n, "n", 1, MAX_SAMPLED_VALUES // (1 if isinstance(model, ArmaModel) else len(model.variables)))
    rng, space = np.random.default_rng(checked_count(seed, "seed", 0)), model.space
    if isinstance(model, ArmaModel):
        from .series import coefficients_at, drawn_series

        return pandas.Series(drawn_series(*coefficients_at(model, point), n, rng))
    if not isinstance(space, TableSpace):
        root = np.linalg.cholesky(np.asarray(point))
        return pandas.DataFrame(rng.standard_normal((n, len(root))) @ root.T, columns=model.variables)
    codes, labels = _drawn_levels(space, point.state, n, rng), space.level_names
    return pandas.DataFrame(
        {v: pandas.Categorical.from_codes(codes[v], labels[v]) if v in labels else codes[v] for v in space.variables}
    )


def _drawn_levels(space: TableSpace, state: Distribution, n: int, rng: np.random.Generator) -> dict[str, np.ndarray]:
    """Each kernel given its parents, in turn. Kernels that depend on one another are drawn together."""
    drawn: dict[str, np.ndarray] = {}
    waiting = list(state.kernels)
    while waiting:
        scopes = [{name for factor in kernel.factors for name in factor.names} for kernel in waiting]
        ready = [k for k, scope in zip(waiting, scopes, strict=True) if scope - k.heads <= drawn.keys()][:1] or waiting
        table = product(factor for kernel in ready for factor in kernel.factors)
        heads = space.sorted(name for kernel in ready for name in kernel.heads)
        parents = space.sorted(set(table.names) - set(heads))
        cumulative = table.aligned(parents + heads).reshape(space.cells(parents), -1).cumsum(1)
        strata = np.ravel_multi_index([drawn[v] for v in parents], [space.levels[v] for v in parents]) if parents else 0
        # One search serves all strata, once each is shifted past the one before.
        shifted = cumulative / cumulative[:, -1:] + np.arange(len(cumulative))[:, None]
        cells = np.searchsorted(shifted.ravel(), strata + rng.random(n), "right") % cumulative.shape[1]
        drawn |= dict(zip(heads, np.unravel_index(cells, [space.levels[v] for v in heads]), strict=True))
        waiting = [kernel for kernel in waiting if not kernel.heads <= drawn.keys()]
    return drawn
