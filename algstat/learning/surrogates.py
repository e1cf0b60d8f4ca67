"""Selection by tangent spaces, in any class where they are distinct sets of axes (Evans, theorem 7.1).

Near the origin each model is replaced by its tangent space, and the likelihood by a quadratic. BIC among those
surrogates needs no fit of any model, and is consistent for effects between n^(-1/2) and n^(-1/4).
"""

import math
import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from ..answers import Answer, Evidence, Undecided
from ..errors import DataError, ModelError
from ..inference.arguments import checked_between, checked_size
from ..inference.fitting import sample_for
from ..inference.matrices import outer_scale
from ..inference.samples import Sample
from ..models import Model
from ..models.spaces import CorrelationSpace, Key, Space, TableSpace
from ..models.spaces.interactions import to_effects
from ..notation.display import Displayed
from ..notation.fragments import Fragment, Heading, Table
from .inputs import is_unlabelled, listed_models


@dataclass(frozen=True, eq=False, repr=False)
class LearnedModel(Displayed):
    """`model` is the choice, and `by_tangents` the one that the surrogates gave before any repair.

    `scores` has the surrogates' BIC, less a constant, in the order of the class.
    """

    model: Model
    by_tangents: Model
    scores: tuple[float, ...]
    fits: Answer | Undecided

    @property
    def repaired(self) -> bool:
        return self.model is not self.by_tangents

    def fragments(self, brief: bool) -> Iterator[Fragment]:
        yield Heading(f"Choice among {len(self.scores):,} models")
        origin = "fitting every model, which overruled the tangent spaces" if self.repaired else "tangent spaces"
        yield Table([("model", self.model.definition), ("from", origin), ("fits", self.fits)])


def _axes(model: Model, space: Space) -> frozenset[Key]:
    if model.space.signature != space.signature:
        raise ModelError(f"The models must lie in one space, not in {space} and {model.space}.")
    smooth, tangent = model.is_smooth(), model.tangent_space()
    if (
        isinstance(smooth, Undecided)
        or isinstance(tangent, Undecided)
        or not smooth
        or len(tangent.support) > tangent.dimension
    ):
        raise ModelError(f"The tangent cone of {model.definition} at the origin is not known to be a span of axes.")
    return frozenset(map(space.key, tangent.free))


def _require_one_order(models: list[Model]) -> None:
    if len({model.variables for model in models if model.space.ordered}) > 1:
        raise DataError(
            "The order of the variables in an unlabelled array is in doubt, since the models differ in it. "
            "Build them with the same variables=[...], or label the data."
        )


def _explained_in_table(space: TableSpace, counts: np.ndarray) -> Callable[[frozenset[Key]], float]:
    """The squared length of the estimate's projection on some axes. Different interactions are orthogonal."""
    effects = to_effects(np.log(counts + 0.5))

    def explained(axes: frozenset[Key]) -> float:
        total = 0.0
        for positions, own in groupby(sorted(axes), lambda key: key[1]):
            keys = list(space.interaction(space.variables[i] for i in positions))
            levels = np.array([key[2] for key in keys])
            gram = ((1 + (levels[:, None] == levels)) / [space.shape[i] for i in positions]).prod(axis=2)
            free = [keys.index(key) for key in own]
            products = gram[free] @ [effects[space.index(key, space.variables)] for key in keys]
            total += products @ np.linalg.solve(gram[np.ix_(free, free)], products)
        return total

    return explained


def _explained_in(values: dict[Key, float]) -> Callable[[frozenset[Key]], float]:
    return lambda axes: math.fsum(values.get(key, 0.0) ** 2 for key in axes)


def _explained_in_matrix(covariance: np.ndarray) -> Callable[[frozenset[Key]], float]:
    return _explained_in(dict(np.ndenumerate(covariance / outer_scale(covariance))))


def learn_model(
    models: Iterable[Model],
    data: Any = None,
    *,
    covariance: Any = None,
    n: float | None = None,
    counts: Any = None,
    estimate: Any = None,
    alpha: float = 0.01,
) -> LearnedModel:
    """Choose among models whose tangent spaces at the origin are distinct spans of coordinate axes.

    Data are as for `fit`. If they lie too far from the origin for tangent spaces, or reject the chosen model at level
    `alpha`, all are fitted and the least BIC wins. For other coordinates, give `estimate`, a direction whose
    errors are uncorrelated with variance 1 / `n`, as autocorrelations are at white noise. That cannot be checked.

    >>> from algstat import discrete
    >>> chain, collider = discrete("1 -> 2 -> 3"), discrete("1 -> 2 <- 3")
    >>> counts = [[[1500, 1100], [1000, 1400]], [[1100, 1200], [1400, 1300]]]
    >>> learn_model([chain, collider], counts=counts).model is collider
    True
    """
    models, alpha = listed_models(models), checked_between(alpha, "alpha", 0, 1)
    space, owners = models[0].space, dict[frozenset[Key], Model]()
    for model in models:
        if (axes := _axes(model, space)) in owners:
            raise ModelError(
                f"{owners[axes].definition} and {model.definition} have the same tangent space, so it cannot tell "
                "them apart. Use select, or keep one of them."
            )
        owners[axes] = model
    if any(map(is_unlabelled, (data, covariance, counts, estimate))):
        _require_one_order(models)
    sample: Sample | None = None
    if estimate is not None:
        if isinstance(space, TableSpace) or data is not None or covariance is not None or counts is not None:
            raise DataError("estimate= stands for the data, and is not for tables.")
        direction = space.direction(estimate, space.point(None))
        size, explained = checked_size(n), _explained_in({key: float(value) for key, value in direction.items()})
    elif isinstance(space, TableSpace | CorrelationSpace):
        sample = sample_for(models[0], data, covariance, n, counts)
        size, margin = sample.n, sample.margin(space.variables)
        explained = (
            _explained_in_table(space, margin * size) if isinstance(space, TableSpace) else _explained_in_matrix(margin)
        )
    else:
        raise DataError("These models are neither Gaussian nor discrete, so give estimate= and n=.")
    scores = tuple(float(len(axes) * math.log(size) - size * explained(axes)) for axes in owners)
    chosen = first = models[int(np.argmin(scores))]
    if sample is None:
        return LearnedModel(chosen, first, scores, Undecided("an estimate alone cannot show whether the model fits"))
    # A model leaves its tangent space by about half the squared distance from the origin.
    is_far = max(map(explained, owners)) / 2 > size**-0.5
    if is_far or (fit := chosen.fit(sample)).p_value <= alpha:
        chosen, fit = min(((model, model.fit(sample)) for model in models), key=lambda pair: pair[1].bic)
    fits = Answer(
        fit.p_value > alpha, Evidence(f"the deviance is {fit.deviance:.4g} on {fit.df} df, p = {fit.p_value:.2g}")
    )
    if not fits:
        warnings.warn(f"The chosen model does not fit: {fits.evidence.method}.", stacklevel=2)
    return LearnedModel(chosen, first, scores, fits)
