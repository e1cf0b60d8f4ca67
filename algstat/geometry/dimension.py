"""The dimension of a model's largest component."""

from ..answers import Undecided
from ..budget import DEFAULT_SECONDS
from ..models import Model
from ..models.combined import Union
from ..models.image.ranks import RandomJacobian
from . import singular
from .work import Work


def dimension(model: Model) -> int | Undecided:
    if (known := model.known_dimension()) is not None:
        return known
    if isinstance(model, Union):
        parts = [part.dimension for part in model.parts]
        undecided = [part for part in parts if isinstance(part, Undecided)]
        return undecided[0] if undecided else max(part for part in parts if isinstance(part, int))
    work, chart = Work("dimension", None, model, budget=DEFAULT_SECONDS), model.chart
    if chart is None:
        return work.attempt(lambda: singular.dimension(model, work.budget, work.seed))
    return work.attempt(lambda: RandomJacobian(model.space, chart, model.fingerprint, work.field.prime).rank)
