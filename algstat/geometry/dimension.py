"""The dimension of a model's largest component."""

from ..answers import Undecided
from ..budget import DEFAULT_SECONDS
from ..exact.duals import dual_variables, gradient
from ..exact.echelon import independent_rows
from ..models import Model
from ..models.charts import Chart
from ..models.combined import Union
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
    return work.attempt(lambda: _generic_rank(model, chart, work))


def _generic_rank(model: Model, chart: Chart, work: Work) -> int:
    """The rank of the chart's Jacobian at a random point."""
    state = chart(dual_variables(work.field, work.field.draw(len(chart.parameters))))
    rows = [gradient(value) for value in model.space.displacement(state).values()]
    return len(independent_rows(rows, work.field, work.budget))
