"""A chart at a random point. Its Jacobian has the rank of the image's dimension, and a kernel along the fibres."""

from ...errors import LimitError
from ...exact.degrees import sizes
from ...exact.duals import dual_variables, gradient
from ...exact.echelon import independent_rows, row_reduce
from ...exact.linear import Vector
from ...exact.numbers import Number, PrimeField
from ...exact.relations import random_solution
from ..charts import Chart
from ..spaces import Space, State

MAX_COORDINATES = 2**17
MAX_ENTRIES = 30_000_000
SPARE_ROWS = 30


def random_state(space: Space, chart: Chart, *material: object) -> State:
    """A random point of the chart's image, modulo a prime."""
    field = PrimeField("state", *material)
    return space.mapped(chart(field.draw(len(chart.parameters))), field)


class RandomJacobian:
    """Its rank is never too large, and is too small only with the chance `error_bound`."""

    def __init__(self, space: Space, chart: Chart, *material: object) -> None:
        count = len(chart.parameters)
        if space.dimension > MAX_COORDINATES or space.dimension * count > MAX_ENTRIES:
            raise LimitError(
                f"The Jacobian of {count:,} parameters in {space.dimension:,} coordinates is too large: the limits are "
                f"{MAX_COORDINATES:,} coordinates and {MAX_ENTRIES:,} entries. Take a part of the model."
            )
        self.space = space
        self.chart = chart
        self.field = PrimeField("rank", *material)
        self.rows = self._spanning_rows(self.field.draw(count))
        self.rank = len(self.rows)

    def _spanning_rows(self, centre: list[Number]) -> list[Vector]:
        """Independent rows that span them all. Few are read: those that a random vector of the kernel so far moves."""
        field, count = self.field, len(centre)
        values = self.space.parameters(self.chart(dual_variables(field, centre)))
        rows, wanted = list[Vector](), list(range(len(values)))
        while wanted:
            batch = field.random.sample(wanted, min(len(wanted), count + SPARE_ROWS))
            rows += (gradient(values[index]) for index in batch)
            rows = [rows[index] for index in independent_rows(rows, field)]
            if len(batch) == len(wanted) or len(rows) == count:
                break
            tangent, (step,) = random_solution(rows, range(count), field), dual_variables(field, [0])
            moved = self.space.parameters(self.chart([step * tangent.get(i, 0) + x for i, x in enumerate(centre)]))
            wanted = [index for index, value in enumerate(moved) if gradient(value)]
        return rows

    def identified(self) -> list[bool]:
        """For each parameter, whether no direction in the kernel moves it."""
        reduced = row_reduce(self.rows, self.field)
        return [len(reduced.get(index, ())) == 1 for index in range(len(self.chart.parameters))]

    def error_bound(self) -> float:
        """The chance that the rank is too small, with all the columns or with any one left out."""
        count = len(self.chart.parameters)
        if self.rank == count:
            return 0.0
        size = sizes(lambda values: [sum(self.space.entries(self.chart(values))) + 1], count)[0]
        chance = self.field.chance_of_false_zero(4 * count * size.degree + 1, 4 * count * size.bits)
        return min(1.0, (count + 1) * chance)
